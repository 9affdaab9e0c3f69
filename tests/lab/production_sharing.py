"""Settings and options by which jobs share nodes, cores and GPUs."""

from random import Random

from production_site import Feature, Job, Site
from users import USERS

OVERSUBSCRIBE_VALUES = ["YES", "YES:2", "FORCE", "FORCE:1", "FORCE:2", "FORCE:2"]
# The options that size a job, or that are valid only with whole GPUs.
SIZE_OPTION_PREFIXES = ("gres", "gpu", "ntasks", "nodes", "cpus-per", "mem-per-gpu")


def configure_site(rng: Random, site: Site) -> None:
    configure_partitions(rng, site)
    if rng.random() < 0.2:
        flag = rng.choice(["pack_serial_at_end"] * 3 + ["bf_busy_nodes"])
        site.append_setting("SchedulerParameters", flag)
    if rng.random() < 0.12:
        site.settings["MCSPlugin"] = "mcs/user"
        if rng.random() < 0.6:
            site.settings["MCSParameters"] = rng.choice(
                ["enforced,select", "ondemand,select", "enforced,ondemandselect"]
            )
    gres_mode = rng.random()
    if gres_mode < 0.3 and site.release >= "22.05":
        configure_shared_gres(rng, site)
    elif gres_mode < 0.38 and site.release >= "23.02":
        for group in site.groups:
            group.gpu_flags = "explicit"


def configure_partitions(rng: Random, site: Site) -> None:
    if rng.random() < 0.4:
        tier = rng.choice(["0", "1", "1", "5"])
        site.partitions["shared"] = {"Nodes": "ALL", "PriorityTier": tier}
    for name in ("gpu", "shared"):
        settings = site.partitions.get(name)
        if settings is None:
            continue
        if rng.random() < (0.55 if name == "gpu" else 0.8):
            settings["OverSubscribe"] = rng.choice(OVERSUBSCRIBE_VALUES)
        elif rng.random() < 0.2:
            settings["OverSubscribe"] = "EXCLUSIVE"
        if rng.random() < 0.15:
            key, value = rng.choice(list_exclusive_settings(site.release))
            settings[key] = value
        if rng.random() < 0.12:
            settings["SelectTypeParameters"] = rng.choice(
                ["CR_Core", "CR_Core_Memory", "CR_Socket", "CR_Socket_Memory"]
            )


def list_exclusive_settings(release: str) -> list[tuple[str, str]]:
    settings = [("ExclusiveUser", "YES")] * 3
    if release >= "24.05":
        settings.append(("ExclusiveTopo", "YES"))
    if release >= "26.05":
        settings += [("Exclusive", value) for value in ("NO", "NODE", "USER", "TOPO")]
    return settings


def configure_shared_gres(rng: Random, site: Site) -> None:
    name = rng.choice(["shard", "shard", "shard", "mps"])
    site.append_setting("GresTypes", name)
    flags = rng.choice(["", "", "", "one_sharing", "all_sharing"])
    for group in site.groups:
        group.shared_gres = name
        group.shared_gres_flags = flags
    if site.release < "23.11":
        return
    if rng.random() < 0.4:
        site.append_setting("SelectTypeParameters", "LL_SHARED_GRES")
    if rng.random() < 0.6:
        site.append_setting("SelectTypeParameters", "MULTIPLE_SHARING_GRES_PJ")
        if rng.random() < 0.15:
            site.append_setting("SelectTypeParameters", "ONE_TASK_PER_SHARING_GRES")


def extend_job(rng: Random, site: Site, job: Job) -> None:
    has_oversubscription = any(
        settings.get("OverSubscribe") in OVERSUBSCRIBE_VALUES
        for settings in site.partitions.values()
    )
    if job.group.shared_gres and rng.random() < 0.7:
        request_shares(rng, site, job)
    elif has_oversubscription and rng.random() < 0.6:
        request_many_cpus(rng, job)
    if "shared" in site.partitions and rng.random() < 0.45:
        job.options["partition"] = "shared"
    if job.user is None and rng.random() < 0.4:
        job.user = rng.choice(USERS[:2])
    choose_sharing_mode(rng, site, job)
    if rng.random() < 0.18:
        request_overcommit(rng, job)


def clear_size_options(job: Job) -> None:
    for name in list(job.options):
        if name.startswith(SIZE_OPTION_PREFIXES):
            del job.options[name]


def request_many_cpus(rng: Random, job: Job) -> None:
    """Makes cores the resource that runs out first."""
    clear_size_options(job)
    job.options.pop("mem-per-cpu", None)
    if rng.random() < 0.85:
        job.options.pop("exclusive", None)
    job.node_count = rng.choice([1, job.group.node_count, job.group.node_count])
    core_count = job.group.machine.core_count
    cpu_count = rng.choice([core_count // 2, core_count, job.group.machine.cpu_count])
    job.options |= {
        "nodes": str(job.node_count),
        "ntasks-per-node": "1",
        "cpus-per-task": str(max(1, cpu_count)),
        "mem": "4G",
    }
    if rng.random() < 0.25:
        job.options["gres"] = "gpu:1"


def request_shares(rng: Random, site: Site, job: Job) -> None:
    clear_size_options(job)
    name = job.group.shared_gres
    unit = 25 if name == "mps" else 1
    job.node_count = 1
    if site.release < "23.11" or rng.random() < 0.5:
        job.options["gres"] = f"{name}:{unit * rng.choice([1, 1, 2, 3, 4, 6])}"
        return
    job.options |= {
        "nodes": "1",
        "ntasks": str(rng.randint(1, 4)),
        "tres-per-task": f"gres/{name}:{unit * rng.randint(1, 3)}",
    }
    if rng.random() < 0.4:
        job.options["gres-flags"] = rng.choice(
            ["one-task-per-sharing"] * 3 + ["multiple-tasks-per-sharing"]
        )


def choose_sharing_mode(rng: Random, site: Site, job: Job) -> None:
    partition = site.partitions.get(job.options.get("partition") or "gpu", {})
    is_optional = partition.get("OverSubscribe", "").startswith("YES")
    if rng.random() < (0.7 if is_optional else 0.1):
        job.options["oversubscribe"] = None
        if rng.random() < 0.9:
            job.options.pop("exclusive", None)
    elif rng.random() < 0.25:
        modes = ["user", "user", "mcs"]
        if "MCSPlugin" in site.settings:
            modes += ["mcs"] * 3
        if site.release >= "24.05":
            modes.append("topo")
        job.options["exclusive"] = rng.choice(modes)


def request_overcommit(rng: Random, job: Job) -> None:
    job.options["overcommit"] = None
    if rng.random() < 0.5:
        return
    clear_size_options(job)
    tasks_per_node = rng.choice([2, 4, 8, 12])
    job.options["nodes"] = str(job.node_count)
    job.options |= rng.choice(
        [
            {"ntasks": str(tasks_per_node * job.node_count)},
            {"ntasks-per-node": str(tasks_per_node)},
        ]
    )
    if rng.random() < 0.6:
        job.options["gres"] = "gpu:1"
    if rng.random() < 0.3:
        job.options["cpus-per-task"] = "2"


SHARING = Feature(configure_site, extend_job)
