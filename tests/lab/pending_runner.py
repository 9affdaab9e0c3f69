"""Fills a running cluster, and records what Slurm says of each probe that follows."""

import re
import shlex
import subprocess
from typing import NamedTuple

from jobs import WORKLOAD_ARGUMENTS, wait_for_jobs_to_end
from sandbox import capture_output
from scheduler_passes import settle_queued_job
from users import build_user_prefix, split_user

STATE_QUERIES = [
    "scontrol show config",
    "scontrol show partition",
    "scontrol -d show node",
    "scontrol -d show job",
]

# The probes take turns with these.
JOB_QUERIES = [
    "scontrol show job",
    "scontrol -o show job",
    "scontrol -d show job",
    "scontrol --json show job",
]


class Submission(NamedTuple):
    job_id: str  # empty if the job was rejected
    reason: str  # empty unless the job is pending
    errors: str


def run_pending_case(case: dict) -> dict:
    """Each probe is alone in the queue, so its reason is never `Priority`.

    A case with "corrections" submits those in place of its probes.
    """
    for command in case["fill"]:
        job_id, reason, _ = submit_batch_job(command)
        if reason:
            cancel_job(job_id)
    queries = [*STATE_QUERIES, *case.get("policy", {}).get("queries", [])]
    return {
        "state": "".join(map(format_transcript, queries)),
        "allocations": list_allocations(),
        "probes": [
            run_probe(command, JOB_QUERIES[index % len(JOB_QUERIES)])
            for index, command in enumerate(case.get("corrections", case["probes"]))
        ],
    }


def format_transcript(command: str) -> str:
    return f"$ {command}\n{capture_output(*shlex.split(command))}"


def list_allocations() -> list[str]:
    output = capture_output("scontrol", "-d", "show", "node")
    return re.findall(r"(?:AllocTRES|GresUsed)=\S*", output)


def run_probe(command: str, job_query: str) -> dict:
    job_id, reason, errors = submit_batch_job(command)
    if not job_id:
        return {"verdict": "rejected", "output": errors}
    result = {"verdict": "running"}
    if reason:
        result = {
            "verdict": "pending",
            "job_id": job_id,
            "reason": reason,
            "output": format_transcript(f"{job_query} {job_id}"),
            "squeue": format_transcript(f"squeue -aj {job_id}"),
        }
    cancel_job(job_id)
    return result


def submit_batch_job(command: str) -> Submission:
    user, words = split_user(shlex.split(command))
    process = subprocess.run(
        [*build_user_prefix(user), *words, "--parsable", *WORKLOAD_ARGUMENTS["sbatch"]],
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    job_id = process.stdout.strip()
    return Submission(job_id, settle_queued_job(job_id, command), process.stderr)


def cancel_job(job_id: str) -> None:
    capture_output("scancel", job_id)
    wait_for_jobs_to_end("-a", "-j", job_id)
