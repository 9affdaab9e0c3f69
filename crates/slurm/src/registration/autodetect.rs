//! The value of `AutoDetect=` that takes effect on a node.

use gresmap_base::{ConfigFinding, Edit, Fix};
use itertools::Itertools;

use super::input::FatalError;
use super::rules;
use crate::config::GresLine;
use crate::release::{AutodetectMode, ReleaseFeatures};
use crate::schema::spelling::suggest_spelling;
use crate::syntax::KeyValue;

/// A value on one of the node's own lines overrides the global one.
pub(super) fn resolve_autodetect_mode(
    lines: &[&GresLine],
    features: &ReleaseFeatures,
    findings: &mut Vec<ConfigFinding>,
) -> Result<Option<AutodetectMode>, FatalError> {
    let mut global_pair = None;
    let mut node_pair: Option<&KeyValue> = None;
    for line in lines {
        let Some(pair) = line.entry.get("AutoDetect") else {
            continue;
        };
        if line.entry.first_pair().has_key("AutoDetect") {
            global_pair = Some(pair);
        } else if line.entry.first_pair().has_key("Name") {
            findings.push(report_missing_node_name(pair));
        } else if let Some(previous) = node_pair.replace(pair)
            && !previous.value.eq_ignore_ascii_case(&pair.value)
        {
            return Err(Box::new(report_conflict(line, pair)));
        }
    }

    let Some(pair) = node_pair.or(global_pair) else {
        return Ok(None);
    };
    if pair.contains_item("off") {
        return Ok(None);
    }
    let value = pair.value.to_ascii_lowercase();
    let Some(&mode) = features
        .autodetect_modes
        .iter()
        .find(|mode| value.contains(mode.as_str()))
    else {
        findings.push(report_unknown_value(pair, features));
        return Ok(None);
    };
    Ok(Some(mode))
}

fn report_missing_node_name(pair: &KeyValue) -> ConfigFinding {
    rules::AUTODETECT_IGNORED
        .create_finding("`AutoDetect=` counts only alone on its line, or after `NodeName=`.")
        .with_span(pair.span)
        .with_slurm_message("gres.conf: In-line AutoDetect requires NodeName to take effect")
}

fn report_conflict(line: &GresLine, pair: &KeyValue) -> ConfigFinding {
    let has_other_pairs = line.entry.remaining_pairs().len() > 1;
    let removed_span = if has_other_pairs {
        pair.span
    } else {
        line.entry.first_pair().span.extend_to(pair.span)
    };
    let fix = Fix::new_unsafe(
        "Remove the later value",
        [Edit::new(removed_span, "")],
        format!(
            "Every node of this line loses its `{pair}`. Either value may be the intended one."
        ),
    );
    rules::AUTODETECT_TWICE
        .create_finding("Two lines give this node different `AutoDetect=` values.")
        .with_span(pair.span)
        .with_fix(fix)
        .with_slurm_message(
            "gres.conf: duplicate node-local AutoDetect specification does not match the first",
        )
}

fn report_unknown_value(pair: &KeyValue, features: &ReleaseFeatures) -> ConfigFinding {
    let value = pair.value.to_ascii_lowercase();
    let is_amd = ["rocm", "amd", "smi"]
        .iter()
        .any(|prefix| value.starts_with(prefix));
    let intended_mode = if is_amd {
        AutodetectMode::Rsmi
    } else {
        AutodetectMode::Nvml
    };
    let modes = features.autodetect_modes.iter().map(|mode| mode.as_str());
    let known_values: Vec<&str> = modes.chain(["off"]).collect();
    let correction = suggest_spelling(&known_values, &value).map(|suggestion| suggestion.word);
    let new_value = correction.unwrap_or(intended_mode.as_str());
    let mut fix = Fix::new_unsafe(
        format!("Write `AutoDetect={new_value}`"),
        [pair.create_value_edit(new_value)],
        format!("`{new_value}` is a guess. It decides which plugin slurmd loads to detect GPUs."),
    );
    fix.is_release_specific = correction.is_none();
    rules::AUTODETECT_IGNORED
        .create_finding(format!(
            "Slurm {} detects nothing with this value. It knows {}.",
            features.release,
            features.autodetect_modes.iter().join(", ")
        ))
        .with_span(pair.span)
        .with_slurm_message(format!("unknown autodetect flag '{}'", pair.value))
        .with_fix(fix)
}
