//! The verdict on a user's job, and the map of its nodes.

use gresmap::map::UserMap;
use gresmap::user_guide::{UserAnswer, Verdict};
use yew::prelude::*;

use crate::components::common::{
    Button, InlineMarkup, Select, SelectOption, Svg, Table, to_headings,
};
use crate::components::map::use_width;
use crate::components::page::Page;

/// A wider map would only have wider boxes.
const MAX_MAP_WIDTH: i32 = 1100;

/// `on_edit` receives the script with the advised change.
pub fn render_verdict(answer: &UserAnswer, on_edit: &Callback<String>) -> Html {
    let verdict_class = match answer.verdict {
        Verdict::Runs => "running",
        Verdict::Unknown | Verdict::Waits => "pending",
        Verdict::Fails => "rejected",
    };
    html! {
        <>
            <p class={classes!("verdict", verdict_class)}><InlineMarkup text={answer.headline.clone()} /></p>
            if let Some(text) = answer.explanation.clone() {
                <p><InlineMarkup {text} /></p>
            }
            for text in answer.warnings.iter().cloned() {
                <p class="remark warning"><InlineMarkup {text} /></p>
            }
            if let Some(advice) = &answer.advice {
                <p class="remark suggestion">
                    <span><InlineMarkup text={format!("{} ", advice.sentence)} /></span>
                    if let Some(request) = advice.request.clone() {
                        <Button class="link" label="Change the script" on_click={on_edit.reform(move |()| request.clone())} />
                    }
                </p>
            }
            for text in answer.caveats.iter().cloned() {
                <p class="remark advice"><InlineMarkup {text} /></p>
            }
        </>
    }
}

#[derive(PartialEq, Properties)]
pub struct JobMapProps {
    pub page: Page,
    /// Not empty.
    pub maps: Vec<UserMap>,
}

#[component]
pub fn JobMap(JobMapProps { page, maps }: &JobMapProps) -> Html {
    let container = use_node_ref();
    let width = use_width(&container).min(MAX_MAP_WIDTH);
    let selected_index = use_state_eq(|| 0);
    let analysis = page.analysis();
    let index = usize::min(*selected_index, maps.len() - 1);
    let map = &maps[index];
    let options: Vec<SelectOption> = (maps.iter().enumerate())
        .map(|(index, map)| SelectOption::new(index, map.format_title(analysis)))
        .collect();
    let on_change = move |value: String| selected_index.set(value.parse().unwrap_or(0));
    let mut rows = Vec::new();
    for cells in map.list_task_rows(analysis) {
        rows.push(html! { <tr>for cell in cells { <td>{cell}</td> }</tr> });
    }
    let label = format!("The tasks on {}", map.format_title(analysis));
    html! {
        <div class="stack map-section" ref={container}>
            <div class="row">
                <p class="empty">{"What it gets on an idle cluster. Beside other jobs, it can get other nodes, cores and GPUs."}</p>
                if maps.len() > 1 {
                    <Select label="Node" {options} value={index.to_string()} {on_change} />
                }
            </div>
            <div class="map"><div class="viewport"><Svg root={map.draw(analysis, width)} /></div></div>
            if !rows.is_empty() {
                <details>
                    <summary>{&label}</summary>
                    <Table {label} headings={to_headings(&UserMap::TASK_HEADINGS)} {rows} />
                </details>
            }
        </div>
    }
}
