//! The header: the Slurm release, the examples, the workspaces and sharing.

use gresmap::Release;
use yew::prelude::*;

use super::common::{Button, Select, SelectOption, SiteLink, list_release_options};
use super::page::Page;
use crate::state::action::Action;
use crate::state::examples;
use crate::state::view_state::Dialog;

#[derive(PartialEq, Properties)]
pub struct HeaderProps {
    pub page: Page,
    pub has_workspaces: bool,
}

#[component]
pub fn Header(props: &HeaderProps) -> Html {
    let page = &props.page;
    let open_dialog = |dialog| page.action_callback(Action::SetDialog(Some(dialog)));
    html! {
        <header>
            <h1>{"gresmap"}</h1>
            <p>{"Nothing leaves this page."}</p>
            <div class="row">
                {render_release_select(page)}
                {render_example_select(page)}
                if props.has_workspaces {
                    <Button label="Workspaces" on_click={open_dialog(Dialog::Workspaces)} />
                }
                <Button label="Share" on_click={open_dialog(Dialog::Share)} />
                <SiteLink {page} label="Manual" path="manual/index.html" />
            </div>
        </header>
    }
}

fn render_release_select(page: &Page) -> Html {
    let mut options = list_release_options(Release::ALL);
    if page.input().settings.release.is_some() {
        options.push(SelectOption::new("", "As the input says"));
    }
    let value = page.analysis().cluster.release.to_string();
    let on_change = page.callback(|name: String| Action::SetRelease(name.parse().ok()));
    html! { <Select label="Slurm" {options} {value} {on_change} /> }
}

fn render_example_select(page: &Page) -> Html {
    let options: Vec<SelectOption> = examples::ALL
        .iter()
        .map(|example| SelectOption::new(example.title, example.title))
        .collect();
    let value = examples::find_example(page.input()).map_or("", |example| example.title);
    let on_change = page.callback(|title: String| {
        let index = examples::ALL.iter().position(|item| item.title == title);
        index.map_or(Action::CreateWorkspace, Action::OpenExample)
    });
    html! { <Select label="Example" placeholder="None" {options} {value} {on_change} /> }
}
