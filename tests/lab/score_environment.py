"""Converts gresmap's account of a task's GPUs to the form that the lab records."""

import re
from collections.abc import Iterator

from machine import Machine, format_uuid

UUID_PLACEHOLDER = re.compile(r"(?:GPU|MIG)-<UUID of IDX (\d+)>")


def convert_task_environments(output: dict, case: dict, slurm_result: dict) -> None:
    """Rewrites each task in `output`, which is that of `gresmap allocate`."""
    groups = {name: group for group in case["hardware"] for name in group["nodes"]}
    for task in iterate_tasks(output):
        if task["node"] not in groups:
            continue
        group = groups[task["node"]]
        variables = {item["name"]: item["value"] for item in task.get("variables", [])}
        rows = slurm_result["nodes"][group["nodes"][0]].get("devices", [])
        # One output stands for all nodes of a group, so it has no node's UUIDs.
        if len(group["nodes"]) > 1:
            for name, value in variables.items():
                variables[name] = resolve_uuids(value, rows, group)
        task["variables"] = variables
        task["cuda_visible_devices"] = variables.get("CUDA_VISIBLE_DEVICES", "")
        if task.get("accessible_gpus") is not None:
            task["accessible_files"] = list_files(task["accessible_gpus"], rows)


def iterate_tasks(output: dict) -> Iterator[dict]:
    for job in output.get("jobs", []):
        yield from job["tasks"]
        for step in job["steps"]:
            yield from step["tasks"]


def matches_task_environments(expected_job: dict, actual_job: dict) -> bool:
    """Compares the fields that the recording has. Older ones have neither."""
    task_pairs = zip(
        expected_job.get("tasks", []), actual_job.get("tasks", []), strict=False
    )
    for expected, actual in task_pairs:
        variables = expected.get("variables")
        if variables is not None and variables != actual.get("variables"):
            return False
        files = expected.get("accessible_files")
        if files is not None and sorted(files) != actual.get("accessible_files"):
            return False
    return True


def list_gpu_files(device_rows: list[str]) -> list[str]:
    """Returns the File= value of each GPU in the rows of `slurmd -G`."""
    return re.findall(r"Name=gpu .*File=(\S+)", "\n".join(device_rows))


def list_files(gpu_ranges: str, device_rows: list[str]) -> list[str]:
    """Returns the sorted device files of the GPUs in a list such as "0-2,5"."""
    gpu_files = list_gpu_files(device_rows)
    files = set()
    for first, last in re.findall(r"(\d+)(?:-(\d+))?", gpu_ranges):
        for value in gpu_files[int(first) : int(last or first) + 1]:
            files.update(value.split(","))
    return sorted(files)


def resolve_uuids(value: str, device_rows: list[str], group: dict) -> str:
    """Replaces each placeholder in `value` with the UUID of the GPU that it names."""
    if not UUID_PLACEHOLDER.search(value):
        return value
    machine = Machine(**group["machine"])
    uuids = {}
    for index, gpu in enumerate(machine.gpus):
        uuids[gpu.device_file] = machine.format_gpu_uuid(index)
        for instance in gpu.mig:
            files = gpu.format_mig_files(instance)
            uuids[files] = format_uuid(index, instance.instance_id)
    gpu_files = list_gpu_files(device_rows)
    return UUID_PLACEHOLDER.sub(lambda match: uuids[gpu_files[int(match[1])]], value)
