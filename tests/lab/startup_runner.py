"""Boots many `startup` cases in one sandbox, each with one slurmd."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from case_files import write_files
from cluster import (
    CONTROLLER_LOG,
    TCP_LISTEN_STATE,
    Cluster,
    get_slurmd_log_path,
    parse_nodes,
)
from polling import wait_until
from sandbox import (
    LOG_DIRECTORY,
    create_runtime_files,
    enter_root,
    has_exited,
    spawn_process,
)
from startup_files import BOOTED_NODE, HARDWARE, Edit, build_files

BOOT_TIMEOUT_SECONDS = 6
MAX_LOGGED_LINES = 6
MAX_UNSPLIT_EDITS = 5
# The nodes that edits define. The daemons stall on a name that does not resolve.
OTHER_HOSTS = ["cn1", "cn2", "cn3", "cn4"]
CLIENT_LOG = LOG_DIRECTORY / "client.out"
SEVERE_MESSAGE = re.compile(r"(?:fatal|error): .*")
# A daemon that logs one of these retries for a long time, and serves no request.
RETRY_MESSAGE = re.compile(
    r"Waiting for gres.conf file|failed to open persistent connection"
    r"|retrying in 1sec|getaddrinfo.* failed|Munge encode failed"
)


def run_startup_cases(cases: list[list[list]], release: str) -> list[dict]:
    """Returns the edits and Slurm's outcome for each of `cases`."""
    cluster = Cluster({"hardware": HARDWARE}, release)
    enter_root(release)
    # A case can name any path for a daemon to create.
    subprocess.run(["mount", "-o", "remount,bind,ro", "/"], check=True)
    create_runtime_files(release, [*cluster.machines, *OTHER_HOSTS])
    if not is_healthy(outcome := boot_case(cluster, [])):
        raise SystemExit(f"the cluster without edits does not boot: {outcome}")
    usual_errors = read_errors(CONTROLLER_LOG)
    usual_errors += read_errors(get_slurmd_log_path(BOOTED_NODE))
    results: list[dict] = []
    for case in cases:
        results += bisect_case(cluster, [Edit(*edit) for edit in case])
    for result in results:
        daemon = result["outcome"].get("node", result["outcome"])
        if "log" in daemon:
            errors = [line for line in daemon["log"] if line not in usual_errors]
            daemon["log"] = errors[-MAX_LOGGED_LINES:]
    return results


def bisect_case(cluster: Cluster, edits: list[Edit]) -> Iterator[dict]:
    """Yields the outcome of `edits`, or of its parts if it is a batch that fails."""
    outcome = boot_case(cluster, edits)
    if is_healthy(outcome) or len(edits) <= MAX_UNSPLIT_EDITS:
        yield {"edits": edits, "outcome": outcome}
        return
    yield from split_batch(cluster, edits, outcome)


def split_batch(cluster: Cluster, edits: list[Edit], outcome: dict) -> Iterator[dict]:
    """Bisects `edits`, whose boot failed. It is kept whole if both halves boot."""
    middle = len(edits) // 2
    halves = [edits[:middle], edits[middle:]] if middle else []
    outcomes = [boot_case(cluster, half) for half in halves]
    if all(map(is_healthy, outcomes)):
        yield {"edits": edits, "outcome": outcome}
        return
    for half, half_outcome in zip(halves, outcomes, strict=True):
        if is_healthy(half_outcome):
            yield {"edits": half, "outcome": half_outcome}
        else:
            yield from split_batch(cluster, half, half_outcome)


def is_healthy(outcome: dict) -> bool:
    return outcome.get("node", {}).get("state") == "up"


def boot_case(cluster: Cluster, edits: list[Edit]) -> dict:
    for directory in ("/etc/slurm", "/run/state", f"/run/spool/{BOOTED_NODE}"):
        shutil.rmtree(directory, ignore_errors=True)
        Path(directory).mkdir(exist_ok=True)
    write_files(build_files(edits, cluster.release), Path("/etc/slurm"))
    with ExitStack() as cleanup:
        cleanup.callback(wait_for_shutdown)
        outcome = Boot(cluster, cleanup).start_daemons()
    if is_healthy(outcome) and any(edit.table.startswith("gres") for edit in edits):
        outcome["node"]["devices"] = cluster.query_devices(BOOTED_NODE)
    return outcome


class Boot:
    """The processes of one case. `cleanup` kills them."""

    def __init__(self, cluster: Cluster, cleanup: ExitStack) -> None:
        self.cluster = cluster
        self.cleanup = cleanup
        self.log_paths: dict[subprocess.Popen, Path] = {}
        self.fields: dict = {}

    def add_process(self, process: subprocess.Popen, log_path: Path) -> None:
        self.log_paths[process] = log_path
        self.cleanup.callback(process.wait)
        self.cleanup.callback(process.kill)

    def has_failed(self, process: subprocess.Popen) -> bool:
        log_text = self.log_paths[process].read_text(errors="replace")
        return has_exited(process) or bool(RETRY_MESSAGE.search(log_text))

    def has_failed_daemon(self) -> bool:
        return any(map(self.has_failed, self.log_paths))

    def start_daemons(self) -> dict:
        controller = spawn_process(["slurmctld", "-D"], CONTROLLER_LOG)
        self.add_process(controller, CONTROLLER_LOG)
        with suppress(TimeoutError):
            self.wait_for_listener(previous_ports=set())
            if not self.has_failed(controller):
                self.register_node()
        if self.has_failed(controller):
            return {"controller": "fatal", "log": read_errors(CONTROLLER_LOG)}
        return {"controller": "up", "node": self.describe_node()}

    def wait_for_listener(self, previous_ports: set[str]) -> None:
        wait_until(
            lambda: self.has_failed_daemon() or bool(list_ports() - previous_ports),
            BOOT_TIMEOUT_SECONDS,
            "a daemon to listen",
        )

    def register_node(self) -> None:
        controller_ports = list_ports()
        self.cluster.start_slurmd(BOOTED_NODE)
        slurmd = self.cluster.slurmds[BOOTED_NODE]
        self.add_process(slurmd, get_slurmd_log_path(BOOTED_NODE))
        self.wait_for_listener(controller_ports)
        # The request also tells whether slurmctld survives the rest of its startup.
        wait_until(
            lambda: self.is_node_registered() or self.has_failed_daemon(),
            BOOT_TIMEOUT_SECONDS,
            "the node to register",
        )

    def is_node_registered(self) -> bool:
        controller = next(iter(self.log_paths))
        if self.has_failed(controller):
            return False
        command = ["scontrol", "--all", "show", "node", BOOTED_NODE]
        with spawn_process(command, CLIENT_LOG) as client:
            try:
                wait_until(
                    lambda: has_exited(client) or self.has_failed(controller),
                    BOOT_TIMEOUT_SECONDS,
                    "slurmctld to answer",
                )
            finally:
                client.kill()
        self.fields = parse_nodes(CLIENT_LOG.read_text()).get(BOOTED_NODE, {})
        # Without fields, the client has failed or the node is hidden.
        return self.fields.get("SlurmdStartTime") != "None"

    def describe_node(self) -> dict:
        log_path = get_slurmd_log_path(BOOTED_NODE)
        slurmd = self.cluster.slurmds.get(BOOTED_NODE)
        if slurmd not in self.log_paths:
            return {"state": "unreachable", "log": read_errors(CONTROLLER_LOG)}
        if self.has_failed(slurmd):
            return {"state": "dead", "log": read_errors(log_path)}
        if self.fields.get("SlurmdStartTime", "None") == "None":
            log = read_errors(log_path) + read_errors(CLIENT_LOG)
            return {"state": "unreachable", "log": log}
        node = self.cluster.describe_node(BOOTED_NODE, self.fields)
        return {key: node[key] for key in ("state", "reasons", "gres") if key in node}


def list_ports() -> set[str]:
    """Returns the TCP ports on which the sandbox listens."""
    ports = set()
    for table in Path("/proc/net").glob("tcp*"):
        for row in table.read_text().splitlines()[1:]:
            _slot, local_address, _remote_address, state, *_ = row.split()
            if state == TCP_LISTEN_STATE:
                ports.add(local_address.rpartition(":")[2])
    return ports


def wait_for_shutdown() -> None:
    """Waits until the daemons' children have closed their sockets, and reaps them."""
    wait_until(lambda: not list_ports(), BOOT_TIMEOUT_SECONDS, "the ports to close")
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def read_errors(log_path: Path) -> list[str]:
    """Returns the distinct errors of a log."""
    messages = SEVERE_MESSAGE.findall(log_path.read_text(errors="replace"))
    return list(dict.fromkeys(messages))
