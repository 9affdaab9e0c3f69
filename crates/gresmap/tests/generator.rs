//! What the generated files keep of the existing ones, and when they are incomplete.

mod common;

use common::*;
use gresmap::generate::{
    GeneratedConfig, GeneratorOptions, GresConfStyle, SharedGres, generate_config,
};
use gresmap::{Analysis, Release, Source};
use gresmap_testing::build_seeded_config;
use gresmap_testing::clusters::{generate_faulty_cluster, load_samples};
use proptest::prelude::*;

const STYLES: [GresConfStyle; 3] = [
    GresConfStyle::Explicit,
    GresConfStyle::AutoDetect,
    GresConfStyle::ExplicitWithAutoDetect,
];
const GRES_CONF_INDEX: usize = 1;
/// Each NUMA node of the fixture has two L3 caches of two cores.
const L3_SOCKETS: Replacements = &[
    ("MemTotal", "L3 cache: 64 MiB (4 instances)\nMemTotal"),
    ("Sockets=2 CoresPerSocket=4", "Sockets=4 CoresPerSocket=2"),
    ("GresTypes", "SlurmdParameters=l3cache_as_socket\nGresTypes"),
];

fn generate_in_style(release: &str, style: GresConfStyle, sources: &[Source]) -> GeneratedConfig {
    let options = GeneratorOptions {
        style,
        ..GeneratorOptions::default()
    };
    generate_config(&analyze_for_release(release, sources), &options).unwrap()
}

fn build_fixture_with_gres_conf(replacements: Replacements, gres_conf: &str) -> Vec<Source> {
    let mut sources = build_fixture(replacements);
    sources[GRES_CONF_INDEX].text = gres_conf.to_owned();
    sources
}

/// The value of `key` on each line of `text` that is in effect and has it.
fn list_values<'a>(text: &'a str, key: &str) -> Vec<&'a str> {
    list_setting_lines(text)
        .into_iter()
        .flat_map(str::split_whitespace)
        .filter_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
        .collect()
}

/// Asserts that the generated files and the fixture's hardware have no error or warning.
#[track_caller]
fn assert_registers(release: &str, config: &GeneratedConfig, sources: &[Source]) {
    let installed = [
        Source::file("slurm.conf", &config.slurm_conf),
        Source::file("gres.conf", &config.gres_conf),
        sources.last().unwrap().clone(),
    ];
    let rules = get_problem_rules(&analyze_for_release(release, &installed));
    assert!(rules.is_empty(), "{rules:?}\n{}", config.gres_conf);
}

#[test]
fn explicit_lines_have_the_vendor_flag_where_the_release_has_it() {
    let sources = build_fixture(&[]);
    let config = generate_in_style("22.05", GresConfStyle::Explicit, &sources);
    assert_eq!(
        list_values(&config.gres_conf, "Flags"),
        ["nvidia_gpu_env"; 4]
    );
    let config = generate_in_style("20.11", GresConfStyle::Explicit, &sources);
    assert!(!config.gres_conf.contains("Flags"));
}

#[test]
fn flags_are_kept_in_every_style() {
    for (flags, expected) in [
        ("explicit", "explicit,nvidia_gpu_env"),
        ("no_gpu_env", "no_gpu_env"),
        ("opencl_env,nvidia_gpu_env", "opencl_env,nvidia_gpu_env"),
        ("no_gpu_env,nvidia_gpu_env", "nvidia_gpu_env"),
        ("CountOnly", "CountOnly,nvidia_gpu_env"),
    ] {
        let first_line_flags = format!("nvidia0 Flags={flags}");
        let sources = build_fixture(&[("nvidia0", &first_line_flags)]);
        for style in STYLES {
            let config = generate_in_style("24.11", style, &sources);
            let values = list_values(&config.gres_conf, "Flags");
            assert_eq!(
                values,
                vec![expected; list_values(&config.gres_conf, "Name").len()]
            );
            assert!(!values.is_empty());
            assert_registers("24.11", &config, &sources);
        }
    }
}

#[test]
fn flags_of_detected_gpus_and_of_shards_are_kept() {
    let gres_conf = "AutoDetect=nvidia\nName=gpu Type=a100 Count=4 Flags=no_gpu_env\n\
                     Name=shard Count=8 Flags=one_sharing\n";
    let sources = build_fixture_with_gres_conf(&[], gres_conf);
    let options = GeneratorOptions {
        style: GresConfStyle::AutoDetect,
        shared_gres: Some((SharedGres::Shard, 4)),
        ..GeneratorOptions::default()
    };
    let config = generate_config(&analyze_sources(&sources), &options).unwrap();
    assert_eq!(
        list_setting_lines(&config.gres_conf),
        [
            "NodeName=vega[1-2] AutoDetect=nvidia",
            "NodeName=vega[1-2] Name=gpu Type=a100 Count=4 Flags=no_gpu_env",
            "NodeName=vega[1-2] Name=shard Count=16 Flags=one_sharing",
        ]
    );
}

#[test]
fn finer_cores_are_kept_only_where_the_release_accepts_them() {
    let sources = build_fixture(&[
        ("nvidia0 Cores=0-3", "nvidia0 Cores=2-3"),
        ("nvidia2 Cores=4-7", "nvidia2 Cores=0-1"),
    ]);
    for style in STYLES {
        let config = generate_in_style("23.11", style, &sources);
        let cores = list_values(&config.gres_conf, "Cores");
        assert_eq!(cores, ["2-3", "0-3", "4-7", "4-7"]);
        assert!(
            config
                .gres_conf
                .contains("CHECK: your Cores=0-1 is not kept")
        );
        assert!(list_values(&config.gres_conf, "AutoDetect").is_empty());
    }
    let config = generate_in_style("24.11", GresConfStyle::Explicit, &sources);
    let cores = list_values(&config.gres_conf, "Cores");
    assert_eq!(cores, ["0-3", "0-3", "4-7", "4-7"]);
}

#[test]
fn l3_sockets_are_never_widened_to_the_node() {
    let gres_conf = "Name=gpu Type=a100 File=/dev/nvidia[0-1] Cores=2-3\n\
                     Name=gpu Type=a100 File=/dev/nvidia[2-3] Cores=4-5\n";
    let mut sources = build_fixture_with_gres_conf(L3_SOCKETS, gres_conf);
    for release in ["24.11", "26.05"] {
        let config = generate_in_style(release, GresConfStyle::AutoDetect, &sources);
        let cores = list_values(&config.gres_conf, "Cores");
        assert_eq!(cores, ["2-3", "2-3", "4-5", "4-5"]);
        assert_registers(release, &config, &sources);
    }
    sources.remove(GRES_CONF_INDEX);
    for (release, style, expected) in [
        (
            "24.11",
            GresConfStyle::Explicit,
            ["0-3", "0-3", "4-7", "4-7"],
        ),
        (
            "26.05",
            GresConfStyle::AutoDetect,
            ["0-1", "2-3", "4-5", "6-7"],
        ),
    ] {
        let config = generate_in_style(release, style, &sources);
        assert_eq!(list_values(&config.gres_conf, "Cores"), expected);
        assert_registers(release, &config, &sources);
    }
}

#[test]
fn cores_and_links_that_the_output_does_not_show_are_kept() {
    let mut sources = build_fixture(&[]);
    let hardware = &mut sources.last_mut().unwrap().text;
    hardware.replace_range(
        hardware.find("     GPU0").unwrap()..hardware.find("GPU 0000").unwrap(),
        "",
    );
    let config = generate_in_style("26.05", GresConfStyle::AutoDetect, &sources);
    for key in ["Cores", "Links"] {
        assert_eq!(
            list_values(&config.gres_conf, key),
            list_values(GRES_CONF, key)
        );
    }
}

#[test]
fn types_that_divide_identical_gpus_are_kept() {
    let replacements = [
        ("gpu:a100:4", "gpu:a100:3,gpu:debug:1"),
        ("a100 File=/dev/nvidia1", "debug File=/dev/nvidia1"),
    ];
    let mut sources = build_fixture(&replacements);
    for _ in ["with slurm.conf", "without it"] {
        let config = generate_in_style("26.05", GresConfStyle::AutoDetect, &sources);
        assert!(config.gres_conf.contains("Type=debug File=/dev/nvidia1 "));
        assert_eq!(
            list_values(&config.slurm_conf, "Gres"),
            ["gpu:a100:3,gpu:debug:1"]
        );
        sources.remove(0);
    }
}

#[test]
fn node_lines_keep_their_cpu_count_other_gres_and_addresses() {
    let mut sources = build_fixture(&[
        (
            "vega[1-2] Sockets=2",
            "vega[1-3] NodeAddr=10.0.0.[1-3] Port=7001-7003 CPUs=8 Boards=2 SocketsPerBoard=1",
        ),
        ("gpu:a100:4", "gpu:a100:4,nic:2"),
    ]);
    let other_hardware = HARDWARE.replace("NV4", "NV2");
    sources.last_mut().unwrap().text =
        format_clush_output("vega[1,3]", HARDWARE) + &format_clush_output("vega2", &other_hardware);
    let config = generate_in_style("26.05", GresConfStyle::Explicit, &sources);
    let get_values = |key| list_values(&config.slurm_conf, key);
    assert_eq!(get_values("NodeName"), ["vega[1,3]", "vega2"]);
    assert_eq!(get_values("NodeAddr"), ["10.0.0.[1,3]", "10.0.0.2"]);
    assert_eq!(get_values("Port"), ["[7001,7003]", "7002"]);
    assert_eq!(get_values("CPUs"), ["8"; 2]);
    assert_eq!(get_values("Boards"), ["2"; 2]);
    assert_eq!(get_values("Gres"), ["gpu:a100:4,nic:2"; 2]);
    assert_eq!(get_values("GresTypes"), ["gpu,nic"]);
}

#[test]
fn autodetect_reaches_no_cloud_node_before_26_11() {
    let node_lines = "NodeName=lyra1 Gres=gpu:1\nNodeName=lyra2 Gres=gpu:1\n\
        NodeName=DEFAULT State=cloud\nNodeName=lyra3 Gres=gpu:1\nNodeName=vega[1-2]";
    let gres_conf = "AutoDetect=nvml\nNodeName=lyra2 AutoDetect=off Name=gpu File=/dev/nvidia0\n";
    let sources = build_fixture_with_gres_conf(&[("NodeName=vega[1-2]", node_lines)], gres_conf);
    for release in Release::ALL
        .into_iter()
        .filter(|&release| release < Release::V26_11)
    {
        for style in STYLES {
            let config = generate_in_style(&release.to_string(), style, &sources);
            let mut lines = list_setting_lines(&config.gres_conf);
            assert_eq!(list_values(&config.gres_conf, "File").len(), 5);
            lines.retain(|line| line.contains("AutoDetect"));
            assert_eq!(
                lines,
                [
                    "NodeName=lyra1 AutoDetect=nvml",
                    "NodeName=lyra2 AutoDetect=off"
                ]
            );
            assert!(
                config
                    .gres_conf
                    .contains("INCOMPLETE: AutoDetect is removed for lyra3")
            );
            assert!(!config.is_complete);
        }
    }
}

#[test]
fn explicit_mig_lines_need_a_device_constraint() {
    let mig_device = "Index : 0\nGPU Instance ID : 1\nCompute Instance ID : 0\nMinor Number : 0";
    let mut sources = build_fixture(&[("Minor Number : 0", mig_device)]);
    sources[GRES_CONF_INDEX].text = generate_default_config(&analyze_sources(&sources)).gres_conf;
    assert!(
        sources[GRES_CONF_INDEX]
            .text
            .contains("MIG lines need ConstrainDevices=yes")
    );
    sources[0].text = sources[0].text.replace("gpu:a100:4", "gpu:4");
    assert!(!list_rules(&analyze_sources(&sources)).contains(&"mig-unconstrained"));

    let get_message = |sources: &[Source]| {
        let analysis = analyze_sources(sources);
        get_finding(&analysis, "mig-unconstrained").message.clone()
    };
    sources[2].text = "ConstrainDevices=no\n".to_owned();
    assert!(get_message(&sources).contains("is not in effect"));
    sources.remove(2);
    assert!(get_message(&sources).contains("the input does not show it"));
}

/// Asserts that the generated gres.conf parses, with consistent flags and `AutoDetect=`.
fn assert_generates_consistent_lines(analysis: &Analysis, name: &str) {
    for style in STYLES {
        let options = GeneratorOptions {
            style,
            ..GeneratorOptions::default()
        };
        let Some(config) = generate_config(analysis, &options) else {
            return;
        };
        let installed = [
            Source::file("slurm.conf", &config.slurm_conf),
            Source::file("gres.conf", &config.gres_conf),
        ];
        let rules = list_rules(&Analysis::of(&installed, &analysis.cluster.release.into()));
        for rule in ["flags-differ", "autodetect-twice", "not-a-pair"] {
            let is_inherited = list_rules(analysis).contains(&rule);
            assert!(
                is_inherited || !rules.contains(&rule),
                "{name}: {rule}\n{}",
                config.gres_conf
            );
        }
    }
}

#[test]
fn samples_generate_consistent_lines() {
    assert_generates_consistent_lines(&analyze_sources(&build_fixture(&[])), "fixture");
    for (name, sources) in load_samples() {
        assert_generates_consistent_lines(&analyze_sources(&sources), &name);
    }
}

proptest! {
    #![proptest_config(build_seeded_config(200))]

    #[test]
    fn faulty_clusters_generate_consistent_lines(input in generate_faulty_cluster()) {
        assert_generates_consistent_lines(&Analysis::of(&input.sources, &input.settings), "cluster");
    }
}
