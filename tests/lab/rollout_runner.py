"""Executes the steps of a rollout on a cluster with running jobs."""

import os
import time
from contextlib import suppress
from functools import partial

from cluster import query_nodes
from jobs import JobRunner, expand_hostlist, get_job_status
from polling import wait_until
from restarts import has_started_or_exited
from rollout_cluster import RolloutCluster, start_munge
from sandbox import (
    LOG_DIRECTORY,
    UPGRADE_USR_DIRECTORY,
    capture_output,
    create_runtime_files,
    enter_root,
    has_exited,
)

# The time for a reconfigured or restarted slurmd to register.
REGISTRATION_SECONDS = 3
JOB_COMPLETION_TIMEOUT_SECONDS = 10
CONTROLLER_START_ACTIONS = (
    "start-controller",
    "restart-controller",
    "reload-gpu-topology",
    "upgrade-controller",
)
ACTIVE_JOB_STATES = ("PENDING", "RUNNING", "COMPLETING")


class BatchJob:
    """A batch job that exits with status 0 once it can read a line from its pipe."""

    def __init__(self, number: int, options: str) -> None:
        self.name = f"job{number}"
        self.is_held = "--hold" in options
        self.final_state: str | None = None
        output_path = LOG_DIRECTORY / self.name
        pipe_path = output_path.with_suffix(".pipe")
        os.mkfifo(pipe_path)
        self.pipe = os.open(pipe_path, os.O_RDWR)
        capture_output(
            "sbatch",
            "--no-requeue",
            f"--job-name={self.name}",
            f"--output={output_path}",
            *options.split(),
            f"--wrap=read line < {pipe_path}",
        )
        if not self.is_held:
            wait_until(output_path.exists, 30, f"{self.name} to start")

    def request_exit(self) -> None:
        os.write(self.pipe, b"\n")
        if self.is_held:
            capture_output("scontrol", "release", f"jobname={self.name}")

    def wait_for_exit(self, deadline: float) -> None:
        state = get_job_status(self.name).state
        while state in ACTIVE_JOB_STATES and time.monotonic() < deadline:
            time.sleep(0.5)
            state = get_job_status(self.name).state
        self.final_state = "completed" if state == "COMPLETED" else "lost"


def finish_jobs(jobs: list[BatchJob]) -> None:
    """Ends each job normally, and records the state in which slurmctld then has it."""
    active_jobs = [job for job in jobs if not job.final_state]
    for job in active_jobs:
        job.request_exit()
    deadline = time.monotonic() + JOB_COMPLETION_TIMEOUT_SECONDS
    for job in active_jobs:
        job.wait_for_exit(deadline)


class RolloutRunner:
    def __init__(self, case: dict, release: str) -> None:
        self.case = case
        self.cluster = RolloutCluster(case, release)
        self.jobs: list[BatchJob] = []

    def boot_cluster(self) -> bool:
        cluster = self.cluster
        cluster.install_on_controller(self.case["files"])
        if not cluster.start_controller():
            return False
        if not cluster.is_configless:
            for name in cluster.machines:
                cluster.install_on_node(self.case["files"], name)
        self.start_slurmds(list(query_nodes()))
        return True

    def start_jobs(self) -> None:
        for number, options in enumerate(self.case["running"], 1):
            self.jobs.append(BatchJob(number, options))

    def start_slurmds(self, names: list[str]) -> None:
        for name in names:
            self.cluster.start_slurmd(name)
        for name in names:
            has_started = partial(has_started_or_exited, self.cluster, name)
            # A configless slurmd blocks until it gets its files. The result shows that.
            with suppress(TimeoutError):
                wait_until(has_started, 15, f"slurmd on {name}")
        time.sleep(1.5)  # slurmd registers just after it logs its start

    def stop_slurmds(self, names: list[str]) -> None:
        for name in names:
            if name in self.cluster.slurmds:
                self.cluster.stop_slurmd(name)

    def execute_step(self, step: dict) -> None:
        """Runs the step's own commands, unless they need systemd or a package."""
        cluster = self.cluster
        names = expand_hostlist(step["nodes"]) if step.get("nodes") else []
        match step["action"]:
            case "install-files":
                files = {name: self.case["new_files"][name] for name in step["files"]}
                cluster.install_on_controller(files)
                for name in names:
                    cluster.install_on_node(files, name)
            case "wait-for-jobs":
                output = "".join(map(run_shell_command, step["commands"]))
                finish_jobs([job for job in self.jobs if job.name in output])
            case "stop-controller":
                cluster.stop_controller()
            case action if action in CONTROLLER_START_ACTIONS:
                cluster.stop_controller()
                cluster.is_controller_upgraded = step["action"] == "upgrade-controller"
                cluster.start_controller()
                time.sleep(REGISTRATION_SECONDS)
            case "stop-slurmd":
                self.stop_slurmds(names)
            case "start-slurmd" | "restart-slurmd" | "upgrade-slurmd":
                self.stop_slurmds(names)
                cluster.are_nodes_upgraded = step["action"] == "upgrade-slurmd"
                self.start_slurmds(names)
            case "upgrade-clients":
                run_shell_command(f"mount --bind {UPGRADE_USR_DIRECTORY} /usr")
            case action:
                for command in step["commands"]:
                    run_shell_command(command)
                if action == "reconfigure":
                    time.sleep(REGISTRATION_SECONDS)

    def query_result(self) -> dict:
        if has_exited(self.cluster.controller) or not query_nodes():
            return {"controller": "unavailable"}
        finish_jobs(self.jobs)
        state = self.cluster.query_effective_state()
        return {
            "controller": "up",
            "jobs": [job.final_state for job in self.jobs],
            "effective": state | {"probes": self.run_probes(state["nodes"])},
        }

    def run_probes(self, nodes: dict[str, dict]) -> dict[str, object]:
        """Runs a task on each node that is up. That needs every daemon to agree."""
        results: dict[str, object] = {}
        runner = JobRunner()
        for name, node in nodes.items():
            if node["state"] != "up" or "Partitions" not in node:
                continue
            try:
                results[name] = runner.submit_job(
                    f"srun -w {name} {self.case['probe']}"
                )
            except TimeoutError:
                return results | {name: "timeout"}
        return results


def run_shell_command(command: str) -> str:
    return capture_output("sh", "-c", command)


def run_rollout(case: dict, release: str) -> dict:
    """Boots `case["files"]`, starts the jobs, and executes `case["steps"]`."""
    runner = RolloutRunner(case, release)
    enter_root(release, case.get("upgrade_to"))
    create_runtime_files(release, list(runner.cluster.machines))
    if "auth/munge" in case["new_files"]["slurm.conf"]:
        start_munge()
    if runner.boot_cluster():
        runner.start_jobs()
        for step in case["steps"]:
            runner.execute_step(step)
    return runner.query_result()
