"""Writes a case as the input files of gresmap."""

from collections.abc import Iterable
from pathlib import Path

from machine import Machine
from transcript import format_transcript

Files = dict[str, str]  # contents by file name

CLUSTER_IDENTITY = "ClusterName=lab\nSlurmctldHost=ctl\n"
CLUSH_SEPARATOR = "-" * 15


def join_lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def write_files(files: Files, directory: Path) -> list[Path]:
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text)
    return [directory / name for name in files]


def format_clush_header(label: str) -> str:
    """Returns the header that `clush -b` prints above the output of some nodes."""
    return join_lines([CLUSH_SEPARATOR, label, CLUSH_SEPARATOR])


def format_hardware(case: dict) -> str:
    sections = []
    for group in case["hardware"]:
        names = group["nodes"]
        sections.append(format_clush_header(f"{','.join(names)} ({len(names)})"))
        sections.append(
            format_transcript(Machine(**group["machine"]), case.get("lscpu", True))
        )
    return "".join(sections)


def write_case_files(case: dict, directory: Path) -> list[Path]:
    """Writes the configuration files and hardware.txt, and returns their paths."""
    files = case.get("files", {}) | {"hardware.txt": format_hardware(case)}
    if "slurm.conf" in files:
        files["slurm.conf"] = CLUSTER_IDENTITY + files["slurm.conf"]
    return write_files(files, directory)
