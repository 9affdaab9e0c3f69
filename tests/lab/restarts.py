"""Applies GPU failures, configuration changes and daemon restarts to a cluster."""

import time
from functools import partial

from cluster import Cluster, get_slurmd_log_path, query_nodes
from jobs import JobRunner
from mock_hardware import format_nvml_devices
from polling import wait_until
from sandbox import NODES_DIRECTORY, has_exited


def remove_gpu(cluster: Cluster, node_name: str, gpu_index: int) -> None:
    """Removes a GPU from NVML's device list and from /dev."""
    machine = cluster.machines[node_name]
    gpu = machine.remove_gpu(gpu_index)
    node_directory = NODES_DIRECTORY / node_name
    (node_directory / "gpus").write_text(format_nvml_devices(machine))
    (node_directory / f"dev/nvidia{gpu.minor}").unlink()


def has_started_or_exited(cluster: Cluster, node_name: str) -> bool:
    if has_exited(cluster.slurmds[node_name]):
        return True
    return "started on" in get_slurmd_log_path(node_name).read_text()


def restart_slurmds(cluster: Cluster, node_names: list[str]) -> None:
    for name in node_names:
        cluster.stop_slurmd(name)
        cluster.start_slurmd(name)
    for name in node_names:
        wait_until(
            partial(has_started_or_exited, cluster, name), 60, f"slurmd on {name}"
        )
    time.sleep(1)  # slurmd registers just after it logs its start


def start_controller_and_wait(cluster: Cluster) -> bool:
    """Waits for the nodes to register again. Returns False if slurmctld exits."""
    if not cluster.start_controller():
        return False
    cluster.wait_for_registrations()
    return True


def get_cluster_status(cluster: Cluster, runner: JobRunner) -> dict:
    """Returns each node's state, and the numbers of the running jobs."""
    states = {
        name: cluster.describe_node(name, fields)["state"]
        for name, fields in query_nodes().items()
        if name in cluster.slurmds
    }
    return {"nodes": states, "running": runner.list_running_jobs()}


def run_timeline(
    cluster: Cluster, runner: JobRunner, commands: list[str]
) -> list[dict]:
    """Returns one result per command.

    Stops when a slurmd exits, because slurmctld takes minutes to detect that.
    """
    results: list[dict] = []
    for command in commands:
        match command.split():
            case ["lose", node_name, gpu_index]:
                remove_gpu(cluster, node_name, int(gpu_index))
            case ["restart", "slurmd", node_name]:
                restart_slurmds(cluster, [node_name])
            case ["restart", "slurmctld"]:
                cluster.stop_controller()
                start_controller_and_wait(cluster)
            case _:
                results.append({"command": command, **runner.submit_job(command)})
                continue
        status = get_cluster_status(cluster, runner)
        results.append({"command": command, **status})
        if "dead" in status["nodes"].values():
            break
    return results


def apply_config_change(cluster: Cluster, runner: JobRunner, case: dict) -> dict:
    """Starts jobs, replaces the files, and restarts as gresmap recommends."""
    for command in case["change"]["running"]:
        runner.submit_job(command)
    before = get_cluster_status(cluster, runner)
    new_files = case["change"]["files"]
    is_slurm_conf_changed = new_files["slurm.conf"] != case["files"]["slurm.conf"]
    if is_slurm_conf_changed:
        cluster.stop_controller()
    cluster.write_config(new_files)
    restart_slurmds(cluster, list(cluster.slurmds))
    if not is_slurm_conf_changed:
        cluster.stop_controller()
    if not start_controller_and_wait(cluster):
        return {"before": before, "after": None}
    return {"before": before, "after": get_cluster_status(cluster, runner)}
