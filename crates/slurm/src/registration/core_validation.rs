//! slurmctld's check of a record's `Cores=`.

use gresmap_base::{IdSet, Severity, TokenSpan, format_count};
use gresmap_hardware::CpuShape;

use super::input::RegistrationInput;
use super::record::GresRecord;
use super::rejection::{DrainReason, Rejection};
use super::rules;
use crate::CoreIndex;
use crate::config::CoreList;
use crate::release::CoreAffinityRule;

pub(super) fn check_cores(
    record: &GresRecord,
    input: &RegistrationInput,
    shape: CpuShape,
) -> Option<Rejection> {
    let core_list = record.cores.as_ref()?;
    let Some(cores) = core_list.resolve(shape.core_count()) else {
        return Some(report_out_of_range(record, core_list, input, shape));
    };
    let socket = find_mismatched_socket(cores, shape, input.release_features.core_affinity_rule)?;

    let name = &record.name;
    let first_core = socket * shape.cores_per_socket;
    let last_core = first_core + shape.cores_per_socket - 1;
    let mismatch = format!(
        "doesn't match socket boundaries. (Socket {socket} is cores {first_core}-{last_core})"
    );
    let span = find_cores_span(record, input).unwrap_or(input.definition.entry.first_pair().span);
    if record.is_autodetected {
        let cause = format!(
            "AutoDetect puts a GPU on cores {cores}, which is not a socket of this node. \
             Write gres.conf out, with whole sockets."
        );
        let reason = DrainReason::with_node_name(
            format!("gres/{name} GRES autodetected core affinity {cores} on node "),
            format!(
                " {mismatch}. {}",
                input.release_features.affinity_error_suffix
            ),
        );
        return Some(Rejection::new(rules::CORES_NOT_A_SOCKET, &cause, span).with_reason(reason));
    }
    let cause = format!(
        "`Cores={core_list}` is not a socket of this node, which has {} of {}.",
        format_count(shape.socket_count, "socket"),
        format_count(shape.cores_per_socket, "core")
    );
    let reason = DrainReason::with_node_name(
        format!("gres/{name} GRES core specification {cores} for node "),
        format!(" {mismatch}"),
    );
    Some(Rejection::new(rules::CORES_NOT_A_SOCKET, &cause, span).with_reason(reason))
}

/// The first socket at which `cores` violates `rule`.
pub fn find_mismatched_socket(
    cores: &IdSet<CoreIndex>,
    shape: CpuShape,
    rule: CoreAffinityRule,
) -> Option<u32> {
    if rule == CoreAffinityRule::AnyCores {
        return None;
    }
    let may_span_sockets =
        rule.allows_multiple_sockets() || cores.len() == shape.core_count() as usize;
    (0..shape.socket_count).find(|&socket| {
        let first_core = socket * shape.cores_per_socket;
        let count_in_socket = cores.rank(CoreIndex(first_core + shape.cores_per_socket))
            - cores.rank(CoreIndex(first_core));
        let is_partial = count_in_socket < shape.cores_per_socket as usize;
        let spans_sockets = count_in_socket < cores.len();
        count_in_socket > 0 && (is_partial || (spans_sockets && !may_span_sockets))
    })
}

/// The `Cores=` of the line that `record` comes from, or else the first pair of that line.
fn find_cores_span(record: &GresRecord, input: &RegistrationInput) -> Option<TokenSpan> {
    let entry = input.get_record_entry(record)?;
    Some(entry.get("Cores").unwrap_or(entry.first_pair()).span)
}

fn report_out_of_range(
    record: &GresRecord,
    core_list: &CoreList,
    input: &RegistrationInput,
    shape: CpuShape,
) -> Rejection {
    let cause = format!(
        "`Cores={core_list}` is not within this node's cores, 0-{}. \
         It takes Slurm's core indexes, not the OS's CPU ids.",
        shape.core_count() - 1
    );
    let span = find_cores_span(record, input);
    if input.release_features.core_affinity_rule != CoreAffinityRule::AnyCores {
        return Rejection::new(rules::CORES_OUT_OF_RANGE, &cause, span);
    }
    let finding = rules::CORES_OUT_OF_RANGE
        .create_finding(format!("slurmctld ignores this GPU's affinity. {cause}"))
        .with_severity(Severity::Warning)
        .with_span(span);
    Rejection {
        finding,
        reason: None,
    }
}
