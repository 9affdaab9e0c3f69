use gresmap_base::ConfigFinding;
use gresmap_slurm::ReleaseFeatures;
use gresmap_slurm::config::LinkList;

use super::fix_plans::list_detected_gpus;
use crate::lint::context::NodeContext;
use crate::lint::gpu_editor::GpuEditor;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// The `Links=` rows do not make a sound matrix.
    ///
    /// Each row needs a column for every GPU, in Slurm's order, with -1 in its own, and two GPUs must agree on the link
    /// between them. Slurm checks none of that. A -1 in another GPU's column makes it pass that GPU over: up to 25.05
    /// `--gres=gpu:4` then starts with three GPUs, and on 25.11 and 26.05 it never starts. On 26.11 it only ranks
    /// the GPUs wrongly.
    ///
    /// The fix writes the hardware's links. Without hardware it reverses reversed rows, or removes the links.
    RULE = "links-misplaced", Warning;
}

/// An error in the row of the GPU with Slurm's index `row_index`.
#[derive(Debug, thiserror::Error)]
enum LinkMatrixError {
    #[error("GPU IDX {row_index} has its -1 in the column of IDX {self_index}.")]
    MisplacedSelf { row_index: usize, self_index: usize },
    #[error("GPU IDX {row_index} has {column_count} columns of links for {gpu_count} GPUs.")]
    WrongColumnCount {
        row_index: usize,
        column_count: usize,
        gpu_count: usize,
    },
    #[error("GPUs IDX {row_index} and {other_index} disagree on the link between them.")]
    Asymmetric {
        row_index: usize,
        other_index: usize,
    },
}

impl LinkMatrixError {
    /// A sentence with a leading space, or nothing.
    fn describe_effect(&self, features: &ReleaseFeatures) -> &'static str {
        match self {
            Self::MisplacedSelf { .. } if features.ranks_most_linked_first => {
                " Jobs can then get GPUs that are not linked."
            }
            Self::MisplacedSelf { .. } => {
                " Jobs can then start with fewer GPUs than they ask for, or never start."
            }
            _ => "",
        }
    }

    fn row_index(&self) -> usize {
        match *self {
            Self::MisplacedSelf { row_index, .. }
            | Self::WrongColumnCount { row_index, .. }
            | Self::Asymmetric { row_index, .. } => row_index,
        }
    }
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    if !context.is_explicit() {
        return check_detected_links(context);
    }
    let editor = GpuEditor::new(context);
    let error = validate_configured_links(&editor).err()?;
    let gpu = &editor.gpus[editor.compute_slurm_order()[error.row_index()]];
    let effect = error.describe_effect(context.cluster.release.features());
    let finding = RULE
        .create_finding(format!("In Slurm's order, {error}{effect}"))
        .with_span(context.find_key_span(gpu, &["Links", "Link"]));
    Some(report_wrong_links(context, finding))
}

fn check_detected_links(context: &NodeContext) -> Option<Violation> {
    if context.cluster.release.features().orders_detected_by_links {
        return None;
    }
    let gpus = context.class.registration.gpus();
    let rows: Vec<Option<&LinkList>> = gpus.iter().map(|gpu| gpu.links.as_ref()).collect();
    let error = validate_matrix(&rows).err()?;
    let effect = error.describe_effect(context.cluster.release.features());
    let message = format!(
        "AutoDetect sorts the GPUs by file but leaves their links in PCI order, so {error}{effect} \
         It is fixed in 21.08. Until then, list the GPUs in gres.conf."
    );
    let finding = RULE
        .create_finding(message)
        .with_span(context.find_autodetect_span());
    let Some(inventory) = context.inventory_with_files() else {
        return Some(Violation::without_plan(finding));
    };
    let plan = list_detected_gpus(context, inventory).mark_release_specific();
    Some(Violation::new(
        finding,
        "Turn AutoDetect off, and list the GPUs",
        plan,
    ))
}

fn validate_configured_links(editor: &GpuEditor) -> Result<(), LinkMatrixError> {
    let order = editor.compute_slurm_order();
    let rows: Vec<Option<&LinkList>> = order
        .iter()
        .map(|&index| editor.gpus[index].links.as_ref())
        .collect();
    validate_matrix(&rows)
}

/// `rows` has the links of each GPU, in Slurm's order.
fn validate_matrix(rows: &[Option<&LinkList>]) -> Result<(), LinkMatrixError> {
    for (row_index, row) in rows.iter().enumerate() {
        let Some(row) = row else {
            continue;
        };
        let self_index = row.find_self_index();
        if let Some(self_index) = self_index
            && self_index != row_index
        {
            return Err(LinkMatrixError::MisplacedSelf {
                row_index,
                self_index,
            });
        }
        if self_index.is_none() || row.column_count() != rows.len() {
            return Err(LinkMatrixError::WrongColumnCount {
                row_index,
                column_count: row.column_count(),
                gpu_count: rows.len(),
            });
        }
        for (other_index, other_row) in rows.iter().enumerate() {
            let mirrored_column = other_row.and_then(|other_row| other_row.column(row_index));
            if mirrored_column.is_some() && mirrored_column != row.column(other_index) {
                return Err(LinkMatrixError::Asymmetric {
                    row_index,
                    other_index,
                });
            }
        }
    }
    Ok(())
}

/// Gives `finding` the best fix for the links that the input allows.
pub(super) fn report_wrong_links(context: &NodeContext, finding: ConfigFinding) -> Violation {
    let mut editor = GpuEditor::new(context);
    editor.update_links();
    if editor.gpus.iter().any(|gpu| gpu.links.is_some()) {
        Violation::new(
            finding,
            "Write the hardware's links",
            editor.plan_line_edits(),
        )
    } else if let Some(editor) = try_repair(context, LinkList::without_empty_columns) {
        Violation::new(
            finding,
            "Remove the empty columns",
            editor.plan_line_edits(),
        )
    } else if let Some(editor) = try_repair(context, LinkList::to_reversed) {
        Violation::new(finding, "Reverse each row", editor.plan_line_edits())
    } else {
        Violation::new(finding, "Remove the links", editor.plan_line_edits())
    }
}

/// Applies `repair` to each row, and returns the result if it is a change and a valid matrix.
fn try_repair<'a>(
    context: &'a NodeContext<'a>,
    repair: fn(&LinkList) -> LinkList,
) -> Option<GpuEditor<'a>> {
    let mut editor = GpuEditor::new(context);
    for gpu in &mut editor.gpus {
        gpu.links = gpu.links.as_ref().map(repair);
    }
    let is_repaired = editor.gpus != context.gpus && validate_configured_links(&editor).is_ok();
    is_repaired.then_some(editor)
}
