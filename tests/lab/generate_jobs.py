"""Generates random job commands and scenarios."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from generate_clusters import ADVANCED_SUITES
from node_group import NodeGroup

SCENARIOS_PER_CASE = 6


def generate_scenario(rng: Random, suite: str, groups: list[NodeGroup]) -> list[str]:
    return interleave_cancellations(rng, lambda: generate_job(rng, suite, groups))


def interleave_cancellations(
    rng: Random, generate_command: Callable[[], str]
) -> list[str]:
    """Returns a few submissions, and `scancel` commands for some of them."""
    commands: list[str] = []
    active_jobs: list[int] = []
    job_count = rng.randint(2, 6)
    for job_number in range(1, job_count + 1):
        # Cancelling an older job fragments the free resources, as on a busy cluster.
        if len(active_jobs) > 1 and rng.random() < 0.25:
            cancelled_job = active_jobs.pop(rng.randrange(len(active_jobs) - 1))
            commands.append(f"scancel {cancelled_job}")
        commands.append(generate_command())
        active_jobs.append(job_number)
    return commands


def generate_job(rng: Random, suite: str, groups: list[NodeGroup]) -> str:
    group = rng.choice([group for group in groups if group.device_count])
    node_count = rng.choice(
        [1, 1, 1, min(2, group.node_count), rng.randint(1, group.node_count)]
    )
    gpus_per_node = choose_gpu_count(rng, group.device_count)
    return JobGenerator(rng, suite, group, node_count, gpus_per_node).generate_command()


def choose_gpu_count(rng: Random, device_count: int) -> int:
    """Returns a GPU count for one node, which occasionally exceeds `device_count`."""
    counts = [
        1,
        rng.randint(1, device_count),
        rng.randint(1, device_count),
        max(1, device_count // 2),
    ]
    counts.append(device_count + 1 if rng.random() < 0.15 else device_count)
    return rng.choice(counts)


@dataclass
class JobGenerator:
    """Chooses the options of a job of a given size. An empty string omits an option."""

    rng: Random
    suite: str
    group: NodeGroup
    node_count: int
    gpus_per_node: int

    @property
    def is_advanced(self) -> bool:
        return self.suite in ADVANCED_SUITES

    def generate_command(self) -> str:
        gres_option = self.choose_gres_option()
        allow_per_gpu = self.is_advanced and "gpu" in gres_option
        words = [
            "srun" if self.suite == "steps" else "salloc",
            gres_option,
            self.choose_size_options(gres_option, allow_per_gpu),
            self.choose_cpu_option(allow_per_gpu),
            self.choose_memory_option(allow_per_gpu),
        ]
        if self.is_advanced:
            if gres_option:
                words.append(self.choose_gres_flags())
            words.append(self.choose_placement_option())
        if self.suite == "steps" and gres_option:
            words.append(self.choose_gpu_binding())
        return " ".join(word for word in words if word)

    def choose_type_prefix(self) -> str:
        probability = 0.7 if self.suite == "sharing" else 0.3
        if self.group.is_typed and self.rng.random() < probability:
            return f"{self.rng.choice(self.group.device_types)}:"
        return ""

    def choose_gres_option(self) -> str:
        rng = self.rng
        group = self.group
        type_prefix = self.choose_type_prefix()
        even_total = self.gpus_per_node * self.node_count
        total = even_total + 1 if rng.random() < 0.2 else even_total
        per_node_option = f"--gpus-per-node={type_prefix}{self.gpus_per_node}"
        options = [f"--gres=gpu:{type_prefix}{self.gpus_per_node}"] * 4
        options += [f"--gpus={type_prefix}{total}"] * 4
        options += [per_node_option, ""]
        if self.is_advanced:
            options += [f"--gpus-per-task={type_prefix}{rng.choice([1, 1, 2])}"] * 4
            options.append(f"--gpus={type_prefix}{even_total} {per_node_option}")
            gpus_per_socket = max(1, self.gpus_per_node // group.socket_count)
            options.append(
                f"--gpus-per-socket={type_prefix}{gpus_per_socket} "
                f"--sockets-per-node={rng.randint(1, group.socket_count)}"
            )
        if group.shared_gres:
            counts = (
                [25, 50, 70, 100, 120]
                if group.shared_gres == "mps"
                else [1, 1, 2, 3, 4, 5]
            )
            options += [
                f"--gres={group.shared_gres}:{rng.choice(counts)}" for _ in range(20)
            ]
        return rng.choice(options)

    def choose_size_options(self, gres_option: str, allow_per_gpu: bool) -> str:
        """Chooses the options that set the node and task counts."""
        rng = self.rng
        gpu_count = self.gpus_per_node
        tasks_per_node = rng.choice(
            [1, 2, gpu_count, gpu_count, 2 * gpu_count, rng.randint(1, 8)]
        )
        nodes_option = f"-N{self.node_count}"
        tasks_option = f"-n{tasks_per_node * self.node_count}"
        with_task_count = [
            tasks_option,
            f"{nodes_option} {tasks_option}",
            f"{nodes_option} --ntasks-per-node={tasks_per_node}",
        ]
        options = ["", "", nodes_option, nodes_option, *with_task_count]
        if self.is_advanced:
            options += [
                f"-N1-{self.group.node_count}",
                f"--ntasks-per-node={tasks_per_node}",
                f"--ntasks-per-gpu={rng.choice([1, 2])}" if allow_per_gpu else "",
            ]
        if "per-task" in gres_option or self.suite == "steps":
            return rng.choice(with_task_count)
        return rng.choice(options)

    def choose_cpu_option(self, allow_per_gpu: bool) -> str:
        cpus_per_device = max(
            1, self.group.machine.cpu_count // self.group.device_count
        )
        cpus_per_socket = max(
            1, self.group.machine.cpu_count // self.group.socket_count
        )
        cpu_count = self.rng.choice(
            [1, 2, 3, 4, 4, 6, 8, cpus_per_device, cpus_per_socket]
        )
        per_gpu_option = ""
        if allow_per_gpu and self.rng.random() < 0.6:
            per_gpu_option = f"--cpus-per-gpu={cpu_count}"
        return self.rng.choice(["", f"-c{cpu_count}", per_gpu_option])

    def choose_memory_option(self, allow_per_gpu: bool) -> str:
        options = [""] * 6
        options.append(f"--mem={self.rng.choice([4, 32, 100])}G")
        options.append(f"--mem-per-cpu={self.rng.choice([500, 2000, 8000])}")
        # Sampled even when unused: the recorded seeds depend on this call.
        gigabytes_per_gpu = self.rng.choice([8, 30])
        if allow_per_gpu:
            options.append(f"--mem-per-gpu={gigabytes_per_gpu}G")
        return self.rng.choice(options)

    def choose_gres_flags(self) -> str:
        options = ["--gres-flags=enforce-binding"] * 3 + [
            "--gres-flags=disable-binding"
        ]
        return self.rng.choice([""] * 6 + options)

    def choose_placement_option(self) -> str:
        options = [
            "--exclusive",
            "--hint=nomultithread",
            "--threads-per-core=1",
            "-m block:block",
            "-m cyclic",
            f"-w {self.rng.choice(self.group.node_names)}",
            f"-x {self.rng.choice(self.group.node_names)}",
            f"-C f{self.group.prefix}",
            "-p first",
        ]
        return self.rng.choice([""] * 14 + options)

    def choose_gpu_binding(self) -> str:
        gpu_order = self.rng.sample(range(self.gpus_per_node), self.gpus_per_node)
        bindings = [
            "closest",
            "closest",
            "single:1",
            "single:2",
            "none",
            "per_task:1",
            f"map_gpu:{','.join(map(str, gpu_order))}",
            "mask_gpu:0x3,0x1",
        ]
        options = [f"--gpu-bind={binding}" for binding in bindings]
        return self.rng.choice([""] * 4 + options)
