//! Splits files and terminal pastes into sections: one for each command's output or configuration
//! file.

mod concatenation;
mod encoding;
mod escapes;
mod headers;
mod kind;
mod line_endings;
mod markup;
mod mig_plan;
mod pending_lines;
mod prefixes;
mod prompt;
mod prose;
mod read_error;
mod rewriting;
mod scanner;
mod section;
mod separation;
mod slurmdbd;
mod source;
mod split;
mod templates;
mod unread;
mod wrapping;
mod yaml;

pub use crate::origin::Origin;
pub use encoding::EncodingFault;
pub use escapes::strip_ansi_escapes;
pub(crate) use headers::format_hostlist_header;
pub use kind::SectionKind;
pub(crate) use mig_plan::CONFIGS_KEY as MIG_CONFIGS_KEY;
pub use read_error::ReadError;
pub use rewriting::{SourceRewriter, format_clush_header, rewrite_source};
pub(crate) use scanner::is_blank_or_comment;
pub use section::Section;
pub use separation::split_paste;
pub(crate) use source::NO_BREAK_SPACE;
pub use source::{MAX_BYTES, MAX_LINES, Source, decode_text, has_byte_order_mark, is_conf_path};
pub(crate) use split::create_file_section;
pub use split::split_sections;
pub use wrapping::MIN_WRAP_WIDTH;
