//! Evaluates `--constraint` on the features of the node definitions.

use crate::config::{NodeDefinition, SlurmConf};
use crate::request::{Constraint, FeatureExpression, SubmitError};
use crate::{Cluster, NodeId, Request};

/// The nodes of which a job needs at least `node_count`, for one `feature*count`.
#[derive(Clone)]
pub struct CountedNodes {
    pub node_count: u64,
    /// Ascending.
    pub node_indexes: Vec<NodeId>,
    /// Those that have the last feature of `(a|b)*count`. Quirk: Slurm prefers them.
    pub preferred_indexes: Vec<NodeId>,
}

/// Rejects a request whose `--constraint` or `--prefer` is invalid.
pub fn check_features(request: &Request, cluster: &Cluster) -> Result<(), SubmitError> {
    let policy = cluster.slurm_conf.policy.node_choice;
    if let Some(text) = &request.constraint
        && !is_valid(text, policy.validates_constraint, cluster)
    {
        return Err(SubmitError::InvalidFeature);
    }
    if let Some(text) = &request.node_choice.preferred_features
        && !is_valid(text, policy.validates_preference, cluster)
    {
        return Err(SubmitError::InvalidPreference);
    }
    Ok(())
}

/// Whether `text` has valid syntax and, if `checks_names`, only features that some node has.
fn is_valid(text: &str, checks_names: bool, cluster: &Cluster) -> bool {
    let Some(constraint) = Constraint::parse(text, cluster.release.features()) else {
        return false;
    };
    let is_defined = |name: &&str| {
        let mut definitions = cluster.slurm_conf.node_definitions.iter();
        definitions.any(|definition| definition.features.iter().any(|feature| feature == name))
    };
    !checks_names || constraint.feature_names.iter().all(is_defined)
}

/// Whether a job may use the nodes of `definition`, with the alternative at `alternative_index`.
pub(super) fn satisfies_constraint(
    definition: &NodeDefinition,
    constraint: &Constraint,
    alternative_index: usize,
) -> bool {
    let matches = |expression: &FeatureExpression| expression.matches(&definition.features);
    let mut counts = constraint.counts.iter();
    let alternative = constraint.alternatives.get(alternative_index);
    matches(&constraint.filter)
        && alternative.is_none_or(matches)
        && (!constraint.has_joined_counts || counts.any(|count| matches(&count.features)))
}

/// For each count of `constraint`, those of `nodes` that have its features.
pub(super) fn list_counted_nodes(
    constraint: &Constraint,
    nodes: &[NodeId],
    slurm_conf: &SlurmConf,
) -> Vec<CountedNodes> {
    let mut groups = Vec::new();
    for count in &constraint.counts {
        let definitions = slurm_conf.node_definitions.iter();
        let has_features: Vec<bool> = definitions
            .map(|definition| count.features.matches(&definition.features))
            .collect();
        let mut node_indexes = nodes.to_vec();
        node_indexes.retain(|&node| has_features[slurm_conf.definition_index(node)]);
        let last_feature = count.features.find_last_feature();
        let mut preferred_indexes = node_indexes.clone();
        preferred_indexes.retain(|&node| {
            let mut features = slurm_conf.node_definition(node).features.iter();
            features.any(|feature| Some(feature.as_str()) == last_feature)
        });
        groups.push(CountedNodes {
            preferred_indexes,
            node_count: count.node_count,
            node_indexes,
        });
    }
    groups
}
