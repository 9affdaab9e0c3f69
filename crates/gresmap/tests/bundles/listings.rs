//! Tables of sinfo, scontrol's JSON, dynamic nodes and `slurmd -G`: each is read, and its bundle
//! gives the same results.

use gresmap::bundle::{BundleScope, format_preview};
use gresmap::{Analysis, Source, Timeline, report};

use crate::common::*;
use crate::equivalence::build_document;
use crate::results::{analyze_document, assert_same_results, share_document};

const DYNAMIC_SLURM_CONF: &str = "ClusterName=lab
SlurmctldHost=ctl
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
MaxNodeCount=3
PartitionName=main Nodes=ALL Default=YES
";

const NODES_JSON: &str = r#"{
  "nodes": [
    {
      "name": "vega1", "cpus": 16, "sockets": 2, "cores": 4, "threads": 2, "real_memory": 8000,
      "comment": "rack of Ada", "partitions": ["main"], "gres": "gpu:a100:4(S:0-1)",
      "gres_used": "gpu:a100:2(IDX:0-1)", "state": ["MIXED"], "alloc_cpus": 4, "reason": ""
    },
    {
      "name": "vega2", "cpus": 16, "sockets": 2, "cores": 4, "threads": 2, "real_memory": 8000,
      "partitions": ["main"], "gres": "gpu:a100:4(S:0-1)", "state": ["IDLE", "DRAIN"]
    }
  ],
  "meta": {"slurm": {"release": "24.11.5"}}
}
"#;

fn analyze_and_bundle(sources: Vec<Source>) -> Analysis {
    let document = build_document(sources.clone(), None);
    assert_same_results(&document);
    let preview = format_preview(&share_document(&document, BundleScope::Everything, true));
    assert!(
        !preview.contains("vega") && !preview.contains("Ada"),
        "{preview}"
    );
    analyze_sources(&sources)
}

fn analyze_with_fixture(paste: &str) -> Analysis {
    let mut sources = build_fixture(&[]);
    sources.push(Source::pasted(paste));
    analyze_and_bundle(sources)
}

fn analyze_dynamic_nodes(paste: &str) -> Analysis {
    analyze_and_bundle(vec![
        Source::file("slurm.conf", DYNAMIC_SLURM_CONF),
        Source::pasted(paste),
    ])
}

/// The first node with its GPUs and CPUs, or the verdict if `request` gets no node.
fn predict_placement(analysis: &Analysis, request: &str) -> String {
    let timeline = Timeline::from_analysis(analysis);
    let outcome = timeline.scheduler(&analysis.cluster).predict(request);
    let job = report::build_job(&outcome, &timeline, analysis);
    match job.nodes.first() {
        Some(node) => format!("{} GPUs {} CPUs {}", node.name, node.gpus, node.cpu_ids),
        None => job.verdict.into(),
    }
}

#[test]
fn sinfo_table_defines_nodes() {
    for table in [
        "$ sinfo -N -o '%10N %10P %.8z %.7m %G'
NODELIST   PARTITION     S:C:T  MEMORY GRES
vega1      other         2:4:1    8000 gpu:a100:4(S:0-1)
vega2      main*         2:4:1    8000 gpu:a100:4(S:0-1)
",
        "PARTITION|HOSTNAMES|SOCKETS|CORES|THREADS|MEMORY|GRES\r
other|vega1|2|4|1|8000|gpu:a100:4(S:0-1)\r
main*|vega2|2|4|1|8000|gpu:a100:4(S:0-1)\r
",
    ] {
        let analysis = analyze_and_bundle(vec![Source::pasted(table)]);
        assert_eq!(
            predict_placement(&analysis, "--gres=gpu:2"),
            "vega2 GPUs 0-1 CPUs 0"
        );
    }
}

#[test]
fn truncated_or_missing_column_defines_no_node() {
    for table in [
        "NODELIST      S:C:T MEMORY GRES\nvega1         2:4:1 103100 gpu:4\n",
        "NODELIST   GRES       S:C:T    MEMORY\nvega1      gpu:a100:1 2:4:1    8000\n",
        "NODELIST S:C:T MEMORY GRES\nvega[1-2] 2:4:1 8000+ gpu:4\n",
        "NODELIST S:C:T MEMORY\nvega1 2:4:1 8000\n",
    ] {
        let analysis = analyze_and_bundle(vec![Source::pasted(table)]);
        assert_eq!(analysis.cluster.slurm_conf.node_count(), 0, "{table}");
        assert!(
            get_finding(&analysis, "input-missing")
                .message
                .contains("sinfo")
        );
    }
}

#[test]
fn default_sinfo_table_gives_states() {
    let analysis = analyze_with_fixture(
        "PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST
main*        up   infinite      1  drain vega1
main*        up   infinite      1   idle vega2
Ada asked why it is so",
    );
    assert_eq!(get_problem_rules(&analysis), [""; 0]);
    assert!(predict_placement(&analysis, "--gres=gpu:1").starts_with("vega2"));
}

#[test]
fn json_nodes_equal_the_text_form() {
    let analysis = analyze_and_bundle(vec![Source::pasted(NODES_JSON)]);
    assert_eq!(analysis.cluster.release.to_string(), "24.11");
    assert!(predict_placement(&analysis, "--gres=gpu:2").starts_with("vega1 GPUs 2-3"));
    assert_eq!(predict_placement(&analysis, "--gres=gpu:3"), "pending");
}

#[test]
fn json_job_holds_its_cores_and_gpus() {
    let current = r#""nodes": {"allocation": [{"name": "vega1", "memory": {"allocated": 100},
        "sockets": [{"cores": [{"status": ["ALLOCATED"]}, {"status": ["UNALLOCATED"]}]}]}]}"#;
    let old = r#""allocated_nodes": [{"nodename": "vega1", "memory_allocated": 100,
        "sockets": {"0": {"cores": {"0": "allocated"}}}}]"#;
    for resources in [current, old] {
        let analysis = analyze_with_fixture(&format!(
            r#"{{"jobs": [{{"job_id": 7, "job_state": ["RUNNING"], "partition": "main", "user_name": "Ada",
            "gres_detail": ["gpu:a100:1(IDX:0)"], "job_resources": {{{resources}}}}}]}}"#
        ));
        assert_eq!(
            predict_placement(&analysis, "-w vega1 --gres=gpu:3 -c14"),
            "vega1 GPUs 1-3 CPUs 2-15"
        );
    }
}

#[test]
fn consecutive_json_documents_are_all_read() {
    let partitions = r#"{"partitions": [{"name": "main", "nodes": {"configured": "vega2"}}]}"#;
    let analysis = analyze_and_bundle(vec![Source::pasted(format!("{NODES_JSON}\n{partitions}"))]);
    assert_eq!(predict_placement(&analysis, "--gres=gpu:1"), "pending");
}

#[test]
fn truncated_json_is_reported() {
    let analysis = analyze_with_fixture(&NODES_JSON[..200]);
    assert_eq!(get_problem_rules(&analysis), ["unreadable-output"]);
}

#[test]
fn commands_define_dynamic_nodes() {
    let slurmd_line = "NodeName=vega1 CPUs=8 Boards=1 SocketsPerBoard=1 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=8000\nUpTime=1-00:00:00\n";
    for paste in [
        "scontrol create nodename=vega1 CPUs=8 \\\n  Gres=gpu:2 State=CLOUD",
        "root@vega1:~# slurmd -Z --conf \"CPUs=8 Gres=gpu:2\"",
        "ExecStart=/usr/sbin/slurmd -D -Z -Nvega1 --conf='CPUs=8 Gres=gpu:2'",
        &format!("SLURMD_OPTIONS=\"-Z --conf 'Gres=gpu:2'\"\n{slurmd_line}"),
    ] {
        let analysis = analyze_dynamic_nodes(paste);
        assert_eq!(get_problem_rules(&analysis), [""; 0], "{paste}");
        assert!(
            predict_placement(&analysis, "--gres=gpu:2").starts_with("vega1 GPUs 0-1"),
            "{paste}"
        );
    }
}

#[test]
fn refused_command_adds_no_node_and_stops_no_daemon() {
    for (paste, expected_cause) in [
        ("scontrol create NodeName=vega1 CPUs=8", "State=CLOUD"),
        (
            "scontrol create NodeName=vega[1-4] State=CLOUD",
            "at least 4",
        ),
        (
            "scontrol create NodeName=vega1 CPUs=x State=CLOUD",
            "invalid",
        ),
        ("slurmd -Z --conf 'NodeName=vega1 CPUs=8'", "NodeName="),
    ] {
        let analysis = analyze_sources(&[
            Source::file("slurm.conf", DYNAMIC_SLURM_CONF),
            Source::pasted(paste),
        ]);
        assert_eq!(get_problem_rules(&analysis), ["dynamic-node-refused"]);
        assert!(
            get_finding(&analysis, "dynamic-node-refused")
                .message
                .contains(expected_cause)
        );
        assert_eq!(analysis.cluster.slurm_conf.node_count(), 0);
    }
}

#[test]
fn comment_in_slurm_conf_adds_no_node() {
    let text = format!("{SLURM_CONF}# scontrol create NodeName=spare CPUs=8\n");
    let analysis = analyze_sources(&[Source::file("slurm.conf", text)]);
    assert_eq!(get_problem_rules(&analysis), [""; 0]);
}

#[test]
fn device_table_gives_the_gpus_of_a_node_without_slurm_conf() {
    let analysis = analyze_and_bundle(vec![Source::pasted(
        "# slurmd -C
NodeName=vega1 CPUs=8 Boards=1 SocketsPerBoard=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=8000
# slurmd -G
slurmd: Gres Name=gpu Type=l4 Count=1 Index=0 File=/dev/nvidia0 Cores=4-7 Links=(null)
",
    )]);
    assert_eq!(
        predict_placement(&analysis, "--gres=gpu:l4:1"),
        "vega1 GPUs 0 CPUs 4"
    );
    assert!(
        generate_default_config(&analysis)
            .slurm_conf
            .contains("Gres=gpu:l4:1")
    );
}

#[test]
fn ellipsis_makes_a_post_an_excerpt() {
    let analysis = analyze_and_bundle(vec![Source::pasted(
        "ClusterName=lab\n...\nNodeName=vega1 CPUs=8 Gres=gpu:1\n",
    )]);
    assert_eq!(get_problem_rules(&analysis), [""; 0]);
}

#[test]
fn sacct_output_keeps_its_hours_and_loses_its_names() {
    let history = "JobID|User|Start|End|NodeList|AllocTRES
7|Ada|2026-03-02T00:00:00|2026-03-02T02:00:00|vega2|cpu=16,gres/gpu=1,license/Ada=1,mem=1G,node=1
";
    let analysis = analyze_with_fixture(history);
    let sources = analysis
        .input
        .sources
        .iter()
        .map(|source| Source::clone(source));
    let document = build_document(sources.collect(), None);
    let shared = share_document(&document, BundleScope::Everything, true);
    for analysis in [analysis, analyze_document(&shared)] {
        let report = run_replay(&analysis, None).unwrap();
        assert_eq!(report.recorded.stranded_gpu_hours, 6.0);
    }
}
