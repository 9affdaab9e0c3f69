//! The button that applies a fix. An unsafe fix needs a confirmation that states its consequence.

use gresmap::Fix;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::common::{Button, InlineMarkup};
use super::page::Page;

#[derive(PartialEq, Properties)]
pub struct FixButtonProps {
    pub page: Page,
    pub fix: Fix,
    pub on_applied: Callback<()>,
}

#[component]
pub fn FixButton(props: &FixButtonProps) -> Html {
    let FixButtonProps {
        page,
        fix,
        on_applied,
    } = props;
    // The state holds the fix, so that a confirmation never carries over to another one.
    let fix_to_confirm = use_state(|| None::<Fix>);
    let is_confirming = fix_to_confirm.as_ref() == Some(fix);
    let confirmation_ref = use_node_ref();
    use_effect_with(
        (is_confirming, confirmation_ref.clone()),
        |(_, node_ref)| {
            if let Some(element) = node_ref.cast::<HtmlElement>() {
                // A failure only leaves the focus on the button.
                let _ = element.focus();
            }
        },
    );

    let apply = {
        let page = page.clone();
        let fix = fix.clone();
        on_applied.reform(move |()| page.apply_fix(&fix))
    };
    let Some(consequence) = &fix.consequence else {
        return html! {
            <div class="row">
                <Button class="fix" label={format!("Fix: {}", fix.title)} on_click={apply} />
            </div>
        };
    };

    let create_setter = |value: Option<Fix>| {
        let fix_to_confirm = fix_to_confirm.clone();
        Callback::from(move |()| fix_to_confirm.set(value.clone()))
    };
    let cancel = create_setter(None);
    let confirm = {
        let cancel = cancel.clone();
        apply.reform(move |()| cancel.emit(()))
    };
    html! {
        <>
            <div class="row">
                <Button
                    class="fix unsafe"
                    label={format!("Unsafe fix: {}…", fix.title)}
                    on_click={create_setter(Some(fix.clone()))}
                />
            </div>
            if is_confirming {
                <div
                    class="confirmation"
                    role="group"
                    aria-label="Confirm the unsafe fix"
                    tabindex="-1"
                    ref={confirmation_ref}
                >
                    <p><InlineMarkup text={consequence.clone()} /></p>
                    <div class="row">
                        <Button class="fix unsafe" label="Apply anyway" on_click={confirm} />
                        <Button label="Cancel" on_click={cancel} />
                    </div>
                </div>
            }
        </>
    }
}
