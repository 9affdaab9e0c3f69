//! The snippets and the data file that put the cluster in another page.

use gresmap::bundle::BundleScope;
use yew::prelude::*;

use super::bundle::{DATA_FILE_NAME, PanelProps, render_preview, render_rename_toggle, use_bundle};
use super::site_text::{ManualDownload, render_site_text_fields};
use crate::components::common::{
    CopyButton, DownloadButton, InlineMarkup, Listing, Select, SelectOption, TextArea,
    TextProvider, provide_text,
};

const ELEMENT_INSTRUCTION: &str = "Put these lines in your page, and `cluster.json` beside it.";
const FRAME_INSTRUCTION: &str = "Or use a frame, which holds its own data.";

struct EmbedView {
    /// The value of the `view` attribute.
    name: &'static str,
    label: &'static str,
    scope: BundleScope,
}

const VIEWS: [EmbedView; 4] = [
    EmbedView {
        name: "whatif",
        label: "Map and requests",
        scope: BundleScope::Cluster,
    },
    EmbedView {
        name: "user",
        label: "A page for users",
        scope: BundleScope::Users,
    },
    EmbedView {
        name: "map",
        label: "Map only",
        scope: BundleScope::Cluster,
    },
    EmbedView {
        name: "all",
        label: "Everything",
        scope: BundleScope::Everything,
    },
];

#[component]
pub fn EmbedPanel(props: &PanelProps) -> Html {
    let view_index = use_state(|| 0);
    let view = &VIEWS[*view_index];
    let bundle = use_bundle(props, view.scope);
    let site_url = escape_site_url(&props.page.site_url);
    let element = format_element(&site_url, view);
    let frame = format_frame(&site_url, view, &bundle.fragment);
    let get_json = {
        let bundle = bundle.clone();
        TextProvider::from(move |()| bundle.document.to_json())
    };
    let options: Vec<SelectOption> = VIEWS
        .iter()
        .map(|view| SelectOption::new(view.name, view.label))
        .collect();
    let on_change = move |name: String| {
        view_index.set(VIEWS.iter().position(|view| view.name == name).unwrap_or(0));
    };
    html! {
        <>
            <div class="row">
                <CopyButton label="Copy snippet" is_primary=true get_text={provide_text(&element)} />
                <Select label="Show" {options} value={view.name} {on_change} />
                {render_rename_toggle(props)}
            </div>
            if view.scope == BundleScope::Users {
                {render_site_text_fields(&props.page)}
            }
            <div class="row">
                <p><InlineMarkup text={ELEMENT_INSTRUCTION} /></p>
                <DownloadButton file_name={DATA_FILE_NAME} get_text={get_json} />
            </div>
            <Listing label="The snippet" text={element} />
            <div class="row">
                <p>{FRAME_INSTRUCTION}</p>
                <CopyButton label="Copy frame" get_text={provide_text(&frame)} />
            </div>
            <TextArea label="The frame" value={frame} rows=2 columns=1 />
            <ManualDownload page={&props.page} renames_hosts={props.renames_hosts.clone()} />
            {render_preview("What the embed holds", &bundle)}
        </>
    }
}

/// Escapes `site_url` for an attribute. The offline file has no site, and gets a relative path.
fn escape_site_url(site_url: &str) -> String {
    if site_url.is_empty() {
        return "gresmap/".to_owned();
    }
    site_url.replace('&', "&amp;").replace('"', "&quot;")
}

fn format_element(site_url: &str, view: &EmbedView) -> String {
    format!(
        "<script src=\"{site_url}embed.js\" defer></script>\n\
         <gres-map src=\"{DATA_FILE_NAME}\" view=\"{}\"></gres-map>",
        view.name
    )
}

fn format_frame(site_url: &str, view: &EmbedView, fragment: &str) -> String {
    format!(
        "<iframe title=\"GPU cluster\" width=\"100%\" height=\"900\" loading=\"lazy\"\n  \
         src=\"{site_url}embed.html?view={}{fragment}\"></iframe>",
        view.name
    )
}
