"""Partitions simulated GPUs as `gresmap mig` says, and boots Slurm on its files."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from random import Random

from case_runner import run_case
from comparison import Comparison
from generate_machines import choose_minors
from gresmap_cli import Gresmap
from machine import Gpu, Machine, MigInstance
from score_config import is_node_healthy, parse_gpu_records
from score_generated import build_output_case

NODE_NAME = "n1"
# The gigabytes of 1, 2, 4 and 8 memory slots.
MEMORY_SIZES_BY_GPU_NAME = {
    "NVIDIA A100-SXM4-40GB": (5, 10, 20, 40),
    "NVIDIA A100 80GB PCIe": (10, 20, 40, 80),
    "NVIDIA H100 80GB HBM3": (10, 20, 40, 80),
    "NVIDIA H100 NVL": (12, 24, 47, 94),
    "NVIDIA GH200 480GB": (12, 24, 48, 96),
    "NVIDIA H200": (18, 35, 71, 141),
    "NVIDIA B200": (23, 45, 90, 180),
    "NVIDIA GB200": (23, 47, 93, 186),
}
A30_NAME = "NVIDIA A30"
A30_PROFILES = {14: "1g.6gb", 21: "1g.6gb+me", 5: "2g.12gb", 0: "4g.24gb"}
# Each layout is a list of profile ids.
A30_LAYOUTS = [[14] * 4, [5, 14, 21], [5, 5], [0]]
LAYOUTS = [
    [19] * 7,
    [15] * 4,
    [9, 9],
    [5, 9],
    [9, 14, 19, 19],
    [5, 14, 15],
    [14, 14, 20, 19, 15],
    [0],
]
UUID_WARNING = "no GPU UUID available"
WARNED_DEVICE = re.compile(rf"{UUID_WARNING} for device (\S+)\. ")
PROFILE_NAME = re.compile(r"\dg\.\d+gb")
CREATION_COMMAND = re.compile(r"^nvidia-smi mig -i (\d+) -cgi (\S+) -C", re.MULTILINE)


def list_profiles(gpu_name: str) -> dict[int, str]:
    """Returns the name of each profile by its id."""
    if gpu_name == A30_NAME:
        return A30_PROFILES
    one, two, four, eight = MEMORY_SIZES_BY_GPU_NAME[gpu_name]
    return {
        19: f"1g.{one}gb",
        20: f"1g.{one}gb+me",
        15: f"1g.{two}gb",
        14: f"2g.{two}gb",
        9: f"3g.{four}gb",
        5: f"4g.{four}gb",
        0: f"7g.{eight}gb",
    }


def generate_mig_case(seed: int) -> dict:
    """Returns whole GPUs, and for each the use that `--gpu` takes."""
    rng = Random(f"mig-{seed}")
    name = rng.choice([A30_NAME, *MEMORY_SIZES_BY_GPU_NAME])
    gpu_count = rng.choice([1, 2, 4, 8])
    gpus = [
        Gpu(name, index * 2 // gpu_count, minor)
        for index, minor in enumerate(choose_minors(rng, gpu_count))
    ]
    machine = Machine(2, 16, rng.choice([1, 2]), 1, 256500, "linear", gpus)
    uses = []
    for _ in gpus:
        layout = rng.choice(A30_LAYOUTS if name == A30_NAME else LAYOUTS)
        slices = ",".join(list_profiles(name)[profile_id] for profile_id in layout)
        uses.append(rng.choice([slices, slices, "whole", f"shard:{rng.randint(2, 8)}"]))
    case: dict = {
        "id": f"mig-{seed}",
        "hardware": [{"nodes": [NODE_NAME], "machine": asdict(machine)}],
        "uses": uses,
    }
    if seed % 2:  # the node is in service, under AutoDetect's name for its GPUs
        gres = f"gpu:{name.lower().replace(' ', '_')}:{gpu_count}"
        shape = f"Sockets=2 CoresPerSocket=16 ThreadsPerCore={machine.threads}"
        case["files"] = {"nodes.conf": f"NodeName={NODE_NAME} {shape} Gres={gres}\n"}
    return case


def score_mig(gresmap: Gresmap, case: dict) -> Iterator[Comparison]:
    options = [f"--gpu={index}={use}" for index, use in enumerate(case["uses"])]
    output = gresmap.run_on_case("mig", case, *options)
    if not output.get("complete"):
        yield Comparison(case["id"], False, False, "complete files", output)
        return
    machine = Machine(**case["hardware"][0]["machine"])
    run_commands(output["groups"][0]["commands"] or "", machine, Random(case["id"]))
    hardware = [{"nodes": [NODE_NAME], "machine": asdict(machine)}]
    boot_case = build_output_case(case | {"hardware": hardware}, output)
    has_caveat = UUID_WARNING in output["gres_conf"]
    prefix_by_gres = map_uuid_prefixes(output["slurm_conf"]) if has_caveat else {}
    scenarios = [[f"srun -p lab --gres={gres}:1"] for gres in prefix_by_gres]
    result = run_case(boot_case | {"scenarios": scenarios}, gresmap.release)
    node = result.get("nodes", {}).get(NODE_NAME, result)
    is_healthy = not result["log"] and (
        is_node_healthy(node | {"log": []}) and has_only_slice_warnings(node)
        if has_caveat
        else is_node_healthy(node)
    )
    is_accurate = (
        is_healthy
        and matches_plan(node["devices"], machine, case["uses"])
        and list_uuid_prefixes(result["scenarios"]) == list(prefix_by_gres.values())
    )
    files = {key: output[key] for key in ("slurm_conf", "gres_conf")}
    yield Comparison(
        case["id"], is_healthy, is_accurate, result, files, has_caveat=has_caveat
    )


def has_only_slice_warnings(node: dict) -> bool:
    """Whether the log is what gres.conf announces: one warning for each slice."""
    files = [record.file for record in parse_gpu_records(node["devices"])]
    slice_files = [file for file in files if "/dev/nvidia-caps/" in file]
    matches = [WARNED_DEVICE.search(line) for line in node["log"]]
    return Counter(match and match[1] for match in matches) == Counter(slice_files)


def map_uuid_prefixes(slurm_conf: str) -> dict[str, str]:
    """Returns the start of the UUID that a task must get, for each item of `Gres=`."""
    (items,) = re.findall(r"^NodeName=.* Gres=(\S+)", slurm_conf, re.MULTILINE)
    names = [item.rpartition(":")[0] for item in items.split(",")]
    return {name: "MIG" if PROFILE_NAME.search(name) else "GPU" for name in names}


def list_uuid_prefixes(scenarios: list[list[dict]]) -> list[str]:
    tasks = [task for (job,) in scenarios for task in job.get("tasks", [])]
    return [task["cuda_visible_devices"].partition("-")[0] for task in tasks]


def run_commands(commands: str, machine: Machine, rng: Random) -> None:
    """Creates the instances, with arbitrary ids, and with or without `+me` in names."""
    for gpu_index, placements in CREATION_COMMAND.findall(commands):
        gpu = machine.gpus[int(gpu_index)]
        profile_ids = [int(item.split(":")[0]) for item in placements.split(",")]
        instance_ids = sorted(rng.sample(range(1, 15), len(profile_ids)))
        for profile_id, instance_id in zip(profile_ids, instance_ids, strict=True):
            profile = list_profiles(gpu.name)[profile_id]
            name = rng.choice([profile, profile.removesuffix("+me")])
            gpu.mig.append(MigInstance(name, instance_id))


def matches_plan(rows: list[str], machine: Machine, uses: list[str]) -> bool:
    """Whether `slurmd -G` has each GPU's planned types and shards."""
    actual: Counter[tuple[str, str]] = Counter()
    for record in parse_gpu_records(rows):
        profile = PROFILE_NAME.search(record.type or "")
        actual[record.file.split(",")[0], profile[0] if profile else "whole"] += 1
    for row in rows:
        fields = dict(re.findall(r"(\w+)=(\S*)", row))
        if fields.get("Name") == "shard":
            actual[fields.get("File", ""), "shard"] += int(fields["Count"])

    expected: Counter[tuple[str, str]] = Counter()
    for gpu, use in zip(machine.gpus, uses, strict=True):
        if use.startswith("shard:"):
            expected[gpu.device_file, "shard"] = int(use.removeprefix("shard:"))
            expected[gpu.device_file, "whole"] = 1
        else:
            names = use.replace("+me", "").split(",")
            expected.update((gpu.device_file, name) for name in names)
    return actual == expected
