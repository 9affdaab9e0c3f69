"""The script that each task runs, and the line that it prints."""

import re

from machine import format_ranges

GPU_VARIABLES = [
    "CUDA_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "ZE_AFFINITY_MASK",
    "GPU_DEVICE_ORDINAL",
]
# The field of device files in a task that does not try to open them.
NOT_PROBED = "-"
# The guest's GPU files have no driver, so opening one fails in any case. The device
# cgroup is checked first, and denies access with EPERM.
PROBE_DEVICE_FILES = """\
files=
for file in /dev/nvidia* /dev/nvidia-caps/* /dev/dri/*; do
    [ -c "$file" ] || continue
    true 2>/tmp/open.$$ <"$file"
    read -r message </tmp/open.$$
    case $message in *permitted) ;; *) files="$files $file" ;; esac
done
"""


def format_task_script(probes_devices: bool) -> str:
    fields = [
        "TASK",
        "$SLURM_PROCID",
        "$SLURMD_NODENAME",
        f"${GPU_VARIABLES[0]}",
        "$(cat /run/affinity/$$ 2>/dev/null)",
        *(f"${name}" for name in GPU_VARIABLES[1:]),
        "$files",
        "$SLURM_STEP_NUM_TASKS",
    ]
    probe = PROBE_DEVICE_FILES if probes_devices else f"files={NOT_PROBED}\n"
    return f'#!/bin/sh\n{probe}echo "{"|".join(fields)}"\nexec sleep 600\n'


def parse_tasks(output: str) -> list[dict]:
    """Parses the lines that the task script prints, in rank order."""
    tasks_by_rank = {}
    for rank, row in re.findall(r"^TASK\|(\d+)\|(.*)\|", output, re.MULTILINE):
        node_name, cuda_value, cpu_ids, *other_values, files = row.split("|")
        values = zip(GPU_VARIABLES, [cuda_value, *other_values], strict=True)
        task = {
            "node": node_name,
            "cuda_visible_devices": cuda_value,
            "os_cpus": format_ranges(map(int, cpu_ids.split())),
            "variables": {name: value for name, value in values if value},
        }
        if files != NOT_PROBED:
            task["accessible_files"] = files.split()
        tasks_by_rank[int(rank)] = task
    return [tasks_by_rank[rank] for rank in sorted(tasks_by_rank)]
