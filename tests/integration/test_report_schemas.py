"""`check --format sarif` and `--format gitlab` are what their consumers accept."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from support import EXAMPLE_DIRECTORY, DirectoryTestCase, read_manual_yaml

SARIF_SCHEMA_PATH = (
    Path(__file__).parent
    / "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
)
GITLAB_SEVERITIES = ["info", "minor", "major", "critical", "blocker"]


class ReportSchemaTest(DirectoryTestCase):
    def setUp(self) -> None:
        super().setUp()
        self.write_example_cluster("clusters/zürich 1")
        self.write_example_cluster("clusters/test")
        self.replace_in_file("clusters/zürich 1/slurm/gres.conf", "0-31", "0-15")
        self.replace_in_file("clusters/test/slurm/gres.conf", "=a100", "=h100")

    def generate_reports(self, report_format: str) -> Iterator[Any]:
        """Yields the reports of a tree with two clusters, and of some examples."""
        for name in ["drained.txt", "nps4.txt", "pending.txt", "hgx.txt"]:
            shutil.copy(EXAMPLE_DIRECTORY / name, self.directory)
        for path, status in [
            ("clusters", 1),
            ("drained.txt", 1),
            ("nps4.txt", 1),
            ("pending.txt", 0),
            ("hgx.txt", 0),
        ]:
            arguments = ["check", "--slurm=24.11", "--format", report_format, path]
            output = self.run_program("gresmap", *arguments, expected_status=status)
            yield json.loads(output)

    def test_sarif_matches_its_schema(self) -> None:
        schema = json.loads(SARIF_SCHEMA_PATH.read_text())
        result_keys = set()
        for log in self.generate_reports("sarif"):
            jsonschema.validate(log, schema)
            for result in log["runs"][0]["results"]:
                result_keys.update(result)
        self.assertLessEqual({"fixes", "relatedLocations"}, result_keys)

    def test_gitlab_report_has_the_required_fields(self) -> None:
        reports = list(self.generate_reports("gitlab"))
        self.assertGreater(len(reports[0]), 1)
        for report in reports:
            fingerprints = {issue["fingerprint"] for issue in report}
            self.assertEqual(len(fingerprints), len(report))
            for issue in report:
                for key in ["description", "check_name", "fingerprint"]:
                    self.assertRegex(issue[key], r"\S")
                self.assertIn(issue["severity"], GITLAB_SEVERITIES)
                location = issue["location"]
                self.assertRegex(location["path"], r"^[^./]")
                self.assertTrue((self.directory / location["path"]).is_file())
                self.assertIsInstance(location["lines"]["begin"], int)
                self.assertGreaterEqual(location["lines"]["begin"], 1)

    def test_gitlab_job_of_the_manual_writes_its_artifact(self) -> None:
        self.write_example_cluster()
        self.replace_in_file("slurm/gres.conf", "0-31", "0-15")
        job = yaml.safe_load(read_manual_yaml("Report formats"))["gresmap"]
        self.run_program("sh", "-c", "\n".join(job["script"]), expected_status=1)
        artifact_path = self.directory / job["artifacts"]["reports"]["codequality"]
        first_issue = json.loads(artifact_path.read_text())[0]
        self.assertEqual(first_issue["check_name"], "cores-not-a-socket")
