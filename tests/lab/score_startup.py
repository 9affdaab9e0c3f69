"""Scores `gresmap check` against the outcome of a `startup` case."""

import re
import tempfile
from pathlib import Path

from case_files import format_hardware, write_files
from comparison import Comparison
from gresmap_cli import Gresmap
from score_config import matches_node_details
from startup_files import BOOTED_NODE, HARDWARE, Edit, build_files, format_edits

# Slurm's errors for a file, an account, a service or a build option that is missing.
HOST_ERROR = re.compile(
    r"No such file or directory|Not a directory|Read-only file system"
    r"|No \w+\.conf file|Invalid user|Connection refused|getaddrinfo|munge"
    r"|cannot create \w+ context|unable to find plugin|not built in|configured/built"
    r"|cannot find \w+ plugin|At least as many|system without systemd"
    r"|Can't find plugin|Can't connect|Could not load key file|is not executable"
    r"|in your acct_gather\.conf"
    r"|not mounted|Hybrid mode|Address family not supported|this slurmd's NodeName",
    re.IGNORECASE,
)
HARDWARE_TEXT = format_hardware({"hardware": HARDWARE})


def write_startup_files(case: dict, release: str, directory: Path) -> list[Path]:
    files = build_files([Edit(*edit) for edit in case["edits"]], release)
    return write_files(files | {"hardware.txt": HARDWARE_TEXT}, directory)


def score_startup(gresmap: Gresmap, case: dict, slurm_result: dict) -> Comparison:
    edits = [Edit(*edit) for edit in case["edits"]]
    with tempfile.TemporaryDirectory() as directory:
        paths = write_startup_files(case, gresmap.release, Path(directory))
        output = gresmap.run_subcommand("check", *paths)
    findings = output.get("findings", [])
    actual = {
        "controller": output.get("controller", output.get("failure")),
        "node": output.get("nodes", {}).get(BOOTED_NODE, {}),
        "errors": [item["message"] for item in findings if item["severity"] == "error"],
    }
    outcome_matches = matches_outcome(slurm_result, actual)
    exactly_matches = outcome_matches and (
        "node" not in slurm_result
        or matches_node_details(slurm_result["node"], actual["node"])
    )
    is_host_failure = not outcome_matches and is_unchecked_host_failure(
        slurm_result, edits, output.get("assumptions", [])
    )
    return Comparison(
        label=f"{case['id']} {format_edits(edits)}",
        outcome_matches=outcome_matches or is_host_failure,
        exactly_matches=exactly_matches or is_host_failure,
        expected=slurm_result,
        actual=actual,
        is_host_failure=is_host_failure,
    )


def matches_outcome(expected: dict, actual: dict) -> bool:
    """Also requires an error if a daemon or scontrol fails, and none if the node is up."""
    if actual["controller"] != expected["controller"]:
        return False
    if expected["controller"] == "fatal":
        return bool(actual["errors"])
    state = expected["node"]["state"]
    if state == "unreachable":
        return bool(actual["errors"])
    if actual["node"].get("state") != state:
        return False
    if state == "up":
        return not actual["errors"]
    return bool(actual["errors"]) or state in ("drain", "down")


def is_unchecked_host_failure(
    slurm_result: dict, edits: list[Edit], assumptions: list[str]
) -> bool:
    """Whether Slurm blames the host, and gresmap lists an edited key as not checked."""
    log = slurm_result.get("node", slurm_result).get("log", [])
    notes = " ".join(text for text in assumptions if text.startswith("Not checked"))
    return any(map(HOST_ERROR.search, log)) and any(
        f"`{edit.key}`" in notes for edit in edits
    )
