//! The fields for the site's notes and presets, and the download of the pages for its manual.

use gresmap::manual::build_manual;
use gresmap::user_guide::{Preset, SiteText};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::bundle::PanelProps;
use crate::browser::export::download_archive;
use crate::components::common::{Button, InputField, TextArea};
use crate::components::page::Page;
use crate::state::action::Action;
use crate::state::input::RequestSlot;

const ARCHIVE_NAME: &str = "cluster-manual.zip";
const MANUAL_INSTRUCTION: &str =
    "Or put static pages in your manual: partitions, node maps, limits and tried job scripts.";

pub fn render_site_text_fields(page: &Page) -> Html {
    let site_text = &page.input().site_text;
    let new_preset = Preset {
        title: format!("Preset {}", site_text.presets.len() + 1),
        request: page.input().request(RequestSlot::A).to_owned(),
    };
    html! {
        <div class="stack site-text">
            <TextArea
                label="Notes for your users"
                placeholder="Notes for your users, as plain text"
                value={site_text.notes.clone()}
                rows=2
                on_input={update_site_text(page, |site_text, text| site_text.notes = text)}
            />
            for (index, preset) in site_text.presets.iter().enumerate() {
                {render_preset_fields(index, preset, page)}
            }
            <div class="row">
                <Button
                    label="Add request A as a preset"
                    on_click={update_site_text(page, move |site_text, ()| site_text.presets.push(new_preset.clone()))}
                />
            </div>
        </div>
    }
}

fn render_preset_fields(index: usize, preset: &Preset, page: &Page) -> Html {
    let number = index + 1;
    html! {
        <>
            <div class="row">
                <InputField
                    label={format!("Title of preset {number}")}
                    value={preset.title.clone()}
                    placeholder="Training"
                    on_input={update_site_text(page, move |site_text, text| site_text.presets[index].title = text)}
                />
                <Button
                    label="Remove"
                    aria_label={format!("Remove preset {number}")}
                    on_click={update_site_text(page, move |site_text, ()| drop(site_text.presets.remove(index)))}
                />
            </div>
            <TextArea
                label={format!("Script of preset {number}")}
                value={preset.request.clone()}
                rows=2
                on_input={update_site_text(page, move |site_text, text| site_text.presets[index].request = text)}
            />
        </>
    }
}

/// Returns a callback that applies `update` to the site's text, with the callback's argument.
fn update_site_text<T>(page: &Page, update: impl Fn(&mut SiteText, T) + 'static) -> Callback<T> {
    let workspace = page.workspace.clone();
    page.callback(move |value| {
        let mut site_text = workspace.input.site_text.clone();
        update(&mut site_text, value);
        Action::TypeInSiteText(site_text)
    })
}

#[component]
pub fn ManualDownload(props: &PanelProps) -> Html {
    let error_message = use_state(|| None::<String>);
    let on_click = {
        let page = props.page.clone();
        let renames_hosts = *props.renames_hosts;
        let error_message = error_message.setter();
        move |()| {
            let download = download_manual(page.clone(), renames_hosts);
            let error_message = error_message.clone();
            spawn_local(async move { error_message.set(download.await.err()) });
        }
    };
    html! {
        <>
            <div class="row">
                <p>{MANUAL_INSTRUCTION}</p>
                <Button label="Download pages" {on_click} />
            </div>
            if let Some(message) = &*error_message {
                <p class="note error" role="alert">{message}</p>
            }
        </>
    }
}

async fn download_manual(page: Page, renames_hosts: bool) -> Result<(), String> {
    let session = &page.results.analysis_state.session;
    let files = build_manual(&page.input().to_document(), session, renames_hosts);
    let files = files.map_err(|error| error.to_string())?.into_iter();
    let (names, texts) = files.map(|file| (file.name, file.text)).unzip();
    let result = download_archive(ARCHIVE_NAME, names, texts).await;
    result.map_err(|error| error.to_string())
}
