"""Generates the case of a suite and a seed.

A case id such as basic-7 must always denote the same case. The generate_* modules
therefore have to preserve the order of their calls to `rng` and of their lists.
"""

from dataclasses import replace
from random import Random
from string import ascii_lowercase

from case_files import join_lines
from generate_clusters import format_gres_conf, generate_cluster
from generate_environments import generate_constrained_case, generate_detectors_case
from generate_faults import generate_config_case
from generate_jobs import SCENARIOS_PER_CASE, generate_job, generate_scenario
from generate_machines import generate_machine
from generate_mutations import generate_mutation_case
from generate_production import PRODUCTION_SUITES, generate_production_case
from generate_restarts import generate_changes_case, generate_events_case
from generate_sites import SITE_SUITES, generate_site_case
from generate_stranded import generate_stranded_case
from node_group import NodeGroup, serialize_hardware

JOB_SUITES = ["basic", "advanced", "sharing", "steps"]
MAIN_SUITES = ["config", *JOB_SUITES]
ALL_SUITES = [
    *MAIN_SUITES,
    "slips",
    "events",
    "changes",
    "detectors",
    "constrained",
    "stranded",
    *SITE_SUITES,
    *PRODUCTION_SUITES,
]


def generate_case(suite: str, seed: int, releases: list[str]) -> dict:
    case_id = f"{suite}-{seed}"
    rng = Random(case_id)
    if suite in JOB_SUITES:
        case = generate_job_case(rng, suite, min(releases))
    elif suite in SITE_SUITES:
        case = generate_site_case(rng, SITE_SUITES[suite], releases)
    elif suite in PRODUCTION_SUITES:
        case = generate_production_case(rng, suite, min(releases))
    elif suite == "config":
        case = generate_config_case(rng, min(releases))
    elif suite == "slips":
        case = generate_mutation_case(rng, seed)
    elif suite == "detectors":
        case = generate_detectors_case(rng, min(releases))
    elif suite == "constrained":
        case = generate_constrained_case(rng, seed, min(releases))
    elif suite == "stranded":
        case = generate_stranded_case(rng, seed)
    elif suite == "events":
        case = generate_events_case(rng)
    elif suite == "changes":
        case = generate_changes_case(rng)
    else:
        raise SystemExit(
            f"no such suite: {suite} (expected one of {', '.join(ALL_SUITES)})"
        )
    return {"id": case_id} | case


def generate_job_case(rng: Random, suite: str, release: str) -> dict:
    groups, files = generate_cluster(rng, suite, release)
    scenarios = [
        generate_scenario(rng, suite, groups) for _ in range(SCENARIOS_PER_CASE)
    ]
    return {
        "hardware": serialize_hardware(groups),
        "files": files,
        "scenarios": scenarios,
    }


def generate_large_case(
    node_count: int, job_count: int, group_count: int = 3, suite: str = "basic"
) -> dict:
    """Returns `node_count` nodes in `group_count` groups, and one long scenario."""
    rng = Random("large")
    candidates = [generate_machine(rng) for _ in range(max(100, group_count * 10))]
    machines = [
        machine
        for machine in candidates
        if machine.numa == 1 and len(machine.gpus) >= 4
    ]
    prefixes = [
        f"g{first}{second}"
        for second in ["", *ascii_lowercase]
        for first in ascii_lowercase
    ]
    groups = [
        NodeGroup(
            prefix,
            node_count // group_count,
            machine,
            is_typed=True,
            gres_style="full",
            numa_as_socket=False,
        )
        for prefix, machine in zip(prefixes[:group_count], machines, strict=False)
    ]
    slurm_conf_lines = [
        "GresTypes=gpu",
        "SelectType=select/cons_tres",
        "SelectTypeParameters=CR_Core_Memory",
        "DefMemPerCPU=400",
        "SlurmdTimeout=0",
        *(group.format_node_line() for group in groups),
        "PartitionName=all Nodes=ALL Default=YES",
    ]
    # Most jobs are small, whatever the size of the cluster.
    job_groups = [
        replace(group, node_count=min(group.node_count, 16)) for group in groups[:3]
    ]
    return {
        "id": f"large-{node_count}",
        "timed": True,
        "files": {
            "slurm.conf": join_lines(slurm_conf_lines),
            "gres.conf": format_gres_conf(groups),
        },
        "scenarios": [[generate_job(rng, suite, job_groups) for _ in range(job_count)]],
        "hardware": serialize_hardware(groups),
    }
