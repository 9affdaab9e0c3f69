//! Form fields. Spell checking is off in all of them, since it can send the text to a server.

use gresmap::Release;
use web_sys::{HtmlInputElement, HtmlSelectElement, HtmlTextAreaElement};
use yew::prelude::*;

#[derive(Clone, PartialEq)]
pub struct SelectOption {
    pub value: String,
    pub label: String,
}

impl SelectOption {
    pub fn new(value: impl ToString, label: impl Into<String>) -> Self {
        Self {
            value: value.to_string(),
            label: label.into(),
        }
    }
}

/// Each option's value is the release's name.
pub fn list_release_options(releases: impl IntoIterator<Item = Release>) -> Vec<SelectOption> {
    let mut options = Vec::new();
    for release in releases {
        let label = if release.features().is_verified {
            release.to_string()
        } else {
            format!("{release} (not verified)")
        };
        options.push(SelectOption::new(release, label));
    }
    options
}

#[derive(PartialEq, Properties)]
pub struct SelectProps {
    pub label: AttrValue,
    pub options: Vec<SelectOption>,
    /// The value of the selected option.
    pub value: AttrValue,
    pub on_change: Callback<String>,
    /// The label of a first option whose value is empty.
    #[prop_or_default]
    pub placeholder: Option<&'static str>,
}

#[component]
pub fn Select(props: &SelectProps) -> Html {
    let value = &props.value;
    let onchange = props
        .on_change
        .reform(|event: Event| event.target_unchecked_into::<HtmlSelectElement>().value());
    // An option's `selected` attribute has no effect once the user has chosen one.
    let select = use_node_ref();
    use_effect({
        let select = select.clone();
        let value = value.clone();
        move || {
            if let Some(select) = select.cast::<HtmlSelectElement>()
                && select.value() != *value
            {
                select.set_value(&value);
            }
        }
    });
    html! {
        <label>
            {&props.label}
            <select aria-label={&props.label} ref={select} {onchange}>
                if let Some(placeholder) = props.placeholder {
                    <option value="">{placeholder}</option>
                }
                for option in &props.options {
                    <option key={option.value.clone()} value={option.value.clone()}>{&option.label}</option>
                }
            </select>
        </label>
    }
}

#[derive(PartialEq, Properties)]
pub struct InputFieldProps {
    pub label: AttrValue,
    pub value: AttrValue,
    pub placeholder: AttrValue,
    /// Called on each keystroke.
    #[prop_or_default]
    pub on_input: Callback<String>,
    /// Called on Enter, and when the field loses the focus. Until then it keeps what was typed.
    #[prop_or_default]
    pub on_commit: Option<Callback<String>>,
    #[prop_or("text")]
    pub input_type: &'static str,
}

#[component]
pub fn InputField(props: &InputFieldProps) -> Html {
    let draft = use_state_eq(|| None::<AttrValue>);
    let oninput = {
        let draft = draft.setter();
        let keeps_draft = props.on_commit.is_some();
        props.on_input.reform(move |event: InputEvent| {
            let text = event.target_unchecked_into::<HtmlInputElement>().value();
            draft.set(keeps_draft.then(|| text.clone().into()));
            text
        })
    };
    let onchange = props.on_commit.as_ref().map(|on_commit| {
        let draft = draft.setter();
        on_commit.reform(move |event: Event| {
            draft.set(None);
            event.target_unchecked_into::<HtmlInputElement>().value()
        })
    });
    html! {
        <label>
            {&props.label}
            <input
                type={props.input_type}
                min="0"
                value={draft.as_ref().unwrap_or(&props.value)}
                placeholder={&props.placeholder}
                spellcheck="false"
                autocomplete="off"
                {oninput}
                {onchange}
            />
        </label>
    }
}

/// Returns the value of a number field. A `count` of 0 means unset, which is an empty field.
pub fn format_count_field(count: u32) -> String {
    if count == 0 {
        return String::new();
    }
    count.to_string()
}

#[derive(PartialEq, Properties)]
pub struct TextAreaProps {
    pub label: AttrValue,
    pub value: AttrValue,
    pub rows: usize,
    /// `None` wraps long lines.
    #[prop_or_default]
    pub columns: Option<usize>,
    #[prop_or_default]
    pub placeholder: &'static str,
    /// `None` makes it read-only.
    #[prop_or_default]
    pub on_input: Option<Callback<String>>,
}

#[component]
pub fn TextArea(props: &TextAreaProps) -> Html {
    let oninput = props.on_input.as_ref().map(|on_input| {
        on_input.reform(|event: InputEvent| {
            event.target_unchecked_into::<HtmlTextAreaElement>().value()
        })
    });
    html! {
        <textarea
            aria-label={&props.label}
            rows={props.rows.to_string()}
            cols={props.columns.unwrap_or(1).to_string()}
            wrap={if props.columns.is_some() { "off" } else { "soft" }}
            spellcheck="false"
            autocomplete="off"
            autocapitalize="off"
            placeholder={props.placeholder}
            readonly={props.on_input.is_none()}
            value={&props.value}
            {oninput}
        />
    }
}
