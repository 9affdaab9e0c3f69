//! What the daemons need before a changed setting takes effect.

use super::policy::SelectType;
use super::slurm_conf::SlurmConf;
use crate::ReleaseFeatures;
use crate::schema::lookup::contains_key;

/// The keys of slurm.conf that slurmctld reads only when it starts.
const CONTROLLER_STARTUP_KEYS: &[&str] = &[
    "AccountingStorageEnforce",
    "AccountingStorageType",
    "AuthAltParameters",
    "AuthAltTypes",
    "BurstBufferType",
    "JobCompType",
    "MaxJobCount",
    "MaxNodeCount",
    "PowerPlugin",
    "PriorityType",
    "SchedulerType",
    "SelectTypeParameters",
    "SlurmctldParameters",
];

/// The keys of slurm.conf that slurmd, too, reads only when it starts.
const DAEMON_STARTUP_KEYS: &[&str] = &[
    "BackupAddr",
    "BackupController",
    "ControlAddr",
    "CoreSpecPlugin",
    "GresTypes",
    "JobContainerType",
    "NodeFeaturesPlugins",
    "PluginDir",
    "ProctrackType",
    "RoutePlugin",
    "SlurmctldAddr",
    "SlurmctldHost",
    "SlurmdParameters",
    "TaskPlugin",
    "TopologyPlugin",
];

/// The items of `CommunicationParameters` that select the addresses on which the daemons listen.
const LISTENER_PARAMETERS: [&str; 4] = [
    "DisableIPv4",
    "EnableIPv6",
    "NoCtldInAddrAny",
    "NoInAddrAny",
];

/// The keys of cgroup.conf that locate the cgroups, so that slurmd no longer finds those of
/// running jobs after a change.
const CGROUP_HIERARCHY_KEYS: &[&str] = &[
    "CgroupJobIdPaths",
    "CgroupMountpoint",
    "CgroupPlugin",
    "CgroupSlice",
    "IgnoreSystemd",
];

/// The daemons that must restart. Each variant includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum RestartScope {
    /// `scontrol reconfigure` is enough.
    #[default]
    None,
    Controller,
    AllDaemons,
}

/// A setting whose change needs more than a reconfiguration on some or all releases, or endangers
/// jobs. A spelling of the same value, such as the default written out, is no change of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
pub enum CriticalSetting {
    AuthType,
    AuthInfo,
    CredType,
    #[strum(serialize = "TLSType")]
    TlsType,
    ClusterName,
    /// Only its `LISTENER_PARAMETERS`.
    CommunicationParameters,
    /// Whether it is select/linear. The other plugins read each other's saved jobs.
    SelectType,
    /// Only the primary controller.
    SlurmctldHost,
    SlurmctldPort,
    SlurmdPort,
    SlurmdSpoolDir,
    SlurmdUser,
    SlurmUser,
    StateSaveLocation,
    SwitchType,
}

impl CriticalSetting {
    pub fn key(self) -> &'static str {
        self.into()
    }

    /// The value in `config`, in one spelling, or else the default.
    pub fn resolve_value(self, config: &SlurmConf) -> String {
        let value = config.setting(self.key()).map(|pair| &*pair.value);
        match self {
            Self::AuthType | Self::CredType => normalize_plugin(value.unwrap_or("munge")),
            Self::TlsType | Self::SwitchType => normalize_plugin(value.unwrap_or("none")),
            Self::AuthInfo => value.unwrap_or_default().to_owned(),
            Self::ClusterName => value.unwrap_or_default().to_ascii_lowercase(),
            Self::CommunicationParameters => list_listener_parameters(config).join(","),
            Self::SelectType => match config.policy.select_type {
                SelectType::Linear => "linear".to_owned(),
                SelectType::ConsTres | SelectType::ConsRes => "cons_tres".to_owned(),
            },
            Self::SlurmctldHost => find_primary_host(config).to_owned(),
            Self::SlurmctldPort => value.unwrap_or("6817").to_owned(),
            Self::SlurmdPort => value.unwrap_or("6818").to_owned(),
            Self::SlurmdSpoolDir => normalize_directory(value.unwrap_or("/var/spool/slurmd")),
            Self::SlurmdUser | Self::SlurmUser => value.unwrap_or("root").to_owned(),
            Self::StateSaveLocation => normalize_directory(value.unwrap_or("/var/spool")),
        }
    }

    pub fn get_restart_scope(self, features: &ReleaseFeatures) -> RestartScope {
        match self {
            Self::ClusterName | Self::StateSaveLocation => RestartScope::Controller,
            Self::SelectType | Self::SlurmdSpoolDir | Self::SwitchType
                if features.reconfigure_restarts_daemons =>
            {
                RestartScope::None
            }
            _ => RestartScope::AllDaemons,
        }
    }

    /// Whether no rollout of a change keeps the running jobs.
    pub fn ends_running_jobs(self, features: &ReleaseFeatures) -> bool {
        match self {
            Self::AuthType
            | Self::CredType
            | Self::TlsType
            | Self::SelectType
            | Self::SlurmdSpoolDir
            | Self::SlurmdUser
            | Self::SlurmUser
            | Self::SwitchType => true,
            Self::SlurmctldHost | Self::SlurmctldPort => !features.steps_follow_controller,
            Self::AuthInfo
            | Self::ClusterName
            | Self::CommunicationParameters
            | Self::SlurmdPort
            | Self::StateSaveLocation => false,
        }
    }

    /// Whether slurmctld loses or rejects its saved state after a change, unless that is migrated.
    pub fn invalidates_saved_state(self) -> bool {
        matches!(self, Self::ClusterName | Self::StateSaveLocation)
    }
}

/// The daemons that must restart after a change of the global `key` of slurm.conf, apart from
/// those of its [`CriticalSetting`].
pub fn get_setting_restart_scope(key: &str, features: &ReleaseFeatures) -> RestartScope {
    if features.reconfigure_restarts_daemons {
        RestartScope::None
    } else if contains_key(DAEMON_STARTUP_KEYS, key) {
        RestartScope::AllDaemons
    } else if contains_key(CONTROLLER_STARTUP_KEYS, key) {
        RestartScope::Controller
    } else {
        RestartScope::None
    }
}

/// Whether a change of `key` in cgroup.conf needs a restart of slurmd on idle nodes.
pub fn is_cgroup_hierarchy_key(key: &str) -> bool {
    contains_key(CGROUP_HIERARCHY_KEYS, key)
}

/// The value that a key of `CGROUP_HIERARCHY_KEYS` has if cgroup.conf omits it.
pub fn get_cgroup_hierarchy_default(key: &str) -> &'static str {
    match key.to_ascii_lowercase().as_str() {
        "cgroupmountpoint" => "/sys/fs/cgroup",
        "cgroupplugin" => "autodetect",
        "cgroupslice" => "system.slice",
        _ => "no",
    }
}

/// Reduces `auth/munge` to `munge`.
fn normalize_plugin(value: &str) -> String {
    let name = value.rsplit_once('/').map_or(value, |(_, name)| name);
    name.to_ascii_lowercase()
}

fn normalize_directory(path: &str) -> String {
    format!("{}/", path.trim_end_matches('/'))
}

fn list_listener_parameters(config: &SlurmConf) -> Vec<&'static str> {
    let Some(pair) = config.setting("CommunicationParameters") else {
        return Vec::new();
    };
    LISTENER_PARAMETERS
        .into_iter()
        .filter(|parameter| pair.contains_item(parameter))
        .collect()
}

/// The host name of the primary controller, without the address in parentheses.
fn find_primary_host(config: &SlurmConf) -> &str {
    let mut settings = config.settings.iter();
    let first_host = settings.find(|pair| pair.has_key("SlurmctldHost"));
    first_host
        .or(config.setting("ControlMachine"))
        .and_then(|pair| pair.value.split(['(', ',']).next())
        .unwrap_or_default()
}
