"""Generates the input of the replay benchmark: a cluster, a month of sacct, and a change."""

import heapq
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random
from typing import NamedTuple

from case_files import CLUSTER_IDENTITY, Files, join_lines

NODE_COUNT = 2000
JOB_COUNT = 100_000
FIRST_START_TIME = 1_798_761_600
MEAN_START_INTERVAL_SECONDS = 26
MEAN_DURATION_SECONDS = 90_000
DEFAULT_CPUS_PER_GPU = 4
DEFAULT_MEMORY_PER_CPU_MB = 3000
MAX_PLACEMENT_ATTEMPTS = 60
SACCT_HEADER = "JobID|Partition|Start|End|NodeList|ReqTRES|AllocTRES"


class Resources(NamedTuple):
    gpu_count: int
    cpu_count: int
    memory_mb: int


NODE_SIZES = {
    "a40": Resources(4, 32, 256_000),
    "a100": Resources(4, 64, 512_000),
    "h100": Resources(8, 96, 1_024_000),
    "l40s": Resources(8, 128, 768_000),
}
NODES_PER_TYPE = NODE_COUNT // len(NODE_SIZES)


@dataclass
class Node:
    name: str
    free: Resources

    def has_free(self, share: Resources) -> bool:
        return all(map(int.__le__, share, self.free))

    def add_free(self, share: Resources, sign: int) -> None:
        pairs = zip(self.free, share, strict=True)
        self.free = Resources(*(free + sign * amount for free, amount in pairs))


def generate_replay_files() -> Files:
    return {
        "slurm.conf": format_slurm_conf(DEFAULT_CPUS_PER_GPU, ""),
        "gres.conf": format_gres_conf(),
        "sacct.txt": join_lines([SACCT_HEADER, *generate_rows(Random("replay"))]),
    }


def format_changed_slurm_conf() -> str:
    return format_slurm_conf(2 * DEFAULT_CPUS_PER_GPU, " MaxCPUsPerNode=24")


def format_hostlist(gpu_type: str) -> str:
    return f"{gpu_type}-[001-{NODES_PER_TYPE}]"


def format_slurm_conf(cpus_per_gpu: int, cpu_partition_settings: str) -> str:
    lines = ["GresTypes=gpu", f"DefMemPerCPU={DEFAULT_MEMORY_PER_CPU_MB}"]
    for gpu_type, size in NODE_SIZES.items():
        lines.append(
            f"NodeName={format_hostlist(gpu_type)} Sockets=2 "
            f"CoresPerSocket={size.cpu_count // 2} RealMemory={size.memory_mb} "
            f"Gres=gpu:{gpu_type}:{size.gpu_count}"
        )
    lines += [
        f"PartitionName=gpu Nodes=ALL Default=YES DefCpuPerGPU={cpus_per_gpu}",
        f"PartitionName=cpu Nodes=ALL{cpu_partition_settings}",
    ]
    return CLUSTER_IDENTITY + join_lines(lines)


def format_gres_conf() -> str:
    def format_half(count: int, half: int) -> str:
        return f"{half * count // 2}-{(half + 1) * count // 2 - 1}"

    return join_lines(
        f"NodeName={format_hostlist(gpu_type)} Name=gpu Type={gpu_type} "
        f"File=/dev/nvidia[{format_half(size.gpu_count, socket)}] "
        f"Cores={format_half(size.cpu_count, socket)}"
        for gpu_type, size in NODE_SIZES.items()
        for socket in (0, 1)
    )


def generate_rows(rng: Random) -> list[str]:
    """Starts each job on random nodes that have room for it, and drops it otherwise."""
    nodes_by_type = {
        gpu_type: [
            Node(f"{gpu_type}-{number:03}", size)
            for number in range(1, NODES_PER_TYPE + 1)
        ]
        for gpu_type, size in NODE_SIZES.items()
    }
    running: list[tuple[int, int, list[Node], Resources]] = []
    rows: list[str] = []
    now = FIRST_START_TIME
    while len(rows) < JOB_COUNT:
        now += round(rng.expovariate(1 / MEAN_START_INTERVAL_SECONDS))
        while running and running[0][0] <= now:
            _, _, nodes, share = heapq.heappop(running)
            for node in nodes:
                node.add_free(share, 1)
        gpu_type = rng.choice(list(NODE_SIZES))
        share, requested_cpu_count = choose_share(rng, NODE_SIZES[gpu_type])
        node_count = rng.choice([1] * 17 + [2, 2, 4])
        candidates = rng.sample(nodes_by_type[gpu_type], MAX_PLACEMENT_ATTEMPTS)
        nodes = [node for node in candidates if node.has_free(share)][:node_count]
        if len(nodes) < node_count:
            continue
        for node in nodes:
            node.add_free(share, -1)
        duration = min(rng.expovariate(1 / MEAN_DURATION_SECONDS), 3 * 86_400)
        end_time = now + 1 + round(duration)
        heapq.heappush(running, (end_time, len(rows), nodes, share))
        request = share._replace(cpu_count=requested_cpu_count)
        cells = [
            str(len(rows) + 1),
            "gpu" if share.gpu_count else "cpu",
            format_time(now),
            format_time(end_time),
            ",".join(node.name for node in nodes),
            format_tres(request, gpu_type, node_count),
            format_tres(share, gpu_type, node_count),
        ]
        rows.append("|".join(cells))
    return rows


def choose_share(rng: Random, size: Resources) -> tuple[Resources, int]:
    """Returns what a job holds on each node, and the CPUs that its options request."""
    gpu_count = rng.choice([0, 0, 1, 1, 1, 1, 1, 2, 2, 4, size.gpu_count])
    cpu_count = rng.choice([1, 2, 4, 4, 6, 8, 8, 12, 16, 24, 32])
    requested_cpu_count = cpu_count
    if gpu_count and rng.random() < 0.4:
        cpu_count, requested_cpu_count = gpu_count * DEFAULT_CPUS_PER_GPU, 1
    stated_memory_mb = rng.choice([rng.randint(1, 200), 16, 32, 64, 128]) * 1024
    memory_mb = rng.choice([cpu_count * DEFAULT_MEMORY_PER_CPU_MB, stated_memory_mb])
    return Resources(gpu_count, cpu_count, memory_mb), requested_cpu_count


def format_time(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S")


def format_tres(share: Resources, gpu_type: str, node_count: int) -> str:
    gpu_count, cpu_count, memory_mb = (amount * node_count for amount in share)
    gpus = f"gres/gpu:{gpu_type}={gpu_count},gres/gpu={gpu_count}," if gpu_count else ""
    return (
        f"billing={cpu_count},cpu={cpu_count},{gpus}mem={memory_mb}M,node={node_count}"
    )
