"""A cluster whose nodes each have their own copy of the files, or are configless."""

import re
import subprocess
from pathlib import Path

from case_files import Files, write_files
from cluster import (
    BASE_CONFIG,
    CONTROLLER_LOG,
    Cluster,
    get_slurmd_log_path,
    parse_node_state,
    query_nodes,
)
from polling import wait_until
from sandbox import (
    UPGRADE_USR_DIRECTORY,
    capture_output,
    format_cgroup_conf,
    has_exited,
    spawn_on_node,
    spawn_process,
)

CONTROLLER_CONFIG_DIRECTORY = Path("/etc/slurm")
NODE_CONFIG_ROOT = Path("/run/node-config")
NODE_FIELDS = [
    "Gres",
    "CPUTot",
    "CPUEfctv",
    "Sockets",
    "CoresPerSocket",
    "ThreadsPerCore",
    "RealMemory",
    "MemSpecLimit",
    "AvailableFeatures",
    "ActiveFeatures",
    "Weight",
    "Partitions",
]
# The rows of `scontrol show config` that differ between two boots of the same files.
VOLATILE_SETTINGS = {"BOOT_TIME", "HASH_VAL", "NEXT_JOB_ID"}


class RolloutCluster(Cluster):
    def __init__(self, case: dict, release: str) -> None:
        super().__init__(case, release)
        self.is_configless = "enable_configless" in case["files"]["slurm.conf"]
        self.is_controller_upgraded = False
        self.are_nodes_upgraded = False

    def install_on_controller(self, files: Files) -> None:
        self.write_directory(files, CONTROLLER_CONFIG_DIRECTORY)

    def install_on_node(self, files: Files, name: str) -> None:
        self.write_directory(files, NODE_CONFIG_ROOT / name)

    def write_directory(self, files: Files, directory: Path) -> None:
        files = files | {"cgroup.conf": format_cgroup_conf(self.release)}
        if "slurm.conf" in files:
            files["slurm.conf"] = BASE_CONFIG + files["slurm.conf"]
        write_files(files, directory)

    def start_controller(self) -> bool:
        script = "exec slurmctld -D"
        if self.is_controller_upgraded:
            script = f"mount --bind {UPGRADE_USR_DIRECTORY} /usr && {script}"
        self.controller = spawn_process(
            ["unshare", "--mount", "sh", "-c", script], CONTROLLER_LOG
        )
        wait_until(
            lambda: (
                has_exited(self.controller)
                or "Running as primary" in CONTROLLER_LOG.read_text()
            ),
            30,
            "slurmctld to start",
        )
        return not has_exited(self.controller) and self.is_controller_ready()

    def start_slurmd(self, name: str) -> None:
        directory = NODE_CONFIG_ROOT / name
        directory.mkdir(parents=True, exist_ok=True)
        command = "slurmd -D"
        if not (directory / "slurm.conf").exists():
            command += f" -N {name} --conf-server ctl"
        bind_mounts = {str(CONTROLLER_CONFIG_DIRECTORY): directory}
        if self.are_nodes_upgraded:
            bind_mounts["/usr"] = UPGRADE_USR_DIRECTORY
        self.slurmds[name] = spawn_on_node(
            name, self.machines[name], command, get_slurmd_log_path(name), bind_mounts
        )

    def stop_slurmd(self, name: str) -> None:
        """Kills a slurmd that ignores SIGTERM, as systemd does.

        On 22.05, one whose registration is rejected keeps retrying instead.
        """
        daemon = self.slurmds[name]
        daemon.terminate()
        try:
            daemon.wait(timeout=8)
        except subprocess.TimeoutExpired:
            daemon.kill()
            daemon.wait()

    def list_running_slurmds(self) -> list[str]:
        return [name for name, daemon in self.slurmds.items() if not has_exited(daemon)]

    def query_effective_state(self) -> dict:
        """Returns what the daemons run on, in a form that is equal between boots."""
        return {
            "nodes": {
                name: self.query_node_state(name, fields)
                for name, fields in query_nodes().items()
            },
            "partitions": capture_output(
                "scontrol", "--oneliner", "show", "partitions"
            ).splitlines(),
            "topology": capture_output("scontrol", "show", "topology").splitlines(),
            "settings": query_settings(),
        }

    def query_node_state(self, name: str, fields: dict) -> dict:
        if name not in self.list_running_slurmds():
            return {"state": "dead"}
        state = parse_node_state(fields["State"].replace("FAIL", "DRAIN"))
        if re.search("^DOWN|NOT_RESPONDING", fields["State"]):
            state = "down"
        if state != "up":
            return {"state": state}
        return {
            "state": state,
            "devices": read_loaded_devices(name),
            **{key: fields[key] for key in NODE_FIELDS if key in fields},
        }


def query_settings() -> dict[str, str]:
    output = capture_output("scontrol", "show", "config")
    rows = re.findall(r"^(\w+) *= (.*)", output, re.MULTILINE)
    return {key: value for key, value in rows if key not in VOLATILE_SETTINGS}


def read_loaded_devices(node_name: str) -> list[str]:
    """Returns the device table that the running slurmd logged last."""
    log = get_slurmd_log_path(node_name).read_text()
    tables = re.findall(r"(?:.*Gres Name=.*\n)+", log)
    return re.findall(r"Gres Name=.*", tables[-1]) if tables else []


def start_munge() -> None:
    key_path = Path("/run/munge/key")
    key_path.parent.mkdir()
    key_path.write_bytes(bytes(range(128)))
    key_path.chmod(0o600)
    paths = [f"--{name}-file=/run/munge/{name}" for name in ("key", "log", "seed")]
    subprocess.run(["munged", "--force", *paths], check=True, capture_output=True)
