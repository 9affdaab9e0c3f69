"""Reads and writes recordings: one gzipped JSON Lines file per suite."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path


def get_suite_path(directory: Path, suite: str) -> Path:
    return directory / f"{suite}.jsonl.gz"


def list_recorded_suites(directory: Path) -> list[str]:
    return sorted(
        path.name.removesuffix(".jsonl.gz") for path in directory.glob("*.jsonl.gz")
    )


def read_suite(directory: Path, suite: str) -> list[dict]:
    with gzip.open(get_suite_path(directory, suite), "rt") as lines:
        return [json.loads(line) for line in lines]


def read_all_cases(directory: Path) -> Iterator[dict]:
    for suite in list_recorded_suites(directory):
        yield from read_suite(directory, suite)


def write_suite(directory: Path, suite: str, cases: Iterable[dict]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    text = "".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases)
    get_suite_path(directory, suite).write_bytes(gzip.compress(text.encode(), mtime=0))
