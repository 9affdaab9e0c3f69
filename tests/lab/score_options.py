"""Compares gresmap's errors for options with those of Slurm's clients."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from case_files import write_files
from comparison import Comparison
from gresmap_cli import Gresmap, format_job_options

FILES = {"slurm.conf": "NodeName=n1 CPUs=8 RealMemory=1000\n"}


def score_options(
    gresmap: Gresmap, case: dict, slurm_result: dict
) -> Iterator[Comparison]:
    expected_messages = {
        f"{case['option_program']} {arguments}": message
        for arguments, message in slurm_result["messages"].items()
    }
    with tempfile.TemporaryDirectory() as directory:
        paths = write_files(FILES, Path(directory))
        options = format_job_options(list(expected_messages))
        output = gresmap.run_subcommand("allocate", *paths, *options)
    jobs = iter(output.get("jobs", []))
    for command, expected in expected_messages.items():
        actual = next(jobs, output).get("message")
        matches = actual == expected
        yield Comparison(command, matches, matches, expected, actual)
