//! Selects shards and MPS shares.

use std::cmp::Reverse;

use super::selection::{DeviceSelection, SocketQuota};
use super::selector::SocketAffinity;
use crate::GpuIndex;
use crate::job::{DeviceAllocation, GpuSelectionRule};

/// Selects `share_count` shares on one GPU or, if none has that many and the cluster allows it, on
/// several. It tries `local_sockets`, then the GPUs without affinity, then `remote_sockets`.
pub fn select_shares(
    selection: &mut DeviceSelection,
    share_count: u64,
    local_sockets: &[SocketAffinity],
    remote_sockets: &[SocketAffinity],
) {
    let devices = list_devices(selection, local_sockets, remote_sockets);
    let mut candidates = devices.iter().copied();
    if let Some(device) = candidates.find(|&device| count_free(selection, device) >= share_count) {
        add_shares(selection, device, share_count);
    } else if selection.job.policy.spreads_shared_gres {
        for device in devices {
            let count = count_free(selection, device).min(share_count - selection.amount);
            add_shares(selection, device, count);
        }
    }
}

/// Selects the shares of each task on one GPU, until there are `share_count`. Each of `quotas` has
/// the shares of the tasks on its socket.
pub fn select_task_shares(
    selection: &mut DeviceSelection,
    share_count: u64,
    quotas: &[SocketQuota],
    remote_sockets: &[SocketAffinity],
) {
    let per_task = selection.request.per_task;
    let is_one_task_per_gpu = selection.job.is_one_task_per_gpu;
    for quota in quotas {
        let target_count = share_count.min(selection.amount.saturating_add(quota.device_count));
        for device in list_devices(selection, &[quota.affinity], remote_sockets) {
            let max_count = count_free(selection, device).min(target_count - selection.amount);
            let mut task_count = max_count / per_task;
            if is_one_task_per_gpu {
                task_count = task_count.min(u64::from(count_selected(selection, device) == 0));
            }
            add_shares(selection, device, task_count * per_task);
        }
    }
}

/// The GPUs in order of preference. One may be listed twice.
fn list_devices(
    selection: &DeviceSelection,
    local_sockets: &[SocketAffinity],
    remote_sockets: &[SocketAffinity],
) -> Vec<usize> {
    let Some(selector) = &selection.selector else {
        return Vec::new();
    };
    let mut devices = Vec::new();
    let affinities = local_sockets
        .iter()
        .chain(&[SocketAffinity::AllSockets])
        .chain(remote_sockets);
    for &affinity in affinities {
        let start_index = devices.len();
        devices.extend(selector.available_devices(affinity));
        if selection.job.policy.prefers_least_loaded_shared_gres {
            devices[start_index..]
                .sort_by_key(|&device| Reverse(compute_free_fraction(selection, device)));
        }
    }
    devices
}

fn count_selected(selection: &DeviceSelection, device: usize) -> u64 {
    let mut shares = selection.shares.iter();
    let existing = shares.find(|shares| shares.device.0 as usize == device);
    existing.map_or(0, |shares| shares.count)
}

/// The shares of `device` that neither another job nor this selection holds.
fn count_free(selection: &DeviceSelection, device: usize) -> u64 {
    selection.count_free_on_device(device) - count_selected(selection, device)
}

fn add_shares(selection: &mut DeviceSelection, device: usize, count: u64) {
    if count == 0 {
        return;
    }
    let device = GpuIndex(device as u32);
    let shares = &mut selection.shares;
    match shares.binary_search_by_key(&device, |shares| shares.device) {
        Ok(index) => shares[index].count += count,
        Err(index) => shares.insert(index, DeviceAllocation { device, count }),
    }
    selection.amount += count;
    selection.rule = if shares.len() == 1 {
        GpuSelectionRule::SharedGres
    } else {
        GpuSelectionRule::SpreadShares
    };
}

/// The part of a device that other jobs leave free, as a fixed-point number with 32 fractional bits.
fn compute_free_fraction(selection: &DeviceSelection, device: usize) -> u128 {
    let free_count = u128::from(selection.count_free_on_device(device));
    (free_count << 32) / u128::from(selection.gres().devices[device].capacity)
}
