//! How a key bears on where and whether a job runs.

use strum::{Display, IntoStaticStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum KeyClass {
    /// The value can change a node's registration or a job's placement, and gresmap follows it.
    Modelled,
    /// The value cannot change a placement. It may still be checked.
    Irrelevant,
    /// The value can change where or whether a job runs, and the answers say that they ignore it.
    NotModelled(UnmodelledFeature),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub enum UnmodelledFeature {
    #[strum(to_string = "scripts that rewrite or refuse requests")]
    SubmitScripts,
    #[strum(to_string = "priorities and backfill")]
    Priorities,
    #[strum(to_string = "preemption")]
    Preemption,
    #[strum(to_string = "licenses")]
    Licenses,
    #[strum(to_string = "features that a reboot changes")]
    FeaturePlugins,
    #[strum(to_string = "devices on a node line")]
    InlineGresConf,
    #[strum(to_string = "hierarchical resources")]
    HierarchicalResources,
    #[strum(to_string = "placement by ring or torus")]
    RingsAndTori,
    #[strum(to_string = "steps that rank nodes by name")]
    StepRankOrder,
}
