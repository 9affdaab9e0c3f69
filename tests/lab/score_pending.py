"""Compares `gresmap why` with Slurm's reasons, and with its start of corrected requests."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from case_files import write_case_files, write_files
from comparison import Comparison
from gresmap_cli import Gresmap
from scheduler_passes import NO_REASON

REASON_VALUE = re.compile(r'(Reason=|"state_reason": *")[^\s"]+')
# The start of each sentence that Slurm prints in place of a code.
CODES_BY_SENTENCE = {
    "Nodes required for job": "ReqNodeNotAvail",
    "Job's QOS not permitted": "QOSNotAllowed",
    "Job's account not permitted": "AccountNotAllowed",
    "uid ": "AccountNotAllowed",
}


def explain_probe(gresmap: Gresmap, case: dict, result: dict, index: int) -> dict:
    """Returns the ticket of a probe. gresmap is not shown Slurm's reason or error."""
    probe = result["probes"][index]
    files = {"state.txt": result["state"]}
    subject = case["probes"][index]
    if probe["verdict"] == "pending":
        subject = probe["job_id"]
        files["job.txt"] = re.sub(REASON_VALUE, r"\1None", probe["output"])
    with tempfile.TemporaryDirectory() as directory:
        paths = write_files(files, Path(directory))
        if case["shares_files"]:
            paths += write_case_files(case, Path(directory))
        output = gresmap.run_subcommand("why", subject, *paths)
    return output["tickets"][0] if "tickets" in output else output


def get_correction(ticket: dict, command: str) -> str | None:
    """Returns the corrected request, as the user of `command` submits it."""
    if not ticket.get("correction"):
        return None
    request = ticket["correction"]["request"]
    prefix = command.partition("sbatch")[0]
    return request if request.startswith(prefix) else prefix + request


def score_pending(gresmap: Gresmap, case: dict, result: dict) -> Iterator[Comparison]:
    for index, probe in enumerate(result["probes"]):
        # Without a reason from Slurm, there is nothing to compare.
        if probe["verdict"] == "running" or probe.get("reason") == NO_REASON:
            continue
        ticket = explain_probe(gresmap, case, result, index)
        label = f"{case['id']} probe {index}"
        command = case["probes"][index]
        has_caveat = bool(ticket.get("caveat"))
        if probe["verdict"] == "pending":
            kind = "reason"
            expected = normalize_reason(probe["reason"])
            actual = normalize_reason(
                ticket.get("reason") or str(ticket.get("verdict"))
            )
            matches = expected == actual
        else:
            kind = "refusal"
            expected = probe["output"]
            actual = ticket.get("message") or str(ticket.get("verdict"))
            matches = actual in expected
        yield Comparison(
            f"{label} {kind}",
            matches,
            matches,
            [command, expected],
            actual,
            has_caveat=has_caveat,
        )
        if "correction" in probe:
            executed = [probe["correction"], probe["correction_verdict"]]
            advised = [get_correction(ticket, command), "running"]
            matches = executed == advised
            yield Comparison(
                f"{label} correction",
                matches,
                matches,
                executed,
                advised,
                has_caveat=has_caveat,
            )


def normalize_reason(reason: str) -> str:
    """Returns the code, without the node list or sentence that follows it."""
    for sentence, code in CODES_BY_SENTENCE.items():
        if reason.startswith(sentence):
            return code
    return reason.partition(",")[0]
