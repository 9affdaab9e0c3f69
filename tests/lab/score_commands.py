"""The `score` and `replay` subcommands."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from comparison import Comparison
from generate_cases import generate_case
from gresmap_cli import Gresmap
from install import ALL_RELEASES, DEFAULT_RELEASES, install_release
from recordings import list_recorded_suites, read_all_cases, read_suite
from score_binding import generate_binding_case, score_binding
from score_config import score_configuration, score_fix
from score_file_set import list_file_set_cases, score_file_set
from score_generated import score_generated
from score_jobs import score_change, score_scenarios, score_timeline
from score_mig import generate_mig_case, score_mig
from score_options import score_options
from score_pending import score_pending
from score_rollouts import score_rollout
from score_startup import score_startup
from score_stranded import score_stranded

KNOWN_DIFFERENCES_PATH = Path(__file__).with_name("known-differences.json")
WORKER_COUNT = 3

CaseScorer = Callable[[Gresmap, dict], Iterable[Comparison]]


class ReleaseScore(NamedTuple):
    release: str
    comparisons: list[Comparison]


def print_scores(args: Namespace) -> None:
    exact_percentages = []
    for suite in args.suite or list_recorded_suites(args.recordings_directory):
        for release, comparisons in score_suite(args, suite):
            if not comparisons:
                continue
            mismatches = [item for item in comparisons if not item.exactly_matches]
            for mismatch in mismatches[: args.show]:
                print(f"  {release} {mismatch.label}")
                print(f"    expected: {json.dumps(mismatch.expected)}")
                print(f"    actual:   {json.dumps(mismatch.actual)}")
            count = len(comparisons)
            outcome_percentage = (
                100 * sum(item.outcome_matches for item in comparisons) / count
            )
            exact_percentage = 100 * (count - len(mismatches)) / count
            exact_percentages.append(exact_percentage)
            print(
                f"{suite:9} {release}  {count:6} checks  "
                f"outcome {outcome_percentage:6.2f}%  exact {exact_percentage:6.2f}%"
                f"{format_notes(comparisons)}"
            )
    if not exact_percentages:
        sys.exit("nothing to score")
    if min(exact_percentages) < args.at_least:
        sys.exit(1)


def format_notes(comparisons: list[Comparison]) -> str:
    counts = {
        "host failures": sum(item.is_host_failure for item in comparisons),
        "with a caveat": sum(item.has_caveat for item in comparisons),
        "wrong without a caveat": sum(
            not item.exactly_matches and not item.has_caveat for item in comparisons
        ),
    }
    return "".join(f"  ({count} {label})" for label, count in counts.items() if count)


def replay_recordings(args: Namespace) -> None:
    """Fails unless the differences from the recordings equal the known differences."""
    differences: dict[str, list[str]] = {}
    comparison_count = 0
    for suite in [*list_recorded_suites(args.recordings_directory), "fix"]:
        for release, comparisons in score_suite(args, suite):
            comparison_count += len(comparisons)
            if labels := list_differences(comparisons):
                differences[f"{suite} {release}"] = labels
    if args.accept:
        KNOWN_DIFFERENCES_PATH.write_text(json.dumps(differences, indent=1) + "\n")
        return
    expected = flatten_differences(json.loads(KNOWN_DIFFERENCES_PATH.read_text()))
    actual = flatten_differences(differences)
    for difference in sorted(expected ^ actual):
        change = "now differs from" if difference in actual else "now agrees with"
        print(f"{difference} {change} Slurm")
    print(
        f"replayed {comparison_count} answers of real Slurm; "
        f"{len(actual)} scenarios or nodes differ"
    )
    if actual != expected:
        sys.exit(1)


def list_differences(comparisons: list[Comparison]) -> list[str]:
    """Lists each scenario once, since its later jobs depend on the first mismatch."""
    labels = [
        item.label.split(" job ")[0] for item in comparisons if not item.exactly_matches
    ]
    return list(dict.fromkeys(labels))


def flatten_differences(differences: dict[str, list[str]]) -> set[str]:
    return {
        f"{key}: {label}" for key, labels in differences.items() for label in labels
    }


def score_suite(args: Namespace, suite: str) -> Iterator[ReleaseScore]:
    if suite == "generate":
        return score_generate_suite(args)
    if suite in ("file-set", "file-set-guest"):
        return score_file_set_suite(args, uses_guest=suite == "file-set-guest")
    if suite == "mig":
        return score_mig_suite(args)
    if suite == "bind":
        return score_bind_suite(args)
    if suite in ("fix", "fix-boot"):
        return score_fix_suite(args, boot_slurm=suite == "fix-boot")
    return score_recorded_suite(args, suite)


def score_generate_suite(args: Namespace) -> Iterator[ReleaseScore]:
    releases = args.releases or DEFAULT_RELEASES
    cases = [
        generate_case("sharing" if seed % 4 == 0 else "basic", seed, releases)
        for seed in args.seeds
    ]
    for release in releases:
        install_release(release)
        yield score_cases(score_generated, Gresmap(args.binary_path, release), cases)


def score_file_set_suite(args: Namespace, uses_guest: bool) -> Iterator[ReleaseScore]:
    for release in args.releases or DEFAULT_RELEASES:
        install_release(release)
        gresmap = Gresmap(args.binary_path, release)
        cases = list_file_set_cases(gresmap, uses_guest)
        yield score_cases(score_file_set, gresmap, cases)


def score_bind_suite(args: Namespace) -> Iterator[ReleaseScore]:
    for release in args.releases or DEFAULT_RELEASES:
        install_release(release)
        cases = [generate_binding_case(seed, [release]) for seed in args.seeds]
        yield score_cases(score_binding, Gresmap(args.binary_path, release), cases)


def score_mig_suite(args: Namespace) -> Iterator[ReleaseScore]:
    cases = [generate_mig_case(seed) for seed in args.seeds]
    for release in args.releases or DEFAULT_RELEASES:
        install_release(release)
        yield score_cases(score_mig, Gresmap(args.binary_path, release), cases)


def score_fix_suite(args: Namespace, boot_slurm: bool) -> Iterator[ReleaseScore]:
    def score_case(gresmap: Gresmap, case: dict) -> list[Comparison]:
        return [score_fix(gresmap, case, boot_slurm)]

    faulty_cases = [
        case for case in read_all_cases(args.recordings_directory) if case.get("fault")
    ]
    default_releases = DEFAULT_RELEASES if boot_slurm else ALL_RELEASES
    for release in args.releases or default_releases:
        cases = [case for case in faulty_cases if release in case["slurm"]]
        if boot_slurm:
            install_release(release)
            last_case_by_fault = {case["fault"]: case for case in cases}
            cases = list(last_case_by_fault.values())
        yield score_cases(score_case, Gresmap(args.binary_path, release), cases)


def score_recorded_suite(args: Namespace, suite: str) -> Iterator[ReleaseScore]:
    all_cases = read_suite(args.recordings_directory, suite)
    for release in args.releases or ALL_RELEASES:
        cases = [case for case in all_cases if release in case["slurm"]]
        yield score_cases(
            score_recorded_case, Gresmap(args.binary_path, release), cases
        )


def score_recorded_case(gresmap: Gresmap, case: dict) -> Iterator[Comparison]:
    slurm_result = case["slurm"][gresmap.release]
    if "edits" in case:
        yield score_startup(gresmap, case, slurm_result)
        return
    if "option_program" in case:
        yield from score_options(gresmap, case, slurm_result)
        return
    if "fill" in case:
        yield from score_pending(gresmap, case, slurm_result)
        return
    if "new_files" in case:
        yield from score_rollout(gresmap, case, slurm_result)
        return
    yield from score_scenarios(gresmap, case, slurm_result)
    if "stranded" in slurm_result:
        yield from score_stranded(gresmap, case, slurm_result)
    if "timeline" in slurm_result:
        yield from score_timeline(gresmap, case, slurm_result["timeline"])
    if "change" in slurm_result:
        yield score_change(gresmap, case, slurm_result["change"])
    if "fault" in case:
        yield from score_configuration(gresmap, case, slurm_result)


def score_cases(
    score_case: CaseScorer, gresmap: Gresmap, cases: list[dict]
) -> ReleaseScore:
    with ThreadPoolExecutor(WORKER_COUNT) as executor:
        results = executor.map(lambda case: list(score_case(gresmap, case)), cases)
        return ReleaseScore(gresmap.release, list(chain.from_iterable(results)))
