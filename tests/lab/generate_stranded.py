"""Generates the `stranded` suite: clusters whose jobs can exhaust CPUs or memory."""

from random import Random

from case_files import Files, join_lines
from generate_clusters import format_gres_conf, generate_node_groups
from generate_jobs import generate_job, interleave_cancellations
from generate_sites import configure_restricted_cores
from node_group import NodeGroup, serialize_hardware
from users import USERS

SCENARIO_COUNT = 3
MAX_NODES_PER_GROUP = 2
MAX_DEVICE_COUNT = 20
# Every case whose seed is a multiple of this has slurmdbd.
DATABASE_SEED_INTERVAL = 4


def generate_stranded_case(rng: Random, seed: int) -> dict:
    groups = generate_small_groups(rng)
    partition_lines = generate_partition_lines(rng, groups)
    lines = [
        *generate_settings(rng, groups[0]),
        *(group.format_node_line() for group in groups),
        *partition_lines.values(),
    ]
    files = {"slurm.conf": join_lines(lines), "gres.conf": format_gres_conf(groups)}
    if rng.random() < 0.25:
        configure_restricted_cores(rng, groups, files)
    partitions = list(partition_lines)
    scenarios = [
        interleave_cancellations(rng, lambda: generate_request(rng, groups, partitions))
        for _ in range(SCENARIO_COUNT)
    ]
    case = {
        "hardware": serialize_hardware(groups),
        "files": files,
        "stranded": {"partitions": partitions, "scenarios": scenarios},
    }
    if seed % DATABASE_SEED_INTERVAL == 0:
        case["policy"] = configure_database(groups, files)
    elif rng.random() < 0.2:
        case["policy"] = generate_reservation_policy(rng.choice(groups).node_names[-1])
    return case


def generate_small_groups(rng: Random) -> list[NodeGroup]:
    """Limits the devices, since the probe submits one job for each."""
    while True:
        groups = generate_node_groups(rng, rng.choice(["basic", "basic", "sharing"]))[
            :2
        ]
        for group in groups:
            group.node_count = min(group.node_count, MAX_NODES_PER_GROUP)
        device_count = sum(group.node_count * group.device_count for group in groups)
        if 3 < device_count <= MAX_DEVICE_COUNT and groups[0].shared_gres != "mps":
            return groups


def generate_settings(rng: Random, group: NodeGroup) -> list[str]:
    parameters = rng.choice(["CR_Core_Memory"] * 5 + ["CR_Core", "CR_CPU_Memory"])
    parameters += rng.choice(
        [""] * 5 + [",ENFORCE_BINDING_GRES", ",CR_ONE_TASK_PER_CORE", ",CR_LLN"]
    )
    # Slurm rejects this combination.
    parameters = parameters.replace("CPU_Memory,CR_ONE_TASK_PER_CORE", "CPU_Memory")
    lines = [
        f"GresTypes=gpu{',shard' if group.shared_gres else ''}",
        "SelectType=select/cons_tres",
        f"SelectTypeParameters={parameters}",
    ]
    # Without a default, a job gets all of a node's memory.
    if rng.random() < 0.85:
        divisor = rng.choice([1, 1, 2, 8])
        memory_mb = group.machine.memory_mb // group.machine.cpu_count // divisor
        lines.append(f"DefMemPerCPU={memory_mb - 50}")
    if group.numa_as_socket:
        lines.append("SlurmdParameters=numa_node_as_socket")
    return lines


def generate_partition_lines(rng: Random, groups: list[NodeGroup]) -> dict[str, str]:
    hostlists = {"all": "ALL Default=YES"}
    if rng.random() < 0.5:
        hostlists["second"] = rng.choice(["ALL", groups[0].hostlist])
    return {
        name: f"PartitionName={name} Nodes={nodes} {choose_defaults(rng, groups[0])}"
        for name, nodes in hostlists.items()
    }


def choose_defaults(rng: Random, group: NodeGroup) -> str:
    cpu_count = group.machine.cpu_count
    cpus_per_gpu = max(1, cpu_count // group.device_count)
    memory_per_gpu = (group.machine.memory_mb - 500) // group.device_count
    cpu_counts = [2, max(1, cpus_per_gpu // 2), cpus_per_gpu, cpus_per_gpu + 1]
    settings = [
        rng.choice(["", f"DefCpuPerGPU={rng.choice(cpu_counts)}"]),
        rng.choice(["", f"DefMemPerGPU={memory_per_gpu // rng.choice([1, 1, 2])}"]),
        rng.choice(
            [""] * 8
            + [f"MaxCPUsPerNode={cpu_count * 3 // 4}"] * 2
            + ["OverSubscribe=EXCLUSIVE", "OverSubscribe=FORCE:2", "ExclusiveUser=YES"]
        ),
    ]
    return " ".join(setting for setting in settings if setting)


def generate_request(
    rng: Random, groups: list[NodeGroup], partitions: list[str]
) -> str:
    partition = rng.choice(partitions)
    if rng.random() < 0.3:
        return f"{generate_job(rng, 'basic', groups)} -p {partition}"
    machine = rng.choice(groups).machine
    cpu_count = max(1, machine.cpu_count * rng.choice([2, 4, 4, 6, 7, 8]) // 8)
    memory_mb = (machine.memory_mb - 500) * rng.choice([1, 4, 6, 7, 8]) // 8
    gres = rng.choice(["", "--gres=gpu:1", "--gres=gpu:1", "--gres=gpu:2"])
    amounts = rng.choice(
        [f"-c{cpu_count} --mem=1000"] * 4
        + [f"--mem={memory_mb}"] * 3
        + [f"-c{cpu_count}", f"-n{cpu_count} --mem-per-cpu=100", "--exclusive"]
    )
    return " ".join(word for word in ["salloc -p", partition, gres, amounts] if word)


def configure_database(groups: list[NodeGroup], files: Files) -> dict:
    tracked = ["gres/gpu"]
    if groups[0].is_typed:
        tracked.append(f"gres/gpu:{groups[0].device_types[0]}")
    if groups[0].shared_gres:
        tracked.append("gres/shard")
    files["slurm.conf"] += join_lines(
        [
            "AccountingStorageType=accounting_storage/slurmdbd",
            "AccountingStorageHost=ctl",
            f"AccountingStorageTRES={','.join(tracked)}",
        ]
    )
    return {
        "qos_names": ["lab"],
        "sacctmgr": ["add account lab", f"add user {USERS[-1]} account=lab"],
        "reservations": [],
        "queries": [],
    }


def generate_reservation_policy(node_name: str) -> dict:
    options = f"Nodes={node_name} Users={USERS[0]} StartTime=now Duration=infinite"
    return {
        "sacctmgr": [],
        "reservations": [f"ReservationName=class {options}"],
        "queries": ["scontrol show reservation"],
    }
