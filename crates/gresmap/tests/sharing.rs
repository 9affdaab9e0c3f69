//! Shared cores and exclusive nodes of a live cluster, and of a topology.

mod common;

use common::*;
use gresmap::{Analysis, JobOutcome, Timeline};
use gresmap_slurm::CoreIndex;

/// One node of 8 cores, with the `records` of scontrol.
fn analyze_node(partition_pairs: &str, records: &str) -> Analysis {
    analyze_paste(&format!(
        "$ cat slurm.conf\nSelectTypeParameters=CR_Core\nNodeName=n1 Sockets=1 CoresPerSocket=8\n\
         PartitionName=p Nodes=ALL {partition_pairs}\n$ scontrol -d show job\n{records}"
    ))
}

fn format_job_record(id: u32, sharing_pairs: &str, cpu_ids: &str) -> String {
    format!(
        "JobId={id} JobName=a\n   UserId=alice(1000) MCS_label=N/A\n   JobState=RUNNING\n   \
         Partition=p\n     Nodes=n1 CPU_IDs={cpu_ids} Mem=0 GRES=\n   {sharing_pairs}\n\n"
    )
}

fn predict(analysis: &Analysis, timeline: &Timeline, request: &str) -> JobOutcome {
    timeline.scheduler(&analysis.cluster).predict(request)
}

#[test]
fn overlapping_jobs_keep_their_cores_until_the_last_ends() {
    let records = format_job_record(101, "OverSubscribe=YES", "0-7")
        + &format_job_record(102, "OverSubscribe=YES", "0-3");
    let analysis = analyze_node("OverSubscribe=FORCE:2", &records);
    let mut timeline = Timeline::from_analysis(&analysis);
    assert_eq!(timeline.jobs[1].allocations[0].cores.to_string(), "0-3");
    let outcome = predict(&analysis, &timeline, "-c4");
    assert_eq!(outcome.grants()[0].cores.to_string(), "4-7");
    assert!(outcome.unmodelled_options.is_empty());
    assert_eq!(
        predict(&analysis, &timeline, "-c5").status.name(),
        "pending"
    );

    timeline.run_command("scancel 101", &analysis.cluster);
    let usage = timeline.state().node_usage(outcome.grants()[0].node);
    assert!(usage.is_core_in_use(CoreIndex(3)));
    assert!(!usage.is_core_in_use(CoreIndex(4)));
}

#[test]
fn running_job_keeps_its_exclusivity() {
    for (pairs, alice_status, bob_status) in [
        ("OverSubscribe=OK", "running", "running"),
        ("OverSubscribe=USER", "running", "pending"),
        ("OverSubscribe=NO Exclusive=NO", "running", "running"),
        ("OverSubscribe=NO Exclusive=USER", "running", "pending"),
        ("OverSubscribe=NO Exclusive=NODE", "pending", "pending"),
    ] {
        let analysis = analyze_node("", &format_job_record(101, pairs, "0-3"));
        let timeline = Timeline::from_analysis(&analysis);
        for (user, expected) in [("alice", alice_status), ("bob", bob_status)] {
            let outcome = predict(&analysis, &timeline, &format!("sudo -u {user} salloc"));
            assert_eq!(outcome.status.name(), expected, "{pairs}: {user}");
        }
    }
}

#[test]
fn sharing_with_an_unknown_job_has_a_caveat() {
    let analysis = analyze_paste(
        "NodeName=n1 Sockets=1 CoresPerSocket=8\nPartitionName=p Nodes=ALL OverSubscribe=FORCE:2",
    );
    let mut timeline = Timeline::from_analysis(&analysis);
    timeline.run_command("busy n1 cores=0-3", &analysis.cluster);
    for (request, caveat_count) in [("-c4", 0), ("-c8", 1)] {
        let outcome = predict(&analysis, &timeline, request);
        assert_eq!(outcome.status.name(), "running");
        assert_eq!(outcome.unmodelled_options.len(), caveat_count);
    }
}

#[test]
fn topology_exclusive_job_has_its_blocks_to_itself() {
    let analysis = analyze_paste(
        "$ cat slurm.conf\nTopologyPlugin=topology/block\nNodeName=n[1-4] CPUs=4\n\
         PartitionName=p Nodes=ALL\n$ cat topology.conf\nBlockName=a Nodes=n[1-2]\n\
         BlockName=b Nodes=n[3-4]\nBlockSizes=2\n",
    );
    for (first_request, second_request, expected) in [
        ("-wn1 --exclusive=topo", "-wn2", "pending"),
        ("-wn1 --exclusive=topo", "-wn3", "running"),
        ("-wn1", "-wn2 --exclusive=topo", "pending"),
        ("-wn1", "-wn3 --exclusive=topo", "running"),
    ] {
        let mut timeline = Timeline::from_analysis(&analysis);
        timeline.run_command(first_request, &analysis.cluster);
        let outcome = predict(&analysis, &timeline, second_request);
        assert_eq!(
            outcome.status.name(),
            expected,
            "{first_request}; {second_request}"
        );
    }
}

#[test]
fn default_resources_are_judged_by_the_partition_settings() {
    for (pairs, is_reported) in [
        ("", true),
        ("SelectTypeParameters=CR_Core", false),
        ("DefMemPerCPU=1 DefCpuPerGPU=8", true),
        ("DefMemPerCPU=1 DefCpuPerGPU=8 OverSubscribe=FORCE:2", false),
    ] {
        let analysis = analyze_paste(&format!(
            "ClusterName=c\nSlurmctldHost=h\nGresTypes=gpu\nSelectTypeParameters=CR_Core_Memory\n\
             NodeName=n1 CPUs=8 RealMemory=1000 Gres=gpu:2\nPartitionName=p Nodes=ALL {pairs}"
        ));
        let rules = list_rules(&analysis);
        assert_eq!(
            rules.contains(&"defaults-strand-gpus"),
            is_reported,
            "{pairs}"
        );
    }
}
