"""Generates the `config` suite: one node with at most one common fault."""

import re
from random import Random

from case_files import Files
from generate_clusters import generate_cluster
from machine import Machine, format_ranges
from mutation import GRES_CONF, SLURM_CONF, Mutation
from node_group import NodeGroup, serialize_hardware

CORE_RANGE = r"Cores=(\d+)-(\d+)"
WHOLE_FILE = r"(?s)\A.*\Z"

# Where Slurm accepts these faults the result can be correct, so no finding is required.
HARMLESS_PREFIXES = ("autodetect", "only-cpus", "half-socket", "l3-", "shares-")


def generate_config_case(rng: Random, release: str) -> dict:
    groups, files = generate_cluster(rng, "config", release)
    hardware = serialize_hardware(groups)
    if rng.random() < 0.15:
        return {"hardware": hardware, "files": files, "fault": None}
    fault, files = inject_fault(rng, groups[0], files)
    is_harmless = fault.startswith(HARMLESS_PREFIXES)
    if fault == "type-only-in-gres-conf" and groups[0].gres_style == "autodetect":
        is_harmless = True
    if "SlurmdParameters" not in files[SLURM_CONF] and rng.random() < 0.08:
        files[SLURM_CONF] += "SlurmdParameters=config_overrides\n"
        is_harmless = True
    return {
        "hardware": hardware,
        "files": files,
        "fault": fault,
        "harmless": is_harmless,
    }


def inject_fault(rng: Random, group: NodeGroup, files: Files) -> tuple[str, Files]:
    """Applies a random fault, and returns its name and the edited files."""
    faults = [
        *list_affinity_faults(group.machine),
        *list_device_faults(group),
        *list_gres_count_faults(),
        *list_node_resource_faults(group.machine),
        *list_socket_faults(group),
        *list_shared_gres_faults(group),
        Mutation(
            "autodetect-beside-lines", GRES_CONF, r"\A(?=.*File=)", "AutoDetect=nvml\n"
        ),
    ]
    rng.shuffle(faults)
    for fault in faults:
        if edited_files := fault.apply_to(files):
            return fault.name, edited_files
    raise AssertionError(f"no fault applies to {group.hostlist}")


def list_affinity_faults(machine: Machine) -> list[Mutation]:
    def use_os_cpu_ids(match: re.Match) -> str:
        cores = range(int(match[1]), int(match[2]) + 1)
        return f"Cores={format_ranges(machine.list_os_cpus(cores))}"

    def shift_by_one_socket(match: re.Match) -> str:
        first = (int(match[1]) + machine.cores) % machine.core_count
        last = (int(match[2]) + machine.cores) % machine.core_count
        return f"Cores={first}-{last}"

    def halve_range(match: re.Match) -> str:
        return f"Cores={match[1]}-{(int(match[1]) + int(match[2])) // 2}"

    def reverse_links(match: re.Match) -> str:
        return "Links=" + ",".join(reversed(match[1].split(",")))

    return [
        Mutation("os-cpu-ids-in-cores", GRES_CONF, CORE_RANGE, use_os_cpu_ids),
        Mutation("cores-of-other-socket", GRES_CONF, CORE_RANGE, shift_by_one_socket),
        Mutation("half-socket-cores", GRES_CONF, CORE_RANGE, halve_range),
        Mutation(
            "cores-out-of-range",
            GRES_CONF,
            CORE_RANGE,
            f"Cores=0-{machine.cpu_count + 3}",
        ),
        Mutation("links-reversed", GRES_CONF, r"Links=(\S+)", reverse_links),
        Mutation("links-too-short", GRES_CONF, r"(Links=\S+),-?\d+", r"\1"),
        Mutation("links-without-self", GRES_CONF, r"(?<=[=,])-1", "0"),
    ]


def list_device_faults(group: NodeGroup) -> list[Mutation]:
    return [
        Mutation("line-missing", GRES_CONF, r"\A.*File=.*\n", ""),
        Mutation("line-twice", GRES_CONF, r"\A(.*File=.*\n)", r"\1\1"),
        Mutation("file-missing", GRES_CONF, r"File=\S+", "Count=1"),
        Mutation("count-disagrees-with-file", GRES_CONF, r"File=", "Count=2 File="),
        Mutation("type-only-in-slurm-conf", GRES_CONF, r" Type=\S+", ""),
        Mutation(
            "type-only-in-gres-conf",
            SLURM_CONF,
            r"Gres=gpu:\w+:\S+",
            f"Gres=gpu:{group.device_count}",
        ),
        Mutation(
            "type-differs",
            SLURM_CONF,
            f"gpu:{group.device_types[0]}:",
            "gpu:tesla_k80:",
        ),
        Mutation("gres-conf-empty", GRES_CONF, WHOLE_FILE, ""),
        Mutation(
            "gres-conf-names-other-node", GRES_CONF, r"NodeName=\S+", "NodeName=other01"
        ),
        Mutation("unknown-key", GRES_CONF, r"Name=gpu", "Name=gpu Socket=0"),
    ]


def list_gres_count_faults() -> list[Mutation]:
    return [
        Mutation(
            "more-in-slurm-conf",
            SLURM_CONF,
            r"(Gres=gpu:(?:\w+:)?)(\d+)(?=[ ,])",
            lambda match: f"{match[1]}{int(match[2]) + 1}",
        ),
        Mutation(
            "fewer-in-slurm-conf",
            SLURM_CONF,
            r"(Gres=gpu:(?:\w+:)?)([2-9])(?=[ ,])",
            lambda match: f"{match[1]}{int(match[2]) - 1}",
        ),
        Mutation("gres-not-on-node-line", SLURM_CONF, r" Gres=\S+", ""),
        Mutation("grestypes-missing", SLURM_CONF, r"GresTypes=.*\n", ""),
    ]


def list_node_resource_faults(machine: Machine) -> list[Mutation]:
    return [
        Mutation(
            "too-many-cores",
            SLURM_CONF,
            r"CoresPerSocket=(\d+)",
            lambda match: f"CoresPerSocket={int(match[1]) * 2}",
        ),
        Mutation(
            "too-much-memory",
            SLURM_CONF,
            r"RealMemory=\d+",
            f"RealMemory={machine.memory_mb + 4000}",
        ),
        Mutation(
            "threads-counted-as-cores",
            SLURM_CONF,
            r"CoresPerSocket=(\d+) ThreadsPerCore=2",
            lambda match: f"CoresPerSocket={int(match[1]) * 2} ThreadsPerCore=1",
        ),
        Mutation(
            "only-cpus-given",
            SLURM_CONF,
            r"Sockets=\d+ CoresPerSocket=\d+ ThreadsPerCore=\d+",
            f"CPUs={machine.cpu_count}",
        ),
    ]


def list_socket_faults(group: NodeGroup) -> list[Mutation]:
    machine = group.machine
    l3_setting = "SlurmdParameters=l3cache_as_socket\n"
    cores_per_cache = machine.core_count // machine.l3_cache_count
    l3_topology = f"Sockets={machine.l3_cache_count} CoresPerSocket={cores_per_cache}"
    return [
        Mutation(
            "numa-as-socket-forgotten",
            SLURM_CONF,
            r"SlurmdParameters=.*\n",
            "",
            is_applicable=machine.numa > 1,
        ),
        Mutation(
            "autodetect-on-sub-socket-numa",
            GRES_CONF,
            WHOLE_FILE,
            "AutoDetect=nvml\n",
            is_applicable=machine.numa > 1 and not group.numa_as_socket,
        ),
        Mutation(
            "l3-as-socket-added",
            SLURM_CONF,
            r"\A",
            l3_setting,
            is_applicable=not group.numa_as_socket,
        ),
        Mutation(
            "l3-as-socket-with-node-line",
            SLURM_CONF,
            r"^(NodeName=\S+) Sockets=\d+ CoresPerSocket=\d+",
            rf"{l3_setting}\1 {l3_topology}",
            is_applicable=not group.numa_as_socket,
        ),
    ]


def list_shared_gres_faults(group: NodeGroup) -> list[Mutation]:
    return [
        Mutation("shares-not-in-gres-conf", GRES_CONF, r"^.*Name=(shard|mps) .*\n", ""),
        Mutation(
            "shares-differ",
            SLURM_CONF,
            r"(shard|mps):\d+",
            rf"\g<1>:{group.shared_gres_count * 2}",
        ),
    ]
