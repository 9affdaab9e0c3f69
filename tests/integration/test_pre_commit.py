"""The manual's pre-commit configurations, run by pre-commit with no Rust on PATH."""

import os
import re
import shutil
import sys
from pathlib import Path

import yaml

from support import (
    REPOSITORY_ROOT,
    WHEEL_PATH,
    DirectoryTestCase,
    install_wheel,
    read_manual_yaml,
)

CONFIG_NAME = ".pre-commit-config.yaml"
# git, and what the shell script of `git submodule` runs.
GIT_PROGRAMS = ["git", "basename", "sed", "uname"]
EXAMPLE_URL = re.compile(r"https://example\.org/\S+")


class PreCommitTest(DirectoryTestCase):
    def setUp(self) -> None:
        super().setUp()
        program_directory = self.create_temporary_directory()
        for name in GIT_PROGRAMS:
            path = shutil.which(name)
            assert path, f"{name} is not on PATH"
            (program_directory / name).symlink_to(path)
        self.environment["PATH"] = str(program_directory)
        self.environment["PRE_COMMIT_HOME"] = str(self.create_temporary_directory())
        self.environment["GIT_CONFIG_GLOBAL"] = os.devnull
        self.run_program("git", "init")
        self.write_example_cluster()

    def create_hook_repository(self, tag: str) -> Path:
        directory = self.create_temporary_directory()
        shutil.copy(REPOSITORY_ROOT / ".pre-commit-hooks.yaml", directory)
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        for arguments in [["init"], ["add", "."], ["commit", "-mHook"], ["tag", tag]]:
            self.run_program("git", "-C", directory, *identity, *arguments)
        return directory

    def run_hook(self, changed_path: str, expected_status: int = 0) -> str:
        self.run_program("git", "add", ".")
        command = [sys.executable, "-m", "pre_commit", "run", "--files", changed_path]
        return self.run_program(*command, expected_status=expected_status)

    def assert_hook_checks_configuration(self) -> None:
        self.assertIn("Passed", self.run_hook("slurm/gres.conf"))

        self.replace_in_file("slurm/gres.conf", "0-31", "0-15")
        for path in [
            "slurm/gres.conf",
            "slurm/mig-plan.yaml",
            "other/topology.yml",
            "other/gres.conf.gpu01",
        ]:
            with self.subTest(path):
                (self.directory / path).parent.mkdir(exist_ok=True)
                (self.directory / path).touch()
                output = self.run_hook(path, expected_status=1)
                self.assertIn("error[cores-not-a-socket]", output)

        self.write_file("hardware/new.txt", "MemTotal: 528000000 kB\n")
        self.run_hook("hardware/new.txt", expected_status=1)

    def test_hook_of_the_repository_runs_the_installed_program(self) -> None:
        self.environment["PATH"] += f"{os.pathsep}{install_wheel()}"
        config = read_manual_yaml("pre-commit")
        tag = yaml.safe_load(config)["repos"][0]["rev"]
        url = self.create_hook_repository(tag).as_uri()
        self.write_file(CONFIG_NAME, EXAMPLE_URL.sub(url, config))
        self.assert_hook_checks_configuration()

    def test_local_hook_installs_the_wheel(self) -> None:
        config = read_manual_yaml("Without installing gresmap")
        self.write_file(CONFIG_NAME, EXAMPLE_URL.sub(WHEEL_PATH.as_uri(), config))
        self.assert_hook_checks_configuration()
