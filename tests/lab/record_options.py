"""The `record-options` subcommand."""

from argparse import Namespace

from case_runner import run_case
from install import DEFAULT_RELEASES, install_release
from jobs import WORKLOAD_ARGUMENTS
from recordings import get_suite_path, read_suite, write_suite

SUITE = "syntax"


def record_options(args: Namespace) -> None:
    """Records each client on `args.releases`, and keeps the other releases."""
    directory = args.recordings_directory
    cases: list[dict] = [
        {"id": f"{SUITE}-{program}", "option_program": program, "slurm": {}}
        for program in WORKLOAD_ARGUMENTS
    ]
    if get_suite_path(directory, SUITE).exists():
        cases = read_suite(directory, SUITE)
    for release in args.releases or DEFAULT_RELEASES:
        install_release(release)
        for case in cases:
            case["slurm"][release] = run_case(case, release)
    write_suite(directory, SUITE, cases)
