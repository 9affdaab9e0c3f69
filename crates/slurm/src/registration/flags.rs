//! Checks that the `Flags=` of a node's lines agree from one line to the next.

use gresmap_base::{ConfigFinding, Edit, Fix};
use itertools::Itertools;

use super::input::FatalError;
use super::rules;
use crate::ReleaseFeatures;
use crate::config::GresLine;
use crate::syntax::KeyValue;

/// The flags that make Slurm set a vendor's environment variables.
pub const ENVIRONMENT_FLAGS: [&str; 4] = [
    "nvidia_gpu_env",
    "amd_gpu_env",
    "intel_gpu_env",
    "opencl_env",
];
pub const NO_ENVIRONMENT_FLAG: &str = "no_gpu_env";
pub(super) const UUID_FLAG: &str = "env_uuid";
pub(super) const OTHER_FLAGS: [&str; 3] = ["countonly", "one_sharing", "explicit"];

/// Which of the known flags a `Flags=` value has.
#[derive(Clone, Copy, Default, PartialEq)]
struct Flags {
    environment: [bool; ENVIRONMENT_FLAGS.len()],
    has_no_environment: bool,
    other: [bool; OTHER_FLAGS.len()],
    has_uuid: bool,
}

/// The line whose flags later lines with the same name must match.
#[derive(Clone, Copy)]
struct ReferenceLine<'a> {
    line: &'a GresLine,
    name: &'a str,
    /// `None` for the default flags.
    flags: Option<Flags>,
}

impl Flags {
    fn parse(value: &str, features: &ReleaseFeatures) -> Self {
        let value = value.to_ascii_lowercase();
        Self {
            environment: ENVIRONMENT_FLAGS.map(|flag| value.contains(flag)),
            has_no_environment: value.contains(NO_ENVIRONMENT_FLAG),
            other: OTHER_FLAGS.map(|flag| value.contains(flag)),
            has_uuid: features.has_uuid_flag && value.contains(UUID_FLAG),
        }
    }

    fn keep_environment(self) -> Self {
        Self {
            other: Default::default(),
            has_uuid: false,
            ..self
        }
    }

    fn sets_variables(self) -> bool {
        self.environment.contains(&true)
    }
}

pub(super) fn check_flags(
    lines: &[&GresLine],
    features: &ReleaseFeatures,
) -> Result<(), FatalError> {
    let mut reference: Option<ReferenceLine> = None;
    for &line in lines {
        let Some(name) = line.name() else {
            continue;
        };
        let is_gpu = name.contains_item("gpu");
        let same_name_reference = reference.filter(|reference| *reference.name == *name.value);
        let mut current = ReferenceLine {
            line,
            name: &name.value,
            flags: None,
        };
        let Some(pair) = line.entry.get("Flags") else {
            if is_gpu && same_name_reference.is_none() {
                reference = Some(current);
            }
            continue;
        };

        let flags = Flags::parse(&pair.value, features);
        if flags.sets_variables() && flags.has_no_environment {
            return Err(Box::new(report_contradiction(current, pair)));
        }
        if !flags.sets_variables()
            && !flags.has_no_environment
            && !features.requires_identical_flags
        {
            if is_gpu {
                reference = Some(current);
            }
            continue;
        }
        current.flags = Some(flags);
        if let Some(reference) = same_name_reference
            && reference.flags != current.flags
        {
            return Err(Box::new(report_mismatch(current, pair, reference)));
        }
        reference = Some(current);
    }
    Ok(())
}

/// `problem` is the variable part of Slurm's message.
fn format_slurm_message(current: ReferenceLine, pair: &KeyValue, problem: &str) -> String {
    let gres_type = current
        .line
        .entry
        .get("Type")
        .map_or("(null)", |pair| &pair.value);
    format!(
        "Invalid GRES record name={} type={gres_type}: Flags ({}) {problem} of same node and name",
        current.name, pair.value
    )
}

fn report_contradiction(current: ReferenceLine, pair: &KeyValue) -> ConfigFinding {
    let problem =
        "contains \"no_gpu_env\", which must be mutually exclusive to all other GRES env flags";
    let other_flags = pair
        .value
        .split(',')
        .filter(|flag| !flag.eq_ignore_ascii_case(NO_ENVIRONMENT_FLAG))
        .join(",");
    rules::FLAGS_DIFFER
        .create_finding("`no_gpu_env` cannot stand beside a flag that sets a variable.")
        .with_span(pair.span)
        .with_slurm_message(format_slurm_message(current, pair, problem))
        .with_fix(Fix::new_unsafe(
            "Remove `no_gpu_env`",
            [pair.create_value_edit(&other_flags)],
            "Jobs then get the variables of the remaining flags.",
        ))
}

fn report_mismatch(
    current: ReferenceLine,
    pair: &KeyValue,
    reference: ReferenceLine,
) -> ConfigFinding {
    let problem = "does not match env flags for previous GRES";
    let finding = rules::FLAGS_DIFFER
        .create_finding("These flags differ from those of the node's earlier lines.")
        .with_span(pair.span)
        .with_related_span(reference.line.entry.first_pair().span)
        .with_slurm_message(format_slurm_message(current, pair, problem));
    let title = "Give the lines the same flags";
    let reference_entry = &reference.line.entry;
    let mut fix = if reference.flags.is_none() && reference_entry.get("Flags").is_none() {
        let edit = Edit::new(reference_entry.end_span(), format!(" {pair}"));
        let consequence = format!("It is a guess that the earlier lines should have `{pair}` too.");
        Fix::new_unsafe(title, [edit], consequence)
    } else {
        let consequence = format!("This line loses `{pair}`, and inherits the flags above it.");
        Fix::new_unsafe(title, [pair.create_removal_edit()], consequence)
    };
    // Only some releases compare the flags that set no variable.
    let get_environment =
        |line: ReferenceLine| line.flags.map_or(Flags::default(), Flags::keep_environment);
    fix.is_release_specific = get_environment(current) == get_environment(reference);
    finding.with_fix(fix)
}
