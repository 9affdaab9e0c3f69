"""Generates the inputs of the benchmarks. tests/browser/bench.js reads them by name."""

import re
from random import Random

from case_files import Files, format_clush_header, join_lines
from generate_machines import generate_machine
from transcript import format_transcript

LOG_LINES_PER_MB = 10_500
LOG_TEMPLATES = [
    "error: _slurm_rpc_node_registration node=ga{node:04}: Invalid argument",
    "sched: Allocate JobId={job_id} NodeList=ga{node:04} #CPUs=8 Partition=all",
    "_job_complete: JobId={job_id} done",
    (
        "error: Setting node ga{node:04} state to INVAL with reason:"
        "gres/gpu count reported lower than configured (3 < 4)"
    ),
]
NODES_PER_SWITCH = 32


def generate_fleet_transcript(node_count: int) -> str:
    """Returns one transcript per node, padded to the size of a full `nvidia-smi -q`."""
    rng = Random("fleet")
    machine = generate_machine(rng)
    while len(machine.gpus) != 8:
        machine = generate_machine(rng)
    readings = [f"        Clock Reading {index:<20}: {index} MHz" for index in range(5)]
    padding = join_lines(["    Clocks", *readings]) * 35
    transcript = format_transcript(machine).replace(
        "    Minor Number", f"{padding}    Minor Number"
    )
    return "".join(
        format_clush_header(f"node{index:04}") + transcript
        for index in range(node_count)
    )


def generate_controller_log(size_mb: int) -> str:
    lines = []
    for index in range(size_mb * LOG_LINES_PER_MB):
        template = LOG_TEMPLATES[index % len(LOG_TEMPLATES)]
        message = template.format(node=index % 601, job_id=index)
        lines.append(f"[2027-01-01T00:00:00.000] {message}")
    return join_lines(lines)


def build_paste_and_fault_variants(files: Files) -> dict[str, Files]:
    """Returns the cluster as one transcript, and with a fault in every node group."""
    transcript = "".join(f"$ cat {name}\n{text}" for name, text in files.items())
    faulty_gres_conf = files["gres.conf"].replace(" Type=", " Type=x")
    return {
        "in one paste": {"paste.txt": transcript},
        "all at fault": files | {"gres.conf": faulty_gres_conf},
    }


def build_line_per_node_variants(
    files: Files, names_by_group: list[list[str]]
) -> dict[str, Files]:
    """Returns the cluster with one line per node in slurm.conf, and in both files."""
    remaining_groups = enumerate(names_by_group)

    def expand_node_line(match: re.Match) -> str:
        subnet, names = next(remaining_groups)
        lines = []
        for index, name in enumerate(names):
            address = f"10.{subnet}.{index // 250}.{index % 250}"
            lines.append(f"NodeName={name} NodeAddr={address} {match[1]}")
        return "\n".join(lines)

    slurm_conf = re.sub(r"NodeName=\S+ (.*)", expand_node_line, files["slurm.conf"])
    nodes = re.findall(r"NodeName=(\S+) .* Gres=gpu:(\w+):(\d+)", slurm_conf)
    gres_conf = join_lines(
        f"NodeName={name} Name=gpu Type={gres_type} "
        f"File=/dev/nvidia[0-{int(count) - 1}]"
        for name, gres_type, count in nodes
    )
    expanded_files = files | {"slurm.conf": slurm_conf}
    return {
        "a line each": expanded_files,
        "a line each in both files": expanded_files | {"gres.conf": gres_conf},
    }


def build_strategy_variants(files: Files, node_names: list[str]) -> dict[str, Files]:
    """Returns the cluster with each non-default node selection strategy."""
    switch_lines: list[str] = []
    for start in range(0, len(node_names), NODES_PER_SWITCH):
        hostlist = ",".join(node_names[start : start + NODES_PER_SWITCH])
        switch_lines.append(f"SwitchName=s{len(switch_lines)} Nodes={hostlist}")
    switch_lines.append(f"SwitchName=top Switches=s[0-{len(switch_lines) - 1}]")
    tree_files = {
        "slurm.conf": files["slurm.conf"] + "TopologyPlugin=topology/tree\n",
        "topology.conf": join_lines(switch_lines),
    }
    least_loaded_conf = files["slurm.conf"].replace(
        "CR_Core_Memory", "CR_Core_Memory,CR_LLN"
    )
    return {
        "CR_LLN": files | {"slurm.conf": least_loaded_conf},
        "a switch tree": files | tree_files,
    }
