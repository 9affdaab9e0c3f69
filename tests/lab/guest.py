"""Runs cases in a QEMU guest, whose kernel has cgroups of its own.

The guest has no network device, and sees the host's files read-only. It reads one
request per line from a serial port, and answers each on one line.
"""

import atexit
import ctypes
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

from guest_image import GUEST_DIRECTORY, GUEST_MARKER, build_initramfs, install_kernel
from install import ROOTS_DIRECTORY

CGROUP_ROOT = Path("/sys/fs/cgroup")
CLONE_NEWCGROUP = 0x02000000
SERIAL_PORT = Path("/dev/vport0p1")
CONSOLE_LOG = GUEST_DIRECTORY / "console.log"
GUEST_LOCK = threading.Lock()


def is_guest() -> bool:
    return GUEST_MARKER in Path("/proc/cmdline").read_text().split()


def run_in_guest(case: dict, release: str) -> dict:
    """Runs `case` in the guest, which is booted on first use."""
    with GUEST_LOCK:
        qemu = boot_guest()
        assert qemu.stdin and qemu.stdout
        qemu.stdin.write(json.dumps({"case": case, "release": release}) + "\n")
        qemu.stdin.flush()
        line = qemu.stdout.readline()
    if not line:
        raise SystemExit(f"the guest exited: see {CONSOLE_LOG}")
    response = json.loads(line)
    if "error" in response:
        raise RuntimeError(response["error"])
    return response["result"]


def select_accelerator() -> str:
    """Without hardware support, /dev/kvm can exist and yet boot no ordinary kernel."""
    cpu_flags = Path("/proc/cpuinfo").read_text().split()
    has_hardware_support = "vmx" in cpu_flags or "svm" in cpu_flags
    return "kvm" if has_hardware_support and os.access("/dev/kvm", os.W_OK) else "tcg"


@cache
def boot_guest() -> subprocess.Popen:
    kernel_path = install_kernel()
    shares = {"usr": Path("/usr"), "python": Path(sys.base_prefix)}
    shares["roots"] = ROOTS_DIRECTORY
    # Without address randomisation, emulation reuses the code that it has translated.
    parameters = (
        f"console=ttyS0 quiet panic=-1 mitigations=off norandmaps {GUEST_MARKER}"
    )
    command = [
        *("qemu-system-x86_64", "-nodefaults", "-display", "none", "-no-reboot"),
        *("-accel", select_accelerator(), "-m", "2048"),
        *("-kernel", str(kernel_path), "-initrd", str(build_initramfs(shares))),
        *("-append", parameters, "-serial", f"file:{CONSOLE_LOG}"),
        *("-chardev", "stdio,id=requests,signal=off", "-device", "virtio-serial-pci"),
        *("-device", "virtserialport,chardev=requests"),
    ]
    for tag, path in shares.items():
        options = "security_model=none,readonly=on,multidevs=remap"
        command += ["-virtfs", f"local,path={path},mount_tag={tag},{options}"]
    qemu = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    atexit.register(qemu.kill)
    return qemu


def serve_requests(run_case: Callable[[dict, str], dict]) -> None:
    """The guest's main loop."""
    with SERIAL_PORT.open("r+b", buffering=0) as port:
        for line in open(port.fileno(), "rb", closefd=False):  # noqa: SIM115
            request = json.loads(line)
            response: dict
            try:
                response = {"result": run_case(request["case"], request["release"])}
            except RuntimeError as error:
                response = {"error": str(error)}
            with open(port.fileno(), "wb", closefd=False) as writer:
                writer.write(json.dumps(response).encode() + b"\n")


def mount_guest_cgroups() -> None:
    """Gives the sandbox a cgroup tree of its own, laid out as systemd would.

    slurmd refuses a tree that has processes of another PID namespace.
    """
    if not is_guest():
        raise SystemExit("a case with cgroups runs only in the lab's guest")
    mount_command = ["mount", "-t", "cgroup2", "cgroup2", str(CGROUP_ROOT)]
    subprocess.run(["mount", "-t", "sysfs", "sysfs", "/sys"], check=True)
    subprocess.run(mount_command, check=True)
    enable_controllers(CGROUP_ROOT)
    enter_cgroup(Path(tempfile.mkdtemp(dir=CGROUP_ROOT)))
    subprocess.run(["umount", CGROUP_ROOT], check=True)
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWCGROUP) != 0:
        raise OSError(ctypes.get_errno(), "unshare(CLONE_NEWCGROUP) failed")
    subprocess.run(mount_command, check=True)
    for name in ("init.scope", "system.slice"):
        (CGROUP_ROOT / name).mkdir()
    enter_cgroup(CGROUP_ROOT / "init.scope")
    enable_controllers(CGROUP_ROOT)
    enable_controllers(CGROUP_ROOT / "system.slice")


def enter_cgroup(directory: Path) -> None:
    (directory / "cgroup.procs").write_text(str(os.getpid()))


def enable_controllers(directory: Path) -> None:
    (directory / "cgroup.subtree_control").write_text("+cpuset +cpu +memory +pids")
