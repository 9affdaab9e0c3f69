//! The steps of a rollout, by kind of change and by release. The lab's `rollouts` suite executes
//! them on real Slurm.

mod common;

use common::*;
use gresmap::report::{self, Comparison};
use gresmap::{Release, Timeline};
use itertools::Itertools;

const SETTING: &str = "DefMemPerCPU=100";
const CONFIGLESS: (&str, &str) = (
    "GresTypes=",
    "SlurmctldParameters=enable_configless\nGresTypes=",
);
const REMOVE_GPUS: Replacements = &[
    ("a100:4", "a100:2"),
    (
        GRES_CONF,
        "Name=gpu Type=a100 File=/dev/nvidia[0-1] Cores=0-3",
    ),
];

/// One edit of each kind.
const EDITS: &[Replacements] = &[
    &[("Default=YES", "Default=YES MaxTime=60")],
    &[("RealMemory=8000", "RealMemory=7000 Weight=3")],
    &[("ThreadsPerCore=2", "ThreadsPerCore=1")],
    &[("a100", "nvidia_a100")],
    &[("Cores=0-3", "Cores=4-7")],
    &[("Name=gpu", "Name=gpu Flags=nvidia_gpu_env")],
    &[("vega[1-2]", "vega[1-3]")],
    &[("vega[1-2]", "vega1")],
    &[("cons_tres", "linear"), ("CR_Core_Memory", "CR_Memory")],
    &[("task/affinity,", "")],
    &[(SETTING, "SlurmctldPort=7000")],
    &[(SETTING, "StateSaveLocation=/srv/state\nSlurmdPort=7001")],
    &[("ConstrainDevices=yes", "CgroupMountpoint=/cgroup")],
    REMOVE_GPUS,
];

/// Applies `base` to both sides, and `edit` to the new one.
fn compare_edit(release: &str, base: Replacements, edit: Replacements) -> Comparison {
    let before = analyze_for_release(release, &build_fixture(base));
    let after = analyze_for_release(release, &build_fixture(&[base, edit].concat()));
    report::build_comparison(&before, &after, &Timeline::from_analysis(&before), &[])
}

fn compare_releases(source: &str, target: &str, edit: Replacements) -> Comparison {
    let before = analyze_for_release(source, &build_fixture(edit));
    let after = analyze_for_release(target, &build_fixture(edit));
    report::build_comparison(&before, &after, &Timeline::from_analysis(&before), &[])
}

fn format_actions(comparison: &Comparison) -> String {
    comparison.rollout.iter().map(|step| step.action).join(" ")
}

#[test]
fn settings_and_attributes_need_only_a_reconfiguration() {
    let edits: [Replacements; 4] = [
        EDITS[0],
        EDITS[1],
        &[(SETTING, "KillWait=45")],
        &[("ConstrainDevices=yes", "ConstrainDevices=no")],
    ];
    for (release, edit) in Release::ALL.into_iter().cartesian_product(edits) {
        let comparison = compare_edit(release.as_str(), &[], edit);
        assert_eq!(format_actions(&comparison), "install-files reconfigure");
    }
}

#[test]
fn plugins_need_a_restart_only_before_23_11() {
    let edit = &[("task/affinity,", "")];
    assert_eq!(
        format_actions(&compare_edit("23.02", &[], edit)),
        "stop-controller install-files restart-slurmd start-controller"
    );
    assert_eq!(
        format_actions(&compare_edit("23.11", &[], edit)),
        "install-files reconfigure"
    );
}

#[test]
fn gpu_count_is_changed_on_drained_nodes() {
    assert_eq!(
        format_actions(&compare_edit("26.05", &[], REMOVE_GPUS)),
        "drain-nodes wait-for-jobs install-files reconfigure resume-nodes"
    );
}

#[test]
fn node_is_idle_before_it_is_set_to_future() {
    let edit = &[("RealMemory=8000", "RealMemory=8000 State=FUTURE")];
    assert_eq!(
        format_actions(&compare_edit("26.05", &[], edit)),
        "drain-nodes wait-for-jobs install-files reconfigure mark-future"
    );
}

#[test]
fn autodetect_needs_a_restart_of_slurmd_before_23_11() {
    let comparison = compare_edit("22.05", &[], &[(GRES_CONF, "AutoDetect=nvml")]);
    assert!(format_actions(&comparison).starts_with("install-files restart-slurmd"));
}

#[test]
fn only_the_affected_nodes_are_drained_and_restarted() {
    let base = &[
        ("PartitionName", "NodeName=cpu[1-9] CPUs=4\nPartitionName"),
        (HARDWARE, ""),
    ];
    let comparison = compare_edit("22.05", base, &[("cpu[1-9] CPUs=4", "cpu[1-9] CPUs=2")]);
    let actions = format_actions(&comparison);
    assert!(actions.contains("drain-nodes") && actions.contains("restart-slurmd"));
    for step in &comparison.rollout {
        if step.action != "install-files" {
            assert!(matches!(step.nodes.as_deref(), None | Some("cpu[1-9]")));
        }
    }
}

#[test]
fn cgroup_hierarchy_is_changed_on_idle_nodes() {
    let edit = &[("ConstrainDevices=yes", "CgroupPlugin=cgroup/v2")];
    assert_eq!(
        format_actions(&compare_edit("26.05", &[], edit)),
        "drain-nodes wait-for-jobs install-files reconfigure restart-slurmd resume-nodes"
    );
}

#[test]
fn slurmd_that_has_exited_is_started() {
    let typo = ("File=/dev/nvidia0", "Fiel=/dev/nvidia0");
    assert_eq!(
        format_actions(&compare_edit("26.05", &[typo], &[("Fiel", "File")])),
        "install-files reconfigure start-slurmd resume-nodes"
    );
}

#[test]
fn configless_nodes_get_no_copy_and_always_have_a_controller() {
    for (release, edit) in Release::ALL.into_iter().cartesian_product(EDITS) {
        let comparison = compare_edit(release.as_str(), &[CONFIGLESS], edit);
        assert!(!comparison.rollout.is_empty(), "{comparison:#?}");
        let mut is_controller_stopped = false;
        for step in &comparison.rollout {
            match step.action {
                "install-files" => assert_eq!(step.nodes, None),
                "stop-controller" => is_controller_stopped = true,
                "start-controller" => is_controller_stopped = false,
                "start-slurmd" | "restart-slurmd" => assert!(!is_controller_stopped),
                _ => {}
            }
        }
        assert!(!is_controller_stopped);
    }
}

#[test]
fn nodes_get_their_files_when_the_cluster_stops_being_configless() {
    let edit = &[("SlurmctldParameters=enable_configless", "")];
    let comparison = compare_edit("26.05", &[CONFIGLESS], edit);
    assert_eq!(
        format_actions(&comparison),
        "install-files remove-conf-server restart-controller restart-slurmd"
    );
    assert_eq!(comparison.rollout[0].nodes.as_deref(), Some("vega[1-2]"));
}

#[test]
fn commands_quote_names_for_the_shell() {
    let comparison = compare_edit("26.05", &[("=main", "=a;$(b)")], &[("=a;$(b)", "=main")]);
    let command = &comparison.rollout[0].commands[0];
    assert_eq!(
        command,
        "scontrol update PartitionName='a;$(b)' State=DRAIN"
    );

    let comparison = compare_edit("26.05", &[], REMOVE_GPUS);
    let command = &comparison.rollout[4].commands[0];
    assert_eq!(command, "scontrol update NodeName='vega[1-2]' State=RESUME");
}

#[test]
fn upgrade_goes_from_slurmdbd_to_the_clients() {
    let slurmdbd = (SETTING, "AccountingStorageType=accounting_storage/slurmdbd");
    assert_eq!(
        format_actions(&compare_releases("24.11", "26.05", &[slurmdbd])),
        "upgrade-database upgrade-controller upgrade-slurmd upgrade-clients"
    );
}

#[test]
fn distant_upgrade_goes_through_intermediate_releases() {
    let comparison = compare_releases("23.11", "26.05", &[]);
    assert!(
        comparison
            .summary
            .ends_with("the upgrade must go through 25.05.")
    );
    assert_eq!(
        format_actions(&comparison),
        "upgrade-controller upgrade-slurmd upgrade-clients wait-for-jobs \
         upgrade-controller upgrade-slurmd upgrade-clients"
    );
}

#[test]
fn upgrade_that_changes_the_default_select_plugin_drains_first() {
    let comparison = compare_releases("23.02", "23.11", &[("SelectType=select/cons_tres", "")]);
    assert!(!comparison.is_safe);
    assert!(format_actions(&comparison).starts_with("drain-nodes wait-for-jobs upgrade"));
}

#[test]
fn downgrade_is_unsafe_and_has_no_steps() {
    let comparison = compare_releases("26.05", "25.11", &[]);
    assert!(
        comparison.summary.contains("no downgrade"),
        "{comparison:#?}"
    );
    assert!(!comparison.is_safe && comparison.steps.is_empty());
}
