"""The subcommands that install Slurm, and that run, unpack and record cases."""

import json
import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

from case_files import write_case_files
from case_runner import run_case
from generate_cases import MAIN_SUITES, generate_case
from generate_clusters import BASELINE_RELEASE
from install import DEFAULT_RELEASES, install_release
from recordings import get_suite_path, read_all_cases, read_suite, write_suite
from score_startup import write_startup_files


def install_releases(args: Namespace) -> None:
    for release in args.releases or [*DEFAULT_RELEASES, "20.11"]:
        install_release(release)


def print_slurm_results(args: Namespace) -> None:
    case = load_case(args.case, args.recordings_directory, args.releases)
    if args.job:
        case["scenarios"] = [args.job]
    for release in args.releases or case.get("releases") or DEFAULT_RELEASES:
        install_release(release)
        print(json.dumps({release: run_case(case, release)}, indent=1))


def unpack_case(args: Namespace) -> None:
    case = load_case(args.case, args.recordings_directory, args.releases)
    if "edits" in case:
        release = next(iter(case["slurm"]))
        paths = write_startup_files(case, release, args.output_directory)
    else:
        paths = write_case_files(case, args.output_directory)
    case_path = args.output_directory / "case.json"
    case_path.write_text(json.dumps(case, indent=1))
    print(*paths, case_path, sep="\n")


def record_suite(args: Namespace) -> None:
    releases = args.releases or DEFAULT_RELEASES
    if args.seeds:
        record_seeds(args, args.suite, releases)
    else:
        cases = [json.loads(path.read_text()) for path in args.cases]
        replace_recordings(args, args.suite, cases, releases)


def record_seeds(args: Namespace, suite: str, releases: list[str]) -> None:
    """Records `args.seeds`, separately for the releases before BASELINE_RELEASE."""
    for _, group in groupby(sorted(releases), key=lambda name: name < BASELINE_RELEASE):
        group_releases = list(group)
        cases = [generate_case(suite, seed, group_releases) for seed in args.seeds]
        replace_recordings(args, suite, cases, group_releases)


def add_release(args: Namespace) -> None:
    """Records `args.releases` on each main suite."""
    if not args.releases:
        sys.exit("add-release requires --slurm RELEASE")
    for suite in MAIN_SUITES:
        record_seeds(args, suite, args.releases)


def replace_recordings(
    args: Namespace, suite: str, new_cases: list[dict], releases: list[str]
) -> None:
    """Records `new_cases` on `releases`, and keeps the other releases of `suite`."""
    recorded_cases = record_cases(new_cases, releases, args.boots, args.once)
    directory = args.recordings_directory
    cases = []
    if get_suite_path(directory, suite).exists():
        cases = read_suite(directory, suite)
    for case in cases:
        for release in releases:
            case["slurm"].pop(release, None)
    cases += recorded_cases
    write_suite(directory, suite, [case for case in cases if case["slurm"]])


def load_case(
    id_or_path: str, recordings_directory: Path, releases: list[str] | None
) -> dict:
    """Reads a case from a JSON file or the recordings, or generates it from its id.

    Of several recordings with that id, one of `releases` takes precedence.
    """
    if id_or_path.endswith(".json"):
        return json.loads(Path(id_or_path).read_text())
    cases = [
        case
        for case in read_all_cases(recordings_directory)
        if case["id"] == id_or_path
    ]
    releases = releases or DEFAULT_RELEASES
    if cases:
        return max(cases, key=lambda case: len(case["slurm"].keys() & releases))
    suite, _, seed = id_or_path.rpartition("-")
    return generate_case(suite, int(seed), releases)


def record_cases(
    cases: list[dict], default_releases: list[str], worker_count: int, boot_once: bool
) -> list[dict]:
    """Returns `cases` with the results of each release under the key "slurm"."""

    def get_releases(case: dict) -> list[str]:
        return case.get("releases") or default_releases

    def record_case(case: dict) -> dict:
        results = {}
        for release in get_releases(case):
            if result := record_reproducible(case, release, boot_once):
                results[release] = result
        return case | {"slurm": results}

    for case in cases:
        for release in get_releases(case):
            install_release(release)
    with ThreadPoolExecutor(worker_count) as executor:
        return list(executor.map(record_case, cases))


def record_reproducible(case: dict, release: str, boot_once: bool) -> dict | None:
    """Runs `case` on two separate boots, and returns the results that agree.

    A scenario that differs becomes None. Any other difference drops the case.
    """
    try:
        first = run_case(case, release)
        second = first if boot_once else run_case(case, release)
    except RuntimeError as error:
        last_line = str(error).splitlines()[-1]
        print(f"dropped {case['id']} on {release}: {last_line}", file=sys.stderr)
        return None
    if not have_same_states(first, second):
        print(f"dropped {case['id']} on {release}: two boots differ", file=sys.stderr)
        return None
    for name, node in first.get("nodes", {}).items():
        if "reasons" in node:
            reasons = node["reasons"] + second["nodes"][name]["reasons"]
            node["reasons"] = list(dict.fromkeys(reasons))
    for index, scenario in enumerate(first.get("scenarios", [])):
        if scenario != second["scenarios"][index]:
            first["scenarios"][index] = None
    return first


def have_same_states(first: dict, second: dict) -> bool:
    return (
        get_node_states(first) == get_node_states(second)
        and first.get("timeline") == second.get("timeline")
        and first.get("change") == second.get("change")
    )


def get_node_states(result: dict) -> dict[str, str]:
    return {name: node["state"] for name, node in result.get("nodes", {}).items()}
