//! Buttons that run a callback, switch a toggle, or choose files.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::markup::InlineMarkup;
use crate::browser::files;
use crate::components::page::Page;
use crate::state::action::Action;
use crate::state::view_state::Toggle;

#[derive(PartialEq, Properties)]
pub struct ButtonProps {
    /// May contain inline code in backticks.
    pub label: AttrValue,
    pub on_click: Callback<()>,
    #[prop_or_default]
    pub class: Classes,
    /// `Some` makes it a toggle button.
    #[prop_or_default]
    pub is_pressed: Option<bool>,
    /// It keeps the focus, which a disabled element would lose.
    #[prop_or_default]
    pub is_disabled: bool,
    /// Replaces `label` for screen readers.
    #[prop_or_default]
    pub aria_label: Option<AttrValue>,
}

#[component]
pub fn Button(props: &ButtonProps) -> Html {
    html! {
        <button
            type="button"
            class={props.class.clone()}
            aria-pressed={props.is_pressed.map(|is_pressed| is_pressed.to_string())}
            aria-label={props.aria_label.clone()}
            aria-disabled={props.is_disabled.then_some("true")}
            onclick={props.on_click.reform(|_| ())}
        >
            <span><InlineMarkup text={&props.label} /></span>
        </button>
    }
}

#[derive(PartialEq, Properties)]
pub struct ToggleButtonProps {
    pub page: Page,
    pub toggle: Toggle,
    pub label: AttrValue,
}

#[component]
pub fn ToggleButton(props: &ToggleButtonProps) -> Html {
    html! {
        <Button
            label={&props.label}
            is_pressed={props.page.is_enabled(props.toggle)}
            on_click={props.page.action_callback(Action::Toggle(props.toggle))}
        />
    }
}

#[derive(PartialEq, Properties)]
pub struct FileButtonProps {
    pub page: Page,
    pub label: AttrValue,
    /// The picker chooses one directory, instead of files.
    #[prop_or_default]
    pub chooses_directory: bool,
}

/// Opens the browser's file picker, and adds the chosen files to the input.
#[component]
pub fn FileButton(props: &FileButtonProps) -> Html {
    let page = props.page.clone();
    let onchange = move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        if let Some(chosen_files) = input.files().filter(|files| files.length() > 0) {
            let selection = files::Selection::from_file_list(&chosen_files);
            files::open_files(selection, page.input(), page.dispatcher.clone());
        }
        // Otherwise choosing the same file again would fire no event.
        input.set_value("");
    };
    let webkitdirectory = props.chooses_directory;
    html! {
        <label class="button">
            {&props.label}
            <input type="file" multiple=true {webkitdirectory} {onchange} />
        </label>
    }
}
