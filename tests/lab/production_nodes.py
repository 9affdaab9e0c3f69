"""Node choice: blocks, trees, segments, features and the arrangement of nodes."""

import json
from collections.abc import Callable
from dataclasses import replace
from random import Random

from case_files import join_lines
from production_site import Feature, Job, Options, Site

OptionChooser = Callable[[Random, Site, Job], Options]


def configure_site(rng: Random, site: Site) -> None:
    add_racks(rng, site)
    layouts = ["flat", "flat", "tree"]
    if site.release >= "24.05":
        layouts += ["block"] * 3
    if site.release >= "25.05":
        layouts += ["yaml"] * 2
    match rng.choice(layouts):
        case "tree":
            configure_tree(rng, site)
        case "block":
            configure_blocks(rng, site)
        case "yaml":
            configure_yaml(rng, site)
    if site.release >= "26.11" and has_blocks(site) and rng.random() < 0.3:
        settings = rng.choice([site.settings, site.partitions["gpu"]])
        settings["DefSegmentSize"] = "2"


def add_racks(rng: Random, site: Site) -> None:
    """Adds a copy of the first group. Each group is a rack, with its features."""
    site.groups[0] = replace(site.groups[0], node_count=rng.choice([4, 4, 6]))
    first = site.groups[0]
    site.groups.append(replace(first, prefix="gr", node_count=rng.choice([4, 6])))
    site.node_settings["gr"] = site.node_settings[first.prefix].copy()
    for index, group in enumerate(site.groups):
        settings = site.node_settings[group.prefix]
        fabric = rng.choice(["ib", "ib", "eth"]) if index else "ib"
        settings["Features"] += f",rack{index},{fabric}"
        if rng.random() < 0.5:
            settings["TmpDisk"] = rng.choice(["10", "100"])


def divide_nodes(rng: Random, site: Site, size: int) -> list[str]:
    """Returns the node lists of units of `size` nodes, or of more for the last."""
    names = site.node_names
    if rng.random() < 0.1:
        names = names[::2] + names[1::2]
    units = [names[start : start + size] for start in range(0, len(names), size)]
    if len(units[-1]) < size:
        rest = units.pop()
        if rng.random() < 0.7:
            units[-1] += rest
    return [",".join(unit) for unit in units]


def choose_block_sizes(rng: Random, size: int) -> list[int]:
    factors = rng.choice([[], [1], [1, 2], [1, 2], [1, 4], [1, 2, 4]])
    return [size * factor for factor in factors]


def configure_blocks(rng: Random, site: Site) -> None:
    size = rng.choice([2, 3, 4, 4])
    lines = [
        f"BlockName=block{index} Nodes={nodes}"
        for index, nodes in enumerate(divide_nodes(rng, site, size))
    ]
    if sizes := choose_block_sizes(rng, size):
        lines.append(f"BlockSizes={','.join(map(str, sizes))}")
    site.settings["TopologyPlugin"] = "topology/block"
    site.extra_files["topology.conf"] = join_lines(lines)


def configure_tree(rng: Random, site: Site) -> None:
    leaves = divide_nodes(rng, site, rng.choice([2, 3, 4]))
    lines = [
        f"SwitchName=leaf{index} Nodes={nodes}" for index, nodes in enumerate(leaves)
    ]
    lines.append(f"SwitchName=spine Switches=leaf[0-{len(leaves) - 1}]")
    site.settings["TopologyPlugin"] = "topology/tree"
    site.extra_files["topology.conf"] = join_lines(lines)
    if rng.random() < 0.2:
        site.append_setting("TopologyParam", "TopoOptional")


def configure_yaml(rng: Random, site: Site) -> None:
    """Defines blocks as the default, and a partition for each other topology."""
    size = rng.choice([2, 4])
    lines = ["- topology: racks", "  cluster_default: true", "  block:"]
    if sizes := choose_block_sizes(rng, size):
        lines.append(f"    block_sizes: {json.dumps(sizes)}")
    lines.append("    blocks:")
    for index, nodes in enumerate(divide_nodes(rng, site, size)):
        lines += [f"      - block: block{index}", f"        nodes: {nodes}"]
    lines += ["- topology: fabric", "  tree:", "    switches:"]
    leaves = divide_nodes(rng, site, 3)
    for index, nodes in enumerate(leaves):
        lines += [f"      - switch: leaf{index}", f"        nodes: {nodes}"]
    lines += ["      - switch: spine", f"        children: leaf[0-{len(leaves) - 1}]"]
    lines += ["- topology: plain", "  flat: true"]
    site.extra_files["topology.yaml"] = join_lines(lines)
    for name in ("fabric", "plain"):
        site.partitions[name] = {"Nodes": "ALL", "Topology": name}


def has_blocks(site: Site) -> bool:
    is_plugin = site.settings.get("TopologyPlugin") == "topology/block"
    return is_plugin or "topology.yaml" in site.extra_files


def extend_job(rng: Random, site: Site, job: Job) -> None:
    if "nodes" in job.options and rng.random() < 0.5:
        set_node_count(job, rng.choice([2, 2, 3, 4, 4, 6, 8]))
    if "fabric" in site.partitions and rng.random() < 0.3:
        job.options["partition"] = rng.choice(["fabric", "plain"])
    choosers: list[OptionChooser] = [choose_constraint] * 3
    choosers += [choose_arrangement, choose_arrangement, choose_rare_option]
    if has_blocks(site):
        choosers += [choose_segment] * 4 + [lambda *_: {}] * 3
    if "fabric" in site.partitions or "tree" in site.settings.get("TopologyPlugin", ""):
        choosers += [choose_switches] * 3
    job.options |= rng.choice(choosers)(rng, site, job)


def set_node_count(job: Job, node_count: int) -> None:
    job.node_count = node_count
    job.options["nodes"] = str(node_count)
    if "ntasks" in job.options:
        job.options["ntasks"] = str(node_count * job.gpus_per_node)


def choose_segment(rng: Random, site: Site, job: Job) -> Options:
    sizes = [size for size in (1, 2, 3, 4) if job.node_count % size == 0]
    options: Options = {"segment": str(rng.choice([*sizes, sizes[-1], 2]))}
    for name in ("spread-segments", "consolidate-segments"):
        if site.release >= "25.11" and rng.random() < 0.3:
            options[name] = None
    return options


def choose_switches(rng: Random, _site: Site, _job: Job) -> Options:
    return {"switches": rng.choice(["1", "1", "2", "1@10:00", "2@1:00:00", "1@0"])}


def choose_constraint(rng: Random, site: Site, job: Job) -> Options:
    first, second = (f"rack{index}" for index in rng.sample(range(len(site.groups)), 2))
    model = f"f{job.group.prefix}"
    count = rng.randint(1, max(1, job.node_count - 1))
    expressions = [
        f"{model}&ib",
        f"{first}|{second}",
        f"({first}|{second})&ib",
        f"{first}|({model}&ib)",
        f"[{first}|{second}]",
        f"[{first}|{second}]",
        f"ib&[{first}|{second}]",
        f"[({first}&ib)|{second}]",
        f"{first}*{count}",
        f"{model}*1",
        f"[{first}*{count}&{second}*1]",
        f"[({first}|eth)*1&{second}*1]",
    ]
    if rng.random() < 0.05:
        expressions = [f"{first}*1&{second}*1", f"[{first}&{second}]", f"({first}"]
    if site.release < "22.05" or rng.random() < 0.75:
        return {"constraint": rng.choice(expressions)}
    options: Options = {"prefer": rng.choice([first, model, f"{first}|{second}"])}
    if rng.random() < 0.3:
        options["constraint"] = rng.choice([second, "ib"])
    return options


def choose_arrangement(rng: Random, site: Site, job: Job) -> Options:
    # Before 25.05, slurmctld crashes on a spread job with a per-job GRES total.
    has_total = any(name in job.options for name in ("gpus", "gpus-per-task"))
    if rng.random() < 0.5 or (has_total and "24.05" <= site.release < "25.05"):
        return {"contiguous": None}
    return {"spread-job": None}


def choose_rare_option(rng: Random, site: Site, job: Job) -> Options:
    choices: list[Options] = [{"tmp": rng.choice(["5", "50M"])}]
    if job.options.get("nodes") == str(job.node_count):
        choices.append({"nodelist": rng.choice(job.group.node_names)})
        if "ntasks" not in job.options and job.program != "srun":
            count = job.node_count
            choices.append({"nodes": f"{count}-{count + 2}"})
            if site.release >= "23.02":
                lists = [f"{count},{count * 2}", f"{count}-{count + 4}:2"]
                choices.append({"nodes": rng.choice(lists)})
    return rng.choice(choices)


NODES = Feature(configure_site, extend_job)
