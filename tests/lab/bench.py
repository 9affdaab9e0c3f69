"""The `bench` and `race` subcommands, which measure gresmap's time and memory."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from bench_inputs import (
    build_line_per_node_variants,
    build_paste_and_fault_variants,
    build_strategy_variants,
    generate_controller_log,
    generate_fleet_transcript,
)
from bench_lsp import benchmark_language_server
from bench_replay import (
    JOB_COUNT,
    NODE_COUNT,
    format_changed_slurm_conf,
    generate_replay_files,
)
from case_files import write_case_files, write_files
from case_runner import run_case
from generate_cases import generate_large_case
from gresmap_cli import Gresmap, format_job_options
from install import DEFAULT_RELEASES, install_release
from race_cases import RACE_GENERATORS
from score_jobs import score_scenarios

Command = list[str | Path]


class ClusterSize(NamedTuple):
    node_count: int
    group_count: int


class Timing(NamedTuple):
    median_ms: float
    last_output: str | None


CLUSTER_SIZES = [
    ClusterSize(2, 2),
    ClusterSize(2000, 2),
    ClusterSize(2000, 20),
    ClusterSize(2000, 200),
    ClusterSize(20000, 2),
    ClusterSize(20000, 200),
]
SHORT_JOB_COUNT = 500
LONG_JOB_COUNT = 5000
RUN_COUNT = 5


def measure_time(command: Command, stdout: int = subprocess.DEVNULL) -> Timing:
    durations = []
    for _ in range(RUN_COUNT):
        start = time.perf_counter()
        process = subprocess.run(command, stdout=stdout, text=True, check=False)
        durations.append(time.perf_counter() - start)
        if process.returncode not in (0, 1):
            raise RuntimeError(f"{command[:2]} exited with {process.returncode}")
    return Timing(statistics.median(durations) * 1e3, process.stdout)


def measure_peak_memory_mb(command: Command) -> float:
    """Uses GNU time, since a direct child would inherit Python's peak resident size."""
    process = subprocess.run(
        ["time", "--format=%M", *command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=False,
    )
    return int(process.stderr.split()[-1]) / 1e3


def print_measurements(title: str, commands: dict[str, Command]) -> None:
    measurements = []
    for name, command in commands.items():
        milliseconds = measure_time(command).median_ms
        megabytes = measure_peak_memory_mb(command)
        measurements.append(f"{name} {milliseconds:.1f} ms {megabytes:.0f} MB")
    print(f"{title}: {', '.join(measurements)}")


def run_benchmarks(args: Namespace) -> None:
    """Measures whole processes, and keeps their inputs for the browser benchmark."""
    for size in CLUSTER_SIZES:
        benchmark_cluster(args.binary_path, size, args.output_directory)
    benchmark_replay(args.binary_path, args.output_directory)
    benchmark_language_server(args.binary_path)
    large_inputs = {
        "fleet of 20": generate_fleet_transcript(20),
        "fleet of 200": generate_fleet_transcript(200),
        "log of 5 MB": generate_controller_log(5),
        "log of 50 MB": generate_controller_log(50),
    }
    for title, text in large_inputs.items():
        path = args.output_directory / f"{title}.txt"
        path.write_text(text)
        print_measurements(
            f"{title} ({len(text) / 1e6:.0f} MB)",
            {"check": [args.binary_path, "check", path]},
        )


def benchmark_replay(binary_path: str, output_directory: Path) -> None:
    title = f"replay of {JOB_COUNT} jobs on {NODE_COUNT} nodes"
    paths = write_files(generate_replay_files(), output_directory / title)
    changed_files = {"slurm.conf": format_changed_slurm_conf()}
    (changed_path,) = write_files(changed_files, output_directory / "changed policy")
    command: Command = [binary_path, "replay", *paths]
    print_measurements(
        title, {"replay": command, "--after": [*command, "--after", changed_path]}
    )


def benchmark_cluster(
    binary_path: str, size: ClusterSize, output_directory: Path
) -> None:
    title = f"{size.node_count} nodes of {size.group_count} kinds"
    case = generate_large_case(size.node_count, LONG_JOB_COUNT, size.group_count)
    paths = write_case_files(case, output_directory / title)
    files = {path.name: path.read_text() for path in paths}
    names_by_group = [group["nodes"] for group in case["hardware"]]

    browser_variants = {}
    if size == ClusterSize(2000, 2):
        browser_variants = build_line_per_node_variants(files, names_by_group)
    elif size == ClusterSize(2000, 200):
        browser_variants = build_paste_and_fault_variants(files)
    for variant, variant_files in browser_variants.items():
        write_files(variant_files, output_directory / f"{title}, {variant}")

    def build_allocate_command(input_paths: list[Path], job_count: int) -> Command:
        job_options = format_job_options(case["scenarios"][0][:job_count])
        return [binary_path, "allocate", "--json", *input_paths, *job_options]

    commands: dict[str, Command] = {
        subcommand: [binary_path, subcommand, *paths]
        for subcommand in ("check", "generate", "map")
    }
    for job_count in (SHORT_JOB_COUNT, LONG_JOB_COUNT):
        commands[f"{job_count} jobs"] = build_allocate_command(paths, job_count)
    if size.group_count == 200:
        node_names = [name for names in names_by_group for name in names]
        for variant, variant_files in build_strategy_variants(
            files, node_names
        ).items():
            variant_paths = write_files(variant_files, output_directory / variant)
            commands[variant] = build_allocate_command(variant_paths, SHORT_JOB_COUNT)
    print_measurements(title, commands)


def benchmark_against_slurm(args: Namespace) -> None:
    """Compares slurmctld's logged allocation time with gresmap's whole process."""
    release = (args.releases or DEFAULT_RELEASES)[0]
    gresmap = Gresmap(args.binary_path, release)
    case = RACE_GENERATORS[args.cluster](args.nodes, args.jobs)
    install_release(release)
    slurm_result = run_case(case, release)
    with tempfile.TemporaryDirectory() as directory:
        paths = write_case_files(case, Path(directory))
        job_options = format_job_options(case["scenarios"][0])
        command = gresmap.build_command("allocate", *paths, *job_options)
        timing = measure_time(command, stdout=subprocess.PIPE)

    slurm_microseconds = slurm_result["controller_usec"]
    slurm_ms = sum(slurm_microseconds) / 1e3
    print(
        f"{args.nodes} nodes, {args.jobs} jobs: slurmctld {release} took "
        f"{slurm_ms:.0f} ms over the {len(slurm_microseconds)} that it timed"
    )
    result_count = len(json.loads(timing.last_output or "{}").get("jobs", []))
    if result_count != args.jobs:
        sys.exit(f"gresmap returned results for {result_count} of {args.jobs} jobs")
    comparisons = score_scenarios(gresmap, case, slurm_result)
    exact_count = sum(comparison.exactly_matches for comparison in comparisons)
    speedup = slurm_ms / timing.median_ms
    print(
        f"gresmap {timing.median_ms:.1f} ms, {speedup:.1f}x as fast; "
        f"{exact_count} of {args.jobs} placements exact"
    )
    if speedup < args.at_least:
        sys.exit(1)
