//! Builds a machine from the nested objects of lstopo's XML.

use gresmap_base::{Line, MAX_ID};

use super::elements::{ElementKind, Object, parse_elements};
use super::pci::{Candidate, OsDevice, classify_os_device, select_gpus};
use crate::cpus::{CpuInfo, CpuRow, CpuShape, OsCpu};
use crate::formats::error::{ErrorSink, ParseError};
use crate::machine::{Machine, NumaSize};

const BYTES_PER_MB: u64 = 1 << 20;

/// An open object, with what it inherits from its ancestors.
#[derive(Clone, Copy, Default)]
struct Scope {
    socket: u32,
    l3_cache: Option<u32>,
    core: Option<u32>,
    numa_node: Option<u32>,
    /// The depth of the nearest object that has CPUs. In hwloc 2, NUMA nodes are its children.
    cpu_owner_depth: usize,
    /// A NUMA node is attached to this object. Further ones have only memory.
    has_numa_node: bool,
    /// The index of the first row below the nearest object that has CPUs.
    first_row_index: usize,
    candidate_index: Option<usize>,
    os_device: Option<OsDevice>,
}

#[derive(Default)]
struct TreeBuilder {
    scopes: Vec<Scope>,
    /// The source of the ids of sockets, caches and cores, which only have to be distinct.
    object_count: u32,
    rows: Vec<CpuRow>,
    /// The number of CPUs in the root's `cpuset`.
    expected_cpu_count: Option<usize>,
    /// A cgroup hid CPUs from lstopo.
    is_restricted: bool,
    /// An object is closed that was not opened, or is an AMD device outside any PCI device.
    has_orphan: bool,
    numa_count: u32,
    memory_bytes: u64,
    numa_sizes: Vec<NumaSize>,
    candidates: Vec<Candidate>,
    nics: Vec<String>,
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    let mut builder = TreeBuilder::default();
    for element in parse_elements(lines) {
        match element.kind {
            ElementKind::ObjectStart(object) => builder.open_object(&object),
            ElementKind::ObjectEnd => builder.has_orphan |= builder.scopes.pop().is_none(),
            ElementKind::Model(model) => builder.add_model(&model),
        }
    }
    let has_all_cpus = builder.expected_cpu_count == Some(builder.rows.len());
    let is_whole = has_all_cpus && builder.scopes.is_empty();
    if let Some(line) = lines.iter().find(|line| line.text.contains('<')) {
        if !is_whole {
            errors.report(line, ParseError::IncompleteXml);
        } else if builder.is_restricted {
            errors.report(line, ParseError::RestrictedCpuSet);
        }
    }

    machine.gpus = select_gpus(builder.candidates);
    machine.gpus.truncate(Machine::MAX_DEVICES);
    machine.has_only_pci_gpus = !machine.gpus.is_empty();
    machine.has_partial_gpu_list = !is_whole || builder.has_orphan;
    machine.nics = builder.nics;
    if !has_all_cpus || builder.is_restricted {
        for gpu in &mut machine.gpus {
            gpu.cpu_affinity = None;
        }
        return;
    }
    machine.cpu_info.rows = builder.rows;
    if is_whole {
        machine.cpu_info.numa_count = Some(builder.numa_count).filter(|&count| count > 0);
        machine.numa_memory_mb = Some(builder.memory_bytes / BYTES_PER_MB).filter(|&mb| mb > 0);
        if machine.numa_memory_mb.is_some() {
            machine.numa_sizes = builder.numa_sizes;
        }
    }
}

impl TreeBuilder {
    fn open_object(&mut self, object: &Object) {
        let mut scope = self.scopes.last().copied().unwrap_or_default();
        scope.has_numa_node = false;
        self.object_count = self.object_count.saturating_add(1);
        let local_bytes = object.get_attribute("local_memory").parse().unwrap_or(0);
        self.memory_bytes = self.memory_bytes.saturating_add(local_bytes);
        let object_type = object.get_attribute("type");
        match object_type {
            "Machine" => self.read_root(object),
            "Package" | "Socket" => {
                scope.socket = self.object_count;
                self.is_restricted |= is_smaller_than_complete(object, "cpuset");
            }
            "L3Cache" => scope.l3_cache = Some(self.object_count),
            "Cache" if object.get_attribute("depth") == "3" => {
                scope.l3_cache = Some(self.object_count);
            }
            "Core" => scope.core = Some(self.object_count),
            "NUMANode" => self.add_numa_node(object, local_bytes, &mut scope),
            "PU" => self.add_cpu(object, scope),
            "PCIDev" => scope.candidate_index = self.add_pci_device(object, scope),
            "OSDev" => scope.os_device = self.add_os_device(object, scope),
            _ => {}
        }
        if !matches!(object_type, "Bridge" | "PCIDev" | "OSDev" | "MemCache") {
            scope.cpu_owner_depth = self.scopes.len();
            scope.first_row_index = self.rows.len();
        }
        self.scopes.push(scope);
    }

    /// Offline CPUs make the root's `cpuset` smaller too, so that alone is no restriction.
    fn read_root(&mut self, object: &Object) {
        self.expected_cpu_count = Some(count_set_bits(object.get_attribute("cpuset")));
        self.is_restricted |= is_smaller_than_complete(object, "cpuset")
            && is_smaller_than_complete(object, "nodeset");
    }

    /// In hwloc 1 the node contains its CPUs. Later it precedes them as a sibling.
    fn add_numa_node(&mut self, object: &Object, local_bytes: u64, scope: &mut Scope) {
        self.numa_count = self.numa_count.saturating_add(1);
        scope.numa_node = parse_os_index(object);
        if let Some(numa_node) = scope.numa_node
            && self.numa_sizes.len() < CpuInfo::MAX_NUMA_NODES
        {
            self.numa_sizes.push(NumaSize {
                numa_node,
                memory_mb: local_bytes / BYTES_PER_MB,
            });
        }
        if let Some(owner) = self.scopes.get_mut(scope.cpu_owner_depth)
            && !owner.has_numa_node
        {
            owner.has_numa_node = true;
            owner.numa_node = scope.numa_node;
        }
    }

    fn add_cpu(&mut self, object: &Object, scope: Scope) {
        if let Some(cpu) = parse_os_index(object)
            && self.rows.len() < CpuShape::MAX_CPUS as usize
        {
            self.rows.push(CpuRow {
                cpu: OsCpu(cpu),
                core: scope.core.unwrap_or(self.object_count),
                socket: scope.socket,
                numa_node: scope.numa_node,
                l3_cache: scope.l3_cache,
            });
        }
    }

    /// Returns the index of the new candidate. I/O objects follow the CPUs of their parent.
    fn add_pci_device(&mut self, object: &Object, scope: Scope) -> Option<usize> {
        if self.candidates.len() == Machine::MAX_DEVICES {
            return None;
        }
        let address = object.get_attribute("pci_busid");
        let mut candidate = Candidate::parse(object.get_attribute("pci_type"), address)?;
        let local_rows = &self.rows[scope.first_row_index..];
        // hwloc attaches a device to the root if the firmware does not give its location.
        let is_located = scope.cpu_owner_depth > 0 || self.numa_count <= 1;
        if is_located && !local_rows.is_empty() {
            let gpu = &mut candidate.gpu;
            gpu.cpu_affinity = Some(local_rows.iter().map(|row| row.cpu).collect());
            gpu.numa_affinity = local_rows.iter().map(|row| row.numa_node).collect();
        }
        self.candidates.push(candidate);
        Some(self.candidates.len() - 1)
    }

    fn add_os_device(&mut self, object: &Object, scope: Scope) -> Option<OsDevice> {
        let name = object.get_attribute("name");
        let device = classify_os_device(name)?;
        if let Some(index) = scope.candidate_index {
            self.candidates[index].add_os_device(device);
        } else if device == OsDevice::Nic && self.nics.len() < Machine::MAX_DEVICES {
            self.nics.push(name.to_owned());
        } else if device == OsDevice::Rsmi {
            self.has_orphan = true;
        }
        Some(device)
    }

    fn add_model(&mut self, model: &str) {
        if let Some(scope) = self.scopes.last()
            && let Some(index) = scope.candidate_index
            && let Some(device) = scope.os_device
        {
            self.candidates[index].add_model(device, model);
        }
    }
}

fn parse_os_index(object: &Object) -> Option<u32> {
    let index = object.get_attribute("os_index").parse().ok()?;
    (index <= MAX_ID).then_some(index)
}

/// Whether the mask `key` of `object` has fewer bits than its `complete_` counterpart.
fn is_smaller_than_complete(object: &Object, key: &str) -> bool {
    let complete_mask = object.get_attribute(&format!("complete_{key}"));
    count_set_bits(object.get_attribute(key)) < count_set_bits(complete_mask)
}

/// `mask` is like `0x000000ff,,0x00000003`.
fn count_set_bits(mask: &str) -> usize {
    let digits = mask.chars().filter_map(|digit| digit.to_digit(16));
    digits.map(|digit| digit.count_ones() as usize).sum()
}
