"""Measures the idle GPUs that Slurm refuses to jobs with a partition's defaults."""

import re
import time

from accounting import run_checked
from cluster import parse_nodes
from jobs import JobRunner, format_job_name, wait_for_jobs_to_end
from polling import wait_until
from sandbox import capture_output

PROBE_JOB_NAME = "probe"
STATE_QUERIES = [
    "scontrol show partition",
    "scontrol -d show node",
    "scontrol -d show job",
]
SACCT_COLUMNS = "JobID,State,Partition,Start,End,Elapsed,NodeList,ReqTRES,AllocTRES"
SACCT_COMMAND = f"sacct -a -D -P -S now-1hour -o {SACCT_COLUMNS}"


def run_stranded_scenarios(suite: dict, has_database: bool) -> dict:
    runner = JobRunner()
    scenarios = []
    for commands in suite["scenarios"]:
        submit_commands(runner, commands)
        scenario: dict = {"scontrol": capture_transcript(STATE_QUERIES)}
        if has_database:
            scenario["sacct"] = capture_history()
        scenario["probes"] = {
            name: probe_partitions(runner, name, suite["partitions"])
            for name in suite["partitions"]
        }
        scenarios.append(scenario)
        runner.cancel_all_jobs()
    return {
        "config": capture_transcript(["scontrol show config"]),
        "scenarios": scenarios,
    }


def submit_commands(runner: JobRunner, commands: list[str]) -> None:
    job_number_offset = runner.submitted_count
    for command in commands:
        if command.startswith("scancel"):
            cancel_jobs(format_job_name(job_number_offset + int(command.split()[1])))
        else:
            runner.submit_job(command)


def cancel_jobs(*job_names: str) -> None:
    name_filter = ["-n", ",".join(job_names)]
    if job_ids := capture_output("squeue", "-h", "-o", "%A", *name_filter).split():
        capture_output("scancel", *job_ids)
    wait_for_jobs_to_end(*name_filter)
    wait_until(
        lambda: "COMPLETING" not in capture_output("scontrol", "show", "node"),
        30,
        "the nodes to complete their jobs",
    )


def capture_transcript(commands: list[str]) -> str:
    """Omits the records of finished jobs, which are most of the output."""
    transcript = ""
    for command in commands:
        records = run_checked(command).split("\n\n")
        kept = [record for record in records if not is_finished_job(record)]
        transcript += f"$ {command}\n" + "\n\n".join(kept) + "\n"
    return transcript


def is_finished_job(record: str) -> bool:
    return "JobState=" in record and "JobState=RUNNING" not in record


def capture_history() -> str:
    """Returns sacct's output, in which the running jobs are a second old or more."""
    time.sleep(1.1)

    def is_database_current() -> bool:
        running = capture_output("squeue", "-h", "-t", "R", "-o", "%A").split()
        rows = [line.split("|") for line in run_checked(SACCT_COMMAND).splitlines()]
        return {row[0] for row in rows if row[1] == "RUNNING"} == set(running)

    wait_until(is_database_current, 30, "slurmdbd to have the running jobs")
    return run_checked(SACCT_COMMAND)


def probe_partitions(
    runner: JobRunner, first_partition: str, partitions: list[str]
) -> dict:
    """Fills `first_partition`, and then the others. Returns the idle GPUs after each."""
    first_job_number = runner.submitted_count + 1
    fill_partition(runner, first_partition)
    after_first = count_idle_gpus(first_partition)
    for name in partitions:
        if name != first_partition:
            fill_partition(runner, name)
    after_all = count_idle_gpus(first_partition)
    job_numbers = range(first_job_number, runner.submitted_count + 1)
    cancel_jobs(PROBE_JOB_NAME, *map(format_job_name, job_numbers))
    return {"alone": after_first, "then_others": after_all}


def fill_partition(runner: JobRunner, name: str) -> None:
    """Confirms each refusal with a batch job, which a scheduler pass can still start."""
    options = f"--gres=gpu:1 -p {name}"
    while True:
        try:
            run_checked(f"salloc --no-shell --immediate -J {PROBE_JOB_NAME} {options}")
        except RuntimeError:
            if not any(count_idle_gpus(name).values()):
                return
            if runner.submit_job(f"sbatch {options}")["verdict"] != "running":
                return


def count_idle_gpus(partition: str) -> dict[str, int]:
    """Counts them on each node of `partition` that accepts jobs."""
    nodes = parse_nodes(capture_output("scontrol", "-d", "show", "node"))
    # The state of a node lacks RESERVED right after the reservation is created.
    reservations = capture_output("scontrol", "show", "reservation")
    reserved_names = re.findall(r" Nodes=(\w+)", reservations)
    return {
        # An exclusive job has both the GPUs and their shards.
        name: max(0, count_gpus(fields["Gres"]) - count_used_gpus(fields["GresUsed"]))
        for name, fields in nodes.items()
        if partition in fields["Partitions"].split(",")
        and name not in reserved_names
        and not re.search("DRAIN|DOWN", fields["State"])
    }


def count_gpus(gres: str) -> int:
    return sum(
        map(int, re.findall(r"gpu(?::\(null\)|:[^:,(]+)?:(\d+)(?=[(,]|$)", gres))
    )


def count_used_gpus(gres_used: str) -> int:
    """A GPU is used if a job has it whole, or has one of its shards."""
    return count_gpus(gres_used) + len(re.findall(r"[(,][1-9]\d*/\d+", gres_used))
