//! Partition access, reservations, and the limits of QOS and associations.

mod common;

use common::policy::*;
use common::{Replacements, analyze_sources, build_fixture};
use gresmap::report::{self, Job};
use gresmap::timeline::Event;
use gresmap::{Analysis, Source, Timeline};
use proptest::prelude::*;

fn analyze(replacements: Replacements, output: &str) -> Analysis {
    let mut sources = build_fixture(replacements);
    sources.retain(|source| source.name.as_deref() != Some("cgroup.conf"));
    sources.push(Source::pasted(output));
    analyze_sources(&sources)
}

/// Runs `commands`, which are separated by `;` and start with the user's name. Returns the report of
/// the last.
fn run_jobs(analysis: &Analysis, commands: &str) -> Job {
    let mut timeline = Timeline::from_analysis(analysis);
    let mut last_job = None;
    for command in commands.split("; ") {
        let command = match command.split_once(' ') {
            Some(("scancel" | "salloc", _)) | None => command.to_owned(),
            Some((user, options)) => format!("sudo -u {user} salloc {options}"),
        };
        if let Event::Submitted(outcome) = timeline.run_command(&command, &analysis.cluster) {
            last_job = Some(report::build_job(&outcome, &timeline, analysis));
        }
    }
    last_job.unwrap()
}

/// Each expected text is part of the last job's summary, reasons and nodes. It has a caveat only if
/// the text starts with `?`, and the rest is then part of that.
#[track_caller]
fn assert_outcomes(analysis: &Analysis, cases: &[(&str, &str)]) {
    for (commands, expected) in cases {
        let job = run_jobs(analysis, commands);
        let cpu_ids = job.nodes.first().map_or("", |node| &node.cpu_ids);
        let actual = format!("{} [{cpu_ids}] {}", job.summary, job.reasons.join(" "));
        let is_expected = match (expected.strip_prefix('?'), &job.caveat) {
            (Some(text), Some(caveat)) => caveat.contains(text),
            (None, None) => actual.contains(expected),
            _ => false,
        };
        assert!(is_expected, "{commands}: {actual} {:?}", job.caveat);
    }
}

#[test]
fn every_complete_format_gives_the_same_limits() {
    for output in [DUMP, TABLES, &TABLES.replace('\n', "\r\n")] {
        let analysis = analyze(&[ENFORCEMENT], output);
        assert_outcomes(
            &analysis,
            &[
                ("alice -G3", "Runs"),
                ("alice -G4", "Waits for ever: it violates"),
                (
                    "alice -G2; alice -G2",
                    "QOSMaxGRESPerUser: the job's QOS has `MaxTRESPU=gres/gpu=3`. The job needs 2, and other jobs hold 2.",
                ),
                ("alice -G2; scancel 1; alice -G2", "Runs"),
                ("alice --exclusive -G1", "The job needs 4"),
                (
                    "alice -G3; bob -G3",
                    "AssocGrpGRES: the account 1 level above",
                ),
                ("bob -n1; bob -n1", "AssocMaxJobsLimit"),
                (
                    "alice -q brief -t31",
                    "Slurm adds: QOSMaxWallDurationPerJobLimit",
                ),
                (
                    "alice -q brief -G a100:2",
                    "Rejected: Job violates accounting",
                ),
                ("alice -q brief -G2", "gives it 00:30:00"),
                ("alice -q missing", "Invalid qos"),
                ("root -q brief", "Invalid qos"),
                ("alice -A theory", "Invalid account"),
                ("carol -n1", "Invalid account"),
                ("salloc -G1", "?the user"),
            ],
        );
        let job = run_jobs(&analysis, "bob -G4");
        assert_eq!(job.reason.as_deref(), Some("QOSMaxGRESPerUser"));
        assert_eq!(job.format_owner().unwrap(), "Account theory, QOS normal");
        let report = gresmap::markdown::format_report(&analysis, &[(String::new(), &job)]);
        assert!(!report.contains("theory"), "{report}");
    }
}

#[test]
fn excerpt_is_assumed_to_enforce_the_database() {
    let analysis = common::analyze_paste(
        "NodeName=n1 CPUs=8 Gres=gpu:4\nQOS - 'normal':MaxTRESPerUser=gres/gpu=1\n\
         Cluster - 'lab':QOS='normal'\nUser - 'alice'",
    );
    assert_outcomes(&analysis, &[("alice --gres=gpu:2", "QOSMaxGRESPerUser")]);
    // A whole slurm.conf without `AccountingStorageEnforce` enforces nothing.
    assert_outcomes(&analyze(&[], DUMP), &[("carol -G4", "Runs")]);
}

#[test]
fn truncated_or_absent_value_is_not_a_fact() {
    assert_outcomes(
        &analyze(&[ENFORCEMENT], ALIGNED),
        &[
            ("alice -G4", "QOSMaxGRESPerUser"),
            ("alice -q brief -G a100:2", "?truncated or omitted"),
            ("christopher -n1", "?the user's association"),
        ],
    );
    assert_outcomes(&analyze(&[ENFORCEMENT], ""), &[("alice -n1", "?sacctmgr")]);
    let output = DUMP.replace("GrpTRES=", "GrpTRESMins=");
    assert_outcomes(
        &analyze(&[ENFORCEMENT], &output),
        &[("alice -n1", "?GrpTRESMins")],
    );
}

#[test]
fn job_with_typed_and_untyped_gpus_is_charged_only_for_the_untyped() {
    let untyped_node = "NodeName=vega2 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000 \
                        Gres=gpu:4\nNodeName=vega1 ";
    let replacements = [
        ENFORCEMENT,
        ("NodeName=vega[1-2] ", untyped_node),
        ("Name=gpu Type=a100", "NodeName=vega1 Name=gpu Type=a100"),
        (
            "# Kept by hand.",
            "NodeName=vega2 Name=gpu File=/dev/nvidia[0-3]",
        ),
    ];
    assert_outcomes(
        &analyze(&replacements, DUMP),
        &[
            ("alice -N2 --gres=gpu:1; alice -G2", "Runs"),
            ("alice -N2 --gres=gpu:1; alice -G3", "QOSMaxGRESPerUser"),
        ],
    );
}

#[test]
fn batch_job_of_a_flexible_reservation_prefers_its_nodes() {
    let (course, _) = RESERVATIONS.split_once("\n\n").unwrap();
    let output = course
        .replace("vega1", "vega2")
        .replace("SPEC_NODES", "FLEX");
    let analysis = analyze(&[], &output);
    let command = "sudo -u alice sbatch -N1 --reservation=course --wrap=true";
    let outcome = gresmap::Scheduler::idle(&analysis.cluster).predict(command);
    assert_eq!(
        analysis.cluster.node(outcome.grants()[0].node).name,
        "vega2"
    );
}

/// Runs `commands` on `release`, with `replacement` applied to the accounting database.
fn run_with_database(release: &str, replacement: (&str, &str), commands: &str) -> Job {
    let mut sources = build_fixture(&[ENFORCEMENT]);
    sources.push(Source::pasted(DUMP.replace(replacement.0, replacement.1)));
    run_jobs(&common::analyze_for_release(release, &sources), commands)
}

#[test]
fn only_26_05_loses_the_usage_of_later_components() {
    let submit_limit = ("MaxTRESPerUser=gres/gpu=3", "MaxSubmitJobsPU=2");
    let account_limit = ("GrpTRES=gres/gpu=5", "GrpTRES=gres/gpu=1");
    for (release, limit, commands, expected) in [
        (
            "24.11",
            submit_limit,
            "alice -n1 : -n1; alice -n1",
            "Rejected",
        ),
        ("26.05", submit_limit, "alice -n1 : -n1; alice -n1", "Runs"),
        (
            "26.11",
            submit_limit,
            "alice -n1 : -n1; alice -n1",
            "Rejected",
        ),
        ("26.05", account_limit, "alice -G1 : -G1", "Waits"),
        ("26.11", account_limit, "alice -G1 : -G1", "Rejected"),
    ] {
        let summary = run_with_database(release, limit, commands).summary;
        assert!(
            summary.starts_with(expected),
            "{release} {commands}: {summary}"
        );
    }
}

#[test]
fn inherited_limits_are_compared_in_the_order_of_their_tres() {
    let limits = "MaxTRESPerJob=cpu=1\nParent - 'theory'\nUser - 'bob':MaxTRESPerJob=gres/gpu=1";
    let replacement = ("MaxJobs=1\nParent - 'theory'\nUser - 'bob'", limits);
    let job = run_with_database("24.11", replacement, "bob -G2 -c4");
    assert_eq!(job.reason.as_deref(), Some("AssocMaxCpuPerJobLimit"));
}

#[test]
fn job_without_a_time_limit_is_not_said_to_need_a_number_of_minutes() {
    let limit = ("MaxTRESPerUser=gres/gpu=3", "MaxTRESMinsPerJob=cpu=100");
    let reasons = run_with_database("26.11", limit, "alice -n1").reasons;
    assert!(
        reasons[0].ends_with("The job has no time limit."),
        "{reasons:?}"
    );
}

#[test]
fn exclusive_component_does_not_meet_a_minimum_with_gpus_that_it_did_not_request() {
    let limit = ("MaxTRESPerUser=gres/gpu=3", "MinTRESPerJob=gres/gpu=1");
    let job = run_with_database("24.11", limit, "alice --exclusive : -G1");
    assert_eq!(job.reason.as_deref(), Some("QOSMinGRES"));
}

#[test]
fn reason_that_depends_on_the_nodes_of_backfill_has_a_caveat() {
    let larger_node = (
        "PartitionName=main",
        "NodeName=big CPUs=64 RealMemory=9000\nPartitionName=main",
    );
    let output = DUMP.replace("MaxTRESPerUser=gres/gpu=3", "MaxTRESPerJob=cpu=20");
    let commands = "alice -N2 -w vega[1-2]; alice -w big; alice -N1 --exclusive";
    let analysis = analyze(&[ENFORCEMENT, larger_node], &output);
    assert_outcomes(&analysis, &[(commands, "?which nodes backfill plans")]);
    let analysis = analyze(&[ENFORCEMENT], &output);
    assert_outcomes(&analysis, &[("alice -N2; alice -N1 --exclusive", "Waits")]);
}

#[test]
fn job_beyond_a_partition_limit_is_not_tested_if_it_names_a_reserved_node() {
    let analysis = analyze(&[("Default=YES", "Default=YES MaxTime=30")], RESERVATIONS);
    let options = "-t60 -N1 --gres=gpu:1 -c12 --gres-flags=enforce-binding";
    for (node, expected) in [("vega1", "pending"), ("vega2", "rejected")] {
        let job = run_jobs(&analysis, &format!("bob -w {node} {options}"));
        assert_eq!(job.verdict, expected, "{node}");
    }
}

#[test]
fn each_array_task_counts_as_a_job() {
    let output = DUMP.replace("MaxTRESPerUser=gres/gpu=3", "MaxSubmitJobsPU=4:MaxJobsPU=2");
    let analysis = analyze(&[ENFORCEMENT], &output);
    let scheduler = gresmap::Scheduler::idle(&analysis.cluster);
    let outcome = scheduler.predict("sudo -u alice sbatch --array=1-4 --wrap=true");
    assert_eq!(outcome.array.unwrap().running_tasks.len(), 2);
    let outcome = scheduler.predict("sudo -u alice sbatch --array=1-5 --wrap=true");
    let reason = outcome.find_limit_violation().unwrap().format_reason();
    assert_eq!(reason, "QOSMaxSubmitJobPerUserLimit");
}

#[test]
fn live_usage_counts_towards_limits() {
    let analysis = analyze(&[ENFORCEMENT], ASSOC_MGR);
    assert_eq!(run_jobs(&analysis, "alice -G1").verdict, "running");
    assert_eq!(
        run_jobs(&analysis, "alice -G2").reason.unwrap(),
        "AssocGrpGRES"
    );
    assert_eq!(
        run_jobs(&analysis, "alice -G3").reason.unwrap(),
        "QOSMaxGRESPerUser"
    );

    let job = "JobId=7 JobName=a\n   UserId=alice(2001) Account=physics QOS=normal\n   \
               JobState=RUNNING Partition=main\n     Nodes=vega1 CPU_IDs=0-1 Mem=200 GRES=gpu:a100:2(IDX:0-1)\n";
    assert_outcomes(
        &analyze(&[ENFORCEMENT], &format!("{DUMP}{job}")),
        &[
            ("alice -G2", "other jobs hold 2"),
            ("scancel 7; alice -G2", "Runs"),
        ],
    );
}

#[test]
fn partition_qos_overrides_that_of_the_job() {
    let replacements = [
        ENFORCEMENT,
        (
            "Default=YES",
            "Default=YES QOS=shared TRESBillingWeights=CPU=1,Mem=10.24G",
        ),
    ];
    for (settings, job_flags, commands, expected) in [
        ("MaxTRESPerUser=gres/gpu=4", "", "alice -G4", "Runs"),
        (
            "MaxTRESPerUser=gres/gpu=4",
            "OverPartQOS",
            "alice -G4",
            "the job's QOS",
        ),
        (
            "MinTRESPerJob=gres/gpu=1",
            "",
            "alice -n1",
            "QOSMinGRES: the partition's",
        ),
        (
            "MaxTRESPerNode=mem=1G",
            "",
            "alice --mem=2G",
            "QOSMaxMemoryPerNode",
        ),
        (
            "MaxTRESPerJob=billing=11",
            "",
            "alice --mem=1000",
            "The job needs 12",
        ),
        (
            "MaxTRESMinsPerJob=cpu=100",
            "",
            "alice -c2 -t51",
            "QOSMaxCpuMinutesPerJobLimit",
        ),
        (
            "MaxSubmitJobsPA=1",
            "",
            "alice -n1; alice -n1",
            "adds: MaxSubmitJobsPerAccount",
        ),
        ("GrpJobs=1", "", "alice -n1; bob -n1", "QOSGrpJobsLimit"),
        ("MaxTRESPerUser=node=1", "", "alice -N1-2", "Runs on vega1 "),
        (
            "MaxTRESPerUser=node=1",
            "",
            "alice -w vega2; alice -n1",
            "Runs on vega2",
        ),
    ] {
        let output = DUMP.replace(
            ":Description='Normal",
            &format!(":Flags='{job_flags}':Description='"),
        );
        let output = format!("QOS - 'shared':{settings}\n{output}");
        assert_outcomes(&analyze(&replacements, &output), &[(commands, expected)]);
    }
}

#[test]
fn partition_admits_only_its_users() {
    let output = format!(
        "{DUMP}{}",
        &RESERVATIONS[RESERVATIONS.find("uid=").unwrap()..]
    );
    for (setting, mode, commands, expected) in [
        (
            "AllowAccounts=physics",
            "ALL",
            "bob -p debug",
            "Runs on vega2",
        ),
        (
            "AllowAccounts=theory",
            "ALL",
            "alice -p debug",
            "Invalid account",
        ),
        (
            "DenyAccounts=physics",
            "NO",
            "bob -p debug",
            "does not admit",
        ),
        ("AllowQos=brief", "ANY", "bob -p debug", "Invalid qos"),
        (
            "AllowQos=brief",
            "ANY",
            "bob -p debug,main",
            "Runs on vega1",
        ),
        ("DenyQos=normal", "ALL", "bob -p main,debug", "Invalid qos"),
        (
            "MaxTime=5",
            "ALL",
            "bob -p main,debug -t6",
            "time limit is invalid",
        ),
        (
            "AllowGroups=staff",
            "ANY",
            "bob -p debug",
            "group not permitted",
        ),
        ("AllowGroups=staff", "ANY", "alice -p debug", "Runs"),
        ("AllowGroups=staff", "ANY", "salloc -p debug", "?groups"),
        (
            "RootOnly=YES",
            "NO",
            "alice -p debug",
            "Access/permission denied",
        ),
        (
            "RootOnly=YES",
            "NO",
            "alice -p debug,main -N1",
            "Runs on vega1",
        ),
        ("RootOnly=YES", "NO", "alice -p main,debug", "Runs on vega1"),
        ("RootOnly=YES", "NO", "alice -p debug,main", "Add `--nodes`"),
        (
            "RootOnly=YES",
            "NO",
            "alice -p debug,main -n2",
            "Task count",
        ),
        (
            "DenyAccounts=physics",
            "NO",
            "alice -p debug,main --mem=9T",
            "Rejected",
        ),
        (
            "DenyAccounts=physics",
            "NO",
            "alice -p main,debug --mem=9T",
            "does not admit it",
        ),
        (
            "MaxTime=5",
            "ALL",
            "alice -p debug -t6 -C absent",
            "Invalid feature",
        ),
        ("RootOnly=YES", "NO", "root -p debug", "applies to root too"),
        (
            "RootOnly=YES",
            "ANY",
            "root -p debug",
            "Rejected: Requested partition",
        ),
        ("ReqResv=YES", "NO", "root -p debug", "`ReqResv=YES`"),
        (
            "DisableRootJobs=YES",
            "NO",
            "root -p debug",
            "Invalid user id",
        ),
        (
            "State=DRAIN Alternate=main",
            "NO",
            "bob -p debug",
            "Runs on vega1",
        ),
        ("AllocNodes=login", "NO", "bob -p debug", "?AllocNodes"),
    ] {
        let lines = format!(
            "Default=YES\nPartitionName=debug Nodes=vega2 {setting}\nEnforcePartLimits={mode}"
        );
        let analysis = analyze(&[ENFORCEMENT, ("Default=YES", &lines)], &output);
        assert_outcomes(&analysis, &[(commands, expected)]);
    }
}

/// Returns the reason code of the last of `commands`, with `settings` on the default partition.
fn predict_state_reason(release: &str, settings: &str, commands: &str) -> String {
    let partition_settings = format!("Default=YES {settings}");
    let mut sources = build_fixture(&[ENFORCEMENT, ("Default=YES", &partition_settings)]);
    sources.push(Source::pasted(DUMP));
    sources.push(Source::pasted(
        "uid=2002(bob) gid=2002(bob) groups=2002(bob)",
    ));
    let analysis = common::analyze_for_release(release, &sources);
    let job = run_jobs(&analysis, commands);
    job.state_reason.unwrap_or(job.summary)
}

#[test]
fn job_that_its_partition_cannot_run_has_slurms_reason_code() {
    for (release, settings, command, expected) in [
        ("26.05", "", "bob -N9", "PartitionNodeLimit"),
        ("26.05", "MaxCPUsPerNode=1", "bob -n9", "PartitionConfig"),
        ("26.11", "MaxCPUsPerNode=1", "bob -n9", "PartitionCpuLimit"),
        ("26.05", "AllowQos=brief", "bob -n1", "QOSNotAllowed"),
        (
            "22.05",
            "DenyAccounts=theory",
            "bob -n1",
            "AccountNotAllowed",
        ),
        ("26.05", "DenyAccounts=theory", "bob -n1", "None"),
        (
            "26.05",
            "DenyAccounts=theory",
            "bob -G4",
            "QOSMaxGRESPerUser",
        ),
        ("26.05", "RootOnly=YES", "root -n1", "Runs on vega1"),
        ("26.11", "RootOnly=YES", "root -n1", "PartitionConfig"),
        ("26.05", "AllowGroups=staff", "bob -n1", "AccountNotAllowed"),
    ] {
        let actual = predict_state_reason(release, settings, command);
        assert_eq!(actual, expected, "{release} {settings} {command}");
    }
}

#[test]
fn partition_limit_precedes_accounting_limits() {
    for (commands, expected) in [
        ("bob -n1 -t5; bob -n1 -t5", "AssocMaxJobsLimit"),
        ("bob -n1 -t5; bob -n1 -t11", "PartitionTimeLimit"),
    ] {
        assert_eq!(
            predict_state_reason("26.05", "MaxTime=10", commands),
            expected
        );
    }
}

#[test]
fn entry_rule_precedes_the_time_limit_of_a_partition() {
    let settings = "\nPartitionName=debug Nodes=ALL MaxTime=10 PriorityTier=9 RootOnly=YES";
    let actual = predict_state_reason("26.11", settings, "bob -N1 --mem=1T -t11 -p main,debug");
    assert!(actual.starts_with("Rejected"), "{actual}");
}

#[test]
fn inactive_reservation_precedes_accounting_limits() {
    let reservations = RESERVATIONS.replace("=ACTIVE", "=INACTIVE");
    let database = DUMP.replace("MaxTRESPerUser=gres/gpu=3", "MaxWallDurationPerJob=5");
    let analysis = analyze(&[ENFORCEMENT], &format!("{database}\n{reservations}"));
    let cases = [(
        "alice --reservation=course -t6",
        "Waits for its reservation",
    )];
    assert_outcomes(&analysis, &cases);
}

/// Gives each node a `NodeName=` line and a feature of its own. vega1 offers 12 CPUs, and vega2 16.
const SEPARATE_NODE_LINES: (&str, &str) = (
    "NodeName=vega[1-2] Sockets=2",
    "NodeName=vega1 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000 Gres=gpu:a100:4 \
     CoreSpecCount=2 Features=old\nNodeName=vega2 Features=new Sockets=2",
);

#[test]
fn node_limit_prefers_a_charged_node_to_those_of_other_lines_since_26_11() {
    let database = DUMP.replace("MaxTRESPerUser=gres/gpu=3", "MaxTRESPerUser=node=1");
    let mut sources = build_fixture(&[ENFORCEMENT, SEPARATE_NODE_LINES]);
    sources.push(Source::pasted(&database));
    for (release, expected) in [
        ("26.11", "Runs on vega2"),
        ("26.05", "Waits for other jobs"),
    ] {
        let analysis = common::analyze_for_release(release, &sources);
        let summary = run_jobs(&analysis, "alice -w vega2; alice -N1").summary;
        assert!(summary.starts_with(expected), "{release}: {summary}");
    }
}

#[test]
fn limit_holds_a_job_on_the_first_alternative_that_fits() {
    let database = DUMP.replace("MaxTRESPerUser=gres/gpu=3", "MaxTRESPerJob=cpu=12");
    let analysis = analyze(&[ENFORCEMENT, SEPARATE_NODE_LINES], &database);
    let cases = [
        ("alice -N1 --exclusive -C '[old|new]'", "Runs on vega1"),
        (
            "alice -N1 --exclusive -C '[new|old]'",
            "QOSMaxCpuPerJobLimit",
        ),
    ];
    assert_outcomes(&analysis, &cases);
}

#[test]
fn accounting_limit_replaces_the_reason_from_another_partition() {
    let settings = "\nPartitionName=debug Nodes=ALL MaxTime=10 PriorityTier=9";
    let actual = predict_state_reason("26.05", settings, "bob -G4 -t11 -p main,debug");
    assert_eq!(actual, "QOSMaxGRESPerUser");
}

#[test]
fn too_few_available_nodes_precede_limits_on_resources() {
    let settings = "\nDownNodes=vega1 State=DRAIN Reason=fan";
    for (command, expected) in [
        ("bob -N1 -G4", "QOSMaxGRESPerUser"),
        ("bob -N2 -G4", "ReqNodeNotAvail"),
    ] {
        assert_eq!(predict_state_reason("26.05", settings, command), expected);
    }
}

#[test]
fn reservation_withholds_nodes_and_cores() {
    assert_outcomes(
        &analyze(&[], RESERVATIONS),
        &[
            ("bob -n1", "Runs on vega2 [4-5]"),
            ("bob -N2", "Waits for nodes or cores that are reserved"),
            ("bob -N3", "more than its partition"),
            (
                "bob --exclusive",
                "Waits for nodes or cores that are reserved",
            ),
            (
                "bob --reservation=course",
                "Access denied to requested reservation",
            ),
            (
                "bob --reservation=project",
                "Access denied to requested reservation",
            ),
            (
                "alice --reservation=other",
                "Requested reservation is invalid",
            ),
            ("alice --reservation=course", "Runs on vega1"),
            ("alice --reservation=course -N2", "Rejected"),
            ("alice --reservation=project -c4", "Runs on vega2 [0-3]"),
            ("salloc --reservation=course", "?the user"),
        ],
    );
    let later = RESERVATIONS.replace("=ACTIVE", "=INACTIVE");
    assert_outcomes(
        &analyze(&[], &later),
        &[
            ("bob -n1", "?later reservation"),
            ("alice --reservation=course", "Waits for its reservation"),
        ],
    );
    let flexible = RESERVATIONS.replacen("SPEC_NODES", "FLEX", 1);
    assert_outcomes(
        &analyze(&[], &flexible),
        &[("alice --reservation=course -N2", "Runs on vega[1-2]")],
    );
    assert_outcomes(
        &analyze(&[], ""),
        &[("alice --reservation=course", "?scontrol show reservation")],
    );
}

proptest! {
    #![proptest_config(gresmap_testing::build_seeded_config(48))]

    #[test]
    fn running_jobs_never_exceed_a_limit(jobs in prop::collection::vec((any::<bool>(), 1..4_u64), 1..8)) {
        let analysis = analyze(&[ENFORCEMENT], DUMP);
        let mut scheduler = gresmap::Scheduler::idle(&analysis.cluster);
        let mut gpu_counts = [0, 0];
        for (is_bob, gpu_count) in jobs {
            let user = if is_bob { "bob" } else { "alice" };
            let outcome = scheduler.submit(&format!("sudo -u {user} salloc -G{gpu_count}"));
            if !outcome.grants().is_empty() {
                gpu_counts[usize::from(is_bob)] += gpu_count;
            }
        }
        prop_assert!(gpu_counts[0] <= 3 && gpu_counts[1] <= 3);
        prop_assert!((1..=5).contains(&(gpu_counts[0] + gpu_counts[1])));
    }

    #[test]
    fn damaged_output_still_gives_an_answer(
        output in prop::sample::select(vec![DUMP, TABLES, ALIGNED, ASSOC_MGR, RESERVATIONS]),
        index in any::<prop::sample::Index>(),
        text in "[é|:=+(' \n-]{0,3}",
    ) {
        let (start, end) = output.split_at(index.index(output.len()));
        let analysis = analyze(&[ENFORCEMENT], &format!("{start}{text}{end}"));
        prop_assert!(!run_jobs(&analysis, "alice -G1 -q brief").summary.is_empty());
    }
}

#[test]
fn waiting_job_counts_with_its_planned_cpus() {
    let output = DUMP.replace("MaxTRESPerUser=gres/gpu=3", "MinTRESPerJob=cpu=4");
    let analysis = analyze(&[ENFORCEMENT], &output);
    let job = run_jobs(&analysis, "alice -N2 -n8; alice -n1 --exclusive");
    assert_eq!(job.summary, "Waits for running jobs to end");

    let analysis = analyze(&[ENFORCEMENT], &format!("{output}{RESERVATIONS}"));
    let job = run_jobs(&analysis, "bob -n1 --exclusive -w vega1");
    assert_eq!(job.reason.as_deref(), Some("QOSMinCpuNotSatisfied"));
}

#[test]
fn heterogeneous_job_is_held_for_its_planned_cpus_before_its_exclusive_gpus() {
    let output = DUMP.replace("GrpTRES=gres/gpu=5", "GrpTRES=cpu=8");
    let mut sources = build_fixture(&[ENFORCEMENT]);
    sources.push(Source::pasted(&output));
    let analysis = common::analyze_for_release("24.11", &sources);
    for (commands, expected) in [
        ("alice --exclusive -G1", "QOSMaxGRESPerUser"),
        ("alice --exclusive -G1 : -n1", "AssocGrpCpuLimit"),
    ] {
        let reason = run_jobs(&analysis, commands).reason;
        assert_eq!(reason.as_deref(), Some(expected), "{commands}");
    }
}

#[test]
fn job_beyond_a_partition_limit_is_not_tested_past_a_reserved_feature_count() {
    let replacements = [
        ("Gres=gpu:a100:4", "Gres=gpu:a100:4 Features=ib"),
        (
            "Default=YES",
            "Default=YES\nPartitionName=debug Nodes=vega1 MaxTime=30",
        ),
    ];
    let commands = "bob -p debug -t60 -N1 --gres=gpu:4 -C ib*1 -n12 -c2";
    let analysis = analyze(&replacements, RESERVATIONS);
    let summary = run_jobs(&analysis, commands).summary;
    assert!(summary.starts_with("Waits"), "{summary}");
}
