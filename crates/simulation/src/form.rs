//! Builds a job script from form fields, for users who do not know Slurm's options.

mod access;
mod script;

use gresmap_analysis::Analysis;
use gresmap_slurm::Cluster;
pub use gresmap_slurm::config::format_memory;
use gresmap_slurm::config::{Partition, format_time_limit, parse_time_limit_minutes};
use gresmap_slurm::request::{OptionName, RequestOption};
use itertools::Itertools;

pub use self::access::{NameChoices, list_accounts, list_qos};
pub(crate) use self::access::{build_access_options, find_max_minutes};
pub use self::script::JobScript;
pub(crate) use self::script::build_unbound_command;
use crate::binding::{BindingGoal, Launch, solve_binding_in_partition};
use crate::partitions::iter_node_definitions;

pub(crate) const MEGABYTES_PER_GIGABYTE: u64 = 1024;
/// The units of a time limit, and their minutes.
const TIME_UNITS: [(char, u64); 3] = [('m', 1), ('h', 60), ('d', 24 * 60)];

/// The fields of the request form, as they were typed. An empty one selects the default.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestForm {
    pub node_count: String,
    pub gpus_per_node: String,
    pub gres_type: String,
    /// True for tasks of one GPU, false for one task per node.
    pub has_task_per_gpu: bool,
    pub tasks_per_gpu: String,
    /// Each task of one GPU is bound to it, and to the cores near it.
    pub binds_tasks: bool,
    pub cpus_per_gpu: String,
    /// May have a fraction.
    pub gigabytes_per_gpu: String,
    pub account: String,
    pub qos: String,
    pub time_limit: String,
}

/// A field whose text is not valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormError {
    #[error("The number of {0} must be a positive integer.")]
    InvalidCount(&'static str),
    #[error("The gigabytes per GPU must be a positive number, such as 8 or 1.5.")]
    InvalidMemory,
    #[error("The time limit must be a positive duration, such as 30m, 4h, 2d or 1-12:00:00.")]
    InvalidTimeLimit,
    #[error("The CPUs per GPU must be a multiple of its {0} processes.")]
    IndivisibleCpus(u64),
}

impl Default for RequestForm {
    fn default() -> Self {
        Self {
            node_count: "1".to_owned(),
            gpus_per_node: "1".to_owned(),
            gres_type: String::new(),
            has_task_per_gpu: true,
            tasks_per_gpu: "1".to_owned(),
            binds_tasks: true,
            cpus_per_gpu: String::new(),
            gigabytes_per_gpu: String::new(),
            account: String::new(),
            qos: String::new(),
            time_limit: String::new(),
        }
    }
}

impl RequestForm {
    /// Returns `gres_type`, unless `partition` has no GPU of that type.
    pub fn find_gpu_type(&self, partition: &Partition, cluster: &Cluster) -> Option<&str> {
        let gres_type = self.gres_type.as_str();
        let is_available = list_gpu_types(partition, cluster).contains(&gres_type);
        is_available.then_some(gres_type)
    }

    /// Returns the job of the fields, as if each task were bound to one GPU.
    pub fn to_goal(
        &self,
        partition: &Partition,
        cluster: &Cluster,
    ) -> Result<BindingGoal, FormError> {
        let node_count = parse_count(&self.node_count, "nodes")?.unwrap_or(1);
        let gpu_count = parse_count(&self.gpus_per_node, "GPUs per node")?.unwrap_or(1);
        let tasks_per_gpu = if self.has_task_per_gpu {
            parse_count(&self.tasks_per_gpu, "processes per GPU")?.unwrap_or(1)
        } else {
            1
        };
        let cpus_per_gpu = parse_count(&self.cpus_per_gpu, "CPUs per GPU")?;
        if cpus_per_gpu.is_some_and(|count| !count.is_multiple_of(tasks_per_gpu)) {
            return Err(FormError::IndivisibleCpus(tasks_per_gpu));
        }
        let megabytes_per_gpu = parse_gigabytes(&self.gigabytes_per_gpu)?;
        let mut policy_options = build_access_options(&self.account, &self.qos, partition, cluster);
        if let Some(minutes) = parse_time_limit(&self.time_limit)? {
            policy_options.push(RequestOption::new(
                OptionName::Time,
                format_time_limit(minutes),
            ));
        }
        Ok(BindingGoal {
            node_count,
            tasks_per_gpu,
            gpus_per_node: Some(gpu_count),
            gres_type: self.find_gpu_type(partition, cluster).map(str::to_owned),
            cpus_per_task: cpus_per_gpu.map(|count| count / tasks_per_gpu),
            memory_mb: megabytes_per_gpu.map(|megabytes| megabytes.saturating_mul(gpu_count)),
            model_node: None,
            policy_options,
            launch: Launch::Script,
        })
    }

    /// Formats the longest time limit under the form's account and QOS, if there is one.
    pub fn format_max_time(&self, partition: &Partition, cluster: &Cluster) -> Option<String> {
        let options = build_access_options(&self.account, &self.qos, partition, cluster);
        find_max_minutes(&options, partition, cluster).map(format_time_limit)
    }

    pub fn build_script<'a>(
        &self,
        partition: &Partition,
        analysis: &'a Analysis,
    ) -> Result<JobScript<'a>, FormError> {
        let cluster = &analysis.cluster;
        let mut goal = self.to_goal(partition, cluster)?;
        if self.has_task_per_gpu && self.binds_tasks {
            return Ok(JobScript::bind_tasks(&goal, partition, analysis));
        }
        if goal.cpus_per_task.is_none() {
            goal.cpus_per_task = count_bound_cpus(&goal, partition, analysis);
        }
        Ok(JobScript::Unbound {
            command: build_unbound_command(&goal, self.has_task_per_gpu, partition, cluster),
            error: None,
        })
    }
}

/// Returns the fewest CPUs that a task of `goal` has if it is bound to its GPU.
fn count_bound_cpus(goal: &BindingGoal, partition: &Partition, analysis: &Analysis) -> Option<u64> {
    let binding = solve_binding_in_partition(goal, partition, analysis).ok()?;
    let cpu_sets = binding
        .ranks
        .iter()
        .filter_map(|rank| rank.cpu_ids.as_ref());
    let bound_count = cpu_sets.map(|cpu_ids| cpu_ids.len() as u64).min();
    binding.requested_cpu_count.or(bound_count)
}

/// Returns minutes, or `None` for blank `text`. It has one of Slurm's formats, or a unit.
fn parse_time_limit(text: &str) -> Result<Option<u64>, FormError> {
    let text = text.trim().to_ascii_lowercase();
    if text.is_empty() {
        return Ok(None);
    }
    let parse_with_unit = |&(unit, minutes_per_unit): &(char, u64)| {
        let count: u32 = text.strip_suffix(unit)?.trim_end().parse().ok()?;
        Some(u64::from(count) * minutes_per_unit)
    };
    let minutes =
        parse_time_limit_minutes(&text).or_else(|| TIME_UNITS.iter().find_map(parse_with_unit));
    match minutes {
        Some(minutes @ 1..) => Ok(Some(minutes)),
        _ => Err(FormError::InvalidTimeLimit),
    }
}

/// Returns `None` for blank `text`. `subject` names the field in the error.
fn parse_count(text: &str, subject: &'static str) -> Result<Option<u64>, FormError> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    match text.trim().parse::<u32>() {
        Ok(count) if count > 0 => Ok(Some(count.into())),
        _ => Err(FormError::InvalidCount(subject)),
    }
}

/// Returns megabytes, rounded up, or `None` for blank `text`.
fn parse_gigabytes(text: &str) -> Result<Option<u64>, FormError> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    match text.trim().parse::<f64>() {
        Ok(gigabytes) if gigabytes > 0.0 && gigabytes <= f64::from(u32::MAX) => Ok(Some(
            (gigabytes * MEGABYTES_PER_GIGABYTE as f64).ceil() as u64,
        )),
        _ => Err(FormError::InvalidMemory),
    }
}

/// Lists the distinct GPU types of `partition`, sorted.
pub fn list_gpu_types<'a>(partition: &'a Partition, cluster: &'a Cluster) -> Vec<&'a str> {
    iter_node_definitions(partition, cluster)
        .flat_map(|definition| definition.gres_by_name("gpu"))
        .filter_map(|item| item.gres_type.as_deref())
        .sorted()
        .dedup()
        .collect()
}
