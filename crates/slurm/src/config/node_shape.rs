//! Derives a node's sockets, cores, threads and CPUs from the counts on its line.

use gresmap_base::{ConfigFinding, Edit, Fix, TokenSpan};
use gresmap_hardware::CpuShape;

use super::rules;
use crate::syntax::{Entry, KeyValue};

/// The counts that a node line gives. Each is at least 1.
pub(super) struct ConfiguredCounts {
    boards: Option<u32>,
    /// The total of all boards.
    sockets: Option<u32>,
    cores_per_socket: Option<u32>,
    threads_per_core: Option<u32>,
    cpus: Option<u32>,
}

impl ConfiguredCounts {
    pub fn from_entry(entry: &Entry) -> Self {
        let parse_count = |key| entry.parse_u32(key).map(|count| count.max(1));
        let boards = parse_count("Boards");
        let cores_per_socket = parse_count("CoresPerSocket");
        let threads_per_core = parse_count("ThreadsPerCore");
        let cpus = parse_count("CPUs").or(parse_count("Procs"));
        let sockets = parse_count("SocketsPerBoard")
            .map(|per_board| per_board.saturating_mul(boards.unwrap_or(1)))
            .or(parse_count("Sockets"));
        Self {
            boards,
            sockets,
            cores_per_socket,
            threads_per_core,
            cpus,
        }
    }

    /// The line gives `CPUs=`, and no count of sockets, cores or threads.
    pub fn has_only_cpus(&self) -> bool {
        self.cpus.is_some()
            && self.sockets.is_none()
            && self.cores_per_socket.is_none()
            && self.threads_per_core.is_none()
    }

    /// The line determines both the sockets and the cores.
    pub fn has_explicit_shape(&self) -> bool {
        self.cores_per_socket.is_some() && self.derive_socket_count().is_some()
    }

    fn derive_socket_count(&self) -> Option<u32> {
        if self.sockets.is_some() {
            return self.sockets;
        }
        let cpus = self.cpus?;
        let cores_per_socket = self.cores_per_socket.unwrap_or(1);
        let cpus_per_socket = cores_per_socket.saturating_mul(self.threads_per_core.unwrap_or(1));
        cpus.is_multiple_of(cpus_per_socket)
            .then_some(cpus / cpus_per_socket)
    }

    /// A shape past the limit on CPUs is reported, and replaced by a single CPU.
    pub fn derive_shape(&self, entry: &Entry, findings: &mut Vec<ConfigFinding>) -> CpuShape {
        let socket_count = self.derive_socket_count().or(self.boards).unwrap_or(1);
        let cores_per_socket = self.cores_per_socket.unwrap_or(1);
        let threads_per_core = self.threads_per_core.unwrap_or(1);
        if let Some(shape) = CpuShape::new(socket_count, cores_per_socket, threads_per_core) {
            return shape;
        }
        let message = format!("gresmap reads at most {} CPUs a node.", CpuShape::MAX_CPUS);
        findings.push(
            rules::PAST_LIMIT
                .create_finding(message)
                .with_span(entry.first_pair().span),
        );
        CpuShape {
            socket_count: 1,
            cores_per_socket: 1,
            threads_per_core: 1,
        }
    }

    /// Slurm keeps `CPUs=` only if it counts the sockets, the cores or the threads of `shape`.
    pub fn derive_cpu_count(
        &self,
        entry: &Entry,
        shape: CpuShape,
        findings: &mut Vec<ConfigFinding>,
    ) -> u32 {
        let Some(cpus) = self.cpus else {
            return shape.cpu_count();
        };
        if [shape.socket_count, shape.core_count(), shape.cpu_count()].contains(&cpus) {
            return cpus;
        }
        findings.push(self.report_reset(entry, cpus, shape.cpu_count()));
        shape.cpu_count()
    }

    fn report_reset(&self, entry: &Entry, configured: u32, effective: u32) -> ConfigFinding {
        let cpus_pair = entry.get("CPUs");
        let finding = rules::CPUS_RESET
            .create_finding(format!(
                "`CPUs={configured}` is not sockets x cores x threads, \
                 so Slurm gives these nodes {effective} CPUs."
            ))
            .with_span(cpus_pair.map(|pair| pair.span))
            .with_slurm_message(format!(
                "NodeNames={} CPUs={configured} match no Sockets, Sockets*CoresPerSocket or \
                 Sockets*CoresPerSocket*ThreadsPerCore. Resetting CPUs.",
                entry.first_pair().value
            ));

        if let Some(pair) = entry.get("Sockets")
            && effective.saturating_mul(self.boards.unwrap_or(1)) == configured
        {
            let fix = Fix::new_unsafe(
                "Count the sockets per board",
                [pair.create_key_edit("SocketsPerBoard")],
                format!(
                    "The nodes go from {effective} to {configured} CPUs, \
                     which ends the jobs that run on them."
                ),
            );
            return finding.with_related_span(pair.span).with_fix(fix);
        }
        let Some(pair) = cpus_pair else {
            return finding;
        };
        if self.cores_per_socket.is_none() || self.sockets.is_none() {
            return finding;
        }
        finding.with_fix(create_cpu_count_fix(entry, pair, effective))
    }
}

/// Sets the CPUs of the node line `entry` to `cpu_count`, in place of its own or inherited `pair`.
pub(super) fn create_cpu_count_fix(
    entry: &Entry,
    pair: &KeyValue,
    cpu_count: u32,
) -> Fix<TokenSpan> {
    let edit = if entry.has_explicit_key(&pair.key) {
        pair.create_value_edit(&cpu_count.to_string())
    } else {
        let after_node_name = entry.first_pair().span.collapse_to_end();
        Edit::new(after_node_name, format!(" CPUs={cpu_count}"))
    };
    let consequence = format!(
        "`CPUs={}` is lost. If that count is the right one, \
         correct the sockets, cores or threads instead.",
        pair.value
    );
    Fix::new_unsafe("Write the count that Slurm uses", [edit], consequence)
}
