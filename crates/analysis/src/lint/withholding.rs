//! Withholds a fix that rests on input which is missing, hidden or doubted, and says why.

use gresmap_base::{Finding, Fix, Severity};
use gresmap_input::paste_errors::TEXT_NOT_READ;
use gresmap_slurm::ReleaseBasis;
use gresmap_slurm::config::rules::INCLUDE_CYCLE;

use super::context::{HardwareEvidence, NodeContext};
use super::violation::Violation;
use crate::fix::{FixEffect, FixPlan};
use crate::model::Analysis;

/// Each variant is displayed as a step of the finding.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum WithholdingReason {
    #[error("For a fix, give the files of one cluster, with one gres.conf for each node.")]
    FilesConflict,
    #[error(
        "There is no fix, since it would edit a backup, a template, an example, a document, \
         or one of several copies of slurm.conf."
    )]
    FileProtected,
    #[error("For a fix, give the included files too. They may change what is right.")]
    IncludeMissing,
    #[error("For a fix, first correct the text that does not parse. It may change what is right.")]
    PartlyParsed,
    #[error(
        "For a fix, name your Slurm release with `--slurm` or on the page. \
         Another release may accept this."
    )]
    ReleaseGuessed,
    #[error(
        "There is no fix, since gresmap does not model the input's release, which may accept this."
    )]
    ReleaseTooNew,
    #[error(
        "For a fix, give hardware output that shows every GPU, taken outside any job or container."
    )]
    HardwareDoubted,
    #[error(
        "For a fix that removes GPUs, give each node's own hardware output, \
         or name the nodes that have this one with `--match` or on the page."
    )]
    HardwareAssumed,
}

/// Withholds the plan of `violation`, or adds an effect to it, if the hardware output does not
/// justify it.
pub(super) fn check_hardware_evidence(violation: &mut Violation, context: &NodeContext) {
    let Some(plan) = &mut violation.fix_plan else {
        return;
    };
    if let Err(reason) = check_plan_evidence(plan, context) {
        violation.fix_plan = None;
        violation.finding.steps.push(reason.to_string());
    }
}

/// Adds an effect to `plan` for what it assumes, or fails if it must be withheld.
pub(super) fn check_plan_evidence(
    plan: &mut FixPlan,
    context: &NodeContext,
) -> Result<(), WithholdingReason> {
    if context.has_assumed_node_line() {
        plan.effects.push(FixEffect::NodeLinesAssumed);
    }
    if !plan.uses_hardware && plan.effects.is_empty() {
        return Ok(());
    }
    match context.assess_hardware() {
        HardwareEvidence::Missing | HardwareEvidence::Confirmed => Ok(()),
        HardwareEvidence::Doubted => Err(WithholdingReason::HardwareDoubted),
        HardwareEvidence::Assumed if removes_gpus(plan, context) => {
            Err(WithholdingReason::HardwareAssumed)
        }
        HardwareEvidence::Assumed => {
            if plan.uses_hardware {
                plan.effects.push(FixEffect::HardwareAssumed);
            }
            Ok(())
        }
    }
}

/// False for a lower count that an explicit gres.conf has already.
fn removes_gpus(plan: &FixPlan, context: &NodeContext) -> bool {
    plan.effects.iter().any(|effect| match effect {
        FixEffect::DevicesRemoved(_) => true,
        FixEffect::GresCountChanged {
            name,
            old_count,
            new_count,
        } => {
            let is_listed = context.is_explicit() && context.gpus.len() as u64 == *new_count;
            name == "gpu" && new_count < old_count && !is_listed
        }
        _ => false,
    })
}

/// Withholds each fix of `findings` that needs a release or configuration which is not known.
pub(super) fn withhold_unfounded_fixes(findings: &mut [Finding], analysis: &Analysis) {
    let configuration_doubt = find_configuration_doubt(analysis);
    let release_doubt = match analysis.release_basis {
        ReleaseBasis::Named => None,
        ReleaseBasis::Default | ReleaseBasis::Inferred | ReleaseBasis::InputIsOlder => {
            Some(WithholdingReason::ReleaseGuessed)
        }
        ReleaseBasis::InputIsNewer => Some(WithholdingReason::ReleaseTooNew),
    };
    for finding in findings {
        let reason = match finding.fix {
            Some(_) if analysis.input.has_conflicting_files() => {
                Some(WithholdingReason::FilesConflict)
            }
            Some(ref fix) if analysis.input.edits_protected_file(fix) => {
                Some(WithholdingReason::FileProtected)
            }
            Some(Fix {
                is_line_local: false,
                ..
            }) if configuration_doubt.is_some() => configuration_doubt,
            Some(Fix {
                is_release_specific: true,
                ..
            }) => release_doubt,
            _ => None,
        };
        if let Some(reason) = reason {
            finding.fix = None;
            finding.steps.push(reason.to_string());
        }
    }
}

pub(crate) fn find_configuration_doubt(analysis: &Analysis) -> Option<WithholdingReason> {
    if !analysis.missing_includes.is_empty() {
        return Some(WithholdingReason::IncludeMissing);
    }
    let has_unread_text = analysis.findings.iter().any(|finding| {
        finding.has_rule(INCLUDE_CYCLE)
            || (finding.has_rule(TEXT_NOT_READ) && finding.severity != Severity::Advice)
    });
    let cluster = &analysis.cluster;
    if has_unread_text
        || analysis.has_unknown_file()
        || cluster.slurm_conf.is_partly_parsed
        || cluster.has_fatal_gres_conf()
    {
        return Some(WithholdingReason::PartlyParsed);
    }
    None
}
