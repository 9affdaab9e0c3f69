"""Runs the gresmap binary, and parses its JSON output."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from case_files import write_case_files

TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class Gresmap:
    binary_path: str
    release: str  # the Slurm release that it models

    def build_command(
        self, subcommand: str, *arguments: str | Path
    ) -> list[str | Path]:
        return [
            self.binary_path,
            subcommand,
            "--slurm",
            self.release,
            "--json",
            *arguments,
        ]

    def run_subcommand(self, subcommand: str, *arguments: str | Path) -> dict:
        """Returns the parsed output, or {"failure": message} if there is none."""
        command = self.build_command(subcommand, *arguments)
        try:
            process = subprocess.run(
                command,
                capture_output=True,
                text=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return {"failure": f"timed out after {TIMEOUT_SECONDS} s"}
        try:
            return json.loads(process.stdout)
        except ValueError:
            return {
                "failure": f"exit {process.returncode}: {process.stderr.strip()[:300]}"
            }

    def run_on_case(self, subcommand: str, case: dict, *options: str) -> dict:
        with tempfile.TemporaryDirectory() as directory:
            paths = write_case_files(case, Path(directory))
            return self.run_subcommand(subcommand, *paths, *options)


def format_job_options(commands: list[str]) -> list[str]:
    return [f"--job={command}" for command in commands]
