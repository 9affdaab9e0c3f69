//! Distributes the CPUs of a step on one node over its tasks.

use std::ops::Range;

use gresmap_base::IdSet;

use super::node::StepNode;
use super::request::StepRequest;
use crate::config::BindingUnit;
use crate::job::Job;
use crate::request::SocketDistribution;

/// Allocates CPUs to tasks in ascending order within domains, which it visits round-robin. A
/// domain is a socket, or the whole node for a block distribution. When every domain is exhausted,
/// all CPUs become available again.
pub(super) struct CpuAllocator {
    usable_cpus: IdSet<u32>,
    distribution: SocketDistribution,
    threads_per_core: u32,
    cpus_per_socket: u32,
    cpus_per_domain: u32,
    /// The threads that a task leaves idle on its last core are skipped.
    has_exclusive_cores: bool,
    is_one_task_per_core: bool,
    max_tasks_per_socket: Option<u64>,
    task_counts_by_socket: Vec<u64>,
    /// The CPUs of each domain that have not been visited.
    unvisited_cpus: Vec<Range<u32>>,
    domain_index: usize,
}

impl CpuAllocator {
    /// Tasks get the first `usable_threads` threads of each core of `step_cpus`.
    pub fn new(
        step: &StepRequest,
        job: &Job,
        node: &StepNode,
        step_cpus: &IdSet<u32>,
        unit: BindingUnit,
        usable_threads: u32,
    ) -> Self {
        let shape = node.cpu_shape();
        let distribution = match step.distribution.sockets {
            Some(distribution) => distribution,
            None if job.policy.defaults_to_block_distribution => SocketDistribution::Block,
            None => SocketDistribution::Cyclic,
        };
        let is_block = distribution == SocketDistribution::Block;
        let domain_count = if is_block { 1 } else { shape.socket_count };
        let is_one_task_per_core = step.tasks_per_core.or(job.tasks_per_core) == Some(1);
        Self {
            usable_cpus: step_cpus
                .iter()
                .filter(|cpu| cpu % shape.threads_per_core < usable_threads)
                .collect(),
            distribution,
            threads_per_core: shape.threads_per_core,
            cpus_per_socket: shape.cores_per_socket * shape.threads_per_core,
            cpus_per_domain: shape.cpu_count() / domain_count,
            has_exclusive_cores: unit == BindingUnit::Cores || is_one_task_per_core,
            is_one_task_per_core,
            max_tasks_per_socket: if is_block {
                step.tasks_per_socket
            } else {
                None
            },
            task_counts_by_socket: vec![0; shape.socket_count as usize],
            unvisited_cpus: vec![0..0; domain_count as usize],
            domain_index: 0,
        }
    }

    pub fn has_usable_cpus(&self) -> bool {
        !self.usable_cpus.is_empty()
    }

    /// Returns the `cpu_count` CPUs of the next task. There must be usable CPUs.
    pub fn allocate_task(&mut self, cpu_count: u64) -> Vec<u32> {
        let mut cpus = Vec::new();
        for _ in 0..cpu_count {
            if self.distribution == SocketDistribution::FullyCyclic && !cpus.is_empty() {
                self.domain_index += 1;
            }
            cpus.push(self.allocate_cpu());
        }
        if let Some(&last_cpu) = cpus.last() {
            self.finish_task(last_cpu, cpu_count);
        }
        cpus
    }

    /// Returns the next usable CPU of the current domain, or of the next domain that has one.
    fn allocate_cpu(&mut self) -> u32 {
        let domain_count = self.unvisited_cpus.len();
        loop {
            let next_domain = (self.domain_index..self.domain_index + domain_count)
                .map(|index| index % domain_count)
                .find(|&index| !self.unvisited_cpus[index].is_empty());
            if next_domain.is_none() {
                self.reset_domains();
            }
            self.domain_index = next_domain.unwrap_or(self.domain_index % domain_count);
            let domain = &mut self.unvisited_cpus[self.domain_index];
            if let Some(cpu) = domain.find(|&cpu| self.usable_cpus.contains(cpu)) {
                return cpu;
            }
        }
    }

    fn reset_domains(&mut self) {
        for (index, domain) in (0..).zip(&mut self.unvisited_cpus) {
            *domain = index * self.cpus_per_domain..(index + 1) * self.cpus_per_domain;
        }
    }

    /// Skips the CPUs that a task of `cpu_count` CPUs, which ends at `last_cpu`, makes unavailable
    /// to the following tasks, and advances to the next domain.
    fn finish_task(&mut self, last_cpu: u32, cpu_count: u64) {
        let socket = last_cpu / self.cpus_per_socket;
        let task_count = &mut self.task_counts_by_socket[socket as usize];
        *task_count += 1;
        let is_socket_full = self
            .max_tasks_per_socket
            .is_some_and(|max_tasks| task_count.is_multiple_of(max_tasks));
        let domain_index = self.domain_index;
        self.domain_index += 1;
        if is_socket_full {
            self.unvisited_cpus[domain_index].start = (socket + 1) * self.cpus_per_socket;
        }
        if is_socket_full || !self.has_exclusive_cores {
            return;
        }
        let idle_thread_count = self.count_idle_threads(cpu_count);
        if self.is_one_task_per_core {
            let next_core_start = (last_cpu / self.threads_per_core + 1) * self.threads_per_core;
            self.unvisited_cpus[domain_index].start = next_core_start;
        }
        // Quirk: a fully cyclic distribution skips the threads on the following socket.
        if self.distribution == SocketDistribution::FullyCyclic {
            let next_index = self.domain_index % self.unvisited_cpus.len();
            self.unvisited_cpus[next_index].start += idle_thread_count;
        } else {
            let start = &mut self.unvisited_cpus[domain_index].start;
            *start = (*start).max(last_cpu + 1 + idle_thread_count);
        }
    }

    /// The threads that Slurm skips after a task of `cpu_count` CPUs. That is the rest of its last
    /// core only if the task is smaller than a core, or if a core has at most two threads.
    fn count_idle_threads(&self, cpu_count: u64) -> u32 {
        let threads_per_core = u64::from(self.threads_per_core);
        if cpu_count < threads_per_core {
            (threads_per_core - cpu_count) as u32
        } else {
            (cpu_count % threads_per_core) as u32
        }
    }
}
