"""Times the language server from a keystroke to its diagnostics.

Run it alone with `python3 tests/lab/bench_lsp.py BINARY [NODE_COUNT]`.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from case_files import Files, join_lines

DEFAULT_NODE_COUNT = 2000
NODE_TYPE_COUNT = 20
KEYSTROKE_COUNT = 40
SETTINGS = [
    "ClusterName=bench",
    "SlurmctldHost=head",
    "GresTypes=gpu",
    "SelectType=select/cons_tres",
]
PARTITION_LINE = "PartitionName=all Nodes=ALL Default=YES"

Message = dict[str, Any]


class Client:
    """Exchanges JSON-RPC messages with the standard streams of `process`."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.stdin = process.stdin
        self.stdout = process.stdout

    def send(self, method: str, params: Message, **fields: int) -> None:
        message = {"jsonrpc": "2.0", "method": method, "params": params, **fields}
        body = json.dumps(message).encode()
        self.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.stdin.flush()

    def receive_until(self, predicate: Callable[[Message], bool]) -> None:
        while header := self.stdout.readline():
            self.stdout.readline()
            if predicate(json.loads(self.stdout.read(int(header.split(b":")[1])))):
                return
        sys.exit("the language server exited")

    def wait_for_diagnostics(self, version: int) -> None:
        self.receive_until(
            lambda message: message.get("params", {}).get("version") == version
        )


def generate_layouts(node_count: int) -> dict[str, Files]:
    """Returns clusters with a line for each node. The first file of each is edited."""
    node_lines = []
    gres_lines = []
    for index in range(node_count):
        node_type = index % NODE_TYPE_COUNT
        node_lines.append(
            f"NodeName=n{index:05} NodeAddr=10.0.{index // 250}.{index % 250} "
            f"Sockets=2 CoresPerSocket={16 + node_type} RealMemory=512000 "
            "Gres=gpu:a100:4"
        )
        gres_lines.append(
            f"NodeName=n{index:05} Name=gpu Type=a100 File=/dev/nvidia[0-3]"
        )
    slurm_conf = join_lines([*SETTINGS, *node_lines, PARTITION_LINE])
    shared_gres_conf = "Name=gpu Type=a100 File=/dev/nvidia[0-3]\n"
    return {
        "a line each": {"slurm.conf": slurm_conf, "gres.conf": shared_gres_conf},
        "a line each in both files": {
            "slurm.conf": slurm_conf,
            "gres.conf": join_lines(gres_lines),
        },
        "a line each in an included file": {
            "nodes.conf": join_lines(node_lines),
            "slurm.conf": join_lines([*SETTINGS, "Include nodes.conf", PARTITION_LINE]),
            "gres.conf": shared_gres_conf,
        },
    }


def measure_keystrokes(client: Client, path: Path) -> list[float]:
    """Retypes a digit of a `RealMemory=`, and returns each latency in milliseconds."""
    text = path.read_text()
    lines = text.splitlines()
    line = len(lines) // 2
    column = lines[line].index(" Gres=") - 1
    last_digit = {
        "start": {"line": line, "character": column},
        "end": {"line": line, "character": column + 1},
    }
    document = {"uri": path.as_uri(), "languageId": "slurm", "version": 0, "text": text}
    client.send("textDocument/didOpen", {"textDocument": document})
    client.wait_for_diagnostics(0)
    latencies = []
    for version in range(1, KEYSTROKE_COUNT + 1):
        params = {
            "textDocument": {"uri": path.as_uri(), "version": version},
            "contentChanges": [{"range": last_digit, "text": str(version % 10)}],
        }
        start = time.perf_counter()
        client.send("textDocument/didChange", params)
        client.wait_for_diagnostics(version)
        latencies.append((time.perf_counter() - start) * 1e3)
    return latencies


def measure_layout(binary_path: str | Path, files: Files) -> list[float]:
    with (
        tempfile.TemporaryDirectory() as directory,
        subprocess.Popen(
            [binary_path, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as process,
    ):
        root = Path(directory)
        for name, text in files.items():
            (root / name).write_text(text)
        client = Client(process)
        client.send("initialize", {"rootUri": root.as_uri(), "capabilities": {}}, id=1)
        client.receive_until(lambda message: "result" in message)
        client.send("initialized", {})
        latencies = measure_keystrokes(client, root / next(iter(files)))
        client.stdin.close()
        return latencies


def benchmark_language_server(
    binary_path: str | Path, node_count: int = DEFAULT_NODE_COUNT
) -> None:
    print(f"Language server, {node_count} nodes: keystroke to diagnostics")
    for name, files in generate_layouts(node_count).items():
        latencies = measure_layout(binary_path, files)
        median = statistics.median(latencies)
        print(f"  {name}: median {median:.1f} ms, maximum {max(latencies):.1f} ms")


if __name__ == "__main__":
    benchmark_language_server(sys.argv[1], *map(int, sys.argv[2:3]))
