"""Installs QEMU and Debian's kernel, and builds the guest's initramfs."""

import atexit
import compileall
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from install import ROOTS_DIRECTORY, run_command

GUEST_DIRECTORY = ROOTS_DIRECTORY / "guest"
# A kernel parameter, by which the lab recognises its guest.
GUEST_MARKER = "gresmap_lab_guest"
HOST_PACKAGES = {"qemu-system-x86_64": "qemu-system-x86", "cpio": "cpio"}
# In the order of their dependencies. A kernel has some of them built in.
MODULES = [
    *("virtio_ring", "virtio", "virtio_pci_modern_dev", "virtio_pci_legacy_dev"),
    *(
        "virtio_pci",
        "virtio_console",
        "netfs",
        "fscache",
        "9pnet",
        "9pnet_virtio",
        "9p",
    ),
]
MOUNT_OPTIONS = "ro,trans=virtio,cache=loose,msize=512000"


def install_kernel() -> Path:
    """Unpacks Debian's kernel and busybox unless done already, and returns the kernel."""
    for program, package in HOST_PACKAGES.items():
        if not shutil.which(program):
            run_command("apt-get", "install", "-y", "--no-install-recommends", package)
    ready_marker = GUEST_DIRECTORY / "ready"
    if not ready_marker.exists():
        dependencies = subprocess.check_output(
            ["apt-cache", "depends", "linux-image-amd64"], text=True
        )
        kernel_package = re.findall(r"Depends: (linux-image-\S+)", dependencies)[0]
        module_patterns = [f"*/{name}.ko*" for name in MODULES]
        unpack_package(kernel_package, ["*/vmlinuz-*", *module_patterns])
        unpack_package("busybox-static", ["bin/busybox"])
        ready_marker.touch()
    return next(GUEST_DIRECTORY.glob("vmlinuz-*"))


def unpack_package(package: str, patterns: list[str]) -> None:
    """Copies the files of `package` that match `patterns` to GUEST_DIRECTORY."""
    GUEST_DIRECTORY.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(["apt-get", "download", package], cwd=directory, check=True)
        run_command("dpkg-deb", "-x", next(Path(directory).glob("*.deb")), directory)
        for pattern in patterns:
            for path in Path(directory).rglob(pattern):
                shutil.copy(path, GUEST_DIRECTORY)


def build_initramfs(shares: dict[str, Path]) -> Path:
    """`shares` has the host directory of each 9p tag, which is also its mount point."""
    archive_path = GUEST_DIRECTORY / f"initramfs-{os.getpid()}.cpio"
    atexit.register(archive_path.unlink)
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        root.chmod(0o755)
        for path in [GUEST_DIRECTORY / "busybox", *GUEST_DIRECTORY.glob("*.ko*")]:
            shutil.copy(path, root)
        for name in ("bin", "sbin", "lib", "lib64"):
            (root / name).symlink_to(f"usr/{name}")
        (root / "lab").mkdir()
        for path in Path(__file__).parent.glob("*.py"):
            shutil.copy2(path, root / "lab")
        compileall.compile_dir(root / "lab", quiet=1)
        (root / "init").write_text(format_init_script(shares))
        (root / "init").chmod(0o755)
        command = f"find . | cpio --quiet -o -H newc -O {archive_path}"
        subprocess.run(command, shell=True, cwd=root, check=True)
    return archive_path


def format_init_script(shares: dict[str, Path]) -> str:
    mount_commands = "\n".join(
        f"mkdir -p {path}; /busybox mount -t 9p -o {MOUNT_OPTIONS} {tag} {path}"
        for tag, path in shares.items()
    )
    server = "import case_runner, guest; guest.serve_requests(case_runner.run_case)"
    return f"""#!/busybox sh
mkdir -p /proc /dev /tmp
/busybox mount -t proc proc /proc
/busybox mount -t devtmpfs devtmpfs /dev
for name in {" ".join(MODULES)}; do [ -e /$name.ko* ] && insmod /$name.ko*; done
{mount_commands}
cd /lab
export PATH=/usr/sbin:/usr/bin SLURM_ROOTS={ROOTS_DIRECTORY} LAB_TIME_SCALE=15
exec {Path(sys.executable).resolve()} -B -c '{server}'
"""
