//! End-to-end tests from one paste to its sections, generated files and map.

mod common;

use common::{analyze_paste, get_problem_rules, list_setting_lines};
use gresmap::generate::{self, GeneratedConfig, GeneratorOptions, GresConfStyle};
use gresmap::{Analysis, Settings, Source, Timeline, map, report};
use gresmap_testing::build_seeded_config;
use proptest::prelude::*;

const REVERSED_MINORS: &str = include_str!("inputs/reversed-minors.txt");
const EXAMPLE: [&str; 3] = [
    include_str!("../../../static/examples/hardware.txt"),
    include_str!("../../../static/examples/slurm.conf"),
    include_str!("../../../static/examples/gres.conf"),
];

fn generate_with_style(analysis: &Analysis, style: GresConfStyle) -> Option<GeneratedConfig> {
    generate::generate_config(
        analysis,
        &GeneratorOptions {
            style,
            ..GeneratorOptions::default()
        },
    )
}

fn list_section_kinds(text: &str) -> Vec<&'static str> {
    analyze_paste(text)
        .input
        .sections()
        .map(|section| section.kind.name())
        .collect()
}

fn generate_gres_conf(text: &str, style: GresConfStyle) -> String {
    generate_with_style(&analyze_paste(text), style)
        .unwrap()
        .gres_conf
}

/// Renders the map with one running job and two predictions, and builds their reports.
fn render_map(analysis: &Analysis) -> String {
    let mut timeline = Timeline::from_analysis(analysis);
    timeline.run_command("-n3", &analysis.cluster);
    let outcomes = ["--gres=gpu:2", "srun -n2 --gpus=2"]
        .map(|job| timeline.scheduler(&analysis.cluster).predict(job));
    for outcome in &outcomes {
        report::build_job(outcome, &timeline, analysis);
    }
    let views = map::MapScene::new(
        analysis,
        &timeline,
        outcomes.each_ref().map(Some),
        Default::default(),
    )
    .build_views(64);
    map::render_svg_document(
        views
            .iter()
            .map(|view| view.draw(analysis, Default::default()))
            .collect(),
    )
}

#[test]
fn one_paste_splits_by_content() {
    assert_eq!(
        list_section_kinds(REVERSED_MINORS),
        [
            "nvidia-smi topo -m",
            "nvidia-smi -q",
            "slurmd's hardware line"
        ]
    );
    assert_eq!(
        list_section_kinds(&EXAMPLE.concat()),
        [
            "nvidia-smi topo -m",
            "nvidia-smi -q",
            "lscpu",
            "MemTotal",
            "slurm.conf",
            "gres.conf"
        ]
    );
    assert_eq!(
        list_section_kinds(
            "Our files:\nGresTypes=gpu\nand\nConstrainDevices=yes\nNodeName=n1 Arch=x86_64"
        ),
        [
            "other text",
            "slurm.conf",
            "other text",
            "cgroup.conf",
            "scontrol show node"
        ]
    );
}

#[test]
fn files_follow_minor_numbers_and_lines_follow_pci_order() {
    assert_eq!(
        list_setting_lines(&generate_gres_conf(
            REVERSED_MINORS,
            GresConfStyle::Explicit
        )),
        [
            "NodeName=vega3 Name=gpu Type=a40 File=/dev/nvidia3 Cores=12-23 Links=-1,4,0,0 Flags=nvidia_gpu_env",
            "NodeName=vega3 Name=gpu Type=a40 File=/dev/nvidia2 Cores=12-23 Links=4,-1,0,0 Flags=nvidia_gpu_env",
            "NodeName=vega3 Name=gpu Type=a40 File=/dev/nvidia1 Cores=0-11 Links=0,0,-1,4 Flags=nvidia_gpu_env",
            "NodeName=vega3 Name=gpu Type=a40 File=/dev/nvidia0 Cores=0-11 Links=0,0,4,-1 Flags=nvidia_gpu_env",
        ]
    );
}

#[test]
fn autodetect_is_used_only_where_gpus_have_whole_sockets() {
    assert_eq!(
        list_setting_lines(&generate_gres_conf(
            REVERSED_MINORS,
            GresConfStyle::AutoDetect
        )),
        ["NodeName=vega3 AutoDetect=nvml"]
    );
    assert_eq!(
        list_setting_lines(&generate_gres_conf(EXAMPLE[0], GresConfStyle::AutoDetect))[0],
        "NodeName=gpu[01-04] Name=gpu Type=a100 File=/dev/nvidia2 Cores=0-31 Links=-1,0,0,0 Flags=nvidia_gpu_env"
    );
}

#[derive(Debug, PartialEq)]
struct Outputs {
    gres_conf: String,
    nodes_json: String,
    problem_rules: Vec<&'static str>,
}

fn compute_outputs(text: &str) -> Outputs {
    let analysis = analyze_paste(text);
    Outputs {
        gres_conf: generate_gres_conf(text, GresConfStyle::Explicit),
        nodes_json: serde_json::to_string(&report::build_check(&analysis).nodes).unwrap(),
        problem_rules: get_problem_rules(&analysis),
    }
}

#[test]
fn formatting_does_not_change_the_outputs() {
    let clean = EXAMPLE.concat();
    let quoted: String = clean.lines().map(|line| format!("> {line}\n")).collect();
    for reformatted in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("Our GPU nodes\n\n{clean}\nThanks!"),
        quoted,
        clean.replace("NodeName", "nodename"),
    ] {
        assert_eq!(
            compute_outputs(&reformatted),
            compute_outputs(&clean),
            "{reformatted}"
        );
    }
    assert_eq!(compute_outputs(&clean).problem_rules, [""; 0]);
}

#[test]
fn unknown_values_are_not_guessed() {
    let analysis = analyze_paste(REVERSED_MINORS.split("\n\n").next().unwrap());
    let generated = generate_with_style(&analysis, GresConfStyle::AutoDetect).unwrap();
    assert!(!generated.is_complete);
    assert_eq!(list_setting_lines(&generated.gres_conf), [""; 0]);
    assert!(
        !generated.gres_conf.contains("Cores=0")
            && generated.gres_conf.contains("File=/dev/nvidia?")
    );
    let commands: Vec<_> = analysis
        .findings
        .iter()
        .filter_map(|finding| finding.command)
        .collect();
    assert!(
        commands.contains(&"nvidia-smi -q") && commands.contains(&"lscpu; lscpu -p"),
        "{commands:?}"
    );
    assert_eq!(render_map(&analysis).matches("data-gpu").count(), 4);
}

#[test]
fn node_line_determines_the_cores_without_lscpu() {
    let text = format!(
        "NodeName=vega[1-4] Sockets=2 CoresPerSocket=12 Weight=5\n{}",
        REVERSED_MINORS
            .split("admin@login:~$ ssh vega3 slurmd")
            .next()
            .unwrap()
    );
    let generated = generate_with_style(&analyze_paste(&text), GresConfStyle::Explicit).unwrap();
    assert!(
        list_setting_lines(&generated.gres_conf)[0]
            .starts_with("NodeName=vega[1-4] Name=gpu Type=a40 File=/dev/nvidia3 Cores=12-23")
    );
    assert_eq!(
        list_setting_lines(&generated.slurm_conf)[2],
        "NodeName=vega[1-4] Sockets=2 CoresPerSocket=12 ThreadsPerCore=1 Gres=gpu:a40:4 Weight=5"
    );
}

#[test]
fn configuration_alone_renders_a_map_and_suggests_the_collect_command() {
    let analysis = analyze_paste(&EXAMPLE[1..].concat());
    assert!(render_map(&analysis).contains("NV12"));
    assert_eq!(
        analysis
            .findings
            .iter()
            .map(|finding| (finding.rule, finding.command))
            .collect::<Vec<_>>(),
        [
            ("devices-unconstrained", None),
            ("input-missing", Some(gresmap::COLLECT_COMMAND))
        ]
    );
    assert_eq!(
        generate_with_style(&analysis, GresConfStyle::Explicit),
        None
    );
}

#[test]
fn identical_nodes_are_merged_and_other_lines_are_preserved() {
    let format_node = |name| EXAMPLE[0].replace("gpu[01-04] (4)", name);
    let conf = "NodeName=a[1-2] Gres=gpu:4,nic:1\nNodeName=old Gres=gpu:1\nAutoDetect=nvml\nName=nic File=/dev/nic0\n";
    let generated = generate_gres_conf(
        &[format_node("a2"), format_node("a1"), conf.into()].concat(),
        GresConfStyle::Explicit,
    );
    assert!(
        list_setting_lines(&generated)[..4]
            .iter()
            .all(|line| line.starts_with("NodeName=a[1-2] Name=gpu"))
    );
    assert_eq!(
        list_setting_lines(&generated)[4..],
        ["NodeName=old AutoDetect=nvml", "Name=nic File=/dev/nic0"]
    );
}

#[test]
fn links_follow_slurms_order_when_types_alternate() {
    let mixed = REVERSED_MINORS.replacen(
        "A40\n    Minor Number                          : 2",
        "T4\n Minor Number : 2",
        1,
    );
    let lines = generate_gres_conf(&mixed, GresConfStyle::Explicit);
    assert!(
        list_setting_lines(&lines)[0]
            .ends_with("File=/dev/nvidia3 Cores=12-23 Links=-1,0,0,4 Flags=nvidia_gpu_env")
    );
    assert!(
        list_setting_lines(&lines)[3]
            .ends_with("Type=t4 File=/dev/nvidia2 Cores=12-23 Links=4,0,0,-1 Flags=nvidia_gpu_env")
    );
}

#[test]
fn files_that_contradict_the_hardware_are_flagged() {
    let generated =
        generate_with_style(&analyze_paste(REVERSED_MINORS), GresConfStyle::Explicit).unwrap();
    let check_replacement = |from, to| {
        get_problem_rules(&analyze_paste(
            &format!(
                "{REVERSED_MINORS}{}{}",
                generated.slurm_conf, generated.gres_conf
            )
            .replace(from, to),
        ))
        .join(" ")
    };
    assert_eq!(check_replacement("unchanged", ""), "");
    assert_eq!(
        check_replacement("nvidia3 Cores=12-23", "nvidia3 Cores=0-11"),
        "cores-on-other-socket"
    );
    assert_eq!(
        check_replacement("Links=-1,4,0,0", "Links=0,0,4,-1"),
        "links-misplaced"
    );
    assert_eq!(check_replacement("NV4", "NV2"), "links-differ");
    assert_eq!(
        check_replacement("File=/dev/nvidia3", "File=/dev/nvidia4"),
        "device-file-missing"
    );
    assert_eq!(
        check_replacement(" Gres=gpu:a40:4", ""),
        "gpus-not-declared"
    );
}

#[test]
fn markup_in_a_paste_is_escaped() {
    let with_markup = REVERSED_MINORS.replace("NVIDIA A40", "<b a=\"1\">&\x07 x #\\");
    let document = render_map(&analyze_paste(&with_markup));
    let tree = roxmltree::Document::parse(&document).unwrap();
    assert!(tree.descendants().all(|node| !node.has_tag_name("b")));
    assert!(tree.descendants().any(|node| {
        node.text()
            .is_some_and(|text| text.contains("<b a=\"1\">&"))
    }));
    let generated =
        generate_with_style(&analyze_paste(&with_markup), GresConfStyle::Explicit).unwrap();
    assert_eq!(
        get_problem_rules(&analyze_paste(&format!(
            "{with_markup}{}{}",
            generated.slurm_conf, generated.gres_conf
        ))),
        [""; 0]
    );
}

proptest! {
    #![proptest_config(build_seeded_config(1000))]

    /// While the user types, the text is usually incomplete.
    #[test]
    fn mutated_text_is_fully_sectioned_and_rendered(
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), 0usize..30, "[0-9é\n \\[\\]=:,#$>\\\\X-]{0,4}"),
            1..6,
        ),
        original in prop::sample::select(vec![
            EXAMPLE.concat(),
            REVERSED_MINORS.to_owned(),
            EXAMPLE[0].to_owned() + EXAMPLE[2],
        ]),
    ) {
        let mut characters: Vec<char> = original.chars().collect();
        for (location, removed_count, inserted) in edits {
            let start = location.index(characters.len());
            let end = (start + removed_count).min(characters.len());
            characters.splice(start..end, inserted.chars());
        }
        let sources = [Source::pasted(characters.into_iter().collect::<String>())];
        let line_count = sources[0].text.lines().count();
        let analysis = Analysis::of(&sources, &Settings::default());

        let sections = analysis.input.sections();
        let covered: Vec<usize> = sections.flat_map(|section| section.line_range.clone()).collect();
        prop_assert_eq!(covered, (0..line_count).collect::<Vec<_>>());
        for span in analysis.findings.iter().filter_map(|finding| finding.span) {
            prop_assert!((1..=line_count).contains(&span.line));
        }
        prop_assert!(roxmltree::Document::parse(&render_map(&analysis)).is_ok());
        let generated = generate_with_style(&analysis, GresConfStyle::AutoDetect);
        prop_assert_eq!(generated.is_some(), !analysis.profiles.is_empty());
    }
}
