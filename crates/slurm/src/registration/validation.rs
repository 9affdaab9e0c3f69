//! slurmctld's validation of what slurmd reports.

use gresmap_base::ConfigFinding;
use gresmap_hardware::CpuShape;

use super::cpu_topology::NodeCpuTopology;
use super::gres::Gres;
use super::gres_validation::GresValidator;
use super::input::RegistrationInput;
use super::record::GresRecord;
use super::rejection::{DrainReason, Rejection};
use super::restricted::select_restricted_cores;
use super::result::Registration;
use super::rules;
use crate::config::NodeState;

/// Completes `registration`, which has slurmd's records, with the node's GRES, shape and state.
pub(super) fn validate_registration(
    registration: &mut Registration,
    input: &RegistrationInput,
    topology: &NodeCpuTopology,
    findings: &mut Vec<ConfigFinding>,
) {
    let shape = if input.release_features.schedules_reported_topology {
        topology.registered_shape
    } else {
        input.definition.shape
    };
    let mut rejections = register_gres(registration, input, shape);
    match select_restricted_cores(&registration.gres_records, input, shape) {
        Ok(restricted_cores) => registration.restricted_cores = restricted_cores,
        Err(reason) => rejections.push(reject_restricted_cores(input, reason)),
    }
    if topology.has_too_few_cpus {
        rejections.push(reject_cpu_count(input, shape));
        if shape != input.definition.shape {
            discard_affinity(registration, input.definition.shape);
        }
    } else {
        registration.shape = shape;
        registration.displayed_shape = topology.registered_shape;
    }
    rejections.extend(check_memory(input));
    findings.extend(check_drain_limits(input));

    registration.state = select_state(&rejections, input);
    let reasons = rejections
        .iter()
        .filter_map(|rejection| rejection.reason.clone());
    registration.reason_template = reasons.reduce(DrainReason::append);
    registration.reason = registration.format_reason(input.node_name);
    for rejection in rejections {
        findings.push(rejection.into_finding(input.node_name));
    }
}

/// Adds each configured GRES to `registration`, and returns the objections to them.
fn register_gres(
    registration: &mut Registration,
    input: &RegistrationInput,
    shape: CpuShape,
) -> Vec<Rejection> {
    let mut rejections: Vec<Rejection> = Vec::new();
    for name in input.configured_gres_names() {
        let records: Vec<&GresRecord> = registration
            .gres_records
            .iter()
            .filter(|record| record.name == *name)
            .collect();
        // Slurm reports the reason of only the first GRES that has one.
        if rejections
            .iter()
            .all(|rejection| rejection.reason.is_none())
        {
            let validator = GresValidator {
                name,
                records: &records,
                input,
                shape,
            };
            rejections.extend(validator.validate());
            if rejections
                .last()
                .is_some_and(|last| last.finding.has_rule(rules::COUNT_TOO_LOW))
            {
                registration.underreported_gres = Some(name.clone());
            }
        }
        registration
            .gres
            .push(Gres::new(name, &records, input, shape));
    }
    rejections
}

/// Removes the restricted cores and sockets that were computed for a shape other than
/// `configured_shape`, which may not have them.
fn discard_affinity(registration: &mut Registration, configured_shape: CpuShape) {
    registration.restricted_cores.clear();
    for device in registration
        .gres
        .iter_mut()
        .flat_map(|gres| &mut gres.devices)
    {
        device
            .socket
            .take_if(|socket| *socket >= configured_shape.socket_count);
    }
}

fn reject_restricted_cores(input: &RegistrationInput, reason: DrainReason) -> Rejection {
    let cause = "`RestrictedCoresPerGPU` needs that many cores in each GPU's `Cores=` \
                 that no other GPU has taken.";
    let span = input.definition.key_span("RestrictedCoresPerGPU");
    Rejection::new(rules::TOO_FEW_CORES_TO_RESTRICT, cause, span).with_reason(reason)
}

fn reject_cpu_count(input: &RegistrationInput, shape: CpuShape) -> Rejection {
    let definition = input.definition;
    let cause = format!(
        "The node line counts {} CPUs, but the machine has {}.",
        definition.cpu_count,
        shape.cpu_count()
    );
    Rejection::new(
        rules::TOO_FEW_CPUS,
        &cause,
        definition.entry.first_pair().span,
    )
    .with_reason(DrainReason::new("Low socket*core*thread count, Low CPUs"))
}

fn check_memory(input: &RegistrationInput) -> Option<Rejection> {
    let actual_mb = input.machine?.memory_mb?;
    let configured_mb = input.definition.memory_mb;
    if input.has_config_overrides || actual_mb >= input.definition.required_memory_mb() {
        return None;
    }
    let cause = format!("`RealMemory={configured_mb}` is more than the machine's {actual_mb} MB.");
    let percent = input.definition.min_memory_percent;
    let reason = DrainReason::new(format!(
        "Low RealMemory (reported:{actual_mb} < {percent:.2}% of configured:{configured_mb})"
    ));
    let span = input.definition.key_span("RealMemory");
    Some(Rejection::new(rules::TOO_LITTLE_MEMORY, &cause, span).with_reason(reason))
}

fn check_drain_limits(input: &RegistrationInput) -> Option<ConfigFinding> {
    let item = input.definition.find_invalid_drain_limit()?;
    let message = format!(
        "slurmctld ignores the limit `{item}`. Write `gres/NAME:COUNT`, `cpu:COUNT` or `mem:MB`."
    );
    let span = input.definition.key_span("MaxDrainedTres");
    Some(
        rules::DRAIN_LIMIT_IGNORED
            .create_finding(message)
            .with_span(span),
    )
}

fn select_state(rejections: &[Rejection], input: &RegistrationInput) -> NodeState {
    if !rejections.iter().any(Rejection::is_error) {
        let is_overridden = input.definition.is_future() && input.down_nodes_state.is_some();
        let state = input.definition.entry.get("State");
        state
            .filter(|_| !is_overridden)
            .map_or(NodeState::Up, NodeState::from_state_setting)
    } else if input.release_features.has_invalid_state {
        NodeState::InvalidRegistration
    } else {
        NodeState::Drained
    }
}
