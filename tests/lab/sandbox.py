"""Sets up the chroot of a cluster, and starts processes in it."""

import os
import stat
import subprocess
from pathlib import Path

from guest import is_guest
from install import ROOTS_DIRECTORY
from machine import Machine
from mock_hardware import (
    format_hwloc_topology,
    format_mig_minors,
    format_numa_nodes,
    format_nvml_devices,
)
from task_script import format_task_script
from users import create_users

SEARCH_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
LOG_DIRECTORY = Path("/run/log")
NODES_DIRECTORY = Path("/run/nodes")
UPGRADE_USR_DIRECTORY = Path("/run/upgrade-usr")
TASK_SCRIPT_PATH = Path("/run/task")
STANDARD_DEVICE_MINORS = {"null": 3, "zero": 5, "random": 8, "urandom": 9}
NVIDIA_MAJOR = 195


def enter_root(release: str, upgrade_release: str | None = None) -> None:
    """Changes the root directory to that of `release`. Requires private namespaces.

    The /usr of `upgrade_release` is mounted at UPGRADE_USR_DIRECTORY.
    """
    root = ROOTS_DIRECTORY / release
    script = f"""ip link set lo up && ip addr add 127.0.0.2/8 dev lo && hostname ctl &&
        mount --bind {root} {root} && mount -t proc proc {root}/proc &&
        for name in run tmp dev etc/slurm; do
            mount -t tmpfs tmpfs {root}/$name
        done"""
    subprocess.run(script, shell=True, check=True)
    if upgrade_release:
        mount_point = f"{root}{UPGRADE_USR_DIRECTORY}"
        source = ROOTS_DIRECTORY / upgrade_release / "usr"
        subprocess.run(["mount", "--mkdir", "--bind", source, mount_point], check=True)
    os.chroot(root)
    os.chdir("/tmp")
    os.environ.clear()
    os.environ["PATH"] = SEARCH_PATH


def create_runtime_files(release: str, node_names: list[str]) -> None:
    for directory in ("state", "spool", "log", "affinity"):
        Path("/run", directory).mkdir()
    Path("/run/affinity").chmod(0o777)
    create_users()
    create_device_files(Path("/dev"), [])
    hosts = "127.0.0.1 ctl localhost\n"
    for index, name in enumerate(node_names):
        hosts += f"127.0.{1 + index // 200}.{1 + index % 200} {name}\n"
    Path("/run/hosts").write_text(hosts)
    Path("/run/mig-minors").write_text(format_mig_minors())
    TASK_SCRIPT_PATH.write_text(format_task_script(probes_devices=is_guest()))
    TASK_SCRIPT_PATH.chmod(0o755)
    Path("/etc/slurm/cgroup.conf").write_text(format_cgroup_conf(release))


def format_cgroup_conf(release: str) -> str:
    if release >= "24":
        return "CgroupPlugin=disabled\n"
    if release >= "21":
        return "CgroupPlugin=cgroup/v1\n"
    return ""


def create_device_files(directory: Path, gpu_files: list[str]) -> None:
    (directory / "nvidia-caps").mkdir(parents=True)
    (directory / "dri").mkdir()
    (directory / "infiniband").mkdir()
    numbers = {
        name: os.makedev(1, minor) for name, minor in STANDARD_DEVICE_MINORS.items()
    }
    # Without cgroups, Slurm only checks that a GPU's file exists. On the host, each is
    # the null device, since another number could be that of a real GPU.
    has_cgroups = is_guest()
    for minor, name in enumerate(gpu_files):
        numbers[name] = (
            os.makedev(NVIDIA_MAJOR, minor) if has_cgroups else numbers["null"]
        )
    for name, number in numbers.items():
        os.mknod(directory / name, stat.S_IFCHR | 0o666, number)
        (directory / name).chmod(0o666)


def capture_output(*command: str) -> str:
    return subprocess.run(
        command, capture_output=True, text=True, timeout=60, check=False
    ).stdout


def spawn_process(
    command: list[str], log_path: Path, environment: dict[str, str] | None = None
) -> subprocess.Popen:
    with log_path.open("w") as log_file:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log_file,
            stderr=log_file,
            env={"PATH": SEARCH_PATH} | (environment or {}),
        )


def spawn_on_node(
    node_name: str,
    machine: Machine,
    command: str,
    log_path: Path,
    bind_mounts: dict[str, Path] | None = None,
) -> subprocess.Popen:
    """Starts `command` with the host name, devices and topology of a node.

    `bind_mounts` has the source of each further mount point.
    """
    node_directory = NODES_DIRECTORY / node_name
    if not node_directory.exists():
        create_device_files(node_directory / "dev", machine.list_device_files())
        (node_directory / "gpus").write_text(format_nvml_devices(machine))
        Path("/run/spool", node_name).mkdir(exist_ok=True)
    environment = {
        "HWLOC_SYNTHETIC": format_hwloc_topology(machine),
        "LAB_GPUS": str(node_directory / "gpus"),
        "LAB_CPUS": str(machine.cpu_count),
        "LAB_NUMA_NODES": format_numa_nodes(machine),
        "LAB_MEMORY_MB": str(machine.memory_mb),
    }
    script = f"hostname {node_name} && "
    mounts = {"/dev": node_directory / "dev"} | (bind_mounts or {})
    for mount_point, source in mounts.items():
        script += f"mount --bind {source} {mount_point} && "
    script += f"LD_PRELOAD=/usr/lib/standin.so:/usr/lib/standin_numa.so exec {command}"
    return spawn_process(
        ["unshare", "--mount", "--uts", "sh", "-c", script], log_path, environment
    )


def has_exited(process: subprocess.Popen) -> bool:
    return process.poll() is not None
