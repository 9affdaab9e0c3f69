"""Compares gresmap's job allocations and restart predictions with Slurm's results."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from case_files import write_case_files
from comparison import Comparison
from gresmap_cli import Gresmap, format_job_options
from jobs import LIMIT_REASON
from score_environment import convert_task_environments, matches_task_environments


def score_scenarios(
    gresmap: Gresmap, case: dict, slurm_result: dict
) -> Iterator[Comparison]:
    if policy_output := slurm_result.get("policy_output"):
        case = case | {"files": case["files"] | {"policy.txt": policy_output}}
    scenarios = zip(
        case.get("scenarios", []), slurm_result.get("scenarios", []), strict=False
    )
    for number, (commands, expected_jobs) in enumerate(scenarios, 1):
        if expected_jobs is None:  # not reproducible between boots
            continue
        output = gresmap.run_on_case("allocate", case, *format_job_options(commands))
        convert_task_environments(output, case, slurm_result)
        yield from compare_jobs(
            f"{case['id']} scenario {number}", expected_jobs, output
        )


def compare_jobs(
    scenario_label: str, expected_jobs: list[dict], output: dict
) -> Iterator[Comparison]:
    actual_jobs = output.get("jobs", [])
    for index, expected in enumerate(expected_jobs):
        # For a missing job, the whole output shows the cause.
        actual = actual_jobs[index] if index < len(actual_jobs) else output
        outcome_matches = extract_outcome(actual) == extract_outcome(expected)
        exactly_matches = outcome_matches and matches_job_details(expected, actual)
        label = f"{scenario_label} job {index + 1}: {expected['command']}"
        has_caveat = bool(actual.get("caveat"))
        yield Comparison(
            label,
            outcome_matches,
            exactly_matches,
            expected,
            actual,
            has_caveat=has_caveat,
        )


def matches_job_details(expected: dict, actual: dict) -> bool:
    if expected["verdict"] == "running":
        if "tasks" in expected and extract_tasks(actual) != extract_tasks(expected):
            return False
        if not matches_task_environments(expected, actual):
            return False
        if not matches_script_details(expected, actual):
            return False
        return extract_resources(actual) == extract_resources(expected)
    if expected["verdict"] == "rejected" and "messages" in expected:
        for message in expected["messages"]:
            if re.match(LIMIT_REASON, message) and message != actual.get("reason"):
                return False
        # Slurm may prefix the message with the operation that failed.
        return any(
            actual.get("message") in (message, message.split(": ", 1)[-1])
            for message in expected["messages"]
        )
    # Of several partitions, the reason is that of whichever Slurm tried last.
    has_partition_list = re.search(r"--partition=\S+,", expected["command"])
    if expected["verdict"] == "pending" and not has_partition_list:
        return matches_policy_reason(expected["reason"], actual.get("reason"))
    return True


def matches_policy_reason(expected: str, actual: str | None) -> bool:
    """Compares the reasons of accounting limits. The others depend on timing."""
    if any(re.match(LIMIT_REASON, reason or "") for reason in (expected, actual)):
        return expected == actual
    return True


def matches_script_details(expected: dict, actual: dict) -> bool:
    """Compares the steps and the array tasks of a batch script."""
    if "steps" in expected:
        expected_steps = [
            (step["state"], extract_tasks(step)) for step in expected["steps"]
        ]
        actual_steps = [
            (get_step_state(step), extract_tasks(step)) for step in actual["steps"]
        ]
        if actual_steps != expected_steps:
            return False
    if "array" not in expected:
        return True
    expected_tasks = [{"nodes": nodes} for nodes in expected["array"]]
    actual_tasks = (actual.get("array") or {}).get("running_tasks", [])
    return [
        (extract_outcome(task), extract_resources(task)) for task in actual_tasks
    ] == [(extract_outcome(task), extract_resources(task)) for task in expected_tasks]


def get_step_state(step: dict) -> str:
    # A step that waits for cores which the job can never give it has this error.
    if step.get("is_waiting") or step["message"] == "Requested nodes are busy":
        return "waiting"
    return "failed" if step["message"] else "running"


def count_gres(gres: str) -> int:
    without_indexes = re.sub(r"\(.*?\)", "", gres)
    return sum(map(int, re.findall(r":(\d+)(?=,[a-z]|$)", without_indexes)))


def extract_outcome(job: dict) -> dict:
    nodes = [
        {"name": node.get("name"), "gres_count": count_gres(node.get("gres") or "")}
        for node in job.get("nodes") or []
    ]
    return {"verdict": job.get("verdict"), "nodes": nodes}


def extract_resources(job: dict) -> list[dict]:
    return [
        {
            "cpu_ids": node.get("cpu_ids"),
            "mem_mb": node.get("mem_mb"),
            "gres": node.get("gres") or "",
        }
        for node in job.get("nodes") or []
    ]


def extract_tasks(job: dict) -> list[dict]:
    return [
        {
            "node": task.get("node"),
            "os_cpus": task.get("os_cpus"),
            "cuda_visible_devices": task.get("cuda_visible_devices") or "",
        }
        for task in job.get("tasks") or []
    ]


def score_timeline(
    gresmap: Gresmap, case: dict, timeline: list[dict]
) -> Iterator[Comparison]:
    """Compares the jobs as in a scenario, and the failed nodes after each event."""
    commands = [entry["command"] for entry in timeline]
    output = gresmap.run_on_case("allocate", case, *format_job_options(commands))
    scenario_label = f"{case['id']} scenario 1"
    expected_jobs = [entry for entry in timeline if "verdict" in entry]
    yield from compare_jobs(scenario_label, expected_jobs, output)

    actual_events = iter(output.get("events", []))
    started_jobs = []
    job_number = 0
    for entry_number, expected in enumerate(timeline, 1):
        if "verdict" in expected:
            job_number += 1
            if expected["verdict"] == "running":
                started_jobs.append(job_number)
            continue
        actual: dict = next(actual_events, {})
        # gresmap predicts that no event ends a job.
        matches = (
            matches_failed_nodes(expected, actual)
            and expected["running"] == started_jobs
        )
        label = f"{scenario_label} job {entry_number}: {expected['command']}"
        yield Comparison(label, matches, matches, expected, actual)


def matches_failed_nodes(expected: dict, actual: dict) -> bool:
    failed_nodes = {
        name: state for name, state in expected["nodes"].items() if state != "up"
    }
    return "failed_nodes" in actual and dict(actual["failed_nodes"]) == failed_nodes


def score_change(gresmap: Gresmap, case: dict, expected: dict) -> Comparison:
    """Compares the killed jobs and the node states after a configuration change."""
    with tempfile.TemporaryDirectory() as directory:
        before_directory = Path(directory, "before")
        after_directory = Path(directory, "after")
        write_case_files(case, before_directory)
        write_case_files(case | {"files": case["change"]["files"]}, after_directory)
        actual = gresmap.run_subcommand(
            "diff",
            "--before",
            before_directory,
            "--after",
            after_directory,
            before_directory / "hardware.txt",
            *format_job_options(case["change"]["running"]),
        )
    before = expected["before"]
    after = expected["after"]
    if after is None:
        matches = actual.get("summary") == "slurmctld would not start."
    else:
        killed_jobs = sorted(set(before["running"]) - set(after["running"]))
        changed_states = {
            group["nodes"]: group["after"] for group in actual.get("nodes", [])
        }
        actual_states = before["nodes"] | changed_states
        matches = (
            actual.get("killed_job_ids") == killed_jobs
            and actual_states == after["nodes"]
        )
    return Comparison(case["id"], matches, matches, expected, actual)
