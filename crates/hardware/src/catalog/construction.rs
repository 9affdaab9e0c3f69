//! Builds the machine that a plan describes.

use gresmap_base::IdSet;

use super::entries::GpuFabric;
use super::plan::MachinePlan;
use crate::cpus::{CpuInfo, CpuRow, OsCpu};
use crate::gpu::Gpu;
use crate::link::LinkType;
use crate::machine::Machine;

/// The firmware and the kernel keep 1.5 to 2.5% of the installed memory out of `MemTotal`.
const USABLE_MEMORY_PERCENT: u64 = 97;

/// Where a GPU or a NIC is attached.
#[derive(Clone, Copy)]
struct Attachment {
    is_gpu: bool,
    numa_node: u32,
    /// Equal for a NIC and the GPUs that share a PCIe switch with it.
    switch_index: Option<u32>,
}

impl MachinePlan {
    /// The machine has no minor numbers or PCI addresses, which only the real one can give.
    pub fn build_machine(&self) -> Machine {
        let cpu_info = self.build_cpu_info();
        let (vendor, gpu_name) = match self.card {
            Some(card) => (card.vendor, card.gpu_name),
            None => (self.entry.vendor, self.entry.gpu_name),
        };
        let gpus = self.list_gpu_numa_nodes().into_iter().map(|numa_node| Gpu {
            vendor,
            name: Some(gpu_name.to_owned()),
            cpu_affinity: Some(cpu_info.numa_cpus[numa_node as usize].1.clone()),
            numa_affinity: Some(IdSet::from_iter([numa_node])),
            ..Gpu::default()
        });
        Machine {
            gpus: gpus.collect(),
            nics: (0..self.nic_count)
                .map(|index| format!("NIC{index}"))
                .collect(),
            topology_matrix: self.build_matrix(),
            matrix_gpu_count: self.gpu_count as usize,
            memory_mb: Some(u64::from(self.memory_gb) * 1024 * USABLE_MEMORY_PERCENT / 100),
            cpu_info,
            plan: Some(self.clone()),
            ..Machine::default()
        }
    }

    /// Numbers the first threads of all cores before the second ones, as most firmware does.
    fn build_cpu_info(&self) -> CpuInfo {
        let shape = self.shape;
        let cores_per_numa_node = shape.cores_per_socket / self.numa_nodes_per_socket;
        let mut rows = Vec::new();
        for cpu in 0..shape.cpu_count() {
            let core = cpu % shape.core_count();
            rows.push(CpuRow {
                cpu: OsCpu(cpu),
                core,
                socket: core / shape.cores_per_socket,
                numa_node: Some(core / cores_per_numa_node),
                l3_cache: None,
            });
        }
        let list_cpus = |numa_node| {
            let numa_rows = rows.iter().filter(|row| row.numa_node == Some(numa_node));
            (numa_node, numa_rows.map(|row| row.cpu).collect())
        };
        CpuInfo {
            shape: Some(shape),
            numa_count: Some(self.count_numa_nodes()),
            numa_cpus: (0..self.count_numa_nodes()).map(list_cpus).collect(),
            rows,
            ..CpuInfo::default()
        }
    }

    fn build_matrix(&self) -> Vec<Vec<LinkType>> {
        let attachments = self.list_attachments();
        let mut matrix = Vec::new();
        for (row_index, &first) in attachments.iter().enumerate() {
            let links = attachments
                .iter()
                .map(|&second| self.get_link_type(first, second));
            let mut row: Vec<LinkType> = links.collect();
            row[row_index] = LinkType::SameDevice;
            matrix.push(row);
        }
        matrix
    }

    /// Lists the GPUs, and then the NICs, which are spread evenly over them. A NIC shares a switch
    /// with its GPU only on a board with a fabric and separate CPUs.
    fn list_attachments(&self) -> Vec<Attachment> {
        let has_switches = self.card.is_none() && !self.entry.has_integrated_cpus;
        let switch_count = self.nic_count.min(self.gpu_count);
        let mut attachments = Vec::new();
        for (index, numa_node) in (0..).zip(self.list_gpu_numa_nodes()) {
            attachments.push(Attachment {
                is_gpu: true,
                numa_node,
                switch_index: has_switches.then_some(index * switch_count / self.gpu_count),
            });
        }
        for index in 0..self.nic_count {
            let gpu = attachments[(index * self.gpu_count / self.nic_count) as usize];
            attachments.push(Attachment {
                is_gpu: false,
                ..gpu
            });
        }
        attachments
    }

    fn get_link_type(&self, first: Attachment, second: Attachment) -> LinkType {
        if first.is_gpu && second.is_gpu {
            match self.entry.fabric {
                GpuFabric::NvLink(lane_count) => return LinkType::NvLink(lane_count),
                GpuFabric::Xgmi => return LinkType::Xgmi,
                GpuFabric::Pcie => {}
            }
        }
        if first.numa_node != second.numa_node {
            LinkType::Sys
        } else if first.switch_index.is_some() && first.switch_index == second.switch_index {
            LinkType::Pxb
        } else {
            LinkType::Node
        }
    }
}
