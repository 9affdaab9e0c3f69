//! The cores and CPUs that remain eligible while a plan is narrowed.

use std::iter::zip;

use crate::Node;
use crate::job::Job;
use crate::select::node::available::AvailableResources;
use crate::select::node::restricted::AvailableRestrictedCores;

/// Eligible cores per socket, with a CPU count that falls as cores are removed.
pub struct EligibleCores {
    pub count_per_socket: Vec<u64>,
    pub cpu_count: u64,
    pub restricted_cores: AvailableRestrictedCores,
    /// For each socket, whether any request uses its devices.
    is_device_socket: Vec<bool>,
    /// See [`Job::device_cpus_per_core`].
    cpus_per_core: u64,
    removes_cpus_by_whole_core: bool,
}

impl EligibleCores {
    pub fn new(job: &Job, node: Node, available: &AvailableResources) -> Self {
        Self {
            count_per_socket: available.cores_per_socket.clone(),
            cpu_count: available.cpu_count,
            restricted_cores: available.restricted_cores.clone(),
            is_device_socket: vec![false; available.cores_per_socket.len()],
            cpus_per_core: job.device_cpus_per_core(node),
            removes_cpus_by_whole_core: job.features.removes_cpus_by_whole_core,
        }
    }

    pub fn core_count(&self) -> u64 {
        self.count_per_socket.iter().sum()
    }

    pub fn device_socket_count(&self) -> u64 {
        self.device_socket_cores().count() as u64
    }

    pub fn add_device_socket(&mut self, socket: usize) {
        self.is_device_socket[socket] = true;
    }

    /// Removes up to `core_count` cores from `sockets`, emptying each before the next.
    pub fn remove_from_sockets(&mut self, sockets: impl Iterator<Item = usize>, core_count: u64) {
        self.remove_cores(|cores| {
            let mut remaining_count = core_count;
            for socket in sockets {
                let removed_count = cores.count_per_socket[socket].min(remaining_count);
                cores.count_per_socket[socket] -= removed_count;
                remaining_count -= removed_count;
            }
        });
    }

    /// Removes every core that is not on a device socket.
    pub fn retain_device_sockets(&mut self) {
        self.remove_cores(|cores| cores.retain_on_other_sockets(0));
    }

    /// Keeps `core_count` cores, as many as possible of them on device sockets.
    pub fn retain_core_count(&mut self, core_count: u64) {
        self.remove_cores(|cores| {
            let device_core_count: u64 = cores.device_socket_cores().sum();
            cores.retain_on_other_sockets(core_count.saturating_sub(device_core_count));
            if device_core_count > core_count {
                cores.balance_device_sockets(core_count);
            }
        });
    }

    /// Keeps the restricted cores that `gpu_count` GPUs entitle the job to.
    pub fn retain_restricted_cores(&mut self, gpu_count: u64) {
        self.restricted_cores.remove_lowest_cores(
            gpu_count,
            &self.is_device_socket,
            &mut self.count_per_socket,
        );
        // Quirk: the CPU count never falls here, and it may rise.
        self.cpu_count = self.cpu_count.max(self.core_count() * self.cpus_per_core);
    }

    /// Runs `remove`, and lowers the CPU count to match if any core was removed.
    fn remove_cores(&mut self, remove: impl FnOnce(&mut Self)) {
        let previous_core_count = self.core_count();
        remove(self);
        let core_count = self.core_count();
        if core_count == previous_core_count {
            return;
        }
        let mut excess_cpus = self
            .cpu_count
            .saturating_sub(core_count * self.cpus_per_core);
        if self.removes_cpus_by_whole_core {
            excess_cpus = excess_cpus.next_multiple_of(self.cpus_per_core);
        }
        self.cpu_count = self.cpu_count.saturating_sub(excess_cpus);
    }

    /// The core count of each device socket.
    fn device_socket_cores(&self) -> impl Iterator<Item = u64> {
        zip(&self.count_per_socket, &self.is_device_socket)
            .filter(|&(_, &is_device_socket)| is_device_socket)
            .map(|(&count, _)| count)
    }

    /// Keeps `core_count` cores outside the device sockets, on the highest sockets.
    fn retain_on_other_sockets(&mut self, core_count: u64) {
        let mut remaining_count = core_count;
        for (count, &is_device_socket) in
            zip(&mut self.count_per_socket, &self.is_device_socket).rev()
        {
            if !is_device_socket {
                *count = remaining_count.min(*count);
                remaining_count -= *count;
            }
        }
    }

    /// Keeps `core_count` cores as evenly as possible on the device sockets, which have more.
    fn balance_device_sockets(&mut self, core_count: u64) {
        let count_capped_cores =
            |cap: u64| -> u64 { self.device_socket_cores().map(|count| count.min(cap)).sum() };
        // An equal share never exceeds the total. Small sockets may leave room for a higher cap.
        let mut cap = core_count / self.device_socket_count();
        while count_capped_cores(cap + 1) <= core_count {
            cap += 1;
        }
        let mut extra_count = core_count - count_capped_cores(cap);
        for count in self.count_per_socket.iter_mut().rev() {
            if *count > cap {
                *count = cap + extra_count.min(1);
                extra_count = extra_count.saturating_sub(1);
            }
        }
    }
}
