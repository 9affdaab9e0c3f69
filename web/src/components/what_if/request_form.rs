//! A form that writes a job script, for a user who does not know Slurm's options.

use gresmap::form::{self, NameChoices, RequestForm};
use yew::prelude::*;

use super::form_result::FormResult;
use super::partition_panel::{PartitionProps, list_options};
use super::view_update::update_job_view;
use crate::components::common::{InputField, Select};
use crate::state::results::AnalysisState;
use crate::state::shared::Shared;

/// The option for one task per node. The option for one task per GPU has an empty value.
const PER_NODE: &str = "one per node";
/// The option for tasks that are not bound. The other option has an empty value.
const NO_BINDING: &str = "none";

/// Returns the field of the form that is shown and edited.
type FieldAccessor = fn(&mut RequestForm) -> &mut String;

#[component]
pub fn RequestFormPanel(props: &PartitionProps) -> Html {
    let page = &props.page;
    html! {
        <>
            <RequestFields
                analysis_state={page.results.analysis_state.clone()}
                partition_index={props.partition_index}
                form={page.workspace.view.jobs.form.clone()}
                on_change={update_job_view(page, |view, form| view.form = form)}
            >
                {props.render_partition_menu()}
            </RequestFields>
            <FormResult {page} partition_index={props.partition_index} />
        </>
    }
}

#[derive(PartialEq, Properties)]
pub struct RequestFieldsProps {
    pub analysis_state: Shared<AnalysisState>,
    pub partition_index: usize,
    pub form: RequestForm,
    pub on_change: Callback<RequestForm>,
    /// The menu of partitions.
    pub children: Html,
}

#[component]
pub fn RequestFields(props: &RequestFieldsProps) -> Html {
    let form = &props.form;
    let cluster = &props.analysis_state.analysis.cluster;
    let partition = &cluster.slurm_conf.partitions[props.partition_index];
    let dependencies = (
        props.analysis_state.clone(),
        props.partition_index,
        form.account.clone(),
        form.qos.clone(),
    );
    let max_time = use_memo(dependencies, |_| form.format_max_time(partition, cluster));
    let accounts = form::list_accounts(partition, cluster);
    let qos_names = form::list_qos(partition, accounts.select_name(&form.account), cluster);
    html! {
        <div class="row request-form">
            {props.children.clone()}
            <Select
                label="GPU type"
                placeholder="any"
                options={list_options(&form::list_gpu_types(partition, cluster))}
                value={form.find_gpu_type(partition, cluster).unwrap_or_default().to_owned()}
                on_change={props.update_form(|form, value| form.gres_type = value)}
            />
            {props.render_text_field("Nodes", |form| &mut form.node_count)}
            {props.render_text_field("GPUs per node", |form| &mut form.gpus_per_node)}
            {props.render_name_field("Account", &accounts, |form| &mut form.account)}
            {props.render_name_field("QOS", &qos_names, |form| &mut form.qos)}
            <div class="time-limit">
                <InputField
                    label="Time limit"
                    value={form.time_limit.clone()}
                    placeholder="e.g. 4h"
                    on_input={props.update_form(|form, text| form.time_limit = text)}
                />
                if let Some(time) = &*max_time {
                    <small>{format!("at most {time}")}</small>
                }
            </div>
            {props.render_text_field("CPUs per GPU", |form| &mut form.cpus_per_gpu)}
            {props.render_text_field("GB per GPU", |form| &mut form.gigabytes_per_gpu)}
            {props.render_task_fields()}
        </div>
    }
}

impl RequestFieldsProps {
    /// Returns a callback that applies `update` to the form, with the callback's argument.
    fn update_form(&self, update: impl Fn(&mut RequestForm, String) + 'static) -> Callback<String> {
        let form = self.form.clone();
        self.on_change.reform(move |text| {
            let mut form = form.clone();
            update(&mut form, text);
            form
        })
    }

    /// Numbers have a text field too, because a number field reports text that it cannot parse as
    /// empty.
    fn render_text_field(&self, label: &'static str, get_field: FieldAccessor) -> Html {
        let value = get_field(&mut self.form.clone()).clone();
        let on_input = self.update_form(move |form, text| *get_field(form) = text);
        html! { <InputField {label} {value} placeholder="default" {on_input} /> }
    }

    fn render_name_field(
        &self,
        label: &'static str,
        choices: &NameChoices,
        get_field: FieldAccessor,
    ) -> Html {
        let (names, is_required) = match choices {
            NameChoices::Unused => return Html::default(),
            NameChoices::Unlisted => return self.render_text_field(label, get_field),
            NameChoices::Listed { names, is_required } => (names, *is_required),
        };
        let text = get_field(&mut self.form.clone()).clone();
        html! {
            <Select
                {label}
                placeholder={(!is_required).then_some("default")}
                options={list_options(&names.iter().map(String::as_str).collect::<Vec<_>>())}
                value={choices.select_name(&text).unwrap_or_default().to_owned()}
                on_change={self.update_form(move |form, name| *get_field(form) = name)}
            />
        }
    }

    fn render_task_fields(&self) -> Html {
        let form = &self.form;
        html! {
            <>
                <Select
                    label="Processes"
                    placeholder="per GPU"
                    options={list_options(&[PER_NODE])}
                    value={if form.has_task_per_gpu { "" } else { PER_NODE }}
                    on_change={self.update_form(|form, value| form.has_task_per_gpu = value.is_empty())}
                />
                if form.has_task_per_gpu {
                    {self.render_text_field("Processes per GPU", |form| &mut form.tasks_per_gpu)}
                    <Select
                        label="Binding"
                        placeholder="GPU and cores"
                        options={list_options(&[NO_BINDING])}
                        value={if form.binds_tasks { "" } else { NO_BINDING }}
                        on_change={self.update_form(|form, value| form.binds_tasks = value.is_empty())}
                    />
                }
            </>
        }
    }
}
