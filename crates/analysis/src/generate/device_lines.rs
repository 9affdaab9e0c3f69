//! The explicit lines of gres.conf, one for each device, and the comments that explain them.

use gresmap_hardware::{NvLinkTopology, SmiIndex, Vendor};
use gresmap_slurm::AutodetectMode;
use gresmap_slurm::config::{ChunkSettings, LinkList};
use gresmap_slurm::registration::UNKNOWN_CARD_FILE;
use gresmap_slurm::syntax::quote_value;

use super::autodetect::select_autodetect_mode;
use super::gpu_types::TypedDevice;
use super::line::GeneratedLine;
use super::plan::GenerationPlan;

pub(super) struct DeviceLineBuilder<'a> {
    plan: &'a GenerationPlan<'a>,
    vendor: Vendor,
    /// The SMI index of each device, in Slurm's index order.
    slurm_order: Vec<SmiIndex>,
    /// `None` if `Links=` is omitted.
    nvlinks: Option<&'a NvLinkTopology>,
    /// The existing `Links=` are written, because the output does not show the links.
    keeps_links: bool,
    /// The value of `Flags=`.
    flags: Option<String>,
    /// AutoDetect checks the lines, and adds the UUIDs of MIG devices.
    has_autodetect: bool,
    /// The lines must have the two files that `AutoDetect=amd` reports.
    lists_card_nodes: bool,
    has_all_files: bool,
    /// If false, `Cores=` is omitted on every line.
    has_all_cores: bool,
}

impl<'a> DeviceLineBuilder<'a> {
    /// The lines that accompany AutoDetect, which supplies the links.
    pub fn with_autodetect(plan: &'a GenerationPlan<'a>) -> Self {
        let mut builder = Self::new(plan);
        builder.has_autodetect = true;
        if select_autodetect_mode(plan) == AutodetectMode::Amd {
            let machine = plan.target.machine;
            builder.lists_card_nodes = true;
            builder.has_all_files &= machine
                .gpus
                .iter()
                .all(|gpu| machine.card_file(gpu).is_some());
        }
        builder
    }

    fn new(plan: &'a GenerationPlan<'a>) -> Self {
        let inventory = &plan.inventory;
        let vendor = plan.target.machine.vendor();
        let flags = plan.existing.gpu_flags.clone();
        let slurm_order = plan
            .devices
            .iter()
            .map(|device| plan.get_device(device).smi_index)
            .collect();
        Self {
            plan,
            vendor,
            slurm_order,
            nvlinks: None,
            keeps_links: false,
            flags: flags.with_vendor_flag(vendor, plan.release).format_value(),
            has_autodetect: false,
            lists_card_nodes: false,
            has_all_files: inventory.has_all_files(),
            has_all_cores: inventory
                .devices
                .iter()
                .all(|device| plan.select_cores(device).is_some()),
        }
    }

    /// Writes `Links=` if the links are known and there are several devices.
    pub fn without_autodetect(plan: &'a GenerationPlan<'a>) -> Self {
        let mut builder = Self::new(plan);
        builder.keeps_links = plan.inventory.nvlinks.is_none() && has_reusable_links(plan);
        if plan.devices.len() > 1 {
            builder.nvlinks = plan.inventory.nvlinks.as_ref();
        }
        builder
    }

    /// A message for each key that the input does not determine, with the command to run.
    pub fn describe_missing_input(&self) -> Vec<String> {
        let mut messages = Vec::new();
        if !self.has_all_files {
            let command = match self.vendor {
                Vendor::Nvidia => "nvidia-smi -L; nvidia-smi -q",
                Vendor::Amd if self.lists_card_nodes => {
                    "rocm-smi --showbus; ls -l /dev/dri/by-path"
                }
                Vendor::Amd | Vendor::Intel => self.plan.target.machine.get_device_file_command(),
            };
            messages.push(format!(
                "the device files are not known, and need not follow {}'s order. Paste `{command}`.",
                self.vendor.smi_tool_name()
            ));
        }
        if !self.has_all_cores {
            let command = match (self.plan.shape, self.vendor) {
                (None, _) => "lscpu -p",
                (Some(_), Vendor::Nvidia) => "nvidia-smi topo -m",
                (Some(_), Vendor::Amd) => "rocm-smi --showtopo",
                (Some(_), Vendor::Intel) => "xpu-smi topology -m",
            };
            messages.push(format!(
                "Cores= is left out, because the input does not settle it. Paste `{command}`, run \
                 outside any job."
            ));
        }
        messages
    }

    /// The comments, and then the line of each device.
    pub fn build_lines(&self) -> Vec<GeneratedLine> {
        let mut lines = vec![self.build_order_comment()];
        if self.has_all_cores {
            self.push_core_comments(&mut lines);
        }
        if let Some(nvlinks) = self.nvlinks {
            lines.push(self.build_link_comment(nvlinks));
        }
        self.push_existing_value_comments(&mut lines);
        let machine = self.plan.target.machine;
        if machine.has_mig() && machine.mig_minor_overrides.is_none() {
            lines.push(GeneratedLine::comment(
                "The nvidia-caps numbers follow the driver's usual table. Paste \
                 /proc/driver/nvidia-caps/mig-minors to be sure.",
            ));
        }
        let devices = &self.plan.inventory.devices;
        if devices.iter().any(|device| device.short_name.is_none()) {
            lines.push(GeneratedLine::comment(
                "The GPUs' names are not known, so no Type= was made from them.",
            ));
        }
        let is_complete = self.has_all_files && !self.plan.keeps_existing_gpus;
        for slurm_index in 0..devices.len() {
            let text = self.format_device(slurm_index);
            lines.push(GeneratedLine::setting(text, is_complete));
        }
        lines
    }

    fn push_existing_value_comments(&self, lines: &mut Vec<GeneratedLine>) {
        let plan = self.plan;
        if self.keeps_links {
            lines.push(GeneratedLine::check(
                "Links= is kept from your gres.conf, and the output does not confirm it.",
            ));
        } else if !self.has_autodetect && self.has_replaced_links() {
            lines.push(GeneratedLine::check(
                "your Links= is not kept, because it does not match the output or these lines.",
            ));
        }
        if plan.existing.has_chunks() {
            lines.push(GeneratedLine::check(
                "ChunkSizes= is kept from your gres.conf, in place of Links=. Chunks follow the \
                 order of these lines.",
            ));
        }
        if !self.has_autodetect && plan.existing.gpu_flags.contains("env_uuid") {
            lines.push(GeneratedLine::check(
                "Flags=env_uuid is kept, but only AutoDetect supplies the UUIDs.",
            ));
        }
    }

    fn has_replaced_links(&self) -> bool {
        let mut devices = self.plan.devices.iter().enumerate();
        devices.any(|(slurm_index, device)| {
            find_existing_links(self.plan, device)
                .is_some_and(|links| self.build_links(slurm_index).as_ref() != Some(links))
        })
    }

    fn build_order_comment(&self) -> GeneratedLine {
        if self.plan.target.machine.has_mig() && !self.has_autodetect {
            return GeneratedLine::comment(
                "Explicit MIG lines need ConstrainDevices=yes in cgroup.conf, and task/cgroup in \
                 TaskPlugin. Otherwise CUDA_VISIBLE_DEVICES names another device, or none.",
            );
        }
        if self.plan.target.machine.has_mig() {
            return GeneratedLine::comment("Each MIG slice has its own line and Slurm index.");
        }
        if !self.slurm_order.is_sorted() {
            return GeneratedLine::comment(
                "Slurm numbers devices type by type, so its index is not in PCI order here. Set \
                 ConstrainDevices=yes.",
            );
        }
        GeneratedLine::comment(format!(
            "Lines are in PCI order, so Slurm's index is {}'s. File= follows the minor number.",
            self.vendor.smi_tool_name()
        ))
    }

    fn push_core_comments(&self, lines: &mut Vec<GeneratedLine>) {
        lines.push(self.build_core_source_comment());
        if self.has_partial_cpu_affinity() {
            lines.push(GeneratedLine::comment(
                "nvidia-smi's CPU lists are cut or partial, so the sockets come from the CPUs and \
                 NUMA nodes that it does show.",
            ));
        }
        if self.has_numa_node_without_cpus() {
            lines.push(GeneratedLine::comment(
                "NUMA nodes without CPUs, which are GPU or high-bandwidth memory, have no part in \
                 Cores=.",
            ));
        }
    }

    fn build_core_source_comment(&self) -> GeneratedLine {
        let plan = self.plan;
        let devices = &plan.inventory.devices;
        if devices.iter().any(|device| device.cores.is_none()) {
            return GeneratedLine::check(
                "Cores= is kept from your gres.conf, and the output does not confirm it.",
            );
        }
        let mut narrowed_devices = devices
            .iter()
            .filter(|device| plan.select_cores(device) != device.local_cores.as_ref())
            .peekable();
        GeneratedLine::comment(if narrowed_devices.peek().is_none() {
            "Cores= holds Slurm's core indexes, not the OS's CPU ids, and covers whole sockets."
        } else if narrowed_devices.all(|device| plan.find_existing_cores(device).is_some()) {
            "Cores= is kept from your gres.conf, where it is finer and fits the hardware."
        } else {
            "This release allows one socket in Cores=, so the GPUs are spread over the sockets \
             that they are near."
        })
    }

    /// Whether the CPU list that nvidia-smi prints for a GPU differs from its derived affinity.
    fn has_partial_cpu_affinity(&self) -> bool {
        let target = self.plan.target;
        let (Vendor::Nvidia, Some(numbering)) = (self.vendor, target.core_numbering) else {
            return false;
        };
        target.machine.gpus.iter().any(|gpu| {
            numbering
                .gpu_affinity(gpu)
                .is_some_and(|affinity| gpu.cpu_affinity.as_ref() != Some(&affinity.cpus))
        })
    }

    fn has_numa_node_without_cpus(&self) -> bool {
        let target = self.plan.target;
        if let Some(total_count) = target.machine.cpu_info.numa_count
            && let Some(numbering) = target.core_numbering
            && let Some(count_with_cpus) = numbering.numa_node_count
        {
            return total_count > count_with_cpus;
        }
        false
    }

    fn build_link_comment(&self, nvlinks: &NvLinkTopology) -> GeneratedLine {
        match nvlinks {
            NvLinkTopology::Direct(_) => GeneratedLine::comment(format!(
                "Links= counts the {} lanes to each GPU, in line order, with -1 for the GPU itself.",
                self.vendor.interconnect_name()
            )),
            NvLinkTopology::Switched(_) => GeneratedLine::comment(
                "Links= is 0 behind NVSwitch, as NVML reports it: no pair of GPUs is closer than \
                 another.",
            ),
        }
    }

    fn format_device(&self, slurm_index: usize) -> String {
        let typed_device = &self.plan.devices[slurm_index];
        let device = self.plan.get_device(typed_device);
        let mut pairs = vec!["Name=gpu".to_owned()];
        if let Some(gres_type) = &typed_device.gres_type {
            pairs.push(format!("Type={}", quote_value(gres_type)));
        }
        pairs.push(match &device.files {
            Some(file) if self.lists_card_nodes => {
                let machine = self.plan.target.machine;
                let card_file = machine.card_file(&machine.gpus[device.smi_index.0 as usize]);
                let card_file = card_file.as_deref().unwrap_or(UNKNOWN_CARD_FILE);
                format!("MultipleFiles={file},{card_file}")
            }
            Some(files) if files.contains(',') => format!("MultipleFiles={files}"),
            Some(file) => format!("File={file}"),
            None => format!("File={}?", self.vendor.device_file_prefix()),
        });
        if self.has_all_cores
            && let Some(cores) = self.plan.select_cores(device)
        {
            pairs.push(format!("Cores={cores}"));
        }
        if let Some(chunks) = find_existing_chunks(self.plan, typed_device) {
            pairs.push(chunks.to_string());
        } else if let Some(links) = self.build_links(slurm_index) {
            pairs.push(format!("Links={links}"));
        }
        if let Some(flags) = &self.flags {
            pairs.push(format!("Flags={}", quote_value(flags)));
        }
        pairs.join(" ")
    }

    fn build_links(&self, slurm_index: usize) -> Option<LinkList> {
        if self.keeps_links {
            return find_existing_links(self.plan, &self.plan.devices[slurm_index]).cloned();
        }
        let nvlinks = self.nvlinks?;
        let order = &self.slurm_order;
        let count_lanes = |peer: usize| nvlinks.lane_count_between(order[slurm_index], order[peer]);
        Some(LinkList::from_lanes(order.len(), slurm_index, count_lanes))
    }
}

fn find_existing_links<'a>(plan: &'a GenerationPlan, device: &TypedDevice) -> Option<&'a LinkList> {
    plan.existing
        .find_gpu(plan.get_device(device))?
        .links
        .as_ref()
}

/// The chunks of any device with the type of `device`, since all lines of a type need the same.
fn find_existing_chunks<'a>(
    plan: &'a GenerationPlan,
    device: &TypedDevice,
) -> Option<&'a ChunkSettings> {
    if !plan.existing.has_chunks() {
        return None;
    }
    plan.devices
        .iter()
        .filter(|other| other.gres_type == device.gres_type)
        .find_map(|other| {
            plan.existing
                .find_gpu(plan.get_device(other))?
                .chunks
                .as_ref()
        })
}

/// Whether every device has a valid `Links=` whose columns are in the order of the generated lines.
fn has_reusable_links(plan: &GenerationPlan) -> bool {
    plan.devices.iter().enumerate().all(|(index, device)| {
        find_existing_links(plan, device).is_some_and(|links| {
            links.is_valid()
                && links.column_count() == plan.devices.len()
                && links.find_self_index() == Some(index)
        })
    })
}
