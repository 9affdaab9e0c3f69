//! Parses `scontrol update TresName=...`, which drains or resumes part of a node.

use gresmap_slurm::scontrol::{Tres, TresSelection, TresUnits};
use gresmap_slurm::state::DrainAction;

/// The arguments of `scontrol update TresName=...`.
pub struct TresUpdate<'a> {
    pub hostlist: &'a str,
    pub action: DrainAction,
    pub selection: TresSelection,
}

impl<'a> TresUpdate<'a> {
    /// Returns `None` unless `command` names the resource, the nodes, the action and the units.
    pub fn parse(command: &'a str) -> Option<Self> {
        let words = command.split_whitespace();
        let mut program = words.clone().skip_while(|word| *word == "$");
        if program.next()? != "scontrol" || !program.next()?.eq_ignore_ascii_case("update") {
            return None;
        }
        let get_value = |key: &str| {
            let mut pairs = words.clone().filter_map(|word| word.split_once('='));
            let (_, value) = pairs.find(|(name, _)| name.eq_ignore_ascii_case(key))?;
            Some(value.trim_matches(['"', '\'']))
        };
        let action = match get_value("Action")?.to_ascii_lowercase().as_str() {
            "drain" => DrainAction::Drain,
            "resume" => DrainAction::Resume,
            "setdrain" => DrainAction::SetDrain,
            _ => return None,
        };
        let units = match (get_value("Index"), get_value("Count")) {
            (Some(indexes), None) => TresUnits::parse_indexes(indexes)?,
            (None, Some(count)) => TresUnits::parse_count(count)?,
            _ => return None,
        };
        let tres = Tres::parse(get_value("TresName")?)?;
        Some(Self {
            hostlist: get_value("NodeName")?,
            action,
            selection: TresSelection { tres, units },
        })
    }

    /// Formats the command for the nodes of `hostlist`, with `reason` if its action takes one.
    pub fn format_command(&self, hostlist: &str, reason: &str) -> String {
        let units = match &self.selection.units {
            TresUnits::All if self.selection.tres == Tres::Memory => "Count=ALL".to_owned(),
            TresUnits::All => "Index=ALL".to_owned(),
            TresUnits::Indexes(indexes) => format!("Index={indexes}"),
            TresUnits::Count(count) => format!("Count={count}"),
        };
        let action = match self.action {
            DrainAction::Drain => format!("Drain Reason={reason}"),
            DrainAction::Resume => "Resume".to_owned(),
            DrainAction::SetDrain => format!("SetDrain Reason={reason}"),
        };
        let tres = &self.selection.tres;
        format!("scontrol update TresName={tres} NodeName={hostlist} {units} Action={action}")
    }
}
