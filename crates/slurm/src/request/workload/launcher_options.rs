//! Splits a launcher's own options from the program that it starts.

use strum::Display;

use LauncherKind::{Accelerate, Deepspeed, Mpirun, Torchrun};

/// A program that starts the processes of a parallel program. `Display` gives its command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum LauncherKind {
    Torchrun,
    #[strum(serialize = "accelerate launch")]
    Accelerate,
    Deepspeed,
    Mpirun,
}

/// The meaning of an option that affects where processes run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    NodeCount,
    ProcessesPerNode,
    TotalProcesses,
    NodeRank,
    RendezvousBackend,
    /// Open MPI's `--map-by`.
    Mapping,
    /// The launcher starts processes on the hosts of its own list.
    HostList,
    /// The launcher does not start processes on other hosts, although it has a list of them.
    LocalOnly,
    /// The GPUs to use, as in `host1:0,1@host2:2`.
    SlotList,
    /// A file or a filter decides what the other options leave open.
    Configuration,
    CpuOnly,
    /// The launcher may start more processes than the job has tasks.
    Oversubscription,
}

/// Each option's spellings, with `-` for `_` and without leading dashes. Reduced scripts use the
/// first one.
#[rustfmt::skip]
const OPTIONS: &[(LauncherKind, Role, &[&str])] = &[
    (Torchrun, Role::NodeCount, &["nnodes"]),
    (Torchrun, Role::ProcessesPerNode, &["nproc-per-node"]),
    (Torchrun, Role::NodeRank, &["node-rank"]),
    (Torchrun, Role::RendezvousBackend, &["rdzv-backend"]),
    (Accelerate, Role::NodeCount, &["num-machines"]),
    (Accelerate, Role::TotalProcesses, &["num-processes"]),
    (Accelerate, Role::NodeRank, &["machine-rank"]),
    (Accelerate, Role::RendezvousBackend, &["rdzv-backend"]),
    (Accelerate, Role::HostList, &["deepspeed-hostfile", "mpirun-hostfile"]),
    (Accelerate, Role::Configuration, &["config-file", "use-deepspeed"]),
    (Accelerate, Role::CpuOnly, &["cpu", "use-cpu"]),
    (Deepspeed, Role::NodeCount, &["num-nodes"]),
    (Deepspeed, Role::ProcessesPerNode, &["num-gpus", "num-accelerators"]),
    (Deepspeed, Role::NodeRank, &["node-rank"]),
    (Deepspeed, Role::HostList, &["hostfile", "H"]),
    (Deepspeed, Role::LocalOnly, &["no-ssh"]),
    (Deepspeed, Role::SlotList, &["include", "i"]),
    (Deepspeed, Role::Configuration, &["exclude", "e"]),
    (Mpirun, Role::TotalProcesses, &["np", "n", "c"]),
    (Mpirun, Role::ProcessesPerNode, &["npernode", "N", "ppn", "perhost"]),
    (Mpirun, Role::Mapping, &["map-by"]),
    (Mpirun, Role::HostList, &["hostfile", "machinefile", "host", "hosts", "H", "f", "rankfile"]),
    (Mpirun, Role::Oversubscription, &["oversubscribe", "use-hwthread-cpus"]),
];

/// The options of the Python launchers that have no value. Every other one has one.
const PYTHON_FLAGS: [&str; 18] = [
    "bind-cores-to-rank",
    "cpu",
    "debug",
    "force-multi",
    "m",
    "module",
    "multi-gpu",
    "no-local-rank",
    "no-python",
    "no-ssh",
    "no-ssh-check",
    "run-path",
    "same-network",
    "standalone",
    "use-cpu",
    "use-deepspeed",
    "use-env",
    "use-fsdp",
];
/// The options of mpirun that are not in [`OPTIONS`], and have one value.
const MPI_VALUE_OPTIONS: [&str; 11] = [
    "bind-to",
    "bootstrap",
    "cpu-bind",
    "d",
    "depth",
    "iface",
    "launcher",
    "prefix",
    "rank-by",
    "wdir",
    "x",
];
const MPI_PAIR_OPTIONS: [&str; 6] = ["env", "genv", "gmca", "mca", "pmixmca", "prtemca"];
/// Python's argparse accepts a prefix of an option. A shorter one is ambiguous.
const MIN_ABBREVIATION_LENGTH: usize = 5;

pub(super) struct LauncherArguments<'a> {
    /// The value of an option without one is empty.
    pub options: Vec<(Role, String)>,
    /// The program and its arguments.
    pub operands: &'a [String],
}

impl LauncherKind {
    /// Returns the option that has `role`, with its dashes.
    pub(super) fn format_option(self, role: Role) -> String {
        let row = OPTIONS.iter().find(|row| row.0 == self && row.1 == role);
        let name = row.map_or("", |(_, _, names)| names[0]);
        match self {
            Mpirun => format!("-{name}"),
            _ => format!("--{}", name.replace('-', "_")),
        }
    }

    pub(super) fn split_arguments(self, mut words: &[String]) -> LauncherArguments<'_> {
        let mut options = Vec::new();
        while let [word, rest @ ..] = words
            && word.starts_with('-')
        {
            let (name, attached_value) = match word.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (word.as_str(), None),
            };
            let name = name.trim_start_matches('-').replace('_', "-");
            let role = self.find_role(&name);
            let value_count = match (attached_value, rest.first()) {
                (None, Some(next_word)) => self.count_values(&name, role, next_word),
                _ => 0,
            };
            let values;
            (values, words) = rest.split_at(value_count.min(rest.len()));
            let value = attached_value.or(values.first().map(String::as_str));
            options.extend(role.map(|role| (role, value.unwrap_or_default().to_owned())));
        }
        LauncherArguments {
            options,
            operands: words,
        }
    }

    fn find_role(self, name: &str) -> Option<Role> {
        let can_abbreviate = self != Mpirun && name.len() >= MIN_ABBREVIATION_LENGTH;
        let is_match =
            |spelling: &&str| *spelling == name || (can_abbreviate && spelling.starts_with(name));
        let mut rows = OPTIONS.iter();
        let (_, role, _) =
            rows.find(|(kind, _, spellings)| *kind == self && spellings.iter().any(is_match))?;
        Some(*role)
    }

    fn count_values(self, name: &str, role: Option<Role>, next_word: &str) -> usize {
        if self != Mpirun {
            let is_value = !next_word.starts_with('-') && !next_word.ends_with(".py");
            return usize::from(is_value && !PYTHON_FLAGS.contains(&name));
        }
        match role {
            Some(Role::Oversubscription) => 0,
            Some(_) => 1,
            None if MPI_PAIR_OPTIONS.contains(&name) => 2,
            None => usize::from(MPI_VALUE_OPTIONS.contains(&name)),
        }
    }
}
