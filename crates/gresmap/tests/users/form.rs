//! The form's account, QOS and time limit.

use gresmap::form::{FormError, NameChoices, RequestForm, list_accounts, list_qos};
use gresmap::user_guide::{FormSelection, UserAnswer, UserScript};
use gresmap::{Analysis, Partition};

use crate::common::{analyze_paste, analyze_sources, build_fixture, policy::ENFORCEMENT};
use crate::{analyze_document, create_site};

fn get_partition<'a>(name: &str, analysis: &'a Analysis) -> &'a Partition {
    let mut partitions = analysis.cluster.slurm_conf.partitions.iter();
    partitions.find(|partition| partition.name == name).unwrap()
}

fn format_choices(choices: NameChoices) -> String {
    match choices {
        NameChoices::Listed { names, is_required } => {
            names.join(" ") + if is_required { " (required)" } else { "" }
        }
        other => format!("{other:?}"),
    }
}

fn format_script(form: &RequestForm, name: &str, analysis: &Analysis) -> Result<String, FormError> {
    let script = form.build_script(get_partition(name, analysis), analysis)?;
    Ok(script.get_command().format_request(false))
}

#[test]
fn choices_follow_the_partition_and_the_account() {
    let analysis = analyze_document(&create_site(&[(
        "AllowQos",
        "DenyAccounts=biology AllowQos",
    )]));
    let cluster = &analysis.cluster;
    let train = get_partition("train", &analysis);
    let interactive = get_partition("interactive", &analysis);
    let choices = [
        list_accounts(train, cluster),
        list_accounts(interactive, cluster),
        list_qos(train, None, cluster),
        list_qos(train, Some("biology"), cluster),
        list_qos(interactive, None, cluster),
    ];
    let expected = [
        "biology physics",
        "physics",
        "normal short long",
        "normal short",
        "short (required)",
    ];
    assert_eq!(choices.map(format_choices), expected);
}

#[test]
fn without_sacctmgr_output_a_name_can_be_typed_only_if_there_is_accounting() {
    let form = RequestForm {
        account: " my project ".into(),
        ..RequestForm::default()
    };
    let script = format_script(
        &form,
        "main",
        &analyze_sources(&build_fixture(&[ENFORCEMENT])),
    );
    assert!(script.unwrap().contains("#SBATCH --account='my project'\n"));
    let script = format_script(&form, "main", &analyze_sources(&build_fixture(&[])));
    assert!(!script.unwrap().contains("--account"));
}

#[test]
fn the_longest_time_follows_the_partition_and_the_qos() {
    let analysis = analyze_document(&create_site(&[]));
    for (partition_name, qos, expected) in [
        ("train", "", "2-00:00:00"),
        ("train", "long", "7-00:00:00"),
        ("interactive", "", "04:00:00"),
    ] {
        let form = RequestForm {
            qos: qos.into(),
            ..RequestForm::default()
        };
        let time =
            form.format_max_time(get_partition(partition_name, &analysis), &analysis.cluster);
        assert_eq!(time.as_deref(), Some(expected), "{partition_name} {qos}");
    }
    let analysis = analyze_sources(&build_fixture(&[]));
    let partition = get_partition("main", &analysis);
    assert_eq!(
        RequestForm::default().format_max_time(partition, &analysis.cluster),
        None
    );
}

#[test]
fn a_script_has_the_account_the_qos_and_the_time_with_or_without_a_binding() {
    let analysis = analyze_document(&create_site(&[]));
    for (time_limit, binds_tasks) in [("90", true), ("1:30:00", false), (" 90 M", true)] {
        let form = RequestForm {
            account: "physics".into(),
            qos: "long".into(),
            time_limit: time_limit.into(),
            binds_tasks,
            ..RequestForm::default()
        };
        let script = format_script(&form, "interactive", &analysis).unwrap();
        let expected = "--account=physics\n#SBATCH --qos=short\n#SBATCH --time=01:30:00\n";
        assert!(script.contains(expected), "{script}");
    }
    for time_limit in ["0", "0h", "soon", "1.5", "4h\n#SBATCH --exclusive"] {
        let form = RequestForm {
            time_limit: time_limit.into(),
            ..RequestForm::default()
        };
        let result = format_script(&form, "train", &analysis);
        assert_eq!(result, Err(FormError::InvalidTimeLimit), "{time_limit}");
    }
}

#[test]
fn task_per_node_gets_the_cpus_of_its_gpus() {
    let analysis = analyze_paste(
        "NodeName=g1 Sockets=2 CoresPerSocket=8 Gres=gpu:4\nPartitionName=train Nodes=g1\n",
    );
    let form = RequestForm {
        gpus_per_node: "2".into(),
        has_task_per_gpu: false,
        ..RequestForm::default()
    };
    let script = format_script(&form, "train", &analysis).unwrap();
    assert!(script.contains("#SBATCH --cpus-per-task=8\n"), "{script}");
}

#[test]
fn correction_changes_the_fields_of_the_form() {
    let analysis = analyze_document(&create_site(&[]));
    let create_form = |nodes: &str, gpus: &str, time_limit: &str| RequestForm {
        node_count: nodes.to_owned(),
        gpus_per_node: gpus.to_owned(),
        time_limit: time_limit.to_owned(),
        gigabytes_per_gpu: "8".to_owned(),
        ..RequestForm::default()
    };
    let correct_form = |form: RequestForm| {
        let job_script = form
            .build_script(get_partition("train", &analysis), &analysis)
            .unwrap();
        let script = UserScript::new(&job_script, &analysis.cluster);
        let answer = UserAnswer::new(&script.text, job_script.get_binding(), &analysis);
        let selection = FormSelection {
            form,
            partition_name: "train".to_owned(),
        };
        answer
            .correct_form(selection, &analysis)
            .map(|corrected| corrected.form)
    };
    assert_eq!(
        correct_form(create_form("8", "4", "")),
        Some(create_form("4", "4", ""))
    );
    assert_eq!(
        correct_form(create_form("1", "1", "3d")),
        Some(create_form("1", "1", "2-00:00:00"))
    );
    assert_eq!(correct_form(create_form("1", "1", "")), None);
    let form = RequestForm {
        gigabytes_per_gpu: "9000".to_owned(),
        ..create_form("1", "2", "")
    };
    let corrected = correct_form(form).unwrap();
    assert!(corrected.gigabytes_per_gpu.parse::<f64>().unwrap() < 9000.0);
    assert_eq!(corrected.gpus_per_node, "2");
}
