//! The keys of topology.yaml. They nest, and their letter case matters.

use YamlType::*;

use super::class::KeyClass::{self, *};
use super::class::UnmodelledFeature::*;
use crate::Release::{self, *};
use crate::release::ReleaseRange;

#[derive(Clone, Copy, Debug)]
pub struct YamlKeySpec {
    pub name: &'static str,
    pub class: KeyClass,
    pub value_type: YamlType,
    pub releases: ReleaseRange,
    pub documentation: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum YamlType {
    /// The name of a topology or of one of its units.
    Name,
    /// Names of units, in the syntax of a host list.
    NameList,
    Hostlist,
    /// Any scalar.
    Boolean,
    Integer,
    /// A list of integers, or one.
    Integers,
    Record(&'static [YamlKeySpec]),
    /// A list of records, or one.
    Records(&'static [YamlKeySpec]),
    BooleanOrRecord(&'static [YamlKeySpec]),
}

const fn key(
    name: &'static str,
    class: KeyClass,
    value_type: YamlType,
    documentation: &'static str,
) -> YamlKeySpec {
    YamlKeySpec {
        name,
        class,
        value_type,
        releases: ReleaseRange::ALL.since(V25_05),
        documentation,
    }
}

impl YamlKeySpec {
    const fn since(mut self, first: Release) -> Self {
        self.releases = self.releases.since(first);
        self
    }

    const fn until(mut self, last: Release) -> Self {
        self.releases = self.releases.until(last);
        self
    }
}

impl YamlType {
    /// The keys of a record.
    pub fn list_specs(self) -> &'static [YamlKeySpec] {
        match self {
            Record(specs) | Records(specs) | BooleanOrRecord(specs) => specs,
            Name | NameList | Hostlist | Boolean | Integer | Integers => &[],
        }
    }

    /// The key of a record in `release`.
    pub fn find_spec(self, key: &str, release: Release) -> Option<&'static YamlKeySpec> {
        let mut specs = self.list_specs().iter();
        specs.find(|spec| spec.name == key && spec.releases.contains(release))
    }

    /// The outermost key of this name in any release, at any depth.
    pub fn find_nested_spec(self, key: &str) -> Option<&'static YamlKeySpec> {
        let mut specs = self.list_specs().iter();
        let direct_spec = specs.clone().find(|spec| spec.name == key);
        direct_spec.or_else(|| specs.find_map(|spec| spec.value_type.find_nested_spec(key)))
    }
}

/// The type of the whole file.
pub static TOPOLOGY_YAML: YamlType = Records(TOPOLOGY);

#[rustfmt::skip]
const TOPOLOGY: &[YamlKeySpec] = &[
    key("topology", Modelled, Name, "The name by which Topology= on a partition or a node selects this topology."),
    key("cluster_default", Modelled, Boolean, "Whether partitions without Topology= use it. If none has this, they use the first."),
    key("enable_one_node_select", Modelled, Boolean, "Whether a one-node job gets the first node that fits.").since(V26_11),
    key("block", Modelled, Record(BLOCK_LAYOUT), "Selects topology/block. In blocks, the name of one block."),
    key("flat", Modelled, Boolean, "Selects topology/flat, in which all nodes are equally near.").until(V25_11),
    key("flat", Modelled, BooleanOrRecord(FLAT_LAYOUT), "Selects topology/flat, in which all nodes are equally near.").since(V26_05),
    key("ring", NotModelled(RingsAndTori), Record(RING_LAYOUT), "Selects topology/ring. In rings, the name of one ring.").since(V26_05),
    key("torus3d", NotModelled(RingsAndTori), Record(TORUS_LAYOUT), "Selects topology/torus3d.").since(V26_05),
    key("tree", Modelled, Record(TREE_LAYOUT), "Selects topology/tree, which keeps a job under as few switches as possible."),
];

const NODES: YamlKeySpec = key(
    "nodes",
    Modelled,
    Hostlist,
    "The member nodes, as one host list.",
);

#[rustfmt::skip]
const FLAT_LAYOUT: &[YamlKeySpec] = &[
    key("alpha_step_rank", NotModelled(StepRankOrder), Boolean, "Whether steps take a job's nodes in the order of their names."),
];

const TREE_LAYOUT: &[YamlKeySpec] = &[key(
    "switches",
    Modelled,
    Records(SWITCH),
    "The tree's switches.",
)];

#[rustfmt::skip]
const SWITCH: &[YamlKeySpec] = &[
    key("switch", Modelled, Name, "The name of a switch."),
    key("children", Modelled, NameList, "The switches below it. Slurm ignores them if it has nodes too."),
    NODES,
];

#[rustfmt::skip]
const BLOCK_LAYOUT: &[YamlKeySpec] = &[
    key("block_sizes", Modelled, Integers, "The node count of a base block, then the sizes at which blocks are combined."),
    key("blocks", Modelled, Records(&[key("block", Modelled, Name, "The name of a block."), NODES]), "The base blocks."),
];

#[rustfmt::skip]
const RING_LAYOUT: &[YamlKeySpec] = &[
    key("rings", NotModelled(RingsAndTori), Records(&[key("ring", NotModelled(RingsAndTori), Name, "The name of a ring."), NODES]), "Rings of at most 16 nodes each."),
];

const TORUS_LAYOUT: &[YamlKeySpec] = &[key(
    "toruses",
    NotModelled(RingsAndTori),
    Records(TORUS),
    "The toruses.",
)];

#[rustfmt::skip]
const TORUS: &[YamlKeySpec] = &[
    key("name", NotModelled(RingsAndTori), Name, "The name of a torus."),
    DIMENSIONS,
    NODES,
    key("regions", NotModelled(RingsAndTori), Records(REGION), "Boxes of the torus with their nodes, in place of one list."),
    key("placements", NotModelled(RingsAndTori), Records(PLACEMENT), "The shapes that a job may get."),
];

#[rustfmt::skip]
const REGION: &[YamlKeySpec] = &[
    key("anchor", NotModelled(RingsAndTori), Record(VECTOR), "The lowest corner of a region."),
    DIMENSIONS,
    NODES,
];

#[rustfmt::skip]
const PLACEMENT: &[YamlKeySpec] = &[
    DIMENSIONS,
    key("anchor_seed", NotModelled(RingsAndTori), Record(VECTOR), "The first position at which the shape may start."),
    key("anchor_spacing", NotModelled(RingsAndTori), Record(VECTOR), "The distance between the positions at which the shape may start."),
];

const DIMENSIONS: YamlKeySpec = key(
    "dims",
    NotModelled(RingsAndTori),
    Record(VECTOR),
    "The node count along each axis.",
);

const VECTOR: &[YamlKeySpec] = &[
    key(
        "x",
        NotModelled(RingsAndTori),
        Integer,
        "The value on the first axis.",
    ),
    key(
        "y",
        NotModelled(RingsAndTori),
        Integer,
        "The value on the second axis.",
    ),
    key(
        "z",
        NotModelled(RingsAndTori),
        Integer,
        "The value on the third axis.",
    ),
];
