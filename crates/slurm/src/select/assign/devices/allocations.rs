//! Builds the [`GresAllocation`]s of selected devices and of whole nodes.

use itertools::Itertools;

use super::selection::DeviceSelection;
use crate::config::SelectType;
use crate::job::{DeviceAllocation, GresAllocation, Job};
use crate::registration::Gres;
use crate::request::GresRequest;
use crate::{GpuIndex, Node};

/// Every device of `node`, for an exclusive job. Shards or MPS shares replace the GPUs only if the
/// job requests them. A GRES with `Flags=explicit` is left out.
pub fn allocate_all_devices(job: &Job, node: Node) -> Vec<GresAllocation> {
    let requests = &job.gres_requests;
    let mut allocations = Vec::new();
    for (gres_index, gres) in node.class.registration.gres.iter().enumerate() {
        let is_allocated = if gres.is_shared {
            requests.iter().any(|request| request.name == gres.name)
        } else {
            gres.name != "gpu" || !requests.iter().any(GresRequest::is_shared)
        };
        if !is_allocated || gres.is_explicit {
            continue;
        }
        if gres.devices.is_empty() {
            allocations.extend(gres.items.iter().map(|item| GresAllocation {
                gres_index,
                gres_type: item.gres_type.clone(),
                count: item.count,
                devices: Vec::new(),
            }));
        } else if job.policy.select_type == SelectType::Linear {
            // select/linear keeps other jobs off the node, but allocates none of its devices.
            allocations.extend(group_by_type(gres, gres_index, |_| 0));
        } else {
            let by_type = group_by_type(gres, gres_index, |device| gres.devices[device].capacity);
            if gres.items.iter().all(|item| item.gres_type.is_none()) {
                allocations.extend(GresAllocation::merge_types(&by_type));
            } else {
                allocations.extend(by_type);
            }
        }
    }
    allocations
}

/// The allocations for a finished `selection`.
pub fn build_allocations(selection: &DeviceSelection) -> Vec<GresAllocation> {
    let gres = selection.gres();
    if gres.devices.is_empty() {
        return build_count_only_allocations(selection);
    }
    let devices = match &selection.selector {
        Some(selector) => selector.selected_devices(),
        None => &find_lowest_free_devices(selection),
    };
    if !selection.shares.is_empty() {
        return build_shared_allocations(selection);
    }
    if selection.selector.is_none()
        && (devices.len() as u64) < selection.amount
        && !gres.is_no_consume
    {
        // The node has fewer devices than were planned. Slurm logs an error, and starts the job
        // with none.
        return Vec::new();
    }
    let mut allocations = group_by_type(gres, selection.gres_index, |device| {
        devices.contains(&device).into()
    });
    let request = selection.request;
    allocations.retain(|allocation| request.matches_type(allocation.gres_type.as_ref()));
    allocations
}

/// The devices of a GRES that has device files, but of which Slurm schedules only the count.
fn find_lowest_free_devices(selection: &DeviceSelection) -> Vec<usize> {
    (0..selection.gres().devices.len())
        .filter(|&device| selection.count_free_on_device(device) > 0)
        .filter(|&device| {
            !selection
                .target
                .usage
                .is_device_unreleased(selection.gres_index, device)
        })
        .take(selection.amount as usize)
        .collect()
}

/// Takes the selected amount from the matching items of `Gres=`, in their order.
fn build_count_only_allocations(selection: &DeviceSelection) -> Vec<GresAllocation> {
    let gres_index = selection.gres_index;
    let used_counts = selection.target.usage.used_item_counts(gres_index);
    let mut remaining_count = selection.amount;
    let mut allocations = Vec::new();
    for (item, used_count) in selection.gres().items.iter().zip(used_counts) {
        if !selection.request.matches_type(item.gres_type.as_ref()) {
            continue;
        }
        let count = remaining_count.min(item.count - used_count);
        if count > 0 {
            remaining_count -= count;
            allocations.push(GresAllocation {
                gres_index,
                gres_type: item.gres_type.clone(),
                count,
                devices: Vec::new(),
            });
        }
    }
    allocations
}

/// Where shares have types of their own, each matching item of `Gres=` is listed, as for GPUs.
fn build_shared_allocations(selection: &DeviceSelection) -> Vec<GresAllocation> {
    let gres = selection.gres();
    let request = selection.request;
    let build_allocation = |gres_type: &Option<String>| {
        let mut devices = selection.shares.clone();
        devices.retain(|share| {
            gres_type.is_none() || gres.devices[share.device.0 as usize].gres_type == *gres_type
        });
        GresAllocation {
            gres_index: selection.gres_index,
            gres_type: gres_type.clone(),
            count: devices.iter().map(|share| share.count).sum(),
            devices,
        }
    };
    if !selection.job.features.has_typed_shares {
        return vec![build_allocation(&request.gres_type)];
    }
    let item_types = gres.items.iter().map(|item| &item.gres_type).unique();
    item_types
        .filter(|gres_type| gres_type.is_none() || request.matches_type(gres_type.as_ref()))
        .map(build_allocation)
        .collect()
}

/// One allocation for each type of `gres`, with `get_count(index)` of each device. Slurm also lists
/// a type of which the job gets nothing.
fn group_by_type(
    gres: &Gres,
    gres_index: usize,
    get_count: impl Fn(usize) -> u64,
) -> Vec<GresAllocation> {
    // Shares have the types of their GPUs, regardless of `Gres=`.
    let gres_types: Vec<&Option<String>> = if gres.is_shared {
        gres.devices
            .iter()
            .map(|device| &device.gres_type)
            .collect()
    } else {
        gres.items.iter().map(|item| &item.gres_type).collect()
    };
    let mut allocations: Vec<GresAllocation> = Vec::new();
    for gres_type in gres_types {
        if allocations.iter().any(|item| item.gres_type == *gres_type) {
            continue;
        }
        let devices: Vec<DeviceAllocation> = (0..gres.devices.len())
            .filter(|&index| gres.devices[index].gres_type == *gres_type)
            .map(|index| DeviceAllocation {
                device: GpuIndex(index as u32),
                count: get_count(index),
            })
            .filter(|device| device.count > 0)
            .collect();
        allocations.push(GresAllocation {
            gres_index,
            gres_type: gres_type.clone(),
            count: devices.iter().map(|device| device.count).sum(),
            devices,
        });
    }
    allocations
}
