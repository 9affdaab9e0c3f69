//! The grammar that Slurm's configuration files share: comments, line continuations, `Include`
//! statements and `Key=value` pairs. topology.yaml is YAML instead.

mod entry;
mod file;
mod lexer;
mod pair;
mod parser;
mod rewriting;
mod yaml;
mod yaml_rewriting;
mod yaml_text;

pub use entry::Entry;
pub(crate) use entry::combine_hashes;
pub use file::ConfigFile;
pub(crate) use lexer::parse_keys;
pub use lexer::{
    has_line_continuation, is_statement, parse_include_path, strip_comment_and_continuation,
};
pub use pair::{KeyValue, quote_value};
pub use parser::{Statement, UnparsedText};
pub use rewriting::{Token, rewrite_tokens};
pub use yaml::{YamlDocument, YamlError, YamlErrorKind, YamlField, YamlNode, YamlValue};
pub use yaml_rewriting::{YamlToken, rewrite_yaml};
