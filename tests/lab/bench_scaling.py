"""The `scaling` subcommand, which measures the cost of ten times the input."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import bench_shapes as shapes
from case_files import Files, write_files

SIZE_FACTOR = 10
MAX_RATIO = 12
# The kernel samples user time by the tick, so a shorter baseline counts as this long.
MIN_BASELINE_MS = 10
MAX_CPU_SECONDS = 5
# GNU time's exit status if the kernel kills the command at its CPU time limit.
TIMEOUT_EXIT_STATUS = 128 + signal.SIGKILL

# Each command runs in the input directory. {size} is the size of the input.
COMMANDS = {
    "check": "check .",
    "check --fix": "check --fix --unsafe-fixes .",
    "generate": "generate .",
    "generate --edit": "generate --edit --shard 4 .",
    "map": "map .",
    "map --cluster": "map --cluster .",
    "allocate": "allocate . --job='srun -N{half} --gpus-per-node=1 --ntasks-per-node=4'",
    "allocate, refused": "allocate . --job=--gpus={size}0",
    "why": "why .",
    "why REQUEST": "why 'sbatch --gres=gpu:5 job.sh' .",
    "bind": "bind -N{half} .",
    "stranded": "stranded .",
    "diff": "diff --before . --after ../after/slurm.conf",
    "upgrade": "upgrade --slurm 25.05 --to 26.05 .",
    "bundle": "bundle --rename-hosts .",
    "docs": "docs . --output ../pages",
    "mig": "mig --gpu all=shard:4 .",
}
CHECK_COMMANDS = ["check", "check --fix", "generate --edit", "diff"]
JOB_COMMANDS = ["check", "allocate", "allocate, refused", "bind", "docs", "bundle"]
MAP_COMMANDS = [*JOB_COMMANDS, "map --cluster", "generate --edit", "diff"]
HARDWARE_COMMANDS = [*CHECK_COMMANDS, "generate", "map", "bundle", "docs"]
CONFIG_COMMANDS = [name for name in COMMANDS if name != "why"]


class Shape(NamedTuple):
    name: str
    generate_files: Callable[[int], Files]
    base_size: int
    command_names: list[str]


class Usage(NamedTuple):
    cpu_ms: float
    memory_mb: float
    has_timed_out: bool


SHAPES = [
    Shape("nodes", shapes.generate_uniform_nodes, 2000, CONFIG_COMMANDS),
    Shape("node lines", shapes.generate_node_lines, 500, CONFIG_COMMANDS),
    Shape("kinds", shapes.generate_distinct_kinds, 200, CONFIG_COMMANDS),
    Shape("shared fault", shapes.generate_shared_fault, 500, CHECK_COMMANDS),
    Shape("distinct faults", shapes.generate_distinct_faults, 200, CHECK_COMMANDS),
    Shape("misspelled keys", shapes.generate_misspelled_keys, 300, CHECK_COMMANDS),
    Shape("suppressions", shapes.generate_suppressions, 300, ["check"]),
    Shape("features", shapes.generate_features, 200, MAP_COMMANDS),
    Shape("partitions", shapes.generate_partitions, 500, MAP_COMMANDS),
    Shape("node sets", shapes.generate_node_sets, 200, JOB_COMMANDS),
    Shape("includes", shapes.generate_includes, 190, [*CHECK_COMMANDS, "bundle"]),
    Shape("switches", shapes.generate_switches, 1500, MAP_COMMANDS),
    Shape("blocks", shapes.generate_blocks, 1500, MAP_COMMANDS),
    Shape("reservations", shapes.generate_reservations, 500, JOB_COMMANDS),
    Shape("associations", shapes.generate_associations, 500, JOB_COMMANDS),
    Shape(
        "scontrol", shapes.generate_snapshot, 200, [*MAP_COMMANDS, "why", "stranded"]
    ),
    Shape("hardware", shapes.generate_hardware, 30, HARDWARE_COMMANDS),
    Shape("log lines", shapes.generate_log, 2000, ["check", "bundle"]),
]


def generate_input(shape: Shape, size: int) -> Files:
    hardware_files = {"hardware.txt": shapes.format_uniform_hardware(size)}
    return hardware_files | shape.generate_files(size)


def measure_usage(command: list[str], directory: Path) -> Usage:
    """Uses GNU time, since a direct child would inherit Python's peak resident size."""
    report_path = directory.parent / "report.txt"
    with report_path.open("w") as report_file:
        process = subprocess.Popen(
            ["time", "--format=%M", "prlimit", f"--cpu={MAX_CPU_SECONDS}", *command],
            cwd=directory,
            stdout=subprocess.DEVNULL,
            stderr=report_file,
        )
        _, wait_status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(wait_status)
    report = report_path.read_text()
    if process.returncode not in (0, 1, TIMEOUT_EXIT_STATUS):
        raise RuntimeError(f"{command[1:]} exited with {process.returncode}: {report}")
    has_timed_out = process.returncode == TIMEOUT_EXIT_STATUS
    return Usage(usage.ru_utime * 1e3, int(report.split()[-1]) / 1e3, has_timed_out)


def measure_command(binary_path: str, name: str, files: Files, size: int) -> Usage:
    """Runs the command on a fresh copy of `files`, since some commands edit them."""
    arguments = shlex.split(COMMANDS[name].format(size=size, half=size // 2))
    changed_slurm_conf = files["slurm.conf"].replace("RealMemory=1", "RealMemory=")
    with tempfile.TemporaryDirectory() as directory:
        write_files(files, Path(directory, "input"))
        write_files({"slurm.conf": changed_slurm_conf}, Path(directory, "after"))
        return measure_usage([binary_path, *arguments], Path(directory, "input"))


def format_usage(usage: Usage) -> str:
    return f"{usage.cpu_ms:6.0f} ms {usage.memory_mb:4.0f} MB"


def format_comparison(small: Usage, large: Usage) -> str:
    time_ratio = large.cpu_ms / max(small.cpu_ms, MIN_BASELINE_MS)
    memory_ratio = large.memory_mb / small.memory_mb
    ratios = f"{time_ratio:5.1f}x time {memory_ratio:4.1f}x memory"
    row = f"{format_usage(small)} {format_usage(large)} {ratios}"
    if large.has_timed_out:
        return f"{row}  TIMEOUT"
    return f"{row}  ABOVE TARGET" if max(time_ratio, memory_ratio) > MAX_RATIO else row


def benchmark_scaling(args: Namespace) -> None:
    """Prints user CPU time and peak memory at 1x and 10x, for each shape and command."""
    binary_path = os.path.abspath(shutil.which(args.binary_path) or args.binary_path)
    for shape in SHAPES:
        names = [
            name
            for name in shape.command_names
            if re.search(args.match, f"{shape.name}: {name}")
        ]
        if not names:
            continue
        base_size = round(shape.base_size * args.scale)
        sizes = (base_size, base_size * SIZE_FACTOR)
        files_by_size = {size: generate_input(shape, size) for size in sizes}
        print(f"{shape.name}, {sizes[0]} and {sizes[1]}")
        for name in names:
            small, large = (
                measure_command(binary_path, name, files, size)
                for size, files in files_by_size.items()
            )
            print(f"  {name:18}{format_comparison(small, large)}", flush=True)
