"""The cases of the `rollouts` suite: one for each kind of change."""

from case_files import Files

MACHINE = {
    "sockets": 2,
    "cores": 4,
    "threads": 1,
    "numa": 1,
    "memory_mb": 16000,
    "numbering": "linear",
    "gpus": [
        {"name": "NVIDIA A100-SXM4-80GB", "numa": minor // 2, "minor": minor}
        for minor in range(4)
    ],
}
SHAPE = "Sockets=2 CoresPerSocket=4 ThreadsPerCore=1"
# The edits change n1. n2 shows that other nodes are left alone. n3 is not configured.
N1_LINE = f"NodeName=n1 {SHAPE} RealMemory=8000 Gres=gpu:a100:2 Features=old\n"
N1_GRES = (
    "NodeName=n1 Name=gpu Type=a100 File=/dev/nvidia0 Cores=0-3\n"
    "NodeName=n1 Name=gpu Type=a100 File=/dev/nvidia2 Cores=4-7\n"
)
BASE_FILES = {
    "slurm.conf": f"""\
DebugFlags=Gres
MessageTimeout=3
BatchStartTimeout=2
AuthType=auth/none
CredType=cred/none
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool/%n
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
TaskPlugin=task/affinity
DefMemPerCPU=500
{N1_LINE}\
NodeName=n2 {SHAPE} RealMemory=8000 Gres=gpu:a100:4
PartitionName=main Nodes=ALL Default=YES
PartitionName=short Nodes=ALL MaxTime=60
""",
    "gres.conf": f"{N1_GRES}NodeName=n[2-3] Name=gpu Type=a100 File=/dev/nvidia[0-3]\n",
}
# The last job stays pending until the rollout has ended.
RUNNING_JOBS = [
    "-w n1 --gres=gpu:1",
    "-w n1 -p short",
    "-w n2 --gres=gpu:1",
    "-w n2 --hold",
]

Edit = tuple[str, str]  # a text of any file, and its replacement


def add_setting(line: str) -> Edit:
    return ("DebugFlags=", f"{line}\nDebugFlags=")


def add_node_key(pair: str) -> Edit:
    return ("Features=old", f"Features=old {pair}")


ADD_NODE = [("NodeName=n2 ", "NodeName=n[2-3] ")]
REMOVE_NODE = [(N1_LINE, ""), (N1_GRES, "")]
ADD_GPU = [("a100:2", "a100:3"), ("nvidia0 ", "nvidia[0-1] ")]
OMIT_GPU_LINE = [("NodeName=n1 Name=gpu Type=a100 File=/dev/nvidia2 Cores=4-7\n", "")]
USE_TREE = [add_setting("TopologyPlugin=topology/tree")]
# slurmd authenticates its first request, for the files, with MUNGE.
USE_CONFIGLESS = [
    add_setting("SlurmctldParameters=enable_configless"),
    ("auth/none", "auth/munge"),
]
ADD_COUNTED_GRES = [
    ("GresTypes=gpu", "GresTypes=gpu,scratch"),
    ("a100:2", "a100:2,scratch:10"),
    (N1_GRES, f"{N1_GRES}NodeName=n1 Name=scratch Count=10 Flags=CountOnly\n"),
]

# The edits that make the new files from BASE_FILES.
EDITS: dict[str, list[Edit]] = {
    "partition-limit": [("MaxTime=60", "MaxTime=120")],
    "partition-added": [("MaxTime=60\n", "MaxTime=60\nPartitionName=new Nodes=n2\n")],
    "partition-removed": [("PartitionName=short Nodes=ALL MaxTime=60\n", "")],
    "partition-nodes": [("Nodes=ALL", "Nodes=n2")],
    "default-memory": [("DefMemPerCPU=500", "DefMemPerCPU=700")],
    "max-job-count": [add_setting("MaxJobCount=20000")],
    "max-node-count": [add_setting("MaxNodeCount=20")],
    "features": [("Features=old", "Features=new")],
    "weight": [add_node_key("Weight=7")],
    "memory": [("8000 Gres=gpu:a100:2", "12000 Gres=gpu:a100:2")],
    "core-count": [
        (f"n1 {SHAPE}", "n1 Sockets=1 CoresPerSocket=4 ThreadsPerCore=1"),
        (" Cores=4-7", " Cores=0-3"),
    ],
    "gpu-autodetect": [("Name=gpu Type=a100 File=/dev/nvidia[0-3]", "AutoDetect=nvml")],
    "specialized-cores": [add_node_key("CoreSpecCount=2")],
    "gpu-count-up": ADD_GPU,
    "gpu-type": [
        ("gpu:a100:2", "gpu:big:2"),
        ("n1 Name=gpu Type=a100", "n1 Name=gpu Type=big"),
    ],
    "gpu-files": [("nvidia0 ", "nvidia1 ")],
    "gpu-cores": [("0 Cores=0-3", "0 Cores=4-7")],
    "gpu-flags": [
        ("Cores=0-3", "Cores=0-3 Flags=amd_gpu_env"),
        ("Cores=4-7", "Cores=4-7 Flags=amd_gpu_env"),
    ],
    "gpu-line-lost": OMIT_GPU_LINE,
    "gres-type-added": ADD_COUNTED_GRES,
    "shards-added": [
        ("GresTypes=gpu", "GresTypes=gpu,shard"),
        ("a100:2", "a100:2,shard:8"),
        (N1_GRES, f"{N1_GRES}NodeName=n1 Name=shard Count=8\n"),
    ],
    "node-added": ADD_NODE,
    "node-added-with-attributes": [
        *ADD_NODE,
        ("Features=old", "Features=new Weight=7"),
    ],
    "node-removed": REMOVE_NODE,
    "node-renamed": [("NodeName=n1 ", "NodeName=n4 ")],
    "state-down": [add_node_key("State=DOWN")],
    "state-drain": [add_node_key("State=DRAIN")],
    "state-future": [add_node_key("State=FUTURE")],
    "down-nodes": [
        ("MaxTime=60\n", "MaxTime=60\nDownNodes=n1 State=DOWN Reason=repair\n")
    ],
    "select-type": [("cons_tres", "linear"), ("CR_Core_Memory", "CR_Memory")],
    "select-parameters": [("CR_Core_Memory", "CR_Socket_Memory")],
    "scheduler-type": [add_setting("SchedulerType=sched/builtin")],
    "task-plugin": [("TaskPlugin=task/affinity", "TaskPlugin=task/none")],
    "proctrack-type": [add_setting("ProctrackType=proctrack/linuxproc")],
    "accounting-gather": [add_setting("JobAcctGatherType=jobacct_gather/linux")],
    "preemption": [
        add_setting("PreemptType=preempt/partition_prio\nPreemptMode=CANCEL")
    ],
    "topology-plugin": USE_TREE,
    "state-directory": [("/run/state", "/tmp/state")],
    "cluster-name": [add_setting("ClusterName=renamed")],
    "slurmd-port": [add_setting("SlurmdPort=7818")],
    "controller-port": [add_setting("SlurmctldPort=7817")],
    "spool-directory": [("/run/spool/%n", "/tmp/spool-%n")],
    "auth-type": [("auth/none", "auth/munge"), ("cred/none", "cred/munge")],
}
# The cases that undo one of EDITS.
REVERSED_CASES = {
    "gpu-count-down": "gpu-count-up",
    "gpu-line-restored": "gpu-line-lost",
    "select-type-reverted": "select-type",
    "task-plugin-added": "task-plugin",
    "gres-type-removed": "gres-type-added",
    "memory-down": "memory",
    "core-count-up": "core-count",
    "state-down-removed": "state-down",
    "state-future-removed": "state-future",
}
CONFIGLESS_CASES = [
    "partition-limit",
    "memory",
    "gpu-count-up",
    "gpu-count-down",
    "gpu-cores",
    "gpu-flags",
    "gpu-autodetect",
    "gpu-type",
    "state-directory",
    "gres-type-added",
    "node-added",
    "node-removed",
    "slurmd-port",
]
# 24.11 reconfigures as 26.05 does, so it runs only these.
CASES_OF_24_11 = [
    "partition-limit",
    "partition-removed",
    "core-count",
    "gpu-count-up",
    "gpu-count-down",
    "gpu-type",
    "gpu-cores",
    "gpu-flags",
    "gpu-line-restored",
    "gres-type-added",
    "node-added",
    "node-removed",
    "state-down",
    "select-parameters",
    "task-plugin-added",
    "topology-plugin",
    "cluster-name",
    "controller-port",
    "configless-gpu-count-up",
    "configless-node-added",
]
TOPOLOGY = "SwitchName=leaf Nodes=n[1-2]\n"
SPLIT_TOPOLOGY = (
    "SwitchName=a Nodes=n1\nSwitchName=b Nodes=n2\nSwitchName=top Switches=a,b\n"
)


def apply_edits(files: Files, edits: list[Edit]) -> Files:
    for old_text, new_text in edits:
        if not any(old_text in text for text in files.values()):
            raise ValueError(f"no file contains {old_text!r}")
        files = {name: text.replace(old_text, new_text) for name, text in files.items()}
    return files


def build_case(name: str, files: Files, new_files: Files) -> dict:
    return {
        "id": f"rollouts-{name}",
        "hardware": [{"nodes": ["n1", "n2", "n3", "n4"], "machine": MACHINE}],
        "files": files,
        "new_files": new_files,
        "running": RUNNING_JOBS,
        "probe": "--gres=gpu:1 --gres-flags=enforce-binding",
    }


def build_edit_cases() -> dict[str, dict]:
    cases = {
        name: build_case(name, BASE_FILES, apply_edits(BASE_FILES, edits))
        for name, edits in EDITS.items()
    }
    tree_files = cases["topology-plugin"]["new_files"]
    tree_files["topology.conf"] = TOPOLOGY
    cases["topology-switches"] = build_case(
        "topology-switches", tree_files, tree_files | {"topology.conf": SPLIT_TOPOLOGY}
    )
    counted_files = cases["gres-type-added"]["new_files"]
    count_edits = [("scratch:10", "scratch:20"), ("Count=10", "Count=20")]
    cases["counted-gres"] = build_case(
        "counted-gres", counted_files, apply_edits(counted_files, count_edits)
    )
    for name, forward_name in REVERSED_CASES.items():
        cases[name] = build_case(name, cases[forward_name]["new_files"], BASE_FILES)
    for name in CONFIGLESS_CASES:
        cases[f"configless-{name}"] = build_case(
            f"configless-{name}",
            apply_edits(cases[name]["files"], USE_CONFIGLESS),
            apply_edits(cases[name]["new_files"], USE_CONFIGLESS),
        )

    for name in ("gpu-line-restored", "state-down-removed", "state-future-removed"):
        cases[name]["running"] = RUNNING_JOBS[2:]  # n1 is out of service
    cases["counted-gres"]["running"] = ["-w n1 --gres=scratch:5", *RUNNING_JOBS[1:]]
    cases["select-type-reverted"]["running"] = ["-w n1", "-w n2 --hold"]
    for name in ("select-type", "select-type-reverted"):
        cases[name]["probe"] = "-n1"
    for name, case in cases.items():
        case["releases"] = ["26.05", "22.05", *(["24.11"] * (name in CASES_OF_24_11))]
    return cases


def list_rollout_cases() -> list[dict]:
    configless_files = apply_edits(BASE_FILES, USE_CONFIGLESS)
    upgrades = [
        ("upgrade", BASE_FILES, "24.11", "26.05"),
        ("configless-upgrade", configless_files, "24.11", "26.05"),
        ("distant-upgrade", BASE_FILES, "22.05", "24.11"),
    ]
    upgrade_cases = [
        build_case(name, files, files) | {"releases": [release], "upgrade_to": target}
        for name, files, release, target in upgrades
    ]
    return [*build_edit_cases().values(), *upgrade_cases]
