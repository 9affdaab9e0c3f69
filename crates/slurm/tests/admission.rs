//! Settings that keep a job off nodes that have the resources for it.

use gresmap_slurm::request::SubmitError;
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::{Cluster, Release, Scheduler};

/// The status of `outcome`, followed by the names of its nodes.
fn format_outcome(outcome: &JobOutcome, cluster: &Cluster) -> String {
    let mut words = vec![outcome.status.name()];
    for allocation in outcome.grants() {
        words.push(cluster.node(allocation.node).name);
    }
    words.join(" ")
}

/// Predicts `command` on a cluster with a time-limited partition and a high-tier one.
fn predict_on_two_partitions(extra_settings: &str, command: &str) -> String {
    let slurm_conf = format!(
        "NodeName=n[1-2] CPUs=4\n\
         PartitionName=short Nodes=n1 MaxTime=1:00:00\n\
         PartitionName=high Nodes=n2 PriorityTier=5\n\
         {extra_settings}"
    );
    let cluster = Cluster::of_texts(&slurm_conf, "", None, Release::default());
    format_outcome(&Scheduler::idle(&cluster).predict(command), &cluster)
}

#[test]
fn down_nodes_get_no_job() {
    let slurm_conf = "NodeName=n[1-3] CPUs=4\n\
                      DownNodes=n1 Reason=fan\n\
                      DownNodes=n2 State=DRAIN Reason=disk";
    let cluster = Cluster::of_texts(slurm_conf, "", None, Release::default());
    let states: Vec<&str> = cluster
        .nodes()
        .map(|node| node.class.registration.state.name())
        .collect();
    assert_eq!(states, ["down", "drain", "up"]);

    let outcome = Scheduler::idle(&cluster).predict("-N1");
    assert_eq!(format_outcome(&outcome, &cluster), "running n3");
}

#[test]
fn job_beyond_max_time_is_pending() {
    for (command, expected) in [
        ("-p short -t 60", "running n1"),
        ("-p short -t 60:01", "pending"),
        ("-p short -t 0", "pending"),
    ] {
        let actual = predict_on_two_partitions("", command);
        assert_eq!(actual, expected, "{command}");
    }
}

#[test]
fn job_beyond_max_time_is_rejected_under_enforce_part_limits() {
    let actual = predict_on_two_partitions("EnforcePartLimits=ALL", "-p short -t 61");
    assert_eq!(actual, "rejected");
}

#[test]
fn highest_priority_tier_is_tried_first() {
    assert_eq!(predict_on_two_partitions("", "-p short,high"), "running n2");
}

/// Predicts `command` on four nodes. Returns the error of a rejected job.
fn predict_on_release(release: &str, extra_settings: &str, command: &str) -> String {
    let slurm_conf = format!(
        "NodeName=n[1-4] CPUs=4\nPartitionName=main Nodes=ALL Default=YES {extra_settings}"
    );
    let cluster = Cluster::of_texts(&slurm_conf, "", None, release.parse().unwrap());
    let outcome = Scheduler::idle(&cluster).predict(command);
    match &outcome.status {
        JobStatus::Rejected(error) => error.to_string(),
        _ => format_outcome(&outcome, &cluster),
    }
}

#[test]
fn maximum_node_count_must_be_within_max_nodes() {
    for (command, expected) in [
        ("-N1-2", "running n1 n2"),
        ("-N1-4", "pending"),
        ("-n7", "running n1 n2"),
        ("-n7 --spread-job", "pending"),
    ] {
        let actual = predict_on_release("26.05", "MaxNodes=2", command);
        assert_eq!(actual, expected, "{command}");
    }
}

#[test]
fn oversize_job_beyond_max_nodes_is_not_tested() {
    let command = "salloc -N4 -n20";
    assert!(predict_on_release("24.11", "", command).contains("not available"));
    assert_eq!(
        predict_on_release("24.11", "MaxNodes=2", command),
        "pending"
    );
}

#[test]
fn highest_tier_gives_the_default_time_since_26_11() {
    let settings = "DefaultTime=60\nPartitionName=high Nodes=n4 PriorityTier=5 MaxTime=30";
    for (release, expected) in [("26.05", "running n1"), ("26.11", "running n4")] {
        let actual = predict_on_release(release, settings, "salloc -p main,high");
        assert_eq!(actual, expected, "{release}");
    }
}

#[test]
fn allow_groups_excludes_root_since_26_11() {
    for (release, expected) in [("26.05", "running n1"), ("26.11", "pending")] {
        let actual = predict_on_release(release, "AllowGroups=staff", "sudo salloc");
        assert_eq!(actual, expected, "{release}");
    }
}

#[test]
fn time_limit_is_checked_before_the_arbitrary_task_count() {
    let settings = "MaxTime=5\nEnforcePartLimits=ALL";
    for (minutes, expected) in [(5, "Task count"), (6, "time limit is invalid")] {
        let command = format!("salloc -m arbitrary -w n1,n2,n2 -n2 -t{minutes}");
        let actual = predict_on_release("26.05", settings, &command);
        assert!(actual.contains(expected), "{actual}");
    }
}

#[test]
fn overcommitted_whole_nodes_need_a_cpu_for_each_task_since_24_11() {
    for (release, task_count, expected) in [
        ("22.05", 5, "running n1"),
        ("24.11", 4, "running n1"),
        ("24.11", 5, "pending"),
    ] {
        let command = format!("salloc --exclusive --overcommit -N1 -n{task_count}");
        assert_eq!(predict_on_release(release, "", &command), expected);
    }
}

#[test]
fn default_cpus_per_gpu_apply_beside_max_memory_per_cpu() {
    let slurm_conf = "SelectTypeParameters=CR_Core_Memory\nDefMemPerNode=16000\n\
                      NodeName=n1 CoresPerSocket=8 RealMemory=64000 Gres=gpu:1\n\
                      PartitionName=p Nodes=n1 Default=YES DefCpuPerGPU=4 MaxMemPerCPU=8000";
    let gres_conf = "Name=gpu File=/dev/nvidia0";
    let cluster = Cluster::of_texts(slurm_conf, gres_conf, None, Release::default());
    let outcome = Scheduler::idle(&cluster).predict("salloc -N1 -n1 --gpus-per-node=1");
    assert_eq!(outcome.grants()[0].cpu_count, 4);
}

#[test]
fn invalid_constraint_is_reported_before_an_invalid_array() {
    let cluster = Cluster::of_texts("NodeName=n1 CPUs=4", "", None, Release::default());
    let outcome = Scheduler::idle(&cluster).predict("sbatch --array=3-1 -C missing");
    let expected = JobStatus::Rejected(SubmitError::InvalidFeature);
    assert_eq!(outcome.status, expected);
}

#[test]
fn waiting_interactive_job_is_tried_without_the_nodes_of_its_busy_partition() {
    let slurm_conf = "SelectType=select/cons_tres\nGresTypes=gpu\n\
                      SelectTypeParameters=CR_Core,ENFORCE_BINDING_GRES\n\
                      NodeName=n[1-3] Sockets=2 CoresPerSocket=2 Gres=gpu:2\n\
                      PartitionName=main Nodes=ALL Default=YES\n\
                      PartitionName=high Nodes=n1 PriorityTier=5";
    let gres_conf = "Name=gpu File=/dev/nvidia0 Cores=0-1\nName=gpu File=/dev/nvidia1 Cores=2-3";
    let cluster = Cluster::of_texts(slurm_conf, gres_conf, None, Release::V26_05);
    let mut scheduler = Scheduler::idle(&cluster);
    scheduler.submit("salloc -N2 --gres=gpu:1");
    // Slurm adds the free GPUs of n1 and n2, selects n2, and then fails to allocate them.
    for (partitions, expected) in [("main", "pending"), ("main,high", "running n3")] {
        let outcome = scheduler.predict(&format!("salloc -n1 --gpus=2 -p {partitions}"));
        assert_eq!(format_outcome(&outcome, &cluster), expected);
    }
}

#[test]
fn topology_exclusive_array_has_a_caveat_only_if_its_tasks_share_a_node() {
    let slurm_conf = "NodeName=n[1-2] CPUs=4";
    let cluster = Cluster::of_texts(slurm_conf, "", None, Release::default());
    for (cpu_count, expected_count) in [(1, 1), (4, 0)] {
        let command = format!("sbatch --array=1-2 --exclusive=topo -c{cpu_count}");
        let outcome = Scheduler::idle(&cluster).predict(&command);
        assert_eq!(outcome.unmodelled_conditions.len(), expected_count);
    }
}

#[test]
fn gres_that_need_more_nodes_than_tasks_are_rejected_since_26_05() {
    let slurm_conf =
        "SelectTypeParameters=CR_Core\nNodeName=n[1-4] Sockets=2 CoresPerSocket=8 Gres=gpu:2";
    for (release, expected) in [(Release::V24_11, "pending"), (Release::V26_05, "rejected")] {
        let cluster =
            Cluster::of_texts(slurm_conf, "Name=gpu File=/dev/nvidia[0-1]", None, release);
        let outcome =
            Scheduler::idle(&cluster).predict("sbatch -n2 -c2 --gpus=4 --gres=gpu:1 --wrap=a");
        assert_eq!(format_outcome(&outcome, &cluster), expected);
    }
}

#[test]
fn higher_tier_precedes_the_preference_of_a_batch_job() {
    let settings = "NodeName=n3 CPUs=4 Features=fast\nPartitionName=low Nodes=n3";
    for (program, expected) in [("sbatch --wrap=a", "running n2"), ("salloc", "running n3")] {
        let command = format!("{program} -p low,high --prefer=fast");
        assert_eq!(predict_on_two_partitions(settings, &command), expected);
    }
}
