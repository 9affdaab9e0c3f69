//! Renders a part of the page once the deferred code is loaded.

use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::buttons::Button;
use crate::browser::deferred::{self, LoadError};
use crate::components::page::Page;

/// Shows the result of `render`. The code and data that only `render` uses leave the first download.
pub fn defer(page: &Page, render: impl Fn(&Page) -> Html + 'static) -> Html {
    let page = page.clone();
    let render = Callback::from(move |()| deferred::run(|| render(&page)));
    html! { <Deferred {render} /> }
}

#[derive(PartialEq, Properties)]
struct DeferredProps {
    render: Callback<(), Html>,
}

#[component]
fn Deferred(DeferredProps { render }: &DeferredProps) -> Html {
    let result = use_state(|| deferred::is_loaded().then_some(Ok::<(), LoadError>(())));
    let set_result = result.setter();
    use_effect_with(result.is_none(), move |&is_loading| {
        if is_loading {
            spawn_local(async move { set_result.set(Some(deferred::load().await)) });
        }
    });
    match *result {
        Some(Ok(())) => render.emit(()),
        Some(Err(error)) => html! {
            <p class="note warning row" role="alert">
                <span>{error.to_string()}</span>
                <Button label="Try again" on_click={move |()| result.set(None)} />
            </p>
        },
        None => html! { <p class="empty" role="status" aria-busy="true">{"Loading…"}</p> },
    }
}
