//! Tests the topology matrix, and the core numbering and wiring that are inferred from it.

mod common;

use common::{parse_machine, parse_outputs};
use gresmap_hardware::{
    CoreNumbering, CoreNumberingError, CpuShape, Device, Format, NvLinkTopology, PcieBridge,
    PcieTree, SmiIndex,
};
use itertools::Itertools;

/// Returns `CPUS/NUMA_NODES` for each GPU in `topo`.
fn parse_affinities(topo: &str) -> Vec<String> {
    parse_machine(&[(Format::Topo, topo)])
        .gpus
        .into_iter()
        .map(|gpu| {
            let cpus = gpu.cpu_affinity.unwrap_or_default();
            let numa_nodes = gpu.numa_affinity.unwrap_or_default();
            format!("{cpus}/{numa_nodes}")
        })
        .collect()
}

/// Returns the core indexes of two GPUs that have these CPU lists, on a machine of `shape`.
fn compute_gpu_cores(
    first_cpus: &str,
    second_cpus: &str,
    shape: Option<CpuShape>,
) -> Result<Vec<String>, CoreNumberingError> {
    let topo = format!("GPU0 GPU1 CPU Affinity\nGPU0 X SYS {first_cpus}\nGPU1 SYS X {second_cpus}");
    let machine = parse_machine(&[(Format::Topo, &topo)]);
    let numbering = CoreNumbering::from_machine(&machine, shape)?;
    let core_lists = machine
        .gpus
        .iter()
        .map(|gpu| numbering.gpu_affinity(gpu).unwrap())
        .map(|affinity| affinity.core_indexes.to_string());
    Ok(core_lists.collect())
}

/// Infers the topology of `gpu_count` GPUs that have the matrix cell `link` between every pair.
fn infer_uniform_topology(gpu_count: usize, link: &str) -> NvLinkTopology {
    let mut topo = (0..gpu_count).map(|index| format!("GPU{index}")).join(" ");
    for row in 0..gpu_count {
        let mut cells = vec![link; gpu_count];
        cells[row] = "X";
        topo += &format!("\nGPU{row} {}", cells.join(" "));
    }
    let machine = parse_machine(&[(Format::Topo, &topo)]);
    machine.infer_nvlink_topology().unwrap()
}

#[test]
fn matrix_is_parsed_despite_paste_damage() {
    let underlined = "\t\x1b[4mGPU0\tGPU1\tNIC0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\x1b[0m\n\
        GPU0\t X \tSYS\tPIX\t0-7,16-23\t0\t\tN/A\n\
        GPU1\tSYS\t X \tSYS\t8-15,24-31\t1\t\tN/A";
    let markdown = "| | GPU0 | GPU1 | CPU Affinity | NUMA Affinity |\n\
        |--|--|--|--|--|\n\
        | GPU0 | X | SYS | 0-7,16-23 | 0 |\n\
        | GPU1 | SYS | X | 8-15,24-31 | 1 |";
    let fused = "GPU0 GPU1 NIC0CPU Affinity NUMA Affinity GPU NUMA ID\n\
        GPU0 X SYSPIX 0-7,16-23 0N/A     GPU1 SYS X SYS 8-15,24-311 N/A";
    let lowercase_and_wrapped = "gpu0 gpu1 cpu affinity numa affinity\n\
        gpu0 x sys 0-7,16-23 0\n\ngpu1 sys x\n 8-15,24-31 1";
    for topo in [underlined, markdown, fused, lowercase_and_wrapped] {
        let expected = ["0-7,16-23/0", "8-15,24-31/1"];
        assert_eq!(parse_affinities(topo), expected, "{topo}");
    }
}

#[test]
fn numa_id_after_empty_cpu_cell_is_not_a_cpu() {
    let topo = "GPU0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\nGPU0\t X \t\t1\t\tN/A";
    assert_eq!(parse_affinities(topo), ["/1"]);
}

#[test]
fn short_row_is_reported_and_other_rows_are_kept() {
    let topo = "GPU0 GPU1 CPU Affinity\nGPU0 X SYS 0-3\nGPU1 X 4-7";
    let mut findings = Vec::new();
    let machine = parse_outputs(&[(Format::Topo, topo)], &mut findings);
    assert_eq!(findings.len(), 1);
    assert_eq!(findings[0].span.unwrap().line, 3);
    assert_eq!(machine.gpus.len(), 2);
    assert!(machine.gpus[0].cpu_affinity.is_some());
    assert!(machine.gpus[1].cpu_affinity.is_none());
}

#[test]
fn cores_are_numbered_by_socket_for_any_os_numbering() {
    for (first_cpus, second_cpus) in [
        ("4-7,12-15", "0-3,8-11"),
        ("8-15", "0-7"),
        ("1,3,5,7,9,11,13,15", "0,2,4,6,8,10,12,14"),
    ] {
        let cores = compute_gpu_cores(first_cpus, second_cpus, CpuShape::new(2, 4, 2));
        assert_eq!(cores.unwrap(), ["4-7", "0-3"], "{first_cpus}");
    }
}

#[test]
fn truncated_cpu_list_is_widened_to_its_socket() {
    let cores = compute_gpu_cores("0,2,4,6,8,10", "1,3,5,7,9,11", CpuShape::new(2, 32, 2));
    assert_eq!(cores.unwrap(), ["0-31", "32-63"]);
}

#[test]
fn undetermined_numbering_is_an_error() {
    assert_eq!(
        compute_gpu_cores("24-26", "24-26", CpuShape::new(2, 16, 2)),
        Err(CoreNumberingError::Ambiguous)
    );
    assert_eq!(
        compute_gpu_cores("0-15", "16-99", CpuShape::new(2, 16, 1)),
        Err(CoreNumberingError::Inconsistent)
    );
    assert_eq!(
        compute_gpu_cores("0-15", "16-31", CpuShape::new(0, 0, 0)),
        Err(CoreNumberingError::MissingShape)
    );
}

#[test]
fn wrapped_lscpu_list_completes_truncated_affinity() {
    let lscpu = "Thread(s) per core: 1\nCore(s) per socket: 8\nSocket(s): 2\n\
        NUMA node0 CPU(s): 0,2,4,6,8,1\n0,12,14\n\
        NUMA node1 CPU(s): 1-15:2";
    let topo = "GPU0 CPU Affinity\nGPU0 X 0,2,4";
    let machine = parse_machine(&[(Format::Lscpu, lscpu), (Format::Topo, topo)]);
    let numbering = CoreNumbering::from_machine(&machine, None).unwrap();
    let affinity = numbering.gpu_affinity(&machine.gpus[0]).unwrap();
    assert_eq!(affinity.cpus.to_string(), "0,2,4,6,8,10,12,14");
    assert!(!affinity.is_widened_to_socket);
}

#[test]
fn cores_are_ordered_by_numa_node_within_a_socket() {
    let table = "# CPU,Core,Socket,Node\n0,0,0,0\n1,1,0,1\n2,2,0,0\n3,3,0,1";
    let machine = parse_machine(&[(Format::LscpuTable, table)]);
    let numbering = CoreNumbering::from_machine(&machine, None).unwrap();
    let threads: Vec<String> = numbering
        .cores
        .iter()
        .map(|core| core.threads.to_string())
        .collect();
    assert_eq!(threads, ["0", "2", "1", "3"]);
}

#[test]
fn nvswitch_is_inferred_from_more_lanes_than_a_gpu_has() {
    let eight_gpus = infer_uniform_topology(8, "NV12");
    assert_eq!(eight_gpus, NvLinkTopology::Switched(12));
    let four_gpus = infer_uniform_topology(4, "NV6");
    assert_eq!(four_gpus.lane_count_between(SmiIndex(3), SmiIndex(1)), 6);
    let two_gpus = infer_uniform_topology(2, "NV18");
    assert_eq!(two_gpus.lane_count_between(SmiIndex(0), SmiIndex(1)), 18);
}

#[test]
fn pcie_switch_of_linked_gpus_is_inferred_from_a_nic() {
    let topo = "GPU0 GPU1 NIC0 CPU Affinity\nGPU0 X NV4 PIX 0-3\nGPU1 NV4 X PIX 0-3";
    let machine = parse_machine(&[(Format::Topo, topo)]);
    let first_gpu = Device::Gpu(SmiIndex(0));
    let second_gpu = Device::Gpu(SmiIndex(1));
    let nic = Device::Nic(0);
    let expected_leaves = [first_gpu, nic, second_gpu].map(PcieTree::Leaf);
    assert_eq!(
        machine.build_pcie_trees(&[first_gpu, second_gpu, nic]),
        [PcieTree::Branch(PcieBridge::Switch, expected_leaves.into())]
    );
}
