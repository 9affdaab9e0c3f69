//! Why a job is pending or was refused, from pasted output to the reply.

mod common;

use common::{analyze_paste, analyze_sources, list_rules, prefix_lines};
use gresmap::bundle::{BundleOptions, BundleScope, build_bundle, format_preview};
use gresmap::document::Document;
use gresmap::paste::split_paste;
use gresmap::report::{self, Ticket};
use gresmap::tickets::{Agreement, Diagnoser, Subject, find_job_subjects, list_subjects};
use gresmap::{Analysis, Session, Source, Timeline};
use gresmap_testing::build_seeded_config;
use proptest::prelude::*;

const CLUSTER: &str = include_str!("../../../static/examples/pending.txt");
const SCRIPT: &str = "#!/bin/bash
#SBATCH -J train -p gpu  # the main partition
#SBATCH --gres=gpu:a10:1 -c 8
python train.py
";
const CONFIGURATION_ERROR: &str =
    "sbatch: error: Batch job submission failed: Requested node configuration is not available\n";

fn explain<'a>(subject: Subject<'a>, script: Option<&str>, analysis: &'a Analysis) -> Ticket {
    let timeline = Timeline::from_analysis(analysis);
    report::build_ticket(subject, script, &Diagnoser::new(analysis, &timeline))
}

fn explain_job(id: &str, paste: &str) -> Ticket {
    let analysis = analyze_paste(paste);
    explain(find_job_subjects(id, &analysis)[0], None, &analysis)
}

fn explain_request(request: &str) -> Ticket {
    explain(Subject::Request(request), None, &analyze_paste(CLUSTER))
}

fn explain_all(analysis: &Analysis, script: Option<&str>) -> Vec<Ticket> {
    let subjects = list_subjects(analysis);
    subjects
        .map(|subject| explain(subject, script, analysis))
        .collect()
}

/// The options that are rebuilt from a pending job with `fields`.
fn rebuild_options(fields: &str) -> String {
    let analysis = analyze_paste(&format!(
        "JobId=7 JobName=a\n   JobState=PENDING {fields}\n"
    ));
    let request = analysis.snapshot.queue[0].to_request(analysis.cluster.release);
    request.unwrap().to_command_line().replace("sbatch ", "")
}

#[track_caller]
fn assert_has_text(ticket: &Ticket, expected: &str) {
    assert!(ticket.reply.contains(expected), "{}", ticket.reply);
}

#[test]
fn shortage_has_numbers_holders_and_a_correction() {
    let ticket = explain_job("103", CLUSTER);
    assert_eq!(ticket.agreement, Some(Agreement::Same));
    assert_has_text(
        &ticket,
        "g01 has 3 idle GPUs but 0 of 64 CPUs free; the job needs 8 CPUs. Job 101 holds 64 CPUs until 2027-01-08T10:00:00.",
    );
    assert_has_text(
        &ticket,
        "enough is free at 2027-01-08T10:00:00, when job 101 ends",
    );
    let request = ticket.correction.unwrap().request;
    assert!(request.contains("--gres=gpu:1"), "{request}");
    assert_eq!(explain_request(&request).verdict, Some("running"));
}

#[test]
fn correction_keeps_the_launcher_working_or_says_what_to_change() {
    let format_script = |processes| {
        format!(
            "#!/bin/bash\n#SBATCH --gres=gpu:2 -c8 --mem=8G\ntorchrun --nproc_per_node={processes} a.py\n"
        )
    };
    let ticket = explain_request(&format_script("2"));
    assert_has_text(
        &ticket,
        "The script must change too: `torchrun` starts 2 processes",
    );
    let correction = explain_request(&format_script("gpu")).correction.unwrap();
    assert!(
        !correction.sentence.contains("must change"),
        "{}",
        correction.sentence
    );
}

#[test]
fn corrected_command_keeps_its_program_and_fits_the_time_limit() {
    let ticket = explain_request("srun -p gup --gres=gpu:1 --mem=8G -t 99-0 python 'a b.py'");
    let request = ticket.correction.unwrap().request;
    assert!(
        request.contains("--partition=gpu") && request.ends_with(" python 'a b.py'"),
        "{request}"
    );
    assert_eq!(explain_request(&request).verdict, Some("running"));
}

#[test]
fn corrected_script_says_to_drop_the_options_of_its_command() {
    let paste = format!("{CLUSTER}$ sbatch --mem=8G job.sh\n{CONFIGURATION_ERROR}");
    let tickets = explain_all(&analyze_paste(&paste), Some(SCRIPT));
    assert_has_text(&tickets[0], "submit it without any");
}

#[test]
fn job_that_fits_is_held_only_by_priority() {
    let ticket = explain_job("104", CLUSTER);
    assert_eq!(
        ticket.headline,
        "Job 104 is PENDING (Priority): it fits now, and only priority holds it."
    );
    assert_has_text(&ticket, "The first is job 103");
    assert_eq!(ticket.correction, None);
}

#[test]
fn limit_has_its_usage_and_its_jobs() {
    let ticket = explain_job("105", CLUSTER);
    assert_eq!(ticket.reason.as_deref(), Some("QOSMaxGRESPerUser"));
    assert_has_text(
        &ticket,
        "`MaxTRESPU=gres/gpu=4`. The job needs 2, and other jobs hold 3.",
    );
    assert_has_text(&ticket, "QOS `normal`. Counted against it: job 102 until");
}

#[test]
fn contradiction_with_slurm_states_both_and_advises_nothing() {
    let ticket = explain_job(
        "103",
        &CLUSTER.replace("Reason=Resources", "Reason=AssocGrpCpuLimit"),
    );
    assert_eq!(ticket.agreement, Some(Agreement::Differs));
    assert_eq!(ticket.headline, "Job 103 is PENDING (AssocGrpCpuLimit).");
    assert_has_text(&ticket, "the job would be pending with `Resources`");
    assert_eq!(ticket.correction, None);
}

#[test]
fn held_job_gets_no_correction() {
    let fields = "Reason=Dependency Dependency=afterok:101(unfulfilled)";
    let ticket = explain_job(
        "103",
        &CLUSTER.replace("Reason=Resources Dependency=(null)", fields),
    );
    assert_has_text(&ticket, "It has `Dependency=afterok:101(unfulfilled)`.");
    assert_has_text(&ticket, "Apart from that");
    assert_eq!(ticket.correction, None);
}

#[test]
fn job_is_not_said_to_fit_on_nodes_of_unknown_usage() {
    let paste = "NodeName=n1 CPUs=8 RealMemory=8000\nPartitionName=p Nodes=n1\n\n\
        JobId=7 JobName=a\n   JobState=PENDING Reason=Priority Partition=p NumCPUs=1\n";
    let ticket = explain_job("7", paste);
    assert_eq!(ticket.headline, "Job 7 is PENDING (Priority).");
    assert_has_text(&ticket, "does not show what runs on them");
}

#[test]
fn reserved_node_serves_only_the_jobs_of_its_reservation() {
    let paste = CLUSTER.replace("State=MIXED", "State=MIXED+RESERVED")
        + "\n$ scontrol show reservation\n\
           ReservationName=course StartTime=2027-01-08T09:00:00 EndTime=2027-01-09T09:00:00 Duration=1-00:00:00\n   \
           Nodes=g02 NodeCnt=1 CoreCnt=64 Features=(null) PartitionName=(null) Flags=SPEC_NODES\n   \
           Users=user4 Groups=(null) Accounts=(null) Licenses=(null) State=ACTIVE\n";
    assert_has_text(
        &explain_job("104", &paste),
        "g02: in a reservation that the job is not in.",
    );
    let member = paste.replace("Reason=Priority", "Reason=Priority Reservation=course");
    assert_eq!(explain_job("104", &member).verdict, Some("running"));
}

#[test]
fn time_budget_is_shown_with_its_usage() {
    let paste = "JOBID USER ACCOUNT ST REASON\n7 alice physics PD AssocGrpGRESMinutes\n\n\
        $ scontrol show assoc_mgr\nCurrent Association Manager state\n\nAssociation Records\n\n\
        ClusterName=lab Account=physics UserName= Partition= Priority=0 ID=3\n    \
        GrpTRESMins=cpu=N(12),gres/gpu=6000(5990)\n";
    assert_has_text(
        &explain_job("7", paste),
        "account `physics` with `GrpTRESMins=gres/gpu=6000`, of which 5990 is used",
    );
}

#[test]
fn every_spelling_of_tres_gives_the_same_options() {
    for value in [
        "gpu:a100:2",
        "gres:gpu:a100:2",
        "gres/gpu:a100:2",
        "gres/gpu:a100=2",
    ] {
        assert_eq!(
            rebuild_options(&format!("TresPerNode={value}")),
            "--gres=gpu:a100:2"
        );
    }
    for (fields, expected) in [
        ("TresPerNode=gres:gpu", "--gres=gpu:1"),
        (
            "NumNodes=1-4 NumCPUs=32 NumTasks=4 CPUs/Task=8 TresPerTask=cpu=8,gres/gpu=1",
            "--gpus-per-task=1 --ntasks=4 --cpus-per-task=8",
        ),
        (
            "NumNodes=2-2 NumCPUs=4 NumTasks=4 NtasksPerN:B:S:C=2:0:*:* MinMemoryCPU=1000M OverSubscribe=NO",
            "--nodes=2 --ntasks-per-node=2 --mem-per-cpu=1000M --exclusive",
        ),
        (
            "NumNodes=1-1 MinMemoryNode=0 CpusPerTres=gres/gpu:6 MemPerTres=gres/gpu:8192 TresPerJob=gres/gpu:2",
            "--gpus=2 --cpus-per-gpu=6 --mem-per-gpu=8192 --nodes=1",
        ),
        (
            "NumNodes=2-2 TRES=cpu=2,mem=62.50G,node=2,gres/gpu=4",
            "--gpus=4 --nodes=2 --mem=32000M",
        ),
    ] {
        assert_eq!(rebuild_options(fields), expected);
    }
}

#[test]
fn arrays_and_components_are_found_by_any_of_their_ids() {
    let analysis = analyze_paste(
        "JobId=20 ArrayJobId=20 ArrayTaskId=4-9%2 JobName=a JobState=PENDING Reason=JobArrayTaskLimit\n\
         JobId=31 HetJobId=30 HetJobOffset=1 JobName=b JobState=PENDING Reason=Resources\n",
    );
    for (query, expected) in [
        ("20", Some("20_[4-9%2]")),
        ("20_5", Some("20_[4-9%2]")),
        ("20_3", None),
        ("30", Some("30+1")),
        ("30+1", Some("30+1")),
        ("31", Some("30+1")),
        ("2", None),
    ] {
        let subjects = find_job_subjects(query, &analysis);
        let job = subjects.first().and_then(|subject| subject.get_job());
        assert_eq!(job.map(|job| job.id.as_str()), expected, "{query}");
    }
}

#[test]
fn every_format_of_squeue_gives_the_same_reason() {
    for table in [
        "  JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)\n\
         \x20     7       gpu my train      bob PD       0:00      1 (ReqNodeNotAvail, UnavailableNodes:g[1-2])",
        "Fri Jan 08 10:00:00 2027\n JOBID PARTITION NAME USER STATE TIME TIME_LIMI NODES NODELIST(REASON)\n\
         \x207 gpu train bob PENDING 0:00 UNLIMITED 1 (ReqNodeNotAvail, May be reserved for other job)",
        "JOBID PARTITION NAME USER ST START_TIME NODES SCHEDNODES NODELIST(REASON)\n\
         7 gpu train bob PD N/A 1 (null) (ReqNodeNotAvail)",
        "USER|JOBID|NAME|STATE|REASON\nbob|7|a b|PENDING|ReqNodeNotAvail, UnavailableNodes:g1",
        "JOBID     NODELIST  USER      REASON\n7                   bob       ReqNodeNotAvail",
        "JOBID,USER,ST,REASON\n7,bob,PD,ReqNodeNotAvail, UnavailableNodes:g1",
    ] {
        for paste in [
            table.to_owned(),
            format!(
                "Why?\r\n# squeue\r\n{}\r\n\r\nThanks",
                table.replace('\n', "\r\n")
            ),
            prefix_lines("> ", table),
        ] {
            let analysis = analyze_paste(&paste);
            let [job] = &analysis.snapshot.queue[..] else {
                panic!("expected one job in {paste}");
            };
            assert_eq!(job.owner.user.as_deref(), Some("bob"), "{paste}");
            assert_eq!(
                explain_job("7", &paste).headline,
                "Job 7 is PENDING (ReqNodeNotAvail)."
            );
        }
    }
}

#[test]
fn squeue_names_the_holders_and_bounds_the_request() {
    let nodes = CLUSTER.split("$ scontrol -d show job").next().unwrap();
    let table = "JOBID PARTITION ST TIME_LEFT CPUS TRES_PER_NODE NODELIST(REASON)\n\
        101 gpu R 1:30:00 64 gres/gpu:1 g01\n103 gpu PD 4:00:00 8 gres/gpu:2 (Resources)\n";
    let ticket = explain_job("103", &format!("{nodes}{table}"));
    assert_has_text(
        &ticket,
        "the job needs 8 CPUs. Job 101 runs there for up to 01:30:00 more.",
    );
    assert_has_text(&ticket, "the job needs at least this much");
    assert_eq!(ticket.correction, None);
}

#[test]
fn codes_of_limits_are_explained_from_their_parts() {
    for (code, setting) in [
        ("QOSMaxGRESPerUser", "`MaxTRESPU`"),
        ("AssocGrpCPURunMinutesLimit", "`GrpTRESRunMins`"),
        ("AssocGrpMemLimit", "`GrpTRES`"),
        ("AssocMaxJobsLimit", "`MaxJobs`"),
        ("AssocMaxSubmitJobLimit", "`MaxSubmit`"),
        ("MaxSubmitJobsPerAccount", "`MaxSubmitPA`"),
        ("MaxBBRunMinsPerUser", "`MaxTRESRunMins`"),
        ("QOSMinCpuNotSatisfied", "`MinTRES`"),
        ("QOSGrpWallLimit", "`GrpWall`"),
        ("QOSMaxWallDurationPerJobLimit", "`MaxWall`"),
        ("QOSMaxBillingMinutesPerJob", "`MaxTRESMins`"),
        ("MaxMemPerLimit", "`MaxMemPerNode`"),
        ("QOSMaxGRESPerUs", "does not know this reason"),
    ] {
        assert_has_text(
            &explain_job("7", &format!("JOBID ST REASON\n7 PD {code}\n")),
            setting,
        );
    }
}

#[test]
fn refused_script_is_corrected_in_place() {
    let analysis = analyze_paste(&format!("$ sbatch job.sh\n{CONFIGURATION_ERROR}{CLUSTER}"));
    let ticket = &explain_all(&analysis, Some(SCRIPT))[0];
    assert_eq!(ticket.agreement, Some(Agreement::Same));
    assert_has_text(ticket, "There is no GPU type `a10`. Did you mean `a100`?");
    let expected = SCRIPT.replace("gpu:a10:1 -c 8", "gpu:a100:1 --cpus-per-task=8");
    assert_eq!(ticket.correction.as_ref().unwrap().request, expected);
}

#[test]
fn refusal_without_its_request_is_explained_and_is_no_unknown_error() {
    let paste = "sbatch: error: QOSMaxSubmitJobPerUserLimit\n\
        sbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job submit\n\
        limit, user's size and/or time limits)\n\
        srun: error: Unable to create step for job 4: Requested nodes are busy\n";
    let analysis = analyze_paste(paste);
    let [ticket] = &explain_all(&analysis, None)[..] else {
        panic!("expected one refusal");
    };
    assert_has_text(
        ticket,
        "running and pending jobs of each user (`MaxSubmitPU`)",
    );
    assert_eq!(ticket.commands[0], "sacctmgr -P show qos");
    assert!(!list_rules(&analysis).contains(&"logged-other-error"));
}

#[test]
fn separate_command_explains_only_an_error_that_it_reproduces() {
    let analysis = analyze_paste(&format!("{CLUSTER}\n{CONFIGURATION_ERROR}"));
    let get_agreement = |command| explain_all(&analysis, Some(command))[0].agreement;
    assert_eq!(get_agreement("sbatch --gres=gpu:1"), None);
    assert_eq!(get_agreement("sbatch --gres=gpu:9"), Some(Agreement::Same));
}

#[test]
fn mistyped_names_list_what_exists() {
    for (request, expected) in [
        (
            "-p GPU",
            "no partition `GPU`. Did you mean `gpu`? The cluster has `gpu`.",
        ),
        ("-C nvlnk", "no feature `nvlnk`. Did you mean `nvlink`?"),
        ("--gpus=nvidia_a100:1", "Did you mean `a100`?"),
        (
            "--gres=gpu:mi300x:1",
            "no GPU type `mi300x`. The cluster has `a100`.",
        ),
        ("-w g03", "The cluster has `g[01-02]`."),
    ] {
        assert_has_text(&explain_request(request), expected);
    }
}

#[test]
fn correction_combines_edits_if_one_is_not_enough() {
    let correction = explain_request("sbatch --gres=gpu:a10:4 -c60 --mem=8G -t 3-0").correction;
    assert_eq!(
        correction.unwrap().request,
        "sbatch --gres=gpu:a100:1 --cpus-per-task=40 --mem=8G --time=2-00:00:00"
    );
}

#[test]
fn split_paste_and_bundle_give_the_same_answers() {
    let paste = format!(
        "[alice@login ~]$ salloc -p gpuu -J secret\nsalloc: error: invalid partition specified: gpuu\n\
         salloc: error: Job submit/allocate failed: Invalid partition name specified\n\
         $ squeue\nJOBID NAME USER ST NODELIST(REASON)\n9 secret alice PD (uid 5 not in group secret)\n{CLUSTER}"
    );
    // A bundle numbers the accounts, and drops the options that no answer depends on.
    let list_answers = |sources: &[Source]| -> Vec<(String, Vec<String>, Option<String>)> {
        let tickets = explain_all(&analyze_sources(sources), None).into_iter();
        tickets
            .map(|ticket| {
                (
                    ticket.headline,
                    ticket.explanation,
                    ticket.correction.map(|item| item.sentence),
                )
            })
            .collect()
    };
    let expected = list_answers(&[Source::pasted(&paste)]);
    assert_eq!(expected.len(), 5);
    assert_eq!(list_answers(&split_paste(&paste)), expected);

    let options = BundleOptions {
        scope: BundleScope::Everything,
        renames_hosts: false,
    };
    let document = Document::new(vec![Source::pasted(&paste)]);
    let bundle = build_bundle(&document, &Session::default(), options);
    let sources: Vec<Source> = bundle.sources.iter().map(|item| (**item).clone()).collect();
    assert_eq!(list_answers(&sources), expected);
    let preview = format_preview(&bundle);
    for name in ["alice", "secret", "physics"] {
        assert!(!preview.contains(name), "{name} in {preview}");
    }
}

proptest! {
    #![proptest_config(build_seeded_config(64))]

    #[test]
    fn any_row_or_field_is_read_without_a_panic(
        row in "[0-9_\\[\\]+]{1,6}( {1,3}(PD|R|\\(|\\)|é|[a-z|,]{0,4}|[0-9:-]{1,21})){0,8}",
        fields in "( (NumNodes|NumCPUs|NumTasks|CPUs/Task|MinMemoryCPU|TresPerNode|TresPerTask|TimeLimit|TRES)=(gres/gpu:|cpu=|mem=)?[0-9]{0,20}(-[0-9]|G|é)?){0,6}",
    ) {
        let paste = format!(
            "{CLUSTER}\nJOBID NAME ST CPUS NODELIST(REASON)\n{row}\n\n\
             JobId=8 JobName=a\n   JobState=PENDING Reason=Resources Partition=gpu{fields}\n"
        );
        let tickets = explain_all(&analyze_paste(&paste), None);
        prop_assert!(tickets.iter().any(|ticket| ticket.job_id.as_deref() == Some("8")));
    }

    #[test]
    fn any_client_error_is_one_refusal(detail in "[A-Za-zé :]{0,30}", error in "[A-Za-z][A-Za-zé ()]{0,30}") {
        let paste = format!("sbatch: error: {detail}\nsbatch: error: Batch job submission failed: {error}\n");
        prop_assert_eq!(explain_all(&analyze_paste(&paste), None).len(), 1);
    }
}

#[test]
fn error_without_a_command_states_that_the_script_is_assumed() {
    let script = SCRIPT.replace("a10:1", "10");
    for (command, is_assumed) in [("", true), ("$ sbatch train.sh\n", false)] {
        let analysis = analyze_paste(&format!("{CLUSTER}\n{command}{CONFIGURATION_ERROR}"));
        let ticket = &explain_all(&analysis, Some(&script))[0];
        assert_eq!(ticket.agreement, Some(Agreement::Same));
        let has_sentence = ticket
            .reply
            .contains("assumes that the error is from the script");
        assert_eq!(has_sentence, is_assumed, "{}", ticket.reply);
    }
}

#[test]
fn error_on_planned_nodes_asks_only_for_the_configuration() {
    let analysis = analyze_sources(&[
        Source::file(
            "plan.txt",
            "---------------\ngpu01\n---------------\nPlanned machine: hgx-h100\n",
        ),
        Source::file("error.txt", CONFIGURATION_ERROR),
    ]);
    let ticket = &explain_all(&analysis, Some(SCRIPT))[0];
    assert_has_text(
        ticket,
        "does not show how Slurm is configured. With the cluster's own slurm.conf or",
    );
    assert_has_text(
        &explain_all(&analysis, None)[0],
        "With the job's script or command, and the cluster's own",
    );
}
