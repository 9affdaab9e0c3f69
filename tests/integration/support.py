"""Installs the wheel at $GRESMAP_WHEEL, and runs programs in a temporary directory."""

import atexit
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).resolve().parents[2]
EXAMPLE_DIRECTORY = REPOSITORY_ROOT / "static/examples"
WHEEL_PATH = Path(os.environ["GRESMAP_WHEEL"]).resolve()
TIMEOUT_SECONDS = 300


@functools.cache
def install_wheel() -> Path:
    """Returns the directory that pip installed `gresmap` in."""
    prefix = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, prefix)
    pip_options = ["--quiet", "--no-index", "--target", str(prefix)]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *pip_options, WHEEL_PATH], check=True
    )
    return prefix / "bin"


def read_manual_yaml(heading: str) -> str:
    """Returns the first YAML block after `heading` in docs/ci.md."""
    markdown = (REPOSITORY_ROOT / "docs/ci.md").read_text()
    pattern = rf"^#+ {re.escape(heading)}\n.*?^```yaml\n(.*?)^```"
    match = re.search(pattern, markdown, re.MULTILINE | re.DOTALL)
    assert match, f"docs/ci.md has no YAML block under {heading!r}"
    return match[1]


def read_example(name: str) -> str:
    return (EXAMPLE_DIRECTORY / name).read_text()


class DirectoryTestCase(unittest.TestCase):
    """Each test has an empty working directory, and the wheel's `gresmap` on PATH."""

    def setUp(self) -> None:
        self.directory = self.create_temporary_directory()
        self.environment = {
            **os.environ,
            "PATH": f"{install_wheel()}{os.pathsep}{os.environ['PATH']}",
        }

    def create_temporary_directory(self) -> Path:
        return Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write_file(self, path: str, text: str) -> None:
        (self.directory / path).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / path).write_text(text)

    def write_example_cluster(self, directory: str = ".") -> None:
        """Writes a valid cluster into `slurm` and `hardware` below `directory`."""
        for name in ["slurm.conf", "gres.conf"]:
            self.write_file(f"{directory}/slurm/{name}", read_example(name))
        self.write_file(f"{directory}/hardware/gpu.txt", read_example("hardware.txt"))

    def replace_in_file(self, path: str, old: str, new: str) -> None:
        text = (self.directory / path).read_text()
        self.assertIn(old, text)
        self.write_file(path, text.replace(old, new))

    def run_program(self, *arguments: str | Path, expected_status: int = 0) -> str:
        """Returns the standard output."""
        process = subprocess.run(
            arguments,
            cwd=self.directory,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        self.assertEqual(
            process.returncode, expected_status, process.stdout + process.stderr
        )
        return process.stdout
