"""Submits jobs to a running cluster, and reports their allocations."""

import re
import shlex
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from polling import wait_until
from sandbox import (
    LOG_DIRECTORY,
    TASK_SCRIPT_PATH,
    capture_output,
    has_exited,
    spawn_process,
)
from scheduler_passes import (
    NO_REASON,
    enforces_limits,
    may_start_after_queueing,
    settle_queued_job,
)
from task_script import parse_tasks
from users import build_user_prefix, split_user

LIMIT_REASON = r"QOS(Grp|Max|Min)|Assoc|Max\w+Per(Account|User)"
CONTROLLER_DOWN_MESSAGE = "Unable to contact slurm controller"

# The arguments that each submission command needs to hold its allocation.
WORKLOAD_ARGUMENTS = {
    "salloc": ["--no-shell"],
    "sbatch": ["-o/dev/null", "--wrap=exec sleep 600"],
    "srun": [str(TASK_SCRIPT_PATH)],
}
STEP_QUERY_INTERVAL_SECONDS = 0.5


class JobStatus(NamedTuple):
    """A row of squeue. All fields are empty if the job does not exist."""

    job_id: str = ""
    reason: str = ""
    state: str = ""


class JobRunner:
    def __init__(self) -> None:
        self.clients: list[subprocess.Popen] = []
        self.submitted_count = 0

    def run_scenario(self, commands: list[str]) -> list[dict]:
        """Runs `commands` on an idle cluster. `scancel N` cancels their Nth job."""
        job_number_offset = self.submitted_count
        results: list[dict] = []
        for command in commands:
            if command.startswith("scancel"):
                job_name = format_job_name(job_number_offset + int(command.split()[1]))
                capture_output("scancel", "-n", job_name)
                wait_for_jobs_to_end("-n", job_name)
            elif command.startswith("scontrol "):
                capture_output(*shlex.split(command))
            else:
                result = self.submit_job(command)
                # After a job has crashed slurmctld, the results say nothing about later jobs.
                if CONTROLLER_DOWN_MESSAGE in "".join(result.get("messages", [])):
                    return results
                results.append({"command": command, **result})
        self.cancel_all_jobs()
        resume_updated_nodes(commands)
        return results

    def cancel_all_jobs(self) -> None:
        if job_ids := capture_output("squeue", "-h", "-a", "-o", "%A").split():
            capture_output("scancel", *job_ids)
        wait_for_jobs_to_end()
        while self.clients:
            client = self.clients.pop()
            client.kill()
            client.wait()

    def list_running_jobs(self) -> list[int]:
        return [
            number
            for number in range(1, self.submitted_count + 1)
            if get_job_status(format_job_name(number)).state == "RUNNING"
        ]

    def submit_job(self, command: str) -> dict:
        """Submits one job, which keeps running or is cancelled if it is pending."""
        user, command_words = split_user(shlex.split(command))
        environment, (program, *options) = split_environment(command_words)
        self.submitted_count += 1
        job_name = format_job_name(self.submitted_count)
        log_path = LOG_DIRECTORY / job_name
        words = [program, "-J", job_name, *options, *WORKLOAD_ARGUMENTS[program]]
        client = spawn_process(
            [*build_user_prefix(user), *words], log_path, environment
        )
        self.clients.append(client)
        try:
            wait_for_response(client, job_name, log_path)
            job_id, reason, state = get_job_status(job_name)
            if (
                program == "sbatch"
                or may_start_after_queueing(command)
                or reason == NO_REASON
                or (state == "PENDING" and enforces_limits())
            ):
                reason = settle_queued_job(job_id, command)
                wait_for_late_start(client, job_name, log_path)
        except TimeoutError:
            raise TimeoutError(
                f"no response to {command}: {log_path.read_text()[-600:]}"
            ) from None
        output = log_path.read_text()
        result = resolve_submission(program, job_name, client, output)
        if result["verdict"] == "pending" and reason not in ("", NO_REASON):
            result["reason"] = reason
        if messages := parse_error_messages(output):
            result["messages"] = messages
        return result


def resume_updated_nodes(commands: list[str]) -> None:
    """Undoes the `scontrol update TresName=` commands among `commands`."""
    pattern = r"scontrol update (TresName=\S+) (Index|Count)=\S+ (NodeName=\S+)"
    updates = re.findall(pattern, "\n".join(commands))
    for tres, key, nodes in updates:
        capture_output("scontrol", "update", tres, nodes, f"{key}=ALL", "Action=Resume")
    if not updates:
        return
    if drained := capture_output("sinfo", "-h", "-t", "drain", "-o", "%N").strip():
        capture_output("scontrol", "update", f"NodeName={drained}", "State=UNDRAIN")
        wait_until(
            lambda: "*" not in capture_output("sinfo", "-h", "-o", "%T"),
            30,
            "the undrained nodes to register",
        )


def split_environment(words: list[str]) -> tuple[dict[str, str], list[str]]:
    """Splits the leading `NAME=value` words from a command."""
    count = next(index for index, word in enumerate(words) if "=" not in word)
    return dict(word.split("=", 1) for word in words[:count]), words[count:]


def format_job_name(job_number: int) -> str:
    return f"j{job_number}"


def wait_for_response(client: subprocess.Popen, job_name: str, log_path: Path) -> None:
    """Waits until the client responds, or until slurmctld has queued its step."""
    next_query_time = time.monotonic() + STEP_QUERY_INTERVAL_SECONDS

    def is_settled() -> bool:
        nonlocal next_query_time
        if has_responded(client, log_path):
            return True
        if time.monotonic() < next_query_time:
            return False
        next_query_time = time.monotonic() + STEP_QUERY_INTERVAL_SECONDS
        return has_pending_step(get_job_status(job_name).job_id)

    wait_until(is_settled, 30, job_name)


def wait_for_late_start(
    client: subprocess.Popen, job_name: str, log_path: Path
) -> None:
    if get_job_status(job_name).state == "RUNNING":
        wait_until(lambda: not is_queued(log_path.read_text()), 30, job_name)
        wait_for_response(client, job_name, log_path)


def is_queued(output: str) -> bool:
    return "queued and waiting" in output and "has been allocated" not in output


def has_pending_step(job_id: str) -> bool:
    """srun prints nothing while its step waits for resources of the job."""
    return bool(job_id) and "State=PENDING" in capture_output(
        "scontrol", "show", "step", job_id
    )


def has_responded(client: subprocess.Popen, log_path: Path) -> bool:
    output = log_path.read_text()
    # Each task prints one line, which ends with the step's task count.
    task_counts = re.findall(r"^TASK\|.*\|(\d+)\n", output, re.MULTILINE)
    if task_counts and len(task_counts) == int(task_counts[0]):
        return True
    return has_exited(client) or is_queued(output) or "step creation" in output


def resolve_submission(
    program: str, job_name: str, client: subprocess.Popen, output: str
) -> dict:
    """Returns the job's verdict, and cancels the job if it is not running."""
    is_batch = "Submitted batch job" in output
    if is_batch:
        # Submission only validates a batch job. The next scheduler pass allocates it.
        wait_for_scheduling(lambda: is_scheduler_done(job_name))
    status = get_job_status(job_name)
    if is_queued(output) or (is_batch and status.state == "PENDING"):
        capture_output("scancel", status.job_id)
        return {"verdict": "pending", "reason": status.reason}
    was_allocated = bool(status.job_id) and "Unable to allocate" not in output
    has_srun_exited = program == "srun" and has_exited(client)
    is_step_blocked = "step creation" in output or (
        program == "srun" and "TASK|" not in output and has_pending_step(status.job_id)
    )
    if is_step_blocked or (was_allocated and has_srun_exited):
        capture_output("scancel", status.job_id)
        wait_for_jobs_to_end("-n", job_name)
        return {"verdict": "step-failed"}
    if client.poll() not in (None, 0):
        return {"verdict": "rejected"}
    result = {"verdict": "running", **query_allocation(status.job_id)}
    if tasks := parse_tasks(output):
        result["tasks"] = tasks
    return result


def wait_for_scheduling(is_scheduled: Callable[[], bool]) -> None:
    """Returns after a timeout too, since Slurm gives some pending jobs no reason."""
    with suppress(TimeoutError):
        wait_until(is_scheduled, 30, "the scheduler")


def is_scheduler_done(job_name: str) -> bool:
    status = get_job_status(job_name)
    return status.state != "PENDING" or status.reason != NO_REASON


def get_job_status(job_name: str) -> JobStatus:
    output = capture_output(
        "squeue", "-h", "-t", "all", "-n", job_name, "-o", "%i|%r|%T"
    )
    return JobStatus(*output.strip().split("|"))


def wait_for_jobs_to_end(*squeue_filters: str) -> None:
    wait_until(
        lambda: not capture_output("squeue", "-h", *squeue_filters), 60, "jobs to end"
    )


def expand_hostlist(hostlist: str) -> list[str]:
    if "[" in hostlist or "," in hostlist:
        return capture_output("scontrol", "show", "hostnames", hostlist).split()
    return [hostlist]


def query_allocation(job_id: str) -> dict:
    output = capture_output("scontrol", "-d", "show", "job", job_id)
    rows = re.findall(r" Nodes=(\S+) CPU_IDs=(\S*) Mem=(\d+) GRES=(\S*)", output)
    nodes = [
        {"name": name, "cpu_ids": cpu_ids, "mem_mb": int(memory_mb), "gres": gres}
        for hostlist, cpu_ids, memory_mb, gres in rows
        for name in expand_hostlist(hostlist)
    ]
    return {"nodes": nodes, "num_cpus": int(re.findall(r"NumCPUs=(\d+)", output)[0])}


def parse_error_messages(output: str) -> list[str]:
    messages = re.findall(r"(?:error|fatal): (.*)", output)
    return sorted({re.sub(r"job \d+", "job N", message) for message in messages})
