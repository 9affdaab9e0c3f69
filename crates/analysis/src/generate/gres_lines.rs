//! The lines of gres.conf for one target, in the selected style.

use gresmap_base::format_count;
use gresmap_slurm::config::GresItem;
use gresmap_slurm::syntax::quote_value;
use gresmap_slurm::{AutodetectMode, hostlist};

use super::autodetect::{AutoDetectBlocker, select_autodetect_mode};
use super::device_lines::DeviceLineBuilder;
use super::flags::GresFlags;
use super::line::GeneratedLine;
use super::nics::{NIC_GRES, build_nic_lines};
use super::notes::describe_gpu_changes;
use super::options::{GeneratorOptions, GresConfStyle, NamedOption};
use super::plan::GenerationPlan;
use super::planned_modes::build_planned_lines;
use super::uuid_warning::describe_uuid_warning;

pub(super) const INVALID_MIG_PLAN_REASON: &str =
    "the MIG plan has an error, so the GPUs are not known. Correct what `bad-mig-plan` reports.";

pub(super) struct GresLines {
    pub lines: Vec<GeneratedLine>,
    /// False if the input does not determine the CPU shape, or a value of these lines.
    pub is_complete: bool,
}

/// The lines of one GRES other than the GPUs.
pub(super) struct OtherGresLines {
    pub name: String,
    pub lines: Vec<GeneratedLine>,
    pub has_device_files: bool,
    /// False if the node line would be wrong without one of the incomplete `lines`.
    pub is_complete: bool,
}

/// Returns no lines for a target without GPUs. The explicit style ignores `blocker`.
pub(super) fn build_gres_lines(
    plan: &GenerationPlan,
    blocker: Option<AutoDetectBlocker>,
    options: &GeneratorOptions,
) -> GresLines {
    let mut output = GresLines {
        lines: Vec::new(),
        is_complete: plan.shape.is_some(),
    };
    if plan.keeps_existing_gpus {
        output.push_undetermined_gpus(plan);
        return output;
    }
    if plan.devices.is_empty() {
        return output;
    }
    output.push_header(plan);
    output.lines.extend(describe_gpu_changes(plan));
    if plan.target.is_planned() {
        output.push_comment(
            "These nodes are planned. Their minor numbers are not known, so no File= can be written.",
        );
    }
    let style = plan.select_style(options);
    if style == GresConfStyle::Explicit {
        output.push_devices(&DeviceLineBuilder::without_autodetect(plan));
    } else if let Some(blocker) = blocker {
        output.push_comment(format!("AutoDetect is not used, because {blocker}."));
        output.push_devices(&DeviceLineBuilder::without_autodetect(plan));
    } else if style == GresConfStyle::ExplicitWithAutoDetect {
        output.push_autodetect(select_autodetect_mode(plan));
        output.push_comment(
            "If a GPU's file or cores ever differ from its line, slurmd drops it and the node \
             drains.",
        );
        output.push_devices(&DeviceLineBuilder::with_autodetect(plan));
    } else {
        output.push_autodetect(select_autodetect_mode(plan));
        output.push_existing_flags(plan);
    }
    if style != GresConfStyle::Explicit && blocker.is_none() {
        output.lines.extend(describe_uuid_warning(plan, options));
    }
    for gres in list_other_gres_lines(plan, options) {
        output.is_complete &= gres.is_complete;
        output.lines.extend(gres.lines);
    }
    output
}

/// The lines of each GRES beside the GPUs that `options` request.
pub(super) fn list_other_gres_lines(
    plan: &GenerationPlan,
    options: &GeneratorOptions,
) -> Vec<OtherGresLines> {
    let mut items = Vec::new();
    if plan.devices.is_empty() {
        return items;
    }
    if plan.target.machine.has_planned_modes() {
        let lines = build_planned_lines(plan, options);
        items.push(OtherGresLines {
            name: "shard".to_owned(),
            is_complete: !lines.iter().any(GeneratedLine::is_incomplete),
            lines,
            has_device_files: false,
        });
    } else if let Some((shared_gres, _)) = options.shared_gres
        && let Some(item) = plan
            .gres
            .iter()
            .find(|item| item.name == shared_gres.keyword())
    {
        let flags = GresFlags::from_lines(plan.target.gres_lines.iter().copied(), &item.name);
        items.push(OtherGresLines {
            name: item.name.clone(),
            lines: vec![
                GeneratedLine::comment("slurmd spreads these evenly over the GPUs."),
                build_count_line(item, &flags),
            ],
            has_device_files: false,
            is_complete: true,
        });
    }
    if options.writes_nics {
        items.push(OtherGresLines {
            name: NIC_GRES.to_owned(),
            lines: build_nic_lines(plan),
            has_device_files: plan.target.machine.list_nic_files().is_some(),
            is_complete: true,
        });
    }
    items
}

fn build_count_line(item: &GresItem, flags: &GresFlags) -> GeneratedLine {
    let mut text = format!("Name={}", item.name);
    if let Some(gres_type) = &item.gres_type {
        text += &format!(" Type={}", quote_value(gres_type));
    }
    text += &format!(" Count={}", item.count);
    if let Some(flags) = flags.format_value() {
        text += &format!(" Flags={}", quote_value(&flags));
    }
    GeneratedLine::Setting(text)
}

impl GresLines {
    fn push_comment(&mut self, text: impl Into<String>) {
        self.lines.push(GeneratedLine::comment(text));
    }

    fn push_setting(&mut self, text: String) {
        self.lines.push(GeneratedLine::Setting(text));
    }

    fn mark_incomplete(&mut self, reason: &str) {
        self.is_complete = false;
        self.push_comment(format!("INCOMPLETE: {reason}"));
    }

    /// Adds the reason why the GPUs are unknown, and those that the output shows as comments.
    fn push_undetermined_gpus(&mut self, plan: &GenerationPlan) {
        self.is_complete = false;
        self.push_header(plan);
        if plan.target.machine.has_invalid_mig_plan {
            self.mark_incomplete(INVALID_MIG_PLAN_REASON);
        } else if !plan.devices.is_empty() {
            self.push_devices(&DeviceLineBuilder::without_autodetect(plan));
        }
        let nodes = hostlist::compress(&plan.target.node_names);
        self.push_comment(if plan.target.gres_lines.is_empty() {
            format!("No GPU line is in effect for {nodes}.")
        } else {
            format!("Your lines for {nodes} are kept below.")
        });
    }

    /// Adds a summary of the hardware, and warnings if its GPU list may be incomplete.
    fn push_header(&mut self, plan: &GenerationPlan) {
        let machine = plan.target.machine;
        if !machine.gpus.is_empty() {
            self.push_comment(format_hardware_summary(plan));
        }
        if let Some(finding) = machine.check_gpu_list() {
            let message = finding.message;
            let action = if plan.has_failed_tool() {
                "Repair the node, and run the commands again."
            } else {
                "Check that no GPU is missing below."
            };
            self.mark_incomplete(&format!("{message} {action}"));
        } else if plan.has_hidden_gpus() {
            self.mark_incomplete(&format!(
                "your files count {}, and the output, which looks truncated or taken inside a job, \
                 shows {}. Run the commands as root, outside any job.",
                format_count(plan.existing.count_gpus(), "GPU"),
                plan.devices.len()
            ));
        }
        let skipped_minors = machine.find_skipped_minors();
        if !skipped_minors.is_empty() {
            self.push_comment(format!(
                "CHECK: no GPU shown has minor number {skipped_minors}. If this output is from a \
                 job or container, GPUs are missing below."
            ));
        }
    }

    fn push_autodetect(&mut self, mode: AutodetectMode) {
        if mode == AutodetectMode::Nvidia {
            self.push_comment(
                "AutoDetect=nvidia is kept. It finds the files and cores without NVML, but no links.",
            );
        } else {
            let library = match mode {
                AutodetectMode::Full => "the vendor's library".to_owned(),
                AutodetectMode::OneApi => "oneAPI".to_owned(),
                _ => mode.as_str().to_ascii_uppercase(),
            };
            self.push_comment(
                "AutoDetect finds the files, cores and links, and each GPU's cores are whole sockets.",
            );
            self.push_comment(format!(
                "It needs a slurmd that was built with {library}: check with `slurmd -G`."
            ));
        }
        self.push_setting(format!("AutoDetect={mode}"));
    }

    /// Adds a line without files for each type, which gives the detected GPUs the existing flags.
    fn push_existing_flags(&mut self, plan: &GenerationPlan) {
        if plan.existing.gpu_flags.format_value().is_none() {
            return;
        }
        // Before 26.05, any `Flags=` replaces the environment flag that AutoDetect sets.
        let flags = plan.existing.gpu_flags.clone();
        let flags = flags.with_vendor_flag(plan.target.machine.vendor(), plan.release);
        self.push_comment("Flags= is kept from your gres.conf, and applies to the detected GPUs.");
        for item in plan.gres.iter().filter(|item| item.name == "gpu") {
            self.lines.push(build_count_line(item, &flags));
        }
    }

    fn push_devices(&mut self, builder: &DeviceLineBuilder) {
        for reason in builder.describe_missing_input() {
            self.mark_incomplete(&reason);
        }
        self.lines.extend(builder.build_lines());
    }
}

/// For example `4 x NVIDIA A100, 2 sockets of 32 cores`.
fn format_hardware_summary(plan: &GenerationPlan) -> String {
    let gpus = &plan.target.machine.gpus;
    let mut parts = Vec::new();
    for model_gpus in gpus.chunk_by(|left, right| left.name == right.name) {
        parts.push(match &model_gpus[0].name {
            Some(name) => format!("{} x {name}", model_gpus.len()),
            None => format_count(model_gpus.len(), "GPU"),
        });
    }
    if let Some(shape) = plan.shape {
        parts.push(format!(
            "{} of {}",
            format_count(shape.socket_count, "socket"),
            format_count(shape.cores_per_socket, "core")
        ));
    }
    parts.join(", ")
}
