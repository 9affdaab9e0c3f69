"""Installs each Slurm release from Debian's packages into a separate root directory."""

import os
import shutil
import subprocess
from pathlib import Path

ROOTS_DIRECTORY = Path(os.environ.get("SLURM_ROOTS", "/var/tmp/slurm-roots"))
STANDIN_SOURCE = Path(__file__).with_name("standin.c")
NUMA_STANDIN_SOURCE = Path(__file__).with_name("standin_numa.c")
RSMI_SOURCE = Path(__file__).with_name("standin_rsmi.c")

DEBIAN_SUITES = {
    "26.05": "sid",
    "24.11": "trixie",
    "22.05": "bookworm",
    "20.11": "bullseye",
}
# In no Debian suite. Each runs only from a root that was prepared by hand.
UPSTREAM_RELEASES = ["26.11", "25.11", "25.05", "24.05", "23.11", "23.02", "21.08"]
ALL_RELEASES = sorted([*DEBIAN_SUITES, *UPSTREAM_RELEASES], reverse=True)
DEFAULT_RELEASES = ["26.05", "24.11", "22.05"]

# The NVML plugin is unpacked, not installed: it depends on the real driver, which
# standin.c replaces.
UNPACK_NVML_PLUGIN = (
    "cd /tmp && apt-get download slurm-wlm-nvml-plugin && dpkg-deb -x *.deb nvml && "
    "cp nvml/usr/lib/*/slurm-wlm/gpu_nvml.so /usr/lib/x86_64-linux-gnu/slurm-wlm/"
)


def run_command(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def install_release(release: str) -> None:
    """Installs `release` unless it is already installed."""
    root = ROOTS_DIRECTORY / release
    ready_marker = root / "ready"
    if ready_marker.exists():
        return
    if debian_suite := DEBIAN_SUITES.get(release):
        install_host_tools()
        bootstrap_root(root, debian_suite, include_nvml=release != "20.11")
    elif not (root / "usr/sbin/slurmd").exists():
        raise SystemExit(
            f"Debian has no Slurm {release}: score it from its recordings, "
            f"or provide a root directory with that release at {root}"
        )
    version = subprocess.check_output(
        ["chroot", root, "slurmd", "-V"], text=True
    ).split()[-1]
    if not version.startswith(release):
        raise SystemExit(f"{root} has Slurm {version}, expected {release}")
    build_mock_libraries(root)
    configure_name_resolution(root)
    ready_marker.touch()


def install_host_tools() -> None:
    if shutil.which("mmdebstrap") and shutil.which("ip"):
        return
    run_command("apt-get", "update")
    run_command(
        "apt-get", "install", "-y", "mmdebstrap", "debian-archive-keyring", "iproute2"
    )


def install_mariadb() -> None:
    """Installs the server's programs on the host, without a service."""
    if not shutil.which("mariadbd"):
        run_command(
            "apt-get", "install", "-y", "--no-install-recommends", "mariadb-server-core"
        )


def find_debian_mirror() -> str:
    command = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = subprocess.check_output(command, text=True).split()
    if not mirrors:
        raise SystemExit("apt has no Debian package lists yet: run apt-get update")
    return mirrors[0]


def bootstrap_root(root: Path, debian_suite: str, include_nvml: bool) -> None:
    shutil.rmtree(root, ignore_errors=True)
    ROOTS_DIRECTORY.mkdir(parents=True, exist_ok=True)
    options = [
        "--variant=apt",
        "--components=main,contrib",
        # A mirror's snapshot of sid can be older than its one-week Valid-Until.
        # Signatures are still checked.
        '--aptopt=Acquire::Check-Valid-Until "false"',
        "--keyring=/usr/share/keyrings/debian-archive-keyring.gpg",
        "--include=slurmctld,slurmd,slurmdbd,slurm-client,munge,hostname,mount",
    ]
    if include_nvml:
        options.append(f"--customize-hook=chroot \"$1\" sh -c '{UNPACK_NVML_PLUGIN}'")
    run_command("mmdebstrap", *options, debian_suite, root, find_debian_mirror())


def build_mock_libraries(root: Path) -> None:
    compiler = ["gcc", "-O1", "-shared", "-fPIC"]
    nvml_library = root / "usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1"
    run_command(*compiler, "-DNVML", "-o", nvml_library, STANDIN_SOURCE)
    nvml_link = nvml_library.with_name("libnvidia-ml.so")
    nvml_link.unlink(missing_ok=True)
    nvml_link.symlink_to(nvml_library.name)
    rsmi_library = nvml_library.with_name("librocm_smi64.so")
    run_command(*compiler, "-o", rsmi_library, RSMI_SOURCE)
    preload_library = root / "usr/lib/standin.so"
    linker_options = ["-Wl,--no-as-needed", "-l:libdl.so.2"]
    run_command(*compiler, "-o", preload_library, STANDIN_SOURCE, *linker_options)
    run_command(*compiler, "-o", root / "usr/lib/standin_numa.so", NUMA_STANDIN_SOURCE)


def configure_name_resolution(root: Path) -> None:
    """Resolves host names from /run/hosts only, which avoids DNS timeouts."""
    hosts_path = root / "etc/hosts"
    hosts_path.unlink(missing_ok=True)
    hosts_path.symlink_to("/run/hosts")
    (root / "etc/nsswitch.conf").write_text(
        "passwd: files\ngroup: files\nhosts: files\n"
    )
