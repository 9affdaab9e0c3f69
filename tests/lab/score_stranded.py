"""Compares `gresmap stranded` and `gresmap replay` with what Slurm refused."""

from collections.abc import Iterator

from case_files import Files
from comparison import Comparison
from gresmap_cli import Gresmap, format_job_options


def score_stranded(
    gresmap: Gresmap, case: dict, slurm_result: dict
) -> Iterator[Comparison]:
    """Scores each scenario from its jobs, from scontrol's output, and from sacct's."""

    def add_files(files: Files) -> dict:
        return case | {"files": case["files"] | files}

    policy_output = slurm_result.get("policy_output", "")
    policy_files = {"policy.txt": policy_output} if policy_output else {}
    recording = slurm_result["stranded"]
    scenarios = zip(case["stranded"]["scenarios"], recording["scenarios"], strict=True)
    for number, (commands, scenario) in enumerate(scenarios, 1):
        label = f"{case['id']} scenario {number}"
        expected = summarize_probes(scenario["probes"])
        options = format_job_options(commands)
        output = gresmap.run_on_case("stranded", add_files(policy_files), *options)
        yield compare_counts(f"{label} from its jobs", expected, output)

        live_output = recording["config"] + scenario["scontrol"] + policy_output
        live_case = case | {"files": {"live.txt": live_output}}
        output = gresmap.run_on_case("stranded", live_case)
        yield compare_counts(f"{label} from scontrol", expected, output)

        if "|RUNNING|" in scenario.get("sacct", ""):
            history_case = add_files({"sacct.txt": scenario["sacct"]})
            output = gresmap.run_on_case("replay", history_case)
            yield compare_last_sample(f"{label} from sacct", expected, output)


def summarize_probes(probes: dict[str, dict]) -> dict:
    """A node's count is the least that any order of its partitions leaves."""
    counts: dict[str, int] = {}
    for probe in probes.values():
        for name, count in probe["then_others"].items():
            counts[name] = min(count, counts.get(name, count))
    alone_counts = {
        name: sum(probe["alone"].values()) for name, probe in probes.items()
    }
    return {
        "total": sum(counts.values()),
        "nodes": {name: count for name, count in counts.items() if count},
        "partitions": {name: count for name, count in alone_counts.items() if count},
    }


def compare_counts(label: str, expected: dict, output: dict) -> Comparison:
    def index_counts(key: str) -> dict[str, int]:
        counts = {row["name"]: row["stranded_gpus"] for row in output.get(key, [])}
        return {name: count for name, count in counts.items() if count}

    actual = {
        "total": output.get("stranded_gpus", output),
        "nodes": index_counts("nodes"),
        "partitions": index_counts("partitions"),
    }
    is_total_equal = actual["total"] == expected["total"]
    return Comparison(label, is_total_equal, actual == expected, expected, actual)


def compare_last_sample(label: str, expected: dict, output: dict) -> Comparison:
    actual = output["samples"][-1]["stranded_gpus"] if "samples" in output else output
    matches = actual == expected["total"]
    return Comparison(label, matches, matches, expected["total"], actual)
