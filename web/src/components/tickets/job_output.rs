//! The errors in a job's output and the lines of the probe, compared with request A.

use gresmap::report::{self, ErrorExplanation, JobOutput, PROBE_HEADINGS, Probe, ProbeTask};
use gresmap::secrets::mask_command;
use gresmap::{format_count, text};
use yew::prelude::*;

use crate::components::common::{
    CopyButton, InlineMarkup, MarkupList, Table, provide_text, to_headings,
};
use crate::components::page::PageProps;

/// Limits the size of the DOM. Copying gives every task.
const MAX_TASK_ROWS: usize = 128;

/// Renders nothing if the input has no output of a job.
#[component]
pub fn JobOutputSection(PageProps { page }: &PageProps) -> Html {
    let output = use_memo(page.results.clone(), |results| {
        let request = results.input.find_own_request().map(mask_command);
        let analysis = &results.analysis_state.analysis;
        report::build_job_output(request.as_deref(), analysis)
    });
    if output.is_empty() {
        return Html::default();
    }
    let has_request = page.results.input.find_own_request().is_some();
    render_output(&output, has_request)
}

fn render_output(output: &JobOutput, has_request: bool) -> Html {
    let title = if has_request {
        "The job's output, against request A"
    } else {
        "The job's output"
    };
    html! {
        <section class="job-output" aria-label="The job's output">
            <div class="row">
                <h2>{title}</h2>
                <div class="tools">
                    <CopyButton
                        subject="the explanation of the job's output"
                        get_text={provide_text(&text::format_job_output(output))}
                    />
                </div>
            </div>
            for error in &output.errors {
                {render_error(error)}
            }
            for probe in &output.probes {
                {render_probe(probe)}
            }
        </section>
    }
}

fn render_error(error: &ErrorExplanation) -> Html {
    let tone = if error.is_explained == Some(true) {
        "warning"
    } else {
        "advice"
    };
    let count = format_count(error.message_count, "message");
    html! {
        <article data-error={error.kind}>
            <h3><InlineMarkup text={format!("{count}: {}", error.meaning)} /></h3>
            <code>{&error.message}</code>
            <p class={classes!("remark", tone)}><InlineMarkup text={error.explanation.clone()} /></p>
        </article>
    }
}

fn render_probe(probe: &Probe) -> Html {
    let tone = match probe.agrees {
        Some(true) => "running",
        Some(false) => "rejected",
        None => "pending",
    };
    let step = format!("{}.{}", probe.job_id, probe.step_id);
    // The tasks that disagree come first, so that the limit hides none of them.
    let (agreeing_tasks, other_tasks): (Vec<_>, Vec<_>) =
        probe.tasks.iter().partition(|task| task.agrees);
    let tasks = other_tasks.into_iter().chain(agreeing_tasks);
    let rows: Vec<Html> = tasks.take(MAX_TASK_ROWS).map(render_task).collect();
    let hidden_count = probe.tasks.len() - rows.len();
    html! {
        <article data-probe={step.clone()}>
            <h3>{format!("Probe of step {step}")}</h3>
            <p class={classes!("verdict", tone)}><InlineMarkup text={probe.summary.clone()} /></p>
            <Table label={format!("Tasks of step {step}")} headings={to_headings(&PROBE_HEADINGS)} {rows} />
            if hidden_count > 0 {
                <p class="empty">{format!("… and {}", format_count(hidden_count, "more task"))}</p>
            }
            <MarkupList class="reasons" items={probe.notes.clone()} />
        </article>
    }
}

fn render_task(task: &ProbeTask) -> Html {
    html! {
        <tr class={classes!((!task.agrees).then_some("rejected"))}>
            for cell in task.format_cells() {
                <td>{cell}</td>
            }
        </tr>
    }
}
