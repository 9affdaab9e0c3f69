//! The errors in a job's output, explained against its script.

use gresmap::bundle::format_preview;
use gresmap::report::{ErrorExplanation, build_job_output};
use gresmap::scripts::find_job_script;

use crate::fixture::{
    CLUSTER, EIGHT_TASKS, ONE_NODE, TWO_NODES, analyze_document, analyze_text, format_script,
    share_input,
};

const DUPLICATE: &str = "secret:71:93 [0] init.cc:795 NCCL WARN Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 7000";
const ORDINAL: &str = "[rank3]: RuntimeError: CUDA error: invalid device ordinal";
const NO_DEVICE: &str = "secret.cu:20 NCCL WARN Cuda failure 'no CUDA-capable device is detected'";
const IPC: &str = "(GTL DEBUG: 1) cuIpcOpenMemHandle: invalid argument, CUDA_ERROR_INVALID_VALUE";
const BUSY: &str = "RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable";
const OOM: &str = "slurmstepd: error: Detected 1 oom_kill event in StepId=7.0. Some of the step tasks have been OOM Killed.";
const BINDING: &str =
    "srun: error: CPU binding outside of job step allocation, allocated CPUs are: 0x000000FF.";
const RENDEZVOUS: &str = "0: torch.distributed.elastic.rendezvous.api.RendezvousTimeoutError";
const SLOTS: &str = "There are not enough slots available in the system to satisfy the 16";
const BLOCKED: &str =
    "srun: Job 7 step creation temporarily disabled, retrying (Requested nodes are busy)";
const REFUSED: &str =
    "srun: error: Unable to create step for job 7: More processors requested than permitted";

const CORRECT_BODY: &str = "srun python secret.py";
const TASK_GPUS: &str = "-N1 -n4 -c8 --gpus-per-task=1";

/// An error, the options and body of a script that causes it, and part of the explanation.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str, &str)] = &[
    (DUPLICATE, EIGHT_TASKS, "srun torchrun --nnodes=2 secret.py", "Line 3: `srun` starts `torchrun` 4 times"),
    (DUPLICATE, "-N1 -n4 --gres=gpu:2", CORRECT_BODY, "4 tasks share 2 GPUs"),
    (ORDINAL, ONE_NODE, "torchrun --nproc_per_node=8 secret.py", "starts 8 processes"),
    (ORDINAL, TASK_GPUS, CORRECT_BODY, "the last sees 1 GPU"),
    (NO_DEVICE, "-n1", "python secret.py", "The job has no GPU on vega1"),
    (NO_DEVICE, ONE_NODE, "srun --gres=none ./secret", "none of the job's GPUs"),
    (IPC, TASK_GPUS, CORRECT_BODY, "cannot open each other's GPUs"),
    (BUSY, "-N1 -n2 --gres=gpu:1", CORRECT_BODY, "2 tasks share 1 GPU"),
    (OOM, "--gres=gpu:1\n#SBATCH --mem=8G", CORRECT_BODY, "Line 3: On vega1, the job may use 8192 of 256000 MB"),
    (BINDING, "-n1 -c8", "srun --cpu-bind=map_cpu:31 ./secret", "Line 3: This `srun` fails"),
    (RENDEZVOUS, TWO_NODES, "torchrun --nnodes=2 --nproc_per_node=4 secret.py", "without `srun`"),
    (SLOTS, EIGHT_TASKS, "mpirun -np 16 ./secret", "the job has 8 slots"),
    (BLOCKED, ONE_NODE, "srun ./secret &\nsrun ./secret", "Line 4: Waits for an earlier step"),
    (REFUSED, ONE_NODE, "srun -n64 ./secret", "Line 3: This `srun` fails"),
];

#[track_caller]
fn explain_error(output: &str, request: Option<&str>) -> ErrorExplanation {
    let analysis = analyze_text(&format!("{CLUSTER}$ cat slurm-7.out\n{output}\n"));
    let mut errors = build_job_output(request, &analysis).errors;
    assert_eq!(errors.len(), 1, "{output}");
    errors.remove(0)
}

#[test]
fn placement_accounts_for_an_error_only_with_its_cause() {
    let correct_script = format_script(&format!("{EIGHT_TASKS} --mem=0"), CORRECT_BODY);
    for &(output, options, body, text) in CASES {
        let error = explain_error(output, Some(&format_script(options, body)));
        assert_eq!(error.is_explained, Some(true), "{error:?}");
        assert!(error.explanation.contains(text), "{error:?}");
        let error = explain_error(output, Some(&correct_script));
        assert_eq!(error.is_explained, Some(false), "{error:?}");
    }
}

#[test]
fn error_is_undecided_without_the_commands() {
    let wrapper_script = format_script(TWO_NODES, "bash run.sh");
    for request in [
        None,
        Some("salloc --gpus=2"),
        Some("sbatch -N9"),
        Some(&wrapper_script),
    ] {
        assert_eq!(explain_error(DUPLICATE, request).is_explained, None);
    }
}

#[test]
fn network_error_is_not_attributed_to_the_placement() {
    let output = "n1:1:2 [0] NCCL WARN socketStartConnect: Connect to 10.0.0.2<4> failed";
    let error = explain_error(output, Some(&format_script(TWO_NODES, CORRECT_BODY)));
    assert_eq!((error.kind, error.is_explained), ("network", Some(false)));
}

#[test]
fn errors_are_counted_within_a_traceback() {
    let output = format!(
        "epoch 1\r\nsrun: launching\r\n  File \"a.py\", line 3\r\n{ORDINAL}\r\n\r\n{ORDINAL}\r\ndone"
    );
    let error = explain_error(&output, None);
    assert_eq!((error.kind, error.message_count), ("invalid-device", 2));
    assert_eq!(error.message, ORDINAL);
}

#[test]
fn pasted_script_ends_before_its_output() {
    let script = format_script(ONE_NODE, "srun ./a\ngrep 'CUDA out of memory' log");
    for output in [ORDINAL, "Traceback (most recent call last):"] {
        let text = format!("{script}{output}\n");
        assert_eq!(find_job_script(&text), Some(0..script.len()));
    }
}

#[test]
fn error_alone_is_a_finding() {
    let analysis = analyze_text(DUPLICATE);
    let finding = &analysis.findings[0];
    assert_eq!(finding.rule, "logged-job-error");
    assert!(finding.message.contains("use the same GPU"), "{finding:?}");
}

#[test]
fn link_keeps_each_diagnosis_and_no_name() {
    for &(output, options, body, _) in CASES {
        let text = format!("{CLUSTER}$ tail /secret/out\nsecret\n{output}\n");
        let bundle = share_input(&text, &format_script(options, body), false);
        let preview = format_preview(&bundle);
        assert!(!preview.contains("secret"), "{preview}");
        let shared = build_job_output(Some(&bundle.requests[0]), &analyze_document(&bundle));
        let results: Vec<_> = shared
            .errors
            .iter()
            .map(|error| error.is_explained)
            .collect();
        assert_eq!(results, [Some(true)], "{preview}");
    }
}
