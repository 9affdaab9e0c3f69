//! Runs the node rules in stages.
//!
//! The first violation of a stage is its root cause. The daemons' errors for that stage are merged
//! into it, and the stages that depend on it are skipped.

use gresmap_base::{ConfigFinding, Rule, Severity};
use gresmap_slurm::config::NodeState;
use gresmap_slurm::registration::rules::*;

use super::{
    cores_are_os_ids, cores_on_other_socket, cores_partly_given, count_read_as_type, daemon_errors,
    detected_order_differs, detects_other_vendor, file_follows_index, gpu_missing,
    gpu_without_file, gpus_not_declared, links_differ, links_misplaced, mig_files_as_devices,
    mig_files_differ, mig_impossible, mig_plan_not_configured, mig_sharing, name_case, no_cores,
    no_lines_for_node, shape_differs, socket_parameter, type_names_other_model, type_not_detected,
    types_differ,
};
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;
use crate::lint::withholding::check_hardware_evidence;

pub const RULE_DOCS: &[&[(Rule, &str)]] = &[
    cores_are_os_ids::RULE_DOCS,
    cores_on_other_socket::RULE_DOCS,
    cores_partly_given::RULE_DOCS,
    count_read_as_type::RULE_DOCS,
    detected_order_differs::RULE_DOCS,
    detects_other_vendor::RULE_DOCS,
    file_follows_index::RULE_DOCS,
    gpu_missing::RULE_DOCS,
    gpu_without_file::RULE_DOCS,
    gpus_not_declared::RULE_DOCS,
    links_differ::RULE_DOCS,
    links_misplaced::RULE_DOCS,
    mig_files_as_devices::RULE_DOCS,
    mig_files_differ::RULE_DOCS,
    mig_impossible::RULE_DOCS,
    mig_plan_not_configured::RULE_DOCS,
    mig_sharing::RULE_DOCS,
    name_case::RULE_DOCS,
    no_cores::RULE_DOCS,
    no_lines_for_node::RULE_DOCS,
    shape_differs::RULE_DOCS,
    socket_parameter::RULE_DOCS,
    type_names_other_model::RULE_DOCS,
    type_not_detected::RULE_DOCS,
    types_differ::RULE_DOCS,
];

struct Stage {
    /// In order of precedence.
    checks: &'static [fn(&NodeContext) -> Option<Violation>],
    /// The daemons' errors that can result from a violation of any of `checks`.
    secondary_rules: &'static [Rule],
}

const SHAPE: Stage = Stage {
    checks: &[socket_parameter::check, shape_differs::check],
    secondary_rules: &[TOO_FEW_CPUS],
};

const DEVICES: Stage = Stage {
    checks: &[
        mig_plan_not_configured::check,
        daemon_errors::check_autodetect,
        count_read_as_type::check,
        detects_other_vendor::check,
        name_case::check,
        no_lines_for_node::check,
        gpu_without_file::check,
        mig_files_as_devices::check,
        gpu_missing::check,
        daemon_errors::check_rejected_lines,
        type_not_detected::check,
        types_differ::check,
        type_names_other_model::check,
        gpus_not_declared::check,
        daemon_errors::check_gpu_count,
        mig_files_differ::check,
    ],
    secondary_rules: &[
        COUNT_TOO_LOW,
        TYPE_COUNT_TOO_LOW,
        TYPE_NOT_CONFIGURED,
        TYPE_ERASED,
        GRES_NOT_ON_NODE_LINE,
        DETECTED_GPUS_IGNORED,
        DIFFERS_FROM_DETECTED,
        DEVICE_FILE_MISSING,
        LINES_UNALIKE,
        LINKS_TOO_LONG,
        SHARES_UNDIVIDABLE,
    ],
};

const OTHER_GRES: Stage = Stage {
    checks: &[daemon_errors::check_other_gres_counts],
    secondary_rules: &[COUNT_TOO_LOW, GRES_NOT_ON_NODE_LINE, SHARES_UNDIVIDABLE],
};

const MIG_PROFILES: Stage = Stage {
    checks: &[
        mig_impossible::check_profiles,
        mig_impossible::check_listed_slices,
        mig_impossible::check_slice_counts,
    ],
    secondary_rules: &[],
};

const CORES: Stage = Stage {
    checks: &[
        file_follows_index::check,
        cores_are_os_ids::check,
        daemon_errors::check_cores,
        cores_on_other_socket::check,
        cores_partly_given::check,
        no_cores::check,
    ],
    secondary_rules: &[CORES_NOT_A_SOCKET, CORES_OUT_OF_RANGE, TYPE_COUNT_TOO_LOW],
};

const LINKS: Stage = Stage {
    checks: &[
        daemon_errors::check_links,
        links_misplaced::check,
        links_differ::check,
        detected_order_differs::check,
    ],
    secondary_rules: &[LINKS_IGNORED, LINKS_TOO_LONG],
};

const MEMORY: Stage = Stage {
    checks: &[daemon_errors::check_memory],
    secondary_rules: &[],
};

struct StageRunner<'a> {
    context: &'a NodeContext<'a>,
    violations: Vec<Violation>,
    /// The daemons' findings that no violation has explained.
    unexplained: Vec<ConfigFinding>,
}

/// Returns the root causes, then the daemons' findings that none of them explains.
pub fn find_violations(context: &NodeContext) -> Vec<Violation> {
    let mut runner = StageRunner {
        context,
        violations: Vec::new(),
        unexplained: context.class.findings.clone(),
    };
    runner
        .unexplained
        .retain(|finding| !daemon_errors::is_for_other_nodes(finding, context));

    let shape_invalidates_cores = shape_differs::invalidates_core_checks(context);
    let shape_secondary_rules = if shape_invalidates_cores {
        CORES.secondary_rules
    } else {
        &[]
    };
    let has_wrong_shape = runner.run_stage(&SHAPE, shape_secondary_rules).is_some();
    let is_parsed = has_parsable_gres(context);
    let has_impossible_slices = runner.run_stage(&MIG_PROFILES, &[]).is_some();
    if is_parsed && runner.run_stage(&DEVICES, &[]).is_none() {
        if runner.run_stage(&OTHER_GRES, &[]).is_none() && !has_impossible_slices {
            runner.violations.extend(mig_sharing::check_shares(context));
            runner
                .violations
                .extend(mig_sharing::check_untyped_request(context));
        }
        let mut has_wrong_file_order = false;
        if !(has_wrong_shape && shape_invalidates_cores) {
            let finding = runner.run_stage(&CORES, &[]);
            has_wrong_file_order =
                finding.is_some_and(|finding| finding.has_rule(file_follows_index::RULE));
        }
        if !has_wrong_file_order {
            runner.run_stage(&LINKS, &[]);
        }
    }
    runner.run_stage(&MEMORY, &[]);

    for finding in runner.unexplained {
        if is_parsed || finding.severity == Severity::Error {
            runner.violations.push(Violation::without_plan(finding));
        }
    }
    for violation in &mut runner.violations {
        check_hardware_evidence(violation, context);
    }
    runner.violations
}

/// False if a daemon cannot parse the node's GRES, or `GresTypes` drops its GPUs. Those errors are
/// reported for the files as a whole.
fn has_parsable_gres(context: &NodeContext) -> bool {
    let definition = context.definition;
    let parse_rules = [
        BAD_CHUNKS,
        BAD_COUNT,
        BAD_FILE_LIST,
        FLAGS_DIFFER,
        AUTODETECT_TWICE,
    ];
    !context
        .cluster
        .is_gres_conf_fatal_for(context.class.node_indexes[0])
        && !definition.has_invalid_gres
        && !definition
            .unlisted_gres
            .iter()
            .any(|item| item.name.eq_ignore_ascii_case("gpu"))
        && parse_rules
            .into_iter()
            .all(|rule| context.find_daemon_error(rule).is_none())
}

impl StageRunner<'_> {
    /// Records the first violation of `stage`, and returns its finding.
    fn run_stage(
        &mut self,
        stage: &Stage,
        more_secondary_rules: &[Rule],
    ) -> Option<&ConfigFinding> {
        let mut violation = stage.checks.iter().find_map(|check| check(self.context))?;
        let is_secondary = |finding: &mut ConfigFinding| {
            let mut rules = stage.secondary_rules.iter().chain(more_secondary_rules);
            finding.rule == violation.finding.rule || rules.any(|&rule| finding.has_rule(rule))
        };
        let secondary: Vec<ConfigFinding> = self.unexplained.extract_if(.., is_secondary).collect();
        merge_secondary_errors(&mut violation.finding, &secondary, self.context);
        Some(&self.violations.push_mut(violation).finding)
    }
}

/// Raises `cause` to the highest severity of `secondary`, quotes Slurm's message for that, and adds
/// their locations.
fn merge_secondary_errors(
    cause: &mut ConfigFinding,
    secondary: &[ConfigFinding],
    context: &NodeContext,
) {
    let get_rank = |finding: &&ConfigFinding| (finding.severity, finding.slurm_says.is_none());
    let Some(most_severe) = secondary.iter().min_by_key(get_rank) else {
        return;
    };
    let states_consequence = secondary
        .iter()
        .any(|finding| finding.severity == Severity::Error && finding.rule == cause.rule);
    if most_severe.severity == Severity::Error && !states_consequence {
        cause.message += match context.class.registration.state {
            NodeState::SlurmdFailed => " So slurmd exits.",
            _ => " So the node drains.",
        };
    }
    if most_severe.severity <= cause.severity && most_severe.slurm_says.is_some() {
        cause.slurm_says.clone_from(&most_severe.slurm_says);
    }
    cause.severity = cause.severity.min(most_severe.severity);
    for span in secondary.iter().flat_map(ConfigFinding::spans) {
        let is_line_listed = cause.spans().any(|listed| {
            context
                .source_map
                .is_on_same_line(listed.first_token(), span.first_token())
        });
        if !is_line_listed {
            cause.related.push(span);
        }
    }
}
