//! Narrows a node's cores and tasks for one GRES request after another.

use super::device_limit::{SelectionProgress, compute_device_limit};
use super::eligible_cores::EligibleCores;
use super::sockets::{RankedSocket, list_deficient_sockets, rank_sockets};
use super::task_range::TaskRange;
use crate::Node;
use crate::config::ConsumableResource;
use crate::job::Job;
use crate::request::GresRequest;
use crate::select::node::available::{AvailableGres, AvailableResources};

/// The state that carries over from one request to the next.
pub struct NodePlanner<'a> {
    job: &'a Job<'a>,
    node: Node<'a>,
    available: &'a AvailableResources,
    progress: SelectionProgress<'a>,
    pub cores: EligibleCores,
    pub tasks: TaskRange,
    /// The lowest core demand of any request so far.
    pub min_core_demand: Option<u64>,
    /// Cleared by the quirk `drops_restricted_core_limit`.
    limits_restricted_cores: bool,
}

/// One request, with the node's devices that match it.
struct RequestContext<'a> {
    request: &'a GresRequest,
    gres: &'a AvailableGres,
    /// The CPUs that each device needs.
    cpus_per_device: Option<u64>,
    /// `u64::MAX` if there is no limit.
    device_limit: u64,
}

impl<'a> NodePlanner<'a> {
    pub fn new(
        job: &'a Job<'a>,
        node: Node<'a>,
        available: &'a AvailableResources,
        tasks: TaskRange,
        progress: SelectionProgress<'a>,
    ) -> Self {
        Self {
            job,
            node,
            available,
            progress,
            cores: EligibleCores::new(job, node, available),
            tasks,
            min_core_demand: None,
            limits_restricted_cores: true,
        }
    }

    /// Narrows the plan for the job's request at `request_index`, and returns its planned devices.
    /// Returns `None` if the node cannot serve the request.
    pub fn plan_request(&mut self, request_index: usize) -> Option<u64> {
        let gres = &self.available.gres[request_index];
        if gres.is_count_only && !self.job.features.plans_cores_for_count_only_gres {
            return Some(gres.total_count);
        }
        let context = self.create_context(request_index)?;
        let sockets = self.rank_sockets(&context);
        if self.progress.is_strict {
            self.remove_surplus_cores(&sockets);
        }
        let reachable_count = self.add_device_sockets(&context, &sockets);
        let mut device_count = self.count_devices(&context, reachable_count)?;
        self.limit_tasks_to_devices(&context, &mut device_count)?;
        self.apply_core_affinity(context.request, device_count);
        if self.tasks.max < TaskRange::UNLIMITED {
            self.limit_tasks_to_cores(context.request, &mut device_count)?;
            self.retain_demanded_cores(&context, device_count)?;
        }

        let supply = self.count_supply(&context, &sockets)?;
        if self.job.features.limits_job_gpus_per_node {
            Some(supply.min(device_count))
        } else {
            Some(supply)
        }
    }

    fn create_context(&self, request_index: usize) -> Option<RequestContext<'a>> {
        let job = self.job;
        let request = &job.gres_requests[request_index];
        let gres = &self.available.gres[request_index];
        let mut device_limit = compute_device_limit(
            job,
            request_index,
            gres.max_count,
            self.tasks,
            self.progress,
        )?;
        if !job.features.device_limit_narrows_plan {
            device_limit = u64::MAX;
        }
        if let Some(implied_tasks @ 1..) = request.per_node.checked_div(request.per_task)
            && !(self.tasks.min..=self.tasks.max).contains(&implied_tasks)
        {
            return None;
        }
        let mut cpus_per_device = job.cpus_per_device(request);
        if cpus_per_device.is_none() && self.progress.is_strict {
            cpus_per_device = job.estimate_cpus_per_device(request);
        }
        Some(RequestContext {
            request,
            gres,
            cpus_per_device,
            device_limit,
        })
    }

    /// Whether the job's cores must be on the sockets of its devices.
    fn is_bound(&self) -> bool {
        self.progress.is_strict || self.job.enforces_binding
    }

    fn rank_sockets(&self, context: &RequestContext) -> Vec<RankedSocket> {
        let cpus_per_core = self.job.device_cpus_per_core(self.node);
        rank_sockets(
            context.request,
            context.gres,
            &self.cores.count_per_socket,
            |core_count| match context.cpus_per_device {
                Some(device_cpus) if self.is_bound() => core_count * cpus_per_core / device_cpus,
                _ => u64::MAX,
            },
        )
    }

    /// Removes from the deficient sockets the cores that the minimum task count does not need.
    fn remove_surplus_cores(&mut self, sockets: &[RankedSocket]) {
        let Some(first_socket) = list_deficient_sockets(sockets).next() else {
            return;
        };
        let min_core_count = (self.tasks.min * self.job.cpus_per_task)
            .div_ceil(self.job.device_cpus_per_core(self.node));
        let surplus = self.cores.core_count().saturating_sub(min_core_count);
        if surplus == 0 {
            return;
        }
        if self.job.features.drops_restricted_core_limit
            && self.cores.count_per_socket[first_socket] <= surplus
        {
            self.limits_restricted_cores = false;
        }
        self.cores
            .remove_from_sockets(list_deficient_sockets(sockets), surplus);
    }

    /// Records the sockets whose devices the request uses, and returns its reachable devices.
    fn add_device_sockets(&mut self, context: &RequestContext, sockets: &[RankedSocket]) -> u64 {
        let no_affinity_count = context.gres.no_affinity_count;
        let target_count = match context.request.per_node {
            0 => context.device_limit,
            per_node => per_node.min(context.device_limit),
        };
        let mut socket_device_count = 0;
        for socket in sockets {
            if self.is_bound() && self.cores.count_per_socket[socket.index] == 0 {
                continue;
            }
            let is_useful =
                socket.usable_device_count > 0 || !self.job.features.skips_sockets_without_gpus;
            if no_affinity_count > 0 || (is_useful && socket_device_count < target_count) {
                self.cores.add_device_socket(socket.index);
            }
            socket_device_count += socket.usable_device_count;
        }
        no_affinity_count + socket_device_count
    }

    /// The devices that the plan's CPUs and the request's limits allow, out of `reachable_count`.
    fn count_devices(&self, context: &RequestContext, reachable_count: u64) -> Option<u64> {
        let request = context.request;
        let mut count = reachable_count;
        if let Some(cpus_per_device) = context.cpus_per_device {
            count = count
                .min(self.cores.cpu_count / cpus_per_device)
                .min(context.device_limit);
        }
        if self.job.features.reserves_cores_for_gpus {
            count = count.min(context.device_limit);
            if request.per_node > 0 {
                count = count.min(request.per_node);
            }
        }
        (count >= request.per_node.max(request.per_task).max(1)).then_some(count)
    }

    /// Lowers the maximum task count to what `device_count` devices support, and the reverse.
    fn limit_tasks_to_devices(
        &mut self,
        context: &RequestContext,
        device_count: &mut u64,
    ) -> Option<()> {
        let task_count = self.count_supported_tasks(context, *device_count);
        self.tasks.max = task_count - task_count % self.tasks.min;
        *device_count = self.limit_devices_to_tasks(context.request, *device_count, task_count);
        if self.tasks.max == 0 {
            return None;
        }
        Some(())
    }

    fn count_supported_tasks(&self, context: &RequestContext, device_count: u64) -> u64 {
        let job = self.job;
        let mut task_count = self.tasks.max;
        if job.features.plans_cores_around_gpus
            && let Some(cpus_per_device) = context.cpus_per_device
        {
            let device_cpus = device_count * cpus_per_device;
            let mut min_cpus = self.tasks.min * job.cpus_per_task;
            if job.features.node_minimum_raises_plan {
                min_cpus = min_cpus.max(job.min_cpus_per_node);
            }
            // Quirk: the minimum task count applies even if the maximum is lower.
            task_count = if device_cpus < min_cpus {
                self.tasks.min
            } else {
                task_count.min(device_cpus / job.cpus_per_task)
            };
        }
        if let Some(limit) = context
            .gres
            .max_tasks
            .or(device_count.checked_div(context.request.per_task))
        {
            task_count = task_count.min(limit);
        }
        if job.features.tasks_per_gpu_bound_node_tasks
            && let Some(tasks_per_gpu) = job.tasks_per_gpu
        {
            task_count = task_count.min(device_count.saturating_mul(tasks_per_gpu));
            if job.features.reserves_cores_for_gpus {
                task_count -= task_count % tasks_per_gpu;
            }
        }
        task_count
    }

    /// Returns `device_count`, lowered to the devices that `task_count` tasks use.
    fn limit_devices_to_tasks(
        &self,
        request: &GresRequest,
        device_count: u64,
        task_count: u64,
    ) -> u64 {
        if self.job.features.reserves_cores_for_gpus {
            device_count.min(count_task_devices(self.job, request, task_count))
        } else {
            device_count
        }
    }

    /// Removes the cores that binding and `RestrictedCoresPerGPU` rule out.
    fn apply_core_affinity(&mut self, request: &GresRequest, device_count: u64) {
        if self.is_bound() {
            self.cores.retain_device_sockets();
        }
        if !self.cores.restricted_cores.is_empty() && self.job.grants_restricted_cores(request) {
            let gpu_count = if self.limits_restricted_cores {
                device_count
            } else {
                u64::MAX
            };
            self.cores.retain_restricted_cores(gpu_count);
        }
    }

    /// The CPUs that one task occupies, including the threads that it leaves idle.
    fn count_task_cpus(&self) -> u64 {
        if self.job.tasks_per_core == Some(1) {
            let threads_per_core = self.job.usable_threads_per_core(self.node);
            self.job.cpus_per_task.next_multiple_of(threads_per_core)
        } else {
            self.job.cpus_per_task
        }
    }

    /// Whether the plan reserves the cores of one task, instead of those of its maximum task count.
    fn reserves_one_task(&self) -> bool {
        let job = self.job;
        job.features.binding_reserves_one_task && job.enforces_binding && !job.has_task_options()
    }

    /// Lowers the maximum task count, and `device_count` with it, to the capacity of the cores.
    fn limit_tasks_to_cores(
        &mut self,
        request: &GresRequest,
        device_count: &mut u64,
    ) -> Option<()> {
        let threads_per_core = self.job.usable_threads_per_core(self.node);
        let capacity = self.cores.core_count() * threads_per_core / self.count_task_cpus();
        if capacity > 0 && self.reserves_one_task() {
            return Some(());
        }
        // Quirk: with one thread per core, the capacity may be one task short.
        let tolerance = u64::from(threads_per_core == 1);
        if capacity == 0 || capacity + tolerance < self.tasks.min {
            return None;
        }
        if capacity < self.tasks.max {
            self.tasks.max = capacity;
            *device_count = self.limit_devices_to_tasks(request, *device_count, capacity);
        }
        Some(())
    }

    /// The CPUs that the request's devices need, if each needs any.
    fn count_device_cpus(&self, context: &RequestContext, device_count: u64) -> Option<u64> {
        let cpus_per_device = context.cpus_per_device?;
        let request = context.request;
        let counts_by_precedence = [
            request.per_node,
            request.per_socket * self.cores.device_socket_count(),
            request.per_task * self.tasks.max,
            device_count,
        ];
        let count = counts_by_precedence.into_iter().find(|&count| count > 0);
        Some(cpus_per_device.saturating_mul(count.unwrap_or(1)))
    }

    /// Keeps only the cores that the request's tasks, devices and sockets demand.
    fn retain_demanded_cores(&mut self, context: &RequestContext, device_count: u64) -> Option<()> {
        let job = self.job;
        let threads_per_core = job.usable_threads_per_core(self.node);
        let task_count = if self.reserves_one_task() {
            1
        } else {
            self.tasks.max
        };
        let mut demand = (task_count * self.count_task_cpus()).div_ceil(threads_per_core);
        if let Some(device_cpus) = self.count_device_cpus(context, device_count) {
            demand = demand.max(device_cpus.div_ceil(job.device_cpus_per_core(self.node)));
            if job.features.plans_cores_around_gpus {
                self.tasks.max = self.tasks.max.min(device_cpus);
            }
        }
        let mut max_demand = self.cores.core_count();
        if job.enforces_binding && job.features.binding_guarantees_cores {
            demand = demand.max(self.cores.device_socket_count());
            max_demand = max_demand.min(self.cores.cpu_count / threads_per_core);
        }
        if demand > max_demand {
            return None;
        }
        let allocates_whole_sockets = job.features.plans_whole_sockets
            && job.policy.consumable_resource == ConsumableResource::Socket;
        if !allocates_whole_sockets {
            self.cores.retain_core_count(demand);
        }
        self.min_core_demand = Some(self.min_core_demand.unwrap_or(u64::MAX).min(demand));
        Some(())
    }

    /// The node's devices that the remaining CPUs and the request's binding allow.
    fn count_supply(&self, context: &RequestContext, sockets: &[RankedSocket]) -> Option<u64> {
        let request = context.request;
        let mut supply = context.gres.total_count;
        if request.per_socket > 0 || self.job.enforces_binding {
            let excluded_count = list_deficient_sockets(sockets)
                .filter_map(|socket| context.gres.count_per_socket.get(socket))
                .sum();
            supply = context.gres.count_without_sockets(excluded_count);
        }
        if let Some(cpus_per_device) = context.cpus_per_device {
            supply = supply.min(self.cores.cpu_count / cpus_per_device);
            if supply < request.per_node.max(request.per_task) {
                return None;
            }
        }
        Some(supply)
    }
}

/// The devices of `request` that `task_count` tasks use, or `u64::MAX` if tasks do not determine it.
///
/// Quirk: tasks per GPU apply to every request, whatever its GRES.
pub fn count_task_devices(job: &Job, request: &GresRequest, task_count: u64) -> u64 {
    match job.tasks_per_gpu {
        _ if request.per_node > 0 => u64::MAX,
        _ if request.per_task > 0 => task_count.saturating_mul(request.per_task),
        Some(tasks_per_gpu) => task_count / tasks_per_gpu,
        None => u64::MAX,
    }
}
