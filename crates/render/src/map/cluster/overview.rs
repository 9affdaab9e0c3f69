//! Lays out the tiles of the cluster in groups and pages.

use gresmap_base::{IdSet, format_count};
use gresmap_simulation::timeline::check_schedulable;
use gresmap_slurm::{GpuIndex, NodeId};

use super::folding::fold_nodes;
use super::grouping::Grouping;
use super::search::search_nodes;
use super::tile::{BADGES_WIDTH, TILE_PADDING, Tile};
use crate::map::marks::{Legend, REQUEST_CLASSES, SWATCH};
use crate::map::options::clamp_width;
use crate::map::overlay::REQUEST_LABELS;
use crate::map::scene::MapScene;
use crate::map::svg::block::{Block, Spacing};
use crate::map::svg::element::SvgElement;
use crate::map::svg::text::TextStyle;

/// The tiles of one page. With more nodes than this and no search, equal nodes share a tile.
const PAGE_SIZE: usize = 200;
const MIN_TILE_WIDTH: i32 = 100;
/// Tiles are widened for their names, up to this.
const MAX_TILE_WIDTH: i32 = 200;
const TILE_GAP: Spacing = Spacing { x: 4, y: 4 };
const GROUP_PADDING: Spacing = Spacing { x: 6, y: 6 };
const GROUP_GAP: i32 = 8;

/// The nodes that match a search, in groups of tiles.
pub struct ClusterOverview<'a> {
    scene: &'a MapScene<'a>,
    groups: Vec<TileGroup>,
    /// The number of nodes that match.
    pub node_count: usize,
}

struct TileGroup {
    title: String,
    summary: String,
    /// The nodes of each tile.
    tiles: Vec<Vec<NodeId>>,
}

impl<'a> ClusterOverview<'a> {
    /// `query` is that of [`search_nodes`].
    pub fn new(scene: &'a MapScene<'a>, grouping: Grouping, query: &str) -> Self {
        let cluster = &scene.analysis.cluster;
        let nodes = search_nodes(query, cluster);
        let node_groups = grouping.group_nodes(&nodes, cluster);
        let member_count: usize = node_groups.iter().map(|group| group.nodes.len()).sum();
        let is_folded = query.trim().is_empty() && member_count > PAGE_SIZE;
        let groups = node_groups.into_iter().map(|group| {
            let folds = fold_nodes(&group.nodes, scene);
            TileGroup {
                title: group.title,
                summary: format_summary(&folds, scene),
                tiles: if is_folded {
                    folds
                } else {
                    group.nodes.iter().map(|&node| vec![node]).collect()
                },
            }
        });
        Self {
            scene,
            groups: groups.collect(),
            node_count: nodes.len(),
        }
    }

    pub fn count_pages(&self) -> usize {
        let tile_count: usize = self.groups.iter().map(|group| group.tiles.len()).sum();
        tile_count.div_ceil(PAGE_SIZE).max(1)
    }

    /// Draws the page `page_index`, or all tiles if that is `None`, `width` pixels wide.
    pub fn draw(&self, page_index: Option<usize>, width: i32) -> SvgElement {
        let width = clamp_width(width) - 2 * Block::SVG_MARGIN;
        let mut skipped_count = page_index.map_or(0, |index| index.saturating_mul(PAGE_SIZE));
        let mut remaining_count = page_index.map_or(usize::MAX, |_| PAGE_SIZE);
        let mut blocks = Vec::new();
        for group in &self.groups {
            let shown_nodes = group.tiles.iter().skip(skipped_count).take(remaining_count);
            let tiles: Vec<Tile> = shown_nodes
                .map(|nodes| Tile::new(nodes.clone(), self.scene))
                .collect();
            skipped_count = skipped_count.saturating_sub(group.tiles.len());
            remaining_count -= tiles.len();
            if !tiles.is_empty() {
                blocks.push(self.draw_group(group, &tiles, width));
            }
        }
        let groups = Block::flow_from_top(
            blocks,
            width,
            Spacing {
                x: GROUP_GAP,
                y: GROUP_GAP,
            },
        );
        let description = format!("The cluster: {}", format_count(self.node_count, "node"));
        Block::stack(vec![self.draw_legend(width), groups], GROUP_GAP)
            .grow(width, 0)
            .into_svg(&description)
    }

    fn draw_group(&self, group: &TileGroup, tiles: &[Tile], width: i32) -> Block {
        let width = width - 2 * GROUP_PADDING.x;
        let name_widths = tiles
            .iter()
            .map(|tile| TextStyle::Bold.measure(&tile.hostlist));
        let min_tile_width = (name_widths.max().unwrap_or(0) + BADGES_WIDTH + 2 * TILE_PADDING.x)
            .clamp(MIN_TILE_WIDTH, MAX_TILE_WIDTH);
        let column_count = (width + TILE_GAP.x) / (min_tile_width + TILE_GAP.x);
        let tile_width = (width + TILE_GAP.x) / column_count - TILE_GAP.x;
        let mut blocks = Vec::new();
        for row in tiles.chunks(column_count as usize) {
            let contents: Vec<Block> = row
                .iter()
                .map(|tile| tile.draw_content(tile_width, self.scene))
                .collect();
            let height = contents
                .iter()
                .map(|content| content.height)
                .max()
                .unwrap_or(0);
            for (tile, content) in row.iter().zip(contents) {
                blocks.push(tile.draw(content.grow(0, height), self.scene));
            }
        }
        let grid = Block::flow(blocks, width, TILE_GAP);
        let heading = vec![
            Block::text(TextStyle::Bold, &group.title, width),
            Block::text(TextStyle::Faint, &group.summary, width),
        ];
        let heading = Block::flow(heading, grid.width, Spacing { x: 10, y: 0 });
        Block::stack(vec![heading, grid], 4).frame("node-group", GROUP_PADDING, 8)
    }

    fn draw_legend(&self, width: i32) -> Block {
        let mut legend = Legend::new(width);
        let draw_swatch = |class: &str| SvgElement::rect(class, SWATCH, 1);
        legend.add_entry("gpu-swatch", draw_swatch("track"), "free GPU");
        legend.add_entry("", draw_swatch("used"), "in use");
        if (self.scene.timeline)
            .survey_stranded_gpus(self.scene.analysis)
            .gpu_count
            > 0
        {
            legend.add_entry("gpu-swatch stranded", draw_swatch("track"), "stranded");
        }
        for (index, outcome) in self.scene.outcomes.into_iter().enumerate() {
            if outcome.is_some_and(|outcome| !outcome.list_known_allocations().is_empty()) {
                let swatch = draw_swatch(&format!("mark {}", REQUEST_CLASSES[index]));
                legend.add_entry("", swatch, &format!("request {}", REQUEST_LABELS[index]));
            }
        }
        legend.add_frame("failed", "out of service");
        legend.draw(self.scene.analysis.cluster.release)
    }
}

/// Counts the nodes of `folds`, and their GPUs that are in service and that no job holds. None counts
/// as free in a cluster that can run no job.
fn format_summary(folds: &[Vec<NodeId>], scene: &MapScene) -> String {
    let state = scene.timeline.state();
    let mut node_count = 0;
    let mut gpu_count = 0;
    let mut free_gpu_count = 0;
    let mut stranded_gpu_count = 0;
    for nodes in folds {
        let node = scene.analysis.cluster.node(nodes[0]);
        let gpus = (0..node.class.registration.gpus().len() as u32).map(GpuIndex);
        node_count += nodes.len();
        gpu_count += nodes.len() * gpus.clone().count();
        if state.is_up(nodes[0]) {
            let usage = state.node_usage(nodes[0]);
            let drained_gpus = usage.drained().list_gpus(node);
            let free_gpus =
                gpus.filter(|&gpu| !usage.is_gpu_in_use(node, gpu) && !drained_gpus.contains(gpu));
            let stranded_count = scene.find_stranded_gpus(nodes[0]).map_or(0, IdSet::len);
            free_gpu_count += nodes.len() * (free_gpus.count() - stranded_count);
            stranded_gpu_count += nodes.len() * stranded_count;
        }
    }
    let nodes = format_count(node_count, "node");
    if gpu_count == 0 {
        return nodes;
    }
    if check_schedulable(scene.analysis).is_err() {
        return format!("{nodes} · {}", format_count(gpu_count, "GPU"));
    }
    let gpus = format_count(gpu_count, "GPU");
    match stranded_gpu_count {
        0 => format!("{nodes} · {free_gpu_count} of {gpus} free"),
        count => format!("{nodes} · {free_gpu_count} of {gpus} free, {count} stranded"),
    }
}
