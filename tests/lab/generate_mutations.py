"""Generates the `slips` suite: one node with a rarer fault than those of `config`."""

import itertools
from random import Random

from generate_clusters import generate_cluster
from mutation import GRES_CONF, SLURM_CONF, Mutation
from node_group import NodeGroup, serialize_hardware

# Some releases accept these mutations, and the result is then correct.
HARMLESS_PREFIXES = (
    "newer-setting",
    "select-type-left-out",
    "other-flags",
    "type-in-upper",
    "name-in-upper",
    "first-line",
)


def generate_mutation_case(rng: Random, seed: int) -> dict:
    """Selects a mutation by `seed`, and generates nodes until it applies to one."""
    while True:
        groups, files = generate_cluster(rng, "config")
        mutations = generate_mutations(groups[0])
        mutation = mutations[seed % len(mutations)]
        if edited_files := mutation.apply_to(files):
            return {
                "hardware": serialize_hardware(groups),
                "files": edited_files,
                "fault": mutation.name,
                "harmless": mutation.name.startswith(HARMLESS_PREFIXES),
            }


def generate_mutations(group: NodeGroup) -> list[Mutation]:
    return [
        *list_flag_mutations(),
        *list_letter_case_mutations(group),
        *list_cores_mutations(),
        *list_gres_syntax_mutations(),
        *list_device_mutations(group),
        *list_gres_conf_mutations(),
        *list_slurm_conf_mutations(group),
        *list_sharing_mutations(group),
    ]


def list_flag_mutations() -> list[Mutation]:
    first_line = r"\A(.* File=.*)$"
    last_gpu_line = r"(?<=\n)(.*Name=gpu .*)(\n(?:.*Name=[ms].*\n)?)\Z"
    return [
        Mutation(
            "env-flags-on-a-later-line",
            GRES_CONF,
            last_gpu_line,
            r"\1 Flags=nvidia_gpu_env\2",
        ),
        Mutation(
            "other-flags-on-a-later-line",
            GRES_CONF,
            last_gpu_line,
            r"\1 Flags=one_sharing\2",
        ),
        Mutation(
            "flags-contradict",
            GRES_CONF,
            first_line,
            r"\1 Flags=nvidia_gpu_env,no_gpu_env",
        ),
    ]


def list_letter_case_mutations(group: NodeGroup) -> list[Mutation]:
    gres_type = group.device_types[0]
    return [
        Mutation("name-in-upper-case", GRES_CONF, r"Name=gpu", "Name=GPU"),
        Mutation("gres-in-upper-case", SLURM_CONF, r"Gres=gpu", "Gres=GPU"),
        Mutation(
            "type-in-upper-case",
            SLURM_CONF,
            f"gpu:{gres_type}:",
            f"gpu:{gres_type.upper()}:",
        ),
    ]


def list_cores_mutations() -> list[Mutation]:
    return [
        Mutation(
            "first-line-without-cores",
            GRES_CONF,
            r"\A(.*) Cores=\S+(?=.*\n.*Cores=)",
            r"\1",
        ),
        Mutation(
            "last-line-without-cores",
            GRES_CONF,
            r"(?<=\n)(.*) Cores=\S+(.*\n(?:.*Count=.*\n)?)\Z",
            r"\1\2",
        ),
    ]


def list_gres_syntax_mutations() -> list[Mutation]:
    return [
        Mutation(
            "count-left-out",
            SLURM_CONF,
            r"(Gres=gpu(?::[a-z]\w+)?):[2-9](?=[ \n])",
            r"\1",
        ),
        Mutation(
            "count-read-as-type",
            SLURM_CONF,
            r"Gres=gpu:([2-9])(?=[ \n])",
            r"Gres=gpu:\1:1",
        ),
        Mutation("type-read-as-count", SLURM_CONF, r"Gres=gpu:\S+", "Gres=gpu:2080ti"),
        Mutation(
            "typed-and-untyped", SLURM_CONF, r"(Gres=gpu:[a-z]\w+:\d+)", r"\1,gpu:1"
        ),
    ]


def list_device_mutations(group: NodeGroup) -> list[Mutation]:
    minors = [gpu.minor for gpu in group.machine.gpus]
    has_sequential_minors = minors == list(range(len(minors)))
    has_single_type = len(set(group.device_types)) == 1
    gpu_indexes = itertools.count()
    return [
        Mutation(
            "space-in-file-list",
            GRES_CONF,
            r"\A(.* File=/dev/nvidia)(\d)",
            r"\1[\2, 9]",
        ),
        Mutation(
            "file-follows-index",
            GRES_CONF,
            r"(?<= File=/dev/nvidia)\d+",
            lambda _: str(next(gpu_indexes)),
            is_applicable=has_single_type and not has_sequential_minors,
        ),
        Mutation(
            "file-not-there", GRES_CONF, r"\A(.* File=/dev/nvidia)\d+", r"\g<1>15"
        ),
        Mutation("links-asymmetric", GRES_CONF, r"\A(.*Links=-1),\d+", r"\1,7"),
        Mutation("links-with-empty-cell", GRES_CONF, r"\A(.*Links=-1),", r"\1,,"),
    ]


def list_gres_conf_mutations() -> list[Mutation]:
    return [
        Mutation(
            "bare-lines-beside-autodetect",
            GRES_CONF,
            r"\A(.*AutoDetect=nvml\n)",
            r"\1Name=gpu\nName=gpu\n",
        ),
        Mutation(
            "autodetect-misspelt", GRES_CONF, r"AutoDetect=nvml", "AutoDetect=nmvl"
        ),
        Mutation(
            "autodetect-twice",
            GRES_CONF,
            r"\A(\S+) AutoDetect=nvml\n",
            r"\g<0>\1 AutoDetect=off\n",
        ),
        Mutation(
            "gres-conf-says-default", GRES_CONF, r"NodeName=\S+", "NodeName=DEFAULT"
        ),
        Mutation("key-misspelt", GRES_CONF, r" Cores=", " Core="),
        Mutation(
            "some-lines-without-type",
            GRES_CONF,
            r"\A(.*) Type=\S+(?=.*\n.*Type=)",
            r"\1",
        ),
    ]


def list_slurm_conf_mutations(group: NodeGroup) -> list[Mutation]:
    return [
        Mutation(
            "memory-with-unit", SLURM_CONF, r"RealMemory=(\d+)000", r"RealMemory=\1G"
        ),
        Mutation(
            "sockets-on-two-boards",
            SLURM_CONF,
            r" Sockets=2 ",
            f" CPUs={group.machine.cpu_count} Boards=2 Sockets=1 ",
        ),
        Mutation("line-broken", SLURM_CONF, r" RealMemory=", "\nRealMemory="),
        Mutation(
            "address-on-default", SLURM_CONF, r"\A", "NodeName=DEFAULT NodeAddr=ga01\n"
        ),
        Mutation("node-named-all", SLURM_CONF, r"\A", "NodeName=ALL CPUs=1\n"),
        Mutation("fast-schedule", SLURM_CONF, r"\A", "FastSchedule=0\n"),
        Mutation(
            "newer-setting", SLURM_CONF, r"\A", "PrologTimeout=60\nMaxBatchRequeue=5\n"
        ),
        Mutation(
            "select-type-left-out",
            SLURM_CONF,
            r"SelectType=.*\n(SelectTypeParameters=.*\n)?",
            "",
        ),
    ]


def list_sharing_mutations(group: NodeGroup) -> list[Mutation]:
    gpu_count = len(group.machine.gpus)
    return [
        Mutation(
            "shares-on-no-gpu",
            GRES_CONF,
            r"(Name=(?:shard|mps) Count=\d+)",
            r"\1 File=/dev/null",
        ),
        Mutation("shares-not-on-node-line", SLURM_CONF, r",(shard|mps):\d+", ""),
        Mutation(
            "slices-counted-as-gpus",
            SLURM_CONF,
            r"Gres=\S+",
            f"Gres=gpu:{gpu_count}",
            is_applicable=group.device_count > gpu_count,
        ),
    ]
