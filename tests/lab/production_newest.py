"""What Slurm 26.11 added: link flags, chunks, typed shards and per-device drain."""

from collections import Counter
from random import Random

from node_group import NodeGroup
from production_site import Feature, Job, Site

FIRST_RELEASE = "26.11"


def configure_site(rng: Random, site: Site) -> None:
    if site.release < FIRST_RELEASE:
        return
    has_shared_gres = any(group.shared_gres for group in site.groups)
    for group in site.groups:
        if rng.random() < 0.3:
            limit = rng.choice(["gres/gpu:1", "gres/gpu:0", "gres/gpu:2,cpu:4"])
            site.node_settings[group.prefix]["MaxDrainedTres"] = limit
        if has_shared_gres or group.gres_style == "autodetect":
            continue
        if rng.random() < 0.35:
            choose_chunks(rng, group)
        elif group.is_typed and rng.random() < 0.35:
            choose_typed_shards(rng, group)
    if any(group.shards_per_gpu_by_type for group in site.groups):
        site.append_setting("GresTypes", "shard")


def choose_chunks(rng: Random, group: NodeGroup) -> None:
    for gres_type, count in Counter(group.device_types).items():
        sizes = [size for size in (1, 2, 4, 8) if count % size == 0]
        if len(sizes) > 2 and rng.random() < 0.4:
            sizes.remove(rng.choice(sizes[1:]))
        settings = f"ChunkSizes={','.join(map(str, sizes))}"
        if rng.random() < 0.4:
            order = rng.sample(range(count), count)
            settings += f" ChunkOrder={','.join(map(str, order))}"
        group.chunk_settings_by_type[gres_type] = settings


def choose_typed_shards(rng: Random, group: NodeGroup) -> None:
    gres_types = list(dict.fromkeys(group.device_types))
    for gres_type in rng.sample(gres_types, rng.randint(1, len(gres_types))):
        group.shards_per_gpu_by_type[gres_type] = rng.choice([2, 4, 8])


def extend_job(rng: Random, site: Site, job: Job) -> None:
    if site.release < FIRST_RELEASE:
        return
    shard_types = list(job.group.shards_per_gpu_by_type)
    if shard_types and "gres" in job.options and rng.random() < 0.7:
        name = rng.choice(["shard", f"shard:{rng.choice(shard_types)}"])
        job.options["gres"] = f"{name}:{rng.choice([1, 2, 4])}"
        for option in ("cpus-per-gpu", "mem-per-gpu", "gpu-bind"):
            job.options.pop(option, None)
    elif rng.random() < 0.6:
        flags = [rng.choice(["enforce-links", "enforce-links", "ignore-links"])]
        if previous := job.options.get("gres-flags"):
            flags.append(previous)
        elif rng.random() < 0.2:
            flags.append("enforce-binding")
        job.options["gres-flags"] = ",".join(flags)


def extend_scenario(rng: Random, site: Site, commands: list[str]) -> None:
    """Inserts commands that drain resources, and sometimes resume them."""
    if site.release < FIRST_RELEASE:
        return
    for _ in range(rng.choice([0, 0, 1, 2])):
        group = rng.choice(site.groups)
        nodes = rng.choice([group.node_names[0], group.hostlist])
        update = f"scontrol update {choose_tres(rng, group)} NodeName={nodes}"
        index = rng.randrange(len(commands))
        commands.insert(index, f"{update} Action=Drain Reason=lab")
        if rng.random() < 0.2:
            index = rng.randint(index + 1, len(commands))
            commands.insert(index, f"{update} Action=Resume")


def choose_tres(rng: Random, group: NodeGroup) -> str:
    first_cpu = rng.randrange(group.machine.cpu_count - 2)
    selections = [
        f"TresName=gres/gpu Index={rng.randrange(group.device_count)}",
        f"TresName=cpu Index={first_cpu}-{first_cpu + 2}",
        f"TresName=mem Count={rng.choice([4096, 32000])}",
    ]
    return rng.choices(selections, weights=[4, 1, 1])[0]


NEWEST = Feature(configure_site, extend_job, extend_scenario)
