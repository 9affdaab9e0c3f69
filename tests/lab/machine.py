"""The model of a simulated GPU server. Its field names are keys in the recordings."""

import hashlib
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


def format_ranges(ids: Iterable[int]) -> str:
    """Formats [0, 1, 2, 8] as "0-2,8"."""
    runs: list[list[int]] = []
    for value in sorted(ids):
        if runs and runs[-1][-1] == value - 1:
            runs[-1].append(value)
        else:
            runs.append([value])
    return ",".join(
        f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs
    )


def compute_mig_minor(gpu_minor: int, instance_id: int) -> int:
    """Returns the nvidia-caps minor number of a GPU instance.

    Its first compute instance has the next number.
    """
    return 3 + gpu_minor * 135 + instance_id * 9


def format_bus_id(gpu_index: int) -> str:
    return f"00000000:{7 + gpu_index * 14:02X}:00.0"


def format_pci_address(gpu_index: int) -> str:
    """Returns the bus id as the kernel prints it."""
    return format_bus_id(gpu_index)[4:].lower()


def format_uuid(gpu_index: int, instance_id: int = 0) -> str:
    """Returns the UUID of a GPU, or of its MIG instance if `instance_id` is not 0."""
    prefix = "MIG" if instance_id else "GPU"
    digest = hashlib.md5(f"{gpu_index}.{instance_id}".encode()).hexdigest()
    return f"{prefix}-{uuid.UUID(digest)}"


class MigInstance(NamedTuple):
    profile: str
    instance_id: int


class NvLink(NamedTuple):
    first_gpu: int
    second_gpu: int
    lane_count: int


@dataclass
class Gpu:
    name: str
    numa: int
    minor: int
    mig: list[MigInstance] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.mig = [MigInstance(*instance) for instance in self.mig]

    @property
    def is_amd(self) -> bool:
        return self.name.startswith("AMD")

    @property
    def card(self) -> int:
        """The N of an AMD GPU's /dev/dri/cardN. The console adapter has card0."""
        return self.minor - 127

    @property
    def device_file(self) -> str:
        if self.is_amd:
            return f"/dev/dri/renderD{self.minor}"
        return f"/dev/nvidia{self.minor}"

    def format_mig_files(self, instance: MigInstance) -> str:
        """Returns the MultipleFiles= value of `instance`."""
        minor = compute_mig_minor(self.minor, instance.instance_id)
        prefix = "/dev/nvidia-caps/nvidia-cap"
        return f"{self.device_file},{prefix}{minor},{prefix}{minor + 1}"


@dataclass
class Machine:
    sockets: int
    cores: int  # per socket
    threads: int  # per core
    numa: int  # NUMA nodes per socket
    memory_mb: int
    # The order of OS CPU ids: "linear", "interleaved" (alternating between sockets)
    # or "adjacent" (the threads of a core are consecutive).
    numbering: str
    gpus: list[Gpu]  # in PCI bus order
    nvlinks: list[NvLink] = field(default_factory=list)
    nvswitch: int = 0  # lanes from each GPU to the switches
    l3: int = 1  # L3 caches per NUMA node
    nics: list[int] = field(default_factory=list)  # the NUMA node of each

    def __post_init__(self) -> None:
        """Converts the nested values of a machine that was read from JSON."""
        self.gpus = [gpu if isinstance(gpu, Gpu) else Gpu(**gpu) for gpu in self.gpus]
        self.nvlinks = [NvLink(*link) for link in self.nvlinks]

    @property
    def core_count(self) -> int:
        return self.sockets * self.cores

    @property
    def cpu_count(self) -> int:
        return self.core_count * self.threads

    @property
    def numa_node_count(self) -> int:
        return self.sockets * self.numa

    @property
    def l3_cache_count(self) -> int:
        return self.numa_node_count * self.l3

    @property
    def cores_per_numa_node(self) -> int:
        return self.cores // self.numa

    @property
    def has_mig(self) -> bool:
        return any(gpu.mig for gpu in self.gpus)

    @property
    def has_amd_gpus(self) -> bool:
        return any(gpu.is_amd for gpu in self.gpus)

    def format_gpu_uuid(self, gpu_index: int) -> str:
        gpu_uuid = format_uuid(gpu_index)
        if self.gpus[gpu_index].is_amd:
            return "GPU-" + gpu_uuid.replace("-", "")[-16:]
        return gpu_uuid

    def get_os_cpu(self, core: int, thread: int) -> int:
        if self.numbering == "adjacent":
            return core * self.threads + thread
        if self.numbering == "interleaved":
            socket, core_in_socket = divmod(core, self.cores)
            core = core_in_socket * self.sockets + socket
        return core + thread * self.core_count

    def list_os_cpus(self, cores: Iterable[int]) -> list[int]:
        return [
            self.get_os_cpu(core, thread)
            for core in cores
            for thread in range(self.threads)
        ]

    def list_numa_cpus(self, numa_node: int) -> list[int]:
        return self.list_os_cpus(self.get_numa_cores(numa_node))

    def get_numa_cores(self, numa_node: int) -> range:
        start = numa_node * self.cores_per_numa_node
        return range(start, start + self.cores_per_numa_node)

    def get_socket_cores(self, gpu: Gpu) -> range:
        socket = gpu.numa // self.numa
        return range(socket * self.cores, (socket + 1) * self.cores)

    def count_lanes(self, first_gpu: int, second_gpu: int) -> int:
        return sum(
            link.lane_count
            for link in self.nvlinks
            if {link.first_gpu, link.second_gpu} == {first_gpu, second_gpu}
        )

    def format_links(self, gpu_index: int) -> str:
        """Returns the Links= value of the GPU at `gpu_index`."""
        lane_counts = [
            self.count_lanes(gpu_index, peer) for peer in range(len(self.gpus))
        ]
        lane_counts[gpu_index] = -1
        return ",".join(map(str, lane_counts))

    def list_device_files(self) -> list[str]:
        """Returns the paths of all GPU, MIG and NIC device files, relative to /dev."""
        paths = {f"/dev/infiniband/uverbs{index}" for index in range(len(self.nics))}
        for gpu in self.gpus:
            paths.add(gpu.device_file)
            if gpu.is_amd:
                paths.add(f"/dev/dri/card{gpu.card}")
            for instance in gpu.mig:
                paths.update(gpu.format_mig_files(instance).split(","))
        return sorted(path.removeprefix("/dev/") for path in paths)

    def remove_gpu(self, gpu_index: int) -> Gpu:
        """Removes a GPU and its NVLinks, and renumbers the other links."""

        def renumber_gpu(index: int) -> int:
            return index - 1 if index > gpu_index else index

        self.nvlinks = [
            NvLink(renumber_gpu(first_gpu), renumber_gpu(second_gpu), lane_count)
            for first_gpu, second_gpu, lane_count in self.nvlinks
            if gpu_index not in (first_gpu, second_gpu)
        ]
        return self.gpus.pop(gpu_index)
