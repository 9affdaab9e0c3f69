//! Which jobs share a node, a core or a GPU. See "Sharing" in `docs/placement.md`.

use gresmap_base::IdSet;
use gresmap_slurm::job::{Decision, NodeAllocation, NodeRejectionReason};
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::{Cluster, CoreIndex, Scheduler};
use gresmap_testing::build_seeded_config;
use proptest::prelude::*;
use proptest::sample::select;

const GRES_CONF: &str = "Name=gpu File=/dev/nvidia[0-1] Cores=0-7";

/// Two nodes of 8 cores and 2 GPUs, with `settings`. The first partition is the default.
fn build_release_cluster(release: &str, settings: &str, gres_conf: &str) -> Cluster {
    let slurm_conf = format!(
        "GresTypes=gpu,shard\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=1\n\
         NodeName=n[1-2] Sockets=2 CoresPerSocket=4 RealMemory=1000 Gres=gpu:2,shard:8\n\
         PartitionName=DEFAULT Nodes=ALL\n{settings}"
    );
    Cluster::of_texts(&slurm_conf, gres_conf, None, release.parse().unwrap())
}

fn build_cluster(settings: &str) -> Cluster {
    build_release_cluster("26.05", settings, GRES_CONF)
}

/// Formats the nodes and cores of a running job, as in `n1:0-3`, or else its status.
fn format_outcome(outcome: &JobOutcome, cluster: &Cluster) -> String {
    match &outcome.status {
        JobStatus::Running(allocations) => {
            let nodes: Vec<String> = allocations
                .iter()
                .map(|item| format!("{}:{}", cluster.node(item.node).name, item.cores))
                .collect();
            nodes.join(" ")
        }
        JobStatus::Rejected(error) => error.to_string(),
        status => status.name().to_owned(),
    }
}

/// Submits each command in turn, and compares its outcome with the text beside it.
#[track_caller]
fn assert_outcomes(cluster: &Cluster, jobs: &[(&str, &str)]) {
    let mut scheduler = Scheduler::idle(cluster);
    for &(command, expected) in jobs {
        let outcome = scheduler.submit(command);
        assert_eq!(format_outcome(&outcome, cluster), expected, "{command}");
        assert_eq!(outcome.unmodelled_options.len(), 0, "{command}");
    }
}

fn get_gres_text(scheduler: &mut Scheduler, command: &str) -> String {
    let outcome = scheduler.submit(command);
    match outcome.grants().first() {
        Some(allocation) => allocation.gres_text.clone(),
        None => outcome.status.name().to_owned(),
    }
}

#[test]
fn force_uses_idle_cores_first_and_then_each_row() {
    let cluster = build_cluster("PartitionName=p OverSubscribe=FORCE:2");
    let expected = ["n1:0-7", "n2:0-7", "n1:0-7", "n2:0-7", "pending"];
    assert_outcomes(&cluster, &expected.map(|outcome| ("-c8", outcome)));
}

#[test]
fn decisions_count_the_shared_cores_and_name_the_limit() {
    let cluster = build_cluster("PartitionName=p OverSubscribe=FORCE:2");
    let mut scheduler = Scheduler::idle(&cluster);
    scheduler.submit("-wn1 -c6");
    let expected = Decision::CoresOversubscribed {
        shared_core_count: 6,
        core_count: 8,
    };
    assert!(scheduler.submit("-wn1 -c8").decisions.contains(&expected));
    let expected = Decision::OversubscriptionExhausted { jobs_per_core: 2 };
    assert!(scheduler.submit("-wn1 -c4").decisions.contains(&expected));
}

#[test]
fn memory_and_gpus_are_not_oversubscribed() {
    assert_outcomes(
        &build_cluster("PartitionName=p OverSubscribe=FORCE"),
        &[
            ("-wn1 -c8 --mem=600 --gres=gpu:2", "n1:0-7"),
            ("-wn1 -c8 --mem=600", "pending"),
            ("-wn1 -c8 --gres=gpu:1", "pending"),
            ("-wn1 --exclusive", "pending"),
            ("-wn1 -c8", "n1:0-7"),
        ],
    );
}

#[test]
fn yes_shares_only_among_jobs_that_request_it() {
    let cluster = build_cluster("PartitionName=p OverSubscribe=YES");
    assert_outcomes(
        &cluster,
        &[
            ("-wn1 -c8 -s", "n1:0-7"),
            ("-wn1 -c8", "pending"),
            ("-wn1 -c8 -s", "n1:0-7"),
            ("-wn2", "n2:0"),
            ("-wn2 -s", "pending"),
        ],
    );
    let cluster = build_cluster("PartitionName=p");
    assert_outcomes(
        &cluster,
        &[("-wn1 -c8 -s", "n1:0-7"), ("-wn1 -s", "pending")],
    );
}

#[test]
fn unshared_job_avoids_the_nodes_of_another_sharing_partition() {
    let settings = "PartitionName=p\nPartitionName=shared OverSubscribe=YES";
    for (release, expected) in [("22.05", "pending"), ("26.05", "n2:1")] {
        assert_outcomes(
            &build_release_cluster(release, settings, GRES_CONF),
            &[
                ("-p shared -wn1 -s", "n1:0"),
                ("-wn1", "pending"),
                ("-p shared -wn2", "n2:0"),
                ("-wn2", expected),
            ],
        );
    }
}

#[test]
fn other_tiers_are_shared_before_the_own_tier() {
    let cluster = build_cluster(
        "PartitionName=p OverSubscribe=FORCE:1 PriorityTier=2\n\
         PartitionName=low OverSubscribe=FORCE:1 PriorityTier=1\n\
         PartitionName=high OverSubscribe=FORCE:1 PriorityTier=3",
    );
    assert_outcomes(
        &cluster,
        &[
            ("-p low -c8", "n1:0-7"),
            ("-p high -c8", "n2:0-7"),
            ("-c8", "n2:0-7"),
            ("-c8", "n1:0-7"),
            ("-c8", "pending"),
        ],
    );
}

#[test]
fn exclusive_job_shares_its_cores_only_under_force_with_several_rows() {
    for (value, expected) in [
        ("FORCE:2", "n1:0-7"),
        ("FORCE:1", "pending"),
        ("YES", "pending"),
    ] {
        let cluster = build_cluster(&format!("PartitionName=p OverSubscribe={value}"));
        assert_outcomes(
            &cluster,
            &[("-wn1 --exclusive", "n1:0-7"), ("-wn1 -c8 -s", expected)],
        );
    }
}

#[test]
fn rows_are_repacked_when_a_job_ends() {
    let cluster = build_cluster("PartitionName=p OverSubscribe=FORCE:2");
    let mut scheduler = Scheduler::idle(&cluster);
    let first = scheduler.submit("-wn1 -c8");
    scheduler.submit("-wn2 -c8");
    scheduler.submit("-wn1 -c8");
    assert_eq!(scheduler.predict("-N2 -c8").status.name(), "pending");
    // The other two jobs are now in different rows, and on different nodes.
    scheduler.release_allocations(first.grants());
    assert_eq!(scheduler.predict("-N2 -c8").status.name(), "running");
}

#[test]
fn user_exclusive_jobs_share_nodes_only_with_their_user() {
    for (settings, option) in [
        ("", "--exclusive=user"),
        ("ExclusiveUser=YES", ""),
        ("Exclusive=USER", ""),
    ] {
        let cluster = build_cluster(&format!("PartitionName=p {settings}\nPartitionName=other"));
        assert_outcomes(
            &cluster,
            &[
                (&format!("sudo -u alice salloc {option}"), "n1:0"),
                ("sudo -u alice salloc -p other", "n1:1"),
                ("sudo -u bob salloc -p other", "n2:0"),
                (&format!("sudo -u carol salloc {option}"), "pending"),
            ],
        );
    }
}

#[test]
fn exclusive_user_is_not_inherited_from_the_default_partition() {
    let cluster = build_cluster("PartitionName=DEFAULT ExclusiveUser=YES\nPartitionName=p");
    let jobs = [
        ("sudo -u alice salloc", "n1:0"),
        ("sudo -u bob salloc", "n1:1"),
    ];
    assert_outcomes(&cluster, &jobs);
}

#[test]
fn exclusive_key_overrides_oversubscribe() {
    for (settings, expected) in [
        ("OverSubscribe=EXCLUSIVE Exclusive=NO", "n1:0"),
        ("OverSubscribe=FORCE Exclusive=NODE", "n1:0-7"),
        ("Exclusive=TOPO", "n1:0-7"),
        ("ExclusiveTopo=YES", "n1:0-7"),
    ] {
        let cluster = build_cluster(&format!("PartitionName=p {settings}"));
        assert_outcomes(&cluster, &[("-n1", expected)]);
    }
}

#[test]
fn labelled_jobs_share_nodes_only_with_their_label() {
    let cluster = build_cluster("MCSPlugin=mcs/user\nPartitionName=p");
    let mut scheduler = Scheduler::idle(&cluster);
    scheduler.submit("sudo -u alice salloc --exclusive=mcs");
    let outcome = scheduler.predict("sudo -u alice salloc -wn1");
    assert!(outcome.decisions.iter().any(|decision| matches!(
        decision,
        Decision::NodesSkipped {
            reason: NodeRejectionReason::OtherLabel,
            ..
        }
    )));
    assert_outcomes(
        &build_cluster("MCSPlugin=mcs/user\nMCSParameters=enforced,select\nPartitionName=p"),
        &[
            ("sudo -u alice salloc", "n1:0"),
            ("sudo -u bob salloc", "n2:0"),
            ("sudo -u alice salloc", "n1:1"),
            (
                "sudo -u bob salloc --mcs-label=alice",
                "Invalid mcs_label specified",
            ),
        ],
    );
}

#[test]
fn partition_overrides_the_consumable_resource() {
    let partitions = "PartitionName=p SelectTypeParameters=CR_Socket";
    let cluster = build_cluster(partitions);
    let outcome = Scheduler::idle(&cluster).predict("--mem=500");
    assert_eq!(format_outcome(&outcome, &cluster), "n1:0-3");
    assert_eq!(outcome.grants()[0].memory_mb, 0);
    let cluster = build_cluster(&format!("SelectTypeParameters=CR_CPU\n{partitions}"));
    assert_outcomes(&cluster, &[("-n1", "n1:0")]);
}

#[test]
fn socket_partition_takes_the_rest_of_another_partitions_socket() {
    let cluster = build_cluster("PartitionName=p\nPartitionName=q SelectTypeParameters=CR_Socket");
    let mut scheduler = Scheduler::idle(&cluster);
    assert_eq!(format_outcome(&scheduler.submit("-wn1"), &cluster), "n1:0");
    let outcome = scheduler.submit("-wn1 -pq");
    assert_eq!(format_outcome(&outcome, &cluster), "n1:1-3");
    // The partition's first job since slurmctld started would get the other socket.
    assert_eq!(outcome.unmodelled_options.len(), 1);
}

#[test]
fn overcommit_reserves_one_task_per_node() {
    let cluster = build_cluster("PartitionName=p");
    let outcome = Scheduler::idle(&cluster).predict("srun -N2 -n40 --overcommit");
    assert_eq!(format_outcome(&outcome, &cluster), "n1:0 n2:0");
    let expected = Decision::CpusOvercommitted {
        cpu_count: 2,
        task_count: 40,
    };
    assert!(outcome.decisions.contains(&expected));
    let tasks = outcome.steps[0].tasks.as_ref().unwrap();
    assert_eq!(tasks.len(), 40);
    assert!(
        tasks
            .iter()
            .all(|task| task.cpu_ids == Some(IdSet::from_range(0..1)))
    );
}

#[test]
fn serial_jobs_are_packed_at_the_end() {
    let cluster =
        build_cluster("SchedulerParameters=pack_serial_at_end,bf_busy_nodes\nPartitionName=p");
    assert_outcomes(
        &cluster,
        &[("-n1", "n2:0"), ("-n1 -c2", "n1:0-1"), ("-n1", "n2:1")],
    );
}

#[test]
fn explicit_gres_is_allocated_only_on_request() {
    let gres_conf = format!("{GRES_CONF} Flags=explicit");
    let cluster = build_release_cluster("26.05", "PartitionName=p", &gres_conf);
    let mut scheduler = Scheduler::idle(&cluster);
    assert_eq!(get_gres_text(&mut scheduler, "--exclusive"), "");
    let text = get_gres_text(&mut scheduler, "--exclusive --gres=gpu:1");
    assert_eq!(text, "gpu:1(IDX:0)");
}

#[test]
fn exclusive_job_gets_memory_for_the_explicit_gpus_that_it_lacks() {
    let slurm_conf = "SelectTypeParameters=CR_Core_Memory\n\
                      NodeName=n1 Sockets=1 CoresPerSocket=8 RealMemory=9000 Gres=gpu:2";
    let gres_conf = format!("{GRES_CONF} Flags=explicit");
    let cluster = Cluster::of_texts(slurm_conf, &gres_conf, None, "26.05".parse().unwrap());
    let outcome = Scheduler::idle(&cluster).predict("--exclusive --gres=gpu:1 --mem-per-gpu=1000");
    assert_eq!(outcome.grants()[0].memory_mb, 2000);
}

#[test]
fn no_consume_gpu_goes_to_one_job_until_a_restart() {
    for (release, expected) in [("22.05", "gpu:0(IDX:1)"), ("26.05", "pending")] {
        let slurm_conf = "NodeName=n1 Sockets=1 CoresPerSocket=8 Gres=gpu:no_consume:2";
        let cluster = Cluster::of_texts(slurm_conf, GRES_CONF, None, release.parse().unwrap());
        let mut scheduler = Scheduler::idle(&cluster);
        let first = scheduler.submit("salloc --gres=gpu:1");
        assert_eq!(first.grants()[0].gres_text, "gpu:0(IDX:0)");
        assert!(first.decisions.contains(&Decision::DevicesNeverReleased));
        scheduler.release_allocations(first.grants());
        assert_eq!(get_gres_text(&mut scheduler, "--gres=gpu:2"), expected);
        scheduler.restart_controller();
        assert_eq!(
            get_gres_text(&mut scheduler, "--gres=gpu:1"),
            "gpu:0(IDX:0)"
        );
    }
}

#[test]
fn shares_follow_the_sharing_flags() {
    let per_task = "-N1 -n2 --tres-per-task=gres/shard:1";
    let one_task = format!("{per_task} --gres-flags=one-task-per-sharing");
    let multiple_tasks = format!("{per_task} --gres-flags=multiple-tasks-per-sharing");
    let spreading = "MULTIPLE_SHARING_GRES_PJ";
    let one_task_default = "MULTIPLE_SHARING_GRES_PJ,ONE_TASK_PER_SHARING_GRES";
    for (flags, command, expected) in [
        ("CR_Pack_Nodes", "--gres=shard:6", "pending"),
        ("CR_Pack_Nodes", "--gres=shard:1 --exclusive", "pending"),
        ("CR_Pack_Nodes", &one_task, "rejected"),
        (spreading, "--gres=shard:6", "shard:6(4/4,2/4)"),
        (spreading, "--gres=shard:1 --exclusive", "shard:8(4/4,4/4)"),
        (spreading, per_task, "shard:2(2/4,0/4)"),
        (spreading, &one_task, "shard:2(1/4,1/4)"),
        (
            spreading,
            "--gres=shard:1 --gres-flags=one-task-per-sharing",
            "rejected",
        ),
        (one_task_default, per_task, "shard:2(1/4,1/4)"),
        (one_task_default, &multiple_tasks, "shard:2(2/4,0/4)"),
    ] {
        let cluster = build_cluster(&format!(
            "SelectTypeParameters=CR_Core,{flags}\nPartitionName=p"
        ));
        let text = get_gres_text(&mut Scheduler::idle(&cluster), command);
        assert_eq!(text, expected, "{flags}: {command}");
    }
}

#[test]
fn second_job_shares_the_gpu_that_the_flags_select() {
    for (parameter, flag, expected) in [
        ("CR_Pack_Nodes", "all_sharing", "shard:1(1/4,0/4)"),
        ("LL_SHARED_GRES", "all_sharing", "shard:1(0/4,1/4)"),
        ("LL_SHARED_GRES", "one_sharing", "shard:1(1/4,0/4)"),
    ] {
        let settings = format!("SelectTypeParameters=CR_Core,{parameter}\nPartitionName=p");
        let gres_conf = format!("{GRES_CONF}\nName=shard Count=8 Flags={flag}");
        let cluster = build_release_cluster("26.05", &settings, &gres_conf);
        let mut scheduler = Scheduler::idle(&cluster);
        scheduler.submit("-wn1 --gres=shard:1");
        assert_eq!(
            get_gres_text(&mut scheduler, "-wn1 --gres=shard:1"),
            expected
        );
    }
}

#[test]
fn one_node_without_one_sharing_turns_it_off_everywhere() {
    let gres_conf = format!(
        "{GRES_CONF}\nNodeName=n1 Name=shard Count=8 Flags=one_sharing\nNodeName=n2 Name=shard Count=8"
    );
    let cluster = build_release_cluster("26.05", "PartitionName=p", &gres_conf);
    let mut scheduler = Scheduler::idle(&cluster);
    scheduler.submit("-wn1 --gres=shard:4");
    let text = get_gres_text(&mut scheduler, "-wn1 --gres=shard:1");
    assert_eq!(text, "shard:1(0/4,1/4)");
}

#[test]
fn one_task_per_gpu_is_pending_on_a_node_that_shares_only_one() {
    let settings = "SelectTypeParameters=CR_Core,MULTIPLE_SHARING_GRES_PJ\nPartitionName=p";
    let gres_conf = format!("{GRES_CONF}\nName=shard Count=8 Flags=one_sharing");
    let command = "-N1 -n2 --tres-per-task=gres/shard:1 --gres-flags=one-task-per-sharing";
    let cluster = build_release_cluster("26.05", settings, &gres_conf);
    assert_outcomes(
        &cluster,
        &[("--gres=shard:1", "n1:0"), (command, "pending")],
    );
}

#[test]
fn memory_limit_raises_the_cpus_of_a_job_without_a_task_count() {
    let cluster = build_cluster("PartitionName=p MaxMemPerCPU=100");
    assert_outcomes(
        &cluster,
        &[("-c2 --mem=300", "n1:0-2"), ("-O --mem=300 -wn2", "n2:0-2")],
    );
    let cluster = build_cluster("PartitionName=p MaxMemPerCPU=100 DefCpuPerGPU=4");
    assert_outcomes(&cluster, &[("--gres=gpu:2 --mem=200", "n1:0-7")]);
}

#[test]
fn step_cannot_get_memory_in_a_partition_that_allocates_none() {
    let cluster = build_cluster("PartitionName=p SelectTypeParameters=CR_Core");
    assert_outcomes(
        &cluster,
        &[
            ("srun --mem-per-cpu=10", "step-failed"),
            ("srun -n1", "n1:0"),
        ],
    );
}

#[test]
fn exact_overcommitted_step_gets_the_cpus_that_the_release_learns() {
    for (release, expected) in [("22.05", 2), ("26.05", 4)] {
        let slurm_conf = "NodeName=n1 Sockets=2 CoresPerSocket=8";
        let cluster = Cluster::of_texts(slurm_conf, "", None, release.parse().unwrap());
        let outcome = Scheduler::idle(&cluster).predict("srun -N1 -n2 -c4 --exclusive -O");
        let tasks = outcome.steps[0].tasks.as_ref().unwrap();
        assert_eq!(
            tasks[0].cpu_ids.as_ref().unwrap().len(),
            expected,
            "{release}"
        );
    }
}

#[test]
fn exclusive_overcommitted_step_without_a_task_count_gets_one_core() {
    let cluster = Cluster::of_texts("NodeName=n1 CPUs=8", "", None, "26.05".parse().unwrap());
    let outcome = Scheduler::idle(&cluster).predict("srun --exclusive -O");
    let tasks = outcome.steps[0].tasks.as_ref().unwrap();
    assert_eq!(tasks[0].cpu_ids, Some(IdSet::from_range(0..1)));
}

#[test]
fn sharing_options_follow_the_release() {
    let conflict = "--exclusive and --oversubscribe options are mutually exclusive";
    let invalid = "Invalid --exclusive specification";
    for (release, command, expected) in [
        ("22.05", "--exclusive -s", "n1:0"),
        ("24.11", "--exclusive -s", conflict),
        ("22.05", "--exclusive=topo", invalid),
        ("24.11", "--exclusive=allocation", invalid),
        ("26.05", "--exclusive=allocation", "n1:0-7"),
        ("26.05", "--exclusive=node", invalid),
    ] {
        let cluster = build_release_cluster(release, "PartitionName=p", GRES_CONF);
        assert_outcomes(&cluster, &[(command, expected)]);
    }
}

/// Checks that the usage has exactly the cores of `jobs`, within each partition's jobs per core.
fn check_usage(
    scheduler: &Scheduler,
    cluster: &Cluster,
    jobs: &[Vec<NodeAllocation>],
) -> Result<(), TestCaseError> {
    for node in cluster.slurm_conf.node_ids() {
        let usage = scheduler.node_usage(node);
        let mut core_count = 0;
        for core in (0..8).map(CoreIndex) {
            let holders: Vec<&NodeAllocation> = (jobs.iter().flatten())
                .filter(|allocation| allocation.node == node && allocation.cores.contains(core))
                .collect();
            prop_assert_eq!(usage.is_core_in_use(core), !holders.is_empty());
            core_count += u64::from(!holders.is_empty());
            prop_assert!(holders.len() < 2 || holders.iter().all(|job| job.sharing.shares_cores));
            for partition in &cluster.slurm_conf.partitions {
                let own_jobs = holders
                    .iter()
                    .filter(|job| job.partition_index == partition.index);
                let limit = partition.sharing.oversubscription.jobs_per_core();
                prop_assert!(own_jobs.count() <= limit as usize);
            }
        }
        prop_assert_eq!(usage.allocated_cpu_count(cluster.node(node)), core_count);
    }
    Ok(())
}

fn generate_command() -> impl Strategy<Value = String> {
    let options = [
        "",
        "",
        "-s",
        "-s",
        "--exclusive",
        "--exclusive=user",
        "-O",
        "--gres=gpu:1",
    ];
    let partitions = select(["p", "p", "q"].to_vec());
    (1..3, 1..9, partitions, select(options.to_vec())).prop_map(
        |(node_count, cpu_count, partition, option)| {
            format!("-N{node_count} -c{cpu_count} -p {partition} {option}")
        },
    )
}

proptest! {
    #![proptest_config(build_seeded_config(300))]

    #[test]
    fn usage_matches_the_jobs_that_share_cores(
        values in prop::array::uniform2(select(["NO", "YES:2", "FORCE:1", "FORCE:2", "FORCE:3"].to_vec())),
        tier in 0..3,
        events in prop::collection::vec((generate_command(), 0..30_usize), 1..20),
    ) {
        let cluster = build_cluster(&format!(
            "PartitionName=p OverSubscribe={}\nPartitionName=q OverSubscribe={} PriorityTier={tier}",
            values[0], values[1]
        ));
        let mut scheduler = Scheduler::idle(&cluster);
        let mut jobs = Vec::new();
        for (command, cancelled_index) in events {
            jobs.push(scheduler.submit(&command).grants().to_vec());
            if cancelled_index < jobs.len() {
                scheduler.release_allocations(&jobs.remove(cancelled_index));
            }
            check_usage(&scheduler, &cluster, &jobs)?;
        }
        for allocations in &jobs {
            scheduler.release_allocations(allocations);
        }
        let idle_scheduler = Scheduler::idle(&cluster);
        for node in cluster.slurm_conf.node_ids() {
            prop_assert_eq!(scheduler.node_usage(node), idle_scheduler.node_usage(node));
        }
    }
}

#[test]
fn explicit_flag_of_one_node_applies_to_the_requests_on_all() {
    let gres_conf = "NodeName=n1 Name=gpu File=/dev/nvidia[0-1]\n\
                     NodeName=n2 Name=gpu File=/dev/nvidia[0-1] Flags=explicit";
    let slurm_conf = "GresTypes=gpu\nNodeName=n[1-2] CoresPerSocket=4 Gres=gpu:2";
    let cluster = Cluster::of_texts(slurm_conf, gres_conf, None, "24.11".parse().unwrap());
    for (command, expected) in [
        ("--exclusive -w n1 --gres=gpu:1", "gpu:1(IDX:0)"),
        ("--exclusive -w n1", "gpu:2(IDX:0-1)"),
    ] {
        let gres_text = get_gres_text(&mut Scheduler::idle(&cluster), command);
        assert_eq!(gres_text, expected, "{command}");
    }
}

#[test]
fn explicit_flag_of_another_node_limits_only_a_request_with_the_type() {
    let gres_conf = "NodeName=n1 Name=gpu Type=t4 File=/dev/nvidia[0-1]\n\
                     NodeName=n2 Name=gpu Type=t4 File=/dev/nvidia[0-1] Flags=explicit";
    let slurm_conf = "GresTypes=gpu\nNodeName=n[1-2] CoresPerSocket=4 Gres=gpu:t4:2";
    let cluster = Cluster::of_texts(slurm_conf, gres_conf, None, "24.11".parse().unwrap());
    for (command, expected) in [
        ("--exclusive -w n1 --gres=gpu:1", "gpu:t4:2(IDX:0-1)"),
        ("--exclusive -w n1 --gres=gpu:t4:1", "gpu:t4:1(IDX:0)"),
        ("--exclusive -w n2 --gres=gpu:1", "gpu:t4:1(IDX:0)"),
    ] {
        let gres_text = get_gres_text(&mut Scheduler::idle(&cluster), command);
        assert_eq!(gres_text, expected, "{command}");
    }
}

#[test]
fn thread_count_of_a_later_whole_node_scales_the_memory_of_an_earlier_one() {
    let slurm_conf = "SelectTypeParameters=CR_Core_Memory\n\
                      NodeName=a1,c1 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=9000\n\
                      NodeName=b1 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=9000";
    let cluster = Cluster::of_texts(slurm_conf, "", None, "26.05".parse().unwrap());
    for (nodes, expected) in [
        ("a1,b1", [800, 400]),
        ("b1,c1", [800, 400]),
        ("a1,c1", [400, 400]),
    ] {
        let command = format!("--exclusive --threads-per-core=1 --mem-per-cpu=100 -w {nodes}");
        let outcome = Scheduler::idle(&cluster).predict(&command);
        let actual: Vec<u64> = outcome.grants().iter().map(|node| node.memory_mb).collect();
        assert_eq!(actual, expected, "{nodes}");
    }
}

#[test]
fn exclusive_variable_overrides_an_oversubscribe_directive() {
    let cluster = build_cluster("PartitionName=p OverSubscribe=YES:2");
    let command = "SBATCH_EXCLUSIVE='' sbatch <<EOF\n#!/bin/sh\n#SBATCH --oversubscribe\ntrue\nEOF";
    assert_outcomes(&cluster, &[(command, "n1:0-7")]);
}
