//! Formats a name that the cluster does not have, with those that it has.

use gresmap_slurm::scheduler::{NameClass, UnknownName};

use super::shortage::join_with_and;

const MAX_LISTED_NAMES: usize = 20;

pub(super) fn format_unknown_name(unknown: &UnknownName) -> String {
    let noun = format_class(&unknown.class);
    let name = &unknown.name;
    let mut text = match &unknown.class {
        _ if !unknown.other_partitions.is_empty() => format!(
            "No node of the job's partition has the {noun} `{name}`. Nodes of {} have it.",
            format_names(&unknown.other_partitions)
        ),
        NameClass::Account(_) => format!("The user has no account `{name}`."),
        _ => format!("There is no {noun} `{name}`."),
    };
    if let Some(nearest_name) = &unknown.nearest_name {
        text += &format!(" Did you mean `{nearest_name}`?");
    }
    let scope = match unknown.class {
        _ if !unknown.other_partitions.is_empty() => "The job's partition",
        NameClass::Account(_) => "The user",
        _ => "The cluster",
    };
    if unknown.known_names.is_empty() {
        return format!("{text} {scope} has none.");
    }
    format!("{text} {scope} has {}.", format_names(&unknown.known_names))
}

/// Returns the noun for one name of `class`.
pub(super) fn format_class(class: &NameClass) -> String {
    let noun = match class {
        NameClass::Partition => "partition",
        NameClass::Feature => "feature",
        NameClass::Gres => "GRES",
        NameClass::GresType(name) if name == "gpu" => "GPU type",
        NameClass::GresType(name) => return format!("`{name}` type"),
        NameClass::Node => "node",
        NameClass::Qos => "QOS",
        NameClass::Account(_) => "account",
        NameClass::Reservation => "reservation",
    };
    noun.to_owned()
}

pub(super) fn format_names(names: &[impl AsRef<str>]) -> String {
    let listed = (names.iter().take(MAX_LISTED_NAMES)).map(|name| format!("`{}`", name.as_ref()));
    let other_count = names.len().saturating_sub(MAX_LISTED_NAMES);
    join_with_and(listed.chain((other_count > 0).then(|| format!("{other_count} more"))))
}
