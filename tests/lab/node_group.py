"""A group of identical nodes, and its correct configuration."""

from collections import Counter
from dataclasses import asdict, dataclass, field

from generate_machines import GPU_TYPES_BY_NAME
from machine import Gpu, Machine, format_ranges


@dataclass
class NodeGroup:
    prefix: str
    node_count: int
    machine: Machine
    is_typed: bool
    gres_style: str  # "autodetect", "full" (Cores= and Links=), "cores" or "bare"
    numa_as_socket: bool
    shared_gres: str = ""  # "shard" or "mps"
    # `Flags=` in gres.conf.
    gpu_flags: str = ""
    shared_gres_flags: str = ""
    detector: str = "nvml"
    chunk_settings_by_type: dict[str, str] = field(default_factory=dict)
    shards_per_gpu_by_type: dict[str, int] = field(default_factory=dict)

    @property
    def node_names(self) -> list[str]:
        return [f"{self.prefix}{number:02}" for number in range(1, self.node_count + 1)]

    @property
    def hostlist(self) -> str:
        if self.node_count == 1:
            return self.node_names[0]
        return f"{self.prefix}[01-{self.node_count:02}]"

    @property
    def socket_count(self) -> int:
        if self.numa_as_socket:
            return self.machine.numa_node_count
        return self.machine.sockets

    @property
    def device_types(self) -> list[str]:
        """The GRES type of each allocatable device: a whole GPU or a MIG instance."""
        types = []
        for gpu in self.machine.gpus:
            if gpu.mig:
                types += [instance.profile for instance in gpu.mig]
            else:
                types.append(GPU_TYPES_BY_NAME[gpu.name])
        return types

    @property
    def device_count(self) -> int:
        return len(self.device_types)

    @property
    def shared_gres_count(self) -> int:
        return self.device_count * (100 if self.shared_gres == "mps" else 4)

    def format_node_line(self) -> str:
        """Returns the group's line of slurm.conf."""
        machine = self.machine
        line = (
            f"NodeName={self.hostlist} Sockets={self.socket_count} "
            f"CoresPerSocket={machine.core_count // self.socket_count} "
            f"ThreadsPerCore={machine.threads} RealMemory={machine.memory_mb - 500}"
        )
        if not machine.gpus:
            return line
        if self.is_typed:
            gres = [
                f"gpu:{gres_type}:{count}"
                for gres_type, count in Counter(self.device_types).items()
            ]
        else:
            gres = [f"gpu:{self.device_count}"]
        if self.shared_gres:
            gres.append(f"{self.shared_gres}:{self.shared_gres_count}")
        if shard_counts := self.shards_per_gpu_by_type:
            total = sum(shard_counts.get(name, 0) for name in self.device_types)
            gres.append(f"shard:{total}")
        return f"{line} Gres={','.join(gres)}"

    def format_gres_lines(self) -> list[str]:
        """Returns the group's lines of gres.conf."""
        if not self.machine.gpus:
            return []
        if self.gres_style == "autodetect":
            entries = [f"AutoDetect={self.detector}", *self.format_flag_entries()]
            return [f"NodeName={self.hostlist} {entry}" for entry in entries]
        entries = []
        for index, gpu in enumerate(self.machine.gpus):
            entries += self.format_gpu_entries(index, gpu)
        if self.gpu_flags:
            entries = [f"{entry} Flags={self.gpu_flags}" for entry in entries]
        if self.shared_gres:
            entries.append(f"Name={self.shared_gres} Count={self.shared_gres_count}")
            if self.shared_gres_flags:
                entries[-1] += f" Flags={self.shared_gres_flags}"
        for gres_type, count in self.shards_per_gpu_by_type.items():
            entries.append(f"Name=shard Type={gres_type} Count={count}")
        return [f"NodeName={self.hostlist} {entry}" for entry in entries]

    def format_flag_entries(self) -> list[str]:
        """Returns the lines that give `gpu_flags` to the detected GPUs."""
        if not self.gpu_flags:
            return []
        if not self.is_typed:
            return [f"Name=gpu Count={self.device_count} Flags={self.gpu_flags}"]
        return [
            f"Name=gpu Type={gres_type} Count={count} Flags={self.gpu_flags}"
            for gres_type, count in Counter(self.device_types).items()
        ]

    def format_gpu_entries(self, gpu_index: int, gpu: Gpu) -> list[str]:
        cores = self.format_cores_setting(gpu)
        if gpu.mig:
            return [
                f"Name=gpu Type={instance.profile} "
                f"MultipleFiles={gpu.format_mig_files(instance)}{cores}"
                for instance in gpu.mig
            ]
        entry = "Name=gpu"
        if self.is_typed:
            entry += f" Type={GPU_TYPES_BY_NAME[gpu.name]}"
        entry += f" File={gpu.device_file}{cores}"
        if chunks := self.chunk_settings_by_type.get(GPU_TYPES_BY_NAME[gpu.name]):
            entry += f" {chunks}"
        elif self.gres_style == "full" and not self.machine.has_mig:
            entry += f" Links={self.machine.format_links(gpu_index)}"
        return [entry]

    def format_cores_setting(self, gpu: Gpu) -> str:
        if self.gres_style == "bare":
            return ""
        if self.numa_as_socket:
            return f" Cores={format_ranges(self.machine.get_numa_cores(gpu.numa))}"
        return f" Cores={format_ranges(self.machine.get_socket_cores(gpu))}"


def serialize_hardware(groups: list[NodeGroup]) -> list[dict]:
    """Returns the "hardware" value of a case."""
    return [
        {"nodes": group.node_names, "machine": asdict(group.machine)}
        for group in groups
    ]
