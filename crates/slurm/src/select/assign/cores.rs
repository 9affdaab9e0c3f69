//! Selects how many of each socket's eligible cores a job gets.

use super::core_packing::CoreCounter;
use crate::config::ConsumableResource;
use crate::job::{CoreSelectionRule, Job};
use crate::state::NodeUsage;
use crate::{CoreIndex, Node};

pub struct SelectedCores {
    pub cores_per_socket: Vec<u64>,
    /// Further cores, which the job gets although they are specialized or drained.
    pub withheld_cores: Vec<CoreIndex>,
    pub rule: CoreSelectionRule,
}

/// `eligible_cores` has a count for each socket. Returns `None` if they do not provide `cpu_count`
/// CPUs.
pub fn select_cores(
    job: &Job,
    node: Node,
    eligible_cores: &[u64],
    usage: &NodeUsage,
    cpu_count: u64,
) -> Option<SelectedCores> {
    let consumable_resource = job.policy.consumable_resource;
    let mut counter = CoreCounter::new(job, job.cpus_per_core(node), eligible_cores, cpu_count);
    let mut exhausted_sockets = Vec::new();
    let rule = if job.is_block_over_sockets || consumable_resource == ConsumableResource::Cpu {
        select_block(&mut counter);
        CoreSelectionRule::Block
    } else if job.cpus_per_task > 1 && job.tasks_per_socket.is_none() {
        counter.pack_whole_tasks();
        exhausted_sockets = select_cyclic(&mut counter, &[]);
        CoreSelectionRule::Packed
    } else {
        let skipped_sockets = find_unneeded_sockets(&counter);
        exhausted_sockets = select_cyclic(&mut counter, &skipped_sockets);
        CoreSelectionRule::Cyclic
    };
    // The block rule and `--overcommit` accept a shortfall.
    if counter.remaining_cpu_count > 0 && rule != CoreSelectionRule::Block && !job.is_overcommitted
    {
        return None;
    }

    // Quirk: under the block rule, a node without a task keeps every core of its plan.
    let mut cores_per_socket = match cpu_count {
        0 if rule == CoreSelectionRule::Block => eligible_cores.to_vec(),
        _ => counter.selected_cores,
    };
    let free_cores = usage.free_cores_per_socket();
    let mut withheld_cores = Vec::new();
    if consumable_resource == ConsumableResource::Socket {
        // Quirk: a socket is not completed if the cyclic rule found it without an eligible core.
        for socket in (0..free_cores.len()).filter(|socket| !exhausted_sockets.contains(socket)) {
            let selected_count = cores_per_socket[socket];
            if selected_count > 0 {
                withheld_cores.extend(iter_included_cores(
                    node,
                    usage,
                    socket as u32,
                    selected_count,
                    rule,
                ));
                cores_per_socket[socket] = free_cores[socket];
            }
        }
    }
    Some(SelectedCores {
        cores_per_socket,
        withheld_cores,
        rule,
    })
}

/// Iterates over the specialized and drained cores that `CR_Socket` adds to the `selected_count`
/// cores of `socket`. Quirk: the block rule adds all, and the others those above the selected cores.
fn iter_included_cores(
    node: Node,
    usage: &NodeUsage,
    socket: u32,
    selected_count: u64,
    rule: CoreSelectionRule,
) -> impl Iterator<Item = CoreIndex> {
    let socket_size = node.class.registration.shape.cores_per_socket;
    let is_withheld = move |core| usage.is_core_withheld(node, core);
    let mut skipped_count = if rule == CoreSelectionRule::Block {
        0
    } else {
        selected_count
    };
    (socket * socket_size..(socket + 1) * socket_size)
        .map(CoreIndex)
        .skip_while(move |&core| {
            let is_skipped = skipped_count > 0;
            skipped_count -= u64::from(is_skipped && !is_withheld(core));
            is_skipped
        })
        .filter(move |&core| is_withheld(core))
}

/// Uses the socket with the fewest cores that holds all the CPUs, or else the largest sockets first.
fn select_block(counter: &mut CoreCounter) {
    let job = counter.job;
    let required_core_count = match job.cores_per_task(counter.cpus_per_core) {
        Some(cores_per_task) => counter.remaining_cpu_count / job.cpus_per_task * cores_per_task,
        None => counter.remaining_cpu_count.div_ceil(counter.cpus_per_core),
    };
    let mut sockets: Vec<usize> = (0..counter.eligible_cores.len()).collect();
    sockets.sort_by_key(|&socket| {
        let core_count = counter.eligible_cores[socket];
        let is_too_small = core_count < required_core_count;
        (is_too_small, core_count.abs_diff(required_core_count))
    });
    for socket in sockets {
        counter.fill_socket(socket);
    }
}

/// Selects one core from each socket in turn, until no CPU remains or only `skipped_sockets` have
/// available cores. Returns the sockets that had no available core in their turn.
fn select_cyclic(counter: &mut CoreCounter, skipped_sockets: &[usize]) -> Vec<usize> {
    let mut exhausted_sockets = Vec::new();
    let records_sockets = counter.job.policy.consumable_resource == ConsumableResource::Socket;
    let mut has_progressed = true;
    while has_progressed {
        has_progressed = false;
        for socket in 0..counter.eligible_cores.len() {
            if counter.remaining_cpu_count == 0 {
                return exhausted_sockets;
            }
            if skipped_sockets.contains(&socket) {
                continue;
            }
            if counter.has_available_core(socket) {
                counter.selected_cores[socket] += 1;
                counter.remaining_cpu_count = counter
                    .remaining_cpu_count
                    .saturating_sub(counter.cpus_per_core);
                has_progressed = true;
            } else if records_sockets && !exhausted_sockets.contains(&socket) {
                exhausted_sockets.push(socket);
            }
        }
    }
    exhausted_sockets
}

/// Under `--ntasks-per-socket`, the lowest sockets without which the job still has enough CPUs.
fn find_unneeded_sockets(counter: &CoreCounter) -> Vec<usize> {
    let mut sockets = Vec::new();
    let Some(tasks_per_socket) = counter.job.tasks_per_socket else {
        return sockets;
    };
    let max_cpus_per_socket = tasks_per_socket * counter.job.cpus_per_task;
    let capacities = counter
        .eligible_cores
        .iter()
        .map(|core_count| max_cpus_per_socket.min(core_count * counter.cpus_per_core));
    let total_capacity: u64 = capacities.clone().sum();
    let mut surplus = total_capacity.saturating_sub(counter.remaining_cpu_count);
    for (socket, capacity) in capacities.enumerate() {
        if surplus > 0 && capacity <= surplus {
            surplus -= capacity;
            sockets.push(socket);
        }
    }
    sockets
}
