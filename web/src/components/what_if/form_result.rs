//! The job script of the request form, and what its binding gives each task.

use gresmap::binding::WRAPPER_PATH;
use gresmap::form::{FormError, JobScript, RequestForm};
use gresmap::{Analysis, Partition, explain, report};
use yew::prelude::*;

use super::partition_panel::PartitionProps;
use crate::components::common::{
    Button, CopyButton, InlineMarkup, Listing, MarkupList, Table, provide_text, to_headings,
};
use crate::components::page::Page;
use crate::state::action::Action;
use crate::state::input::RequestSlot;

enum FormScript {
    Bound(Box<report::Binding>),
    /// `error` says why a requested binding was not found.
    Unbound {
        script: String,
        error: Option<String>,
    },
}

#[component]
pub fn FormResult(props: &PartitionProps) -> Html {
    let page = &props.page;
    let form = &page.workspace.view.jobs.form;
    let dependencies = (
        page.results.analysis_state.clone(),
        props.partition_index,
        form.clone(),
    );
    let result = use_memo(dependencies, |_| {
        build_script(form, props.get_partition(), page.analysis())
    });
    match &*result {
        Ok(FormScript::Bound(binding)) => render_binding(binding, page),
        Ok(FormScript::Unbound { script, error }) => html! {
            <>
                if let Some(error) = error {
                    <p class="remark warning"><InlineMarkup text={format!("Not bound. {error}")} /></p>
                }
                {render_script(script, page)}
            </>
        },
        Err(error) => html! { <p class="remark error" role="alert">{error.to_string()}</p> },
    }
}

fn build_script(
    form: &RequestForm,
    partition: &Partition,
    analysis: &Analysis,
) -> Result<FormScript, FormError> {
    let cluster = &analysis.cluster;
    Ok(match form.build_script(partition, analysis)? {
        JobScript::Bound(binding) => {
            FormScript::Bound(Box::new(report::build_binding(&binding, false, cluster)))
        }
        JobScript::Unbound { command, error } => {
            let goal = form.to_goal(partition, cluster)?;
            FormScript::Unbound {
                script: command.format_request(false),
                error: error.map(|error| explain::format_binding_error(&error, &goal, cluster)),
            }
        }
    })
}

fn render_binding(binding: &report::Binding, page: &Page) -> Html {
    let mut rows = Vec::new();
    for (local_rank, rank) in binding.ranks.iter().enumerate() {
        rows.push(html! { <tr>for cell in rank.format_cells(local_rank) { <td>{cell}</td> }</tr> });
    }
    let label = format!("The tasks on {}", binding.node);
    html! {
        <>
            {render_script(&binding.request, page)}
            for shortfall in &binding.shortfalls {
                <p class="remark warning"><InlineMarkup text={shortfall.clone()} /></p>
            }
            if let Some(wrapper) = &binding.wrapper {
                {render_wrapper(wrapper)}
            }
            <MarkupList class="reasons" items={binding.notes.clone()} />
            <details>
                <summary>{format!("{label}, and what each option is for")}</summary>
                <Table {label} headings={to_headings(&report::RANK_HEADINGS)} {rows} />
                <MarkupList class="reasons" items={binding.reasons.clone()} />
            </details>
        </>
    }
}

pub fn render_wrapper(wrapper: &str) -> Html {
    html! {
        <>
            <div class="row">
                <span>{format!("Save this as {WRAPPER_PATH}, and make it executable:")}</span>
                <CopyButton subject="the wrapper" get_text={provide_text(wrapper)} />
            </div>
            <Listing label="The wrapper" text={wrapper.to_owned()} />
        </>
    }
}

fn render_script(script: &str, page: &Page) -> Html {
    html! {
        <>
            <Listing label="The job script" text={script.to_owned()} />
            <div class="row">
                for slot in RequestSlot::ALL {
                    <Button
                        class={classes!((slot == RequestSlot::A).then_some("primary"))}
                        label={format!("Try as {}", slot.label())}
                        on_click={page.action_callback(Action::SetRequest(slot, script.to_owned()))}
                    />
                }
                <CopyButton subject="the script" get_text={provide_text(script)} />
            </div>
        </>
    }
}
