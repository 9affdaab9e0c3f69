//! Draws the tile of one node, or of several equal ones.

use gresmap_slurm::{GpuIndex, Node, NodeId};

use crate::map::marks::{Meter, draw_badges, format_memory_size};
use crate::map::overlay::{AllocationOverlay, ResourceSet};
use crate::map::registered_gpus::find_share_capacity;
use crate::map::scene::MapScene;
use crate::map::svg::block::{Block, Spacing};
use crate::map::svg::text::TextStyle;

pub(super) const TILE_PADDING: Spacing = Spacing { x: 5, y: 4 };
/// The width of the two badges.
pub(super) const BADGES_WIDTH: i32 = 32;
const GPU_CELL_HEIGHT: i32 = 12;
const GPU_CELL_GAP: Spacing = Spacing { x: 2, y: 2 };
const MIN_GPU_COLUMN_COUNT: usize = 4;
const MAX_GPU_COLUMN_COUNT: usize = 8;
/// Further GPUs are only counted.
const MAX_GPU_CELLS: usize = 64;
const METER_LABEL_WIDTH: i32 = 30;
const METER_HEIGHT: i32 = 8;

/// One node, or several that are in the same state.
pub(super) struct Tile {
    nodes: Vec<NodeId>,
    pub hostlist: String,
    overlay: AllocationOverlay,
}

impl Tile {
    /// `nodes` must not be empty.
    pub fn new(nodes: Vec<NodeId>, scene: &MapScene) -> Self {
        let mut overlay = scene.build_overlay(nodes[0]);
        if nodes.len() > 1 {
            // The other nodes may have other jobs.
            overlay.jobs.clear();
        }
        Self {
            hostlist: scene
                .analysis
                .cluster
                .format_hostlist(nodes.iter().copied()),
            nodes,
            overlay,
        }
    }

    /// Draws what is inside a tile of `tile_width`.
    pub fn draw_content(&self, tile_width: i32, scene: &MapScene) -> Block {
        let node = scene.analysis.cluster.node(self.nodes[0]);
        let width = tile_width - 2 * TILE_PADDING.x;
        let badges = Block::row(
            draw_badges(&self.overlay, &|resources| !resources.cores.is_empty()),
            2,
        );
        let name_width = width - badges.width;
        let name = Block::text(
            TextStyle::Bold,
            &self.format_name(name_width, scene),
            name_width,
        );
        let mut lines = vec![Block::row(vec![name.grow(name_width, 0), badges], 0)];
        if self.nodes.len() > 1 {
            lines.push(Block::text(
                TextStyle::Plain,
                &format!("{} nodes", self.nodes.len()),
                width,
            ));
        }
        if let Some(state) = &self.overlay.outage_state {
            lines.push(Block::text(TextStyle::Alert, state, width));
        }
        lines.push(self.draw_gpus(node, width));
        let mut meters = vec![draw_labeled_meter("CPU", &self.measure_cores(node), width)];
        meters.extend(
            self.measure_memory(node)
                .map(|meter| draw_labeled_meter("Mem", &meter, width)),
        );
        lines.push(Block::stack(meters, 0));
        Block::stack(lines, 2).grow(width, 0)
    }

    /// Returns the host list if it fits `width`, and otherwise the name of the first node.
    fn format_name(&self, width: i32, scene: &MapScene) -> String {
        let name = TextStyle::Bold.shorten(&self.hostlist, width);
        if name == self.hostlist || self.nodes.len() == 1 {
            return name;
        }
        let first_name = scene.analysis.cluster.node(self.nodes[0]).name;
        TextStyle::Bold.shorten(&format!("{first_name}, …"), width)
    }

    /// Frames `content`. The page reads `data-node` of one node, and `data-nodes` of several.
    pub fn draw(&self, content: Block, scene: &MapScene) -> Block {
        let is_folded = self.nodes.len() > 1;
        let mut class = if is_folded { "tile folded" } else { "tile" }.to_owned();
        if self.overlay.outage_state.is_some() {
            class += " failed";
        }
        content
            .frame(&class, TILE_PADDING, 5)
            .with_tooltip(self.format_tooltip(scene.analysis.cluster.node(self.nodes[0])))
            .with_attribute(
                if is_folded { "data-nodes" } else { "data-node" },
                &self.hostlist,
            )
    }

    fn measure_cores(&self, node: Node) -> Meter {
        let core_count = node.class.registration.shape.core_count() as usize;
        let usable_count = core_count.saturating_sub(node.definition.reserved_cores.len());
        Meter::new(usable_count as u64, &self.overlay, &|resources| {
            resources.cores.len() as u64
        })
    }

    /// Returns `None` for a node without `RealMemory=`, which has 1 MB.
    fn measure_memory(&self, node: Node) -> Option<Meter> {
        let usable_mb = node
            .definition
            .memory_mb
            .saturating_sub(node.definition.reserved_memory_mb);
        (usable_mb > 1)
            .then(|| Meter::new(usable_mb, &self.overlay, &|resources| resources.memory_mb))
    }

    fn draw_gpus(&self, node: Node, width: i32) -> Block {
        let gpu_count = node.class.registration.gpus().len();
        let column_count = gpu_count.clamp(MIN_GPU_COLUMN_COUNT, MAX_GPU_COLUMN_COUNT) as i32;
        let cell_width = (width + GPU_CELL_GAP.x) / column_count - GPU_CELL_GAP.x;
        let gpus = (0..gpu_count.min(MAX_GPU_CELLS) as u32).map(GpuIndex);
        let mut cells: Vec<Block> = gpus
            .map(|gpu| self.draw_gpu(gpu, node, cell_width))
            .collect();
        if gpu_count > MAX_GPU_CELLS {
            cells.push(Block::text(
                TextStyle::Faint,
                &format!("{} more", gpu_count - MAX_GPU_CELLS),
                width,
            ));
        }
        Block::flow(cells, width, GPU_CELL_GAP)
    }

    /// The cell is a meter, which shards or MPS shares fill in part.
    fn draw_gpu(&self, gpu: GpuIndex, node: Node, width: i32) -> Block {
        let overlay = &self.overlay;
        let capacity = find_share_capacity(node.class, gpu).map_or(1, |shares| shares.count);
        let get_amount = |resources: &ResourceSet| {
            if resources.has_whole_gpu(gpu, capacity) {
                capacity
            } else {
                resources.count_shares(gpu)
            }
        };
        let has_failed = overlay.lost_gpus.contains(gpu) || overlay.drained_gpus.contains(gpu);
        let class = if has_failed {
            "gpu-cell failed"
        } else if overlay.stranded_gpus.contains(gpu) {
            "gpu-cell stranded"
        } else {
            "gpu-cell"
        };
        let cell = Meter::new(capacity, overlay, &get_amount).draw(class, width, GPU_CELL_HEIGHT);
        match overlay.format_holders(&|resources| resources.gpus.contains(gpu)) {
            Some(holders) => cell.with_tooltip(format!("{}, IDX {gpu}: {holders}", self.hostlist)),
            None => cell,
        }
    }

    fn format_tooltip(&self, node: Node) -> String {
        let mut lines = vec![self.hostlist.clone()];
        lines.extend(self.overlay.outage_state.clone());
        lines.extend(node.class.registration.gres_text());
        let gpu_count = node.class.registration.gpus().len() as u64;
        let gpus = Meter::new(gpu_count, &self.overlay, &|resources| {
            resources.gpus.len() as u64
        });
        let mut add_line = |name, meter: &Meter, format_amount: fn(u64) -> String| {
            let mut phrases = vec![format_amount(meter.capacity)];
            phrases.extend(meter.list_amounts(format_amount));
            lines.push(format!("{name}: {}", phrases.join(", ")));
        };
        if gpu_count > 0 {
            add_line("GPUs", &gpus, |count| count.to_string());
        }
        add_line("Cores", &self.measure_cores(node), |count| {
            count.to_string()
        });
        if let Some(meter) = self.measure_memory(node) {
            add_line("Memory", &meter, format_memory_size);
        }
        if !self.overlay.stranded_gpus.is_empty() {
            lines.push(format!("Stranded: IDX {}", self.overlay.stranded_gpus));
        }
        lines.join("\n")
    }
}

fn draw_labeled_meter(label: &str, meter: &Meter, width: i32) -> Block {
    let blocks = vec![
        Block::text(TextStyle::Faint, label, width).grow(METER_LABEL_WIDTH, 0),
        meter.draw("meter", width - METER_LABEL_WIDTH, METER_HEIGHT),
    ];
    Block::row(blocks, 0)
}
