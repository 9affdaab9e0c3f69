//! The findings, commands and files of a MIG plan.

use gresmap::mig::{self, GpuGroup, MIG_PLAN_FILE_NAME};
use gresmap::report;
use yew::prelude::*;

use crate::components::common::{CopyButton, DownloadButton, InlineMarkup, Listing, provide_text};
use crate::components::fix_button::FixButton;
use crate::components::page::Page;

const INCOMPLETE_WARNING: &str =
    "The files are not ready to use. The lines marked INCOMPLETE say what to paste or correct.";
const NO_COMMANDS_NOTE: &str = "These GPUs need no command: they have the planned slices already.";

/// The commands are those of the group at `group_index`. The files are for all `groups`.
pub fn render_outputs(groups: &[GpuGroup], group_index: usize, page: &Page) -> Html {
    let analysis = page.analysis();
    let plan = report::build_mig_plan(groups, analysis, &page.input().generator_options);
    html! {
        <>
            for finding in mig::list_plan_findings(analysis) {
                <div class="note warning stack" data-rule={finding.rule}>
                    <p><InlineMarkup text={finding.message.clone()} /></p>
                    for step in &finding.steps {
                        <p><InlineMarkup text={step.clone()} /></p>
                    }
                    if let Some(fix) = &finding.fix {
                        <FixButton {page} fix={fix.clone()} on_applied={Callback::noop()} />
                    }
                </div>
            }
            if let Some(commands) = &plan.groups[group_index].commands {
                {render_file("Commands", "mig-commands.sh", commands)}
            } else {
                <p class="empty">{NO_COMMANDS_NOTE}</p>
            }
            if let Some(text) = &plan.plan {
                {render_file("The plan, for mig-parted", MIG_PLAN_FILE_NAME, text)}
            }
            if !plan.complete {
                <p class="note warning">{INCOMPLETE_WARNING}</p>
            }
            {render_file("gres.conf", "gres.conf", &plan.gres_conf)}
            {render_file("Lines for slurm.conf", "slurm-gres-lines.conf", &plan.slurm_conf)}
        </>
    }
}

fn render_file(title: &'static str, file_name: &'static str, text: &str) -> Html {
    let get_text = &provide_text(text);
    html! {
        <figure data-file={file_name}>
            <figcaption class="row">
                <strong>{title}</strong>
                <CopyButton subject={file_name} {get_text} />
                <DownloadButton {file_name} {get_text} />
            </figcaption>
            <Listing label={title} text={text.to_owned()} />
        </figure>
    }
}
