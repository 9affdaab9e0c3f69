//! MIG plans, from their YAML to the generated files and the rules.

mod common;

use std::sync::Arc;

use common::{Replacements, analyze_sources, build_fixture};
use gresmap::bundle::{BundleOptions, BundleScope, build_bundle};
use gresmap::document::Document;
use gresmap::generate::{GeneratorOptions, GresConfStyle, SharedGres, generate_config};
use gresmap::mig::{self, GpuAssignment, NodeSelection};
use gresmap::paste::split_paste;
use gresmap::{Analysis, Scheduler, Session, Settings, Severity, Source, report};
use gresmap_testing::build_seeded_config;
use proptest::prelude::*;

const GPU_NAME: (&str, &str) = ("NVIDIA A100", "NVIDIA A100-SXM4-80GB");
const PLAN: &str = r#"version: v1
mig-configs:
  secret-project:  # gresmap: nodes vega2
    - devices: [0, 1]
      mig-enabled: true
      mig-devices:
        "3g.40gb": 1
        "1g.10gb": 2  # gresmap: slots 2,3
    - devices: [3]
      mig-enabled: false  # gresmap: shards 4
"#;
const PLANNED_GRES: &str = "gpu:1g.10gb:4,gpu:3g.40gb:2,gpu:a100:2,shard:4";

fn build_sources(replacements: Replacements, plan: &str) -> Vec<Source> {
    let mut sources = build_fixture(&[&[GPU_NAME], replacements].concat());
    sources.push(Source::file("config.yaml", plan));
    sources
}

fn reanalyze(sources: &[Arc<Source>]) -> Analysis {
    Session::default().update(sources, &Settings::default())
}

fn build_report(analysis: &Analysis) -> report::MigPlan {
    let groups = mig::list_gpu_groups(analysis);
    report::build_mig_plan(&groups, analysis, &GeneratorOptions::default())
}

fn list_rules(analysis: &Analysis) -> Vec<&'static str> {
    let findings = analysis.findings.iter();
    let findings = findings.filter(|finding| finding.severity != Severity::Advice);
    findings.map(|finding| finding.rule).collect()
}

fn find_message<'a>(analysis: &'a Analysis, rule: &str) -> &'a str {
    let finding = analysis.findings.iter().find(|item| item.rule == rule);
    &finding
        .unwrap_or_else(|| panic!("no {rule} in {:#?}", analysis.findings))
        .message
}

fn configure_plan(analysis: &Analysis) -> Analysis {
    let fix = mig::find_unconfigured_plan(analysis).unwrap().fix.as_ref();
    assert!(!fix.unwrap().is_safe());
    reanalyze(&mig::edit_sources(&analysis.input, &fix.unwrap().edits))
}

fn assign_modes(analysis: &Analysis, assignment: &str) -> Analysis {
    let mut groups = mig::list_gpu_groups(analysis);
    let assignment: GpuAssignment = assignment.parse().unwrap();
    for group in &mut groups {
        assignment
            .apply_to(group, analysis.cluster.release)
            .unwrap();
    }
    reanalyze(&mig::write_plan(&groups, &analysis.input))
}

#[test]
fn a_plan_gives_commands_and_files_without_guessed_devices() {
    let report = build_report(&analyze_sources(&build_sources(&[], PLAN)));
    assert!(report.complete);
    assert_eq!(report.groups[0].commands, None);
    let commands = report.groups[1].commands.as_ref().unwrap();
    assert!(
        commands.contains("nvidia-smi mig -i 1 -cgi 19:2,19:3,9:4 -C"),
        "{commands}"
    );
    assert!(
        report
            .slurm_conf
            .contains(&format!("Gres={PLANNED_GRES}\n")),
        "{}",
        report.slurm_conf
    );
    assert!(
        report
            .gres_conf
            .contains("NodeName=vega2 Name=shard File=/dev/nvidia3 Count=4\n")
    );
    assert!(!report.gres_conf.contains("MultipleFiles"));
}

#[test]
fn the_uuid_warning_is_announced_only_for_detected_slices_with_shards() {
    let generate_gres_conf = |release: &str, sources: &[Source], options: GeneratorOptions| {
        let analysis = common::analyze_for_release(release, sources);
        generate_config(&analysis, &options).unwrap().gres_conf
    };
    let autodetect = GeneratorOptions {
        style: GresConfStyle::AutoDetect,
        ..GeneratorOptions::default()
    };
    let with_shards = GeneratorOptions {
        shared_gres: Some((SharedGres::Shard, 2)),
        ..autodetect
    };
    let explicit = GeneratorOptions {
        style: GresConfStyle::Explicit,
        ..with_shards
    };
    let planned = build_sources(&[], PLAN);
    let real = [Source::pasted(include_str!(
        "../../../static/examples/mig-and-shards.txt"
    ))];
    let text = generate_gres_conf("26.11", &planned, autodetect);
    assert!(text.contains("shards still get UUIDs"), "{text}");
    let text = generate_gres_conf("26.11", &real, with_shards);
    assert!(text.contains("Tasks with shards get an index"), "{text}");
    for text in [
        generate_gres_conf("24.11", &planned, autodetect),
        generate_gres_conf("26.11", &real, autodetect),
        generate_gres_conf("26.11", &real, explicit),
    ] {
        assert!(!text.contains("no GPU UUID available"), "{text}");
    }
}

#[test]
fn the_fix_configures_only_the_planned_nodes() {
    let analysis = analyze_sources(&build_sources(&[], PLAN));
    assert_eq!(list_rules(&analysis), ["mig-plan-not-configured"]);
    let fixed = configure_plan(&analysis);
    assert_eq!(list_rules(&fixed), ["untyped-takes-whole-gpu"]);
    let mut scheduler = Scheduler::idle(&fixed.cluster);
    for (request, expected) in [
        ("--gres=gpu:3g.40gb:2", "vega2"),
        ("--gres=gpu:a100:4", "vega1"),
    ] {
        let outcome = scheduler.submit(request);
        assert_eq!(fixed.cluster.node(outcome.grants()[0].node).name, expected);
    }
}

#[test]
fn a_long_whole_type_does_not_capture_the_slices() {
    let replacements = [
        ("A100-SXM4-80GB", "A100 80GB PCIe"),
        ("a100", "nvidia_a100_80gb_pcie"),
    ];
    let fixed = configure_plan(&analyze_sources(&build_sources(&replacements, PLAN)));
    assert_eq!(list_rules(&fixed), ["untyped-takes-whole-gpu"]);
    assert!(
        fixed.input.sources[0]
            .text
            .contains("gpu:nvidia_a100_80gb_pcie_3g.40gb:2")
    );
}

#[test]
fn jobs_run_on_a_planned_machine_whose_shard_files_are_unknown() {
    let machine = Source::pasted("Planned machine: hgx-h100\n");
    let analysis = assign_modes(&analyze_sources(&[machine]), "0-6=1g.10gb:7");
    assert!(build_report(&analysis).complete);
    let analysis = assign_modes(&analysis, "7=shard:3");
    assert_eq!(analysis.input.sources.len(), 2);
    let report = build_report(&analysis);
    assert!(!report.complete);
    assert!(
        report
            .gres_conf
            .contains("\n#Name=shard File=/dev/nvidia? Count=3\n")
    );
    let outcome = Scheduler::idle(&analysis.cluster).submit("--gres=shard:3");
    assert!(outcome.grants()[0].gres_text.starts_with("shard:"));
    assert_eq!(list_rules(&analysis), ["untyped-takes-whole-gpu"]);
}

#[test]
fn real_slices_are_kept_or_reported() {
    let real = analyze_sources(&[Source::pasted(include_str!(
        "../../../static/examples/mig-and-shards.txt"
    ))]);
    let analyze_with_counts = |counts: &str| {
        let plan = format!(
            "mig-configs:\n  a:  # gresmap: nodes mig01\n  - {{devices: [0], mig-enabled: true, mig-devices: {{{counts}}}}}"
        );
        reanalyze(&[&real.input.sources[..], &[Arc::new(Source::pasted(plan))]].concat())
    };
    let same = analyze_with_counts("1g.10gb: 3, 3g.40gb: 1");
    assert_eq!(list_rules(&same), ["untyped-takes-whole-gpu"]);
    assert_eq!(build_report(&same).groups[0].commands, None);

    let other = analyze_with_counts("3g.40gb: 2");
    assert_eq!(
        find_message(&other, "mig-plan-differs"),
        "nvidia-smi's GPU 0 has 3 x `1g.10gb` and 1 x `3g.40gb`, but the plan has 2 x `3g.40gb`."
    );
    let commands = build_report(&other).groups[0].commands.clone().unwrap();
    assert!(commands.contains("nvidia-smi mig -i 0 -dgi"));
}

#[test]
fn an_invalid_plan_is_refused_with_its_cause() {
    for (pattern, replacement, expected) in [
        (
            "slots 2,3",
            "slots 0,4",
            "every slot at which `3g.40gb` can start",
        ),
        ("slots 2,3", "slots 7", "cannot start at slot 7"),
        ("\"3g.40gb\": 1", "\"3g.40gb\": 2", "8 compute slices"),
        (
            "\"3g.40gb\": 1",
            "\"3g.40gb\": 4000000000",
            "compute slices",
        ),
        ("3g.40gb", "3g.20gb", "no profile `3g.20gb`"),
        ("[3]", "[4]", "the nodes have 4 GPUs"),
        ("[3]", "[3", "not valid YAML"),
        ("true", "true  # gresmap: shards 2", "not both"),
        ("vega2", "vega3", "not applied to `vega3`"),
        ("v1", "v2", "`version: v1`"),
    ] {
        let analysis = analyze_sources(&build_sources(&[], &PLAN.replace(pattern, replacement)));
        let message = find_message(&analysis, "bad-mig-plan");
        assert!(message.contains(expected), "{replacement}: {message}");
        assert_eq!(build_report(&analysis).plan, None);
    }
}

#[test]
fn a_file_with_several_configurations_needs_a_selection_and_is_not_overwritten() {
    let file = r#"version: v1
mig-configs:
  off:
    - {devices: all, mig-enabled: false}
  small:
    - {device-filter: "0x20B210DE", devices: all, mig-enabled: true, mig-devices: {1g.10gb: 7}}
    - {device-filter: ["0x20B010DE"], devices: all, mig-enabled: true, mig-devices: {1g.5gb: 7}}
"#;
    let analysis = analyze_sources(&build_sources(&[], file));
    assert!(find_message(&analysis, "bad-mig-plan").contains("selects none"));
    let analysis =
        reanalyze(&mig::select_config(&analysis.input, "small", NodeSelection::All).unwrap());
    assert!(
        build_report(&analysis)
            .slurm_conf
            .contains("Gres=gpu:1g.10gb:28\n")
    );
    let analysis = assign_modes(&analysis, "0=whole");
    assert!(
        build_report(&analysis)
            .slurm_conf
            .contains("Gres=gpu:a100:1,gpu:1g.10gb:21\n")
    );
    let expected = file.replace("small:", "small:  # gresmap: nodes none");
    assert_eq!(analysis.input.sources[4].text, expected);
}

#[test]
fn a_pasted_plan_equals_the_file() {
    let expected = build_report(&analyze_sources(&build_sources(&[], PLAN)));
    let quoted: String = PLAN
        .lines()
        .map(|line| format!(">     {line}\r\n"))
        .collect();
    for paste in [
        format!("$ cat plan.yaml\n# Ours\n{PLAN}Is that right?\n"),
        format!("{}\n{PLAN}{}", common::HARDWARE, "ConstrainDevices=yes\n"),
        quoted,
    ] {
        let paste = paste.replace(GPU_NAME.0, GPU_NAME.1);
        for pasted in [vec![Source::pasted(&paste)], split_paste(&paste)] {
            let mut sources = build_fixture(&[GPU_NAME]);
            if paste.contains("Architecture") {
                sources.truncate(2);
            }
            sources.extend(pasted);
            assert_eq!(
                build_report(&analyze_sources(&sources)),
                expected,
                "{paste}"
            );
        }
    }
}

#[test]
fn a_bundle_keeps_the_plan_and_hides_its_names() {
    let options = BundleOptions {
        renames_hosts: true,
        scope: BundleScope::Everything,
    };
    let document = Document::new(build_sources(&[], PLAN));
    let bundle = build_bundle(&document, &Session::default(), options);
    let text: String = bundle.sources.iter().map(|source| &*source.text).collect();
    assert!(!text.contains("secret") && !text.contains("vega"), "{text}");
    let slurm_conf = build_report(&reanalyze(&bundle.sources)).slurm_conf;
    assert_eq!(slurm_conf.matches(PLANNED_GRES).count(), 1, "{slurm_conf}");
}

#[test]
fn rules_need_no_hardware() {
    let format_slices = |types: &str| -> String {
        let format_line = |(index, name)| {
            format!(
                "Name=gpu Type={name} MultipleFiles=/dev/nvidia0,/dev/nvidia-caps/nvidia-cap{index}\n"
            )
        };
        types.split(' ').enumerate().map(format_line).collect()
    };
    let autodetect = || "AutoDetect=nvml".to_owned();
    let cases: [(_, _, &[&str]); _] = [
        ("gpu:1g.10gb+me:1,gpu:1c.3g.40gb:3", autodetect(), &[]),
        ("gpu:2g.30gb:2", autodetect(), &["mig-profile-impossible"]),
        (
            "gpu:4g.40gb:1,gpu:3g.40gb:1",
            format_slices("4g.40gb 3g.40gb"),
            &[],
        ),
        (
            "gpu:4g.40gb:2",
            format_slices("4g.40gb 4g.40gb"),
            &["mig-layout-impossible"],
        ),
        (
            "gpu:1g.5gb:1,gpu:3g.40gb:1",
            format_slices("1g.5gb 3g.40gb"),
            &["mig-layout-impossible"],
        ),
        (
            "gpu:1g.10gb:7,shard:14",
            autodetect(),
            &["shares-on-slices"],
        ),
        ("gpu:1g.10gb:7,gpu:a100:1", autodetect(), &[]),
    ];
    for (gres, gres_conf, expected) in cases {
        let node_line = format!("NodeName=n1 CPUs=32 RealMemory=9000 Gres={gres}");
        let sources = [
            Source::pasted(node_line),
            Source::file("gres.conf", gres_conf),
        ];
        assert_eq!(list_rules(&analyze_sources(&sources)), expected, "{gres}");
    }
}

#[test]
fn slices_must_fit_the_pasted_gpus() {
    let sources = build_fixture(&[GPU_NAME, ("gpu:a100:4", "gpu:3g.40gb:9")]);
    let analysis = analyze_sources(&sources);
    assert!(find_message(&analysis, "mig-layout-impossible").contains("at least 5 GPUs"));
}

proptest! {
    #![proptest_config(build_seeded_config(64))]

    #[test]
    fn a_damaged_plan_is_reported_or_survives_rewriting(
        offset in 25..PLAN.len(),
        removed_count in 0..4usize,
        inserted in "[ -~\né]{0,3}",
    ) {
        let end = PLAN.len().min(offset + removed_count);
        let plan = format!("{}{inserted}{}", &PLAN[..offset], &PLAN[end..]);
        let analysis = analyze_sources(&build_sources(&[], &plan));
        if mig::find_plan_fault(&analysis).is_none() {
            let sources = mig::write_plan(&mig::list_gpu_groups(&analysis), &analysis.input);
            let report = build_report(&reanalyze(&sources));
            prop_assert_eq!(report.plan, build_report(&analysis).plan);
        }
    }
}

#[test]
fn invalid_plan_makes_the_generated_files_incomplete() {
    let generate = |plan: &str| {
        let analysis = analyze_sources(&build_sources(&[], plan));
        generate_config(&analysis, &GeneratorOptions::default()).unwrap()
    };
    let comment = "INCOMPLETE: the MIG plan has an error";
    assert!(!generate(PLAN).gres_conf.contains(comment));
    for (old, new) in [
        (r#""3g.40gb": 1"#, r#""3g.40gb": 2"#),
        ("devices: [3]", "devices: first"),
        ("version: v1", "version: v2"),
    ] {
        let config = generate(&PLAN.replace(old, new));
        assert!(!config.is_complete, "{new}");
        assert!(config.gres_conf.contains(comment), "{}", config.gres_conf);
        assert!(config.slurm_conf.contains(comment), "{}", config.slurm_conf);
    }
}
