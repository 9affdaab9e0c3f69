//! Drained devices, chunks and typed shards: each is read, and its bundle gives the same results.

use gresmap::bundle::{BundleScope, format_preview};
use gresmap::timeline::Event;
use gresmap::{Analysis, Source, Timeline, report};

use crate::common::*;
use crate::equivalence::build_document;
use crate::results::{assert_same_results, share_document};

const DRAIN_GPU_0: &str =
    "scontrol update TresName=gres/gpu NodeName=vega1 Index=0 Action=Drain Reason=\"ask Ada\"";
const TWO_GPUS: &str = "-w vega1 --gres=gpu:2";

const DEGRADED_NODE: &str = "NodeName=vega1 Arch=x86_64 CoresPerSocket=4
   CPUAlloc=0 CPUTot=16
   State=IDLE+DEGRADED ThreadsPerCore=2
";

/// Runs `commands`, and checks that a bundle has the same results and no private text.
fn run_timeline(sources: Vec<Source>, commands: &[&str]) -> (Analysis, Timeline) {
    let mut document = build_document(sources.clone(), None);
    document.timeline = commands.join("\n");
    assert_same_results(&document);
    let preview = format_preview(&share_document(&document, BundleScope::Everything, true));
    assert!(
        !preview.contains("vega") && !preview.contains("Ada"),
        "{preview}"
    );

    let analysis = analyze_sources(&sources);
    let mut timeline = Timeline::from_analysis(&analysis);
    for command in commands {
        let event = timeline.run_command(command, &analysis.cluster);
        assert!(
            !matches!(event, Event::InvalidCommand(_)),
            "{command}: {event:?}"
        );
    }
    (analysis, timeline)
}

/// The CPUs, memory and GRES on the first node, or the summary if `request` gets no node.
fn predict_job((analysis, timeline): &(Analysis, Timeline), request: &str) -> String {
    let outcome = timeline.scheduler(&analysis.cluster).predict(request);
    let job = report::build_job_with_suggestion(request, &outcome, timeline, analysis);
    match job.nodes.first() {
        Some(node) => format!("{} {} {}", node.cpu_ids, node.mem_mb, node.gres),
        None => job.summary,
    }
}

fn add_paste(paste: &str) -> Vec<Source> {
    let mut sources = build_fixture(&[]);
    sources.push(Source::pasted(paste));
    sources
}

#[test]
fn drained_gpu_is_withheld_until_it_is_resumed() {
    let drained = run_timeline(build_fixture(&[]), &[DRAIN_GPU_0]);
    assert_eq!(
        predict_job(&drained, TWO_GPUS),
        "0-1 200 gpu:a100:2(IDX:1-2)"
    );
    assert_eq!(
        predict_job(&drained, "-w vega1 --gres=gpu:4"),
        "Waits for GPUs, CPUs or memory that are drained"
    );
    assert_eq!(
        predict_job(&drained, "-w vega1 --exclusive"),
        "0-15 1600 gpu:a100:3(IDX:1-3)"
    );

    let resume = "scontrol update TresName=gres/gpu NodeName=vega1 Index=ALL Action=Resume";
    let resumed = run_timeline(build_fixture(&[]), &[DRAIN_GPU_0, resume]);
    assert_eq!(
        predict_job(&resumed, TWO_GPUS),
        "0-1 200 gpu:a100:2(IDX:0-1)"
    );
}

#[test]
fn drained_core_stays_withheld_after_its_job_ends() {
    let commands = [
        "salloc -w vega1 -n1",
        "scontrol update TresName=cpu NodeName=vega1 Index=1 Action=Drain Reason=x",
        "scontrol update TresName=mem NodeName=vega1 Count=1000 Action=Drain Reason=x",
        "scancel 1",
    ];
    let state = run_timeline(build_fixture(&[]), &commands);
    assert_eq!(predict_job(&state, "-w vega1 --mem=0"), "2-3 7000 ");
}

#[test]
fn node_drains_beyond_its_limit() {
    for (limit, expected_count) in [("gres/gpu:1", 0), ("gres/gpu:a100:0", 1), ("gres/gpu=0", 0)] {
        let line = format!("MaxDrainedTres={limit} RealMemory");
        let (analysis, timeline) =
            run_timeline(build_fixture(&[("RealMemory", &line)]), &[DRAIN_GPU_0]);
        assert_eq!(timeline.failed_nodes().count(), expected_count, "{limit}");
        let is_ignored = analysis
            .findings
            .iter()
            .any(|finding| finding.rule == "drain-limit-ignored");
        assert_eq!(is_ignored, limit.contains('='), "{limit}");
    }
}

#[test]
fn absent_gpu_is_drained_alone_if_slurmctld_is_told_to() {
    let sources = build_fixture(&[
        (GRES_CONF, "AutoDetect=nvml\n"),
        (
            "GresTypes",
            "SlurmctldParameters=drain_absent_gres\nGresTypes",
        ),
    ]);
    let state = run_timeline(sources, &["lose vega1 0", "restart slurmd vega1"]);
    assert_eq!(
        predict_job(&state, "-w vega1 --exclusive"),
        "0-15 1600 gpu:a100:3(IDX:1-3)"
    );
}

#[test]
fn invalid_update_changes_nothing() {
    for (release, arguments) in [
        ("26.05", "TresName=gres/gpu Index=0"),
        ("26.11", "TresName=gres/gpu Index=0,4"),
        ("26.11", "TresName=gres/gpu Count=1"),
        ("26.11", "TresName=gres/nic Index=0"),
        ("26.11", "TresName=mem Count=9000"),
        ("26.11", "TresName=cpu"),
    ] {
        let analysis = analyze_for_release(release, &build_fixture(&[]));
        let mut timeline = Timeline::from_analysis(&analysis);
        let command =
            format!("scontrol update NodeName=vega[1-2] {arguments} Action=Drain Reason=x");
        let event = timeline.run_command(&command, &analysis.cluster);
        assert!(matches!(event, Event::InvalidCommand(_)), "{command}");
        let mut nodes = analysis.cluster.slurm_conf.node_ids();
        assert!(
            !nodes.any(|node| timeline.state().is_modified(node)),
            "{command}"
        );
    }
}

#[test]
fn drained_resources_are_read_from_each_output() {
    let drained_tres =
        "gres/gpu(IDX:0)(ask Ada (again), soon),gres/gpu(IDX:2-3)(x),mem(CNT:1000)(y)";
    let outputs = [
        format!("{DEGRADED_NODE}   DrainedTRES={drained_tres}\n"),
        "NodeName=vega1 TresName=gres/gpu Index=0,2-3 Uuid=GPU-Ada Reason=ask Ada\n\
         NodeName=vega1 TresName=mem Count=1000 Reason=y\n"
            .to_owned(),
        r#"{"nodes": [{"name": "vega1", "sockets": 2, "state": ["IDLE", "DEGRADED"], "drained_tres": [
            {"tres_name": "gres/gpu", "index": "0,2-3", "reason": "ask Ada", "count": {"set": false}},
            {"tres_name": "mem", "index": "", "count": {"set": true, "number": 1000}}]}]}"#
            .to_owned(),
    ];
    for output in outputs {
        let state = run_timeline(add_paste(&output), &[]);
        let actual = predict_job(&state, "-w vega1 --exclusive --mem=0");
        assert_eq!(actual, "0-15 7000 gpu:a100:1(IDX:1)", "{output}");
    }
}

#[test]
fn degraded_node_without_details_is_an_assumption() {
    let analysis = analyze_sources(&add_paste(DEGRADED_NODE));
    assert!(
        analysis
            .assumptions
            .iter()
            .any(|text| text.contains("drainedtres"))
    );
}

#[test]
fn typed_shard_count_is_for_each_gpu_since_26_11() {
    let sources = build_fixture(&[
        ("GresTypes=gpu", "GresTypes=gpu,shard"),
        ("Gres=gpu:a100:4", "Gres=gpu:a100:4,shard:8"),
        ("# Kept by hand.", "Name=shard Type=a100 Count=2"),
    ]);
    assert_ne!(
        get_problem_rules(&analyze_for_release("26.05", &sources)),
        [""; 0]
    );
    let state = run_timeline(sources, &[]);
    assert_eq!(get_problem_rules(&state.0), [""; 0]);
    assert!(predict_job(&state, "--gres=shard:2").ends_with("2(2/2,0/2,0/2,0/2)"));
}

#[test]
fn chunks_are_kept_by_bundles_and_by_the_generator() {
    let gres_conf = "Name=gpu Type=a100 File=/dev/nvidia[0-3] ChunkSizes=1,2 ChunkOrder=0,3,1,2\n";
    let state = run_timeline(build_fixture(&[(GRES_CONF, gres_conf)]), &[]);
    assert_eq!(predict_job(&state, TWO_GPUS), "0-1 200 gpu:a100:2(IDX:0,3)");
    let generated = generate_default_config(&state.0).gres_conf;
    assert_eq!(
        generated
            .matches(" ChunkSizes=1,2 ChunkOrder=0,3,1,2")
            .count(),
        4,
        "{generated}"
    );
    assert!(!generated.contains(" Links=-1"), "{generated}");
}
