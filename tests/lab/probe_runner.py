"""Runs the probe in every task of a scenario, and then the script of `gresmap collect`."""

from pathlib import Path

from jobs import JobRunner, format_job_name, get_job_status
from sandbox import TASK_SCRIPT_PATH, capture_output

PROBE_PATH = Path("/run/probe")
PROBE_OUTPUT_DIRECTORY = Path("/run/probe-output")
COLLECT_PATH = Path("/run/collect")
# The mock of the CPU affinity is per process, and is read only through standin.so.
RUN_PROBE = f"""\
sh -c 'cp /run/affinity/$PPID /run/affinity/$$ 2>/dev/null
LD_PRELOAD=/usr/lib/standin.so exec sh {PROBE_PATH}' \
>>{PROBE_OUTPUT_DIRECTORY}/$SLURM_JOB_ID
"""


class ProbeRunner(JobRunner):
    """Appends what each scenario's running jobs printed to `observations`."""

    def __init__(self, scripts: dict) -> None:
        super().__init__()
        self.commands_by_name: dict[str, str] = {}
        self.observations: list[dict] = []
        PROBE_OUTPUT_DIRECTORY.mkdir()
        PROBE_PATH.write_text(f"exec {scripts['probe']}")
        COLLECT_PATH.write_text(scripts["collect"])
        shebang, _, body = TASK_SCRIPT_PATH.read_text().partition("\n")
        TASK_SCRIPT_PATH.write_text(f"{shebang}\n{RUN_PROBE}{body}")

    def submit_job(self, command: str) -> dict:
        result = super().submit_job(command)
        if "tasks" in result:
            self.commands_by_name[format_job_name(self.submitted_count)] = command
        return result

    def cancel_all_jobs(self) -> None:
        jobs = []
        for name, command in self.commands_by_name.items():
            status = get_job_status(name)
            if status.state == "RUNNING":
                output = (PROBE_OUTPUT_DIRECTORY / status.job_id).read_text()
                jobs.append({"command": command, "output": output})
        collected = capture_output("sh", str(COLLECT_PATH))
        self.observations.append({"collected": collected, "jobs": jobs})
        self.commands_by_name.clear()
        super().cancel_all_jobs()
