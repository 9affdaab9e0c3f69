"""Builds the files of a `startup` case: a healthy cluster with a few edits."""

from typing import NamedTuple

from case_files import Files, join_lines
from sandbox import format_cgroup_conf
from startup_yaml import YAML_TABLE, format_topology_yaml

BOOTED_NODE = "gn01"
HARDWARE = [
    {
        "nodes": [BOOTED_NODE, "gn02"],
        "machine": {
            "sockets": 2,
            "cores": 8,
            "threads": 1,
            "numa": 1,
            "memory_mb": 128500,
            "numbering": "linear",
            "gpus": [
                {"name": "NVIDIA A100-SXM4-80GB", "numa": index, "minor": index}
                for index in range(2)
            ],
        },
    }
]

# The pairs of each table before the edits. gresmap reads all that Slurm reads.
BASE_PAIRS = {
    "setting": "ClusterName=lab SlurmctldHost=ctl SlurmUser=root AuthType=auth/none "
    "CredType=cred/none ProctrackType=proctrack/pgid StateSaveLocation=/run/state "
    "SlurmdSpoolDir=/run/spool/%n SlurmctldPidFile=/run/slurmctld.pid "
    "SlurmdPidFile=/run/slurmd.pid GresTypes=gpu SelectType=select/cons_tres "
    "SelectTypeParameters=CR_Core_Memory DefMemPerCPU=100",
    "node": "Sockets=2 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=128000 "
    "Gres=gpu:a100:2",
    "partition": "Nodes=ALL",
    "node-set": "Nodes=gn01",
    "down-nodes": "Reason=repair",
    "gres": "Name=gpu Type=a100 File=/dev/nvidia[0-1]",
    "switch": "Nodes=gn[01-02]",
    "node-group": "Nodes=gn[01-02]",
    "ring": "Nodes=gn[01-02]",
}
# The first pair of the line that has the pairs of each table.
RECORD_PAIRS = {
    "node": "NodeName=gn[01-02]",
    "partition": "PartitionName=gpu",
    "node-set": "NodeSet=first",
    "down-nodes": "DownNodes=gn01",
    "gres": "NodeName=gn[01-02]",
    "switch": "SwitchName=s1",
    "node-group": "BlockName=b1",
    "ring": "RingName=r0",
}
# The plugin that reads a topology.conf which starts with the line of each table.
TOPOLOGY_PLUGINS = {
    "switch": "topology/tree",
    "node-group": "topology/block",
    "ring": "topology/ring",
}


class Edit(NamedTuple):
    """Replaces the base pair with `key`, or adds a pair. None removes the pair."""

    table: str
    key: str
    value: str | None

    def __str__(self) -> str:
        pair = f"no {self.key}" if self.value is None else f"{self.key}={self.value}"
        return f"{self.table}: {pair}"


def format_edits(edits: list[Edit]) -> str:
    return "; ".join(map(str, edits))


def build_files(edits: list[Edit], release: str) -> Files:
    tables = {edit.table for edit in edits}
    base_pairs = BASE_PAIRS | {"cgroup": format_cgroup_conf(release)}

    def list_pairs(table: str) -> list[str]:
        return apply_edits(base_pairs.get(table, "").split(), table, edits)

    def format_record(table: str) -> str:
        return " ".join([RECORD_PAIRS[table], *list_pairs(table)])

    records = [format_record("node")]
    records += [format_record(t) for t in ("node-set", "down-nodes") if t in tables]
    records += [*list_pairs("record"), format_record("partition")]
    files = {
        "slurm.conf": join_lines(list_pairs("setting") + records),
        "gres.conf": join_lines([format_record("gres"), *list_pairs("gres-line")]),
        "cgroup.conf": join_lines(list_pairs("cgroup")),
    }
    if topology_table := select_topology_table(edits):
        if all(edit.key != "TopologyPlugin" for edit in edits):
            files["slurm.conf"] += (
                f"TopologyPlugin={TOPOLOGY_PLUGINS[topology_table]}\n"
            )
        files["topology.conf"] = join_lines(
            [format_record(topology_table), *list_pairs("topology")]
        )
    for edit in edits:
        if edit.table == YAML_TABLE:
            files["topology.yaml"] = format_topology_yaml(edit.key, edit.value)
    return files


def apply_edits(base_pairs: list[str], table: str, edits: list[Edit]) -> list[str]:
    edits = [edit for edit in edits if edit.table == table]
    edited_keys = {edit.key.lower() for edit in edits}
    kept_pairs = [
        pair for pair in base_pairs if pair.split("=")[0].lower() not in edited_keys
    ]
    return kept_pairs + [f"{e.key}={e.value}" for e in edits if e.value is not None]


def select_topology_table(edits: list[Edit]) -> str | None:
    """Returns the table of the first line of topology.conf, if the case has one."""
    for table, key, value in edits:
        if table in ("switch", "node-group"):
            return table
        if table == "topology":
            return "node-group" if key.startswith("B") else "switch"
        for topology_table, plugin in TOPOLOGY_PLUGINS.items():
            if (key, value) == ("TopologyPlugin", plugin):
                return topology_table
    return None
