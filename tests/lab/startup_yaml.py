"""Builds the topology.yaml of a `startup` case, and lists the edits that it can take.

An edit's key is a dotted path that starts with the plugin of the base file. A path
through a list selects its first record. An edit's value is YAML text.
"""

import copy

YAML_TABLE = "topology-yaml"
HOSTLIST = "'gn[01-02]'"
BASE_LAYOUTS: dict[str, dict | str] = {
    "flat": "true",
    "tree": {"switches": [{"switch": "s1", "nodes": HOSTLIST}]},
    "block": {"blocks": [{"block": "b1", "nodes": HOSTLIST}]},
    "ring": {"rings": [{"ring": "r1", "nodes": HOSTLIST}]},
    "torus3d": {
        "toruses": [
            {"name": "t1", "dims": {"x": "2", "y": "1", "z": "1"}, "nodes": HOSTLIST}
        ]
    },
}

NAMES = ["other", "7", "[a, b]", None]
HOSTLISTS = ["gn01", "'gn01,gn02'", "'gn[01-03]'", "gn09", "[gn01, gn02]", None]
BOOLEANS = ["true", "false", "yes", "maybe", "[true]"]
# None removes the key.
VALUES_BY_PATH: dict[str, list[str | None]] = {
    "flat.topology": [*NAMES],
    "flat.cluster_default": [*BOOLEANS],
    "flat.flat": [*BOOLEANS, "{alpha_step_rank: true}", None],
    "tree.flat": ["true", "false"],
    "tree.enable_one_node_select": ["true", "[true]"],
    "tree.tree": ["true", "{}"],
    "tree.tree.switches": ["[]", "s1", "{switch: s1, nodes: gn01}"],
    "tree.tree.switches.switch": [*NAMES],
    "tree.tree.switches.nodes": [*HOSTLISTS],
    "tree.tree.switches.children": ["s1", "absent", "[s2]"],
    "tree.tree.switches.link_speed": ["100"],
    "block.block.block_sizes": ["[2]", "[2, 4]", "[2, 3]", "[0]", "2", "[two]"],
    "block.block.blocks": ["[]", "b1"],
    "block.block.blocks.block": [*NAMES],
    "block.block.blocks.nodes": [*HOSTLISTS],
    "ring.ring.rings": ["[]"],
    "ring.ring.rings.ring": [*NAMES],
    "ring.ring.rings.nodes": [*HOSTLISTS],
    "torus3d.torus3d.toruses.name": [*NAMES],
    "torus3d.torus3d.toruses.nodes": [*HOSTLISTS],
    "torus3d.torus3d.toruses.dims.x": ["0", "1", "4", "two", None],
}


def format_topology_yaml(path: str, value: str | None) -> str:
    """Returns the base file that `path` selects, with `value` at that path."""
    plugin, *parent_keys, key = path.split(".")
    topology: dict = {"topology": "main", plugin: copy.deepcopy(BASE_LAYOUTS[plugin])}
    record = topology
    for parent_key in parent_keys:
        child = record[parent_key]
        record = child[0] if isinstance(child, list) else child
    if value is None:
        del record[key]
    else:
        record[key] = value
    return "\n".join(["---", *format_lines([topology]), ""])


def format_lines(collection: dict | list) -> list[str]:
    """Formats a mapping, or a list of mappings, in YAML's block style."""
    lines = []
    if isinstance(collection, list):
        for record in collection:
            for index, line in enumerate(format_lines(record)):
                lines.append(f"  {line}" if index else f"- {line}")
        return lines
    for key, value in collection.items():
        if isinstance(value, str):
            lines.append(f"{key}: {value}")
        else:
            lines += [f"{key}:", *(f"  {line}" for line in format_lines(value))]
    return lines
