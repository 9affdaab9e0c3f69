//! The node, task and CPU counts that GRES options imply. See "GRES counts" in docs/placement.md.
//!
//! The amounts of a request and the counts of its job form a small system of equations. Solving
//! it ([`JobCounts::apply_amounts`]) never fails, and validation ([`find_amount_error`]) changes
//! nothing: it compares the request with the counts before and after.

use super::error::SubmitError;
use super::gres::{GresRequest, GresScope, parse_gres_requests};
use super::gres_error::{AmountError, GresError};
use super::model::Request;
use crate::release::ReleaseFeatures;

/// The upper limit of a count that is derived from GRES amounts.
const MAX_DERIVED_COUNT: u64 = u32::MAX as u64;

/// The counts of a job that GRES amounts can determine or contradict.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JobCounts {
    pub min_nodes: Option<u64>,
    pub max_nodes: Option<u64>,
    pub task_count: Option<u64>,
    pub tasks_per_node: Option<u64>,
    pub tasks_per_socket: Option<u64>,
    pub sockets_per_node: Option<u64>,
    pub cpus_per_task: Option<u64>,
    pub min_cpus: u64,
}

/// `count = dividend / divisor`, for two amounts of one request.
struct Equation {
    dividend: GresScope,
    divisor: GresScope,
    inexact_error: AmountError,
    /// Returns the error if the quotient contradicts the known counts.
    find_conflict: fn(&JobCounts, u64) -> Option<AmountError>,
    assign_quotient: fn(&mut JobCounts, u64),
}

const EQUATIONS: [Equation; 5] = [
    Equation {
        dividend: GresScope::Job,
        divisor: GresScope::Node,
        inexact_error: AmountError::InexactNodeCount,
        find_conflict: find_node_range_conflict,
        assign_quotient: |counts, quotient| {
            counts.min_nodes = Some(quotient);
            counts.max_nodes = Some(quotient);
        },
    },
    Equation {
        dividend: GresScope::Node,
        divisor: GresScope::Socket,
        inexact_error: AmountError::InexactSocketsPerNode,
        find_conflict: |counts, quotient| {
            (counts.sockets_per_node? != quotient).then_some(AmountError::ConflictingSocketsPerNode)
        },
        assign_quotient: |counts, quotient| counts.sockets_per_node = Some(quotient),
    },
    Equation {
        dividend: GresScope::Job,
        divisor: GresScope::Task,
        inexact_error: AmountError::InexactTaskCount,
        find_conflict: |counts, quotient| {
            (counts.task_count? != quotient).then_some(AmountError::ConflictingTaskCount)
        },
        assign_quotient: |counts, quotient| counts.task_count = Some(quotient),
    },
    Equation {
        dividend: GresScope::Node,
        divisor: GresScope::Task,
        inexact_error: AmountError::InexactTasksPerNode,
        find_conflict: |counts, quotient| {
            (counts.tasks_per_node? != quotient).then_some(AmountError::ConflictingTasksPerNode)
        },
        assign_quotient: |counts, quotient| counts.tasks_per_node = Some(quotient),
    },
    Equation {
        dividend: GresScope::Socket,
        divisor: GresScope::Task,
        inexact_error: AmountError::InexactTasksPerSocket,
        find_conflict: |counts, quotient| {
            (counts.tasks_per_socket? != quotient).then_some(AmountError::ConflictingTasksPerSocket)
        },
        assign_quotient: |counts, quotient| counts.tasks_per_socket = Some(quotient),
    },
];

/// Returns the job's GRES requests, and writes the counts that they imply into `counts`.
///
/// A count that one call derives is a given count to the next. After an error, `counts` is
/// unspecified.
pub(crate) fn resolve_gres_requests(
    request: &Request,
    known_gres_names: &[String],
    counts: &mut JobCounts,
    has_per_task_options: bool,
    features: &ReleaseFeatures,
) -> Result<Vec<GresRequest>, SubmitError> {
    let mut gres_requests = parse_gres_requests(request, known_gres_names, features)?;
    let tasks_per_gpu = request.tasks_per_gpu.map(u64::from);
    let cpus_per_gpu = request.cpus_per_gpu.map(u64::from);
    if counts.task_count.is_none() {
        counts.task_count = counts.compute_default_task_count(tasks_per_gpu, has_per_task_options);
    }

    let mut gpu_count = counts.count_gpus(&gres_requests);
    match (tasks_per_gpu, counts.task_count) {
        (Some(tasks_per_gpu), _) if gpu_count > 0 => {
            let task_count = gpu_count.saturating_mul(tasks_per_gpu);
            counts.task_count = Some(task_count.min(MAX_DERIVED_COUNT));
        }
        (Some(tasks_per_gpu), Some(task_count)) => {
            gpu_count = (task_count / tasks_per_gpu).max(1);
            gres_requests.push(GresRequest::from_gpus_per_job(gpu_count));
        }
        _ => {}
    }
    if let Some(error) = find_gpu_error(request, &gres_requests, gpu_count) {
        return Err(error.into());
    }

    for gres in &mut gres_requests {
        let given = *counts;
        let per_job = counts.apply_amounts(gres, cpus_per_gpu);
        if let Some(error) = find_amount_error(gres, &given, counts, tasks_per_gpu) {
            let name = gres.name.clone();
            return Err(GresError::InvalidAmounts { name, error }.into());
        }
        gres.per_job = per_job;
    }
    if let Some(name) = find_name_with_mixed_types(&gres_requests) {
        return Err(SubmitError::MixedGresTypes(name.to_owned()));
    }
    if !gres_requests.is_empty() {
        let gpu_cpu_count = gpu_count.saturating_mul(cpus_per_gpu.unwrap_or(0));
        counts.raise_min_cpus(gpu_cpu_count, features);
    }
    Ok(gres_requests)
}

impl Equation {
    /// Returns the quotient, rounded down, or `None` unless `gres` has both amounts.
    fn compute_quotient(&self, gres: &GresRequest) -> Option<u64> {
        let dividend = gres.amount(self.dividend);
        if dividend == 0 {
            return None;
        }
        let quotient = dividend.checked_div(gres.amount(self.divisor))?;
        Some(quotient.min(MAX_DERIVED_COUNT))
    }

    fn find_error(&self, gres: &GresRequest, given: &JobCounts) -> Option<AmountError> {
        let quotient = self.compute_quotient(gres)?;
        if !gres
            .amount(self.dividend)
            .is_multiple_of(gres.amount(self.divisor))
        {
            return Some(self.inexact_error);
        }
        (self.find_conflict)(given, quotient)
    }
}

impl JobCounts {
    /// Returns the task count that a fixed node count implies.
    fn compute_default_task_count(
        &self,
        tasks_per_gpu: Option<u64>,
        has_per_task_options: bool,
    ) -> Option<u64> {
        let node_count = self.min_nodes?;
        if self.max_nodes != Some(node_count) {
            return None;
        }
        let tasks_per_node = match (tasks_per_gpu, self.tasks_per_node) {
            (Some(tasks_per_gpu), _) => tasks_per_gpu,
            (None, Some(tasks_per_node)) if has_per_task_options => tasks_per_node,
            (None, None) if has_per_task_options && self.cpus_per_task.is_none() => 1,
            _ => return None,
        };
        Some(node_count.saturating_mul(tasks_per_node))
    }

    /// Returns how many instances of `scope` the job has at least. An unknown count is 1.
    fn count_instances(&self, scope: GresScope) -> u64 {
        let node_count = self.min_nodes.unwrap_or(1);
        match scope {
            GresScope::Job => 1,
            GresScope::Node => node_count,
            GresScope::Socket => node_count.saturating_mul(self.sockets_per_node.unwrap_or(1)),
            GresScope::Task => self.task_count.unwrap_or(1),
        }
    }

    /// Returns the sum, over the GPU requests, of the greatest total that any scope implies.
    fn count_gpus(&self, gres_requests: &[GresRequest]) -> u64 {
        gres_requests
            .iter()
            .filter(|gres| gres.is_gpu())
            .filter_map(|gres| {
                GresScope::ALL
                    .into_iter()
                    .map(|scope| {
                        gres.amount(scope)
                            .saturating_mul(self.count_instances(scope))
                    })
                    .max()
            })
            .fold(0, u64::saturating_add)
    }

    /// Returns the per-job amount of `gres`, given or derived from the task count, or 0.
    fn compute_per_job(&self, gres: &GresRequest) -> u64 {
        match self.task_count {
            Some(task_count) if gres.per_task > 0 => task_count.saturating_mul(gres.per_task),
            _ => gres.per_job,
        }
    }

    /// Overwrites every count that `gres` determines, and returns its per-job amount.
    fn apply_amounts(&mut self, gres: &GresRequest, cpus_per_gpu: Option<u64>) -> u64 {
        for equation in &EQUATIONS {
            if let Some(quotient) = equation.compute_quotient(gres) {
                (equation.assign_quotient)(self, quotient);
            }
        }
        // Quirk: a typed request does not set the CPUs per task.
        if let Some(cpus_per_gpu) = cpus_per_gpu
            && gres.is_untyped_gpu()
            && gres.per_task > 0
        {
            self.cpus_per_task = Some(gres.per_task.saturating_mul(cpus_per_gpu));
        }
        let per_job = self.compute_per_job(gres);
        if per_job > 0 {
            self.max_nodes = self.max_nodes.map(|max_nodes| max_nodes.min(per_job));
        }
        per_job
    }

    /// Raises `min_cpus` to the CPUs of the job's GPUs and tasks, in the releases that do so.
    fn raise_min_cpus(&mut self, gpu_cpu_count: u64, features: &ReleaseFeatures) {
        if features.gpu_cpus_raise_minimum {
            self.min_cpus = self.min_cpus.max(gpu_cpu_count);
        }
        if features.task_cpus_raise_minimum
            && let Some(task_count) = self.task_count
            && let Some(cpus_per_task) = self.cpus_per_task
        {
            self.min_cpus = self.min_cpus.max(task_count.saturating_mul(cpus_per_task));
        }
    }
}

fn find_node_range_conflict(counts: &JobCounts, node_count: u64) -> Option<AmountError> {
    let min = counts.min_nodes.unwrap_or(1);
    let max = counts.max_nodes.unwrap_or(u64::MAX);
    if (min..=max).contains(&node_count) {
        return None;
    }
    Some(AmountError::NodeCountOutOfRange {
        node_count,
        min,
        max,
    })
}

/// Returns the error of highest precedence among the rules that `gres` violates. `given` and
/// `solved` are the job's counts before and after [`JobCounts::apply_amounts`].
fn find_amount_error(
    gres: &GresRequest,
    given: &JobCounts,
    solved: &JobCounts,
    tasks_per_gpu: Option<u64>,
) -> Option<AmountError> {
    let max_within_node = gres.per_socket.max(gres.per_task);
    let max_within_job = gres.per_node.max(max_within_node);
    let splits_gpu = given
        .task_count
        .zip(tasks_per_gpu)
        .is_some_and(|(task_count, tasks_per_gpu)| !task_count.is_multiple_of(tasks_per_gpu));
    let min_nodes = solved.min_nodes.unwrap_or(1);
    let rules = [
        (
            AmountError::ExceedsPerJob,
            (1..max_within_job).contains(&gres.per_job),
        ),
        (
            AmountError::ExceedsPerNode,
            (1..max_within_node).contains(&gres.per_node),
        ),
        (
            AmountError::MissingSocketsPerNode,
            gres.per_socket > 0 && given.sockets_per_node.is_none(),
        ),
        (AmountError::InexactTasksPerGpu, splits_gpu),
        (
            AmountError::MissingTaskCount,
            gres.per_task > 0 && solved.task_count.is_none(),
        ),
        (
            AmountError::FewerDevicesThanNodes,
            (1..min_nodes).contains(&solved.compute_per_job(gres)),
        ),
    ];
    let equation_errors = EQUATIONS
        .iter()
        .filter_map(|equation| equation.find_error(gres, given));
    rules
        .into_iter()
        .filter_map(|(error, is_violated)| is_violated.then_some(error))
        .chain(equation_errors)
        .min()
}

/// Returns the error of an option that needs GPUs if `gpu_count` is 0, and otherwise that of a
/// request that excludes them.
fn find_gpu_error(
    request: &Request,
    gres_requests: &[GresRequest],
    gpu_count: u64,
) -> Option<GresError> {
    if gpu_count > 0 {
        let has_shared_gres = gres_requests.iter().any(GresRequest::is_shared);
        return has_shared_gres.then_some(GresError::GpusWithSharedGres);
    }
    if request.tasks_per_gpu.is_some() {
        return Some(GresError::TasksPerGpuWithoutCounts);
    }
    let memory_error = request
        .memory_per_gpu
        .map(GresError::MemoryPerGpuWithoutGpus);
    memory_error.or(request.cpus_per_gpu.map(GresError::CpusPerGpuWithoutGpus))
}

/// Returns a GRES name that is requested both with and without a type.
fn find_name_with_mixed_types(gres_requests: &[GresRequest]) -> Option<&str> {
    let is_typed = |name: &str| {
        gres_requests
            .iter()
            .any(|gres| gres.name == name && gres.gres_type.is_some())
    };
    gres_requests
        .iter()
        .find(|gres| gres.gres_type.is_none() && is_typed(&gres.name))
        .map(|gres| gres.name.as_str())
}
