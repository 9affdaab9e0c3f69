//! The values that both generated files must agree on: CPU shape, GPU types and `Gres=`.

use gresmap_base::IdSet;
use gresmap_hardware::CpuShape;
use gresmap_slurm::config::{GresItem, SlurmConf, is_shared_gres};
use gresmap_slurm::registration::{SocketUnit, compute_detected_shape};
use gresmap_slurm::{CoreIndex, NodeId, Release};
use rustc_hash::FxHashSet;

use super::devices::{DeviceInventory, InventoryDevice};
use super::existing::ExistingConfig;
use super::gpu_types::{TypedDevice, assign_gres_types};
use super::nics::{NIC_GRES, build_nic_item};
use super::options::{GeneratorOptions, GresConfStyle, NamedOption, TypeNaming};
use super::planned::needs_numa_sockets;
use super::planned_modes::{replace_shared_items, retype_planned_devices};
use super::target::GenerationTarget;
use super::type_names::find_ambiguous_names;

/// The values to write for one target.
pub(super) struct GenerationPlan<'a> {
    pub target: &'a GenerationTarget<'a>,
    pub existing: ExistingConfig<'a>,
    pub release: Release,
    /// `None` if the input does not determine it.
    pub shape: Option<CpuShape>,
    /// The unit that `Parameters=` must select on the node line, in place of the cluster's.
    pub own_socket_unit: Option<SocketUnit>,
    pub inventory: DeviceInventory,
    /// In Slurm's index order, which is grouped by type.
    pub devices: Vec<TypedDevice>,
    /// The value of `Gres=`.
    pub gres: Vec<GresItem>,
    /// The output does not determine the GPUs, so their existing lines and `Gres=` stay.
    pub keeps_existing_gpus: bool,
}

pub(super) fn build_plans<'a>(
    targets: &'a [GenerationTarget<'a>],
    slurm_conf: &SlurmConf,
    release: Release,
    options: &GeneratorOptions,
) -> Vec<GenerationPlan<'a>> {
    let ambiguous_names = find_ambiguous_names(targets);
    targets
        .iter()
        .map(|target| GenerationPlan::new(target, &ambiguous_names, slurm_conf, release, options))
        .collect()
}

/// The nodes of `slurm_conf` that none of `targets` has.
pub(super) fn list_other_nodes<'a>(
    slurm_conf: &SlurmConf,
    targets: impl Iterator<Item = &'a GenerationTarget<'a>>,
) -> Vec<NodeId> {
    let target_names: FxHashSet<&str> = targets
        .flat_map(|target| &target.node_names)
        .map(String::as_str)
        .collect();
    let nodes = slurm_conf.node_ids();
    nodes
        .filter(|&node| !target_names.contains(slurm_conf.node_name(node)))
        .collect()
}

impl<'a> GenerationPlan<'a> {
    /// `ambiguous_names` has the short type names that several GPU models of the cluster share.
    fn new(
        target: &'a GenerationTarget<'a>,
        ambiguous_names: &[String],
        slurm_conf: &SlurmConf,
        release: Release,
        options: &GeneratorOptions,
    ) -> Self {
        let own_socket_unit = needs_numa_sockets(target, slurm_conf, release, options)
            .then_some(SocketUnit::NumaNode);
        let shape = compute_shape(target, slurm_conf, own_socket_unit.or(options.socket_unit));
        let cpu_topology = target.core_numbering.zip(shape);
        let inventory = DeviceInventory::from_machine(target.machine, cpu_topology, release);
        let existing = ExistingConfig::from_target(target);
        let vendor = target.machine.vendor();
        let stays_untyped =
            target.keeps_untyped_gpus && existing.has_untyped_gpus() && inventory.is_single_model();
        let naming = match options.type_naming {
            TypeNaming::Keep if stays_untyped => TypeNaming::None,
            naming => naming,
        };
        let mut devices = assign_gres_types(&inventory, vendor, &existing, ambiguous_names, naming);
        retype_planned_devices(&mut devices, &inventory, target.machine);
        let mut plan = Self {
            target,
            gres: build_gres_items(&existing, &devices, options),
            existing,
            release,
            shape,
            own_socket_unit,
            inventory,
            devices,
            keeps_existing_gpus: false,
        };
        replace_shared_items(&mut plan.gres, target.machine);
        if options.writes_nics
            && !plan.devices.is_empty()
            && let Some(item) = build_nic_item(target)
        {
            plan.gres.retain(|existing| existing.name != NIC_GRES);
            plan.gres.push(item);
        }
        if plan.has_failed_tool() || plan.has_hidden_gpus() {
            plan.keep_existing_gpus();
        }
        if let Some(items) = &target.gres_override {
            plan.gres.clone_from(items);
        }
        plan
    }

    pub fn get_device(&self, typed_device: &TypedDevice) -> &InventoryDevice {
        &self.inventory.devices[typed_device.inventory_index]
    }

    /// A planned machine has no device files, so it needs AutoDetect in every style.
    pub fn select_style(&self, options: &GeneratorOptions) -> GresConfStyle {
        let machine = self.target.machine;
        if self.target.is_planned() || (machine.needs_partitioning() && machine.has_mig()) {
            GresConfStyle::AutoDetect
        } else {
            options.style
        }
    }

    pub fn has_failed_tool(&self) -> bool {
        self.target.machine.has_failed_tool() && !self.target.is_cpu_only
    }

    /// Whether doubtful output shows fewer GPUs than the existing files count.
    pub fn has_hidden_gpus(&self) -> bool {
        (self.devices.len() as u64) < self.existing.count_gpus()
            && self
                .target
                .machine
                .find_doubt(self.target.core_numbering)
                .is_some()
    }

    pub fn keep_existing_gpus(&mut self) {
        self.keeps_existing_gpus = true;
        self.gres.clone_from(&self.existing.gres);
    }

    /// Whether neither the output nor the existing files give the number of GPUs.
    pub fn has_unknown_gpu_count(&self) -> bool {
        self.keeps_existing_gpus && !self.gres.iter().any(|item| item.name == "gpu")
    }

    /// The existing `Cores=` of `device`, if it fits the hardware and the release.
    pub fn find_existing_cores(&self, device: &InventoryDevice) -> Option<&IdSet<CoreIndex>> {
        let shape = self.shape?;
        let core_list = self.existing.find_gpu(device)?.cores.as_ref()?;
        let cores = core_list.resolve(shape.core_count())?;
        device
            .fits_cores(cores, shape, self.release)
            .then_some(cores)
    }

    /// The `Cores=` to write for `device`, or `None` if the input does not determine it.
    pub fn select_cores<'b>(&'b self, device: &'b InventoryDevice) -> Option<&'b IdSet<CoreIndex>> {
        self.find_existing_cores(device).or(device.cores.as_ref())
    }
}

fn compute_shape(
    target: &GenerationTarget,
    slurm_conf: &SlurmConf,
    socket_unit: Option<SocketUnit>,
) -> Option<CpuShape> {
    let numbering = target.core_numbering?;
    match socket_unit {
        Some(unit) => unit.compute_shape(numbering),
        None => Some(compute_detected_shape(
            numbering,
            slurm_conf,
            target.definition,
        )),
    }
}

/// The GPUs, then the existing items that are not replaced, then the shared GRES of `options`.
fn build_gres_items(
    existing: &ExistingConfig,
    devices: &[TypedDevice],
    options: &GeneratorOptions,
) -> Vec<GresItem> {
    if devices.is_empty() {
        return existing.gres.clone();
    }

    let is_no_consume = existing.list_gpu_items().any(|item| item.is_no_consume);
    let mut items = Vec::new();
    for device in devices {
        let item = GresItem::new("gpu", device.gres_type.clone(), 1);
        GresItem::merge_into(&mut items, item).is_no_consume = is_no_consume;
    }
    for item in &existing.gres {
        let is_replaced = item.name.eq_ignore_ascii_case("gpu")
            || (options.shared_gres.is_some() && is_shared_gres(&item.name));
        if !is_replaced {
            items.push(item.clone());
        }
    }
    if let Some((shared_gres, count_per_gpu)) = options.shared_gres {
        let count = devices.len() as u64 * u64::from(count_per_gpu.max(1));
        items.push(GresItem::new(shared_gres.keyword(), None, count));
    }
    items
}
