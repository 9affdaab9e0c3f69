"""The `record-pending` subcommand."""

import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor

from case_runner import run_case
from generate_pending import generate_pending_case
from gresmap_cli import Gresmap
from install import DEFAULT_RELEASES, install_release
from recordings import write_suite
from score_pending import explain_probe, get_correction


def record_pending(args: Namespace) -> None:
    releases = args.releases or DEFAULT_RELEASES
    for release in releases:
        install_release(release)

    def record_case(seed: int) -> dict:
        case = generate_pending_case(seed, min(releases))
        results = {}
        for release in releases:
            try:
                results[release] = record_release(
                    Gresmap(args.binary_path, release), case
                )
            except RuntimeError as error:
                last_line = str(error).splitlines()[-1]
                print(
                    f"dropped {case['id']} on {release}: {last_line}", file=sys.stderr
                )
        return case | {"slurm": results}

    with ThreadPoolExecutor(args.boots) as executor:
        cases = list(executor.map(record_case, args.seeds))
    write_suite(args.recordings_directory, "pending", cases)


def record_release(gresmap: Gresmap, case: dict) -> dict:
    """Boots `case` for its probes, and again for gresmap's corrections of them."""
    result = run_case(case, gresmap.release)
    if "probes" not in result:
        raise RuntimeError("the cluster did not start")
    corrected_probes = []
    for index, probe in enumerate(result["probes"]):
        if probe["verdict"] != "running":
            ticket = explain_probe(gresmap, case, result, index)
            if correction := get_correction(ticket, case["probes"][index]):
                probe["correction"] = correction
                corrected_probes.append(probe)
    if corrected_probes:
        corrections = [probe["correction"] for probe in corrected_probes]
        second = run_case(case | {"corrections": corrections}, gresmap.release)
        if second["allocations"] != result["allocations"]:
            raise RuntimeError("the two boots allocated the running jobs differently")
        for probe, corrected in zip(corrected_probes, second["probes"], strict=True):
            probe["correction_verdict"] = corrected.get("reason", corrected["verdict"])
    return {"state": result["state"], "probes": result["probes"]}
