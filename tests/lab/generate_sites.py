"""Generates the suites that add site-specific settings to a base suite."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from case_files import Files, join_lines
from generate_clusters import generate_cluster
from generate_jobs import SCENARIOS_PER_CASE, generate_scenario
from node_group import NodeGroup, serialize_hardware


def append_setting(files: Files, line_prefix: str, setting: str) -> None:
    """Appends `setting` to the lines of slurm.conf that start with `line_prefix`."""
    files["slurm.conf"] = re.sub(
        rf"^{line_prefix}.*",
        rf"\g<0> {setting}",
        files["slurm.conf"],
        flags=re.MULTILINE,
    )


def configure_options(rng: Random, _groups: list[NodeGroup], files: Files) -> None:
    """Adds specialised cores or memory, and count-only GRES."""
    specialisation = rng.choice(
        [
            "",
            "",
            "CoreSpecCount=1",
            "CoreSpecCount=3",
            "CpuSpecList=0-1",
            "MemSpecLimit=100000",
        ]
    )
    if specialisation:
        append_setting(files, "NodeName=", specialisation)
    select_parameters = rng.choice(["CR_Core_Memory"] * 5 + ["CR_Socket_Memory"])
    text = re.sub(
        r"(Gres=gpu\S+)", r"\1,scratch:100,fabric:no_consume:4", files["slurm.conf"]
    )
    text = text.replace("GresTypes=gpu", "GresTypes=gpu,scratch,fabric")
    files["slurm.conf"] = text.replace("CR_Core_Memory", select_parameters)
    files["gres.conf"] += "Name=scratch Count=100 Flags=CountOnly\n"
    files["gres.conf"] += "Name=fabric Count=4 Flags=CountOnly\n"


def add_rare_options(rng: Random, groups: list[NodeGroup], command: str) -> str:
    """Adds count-only GRES and rarer options to `command`, and may select sbatch."""
    scratch = f"scratch:{rng.choice([10, 60, 120])}"
    fabric = f"fabric:{rng.choice([1, 4, 5])}"
    if extra_gres := rng.choice(["", "", "", scratch, fabric]):
        if "--gres=" in command:
            command = re.sub(r"--gres=\S+", rf"\g<0>,{extra_gres}", command, count=1)
        else:
            command += f" --gres={extra_gres}"
    if rng.random() < 0.6:
        command = re.sub(
            r"--gpus-per-task=(?:(\w+):)?(\d+)", format_tres_per_task, command
        )
    if rng.random() < 0.25 and "--ntasks-per-gpu" not in command:
        command += f" --ntasks-per-socket={rng.choice([1, 2, 4])}"
    if rng.random() < 0.15 and " -C " not in command:
        first = f"f{groups[0].prefix}"
        last = f"f{groups[-1].prefix}"
        constraint = rng.choice(
            [f"{first}|{last}", f"[{first}|{last}]", f"{first}&{last}"]
        )
        command += f" -C {constraint}"
    return command.replace("salloc", rng.choice(["salloc", "sbatch"]))


def format_tres_per_task(match: re.Match) -> str:
    gres_type, count = match.groups()
    gres = f"gpu:{gres_type}" if gres_type else "gpu"
    return f"--tres-per-task=gres/{gres}={count}"


def configure_limits(rng: Random, groups: list[NodeGroup], files: Files) -> None:
    """Adds a partition limit on nodes, CPUs or memory."""
    limits = [
        "MaxNodes=1",
        "MaxNodes=2",
        "MinNodes=2",
        f"MaxCPUsPerNode={groups[0].machine.cpu_count // 2}",
        f"MaxCPUsPerNode={rng.choice([4, 6, 7])}",
        f"MaxCPUsPerSocket={rng.choice([2, 4, 5])}",
        "MaxMemPerCPU=1000",
        "MaxMemPerCPU=4000",
        "MaxMemPerNode=40000",
        "OverSubscribe=EXCLUSIVE",
    ]
    append_setting(files, "PartitionName=all", rng.choice(limits))
    files["slurm.conf"] += rng.choice(["", "", "EnforcePartLimits=ALL\n"])


def configure_restricted_cores(
    rng: Random, groups: list[NodeGroup], files: Files
) -> None:
    """Adds RestrictedCoresPerGPU to the groups that have enough cores."""
    for group in groups:
        if group.gres_style == "bare" or not group.device_count:
            continue
        max_cores = group.machine.core_count // group.socket_count // group.device_count
        if max_cores:
            core_count = rng.choice([1, min(2, max_cores), max_cores])
            append_setting(
                files, f"NodeName={group.prefix}", f"RestrictedCoresPerGPU={core_count}"
            )


def configure_tree(rng: Random, groups: list[NodeGroup], files: Files) -> None:
    """Adds topology/tree with two or three levels, not always in node name order."""
    node_names = [name for group in groups for name in group.node_names]
    if rng.random() < 0.4:
        rng.shuffle(node_names)
    lines: list[str] = []
    while node_names:
        leaf_size = rng.randint(1, 4)
        lines.append(
            f"SwitchName=leaf{len(lines)} Nodes={','.join(node_names[:leaf_size])}"
        )
        node_names = node_names[leaf_size:]
    leaf_count = len(lines)
    if leaf_count > 2 and rng.random() < 0.6:
        midpoint = leaf_count // 2
        lines.append(f"SwitchName=pod0 Switches=leaf[0-{midpoint - 1}]")
        lines.append(f"SwitchName=pod1 Switches=leaf[{midpoint}-{leaf_count - 1}]")
        if rng.random() < 0.8:
            lines.append("SwitchName=top Switches=pod[0-1]")
    else:
        lines.append(f"SwitchName=top Switches=leaf[0-{leaf_count - 1}]")
    files["topology.conf"] = join_lines(lines)
    files["slurm.conf"] += "TopologyPlugin=topology/tree\n"


def configure_linear(rng: Random, _groups: list[NodeGroup], files: Files) -> None:
    """Switches to select/linear, which allocates whole nodes."""
    parameters_line = rng.choice(["", "SelectTypeParameters=CR_Memory\n"])
    text = re.sub(r"SelectTypeParameters=.*\n", parameters_line, files["slurm.conf"])
    files["slurm.conf"] = text.replace("cons_tres", "linear")


def replace_gpus_with_gres(rng: Random, _groups: list[NodeGroup], command: str) -> str:
    if rng.random() < 0.9:
        return command.replace("--gpus=", "--gres=gpu:")
    return command


@dataclass(frozen=True)
class SiteSuite:
    configure_cluster: Callable[[Random, list[NodeGroup], Files], None]
    min_release: str  # the oldest release that supports the settings
    base_suite: str = "basic"  # supplies the clusters and the jobs
    min_node_count: int = 1
    rewrite_command: Callable[[Random, list[NodeGroup], str], str] | None = None


SITE_SUITES = {
    "options": SiteSuite(
        configure_options,
        "24.11",
        base_suite="advanced",
        rewrite_command=add_rare_options,
    ),
    "limits": SiteSuite(configure_limits, "24.11"),
    "restricted": SiteSuite(configure_restricted_cores, "24.11"),
    "tree": SiteSuite(configure_tree, "22.05", min_node_count=6),
    "linear": SiteSuite(
        configure_linear, "22.05", rewrite_command=replace_gpus_with_gres
    ),
}


def generate_site_case(rng: Random, suite: SiteSuite, releases: list[str]) -> dict:
    """Returns a case that lists those of `releases` that support its settings."""
    groups, files = generate_cluster(rng, suite.base_suite)
    while sum(group.node_count for group in groups) < suite.min_node_count:
        groups, files = generate_cluster(rng, suite.base_suite)
    suite.configure_cluster(rng, groups, files)
    scenarios = []
    for _ in range(SCENARIOS_PER_CASE):
        commands = generate_scenario(rng, suite.base_suite, groups)
        for index, command in enumerate(commands):
            if suite.rewrite_command and not command.startswith("scancel"):
                commands[index] = suite.rewrite_command(rng, groups, command)
        scenarios.append(commands)
    return {
        "hardware": serialize_hardware(groups),
        "files": files,
        "scenarios": scenarios,
        "releases": [release for release in releases if release >= suite.min_release],
    }
