//! The environment variables that Slurm sets for a job's script.

use itertools::{Itertools, chain};

use crate::cluster::Cluster;
use crate::config::MemorySpec;
use crate::job::{Job, NodeAllocation};
use crate::request::{OptionName, Request};

/// The variables that repeat the value of an option, if it is given.
const OPTION_VARIABLES: [(&str, OptionName); 7] = [
    ("SLURM_CPUS_PER_GPU", OptionName::CpusPerGpu),
    ("SLURM_DISTRIBUTION", OptionName::Distribution),
    ("SLURM_GPUS", OptionName::Gpus),
    ("SLURM_GPUS_PER_NODE", OptionName::GpusPerNode),
    ("SLURM_GPUS_PER_SOCKET", OptionName::GpusPerSocket),
    ("SLURM_MEM_PER_GPU", OptionName::MemPerGpu),
    ("SLURM_NTASKS_PER_SOCKET", OptionName::NtasksPerSocket),
];

/// Variables and their values. A variable that Slurm leaves unset has an empty value.
#[derive(Default)]
pub(crate) struct JobVariables(pub Vec<(String, String)>);

impl JobVariables {
    /// Returns the variables that the script of `job` starts with, given its `allocations`.
    pub fn new(
        request: &Request,
        job: &Job,
        allocations: &[NodeAllocation],
        cluster: &Cluster,
    ) -> Self {
        let mut variables = Self::default();
        variables.add_allocation(allocations, cluster);
        variables.add_counts(request, job, allocations);
        variables.add_gpu_binding(request, job);
        for (variable_name, option_name) in OPTION_VARIABLES {
            variables.set(variable_name, request.get_option(option_name));
        }
        if is_heterogeneous(request) && request.distribution.plane_size.is_some() {
            // Quirk: srun does not read a component's plane size, and rejects the distribution.
            variables.set("SLURM_DISTRIBUTION", Some("plane"));
        }
        let is_overcommitted =
            request.sharing.is_overcommitted && request.script.component_index == 0;
        variables.set("SLURM_OVERCOMMIT", is_overcommitted.then_some(1));
        // A hint that sets the threads per core is replaced by them.
        let hinted_request = request.apply_hint(job.features);
        variables.set("SLURM_THREADS_PER_CORE", hinted_request.threads_per_core);
        variables.set(
            "SLURM_HINT",
            hinted_request
                .has_multithread_hint()
                .then_some("multithread"),
        );
        let array = request.get_option(OptionName::Array);
        let first_index = array.and_then(|list| list.split(|c: char| !c.is_ascii_digit()).next());
        variables.set("SLURM_ARRAY_TASK_ID", first_index);
        variables
    }

    fn set(&mut self, name: &str, value: Option<impl ToString>) {
        let value = value.map_or_default(|value| value.to_string());
        self.0.push((name.to_owned(), value));
    }

    fn add_allocation(&mut self, allocations: &[NodeAllocation], cluster: &Cluster) {
        self.set("SLURM_NNODES", Some(allocations.len() as u64));
        self.set("SLURM_JOB_NUM_NODES", Some(allocations.len() as u64));
        let hostlist =
            cluster.format_hostlist(allocations.iter().map(|allocation| allocation.node));
        self.set("SLURM_NODELIST", Some(hostlist.as_str()));
        self.set("SLURM_JOB_NODELIST", Some(hostlist.as_str()));
        // The script runs on the job's first node.
        if let Some(allocation) = allocations.first() {
            let gpu_count = allocation.gpu_indexes(cluster).len() as u64;
            self.set("SLURM_CPUS_ON_NODE", Some(allocation.cpu_count));
            self.set(
                "SLURM_GPUS_ON_NODE",
                Some(gpu_count).filter(|&count| count > 0),
            );
        }
    }

    fn add_counts(&mut self, request: &Request, job: &Job, allocations: &[NodeAllocation]) {
        let task_count = count_exported_tasks(job, allocations);
        self.set("SLURM_NTASKS", task_count);
        self.set("SLURM_NPROCS", task_count);
        self.set("SLURM_NTASKS_PER_NODE", request.tasks_per_node);
        self.set("SLURM_NTASKS_PER_CORE", request.tasks_per_core);
        self.set("SLURM_NTASKS_PER_GPU", request.tasks_per_gpu);
        self.set(
            "SLURM_CPUS_PER_TASK",
            request.cpus_per_task.map(|requested_count| {
                if is_heterogeneous(request) {
                    requested_count.into()
                } else {
                    job.cpus_per_task
                }
            }),
        );
        let (per_cpu_mb, per_node_mb) = match job.memory {
            _ if request.memory_per_gpu.is_some() => (None, None),
            MemorySpec::PerCpu(megabytes) => (Some(megabytes), None),
            MemorySpec::PerNode(megabytes) => (None, Some(megabytes)),
            MemorySpec::WholeNode => (None, None),
        };
        self.set("SLURM_MEM_PER_CPU", per_cpu_mb);
        self.set("SLURM_MEM_PER_NODE", per_node_mb);
    }

    fn add_gpu_binding(&mut self, request: &Request, job: &Job) {
        let gpu_bind = request.get_option(OptionName::GpuBind);
        if !job.features.has_tres_binding {
            self.set("SLURM_GPU_BIND", gpu_bind);
            self.set("SLURM_GPUS_PER_TASK", request.gpus_per_task.as_deref());
            self.set(
                "SLURM_TRES_PER_TASK",
                request.get_option(OptionName::TresPerTask),
            );
            return;
        }
        let per_task_requests = job.gres_requests.iter().filter(|gres| gres.per_task > 0);
        let cpus = request.cpus_per_task.map(|requested_count| {
            if job.features.exports_adjusted_task_cpus && !is_heterogeneous(request) {
                format!("cpu={}", job.cpus_per_task)
            } else {
                format!("cpu={requested_count}")
            }
        });
        let gres_items = per_task_requests.clone().map(|gres| {
            let gres_type = gres
                .gres_type
                .iter()
                .map(|name| format!(":{name}"))
                .join("");
            format!("gres/{}{gres_type}={}", gres.name, gres.per_task)
        });
        self.set(
            "SLURM_TRES_PER_TASK",
            Some(&*chain(cpus, gres_items).join(",")),
        );

        let gpu_requests = per_task_requests.filter(|gres| gres.is_gpu());
        let gpus_per_task = gpu_requests
            .map(|gres| gres.per_task)
            .fold(0, u64::saturating_add);
        let binding = match (request.get_option(OptionName::TresBind), gpu_bind) {
            (Some(binding), _) => binding.to_owned(),
            (None, Some(mode)) => format!("gres/gpu:{mode}"),
            (None, None) if gpus_per_task > 0 => format!("gres/gpu:per_task:{gpus_per_task}"),
            (None, None) => String::new(),
        };
        self.set("SLURM_TRES_BIND", Some(binding.as_str()));
    }
}

/// Returns the value of `SLURM_NTASKS`, or `None` if Slurm leaves it unset.
pub(crate) fn count_exported_tasks(job: &Job, allocations: &[NodeAllocation]) -> Option<u64> {
    let node_count = allocations.len() as u64;
    match job.task_count {
        Some(task_count) if job.has_explicit_task_count => Some(task_count),
        _ => job.tasks_per_node.map(|per_node| per_node * node_count),
    }
}

/// The variables of a component have the values that were submitted, and not the adjusted ones.
fn is_heterogeneous(request: &Request) -> bool {
    request.script.component_count > 1
}
