//! The generated values as edits to the admin's own files.

mod common;

use std::sync::Arc;

use common::*;
use gresmap::catalog::format_planned_source;
use gresmap::generate::{ConfigEdits, GeneratorOptions, SharedGres, TypeNaming, generate_edits};
use gresmap::{Analysis, Session, Settings, Severity, Source};
use gresmap_testing::build_seeded_config;
use gresmap_testing::clusters::{generate_faulty_cluster, load_samples};
use proptest::prelude::*;

const CGROUP_CONF: &str = "ConstrainCores=yes\nConstrainDevices=yes\nConstrainRAMSpace=yes\n";
const FOUR_NODES: (&str, &str) = ("vega[1-2]", "vega[1-4]");

/// The fixture with every setting that the generator would add, and with named hardware.
fn build_finished_fixture(replacements: Replacements) -> Vec<Source> {
    let mut sources = build_fixture(replacements);
    sources[0].text = sources[0].text.replace("DefMem", "DefCpuPerGPU=2\nDefMem");
    sources[2].text = CGROUP_CONF.to_owned();
    sources[3].text = format_clush_output("vega[1-2]", &sources[3].text);
    sources
}

fn try_edits(
    sources: &[Source],
    settings: &Settings,
    options: &GeneratorOptions,
) -> Option<ConfigEdits> {
    let mut session = Session::default();
    let sources: Vec<_> = sources.iter().cloned().map(Arc::new).collect();
    let analysis = session.update(&sources, settings);
    generate_edits(&analysis, &session, settings, options)
}

fn list_sources(edits: &ConfigEdits) -> Vec<Source> {
    edits
        .sources
        .iter()
        .map(|source| Source::clone(source))
        .collect()
}

/// Also asserts that the edits are complete, and that their result has no problem and needs no edit.
#[track_caller]
fn edit_files(sources: &[Source], options: &GeneratorOptions) -> ConfigEdits {
    let settings = Settings::default();
    let edits = try_edits(sources, &settings, options).unwrap();
    assert!(edits.is_complete, "{:?}", edits.notes);
    let edited = list_sources(&edits);
    let rules = get_problem_rules(&analyze_sources(&edited));
    assert!(rules.is_empty(), "{rules:?}\n{edited:#?}");
    assert_eq!(
        list_sources(&try_edits(&edited, &settings, options).unwrap()),
        edited
    );
    edits
}

#[track_caller]
fn edit_with_defaults(sources: &[Source]) -> ConfigEdits {
    edit_files(sources, &GeneratorOptions::default())
}

/// Four nodes in two NVLink domains, `vega[1,3]` and `vega[2,4]`, with `topology` as another file.
fn build_rack_fixture(setting: &str, topology: Source) -> Vec<Source> {
    let mut sources =
        build_finished_fixture(&[FOUR_NODES, ("GresTypes", &format!("{setting}GresTypes"))]);
    for (nodes, clique) in [("vega[1,3]", 1), ("vega[2,4]", 2)] {
        let fields =
            format!("CliqueId : {clique}\nClusterUUID : 3f6c1d52-8a07-4be9-9d14-52c0e7a1b6f3\n");
        sources.push(Source::pasted(format_clush_output(nodes, &fields)));
    }
    sources.insert(0, topology);
    sources
}

#[test]
fn correct_files_in_any_style_need_no_edit() {
    let ranges =
        "Name=gpu File=/dev/nvidia[0-1] Cores=0,1,2,3\nName=gpu File=/dev/nvidia[2-3] Cores=4-7\n";
    for replacements in [
        &[][..],
        &[(GRES_CONF, "AutoDetect=nvml # Fine.\n")],
        &[(GRES_CONF, ranges), ("gpu:a100:4", "gpu:4"), ("NV4", "PIX")],
    ] {
        let sources = build_finished_fixture(replacements);
        let edits = edit_with_defaults(&sources);
        assert_eq!(list_sources(&edits), sources);
        assert!(edits.consequences.is_empty() && edits.notes.is_empty());
    }
}

/// Four nodes without defaults, under slurmdbd. With `is_skipped`, the output of `vega[3-4]` lacks
/// the minor numbers that its explicit lines need.
fn edit_mixed_cluster(is_skipped: bool, setting: &str, options: &GeneratorOptions) -> ConfigEdits {
    let settings = format!("{setting}AccountingStorageType=accounting_storage/slurmdbd");
    let mut sources = build_fixture(&[FOUR_NODES, ("DefMemPerCPU=100", &settings)]);
    sources[2].text = "ConstrainCores=yes\n".to_owned();
    let mut other_hardware = HARDWARE.replace("A100", "H100");
    if is_skipped {
        other_hardware = other_hardware.replace("Minor Number", "Board Number");
    }
    sources[3].text = format_clush_output("vega[1-2]", HARDWARE)
        + &format_clush_output("vega[3-4]", &other_hardware);
    let options = GeneratorOptions {
        type_naming: TypeNaming::Short,
        ..*options
    };
    let edits = try_edits(&sources, &Settings::default(), &options).unwrap();
    assert_eq!(edits.is_complete, !is_skipped, "{:?}", edits.notes);
    edits
}

#[test]
fn settings_do_not_rely_on_the_hardware_of_skipped_nodes() {
    for is_skipped in [false, true] {
        let edits = edit_mixed_cluster(is_skipped, "", &GeneratorOptions::default());
        let text = edits.sources[0].text.clone() + &edits.sources[2].text;
        assert!(text.contains("gres/gpu:a100") && text.contains("ConstrainDevices"));
        for word in ["gres/gpu:h100", "DefCpuPerGPU", "DefMemPerCPU", "RAMSpace"] {
            assert_eq!(text.contains(word), !is_skipped, "{word}\n{text}");
        }
        let note = "`DefMemPerCPU` is withheld, since it must also fit `vega[3-4]`";
        assert_eq!(edits.notes.concat().contains(note), is_skipped);
    }
}

#[test]
fn skipped_nodes_keep_the_existing_defaults_and_their_memory_limit() {
    let options = GeneratorOptions {
        writes_gpu_defaults: true,
        ..GeneratorOptions::default()
    };
    let edits = edit_mixed_cluster(true, "DefMemPerGPU=7\n", &options);
    let text = &edits.sources[0].text;
    assert!(text.contains("DefMemPerGPU=7\n") && !text.contains("DefCpuPerGPU"));
    assert!(edits.sources[2].text.contains("ConstrainRAMSpace=yes"));
}

#[test]
fn shards_of_skipped_nodes_are_not_declared() {
    let mut sources = build_finished_fixture(&[]);
    sources[3].text = sources[3].text.replace("Minor Number", "Board Number");
    let options = GeneratorOptions {
        shared_gres: Some((SharedGres::Shard, 4)),
        ..GeneratorOptions::default()
    };
    let edits = try_edits(&sources, &Settings::default(), &options).unwrap();
    assert!(!edits.is_complete);
    assert_eq!(list_sources(&edits), sources);
}

#[test]
fn only_wrong_values_change_and_comments_includes_and_secrets_stay() {
    let slurm_conf = "ClusterName=lab\r\nSlurmctldHost=ctl\r\nAccountingStoragePass=hunter2\r\n\
                      TaskPlugin=task/affinity # Since 2019.\r\nInclude nodes.conf\r\n\
                      PartitionName=main Nodes=ALL Default=YES DefMemPerCPU=9 DefCpuPerGPU=1\r\n";
    let nodes = "GresTypes=gpu\n# Bought in May.\nNodeName=vega[1-2] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 \
                 RealMemory=9000 Gres=gpu:a100:4 Weight=5 # Heavy.\n";
    let mut sources = build_finished_fixture(&[("nvidia3 Cores=4-7", "nvidia3 Cores=0-3")]);
    sources[0].text = slurm_conf.to_owned();
    sources[2].text = "# Ours.\nConstrainCores=no\n".to_owned();
    sources.push(Source::file("nodes.conf", nodes));

    let edits = edit_with_defaults(&sources);
    let texts: Vec<&str> = edits.sources.iter().map(|source| &*source.text).collect();
    assert_eq!(texts[0], slurm_conf.replace("=task/", "=task/cgroup,task/"));
    assert_eq!(texts[1], GRES_CONF);
    assert_eq!(
        texts[2],
        "# Ours.\nConstrainCores=no\nConstrainDevices=yes\nConstrainRAMSpace=yes\n"
    );
    assert_eq!(texts[4], nodes.replace("9000", "8100"));
    let consequences = edits.consequences.concat();
    assert!(
        consequences.contains("replaces `TaskPlugin=task/affinity`")
            && consequences.contains("less memory")
    );
    assert!(edits.notes[0].starts_with("Your ConstrainCores=no is kept"));
}

#[test]
fn classes_that_share_a_line_each_get_their_own_values() {
    let mut sources = build_finished_fixture(&[FOUR_NODES]);
    for (node, model) in [("vega3", "A40"), ("vega4", "L40S")] {
        let output = HARDWARE
            .replace("A100", model)
            .replace("8400000", "4200000");
        sources[3].text += &format_clush_output(node, &output);
    }
    let options = GeneratorOptions {
        type_naming: gresmap::generate::TypeNaming::Short,
        shared_gres: Some((SharedGres::Shard, 2)),
        ..GeneratorOptions::default()
    };
    let edits = try_edits(&sources, &Settings::default(), &options).unwrap();
    let analysis = analyze_sources(&list_sources(&edits));
    let describe_node = |node: gresmap_slurm::Node| {
        format!(
            "{} {}",
            node.definition.memory_mb,
            node.definition.entry.get("Gres").unwrap()
        )
    };
    assert_eq!(
        analysis
            .cluster
            .nodes()
            .map(describe_node)
            .collect::<Vec<_>>(),
        [
            "8000 Gres=gpu:a100:4,shard:8",
            "8000 Gres=gpu:a100:4,shard:8",
            "4000 Gres=gpu:a40:4,shard:8",
            "4000 Gres=gpu:l40s:4,shard:8",
        ]
    );
    assert!(
        analysis
            .findings
            .iter()
            .all(|finding| finding.severity != Severity::Error)
    );
    assert!(edits.consequences.concat().contains("lose the type `a100`"));
}

#[test]
fn a_change_that_ends_running_jobs_is_flagged() {
    let sources =
        build_finished_fixture(&[("cons_tres", "linear"), ("CR_Core_Memory", "CR_Memory")]);
    let edits = edit_with_defaults(&sources);
    assert_eq!(edits.sources[0].text, build_finished_fixture(&[])[0].text);
    assert!(edits.consequences[0].contains("ends every running job"));
}

#[test]
fn planned_nodes_are_added_without_the_devices_of_others() {
    let mut sources = build_finished_fixture(&[("Nodes=ALL", "Nodes=vega[1-2]")]);
    let plan = format_planned_source(&"hgx-h100".parse().unwrap(), "new[1-2]").unwrap();
    sources.push(Source::pasted(plan));
    let edits = edit_with_defaults(&sources);
    assert!(
        edits.sources[0]
            .text
            .contains(" Gres=gpu:h100:8\nPartitionName")
    );
    assert_eq!(
        edits.sources[1].text,
        GRES_CONF.replace("Name=", "NodeName=vega[1-2] Name=")
            + "NodeName=new[1-2] AutoDetect=nvml\n"
    );
    assert_eq!(
        edits.notes,
        ["Add `new[1-2]` to a partition, or no job can run there."]
    );
}

#[test]
fn missing_files_are_created_beside_slurm_conf() {
    let mut sources = build_finished_fixture(&[]);
    sources.drain(1..3);
    sources[0].name = Some("etc/slurm.conf".to_owned());
    let edits = edit_with_defaults(&sources);
    let names: Vec<&str> = edits.sources[2..]
        .iter()
        .map(|source| source.display_name())
        .collect();
    assert_eq!(names, ["etc/cgroup.conf", "etc/gres.conf"]);
}

#[test]
fn doubtful_input_is_not_edited() {
    let missing_include = build_fixture(&[("GresTypes", "Include more.conf\nGresTypes")]);
    let failed_tool = build_finished_fixture(&[(
        &HARDWARE[HARDWARE.find("     GPU0").unwrap()..],
        "No devices were found\n",
    )]);
    for sources in [missing_include, failed_tool] {
        let edits =
            try_edits(&sources, &Settings::default(), &GeneratorOptions::default()).unwrap();
        assert!(!edits.is_complete && !edits.notes.is_empty());
        assert_eq!(list_sources(&edits), sources);
    }
}

#[test]
fn existing_blocks_keep_their_names_sizes_and_comments() {
    let conf = "# Hall A.\nBlockName=left Nodes=vega[1-3] # Old.\nBlockSizes=2,4\n";
    let sources = build_rack_fixture(
        "TopologyPlugin=topology/block\n",
        Source::file("topology.conf", conf),
    );
    assert_eq!(
        edit_with_defaults(&sources).sources[0].text,
        "# Hall A.\nBlockName=left Nodes=vega[1,3] # Old.\nBlockName=nvl2 Nodes=vega[2,4]\nBlockSizes=2,4\n"
    );

    let yaml = "- topology: hall\n  block:\n    blocks:\n    - block: left\n      nodes: \"vega[1-3]\" # Old.\n";
    let sources = build_rack_fixture("", Source::file("topology.yaml", yaml));
    assert_eq!(
        edit_with_defaults(&sources).sources[0].text,
        yaml.replace("\"vega[1-3]\"", "'vega[1,3]'")
            + "    - block: 'nvl2'\n      nodes: 'vega[2,4]'\n"
    );
}

#[test]
fn another_topology_and_switch_plugin_are_never_replaced() {
    let settings = "TopologyPlugin=topology/tree\nSwitchType=switch/hpe_slingshot\n";
    let sources = build_rack_fixture(
        settings,
        Source::file("topology.conf", "SwitchName=s Nodes=vega[1-4]\n"),
    );
    let edits = try_edits(&sources, &Settings::default(), &GeneratorOptions::default()).unwrap();
    assert_eq!(list_sources(&edits), sources);
    assert!(!edits.is_complete && edits.notes.concat().contains("hpe_slingshot is kept"));

    let yaml = "- topology: plain\n  flat: true\n";
    let edits = edit_with_defaults(&build_rack_fixture("", Source::file("topology.yaml", yaml)));
    let expected_start = format!("{yaml}- topology: 'nvlink'\n  cluster_default: false\n");
    assert!(edits.sources[0].text.starts_with(&expected_start));
    assert!(edits.notes[0].contains("`Topology=nvlink`"));
}

/// Asserts that the edits keep every comment, need no second pass, and leave no node that has its
/// hardware in the input with an error.
fn assert_edits_converge(sources: &[Source], settings: &Settings, name: &str) {
    let options = GeneratorOptions::default();
    let Some(edits) = try_edits(sources, settings, &options) else {
        return;
    };
    let edited = list_sources(&edits);
    for (original, updated) in std::iter::zip(sources, &edited) {
        let mut comments = original.text.lines().filter(|line| line.starts_with('#'));
        assert!(comments.all(|line| updated.text.contains(line)), "{name}");
    }
    if edits.is_complete {
        let repeated = try_edits(&edited, settings, &options).unwrap();
        assert_eq!(list_sources(&repeated), edited, "{name}");
        let analysis = Analysis::of(&edited, settings);
        let classes = analysis.cluster.classes.iter();
        let findings = classes
            .filter(|class| class.machine_index.is_some())
            .flat_map(|class| &class.findings);
        let errors: Vec<_> = findings
            .filter(|finding| finding.severity == Severity::Error)
            .collect();
        assert!(
            errors.is_empty(),
            "{name}: {errors:?}\n{}\n{}",
            edited[0].text,
            edited[1].text
        );
    }
}

#[test]
fn edits_of_samples_converge() {
    assert_edits_converge(&build_fixture(&[]), &Settings::default(), "fixture");
    for (name, sources) in load_samples() {
        assert_edits_converge(&sources, &Settings::default(), &name);
    }
}

proptest! {
    #![proptest_config(build_seeded_config(200))]

    #[test]
    fn edits_of_faulty_clusters_converge(input in generate_faulty_cluster()) {
        assert_edits_converge(&input.sources, &input.settings, "cluster");
    }
}
