//! Splits the output of `scontrol show` into records of `Key=value` pairs.

use gresmap_base::{Line, Span};

/// What Slurm prints for a key that has no value.
const UNSET_VALUES: [&str; 4] = ["", "(null)", "N/A", "UNLIMITED"];

/// One `Key=value` pair.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub key: &'a str,
    pub value: &'a str,
}

/// One node, job or partition.
pub(super) struct Record<'a> {
    /// The span of the first line.
    pub span: Span,
    /// Empty for an [`OwnedRecord`].
    pub lines: &'a [Line<'a>],
    pub fields: Vec<Field<'a>>,
}

/// A record whose values come from another format than scontrol's text.
pub(super) struct OwnedRecord {
    span: Span,
    values_by_key: Vec<(&'static str, String)>,
}

impl OwnedRecord {
    pub fn new(span: Span) -> Self {
        Self {
            span,
            values_by_key: Vec::new(),
        }
    }

    pub fn add_field(&mut self, key: &'static str, value: &str) {
        self.values_by_key.push((key, value.to_owned()));
    }

    pub fn has_key(&self, key: &str) -> bool {
        self.values_by_key.iter().any(|(name, _)| *name == key)
    }

    pub fn as_record(&self) -> Record<'_> {
        let fields = self
            .values_by_key
            .iter()
            .map(|(key, value)| Field { key, value });
        Record {
            span: self.span,
            lines: &[],
            fields: fields.collect(),
        }
    }
}

impl<'a> Field<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (key, value) = text.split_once('=')?;
        Some(Self { key, value })
    }

    pub fn is_set(self) -> bool {
        !UNSET_VALUES.contains(&self.value)
    }
}

impl<'a> Record<'a> {
    /// `lines` is not empty.
    fn from_lines(lines: &'a [Line<'a>]) -> Self {
        let words = lines
            .iter()
            .flat_map(|line| line.text.split_ascii_whitespace());
        Self {
            span: lines[0].span(),
            lines,
            fields: words.filter_map(Field::parse).collect(),
        }
    }

    /// Returns the first value of `key`, unless it is unset.
    pub fn get(&self, key: &str) -> Option<&'a str> {
        let field = self.fields.iter().find(|field| field.key == key)?;
        field.is_set().then_some(field.value)
    }

    /// Whether the record has `key`, even if it is unset.
    pub fn has_key(&self, key: &str) -> bool {
        self.fields.iter().any(|field| field.key == key)
    }

    /// Returns the value of `key`, or 0 if it is not a 32-bit count.
    pub fn get_count(&self, key: &str) -> u64 {
        self.get(key).map_or(0, parse_count)
    }
}

/// Returns the name in `name(id)`.
pub(super) fn strip_id(text: &str) -> &str {
    text.split_once('(').map_or(text, |(name, _)| name)
}

/// Returns 0 if `text` is not a 32-bit count.
pub(super) fn parse_count(text: &str) -> u64 {
    text.parse::<u32>().map_or(0, u64::from)
}

/// Returns a record for each line that starts with `prefix`. It extends to the next such line.
pub(super) fn split_records<'a>(
    lines: &'a [Line<'a>],
    prefix: &'static str,
) -> impl Iterator<Item = Record<'a>> {
    let starts_record = move |line: &Line| line.text.trim_start().starts_with(prefix);
    lines
        .chunk_by(move |_, next_line| !starts_record(next_line))
        .filter(move |lines| starts_record(&lines[0]))
        .map(Record::from_lines)
}
