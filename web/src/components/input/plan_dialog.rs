//! Adds a machine of the catalogue to the input.

use gresmap::catalog::{
    CatalogEntry, ENTRIES, MachinePlan, PCIE_CARDS, PlanSetting, find_entry, format_default_nodes,
    format_planned_source,
};
use yew::prelude::*;

use crate::components::common::{
    Button, InlineMarkup, InputField, ModalDialog, Select, SelectOption,
};
use crate::components::page::PageProps;
use crate::state::action::Action;

const HINT: &str = "Every view works on a planned machine as on pasted hardware. \
    Paste a real node's output later, and gresmap says where it differs.";
const DEFAULT_MODEL_INDEX: usize = 1;

/// The fields as they were typed. An empty one selects the default.
#[derive(Clone, PartialEq)]
struct PlanForm {
    entry: &'static CatalogEntry,
    nodes: String,
    values: Vec<(PlanSetting, String)>,
}

impl PlanForm {
    fn get_value(&self, setting: PlanSetting) -> &str {
        let pair = self.values.iter().find(|(key, _)| *key == setting);
        pair.map_or("", |(_, value)| value)
    }

    fn build_plan(&self) -> Result<MachinePlan, String> {
        let values = self
            .values
            .iter()
            .map(|(setting, value)| (*setting, value.as_str()));
        MachinePlan::from_values(self.entry, values).map_err(|error| error.to_string())
    }

    fn format_source(&self) -> Result<String, String> {
        let plan = self.build_plan()?;
        let default_nodes = format_default_nodes(&plan);
        let nodes = if self.nodes.trim().is_empty() {
            &default_nodes
        } else {
            &self.nodes
        };
        format_planned_source(&plan, nodes).map_err(|error| error.to_string())
    }
}

#[component]
pub fn PlanDialog(PageProps { page }: &PageProps) -> Html {
    let form = use_state(|| PlanForm {
        entry: &ENTRIES[DEFAULT_MODEL_INDEX],
        nodes: String::new(),
        values: Vec::new(),
    });
    // The placeholders follow the valid fields, as the GPUs' NUMA nodes do.
    let plan = form
        .build_plan()
        .unwrap_or_else(|_| MachinePlan::new(form.entry));
    let source = form.format_source();
    let on_model_change = update_form(&form, |form, name| {
        form.entry = find_entry(&name).unwrap_or(form.entry);
        form.values.clear();
    });
    let on_click = {
        let dispatcher = page.dispatcher.clone();
        let text = source.clone().unwrap_or_default();
        move |()| {
            dispatcher.dispatch(Action::SetDialog(None));
            dispatcher.dispatch(Action::Paste(text.clone()));
        }
    };
    let models = ENTRIES
        .iter()
        .map(|entry| SelectOption::new(entry.name, entry.title));
    html! {
        <ModalDialog {page} title="Plan nodes">
            <div class="plan-form">
                <Select label="Model" options={Vec::from_iter(models)} value={form.entry.name} on_change={on_model_change} />
                <InputField
                    label="Node names"
                    value={form.nodes.clone()}
                    placeholder={format_default_nodes(&plan)}
                    on_input={update_form(&form, |form, text| form.nodes = text)}
                />
                for setting in plan.list_settings() {
                    {render_field(setting, &plan, &form)}
                }
            </div>
            if let Err(message) = &source {
                <p class="remark error" role="alert"><InlineMarkup text={message.clone()} /></p>
            }
            <p class="empty">
                {HINT}{" "}
                <a href={form.entry.source_url} target="_blank" rel="noreferrer">{"The source of this model"}</a>
            </p>
            <div class="row">
                <Button class="primary" label="Add the nodes" is_disabled={source.is_err()} {on_click} />
            </div>
        </ModalDialog>
    }
}

fn render_field(setting: PlanSetting, plan: &MachinePlan, form: &UseStateHandle<PlanForm>) -> Html {
    let on_input = update_form(form, move |form, text| {
        form.values.retain(|(key, _)| *key != setting);
        form.values.push((setting, text));
    });
    let label = match setting {
        PlanSetting::Card => {
            let cards = PCIE_CARDS
                .iter()
                .map(|card| SelectOption::new(card.name, card.gpu_name));
            let value = match form.get_value(setting) {
                "" => plan.format_value(setting),
                name => name.to_owned(),
            };
            return html! { <Select label="Card" options={Vec::from_iter(cards)} {value} on_change={on_input} /> };
        }
        PlanSetting::Gpus => "GPUs",
        PlanSetting::Sockets => "Sockets",
        PlanSetting::Cores => "Cores per socket",
        PlanSetting::Threads => "Threads per core",
        PlanSetting::Numa => "NUMA nodes per socket",
        PlanSetting::Memory => "Memory",
        PlanSetting::Nics => "NICs",
        PlanSetting::GpuNuma => "NUMA node of each GPU",
    };
    let value = form.get_value(setting).to_owned();
    html! { <InputField {label} {value} placeholder={plan.format_value(setting)} {on_input} /> }
}

fn update_form(
    form: &UseStateHandle<PlanForm>,
    update: impl Fn(&mut PlanForm, String) + 'static,
) -> Callback<String> {
    let form = form.clone();
    Callback::from(move |text| {
        let mut next = PlanForm::clone(&form);
        update(&mut next, text);
        form.set(next);
    })
}
