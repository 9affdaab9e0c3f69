//! Compares the attributes with which a node registers.

use gresmap_slurm::registration::GresRecord;
use gresmap_slurm::{Cluster, NodeClass, hostlist};
use itertools::Itertools;
use strum::VariantArray;

/// A compared attribute of a node. The last four have a value for each GPU row of `slurmd -G`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum NodeAttribute {
    Gres,
    CpuShape,
    RealMemory,
    GpuFiles,
    GpuCores,
    GpuLinks,
    GpuFlags,
}

impl NodeAttribute {
    fn depends_on_gres_conf(self) -> bool {
        !matches!(self, Self::CpuShape | Self::RealMemory)
    }

    /// Whether the attribute shows what `key` of a node line sets.
    pub(super) fn covers_key(self, key: &str) -> bool {
        let keys: &[&str] = match self {
            Self::Gres => &["Gres"],
            Self::CpuShape => &["Sockets", "CoresPerSocket", "ThreadsPerCore"],
            Self::RealMemory => &["RealMemory"],
            Self::GpuFiles | Self::GpuCores | Self::GpuLinks | Self::GpuFlags => &[],
        };
        keys.iter().any(|known| known.eq_ignore_ascii_case(key))
    }
}

/// An attribute whose value changes. A value is `None` if the attribute is unset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AttributeChange {
    pub attribute: NodeAttribute,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Lists the attributes that differ between `class_before` of the cluster `before` and
/// `class_after` of the cluster `after`. Those that depend on gres.conf are left out unless
/// `has_gres_confs` is true.
pub(super) fn compare_attributes(
    before: &Cluster,
    class_before: &NodeClass,
    after: &Cluster,
    class_after: &NodeClass,
    has_gres_confs: bool,
) -> Vec<AttributeChange> {
    NodeAttribute::VARIANTS
        .iter()
        .filter(|attribute| has_gres_confs || !attribute.depends_on_gres_conf())
        .map(|&attribute| AttributeChange {
            attribute,
            before: read_attribute(attribute, class_before, before),
            after: read_attribute(attribute, class_after, after),
        })
        .filter(|change| change.before != change.after)
        .collect()
}

fn read_attribute(
    attribute: NodeAttribute,
    class: &NodeClass,
    cluster: &Cluster,
) -> Option<String> {
    let registration = &class.registration;
    let value = match attribute {
        NodeAttribute::Gres => registration.gres_text()?,
        NodeAttribute::CpuShape => {
            let shape = registration.shape;
            format!(
                "{} x {} x {}",
                shape.socket_count, shape.cores_per_socket, shape.threads_per_core
            )
        }
        NodeAttribute::RealMemory => {
            let definition = &cluster.slurm_conf.node_definitions[class.definition_index];
            definition.memory_mb.to_string()
        }
        NodeAttribute::GpuFiles => {
            join_gpu_values(class, |record| Some(hostlist::compress(&record.files)))
        }
        NodeAttribute::GpuCores => {
            join_gpu_values(class, |record| record.cores.as_deref().map(str::to_owned))
        }
        NodeAttribute::GpuLinks => {
            join_gpu_values(class, |record| record.links.as_deref().map(str::to_owned))
        }
        NodeAttribute::GpuFlags => join_gpu_values(class, read_flags),
    };
    let is_unset = value.trim_matches(['-', ' ']).is_empty();
    if is_unset { None } else { Some(value) }
}

/// Joins the value of each GPU record with spaces, with `-` for a record that has none.
fn join_gpu_values(class: &NodeClass, read_value: fn(&GresRecord) -> Option<String>) -> String {
    let records = &class.registration.gres_records;
    records
        .iter()
        .filter(|record| record.name == "gpu")
        .map(|record| read_value(record).unwrap_or_else(|| "-".into()))
        .join(" ")
}

fn read_flags(record: &GresRecord) -> Option<String> {
    if record.flags.is_empty() {
        return None;
    }
    Some(record.flags.clone())
}
