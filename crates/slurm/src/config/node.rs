//! A `NodeName=` line of slurm.conf, with the values that Slurm derives for omitted keys.

use std::sync::Arc;

use gresmap_base::{ConfigFinding, IdSet, TokenSpan};
use gresmap_hardware::CpuShape;

use super::binding::DefaultBinding;
use super::gres_item::{GresItem, GresList};
use super::node_shape::ConfiguredCounts;
use super::specialized_cores::parse_specialized_cores;
use crate::CoreIndex;
use crate::syntax::Entry;

#[derive(Clone, Debug)]
pub struct NodeDefinition {
    /// The line, with the pairs that it inherits from `NodeName=DEFAULT`.
    pub entry: Entry,
    pub shape: CpuShape,
    pub cpu_count: u32,
    /// The line gives `CPUs=`, and no count of sockets, cores or threads.
    pub has_only_cpu_count: bool,
    /// The line determines the sockets and the cores, so `shape` is not a default.
    pub has_explicit_shape: bool,
    pub memory_mb: u64,
    /// The share of `memory_mb` that the node must report.
    pub min_memory_percent: f64,
    /// `MemSpecLimit`.
    pub reserved_memory_mb: u64,
    /// The specialized cores, from `CpuSpecList` or `CoreSpecCount`.
    pub reserved_cores: IdSet<CoreIndex>,
    /// `CpuBind`.
    pub default_binding: Option<DefaultBinding>,
    pub restricted_cores_per_gpu: u32,
    pub gres: Arc<[GresItem]>,
    /// The items that Slurm drops because `GresTypes` lacks their names.
    pub unlisted_gres: Vec<GresItem>,
    /// An item of `Gres=` could not be parsed.
    pub has_invalid_gres: bool,
    pub features: Arc<[String]>,
    pub weight: u32,
    pub tmp_disk_mb: u64,
}

impl NodeDefinition {
    pub(super) fn from_entry(
        entry: Entry,
        specializes_first_cores: bool,
    ) -> (Self, Vec<ConfigFinding>) {
        let mut findings = Vec::new();
        let counts = ConfiguredCounts::from_entry(&entry);
        let shape = counts.derive_shape(&entry, &mut findings);
        let cpu_count = counts.derive_cpu_count(&entry, shape, &mut findings);
        let gres_list = entry.get("Gres").map(GresList::parse).unwrap_or_default();
        let has_invalid_gres = !gres_list.findings.is_empty();
        findings.extend(gres_list.findings);
        let features = match entry.get_with_alias("Feature", "Features") {
            Some(pair) => pair.value.split(',').map(str::to_owned).collect(),
            None => Arc::default(),
        };
        let definition = Self {
            shape,
            cpu_count,
            has_only_cpu_count: counts.has_only_cpus(),
            has_explicit_shape: counts.has_explicit_shape(),
            memory_mb: entry.parse_u32("RealMemory").unwrap_or(1).into(),
            min_memory_percent: 100.0,
            reserved_memory_mb: entry.parse_u32("MemSpecLimit").unwrap_or(0).into(),
            reserved_cores: parse_specialized_cores(
                &entry,
                shape,
                cpu_count,
                specializes_first_cores,
            ),
            default_binding: DefaultBinding::from_entry(&entry),
            restricted_cores_per_gpu: entry.parse_u32("RestrictedCoresPerGPU").unwrap_or(0),
            gres: gres_list.items.into(),
            unlisted_gres: Vec::new(),
            has_invalid_gres,
            features,
            weight: entry.parse_u32("Weight").unwrap_or(1),
            tmp_disk_mb: entry.parse_u32("TmpDisk").unwrap_or(0).into(),
            entry,
        };
        (definition, findings)
    }

    /// The least memory with which the node registers.
    pub fn required_memory_mb(&self) -> u64 {
        (self.memory_mb as f64 * self.min_memory_percent / 100.0).ceil() as u64
    }

    /// The span of the pair with `key`, or else of the line's first pair.
    pub fn key_span(&self, key: &str) -> TokenSpan {
        self.entry.get(key).unwrap_or(self.entry.first_pair()).span
    }

    /// Whether the line, or a `DEFAULT` line above it, has `State=CLOUD`.
    pub fn is_cloud(&self) -> bool {
        let state = self.entry.get("State");
        state.is_some_and(|pair| pair.value.to_ascii_uppercase().contains("CLOUD"))
    }

    /// Returns `None` if the shape is only a default.
    pub fn explicit_shape(&self) -> Option<CpuShape> {
        self.has_explicit_shape.then_some(self.shape)
    }

    pub fn gres_by_name<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a GresItem> + Clone {
        self.gres.iter().filter(move |item| item.name == name)
    }

    /// The total count of the GRES `name`, over all types.
    pub fn gres_count(&self, name: &str) -> u64 {
        self.gres_by_name(name).map(|item| item.count).sum()
    }

    /// Whether the line has `State=FUTURE`.
    pub fn is_future(&self) -> bool {
        self.entry
            .get("State")
            .is_some_and(|pair| pair.contains_item("future"))
    }

    /// The memory that jobs can be allocated.
    pub fn usable_memory_mb(&self) -> u64 {
        self.memory_mb.saturating_sub(self.reserved_memory_mb)
    }
}
