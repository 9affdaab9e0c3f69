//! Assembles the lines of all targets into the generated files.

use gresmap_slurm::config::SlurmConf;
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::syntax::quote_value;
use gresmap_slurm::{Release, hostlist};
use rustc_hash::FxHashSet;

use super::additions::ClusterAdditions;
use super::autodetect::{AutoDetectBlocker, find_autodetect_blocker};
use super::confinement::format_cgroup_conf;
use super::gres_lines::build_gres_lines;
use super::line::{GeneratedLine, LineBlock, merge_equal_blocks};
use super::node_line::build_node_lines;
use super::node_values::NodeValues;
use super::options::{GeneratorOptions, GresConfStyle};
use super::plan::{GenerationPlan, build_plans};
use super::planned::select_cluster_sockets;
use super::preserved_lines::{LineFilter, PreservedLines};
use super::setting::SettingList;
use super::settings::list_required_settings;
use super::target::{ExistingFiles, GenerationTarget};

/// The first line of the generated slurm.conf, which is not a whole file.
pub const SLURM_CONF_HEADER: &str =
    "# Merge these lines into slurm.conf. A NodeName line replaces the one for the same nodes.\n";

/// The generated files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GeneratedConfig {
    pub gres_conf: String,
    /// The lines of slurm.conf that `gres_conf` needs. They depend on no other file.
    pub slurm_conf: String,
    /// gres.conf, every line to merge into slurm.conf, cgroup.conf, and any topology file.
    pub files: Vec<GeneratedFile>,
    /// False if the input does not determine every value. A comment in the files then names the
    /// missing value and the command that prints it.
    pub is_complete: bool,
    /// One sentence that names the simplest correct style for this hardware and release.
    pub recommendation: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GeneratedFile {
    pub kind: ConfigKind,
    pub text: String,
}

/// The generated files, and their values as data.
pub(crate) struct Generation {
    pub config: GeneratedConfig,
    pub required_settings: SettingList,
    pub additions: ClusterAdditions,
    /// One for each target.
    pub nodes: Vec<NodeValues>,
}

/// The parts of the generated files that define the nodes and their devices.
pub(crate) struct GeneratedDefinitions {
    /// The complete `NodeName=` lines of slurm.conf and any setting that their sockets need, without
    /// line breaks.
    pub node_lines: Vec<String>,
    /// `None` if the input does not determine every value.
    pub gres_conf: Option<String>,
}

/// Generates every file. The lines of the existing gres.conf that are not regenerated are preserved.
pub(crate) fn generate_for_targets(
    targets: &[GenerationTarget],
    files: &ExistingFiles,
    release: Release,
    options: &GeneratorOptions,
) -> Generation {
    let slurm_conf = files.slurm_conf;
    let mut options = *options;
    let unsupported_names = options.remove_unsupported(release);
    let options = &select_cluster_sockets(targets, slurm_conf, release, options);
    let mut plans = build_plans(targets, slurm_conf, release, options);
    let mut gres_blocks = Vec::new();
    let mut is_complete = unsupported_names.is_empty();
    let mut first_blocker = None;
    let mut nodes = Vec::new();
    for plan in &mut plans {
        let blocker = find_autodetect_blocker(plan, files, options);
        first_blocker = first_blocker.or(blocker);
        let needs_files =
            blocker.is_some() || plan.select_style(options) != GresConfStyle::AutoDetect;
        let lacks_files =
            needs_files && !plan.inventory.has_all_files() && !plan.existing.gpus.is_empty();
        if lacks_files || plan.target.machine.has_invalid_mig_plan {
            plan.keep_existing_gpus();
        }
        nodes.push(NodeValues::new(plan, blocker, options));
        let gres_lines = build_gres_lines(plan, blocker, options);
        is_complete &= gres_lines.is_complete;
        gres_blocks.push(LineBlock::new(&plan.target.node_names, gres_lines.lines));
    }

    let preserved = collect_preserved_lines(&plans, files, options);
    // A line without `NodeName=` applies to every node, which is correct only if there is one.
    let omits_node_names = matches!(targets, [target] if !target.is_named)
        && slurm_conf.node_count() < 2
        && preserved.lines.is_empty();
    let mut gres_conf = format_gres_conf(gres_blocks, release, omits_node_names);
    for name in unsupported_names {
        gres_conf +=
            &format!("\n# INCOMPLETE: {name} is left out, because Slurm {release} lacks it.\n");
    }
    if let Some(comment) = describe_undetected_nodes(&preserved, slurm_conf) {
        is_complete = false;
        gres_conf += &format!("\n{}\n", comment.format_with_prefix(""));
    }
    if !preserved.lines.is_empty() {
        gres_conf +=
            "\n# Kept from your gres.conf: other GRES, and nodes whose GPUs were not pasted.\n";
        gres_conf.extend(preserved.lines);
    }

    let required_settings = list_required_settings(slurm_conf, &plans, options);
    let additions = ClusterAdditions::new(targets, &plans, files, options);
    let first_lines =
        SLURM_CONF_HEADER.to_owned() + &required_settings.format_lines(files.has_cluster);
    let mut node_lines = String::new();
    for block in build_node_blocks(&plans) {
        block.write_lines(&mut node_lines, &block.format_node_name_prefix());
    }
    let all_lines = format!(
        "{first_lines}{}{node_lines}{}",
        additions.slurm_settings.format_lines(files.has_cluster),
        additions
            .partition_line
            .as_ref()
            .map_or_default(|line| format!("{line}\n"))
    );
    let config = GeneratedConfig {
        files: list_files(gres_conf.clone(), all_lines, &additions, files),
        gres_conf,
        slurm_conf: first_lines + &node_lines,
        is_complete: is_complete && additions.is_complete(),
        recommendation: format_recommendation(&plans, first_blocker, release),
    };
    Generation {
        config,
        required_settings,
        additions,
        nodes,
    }
}

fn list_files(
    gres_conf: String,
    slurm_conf: String,
    additions: &ClusterAdditions,
    existing: &ExistingFiles,
) -> Vec<GeneratedFile> {
    let mut files = vec![
        GeneratedFile {
            kind: ConfigKind::Gres,
            text: gres_conf,
        },
        GeneratedFile {
            kind: ConfigKind::Slurm,
            text: slurm_conf,
        },
        format_cgroup_conf(
            &additions.cgroup_settings,
            existing.slurm_conf,
            existing.has_cluster,
        ),
    ];
    files.extend(additions.topology_file.clone());
    files
}

/// Generates the node lines and gres.conf of named `targets`, with the default options.
///
/// This runs at every edit. The default style is explicit, so it skips the trial registration
/// with AutoDetect, which is the slowest step of [`generate_for_targets`]. Planned machines get
/// AutoDetect without that trial.
pub(crate) fn generate_default_definitions(
    targets: &[GenerationTarget],
    slurm_conf: &SlurmConf,
    release: Release,
) -> GeneratedDefinitions {
    let options = select_cluster_sockets(targets, slurm_conf, release, GeneratorOptions::default());
    let plans = build_plans(targets, slurm_conf, release, &options);
    let mut gres_blocks = Vec::new();
    let mut is_complete = true;
    for plan in &plans {
        let gres_lines = build_gres_lines(plan, None, &options);
        // On real hardware, only the trial shows whether AutoDetect can describe planned slices.
        let needs_trial = plan.target.machine.needs_partitioning() && !plan.target.is_planned();
        is_complete &= gres_lines.is_complete && !needs_trial;
        gres_blocks.push(LineBlock::new(&plan.target.node_names, gres_lines.lines));
    }

    let mut node_lines = Vec::new();
    if let Some(unit) = options.socket_unit {
        let parameters = unit.format_slurmd_parameters(slurm_conf);
        node_lines.push(format!("SlurmdParameters={}", quote_value(&parameters)));
    }
    for block in build_node_blocks(&plans) {
        if let Some(line @ GeneratedLine::Setting(_)) = block.lines.last() {
            node_lines.push(line.format_with_prefix(&block.format_node_name_prefix()));
        }
    }
    GeneratedDefinitions {
        node_lines,
        gres_conf: is_complete.then(|| format_gres_conf(gres_blocks, release, false)),
    }
}

fn collect_preserved_lines(
    plans: &[GenerationPlan],
    files: &ExistingFiles,
    options: &GeneratorOptions,
) -> PreservedLines {
    let Some(gres_conf) = files.gres_conf else {
        return PreservedLines::default();
    };
    let collect_nodes = |needs_mig_plan: bool| -> FxHashSet<&str> {
        plans
            .iter()
            .filter(|plan| !plan.devices.is_empty() && !plan.keeps_existing_gpus)
            .filter(|plan| !needs_mig_plan || plan.target.machine.has_planned_modes())
            .flat_map(|plan| &plan.target.node_names)
            .map(String::as_str)
            .collect()
    };
    let filter = LineFilter {
        slurm_conf: files.slurm_conf,
        regenerated_nodes: collect_nodes(false),
        mig_planned_nodes: collect_nodes(true),
        cloud_nodes: &files.cloud_nodes,
        replaces_shared_gres: options.shared_gres.is_some(),
    };
    filter.collect_lines(gres_conf)
}

/// Returns `None` unless a cloud node with GPUs loses its `AutoDetect=`, and gets no lines instead.
fn describe_undetected_nodes(
    preserved: &PreservedLines,
    slurm_conf: &SlurmConf,
) -> Option<GeneratedLine> {
    let has_gpus = |name: &&String| {
        let node = slurm_conf.node_index(name);
        node.is_some_and(|node| slurm_conf.node_definition(node).gres_count("gpu") > 0)
    };
    let nodes = hostlist::compress(preserved.undetected_nodes.iter().filter(has_gpus));
    (!nodes.is_empty()).then(|| {
        GeneratedLine::comment(format!(
            "INCOMPLETE: AutoDetect is removed for {nodes}, because {}. Paste their hardware to \
             get explicit lines.",
            AutoDetectBlocker::CloudNode
        ))
    })
}

fn format_gres_conf(blocks: Vec<LineBlock>, release: Release, omits_node_names: bool) -> String {
    let mut text =
        format!("# gres.conf for Slurm {release}. Put it beside slurm.conf on every node.\n");
    for block in merge_equal_blocks(blocks) {
        text.push('\n');
        if omits_node_names {
            block.write_lines(&mut text, "");
        } else {
            block.write_lines(&mut text, &block.format_node_name_prefix());
        }
    }
    text
}

/// The distinct node lines of slurm.conf. Each block has comments, and then one node line.
fn build_node_blocks<'a>(plans: &[GenerationPlan<'a>]) -> Vec<LineBlock<'a>> {
    let mut blocks = Vec::new();
    for plan in plans {
        let target = plan.target;
        if target.equivalent_definitions.is_empty() {
            let lines = build_node_lines(plan, target.definition, &target.node_names);
            blocks.push(LineBlock::new(&target.node_names, lines));
        }
        for group in &target.equivalent_definitions {
            let lines = build_node_lines(plan, Some(group.definition), &group.node_names);
            blocks.push(LineBlock::new(&group.node_names, lines));
        }
    }
    merge_equal_blocks(blocks)
}

fn format_recommendation(
    plans: &[GenerationPlan],
    blocker: Option<AutoDetectBlocker>,
    release: Release,
) -> String {
    if plans
        .iter()
        .any(|plan| plan.target.machine.has_invalid_mig_plan)
    {
        return "No style can be recommended until the MIG plan is corrected.".to_owned();
    }
    if plans.iter().any(|plan| plan.keeps_existing_gpus) {
        return "No style can be recommended until the output shows every GPU.".to_owned();
    }
    match blocker {
        Some(blocker) if plans.iter().all(|plan| plan.target.is_planned()) => {
            format!("A planned machine needs AutoDetect, which cannot be used, because {blocker}.")
        }
        Some(blocker) => {
            format!("Write the devices out: AutoDetect would not be right here, because {blocker}.")
        }
        None => format!(
            "AutoDetect is right for this hardware on Slurm {release}, and is the simplest. It \
             needs a slurmd with the vendor's library."
        ),
    }
}
