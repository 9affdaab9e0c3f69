//! The rules that span files: topology, cloud nodes, detection, and the capacity of a node.

mod common;

use common::*;
use gresmap::{Analysis, Source};
use gresmap_testing::build_seeded_config;
use proptest::prelude::*;

const SETTINGS: &str = "ClusterName=lab\nSlurmctldHost=ctl\nGresTypes=gpu\n\
    SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\n\
    PartitionName=main Nodes=ALL Default=YES\n";
const NODES: &str = "NodeName=n[1-4] Sockets=2 CoresPerSocket=4 RealMemory=8000 Gres=gpu:2";
const GRES_CONF: &str = "Name=gpu File=/dev/nvidia[0-1]";

fn analyze_files(release: &str, slurm_lines: &str, gres_conf: &str, more_text: &str) -> Analysis {
    let paste = format!(
        "$ cat slurm.conf\n{SETTINGS}{slurm_lines}\n$ cat gres.conf\n{gres_conf}\n{more_text}\n"
    );
    analyze_for_release(release, &[Source::pasted(&paste)])
}

fn is_topology_fatal(release: &str, plugin: &str, topology_conf: &str) -> bool {
    let slurm_lines = format!("TopologyPlugin=topology/{plugin}\n{NODES}");
    let file = format!("$ cat topology.conf\n{topology_conf}");
    let analysis = analyze_files(release, &slurm_lines, GRES_CONF, &file);
    analysis.cluster.slurm_conf.has_fatal_error
}

#[test]
fn topology_errors_depend_on_the_release() {
    // The plugin, topology.conf, and whether 24.11 and 26.05 exit.
    for (plugin, text, expected) in [
        ("tree", "SwitchName=a Nodes=n[1-4]", [false, false]),
        (
            "tree",
            "SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2",
            [true, true],
        ),
        (
            "tree",
            "SwitchName=a Nodes=n[1-4]\nSwitchName=b",
            [true, false],
        ),
        ("tree", "SwitchName=a Nodes=other", [false, false]),
        (
            "block",
            "BlockName=a Nodes=n[1-2]\nBlockName=b Nodes=n[3-4]\nBlockSizes=2,4",
            [false, false],
        ),
        (
            "block",
            "BlockName=a Nodes=n[1-3]\nBlockName=b Nodes=n4",
            [true, false],
        ),
        (
            "block",
            "BlockName=a Nodes=n1\nBlockName=a Nodes=n2",
            [true, true],
        ),
        (
            "block",
            "BlockName=a Nodes=n[1-4]\nBlockSizes=2,6",
            [true, true],
        ),
        (
            "block",
            "BlockName=a Nodes=n[1-4]\nBlockSizes=0",
            [true, true],
        ),
        ("block", "BlockSizes=2", [false, true]),
    ] {
        let actual = ["24.11", "26.05"].map(|release| is_topology_fatal(release, plugin, text));
        assert_eq!(actual, expected, "{text}");
    }
}

#[test]
fn autodetect_on_a_cloud_node_depends_on_the_release() {
    let nodes = format!("{NODES} State=CLOUD");
    for (release, gres_conf, is_reported, is_fatal) in [
        ("22.05", "AutoDetect=nvml", true, true),
        (
            "22.05",
            "AutoDetect=nvml\nNodeName=n[1-4] AutoDetect=off Name=gpu File=/dev/nvidia[0-1]",
            false,
            false,
        ),
        ("26.05", "AutoDetect=nvml", true, false),
        ("26.11", "AutoDetect=nvml", false, false),
    ] {
        let analysis = analyze_files(release, &nodes, gres_conf, "");
        assert_eq!(
            list_rules(&analysis).contains(&"autodetect-on-cloud-node"),
            is_reported,
            "{release}"
        );
        assert_eq!(
            analysis.cluster.slurm_conf.has_fatal_error, is_fatal,
            "{release}"
        );
    }
}

#[test]
fn defaults_that_strand_gpus_are_reported() {
    for (setting, is_reported) in [
        ("", true),
        ("DefMemPerGPU=4000", false),
        ("DefMemPerGPU=4001", true),
        ("DefMemPerCPU=1000\nDefCpuPerGPU=4", false),
        ("DefMemPerCPU=100\nDefCpuPerGPU=5", true),
    ] {
        let analysis = analyze_files("26.05", &format!("{setting}\n{NODES}"), GRES_CONF, "");
        assert_eq!(
            list_rules(&analysis).contains(&"defaults-strand-gpus"),
            is_reported,
            "{setting}"
        );
    }
}

#[test]
fn amd_type_is_compared_with_the_product_name() {
    for (product, is_reported) in [
        ("AMD Instinct MI300X", true),
        ("AMD Instinct MI250X", false),
        ("0x740c", false),
    ] {
        let hardware =
            format!("$ rocm-smi --showproductname\nGPU[0]\t\t: Card Series: \t\t{product}");
        let nodes = "NodeName=n1 CPUs=8 Gres=gpu:mi250x:1";
        let analysis = analyze_files("26.05", nodes, "AutoDetect=rsmi", &hardware);
        assert_eq!(
            analysis.list_node_statuses()[0].state_name() == "invalid",
            is_reported,
            "{product}"
        );
    }
}

proptest! {
    #![proptest_config(build_seeded_config(24))]

    #[test]
    fn autodetect_is_assumed_to_find_the_configured_files(
        (mode, prefix) in prop::sample::select(vec![
            ("nvml", "/dev/nvidia"), ("rsmi", "/dev/dri/renderD"), ("oneapi", "/dev/dri/renderD"), ("nrt", "/dev/neuron"),
        ]),
        first_minor in 0..140,
        offset in 1..9,
    ) {
        let gres_conf = format!("AutoDetect={mode}\nName=gpu File={prefix}[{first_minor},{}]", first_minor + offset);
        let analysis = analyze_files("26.05", NODES, &gres_conf, "");
        prop_assert_eq!(get_problem_rules(&analysis), Vec::<&str>::new());
    }
}
