"""Boots Slurm on the output of `gresmap generate`, and compares with the hardware."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from case_runner import run_case
from comparison import Comparison
from gresmap_cli import Gresmap
from machine import Machine, format_ranges
from score_config import GpuRecord, is_node_healthy, parse_gpu_records

AUTODETECT_ENABLED = re.compile(
    r"^[^#]*AutoDetect=(?!off)", re.IGNORECASE | re.MULTILINE
)
MIN_MEMORY_FRACTION = 0.85


class Device(NamedTuple):
    """A whole GPU or a MIG instance."""

    gpu_index: int
    model: str  # must occur in its GRES type


def score_generated(gresmap: Gresmap, case: dict) -> Iterator[Comparison]:
    """Scores the default output and that of --explicit."""
    input_case = build_input_case(case)
    for options in ([], ["--explicit"]):
        output = gresmap.run_on_case("generate", input_case, *options)
        slurm_result = {}
        if is_valid_output(output, is_explicit=bool(options)):
            slurm_result = run_case(build_output_case(case, output), gresmap.release)
        for group in case["hardware"]:
            name = group["nodes"][0]
            node = slurm_result.get("nodes", {}).get(name, slurm_result)
            is_healthy = is_node_healthy(node) and not slurm_result["log"]
            is_accurate = is_healthy and matches_hardware(
                Machine(**group["machine"]), node
            )
            label = " ".join([case["id"], name, *options])
            yield Comparison(label, is_healthy, is_accurate, node, output)


def build_input_case(case: dict) -> dict:
    """Describes the CPUs with lscpu for even seeds, and with node lines otherwise."""
    input_case = {"id": case["id"], "hardware": case["hardware"]}
    if int(case["id"][-1]) % 2 == 0:
        return input_case
    node_lines = ""
    for group in case["hardware"]:
        machine = Machine(**group["machine"])
        node_lines += (
            f"NodeName={','.join(group['nodes'])} Sockets={machine.sockets} "
            f"CoresPerSocket={machine.cores} ThreadsPerCore={machine.threads}\n"
        )
    return input_case | {"lscpu": False, "files": {"nodes.conf": node_lines}}


def is_valid_output(output: dict, is_explicit: bool) -> bool:
    if "gres_conf" not in output:
        return False
    return not (is_explicit and AUTODETECT_ENABLED.search(output["gres_conf"]))


def build_output_case(case: dict, output: dict) -> dict:
    slurm_conf = f"{output['slurm_conf']}\nPartitionName=lab Nodes=ALL\n"
    if "SelectType=" not in slurm_conf:
        slurm_conf = f"SelectType=select/cons_tres\n{slurm_conf}"
    files = {"slurm.conf": slurm_conf, "gres.conf": output["gres_conf"]}
    return {"id": case["id"], "hardware": case["hardware"], "files": files}


def matches_hardware(machine: Machine, node: dict) -> bool:
    """Whether `node` has the CPUs, the GPUs and most of the memory of `machine`."""
    if node["cpus"] != machine.cpu_count:
        return False
    if node["memory_mb"] < MIN_MEMORY_FRACTION * machine.memory_mb:
        return False
    devices_by_file = index_devices_by_file(machine)
    records = parse_gpu_records(node["devices"])
    expected_files = list(devices_by_file)
    actual_files = [record.file for record in records]
    if machine.has_mig:  # Slurm groups MIG instances by type
        expected_files.sort()
        actual_files.sort()
    if actual_files != expected_files:
        return False
    return all(
        matches_device(machine, devices_by_file[record.file], record)
        for record in records
    )


def index_devices_by_file(machine: Machine) -> dict[str, Device]:
    devices = {}
    for index, gpu in enumerate(machine.gpus):
        for instance in gpu.mig:
            devices[gpu.format_mig_files(instance)] = Device(index, instance.profile)
        if not gpu.mig:
            model = re.findall(r"\b(?:[A-Z]\d+S?|\d{4})\b", gpu.name)[0]
            devices[gpu.device_file] = Device(index, model.lower())
    return devices


def matches_device(machine: Machine, device: Device, record: GpuRecord) -> bool:
    gpu = machine.gpus[device.gpu_index]
    valid_cores = [
        format_ranges(machine.get_socket_cores(gpu)),
        format_ranges(machine.get_numa_cores(gpu.numa)),
    ]
    if record.links is None:
        links_match = not machine.nvlinks
    else:
        links_match = record.links == machine.format_links(device.gpu_index)
    type_matches = device.model in (record.type or "").lower()
    return record.cores in valid_cores and links_match and type_matches
