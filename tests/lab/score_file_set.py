"""Boots Slurm on every file of `gresmap generate`, for the catalogue and for racks."""

import json
import re
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from dataclasses import asdict
from itertools import combinations
from pathlib import Path

from case_files import Files, format_clush_header, format_hardware
from case_runner import run_case
from comparison import Comparison
from file_set_sites import (
    SITE_MODELS,
    build_accounting_case,
    build_edited_cases,
    generate_site_files,
    list_tres_faults,
)
from gresmap_cli import Gresmap
from install import ROOTS_DIRECTORY
from machine import Gpu, Machine, NvLink, format_ranges
from sandbox import format_cgroup_conf
from score_config import parse_gpu_records
from transcript import format_query_row

FIRST_BLOCK_RELEASE = "24.05"
RACK_MODEL = "gb200-nvl72"
RACK_SIZE = 18
TRAYS = [f"tray{number:02}" for number in range(1, 2 * RACK_SIZE + 1)]
# The guest has one CPU, and cpusets cannot name others.
GUEST_PLAN = "pcie,sockets=1,cores=1,threads=1,gpus=2,memory=1G"
# No GPU has more lanes than this, so a mesh that needs more goes through switches.
MAX_LANE_COUNT = 18
# The errors of any first boot, of the queries that the mock RSMI lacks, and of the
# guest's emulated clock.
LAB_MESSAGE = re.compile(
    r"Could not open \w+ state file|Trying backup state save file"
    r"|No fed_mgr state file"
    r"|RSMI: Failed to get \w+ frequencies|High latency for \d+ calls to gettimeofday"
)


def list_file_set_cases(gresmap: Gresmap, uses_guest: bool) -> list[dict]:
    if uses_guest:
        case = build_planned_case(gresmap, GUEST_PLAN, ["gpu01"])
        return [case | {"guest": True, "scenarios": [["srun --gres=gpu:1"]]}]
    output = subprocess.check_output([gresmap.binary_path, "machines", "--json"])
    names = [entry["name"] for entry in json.loads(output)["machines"]]
    cases = [build_planned_case(gresmap, name, ["gpu01", "gpu02"]) for name in names]
    for case in [case for case in cases if case["id"] in SITE_MODELS]:
        machine = get_machine(case)
        cases += [build_accounting_case(case), *build_edited_cases(case, machine)]
    if gresmap.release < FIRST_BLOCK_RELEASE:
        cases = [case for case in cases if case["id"] != RACK_MODEL]
    else:
        cases += build_rack_cases(gresmap)
    if not any((ROOTS_DIRECTORY / gresmap.release).glob("usr/lib/*/*/gpu_rsmi.so")):
        amd_cases = [case for case in cases if get_machine(case).has_amd_gpus]
        labels = ", ".join(case["id"] for case in amd_cases)
        print(f"  {gresmap.release} has no rsmi plugin here; not booted: {labels}")
        cases = [case for case in cases if case not in amd_cases]
    return cases


def get_machine(case: dict) -> Machine:
    return Machine(**case["hardware"][0]["machine"])


def build_planned_case(gresmap: Gresmap, plan: str, node_names: list[str]) -> dict:
    """Its scenario has a job with default resources for each GPU of the first node."""
    options = ["--machine", plan, "--nodes", ",".join(node_names), "--nics"]
    report = gresmap.run_subcommand("hardware", "--machine", plan)["machines"][0]
    machine = build_machine(report)
    return {
        "id": plan,
        "options": options,
        "hardware": [{"nodes": node_names, "machine": asdict(machine)}],
        "scenarios": [[f"salloc -w {node_names[0]} --gres=gpu:1"] * len(machine.gpus)],
    }


def build_machine(report: dict) -> Machine:
    """The minor numbers are in reverse PCI order, which a plan cannot know."""
    gpu_count = report["gpus"]
    gpus = []
    for index, name in enumerate(report["product_names"]):
        first_minor = 128 if name.startswith("AMD") else 0
        numa_node = int(report["numa_affinity"][index])
        gpus.append(Gpu(name, numa_node, first_minor + gpu_count - 1 - index))
    machine = Machine(
        sockets=report["sockets"],
        cores=report["cores_per_socket"],
        threads=report["threads_per_core"],
        numa=report["numa_nodes"] // report["sockets"],
        memory_mb=report["memory_mb"],
        numbering="linear",
        gpus=gpus,
    )
    link = re.fullmatch(r"NV(\d+)", report["gpu_matrix"][0][-1])
    lane_count = int(link[1]) if link else 0
    if lane_count * (gpu_count - 1) > MAX_LANE_COUNT:
        machine.nvswitch = lane_count
    elif lane_count:
        pairs = combinations(range(gpu_count), 2)
        machine.nvlinks = [NvLink(*pair, lane_count) for pair in pairs]
    return machine


def build_rack_cases(gresmap: Gresmap) -> list[dict]:
    """Two planned racks, and two measured ones whose trays alternate by name."""
    planned = build_planned_case(gresmap, RACK_MODEL, TRAYS)
    planned["racks"] = [TRAYS[:RACK_SIZE], TRAYS[RACK_SIZE:]]
    machine = get_machine(planned)
    machine.nics = [gpu.numa for gpu in machine.gpus]
    measured: dict = {
        "hardware": [{"nodes": TRAYS, "machine": asdict(machine)}],
        "racks": [TRAYS[0::2], TRAYS[1::2]],
        "options": ["--explicit", "--nics"],
    }
    measured["paste"] = format_hardware(measured) + format_domains(measured["racks"])
    cases = {"planned racks": planned, "measured racks": measured}
    rack_job = f"salloc -N{RACK_SIZE} --gres=gpu:4"
    for label, case in cases.items():
        first_job, second_job = (
            f"salloc -w {rack[0]} --gres=gpu:4" for rack in case["racks"]
        )
        scenarios = [[first_job, rack_job], [first_job, second_job, rack_job]]
        case |= {"id": label, "scenarios": scenarios}
    return list(cases.values())


def format_domains(racks: list[list[str]]) -> str:
    text = ""
    for number, names in enumerate(racks, 1):
        text += format_clush_header(",".join(names))
        text += format_query_row(2, "CliqueId", 32766)
        text += format_query_row(2, "ClusterUUID", uuid.UUID(int=number << 100))
    return text


def score_file_set(gresmap: Gresmap, case: dict) -> Iterator[Comparison]:
    output = generate_files(gresmap, case)
    if not output.get("complete"):
        yield Comparison(case["id"], False, False, "complete files", output)
        return
    files = adapt_files(output["files"], gresmap.release, case.get("guest", False))
    has_imex = "nvidia_imex" in files["slurm.conf"]
    boot_case = case | {"files": files, "complaints": True, "imex": has_imex}
    result = run_case(boot_case, gresmap.release)
    faults = list_boot_faults(case, result) or list_job_faults(case, result)
    if "policy" in case and not faults:
        faults = list_tres_faults(result)
    yield Comparison(case["id"], not faults, not faults, [], faults)


def generate_files(gresmap: Gresmap, case: dict) -> dict:
    if "site_files" in case:
        return generate_site_files(gresmap, case)
    if "paste" not in case:
        return gresmap.run_subcommand("generate", *case["options"])
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "hardware.txt")
        path.write_text(case["paste"])
        return gresmap.run_subcommand("generate", path, *case["options"])


def adapt_files(files: Files, release: str, is_in_guest: bool) -> Files:
    """The guest has no systemd, and the lab never uses the host's cgroups."""
    if is_in_guest:
        return files | {"cgroup.conf": files["cgroup.conf"] + "IgnoreSystemd=yes\n"}
    slurm_conf = files["slurm.conf"].replace("=task/cgroup,", "=")
    return files | {
        "slurm.conf": slurm_conf.replace("ProctrackType=proctrack/cgroup\n", ""),
        "cgroup.conf": files["cgroup.conf"] + format_cgroup_conf(release),
    }


def list_boot_faults(case: dict, result: dict) -> list[str]:
    if result["controller"] != "up":
        return ["slurmctld exits", *result["log"]]
    faults = [text for text in result["complaints"] if not LAB_MESSAGE.search(text)]
    for name, node in result["nodes"].items():
        if node["state"] != "up":
            faults.append(f"{name} is {node['state']}: {node.get('reasons')}")
    if faults:
        return faults
    machine = get_machine(case)
    node = result["nodes"][case["hardware"][0]["nodes"][0]]
    records = parse_gpu_records(node["devices"])
    cores_by_file = {record.file: record.cores for record in records}
    expected_cores = {
        gpu.device_file: format_ranges(machine.get_numa_cores(gpu.numa))
        for gpu in machine.gpus
    }
    if cores_by_file != expected_cores or node["cpus"] != machine.cpu_count:
        faults.append(f"Slurm sees {node['cpus']} CPUs and {cores_by_file}")
    for number, numa_node in enumerate(reversed(machine.nics)):
        cores = format_ranges(machine.get_numa_cores(numa_node))
        if not any(f"uverbs{number} Cores={cores} " in row for row in node["devices"]):
            faults.append(f"uverbs{number} lacks Cores={cores}: {node['devices']}")
    return faults


def list_job_faults(case: dict, result: dict) -> list[str]:
    if "racks" in case:
        return list_rack_faults(case["racks"], result["scenarios"])
    (jobs,) = result["scenarios"]
    faults = [f"not running: {job}" for job in jobs if job["verdict"] != "running"]
    if case.get("guest") and not faults:
        files = jobs[0]["tasks"][0]["accessible_files"]
        if len(files) != 1:
            faults.append(f"a job with one GPU can open {files}")
    return faults


def list_rack_faults(racks: list[list[str]], scenarios: list[list[dict]]) -> list[str]:
    """A rack-sized job gets the idle rack, and waits if neither rack is idle."""
    with_idle_rack, without_idle_rack = (jobs[-1] for jobs in scenarios)
    faults = []
    node_names = sorted(node["name"] for node in with_idle_rack.get("nodes", []))
    if node_names != racks[1]:
        faults.append(f"the job is not in the idle rack: {with_idle_rack}")
    if without_idle_rack["verdict"] != "pending":
        faults.append(f"the job does not wait for a rack: {without_idle_rack}")
    return faults
