//! What the edits since the baseline, or an upgrade, would do to a running cluster.

use gresmap::Release;
use gresmap::report::{self, Comparison, NodeChange, RolloutAction};
use yew::prelude::*;

use super::common::{
    Button, InlineMarkup, MarkupList, Section, Select, ShellCommand, Table, list_release_options,
    to_headings,
};
use super::debounce::use_debounced;
use super::page::{Page, PageProps};
use crate::state::action::Action;
use crate::state::input::{RequestSlot, UserInput, format_release};
use crate::state::results::Results;
use crate::state::simulation::TimelineState;

const MAX_ROWS: usize = 30;
const HINT: &str = "Mark the files as they run today, then edit them or drop the new ones. \
    This shows which nodes change, which jobs end, and how to roll the change out.";
const NO_NODES_HINT: &str = "Changes are measured on a cluster. Paste its slurm.conf.";

struct Comparisons {
    /// From the baseline to the current sources.
    edits: Option<Comparison>,
    upgrade: Option<Upgrade>,
}

/// The current sources under two releases.
pub struct Upgrade {
    pub target: Release,
    pub comparison: Comparison,
}

#[component]
pub fn Changes(PageProps { page }: &PageProps) -> Html {
    let results = &page.results;
    let dependencies = (
        results.simulation.clone(),
        results.input.baseline.clone(),
        results.input.upgrade_to,
    );
    let is_typing = page.workspace.history.is_typing();
    let comparisons = use_debounced(dependencies, is_typing, || Comparisons {
        edits: compare_with_baseline(results),
        upgrade: compare_with_upgrade(results),
    });
    if !page.analysis().has_node_definitions() {
        return html! { <p class="empty">{NO_NODES_HINT}</p> };
    }

    let release = page.analysis().cluster.release;
    let Comparisons { edits, upgrade } = &*comparisons.value;
    html! {
        <Section title="Changes" toolbar={render_toolbar(page, edits.is_some())}>
            if edits.is_none() && upgrade.is_none() {
                <p class="empty">{HINT}</p>
            }
            <div class="stack optional" inert={comparisons.is_stale}>
                if let Some(comparison) = edits {
                    {render_comparison("Your edits", comparison)}
                }
                if let Some(Upgrade { target, comparison }) = upgrade {
                    {render_comparison(&format!("From {release} to {target}"), comparison)}
                }
            </div>
        </Section>
    }
}

pub fn compare_with_baseline(results: &Results) -> Option<Comparison> {
    let input = &results.input;
    let baseline = results.analyze_baseline()?;
    let sides = results.align_with_baseline(&baseline);
    let timeline = TimelineState::new(&sides.before, &input.timeline).timeline;
    let requests = RequestSlot::ALL.map(|slot| input.request(slot));
    Some(report::build_edit_comparison(&sides, &timeline, &requests))
}

pub fn compare_with_upgrade(results: &Results) -> Option<Upgrade> {
    let input = &results.input;
    let current = &results.analysis_state.analysis;
    let target = get_upgrade_target(input, current.cluster.release)?;
    let upgraded = results.analyze_variant(&input.sources, target);
    let timeline = &results.timeline_state.timeline;
    let requests = RequestSlot::ALL.map(|slot| input.request(slot));
    let comparison = report::build_comparison(current, &upgraded, timeline, &requests);
    Some(Upgrade { target, comparison })
}

fn get_upgrade_target(input: &UserInput, current_release: Release) -> Option<Release> {
    input.upgrade_to.filter(|&target| target != current_release)
}

fn render_toolbar(page: &Page, has_baseline: bool) -> Html {
    let current_release = page.analysis().cluster.release;
    let other_releases = Release::ALL
        .into_iter()
        .filter(|&release| release != current_release);
    html! {
        <>
            <Button
                label="Measure edits from here"
                on_click={page.action_callback(Action::MarkBaseline)}
            />
            if has_baseline {
                <Button
                    label="Stop measuring"
                    on_click={page.action_callback(Action::ClearBaseline)}
                />
            }
            <Select
                label="Upgrade to"
                placeholder="Choose…"
                options={list_release_options(other_releases)}
                value={format_release(get_upgrade_target(page.input(), current_release))}
                on_change={page.callback(|name: String| Action::SetUpgradeTarget(name.parse().ok()))}
            />
        </>
    }
}

fn render_comparison(title: &str, comparison: &Comparison) -> Html {
    let verdict_class = if comparison.is_safe {
        "verdict running"
    } else {
        "verdict rejected"
    };
    let headings = to_headings(&["Nodes", "State", "What changes"]);
    // The harmful changes come first, so that the limit on rows hides none of them needlessly.
    let mut changes: Vec<&NodeChange> = comparison.nodes.iter().collect();
    changes.sort_by_key(|change| change.effect.is_safe());
    changes.truncate(MAX_ROWS);
    let rows: Vec<Html> = changes.into_iter().map(render_node_change).collect();
    html! {
        <div class="stack">
            <p class={verdict_class}>
                <InlineMarkup text={format!("{title}: {}", comparison.summary)} />
            </p>
            <Table label={title.to_owned()} {headings} {rows} />
            if comparison.nodes.len() > MAX_ROWS {
                <p>{format_omitted_count(comparison.nodes.len())}</p>
            }
            <TitledList title="Settings" items={truncate_list(&comparison.settings)} />
            <TitledList title="New findings" items={truncate_list(&comparison.new_findings)} />
            <TitledList
                title="Jobs that slurmctld ends"
                items={truncate_list(&comparison.killed_jobs)}
            />
            <TitledList
                title="Requests placed differently"
                items={truncate_list(&comparison.placements)}
            />
            if !comparison.rollout.is_empty() {
                <h3>{format!("On Slurm {}, in this order", comparison.release)}</h3>
                <ol>{for comparison.rollout.iter().map(render_action)}</ol>
            }
            <TitledList title="Assumed" items={comparison.assumptions.clone()} />
        </div>
    }
}

fn render_action(action: &RolloutAction) -> Html {
    html! {
        <li>
            <InlineMarkup text={action.description.clone()} />
            for command in &action.commands {
                <ShellCommand command={command.clone()} />
            }
        </li>
    }
}

fn render_node_change(change: &NodeChange) -> Html {
    let state = if change.slurm_state_before == change.slurm_state_after {
        change.slurm_state_after.to_owned()
    } else {
        format!(
            "{} → {}",
            change.slurm_state_before, change.slurm_state_after
        )
    };
    let details: Vec<String> = change
        .reason
        .iter()
        .chain(&change.differences)
        .chain(&change.job_impact)
        .cloned()
        .collect();
    html! {
        <tr>
            <td>{&change.nodes}</td>
            <td class="unbroken">{state}</td>
            <td><MarkupList class="reasons" items={details} /></td>
        </tr>
    }
}

fn truncate_list(items: &[String]) -> Vec<String> {
    let omitted = (items.len() > MAX_ROWS).then(|| format_omitted_count(items.len()));
    items
        .iter()
        .take(MAX_ROWS)
        .cloned()
        .chain(omitted)
        .collect()
}

fn format_omitted_count(total_count: usize) -> String {
    format!("And {} more.", total_count - MAX_ROWS)
}

#[derive(PartialEq, Properties)]
struct TitledListProps {
    title: &'static str,
    items: Vec<String>,
}

/// Renders nothing if there are no items.
#[component]
fn TitledList(props: &TitledListProps) -> Html {
    html! {
        if !props.items.is_empty() {
            <h3>{props.title}</h3>
            <MarkupList items={props.items.clone()} />
        }
    }
}
