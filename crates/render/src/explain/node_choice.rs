//! Formats the decisions about blocks, switches, features and other arrangements of a job's nodes.

use gresmap_base::format_count;
use gresmap_slurm::job::{BlockConflict, NodeChoiceDecision};

pub(super) fn format_node_choice(decision: NodeChoiceDecision) -> String {
    match decision {
        NodeChoiceDecision::BlocksSelected {
            block_count,
            segment_count,
            segment_size,
        } => format!(
            "The job has {}, in {}.",
            format_segments(segment_count, segment_size),
            format_count(block_count, "block")
        ),
        NodeChoiceDecision::NoSuitableBlock {
            segment_count,
            segment_size,
            block_span,
            max_usable_count,
            fitting_count,
        } => format!(
            "topology/block needs {}{} within {}, and {}.",
            format_segments(segment_count, segment_size),
            if segment_count > 1 { ", each" } else { "" },
            format_block_span(block_span),
            match fitting_count {
                0 => format!("the most that any has usable is {max_usable_count}"),
                count if count < segment_count => format!("the usable nodes hold only {count}"),
                _ => "the nodes that it takes there have too few CPUs or GPUs in total".to_owned(),
            }
        ),
        NodeChoiceDecision::BlockConflict(conflict) => format_block_conflict(conflict),
        NodeChoiceDecision::NoConsecutiveNodes {
            node_count,
            max_length,
        } => format!(
            "`--contiguous` needs all its resources on {} or more, and the longest usable \
             sequence has {max_length}.",
            format_count(node_count, "consecutive node")
        ),
        NodeChoiceDecision::TooManySwitches { leaf_count, limit } => format!(
            "It could start now on {leaf_count} leaf switches. `--switches` waits up to {} for a \
             placement on at most {}, and then takes any.",
            format_count(limit.wait_seconds, "second"),
            limit.max_leaves
        ),
        NodeChoiceDecision::FeatureCountsMet { node_count } => format!(
            "Slurm first chose {} for the feature counts, and then treats them as required.",
            format_count(node_count, "node")
        ),
        NodeChoiceDecision::FeatureCountUnmet {
            index,
            node_count,
            matching_count,
        } => format!(
            "Feature count {} needs {} that can serve the job, of the {matching_count} with its \
             features.",
            index + 1,
            format_count(node_count, "node")
        ),
        NodeChoiceDecision::FeatureCountsExceedJob {
            node_count,
            max_nodes,
        } => {
            format!("The feature counts need {node_count} nodes, and the job may have {max_nodes}.")
        }
        NodeChoiceDecision::ListedCountSelected { node_count } => {
            format!("{node_count} is the greatest count of `--nodes` that fits.")
        }
        NodeChoiceDecision::PreferenceMet => String::from(
            "The nodes have the features of `--prefer`, which replaces any `--constraint`.",
        ),
        NodeChoiceDecision::PreferenceOutranked => String::from(
            "A partition with a higher `PriorityTier` can start the job, so Slurm does not reach the nodes of `--prefer`.",
        ),
        NodeChoiceDecision::PreferenceDropped => String::from(
            "The nodes of `--prefer` cannot start the job now. Slurm queues it, and its next \
             scheduling pass starts it without that preference.",
        ),
        NodeChoiceDecision::PreferenceUnsatisfiable => String::from(
            "At submission Slurm tests `--prefer` as if it were required. Without it, the job is \
             accepted.",
        ),
    }
}

fn format_segments(segment_count: u64, segment_size: u64) -> String {
    let nodes = format_count(segment_size, "node");
    if segment_count == 1 {
        return nodes;
    }
    format!("{segment_count} segments of {nodes}")
}

fn format_block_span(block_span: usize) -> String {
    if block_span == 1 {
        return "one block".to_owned();
    }
    format!("one aggregate of {block_span} blocks")
}

fn format_block_conflict(conflict: BlockConflict) -> String {
    match conflict {
        BlockConflict::IndivisibleNodeCount {
            node_count,
            segment_size,
        } => format!(
            "The job's node count, {node_count}, is not a multiple of its segment size, \
             {segment_size}."
        ),
        BlockConflict::IndivisibleGres {
            amount,
            segment_count,
        } => format!(
            "The job's total of {amount} devices does not divide among its {segment_count} \
             segments."
        ),
        BlockConflict::SegmentExceedsBlock {
            segment_size,
            block_size,
        } => format!(
            "In this release a segment must fit one block of {}, and this one has {segment_size}.",
            format_count(block_size, "node")
        ),
        BlockConflict::RequiredNodesWithSegments {
            allows_full_list: true,
        } => "A job of several segments must name all of its nodes, or none.".to_owned(),
        BlockConflict::RequiredNodesWithSegments { .. } => {
            "In this release a job of several segments can have no required node.".to_owned()
        }
        BlockConflict::RequiredNodeOutsideBlocks => "A required node is in no block.".to_owned(),
        BlockConflict::RequiredNodesTooScattered { group_count, quota } => format!(
            "The required nodes are in {group_count} blocks or aggregates, and a job of this size \
             may use {quota}."
        ),
    }
}
