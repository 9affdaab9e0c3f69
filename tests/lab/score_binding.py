"""Runs the commands of `gresmap bind` on real Slurm, and checks each task's binding."""

import re
from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from case_runner import run_case
from comparison import Comparison
from generate_cases import generate_case
from gresmap_cli import Gresmap
from machine import Gpu, Machine, format_uuid

SOURCE_SUITES = ["basic", "advanced", "sharing", "production-binding", "restricted"]
# The lab's tasks are processes of one host.
MAX_TASKS_PER_NODE = 16
MAX_NODE_COUNT = 3


class Goal(NamedTuple):
    machine: Machine
    first_node: str
    node_count: int
    tasks_per_gpu: int
    is_script: bool

    def format_options(self) -> list[str]:
        return [
            f"--like={self.first_node}",
            f"--nodes={self.node_count}",
            f"--tasks-per-gpu={self.tasks_per_gpu}",
            *(["--script"] if self.is_script else []),
        ]


def generate_binding_case(seed: int, releases: list[str]) -> dict:
    return generate_case(SOURCE_SUITES[seed % len(SOURCE_SUITES)], seed, releases)


def score_binding(gresmap: Gresmap, case: dict) -> Iterator[Comparison]:
    """The outcome is that the tasks start. Exact is that they meet the goal."""
    goals = list(generate_goals(case))
    outputs = [
        gresmap.run_on_case("bind", case, *goal.format_options()) for goal in goals
    ]
    scenarios = [[format_job(output)] for output in outputs if "command" in output]
    slurm_result = run_case(case | {"scenarios": scenarios}, gresmap.release)
    if slurm_result["controller"] != "up":  # The generated settings conflict.
        return
    jobs = iter(slurm_result.get("scenarios", []))
    for goal, output in zip(goals, outputs, strict=True):
        job: dict = next(jobs, [{}])[0] if "command" in output else {}
        tasks = job.get("steps", [job])[0].get("tasks", [])
        fault = find_fault(goal, tasks, output)
        yield Comparison(
            " ".join([case["id"], *goal.format_options()]),
            bool(tasks),
            not fault,
            fault,
            {"gresmap": output, "slurm": job},
            has_caveat=bool(output.get("shortfalls")) or "command" not in output,
        )


def generate_goals(case: dict) -> Iterator[Goal]:
    """Yields only goals that the case allows.

    Each NUMA node has a core for each of its tasks, and the node count is within the
    default partition's MaxNodes.
    """
    rng = Random(case["id"])
    max_node_count = find_max_node_count(case["files"]["slurm.conf"])
    for group in case["hardware"]:
        machine = Machine(**group["machine"])
        counts = Counter(gpu.numa for gpu in list_device_parents(machine))
        for tasks_per_gpu in (1, rng.choice([2, 3, 4])):
            max_task_count = max(counts.values(), default=0) * tasks_per_gpu
            if not 0 < max_task_count <= machine.cores_per_numa_node:
                continue
            if counts.total() * tasks_per_gpu <= MAX_TASKS_PER_NODE:
                node_count = rng.randint(1, min(MAX_NODE_COUNT, len(group["nodes"])))
                node_count = min(node_count, max_node_count)
                is_script = rng.random() < 0.3
                yield Goal(
                    machine, group["nodes"][0], node_count, tasks_per_gpu, is_script
                )


def find_max_node_count(slurm_conf: str) -> int:
    for line in slurm_conf.splitlines():
        if "Default=YES" in line and (match := re.search(r"\bMaxNodes=(\d+)", line)):
            return int(match[1])
    return MAX_NODE_COUNT


def list_device_parents(machine: Machine) -> list[Gpu]:
    """Returns the GPU of each whole GPU or MIG instance."""
    return [gpu for gpu in machine.gpus for _ in range(max(1, len(gpu.mig)))]


def format_job(output: dict) -> str:
    if output["script"]:
        return "sbatch\n" + output["script"].replace("./program", "./app")
    return output["command"]


def find_fault(goal: Goal, tasks: list[dict], output: dict) -> str:
    """Returns the first way in which `tasks` miss `goal`, or an empty string."""
    device_count = len(list_device_parents(goal.machine))
    task_counts = Counter(
        (task["node"], task["cuda_visible_devices"]) for task in tasks
    )
    if len(task_counts) != goal.node_count * device_count:
        return f"the tasks have {len(task_counts)} different GPU lists"
    if set(task_counts.values()) != {goal.tasks_per_gpu}:
        return "the GPUs have unequal numbers of tasks"
    used_cores: set[tuple[str, int]] = set()
    for rank, task in enumerate(tasks):
        gpu = find_gpu(goal.machine, task["cuda_visible_devices"])
        cores = find_cores(goal.machine, task["os_cpus"])
        if gpu is None or not cores:
            return f"rank {rank} is not bound"
        if not cores <= set(goal.machine.get_numa_cores(gpu.numa)):
            return f"rank {rank} has a core outside the NUMA node of its GPU"
        node_cores = {(task["node"], core) for core in cores}
        if node_cores & used_cores:
            return f"rank {rank} shares a core"
        used_cores |= node_cores
    predicted_cpus = [rank["os_cpus"] for rank in output["ranks"]]
    node_tasks = [task for task in tasks if task["node"] == output["node"]]
    if predicted_cpus != [task["os_cpus"] for task in node_tasks]:
        return "the tasks have other CPUs than gresmap lists"
    return ""


def find_gpu(machine: Machine, name: str) -> Gpu | None:
    """Returns the GPU of the one number or UUID in CUDA_VISIBLE_DEVICES."""
    if name.isdigit():
        return list_device_parents(machine)[int(name)]
    for index, gpu in enumerate(machine.gpus):
        instance_ids = [0, *(instance.instance_id for instance in gpu.mig)]
        if name in (format_uuid(index, instance_id) for instance_id in instance_ids):
            return gpu
    return None


def find_cores(machine: Machine, cpu_list: str) -> set[int]:
    cpus: set[int] = set()
    for first, last in re.findall(r"(\d+)(?:-(\d+))?", cpu_list):
        cpus.update(range(int(first), int(last or first) + 1))
    return {
        core
        for core in range(machine.core_count)
        if cpus.intersection(machine.list_os_cpus([core]))
    }
