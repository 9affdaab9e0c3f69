//! Hardware output of several nodes: grouping, assignment to nodes, and outliers.

mod common;

use common::*;
use gresmap::{Analysis, Settings, Source};

/// The fixture's hardware with the minor numbers 0 and 1 exchanged.
fn swap_minor_numbers() -> String {
    HARDWARE
        .replace("Number : 0", "Number : x")
        .replace("Number : 1", "Number : 0")
        .replace("Number : x", "Number : 1")
}

fn list_profile_hostlists(analysis: &Analysis) -> Vec<String> {
    analysis
        .profiles
        .iter()
        .map(|profile| profile.format_hostlist().unwrap_or_default())
        .collect()
}

#[test]
fn every_collection_method_gives_the_same_profiles() {
    let nodes = [
        ("vega1", HARDWARE.to_owned()),
        ("vega2", swap_minor_numbers()),
        ("vega3", HARDWARE.to_owned()),
    ];
    let labelled: Vec<String> = nodes
        .iter()
        .map(|(name, text)| prefix_lines(&format!("{name}: "), text))
        .collect();
    let mut interleaved = String::new();
    for line_index in 0..HARDWARE.lines().count() {
        for text in &labelled {
            interleaved += text.lines().nth(line_index).unwrap();
            interleaved.push('\n');
        }
    }
    for sources in [
        vec![Source::pasted(
            format_clush_output("vega[1,3] (2)", HARDWARE)
                + &format_clush_output("vega2", &swap_minor_numbers()),
        )],
        vec![Source::pasted(labelled.concat())],
        vec![Source::pasted(interleaved)],
        nodes
            .iter()
            .map(|(name, text)| Source::file(format!("{name}.txt"), text))
            .collect(),
        nodes
            .iter()
            .map(|(name, text)| Source::file(format!("fleet/{name}/hardware"), text))
            .collect(),
    ] {
        assert_eq!(
            list_profile_hostlists(&analyze_sources(&sources)),
            ["vega[1,3]", "vega2"],
            "{sources:?}"
        );
    }
}

#[test]
fn outlier_node_is_reported_with_its_difference() {
    let three_gpus = "GPU 0: NVIDIA A100\nGPU 1: NVIDIA A100\nGPU 2: NVIDIA A100\n".to_owned();
    let more_numa = HARDWARE.replace(
        "4-7,12-15\nMem",
        "4-5,12-13\nNUMA node2 CPU(s): 6-7,14-15\nMem",
    );
    for (outlier, difference) in [
        (three_gpus, "3 GPUs, against 4 GPUs"),
        (
            HARDWARE
                .replace("X NV4 SYS", "X NV2 SYS")
                .replace("NV4 X SYS", "NV2 X SYS"),
            "NV2 between GPU0 and GPU1",
        ),
        (swap_minor_numbers(), "minor numbers 1,0,2,3"),
        (more_numa, "3 NUMA nodes, against 2"),
        (HARDWARE.replace("8400000", "4200000"), "4101 MB of memory"),
    ] {
        let analysis = analyze_paste(
            &(format_clush_output("vega[1-3]", HARDWARE) + &format_clush_output("vega4", &outlier)),
        );
        let finding = get_finding(&analysis, "odd-node");
        assert!(
            finding.nodes.as_deref() == Some("vega4") && finding.message.contains(difference),
            "{finding:?}"
        );
    }
}

#[test]
fn one_generated_config_covers_all_profiles() {
    let hardware = Source::pasted(
        format_clush_output("vega[1-3]", HARDWARE)
            + &format_clush_output("vega0", &swap_minor_numbers()),
    );
    let generated = generate_default_config(&analyze_sources(std::slice::from_ref(&hardware)));
    let analysis = analyze_sources(&[
        hardware,
        Source::pasted(generated.slurm_conf),
        Source::file("gres.conf", generated.gres_conf),
    ]);
    assert_eq!(get_problem_rules(&analysis), ["odd-node"]);
    let first_files: Vec<_> = analysis
        .cluster
        .nodes()
        .map(|node| &node.class.registration.gpus()[0].file[..])
        .collect();
    assert_eq!(
        first_files,
        [
            "/dev/nvidia1",
            "/dev/nvidia0",
            "/dev/nvidia0",
            "/dev/nvidia0"
        ]
    );
}

#[test]
fn unlabelled_hardware_matches_a_node_line_unless_assigned() {
    let sources = build_fixture(&[(
        "PartitionName",
        "NodeName=cpu1 Sockets=1 CoresPerSocket=2\nPartitionName",
    )]);
    assert_eq!(
        analyze_sources(&sources).profiles[0].matched_hostlist,
        "vega[1-2]"
    );
    let assigned = Analysis::of(
        &sources,
        &Settings {
            node_assignments: vec!["vega2".into()],
            ..Settings::default()
        },
    );
    assert_eq!(assigned.profiles[0].matched_hostlist, "vega2");
}

#[test]
fn unmatched_hardware_is_reported() {
    assert_eq!(
        get_problem_rules(&analyze_paste(
            &(HARDWARE.to_owned() + &swap_minor_numbers())
        )),
        ["machines-unnamed"]
    );
    let analysis = analyze_sources(&build_fixture(&[(
        HARDWARE,
        &format_clush_output("lyra1", HARDWARE),
    )]));
    assert_eq!(
        get_finding(&analysis, "hardware-unmatched")
            .nodes
            .as_deref(),
        Some("lyra1")
    );
}

#[test]
fn gres_conf_can_be_per_node() {
    let analysis = analyze_sources(&[
        Source::file("slurm.conf", SLURM_CONF),
        Source::file("vega1/gres.conf", GRES_CONF),
        Source::file("vega2/gres.conf", GRES_CONF.replace("4-7", "4-5")),
    ]);
    assert_eq!(
        get_finding(&analysis, "cores-not-a-socket")
            .nodes
            .as_deref(),
        Some("vega2")
    );
}
