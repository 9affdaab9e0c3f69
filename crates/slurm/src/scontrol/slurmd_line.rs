//! The line in which slurmd describes its hardware, in the output of `slurmd -C` or in its log.

use gresmap_base::{Finding, Line};
use gresmap_hardware::{CpuShape, Gpu, Machine, Vendor, rules};
use itertools::Itertools;

use super::record::Field;

/// The command that prints the line.
pub const COMMAND: &str = "slurmd -C";

const STARTUP_LOG_KEYS: [&str; 5] = ["CPUs", "Sockets", "Cores", "Threads", "Memory"];

/// Whether `line` is the one that slurmd logs at start-up. The line of `slurmd -C` cannot be
/// distinguished from a node line of slurm.conf.
pub fn is_startup_log_line(line: &str) -> bool {
    line.contains("Threads=")
        && STARTUP_LOG_KEYS
            .iter()
            .all(|key| find_value(line, key).is_some())
}

/// Whether `line` is one of those that `slurmd -C` prints after its node line.
pub fn is_trailer_line(line: &str) -> bool {
    (!line.trim().contains(' ') && find_value(line, "UpTime").is_some())
        || line.trim_start().starts_with("Found gpu:")
}

/// Returns the first value of `NodeName=` in `lines`.
pub fn find_node_name<'a>(lines: &[Line<'a>]) -> Option<&'a str> {
    lines
        .iter()
        .find_map(|line| find_value(line.text, "NodeName"))
}

/// Returns the machine that `lines` describe. slurmd may report NUMA nodes or caches as sockets, so
/// the output of lscpu should be merged before this one.
pub fn parse_output(lines: &[Line], findings: &mut Vec<Finding>) -> Machine {
    let mut machine = Machine::default();
    for line in lines {
        if find_value(line.text, "CPUs").is_none() {
            continue;
        }
        let shape = parse_cpu_shape(line.text);
        if shape.is_none() {
            findings.push(report_invalid_shape(line));
        }
        machine.cpu_info.shape = machine.cpu_info.shape.or(shape);
        let memory_mb = find_count(line.text, &["Memory", "RealMemory"]);
        machine.memory_mb = machine.memory_mb.or(memory_mb.map(u64::from));
        if let Some(gpus) = parse_gpus(line.text) {
            machine.reported_gpu_counts.clear();
            machine.add_reported_gpu_count("`slurmd -C`", gpus.len());
            machine.gpus = gpus;
        }
    }
    machine
}

fn parse_cpu_shape(line: &str) -> Option<CpuShape> {
    let socket_count = match find_count(line, &["Sockets"]) {
        Some(socket_count) => socket_count,
        None => {
            let board_count = find_count(line, &["Boards"]).unwrap_or(1);
            find_count(line, &["SocketsPerBoard"])?.checked_mul(board_count)?
        }
    };
    let cores_per_socket = find_count(line, &["Cores", "CoresPerSocket"])?;
    let threads_per_core = find_count(line, &["Threads", "ThreadsPerCore"])?;
    CpuShape::new(socket_count, cores_per_socket, threads_per_core)
}

/// Parses `Gres=gpu:name:count`. Other forms are ignored: slurmd lists MIG devices as it does GPUs,
/// and lists mixed models in no known order.
fn parse_gpus(line: &str) -> Option<Vec<Gpu>> {
    let ("gpu", name, count) = find_value(line, "Gres")?.split(':').collect_tuple()? else {
        return None;
    };
    let gpu_count: usize = count.parse().ok()?;
    let is_mig_profile = name.contains("g.");
    if gpu_count > Machine::MAX_DEVICES || is_mig_profile {
        return None;
    }
    let vendor = if name.contains("amd") || name.contains("instinct") {
        Vendor::Amd
    } else if name.contains("intel") {
        Vendor::Intel
    } else {
        Vendor::Nvidia
    };
    let gpu = Gpu {
        vendor,
        name: Some(name.to_owned()),
        ..Gpu::default()
    };
    Some(vec![gpu; gpu_count])
}

fn report_invalid_shape(line: &Line) -> Finding {
    rules::UNREADABLE_OUTPUT
        .create_finding("This line from slurmd lacks a usable count of sockets, cores or threads.")
        .with_span(line.span())
        .with_follow_up_command(COMMAND)
}

/// Returns the value of the first of `keys` that has a valid count in `line`.
fn find_count(line: &str, keys: &[&str]) -> Option<u32> {
    keys.iter()
        .find_map(|key| find_value(line, key)?.parse().ok())
}

/// Returns the first value of `key` in `line`, ignoring the case of the key.
fn find_value<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split_whitespace()
        .filter_map(Field::parse)
        .find(|field| field.key.eq_ignore_ascii_case(key))
        .map(|field| field.value)
}
