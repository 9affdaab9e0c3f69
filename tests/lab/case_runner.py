"""Runs one case on real Slurm.

`run_case` executes this file as PID 1 of private mount, network, PID and UTS
namespaces. The daemons see only a private loopback interface, and exit with PID 1.
"""

import json
import re
import shlex
import subprocess
import sys
from itertools import pairwise

from accounting import (
    apply_policy,
    prepare_database_template,
    start_mariadb,
    start_slurmdbd,
    uses_database,
)
from cluster import Cluster, read_all_complaints, read_allocation_microseconds
from guest import is_guest, mount_guest_cgroups, run_in_guest
from jobs import WORKLOAD_ARGUMENTS, JobRunner, split_environment
from option_probes import run_option_probes
from pending_runner import run_pending_case
from probe_runner import ProbeRunner
from restarts import apply_config_change, run_timeline
from rollout_runner import run_rollout
from sandbox import create_runtime_files, enter_root
from script_jobs import ScriptJobRunner
from startup_runner import run_startup_cases
from stranded_runner import run_stranded_scenarios
from users import split_user


def run_case(case: dict, release: str) -> dict:
    """Returns what Slurm `release` does with `case`."""
    for scenario in case.get("scenarios", []):
        for command in scenario:
            if not is_supported_command(command):
                raise SystemExit(
                    f"unsupported command: {command} (expected scancel, scontrol, or "
                    "salloc, sbatch or srun with options and no program)"
                )
    if case.get("guest") and not is_guest():
        return run_in_guest(case, release)
    if uses_database(case):
        prepare_database_template()
    unshare = [
        "unshare",
        "--mount",
        "--net",
        "--uts",
        "--pid",
        "--fork",
        "--kill-child",
    ]
    process = subprocess.run(
        [*unshare, sys.executable, "-B", __file__, release],
        input=json.dumps(case),
        capture_output=True,
        text=True,
        timeout=1800,
        check=False,
    )
    if process.returncode != 0:
        raise RuntimeError(
            f"{case['id']} on {release}: {process.stderr.strip()[-1500:]}"
        )
    return json.loads(process.stdout)


def is_supported_command(command: str) -> bool:
    _user, words = split_user(shlex.split(command.partition("\n")[0]))
    _environment, (program, *arguments) = split_environment(words)
    if program in ("scancel", "scontrol"):
        return True
    for previous, argument in pairwise(["", *arguments]):
        is_option_value = re.fullmatch(r"-\w|--[\w-]+", previous)
        if not argument.startswith("-") and not is_option_value:
            return False
    return program in WORKLOAD_ARGUMENTS


def run_in_sandbox(case: dict, release: str) -> dict:
    if "steps" in case:
        return run_rollout(case, release)
    if "startup_cases" in case:
        return {"results": run_startup_cases(case["startup_cases"], release)}
    if "option_program" in case:
        return run_option_probes(case["option_program"], release)
    if "edits" in case:
        return {"results": run_startup_cases([case["edits"]], release)}
    cluster = Cluster(case, release)
    if uses_database(case):
        start_mariadb()
    enter_root(release)
    if case.get("guest"):
        mount_guest_cgroups()
    create_runtime_files(release, list(cluster.machines))
    cluster.write_config(case["files"])
    if uses_database(case):
        start_slurmdbd(case["policy"]["qos_names"])
    result = cluster.start_daemons()
    if result["controller"] != "up":
        return result
    if case.get("complaints"):
        result["complaints"] = read_all_complaints(list(cluster.machines))
    nodes = result["nodes"]
    for group in case["hardware"]:
        name = group["nodes"][0]
        if nodes[name]["state"] != "dead":
            nodes[name]["devices"] = cluster.query_devices(name)
    if all(node["state"] != "dead" for node in nodes.values()):
        if "policy" in case:
            result["policy_output"] = apply_policy(case["policy"])
        if "fill" in case:
            return run_pending_case(case)
        runner: JobRunner = ScriptJobRunner()
        if "probe_scripts" in case:
            runner = ProbeRunner(case["probe_scripts"])
            result["observations"] = runner.observations
        result["scenarios"] = [
            runner.run_scenario(commands) for commands in case.get("scenarios", [])
        ]
        if "stranded" in case:
            suite = case["stranded"]
            result["stranded"] = run_stranded_scenarios(suite, uses_database(case))
        if "timeline" in case:
            result["timeline"] = run_timeline(cluster, runner, case["timeline"])
        if "change" in case:
            result["change"] = apply_config_change(cluster, runner, case)
    if case.get("timed"):
        result["controller_usec"] = read_allocation_microseconds()
    return result


if __name__ == "__main__":
    json.dump(run_in_sandbox(json.load(sys.stdin), release=sys.argv[1]), sys.stdout)
