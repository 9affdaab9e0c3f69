//! Tests of concurrent steps, inherited options, job arrays and heterogeneous jobs.

use gresmap_slurm::job::PendingReason;
use gresmap_slurm::request::{SubmitError, attach_script};
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::step::{StepBlocker, StepStart};
use gresmap_slurm::{Cluster, Release, Scheduler};
use itertools::Itertools;

const SLURM_CONF: &str = "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\n\
    DefMemPerCPU=100\nGresTypes=gpu\nTaskPlugin=task/affinity\nMaxArraySize=100\n\
    NodeName=n[1-2] Sockets=1 CoresPerSocket=8 RealMemory=8000 Gres=gpu:4\n";

fn build_cluster(settings: &str) -> Cluster {
    let slurm_conf = format!("{SLURM_CONF}{settings}");
    Cluster::of_texts(
        &slurm_conf,
        "Name=gpu File=/dev/nvidia[0-3]",
        None,
        Release::V26_05,
    )
}

fn predict(request: &str) -> JobOutcome {
    Scheduler::idle(&build_cluster("")).predict(request)
}

fn predict_script(directives: &str, body: &str) -> JobOutcome {
    predict(&format!("#!/bin/bash\n#SBATCH {directives}\n{body}"))
}

/// Formats each step as `NODE:GPUS` for each task, or as what it waits for.
fn format_steps(outcome: &JobOutcome) -> Vec<String> {
    let cluster = build_cluster("");
    let steps = outcome
        .steps
        .iter()
        .map(|step| match (step.start, &step.tasks) {
            (_, Err(error)) => error.to_string(),
            (StepStart::Waits(blocker), _) => format!("{blocker:?}"),
            (_, Ok(tasks)) => tasks
                .iter()
                .map(|task| {
                    format!(
                        "{}:{}",
                        cluster.node(task.node_index).name,
                        task.unconstrained_devices.gpus
                    )
                })
                .join(" "),
        });
    steps.collect()
}

#[test]
fn background_steps_get_different_gpus_until_none_is_free() {
    for body in [
        "for i in 1 2 3; do\n srun --exact -n1 --gpus=1 ./a $i &\ndone\nwait",
        "for i in $(seq 2 $SLURM_NTASKS); do srun --exact -n1 --gpus=1 ./a & done; wait",
        "run() { srun --exact -n1 --gpus=$1 ./a; }\nfor ((i=0; i<3; i++)); do run 1 & done",
    ] {
        let outcome = predict_script("-N1 -n4 -c2 --gpus=2", body);
        assert_eq!(format_steps(&outcome), ["n1:0", "n1:1", "Gres"], "{body}");
        assert_eq!(outcome.unmodelled_options, [""; 0]);
    }
}

#[test]
fn step_waits_for_what_an_earlier_step_inherits() {
    for (directives, options, expected) in [
        ("", "--gres=gpu:1", "Cpus"),
        ("--mem=1G", "--exact --gres=gpu:1", "Memory"),
        ("", "--exact", "Gres"),
        ("--mem=1G", "--overlap", "n1:0-1"),
        ("--mem=1G", "--exact --gres=gpu:1 --mem=500", "n1:1"),
    ] {
        let body = format!("srun -n1 {options} ./a &\n").repeat(2);
        let outcome = predict_script(&format!("-N1 -n2 --gres=gpu:2 {directives}"), &body);
        assert_eq!(format_steps(&outcome)[1], expected, "{options}");
    }
}

#[test]
fn wait_frees_the_resources_and_a_subshell_runs_in_order() {
    let step = "srun -n1 --exact --gres=gpu:1 ./a";
    let body = format!("({step}; {step}) &\nwait\n{step}\n{step}");
    let outcome = predict_script("-N1 -n2 --gres=gpu:2", &body);
    let starts: Vec<StepStart> = outcome.steps.iter().map(|step| step.start).collect();
    assert_eq!(starts[1], StepStart::Waits(StepBlocker::PreviousCommand));
    assert_eq!(format_steps(&outcome)[2], "n1:0");
    assert_eq!(starts[3], StepStart::Repeats { step_index: 2 });
}

#[test]
fn steps_spread_over_nodes_or_name_them() {
    let list_steps = |body| format_steps(&predict_script("-N2 -n4 --gres=gpu:1", body));
    assert_eq!(
        list_steps("srun -n1 --overlap a &\nsrun -n1 --overlap a &"),
        ["n1:0", "n2:0"]
    );
    assert_eq!(list_steps("srun -n1 -r1 a"), ["n2:0"]);
    let body =
        "nodes=($(scontrol show hostnames \"$SLURM_JOB_NODELIST\"))\nsrun -n1 -w \"${nodes[1]}\" a";
    assert_eq!(list_steps(body), ["n2:0"]);
}

#[test]
fn break_and_continue_skip_steps() {
    for (body, expected_count) in [
        ("srun a; break", 1),
        ("continue; srun a", 0),
        ("srun a; continue; srun b", 3),
    ] {
        let outcome = predict_script("-n2", &format!("for i in 1 2 3; do {body}; done"));
        assert_eq!(outcome.steps.len(), expected_count, "{body}");
    }
}

#[test]
fn misspelled_or_joined_directive_has_a_note() {
    for directives in ["-n1\n#SBTACH --gres=gpu:2", "-n1 #SBATCH --gres=gpu:2"] {
        assert_eq!(
            predict_script(directives, "").notes.len(),
            1,
            "{directives}"
        );
    }
}

#[test]
fn file_of_node_names_has_a_caveat() {
    assert_eq!(
        predict("salloc -w ./hosts").unmodelled_options,
        ["--nodelist=./hosts"]
    );
}

#[test]
fn step_is_limited_by_max_tasks_per_node() {
    let cluster = build_cluster("MaxTasksPerNode=2\n");
    let get_status = |command| Scheduler::idle(&cluster).predict(command).status.name();
    assert_eq!(get_status("srun -N1 -n2"), "running");
    assert_eq!(get_status("srun -N1 -n3"), "step-failed");
}

#[test]
fn unknown_number_of_background_steps_has_a_caveat() {
    for body in [
        "for f in *.dat; do srun -n1 a $f & done",
        "while read f; do srun -n1 a & done < list",
        "parallel srun -n1 a ::: 1 2",
        "out=$(srun -n1 a)",
        "bash <<EOF\nsrun -n1 a\nEOF",
        "srun -n1 --exact a &\nwait -n\nsrun -n1 --exact a",
        "if true; then export SLURM_CPU_BIND=none; fi\nsrun a",
    ] {
        assert_eq!(
            predict_script("-n2", body).unmodelled_options.len(),
            1,
            "{body}"
        );
    }
    assert_eq!(
        predict_script("-n2", "for f in *.dat; do srun a $f; done").unmodelled_options,
        [""; 0]
    );
}

#[test]
fn step_reads_exported_variables_only() {
    for (directives, preamble, expected) in [
        (
            "--gpus=2",
            "export SLURM_GPU_BIND=map_gpu:1,0\n",
            "n1:1 n1:0",
        ),
        ("--gpus=2", "SLURM_GPU_BIND=map_gpu:1,0 ", "n1:1 n1:0"),
        ("--gpus=2", "SLURM_GPU_BIND=map_gpu:1,0\n", "n1:0-1 n1:0-1"),
        ("--gpus=2", "SLURM_NTASKS=1\n", "n1:0-1"),
        ("--gpus=2", "unset SLURM_NTASKS SLURM_NPROCS\n", "n1:0-1"),
        (
            "--gpus-per-task=1",
            "export SLURM_GPU_BIND=none\n",
            "n1:0 n1:1",
        ),
    ] {
        let outcome = predict_script(
            &format!("-N1 -n2 {directives}"),
            &format!("{preamble}srun a"),
        );
        assert_eq!(format_steps(&outcome), [expected], "{preamble}");
    }
}

#[test]
fn script_gets_its_arguments_and_the_submitting_environment() {
    let script = "#!/bin/sh\n#SBATCH -N1 -n4 --gpus=2\nsrun -n $(($1 + ${M:-1})) a";
    let outcome = predict(&attach_script(
        "SLURM_GPU_BIND=map_gpu:1 sbatch job.sh 1",
        script,
    ));
    assert_eq!(format_steps(&outcome), ["n1:1 n1:1"]);
}

#[test]
fn array_runs_as_many_tasks_as_fit_or_as_its_limit_allows() {
    for (array, expected_indexes, expected_reason) in [
        ("0-9", vec![0, 1, 2, 3], Some(PendingReason::Resources)),
        ("1-9:4,20%3", vec![1, 5, 9], None),
        ("7", vec![7], None),
    ] {
        let array = predict(&format!("sbatch --gres=gpu:2 --array={array}"))
            .array
            .unwrap();
        let indexes: Vec<u32> = array.running_tasks.iter().map(|task| task.index).collect();
        assert_eq!(
            (indexes, array.pending_reason),
            (expected_indexes, expected_reason)
        );
    }
    for array in ["100", "3-1", "1-5:0", "x"] {
        let status = predict(&format!("sbatch --array={array}")).status;
        assert_eq!(status, JobStatus::Rejected(SubmitError::InvalidArray));
    }
}

#[test]
fn every_running_task_and_component_holds_resources() {
    let cluster = build_cluster("");
    for request in [
        "sbatch --gres=gpu:4 --array=1-2",
        "salloc --gres=gpu:4 : --gres=gpu:4",
    ] {
        let mut scheduler = Scheduler::idle(&cluster);
        scheduler.submit(request);
        assert_eq!(scheduler.predict("--gres=gpu:1").status.name(), "pending");
    }
}

#[test]
fn components_get_nodes_and_steps_of_their_own() {
    let body = "#SBATCH hetjob\n#SBATCH -n2 --gpus-per-task=1\nsrun a : b\nsrun --het-group=2 c";
    let outcome = predict_script("-n1", body);
    assert_eq!(format_steps(&outcome)[0], "n1:");
    assert!(format_steps(&outcome)[1].contains("het group value of 2"));
    assert_eq!(format_steps(&outcome.later_components[0]), ["n2:0 n2:1"]);
}

#[test]
fn heterogeneous_job_starts_whole_or_not_at_all() {
    let never = JobStatus::Pending(PendingReason::NeverSchedulable);
    assert_eq!(predict("salloc -n1 : -n1 : -n1").status, never);
    assert_eq!(
        predict("salloc -n1 : --gres=gpu:5").status.name(),
        "rejected"
    );
    let cluster = build_cluster("SchedulerType=sched/builtin");
    let status = Scheduler::idle(&cluster).predict("salloc -n1 : -n1").status;
    assert_eq!(status, JobStatus::Rejected(SubmitError::BackfillRequired));
}

#[test]
fn component_reaches_a_lower_tier_only_before_the_next_component() {
    let cluster = build_cluster(
        "NodeName=c1 CPUs=2 RealMemory=900\nPartitionName=all Nodes=ALL Default=YES\n\
         PartitionName=high Nodes=c1 PriorityTier=9 MaxTime=10",
    );
    for (components, expected) in [
        ("-p all,high -G1 : -n1", "running"),
        ("-n1 : -p all,high -G1", "pending"),
        ("-p all,high -G1 : -p all,high -n1", "pending"),
        ("-t11 -n1 : -p all,high -G1", "running"),
    ] {
        let outcome = Scheduler::idle(&cluster).predict(&format!("salloc {components}"));
        assert_eq!(outcome.status.name(), expected, "{components}");
    }
}

#[test]
fn only_the_first_task_of_an_exclusive_array_needs_cpus_for_every_gpu() {
    let cluster = build_cluster("NodeName=big CPUs=16 RealMemory=8000 Gres=gpu:4");
    let request = "sbatch --exclusive -G1 --cpus-per-gpu=4 --wrap=a";
    let mut scheduler = Scheduler::idle(&cluster);
    let array = scheduler.predict(&format!("{request} --array=0-3")).array;
    assert_eq!(array.unwrap().running_tasks.len(), 3);
    assert_eq!(scheduler.submit(request).status.name(), "running");
    assert_eq!(scheduler.submit(request).status.name(), "pending");
}

/// Returns the steps of each component of a script, on `release` and with `settings`.
fn list_release_steps(release: Release, settings: &str, script: &str) -> Vec<String> {
    let slurm_conf = format!("{SLURM_CONF}{settings}");
    let cluster = Cluster::of_texts(&slurm_conf, "Name=gpu File=/dev/nvidia[0-3]", None, release);
    let outcome = Scheduler::idle(&cluster).predict(&format!("#!/bin/bash\n#SBATCH {script}"));
    let mut steps = format_steps(&outcome);
    steps.extend(outcome.later_components.iter().flat_map(format_steps));
    steps
}

#[test]
fn later_component_inherits_cpus_per_task_from_25_05() {
    let script = "-n1 -c4\n#SBATCH hetjob\n#SBATCH -n1\nsrun --het-group=1 a";
    assert_eq!(list_release_steps(Release::V24_11, "", script), ["n2:"]);
    assert_eq!(
        list_release_steps(Release::V25_05, "", script),
        ["Requested nodes are busy"]
    );
}

#[test]
fn step_inherits_overcommit() {
    let outcome = predict_script("-N1 -n3 --overcommit", "srun a");
    assert_eq!(format_steps(&outcome), ["n1: n1: n1:"]);
}

#[test]
fn step_option_overrides_conflicting_cpu_variables() {
    let outcome = predict_script(
        "-n1 -c4",
        "export SLURM_CPUS_PER_TASK=2\nsrun a\nsrun -c1 a",
    );
    let steps = format_steps(&outcome);
    assert!(steps[0].contains("two different environment variables"));
    assert_eq!(steps[1], "n1:");
}

#[test]
fn inherited_cpus_per_gpu_overrides_gres_none_and_conflicts_with_task_cpus() {
    let outcome = predict_script("-n1 --gres=gpu:2 --cpus-per-gpu=2", "srun --gres=none a");
    assert_eq!(format_steps(&outcome), ["n1:0-1"]);
    let outcome = predict_script("-n1 --gpus-per-task=1 --cpus-per-gpu=2", "srun -c1 a");
    assert!(format_steps(&outcome)[0].contains("mutually exclusive"));
}

#[test]
fn step_skips_nodes_with_too_little_memory() {
    let outcome = predict_script("-N2 -n9", &"srun -N1 -n1 --mem=500 a\n".repeat(2));
    assert_eq!(format_steps(&outcome), ["n1:", "n1:"]);
}

#[test]
fn step_without_enough_memory_is_retried_from_25_05() {
    let script = "-n1\nsrun --mem=1G a";
    assert!(list_release_steps(Release::V24_11, "", script)[0].starts_with("Memory required"));
    assert_eq!(
        list_release_steps(Release::V25_05, "", script),
        ["Requested nodes are busy"]
    );
}

#[test]
fn step_on_all_nodes_resets_the_search_before_26_05() {
    let script = "-N2 -n2\nsrun -N1 -n1 a\nsrun a\nsrun -N1 -n1 -c1 a";
    assert_eq!(list_release_steps(Release::V24_11, "", script)[2], "n1:");
    assert_eq!(list_release_steps(Release::V26_05, "", script)[2], "n2:");
}

#[test]
fn task_has_the_gpus_of_its_script() {
    let body = "#SBATCH hetjob\n#SBATCH -n1\nsrun --het-group=1 a";
    let outcome = predict_script("--gres=gpu:2", body);
    let tasks = outcome.later_components[0].steps[0].tasks.as_ref().unwrap();
    let script_gpus = tasks[0].script_gpus.as_ref().unwrap();
    assert_eq!(script_gpus.unconstrained_devices.cuda_indexes, [0, 1]);
}

#[test]
fn background_steps_in_an_endless_loop_have_a_caveat() {
    let outcome = predict_script("-n2", "for ((;;)); do srun --exact -n1 ./a & done");
    assert!(!outcome.unmodelled_options.is_empty());
}

#[test]
fn accel_bind_beside_another_gpu_binding_withholds_the_tasks() {
    for (binding, is_unknown) in [("", false), ("--gpu-bind=closest", true)] {
        let outcome = predict(&format!(
            "srun -N1 -n2 --gres=gpu:2 --accel-bind=g {binding}"
        ));
        assert_eq!(outcome.steps[0].has_unknown_tasks, is_unknown, "{binding}");
    }
}

#[test]
fn overcommitted_step_with_cpus_per_gpu_is_exact() {
    let step = "srun -n1 --overcommit --gpus=1 --cpus-per-gpu=2 ./a &";
    let outcome = predict_script("-N1 -n8 --gpus=2", &format!("{step}\n{step}\nwait"));
    assert_eq!(format_steps(&outcome), ["n1:0", "n1:1"]);
}

#[test]
fn step_of_an_arbitrary_job_needs_its_own_task_count_or_node_list() {
    let body = "srun a\nsrun -n2 a\nsrun -w n1,n1 a\nsrun -m block a\nsrun -N1 -n2 a";
    assert_eq!(
        format_steps(&predict_script("-m arbitrary -w n1,n1", body)),
        [
            "invalid number of tasks (-n 0)",
            "n1: n1:",
            "n1: n1:",
            "n1: n1:",
            "--nodes is incompatible with --distribution=arbitrary"
        ]
    );
}

/// Predicts a batch `script` on `nodes` with `select_parameters`.
fn predict_on_nodes(
    release: Release,
    select_parameters: &str,
    nodes: &str,
    script: &str,
) -> JobOutcome {
    let slurm_conf = format!(
        "SelectType=select/cons_tres\nSelectTypeParameters={select_parameters}\n\
         DefMemPerCPU=100\nTaskPlugin=task/affinity\nNodeName=DEFAULT RealMemory=8000 Sockets=1\n{nodes}"
    );
    let cluster = Cluster::of_texts(&slurm_conf, "", None, release);
    Scheduler::idle(&cluster).predict(&format!("#!/bin/bash\n#SBATCH {script}"))
}

#[test]
fn search_continues_after_the_last_small_node_since_26_05() {
    let nodes = "NodeName=n1 CoresPerSocket=2\nNodeName=n2 CoresPerSocket=6";
    let script = "-n4 -c2\nsrun a\nsrun -N1 -n1 a";
    for (release, expected) in [(Release::V24_11, "n1:"), (Release::V26_05, "n2:")] {
        let outcome = predict_on_nodes(release, "CR_Core_Memory", nodes, script);
        assert_eq!(format_steps(&outcome), ["n1: n2: n2: n2:", expected]);
    }
}

#[test]
fn packed_step_does_not_count_idle_threads() {
    let nodes = "NodeName=n[1-2] CoresPerSocket=4 ThreadsPerCore=2";
    let script = "-N2 --ntasks-per-node=2 --hint=nomultithread\nsrun a";
    let outcome = predict_on_nodes(
        Release::V24_11,
        "CR_Core_Memory,CR_Pack_Nodes",
        nodes,
        script,
    );
    assert_eq!(format_steps(&outcome), ["n1: n1: n2: n2:"]);
}

#[test]
fn overlapping_step_keeps_its_cpus_where_cpus_counts_cores() {
    let nodes = "NodeName=n1 CPUs=4 CoresPerSocket=4 ThreadsPerCore=2";
    let script = "-n1 -c2 --threads-per-core=1\nsrun --overlap a";
    let outcome = predict_on_nodes(Release::V26_11, "CR_Core_Memory", nodes, script);
    assert_eq!(format_steps(&outcome), ["n1:"]);
}

#[test]
fn sharing_flag_discounts_threads_under_cr_cpu_up_to_25_05() {
    let nodes = "NodeName=n1 CoresPerSocket=8 ThreadsPerCore=2";
    let script = "-N1 -n1 -c4 --threads-per-core=1\nsrun --mem=1 a";
    let with_flag = "CR_CPU_Memory,MULTIPLE_SHARING_GRES_PJ";
    let predict = |release, parameters| predict_on_nodes(release, parameters, nodes, script);
    let discounted = predict(Release::V24_11, with_flag);
    assert_eq!(discounted.grants()[0].memory_mb, 200);
    assert_eq!(discounted.steps[0].tasks, Err(SubmitError::TooManyCpus));
    let without_flag = predict(Release::V24_11, "CR_CPU_Memory");
    assert_eq!(without_flag.grants()[0].memory_mb, 400);
    assert_eq!(format_steps(&without_flag), ["n1:"]);
    assert_eq!(
        predict(Release::V25_11, with_flag).grants()[0].memory_mb,
        400
    );
}

#[test]
fn later_component_inherits_gres_per_task() {
    let script = "-n1 --tres-per-task=gres/gpu:1\n#SBATCH hetjob\n#SBATCH -n2 --gres=gpu:2\n\
                  srun --het-group=1 a";
    assert_eq!(
        list_release_steps(Release::V26_05, "", script),
        ["n2:0 n2:1"]
    );
}

#[test]
fn steps_share_memory_that_only_their_partition_tracks() {
    let settings = "SelectTypeParameters=CR_Core\n\
                    PartitionName=a Nodes=ALL Default=YES SelectTypeParameters=CR_Core_Memory";
    let script = "-N1 -n2 -G2 --mem=1G\nsrun --exact -n1 -G1 a &\nsrun --exact -n1 -G1 a &";
    assert_eq!(
        list_release_steps(Release::V26_05, settings, script),
        ["n1:0", "n1:1"]
    );
}
