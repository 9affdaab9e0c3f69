//! What is not modelled is said once for the site, and withholds the advice that depends on it.

mod common;

use common::*;
use gresmap::{Analysis, Timeline, report};
use gresmap_slurm::schema::{KeyClass, KeyTable};

fn analyze_with_setting(setting: &str) -> Analysis {
    analyze_sources(&build_fixture(&[(
        "GresTypes=gpu",
        &format!("GresTypes=gpu\n{setting}"),
    )]))
}

fn count_site_caveats(analysis: &Analysis) -> usize {
    let assumptions = analysis.assumptions.iter();
    assumptions
        .filter(|text| text.starts_with("Not modelled"))
        .count()
}

fn build_job(analysis: &Analysis, command: &str) -> report::Job {
    let timeline = Timeline::from_analysis(analysis);
    let outcome = timeline.scheduler(&analysis.cluster).predict(command);
    report::build_job_with_suggestion(command, &outcome, &timeline, analysis)
}

#[test]
fn class_of_each_setting_decides_whether_it_is_named() {
    for spec in KeyTable::Setting.list_specs() {
        let analysis = analyze_with_setting(&format!("{}=1", spec.name));
        let is_unmodelled = matches!(spec.class, KeyClass::NotModelled(_));
        assert_eq!(
            count_site_caveats(&analysis),
            usize::from(is_unmodelled),
            "{}",
            spec.name
        );
    }
}

#[test]
fn site_wide_setting_is_not_repeated_beside_each_job() {
    let analysis = analyze_with_setting("JobSubmitPlugins=lua\nPriorityType=priority/multifactor");
    assert_eq!(count_site_caveats(&analysis), 1);
    assert_eq!(build_job(&analysis, "--gres=gpu:1").caveat, None);
    assert_eq!(
        count_site_caveats(&analyze_with_setting("PreemptType=preempt/none")),
        0
    );
}

#[test]
fn unmodelled_option_withholds_warnings_and_advice() {
    let analysis = analyze_with_setting("");
    for (option, is_withheld) in [
        ("", false),
        ("--begin=noon", false),
        ("--resources=x", true),
    ] {
        let job = build_job(&analysis, &format!("--gres=gpu:1 -c16 {option}"));
        assert_eq!(job.warnings.is_empty(), is_withheld, "{option}");
        assert_eq!(job.caveat.is_some(), !option.is_empty());
    }
}

#[test]
fn unmodelled_option_withholds_only_the_values_that_it_could_change() {
    let analysis = analyze_with_setting("");
    for (options, expected_node_count, expected_task_count) in [
        ("", 1, 2),
        ("--begin=noon", 1, 2),
        ("--cpu-bind=$MODE", 1, 0),
        ("--mem=$SIZE", 0, 0),
        ("--resources=x", 0, 0),
    ] {
        let job = build_job(&analysis, &format!("srun -N1 -n2 {options} a"));
        assert_eq!(job.nodes.len(), expected_node_count, "{options}");
        assert_eq!(job.has_unknown_nodes, expected_node_count == 0);
        assert_eq!(job.summary.starts_with("May run"), job.has_unknown_nodes);
        assert_eq!(job.tasks.len(), expected_task_count, "{options}");
        assert_eq!(job.steps[0].has_unknown_tasks, expected_task_count == 0);
    }
}

#[test]
fn unknown_background_step_withholds_the_steps_beside_it() {
    let script = "#!/bin/sh\n#SBATCH -N1 -n2\n\
                  srun --exact -n1 a &\nsrun --exact -n$COUNT b &\nsrun --exact -n1 c &\nwait\nsrun d\n";
    let job = build_job(&analyze_with_setting(""), script);
    let task_counts: Vec<usize> = job.steps.iter().map(|step| step.tasks.len()).collect();
    assert_eq!((job.nodes.len(), task_counts), (1, vec![1, 0, 0, 2]));
}

#[test]
fn account_list_without_enforcement_is_explained() {
    let analysis = analyze_sources(&build_fixture(&[(
        "Default=YES",
        "Default=YES AllowAccounts=physics",
    )]));
    let job = build_job(&analysis, "--gres=gpu:1");
    assert_eq!(job.verdict, "running");
    assert!(
        job.reasons
            .iter()
            .any(|reason| reason.contains("`AllowAccounts` has no effect"))
    );
}

#[test]
fn variable_in_a_directive_gets_no_false_suggestion() {
    let job = build_job(
        &analyze_with_setting(""),
        "#!/bin/sh\n#SBATCH --gres=gpu:$N\n",
    );
    assert_eq!((job.verdict, job.suggestion), ("rejected", None));
}

#[test]
fn rejected_value_is_not_shared() {
    for request in [
        "srun -chdir=/home/ada a",
        "srun -mail-user=ada a",
        "srun -N1,--account=ada a",
    ] {
        assert!(
            !gresmap::bundle::redact_request(request).contains("ada"),
            "{request}"
        );
    }
}
