"""Asks one of Slurm's clients how it parses its options. No daemon is started.

Each probe ends in an error, so that the client exits before it contacts slurmctld.
"""

import re
import subprocess
from pathlib import Path
from string import ascii_letters, ascii_lowercase

from cluster import BASE_CONFIG
from sandbox import create_runtime_files, enter_root

# An option that requires a value consumes the first, and the error names the second.
UNKNOWN_OPTIONS = ["--zz", "--zzz"]
INVALID_VALUE = "--time=x"
SYNTAX_ERROR = re.compile(r"unrecognized option|invalid option|option '")
# These exit before the next word is parsed.
INFORMATIONAL_OPTIONS = {"--autocomplete", "--help", "--usage", "--version", "-h", "-V"}
# Their errors depend on the build or the host.
HOST_OPTIONS = {"--container", "--wait-for-children", "--x11"}

ABBREVIATIONS = "--threads --wait --external --cpu --gpus-per-t --ex --nt"
VALUES = {
    "hint": "NoMultiThread Compute_Bound memory_bound,multithread",
    "gres-flags": "Enforce-Binding DISABLE-BINDING Other allow-task-sharing "
    "multiple-tasks-per-sharing enforce-binding,disable-binding",
    "gpu-bind": "Closest verbose Verbose,Single:1 MAP_GPU:0,1 map:0 mask:0x1 None "
    "per_task:1 single far",
    "tres-bind": "gres/gpu:Closest",
    "distribution": "Block:Cyclic CYCLIC,NoPack round",
    "mem": "4G 4g 4GB 4x 1.5G",
    "nodes": "1-2 2-1 two 1k",
    "ntasks": "0 +2 2x",
    "cpus-per-task": "0 two",
    "ntasks-per-node": "0",
    "time": "1-0 UNLIMITED",
}


def run_option_probes(program: str, release: str) -> dict:
    """Returns the error of `program` for each probe, by the probe's arguments."""
    enter_root(release)
    create_runtime_files(release, [])
    Path("/etc/slurm/slurm.conf").write_text(BASE_CONFIG)
    messages: dict[str, str] = {}

    def probe_syntax(word: str) -> str:
        arguments = [word, *UNKNOWN_OPTIONS]
        message = read_first_error(program, arguments)
        if not SYNTAX_ERROR.match(message):
            # salloc checks a value at once, and the others after the whole line.
            next_word = UNKNOWN_OPTIONS[0 if "=" in word else 1]
            message = f"unrecognized option '{next_word}'"
        messages[" ".join(arguments)] = message
        return message

    words = [f"-{letter}" for letter in ascii_letters] + ABBREVIATIONS.split()
    for letter in ascii_lowercase.replace("x", "").replace("z", ""):
        # The error for an ambiguous abbreviation lists the options.
        possibilities = probe_syntax(f"--{letter}").partition("possibilities:")[2]
        words += re.findall(r"'(--\S+)'", possibilities)
    for word in dict.fromkeys(words):
        if word in INFORMATIONAL_OPTIONS | HOST_OPTIONS:
            continue
        takes_no_word = probe_syntax(word).endswith(f"'{UNKNOWN_OPTIONS[0]}'")
        if takes_no_word and word.startswith("--"):
            probe_syntax(f"{word}=1")
    for name, values in VALUES.items():
        for value in values.split():
            arguments = [f"--{name}={value}", INVALID_VALUE]
            messages[" ".join(arguments)] = read_first_error(program, arguments)
    # A hint is checked after every other option, and by srun after its command.
    if program != "srun":
        for word in ("--hint=none", "--hint=compute_bound,x"):
            messages[word] = read_first_error(program, [word])
    return {"messages": messages}


def read_first_error(program: str, arguments: list[str]) -> str:
    process = subprocess.run(
        [program, *arguments],
        input="#!/bin/sh\n",
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    first_line = process.stderr.partition("\n")[0]
    return re.sub(rf"^{program}: (error: |fatal: )?", "", first_line)
