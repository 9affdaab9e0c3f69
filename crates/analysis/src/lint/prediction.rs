//! Compares what a running Slurm shows with what the configuration should give.

use std::collections::BTreeMap;

use gresmap_base::{Finding, Span, format_count};
use gresmap_input::logs::LoggedGresTable;
use gresmap_slurm::config::NodeState;
use gresmap_slurm::registration::GresRecord;
use gresmap_slurm::scontrol::table::GresTableRow;
use gresmap_slurm::scontrol::{NodeSnapshot, split_gres_items};
use gresmap_slurm::{Cluster, Node, NodeClass, hostlist};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::model::{Analysis, NodeSource};

gresmap_base::rules! {
    /// The live cluster shows something else than these files should give.
    ///
    /// gresmap compares each node's `Gres=` and state in `scontrol show node`, and its table in `slurmd -G`, with its
    /// own prediction. If they differ, the daemons run on other files or another release, or have not been restarted.
    /// If none of that is so, gresmap is wrong, and the case is worth reporting.
    PREDICTION_DIFFERS = "prediction-differs", Warning;

    /// The live cluster shows what these files should give.
    ///
    /// It says how many nodes and tables were compared, as a check of gresmap against your own cluster.
    PREDICTION_AGREES = "prediction-agrees", Advice;
}

/// The comparison of one node's scontrol output, or of one of slurmd's tables.
struct Comparison<'a> {
    node_name: &'a str,
    span: Span,
    /// A sentence, or `None` if the output agrees with the prediction.
    difference: Option<String>,
}

pub(super) fn check_prediction(analysis: &Analysis) -> Vec<Finding> {
    if analysis.node_source != NodeSource::SlurmConf {
        return Vec::new();
    }
    let mut comparisons = compare_nodes(analysis);
    if analysis.has_gres_conf {
        comparisons.extend(compare_tables(analysis));
    }
    let mut agreeing_count = 0;
    let mut comparisons_by_difference: BTreeMap<&str, Vec<&Comparison>> = BTreeMap::new();
    for comparison in &comparisons {
        match &comparison.difference {
            Some(difference) => comparisons_by_difference
                .entry(difference)
                .or_default()
                .push(comparison),
            None => agreeing_count += 1,
        }
    }

    let mut findings = Vec::new();
    for (difference, comparisons) in comparisons_by_difference {
        let message =
            format!("{difference} The daemons run on other files, or have not been restarted.");
        let nodes = hostlist::compress(comparisons.iter().map(|comparison| comparison.node_name));
        let finding = PREDICTION_DIFFERS
            .create_finding(message)
            .with_span(comparisons[0].span);
        findings.push(finding.with_nodes(nodes));
    }
    if agreeing_count > 0 {
        findings.push(PREDICTION_AGREES.create_finding(format!(
            "The live cluster agrees with the prediction in {agreeing_count} of {}.",
            format_count(comparisons.len(), "comparison")
        )));
    }
    findings
}

fn compare_nodes(analysis: &Analysis) -> Vec<Comparison<'_>> {
    let cluster = &analysis.cluster;
    // Most nodes of a class show the same state and GRES.
    let mut differences = FxHashMap::default();
    let mut comparisons = Vec::new();
    for snapshot in analysis
        .snapshot
        .nodes
        .iter()
        .filter(|node| node.has_definition)
    {
        let Some(node) = cluster.slurm_conf.node_index(&snapshot.name) else {
            continue;
        };
        let key = (
            cluster.class_indexes()[node],
            &snapshot.state,
            &snapshot.gres,
        );
        let difference = differences
            .entry(key)
            .or_insert_with(|| find_node_difference(snapshot, cluster.node(node).class));
        comparisons.push(Comparison {
            node_name: &snapshot.name,
            span: snapshot.span,
            difference: difference.clone(),
        });
    }
    comparisons
}

fn compare_tables(analysis: &Analysis) -> Vec<Comparison<'_>> {
    let mut comparisons = Vec::new();
    for table in &analysis.log_summary.gres_tables {
        if let Some(node) = find_table_node(table, &analysis.cluster) {
            comparisons.push(Comparison {
                node_name: node.name,
                span: table.span,
                difference: find_table_difference(table, node.class),
            });
        }
    }
    comparisons
}

/// The node that logged `table`. If all nodes are equivalent, the table need not name one.
fn find_table_node<'a>(table: &LoggedGresTable, cluster: &'a Cluster) -> Option<Node<'a>> {
    let hostlist = table.hostlist.as_deref().unwrap_or_default();
    match cluster.slurm_conf.resolve_hostlist(hostlist).next() {
        Some(node) => Some(cluster.node(node)),
        None if cluster.classes.len() == 1 => cluster.nodes().next(),
        None => None,
    }
}

/// The cores of detected GPUs can be predicted only from the hardware.
fn can_predict_cores(class: &NodeClass) -> bool {
    !class.registration.is_autodetected || class.core_numbering.is_some()
}

fn find_node_difference(snapshot: &NodeSnapshot, class: &NodeClass) -> Option<String> {
    let registration = &class.registration;
    let is_rejected = registration.state == NodeState::InvalidRegistration;
    let is_shown_invalid = snapshot.state.contains("INVAL");
    let is_state_expected = if is_rejected {
        is_shown_invalid || snapshot.is_unavailable()
    } else {
        !is_shown_invalid
    };
    if !is_state_expected {
        return Some(format!(
            "scontrol shows `State={}`, but these files give {}.",
            snapshot.state,
            registration.state.slurm_name()
        ));
    }
    if is_rejected {
        return None;
    }
    // scontrol shows no sockets for a node that is not up.
    let keeps_sockets = can_predict_cores(class) && !snapshot.is_unavailable();
    let actual = normalize_gres(snapshot.gres.as_deref(), keeps_sockets);
    let expected = normalize_gres(registration.gres_text().as_deref(), keeps_sockets);
    if actual == expected {
        return None;
    }
    Some(format!(
        "scontrol shows `Gres={actual}`, but these files give `Gres={expected}`."
    ))
}

fn normalize_gres(text: Option<&str>, keeps_sockets: bool) -> String {
    let mut items = split_gres_items(text.unwrap_or("(null)"));
    if keeps_sockets {
        return items.join(",");
    }
    items
        .map(|item| item.split('(').next().unwrap_or(item))
        .join(",")
}

fn find_table_difference(table: &LoggedGresTable, class: &NodeClass) -> Option<String> {
    let records = class.registration.gres_records.iter();
    let expected_rows: Vec<GresTableRow> = records
        .filter(|record| record.name == "gpu")
        .map(build_row)
        .collect();
    if expected_rows.len() != table.rows.len() {
        return Some(format!(
            "slurmd's table has {}, but these files give {}.",
            format_count(table.rows.len(), "GPU row"),
            expected_rows.len()
        ));
    }
    for (actual, expected) in table.rows.iter().zip(&expected_rows) {
        let is_equal = if can_predict_cores(class) {
            normalize_row(actual) == normalize_row(expected)
        } else {
            actual.gres_type == expected.gres_type
        };
        if !is_equal {
            return Some(format!(
                "slurmd's table has `{}`, but these files give `{}`.",
                actual.format_pairs(),
                expected.format_pairs()
            ));
        }
    }
    None
}

fn build_row(record: &GresRecord) -> GresTableRow {
    GresTableRow {
        gres_type: record.gres_type.clone(),
        file: hostlist::compress(&record.files),
        cores: record.cores.as_ref().map(ToString::to_string),
        links: record.links.as_ref().map(ToString::to_string),
        is_intel: false,
    }
}

/// Rewrites the row's list of files in one canonical form.
fn normalize_row(row: &GresTableRow) -> GresTableRow {
    GresTableRow {
        file: hostlist::compress(hostlist::expand(&row.file).unwrap_or_default()),
        is_intel: false,
        ..row.clone()
    }
}
