//! What the daemons do at startup, and the values that they then print.

mod common;

use common::*;
use gresmap::{Analysis, NodeId, Source, Timeline, report};

const GPU_LINE: &str = "File=/dev/nvidia3 Cores=4-7 Links=0,0,4,-1";

fn analyze_with(pattern: &str, replacement: &str) -> Analysis {
    analyze_sources(&build_fixture(&[(pattern, replacement)]))
}

#[test]
fn file_list_is_printed_as_it_is_written() {
    let analysis = analyze_with("File=/dev/nvidia0", "File=/dev/nvidia[0-0]");
    let node = report::build_node(&analysis.cluster, NodeId::new(0));
    assert_eq!(node.gpus[0].file, "/dev/nvidia[0-0]");
}

#[test]
fn uncounted_device_file_must_exist() {
    let lines = format!("{GPU_LINE}\nName=gpu Type=a100 File=/dev/nvidia4");
    let analysis = analyze_with(GPU_LINE, &lines);
    assert_eq!(
        report::build_node(&analysis.cluster, NodeId::new(0)).state,
        "dead"
    );
}

#[test]
fn down_node_has_its_configured_reason() {
    let analysis = analyze_with(
        "GresTypes=gpu",
        "GresTypes=gpu\nDownNodes=vega2 Reason=repair",
    );
    let format_reason = |index| analysis.cluster.format_node_reason(NodeId::new(index));
    assert_eq!(format_reason(0), None);
    assert_eq!(format_reason(1).as_deref(), Some("repair"));
}

#[test]
fn removed_cgroup_key_stops_only_the_later_release() {
    let sources = build_fixture(&[("ConstrainDevices=yes", "ConstrainKmemSpace=no")]);
    let is_fatal = |release| {
        analyze_for_release(release, &sources)
            .cluster
            .slurm_conf
            .has_fatal_error
    };
    assert!(!is_fatal("23.02"));
    assert!(is_fatal("23.11"));
}

#[test]
fn billing_weight_needs_a_known_unit() {
    for (weight, is_valid) in [
        ("0.25G", true),
        ("1e-3", true),
        ("0.25X", false),
        ("0.25/G", false),
    ] {
        let analysis = analyze_with(
            "Default=YES",
            &format!("Default=YES TRESBillingWeights=Mem={weight}"),
        );
        assert_eq!(
            get_problem_rules(&analysis).is_empty(),
            is_valid,
            "{weight}"
        );
    }
}

#[test]
fn pasted_pair_without_equals_is_an_error() {
    let analysis = analyze_paste(&format!("{SLURM_CONF}SelectTypeParameters CR_Core\n"));
    assert_eq!(get_problem_rules(&analysis), ["not-a-pair"]);
    let analysis = analyze_paste(&format!("{SLURM_CONF}Prolog script\n"));
    assert_eq!(get_problem_rules(&analysis), [""; 0]);
}

#[test]
fn variable_after_prose_is_no_configuration() {
    let analysis = analyze_paste(&format!(
        "{SLURM_CONF}\nThis is what the job has:\nCUDA_VISIBLE_DEVICES=0,1\n"
    ));
    assert_eq!(get_problem_rules(&analysis), [""; 0]);
}

#[test]
fn removed_record_selects_the_last_release_that_has_it() {
    let analysis = analyze_paste(&format!("{SLURM_CONF}FrontendName=front1\n"));
    assert_eq!(analysis.cluster.release.to_string(), "24.11");
}

#[test]
fn device_table_alone_gives_gpus() {
    let analysis =
        analyze_paste("slurmd: Gres Name=gpu Type=l4 Count=1 Index=0 File=/dev/nvidia0\n");
    assert_eq!(analysis.profiles[0].machine.gpus.len(), 1);
}

#[test]
fn amd_gpu_without_readings_is_counted() {
    let analysis = analyze_paste(
        "========== ROCm System Management Interface ==========
GPU  Temp    AvgPwr  SCLK    MCLK     Fan  Perf     PwrCap  VRAM%  GPU%
0    35.0°C  42.0W   800Mhz  1600Mhz  0%   auto     300.0W  0%     0%
1    N/A     N/A     None    None     0%   unknown  N/A     0%     0%
",
    );
    assert_eq!(analysis.profiles[0].machine.gpus.len(), 2);
}

#[test]
fn unresponsive_node_is_not_up() {
    let analysis = analyze_fixture_with_paste(&[], "NODELIST STATE\nvega1 idle*\n");
    assert_eq!(
        analysis.snapshot.nodes[0]
            .find_outage_state()
            .map(|state| state.name()),
        Some("down")
    );
}

#[test]
fn fatal_message_finds_its_rule() {
    for (message, rule) in [
        (
            "fatal: Invalid node names in partition gpu",
            "undefined-node",
        ),
        ("error: No SlurmctldHost defined.", "conflicting-settings"),
    ] {
        assert_eq!(gresmap::lint::find_rules_by_message(message), [rule]);
    }
}

fn build_with_setting(line: &str) -> Vec<Source> {
    build_fixture(&[("GresTypes=gpu", &format!("GresTypes=gpu\n{line}"))])
}

fn has_fatal_error(release: &str, sources: &[Source]) -> bool {
    let analysis = analyze_for_release(release, sources);
    analysis.cluster.slurm_conf.has_fatal_error
}

fn list_node_states(analysis: &Analysis) -> [&'static str; 2] {
    [0, 1].map(|index| report::build_node(&analysis.cluster, NodeId::new(index)).state)
}

#[test]
fn old_torus_plugin_stops_slurmctld() {
    let sources = build_with_setting("TopologyPlugin=topology/3d_torus");
    assert!(has_fatal_error("24.11", &sources));
}

#[test]
fn nonstop_plugin_needs_its_file_in_a_whole_directory() {
    let mut sources = build_with_setting("SlurmctldPlugstack=nonstop");
    assert!(has_fatal_error("22.05", &sources));
    assert!(!has_fatal_error("22.05", &sources[..1]));
    sources.push(Source::file("nonstop.conf", "Port=6820\n"));
    assert!(!has_fatal_error("22.05", &sources));
}

#[test]
fn named_topology_needs_topology_yaml_in_a_whole_directory() {
    for pattern in ["Default=YES", "RealMemory=8000"] {
        let sources = build_fixture(&[(pattern, &format!("{pattern} Topology=racks:s1"))]);
        assert!(has_fatal_error("26.05", &sources), "{pattern}");
        assert!(!has_fatal_error("26.05", &sources[..1]), "{pattern}");
    }
}

#[test]
fn ring_without_node_list_crashes_slurmd_outside_earlier_rings() {
    let mut sources = build_fixture(&[]);
    let yaml = "- topology: main\n  ring:\n    rings: [{ring: a, nodes: vega1}, {ring: b}]\n";
    sources.push(Source::file("topology.yaml", yaml));
    let analysis = analyze_sources(&sources);
    assert_eq!(list_node_states(&analysis), ["up", "dead"]);
    assert_eq!(get_problem_rules(&analysis), ["bad-ring"]);
    assert!(!analysis.cluster.slurm_conf.has_fatal_error);
}

#[test]
fn future_node_is_up_only_if_its_hardware_is_named() {
    let named_hardware = format_clush_output("vega1", HARDWARE);
    for edit in [
        ("RealMemory=8000", "RealMemory=8000 State=FUTURE"),
        (
            "DefMemPerCPU=100",
            "DefMemPerCPU=100\nDownNodes=vega[1-2] State=FUTURE",
        ),
    ] {
        let unnamed = analyze_sources(&build_fixture(&[edit]));
        assert_eq!(list_node_states(&unnamed), ["down", "down"], "{edit:?}");
        let named = analyze_sources(&build_fixture(&[edit, (HARDWARE, &named_hardware)]));
        assert_eq!(list_node_states(&named), ["up", "down"], "{edit:?}");
    }
}

#[test]
fn upgrade_reports_key_keyword_and_plugin_that_target_release_lacks() {
    for (line, name) in [
        ("SlurmctldPlugstack=site", "SlurmctldPlugstack"),
        ("DebugFlags=TimeCray", "TimeCray"),
        ("JobSubmitPlugins=cray_aries", "cray_aries"),
    ] {
        let sources = build_with_setting(line);
        let [before, after] = ["22.05", "26.05"].map(|name| analyze_for_release(name, &sources));
        assert!(!before.cluster.slurm_conf.has_fatal_error, "{line}");
        let comparison =
            report::build_comparison(&before, &after, &Timeline::from_analysis(&before), &[]);
        assert!(!comparison.is_safe, "{line}");
        let mut findings = comparison.new_findings.iter();
        assert!(findings.any(|text| text.contains(name)), "{comparison:#?}");
    }
}

#[test]
fn missing_topology_conf_is_a_warning() {
    let analysis = analyze_sources(&build_with_setting("TopologyPlugin=topology/tree"));
    assert_eq!(get_problem_rules(&analysis), ["bad-switch"]);
    assert!(!analysis.cluster.slurm_conf.has_fatal_error);
}

#[test]
fn tmpfs_plugin_without_its_type_needs_contain() {
    let sources = build_with_setting("JobContainerType=tmpfs");
    assert!(has_fatal_error("24.11", &sources));
}

#[test]
fn only_preempt_exempt_time_may_be_negative() {
    assert!(!has_fatal_error(
        "26.05",
        &build_with_setting("PreemptExemptTime=-5")
    ));
    assert!(has_fatal_error(
        "26.05",
        &build_with_setting("PriorityMaxAge=-5")
    ));
}

#[test]
fn plugin_name_needs_its_type_where_slurm_adds_none() {
    assert!(has_fatal_error(
        "26.05",
        &build_with_setting("MetricsType=openmetrics")
    ));
    assert!(has_fatal_error(
        "25.05",
        &build_with_setting("TLSType=none")
    ));
    assert!(!has_fatal_error(
        "24.11",
        &build_with_setting("TLSType=none")
    ));
    for line in ["AuthType=munge", "AuthAltTypes=jwt", "CredType=munge"] {
        assert!(
            has_fatal_error("23.02", &build_with_setting(line)),
            "{line}"
        );
        assert!(
            !has_fatal_error("23.11", &build_with_setting(line)),
            "{line}"
        );
    }
}

#[test]
fn unknown_partition_preempt_mode_stops_only_earlier_releases() {
    let sources = build_fixture(&[("Default=YES", "Default=YES PreemptMode=bogus")]);
    assert!(has_fatal_error("24.05", &sources));
    assert!(!has_fatal_error("24.11", &sources));
}
