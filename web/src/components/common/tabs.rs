//! A list of tabs with one panel, which the arrow keys move through.

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

#[derive(Clone, PartialEq)]
pub struct Tab {
    pub label: &'static str,
    /// Shown beside the label, unless it is 0.
    pub count: usize,
}

#[derive(PartialEq, Properties)]
pub struct TabsProps {
    pub label: &'static str,
    pub tabs: Vec<Tab>,
    pub selected_index: usize,
    pub on_select: Callback<usize>,
    /// The content of the selected tab.
    pub children: Html,
}

#[component]
pub fn Tabs(props: &TabsProps) -> Html {
    let selected_index = props.selected_index;
    let panel = use_node_ref();
    use_effect_with((selected_index, panel.clone()), |(_, panel)| {
        if let Some(panel) = panel.cast::<Element>() {
            panel.set_scroll_top(0);
        }
    });
    let tab_count = props.tabs.len();
    let onkeydown = move |event| handle_key(&event, selected_index, tab_count);
    html! {
        <>
            <div role="tablist" aria-label={props.label} {onkeydown}>
                for (index, tab) in props.tabs.iter().enumerate() {
                    <button
                        type="button"
                        role="tab"
                        aria-selected={(index == selected_index).to_string()}
                        tabindex={if index == selected_index { "0" } else { "-1" }}
                        onclick={props.on_select.reform(move |_| index)}
                    >
                        {tab.label}
                        if tab.count > 0 {
                            {" "}<span class="count">{tab.count}</span>
                        }
                    </button>
                }
            </div>
            <div
                role="tabpanel"
                tabindex="0"
                aria-label={props.tabs[selected_index].label}
                ref={panel}
            >
                {props.children.clone()}
            </div>
        </>
    }
}

fn handle_key(event: &KeyboardEvent, selected_index: usize, tab_count: usize) {
    let index = match &*event.key() {
        "ArrowLeft" => (selected_index + tab_count - 1) % tab_count,
        "ArrowRight" => (selected_index + 1) % tab_count,
        "Home" => 0,
        "End" => tab_count - 1,
        _ => return,
    };
    event.prevent_default();
    let list = event.target_unchecked_into::<Element>().parent_element();
    if let Some(tab) = list.and_then(|list| list.children().item(index as u32)) {
        let tab: HtmlElement = tab.unchecked_into();
        // A failure only leaves the focus on the previous tab.
        let _ = tab.focus();
        tab.click();
    }
}
