"""The manual's Ansible recipes, run by ansible-playbook on localhost."""

import sys

import yaml

from support import DirectoryTestCase, read_example, read_manual_yaml

INVALID_CORES = "--extra-vars=cores=0-15"


class AnsibleTest(DirectoryTestCase):
    def setUp(self) -> None:
        super().setUp()
        self.temporary_directory = self.create_temporary_directory()
        ansible_home = self.create_temporary_directory()
        self.environment |= {
            "ANSIBLE_HOME": str(ansible_home),
            "ANSIBLE_REMOTE_TMP": str(ansible_home / "remote"),
            "LC_ALL": "C.UTF-8",
            "TMPDIR": str(self.temporary_directory),
        }
        self.write_example_cluster()
        self.write_file("inventory.ini", "[gpu]\ngpu[01:04]\n")
        self.write_file("group_vars/all.yml", "cores: 0-31\n")
        for name, value, expression in [
            ("slurm.conf", "gpu[01-04]", "{{ groups.gpu | join(',') }}"),
            ("gres.conf", "0-31", "{{ cores }}"),
        ]:
            self.write_file(f"templates/{name}.j2", read_example(name))
            self.replace_in_file(f"templates/{name}.j2", value, expression)

    def run_playbook(self, *options: str, expected_status: int = 0) -> str:
        command = [sys.executable, "-m", "ansible", "playbook", "play.yml"]
        return self.run_program(
            *command,
            "--inventory=inventory.ini",
            *options,
            expected_status=expected_status,
        )

    def test_rendered_directory_is_checked_and_removed(self) -> None:
        self.write_file("play.yml", read_manual_yaml("Ansible"))
        self.assertIn("0 errors, 0 warnings.", self.run_playbook("--verbose"))
        output = self.run_playbook("--check", INVALID_CORES, expected_status=2)
        self.assertIn("error[cores-not-a-socket]", output)
        self.assertEqual(list(self.temporary_directory.rglob("*.conf")), [])

    def test_validate_keeps_an_invalid_file_from_being_installed(self) -> None:
        installed_path = self.directory / "slurm/gres.conf"
        tasks = read_manual_yaml("validate")
        tasks = tasks.replace("/etc/slurm", str(installed_path.parent))
        play = {"hosts": "localhost", "connection": "local", "gather_facts": False}
        self.write_file(
            "play.yml", yaml.dump([play | {"tasks": yaml.safe_load(tasks)}])
        )
        installed_path.write_text("# Old\n")

        output = self.run_playbook(INVALID_CORES, expected_status=2)
        self.assertIn("error[cores-not-a-socket]", output)
        self.assertEqual(installed_path.read_text(), "# Old\n")

        self.run_playbook()
        self.assertEqual(installed_path.read_text(), read_example("gres.conf"))
