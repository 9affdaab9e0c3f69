//! Each script has the word "secret" wherever no warning depends on the text.

use gresmap::Analysis;
use gresmap::bundle::redact_request;
use gresmap::report::Warning;
use gresmap::warnings::WarningKind;
use proptest::prelude::*;
use proptest::sample::select;

use crate::fixture::{
    CLUSTER, EIGHT_TASKS, ONE_NODE, TWO_NODES, analyze_text, format_script, predict_job,
};

const SCRIPT_KINDS: [WarningKind; 6] = [
    WarningKind::LauncherMismatch,
    WarningKind::ManualDevices,
    WarningKind::IdleGpus,
    WarningKind::FewCpus,
    WarningKind::LowMemory,
    WarningKind::FarNic,
];

/// The options and the body of scripts in the styles that guides teach.
#[rustfmt::skip]
const CORRECT_SCRIPTS: &[(&str, &str)] = &[
    ("--gres=gpu:1", "module load secret\npython secret.py"),
    ("--gres=gpu:2 --mem=8G", "nvidia-smi\n./secret"),
    (ONE_NODE, "torchrun --standalone --nproc_per_node=4 secret.py --nnodes 9"),
    (ONE_NODE, "python -u -m torch.distributed.run --nproc-per-node=gpu secret.py"),
    (ONE_NODE, "python secret.py\ntorchrun --nproc 4 secret.py\ntorchrun --nproc 1 secret.py"),
    (ONE_NODE, "accelerate launch --multi_gpu --num_processes $SLURM_GPUS_ON_NODE secret.py"),
    (ONE_NODE, "accelerate launch --config_file secret.yaml secret.py"),
    (ONE_NODE, "deepspeed secret.py --deepspeed secret.json --num_gpus 16"),
    (ONE_NODE, "deepspeed --include secret:0,1,2,3 secret.py"),
    (ONE_NODE, "conda run -n deepspeed python secret.py"),
    (ONE_NODE, "export CUDA_VISIBLE_DEVICES=0,1,2,3\nsrun python secret.py"),
    (ONE_NODE, "for i in 0 1 2 3; do CUDA_VISIBLE_DEVICES=$i python secret.py & done\nwait"),
    (ONE_NODE, "N=$(nvidia-smi -L | wc -l)\ntorchrun --nproc_per_node=$N secret.py"),
    (ONE_NODE, "source secret.sh\ntorchrun $SECRET_ARGS secret.py"),
    (ONE_NODE, "nvidia-smi -l 5 &\nsrun -n1 -c1 --gres=none tar xf secret\nsrun python secret.py"),
    (TWO_NODES, "ip=$(srun -N1 -n1 -w secret hostname -i)\nsrun torchrun --nnodes 2 \\\n --nproc_per_node 4 --rdzv_backend c10d --rdzv_endpoint $ip:29500 secret.py"),
    (TWO_NODES, "export LAUNCHER=\"torchrun --nnodes $SLURM_NNODES --nproc_per_node 4 --node_rank \\$SLURM_PROCID\"\nsrun bash -c \"$LAUNCHER secret.py\""),
    (TWO_NODES, "srun apptainer exec --nv secret.sif bash -c 'cd secret; torchrun --nnodes=$SLURM_NNODES --node_rank=$SLURM_NODEID --nproc_per_node=$SLURM_GPUS_ON_NODE secret.py'"),
    (TWO_NODES, "srun --container-image=secret torchrun --nnodes=1:4 --nproc_per_node=4 --rdzv-backend=c10d secret.py"),
    (TWO_NODES, "GPUS=4\nsrun accelerate launch --num_processes $((SLURM_NNODES * GPUS)) --num_machines $SLURM_NNODES --rdzv_backend c10d secret.py"),
    (TWO_NODES, "i=0\nfor n in $(scontrol show hostnames); do srun -N1 -n1 -w $n torchrun --nnodes=2 --node_rank=$i --nproc_per_node=4 secret.py & i=$((i+1)); done\nwait"),
    (TWO_NODES, "ssh secret torchrun --nnodes=2 --node_rank=1 secret.py &\ntorchrun --nnodes=2 --nproc_per_node=4 secret.py"),
    (TWO_NODES, "if [ $SECRET ]; then torchrun --standalone secret.py; else srun secret.sh; fi"),
    (TWO_NODES, "srun bash -c 'torchrun --standalone --nproc_per_node=4 secret.py --shard $SLURM_PROCID'"),
    (TWO_NODES, "deepspeed --hostfile secret --num_nodes 2 --num_gpus 4 secret.py"),
    (TWO_NODES, "mpirun -np 2 ./secret -g 4 -n 100"),
    (TWO_NODES, "mpirun --oversubscribe -np 8 ./secret"),
    (TWO_NODES, "bash secret.sh"),
    (TWO_NODES, "export NCCL_IB_HCA=mlx5\nsrun python secret.py"),
    (TWO_NODES, "srun -N1 -n1 -w vega1 ray start --head --block &\nsrun -N1 -n1 -w vega2 ray start --block &\npython secret.py"),
    (EIGHT_TASKS, "srun python secret.py"),
    (EIGHT_TASKS, "srun bash -c 'CUDA_VISIBLE_DEVICES=$SLURM_LOCALID ./secret'"),
    (EIGHT_TASKS, "mpirun -np $SLURM_NTASKS --map-by ppr:4:node -x secret --mca a secret ./secret"),
    (EIGHT_TASKS, "srun -N2 -n2 --ntasks-per-node=1 -c32 torchrun --nnodes=2 --nproc_per_node=4 --rdzv_backend=c10d secret.py"),
    ("-N1 -n4 -c8 --gpus-per-task=1", "srun torchrun --nnodes 4 --nproc_per_node 1 --rdzv_backend c10d secret.py"),
    ("-N1 -n4 -c8 --gres=gpu:4", "for i in 1 2 3 4; do srun --exact -n1 --gres=gpu:1 --mem=1G ./secret & done\nwait"),
    ("-N1 -n1 -c8 --gres=gpu:1 --exclusive", "torchrun secret.py"),
    ("-N1 -c8", "torchrun --nproc_per_node=8 secret.py"),
];

/// A script's options and body, and the line and part of the message of its one warning.
type Case = (&'static str, &'static str, usize, &'static str);

#[rustfmt::skip]
const LAUNCHER_CASES: &[Case] = &[
    (ONE_NODE, "# secret\n\ntorchrun \\\n --nproc_per_node=8 secret.py", 5, "starts 8 processes on vega1, but sees 4 GPUs"),
    (ONE_NODE, "cat <<E\nsecret\nE\nuv run deepspeed --num_gpus 8 secret.py", 6, "Lower `--num_gpus` to 4"),
    (ONE_NODE, "deepspeed --include=secret:0,4 secret.py", 3, "names device 4, but it sees 4 GPUs"),
    (ONE_NODE, "accelerate launch --num_processes 8 secret.py", 3, "starts 8 processes"),
    (ONE_NODE, "export CUDA_VISIBLE_DEVICES=0,1\ntorchrun --nproc_per_node=4 secret.py", 4, "sees 2 GPUs"),
    (ONE_NODE, "torchrun --nnodes 2 --nproc_per_node 4 secret.py", 3, "the job has 1 node"),
    (EIGHT_TASKS, "srun torchrun --nnodes=2 --nproc_per_node=4 secret.py", 3, "4 times on vega1"),
    (EIGHT_TASKS, "srun singularity exec secret.sif sh -c 'accelerate launch secret.py'", 3, "4 times on vega1"),
    (EIGHT_TASKS, "srun mpirun ./secret", 3, "`mpirun` 8 times"),
    (EIGHT_TASKS, "mpiexec -n 16 ./secret", 3, "16 ranks, but the job has 8 slots"),
    (EIGHT_TASKS, "mpirun --map-by ppr:8:node ./secret", 3, "16 ranks"),
    (TWO_NODES, "torchrun --nnodes=$SLURM_NNODES --nproc_per_node=4 secret.py", 3, "without `srun`"),
    (TWO_NODES, "srun python3 -m torch.distributed.run --nnodes=4 secret.py", 3, "expects 4 nodes"),
    (TWO_NODES, "srun torchrun --standalone --nproc_per_node=4 secret.py", 3, "do not form one run"),
    (TWO_NODES, "srun torchrun --nnodes=2 --node_rank=$SLURM_NODEID --nproc_per_node=4 secret.py", 3, "node rank 0"),
    (TWO_NODES, "srun bash -c 'torchrun --nnodes=$SLURM_NNODES --node_rank=$SLURM_PROCID --nproc_per_node=$((SLURM_GPUS_ON_NODE * 2)) secret.py'", 3, "starts 8 processes"),
    (TWO_NODES, "srun --jobid $SLURM_JOB_ID torchrun --nnodes=3 secret.py", 3, "expects 3 nodes"),
    (TWO_NODES, "deepspeed -H secret --num_nodes 4 secret.py", 3, "on 4 nodes, but the job has 2"),
];

#[rustfmt::skip]
const IDLE_CASES: &[Case] = &[
    (ONE_NODE, "eval \"$(conda shell.bash hook)\"\nconda activate secret\ntorchrun --nproc_per_node=2 secret.py", 5, "holds 4 GPUs and leaves 2 idle"),
    (ONE_NODE, "export CUDA_VISIBLE_DEVICES=$SLURM_LOCALID\npython secret.py", 3, "`CUDA_VISIBLE_DEVICES` leaves its commands 1"),
    (ONE_NODE, "srun --gres=gpu:1 ./secret\nsrun --gres=gpu:1 ./secret", 3, "`srun` gives 1 to its 1 task"),
    (TWO_NODES, "module load secret\npython secret.py", 4, "only on the first node"),
    (TWO_NODES, "srun accelerate launch --num_machines 2 --num_processes 4 secret.py", 3, "starts 4 ranks in all"),
    (EIGHT_TASKS, "mpirun -np 2 ./secret", 3, "leaves 6 idle"),
];

fn list_script_warnings(request: &str, analysis: &Analysis) -> Vec<Warning> {
    let job = predict_job(request, analysis);
    assert_eq!(job.verdict, "running", "{request}");
    assert!(!job.has_failed_step, "{request}\n{}", job.headline);
    let mut warnings = job.warnings;
    warnings.retain(|warning| SCRIPT_KINDS.contains(&warning.kind));
    warnings
}

/// Returns the warnings of `request`, after checking that its reduced form has the same ones.
fn check_script(request: &str, analysis: &Analysis) -> Vec<Warning> {
    let reduced = redact_request(request);
    assert!(!reduced.to_lowercase().contains("secret"), "{reduced}");
    let list_messages = |request| -> Vec<String> {
        let warnings = list_script_warnings(request, analysis).into_iter();
        warnings.map(|warning| warning.message).collect()
    };
    assert_eq!(list_messages(request), list_messages(&reduced), "{reduced}");
    list_script_warnings(request, analysis)
}

#[track_caller]
fn assert_warnings(cases: &[Case], kind: WarningKind, cluster: &str) {
    let analysis = analyze_text(cluster);
    for &(options, body, line, text) in cases {
        let warnings = check_script(&format_script(options, body), &analysis);
        let [warning] = &warnings[..] else {
            panic!("{body}: {warnings:#?}");
        };
        assert_eq!((warning.kind, warning.line), (kind, Some(line)), "{body}");
        assert!(warning.message.contains(text), "{body}: {warning:?}");
    }
}

#[test]
fn correct_scripts_have_no_warning() {
    let analysis = analyze_text(CLUSTER);
    for (options, body) in CORRECT_SCRIPTS {
        let warnings = check_script(&format_script(options, body), &analysis);
        assert_eq!(warnings, [], "{body}");
    }
}

#[test]
fn launcher_counts_that_contradict_the_job_are_reported() {
    assert_warnings(LAUNCHER_CASES, WarningKind::LauncherMismatch, CLUSTER);
}

#[test]
fn idle_gpus_are_reported() {
    assert_warnings(IDLE_CASES, WarningKind::IdleGpus, CLUSTER);
}

#[test]
fn too_few_cpus_are_reported_for_the_job_or_its_step() {
    let cases = [
        ("--gres=gpu:4", "python secret.py", 2, "4 GPUs share 1 CPU"),
        (
            "--gres=gpu:2\n#SBATCH -c1",
            "torchrun --nproc_per_node=2 secret.py",
            3,
            "--cpus-per-gpu=8",
        ),
        (
            "-n32 --gres=gpu:4",
            "srun -n1 -c1 torchrun --nproc_per_node=4 secret.py",
            3,
            "The job has 32 there",
        ),
    ];
    assert_warnings(&cases, WarningKind::FewCpus, CLUSTER);
}

#[test]
fn too_little_memory_is_reported_only_if_slurm_tracks_it() {
    let options = "-c8 --gres=gpu:4\n#SBATCH --mem=4G";
    let cases = [(options, "./secret", 3, "4096 MB of memory for 4 GPUs")];
    assert_warnings(&cases, WarningKind::LowMemory, CLUSTER);
    let analysis = analyze_text(&CLUSTER.replace("CR_Core_Memory", "CR_Core"));
    assert_eq!(check_script(&format_script(options, "./a"), &analysis), []);
}

#[test]
fn gpu_list_is_judged_by_constrain_devices() {
    let options = "-c8 --gres=gpu:2";
    let constrained_cases = [
        (
            options,
            "CUDA_VISIBLE_DEVICES=2,3 ./secret",
            3,
            "can open 2 GPUs",
        ),
        (
            options,
            "export CUDA_VISIBLE_DEVICES=1\nsrun ./secret",
            3,
            "`srun` replaces that, with `0,1`",
        ),
        (
            options,
            "srun env CUDA_VISIBLE_DEVICES=0,1,2 ./secret",
            3,
            "a number above 1",
        ),
    ];
    assert_warnings(&constrained_cases, WarningKind::ManualDevices, CLUSTER);

    let body = "export CUDA_VISIBLE_DEVICES=0,1\npython secret.py";
    let script = format_script(options, body);
    assert_eq!(check_script(&script, &analyze_text(CLUSTER)), []);
    let unconstrained = CLUSTER.replace("ConstrainDevices=yes", "ConstrainDevices=no");
    let cases = [(options, body, 3, "can take another job's")];
    assert_warnings(&cases, WarningKind::ManualDevices, &unconstrained);
}

#[test]
fn far_nic_is_reported_only_between_nodes() {
    let body = "export NCCL_IB_HCA=^mlx5_1\nsrun ./secret";
    let cases = [(
        TWO_NODES,
        body,
        3,
        "GPU IDX 2 only NICs in another NUMA node",
    )];
    assert_warnings(&cases, WarningKind::FarNic, CLUSTER);
    let script = format_script(ONE_NODE, body);
    assert_eq!(check_script(&script, &analyze_text(CLUSTER)), []);

    let cases = [("-N2 --gres=gpu:1", "srun ./secret", 2, "IDX 2-3 has one")];
    assert_warnings(
        &cases,
        WarningKind::FarNic,
        &CLUSTER.replace("PIX SYS", "SYS SYS"),
    );
}

#[test]
fn command_lines_are_checked_without_a_line() {
    let analysis = analyze_text(CLUSTER);
    for request in [
        "srun -c8 --gres=gpu:2 torchrun --nproc_per_node=4 secret.py",
        "sbatch -c8 --gres=gpu:2 --wrap='torchrun --nproc_per_node=4 secret.py'",
        "salloc -c8 --gres=gpu:2 srun torchrun --nproc_per_node=4 secret.py",
    ] {
        let warnings = check_script(request, &analysis);
        let found: Vec<_> = warnings.iter().map(|item| (item.kind, item.line)).collect();
        assert_eq!(found, [(WarningKind::LauncherMismatch, None)], "{request}");
    }
}

#[test]
fn hidden_peers_name_the_directive() {
    let script = format_script("-N1 -n4 -c8\n#SBATCH --gpus-per-task=1", "srun ./a");
    let warning = &predict_job(&script, &analyze_text(CLUSTER)).warnings[0];
    assert_eq!(
        (warning.kind, warning.line),
        (WarningKind::HiddenPeers, Some(3))
    );
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "\nsrun", "\n", "\ntorchrun", "torchrun", "accelerate launch", "deepspeed", "\nmpirun", "env",
    "--nnodes=2", "--nnodes=0", "--nnodes=4294967295", "--nproc_per_node=8", "--num_gpus 2",
    "--num_processes=$SLURM_NNODES", "--num_machines 2", "-np 99", "--node_rank=$SLURM_PROCID",
    "--rdzv_backend=secret", "--hostfile secret", "secret.py", "$SECRET", "CUDA_VISIBLE_DEVICES=1,7",
    "\nexport NCCL_IB_HCA=secret\n", "\nexport CUDA_VISIBLE_DEVICES=0\n", "python", "&\n",
];

#[test]
fn mpirun_has_one_slot_for_each_whole_task() {
    let script = format_script("--gres=gpu:4 -c16 --mem=64G", "mpirun -np 4 ./a.out");
    let warnings = predict_job(&script, &analyze_text(CLUSTER)).warnings;
    assert!(
        warnings
            .iter()
            .any(|warning| warning.message.contains("4 ranks")),
        "{warnings:?}"
    );
}

#[test]
fn step_that_prints_the_head_address_needs_no_caveat() {
    let body = "address=$(srun -N1 -n1 hostname --ip-address)\nsrun python a.py";
    let job = predict_job(&format_script(TWO_NODES, body), &analyze_text(CLUSTER));
    assert_eq!(job.caveat, None);
}

proptest! {
    #![proptest_config(gresmap_testing::build_seeded_config(96))]

    #[test]
    fn reduced_script_has_the_same_warnings(
        fragments in prop::collection::vec(select(FRAGMENTS), 0..9),
    ) {
        let analysis = analyze_text(CLUSTER);
        let script = format_script(TWO_NODES, &fragments.join(" "));
        let reduced = redact_request(&script);
        let list_messages = |request| -> Vec<String> {
            let warnings = predict_job(request, &analysis).warnings.into_iter();
            warnings.map(|warning| warning.message).collect()
        };
        prop_assert!(!reduced.to_lowercase().contains("secret"), "{reduced}");
        prop_assert_eq!(list_messages(&script), list_messages(&reduced), "{}", reduced);
    }
}
