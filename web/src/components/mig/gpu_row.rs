//! One GPU of the planner: its mode, and its memory slots or its shard count.

use gresmap::mig::{GpuMode, MAX_SHARDS_PER_GPU, MigLayout, MigProfile, MigTable};
use itertools::Itertools;
use yew::prelude::*;

use crate::components::common::{Button, InlineMarkup, InputField, Select, SelectOption};

const DEFAULT_SHARD_COUNT: u32 = 4;

pub enum GpuEdit {
    SetMode(GpuMode),
    CopyToAll,
}

#[derive(PartialEq, Properties)]
pub struct GpuRowProps {
    /// The GPU's index, with the tool that gives it.
    pub label: AttrValue,
    pub name: AttrValue,
    /// `None` if the GPU has no MIG, or no known profiles.
    pub table: Option<&'static MigTable>,
    /// The profile of `table` that a click on a slot places.
    pub profile: Option<&'static MigProfile>,
    /// `None` if the GPU has slices that fit no table.
    pub mode: Option<GpuMode>,
    pub allows_shards: bool,
    pub on_edit: Callback<GpuEdit>,
}

/// Applies a mode, or shows why it is refused.
type ModeSetter = Callback<Result<GpuMode, String>>;

#[component]
pub fn GpuRow(props: &GpuRowProps) -> Html {
    let refusal = use_state_eq(|| None::<String>);
    let set_mode: ModeSetter = {
        let refusal = refusal.setter();
        let on_edit = props.on_edit.clone();
        Callback::from(move |result: Result<GpuMode, String>| {
            refusal.set(result.as_ref().err().cloned());
            if let Ok(mode) = result {
                on_edit.emit(GpuEdit::SetMode(mode));
            }
        })
    };
    html! {
        <div class="mig-gpu" role="group" aria-label={&props.label}>
            <div class="row">
                <strong>{&props.label}</strong>
                <span class="empty">{&props.name}</span>
                <div class="row tools">
                    {render_mode_fields(props, &set_mode)}
                    <Button label="Copy to all" on_click={props.on_edit.reform(|()| GpuEdit::CopyToAll)} />
                </div>
            </div>
            {render_slots(props, &set_mode)}
            if let Some(text) = Option::clone(&refusal) {
                <p class="note warning" role="alert"><InlineMarkup {text} /></p>
            }
        </div>
    }
}

fn render_mode_fields(props: &GpuRowProps, set_mode: &ModeSetter) -> Html {
    let value = match props.mode {
        Some(GpuMode::Whole) => "whole",
        Some(GpuMode::Shards(_)) => "shards",
        Some(GpuMode::Mig(_)) | None => "mig",
    };
    let mut options = vec![SelectOption::new("whole", "Whole")];
    if props.table.is_some() || props.mode.is_none() {
        options.push(SelectOption::new("mig", "MIG"));
    }
    if props.allows_shards {
        options.push(SelectOption::new("shards", "Shards"));
    }
    let selected_profile = props.table.zip(props.profile);
    let on_change = set_mode.reform(move |value: String| {
        Ok(match (value.as_str(), selected_profile) {
            ("mig", Some((table, profile))) => GpuMode::Mig(MigLayout::fill(table, profile)),
            ("shards", _) => GpuMode::Shards(DEFAULT_SHARD_COUNT),
            _ => GpuMode::Whole,
        })
    });
    let on_commit = set_mode.reform(|text: String| match text.parse() {
        Ok(count @ 1..=MAX_SHARDS_PER_GPU) => Ok(GpuMode::Shards(count)),
        _ => Err(format!("A GPU has 1 to {MAX_SHARDS_PER_GPU} shards.")),
    });
    html! {
        <>
            <Select label="Use" {options} {value} {on_change} />
            if let Some(GpuMode::Shards(count)) = props.mode {
                <InputField label="Shards" input_type="number" value={count.to_string()} placeholder="" {on_commit} />
            }
        </>
    }
}

/// A button for each instance and each free slot. Its key is its first slot, so it keeps the focus.
fn render_slots(props: &GpuRowProps, set_mode: &ModeSetter) -> Html {
    let (Some(table), Some(profile)) = (props.table, props.profile) else {
        return Html::default();
    };
    let layout = match &props.mode {
        Some(GpuMode::Mig(layout)) => layout.clone(),
        Some(GpuMode::Whole) => MigLayout::new(table),
        Some(GpuMode::Shards(_)) | None => return Html::default(),
    };
    let mut buttons = Vec::new();
    for slot in 0..table.slot_count() {
        let button = match layout.find_instance(slot) {
            Some(instance) if instance.start_slot != slot => continue,
            Some(instance) => SlotButton {
                text: instance.list_device_names().iter().join(" "),
                action: format!("Remove {} at slot {slot}", instance.profile.name),
                class: "slice",
                slot_count: instance.profile.slot_count,
                result: Ok(layout.without_instance(slot)),
            },
            None => {
                let result = layout.with_instance(profile, slot);
                SlotButton {
                    text: slot.to_string(),
                    action: format!("Place {} at slot {slot}", profile.name),
                    class: if result.is_ok() { "fits" } else { "unfit" },
                    slot_count: 1,
                    result: result.map_err(|error| error.to_string()),
                }
            }
        };
        buttons.push(button.render(slot, set_mode));
    }
    html! { <div class="mig-slots">{buttons}</div> }
}

struct SlotButton {
    text: String,
    /// What a click does, for screen readers and the tooltip.
    action: String,
    class: &'static str,
    slot_count: u8,
    result: Result<MigLayout, String>,
}

impl SlotButton {
    fn render(self, slot: u8, set_mode: &ModeSetter) -> Html {
        let result = self.result.map(GpuMode::from_layout);
        html! {
            <button
                key={slot}
                type="button"
                class={self.class}
                data-slots={self.slot_count.to_string()}
                title={self.action.clone()}
                aria-label={self.action}
                onclick={set_mode.reform(move |_| result.clone())}
            >
                for part in self.text.split_inclusive('.') {
                    {part}<wbr />
                }
            </button>
        }
    }
}
