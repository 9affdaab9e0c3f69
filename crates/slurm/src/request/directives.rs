//! Reads a batch script's `#SBATCH` lines as sbatch does.

use super::error::{ScriptError, SubmitError};
use super::note::RequestNote;
use super::option_spec::Dialect;
use super::option_table::OptionName;
use super::options::parse_arguments;

/// `#SLURM` is obsolete, and still read.
const DIRECTIVE_PREFIXES: [&str; 2] = ["#SBATCH", "#SLURM"];
/// The words that start another component of a heterogeneous job.
const COMPONENT_KEYWORDS: [&str; 2] = ["hetjob", "packjob"];
/// The directives of other schedulers, which sbatch translates.
const FOREIGN_PREFIXES: [&str; 2] = ["#PBS", "#BSUB"];
const MAX_NOTES: usize = 8;

#[derive(Default)]
pub(super) struct Directives {
    /// The words of each component of the job.
    pub components: Vec<Vec<String>>,
    /// The words of each directive, with its 1-based line.
    lines: Vec<(Vec<String>, usize)>,
    pub has_foreign_directives: bool,
    pub notes: Vec<RequestNote>,
}

impl Directives {
    /// Lists the options of the directives, each with its line.
    pub fn list_option_lines(&self, dialect: Dialect) -> Vec<(OptionName, usize)> {
        let mut option_lines = Vec::new();
        for (words, line) in &self.lines {
            let options = parse_arguments(words, dialect).map_or_default(|parsed| parsed.options);
            option_lines.extend(options.iter().map(|option| (option.name, *line)));
        }
        option_lines
    }
}

/// Rejects a file that sbatch does not take for a script.
pub(super) fn check_script_file(text: &str) -> Result<(), ScriptError> {
    if text.is_empty() {
        Err(ScriptError::Empty)
    } else if text.trim().is_empty() {
        Err(ScriptError::Blank)
    } else if !text.starts_with("#!") {
        Err(ScriptError::MissingShebang)
    } else if text.contains("\r\n") {
        Err(ScriptError::DosLineEndings)
    } else {
        Ok(())
    }
}

/// Returns the text after `#SBATCH`, if `line` has the form of a directive.
pub fn strip_directive_prefix(line: &str) -> Option<&str> {
    let mut prefixes = DIRECTIVE_PREFIXES.iter();
    prefixes.find_map(|prefix| line.strip_prefix(prefix))
}

pub(super) fn read_directives(script: &str) -> Result<Directives, SubmitError> {
    let mut directives = Directives::default();
    let mut words = Vec::new();
    let mut has_command = false;
    for (line, line_number) in script.lines().zip(1..) {
        if let Some(text) = strip_directive_prefix(line).filter(|_| !has_command) {
            // The second `#` starts a comment.
            if text.contains("#SBATCH -") && directives.notes.len() < MAX_NOTES {
                directives.notes.push(RequestNote::MalformedDirective(
                    text[text.find('#').unwrap_or(0)..].to_owned(),
                ));
            }
            let mut line_words = split_directive(text)?;
            if line_words
                .first()
                .is_some_and(|word| is_component_keyword(word))
            {
                line_words.remove(0);
                directives.components.push(std::mem::take(&mut words));
            }
            directives.lines.push((line_words.clone(), line_number));
            words.append(&mut line_words);
            continue;
        }
        directives.has_foreign_directives |= !has_command
            && FOREIGN_PREFIXES
                .iter()
                .any(|prefix| line.starts_with(prefix));
        if directives.notes.len() < MAX_NOTES {
            directives.notes.extend(check_ignored_line(line));
        }
        has_command |= line.trim_start().starts_with(|c| c != '#');
    }
    directives.components.push(words);
    Ok(directives)
}

/// Returns a note if `line`, which sbatch does not read, resembles a directive.
pub(super) fn check_ignored_line(line: &str) -> Option<RequestNote> {
    let trimmed = line.trim();
    if line.starts_with("#SBATCH") {
        return Some(RequestNote::LateDirective(trimmed.to_owned()));
    }
    let is_misspelled = trimmed.split_once(" -").is_some_and(|(word, _)| {
        word.starts_with('#') && strsim::damerau_levenshtein(word, "#SBATCH") == 1
    });
    let has_keyword = is_misspelled
        || trimmed.contains("SBATCH -")
        || trimmed
            .get(..7)
            .is_some_and(|prefix| prefix.eq_ignore_ascii_case("#sbatch"));
    // A second `#` is the usual way to disable a directive.
    let is_disabled = trimmed
        .strip_prefix('#')
        .is_some_and(|text| text.trim_start().starts_with('#'));
    (has_keyword && !is_disabled).then(|| RequestNote::MalformedDirective(trimmed.to_owned()))
}

fn is_component_keyword(word: &str) -> bool {
    COMPONENT_KEYWORDS
        .iter()
        .any(|keyword| word.eq_ignore_ascii_case(keyword))
}

/// Splits the `text` after `#SBATCH` into words. Unlike in a shell, an unquoted `#` starts a comment
/// even within a word, and a backslash escapes even within single quotes.
pub(super) fn split_directive(text: &str) -> Result<Vec<String>, ScriptError> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.extend(characters.next()),
            _ if quote == Some(character) => quote = None,
            _ if quote.is_some() => word.push(character),
            '\'' | '"' => quote = Some(character),
            '#' => break,
            ':' if word.is_empty() => {
                return Err(ScriptError::ColonInDirective(text.trim().into()));
            }
            ' ' | '\t' if word.is_empty() => {}
            ' ' | '\t' => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    if let Some(quote) = quote {
        let directive = text.trim().to_owned();
        return Err(ScriptError::UnmatchedQuote { quote, directive });
    }
    words.extend((!word.is_empty()).then_some(word));
    Ok(words)
}
