"""The `binding` feature: CPU binding, task distribution and specialized cores."""

from random import Random

from machine import Machine
from production_site import Feature, Job, Options, Site

DISTRIBUTIONS = [
    "block",
    "cyclic",
    "block:block",
    "block:cyclic",
    "cyclic:cyclic",
    "cyclic:block",
    "*:block",
    "block:fcyclic",
    "cyclic:fcyclic",
    "block:cyclic:fcyclic",
    "block:block:block",
    "plane=1",
    "plane=2",
    "plane=4",
    "block,Pack",
    "block:block,NoPack",
    "Pack",
]
BINDING_MODES = [
    "cores",
    "threads",
    "sockets",
    "ldoms",
    "none",
    "rank",
    "rank_ldom",
    "verbose",
    "verbose,cores",
    "quiet,threads",
]
TASK_PARAMETERS = [
    "None",
    "Cores",
    "Threads",
    "Sockets",
    "Verbose",
    "autobind=cores",
    "autobind=threads",
    "autobind=sockets",
]
DEFAULT_BINDINGS = ["none", "socket", "ldom", "core", "thread"]


def configure_site(rng: Random, site: Site) -> None:
    if rng.random() < 0.4:
        site.append_setting("TaskPluginParam", rng.choice(TASK_PARAMETERS))
    if rng.random() < 0.2:
        site.partitions["gpu"]["CpuBind"] = rng.choice(DEFAULT_BINDINGS)
    if rng.random() < 0.5:
        site.settings["AllowSpecResourcesUsage"] = "YES"
    if rng.random() < 0.25:
        site.append_setting("SchedulerParameters", "spec_cores_first")
    if rng.random() < 0.12:
        parameters = site.settings["SelectTypeParameters"]
        site.settings["SelectTypeParameters"] = parameters.replace(
            "CR_Core", "CR_Socket"
        )
    for group in site.groups:
        configure_nodes(rng, group.machine, site.node_settings[group.prefix])


def configure_nodes(rng: Random, machine: Machine, settings: dict[str, str]) -> None:
    if rng.random() < 0.2:
        settings["CpuBind"] = rng.choice(DEFAULT_BINDINGS)
    if machine.threads > 1 and rng.random() < 0.3:
        settings["CPUs"] = str(machine.core_count)
    if rng.random() < 0.3:
        settings["CoreSpecCount"] = rng.choice(["1", "2", "4"])
    elif rng.random() < 0.2:
        settings["CpuSpecList"] = rng.choice(["0-1", "0-3", "0,8"])


def extend_job(rng: Random, site: Site, job: Job) -> None:
    if job.program == "srun" and rng.random() < 0.6:
        choose_cpu_binding(rng, job)
    if rng.random() < 0.3:
        job.options["distribution"] = rng.choice(DISTRIBUTIONS)
    elif rng.random() < 0.08:
        choose_arbitrary_distribution(rng, job)
    if rng.random() < 0.15:
        specializations: list[Options] = [
            {"core-spec": "0"},
            {"core-spec": rng.choice(["1", "2", "8"])},
            {"thread-spec": rng.choice(["1", "2", "4"])},
        ]
        job.options |= rng.choice(specializations)
    if rng.random() < 0.1:
        job.options["extra-node-info"] = rng.choice(
            ["1", "2", "1:4", "1:4:1", "2:2:1", "*:2", "*:*:1", "1:2:2"]
        )


def choose_cpu_binding(rng: Random, job: Job) -> None:
    if rng.random() < 0.55:
        job.options["cpu-bind"] = rng.choice(BINDING_MODES)
    else:
        job.options["cpu-bind"] = generate_binding_list(rng, job.group.machine)
    # User guides teach lists and NUMA modes for whole nodes.
    is_explicit = any(word in str(job.options["cpu-bind"]) for word in ("_", "rank"))
    if is_explicit and rng.random() < 0.8:
        job.options["exclusive"] = None
        job.options.pop("cpus-per-gpu", None)
        if "gpus-per-node" in job.options and rng.random() < 0.8:
            task_count = int(job.options.get("ntasks-per-node") or job.gpus_per_node)
            cpu_count = job.group.machine.cpu_count // task_count
            job.options["cpus-per-task"] = str(cpu_count)
        elif rng.random() < 0.8:
            job.options.pop("cpus-per-task", None)


def generate_binding_list(rng: Random, machine: Machine) -> str:
    """Returns a map or mask that has one entry for each NUMA node, in any order."""
    numa_nodes = rng.sample(range(machine.numa_node_count), machine.numa_node_count)
    mode = rng.choice(["map_cpu", "mask_cpu"] * 2 + ["map_ldom", "mask_ldom"])
    entries = []
    for node in numa_nodes:
        cpus = machine.list_numa_cpus(node)
        entry = {
            "map_cpu": str(cpus[0]),
            "mask_cpu": hex(sum(1 << cpu for cpu in cpus[: rng.choice([1, 4])])),
            "map_ldom": str(node),
            "mask_ldom": hex(1 << node),
        }[mode]
        entries.append(entry + rng.choice(["", "", "*2"]))
    return f"{mode}:{','.join(entries)}"


def choose_arbitrary_distribution(rng: Random, job: Job) -> None:
    names = job.group.node_names[: max(2, job.node_count)]
    for name in ("nodes", "ntasks", "ntasks-per-node", "gpus"):
        job.options.pop(name, None)
    if not any(name.startswith(("gres", "gpus")) for name in job.options):
        job.options["gres"] = "gpu:1"
    job.options["distribution"] = "arbitrary"
    job.options["nodelist"] = ",".join(rng.choices(names, k=rng.randint(2, 5)))


FEATURE = Feature(configure_site, extend_job)
