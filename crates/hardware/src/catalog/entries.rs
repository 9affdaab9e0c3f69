//! The models of the catalogue. A stored plan names one, so no name may change or be removed.

use crate::gpu::Vendor;

/// A model of server. Its CPUs, memory and NICs are those of its source, and a plan can change them.
#[derive(Debug, PartialEq, Eq)]
pub struct CatalogEntry {
    pub name: &'static str,
    pub title: &'static str,
    /// The public page that gives its facts.
    pub source_url: &'static str,
    pub vendor: Vendor,
    /// As the vendor's tool prints it.
    pub gpu_name: &'static str,
    pub gpu_count: u32,
    pub fabric: GpuFabric,
    /// Where each GPU is attached, if they are not spread evenly over the NUMA nodes.
    pub gpu_attachment: Option<GpuAttachment>,
    /// The CPUs are in one module with the GPUs, so the number of sockets is fixed.
    pub has_integrated_cpus: bool,
    pub socket_count: u32,
    pub cores_per_socket: u32,
    pub threads_per_core: u32,
    pub numa_nodes_per_socket: u32,
    pub memory_gb: u32,
    /// Those of the compute network.
    pub nic_count: u32,
    /// The nodes that one NVLink domain spans, if that is more than one.
    pub nodes_per_rack: Option<u32>,
}

/// What connects every two GPUs of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuFabric {
    /// The model and the number of the cards can be chosen.
    Pcie,
    /// This many lanes, direct or through NVSwitches.
    NvLink(u32),
    Xgmi,
}

/// The CPUs are divided into `part_count` equal parts, of which a NUMA node is one or more.
#[derive(Debug, PartialEq, Eq)]
pub struct GpuAttachment {
    pub part_count: u32,
    /// For each GPU.
    pub part_indexes: &'static [u32],
}

#[derive(Debug, PartialEq, Eq)]
pub struct PcieCard {
    pub name: &'static str,
    pub vendor: Vendor,
    /// As the vendor's tool prints it.
    pub gpu_name: &'static str,
}

const HGX_H100: CatalogEntry = CatalogEntry {
    name: "hgx-h100",
    title: "HGX or DGX H100, 8 GPUs",
    source_url: "https://docs.nvidia.com/dgx-basepod/reference-architecture-infrastructure-foundation-enterprise-ai/latest/core-components.html",
    vendor: Vendor::Nvidia,
    gpu_name: "NVIDIA H100 80GB HBM3",
    gpu_count: 8,
    fabric: GpuFabric::NvLink(18),
    // A pair of GPUs is at each end of each socket.
    gpu_attachment: Some(GpuAttachment {
        part_count: 24,
        part_indexes: &[0, 0, 11, 11, 12, 12, 23, 23],
    }),
    has_integrated_cpus: false,
    socket_count: 2,
    cores_per_socket: 56,
    threads_per_core: 2,
    numa_nodes_per_socket: 1,
    memory_gb: 2048,
    nic_count: 8,
    nodes_per_rack: None,
};

const GH200: CatalogEntry = CatalogEntry {
    name: "gh200",
    title: "GH200, 1 superchip",
    source_url: "https://github.com/ntua-el20062/grace-hopper-benchmark",
    gpu_name: "NVIDIA GH200 480GB",
    gpu_count: 1,
    fabric: GpuFabric::NvLink(6),
    gpu_attachment: None,
    has_integrated_cpus: true,
    socket_count: 1,
    cores_per_socket: 72,
    threads_per_core: 1,
    memory_gb: 480,
    nic_count: 1,
    ..HGX_H100
};

pub static ENTRIES: [CatalogEntry; 13] = [
    CatalogEntry {
        name: "hgx-a100",
        title: "HGX or DGX A100, 8 GPUs",
        source_url: "https://docs.nvidia.com/dgx/dgxa100-user-guide/introduction-to-dgxa100.html",
        gpu_name: "NVIDIA A100-SXM4-80GB",
        fabric: GpuFabric::NvLink(12),
        gpu_attachment: Some(GpuAttachment {
            part_count: 8,
            part_indexes: &[3, 3, 1, 1, 7, 7, 5, 5],
        }),
        cores_per_socket: 64,
        numa_nodes_per_socket: 4,
        ..HGX_H100
    },
    HGX_H100,
    CatalogEntry {
        name: "hgx-h200",
        title: "HGX or DGX H200, 8 GPUs",
        gpu_name: "NVIDIA H200",
        ..HGX_H100
    },
    CatalogEntry {
        name: "hgx-b200",
        title: "HGX or DGX B200, 8 GPUs",
        source_url: "https://docs.nvidia.com/dgx/dgxb200-user-guide/introduction-to-dgxb200.html",
        gpu_name: "NVIDIA B200",
        ..HGX_H100
    },
    CatalogEntry {
        name: "hgx-a100-4",
        title: "HGX A100, 4 GPUs",
        source_url: "https://docs.alcf.anl.gov/polaris/",
        gpu_name: "NVIDIA A100-SXM4-40GB",
        gpu_count: 4,
        fabric: GpuFabric::NvLink(4),
        gpu_attachment: Some(GpuAttachment {
            part_count: 4,
            part_indexes: &[3, 2, 1, 0],
        }),
        socket_count: 1,
        cores_per_socket: 32,
        numa_nodes_per_socket: 4,
        memory_gb: 512,
        nic_count: 2,
        ..HGX_H100
    },
    CatalogEntry {
        name: "hgx-h100-4",
        title: "HGX H100, 4 GPUs",
        source_url: "https://github.com/NVIDIA/nccl/issues/1617",
        gpu_count: 4,
        fabric: GpuFabric::NvLink(6),
        gpu_attachment: None,
        memory_gb: 1024,
        nic_count: 4,
        ..HGX_H100
    },
    GH200,
    CatalogEntry {
        name: "gh200-4",
        title: "GH200, 4 superchips",
        source_url: "https://github.com/sgl-project/sglang/issues/18505",
        gpu_name: "NVIDIA GH200 120GB",
        gpu_count: 4,
        socket_count: 4,
        nic_count: 4,
        ..GH200
    },
    CatalogEntry {
        name: "gb200-nvl72",
        title: "GB200 NVL72 compute tray, 4 GPUs",
        source_url: "https://docs.nvidia.com/dgx/dgxgb200-user-guide/hardware.html",
        gpu_name: "NVIDIA GB200",
        gpu_count: 4,
        fabric: GpuFabric::NvLink(18),
        socket_count: 2,
        memory_gb: 960,
        nic_count: 4,
        nodes_per_rack: Some(18),
        ..GH200
    },
    CatalogEntry {
        name: "mi250x",
        title: "MI250X, 4 modules as 8 GPUs",
        source_url: "https://docs.lumi-supercomputer.eu/hardware/lumig",
        vendor: Vendor::Amd,
        gpu_name: "AMD Instinct MI250X",
        fabric: GpuFabric::Xgmi,
        gpu_attachment: Some(GpuAttachment {
            part_count: 4,
            part_indexes: &[3, 3, 1, 1, 0, 0, 2, 2],
        }),
        socket_count: 1,
        cores_per_socket: 64,
        numa_nodes_per_socket: 4,
        memory_gb: 512,
        nic_count: 4,
        ..HGX_H100
    },
    CatalogEntry {
        name: "mi300x",
        title: "MI300X platform, 8 GPUs",
        source_url: "https://github.com/mlcommons/inference_results_v4.1/blob/main/closed/AMD/systems/8xMI300X_2xEPYC-9374F.json",
        vendor: Vendor::Amd,
        gpu_name: "AMD Instinct MI300X",
        fabric: GpuFabric::Xgmi,
        gpu_attachment: None,
        cores_per_socket: 32,
        memory_gb: 1536,
        ..HGX_H100
    },
    CatalogEntry {
        name: "mi300a",
        title: "MI300A, 4 APUs",
        source_url: "https://github.com/mzank/gpu-benchmarks-hip",
        vendor: Vendor::Amd,
        gpu_name: "AMD Instinct MI300A",
        gpu_count: 4,
        fabric: GpuFabric::Xgmi,
        socket_count: 4,
        cores_per_socket: 24,
        threads_per_core: 2,
        memory_gb: 512,
        nic_count: 4,
        ..GH200
    },
    CatalogEntry {
        name: "pcie",
        title: "A PCIe server with any number of cards",
        source_url: "https://github.com/NVIDIA/open-gpu-kernel-modules#compatible-gpus",
        gpu_name: PCIE_CARDS[0].gpu_name,
        gpu_count: 4,
        fabric: GpuFabric::Pcie,
        gpu_attachment: None,
        cores_per_socket: 32,
        memory_gb: 512,
        nic_count: 1,
        ..HGX_H100
    },
];

/// The first is the default.
pub static PCIE_CARDS: [PcieCard; 13] = [
    PcieCard::nvidia("l40s", "NVIDIA L40S"),
    PcieCard::nvidia("l4", "NVIDIA L4"),
    PcieCard::nvidia("a10", "NVIDIA A10"),
    PcieCard::nvidia("a30", "NVIDIA A30"),
    PcieCard::nvidia("a40", "NVIDIA A40"),
    PcieCard::nvidia("a100-40gb", "NVIDIA A100-PCIE-40GB"),
    PcieCard::nvidia("a100", "NVIDIA A100 80GB PCIe"),
    PcieCard::nvidia("h100", "NVIDIA H100 PCIe"),
    PcieCard::nvidia("h100-nvl", "NVIDIA H100 NVL"),
    PcieCard::nvidia("h200-nvl", "NVIDIA H200 NVL"),
    PcieCard::nvidia("rtx-6000-ada", "NVIDIA RTX 6000 Ada Generation"),
    PcieCard::nvidia("t4", "Tesla T4"),
    PcieCard {
        name: "mi210",
        vendor: Vendor::Amd,
        gpu_name: "AMD Instinct MI210",
    },
];

impl PcieCard {
    const fn nvidia(name: &'static str, gpu_name: &'static str) -> Self {
        Self {
            name,
            vendor: Vendor::Nvidia,
            gpu_name,
        }
    }
}

/// `name` may have any letter case.
pub fn find_entry(name: &str) -> Option<&'static CatalogEntry> {
    ENTRIES
        .iter()
        .find(|entry| entry.name.eq_ignore_ascii_case(name))
}
