//! The layout of the user view: the notes, the presets, the form, the script and its answer.

use gresmap::binding::WRAPPER_PATH;
use gresmap::form::{FormError, RequestForm};
use gresmap::partitions::list_gpu_partitions;
use gresmap::user_guide::{FormSelection, UserAnswer, UserScript};
use gresmap::{Analysis, Cluster, Partition};
use yew::prelude::*;

use super::answer::{JobMap, render_verdict};
use super::state::{UserViewAction, UserViewState};
use crate::components::common::{Button, CopyButton, MarkupList, Select, TextArea, provide_text};
use crate::components::page::{Page, PageProps};
use crate::components::what_if::{RequestFields, list_options, render_wrapper};
use crate::state::input::RequestSlot;

const UNAVAILABLE_MESSAGE: &str = "This page's description of the cluster is incomplete or has an \
    error, so it cannot try jobs. Please tell the cluster's admins.";

type StateHandle = UseReducerHandle<UserViewState>;

struct AnsweredScript {
    script: UserScript,
    /// `None` for a blank script.
    answer: Option<UserAnswer>,
    /// The fields with the advice of `answer`, if `script` is the form's and they can express it.
    corrected_form: Option<FormSelection>,
}

#[component]
pub fn UserView(PageProps { page }: &PageProps) -> Html {
    let analysis = page.analysis();
    let state = use_reducer(|| UserViewState::new(page.input().request(RequestSlot::A)));
    let is_schedulable = page.simulation().unmet_precondition.is_none();
    let partition = choose_partition(&state.partition_name, &analysis.cluster);
    let form_result = use_memo((state.form.clone(), state.partition_name.clone()), |_| {
        let partition = partition.filter(|_| is_schedulable)?;
        Some({ answer_form(&state.form, partition, analysis) })
    });
    let presets = &page.input().site_text.presets;
    let written_text = match state.preset_index {
        _ if let Some(index) = state.edited_index => Some(state.edited_scripts[index].clone()),
        Some(index) => Some(presets[index].request.clone()),
        None => form_result.is_none().then(String::new),
    };
    let written_result = use_memo(written_text, |text| {
        let text = text.as_deref().filter(|_| is_schedulable)?;
        Some(answer_text(text, analysis))
    });
    let result = match (&*written_result, &*form_result) {
        (Some(written), _) => Ok(written),
        (None, Some(result)) => result.as_ref(),
        (None, None) => return html! { <p role="alert">{UNAVAILABLE_MESSAGE}</p> },
    };
    // An edited script may still run the form's wrapper.
    let wrapper = match &*form_result {
        Some(Ok(form)) => form.script.wrapper.as_deref(),
        _ => None,
    };
    html! {
        <section class="user-view" aria-label="Try a job">
            for paragraph in page.input().site_text.list_paragraphs() {
                <p class="note">{paragraph}</p>
            }
            {render_source_buttons(&state, page)}
            <div class="form-area">
                if let (None, Some(partition)) = (state.preset_index, partition) {
                    {render_form(partition, &state, page)}
                }
            </div>
            {match result {
                Ok(result) => render_result(result, wrapper, &state, page),
                Err(error) => html! { <p class="remark error" role="alert">{error.to_string()}</p> },
            }}
        </section>
    }
}

/// Returns the public GPU partition called `name`, or else the default one, or else the first.
fn choose_partition<'a>(name: &str, cluster: &'a Cluster) -> Option<&'a Partition> {
    let partitions = list_gpu_partitions(cluster);
    partitions.min_by_key(|partition| (partition.name != name, !partition.is_default))
}

fn answer_form(
    form: &RequestForm,
    partition: &Partition,
    analysis: &Analysis,
) -> Result<AnsweredScript, FormError> {
    let job_script = form.build_script(partition, analysis)?;
    let script = UserScript::new(&job_script, &analysis.cluster);
    let answer = UserAnswer::new(&script.text, job_script.get_binding(), analysis);
    let selection = FormSelection {
        form: form.clone(),
        partition_name: partition.name.clone(),
    };
    Ok(AnsweredScript {
        script,
        corrected_form: answer.correct_form(selection, analysis),
        answer: Some(answer),
    })
}

fn answer_text(text: &str, analysis: &Analysis) -> AnsweredScript {
    AnsweredScript {
        script: UserScript {
            text: text.to_owned(),
            ..UserScript::default()
        },
        answer: (!text.trim().is_empty()).then(|| UserAnswer::new(text, None, analysis)),
        corrected_form: None,
    }
}

fn create_callback<T: 'static>(
    state: &StateHandle,
    to_action: impl Fn(T) -> UserViewAction + 'static,
) -> Callback<T> {
    state.dispatcher().to_callback().reform(to_action)
}

/// The row is always there, so that the script does not move when its first edit adds a button.
fn render_source_buttons(state: &StateHandle, page: &Page) -> Html {
    let render_button = |label: &str, preset_index: Option<usize>| {
        let is_pressed = state.edited_index.is_none() && state.preset_index == preset_index;
        let on_click = create_callback(state, move |()| UserViewAction::SelectPreset(preset_index));
        html! { <Button label={label.to_owned()} {is_pressed} {on_click} /> }
    };
    html! {
        <div class="row" role="group" aria-label="Start from">
            {render_button("Build a job", None)}
            for (index, preset) in page.input().site_text.presets.iter().enumerate() {
                {render_button(&preset.title, Some(index))}
            }
            for index in 0..state.edited_scripts.len() {
                <Button
                    label={format_script_label(index)}
                    is_pressed={state.edited_index == Some(index)}
                    on_click={create_callback(state, move |()| UserViewAction::SelectEditedScript(index))}
                />
            }
        </div>
    }
}

fn format_script_label(index: usize) -> String {
    match index {
        0 => "Edited script".to_owned(),
        _ => format!("Edited script {}", index + 1),
    }
}

fn render_form(partition: &Partition, state: &StateHandle, page: &Page) -> Html {
    let partitions = list_gpu_partitions(&page.analysis().cluster);
    let names: Vec<&str> = partitions.map(|item| item.name.as_str()).collect();
    html! {
        <RequestFields
            analysis_state={page.results.analysis_state.clone()}
            partition_index={partition.index}
            form={state.form.clone()}
            on_change={create_callback(state, |form| UserViewAction::SetForm(Box::new(form)))}
        >
            if !partition.is_assumed {
                <Select
                    label="Partition"
                    options={list_options(&names)}
                    value={partition.name.clone()}
                    on_change={create_callback(state, UserViewAction::SelectPartition)}
                />
            }
        </RequestFields>
    }
}

fn render_result(
    AnsweredScript {
        script,
        answer,
        corrected_form,
    }: &AnsweredScript,
    wrapper: Option<&str>,
    state: &StateHandle,
    page: &Page,
) -> Html {
    let on_edit = create_callback(state, UserViewAction::EditScript);
    let on_correct = match corrected_form.clone() {
        Some(selection) => create_callback(state, move |_| {
            UserViewAction::CorrectForm(Box::new(selection.clone()))
        }),
        None => on_edit.clone(),
    };
    html! {
        <>
            <div class="row script-heading">
                <strong>{"Job script"}</strong>
                <CopyButton subject="the script" get_text={provide_text(&script.text)} />
            </div>
            <TextArea
                label="The job script"
                value={script.text.clone()}
                rows={script.text.split('\n').count()}
                placeholder="Paste a job script, or an srun command"
                on_input={on_edit}
            />
            <div class="stack answer" role="status">
                if let Some(answer) = answer {
                    {render_verdict(answer, &on_correct)}
                }
            </div>
            <MarkupList class="reasons" items={script.notes.clone()} />
            if let Some(wrapper) = wrapper.filter(|_| script.text.contains(WRAPPER_PATH)) {
                {render_wrapper(wrapper)}
            }
            if let Some(answer) = answer.as_ref().filter(|answer| !answer.maps.is_empty()) {
                <JobMap {page} maps={answer.maps.clone()} />
            }
        </>
    }
}
