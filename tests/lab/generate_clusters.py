"""Generates random clusters with a correct configuration."""

from random import Random

from case_files import Files, join_lines
from generate_machines import generate_machine
from machine import Machine
from node_group import NodeGroup

# The suites that use the less common settings and job options.
ADVANCED_SUITES = ("advanced", "steps")
# The first release with numa_node_as_socket and a shard plugin. A seed has one case for
# earlier releases, and another for this and all later ones.
BASELINE_RELEASE = "22.05"


def generate_cluster(
    rng: Random, suite: str, release: str = BASELINE_RELEASE
) -> tuple[list[NodeGroup], Files]:
    groups = generate_node_groups(rng, suite, release)
    files = {
        "slurm.conf": generate_slurm_conf(rng, groups, suite in ADVANCED_SUITES),
        "gres.conf": format_gres_conf(groups),
    }
    return groups, files


def format_gres_conf(groups: list[NodeGroup]) -> str:
    return join_lines(line for group in groups for line in group.format_gres_lines())


def generate_node_groups(
    rng: Random, suite: str, release: str = BASELINE_RELEASE
) -> list[NodeGroup]:
    numa_as_socket = rng.random() < 0.25 and release >= BASELINE_RELEASE
    sharing_mode = ""
    if suite == "sharing" or (suite == "config" and rng.random() < 0.25):
        sharing_mode = rng.choice(["shard", "shard", "mps", "mig"])
    # Without its plugin, `shard` is a plain count: jobs run, but `check` warns of it.
    if suite == "config" and sharing_mode == "shard" and release < BASELINE_RELEASE:
        sharing_mode = "mps"
    use_mig = sharing_mode == "mig"
    shared_gres = "" if use_mig else sharing_mode
    group_count = 1 if suite == "config" else rng.choice([1, 1, 2, 2, 3])

    groups = []
    for prefix in ["ga", "gb", "gc"][:group_count]:
        machine = generate_machine(rng, use_mig)
        has_mixed_gpus = len({gpu.name for gpu in machine.gpus}) > 1
        is_typed = rng.random() < 0.7 or use_mig or has_mixed_gpus
        node_count = 1 if suite == "config" else rng.randint(1, 4)
        gres_styles = ["full", "full", "cores", "bare"]
        # NVML reports affinity by NUMA node, and 24.11 rejects less than a socket.
        if machine.numa == 1 or numa_as_socket:
            gres_styles += ["autodetect"] * 3
        gres_style = rng.choice(gres_styles)
        groups.append(
            NodeGroup(
                prefix,
                node_count,
                machine,
                is_typed,
                gres_style,
                numa_as_socket,
                shared_gres,
            )
        )
    if suite == "advanced" and rng.random() < 0.3:
        groups.append(create_cpu_only_group(numa_as_socket))
    return groups


def create_cpu_only_group(numa_as_socket: bool) -> NodeGroup:
    machine = Machine(
        sockets=2,
        cores=8,
        threads=2,
        numa=1,
        memory_mb=128500,
        numbering="linear",
        gpus=[],
    )
    return NodeGroup(
        prefix="cpu",
        node_count=2,
        machine=machine,
        is_typed=False,
        gres_style="bare",
        numa_as_socket=numa_as_socket,
    )


def generate_slurm_conf(rng: Random, groups: list[NodeGroup], is_advanced: bool) -> str:
    first_group = groups[0]
    gres_types = f"gpu,{first_group.shared_gres}" if first_group.shared_gres else "gpu"
    select_parameters = rng.choice(
        ["CR_Core_Memory"] * 5 + ["CR_Core", "CR_CPU_Memory"]
    )
    if is_advanced:
        select_flags = [
            ",CR_CORE_DEFAULT_DIST_BLOCK",
            ",CR_ONE_TASK_PER_CORE",
            ",CR_Pack_Nodes",
            ",CR_LLN",
        ]
        select_parameters += rng.choice([""] * 6 + select_flags)
    lines = [
        f"GresTypes={gres_types}",
        "SelectType=select/cons_tres",
        f"SelectTypeParameters={select_parameters}",
        "TaskPlugin=task/affinity",
        f"DefMemPerCPU={rng.choice([200, 400])}",
    ]
    if first_group.numa_as_socket:
        lines.append("SlurmdParameters=numa_node_as_socket")
    for group in groups:
        node_line = f"{group.format_node_line()} Features=f{group.prefix}"
        if is_advanced and rng.random() < 0.4:
            node_line += f" Weight={rng.choice([1, 10, 100])}"
        lines.append(node_line)
    partition_line = "PartitionName=all Nodes=ALL Default=YES"
    if is_advanced:
        gpu_defaults = [" DefCpuPerGPU=2", " DefCpuPerGPU=4", " DefMemPerGPU=8000"]
        partition_line += rng.choice([""] * 5 + gpu_defaults)
    lines += [partition_line, f"PartitionName=first Nodes={first_group.hostlist}"]
    return join_lines(lines)
