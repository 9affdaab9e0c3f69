//! Warnings, reports, bundles and scontrol's output follow the true CPU binding.

mod common;

use common::*;
use gresmap::bundle::{BundleOptions, BundleScope, build_bundle};
use gresmap::document::Document;
use gresmap::report::{self, Job};
use gresmap::warnings::WarningKind;
use gresmap::{Analysis, Session, Timeline};
use itertools::Itertools;

const TWO_TASKS: &str = "srun -N1 -n2 -c8 --gpus-per-node=4 --gpu-bind=map_gpu:0,2";

fn predict_job(analysis: &Analysis, request: &str) -> Job {
    let timeline = Timeline::from_analysis(analysis);
    let outcome = timeline.scheduler(&analysis.cluster).predict(request);
    report::build_job_with_suggestion(request, &outcome, &timeline, analysis)
}

fn has_far_gpus(job: &Job) -> bool {
    job.warnings
        .iter()
        .any(|warning| warning.kind == WarningKind::FarGpus)
}

fn format_task_cpus(job: &Job) -> String {
    job.tasks.iter().map(|task| &task.cpu_ids).join(" ")
}

#[test]
fn far_gpus_follows_the_cpus_of_a_map() {
    let analysis = analyze_for_release("26.05", &build_fixture(&[]));
    let near_job = predict_job(&analysis, &format!("{TWO_TASKS} --cpu-bind=map_cpu:0,12"));
    assert_eq!(near_job.tasks[1].os_cpus.as_deref(), Some("12"));
    assert!(!has_far_gpus(&near_job));
    assert_eq!(near_job.caveat, None);
    let far_job = predict_job(&analysis, &format!("{TWO_TASKS} --cpu-bind=map_ldom:1,0"));
    assert!(has_far_gpus(&far_job) && far_job.suggestion.is_some());
}

#[test]
fn closest_gpus_follow_the_cpus_of_a_map() {
    let analysis = analyze_sources(&build_fixture(&[]));
    let request = "srun -N1 -n2 -c8 --gres=gpu:4 --gpu-bind=closest --cpu-bind=map_cpu:4,0";
    let job = predict_job(&analysis, request);
    assert_eq!(job.tasks.iter().map(|task| &task.gpus).join(" "), "2-3 0-1");
}

#[test]
fn binding_without_hardware_gives_no_cpus_and_no_warning() {
    let analysis = analyze_sources(&build_fixture(&[])[..3]);
    let job = predict_job(&analysis, &format!("{TWO_TASKS} --cpu-bind=map_cpu:4,0"));
    assert!(job.tasks.iter().all(|task| task.has_unknown_cpus));
    assert!(!has_far_gpus(&job) && job.caveat.is_some());
}

#[test]
fn failed_binding_of_a_script_step_reports_the_allocated_cpus() {
    let analysis = analyze_sources(&build_fixture(&[]));
    let job = predict_job(
        &analysis,
        "#!/bin/sh\n#SBATCH -n2\nsrun --cpu-bind=map_cpu:0,1 a",
    );
    assert!(job.reasons[0].ends_with("allocated CPUs are: 0x0101."));
}

#[test]
fn bundle_keeps_the_binding_settings() {
    let sources = build_fixture(&[
        (
            "DefMemPerCPU=100",
            "DefMemPerCPU=100\nAllowSpecResourcesUsage=YES\nSchedulerParameters=spec_cores_first",
        ),
        ("Default=YES", "Default=YES CpuBind=socket"),
    ]);
    let options = BundleOptions {
        scope: BundleScope::Cluster,
        renames_hosts: true,
    };
    let bundle = build_bundle(&Document::new(sources), &Session::default(), options);
    let sources = bundle
        .sources
        .iter()
        .map(|source| (**source).clone())
        .collect_vec();
    let job = predict_job(&analyze_sources(&sources), "srun -S1 -n2");
    assert_eq!(format_task_cpus(&job), "2-7 8-15");
}

#[test]
fn scontrol_output_gives_the_default_binding() {
    for (parameter, node_pair, expected) in [
        ("(null type)", "", "0-1 2-3"),
        ("none", "", "0-3 0-3"),
        ("threads", "CpuBind=sockets ", "0-3 0-3"),
    ] {
        let analysis = analyze_paste(&format!(
            "Configuration data as of 2026-01-01T00:00:00\n\
             TaskPlugin              = task/affinity\n\
             TaskPluginParam         = {parameter}\n\n\
             NodeName=n1 Arch=x86_64 {node_pair}CoresPerSocket=4\n   \
             CPUAlloc=0 CPUTot=8 RealMemory=8000 Sockets=2 State=IDLE ThreadsPerCore=1\n"
        ));
        let job = predict_job(&analysis, "srun -n2 -c2");
        assert_eq!(format_task_cpus(&job), expected, "{parameter}");
    }
}
