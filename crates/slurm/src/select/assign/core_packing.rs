//! Counts the cores that a job's CPUs take on each socket. See "Core packing" in
//! `docs/placement.md`.

use crate::job::Job;

/// The cores that a job has selected so far on one node, and the CPUs that still need a core.
pub struct CoreCounter<'a> {
    pub job: &'a Job<'a>,
    pub cpus_per_core: u64,
    /// For each socket.
    pub eligible_cores: &'a [u64],
    /// For each socket.
    pub selected_cores: Vec<u64>,
    pub remaining_cpu_count: u64,
    /// The cores that `fill_socket` and `pack_whole_tasks` have selected, on all sockets.
    packed_core_count: u64,
}

impl<'a> CoreCounter<'a> {
    pub fn new(
        job: &'a Job<'a>,
        cpus_per_core: u64,
        eligible_cores: &'a [u64],
        cpu_count: u64,
    ) -> Self {
        Self {
            job,
            cpus_per_core,
            eligible_cores,
            selected_cores: vec![0; eligible_cores.len()],
            remaining_cpu_count: cpu_count,
            packed_core_count: 0,
        }
    }

    /// Whether `socket` has an eligible core that is not selected.
    pub fn has_available_core(&self, socket: usize) -> bool {
        self.selected_cores[socket] < self.eligible_cores[socket]
    }

    /// Selects cores of `socket` until no CPU remains or the socket has no available core.
    pub fn fill_socket(&mut self, socket: usize) {
        self.pack_cpus(socket, self.remaining_cpu_count);
    }

    /// Selects on each socket, the lowest first, the cores of the tasks that fit on it entirely.
    pub fn pack_whole_tasks(&mut self) {
        let cpus_per_task = self.job.cpus_per_task;
        for (socket, core_count) in self.eligible_cores.iter().enumerate() {
            let task_count = core_count * self.cpus_per_core / cpus_per_task;
            self.pack_cpus(socket, task_count * cpus_per_task);
        }
    }

    /// Selects available cores of `socket` for at most `max_cpu_count` of the remaining CPUs.
    fn pack_cpus(&mut self, socket: usize, max_cpu_count: u64) {
        let mut socket_cpu_count = max_cpu_count.min(self.remaining_cpu_count);
        while socket_cpu_count > 0 && self.has_available_core(socket) {
            socket_cpu_count = self.subtract_next_core(socket_cpu_count);
            self.remaining_cpu_count = self.subtract_next_core(self.remaining_cpu_count);
            self.selected_cores[socket] += 1;
            self.packed_core_count += 1;
        }
    }

    /// The part of `cpu_count` that still needs a core after the next one.
    fn subtract_next_core(&self, cpu_count: u64) -> u64 {
        // Quirk: any core settles less than a full core of CPUs, even if it yields fewer.
        if cpu_count < self.cpus_per_core {
            return 0;
        }
        cpu_count - self.compute_next_yield()
    }

    /// The CPUs that the next core provides, which are at most `cpus_per_core`. If tasks have cores
    /// of their own, a task's last core provides only the rest of the task.
    fn compute_next_yield(&self) -> u64 {
        let Some(cores_per_task) = self.job.cores_per_task(self.cpus_per_core) else {
            return self.cpus_per_core;
        };
        let provided_cpus = self.packed_core_count % cores_per_task * self.cpus_per_core;
        self.cpus_per_core
            .min(self.job.cpus_per_task - provided_cpus)
    }
}
