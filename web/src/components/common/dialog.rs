//! A modal dialog. The browser keeps the focus inside it, and restores the focus when it closes.

use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::buttons::Button;
use crate::components::page::Page;
use crate::state::action::Action;

#[derive(PartialEq, Properties)]
pub struct ModalDialogProps {
    pub page: Page,
    pub title: &'static str,
    pub children: Html,
}

/// It is open while it is mounted. The first control of `children` gets the focus.
#[component]
pub fn ModalDialog(props: &ModalDialogProps) -> Html {
    let dialog = use_node_ref();
    use_effect_with(dialog.clone(), |dialog| {
        if let Some(dialog) = dialog.cast::<HtmlDialogElement>() {
            // It fails only for an element that is detached or open.
            let _ = dialog.show_modal();
        }
    });
    let on_click = {
        let dialog = dialog.clone();
        move |()| {
            if let Some(dialog) = dialog.cast::<HtmlDialogElement>() {
                dialog.close();
            }
        }
    };
    let onclose = props.page.callback(|_| Action::SetDialog(None));
    html! {
        <dialog aria-label={props.title} ref={dialog} {onclose}>
            <h2>{props.title}</h2>
            {props.children.clone()}
            <Button class="close" label="Close" {on_click} />
        </dialog>
    }
}
