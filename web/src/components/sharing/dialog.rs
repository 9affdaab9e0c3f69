//! The dialog's tabs, and the option that they share.

use strum::{IntoStaticStr, VariantArray};
use yew::prelude::*;

use super::embed::EmbedPanel;
use super::link::LinkPanel;
use super::report::ReportPanel;
use super::save::SavePanel;
use crate::components::common::{ModalDialog, Tab, Tabs, defer};
use crate::components::page::PageProps;

/// The names are the labels.
#[derive(Clone, Copy, PartialEq, IntoStaticStr, VariantArray)]
enum ShareTab {
    Link,
    Embed,
    Report,
    Save,
}

#[component]
pub fn ShareDialog(PageProps { page }: &PageProps) -> Html {
    let open_tab = use_state(|| ShareTab::Link);
    let renames_hosts = use_state(|| false);
    let content = match *open_tab {
        ShareTab::Link => defer(
            page,
            move |page| html! { <LinkPanel {page} renames_hosts={&renames_hosts} /> },
        ),
        ShareTab::Embed => defer(
            page,
            move |page| html! { <EmbedPanel {page} renames_hosts={&renames_hosts} /> },
        ),
        ShareTab::Report => defer(
            page,
            move |page| html! { <ReportPanel {page} renames_hosts={&renames_hosts} /> },
        ),
        ShareTab::Save => html! { <SavePanel {page} /> },
    };
    let tabs: Vec<Tab> = ShareTab::VARIANTS
        .iter()
        .map(|&tab| Tab {
            label: tab.into(),
            count: 0,
        })
        .collect();
    let selected_index = *open_tab as usize;
    let on_select = move |index: usize| open_tab.set(ShareTab::VARIANTS[index]);
    html! {
        <ModalDialog {page} title="Share">
            <div class="sharing stack">
                <Tabs label="Ways to share" {tabs} {selected_index} {on_select}>{content}</Tabs>
            </div>
        </ModalDialog>
    }
}
