"""Batch scripts with several steps, variables, job arrays and heterogeneous jobs."""

import shlex
from random import Random

from production_site import Feature, Job, Site

# The variable of each option, without the prefix SALLOC, SBATCH or SLURM.
OPTION_VARIABLES = {
    "gres": "GRES",
    "gpus": "GPUS",
    "gpus-per-node": "GPUS_PER_NODE",
    "gpus-per-task": "GPUS_PER_TASK",
    "cpus-per-gpu": "CPUS_PER_GPU",
    "mem": "MEM_PER_NODE",
    "mem-per-cpu": "MEM_PER_CPU",
    "partition": "PARTITION",
    "time": "TIMELIMIT",
    "hint": "HINT",
}
VARIABLE_PREFIXES = {"salloc": "SALLOC", "sbatch": "SBATCH", "srun": "SLURM"}
SRUN_OPTIONS = {"accel-bind", "cpu-bind", "exact", "overlap"}


def configure_site(rng: Random, site: Site) -> None:
    if rng.random() < 0.3:
        site.settings["MaxArraySize"] = "11"


def extend_job(rng: Random, site: Site, job: Job) -> None:
    # On older releases, a job of the lab does not end once a step in it was cancelled.
    step_weights = [3, 4, 1] if site.release >= "24.11" else [0, 0, 0]
    form = rng.choices(
        [add_variables, add_array, add_steps, add_concurrent_steps, add_component],
        weights=[3, 2, *step_weights],
    )[0]
    form(rng, site, job)


def add_variables(rng: Random, _site: Site, job: Job) -> None:
    """Moves options to variables, and adds variables that options override."""
    prefix = VARIABLE_PREFIXES[job.program]
    for name, suffix in OPTION_VARIABLES.items():
        if name in job.options and rng.random() < 0.5:
            job.environment[f"{prefix}_{suffix}"] = job.options.pop(name) or ""
    if "gres" in job.options:
        job.environment[f"{prefix}_GRES"] = "gpu:1"
    if "mem" in job.options:
        job.environment[f"{prefix}_MEM_PER_CPU"] = "500"
    if job.program == "srun" and rng.random() < 0.4:
        job.environment["SLURM_CPU_BIND"] = rng.choice(["cores", "sockets"])
    if rng.random() < 0.2:
        # Only sbatch reads it.
        job.environment["SBATCH_EXCLUSIVE"] = ""


def convert_to_script(rng: Random, job: Job) -> None:
    """Makes `job` a batch job, and moves most of its options to directives."""
    job.program = "sbatch"
    job.script = ["#!/bin/bash"]
    for name, value in list(job.options.items()):
        if name in SRUN_OPTIONS:
            del job.options[name]
        elif rng.random() < 0.85:
            del job.options[name]
            suffix = "" if value is None else f"={shlex.quote(value)}"
            comment = rng.choice(["", "", "", "  # a comment"])
            job.script.append(f"#SBATCH --{name}{suffix}{comment}")


def add_steps(rng: Random, site: Site, job: Job) -> None:
    """Adds steps that run one after another, and inherit the job's options."""
    has_cpus = "cpus-per-task" in job.options
    if rng.random() < 0.2:
        add_variables(
            rng, site, Job("sbatch", job.group, 1, 1, job.options, job.environment)
        )
    convert_to_script(rng, job)
    preambles = [
        "",
        "",
        "#SBATCH --gres=gpu:1",
        "export SLURM_CPU_BIND=cores",
        "export SLURM_GPU_BIND=closest",
        "unset SLURM_TRES_BIND",
    ]
    if has_cpus:
        preambles += ["export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK"] * 2
    job.script += ["set -u", rng.choice(preambles)]
    options = [
        "-n1",
        "-N1 -n1",
        "--ntasks-per-node=1",
        "-N $SLURM_NNODES -n $SLURM_NNODES",
        "--cpu-bind=cores",
        "--gpu-bind=none",
        "-N1 -n1 --gres=none",
        "-N1 -n1 -c1",
    ]
    job.script.append("srun ./app")
    job.script += [f"srun {item} ./app" for item in rng.sample(options, 2)]


def add_concurrent_steps(rng: Random, _site: Site, job: Job) -> None:
    """Replaces the job's size by one task for each GPU, and starts a step for each."""
    gpu_count = min(job.gpus_per_node, 4)
    task_count = gpu_count * min(job.node_count, 2)
    for name in list(job.options):
        if name.startswith(("gres", "gpus", "ntasks", "cpus-per")):
            del job.options[name]
    job.options["nodes"] = str(min(job.node_count, 2))
    job.options["ntasks"] = str(task_count)
    job.options["cpus-per-task"] = rng.choice(["1", "2", "2", "4"])
    job_gpus, step_gpus = rng.choice(
        [
            ({"gres": f"gpu:{gpu_count}"}, "--gres=gpu:1"),
            ({"gres": f"gpu:{gpu_count}"}, "--gpus=1"),
            ({"gres": f"gpu:{gpu_count}"}, "--gpus-per-task=1"),
            ({"gres": f"gpu:{gpu_count}"}, ""),
            ({"gpus-per-node": str(gpu_count)}, "--gpus=1"),
            ({"gpus-per-node": str(gpu_count)}, "--gpus-per-node=1"),
            ({"gpus": str(task_count)}, "--gpus=1"),
            ({"gpus-per-task": "1"}, ""),
        ]
    )
    job.options |= job_gpus
    convert_to_script(rng, job)
    sharing = rng.choice(["--exact"] * 3 + ["--exclusive", "--overlap", ""])
    memory = rng.choice(["", "", "--mem=1G", "--mem-per-cpu=300"])
    words = ["srun", sharing, "-N1 -n1", step_gpus, memory, "./app &"]
    step = " ".join(word for word in words if word)
    header = rng.choice(
        [
            f"for i in {{0..{min(task_count, 4)}}}; do",
            "for i in $(seq $SLURM_NTASKS); do",
            "for ((i = 0; i < 3; i++)); do",
        ]
    )
    job.script += [header, step, "done", "wait"]
    if rng.random() < 0.3:
        job.script.append("srun -N1 -n1 ./app")


def add_array(rng: Random, _site: Site, job: Job) -> None:
    job.options["array"] = rng.choice(["0-3", "1-6%2", "0-8:4", "1,3,5-6%3", "7-12"])
    convert_to_script(rng, job)


def add_component(rng: Random, _site: Site, job: Job) -> None:
    convert_to_script(rng, job)
    size = rng.choice(["-n1", "-n2 -c2 --gres=gpu:1", "-N1 -n2 --gpus-per-task=1"])
    job.script += ["#SBATCH hetjob", f"#SBATCH {size}"]
    job.script += ["srun --het-group=0 ./app", "srun --het-group=1 ./app"]


SCRIPTS = Feature(configure_site, extend_job)
