"""Generates random GPU servers."""

from random import Random

from machine import Gpu, Machine, MigInstance, NvLink

GPU_NAMES_BY_TYPE = {
    "v100": "Tesla V100-SXM2-32GB",
    "a100": "NVIDIA A100-SXM4-80GB",
    "h100": "NVIDIA H100 80GB HBM3",
    "l40s": "NVIDIA L40S",
    "a40": "NVIDIA A40",
    "t4": "Tesla T4",
    "rtx_2080_ti": "NVIDIA GeForce RTX 2080 Ti",
    "mi210": "AMD Instinct MI210",
    "mi300x": "AMD Instinct MI300X",
}
GPU_TYPES_BY_NAME = {name: gpu_type for gpu_type, name in GPU_NAMES_BY_TYPE.items()}
GPU_TYPES_BY_FABRIC = {
    "pcie": ["l40s", "t4", "rtx_2080_ti", "a40"],
    "cube": ["v100"],
    "pairs": ["a40", "rtx_2080_ti"],
    "mesh": ["a100", "h100"],
    "switch": ["a100", "h100"],
}
FABRICS_BY_GPU_COUNT = {
    2: ["pcie", "pairs"],
    3: ["pcie", "pairs"],
    4: ["pcie", "pairs", "mesh"],
    8: ["pcie", "pairs", "cube", "switch"],
}
LANE_COUNTS_BY_GPU_TYPE = {"a100": 12, "h100": 18, "a40": 4}
CUBE_MESH = [
    NvLink(0, 1, 1),
    NvLink(0, 2, 1),
    NvLink(0, 3, 2),
    NvLink(0, 4, 2),
    NvLink(1, 2, 2),
    NvLink(1, 3, 1),
    NvLink(1, 5, 2),
    NvLink(2, 3, 2),
    NvLink(2, 6, 1),
    NvLink(3, 7, 1),
    NvLink(4, 5, 1),
    NvLink(4, 6, 1),
    NvLink(4, 7, 2),
    NvLink(5, 6, 2),
    NvLink(5, 7, 1),
    NvLink(6, 7, 2),
]
MIG_LAYOUTS = [
    [
        MigInstance("3g.40gb", 2),
        MigInstance("2g.20gb", 3),
        MigInstance("1g.10gb", 9),
        MigInstance("1g.10gb", 10),
    ],
    [MigInstance("3g.40gb", 1), MigInstance("3g.40gb", 2)],
    [MigInstance("1g.10gb", instance_id) for instance_id in range(7, 14)],
]


def generate_machine(rng: Random, use_mig: bool = False) -> Machine:
    machine = generate_cpu_topology(rng)
    gpu_count = rng.choice([1, 2, 4] if use_mig else [1, 2, 3, 4, 4, 4, 4, 8, 8, 8])
    numa_nodes = choose_numa_nodes(rng, gpu_count, machine.numa_node_count)
    minors = choose_minors(rng, gpu_count)
    fabric = "pcie"
    if not use_mig and gpu_count > 1:
        fabric = rng.choice(FABRICS_BY_GPU_COUNT[gpu_count])
    gpu_types = (
        ["a100"] * gpu_count if use_mig else choose_gpu_types(rng, gpu_count, fabric)
    )
    for gpu_type, numa_node, minor in zip(gpu_types, numa_nodes, minors, strict=True):
        machine.gpus.append(Gpu(GPU_NAMES_BY_TYPE[gpu_type], numa_node, minor))
    if use_mig:
        machine.gpus[0].mig = rng.choice(MIG_LAYOUTS)
        for gpu in machine.gpus[1:]:
            gpu.mig = rng.choice([*MIG_LAYOUTS, []])
    connect_gpus(machine, fabric, LANE_COUNTS_BY_GPU_TYPE.get(gpu_types[0], 2))
    machine.memory_mb = rng.choice([128, 256, 512, 1024]) * 1000 + 500
    return machine


def generate_cpu_topology(rng: Random) -> Machine:
    """Returns a machine that has no GPUs or memory yet."""
    sockets, numa = rng.choice(
        [(1, 1), (1, 2), (1, 4), (2, 1), (2, 1), (2, 1), (2, 1), (2, 2), (2, 4), (4, 1)]
    )
    threads = rng.choice([1, 2])
    core_counts = (4, 6, 8, 10, 12, 16, 24, 32, 48, 64)
    cores = rng.choice(
        [count for count in core_counts if count % numa == 0 and count >= 2 * numa]
    )
    numbering = rng.choice(
        [
            "linear",
            "linear",
            "interleaved" if numa == 1 and sockets > 1 else "linear",
            "adjacent" if threads > 1 else "linear",
        ]
    )
    machine = Machine(
        sockets, cores, threads, numa, memory_mb=0, numbering=numbering, gpus=[]
    )
    if machine.cores_per_numa_node in (16, 32) and numbering != "interleaved":
        machine.l3 = machine.cores_per_numa_node // 8  # as on EPYC
    return machine


def choose_numa_nodes(rng: Random, gpu_count: int, numa_node_count: int) -> list[int]:
    """Returns the NUMA node of each GPU."""
    balanced = [index * numa_node_count // gpu_count for index in range(gpu_count)]
    single_node = [rng.randrange(numa_node_count)] * gpu_count
    unbalanced = sorted(rng.choices(range(numa_node_count), k=gpu_count))
    return rng.choice(
        [balanced, balanced, balanced, balanced[::-1], single_node, unbalanced]
    )


def choose_minors(rng: Random, gpu_count: int) -> list[int]:
    """Returns the minor number of each GPU."""
    ascending = list(range(gpu_count))
    swapped = ascending
    if gpu_count % 2 == 0:
        swap_mask = 2 if gpu_count > 4 else 1
        swapped = [minor ^ swap_mask for minor in ascending]
    return rng.choice([ascending, ascending, ascending[::-1], swapped])


def choose_gpu_types(rng: Random, gpu_count: int, fabric: str) -> list[str]:
    """Returns the type of each GPU. Only PCIe machines mix two types."""
    first_type = rng.choice(GPU_TYPES_BY_FABRIC[fabric])
    second_type = first_type
    if fabric == "pcie" and gpu_count > 1 and rng.random() < 0.35:
        second_type = rng.choice(
            [name for name in ("l40s", "t4", "a40") if name != first_type]
        )
    first_count = gpu_count // 2
    return [first_type] * first_count + [second_type] * (gpu_count - first_count)


def connect_gpus(machine: Machine, fabric: str, lane_count: int) -> None:
    gpu_count = len(machine.gpus)
    match fabric:
        case "pairs":
            machine.nvlinks = [
                NvLink(index, index + 1, lane_count)
                for index in range(0, gpu_count - 1, 2)
            ]
        case "cube":
            machine.nvlinks = CUBE_MESH
        case "mesh":
            machine.nvlinks = [
                NvLink(index, peer, lane_count // 3)
                for index in range(gpu_count)
                for peer in range(index)
            ]
        case "switch":
            machine.nvswitch = lane_count
