//! Decides whether it is safe to make Slurm count the GRES that `GresTypes` now drops.

use std::sync::Arc;

use gresmap_base::Finding;
use gresmap_slurm::config::NodeState;
use gresmap_slurm::config::rules::NOT_IN_GRES_TYPES;
use gresmap_slurm::{Cluster, Configuration, NodeClass, NodeHardware};

use crate::model::Analysis;

/// Marks the fixes of `not-in-gres-types` as safe if every node would report what it then must.
pub(super) fn verify_gres_type_fixes(findings: &mut [Finding], analysis: &Analysis) {
    let mut fixes = findings
        .iter_mut()
        .filter(|finding| finding.has_rule(NOT_IN_GRES_TYPES))
        .filter_map(|finding| finding.fix.as_mut())
        .peekable();
    if fixes.peek().is_some() && analysis.has_gres_conf && do_nodes_register(analysis) {
        for fix in fixes {
            fix.consequence = None;
        }
    }
}

fn do_nodes_register(analysis: &Analysis) -> bool {
    let cluster = &analysis.cluster;
    let configuration = Configuration {
        slurm_conf: cluster.slurm_conf.list_all_gres_names(),
        gres_conf: cluster.gres_conf.clone(),
        ..Configuration::default()
    };
    let profiles = analysis.profiles.iter();
    let machines: Vec<_> = profiles
        .map(|profile| Arc::clone(&profile.machine))
        .collect();
    let machine_indexes: Vec<_> = cluster
        .nodes()
        .map(|node| node.class.machine_index)
        .collect();
    let hardware = NodeHardware {
        machines: &machines,
        machine_index_by_node: &machine_indexes,
    };
    let trial = Cluster::register_nodes(configuration, hardware, cluster.release);
    !trial.slurm_conf.has_fatal_error
        && trial
            .classes
            .iter()
            .all(|class| reports_unlisted_gres(class, &trial, cluster))
}

/// Whether `class` of `trial` registers, with a device or a line for each GRES that `current` drops.
fn reports_unlisted_gres(class: &NodeClass, trial: &Cluster, current: &Cluster) -> bool {
    let node = current.node(class.node_indexes[0]);
    let registration = &class.registration;
    if registration.state != node.class.registration.state && registration.state != NodeState::Up {
        return false;
    }
    let unlisted_items = &node.definition.unlisted_gres;
    if !unlisted_items.is_empty() && trial.gres_line_indexes(class).is_none() {
        return false;
    }
    unlisted_items.iter().all(|item| {
        let mut records = registration.gres_records.iter();
        records.any(|record| {
            record.name.eq_ignore_ascii_case(&item.name)
                && (record.line_index.is_some() || record.is_autodetected)
        })
    })
}
