"""Generates the suites that restart the daemons: `events` and `changes`."""

import re
from dataclasses import replace
from random import Random

from case_files import Files
from generate_clusters import format_gres_conf, generate_cluster
from generate_faults import inject_fault
from generate_jobs import generate_job
from node_group import NodeGroup, serialize_hardware


def generate_events_case(rng: Random) -> dict:
    """Returns a timeline of jobs, daemon restarts and the failure of one GPU."""
    groups, files = generate_cluster(rng, "basic")
    group = rng.choice(groups)
    node_name = rng.choice(group.node_names)

    def generate_jobs() -> list[str]:
        return [generate_job(rng, "basic", groups) for _ in range(rng.randint(2, 3))]

    timeline = [
        *generate_jobs(),
        "restart slurmctld",
        *generate_jobs(),
        f"lose {node_name} {rng.randrange(group.device_count)}",
        *generate_jobs(),
        "restart slurmctld",
        *generate_jobs(),
        f"restart slurmd {node_name}",
        *generate_jobs(),
        "restart slurmctld",
        *generate_jobs(),
    ]
    return {
        "hardware": serialize_hardware(groups),
        "files": files,
        "timeline": timeline,
    }


def generate_changes_case(rng: Random) -> dict:
    """Returns a configuration change that is applied while jobs are running."""
    groups, before = generate_cluster(rng, "config")
    group = groups[0]
    operation = rng.choice(
        ["add-fault", "fix-fault", "fix-fault", "rename-types", "remove-gpu", "add-gpu"]
    )
    if operation == "rename-types":
        after = rename_gres_types(before)
    elif operation in ("remove-gpu", "add-gpu") and len(group.machine.gpus) > 1:
        after = remove_last_gpu(group, before)
    else:
        _, after = inject_fault(rng, group, before)
    if operation in ("fix-fault", "add-gpu"):
        before, after = after, before
    gres_options = ["", " --gres=gpu:1", " --gpus=1", " --gres=shard:1"]
    running_jobs = [f"salloc -n1{rng.choice(gres_options)}" for _ in range(4)]
    return {
        "hardware": serialize_hardware(groups),
        "files": before,
        "change": {"running": running_jobs, "files": after},
    }


def rename_gres_types(files: Files) -> Files:
    return {
        name: re.sub(r"( Type=|gpu:)([a-z]\w+)", r"\1\2x", text)
        for name, text in files.items()
    }


def remove_last_gpu(group: NodeGroup, files: Files) -> Files:
    machine = replace(group.machine, gpus=group.machine.gpus[:-1])
    reduced_group = replace(group, machine=machine, gres_style="cores")
    slurm_conf = files["slurm.conf"].replace(
        group.format_node_line(), reduced_group.format_node_line()
    )
    return {"slurm.conf": slurm_conf, "gres.conf": format_gres_conf([reduced_group])}
