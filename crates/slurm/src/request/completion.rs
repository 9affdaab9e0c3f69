//! The options of sbatch, and the part of an `#SBATCH` line that a cursor is in.

use strum::VariantArray;

use super::directives::strip_directive_prefix;
use super::option_spec::{Argument, Dialect, OptionClass};
use super::option_table::OptionName;
use super::program::Program;
use crate::Release;

/// An option that sbatch accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SbatchOption {
    pub name: OptionName,
    /// The short form.
    pub letter: Option<char>,
    pub requires_value: bool,
}

/// The position of a cursor in a directive, with the text of that part before the cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DirectiveCursor<'a> {
    Name(&'a str),
    Value(OptionName, &'a str),
}

impl SbatchOption {
    pub fn list_all(release: Release) -> impl Iterator<Item = Self> {
        let dialect = Dialect {
            program: Some(Program::Sbatch),
            release,
        };
        OptionName::VARIANTS.iter().filter_map(move |&name| {
            let spec = name.get_spec();
            Some(Self {
                name,
                letter: spec.letter,
                requires_value: spec.find_syntax(dialect)?.argument == Argument::Required,
            })
        })
    }

    /// Finds the option that is spelled `word`, such as `--partition` or `-p`.
    pub fn find_by_word(word: &str, release: Release) -> Option<Self> {
        let mut options = Self::list_all(release);
        match word.strip_prefix("--") {
            Some(name) => options.find(|option| option.name.as_str() == name),
            None => {
                let letter = word.strip_prefix('-')?.parse().ok()?;
                options.find(|option| option.letter == Some(letter))
            }
        }
    }

    /// A sentence on how the option bears on gresmap's predictions.
    pub fn describe_class(self) -> &'static str {
        match self.name.get_spec().class {
            OptionClass::Modelled => "gresmap simulates this option.",
            OptionClass::Irrelevant => "This option does not affect where or whether the job runs.",
            OptionClass::NotModelled => {
                "This option can affect where or whether the job runs. gresmap does not simulate it."
            }
            OptionClass::Deferring => {
                "This option can delay the job, and does not change its allocation."
            }
        }
    }
}

impl<'a> DirectiveCursor<'a> {
    /// `line` is a line of a script up to the cursor. Returns `None` outside a directive's options.
    pub fn locate(line: &'a str, release: Release) -> Option<Self> {
        let text = strip_directive_prefix(line).filter(|text| !text.contains('#'))?;
        let (previous_text, word) = text.rsplit_once([' ', '\t'])?;
        let find_name = |word| {
            let option = SbatchOption::find_by_word(word, release)?;
            option.requires_value.then_some(option.name)
        };
        if let Some(name) = previous_text.split_whitespace().last().and_then(find_name) {
            return Some(Self::Value(name, word));
        }
        let parts = if word.starts_with("--") {
            word.split_once('=')
        } else {
            word.split_at_checked(2).filter(|_| word.len() > 2)
        };
        match parts {
            Some((name, value)) => Some(Self::Value(find_name(name)?, value)),
            None => Some(Self::Name(word)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DirectiveCursor::{Name, Value};
    use super::*;

    #[test]
    fn locates_names_and_values() {
        let partition = Some(Value(OptionName::Partition, "gp"));
        for (line, expected) in [
            ("#SBATCH --par", Some(Name("--par"))),
            ("#SBATCH --hold ", Some(Name(""))),
            ("#SBATCH --partition=gp", partition),
            ("#SBATCH -N 1 --partition gp", partition),
            ("#SBATCH -p gp", partition),
            ("#SBATCH -pgp", partition),
            ("#SBATCH -N 1 # -p gp", None),
            ("#SBATCH", None),
            ("srun -p gp", None),
        ] {
            let cursor = DirectiveCursor::locate(line, Release::default());
            assert_eq!(cursor, expected, "{line}");
        }
    }
}
