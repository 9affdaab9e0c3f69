//! Merges the output of several commands on one machine, and records where they conflict.

use crate::conflict::MergeConflict;
use crate::cpus::CpuInfo;
use crate::gpu::{ELLIPSIS, Gpu, MigDevice, Vendor};
use crate::machine::Machine;
use crate::pci_address::PciAddress;

/// The reported memory size varies by up to this much between kernels and firmware versions.
const MEMORY_TOLERANCE_PERCENT: u64 = 2;

impl Machine {
    /// Merges `other` into this machine.
    ///
    /// Where both have compatible values, this machine's value is kept. A property with conflicting
    /// values is added to `merge_conflicts`.
    pub fn absorb(&mut self, other: &Self) {
        let mut merger = Merger {
            conflicts: std::mem::take(&mut self.merge_conflicts),
        };
        merger.merge_gpu_lists(self, other);
        merger.merge_topology(self, other);
        merger.merge_cpu_info(&mut self.cpu_info, &other.cpu_info);
        merger.merge_field_by(
            MergeConflict::Memory,
            &mut self.memory_mb,
            &other.memory_mb,
            |&a, &b| is_memory_within_tolerance(a, b),
        );
        fill_if_missing(&mut self.numa_memory_mb, &other.numa_memory_mb);
        if self.numa_sizes.len() < other.numa_sizes.len() {
            self.numa_sizes.clone_from(&other.numa_sizes);
        }
        fill_if_missing(&mut self.mig_minor_overrides, &other.mig_minor_overrides);
        extend_unique(&mut self.reported_gpu_counts, &other.reported_gpu_counts);
        extend_unique(&mut self.lost_gpu_addresses, &other.lost_gpu_addresses);
        extend_unique(&mut self.tool_failures, &other.tool_failures);
        self.has_partial_gpu_list |= other.has_partial_gpu_list;
        self.has_unparsed_gpu_output |= other.has_unparsed_gpu_output;
        extend_unique(&mut self.render_nodes, &other.render_nodes);
        extend_unique(&mut self.card_nodes, &other.card_nodes);
        extend_unique(&mut self.verbs_devices, &other.verbs_devices);
        if let Some(domains) = &other.nvlink_domains {
            extend_unique(self.nvlink_domains.get_or_insert_default(), domains);
        }
        self.assign_render_minors();
        if self
            .gpus
            .iter()
            .any(|gpu| is_outside_numa_node(gpu, &self.cpu_info))
        {
            merger.add_conflict(MergeConflict::NumaCpus);
        }
        self.merge_conflicts = merger.conflicts;
    }

    /// Whether two outputs of the same command cannot both come from one machine.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let both_list_gpus = !self.gpus.is_empty() && !other.gpus.is_empty();
        let is_partial = self.has_partial_gpu_list || other.has_partial_gpu_list;
        if both_list_gpus && !is_partial && self.gpus.len() != other.gpus.len() {
            return true;
        }
        let mut merged = self.clone();
        merged.absorb(other);
        !merged.merge_conflicts.is_empty()
    }

    /// Gives each AMD or Intel GPU without a minor number that of the render node at its address.
    fn assign_render_minors(&mut self) {
        for index in 0..self.gpus.len() {
            let gpu = &self.gpus[index];
            if gpu.vendor == Vendor::Nvidia
                || gpu.minor.is_some()
                || self.is_secondary_partition(index)
            {
                continue;
            }
            let Some(address) = gpu.pci_address() else {
                continue;
            };
            self.gpus[index].minor = self
                .render_nodes
                .iter()
                .find(|node| PciAddress::parse(&node.pci_address) == Some(address))
                .map(|node| node.minor);
        }
    }
}

struct Merger {
    conflicts: Vec<MergeConflict>,
}

impl Merger {
    fn add_conflict(&mut self, conflict: MergeConflict) {
        if !self.conflicts.contains(&conflict) {
            self.conflicts.push(conflict);
        }
    }

    fn merge_field<T: Clone + PartialEq>(
        &mut self,
        conflict: MergeConflict,
        target: &mut Option<T>,
        source: &Option<T>,
    ) {
        self.merge_field_by(conflict, target, source, T::eq);
    }

    /// Copies `source` into a `target` that is `None`, unless `conflict` is already recorded. If
    /// both have values that are not compatible, clears `target` and records `conflict`.
    fn merge_field_by<T: Clone>(
        &mut self,
        conflict: MergeConflict,
        target: &mut Option<T>,
        source: &Option<T>,
        is_compatible: fn(&T, &T) -> bool,
    ) {
        match (target.as_ref(), source) {
            (Some(current), Some(new)) if !is_compatible(current, new) => {
                *target = None;
                self.add_conflict(conflict);
            }
            (None, _) if !self.conflicts.contains(&conflict) => target.clone_from(source),
            _ => {}
        }
    }

    /// The indexes of a PCI scan are not those of a vendor's tool, so it is matched by address.
    fn merge_gpu_lists(&mut self, target: &mut Machine, source: &Machine) {
        if source.gpus.is_empty() {
            return;
        }
        if target.gpus.is_empty() {
            target.has_only_pci_gpus = source.has_only_pci_gpus;
        }
        if source.has_only_pci_gpus && !target.has_only_pci_gpus {
            target.complete_gpus_from_pci_scan(&source.gpus);
        } else if target.has_only_pci_gpus && !source.has_only_pci_gpus {
            let pci_gpus = std::mem::replace(&mut target.gpus, source.gpus.clone());
            target.has_only_pci_gpus = false;
            target.complete_gpus_from_pci_scan(&pci_gpus);
        } else {
            for (index, source_gpu) in source.gpus.iter().enumerate() {
                if let Some(gpu) = target.get_or_insert_gpu(index) {
                    self.merge_gpu(gpu, source_gpu);
                }
            }
        }
    }

    fn merge_gpu(&mut self, target: &mut Gpu, source: &Gpu) {
        if source.vendor != Vendor::Nvidia {
            target.vendor = source.vendor;
        }
        self.merge_gpu_name(target, source);
        fill_if_missing(&mut target.memory_numa_node, &source.memory_numa_node);
        fill_if_missing(&mut target.uuid, &source.uuid);
        self.merge_field(MergeConflict::GpuMinor, &mut target.minor, &source.minor);
        if !target.is_on_same_card(source) {
            self.merge_field(
                MergeConflict::GpuAddress,
                &mut target.bus_id,
                &source.bus_id,
            );
        }
        self.merge_field(
            MergeConflict::GpuCpus,
            &mut target.cpu_affinity,
            &source.cpu_affinity,
        );
        self.merge_field(
            MergeConflict::GpuNumaNode,
            &mut target.numa_affinity,
            &source.numa_affinity,
        );
        for (index, source_device) in source.mig_devices.iter().enumerate() {
            if let Some(target_device) = target.get_or_insert_mig_device(index) {
                self.merge_mig_device(target_device, source_device);
            }
        }
    }

    /// A full name replaces a truncated form of it.
    fn merge_gpu_name(&mut self, target: &mut Gpu, source: &Gpu) {
        if target.vendor == Vendor::Amd
            && let (Some(first), Some(second)) = (&target.name, &source.name)
            && is_same_amd_model(first, second)
        {
            return;
        }
        self.merge_field_by(
            MergeConflict::GpuName,
            &mut target.name,
            &source.name,
            |a, b| is_same_gpu_name(a, b),
        );
        let is_truncated = target.name.is_some() && target.full_name().is_none();
        if is_truncated && source.full_name().is_some() {
            target.name.clone_from(&source.name);
        }
    }

    fn merge_mig_device(&mut self, target: &mut MigDevice, source: &MigDevice) {
        let conflict = MergeConflict::MigDevice;
        fill_if_missing(&mut target.uuid, &source.uuid);
        self.merge_field(conflict, &mut target.profile, &source.profile);
        self.merge_field(conflict, &mut target.gpu_instance, &source.gpu_instance);
        self.merge_field(
            conflict,
            &mut target.compute_instance,
            &source.compute_instance,
        );
    }

    fn merge_topology(&mut self, target: &mut Machine, source: &Machine) {
        if target.topology_matrix.is_empty() {
            target.topology_matrix.clone_from(&source.topology_matrix);
            target.matrix_gpu_count = source.matrix_gpu_count;
            if target.nics.is_empty() || !source.topology_matrix.is_empty() {
                target.nics.clone_from(&source.nics);
            }
        } else if !source.topology_matrix.is_empty()
            && target.topology_matrix != source.topology_matrix
        {
            self.add_conflict(MergeConflict::Links);
        }
    }

    fn merge_cpu_info(&mut self, target: &mut CpuInfo, source: &CpuInfo) {
        // Only the totals must match: slurmd may count each NUMA node or cache as a socket.
        self.merge_field_by(
            MergeConflict::CpuCount,
            &mut target.shape,
            &source.shape,
            |a, b| a.cpu_count() == b.cpu_count(),
        );
        self.merge_field(
            MergeConflict::CpuCount,
            &mut target.online_cpus,
            &source.online_cpus,
        );
        fill_if_missing(&mut target.numa_count, &source.numa_count);
        fill_if_missing(&mut target.l3_count, &source.l3_count);
        if target.rows.len() < source.rows.len() {
            target.rows.clone_from(&source.rows);
        }
        for (source_id, source_cpus) in &source.numa_cpus {
            let entry = target.numa_cpus.iter_mut().find(|(id, _)| id == source_id);
            let Some((_, target_cpus)) = entry else {
                target.numa_cpus.push((*source_id, source_cpus.clone()));
                continue;
            };
            // Either list may be truncated.
            if target_cpus.is_subset(source_cpus) {
                target_cpus.clone_from(source_cpus);
            } else if !source_cpus.is_subset(target_cpus) {
                self.add_conflict(MergeConflict::NumaCpus);
            }
        }
    }
}

pub fn is_memory_within_tolerance(first_mb: u64, second_mb: u64) -> bool {
    first_mb.abs_diff(second_mb) <= first_mb.max(second_mb) / 100 * MEMORY_TOLERANCE_PERCENT
}

pub fn fill_if_missing<T: Clone>(target: &mut Option<T>, source: &Option<T>) {
    if target.is_none() {
        target.clone_from(source);
    }
}

/// Appends the items of `source` that `target` lacks, up to [`Machine::MAX_DEVICES`] in all.
fn extend_unique<T: Clone + PartialEq>(target: &mut Vec<T>, source: &[T]) {
    for item in source {
        if target.len() < Machine::MAX_DEVICES && !target.contains(item) {
            target.push(item.clone());
        }
    }
}

/// Slurm writes names in lower case with underscores, and nvidia-smi's table truncates them.
fn is_same_gpu_name(first: &str, second: &str) -> bool {
    let first_key = normalize_gpu_name(first);
    let second_key = normalize_gpu_name(second);
    first_key == second_key
        || (first.ends_with(ELLIPSIS) && second_key.starts_with(&first_key))
        || (second.ends_with(ELLIPSIS) && first_key.starts_with(&second_key))
}

/// AMD's tools word a name differently, as in `AMD Instinct MI300X OAM` and `Aqua Vanjaram
/// [Instinct MI300X]`, so only the model is compared.
pub fn is_same_amd_model(first: &str, second: &str) -> bool {
    let find_model = |name: &str| {
        let name = name.to_ascii_lowercase();
        let mut words = name.split(|c: char| !c.is_ascii_alphanumeric());
        let model = words.find(|word| word.starts_with("mi") && word.contains(char::is_numeric));
        model.map(str::to_owned)
    };
    find_model(first).is_some_and(|model| find_model(second) == Some(model))
}

fn normalize_gpu_name(name: &str) -> String {
    name.trim_end_matches(ELLIPSIS)
        .to_ascii_lowercase()
        .replace(' ', "_")
}

/// Whether `cpu_info` lists CPUs for the NUMA nodes of `gpu`, and none is in the GPU's affinity.
fn is_outside_numa_node(gpu: &Gpu, cpu_info: &CpuInfo) -> bool {
    let (Some(gpu_cpus), Some(gpu_numa_nodes)) = (&gpu.cpu_affinity, &gpu.numa_affinity) else {
        return false;
    };
    let mut numa_lists = cpu_info
        .numa_cpus
        .iter()
        .filter(|(id, cpus)| gpu_numa_nodes.contains(*id) && !cpus.is_empty())
        .peekable();
    numa_lists.peek().is_some() && numa_lists.all(|(_, cpus)| !cpus.overlaps(gpu_cpus))
}
