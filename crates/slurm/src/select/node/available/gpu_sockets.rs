//! GPU affinity under select/cons_res and select/linear, which do not plan cores around devices.

use std::cmp::Reverse;

use super::gres::find_gres_index;
use crate::Node;
use crate::job::Job;
use crate::request::GresRequest;
use crate::state::NodeUsage;

/// Keeps one socket of `cores_per_socket` for each requested device: of the sockets with a free
/// device, the one that adds the most cores.
pub fn restrict_to_gpu_sockets(
    job: &Job,
    node: Node,
    usage: &NodeUsage,
    cores_per_socket: &mut [u64],
) {
    for request in &job.gres_requests {
        let Some(mut sockets) = list_free_device_sockets(request, node, usage) else {
            continue;
        };
        sockets.sort_by_key(|&socket| (Reverse(cores_per_socket[socket]), socket));
        sockets.dedup();
        sockets.truncate(request.per_node.try_into().unwrap_or(usize::MAX));
        for (socket, core_count) in cores_per_socket.iter_mut().enumerate() {
            if !sockets.contains(&socket) {
                *core_count = 0;
            }
        }
    }
}

/// The socket of each free device that matches `request`. Returns `None` if there is no such
/// device, or if one has no affinity.
fn list_free_device_sockets(
    request: &GresRequest,
    node: Node,
    usage: &NodeUsage,
) -> Option<Vec<usize>> {
    let gres_index = find_gres_index(node, request)?;
    let devices = &node.class.registration.gres[gres_index].devices;
    let mut sockets = Vec::new();
    for (device_index, device) in devices.iter().enumerate() {
        if request.matches_type(device.gres_type.as_ref())
            && usage.count_free_on_device(node, gres_index, device_index) > 0
        {
            sockets.push(device.socket? as usize);
        }
    }
    (!sockets.is_empty()).then_some(sockets)
}
