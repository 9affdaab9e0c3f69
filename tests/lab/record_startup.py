"""The `record-startup` subcommand."""

import json
import subprocess
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor

from case_runner import run_case
from generate_startup import Case, StartupGenerator
from install import DEFAULT_RELEASES, install_release
from recordings import get_suite_path, read_suite, write_suite

SUITE = "startup"


def record_startup(args: Namespace) -> None:
    """Records one seed on `args.releases`, and keeps the suite's other recordings."""
    command = [args.binary_path, "schema", "--keys"]
    schema = json.loads(subprocess.check_output(command))
    directory = args.recordings_directory
    for release in args.releases or DEFAULT_RELEASES:
        install_release(release)
        generator = StartupGenerator(schema, release, args.seed)
        results = boot_cases(
            generator.generate_cases(args.fraction), release, args.boots
        )
        prefix = f"{SUITE}-{args.seed}-{release}-"
        cases = []
        if get_suite_path(directory, SUITE).exists():
            cases = read_suite(directory, SUITE)
        cases = [case for case in cases if not case["id"].startswith(prefix)]
        cases += [
            {
                "id": f"{prefix}{index}",
                "edits": result["edits"],
                "slurm": {release: result["outcome"]},
            }
            for index, result in enumerate(results)
        ]
        write_suite(directory, SUITE, cases)


def boot_cases(cases: list[Case], release: str, sandbox_count: int) -> list[dict]:
    def run_sandbox(index: int) -> list[dict]:
        sandbox_case = {"id": SUITE, "startup_cases": cases[index::sandbox_count]}
        return run_case(sandbox_case, release)["results"]

    with ThreadPoolExecutor(sandbox_count) as executor:
        results = executor.map(run_sandbox, range(sandbox_count))
        return [result for sandbox_results in results for result in sandbox_results]
