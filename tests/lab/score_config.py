"""Scores `gresmap check` and `gresmap check --fix` against Slurm."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from case_files import CLUSTER_IDENTITY, write_case_files
from case_runner import run_case
from comparison import Comparison
from gresmap_cli import Gresmap

NULL = "(null)"  # how Slurm prints an unset value


class GpuRecord(NamedTuple):
    """A row of the device table. The field names are keys of gresmap's output."""

    type: str | None
    file: str
    cores: str | None
    links: str | None


def parse_gpu_records(rows: list[str]) -> list[GpuRecord]:
    """Parses the GPU rows of `slurmd -G`, in Slurm's index order."""
    records = []
    for row in rows:
        pairs = re.findall(r"(\w+)=(\S*)", row)
        fields = {key: value for key, value in pairs if value not in ("", NULL)}
        if fields.get("Name") == "gpu" and "File" in fields:
            records.append(
                GpuRecord(
                    fields.get("Type"),
                    fields["File"],
                    fields.get("Cores"),
                    fields.get("Links"),
                )
            )
    return records


def score_configuration(
    gresmap: Gresmap, case: dict, slurm_result: dict
) -> Iterator[Comparison]:
    output = gresmap.run_on_case("check", case)
    if slurm_result["controller"] != "up":
        matches = output.get("controller") == "fatal"
        yield Comparison(case["id"], matches, matches, slurm_result, output)
        return
    severities = {finding.get("severity") for finding in output.get("findings", [])}
    for group in case["hardware"]:
        name = group["nodes"][0]
        expected = slurm_result["nodes"][name]
        actual = output.get("nodes", {}).get(name, {})
        state_matches = actual.get("state") == expected["state"]
        outcome_matches = state_matches and has_expected_severities(
            case, expected["state"], severities
        )
        yield Comparison(
            label=f"{case['id']} {name} fault={case.get('fault')}",
            outcome_matches=outcome_matches,
            exactly_matches=outcome_matches and matches_node_details(expected, actual),
            expected=expected,
            actual=actual | {"severities": sorted(severities)} if actual else output,
        )


def has_expected_severities(case: dict, node_state: str, severities: set[str]) -> bool:
    if node_state != "up":
        return "error" in severities
    reports_problem = "error" in severities or "warning" in severities
    if not case.get("fault"):
        return reports_problem == case.get("has_warning", False)
    return reports_problem or bool(case.get("harmless"))


def matches_node_details(expected: dict, actual: dict) -> bool:
    if expected["state"] in ("dead", "unreachable"):
        return True
    if expected["state"] != "up":
        return (actual.get("reason") or NULL) in (expected["reasons"] or [NULL])
    if (actual.get("gres") or NULL) != expected["gres"]:
        return False
    if "devices" not in expected:
        return True
    actual_gpus = [
        GpuRecord._make(gpu.get(key) for key in GpuRecord._fields)
        for gpu in actual.get("gpus", [])
    ]
    return actual_gpus == parse_gpu_records(expected["devices"])


def score_fix(gresmap: Gresmap, case: dict, boot_slurm: bool) -> Comparison:
    """Checks that `--fix --unsafe-fixes` leaves no error or warning.

    With `boot_slurm`, Slurm must also accept the fixed files and log no message.
    """
    with tempfile.TemporaryDirectory() as directory:
        paths = write_case_files(case, Path(directory))
        output = gresmap.run_subcommand("check", "--fix", "--unsafe-fixes", *paths)
        fixed_files = {
            name: Path(directory, name).read_text().removeprefix(CLUSTER_IDENTITY)
            for name in case["files"]
        }
    # An output without "findings" is a failure, and counts as one problem.
    findings = output.get("findings", [output])
    problems = [finding for finding in findings if finding.get("severity") != "advice"]
    is_healthy = not problems and all(
        node["state"] == "up" for node in output["nodes"].values()
    )
    slurm_result = {}
    if is_healthy and boot_slurm:
        fixed_case = {
            "id": case["id"],
            "hardware": case["hardware"],
            "files": fixed_files,
        }
        slurm_result = run_case(fixed_case, gresmap.release)
        is_healthy = is_cluster_healthy(slurm_result)
    label = f"{case['id']} fault={case['fault']}"
    return Comparison(
        label, is_healthy, is_healthy, slurm_result or fixed_files, problems
    )


def is_cluster_healthy(slurm_result: dict) -> bool:
    if slurm_result["controller"] != "up" or slurm_result["log"]:
        return False
    return all(is_node_healthy(node) for node in slurm_result["nodes"].values())


def is_node_healthy(node: dict) -> bool:
    return node.get("state") == "up" and not node["log"]
