//! The name and the nodes of the open file, and the actions on it.

use gresmap::ConfigKind;
use gresmap::files::{assign_path_to_nodes, find_assigned_nodes};
use yew::prelude::*;

use super::downloads::{download_one_file, report_missing_secrets};
use crate::components::common::{Button, CopyButton, InputField, TextProvider};
use crate::components::page::{FileProps, Page};
use crate::state::action::Action;

#[component]
pub fn FileToolbar(props: &FileProps) -> Html {
    let (page, source_index) = (&props.page, props.source_index);
    let source = &page.input().sources[source_index];
    let summary = &page.files()[source_index].summary;
    let get_text = {
        let page = page.clone();
        TextProvider::from(move |()| {
            report_missing_secrets(source_index..source_index + 1, &page);
            page.input().sources[source_index].text.clone()
        })
    };
    let download = {
        let page = page.clone();
        move |()| download_one_file(source_index, &page)
    };
    let rename = page.callback(move |name: String| Action::RenameFile {
        source_index,
        name: name.trim().to_owned(),
    });
    let can_be_split =
        source.name.is_none() && summary.kinds.len() > 1 && summary.find_config_kind().is_some();
    html! {
        <div class="row file-toolbar" role="group" aria-label="The open file">
            <InputField
                label="Name"
                value={source.name.clone().unwrap_or_default()}
                placeholder={summary.title.clone()}
                on_commit={rename}
            />
            {render_nodes_field(source_index, page)}
            <div class="row">
                <CopyButton subject="this file" {get_text} />
                <Button label="Download" aria_label="Download this file" on_click={download} />
                if can_be_split {
                    <Button
                        label="Split into files"
                        on_click={page.action_callback(Action::SplitFile(source_index))}
                    />
                }
                <Button
                    label="Remove"
                    aria_label="Remove this file"
                    on_click={page.action_callback(Action::RemoveFile(source_index))}
                />
            </div>
        </div>
    }
}

/// A gres.conf or hardware output is assigned to nodes by the directory in its name.
fn render_nodes_field(source_index: usize, page: &Page) -> Html {
    let analysis = page.analysis();
    let summary = page.files()[source_index].summary.clone();
    let is_gres_conf = summary.find_config_kind() == Some(ConfigKind::Gres);
    if !analysis.has_node_definitions()
        || summary.hostlist.is_some()
        || !(is_gres_conf || summary.has_hardware())
    {
        return Html::default();
    }
    let value = find_assigned_nodes(&summary.file_name, &analysis.cluster).unwrap_or_default();
    let value = value.to_owned();
    let on_commit = {
        let page = page.clone();
        move |hostlist: String| {
            let action = match assign_path_to_nodes(&summary, &hostlist, &page.analysis().cluster) {
                Ok(name) => Action::RenameFile { source_index, name },
                Err(error) => Action::ShowNotice(error.to_string()),
            };
            page.dispatch(action);
        }
    };
    let placeholder = if is_gres_conf { "all" } else { "matching" };
    html! { <InputField label="Nodes" {value} {placeholder} {on_commit} /> }
}
