//! Keys, values and combinations of settings that stop the daemons, and those that do not.

use gresmap_base::{FileId, Line, Severity};
use gresmap_slurm::config::ConfigSource;
use gresmap_slurm::schema::{ConfigKind, KeyTable, ValueType};
use gresmap_slurm::syntax::ConfigFile;
use gresmap_slurm::{Configuration, Release};

const IDENTITY: &str = "ClusterName=c\nSlurmctldHost=ctl\n";
const NODE_LINE: &str = "NodeName=n1 CPUs=8\n";

fn parse_files(release: Release, files: &[(ConfigKind, &str)]) -> Configuration {
    let mut parsed_files = Vec::new();
    for (index, &(kind, text)) in files.iter().enumerate() {
        let id = FileId::Input {
            source_index: index as u32,
            section_index: 0,
        };
        parsed_files.push((kind, ConfigFile::parse(&Line::split(text, index), id)));
    }
    let sources: Vec<_> = parsed_files
        .iter()
        .map(|(kind, file)| ConfigSource {
            name: None,
            kind: Some(*kind),
            node_scope: None,
            file,
        })
        .collect();
    Configuration::from_sources(&sources, release)
}

fn parse_slurm_conf(release: Release, lines: &str) -> Configuration {
    parse_files(
        release,
        &[(
            ConfigKind::Slurm,
            &format!("{IDENTITY}{lines}\n{NODE_LINE}"),
        )],
    )
}

fn list_error_rules(configuration: &Configuration) -> Vec<&'static str> {
    let errors = configuration
        .findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error);
    errors.map(|finding| finding.rule).collect()
}

#[test]
fn fatal_lines_stop_the_controller() {
    for (lines, expected_rule) in [
        ("SelectTypeParameters=CR_GPU", "bad-value"),
        ("PropagateResourceLimitsExcept=memlock", "bad-value"),
        ("Licenses=matlab:ten", "bad-value"),
        ("PartitionName=p MaxTime=2h", "bad-value"),
        ("PartitionName=p Default=maybe", "bad-value"),
        ("NodeName=n2 State=UP", "bad-value"),
        ("KillWait=65536", "not-a-number"),
        ("SchedulerType=backfill", "bad-setting"),
        ("SelectType=cons_tres", "bad-setting"),
        ("SallocDefaultCommand=srun", "bad-setting"),
        ("SlurmstepdParameters=x", "unknown-key"),
        ("DownNodes=n1 Cause=x", "unknown-key"),
        ("PreemptMode=REQUEUE", "conflicting-settings"),
        (
            "SelectTypeParameters=CR_Core,CR_CPU",
            "conflicting-settings",
        ),
        ("AccountingStorageTRES=gres/gpu", "conflicting-settings"),
        ("PriorityWeightTRES=GRES/gpu=5", "conflicting-settings"),
        ("PartitionName=p\nPartitionName=p", "conflicting-settings"),
        ("PartitionName=p AllowQos=normal", "conflicting-settings"),
        ("MaxNodeCount=1\nNodeName=n2", "conflicting-settings"),
        ("NodeSet=n1 Nodes=n1", "conflicting-settings"),
        ("SlurmctldHost=ctl(10.0.0.1)", "conflicting-settings"),
        ("NodeName=m[1-3] NodeAddr=a[1-2]", "conflicting-settings"),
        ("NodeName=m[1-3] Port=7001-7002", "conflicting-settings"),
        ("PowerAction=up Program=/bin/true", "conflicting-settings"),
        ("JobCompType=jobcomp/script", "conflicting-settings"),
        (
            "SchedulerParameters=max_script_size=999999999",
            "conflicting-settings",
        ),
        ("NodeName=n2 Port=70000", "bad-value"),
        ("SlurmctldHost=backup(10.0.0.2", "bad-value"),
        ("SuspendTime=-5", "bad-value"),
        ("BcastExclude=lib", "bad-value"),
    ] {
        let configuration = parse_slurm_conf(Release::V26_05, lines);
        assert_eq!(list_error_rules(&configuration), [expected_rule], "{lines}");
        assert!(configuration.slurm_conf.has_fatal_error, "{lines}");
    }
}

#[test]
fn accepted_lines_have_no_error() {
    for lines in [
        "SlurmdDebug=loud\nSlurmdDebug=3",
        "KillWait=********\nSlurmdDebug=redacted2",
        "JobSubmitPlugins=lua,site_policy",
        "SwitchType=none",
        "ReconfigFlags=Unknown\nSuspendTime=-1\nPartitionName=p AllowQos=ALL",
        "NodeName=m[1-2] NodeAddr=a[1-2] NodeHostname=one-host Port=[7001-7002]",
        "PluginDir=/opt/lib\nSwitchType=switch/custom",
        "PriorityType=priority/basic\nPriorityWeightTRES=GRES/gpu=5",
        "PartitionName=p PreemptMode=x OverSubscribe=FORCE:2 TRESBillingWeights=Mem=0.25G",
    ] {
        let configuration = parse_slurm_conf(Release::V26_05, lines);
        assert_eq!(list_error_rules(&configuration), [""; 0], "{lines}");
    }
}

#[test]
fn absent_setting_is_an_error_only_in_a_whole_file() {
    for (text, is_fatal) in [
        ("PreemptMode=REQUEUE\nAccountingStorageTRES=gres/gpu", false),
        ("SlurmctldHost=ctl", true),
        ("ControlMachine=ctl", true),
        ("ClusterName=c", true),
        ("ClusterName=c\nControlMachine=ctl", false),
        ("ClusterName=c\nInclude absent.conf", false),
    ] {
        let configuration = parse_files(Release::V26_05, &[(ConfigKind::Slurm, text)]);
        assert_eq!(configuration.slurm_conf.has_fatal_error, is_fatal, "{text}");
    }
}

#[test]
fn outcome_follows_the_release() {
    for (lines, accepting_release, rejecting_release) in [
        ("PartitionName=p QOS=high", Release::V25_05, Release::V26_05),
        ("ResumeTimeout=100000", Release::V26_11, Release::V26_05),
        ("GetEnvTimeout=x", Release::V25_05, Release::V24_11),
        ("JobCompType=jobcomp/x", Release::V22_05, Release::V23_02),
        (
            "MaxNodeCount=1\nNodeName=n2",
            Release::V24_05,
            Release::V24_11,
        ),
        (
            "SelectType=select/cons_tres\nNodeName=n2 CPUs=2 Sockets=2 CoresPerSocket=4",
            Release::V23_02,
            Release::V22_05,
        ),
    ] {
        let is_fatal = |release| parse_slurm_conf(release, lines).slurm_conf.has_fatal_error;
        assert!(!is_fatal(accepting_release), "{lines}");
        assert!(is_fatal(rejecting_release), "{lines}");
    }
}

#[test]
fn conflicts_span_slurm_conf_and_cgroup_conf() {
    let slurm_conf = format!(
        "{IDENTITY}TaskPlugin=task/cgroup\nJobAcctGatherParams=OverMemoryKill\n{NODE_LINE}"
    );
    for (cgroup_conf, stops_controller, stops_slurmd) in [
        ("ConstrainRAMSpace=no", false, false),
        ("ConstrainRAMSpace=yes", true, false),
        ("CgroupPlugin=disabled", false, true),
    ] {
        let files = [
            (ConfigKind::Slurm, &*slurm_conf),
            (ConfigKind::Cgroup, cgroup_conf),
        ];
        let config = parse_files(Release::V26_05, &files).slurm_conf;
        assert_eq!(config.has_fatal_error, stops_controller, "{cgroup_conf}");
        assert_eq!(config.has_slurmd_error, stops_slurmd, "{cgroup_conf}");
    }
}

#[test]
fn missing_task_plugin_stops_only_slurmd() {
    let config = parse_slurm_conf(Release::V26_05, "TaskPlugin=task/afinity").slurm_conf;
    assert!(config.has_slurmd_error && !config.has_fatal_error);
}

#[test]
fn auxiliary_files_are_checked_if_slurm_reads_them() {
    for (setting, kind, text, is_fatal) in [
        ("", ConfigKind::Cgroup, "ConstrainDevices=true", false),
        ("", ConfigKind::Cgroup, "ConstrainDevice=yes", true),
        ("", ConfigKind::Cgroup, "ConstrainKmemSpace=no", true),
        ("", ConfigKind::Cgroup, "AllowedRAMSpace=95%", true),
        ("", ConfigKind::Topology, "BlokSizes=1", false),
        (
            "TopologyPlugin=topology/block",
            ConfigKind::Topology,
            "BlokSizes=1",
            true,
        ),
        (
            "TopologyPlugin=topology/block",
            ConfigKind::Topology,
            "SwitchName=s Nodes=n1",
            true,
        ),
    ] {
        let slurm_conf = format!("{IDENTITY}{setting}\n{NODE_LINE}");
        let configuration = parse_files(
            Release::V26_05,
            &[(ConfigKind::Slurm, &slurm_conf), (kind, text)],
        );
        assert_eq!(configuration.slurm_conf.has_fatal_error, is_fatal, "{text}");
    }
}

#[test]
fn explicit_feature_overrides_an_inherited_alias() {
    let config = parse_slurm_conf(
        Release::V26_05,
        "NodeName=DEFAULT Features=a\nNodeName=n2 Feature=b",
    )
    .slurm_conf;
    assert_eq!(*config.node_definitions[0].features, ["b"]);
    assert_eq!(*config.node_definitions[1].features, ["a"]);
}

#[test]
fn partition_limits_follow_every_boolean_spelling() {
    for (value, expected) in [
        ("false", false),
        ("0", false),
        ("ALL", true),
        ("true", true),
    ] {
        let config =
            parse_slurm_conf(Release::V26_05, &format!("EnforcePartLimits={value}")).slurm_conf;
        assert_eq!(config.policy.enforces_partition_limits, expected, "{value}");
    }
}

#[test]
fn host_dependent_keys_are_listed() {
    let lines = "Prolog=/bin/p\nSlurmUser=slurm\nJobSubmitPlugins=lua\nSchedulerType=sched/builtin";
    let config = parse_slurm_conf(Release::V26_05, lines).slurm_conf;
    assert_eq!(
        config.list_host_dependent_keys(),
        ["Prolog", "SlurmUser", "JobSubmitPlugins"]
    );
}

#[test]
fn every_typed_setting_rejects_an_invalid_value_in_every_release() {
    for spec in KeyTable::Setting.list_specs() {
        for release in Release::ALL {
            let value_type = spec.get_value_type(release);
            if !value_type.is_scalar()
                && !matches!(value_type, ValueType::Duration | ValueType::SignedDuration)
            {
                continue;
            }
            let configuration = parse_slurm_conf(release, &format!("{}=invalid)", spec.name));
            assert!(
                configuration.slurm_conf.has_fatal_error,
                "{} on {release}",
                spec.name
            );
        }
    }
}
