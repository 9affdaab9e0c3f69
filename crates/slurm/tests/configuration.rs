//! Parsing of slurm.conf and gres.conf, and node registration.

mod common;

use gresmap_slurm::{Cluster, NodeId};

fn parse_cluster(slurm_conf: &str) -> Cluster {
    common::build_cluster("26.05", &[("slurm.conf", slurm_conf)])
}

fn check_slurm_conf(slurm_conf: &str) -> Vec<(&'static str, usize)> {
    check_files(&[("slurm.conf", slurm_conf)])
}

/// The rule and line number of each finding. The line is 0 for a finding without a span.
fn check_files(files: &[(&str, &str)]) -> Vec<(&'static str, usize)> {
    let (_, findings) = common::build_cluster_with_findings("26.05", files);
    findings
        .iter()
        .map(|finding| (finding.rule, finding.span.map_or(0, |span| span.line)))
        .collect()
}

/// The state of a node of 2 x 4 cores, with its reason or else its `Gres=`.
fn register_node(release: &str, gres: &str, gres_conf: &str) -> String {
    let node = format!("NodeName=n1 Sockets=2 CoresPerSocket=4 Gres={gres}");
    let cluster =
        common::build_cluster(release, &[("slurm.conf", &node), ("gres.conf", gres_conf)]);
    let node = &cluster.classes[0].registration;
    format!(
        "{} {}",
        node.state.name(),
        node.reason.clone().or(node.gres_text()).unwrap_or_default()
    )
}

#[test]
fn defaults_continuations_comments_and_case_are_read_as_slurm_reads_them() {
    let text = "nodename=default sockets = 2 # two\nNODENAME=DEFAULT RealMemory=0x10\nNodeName=n[10,9] \\ \n CoresPerSocket=010 Features=\"a,b\\#c\"";
    let cluster = parse_cluster(text);
    assert_eq!(check_slurm_conf(text), []);
    let node = cluster.node(NodeId::new(0));
    assert_eq!(node.name, "n9");
    assert_eq!(node.definition.cpu_count, 16);
    assert_eq!(node.definition.memory_mb, 16);
    assert_eq!(*node.definition.features, ["a", "b#c"]);
}

#[test]
fn missing_counts_are_derived_or_reset() {
    let count_sockets_and_cpus = |keys| {
        let cluster = parse_cluster(&format!("NodeName=n {keys}"));
        (
            cluster.node(NodeId::new(0)).definition.shape.socket_count,
            cluster.node(NodeId::new(0)).definition.cpu_count,
        )
    };
    assert_eq!(count_sockets_and_cpus("CPUs=64"), (64, 64));
    assert_eq!(count_sockets_and_cpus("CPUs=64 Sockets=2"), (2, 2));
    assert_eq!(
        count_sockets_and_cpus("Boards=2 SocketsPerBoard=2 CoresPerSocket=4"),
        (4, 16)
    );
}

#[test]
fn each_bad_line_is_reported_and_the_rest_is_parsed() {
    let text = "ClusterName=c\nColour=red\nNodeName=n1 \\\n RealMemory=4G\nNodeName=n2 stray\nPartitionName=p Nodes=n3\nSlurmctldHost=ctl";
    let cluster = parse_cluster(text);
    assert_eq!(
        check_slurm_conf(text),
        [
            ("not-a-number", 4),
            ("not-a-pair", 5),
            ("unknown-key", 2),
            ("undefined-node", 6)
        ]
    );
    assert!(cluster.slurm_conf.has_fatal_error);
    assert_eq!(cluster.nodes().count(), 2);
}

#[test]
fn includes_are_expanded_inline_and_cycles_are_reported() {
    let build_files = |nodes| {
        [
            (
                "slurm.conf",
                "ClusterName=Lab\nNodeName=DEFAULT CPUs=4\ninclude /etc/%c.conf\nSlurmctldHost=ctl",
            ),
            ("gres.conf", ""),
            ("lab.conf", nodes),
        ]
    };
    assert_eq!(
        common::build_cluster("26.05", &build_files("NodeName=n1"))
            .node(NodeId::new(0))
            .definition
            .cpu_count,
        4
    );
    assert_eq!(
        check_files(&build_files("Include lab.conf")),
        [("include-cycle", 1)]
    );
    assert_eq!(
        check_slurm_conf("Include absent.conf"),
        [("include-not-given", 1)]
    );
}

#[test]
fn missing_settings_are_assumed_only_for_an_excerpt() {
    assert_eq!(
        parse_cluster("NodeName=n Gres=gpu:2")
            .node(NodeId::new(0))
            .definition
            .gres_count("gpu"),
        2
    );
    assert_eq!(
        check_slurm_conf("ClusterName=c\nNodeName=n Gres=gpu:2\nSlurmctldHost=ctl"),
        [("not-in-gres-types", 2)]
    );
}

#[test]
fn gres_conf_is_limited_to_the_gres_of_the_node_line() {
    assert_eq!(
        register_node("26.05", "gpu:2", "Name=gpu File=/dev/nvidia[0-3] Cores=4-7"),
        "up gpu:2(S:1)"
    );
    let count_too_low = "invalid gres/gpu count reported lower than configured (0 < 2)";
    assert_eq!(
        register_node("26.05", "gpu:a100:2", "Name=gpu File=/dev/nvidia[0-1]"),
        count_too_low
    );
    assert_eq!(
        register_node(
            "26.05",
            "gpu:2",
            "NodeName=other Name=gpu File=/dev/nvidia[0-1]"
        ),
        count_too_low
    );
    assert_eq!(
        register_node("26.05", "gpu:2", "Name=gpu File=/dev/nvidia[0-1] Count=1"),
        "dead gpu:2"
    );
}

#[test]
fn the_socket_rule_follows_the_release() {
    let register_half_socket =
        |release| register_node(release, "gpu:1", "Name=gpu File=/dev/nvidia0 Cores=4-5");
    assert_eq!(register_half_socket("23.11"), "up gpu:1(S:1)");
    assert_eq!(
        register_half_socket("24.11"),
        "invalid gres/gpu GRES core specification 4-5 for node n1 doesn't match socket boundaries. (Socket 1 is cores 4-7)"
    );
}

#[test]
fn remainder_of_shards_goes_to_the_last_gpus() {
    let files = [
        ("slurm.conf", "NodeName=n Gres=gpu:4,shard:10"),
        ("gres.conf", "Name=gpu File=/dev/nvidia[0-3]"),
    ];
    let shards = &common::build_cluster("26.05", &files).classes[0]
        .registration
        .gres[1];
    assert_eq!(
        shards
            .devices
            .iter()
            .map(|device| device.capacity)
            .collect::<Vec<_>>(),
        [2, 2, 3, 3]
    );
}

#[test]
fn identical_nodes_share_one_class() {
    let gres_conf =
        "NodeName=n[1-5000] Name=gpu File=/dev/nvidia0\nNodeName=n7 Name=gpu File=/dev/nvidia1";
    let cluster = common::build_cluster(
        "26.05",
        &[
            ("slurm.conf", "NodeName=n[1-5000] Gres=gpu:1"),
            ("gres.conf", gres_conf),
        ],
    );
    assert_eq!(
        cluster
            .classes
            .iter()
            .map(|class| class.hostlist.as_str())
            .collect::<Vec<_>>(),
        ["n[1-6,8-5000]", "n7"]
    );
}
