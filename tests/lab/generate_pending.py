"""Generates the `pending` suite: a cluster that jobs fill, and probes that then wait."""

from random import Random

import production_policy
from node_group import serialize_hardware
from production_base import generate_base_job, generate_site
from production_site import Site

FILL_JOBS_PER_NODE = 2
PROBE_COUNT = 24
# The share of cases that have users, reservations and an accounting database.
POLICY_PROBABILITY = 0.5
# The two schedulers keep overwriting the reason of a job that one of these excludes.
ACCESS_KEYS = ["AllowGroups", "AllowAccounts", "DenyAccounts", "AllowQos", "DenyQos"]


def generate_pending_case(seed: int, release: str) -> dict:
    case_id = f"pending-{seed}"
    rng = Random(case_id)
    site = generate_site(rng, release)
    has_policy = rng.random() < POLICY_PROBABILITY
    if has_policy:
        production_policy.configure_site(rng, site, database_probability=1)
        for settings in site.partitions.values():
            for key in ACCESS_KEYS:
                settings.pop(key, None)
    fill_count = FILL_JOBS_PER_NODE * len(site.node_names)
    return {
        "id": case_id,
        "hardware": serialize_hardware(site.groups),
        "files": site.format_files(),
        # Otherwise gresmap gets only the output of Slurm's commands.
        "shares_files": rng.random() < 0.5,
        "fill": [generate_command(rng, site) for _ in range(fill_count)],
        "probes": [generate_command(rng, site) for _ in range(PROBE_COUNT)],
    } | site.extra_case_fields


def generate_command(rng: Random, site: Site) -> str:
    job = generate_base_job(rng, site)
    job.program = "sbatch"
    job.options.pop("gpu-bind", None)
    if rng.random() < 0.1:
        job.options["constraint"] = f"f{job.group.prefix}"
    if job.node_count == 1 and rng.random() < 0.1:
        job.options[rng.choice(["nodelist", "exclude"])] = rng.choice(site.node_names)
    if job.group.is_typed and "gres" in job.options and rng.random() < 0.4:
        gpu_type = rng.choice(sorted(job.group.device_types))
        job.options["gres"] = f"gpu:{gpu_type}:{job.gpus_per_node}"
    if site.users:
        job.user = rng.choice(site.users)
        if rng.random() < 0.6:
            production_policy.extend_job(rng, site, job)
    return job.format_command()
