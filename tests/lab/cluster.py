"""Runs one slurmctld and one slurmd per node, and reports their state."""

import re
import subprocess
from pathlib import Path

from case_files import CLUSTER_IDENTITY, Files, write_files
from guest import is_guest
from machine import Machine
from mock_drivers import create_driver_files, create_imex_files
from mock_hardware import format_fake_gpus
from polling import wait_until
from sandbox import (
    LOG_DIRECTORY,
    NODES_DIRECTORY,
    capture_output,
    has_exited,
    spawn_on_node,
    spawn_process,
)

BASE_CONFIG = f"""{CLUSTER_IDENTITY}\
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/pgid
CommunicationParameters=NoInAddrAny
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool/%n
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.%n.pid
SlurmctldLogFile=/run/log/ctl
SlurmdLogFile=/run/log/%n
MailProg=/bin/true
"""
CONTROLLER_LOG = LOG_DIRECTORY / "ctl.out"
CONTROLLER_PORT = 6817
TCP_LISTEN_STATE = "0A"

SEVERE_MESSAGE = re.compile(r"(fatal|error|warning): .*", re.IGNORECASE)
RELEVANT_TOPIC = re.compile(
    r"gres|gpu|link|core|socket|shard|mps|fatal|node configuration|pars", re.IGNORECASE
)


class Cluster:
    def __init__(self, case: dict, release: str) -> None:
        self.release = release
        self.machines = {
            name: Machine(**group["machine"])
            for group in case["hardware"]
            for name in group["nodes"]
        }
        self.slurmds: dict[str, subprocess.Popen] = {}
        self.has_driver_files = case.get("driver_files", False)
        self.has_imex = case.get("imex", False)

    def write_config(self, files: Files) -> None:
        base_config = BASE_CONFIG
        if is_guest() and "\nProctrackType=" in files["slurm.conf"]:
            base_config = re.sub(r"ProctrackType=.*\n", "", base_config)
        files = files | {"slurm.conf": base_config + files["slurm.conf"]}
        if self.release == "20.11" and "AutoDetect=nvml" in files.get("gres.conf", ""):
            # Debian has no NVML plugin for 20.11. Slurm's test hook supplies the
            # same merge step with devices.
            files["gres.conf"] = files["gres.conf"].replace("AutoDetect=nvml", "")
            files["fake_gpus.conf"] = format_fake_gpus(
                next(iter(self.machines.values()))
            )
        write_files(files, Path("/etc/slurm"))

    def start_daemons(self) -> dict:
        """Boots the cluster, and returns the state of the controller and the nodes."""
        if not self.start_controller():
            return {"controller": "fatal", "log": read_log_messages(CONTROLLER_LOG)}
        for name in self.machines:
            self.start_slurmd(name)
        self.wait_for_registrations()
        nodes = {
            name: self.describe_node(name, fields)
            for name, fields in query_nodes().items()
        }
        return {
            "controller": "up",
            "log": read_log_messages(CONTROLLER_LOG),
            "nodes": nodes,
        }

    def start_controller(self) -> bool:
        """Returns False if slurmctld exits during startup."""
        self.controller = spawn_process(["slurmctld", "-D"], CONTROLLER_LOG)
        wait_until(
            lambda: has_exited(self.controller) or is_port_listening(CONTROLLER_PORT),
            30,
            "slurmctld to listen",
        )
        return not has_exited(self.controller) and self.is_controller_ready()

    def is_controller_ready(self) -> bool:
        """Blocks until slurmctld answers a request or exits."""
        request = spawn_process(
            ["scontrol", "show", "partitions"], LOG_DIRECTORY / "ping"
        )
        wait_until(
            lambda: has_exited(self.controller) or has_exited(request),
            30,
            "slurmctld to answer",
        )
        return not has_exited(self.controller)

    def stop_controller(self) -> None:
        self.controller.terminate()
        self.controller.wait(timeout=60)

    def start_slurmd(self, name: str) -> None:
        self.slurmds[name] = self.spawn_slurmd(name, "-D", get_slurmd_log_path(name))

    def spawn_slurmd(self, name: str, option: str, log_path: Path) -> subprocess.Popen:
        machine = self.machines[name]
        mounts = {}
        if self.has_driver_files:
            mounts = create_driver_files(NODES_DIRECTORY / f"{name}.drivers", machine)
        if self.has_imex:
            mounts |= create_imex_files(NODES_DIRECTORY)
        return spawn_on_node(name, machine, f"slurmd {option}", log_path, mounts)

    def stop_slurmd(self, name: str) -> None:
        self.slurmds[name].terminate()
        self.slurmds[name].wait(timeout=60)

    def wait_for_registrations(self) -> None:
        wait_until(self.are_nodes_registered, 300, "the nodes to register")

    def are_nodes_registered(self) -> bool:
        for name, fields in query_nodes().items():
            is_running = name in self.slurmds and not has_exited(self.slurmds[name])
            if is_running and fields["SlurmdStartTime"] == "None":
                return False
        return True

    def describe_node(self, name: str, fields: dict) -> dict:
        if name not in self.slurmds:
            return describe_absent_node(fields)
        messages = read_log_messages(get_slurmd_log_path(name))
        if has_exited(self.slurmds[name]):
            return {"state": "dead", "log": messages}
        return {
            "state": parse_node_state(fields["State"]),
            "reasons": list_node_reasons(name, fields["Reason"]),
            "gres": fields["Gres"],
            "cpus": int(fields["CPUTot"]),
            "memory_mb": int(fields["RealMemory"]),
            "log": messages,
        }

    def query_devices(self, name: str) -> list[str]:
        """Returns the merged device table, as `slurmd -G` prints it."""
        log_path = LOG_DIRECTORY / "devices"
        self.spawn_slurmd(name, "-G", log_path).wait(timeout=60)
        rows = re.findall(r"Gres Name=.*", log_path.read_text())
        return [re.sub(r" ID=\d+", "", row) for row in rows]


def get_slurmd_log_path(node_name: str) -> Path:
    return LOG_DIRECTORY / f"{node_name}.out"


def is_port_listening(port: int) -> bool:
    for row in Path("/proc/net/tcp").read_text().splitlines()[1:]:
        _slot, local_address, _remote_address, state, *_ = row.split()
        if local_address.endswith(f":{port:04X}") and state == TCP_LISTEN_STATE:
            return True
    return False


def query_nodes() -> dict[str, dict]:
    return parse_nodes(capture_output("scontrol", "--all", "show", "nodes"))


def parse_nodes(output: str) -> dict[str, dict]:
    """Returns the fields of `scontrol show nodes`, by node name."""
    nodes = {}
    for block in output.split("NodeName=")[1:]:
        fields = dict(re.findall(r"(\w+)=(\S*)", block))
        reason = re.search(r"Reason=(.*?)(?: \[\S+@\S+\])?$", block, re.MULTILINE)
        fields["Reason"] = reason[1] if reason else None
        nodes[block.split()[0]] = fields
    return nodes


def describe_absent_node(fields: dict) -> dict:
    """Describes a node that is in slurm.conf but has no simulated hardware."""
    partitions = fields.get("Partitions", "").split(",")
    return {
        "state": "absent",
        "shape": {
            "cpus": int(fields["CPUTot"]),
            "sockets": int(fields["Sockets"]),
            "cores_per_socket": int(fields["CoresPerSocket"]),
            "threads_per_core": int(fields["ThreadsPerCore"]),
            "memory_mb": int(fields["RealMemory"]),
            "partitions": sorted(name for name in partitions if name),
        },
    }


def parse_node_state(state_flags: str) -> str:
    if "INVALID_REG" in state_flags:
        return "invalid"
    if "DRAIN" in state_flags or "FAIL" in state_flags:
        return "drain"
    if "DOWN" in state_flags or "FUTURE" in state_flags:
        return "down"
    return "up"


def list_node_reasons(node_name: str, current_reason: str | None) -> list[str]:
    """Returns each distinct reason, which can change when a rejected slurmd retries."""
    pattern = rf"node {node_name} state to \w+ with reason: ?(.*)"
    reasons = [*re.findall(pattern, CONTROLLER_LOG.read_text()), current_reason]
    return list(dict.fromkeys(reason.strip() for reason in reasons if reason))


def read_log_messages(log_path: Path) -> list[str]:
    """Returns the distinct errors and warnings that concern the configuration."""
    messages = []
    for line in log_path.read_text().splitlines():
        match = SEVERE_MESSAGE.search(line)
        if match and RELEVANT_TOPIC.search(match[0]):
            messages.append(match[0].strip())
    return list(dict.fromkeys(messages))


def read_all_complaints(node_names: list[str]) -> list[str]:
    """Returns the distinct errors and warnings of every daemon, on any topic."""
    paths = [CONTROLLER_LOG, *map(get_slurmd_log_path, node_names)]
    matches = SEVERE_MESSAGE.finditer("".join(path.read_text() for path in paths))
    return list(dict.fromkeys(match[0].strip() for match in matches))


def read_allocation_microseconds() -> list[int]:
    """Returns the duration that slurmctld logged for each allocation request."""
    pattern = r"_slurm_rpc_allocate_resources.*usec=(\d+)"
    return [int(value) for value in re.findall(pattern, CONTROLLER_LOG.read_text())]
