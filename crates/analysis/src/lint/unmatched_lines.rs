//! Finds the lines of gres.conf that apply to no node.

use gresmap_base::{ConfigFinding, Finding};

use crate::model::Analysis;

gresmap_base::rules! {
    /// A line of gres.conf names only nodes that slurm.conf does not define.
    ///
    /// Slurm ignores it without a message. The name is misspelt, or the nodes were removed. It is not reported for an
    /// excerpt, or where `MaxNodeCount` allows dynamic nodes.
    LINE_FOR_UNKNOWN_NODES = "line-for-unknown-nodes", Advice;
}

/// Returns one finding that marks all such lines, unless `findings` has the nodes that lack them.
pub(super) fn check_gres_lines(analysis: &Analysis, findings: &[Finding]) -> Option<ConfigFinding> {
    let cluster = &analysis.cluster;
    let slurm_conf = &cluster.slurm_conf;
    if !analysis.has_complete_slurm_conf() || slurm_conf.setting("MaxNodeCount").is_some() {
        return None;
    }
    if findings
        .iter()
        .any(|finding| finding.rule == "no-lines-for-node")
    {
        return None;
    }
    let mut is_line_used = vec![false; cluster.gres_lines().len()];
    for group in &cluster.groups {
        for &index in group.gres_line_indexes.as_deref().unwrap_or_default() {
            is_line_used[index] = true;
        }
    }
    // A node's own file can have unused lines for other nodes that are defined.
    let mut pairs = cluster
        .gres_lines()
        .iter()
        .zip(is_line_used)
        .filter(|(_, is_used)| !is_used)
        .filter_map(|(line, _)| line.entry.get("NodeName"))
        .filter(|pair| slurm_conf.resolve_hostlist(&pair.value).next().is_none());
    let first_pair = pairs.next()?;
    let mut finding = LINE_FOR_UNKNOWN_NODES
        .create_finding(format!(
            "slurm.conf defines no node of `{first_pair}`, so the line has no effect."
        ))
        .with_span(first_pair.span);
    finding.related.extend(pairs.map(|pair| pair.span));
    Some(finding)
}
