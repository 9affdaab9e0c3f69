"""Scores the probe and the script of `gresmap collect` on real Slurm."""

import subprocess
import tempfile
from argparse import Namespace
from collections import Counter
from pathlib import Path

from case_files import format_hardware, write_files
from case_runner import run_case
from generate_cases import generate_case
from gresmap_cli import Gresmap
from install import DEFAULT_RELEASES, install_release

UNREAD_RULES = {"text-not-read", "unreadable-output", "include-not-given"}


def score_probes(args: Namespace) -> None:
    scripts = {
        "collect": capture_gresmap(args.binary_path, "collect"),
        "probe": capture_gresmap(args.binary_path, "collect", "--probe"),
    }
    for release in args.releases or DEFAULT_RELEASES:
        install_release(release)
        gresmap = Gresmap(args.binary_path, release)
        counts: Counter[str] = Counter()
        for seed in args.seeds:
            case = generate_case(args.suite, seed, [release]) | {
                "probe_scripts": scripts
            }
            for observation in run_case(case, release).get("observations", []):
                counts.update(score_observation(observation, case, gresmap))
        print(
            f"{release}: {counts['read']} of {counts['collected']} outputs read whole; "
            f"{counts['agreeing']} of {counts['steps']} steps agree "
            f"({counts['tasks']} tasks; {counts['agreeing_if_idle']} steps without scontrol, "
            f"{counts['agreeing_by_record']} without the command)"
        )


def capture_gresmap(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def score_observation(observation: dict, case: dict, gresmap: Gresmap) -> Counter[str]:
    """Prints each finding about unread text, and each step that disagrees."""
    counts: Counter[str] = Counter(collected=1)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        collected = observation["collected"]
        files = {
            "hardware.txt": format_hardware(case),
            "cluster.txt": collected,
            "files.txt": collected.partition("$ scontrol")[0],
        }
        hardware, cluster, configuration = write_files(files, directory)
        findings = gresmap.run_subcommand("check", hardware, cluster)["findings"]
        unread = [finding for finding in findings if finding["rule"] in UNREAD_RULES]
        counts["read"] += not unread
        for finding in unread:
            print(case["id"], finding)
        for job in observation["jobs"]:
            (output,) = write_files({"output.txt": job["output"]}, directory)
            arguments = (hardware, output, f"--job={job['command']}")
            probe = compare_probe(gresmap, cluster, *arguments)
            idle_probe = compare_probe(gresmap, configuration, *arguments)
            record_probe = compare_probe(gresmap, cluster, hardware, output)
            counts["agreeing_by_record"] += record_probe["agrees"] is True
            counts.update(steps=1, tasks=len(probe["tasks"]))
            counts["agreeing"] += probe["agrees"] is True
            counts["agreeing_if_idle"] += idle_probe["agrees"] is True
            if not probe["agrees"]:
                tasks = [task for task in probe["tasks"] if not task["agrees"]]
                print(case["id"], job["command"], probe | {"tasks": tasks[:1]})
    return counts


def compare_probe(gresmap: Gresmap, *arguments: str | Path) -> dict:
    return gresmap.run_subcommand("allocate", *arguments)["job_output"]["probes"][0]
