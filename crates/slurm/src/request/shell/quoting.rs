//! Quotes words, and finds the extent of quotations and expansions.

/// The names that an expression can have without revealing anything about its author.
const PUBLIC_NAMES: [&str; 12] = [
    "gpu",
    "head",
    "hostname",
    "hostnames",
    "ITEM",
    "n",
    "p",
    "scontrol",
    "sed",
    "seq",
    "show",
    "tail",
];

/// Whether `text` has a variable or a command substitution that was not evaluated.
pub fn has_shell_expansion(text: &str) -> bool {
    text.contains(['$', '`'])
}

/// Whether `text` has expansions, and they depend only on the variables that Slurm sets for a job.
pub fn is_slurm_expression(text: &str) -> bool {
    has_shell_expansion(text)
        && text.is_ascii()
        && !text.contains(['\'', '"', '`', '\\', '\n', ';', '&', '<', '>'])
        && text
            .split(|c| !is_name_character(c))
            .map(|name| name.trim_matches(|c: char| c.is_ascii_digit()))
            .all(|name| {
                name.is_empty() || name.starts_with("SLURM_") || PUBLIC_NAMES.contains(&name)
            })
}

/// Quotes `text`, if needed, so that a shell reads it as one literal word.
pub fn quote_shell_word(text: &str) -> String {
    let is_literal = text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_-+.,:=/@%".contains(c));
    if is_literal {
        text.to_owned()
    } else {
        shlex::try_quote(text).unwrap_or_default().into_owned()
    }
}

pub(super) fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Splits `text` after its leading variable name, which may be empty.
pub(super) fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_name_character(c)).unwrap_or(text.len()))
}

/// Whether `text` starts with a quotation, `$(...)` or `${...}`.
pub(super) fn starts_with_group(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [b'\'' | b'"' | b'`', ..] | [b'$', b'(' | b'{', ..]
    )
}

/// Returns the length of the quotation, expansion or parenthesized text at the start of `text`, or
/// `None` if it is not closed.
pub(super) fn measure_group(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut closers = Vec::new();
    let mut index = 0;
    while let Some(&byte) = bytes.get(index) {
        index += 1;
        match (closers.last().copied(), byte) {
            (Some(closer), _) if closer == byte => {
                closers.pop();
            }
            (Some(b'\''), _) => {}
            (_, b'\\') => index += 1,
            (Some(b'`'), _) => {}
            (_, b'$') if let Some(opener @ (b'(' | b'{')) = bytes.get(index) => {
                closers.push(if *opener == b'(' { b')' } else { b'}' });
                index += 1;
            }
            (_, b'`') => closers.push(byte),
            (Some(b'"'), _) => {}
            (_, b'\'' | b'"') => closers.push(byte),
            (_, b'(') => closers.push(b')'),
            _ => {}
        }
        if closers.is_empty() {
            return Some(index);
        }
    }
    None
}

/// Splits `text` at the `separators` that are outside `$(...)` and `${...}`. Fields may be empty.
pub(super) fn split_outside_expansions<'a>(text: &'a str, separators: &[u8]) -> Vec<&'a str> {
    let mut fields = Vec::new();
    let mut start = 0;
    let mut index = 0;
    while let Some(byte) = text.as_bytes().get(index) {
        if *byte == b'$' && starts_with_group(&text[index..]) {
            index += measure_group(&text[index..]).unwrap_or(text.len() - index);
            continue;
        }
        if separators.contains(byte) {
            fields.push(&text[start..index]);
            start = index + 1;
        }
        index += 1;
    }
    fields.push(&text[start..]);
    fields
}
