"""Generates the `detectors` and `constrained` suites. Each case has one node."""

from itertools import combinations
from random import Random

from case_files import join_lines
from generate_machines import GPU_NAMES_BY_TYPE, generate_machine
from machine import Machine, NvLink
from node_group import NodeGroup, serialize_hardware
from production_environment import choose_binding_options, choose_gpu_flags
from production_site import Job

FIRST_RELEASE_BY_DETECTOR = {"rsmi": "20.11", "nvidia": "24.11", "amd": "26.11"}
# Debian packages the rsmi plugin separately, and the lab does not install it.
RELEASES_WITHOUT_RSMI = ("26.05", "24.11", "22.05", "20.11")
FIRST_RENDER_MINOR = 128
CGROUP_CONF = "CgroupPlugin=cgroup/v2\nIgnoreSystemd=yes\nConstrainDevices=yes\n"


def generate_detectors_case(rng: Random, release: str) -> dict:
    detectors = [
        detector
        for detector, first_release in FIRST_RELEASE_BY_DETECTOR.items()
        if release >= first_release
        and (detector != "rsmi" or release not in RELEASES_WITHOUT_RSMI)
    ]
    if not detectors:
        raise SystemExit(f"the lab has no detector but nvml on Slurm {release}")
    detector = rng.choice(detectors)
    use_mig = detector == "nvidia" and rng.random() < 0.15
    group = generate_group(rng, use_mig, is_amd=detector != "nvidia")
    group.gres_style = "autodetect"
    group.detector = detector
    group.gpu_flags = rng.choice(["", choose_gpu_flags(rng, release)])
    if use_mig:  # This detector reports the whole GPUs.
        hardware = serialize_hardware([group])
        for gpu in group.machine.gpus:
            gpu.mig = []
    case = build_case(rng, group, release, "task/affinity", scenario_count=2)
    if use_mig:
        case["hardware"] = hardware
    fault = rng.choice([None] * 5 + ["wrong-type", "extra-gpu", "device-lines"])
    apply_detector_fault(case["files"], group, fault)
    minors = [gpu.minor for gpu in group.machine.gpus]
    if use_mig or (detector == "nvidia" and minors != sorted(minors)):
        # gresmap has no fix for these, so the case is not one of the `fix` suite.
        return case | {"driver_files": True, "fault": None, "has_warning": True}
    return case | {"driver_files": True, "fault": fault, "harmless": True}


def apply_detector_fault(files: dict, group: NodeGroup, fault: str | None) -> None:
    count = group.device_count
    node_line = group.format_node_line()
    prefix = node_line.partition("Gres=")[0]
    if fault:
        files["gres.conf"] = f"AutoDetect={group.detector}\n"
    if fault == "wrong-type":
        new_line = f"{prefix}Gres=gpu:k80:{count}"
    elif fault == "extra-gpu":
        new_line = f"{prefix}Gres=gpu:{count + 1}"
    elif fault == "device-lines":
        new_line = f"{prefix}Gres=gpu:{count}"
        files["gres.conf"] += join_lines(
            f"Name=gpu File={gpu.device_file}" for gpu in group.machine.gpus
        )
    else:
        return
    files["slurm.conf"] = files["slurm.conf"].replace(node_line, new_line)


def generate_constrained_case(rng: Random, seed: int, release: str) -> dict:
    variants = ["files", "mig", "uuid", "shard", "mps"]
    variant = variants[seed % len(variants)]
    group = generate_group(rng, use_mig=variant == "mig", is_amd=False)
    if variant in ("shard", "mps"):
        group.shared_gres = variant
    elif variant != "files":
        group.gres_style = "autodetect"
    if variant == "uuid" and release >= "26.05":
        group.gpu_flags = "nvidia_gpu_env,opencl_env,env_uuid"
    case = build_case(rng, group, release, "task/cgroup,task/affinity", 4)
    case["files"]["cgroup.conf"] = CGROUP_CONF
    return case | {"guest": True}


def generate_group(rng: Random, use_mig: bool, is_amd: bool) -> NodeGroup:
    machine = generate_machine(rng, use_mig)
    while (
        machine.numa > 1
        or machine.cores < 8
        or len(machine.gpus) < (2 if use_mig else 4)
    ):
        machine = generate_machine(rng, use_mig)
    if use_mig:  # A whole GPU beside the slices.
        machine.gpus[-1].mig = []
    if is_amd:
        convert_to_amd(rng, machine)
    is_typed = use_mig or len({gpu.name for gpu in machine.gpus}) > 1
    is_typed = is_typed or rng.random() < 0.6
    return NodeGroup("ga", 1, machine, is_typed, "cores", numa_as_socket=False)


def convert_to_amd(rng: Random, machine: Machine) -> None:
    """Replaces the GPUs with AMD's, in XGMI hives with one link between two GPUs."""
    name = GPU_NAMES_BY_TYPE[rng.choice(["mi210", "mi300x"])]
    minor_stride = rng.choice([1, 8])
    for gpu in machine.gpus:
        gpu.name = name
        gpu.minor = FIRST_RENDER_MINOR + gpu.minor * minor_stride
    hive_size = rng.choice([1, 2, 4, 8])
    machine.nvswitch = 0
    machine.nvlinks = [
        NvLink(first, second, 1)
        for first, second in combinations(range(len(machine.gpus)), 2)
        if first // hive_size == second // hive_size
    ]


def build_case(
    rng: Random, group: NodeGroup, release: str, task_plugin: str, scenario_count: int
) -> dict:
    slurm_conf_lines = [
        f"GresTypes=gpu,{group.shared_gres}".rstrip(","),
        "SelectType=select/cons_tres",
        "SelectTypeParameters=CR_Core",
        f"TaskPlugin={task_plugin}",
        group.format_node_line(),
        "PartitionName=all Nodes=ALL Default=YES",
    ]
    scenarios = []
    for _ in range(scenario_count):
        # The first job makes the step's indexes differ from the node's.
        held_count = rng.randint(0, min(2, group.device_count - 2))
        free_count = group.device_count - held_count
        commands = [f"salloc --gres=gpu:{held_count}"] if held_count else []
        commands.append(generate_step(rng, group, release, free_count))
        commands.append(f"scancel {len(commands)}")
        commands.append(generate_step(rng, group, release, free_count))
        scenarios.append(commands)
    return {
        "hardware": serialize_hardware([group]),
        "files": {
            "slurm.conf": join_lines(slurm_conf_lines),
            "gres.conf": join_lines(group.format_gres_lines()),
        },
        "scenarios": scenarios,
    }


def generate_step(rng: Random, group: NodeGroup, release: str, free_count: int) -> str:
    gpu_count = rng.randint(2, min(4, free_count))
    task_count = rng.choice([1, 2, 2, 2, gpu_count, gpu_count])
    job = Job("srun", group, 1, gpu_count, {"ntasks": str(task_count)})
    if group.shared_gres and rng.random() < 0.6:
        job.options["gres"] = f"{group.shared_gres}:2"
        if release >= "23.11" and group.shared_gres == "shard" and rng.random() < 0.5:
            del job.options["gres"]
            job.options["tres-per-task"] = "gres/shard=1"
    elif rng.random() < 0.25:
        job.options["gpus-per-task"] = str(gpu_count // task_count)
    else:
        job.options["gres"] = f"gpu:{gpu_count}"
    if rng.random() < (0.9 if job.options.get("gres") == f"gpu:{gpu_count}" else 0.3):
        job.options |= choose_binding_options(rng, release, group.device_count)
    return job.format_command()
