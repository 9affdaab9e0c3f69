"""Submits batch scripts, and reports their steps, array tasks and components.

Such a command is an sbatch command line without a file, followed by the lines of the
script. The program of each step is `./app`.
"""

import re
import shlex
import subprocess
import time
from pathlib import Path

from jobs import (
    LIMIT_REASON,
    JobRunner,
    format_job_name,
    parse_error_messages,
    query_allocation,
    split_environment,
    wait_for_scheduling,
)
from polling import wait_until
from sandbox import SEARCH_PATH, TASK_SCRIPT_PATH, capture_output
from scheduler_passes import NO_REASON, settle_queued_job
from task_script import parse_tasks
from users import build_user_prefix, split_user

# Two passes of the backfill scheduler under bf_interval=1, which starts such jobs.
HETEROGENEOUS_TIMEOUT_SECONDS = 3.5

# slurm.conf without NoInAddrAny. With that, an srun on a node would listen on an address
# other than the one that slurmstepd connects to.
CLIENT_CONF = Path("/etc/slurm/client.conf")

# Inserted after the directives. `start_step` returns once its step has started or has
# been refused, so steps start in the order of the script. With --immediate, a step that
# would wait is refused as busy. srun leaves an orphan that nothing reaps, which in the
# script's process group would keep the job from ending.
STEP_FUNCTIONS = r"""
step_count=0
start_step() {
    step_log=$step_directory/$((step_count++)).log
    : >$step_log
    SLURM_CONF=$client_conf setsid srun --immediate "$@" >$step_log 2>&1 &
    step_pid=$!
    while kill -0 $step_pid 2>/dev/null; do
        mapfile -t rows <$step_log
        started=0
        for row in "${rows[@]}"; do
            [[ $row == TASK* ]] && ((++started)) && total=${row##*|}
        done
        ((started > 0 && started == total)) && break
        sleep 0.1
    done
}
end_steps() {
    kill $(jobs -p) 2>/dev/null
    wait
    while squeue -hs -n $SLURM_JOB_NAME -j $SLURM_JOB_ID -o %i | grep -q '\.[0-9]'; do
        sleep 0.05
    done
}
run_step() { start_step "$@"; end_steps; }
"""


class ScriptJobRunner(JobRunner):
    def submit_job(self, command: str) -> dict:
        command_line, _, script = command.partition("\n")
        if not script:
            return super().submit_job(command)
        slurm_conf = CLIENT_CONF.with_name("slurm.conf").read_text()
        CLIENT_CONF.write_text(
            slurm_conf.replace("CommunicationParameters=NoInAddrAny", "")
        )
        self.submitted_count += 1
        job_name = format_job_name(self.submitted_count)
        directory = Path("/tmp", job_name)
        directory.mkdir()
        directory.chmod(0o777)
        script_path = directory / "job.sh"
        script_path.write_text(instrument_script(script, directory))
        process = run_sbatch(command_line, job_name, script_path)
        if process.returncode != 0:
            messages = parse_error_messages(process.stderr)
            return {"verdict": "rejected", "messages": messages}
        job_id = process.stdout.split()[-1]
        if "#SBATCH hetjob" in script:
            result = resolve_heterogeneous_job(job_id)
        else:
            result = resolve_job(job_id, settle_queued_job(job_id, command))
        if result["verdict"] == "running" and "srun" in script:
            wait_until((directory / "done").exists, 30, f"the steps of {command}")
            logs = sorted(directory.glob("*.log"), key=lambda path: int(path.stem))
            result["steps"] = [parse_step(path.read_text()) for path in logs]
        return result


def instrument_script(script: str, directory: Path) -> str:
    """Returns `script` with steps that log their tasks, and run until `wait`."""
    lines = script.replace("./app", str(TASK_SCRIPT_PATH)).splitlines()
    header_length = next(
        (index for index, line in enumerate(lines) if not line.startswith("#")),
        len(lines),
    )
    body = []
    for line in lines[header_length:]:
        function = "start_step " if line.endswith(" &") else "run_step "
        command = line.removesuffix(" &").replace("srun ", function)
        body.append("end_steps" if command == "wait" else command)
    setup = [f"step_directory={directory} client_conf={CLIENT_CONF}", STEP_FUNCTIONS]
    ending = [f"touch {directory}/done", "exec sleep 600\n"]
    return "\n".join([*lines[:header_length], *setup, *body, *ending])


def run_sbatch(
    command_line: str, job_name: str, script_path: Path
) -> subprocess.CompletedProcess:
    user, words = split_user(shlex.split(command_line))
    environment, (program, *options) = split_environment(words)
    arguments = ["-J", job_name, "-o/dev/null", *options, str(script_path)]
    return subprocess.run(
        [*build_user_prefix(user), program, *arguments],
        env={"PATH": SEARCH_PATH} | environment,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


def list_job_rows(job_id: str) -> list[list[str]]:
    """Returns the id, state and reason of each array task or component, in order."""
    output = capture_output("squeue", "-har", "-j", job_id, "-o", "%i|%T|%r")
    rows = [line.split("|") for line in output.splitlines()]
    return sorted(rows, key=lambda row: int(re.split(r"[_+]", row[0])[-1]))


def resolve_job(job_id: str, settled_reason: str) -> dict:
    """Waits for the scheduler, and cancels the job or the array tasks that wait."""
    rows: list[list[str]] = []

    def is_scheduled() -> bool:
        rows[:] = list_job_rows(job_id)
        return all(row[1:] != ["PENDING", NO_REASON] for row in rows)

    wait_for_scheduling(is_scheduled)
    running_ids = [row[0] for row in rows if row[1] == "RUNNING"]
    if len(running_ids) < len(rows):
        capture_output("scancel", "--state=PENDING", job_id)
    if not running_ids:
        reason = rows[0][2] if settled_reason in ("", NO_REASON) else settled_reason
        return {"verdict": "pending", "reason": reason}
    allocations = [query_allocation(task_id) for task_id in running_ids]
    result = {"verdict": "running", **allocations[0]}
    if "_" in running_ids[0]:
        result["array"] = [allocation["nodes"] for allocation in allocations]
    return result


def resolve_heterogeneous_job(job_id: str) -> dict:
    deadline = time.monotonic() + HETEROGENEOUS_TIMEOUT_SECONDS
    reasons: list[str] = []
    while rows := [row for row in list_job_rows(job_id) if row[1] == "PENDING"]:
        reasons = [row[2] for row in rows] + reasons
        if time.monotonic() > deadline:
            # An accounting limit is the reason of only the component that violates it,
            # and only until the next pass.
            reason = max(reasons, key=lambda text: bool(re.match(LIMIT_REASON, text)))
            capture_output("scancel", job_id)
            return {"verdict": "pending", "reason": reason}
        time.sleep(0.5)
    # scontrol shows every component for the id of the first.
    return {"verdict": "running", **query_allocation(job_id)}


def parse_step(output: str) -> dict:
    if tasks := parse_tasks(output):
        return {"state": "running", "tasks": tasks}
    if "Requested nodes are busy" in output or "waiting for pending step" in output:
        return {"state": "waiting"}
    return {"state": "failed", "messages": parse_error_messages(output)}
