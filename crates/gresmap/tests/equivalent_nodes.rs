//! Equivalent nodes that are defined on separate lines get the same results as with a shared line.

mod common;

use common::*;
use gresmap::{Analysis, Source, Span, fix, report, resources_per_gpu};

const SHARED_NODE_LINE: &str = "NodeName=vega[1-2] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000 Gres=gpu:a100:4\n";
const NODE_NAMES: [&str; 3] = ["vega1", "vega2", "vega10"];

/// The fixture with separate lines for each node: lines 7 to 9 of slurm.conf, and four lines per
/// node in gres.conf.
fn build_per_node_fixture(replacements: Replacements) -> Vec<Source> {
    let gpu_lines = GRES_CONF.trim_start_matches("# Kept by hand.\n");
    let mut node_lines = String::new();
    let mut gres_conf = String::new();
    for (address, name) in (1..).zip(NODE_NAMES) {
        node_lines +=
            &SHARED_NODE_LINE.replace("vega[1-2]", &format!("{name} NodeAddr=10.0.0.{address}"));
        gres_conf += &prefix_lines(&format!("NodeName={name} "), gpu_lines);
    }
    let hardware = format_clush_output("vega[1-2,10]", HARDWARE);
    let mut all_replacements = vec![
        (SHARED_NODE_LINE, node_lines.as_str()),
        (GRES_CONF, &gres_conf),
        (HARDWARE, &hardware),
    ];
    all_replacements.extend(replacements);
    build_fixture(&all_replacements)
}

fn get_span_text(analysis: &Analysis, span: Span) -> &str {
    let source = &analysis.input.sources[span.source_index];
    let line = source.text.lines().nth(span.line - 1).unwrap();
    &line[span.start..span.end]
}

/// The host list of each finding, and the text of its spans.
fn summarize_findings(analysis: &Analysis) -> Vec<(&str, Vec<&str>)> {
    let mut summaries = Vec::new();
    for finding in &analysis.findings {
        let texts = finding.spans().map(|span| get_span_text(analysis, span));
        summaries.push((finding.nodes.as_deref().unwrap(), texts.collect()));
    }
    summaries
}

/// Asserts that exactly one fix turns `sources` into the valid fixture.
#[track_caller]
fn assert_single_fix_restores(mut sources: Vec<Source>) {
    let fixes = apply_all_fixes(&mut sources).fixes;
    assert_eq!(sources, build_per_node_fixture(&[]));
    assert_eq!(fixes.len(), 1, "{fixes:?}");
}

#[test]
fn equivalent_nodes_share_one_summary_and_one_row() {
    let analysis = analyze_sources(&build_per_node_fixture(&[]));
    assert_eq!(
        analysis
            .node_summaries
            .iter()
            .map(|summary| summary.title())
            .collect::<Vec<_>>(),
        ["vega[1-2,10]"]
    );
    assert_eq!(
        resources_per_gpu::build_rows(
            &analysis.cluster.slurm_conf.partitions[0],
            &analysis.cluster
        )
        .iter()
        .map(|row| &row[0])
        .collect::<Vec<_>>(),
        ["vega[1-2,10]"]
    );
    assert_eq!(summarize_findings(&analysis), []);
}

#[test]
fn shared_error_is_one_finding_with_a_span_on_every_line() {
    let analysis = analyze_sources(&build_per_node_fixture(&[(
        "RealMemory=8000",
        "RealMemory=9000",
    )]));
    assert_eq!(
        summarize_findings(&analysis),
        [("vega[1-2,10]", vec!["RealMemory=9000"; 3])]
    );
    assert_eq!(
        analysis.findings[0]
            .spans()
            .map(|span| span.line)
            .collect::<Vec<_>>(),
        [8, 9, 10]
    );
}

#[test]
fn one_fix_edits_the_lines_of_all_nodes() {
    for mutation in [
        ("Cores=4-7", "Cores=4-6"),
        ("Type=a100", "Type=A100"),
        ("gpu:a100:4", "gpu:a100:5"),
        ("nvidia3", "nvidia3 Count=2"),
    ] {
        assert_single_fix_restores(build_per_node_fixture(&[mutation]));
    }
}

#[test]
fn preview_of_a_long_fix_is_truncated() {
    let analysis = analyze_sources(&build_per_node_fixture(&[("Cores=4-7", "Cores=4-6")]));
    let fix = analysis.findings[0].fix.as_ref().unwrap();
    let build_preview = |max_lines| {
        fix::preview(&analysis.input.sources, fix, max_lines)
            .remove(0)
            .1
    };

    let complete = build_preview(6);
    assert_eq!(complete.matches("\n+").count(), 6);
    assert!(!complete.contains("more"));

    let truncated = build_preview(5);
    assert_eq!(truncated.matches("\n+").count(), 3);
    assert_eq!(truncated.lines().last(), Some("… and 3 more lines"));
}

#[test]
fn differing_line_is_checked_and_fixed_separately() {
    let mutation = (
        "vega2 Name=gpu Type=a100 File=/dev/nvidia0 Cores=0-3",
        "vega2 Name=gpu Type=a100 File=/dev/nvidia0 Cores=0-2",
    );
    let sources = build_per_node_fixture(&[mutation]);
    assert_eq!(
        summarize_findings(&analyze_sources(&sources))
            .iter()
            .map(|&(hostlist, _)| hostlist)
            .collect::<Vec<_>>(),
        ["vega2"]
    );
    assert_single_fix_restores(sources);
}

#[test]
fn suppression_comment_applies_only_to_its_node() {
    let excess_memory = ("RealMemory=8000", "RealMemory=9000");
    for comment in ["too-little-memory", "too-little-memory on vega1"] {
        let with_suppression = format!("# gresmap: allow {comment}\nNodeName=vega1 NodeAddr");
        let mut sources = build_per_node_fixture(&[
            excess_memory,
            ("NodeName=vega1 NodeAddr", &with_suppression),
        ]);
        let analysis = analyze_sources(&sources);
        assert_eq!(
            summarize_findings(&analysis),
            [("vega[2,10]", vec!["RealMemory=9000"; 2])]
        );
        assert_eq!(analysis.findings[0].span.unwrap().line, 10);
        assert_eq!(
            analysis.suppressed_findings[0].nodes.as_deref(),
            Some("vega1")
        );
        apply_all_fixes(&mut sources);
        assert_eq!(sources[0].text.matches("RealMemory=9000").count(), 1);
    }
}

#[test]
fn drain_reason_names_each_node() {
    let mutation = [("Cores=4-7", "Cores=4-6")];
    for analysis in [
        analyze_sources(&build_per_node_fixture(&mutation)),
        analyze_sources(&build_fixture(&mutation)),
    ] {
        for (name, node) in report::build_check(&analysis).nodes {
            assert!(
                node.reason
                    .unwrap()
                    .contains(&format!("4-6 for node {name} doesn't")),
                "{name}"
            );
        }
    }
}

#[test]
fn generated_node_lines_keep_each_nodes_address() {
    let generated = generate_default_config(&analyze_sources(&build_per_node_fixture(&[])));
    let lines = list_setting_lines(&generated.slurm_conf)
        .into_iter()
        .filter_map(|line| line.strip_prefix("NodeName="));
    let names_and_addresses: Vec<_> = lines
        .map(|line| {
            (
                line.split(' ').next().unwrap(),
                line.rsplit('.').next().unwrap(),
            )
        })
        .collect();
    assert_eq!(
        names_and_addresses,
        [("vega1", "1"), ("vega2", "2"), ("vega10", "3")]
    );
    assert!(
        list_setting_lines(&generated.gres_conf)
            .iter()
            .all(|line| line.starts_with("NodeName=vega[1-2,10] "))
    );
}
