//! Who may use a reservation, and which nodes and cores the reservations leave to a job.

use gresmap_base::IdSet;

use super::identity::{Identity, MAX_LISTED_NAMES};
use super::notes::PolicyNotes;
use crate::accounting::Reservation;
use crate::job::{AccessRule, Job, MissingInput, NodeAllocation};
use crate::request::SubmitError;
use crate::{Cluster, CoreIndex, NodeId, Request};

/// What the active reservations withhold from one job.
#[derive(Default)]
pub struct ReservedResources {
    /// The nodes that the job cannot use at all, ascending.
    pub nodes: Vec<NodeId>,
    /// The cores that it cannot use on other nodes.
    pub cores: Vec<(NodeId, IdSet<CoreIndex>)>,
}

/// Returns the reservations in which to try the job, in order. `None` stands for no reservation.
pub(super) fn resolve_reservations<'a>(
    identity: &Identity,
    request: &Request,
    cluster: &'a Cluster,
    notes: &mut PolicyNotes,
) -> Result<Vec<Option<&'a Reservation>>, SubmitError> {
    let site = &cluster.site_policy;
    let mut selected = Vec::new();
    let Some(names) = &request.access.reservation else {
        for reservation in site.list_reservations() {
            if reservation.is_active
                && reservation.has_flag("MAGNETIC")
                && is_member(identity, reservation, notes)
            {
                notes.record_missing(MissingInput::ReservationEnd);
                selected.push(Some(reservation));
            }
        }
        selected.truncate(MAX_LISTED_NAMES);
        selected.push(None);
        return Ok(selected);
    };
    if site.reservations.is_none() {
        notes.record_missing(MissingInput::Reservations);
        return Ok(vec![None]);
    }
    for name in names.split(',').take(MAX_LISTED_NAMES) {
        let Some(reservation) = site.find_reservation(name) else {
            return Err(notes.record_denial(AccessRule::UnknownReservation));
        };
        if !is_member(identity, reservation, notes) {
            return Err(notes.record_denial(AccessRule::ReservationMembers));
        }
        selected.push(Some(reservation));
    }
    Ok(selected)
}

fn is_member(identity: &Identity, reservation: &Reservation, notes: &mut PolicyNotes) -> bool {
    if reservation.has_flag("TIME_FLOAT") {
        return false;
    }
    if identity.is_root() {
        return true;
    }
    match &identity.user {
        Some(user) if !reservation.users.permits(&[user]) => return false,
        None if !reservation.users.is_empty() => notes.record_missing(MissingInput::User),
        _ => {}
    }
    let includes_children = identity.enforcement.checks_associations;
    identity.is_group_permitted(&reservation.groups, notes)
        && identity.is_account_permitted(&reservation.accounts, includes_children, notes)
}

/// Whether the reservation's lists of QOS and partitions permit `job`. Slurm checks those only when
/// it selects nodes.
pub(super) fn permits_job(reservation: &Reservation, job: &Job) -> bool {
    let qos = job.owner.qos.as_deref();
    qos.is_none_or(|name| reservation.qos_names.permits(&[name]))
        && (reservation.allowed_partitions).permits(&[&job.partition.name])
}

/// Whether the jobs of `reservation` may also use nodes outside it.
pub(super) fn allows_other_nodes(reservation: &Reservation) -> bool {
    reservation.has_flag("FLEX") || reservation.has_flag("ANY_NODES")
}

impl ReservedResources {
    /// `own_reservation` is the one in which `job` runs.
    pub(super) fn new(job: &Job, own_reservation: Option<&Reservation>, cluster: &Cluster) -> Self {
        let mut reserved = Self::default();
        for reservation in cluster.site_policy.list_reservations() {
            let is_own = own_reservation.is_some_and(|own| own.name == reservation.name);
            if is_own && !reservation.has_flag("FLEX") {
                reserved.add_cores(reservation, job, cluster, true);
            } else if !is_own && reservation.is_active && !can_overlap(own_reservation, reservation)
            {
                if reservation.cores.is_empty() || job.sharing.is_topology_exclusive {
                    reserved.nodes.extend_from_slice(&reservation.nodes);
                }
                if job.sharing.is_topology_exclusive {
                    reserved.add_units(reservation, job, cluster);
                }
                reserved.add_cores(reservation, job, cluster, false);
            }
        }
        reserved.nodes.sort();
        reserved
    }

    /// Withholds each block or leaf switch that has a node of `reservation`.
    fn add_units(&mut self, reservation: &Reservation, job: &Job, cluster: &Cluster) {
        let Some(topology) = cluster.slurm_conf.get_topology(job.partition) else {
            return;
        };
        for nodes in topology.layout.list_unit_nodes() {
            if nodes.iter().any(|&node| reservation.contains_node(node)) {
                self.nodes.extend_from_slice(nodes);
            }
        }
    }

    /// Withholds the cores of `reservation`, or with `is_inverted` the other cores of its nodes.
    fn add_cores(
        &mut self,
        reservation: &Reservation,
        job: &Job,
        cluster: &Cluster,
        is_inverted: bool,
    ) {
        for reserved in &reservation.cores {
            let Some(node) = cluster.slurm_conf.node_index(&reserved.node_name) else {
                continue;
            };
            let core_count = cluster.node(node).class.registration.shape.core_count();
            let cores: IdSet<CoreIndex> = (0..core_count)
                .map(CoreIndex)
                .filter(|&core| reserved.cores.contains(core) != is_inverted)
                .collect();
            if job.is_exclusive && !cores.is_empty() {
                self.nodes.push(node);
            } else if !cores.is_empty() {
                self.cores.push((node, cores));
            }
        }
    }
}

/// Whether a job in `own_reservation` may use the resources of `other`.
fn can_overlap(own_reservation: Option<&Reservation>, other: &Reservation) -> bool {
    own_reservation.is_some_and(|own| {
        own.has_flag("MAINT") || (own.has_flag("OVERLAP") && !other.has_flag("MAINT"))
    })
}

/// Records the reservations that could take something from `allocations`, and whose effect the
/// input does not determine. `allocations` are in node order.
pub(super) fn record_uncertain_reservations(
    allocations: &[NodeAllocation],
    cluster: &Cluster,
    notes: &mut PolicyNotes,
) {
    for reservation in cluster.site_policy.list_reservations() {
        let mut overlapping = list_reserved_allocations(reservation, allocations).into_iter();
        if !reservation.is_active {
            if overlapping.next().is_some() {
                notes.record_missing(MissingInput::ReservationStart);
            }
        } else if reservation.has_gres
            && !reservation.cores.is_empty()
            && overlapping.any(|allocation| !allocation.gres.is_empty())
        {
            notes.record_missing(MissingInput::ReservedDevices);
        }
    }
}

/// Those of `allocations` that are on nodes of `reservation`. Only the shorter list is scanned.
fn list_reserved_allocations<'a>(
    reservation: &Reservation,
    allocations: &'a [NodeAllocation],
) -> Vec<&'a NodeAllocation> {
    if allocations.len() <= reservation.nodes.len() {
        let is_reserved = |allocation: &&NodeAllocation| reservation.contains_node(allocation.node);
        return allocations.iter().filter(is_reserved).collect();
    }
    let find_allocation = |node: &NodeId| {
        let index = allocations.binary_search_by_key(node, |allocation| allocation.node);
        index.ok().map(|index| &allocations[index])
    };
    reservation
        .nodes
        .iter()
        .filter_map(find_allocation)
        .collect()
}
