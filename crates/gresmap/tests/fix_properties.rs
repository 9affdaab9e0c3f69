//! Safe fixes lose nothing, and safe and unsafe fixes together converge.

mod common;

use std::collections::{BTreeMap, BTreeSet};

use common::*;
use gresmap::fix::FixScope;
use gresmap::{Analysis, Release, Settings, Severity, Source};
use gresmap_slurm::Node;
use gresmap_slurm::config::NodeState;
use gresmap_testing::build_seeded_config;
use gresmap_testing::clusters::{ClusterInput, MISTAKES, generate_faulty_cluster, load_samples};
use proptest::prelude::*;

/// A safe fix may correct the values of these keys of gres.conf.
const CORRECTED_KEYS: [&str; 5] = ["file", "cores", "cpus", "links", "count"];

/// The `key=value` words of `source` outside comments, in lower case.
fn list_pairs(source: &Source) -> BTreeSet<(String, String)> {
    let text = source.text.to_lowercase();
    text.lines()
        .flat_map(|line| line.split('#').next().unwrap().split_whitespace())
        .filter_map(|word| word.split_once('='))
        .map(|(key, value)| (key.to_owned(), convert_to_megabytes(value)))
        .collect()
}

/// Returns `value` unchanged unless it is a number with a unit.
fn convert_to_megabytes(value: &str) -> String {
    for (unit, factor) in [('m', 1), ('g', 1024)] {
        if let Some(Ok(number)) = value.strip_suffix(unit).map(str::parse::<u64>) {
            return (number * factor).to_string();
        }
    }
    value.to_owned()
}

fn list_comments(source: &Source) -> Vec<&str> {
    let lines = source.text.lines();
    lines
        .filter_map(|line| Some(line.split_once('#')?.1))
        .collect()
}

/// The configured count of each GRES name and type, whether or not `GresTypes` lists it.
fn count_gres(node: Node) -> BTreeMap<(String, Option<String>), u64> {
    let mut counts = BTreeMap::new();
    for item in node
        .definition
        .gres
        .iter()
        .chain(&node.definition.unlisted_gres)
    {
        let key = (item.name.to_lowercase(), item.gres_type.clone());
        *counts.entry(key).or_default() += item.count;
    }
    counts
}

fn assert_text_is_kept(before: &Source, after: &Source) {
    if !before.display_name().ends_with(".conf") || before.display_name() == "cgroup.conf" {
        assert_eq!(before, after);
    }
    assert_eq!(list_comments(before), list_comments(after));
    let new_pairs = list_pairs(after);
    for (key, value) in list_pairs(before).difference(&new_pairs) {
        let may_change = before.display_name() == "gres.conf"
            && (CORRECTED_KEYS.contains(&key.as_str()) || key == "nodename");
        // A key's spelling may change, and a list may be extended.
        let is_kept = |(new_key, new_value): &(String, String)| {
            let has_item = |item| new_value.split(',').any(|new_item| new_item == item);
            new_value.starts_with(value)
                || value.split(',').all(has_item)
                || (may_change && new_key == key)
        };
        assert!(
            key == "fastschedule" || new_pairs.iter().any(is_kept),
            "{key}={value} is lost"
        );
    }
}

fn assert_nodes_are_kept(before: &Analysis, after: &Analysis) {
    if !before.has_node_definitions() {
        return;
    }
    let was_running = !before.cluster.slurm_conf.has_fatal_error;
    assert!(!was_running || !after.cluster.slurm_conf.has_fatal_error);
    for old_node in before.cluster.nodes() {
        let name = old_node.name;
        let new_node = after
            .cluster
            .node(after.cluster.slurm_conf.node_index(name).unwrap());
        let new_counts = count_gres(new_node);
        for (key, count) in count_gres(old_node) {
            assert_eq!(new_counts.get(&key), Some(&count), "{name}");
        }
        if !was_running {
            continue;
        }
        assert_eq!(
            old_node.definition.shape, new_node.definition.shape,
            "{name}"
        );
        assert_eq!(
            old_node.definition.memory_mb, new_node.definition.memory_mb,
            "{name}"
        );
        let old_registration = &old_node.class.registration;
        let new_registration = &new_node.class.registration;
        if old_registration.state == NodeState::Up {
            assert_eq!(new_registration.state, NodeState::Up, "{name}");
            // A running job holds a GPU by its index.
            let mut new_gpus = new_registration.gpus().iter();
            for old_gpu in old_registration.gpus() {
                let new_gpu = new_gpus.next().unwrap();
                assert_eq!(
                    (&old_gpu.file, &old_gpu.gres_type),
                    (&new_gpu.file, &new_gpu.gres_type)
                );
            }
        }
    }
}

fn assert_safe_fixes_lose_nothing(input: &ClusterInput) {
    let mut sources = input.sources.clone();
    let applied = apply_fixes(&mut sources, &input.settings, FixScope::SafeOnly);
    assert!(!applied.has_reached_round_limit);
    if applied.fixes.is_empty() {
        return;
    }
    for (before, after) in input.sources.iter().zip(&sources) {
        assert_text_is_kept(before, after);
    }
    assert_nodes_are_kept(
        &Analysis::of(&input.sources, &input.settings),
        &Analysis::of(&sources, &input.settings),
    );
}

fn assert_all_fixes_converge(input: &ClusterInput) {
    let mut sources = input.sources.clone();
    let applied = apply_fixes(&mut sources, &input.settings, FixScope::IncludeUnsafe);
    assert!(
        !applied.has_reached_round_limit,
        "{:?}",
        applied.fixes.last()
    );
    for finding in Analysis::of(&sources, &input.settings).findings {
        assert!(
            finding.severity == Severity::Advice || finding.fix.is_none(),
            "{finding:?}"
        );
    }
}

proptest! {
    #![proptest_config(build_seeded_config(256))]

    #[test]
    fn safe_fixes_lose_nothing(input in generate_faulty_cluster()) {
        assert_safe_fixes_lose_nothing(&input);
    }

    #[test]
    fn all_fixes_converge(input in generate_faulty_cluster()) {
        assert_all_fixes_converge(&input);
    }
}

/// Checks the fixture and each sample, unchanged and with each mistake, on three releases.
#[test]
fn properties_hold_for_each_mistake_in_each_sample() {
    let mut samples = load_samples();
    samples.push(("fixture".to_owned(), build_fixture(&[])));
    for (path, sample) in samples {
        for (pattern, mistake) in MISTAKES.iter().chain([&("", "")]) {
            let mut sources = sample.clone();
            for source in &mut sources {
                if ["slurm.conf", "gres.conf"].contains(&source.display_name()) {
                    source.text = source.text.replace(pattern, mistake);
                }
            }
            if sources == sample && !pattern.is_empty() {
                continue;
            }
            for release in [None, Some(Release::V22_05), Some(Release::default())] {
                println!("{path}, with {pattern:?} as {mistake:?}, on {release:?}");
                let input = ClusterInput {
                    sources: sources.clone(),
                    settings: release.map(Settings::from).unwrap_or_default(),
                };
                assert_safe_fixes_lose_nothing(&input);
                assert_all_fixes_converge(&input);
            }
        }
    }
}
