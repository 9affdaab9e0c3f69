//! Lists the edits that keep the amounts of a request, in order of preference.

use gresmap_slurm::Cluster;
use gresmap_slurm::accounting::LimitKind;
use gresmap_slurm::config::format_time_limit;
use gresmap_slurm::request::{OptionName, Program, Request, RequestOption};
use gresmap_slurm::scheduler::{JobOutcome, NameClass};
use itertools::Itertools;

use super::amount::Amount;
use super::edit::{RequestEdit, find_option, find_options};
use crate::form::build_access_options;
use crate::partitions::list_public_partitions;

/// Options that restrict or bind a placement, and that a job can run without.
const CONSTRAINT_OPTIONS: &[OptionName] = &[
    OptionName::GresFlags,
    OptionName::GpuBind,
    OptionName::TresBind,
    OptionName::CpuBind,
    OptionName::CpuBindAlias,
    OptionName::ExtraNodeInfo,
    OptionName::CoreSpec,
    OptionName::ThreadSpec,
    OptionName::Hint,
    OptionName::Distribution,
    OptionName::Exclusive,
    OptionName::Constraint,
    OptionName::Prefer,
    OptionName::Contiguous,
    OptionName::Switches,
    OptionName::Segment,
    OptionName::SpreadSegments,
    OptionName::ConsolidateSegments,
    OptionName::Tmp,
    OptionName::Exclude,
    OptionName::Nodelist,
    OptionName::SocketsPerNode,
    OptionName::CoresPerSocket,
    OptionName::ThreadsPerCore,
    OptionName::NtasksPerSocket,
    OptionName::NtasksPerCore,
    OptionName::Mincpus,
    OptionName::Partition,
    OptionName::Time,
];

/// Options that request a number of GPUs per node or per job.
const GPU_COUNT_OPTIONS: &[OptionName] =
    &[OptionName::Gres, OptionName::GpusPerNode, OptionName::Gpus];

const MAX_PARTITIONS_TRIED: usize = 16;

/// Lists the edits to try for a job that runs, with warnings, as `outcome` describes.
pub(super) fn list_edits_for_warnings(
    request: &Request,
    outcome: &JobOutcome,
    cluster: &Cluster,
) -> Vec<RequestEdit> {
    let mut edits = Vec::new();
    edits.extend(set_step_option(
        request,
        add_gres_flag(request, "allow-task-sharing"),
    ));
    edits.push(RequestEdit::set_option(
        request,
        add_gres_flag(request, "enforce-binding"),
    ));
    for binding in ["closest", "none"] {
        edits.extend(set_step_option(
            request,
            RequestOption::new(OptionName::GpuBind, binding),
        ));
    }
    let distribution = RequestOption::new(OptionName::Distribution, "block:block");
    edits.push(RequestEdit::set_option(request, distribution));
    if let Some(megabytes) = compute_memory_per_gpu(outcome, cluster) {
        let memory = RequestOption::new(OptionName::MemPerGpu, format!("{megabytes}M"));
        edits.push(RequestEdit::set_option(request, memory));
    }
    for option in find_options(request, GPU_COUNT_OPTIONS) {
        edits.extend(switch_gpu_scope(request, &option));
    }
    if cluster.release.features().has_link_flags {
        let flags = add_gres_flag(request, "enforce-links");
        edits.push(RequestEdit::set_option(request, flags));
    }
    edits.extend(find_options(request, CONSTRAINT_OPTIONS).map(RequestEdit::Remove));
    edits
}

/// Lists the edits to try for a job that does not run, or that has a failing step.
pub(super) fn list_edits_for_failure(
    request: &Request,
    outcome: &JobOutcome,
    cluster: &Cluster,
) -> Vec<RequestEdit> {
    let mut edits = list_named_edits(request, outcome, cluster);
    for option in find_options(request, GPU_COUNT_OPTIONS) {
        edits.extend(switch_gpu_scope(request, &option));
    }
    edits.extend(find_options(request, CONSTRAINT_OPTIONS).map(RequestEdit::Remove));
    for partition in list_public_partitions(cluster).take(MAX_PARTITIONS_TRIED) {
        let option = RequestOption::new(OptionName::Partition, &partition.name);
        edits.push(RequestEdit::set_option(request, option));
    }
    edits.extend(list_type_removals(request));
    edits
}

/// Lists the edits that `outcome` itself calls for: mistyped names, a QOS that its partition
/// requires, and a time that is too long.
pub(super) fn list_named_edits(
    request: &Request,
    outcome: &JobOutcome,
    cluster: &Cluster,
) -> Vec<RequestEdit> {
    let mut edits = Vec::new();
    let names = request
        .given_options
        .iter()
        .map(|option| option.name)
        .unique();
    for old in names.filter_map(|name| find_option(request, name)) {
        let mut new = old.clone();
        for unknown in &outcome.unknown_names {
            if let Some(nearest_name) = &unknown.nearest_name
                && list_naming_options(&unknown.class).contains(&old.name)
            {
                new.value = replace_name(&new.value, &unknown.name, nearest_name);
            }
        }
        if new != old {
            edits.push(RequestEdit::Replace { old, new });
        }
    }
    if let Some(demand) = &outcome.demand
        && request.get_option(OptionName::Qos).is_none()
    {
        let partition = &cluster.slurm_conf.partitions[demand.partition_index];
        let required_options = build_access_options("", "", partition, cluster);
        edits.extend(required_options.into_iter().map(RequestEdit::Add));
    }
    if let Some(minutes) = find_max_minutes(outcome, cluster) {
        let time = RequestOption::new(OptionName::Time, format_time_limit(minutes));
        edits.push(RequestEdit::set_option(request, time));
    }
    edits
}

fn list_naming_options(class: &NameClass) -> &'static [OptionName] {
    match class {
        NameClass::Partition => &[OptionName::Partition],
        NameClass::Feature => &[OptionName::Constraint, OptionName::Prefer],
        NameClass::Gres | NameClass::GresType(_) => &[
            OptionName::Gres,
            OptionName::Gpus,
            OptionName::GpusPerNode,
            OptionName::GpusPerSocket,
            OptionName::GpusPerTask,
            OptionName::TresPerTask,
        ],
        NameClass::Node => &[OptionName::Nodelist, OptionName::Exclude],
        NameClass::Qos => &[OptionName::Qos],
        NameClass::Account(_) => &[OptionName::Account],
        NameClass::Reservation => &[OptionName::Reservation],
    }
}

/// Replaces `name` where it is a whole item of the list or expression `value`.
fn replace_name(value: &str, name: &str, new_name: &str) -> String {
    let is_separator = |c: char| ",:=/&|*[]()".contains(c);
    let mut replaced = String::new();
    for segment in value.split_inclusive(is_separator) {
        let word = segment.trim_end_matches(is_separator);
        replaced += if word.eq_ignore_ascii_case(name) {
            new_name
        } else {
            word
        };
        replaced += &segment[word.len()..];
    }
    replaced
}

/// The longest time that the limit which the job of `outcome` exceeds would permit.
fn find_max_minutes(outcome: &JobOutcome, cluster: &Cluster) -> Option<u64> {
    let demand = outcome.demand.as_ref()?;
    let minutes = demand.time_limit_minutes?;
    let max_minutes = match outcome.find_limit_violation() {
        Some(violation) if violation.limit.kind == LimitKind::WallTime => violation.limit.amount,
        Some(violation) if violation.limit.kind == LimitKind::JobTresMinutes => violation
            .limit
            .amount
            .checked_div(violation.requested / minutes.max(1))?,
        _ => cluster.slurm_conf.partitions[demand.partition_index].max_time_minutes?,
    };
    (1..minutes).contains(&max_minutes).then_some(max_minutes)
}

/// Lists the edits after which `request` names no type of GPU.
pub(super) fn list_type_removals(request: &Request) -> Vec<RequestEdit> {
    find_options(request, GPU_COUNT_OPTIONS)
        .filter_map(|option| remove_gpu_type(&option))
        .collect()
}

/// Sets an option that applies to steps. Returns `None` if `request` has no step.
fn set_step_option(request: &Request, option: RequestOption) -> Option<RequestEdit> {
    if matches!(request.program, Program::Srun) {
        return Some(RequestEdit::set_option(request, option));
    }
    if !request.has_script_steps() {
        return None;
    }
    Some(RequestEdit::AddToSteps(option))
}

/// Returns the request's `--gres-flags` with `new_flag` and without `disable-binding`.
fn add_gres_flag(request: &Request, new_flag: &str) -> RequestOption {
    let flags = request
        .get_option(OptionName::GresFlags)
        .into_iter()
        .flat_map(|flags| flags.split(','))
        .filter(|flag| !flag.eq_ignore_ascii_case("disable-binding"))
        .chain([new_flag])
        .join(",");
    RequestOption::new(OptionName::GresFlags, flags)
}

/// Divides the usable memory of the job's first node evenly among its GPUs. The unit is MB.
fn compute_memory_per_gpu(outcome: &JobOutcome, cluster: &Cluster) -> Option<u64> {
    let definition = cluster.node(outcome.grants().first()?.node).definition;
    definition
        .usable_memory_mb()
        .checked_div(definition.gres_count("gpu"))
}

/// Requests the same GPUs per job instead of per node, or the reverse.
fn switch_gpu_scope(request: &Request, option: &RequestOption) -> Option<RequestEdit> {
    let amount = parse_gpu_count(option)?;
    let node_count: u64 = request
        .get_option(OptionName::Nodes)
        .and_then(|nodes| nodes.parse().ok())
        .unwrap_or(1);
    let new = if option.name == OptionName::Gpus {
        let is_divisible = node_count > 0 && amount.number.is_multiple_of(node_count);
        if !is_divisible || request.get_option(OptionName::Gres).is_some() {
            return None;
        }
        let per_node = amount.format_with_number(amount.number / node_count);
        RequestOption::new(OptionName::Gres, format!("gpu:{per_node}"))
    } else {
        let per_job = amount.format_with_number(amount.number.saturating_mul(node_count));
        RequestOption::new(OptionName::Gpus, per_job)
    };
    Some(RequestEdit::Replace {
        old: option.clone(),
        new,
    })
}

/// Requests the same number of GPUs of any type. Returns `None` if `option` names no type.
fn remove_gpu_type(option: &RequestOption) -> Option<RequestEdit> {
    let amount = parse_gpu_count(option)?;
    if amount.prefix.is_empty() {
        return None;
    }
    let value = format!("{}{}", get_gres_prefix(option), amount.number);
    Some(RequestEdit::Replace {
        old: option.clone(),
        new: RequestOption::new(option.name, value),
    })
}

/// Parses the single `[type:]count` in one of [`GPU_COUNT_OPTIONS`].
fn parse_gpu_count(option: &RequestOption) -> Option<Amount<'_>> {
    let type_and_count = option.value.strip_prefix(get_gres_prefix(option))?;
    if type_and_count.contains(',') {
        return None;
    }
    Amount::parse(type_and_count).filter(|amount| amount.unit.is_empty())
}

/// Only the value of `--gres` starts with the GRES name.
fn get_gres_prefix(option: &RequestOption) -> &'static str {
    if option.name == OptionName::Gres {
        "gpu:"
    } else {
        ""
    }
}
