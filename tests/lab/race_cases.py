"""Generates the large clusters on which gresmap is timed against slurmctld."""

from collections.abc import Callable
from random import Random

from case_files import join_lines
from generate_cases import generate_large_case

NODES_PER_BLOCK = 18
BINDING_OPTIONS = [
    "",
    "--gres-flags=enforce-binding",
    "--gres-flags=disable-binding",
    "--hint=nomultithread",
    "--distribution=block:block",
    "--threads-per-core=1",
]
PRODUCTION_SETTINGS = [
    "TaskPlugin=task/affinity",
    "DefCpuPerGPU=2",
    "EnforcePartLimits=ALL",
    "PartitionName=short Nodes=ALL MaxTime=60 MaxNodes=8 PriorityTier=2",
]


def generate_production_race(node_count: int, job_count: int) -> dict:
    """Has defaults per GPU, two partitions, and jobs with binding options."""
    case = generate_large_case(node_count, job_count, suite="advanced")
    files = case["files"]
    files["slurm.conf"] = files["slurm.conf"].replace(
        "CR_Core_Memory", "CR_Core_Memory,CR_CORE_DEFAULT_DIST_BLOCK"
    ) + join_lines(PRODUCTION_SETTINGS)
    rng = Random("production race")
    commands = []
    for command in case["scenarios"][0]:
        program, _, options = command.partition(" ")
        partition_option = rng.choice(["", "--partition=short --time=30"])
        words = [program, partition_option, rng.choice(BINDING_OPTIONS), options]
        commands.append(" ".join(word for word in words if word))
    return case | {"scenarios": [commands]}


def generate_block_race(node_count: int, job_count: int) -> dict:
    case = generate_large_case(node_count, job_count)
    names = [name for group in case["hardware"] for name in group["nodes"]]
    lines: list[str] = []
    for start in range(0, len(names), NODES_PER_BLOCK):
        hostlist = ",".join(names[start : start + NODES_PER_BLOCK])
        lines.append(f"BlockName=rack{len(lines)} Nodes={hostlist}")
    lines.append(f"BlockSizes={NODES_PER_BLOCK}")
    case["files"]["slurm.conf"] += "TopologyPlugin=topology/block\n"
    case["files"]["topology.conf"] = join_lines(lines)
    return case


RACE_GENERATORS: dict[str, Callable[[int, int], dict]] = {
    "basic": generate_large_case,
    "production": generate_production_race,
    "block": generate_block_race,
}
