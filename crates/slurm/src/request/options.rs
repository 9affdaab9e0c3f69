//! Splits a command's arguments into options, as getopt does for Slurm's clients.

use std::fmt;
use std::slice::Iter;

use strum::VariantArray;

use super::error::SubmitError;
use super::option_spec::{Argument, Dialect, OptionSyntax, Provider};
use super::option_table::OptionName;
use super::shell::quote_shell_word;

/// An option with its value. `Display` gives its long form, quoted for a shell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestOption {
    pub name: OptionName,
    /// Empty if the option has no value.
    pub value: String,
}

/// The arguments of a command.
pub(super) struct Arguments<'a> {
    pub options: Vec<RequestOption>,
    /// The words from the first that is not an option.
    pub operands: &'a [String],
}

struct OptionParser<'a> {
    dialect: Dialect,
    words: Iter<'a, String>,
    options: Vec<RequestOption>,
}

impl RequestOption {
    pub fn new(name: OptionName, value: impl Into<String>) -> Self {
        Self {
            name,
            value: value.into(),
        }
    }
}

impl fmt::Display for RequestOption {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "--{}", self.name)?;
        if self.value.is_empty() {
            return Ok(());
        }
        write!(formatter, "={}", quote_shell_word(&self.value))
    }
}

/// Parses options up to the first of `words` that is not one.
pub(super) fn parse_arguments(
    words: &[String],
    dialect: Dialect,
) -> Result<Arguments<'_>, SubmitError> {
    let mut parser = OptionParser {
        dialect,
        words: words.iter(),
        options: Vec::new(),
    };
    while let Some(word) = parser.words.as_slice().first()
        && word.starts_with('-')
        && !matches!(word.as_str(), "-" | "--")
    {
        parser.words.next();
        match word.strip_prefix("--") {
            Some(text) => parser.parse_long_option(text, word)?,
            None => parser.parse_short_options(word)?,
        }
    }
    Ok(Arguments {
        options: parser.options,
        operands: parser.words.as_slice(),
    })
}

impl OptionParser<'_> {
    /// Parses `--name` or `--name=value`. `text` is `word` without the leading `--`.
    fn parse_long_option(&mut self, text: &str, word: &str) -> Result<(), SubmitError> {
        let (prefix, attached_value) = match text.split_once('=') {
            Some((prefix, value)) => (prefix, Some(value)),
            None => (text, None),
        };
        let (name, argument) = resolve_long_name(prefix, word, self.dialect)?;
        let value = match (attached_value, argument) {
            (Some(_), Argument::None) => return Err(SubmitError::UnexpectedArgument(name)),
            (Some(value), _) => value,
            (None, Argument::Required) => self
                .words
                .next()
                .ok_or(SubmitError::MissingLongArgument(name))?,
            (None, _) => "",
        };
        self.options.push(RequestOption::new(name, value));
        Ok(())
    }

    /// Parses a word such as `-Qn4`: flags, and then at most one option with a value.
    fn parse_short_options(&mut self, word: &str) -> Result<(), SubmitError> {
        for (index, letter) in word.char_indices().skip(1) {
            let (name, syntax) = list_options(self.dialect)
                .find(|(name, _)| name.get_spec().letter == Some(letter))
                .ok_or(SubmitError::UnknownShortOption(letter))?;
            if syntax.argument == Argument::None {
                self.options.push(RequestOption::new(name, ""));
                continue;
            }
            let mut value = &word[index + letter.len_utf8()..];
            if value.is_empty() && syntax.argument == Argument::Required {
                value = self
                    .words
                    .next()
                    .ok_or(SubmitError::MissingShortArgument(letter))?;
            }
            self.options.push(RequestOption::new(name, value));
            break;
        }
        Ok(())
    }
}

fn list_options(dialect: Dialect) -> impl Iterator<Item = (OptionName, &'static OptionSyntax)> {
    OptionName::VARIANTS
        .iter()
        .filter_map(move |&name| Some((name, name.get_spec().find_syntax(dialect)?)))
}

/// Returns the option that `prefix` names or abbreviates. Errors quote the whole `word`.
fn resolve_long_name(
    prefix: &str,
    word: &str,
    dialect: Dialect,
) -> Result<(OptionName, Argument), SubmitError> {
    if let Ok(name) = prefix.parse::<OptionName>()
        && let Some(syntax) = name.get_spec().find_syntax(dialect)
    {
        return Ok((name, syntax.argument));
    }
    let mut candidates = Vec::new();
    for provider in [Provider::Client, Provider::BundledPlugin] {
        candidates.extend(list_options(dialect).filter(|(name, syntax)| {
            syntax.accepted_by.provider == provider && name.as_str().starts_with(prefix)
        }));
    }
    // getopt omits the aliases of the first candidate.
    if let [(OptionName::CpuBind, _), (OptionName::CpuBindAlias, _), ..] = candidates[..] {
        candidates.remove(1);
    }
    match candidates[..] {
        [(name, syntax)] => Ok((name, syntax.argument)),
        [] => Err(SubmitError::UnknownLongOption(word.to_owned())),
        _ => Err(SubmitError::AmbiguousOption {
            word: word.to_owned(),
            candidates: candidates.iter().map(|&(name, _)| name).collect(),
        }),
    }
}
