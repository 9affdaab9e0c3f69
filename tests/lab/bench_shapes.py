"""Generates the inputs of the scaling benchmark. Each function takes the input's size."""

from collections.abc import Iterable
from random import Random

from bench_inputs import LOG_TEMPLATES
from case_files import CLUSTER_IDENTITY, Files, format_clush_header, join_lines
from generate_machines import GPU_NAMES_BY_TYPE, generate_machine
from machine import Gpu, Machine
from transcript import format_transcript

SETTINGS = [
    "GresTypes=gpu",
    "SelectType=select/cons_tres",
    "SelectTypeParameters=CR_Core_Memory",
    "DefMemPerCPU=100",
    "TaskPlugin=task/affinity",
]
ACCOUNTING_SETTINGS = [
    "AccountingStorageType=accounting_storage/slurmdbd",
    "AccountingStorageEnforce=limits,qos",
    "AccountingStorageTRES=gres/gpu",
]
NODE_RESOURCES = "Sockets=2 CoresPerSocket=16 RealMemory=100000 Gres=gpu:a100:4"
DEFAULT_PARTITION = "PartitionName=p Nodes=ALL Default=YES"
DEVICE_LINES = [
    "Name=gpu Type=a100 File=/dev/nvidia[0-1] Cores=0-15",
    "Name=gpu Type=a100 File=/dev/nvidia[2-3] Cores=16-31",
]
NODES_PER_UNIT = 10
SPINE_SWITCH_COUNT = 16


def list_indexes(count: int) -> range:
    return range(1, count + 1)


def format_unit_nodes(index: int) -> str:
    """Returns the host list of the switch or block with the 1-based `index`."""
    return f"n[{(index - 1) * NODES_PER_UNIT + 1}-{index * NODES_PER_UNIT}]"


def format_uniform_hardware(node_count: int) -> str:
    """Returns the output of nodes that match `NODE_RESOURCES` and `DEVICE_LINES`."""
    gpus = [Gpu(GPU_NAMES_BY_TYPE["a100"], minor // 2, minor) for minor in range(4)]
    machine = Machine(2, 16, 1, 1, memory_mb=512_000, numbering="linear", gpus=gpus)
    header = format_clush_header(f"n[1-{node_count}] ({node_count})")
    return header + format_transcript(machine)


def build_files(
    slurm_lines: Iterable[str], gres_lines: Iterable[str] = DEVICE_LINES
) -> Files:
    lines = [*SETTINGS, *slurm_lines, DEFAULT_PARTITION]
    return {
        "slurm.conf": CLUSTER_IDENTITY + join_lines(lines),
        "gres.conf": join_lines(gres_lines),
    }


def generate_uniform_nodes(node_count: int, slurm_lines: Iterable[str] = ()) -> Files:
    return build_files([f"NodeName=n[1-{node_count}] {NODE_RESOURCES}", *slurm_lines])


def generate_node_lines(node_count: int) -> Files:
    indexes = list_indexes(node_count)
    return build_files(
        (f"NodeName=n{index} NodeAddr=h{index} {NODE_RESOURCES}" for index in indexes),
        (f"NodeName=n{index} {line}" for index in indexes for line in DEVICE_LINES),
    )


def generate_distinct_kinds(node_count: int) -> Files:
    return build_files(
        f"NodeName=n{index} {NODE_RESOURCES}".replace("100000", str(100000 + index))
        for index in list_indexes(node_count)
    )


def generate_shared_fault(node_count: int) -> Files:
    return generate_uniform_nodes(node_count) | {
        "gres.conf": join_lines(
            f"NodeName=n{index} Name=gpu Type=tesla File=/dev/nvidia{minor}"
            for index in list_indexes(node_count)
            for minor in range(4)
        )
    }


def generate_distinct_faults(node_count: int) -> Files:
    return generate_distinct_kinds(node_count) | {
        "gres.conf": join_lines(
            f"NodeName=n{index} Name=gpu Type=t{index} File=/dev/nvidia[0-3]"
            for index in list_indexes(node_count)
        )
    }


def generate_misspelled_keys(node_count: int) -> Files:
    return build_files(
        f"NodeName=n{index} {NODE_RESOURCES} Wieght=1"
        for index in list_indexes(node_count)
    )


def generate_suppressions(node_count: int) -> Files:
    files = generate_distinct_faults(node_count)
    comment = " # gresmap: allow types-differ\n"
    return files | {"gres.conf": files["gres.conf"].replace("\n", comment)}


def generate_features(node_count: int) -> Files:
    return build_files(
        f"NodeName=n{index} {NODE_RESOURCES} Features=ib,f{index} Weight={index}"
        for index in list_indexes(node_count)
    )


def generate_partitions(count: int) -> Files:
    lines = (f"PartitionName=p{index} Nodes=n{index}" for index in list_indexes(count))
    return generate_uniform_nodes(count, lines)


def generate_node_sets(count: int) -> Files:
    files = generate_features(count)
    lines = [f"NodeSet=s{index} Feature=f{index}" for index in list_indexes(count)]
    names = ",".join(f"s{index}" for index in list_indexes(count))
    lines.append(f"PartitionName=sets Nodes={names}")
    return files | {"slurm.conf": files["slurm.conf"] + join_lines(lines)}


def generate_includes(count: int) -> Files:
    indexes = list_indexes(count)
    return build_files(f"Include n{index}.conf" for index in indexes) | {
        f"n{index}.conf": f"NodeName=n{index} {NODE_RESOURCES}\n" for index in indexes
    }


def generate_switches(node_count: int) -> Files:
    leaf_count = node_count // NODES_PER_UNIT
    lines = [
        f"SwitchName=l{index} Nodes={format_unit_nodes(index)}"
        for index in list_indexes(leaf_count)
    ]
    lines += [
        f"SwitchName=t{index} Switches=l[1-{leaf_count}]"
        for index in list_indexes(SPINE_SWITCH_COUNT)
    ]
    files = generate_uniform_nodes(node_count, ["TopologyPlugin=topology/tree"])
    return files | {"topology.conf": join_lines(lines)}


def generate_blocks(node_count: int) -> Files:
    lines = [
        f"BlockName=b{index} Nodes={format_unit_nodes(index)}"
        for index in list_indexes(node_count // NODES_PER_UNIT)
    ]
    files = generate_uniform_nodes(node_count, ["TopologyPlugin=topology/block"])
    return files | {"topology.conf": join_lines(lines)}


def generate_reservations(count: int) -> Files:
    """Returns `count` nodes, half of which have a reservation each."""
    records = (
        f"ReservationName=r{index} StartTime=2027-01-01T00:00:00 "
        "EndTime=2028-01-01T00:00:00 Duration=365-00:00:00\n"
        f"   Nodes=n{index} NodeCnt=1 CoreCnt=32 PartitionName=(null) Flags=SPEC_NODES\n"
        f"   Users=user{index} Groups=(null) Accounts=(null) State=ACTIVE\n"
        for index in list_indexes(count // 2)
    )
    return generate_uniform_nodes(count) | {"reservations.txt": join_lines(records)}


def generate_associations(count: int) -> Files:
    indexes = list_indexes(count)
    lines = [f"QOS - 'q{index}':MaxTRESPerUser=gres/gpu=8" for index in indexes]
    lines += ["QOS - 'normal'", "Cluster - 'lab':QOS='normal'", "Parent - 'root'"]
    lines += [f"Account - 'a{index}':QOS='+q{index}'" for index in indexes]
    for index in indexes:
        lines += [f"Parent - 'a{index}'", f"User - 'user{index}':MaxJobs=4"]
    files = generate_uniform_nodes(count, ACCOUNTING_SETTINGS)
    return files | {"lab.cfg": join_lines(lines)}


def format_node_record(index: int) -> str:
    return join_lines(
        [
            f"NodeName=n{index} Arch=x86_64 CoresPerSocket=16",
            "   CPUAlloc=30 CPUEfctv=32 CPUTot=32 CPULoad=1.00",
            "   Gres=gpu:a100:4(S:0-1)",
            f"   RealMemory=100000 AllocMem=1000 FreeMem={index} Sockets=2 Boards=1",
            "   State=MIXED ThreadsPerCore=1 TmpDisk=0 Weight=1 Owner=N/A",
            "   Partitions=p",
            "   CfgTRES=cpu=32,mem=100000M,billing=32,gres/gpu=4",
            "   AllocTRES=cpu=30,mem=1000M,gres/gpu=1",
        ]
    )


def format_job_record(job_id: int, node_name: str | None) -> str:
    """Returns a job that runs on `node_name`, or a pending job if that is None."""
    state = "RUNNING Reason=None" if node_name else "PENDING Reason=Resources"
    lines = [
        f"JobId={job_id} JobName=train",
        f"   UserId=user{job_id}({1000 + job_id}) GroupId=users(100) MCS_label=N/A",
        f"   Priority={job_id} Nice=0 Account=physics QOS=normal",
        f"   JobState={state} Dependency=(null)",
        "   TimeLimit=04:00:00 EndTime=Unknown",
        f"   Partition=p NodeList={node_name or ''}",
        "   NumNodes=1 NumCPUs=30 NumTasks=1 CPUs/Task=30",
    ]
    if node_name:
        usage = "CPU_IDs=0-29 Mem=1000 GRES=gpu:a100:1(IDX:0)"
        lines.append(f"     Nodes={node_name} {usage}")
    lines += ["   MinCPUsNode=30 MinMemoryNode=1000M", "   TresPerNode=gres/gpu:1"]
    return join_lines(lines)


def generate_snapshot(node_count: int) -> Files:
    """Returns scontrol's output with a running and a pending job for each node."""
    indexes = list_indexes(node_count)
    jobs = [format_job_record(index, f"n{index}") for index in indexes]
    jobs += [format_job_record(node_count + index, None) for index in indexes]
    return generate_uniform_nodes(node_count) | {
        "nodes.txt": join_lines(map(format_node_record, indexes)),
        "jobs.txt": join_lines(jobs),
    }


def generate_hardware(node_count: int) -> Files:
    """Returns the output of a random machine for each node, and a line for each."""
    rng = Random("scaling")
    transcripts = (
        format_clush_header(f"n{index}") + format_transcript(generate_machine(rng))
        for index in list_indexes(node_count)
    )
    return generate_node_lines(node_count) | {"hardware.txt": "".join(transcripts)}


def generate_log(line_count: int) -> Files:
    """Returns a log that names another node on each line."""
    messages = (
        LOG_TEMPLATES[index % len(LOG_TEMPLATES)].replace("ga{node:04}", "n{node}")
        for index in range(line_count)
    )
    lines = (
        f"[2027-01-01T00:00:00.000] {message.format(node=index, job_id=index)}"
        for index, message in enumerate(messages, start=1)
    )
    return generate_uniform_nodes(line_count) | {"slurmctld.log": join_lines(lines)}
