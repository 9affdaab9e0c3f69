"""Runs MariaDB and slurmdbd for a case, and captures their policies as text.

A case's "policy" has the names of its QOS, the `sacctmgr` commands that fill the
database, the options of each reservation, and the commands whose output gresmap reads.
"""

import fcntl
import shlex
import shutil
import subprocess
from pathlib import Path

from cluster import is_port_listening
from install import ROOTS_DIRECTORY, install_mariadb
from polling import wait_until
from sandbox import LOG_DIRECTORY, has_exited, spawn_process
from users import USERS

DATABASE_DIRECTORY = ROOTS_DIRECTORY / "database"
TEMPLATE_DIRECTORY = DATABASE_DIRECTORY / "template"
LIVE_DIRECTORY = DATABASE_DIRECTORY / "live"
MARIADB_PORT = 3306
SLURMDBD_PORT = 6819
MARIADB_OPTIONS = ["--user=root", "--innodb-log-file-size=8M"]
SLURMDBD_CONFIG = """\
AuthType=auth/none
DbdHost=ctl
SlurmUser=root
CommunicationParameters=NoInAddrAny
PidFile=/run/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
"""


def uses_database(case: dict) -> bool:
    return bool(case.get("policy", {}).get("sacctmgr"))


def prepare_database_template() -> None:
    """Initialises the data directory that each boot copies, unless it exists."""
    LIVE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    with (DATABASE_DIRECTORY / "lock").open("w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        if TEMPLATE_DIRECTORY.exists():
            return
        install_mariadb()
        staging_directory = DATABASE_DIRECTORY / "staging"
        shutil.rmtree(staging_directory, ignore_errors=True)
        staging_directory.mkdir()
        # MariaDB's bootstrap mode opens no socket.
        subprocess.run(
            ["mariadbd", "--no-defaults", "--bootstrap", *MARIADB_OPTIONS]
            + [f"--datadir={staging_directory}"],
            input=b"CREATE DATABASE mysql;\nUSE mysql;\nSET @auth_root_socket=NULL;\n"
            + Path("/usr/share/mysql/mysql_system_tables.sql").read_bytes(),
            capture_output=True,
            check=True,
        )
        staging_directory.rename(TEMPLATE_DIRECTORY)


def start_mariadb() -> None:
    """Starts the host's MariaDB. Call it in private namespaces, before the chroot."""
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", LIVE_DIRECTORY], check=True)
    shutil.copytree(TEMPLATE_DIRECTORY, LIVE_DIRECTORY / "data")
    command = [
        "mariadbd",
        "--no-defaults",
        *MARIADB_OPTIONS,
        f"--datadir={LIVE_DIRECTORY}/data",
        f"--socket={LIVE_DIRECTORY}/socket",
        f"--tmpdir={LIVE_DIRECTORY}",
        "--bind-address=127.0.0.1",
        "--skip-grant-tables",
        "--skip-name-resolve",
    ]
    start_server(command, MARIADB_PORT, LIVE_DIRECTORY / "log")


def start_slurmdbd(qos_names: list[str]) -> None:
    """Starts slurmdbd. slurmctld needs the QOS of its partitions to start."""
    config_path = Path("/etc/slurm/slurmdbd.conf")
    config_path.write_text(SLURMDBD_CONFIG)
    config_path.chmod(0o600)
    start_server(["slurmdbd", "-D"], SLURMDBD_PORT, LOG_DIRECTORY / "slurmdbd.out")
    run_checked("sacctmgr -i add cluster lab")
    run_checked(f"sacctmgr -i add qos {','.join(qos_names)}")


def start_server(command: list[str], port: int, log_path: Path) -> None:
    server = spawn_process(command, log_path)
    wait_until(
        lambda: has_exited(server) or is_port_listening(port),
        120,
        f"{command[0]} to listen",
    )
    if has_exited(server):
        raise RuntimeError(f"{command[0]} exited: {log_path.read_text()[-600:]}")


def apply_policy(policy: dict) -> str:
    """Applies `policy` to the running cluster. Returns a transcript of its queries."""
    # The database has no GRES until slurmctld registers, so the limits come now.
    for command in policy["sacctmgr"]:
        run_checked(f"sacctmgr -i {command}")
    if policy["sacctmgr"]:
        wait_until(
            lambda: USERS[-1] in run_checked("scontrol show assoc_mgr flags=assoc"),
            30,
            "slurmctld to have the last association",
        )
    for options in policy["reservations"]:
        run_checked(f"scontrol create reservation {options}")
    return "".join(
        f"$ {command}\n{run_checked(command)}" for command in policy["queries"]
    )


def run_checked(command: str) -> str:
    process = subprocess.run(
        shlex.split(command), capture_output=True, text=True, timeout=60, check=False
    )
    if process.returncode != 0:
        output = " ".join((process.stdout + process.stderr).split())
        raise RuntimeError(f"`{command}` failed: {output[-300:]}")
    return process.stdout
