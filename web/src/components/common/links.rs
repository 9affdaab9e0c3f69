//! Links to the other files of the site.

use yew::prelude::*;

use crate::components::page::Page;

#[derive(PartialEq, Properties)]
pub struct SiteLinkProps {
    pub page: Page,
    pub label: AttrValue,
    /// Relative to the site's base URL.
    pub path: AttrValue,
    /// Downloads the file instead of opening it in a new tab.
    #[prop_or_default]
    pub is_download: bool,
}

/// Renders nothing in the offline file, which has no site.
#[component]
pub fn SiteLink(props: &SiteLinkProps) -> Html {
    let site_url = &props.page.site_url;
    if site_url.is_empty() {
        return Html::default();
    }
    let href = format!("{site_url}{}", props.path);
    html! {
        if props.is_download {
            <a {href} download={&props.path} rel="noreferrer">{&props.label}</a>
        } else {
            <a {href} target="_blank" rel="noreferrer">{&props.label}</a>
        }
    }
}
