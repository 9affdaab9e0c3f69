//! Lists everything that a document holds, as plain text.

use std::sync::Arc;

use gresmap_input::paste::strip_ansi_escapes;
use gresmap_input::{Input, Source};
use gresmap_slurm::hostlist;
use itertools::Itertools;

use crate::document::{Document, MapSelection, MapSettings};

/// Returns each field of `document` that is not empty, under a heading.
pub fn format_preview(document: &Document) -> String {
    // The pattern is exhaustive, so that a new field cannot be omitted.
    let Document {
        gresmap: _,
        is_example: _,
        sources,
        before,
        release,
        upgrade_to,
        matches,
        requests,
        timeline,
        generator,
        map,
        map_settings,
        name,
        tab,
        site_text,
    } = document;
    let mut text = format_sources(sources, "") + &format_sources(before, ", before the change");
    let mut generator_options = generator
        .iter()
        .map(|(key, value)| format!("{key}={value}"));
    let settings = [
        ("Release", release.clone()),
        ("Upgrade to", upgrade_to.clone()),
        ("Nodes of the unnamed machines", matches.join("\n")),
        ("Timeline", timeline.clone()),
        ("Generator options", generator_options.join(" ")),
        ("Map", map.as_ref().map_or_default(format_selection)),
        ("Map settings", format_map_settings(map_settings)),
        ("Tab", tab.clone()),
        ("Workspace", name.clone()),
        ("Notes", site_text.notes.clone()),
    ];
    let requests = requests.iter().map(|request| ("Request", request.clone()));
    for (heading, value) in requests.chain(settings) {
        if !value.trim().is_empty() {
            text += &format_field(heading, &value);
        }
    }
    for preset in &site_text.presets {
        text += &format_field(&format!("Preset {}", preset.title), &preset.request);
    }
    text
}

fn format_sources(sources: &[Arc<Source>], heading_suffix: &str) -> String {
    let input = Input::parse(sources, &Input::default());
    let mut text = String::new();
    for (index, source) in sources.iter().enumerate() {
        let heading = input.summarize_source(index).title + heading_suffix;
        text += &format_field(&heading, &source.text);
    }
    text
}

fn format_field(heading: &str, value: &str) -> String {
    format!(
        "==> {heading} <==\n{}\n\n",
        strip_ansi_escapes(value).trim_end()
    )
}

fn format_selection(selection: &MapSelection) -> String {
    match selection {
        MapSelection::Node(name) => name.clone(),
        MapSelection::NodeGroup(names) => hostlist::compress(names),
        MapSelection::UnassignedHardware(_) => "hardware that matches no node".to_owned(),
    }
}

fn format_map_settings(settings: &MapSettings) -> String {
    if settings.is_default() {
        return String::new();
    }
    let MapSettings {
        step,
        core_labels,
        shows_tables,
        grouping,
        search,
        page_index,
    } = settings;
    format!(
        "step={step} cores={} tables={shows_tables} grouping={} page={} search={search}",
        <&str>::from(core_labels),
        <&str>::from(grouping),
        page_index.saturating_add(1),
    )
}
