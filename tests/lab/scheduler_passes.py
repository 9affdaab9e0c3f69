"""Runs slurmctld's schedulers on a queued job, and reads its pending reason.

The two schedulers overwrite each other's reason. Backfill clears that of an accounting
limit if it finds no nodes for the job, and sets one for a job that `AllowGroups` excludes.
The lab records the main scheduler's reason. That can change with the first backfill pass,
after which limits are checked against the planned CPUs instead of the requested ones.
"""

import re
import time
from functools import cache
from typing import NamedTuple

from sandbox import capture_output

NO_REASON = "None"
PASS_TIMEOUT_SECONDS = 2.5
POLL_INTERVAL_SECONDS = 0.1
MAX_MAIN_PASSES = 15


class CycleCounts(NamedTuple):
    """The passes that each scheduler has completed, in the order of sdiag's output."""

    main: int
    backfill: int


def may_start_after_queueing(command: str) -> bool:
    """Whether submission can give a pending reason to a job that can start now."""
    return bool(
        re.search(r"--prefer[= ]|(--partition[= ]|PARTITION=| -p ?)\S+,", command)
    )


@cache
def enforces_limits() -> bool:
    output = capture_output("scontrol", "show", "config")
    return bool(re.search(r"^AccountingStorageEnforce .*limits", output, re.MULTILINE))


def settle_queued_job(job_id: str, command: str) -> str:
    """Lets the schedulers start a job. Returns its reason, or "" if it is not pending.

    After one partition or `--prefer` has failed, the main scheduler can skip the job's
    other choices, which only the backfill scheduler then tries.
    """
    reason = settle_pending_reason(job_id)
    if reason and (may_start_after_queueing(command) or enforces_limits()):
        wait_for_next_cycle("backfill", count_scheduler_cycles())
        return settle_pending_reason(job_id) if get_pending_reason(job_id) else ""
    return reason


def settle_pending_reason(job_id: str) -> str:
    """Runs main passes until a reason is read with no backfill pass in between.

    After `MAX_MAIN_PASSES`, returns the last reason other than `None`, if there was one.
    """
    last_reason = get_pending_reason(job_id)
    for _ in range(MAX_MAIN_PASSES if last_reason else 0):
        # The pass can end before the update returns, so the counts are read first.
        counts = count_scheduler_cycles()
        # An update clears the reason, and requests a pass.
        capture_output("scontrol", "update", f"JobId={job_id}", "Comment=x")
        counts_before_pass = wait_for_next_cycle("main", counts)
        reason = get_pending_reason(job_id)
        if not reason:
            return ""
        if reason != NO_REASON:
            last_reason = reason
            if count_scheduler_cycles().backfill == counts_before_pass.backfill:
                break
    return last_reason


def get_pending_reason(job_id: str) -> str:
    """Returns "" if the job is not pending. An array has that of its first pending row."""
    if not job_id:
        return ""
    output = capture_output("squeue", "-ha", "-j", job_id, "-o", "%T|%r")
    match = re.search(r"^PENDING\|(.*)", output, re.MULTILINE)
    return match[1] if match else ""


def wait_for_next_cycle(
    scheduler_name: str, previous_counts: CycleCounts
) -> CycleCounts:
    """Returns the last counts read before the first pass after `previous_counts`.

    Returns after a timeout too, since no cycle is counted if every job is held.
    """
    deadline = time.monotonic() + PASS_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        time.sleep(POLL_INTERVAL_SECONDS)
        counts = count_scheduler_cycles()
        if getattr(counts, scheduler_name) > getattr(previous_counts, scheduler_name):
            break
        previous_counts = counts
    return previous_counts


def count_scheduler_cycles() -> CycleCounts:
    counts = re.findall(r"Total cycles: *(\d+)", capture_output("sdiag"))
    return CycleCounts(*map(int, counts[:2]))
