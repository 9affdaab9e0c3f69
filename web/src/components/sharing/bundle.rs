//! The reduced copy of the input that a link, an embed and a report have in common.

use std::rc::Rc;

use gresmap::bundle::{BundleOptions, BundleScope, build_bundle, format_preview};
use gresmap::document::Document;
use gresmap::link;
use yew::prelude::*;

use crate::components::common::{Button, Listing};
use crate::components::page::Page;
use crate::state::shared::Shared;

pub const DATA_FILE_NAME: &str = "cluster.json";
/// Chat programs and ticket systems may cut a longer link, or refuse its message.
pub const MAX_PORTABLE_LINK_LENGTH: usize = 16_000;

#[derive(PartialEq, Properties)]
pub struct PanelProps {
    pub page: Page,
    pub renames_hosts: UseStateHandle<bool>,
}

pub struct Bundle {
    pub document: Document,
    /// `document` as a URL fragment, with its `#`.
    pub fragment: String,
}

#[hook]
pub fn use_bundle(props: &PanelProps, scope: BundleScope) -> Shared<Bundle> {
    let page = &props.page;
    let options = BundleOptions {
        scope,
        renames_hosts: *props.renames_hosts,
    };
    let dependencies = (page.results.clone(), page.workspace.view.clone(), options);
    let bundle: Rc<Bundle> = use_memo(dependencies, |(results, view, options)| {
        let mut input = results.input.to_document();
        view.write_to_document(&mut input);
        let session = &results.analysis_state.session;
        let document = build_bundle(&input, session, *options);
        let fragment = format!("#{}", link::encode(&document));
        Bundle { document, fragment }
    });
    bundle.into()
}

pub fn render_rename_toggle(props: &PanelProps) -> Html {
    let renames_hosts = props.renames_hosts.clone();
    let is_pressed = *renames_hosts;
    let on_click = move |()| renames_hosts.set(!is_pressed);
    html! { <Button class="tools" label="Replace host names" {is_pressed} {on_click} /> }
}

pub fn render_preview(heading: &'static str, bundle: &Bundle) -> Html {
    let text = format_preview(&bundle.document);
    html! {
        <>
            <h3>{heading}</h3>
            <Listing label={heading} {text} shows_all_lines=true />
        </>
    }
}
