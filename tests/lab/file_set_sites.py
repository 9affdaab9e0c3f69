"""Cases of the `file-set` suite that start from a site's own files, with slurmdbd."""

import re
import tempfile
from pathlib import Path

from case_files import CLUSTER_IDENTITY, format_hardware, join_lines, write_files
from gresmap_cli import Gresmap
from machine import Machine
from users import USERS

SITE_MODELS = ["hgx-h100", "gh200", "pcie"]
ACCOUNTING_LINES = join_lines(
    [
        "AccountingStorageType=accounting_storage/slurmdbd",
        "AccountingStorageHost=ctl",
    ]
)
POLICY = {
    "qos_names": ["site"],
    "sacctmgr": ["add account site", f"add user {USERS[-1]} account=site"],
    "reservations": [],
    "queries": ["sacctmgr -nP show tres format=type,name"],
}


def build_accounting_case(planned_case: dict) -> dict:
    """The generated files, for a site that has only its accounting settings."""
    return planned_case | {
        "id": f"{planned_case['id']} with slurmdbd",
        "site_files": {"slurm.conf": ACCOUNTING_LINES},
        "options": [*planned_case["options"], "--shard", "4"],
        "policy": POLICY,
    }


def build_edited_cases(planned_case: dict, machine: Machine) -> list[dict]:
    """Files that lack the second node, and have the first one wrong or without GPUs."""
    first_node = planned_case["hardware"][0]["nodes"][0]
    settings = ACCOUNTING_LINES + join_lines(
        [
            "AccountingStorageTRES=license/solver # Billed.",
            "Licenses=solver:4",
            "TaskPlugin=task/affinity",
            "Include nodes.conf",
            "PartitionName=main Nodes=ALL Default=YES",
        ]
    )
    files_by_label = {
        "wrong lines": {
            "slurm.conf": "GresTypes=gpu\nSelectType=select/linear\n" + settings,
            "nodes.conf": f"NodeName={first_node} CPUs=2 Gres=gpu:1\n",
            "gres.conf": f"Name=gpu File={machine.gpus[0].device_file} Cores=0\n",
        },
        "no GPUs": {
            "slurm.conf": settings,
            "nodes.conf": f"NodeName={first_node} CPUs={machine.cpu_count}\n",
        },
    }
    hardware = {"hardware.txt": format_hardware(planned_case)}
    return [
        planned_case
        | {
            "id": f"{planned_case['id']} edited from {label}",
            "site_files": files | hardware,
            "options": ["--edit", "--shard", "4"],
            "policy": POLICY,
        }
        for label, files in files_by_label.items()
    ]


def generate_site_files(gresmap: Gresmap, case: dict) -> dict:
    """Returns the output of `generate`, whose "files" are those to boot."""
    files = case["site_files"]
    is_edited = "--edit" in case["options"]
    if is_edited:
        files = files | {"slurm.conf": CLUSTER_IDENTITY + files["slurm.conf"]}
    with tempfile.TemporaryDirectory() as directory:
        paths = write_files(files, Path(directory))
        output = gresmap.run_subcommand("generate", *paths, *case["options"])
        if is_edited:
            # The lab writes the cluster's identity itself.
            output["files"] = {
                path.name: path.read_text().replace(CLUSTER_IDENTITY, "")
                for path in Path(directory).glob("*.conf")
            }
        elif "files" in output:
            output["files"]["slurm.conf"] += files["slurm.conf"]
    return output


def list_tres_faults(result: dict) -> list[str]:
    """slurmdbd must track the GPUs, the shards, and each GPU type of the nodes."""
    output = result["policy_output"]
    expected_names = {"gpu", "shard"}
    for node in result["nodes"].values():
        expected_names.update(re.findall(r"(gpu:[^:,(]+):\d+", node["gres"]))
    missing_names = expected_names - set(re.findall(r"gres\|(\S+)", output))
    return [f"slurmdbd does not track gres/{name}" for name in sorted(missing_names)]
