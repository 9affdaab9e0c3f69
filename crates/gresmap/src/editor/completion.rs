//! The keys, options and values that can be typed at a cursor.

use gresmap_slurm::Cluster;
use gresmap_slurm::request::{DirectiveCursor, OptionName, SbatchOption};
use gresmap_slurm::scheduler::NameClass;
use gresmap_slurm::schema::{Completion, list_completions};

use super::cursor::{Cursor, Language};
use super::option_documentation::describe_option;

const GPU_GRES_NAME: &str = "gpu";

#[derive(Clone, Debug, PartialEq)]
pub struct Completions {
    /// An item replaces the text from this byte offset to the cursor.
    pub start: usize,
    /// Not filtered by that text.
    pub items: Vec<Completion>,
}

pub fn list_completions_at(cursor: &Cursor) -> Completions {
    let cluster = &cursor.analysis.cluster;
    if let Language::Config(kind) = cursor.language {
        let word = cursor.find_word(|c| c.is_alphanumeric() || "_/".contains(c));
        return Completions {
            start: word.start,
            items: list_completions(kind, &cursor.text[..cursor.offset], cluster.release),
        };
    }
    let line = cursor.get_line_before(cursor.offset);
    let (typed_text, items) = match DirectiveCursor::locate(line, cluster.release) {
        None => ("", Vec::new()),
        Some(DirectiveCursor::Name(word)) => {
            let options = SbatchOption::list_all(cluster.release);
            (word, options.map(create_option_completion).collect())
        }
        Some(DirectiveCursor::Value(option, value)) => {
            let item = value.rsplit([',', '&', '|', '"', '\'']).next();
            let values = list_values(option, cluster).into_iter();
            let items = values.map(|text| Completion {
                text,
                documentation: "",
            });
            (item.unwrap_or_default(), items.collect())
        }
    };
    Completions {
        start: cursor.offset - typed_text.len(),
        items,
    }
}

fn create_option_completion(option: SbatchOption) -> Completion {
    let suffix = if option.requires_value { "=" } else { "" };
    Completion {
        text: format!("--{}{suffix}", option.name),
        documentation: describe_option(option),
    }
}

/// Returns the class of the names that `option` takes.
pub(super) fn get_name_class(option: OptionName) -> Option<NameClass> {
    use OptionName::*;
    Some(match option {
        Partition => NameClass::Partition,
        Constraint | Prefer => NameClass::Feature,
        Nodelist | Exclude => NameClass::Node,
        Qos => NameClass::Qos,
        Reservation => NameClass::Reservation,
        Gres => NameClass::Gres,
        Gpus | GpusPerNode | GpusPerSocket | GpusPerTask => {
            NameClass::GresType(GPU_GRES_NAME.to_owned())
        }
        _ => return None,
    })
}

/// A value that takes a count ends with its colon.
fn list_values(option: OptionName, cluster: &Cluster) -> Vec<String> {
    let Some(class) = get_name_class(option) else {
        return Vec::new();
    };
    let mut values = Vec::new();
    for name in class.list_names(cluster) {
        match class {
            NameClass::Gres => {
                values.push(format!("{name}:"));
                let types = NameClass::GresType(name.to_owned()).list_names(cluster);
                values.extend(types.iter().map(|gres_type| format!("{name}:{gres_type}:")));
            }
            NameClass::GresType(_) => values.push(format!("{name}:")),
            _ => values.push(name.to_owned()),
        }
    }
    values
}
