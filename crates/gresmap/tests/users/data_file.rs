//! The data of the user view gives the same answers as its input, and has nothing about people.

use gresmap::bundle::{BundleOptions, BundleScope, build_bundle};
use gresmap::document::Document;
use gresmap::partitions::list_gpu_partitions;
use gresmap::user_guide::{Preset, UserAnswer};
use gresmap::{Scheduler, Session, Source};

use crate::common::build_fixture;
use crate::common::policy::*;
use crate::{analyze_document, create_site};

fn bundle_for_users(document: &Document, renames_hosts: bool) -> Document {
    let options = BundleOptions {
        scope: BundleScope::Users,
        renames_hosts,
    };
    build_bundle(document, &Session::default(), options)
}

#[test]
fn each_form_of_the_database_keeps_its_answers_and_loses_its_users() {
    for output in [DUMP, TABLES, ALIGNED] {
        let mut sources = build_fixture(&[ENFORCEMENT]);
        sources.push(Source::pasted(output));
        let document = Document::new(sources);
        let bundle = bundle_for_users(&document, false);
        let (original, shared) = (analyze_document(&document), analyze_document(&bundle));
        for options in [
            "-G1",
            "-G4",
            "-A physics -G3",
            "-A theory -q brief -G1 -t20",
            "-A theory -q brief -G1 -t60",
            "-A physics -q brief -G a100:2",
            "-q missing",
            "-A root -q brief",
        ] {
            let request = format!("salloc {options}");
            let expected = UserAnswer::new(&request, None, &original);
            assert_eq!(
                UserAnswer::new(&request, None, &shared),
                expected,
                "{request}\n{output}"
            );
        }
        let json = bundle.to_json();
        assert!(json.contains("physics") && json.contains("brief"), "{json}");
        assert_eq!(
            bundle_for_users(&bundle, false).sources.last(),
            bundle.sources.last()
        );
    }
}

#[test]
fn jobs_users_groups_reservations_and_requests_are_omitted() {
    let jobs_json = r#"{"jobs": [{"job_id": 4242, "job_state": "RUNNING", "user_name": "carol"}]}"#;
    for output in [DUMP, TABLES, ALIGNED, ASSOC_MGR] {
        let mut sources = build_fixture(&[ENFORCEMENT]);
        let texts = [
            output,
            RESERVATIONS,
            include_str!("../inputs/scontrol.txt"),
            jobs_json,
        ];
        sources.extend(texts.map(Source::pasted));
        let document = Document {
            requests: vec!["sudo -u alice salloc -G1".into()],
            timeline: "sudo -u bob salloc -G1".into(),
            ..Document::new(sources)
        };
        let json = bundle_for_users(&document, false).to_json();
        let words = "alice bob carol christoph staff course Reservation JobId 4242 salloc IDX";
        for word in words.split(' ') {
            assert!(!json.contains(word), "{word}\n{json}");
        }
    }
}

#[test]
fn equal_users_become_one_and_personal_accounts_are_omitted() {
    let users: String = (0..500)
        .map(|number| format!("User - 'member{number}'\n"))
        .collect();
    let lines =
        format!("{users}Account - 'dana'\nParent - 'dana'\nUser - 'dana'\nParent - 'biology'");
    let document = create_site(&[
        ("Parent - 'biology'", &lines),
        ("AllowQos", "AllowAccounts=dana,physics AllowQos"),
    ]);
    let json = bundle_for_users(&document, false).to_json();
    assert!(!json.contains("dana") && !json.contains("member"), "{json}");
    assert_eq!(json.matches("|user").count(), 2, "{json}");
}

#[test]
fn an_account_that_contains_a_user_name_is_omitted_with_its_partition() {
    let lines = "Account - 'dana_lab'\nParent - 'dana_lab'\nUser - 'dana'\nParent - 'biology'";
    let document = create_site(&[
        ("Parent - 'biology'", lines),
        ("AllowQos", "AllowAccounts=dana_lab AllowQos"),
    ]);
    let bundle = bundle_for_users(&document, false);
    assert!(!bundle.to_json().contains("dana"));
    let count_partitions =
        |document| list_gpu_partitions(&analyze_document(document).cluster).count();
    assert_eq!(count_partitions(&bundle), count_partitions(&document) - 1);
}

#[test]
fn a_personal_partition_is_hidden_and_loses_its_name() {
    let accounts = "Account - 'dana'\nParent - 'dana'\nUser - 'dana'\n";
    let lines = "PartitionName=main Nodes=ALL Default=YES Alternate=dana\n\
                 PartitionName=dana Nodes=ALL AllowAccounts=dana Hidden=NO\n\
                 PartitionName=open Nodes=ALL Hidden=NO";
    let mut sources = build_fixture(&[
        ENFORCEMENT,
        ("PartitionName=main Nodes=ALL Default=YES", lines),
    ]);
    sources.push(Source::pasted(format!("{DUMP}Parent - 'root'\n{accounts}")));
    let bundle = bundle_for_users(&Document::new(sources), false);
    assert!(!bundle.to_json().contains("dana"));
    let analysis = analyze_document(&bundle);
    assert_eq!(analysis.cluster.slurm_conf.partitions.len(), 3);
    let partitions = list_gpu_partitions(&analysis.cluster);
    let names: Vec<&str> = partitions.map(|partition| &*partition.name).collect();
    assert_eq!(names, ["main", "open"]);
}

#[test]
fn a_personal_partition_in_the_output_of_scontrol_is_hidden() {
    let nodes = "NodeName=g1 Arch=x86_64 CoresPerSocket=4\n   CPUAlloc=0 CPUTot=8\n   \
                 Gres=gpu:2 RealMemory=8000 Sockets=2 State=IDLE Partitions=main,dana\n";
    let [personal, public] =
        [("dana", "dana", "NO"), ("main", "ALL", "YES")].map(|(name, accounts, is_default)| {
            format!(
                "PartitionName={name}\n   AllowGroups=ALL AllowAccounts={accounts}\n   \
             Default={is_default} Hidden=NO Nodes=g1 State=UP\n\n"
            )
        });
    let accounts = "Account|User|QOS\ndana|dana|normal\n";
    let texts = [nodes, &(personal + &public), accounts];
    let bundle = bundle_for_users(&Document::new(texts.map(Source::pasted).to_vec()), false);
    assert!(!bundle.to_json().contains("dana"));
    let analysis = analyze_document(&bundle);
    let partitions = list_gpu_partitions(&analysis.cluster);
    let names: Vec<&str> = partitions.map(|partition| &*partition.name).collect();
    assert_eq!(names, ["main"]);
}

#[test]
fn a_qos_that_no_user_of_the_account_has_is_rejected() {
    let account = "Parent - 'root'\nAccount - 'biology'\nParent - 'biology'\nUser - 'dana'";
    let complete = format!("{DUMP}{account}\n");
    let with_permitted_user = format!("{complete}User - 'erin':QOS='+brief'\n");
    let filtered = "Account|User|QOS\nbiology|dana|normal\n";
    let personal = "Account|User|QOS\nroot||normal\nroot|root|normal\nbiology|dana|normal,dana_x\n";
    for (output, qos_name, is_rejected) in [
        (&*complete, "brief", true),
        (&complete, "normal", false),
        (&with_permitted_user, "brief", false),
        (filtered, "brief", false),
        (personal, "dana_x", false),
    ] {
        let mut sources = build_fixture(&[ENFORCEMENT]);
        sources.push(Source::pasted(output));
        let document = Document::new(sources);
        for document in [&bundle_for_users(&document, false), &document] {
            let analysis = analyze_document(document);
            assert!(!analysis.cluster.site_policy.database.is_empty());
            let request = format!("salloc -A biology -q {qos_name} -t10 -G1");
            let outcome = Scheduler::idle(&analysis.cluster).predict(&request);
            let status = format!("{:?}", outcome.status);
            assert_eq!(
                status.contains("InvalidQos"),
                is_rejected,
                "{status}\n{output}"
            );
        }
    }
}

#[test]
fn a_mig_plan_is_kept() {
    let plan = "version: v1\nmig-configs:\n  halves:  # gresmap: nodes gpu01\n    - devices: all\n      \
                mig-enabled: true\n      mig-devices:\n        3g.40gb: 2\n";
    let hardware = "-----\ngpu01\n-----\nPlanned machine: hgx-h100\n";
    let document = Document::new([hardware, plan].map(Source::pasted).to_vec());
    let analysis = analyze_document(&bundle_for_users(&document, false));
    let outcome = Scheduler::idle(&analysis.cluster).predict("--gres=gpu:3g.40gb:1");
    assert_eq!(outcome.grants().len(), 1);
}

#[test]
fn the_site_text_is_stored_and_is_shared_only_with_users() {
    let mut document = create_site(&[]);
    assert!(!document.to_json().contains("site_text"));
    document.site_text.notes = "Use <b>short</b> jobs.".into();
    document.site_text.presets.push(Preset {
        title: "Training".into(),
        request: "#!/bin/bash\n#SBATCH -w train01\nexport HF_TOKEN=swordfish\nsrun python train.py"
            .into(),
    });
    assert_eq!(
        Document::from_json(&document.to_json()),
        Ok(document.clone())
    );

    let json = bundle_for_users(&document, false).to_json();
    assert!(json.contains("<b>short</b>") && json.contains("train.py"));
    assert!(!json.contains("swordfish"));
    assert!(
        !bundle_for_users(&document, true)
            .to_json()
            .contains("train01")
    );
    let options = BundleOptions {
        scope: BundleScope::Everything,
        renames_hosts: false,
    };
    assert!(
        build_bundle(&document, &Session::default(), options)
            .site_text
            .is_empty()
    );
}
