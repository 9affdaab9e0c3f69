"""The installed wheel works outside the checkout."""

import tomllib

from support import REPOSITORY_ROOT, WHEEL_PATH, DirectoryTestCase


class WheelTest(DirectoryTestCase):
    def test_version_is_that_of_the_workspace(self) -> None:
        manifest = tomllib.loads((REPOSITORY_ROOT / "Cargo.toml").read_text())
        version = manifest["workspace"]["package"]["version"]
        self.assertRegex(WHEEL_PATH.name, rf"^gresmap-{version}-py3-none-")
        output = self.run_program("gresmap", "--version")
        self.assertEqual(output, f"gresmap {version}\n")

    def test_main_commands_give_their_results(self) -> None:
        self.write_example_cluster()
        for arguments, expected_text in [
            (["check", "."], "0 errors, 0 warnings."),
            (["generate", "."], "Gres=gpu:a100:4"),
            (["allocate", ".", "--job=--gres=gpu:2"], "gpu:a100:2"),
            (["explain", "types-differ"], "`Gres=` has a type"),
        ]:
            with self.subTest(arguments):
                self.assertIn(expected_text, self.run_program("gresmap", *arguments))
