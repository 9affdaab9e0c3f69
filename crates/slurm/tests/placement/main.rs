//! Tests of the rules and quirks of docs/placement.md.
//!
//! Each case is a small job whose outcome changes if the named rule is dropped or inverted. A rule
//! that differs by release has a case on each side. The expected values are gresmap's own answers,
//! so they pin the model; the lab's recordings compare the model with Slurm.

mod available_devices;
mod chunks;
mod core_packing;
mod cpu_budget;
mod default_memory;
mod fixtures;
mod gres_budget;
mod gres_counts;
mod least_loaded_node;
mod link_properties;
mod links;
mod local_devices;
mod node_choice;
mod node_plan;
mod older_releases;
mod older_steps;
mod restricted_cores;
mod task_distribution;
mod tree_topology;

use fixtures::Fixture;
use gresmap_slurm::config::ConfigSource;
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::{Cluster, Configuration, NodeHardware, Release, Scheduler};

/// Submits each command of `jobs` in order to an idle cluster, and compares its outcome with the
/// expected lines, which have the format of [`format_outcome`].
#[track_caller]
fn assert_outcomes(release: &str, fixture: &Fixture, jobs: &[(&str, &[&str])]) {
    let cluster = build_cluster(release.parse().unwrap(), fixture);
    let mut scheduler = Scheduler::idle(&cluster);
    for (command, expected) in jobs {
        let actual = format_outcome(&scheduler.submit(command), &cluster);
        assert_eq!(actual, *expected, "`{command}` on Slurm {release}");
    }
}

/// Does what `Cluster::of_texts` does, with a topology.conf as well.
fn build_cluster(release: Release, fixture: &Fixture) -> Cluster {
    let parse_lines = |kind: ConfigKind, lines: &[&str]| kind.parse_generated(&lines.join("\n"));
    let slurm_conf = parse_lines(
        ConfigKind::Slurm,
        &[&["SelectType=select/cons_tres"], fixture.slurm_conf].concat(),
    );
    let gres_conf = parse_lines(ConfigKind::Gres, fixture.gres_conf);
    let topology_conf = parse_lines(ConfigKind::Topology, fixture.topology_conf);
    let sources = [
        ConfigSource::unnamed(ConfigKind::Slurm, &slurm_conf),
        ConfigSource::unnamed(ConfigKind::Gres, &gres_conf),
        ConfigSource::unnamed(ConfigKind::Topology, &topology_conf),
    ];
    Cluster::register_nodes(
        Configuration::from_sources(&sources, release),
        NodeHardware::default(),
        release,
    )
}

/// Returns one line for each allocated node, or one line for a job that does not run.
fn format_outcome(outcome: &JobOutcome, cluster: &Cluster) -> Vec<String> {
    if let JobStatus::Rejected(error) = &outcome.status {
        let reason = error.detail().unwrap_or_else(|| error.to_string());
        return vec![format!("rejected: {reason}")];
    }
    if outcome.grants().is_empty() {
        return vec!["pending".to_owned()];
    }
    outcome
        .grants()
        .iter()
        .map(|allocation| {
            let name = &cluster.node(allocation.node).name;
            let line = format!("{name} cores {} {}", allocation.cores, allocation.gres_text);
            line.trim_end().to_owned()
        })
        .collect()
}
