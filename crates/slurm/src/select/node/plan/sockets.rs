//! A node's sockets as one GRES request sees them.

use std::cmp::Reverse;

use crate::request::GresRequest;
use crate::select::node::available::AvailableGres;

pub struct RankedSocket {
    pub index: usize,
    /// The devices on this socket that the request can use.
    pub usable_device_count: u64,
    /// The socket cannot supply the request's per-socket amount, or even one device.
    pub is_deficient: bool,
}

/// Lists the sockets by their entry of `cores_per_socket`, highest first and then by index.
///
/// `count_supported_devices` maps a socket's core count to the devices that those cores support.
pub fn rank_sockets(
    request: &GresRequest,
    gres: &AvailableGres,
    cores_per_socket: &[u64],
    count_supported_devices: impl Fn(u64) -> u64,
) -> Vec<RankedSocket> {
    let mut sockets = Vec::with_capacity(cores_per_socket.len());
    for (index, &core_count) in cores_per_socket.iter().enumerate() {
        let free_count = gres.count_per_socket.get(index).copied().unwrap_or(0);
        let usable_device_count = free_count.min(count_supported_devices(core_count));
        sockets.push(RankedSocket {
            index,
            usable_device_count,
            is_deficient: usable_device_count + gres.no_affinity_count < request.per_socket.max(1),
        });
    }
    sockets.sort_by_key(|socket| Reverse(cores_per_socket[socket.index]));
    sockets
}

/// The indexes of the deficient sockets, by rank.
pub fn list_deficient_sockets(sockets: &[RankedSocket]) -> impl Iterator<Item = usize> {
    sockets
        .iter()
        .filter(|socket| socket.is_deficient)
        .map(|socket| socket.index)
}
