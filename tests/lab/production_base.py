"""The common settings and requests that every `production` case starts from."""

from dataclasses import replace
from random import Random

from generate_clusters import generate_node_groups
from generate_jobs import choose_gpu_count
from production_site import Job, Options, Site

# Both schedulers try a queued job without their usual delays.
SCHEDULER_PARAMETERS = "batch_sched_delay=0,sched_min_interval=0,bf_interval=1"


def generate_site(rng: Random, release: str) -> Site:
    groups = generate_node_groups(rng, "basic")[:2]
    groups[0] = replace(groups[0], node_count=rng.choice([2, 3, 4, 4, 6, 8]))
    resource = rng.choice(
        ["CR_Core_Memory"] * 6 + ["CR_CPU_Memory", "CR_CPU_Memory", "CR_Core"]
    )
    site = Site(
        release,
        groups,
        settings={
            "GresTypes": "gpu",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": resource,
            "TaskPlugin": "task/affinity",
            "SchedulerParameters": SCHEDULER_PARAMETERS,
        },
        node_settings={
            group.prefix: {"Features": f"f{group.prefix}"} for group in groups
        },
        partitions={
            "gpu": {"Nodes": "ALL", "Default": "YES", "MaxTime": "2-00:00:00"},
            "debug": {
                "Nodes": groups[0].node_names[0],
                "MaxTime": "30",
                "PriorityTier": "10",
            },
        },
    )
    choose_global_settings(rng, site)
    choose_node_settings(rng, site)
    choose_partition_settings(rng, site)
    return site


def choose_global_settings(rng: Random, site: Site) -> None:
    if site.groups[0].numa_as_socket:
        site.append_setting("SlurmdParameters", "numa_node_as_socket")
    flags = ["CR_Pack_Nodes", "CR_ONE_TASK_PER_CORE", "CR_CORE_DEFAULT_DIST_BLOCK"]
    if site.release >= "24.05":
        flags.append("ENFORCE_BINDING_GRES")
    for flag in flags:
        is_fatal = (
            "ONE_TASK" in flag and "CR_CPU" in site.settings["SelectTypeParameters"]
        )
        if rng.random() < 0.15 and not is_fatal:
            site.append_setting("SelectTypeParameters", flag)
    key, value = rng.choice(
        [("DefMemPerCPU", "400"), ("DefMemPerCPU", "800"), ("DefMemPerNode", "16000")]
    )
    site.settings[key] = value
    if rng.random() < 0.45:
        site.settings["EnforcePartLimits"] = rng.choice(["ANY", "ALL"])


def choose_node_settings(rng: Random, site: Site) -> None:
    for settings in site.node_settings.values():
        if rng.random() < 0.3:
            settings["Weight"] = rng.choice(["1", "10", "100"])
        if rng.random() < 0.2:
            settings["MemSpecLimit"] = "8000"


def choose_partition_settings(rng: Random, site: Site) -> None:
    candidates = {
        "DefCpuPerGPU": rng.choice(["2", "4"]),
        "MaxNodes": rng.choice(["2", "4"]),
        "LLN": "YES",
        "MaxMemPerCPU": "8000",
    }
    for key, value in candidates.items():
        if rng.random() < 0.13:
            site.partitions["gpu"][key] = value


def generate_base_job(rng: Random, site: Site) -> Job:
    group = rng.choice([site.groups[0], *site.groups])
    node_count = rng.choice(
        [1, 1, min(2, group.node_count), rng.randint(1, group.node_count)]
    )
    program = rng.choice(["srun", "srun", "srun", "salloc", "salloc", "sbatch"])
    job = Job(program, group, node_count, choose_gpu_count(rng, group.device_count))
    choose_size_options(rng, job)
    choose_resource_options(rng, job)
    choose_common_options(rng, job)
    return job


def choose_size_options(rng: Random, job: Job) -> None:
    """Chooses the GPUs, nodes and tasks, in a form that user guides teach."""
    gpu_count = str(job.gpus_per_node)
    total = str(job.gpus_per_node * job.node_count)
    nodes = str(job.node_count)
    tasks = rng.choice(["1", gpu_count, gpu_count])
    forms = [
        {"gres": f"gpu:{gpu_count}"},
        {"nodes": nodes, "ntasks-per-node": tasks, "gres": f"gpu:{gpu_count}"},
        {"nodes": nodes, "ntasks-per-node": tasks, "gpus-per-node": gpu_count},
        {"nodes": nodes, "ntasks": total, "gpus-per-node": gpu_count},
        {"nodes": nodes, "ntasks-per-node": gpu_count, "gpus-per-task": "1"},
        {"ntasks": total, "gpus-per-task": "1"},
        {"ntasks": rng.choice(["1", total]), "gpus": total},
        {"ntasks": str(rng.randint(1, 8))},
    ]
    job.options |= rng.choices(forms, weights=[3, 4, 5, 3, 1, 1, 2, 1])[0]


def choose_resource_options(rng: Random, job: Job) -> None:
    cpus_per_gpu = max(1, job.group.machine.cpu_count // job.group.device_count)
    cpus = str(rng.choice([2, 4, max(1, cpus_per_gpu // 2), cpus_per_gpu]))
    cpu_options: list[Options] = [{}] * 3 + [{"cpus-per-task": cpus}] * 5
    memory_options: list[Options] = [{}] * 5
    memory_options += [{"mem": size} for size in ("16G", "64G", "0")]
    memory_options.append({"mem-per-cpu": "1000"})
    if any(name.startswith(("gres", "gpus")) for name in job.options):
        cpu_options.append({"cpus-per-gpu": cpus})
        memory_options.append({"mem-per-gpu": "8G"})
    job.options |= rng.choice(cpu_options) | rng.choice(memory_options)


def choose_common_options(rng: Random, job: Job) -> None:
    if rng.random() < 0.2:
        job.options["exclusive"] = None
    if rng.random() < 0.1:
        job.options["time"] = rng.choice(["10", "1:00:00", "3-00:00:00"])
    if rng.random() < 0.08:
        job.options["partition"] = rng.choice(["gpu", "debug", "gpu,debug"])
    if rng.random() < 0.15:
        job.options |= rng.choice(
            [{"hint": "nomultithread"}, {"threads-per-core": "1"}]
        )
    if rng.random() < 0.05:
        job.options["gres-flags"] = rng.choice(["enforce-binding", "disable-binding"])
    if job.program == "srun" and rng.random() < 0.2:
        job.options["gpu-bind"] = rng.choice(["closest", "closest", "single:1", "none"])
