"""Records gresmap's rollouts, and cheaper ones, on clusters with running jobs."""

import json
import sys
from argparse import Namespace
from concurrent.futures import Future, ThreadPoolExecutor

from case_runner import run_case
from gresmap_cli import Gresmap
from install import install_release
from recordings import get_suite_path, read_suite, write_suite
from rollout_cases import list_rollout_cases
from score_rollouts import extract_steps, request_advice

SUITE = "rollouts"
DRAIN_ACTIONS = ("drain-nodes", "drain-partition", "wait-for-jobs")
RECONFIGURE_STEP = {
    "action": "reconfigure",
    "nodes": None,
    "files": [],
    "commands": ["scontrol reconfigure"],
}


class BootPool:
    """Runs boots concurrently, and each distinct one only once."""

    def __init__(self, executor: ThreadPoolExecutor) -> None:
        self.executor = executor
        self.futures: dict[str, Future[dict]] = {}

    def submit_boot(self, case: dict, release: str) -> Future[dict]:
        key = json.dumps([case | {"id": None, "releases": None}, release])
        if key not in self.futures:
            install_release(release)
            self.futures[key] = self.executor.submit(run_case, case, release)
        return self.futures[key]


def list_variants(case: dict, steps: list[dict]) -> dict[str, list[dict]]:
    """Returns the steps of the advised rollout, and of those to compare it with."""
    steps_by_action = {step["action"]: step for step in steps}
    if "upgrade_to" in case:
        if len(steps_by_action) < len(steps):
            # Debian has no intermediate release. Only the direct upgrade can be run.
            return {"cheaper": [steps_by_action["upgrade-controller"]]}
        return {"advised": steps, "cheaper": [steps_by_action["upgrade-slurmd"]]}
    variants = {"advised": steps}
    reconfiguration = [steps_by_action["install-files"], RECONFIGURE_STEP]
    if steps != reconfiguration:
        variants["cheaper"] = reconfiguration
    if "wait-for-jobs" in steps_by_action:
        undrained = [step for step in steps if step["action"] not in DRAIN_ACTIONS]
        if undrained[-1]["action"] == "resume-nodes":
            undrained.pop()
        variants["undrained"] = undrained
    return variants


def submit_case(pool: BootPool, gresmap: Gresmap, case: dict) -> dict:
    """Returns the result of `case`, with a future in place of each boot's result."""
    release = gresmap.release
    steps = extract_steps(request_advice(gresmap, case))
    if not steps:
        sys.exit(f"gresmap gives no rollout for {case['id']} on {release}")
    files = case["new_files"]
    reference_case = {key: case[key] for key in ("id", "hardware", "probe")}
    reference_case |= {"files": files, "new_files": files, "running": [], "steps": []}
    return {
        "steps": steps,
        "reference": pool.submit_boot(reference_case, case.get("upgrade_to", release)),
        "runs": {
            name: pool.submit_boot(case | {"steps": variant}, release)
            for name, variant in list_variants(case, steps).items()
        },
    }


def resolve_futures(pending: dict) -> dict:
    return pending | {
        "reference": pending["reference"].result(),
        "runs": {name: run.result() for name, run in pending["runs"].items()},
    }


def record_rollouts(args: Namespace) -> None:
    """Records the selected cases and releases, and keeps every other recording."""
    directory = args.recordings_directory
    previous = {}
    if get_suite_path(directory, SUITE).exists():
        previous = {case["id"]: case["slurm"] for case in read_suite(directory, SUITE)}
    cases = [
        case | {"slurm": previous.get(case["id"], {})} for case in list_rollout_cases()
    ]
    with ThreadPoolExecutor(args.boots) as executor:
        pool = BootPool(executor)
        submitted = []
        for case in cases:
            if args.names and case["id"].removeprefix(f"{SUITE}-") not in args.names:
                continue
            inputs = {key: value for key, value in case.items() if key != "slurm"}
            for release in case["releases"]:
                if release in (args.releases or [release]):
                    gresmap = Gresmap(args.binary_path, release)
                    submitted.append(
                        (case, release, submit_case(pool, gresmap, inputs))
                    )
        for case, release, pending in submitted:
            try:
                case["slurm"][release] = resolve_futures(pending)
            except RuntimeError as error:
                case["slurm"].pop(release, None)
                last_line = str(error).splitlines()[-1]
                print(
                    f"dropped {case['id']} on {release}: {last_line}", file=sys.stderr
                )
    write_suite(directory, SUITE, [case for case in cases if case["slurm"]])
