//! Combines the GPUs of a PCI scan with those that a vendor's tool lists by index.

use crate::gpu::Gpu;
use crate::machine::Machine;
use crate::merge::fill_if_missing;

impl Machine {
    /// Fills in what the listed GPUs lack from `pci_gpus`, which are in PCI order.
    ///
    /// The tool decides which GPUs there are, and its values win. If the scan has more of the same
    /// vendor, its count is recorded, so that the difference is reported.
    pub(crate) fn complete_gpus_from_pci_scan(&mut self, pci_gpus: &[Gpu]) {
        if pci_gpus
            .first()
            .is_none_or(|gpu| gpu.vendor != self.vendor())
        {
            return;
        }
        if pci_gpus.len() > self.gpus.len() {
            self.add_reported_gpu_count("lstopo's XML", pci_gpus.len());
        }
        let has_equal_counts = pci_gpus.len() == self.gpus.len();
        for index in 0..self.gpus.len() {
            let is_partition = self.is_secondary_partition(index);
            let gpu = &mut self.gpus[index];
            let source = match gpu.pci_address() {
                Some(_) => pci_gpus.iter().find(|other| gpu.is_on_same_card(other)),
                None if has_equal_counts => pci_gpus.get(index),
                None => None,
            };
            let Some(source) = source else {
                continue;
            };
            fill_if_missing(&mut gpu.name, &source.name);
            fill_if_missing(&mut gpu.bus_id, &source.bus_id);
            if !is_partition {
                fill_if_missing(&mut gpu.minor, &source.minor);
            }
            if gpu.cpu_affinity.is_none() && gpu.numa_affinity.is_none() {
                gpu.cpu_affinity.clone_from(&source.cpu_affinity);
                gpu.numa_affinity.clone_from(&source.numa_affinity);
            }
        }
    }
}
