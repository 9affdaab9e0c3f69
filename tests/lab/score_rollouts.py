"""Compares gresmap's rollouts with what their recorded execution did."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from case_files import write_case_files
from comparison import Comparison
from gresmap_cli import Gresmap, format_job_options

STEP_FIELDS = ("action", "nodes", "files", "commands")


def request_advice(gresmap: Gresmap, case: dict) -> dict:
    """Returns the output of `gresmap diff` or `gresmap upgrade` for `case`."""
    with tempfile.TemporaryDirectory() as directory:
        before = Path(directory, "before")
        after = Path(directory, "after")
        write_case_files(case, before)
        write_case_files(case | {"files": case["new_files"]}, after)
        (after / "hardware.txt").unlink()
        hardware = (before / "hardware.txt").rename(Path(directory, "hardware.txt"))
        if "upgrade_to" in case:
            target = case["upgrade_to"]
            return gresmap.run_subcommand("upgrade", before, hardware, "--to", target)
        jobs = [f"salloc {job}" for job in case["running"] if "--hold" not in job]
        sides = [f"--before={before}", f"--after={after}"]
        options = format_job_options(jobs)
        return gresmap.run_subcommand("diff", *sides, hardware, *options)


def extract_steps(advice: dict) -> list[dict]:
    """Returns the steps without their wording."""
    steps = advice.get("rollout", [])
    return [{field: step[field] for field in STEP_FIELDS} for step in steps]


def is_successful(run: dict, reference: dict) -> bool:
    """Whether every job completed, and the cluster equals a boot of the new files."""
    return (
        run["controller"] == "up"
        and "lost" not in run["jobs"]
        and run["effective"] == reference["effective"]
    )


def predict_node_states(advice: dict) -> dict[str, str]:
    """Returns the state of each changed node once the rollout has ended."""
    return {
        change["nodes"]: "up"
        if change["effect"] == "returns-to-service"
        else change["after"]
        for change in advice.get("nodes", [])
    }


def matches_node_states(advice: dict, run: dict) -> bool:
    nodes = run["effective"]["nodes"]
    predicted = dict.fromkeys(nodes, "up") | predict_node_states(advice)
    # scontrol shows neither a removed node nor one with State=FUTURE.
    return all(
        nodes[name]["state"] == state if name in nodes else state in ("absent", "down")
        for name, state in predicted.items()
    )


def list_lost_jobs(run: dict) -> list[int]:
    return [number for number, state in enumerate(run["jobs"], 1) if state == "lost"]


def score_rollout(gresmap: Gresmap, case: dict, recorded: dict) -> Iterator[Comparison]:
    advice = request_advice(gresmap, case)
    runs = recorded["runs"]
    reference = recorded["reference"]

    def compare(name: str, matches: bool, expected: object) -> Comparison:
        return Comparison(f"{case['id']} {name}", matches, matches, expected, advice)

    # The recording is evidence only for the steps that it executed.
    yield compare(
        "steps", extract_steps(advice) == recorded["steps"], recorded["steps"]
    )
    if run := runs.get("advised"):
        matches = is_successful(run, reference) and matches_node_states(advice, run)
        yield compare("advised", matches, run)
    if run := runs.get("cheaper"):
        yield compare("cheaper", not is_successful(run, reference), run)
    if run := runs.get("undrained"):
        is_up = run["controller"] == "up"
        lost_jobs = list_lost_jobs(run) if is_up else None
        yield compare("undrained", advice.get("killed_job_ids") == lost_jobs, run)
