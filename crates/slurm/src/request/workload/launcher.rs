//! The numbers of nodes and processes that a launcher's options ask for.

use std::ops::RangeInclusive;

use super::launcher_options::{LauncherKind, Role};

/// The variables that differ between the tasks of a step.
pub(super) const TASK_VARIABLES: [&str; 3] = ["SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID"];
/// The backend with which every launcher needs its own node rank.
pub(super) const STATIC_BACKEND: &str = "static";

/// One command of a launcher.
#[derive(Clone, Debug, PartialEq)]
pub struct Launcher {
    pub kind: LauncherKind,
    /// Its program's arguments differ between tasks, so that several copies are deliberate.
    pub is_task_specific: bool,
    pub(super) options: Vec<(Role, String)>,
    /// An unknown variable follows the options, and may hold more.
    pub(super) has_unknown_options: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcessCount {
    PerNode(u64),
    Total(u64),
    /// One for each GPU that the launcher sees.
    PerGpu,
}

impl Launcher {
    pub(super) fn parse(kind: LauncherKind, words: &[String]) -> Self {
        let arguments = kind.split_arguments(words);
        let mut options = arguments.options;
        for word in words.iter().filter(|_| kind == LauncherKind::Mpirun) {
            // The word can be part of another option's value.
            if word.to_ascii_lowercase().contains("oversubscribe") {
                options.push((Role::Oversubscription, String::new()));
            }
        }
        let per_node_count = options.iter().find_map(|(role, value)| {
            let count = value.strip_prefix("ppr:")?.split_once(":node")?.0;
            (*role == Role::Mapping).then(|| (Role::ProcessesPerNode, count.to_owned()))
        });
        options.retain(|(role, _)| *role != Role::Mapping);
        options.extend(per_node_count);
        let mut operands = arguments.operands.iter();
        Self {
            kind,
            options,
            has_unknown_options: arguments.operands.first().is_some_and(|word| {
                word.starts_with(['$', '`']) && !word.contains('/') && !word.ends_with(".py")
            }),
            is_task_specific: operands
                .any(|word| TASK_VARIABLES.iter().any(|name| word.contains(name))),
        }
    }

    /// The number of launchers that join one run, or `None` if it is unknown.
    pub fn get_node_range(&self) -> Option<RangeInclusive<u64>> {
        let Some(value) = self.find_value(Role::NodeCount) else {
            let has_default = match self.kind {
                LauncherKind::Torchrun => true,
                LauncherKind::Deepspeed => !self.has_option(Role::HostList),
                LauncherKind::Accelerate | LauncherKind::Mpirun => false,
            };
            return (has_default && !self.has_unknown_options).then_some(1..=1);
        };
        let (min, max) = value.split_once(':').unwrap_or((value, value));
        Some(parse_count(min)?..=parse_count(max)?)
    }

    /// Returns `None` if the number is unknown.
    pub fn get_process_count(&self) -> Option<ProcessCount> {
        if let Some(value) = self.find_value(Role::TotalProcesses) {
            return parse_count(value).map(ProcessCount::Total);
        }
        match (self.find_value(Role::ProcessesPerNode), self.kind) {
            (Some("gpu" | "auto"), _) => Some(ProcessCount::PerGpu),
            (Some(value), _) => parse_count(value).map(ProcessCount::PerNode),
            _ if self.has_unknown_options || self.has_option(Role::Configuration) => None,
            _ if self.has_option(Role::SlotList) => None,
            (None, LauncherKind::Torchrun) => Some(ProcessCount::PerNode(1)),
            (None, LauncherKind::Deepspeed) => Some(ProcessCount::PerGpu),
            (None, _) => None,
        }
    }

    /// Returns the highest GPU number that deepspeed's `--include` names.
    pub fn find_highest_slot(&self) -> Option<u64> {
        let hosts = self.find_value(Role::SlotList)?.split('@');
        let slot_lists = hosts.filter_map(|host| Some(host.split_once(':')?.1));
        let slots = slot_lists.flat_map(|list| list.split(','));
        slots.filter_map(|slot| slot.parse().ok()).max()
    }

    /// Whether one command starts the processes of all nodes, as mpirun does.
    pub fn starts_remote_processes(&self) -> bool {
        self.kind == LauncherKind::Mpirun
            || (self.kind == LauncherKind::Deepspeed
                && self.has_option(Role::HostList)
                && !self.has_option(Role::LocalOnly))
    }

    /// Whether a configuration that is not given can make it start processes on other nodes.
    pub fn may_start_remote_processes(&self) -> bool {
        self.has_unknown_options
            || (self.kind == LauncherKind::Accelerate
                && (self.has_option(Role::HostList) || self.has_option(Role::Configuration)))
    }

    /// Returns the node rank that every copy has, if each needs its own.
    pub fn find_constant_rank(&self) -> Option<u64> {
        let needs_rank = match self.find_value(Role::RendezvousBackend) {
            Some(backend) => backend == STATIC_BACKEND,
            None => !self.has_unknown_options && !self.has_option(Role::Configuration),
        };
        match self.find_value(Role::NodeRank) {
            _ if !needs_rank => None,
            Some(rank) => rank.parse().ok(),
            None if self.kind == LauncherKind::Torchrun && !self.has_unknown_options => Some(0),
            None => None,
        }
    }

    pub fn is_cpu_only(&self) -> bool {
        self.has_option(Role::CpuOnly)
    }

    /// Whether the job's task count does not limit its processes.
    pub fn ignores_task_count(&self) -> bool {
        self.has_unknown_options
            || self.has_option(Role::Oversubscription)
            || self.has_option(Role::HostList)
    }

    fn has_option(&self, role: Role) -> bool {
        self.find_value(role).is_some()
    }

    fn find_value(&self, role: Role) -> Option<&str> {
        let (_, value) = self.options.iter().rfind(|option| option.0 == role)?;
        Some(value)
    }
}

impl LauncherKind {
    /// The option that gives the number of nodes.
    pub fn format_node_count_option(self) -> String {
        self.format_option(Role::NodeCount)
    }

    /// The option that gives the rank of a node.
    pub fn format_rank_option(self) -> String {
        self.format_option(Role::NodeRank)
    }

    /// The option that gives the number of processes.
    pub fn format_process_option(self) -> String {
        self.format_option(match self {
            Self::Torchrun | Self::Deepspeed => Role::ProcessesPerNode,
            Self::Accelerate | Self::Mpirun => Role::TotalProcesses,
        })
    }
}

/// Returns `None` unless `text` is a positive 32-bit number.
fn parse_count(text: &str) -> Option<u64> {
    let count: u32 = text.parse().ok()?;
    (count > 0).then_some(count.into())
}
