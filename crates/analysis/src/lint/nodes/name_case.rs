use crate::lint::context::NodeContext;
use crate::lint::gpu_editor::GpuEditor;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// gres.conf spells `gpu` in another letter case.
    ///
    /// slurmd accepts `Name=GPU` and reports it as written, and slurmctld then finds no `gpu`. The fix writes `gpu`.
    RULE = "name-case", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let mut names = context
        .gpu_lines
        .iter()
        .filter_map(|indexed| indexed.line.name());
    let name = names.find(|name| &*name.value != "gpu")?;
    let message = format!("slurmctld does not take `{name}` for `gpu`.");
    let finding = RULE.create_finding(message).with_span(name.span);
    let plan = GpuEditor::new(context).plan_line_edits();
    Some(Violation::new(finding, "Write `Name=gpu`", plan))
}
