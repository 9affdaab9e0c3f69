//! Places a job's segments one after another, each in the domain that suits it best.

use std::ops::Range;

use super::geometry::find_aligned_range;
use super::inventory::{BlockInventory, DomainDemand};
use super::segment::{SegmentFailure, SegmentPlacer, Selection};
use super::segmentation::Segmentation;
use crate::NodeId;
use crate::config::topology::BlockLayout;
use crate::job::{BlockConflict, Decision, NodeChoiceDecision, NodeSelectionStrategy};
use crate::select::strategy::interface::{NodeSelection, Strategy, WeightOverrides};
use crate::select::strategy::passes::{PassResult, Passes, add_required_nodes, select_in_passes};
use crate::select::strategy::remaining::{NodeCountRange, RemainingRequest, SelectedNode};
use crate::select::strategy::retry::{RetryAction, list_exclusion_order};
use crate::select::strategy::search::NodeSearch;
use crate::select::strategy::selector::NodeSelector;

pub struct TopologyBlock;

struct BlockPasses<'a> {
    layout: &'a BlockLayout,
    segmentation: Segmentation,
}

struct BlockPass<'a, 'job> {
    layout: &'a BlockLayout,
    segmentation: Segmentation,
    selection: Selection<'a, 'job>,
    inventory: BlockInventory,
    /// Quirk: a node range lowers the nodes that a domain must have, by this many.
    node_count_discount: u64,
}

/// Whether a node of a block has resources for the job. Otherwise the blocks play no part.
pub fn has_candidate_in_blocks(selector: &mut NodeSelector) -> bool {
    let Some(layout) = selector.get_block_layout() else {
        return false;
    };
    let selectable_nodes = selector.list_selectable_nodes();
    let mut nodes = layout.blocks.iter().flat_map(|block| &block.node_indexes);
    nodes.any(|node| {
        selectable_nodes.binary_search(node).is_ok() && selector.evaluate_candidate(*node).is_ok()
    })
}

impl Strategy for TopologyBlock {
    fn kind(&self) -> NodeSelectionStrategy {
        NodeSelectionStrategy::TopologyBlock
    }

    fn select_nodes(
        &self,
        selector: &mut NodeSelector,
        _weights: &mut WeightOverrides,
        decisions: &mut Vec<Decision>,
    ) -> Option<NodeSelection> {
        let layout = selector.get_block_layout()?;
        let mut search = NodeSearch::new(selector, decisions);
        let segmentation = match resolve_segmentation(&mut search, layout) {
            Ok(segmentation) => segmentation,
            Err(conflict) => {
                decisions.extend(report_conflict(&search, conflict));
                return None;
            }
        };
        let passes = BlockPasses {
            layout,
            segmentation,
        };
        let selection = select_in_passes(&passes, &mut search, decisions)?;
        let blocks = layout.list_blocks_with(&list_selected_nodes(&selection.nodes));
        decisions.push(Decision::NodeChoice(NodeChoiceDecision::BlocksSelected {
            block_count: blocks.len(),
            segment_count: segmentation.count,
            segment_size: segmentation.size,
        }));
        Some(selection)
    }
}

/// A job of several segments may name all of its nodes, which then are its only candidates.
fn resolve_segmentation(
    search: &mut NodeSearch,
    layout: &BlockLayout,
) -> Result<Segmentation, BlockConflict> {
    let selector = &*search.selector;
    let segmentation = Segmentation::new(selector.job, layout, search.node_counts.min)?;
    let required_nodes = &selector.eligible_nodes.required_nodes;
    if !required_nodes.is_empty() {
        segmentation.check_required_nodes(selector.job, layout, required_nodes)?;
        if segmentation.count > 1 {
            (search.candidates).retain(|candidate| selector.is_required(candidate));
        }
    }
    Ok(segmentation)
}

/// A lack of candidates takes precedence over `conflict`.
fn report_conflict(search: &NodeSearch, conflict: BlockConflict) -> Option<Decision> {
    let selector = &*search.selector;
    let candidates = search.candidates.iter();
    let required_count = candidates.filter(|node| selector.is_required(node)).count();
    let has_candidates = search.candidates.len() as u64 >= search.node_counts.min
        && required_count == selector.eligible_nodes.required_nodes.len();
    has_candidates.then_some(Decision::NodeChoice(NodeChoiceDecision::BlockConflict(
        conflict,
    )))
}

/// In node order.
fn list_selected_nodes(nodes: &[SelectedNode]) -> Vec<NodeId> {
    let mut indexes: Vec<NodeId> = nodes.iter().map(|selected| selected.node_index).collect();
    indexes.sort();
    indexes
}

impl Passes for BlockPasses<'_> {
    fn run_pass(&self, search: &mut NodeSearch, is_strict: bool) -> PassResult {
        let mut pass = BlockPass::new(self, search, is_strict);
        pass.place_segments()?;
        Ok(pass.selection.remaining.selected_nodes)
    }

    fn explain_failure(&self, search: &NodeSearch) -> Option<Decision> {
        let Segmentation { geometry, .. } = self.segmentation;
        let inventory = BlockInventory::new(self.layout, search.selector, &search.candidates);
        let domains = inventory.list_ranges(geometry.domain_span);
        let counts: Vec<u64> = domains
            .map(|domain| inventory.count_reachable_nodes(domain, geometry))
            .collect();
        let segment_size = self.segmentation.size;
        let fitting_count = counts.iter().map(|count| count / segment_size).sum();
        Some(Decision::NodeChoice(NodeChoiceDecision::NoSuitableBlock {
            segment_count: self.segmentation.count,
            segment_size: self.segmentation.size,
            block_span: geometry.domain_span,
            max_usable_count: counts.into_iter().max()?,
            fitting_count,
        }))
    }
}

impl<'a, 'job> BlockPass<'a, 'job> {
    fn new(
        passes: &BlockPasses<'a>,
        search: &'a mut NodeSearch<'_, 'job>,
        is_strict: bool,
    ) -> Self {
        let job = search.selector.job;
        let segmentation = passes.segmentation;
        let NodeCountRange { min, .. } = search.node_counts;
        let mut preferred_count = search.selector.eligible_nodes.preferred_node_count;
        if job.features.segments_span_blocks {
            preferred_count /= segmentation.count;
        }
        let mut remaining =
            RemainingRequest::with_preferred_count(job, min, search.node_counts, is_strict);
        if segmentation.is_requested {
            remaining.start_segment(segmentation.count, search.node_counts);
        }
        Self {
            layout: passes.layout,
            segmentation,
            inventory: BlockInventory::new(passes.layout, search.selector, &search.candidates),
            node_count_discount: preferred_count.saturating_sub(min),
            selection: Selection {
                is_selected: vec![false; search.candidates.len()],
                node_counts: search.node_counts,
                selector: search.selector,
                candidates: &mut search.candidates,
                remaining,
            },
        }
    }

    fn place_segments(&mut self) -> Result<(), RetryAction> {
        let job = self.selection.selector.job;
        let Some(span) = self.segmentation.find_consolidated_span(job, self.layout) else {
            let domain = self.find_first_domain()?;
            return self.place_segments_from(domain);
        };
        let job_node_count = self.segmentation.count * self.segmentation.size;
        for blocks in self.inventory.list_ranges(span) {
            if self.inventory.count_nodes(blocks.clone()) < job_node_count {
                self.inventory.retain_members(blocks, &|_| false);
            }
        }
        let domain = self.find_first_domain()?;
        let block_count = self.inventory.block_count();
        let blocks = find_aligned_range(domain.start, span, block_count);
        self.inventory.retain_members(0..blocks.start, &|_| false);
        self.inventory
            .retain_members(blocks.end..block_count, &|_| false);
        self.place_segments_from(domain).map_err(|_| {
            let units = self.layout.blocks[blocks].iter();
            let mut nodes: Vec<NodeId> =
                units.flat_map(|unit| &unit.node_indexes).copied().collect();
            nodes.sort();
            RetryAction::ExcludeNodes(nodes)
        })
    }

    /// The domain of the required nodes, which this adds, or else the best one.
    fn find_first_domain(&mut self) -> Result<Range<usize>, RetryAction> {
        let selection = &mut self.selection;
        let required_nodes = &selection.selector.eligible_nodes.required_nodes;
        if required_nodes.is_empty() || self.segmentation.count > 1 {
            return self.find_best_domain();
        }
        add_required_nodes(
            selection.selector,
            selection.candidates,
            &mut selection.remaining,
        )?;
        for (index, candidate) in selection.candidates.iter().enumerate() {
            selection.is_selected[index] = selection.selector.is_required(candidate);
        }
        let blocks = self.layout.list_blocks_with(required_nodes);
        let (Some(&first), Some(last)) = (blocks.first(), blocks.last()) else {
            return Err(RetryAction::Stop);
        };
        let span = self.segmentation.geometry.domain_span;
        let domain = find_aligned_range(first, span, self.inventory.block_count());
        let remaining = &selection.remaining;
        if !domain.contains(last) || (remaining.is_finished() && !remaining.is_satisfied()) {
            return Err(RetryAction::Stop);
        }
        Ok(domain)
    }

    fn find_best_domain(&self) -> Result<Range<usize>, RetryAction> {
        let demand = DomainDemand {
            node_count: self.count_min_nodes(),
            cpu_count: self.selection.remaining.cpu_count,
        };
        let geometry = self.segmentation.geometry;
        let domain = self.inventory.find_best_domain(geometry, demand);
        domain.ok_or(RetryAction::Stop)
    }

    fn count_min_nodes(&self) -> u64 {
        let node_count = self.selection.remaining.required_node_count;
        node_count.saturating_sub(self.node_count_discount)
    }

    fn place_segments_from(&mut self, first_domain: Range<usize>) -> Result<(), RetryAction> {
        if !self.selection.remaining.is_satisfied() {
            self.place_segment(first_domain)?;
        }
        for _ in 1..self.segmentation.count {
            let selection = &mut self.selection;
            (selection.remaining).start_segment(self.segmentation.count, selection.node_counts);
            if selection.remaining.selected_nodes.len() == selection.candidates.len() {
                return Err(self.exclude_a_selected_node());
            }
            self.place_segment(self.find_best_domain()?)?;
        }
        Ok(())
    }

    /// Also removes from the inventory what later segments may not use.
    fn place_segment(&mut self, domain: Range<usize>) -> Result<(), RetryAction> {
        let min_node_count = self.count_min_nodes();
        let spreads_segments = self.selection.selector.job.node_choice.spreads_segments;
        let geometry = self.segmentation.geometry;
        let mut placer = SegmentPlacer::new(
            &mut self.selection,
            geometry,
            &self.inventory,
            domain.clone(),
        );
        match placer.add_nodes(min_node_count) {
            Ok(()) => {}
            Err(SegmentFailure::Unsuitable) => return Err(self.exclude_smallest_nodes(domain)),
            Err(SegmentFailure::Incomplete) => return Err(self.exclude_a_selected_node()),
        }
        for (offset, index) in domain.clone().enumerate() {
            if spreads_segments && placer.uses_block(offset) {
                self.inventory.retain_members(index..index + 1, &|_| false);
            }
        }
        let is_selected = &self.selection.is_selected;
        self.inventory
            .retain_members(domain, &|index| !is_selected[index]);
        Ok(())
    }

    /// Slurm excludes the smallest node of the cluster, and repeats the pass. If `domain` has failed
    /// before any node was selected, the pass fails alike until that or another domain changes. All
    /// exclusions up to then are therefore made at once.
    fn exclude_smallest_nodes(&mut self, domain: Range<usize>) -> RetryAction {
        let selection = &self.selection;
        if selection.remaining.progress().is_strict
            || !selection.remaining.selected_nodes.is_empty()
            || !selection.selector.job.features.retries_node_by_node
        {
            return RetryAction::ExcludeSmallestNode;
        }
        let candidates = &*selection.candidates;
        let block_indexes = self.inventory.list_block_indexes(candidates.len());
        let mut nodes = Vec::new();
        for index in list_exclusion_order(selection.selector, candidates, selection.node_counts.min)
        {
            nodes.push(candidates[index].node_index);
            let Some(block_index) = block_indexes[index] else {
                continue;
            };
            (self.inventory).retain_members(block_index..block_index + 1, &|other| other != index);
            if domain.contains(&block_index)
                || self.find_best_domain().ok().as_ref() != Some(&domain)
            {
                break;
            }
        }
        if nodes.is_empty() {
            return RetryAction::Stop;
        }
        nodes.sort();
        RetryAction::ExcludeNodes(nodes)
    }

    fn exclude_a_selected_node(&self) -> RetryAction {
        let nodes = list_selected_nodes(&self.selection.remaining.selected_nodes);
        if nodes.is_empty() {
            RetryAction::ExcludeSmallestNode
        } else {
            RetryAction::ExcludeSmallestOf(nodes)
        }
    }
}
