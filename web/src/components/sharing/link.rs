//! The share link, with all that it holds.

use gloo::utils::window;
use gresmap::bundle::BundleScope;
use yew::prelude::*;

use super::bundle::{
    MAX_PORTABLE_LINK_LENGTH, PanelProps, render_preview, render_rename_toggle, use_bundle,
};
use crate::components::common::{CopyButton, TextArea, provide_text};
use crate::components::page::Page;

const PRIVACY_NOTE: &str = "The link holds the data itself, after the #, which browsers send to \
    no server. It has only what the answers depend on: no comments, serial numbers, network \
    addresses or passwords.";
const OFFLINE_NOTE: &str = "This link points at your copy of the offline file. Others can paste \
    it into the Paste box of theirs.";

#[component]
pub fn LinkPanel(props: &PanelProps) -> Html {
    let bundle = use_bundle(props, BundleScope::Everything);
    let url = get_page_url(&props.page) + &bundle.fragment;
    html! {
        <>
            <div class="row">
                <CopyButton label="Copy link" is_primary=true get_text={provide_text(&url)} />
                {render_rename_toggle(props)}
            </div>
            <TextArea label="Share link" value={url.clone()} rows=1 columns=1 />
            if url.len() > MAX_PORTABLE_LINK_LENGTH {
                <p class="note warning">{format_length_warning(url.len())}</p>
            }
            if props.page.site_url.is_empty() {
                <p class="note">{OFFLINE_NOTE}</p>
            }
            <p class="empty">{PRIVACY_NOTE}</p>
            {render_preview("What the link holds", &bundle)}
        </>
    }
}

fn format_length_warning(length: usize) -> String {
    format!(
        "This link has {length} characters, and a chat or a ticket may cut it. The Report tab \
         has the same data as a file."
    )
}

/// Returns the site's URL, or the offline file's.
fn get_page_url(page: &Page) -> String {
    if !page.site_url.is_empty() {
        return page.site_url.to_string();
    }
    let url = window().location().href().unwrap_or_default();
    url.split('#').next().unwrap_or_default().to_owned()
}
