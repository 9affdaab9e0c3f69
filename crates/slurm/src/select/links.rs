//! Sets of devices in which every pair is linked. See "Linked sets" in `docs/placement.md`.

use std::cmp::Reverse;

/// The maximum number of steps in one search. A node with 16 devices needs fewer than 1,000.
const MAX_SEARCH_STEPS: u32 = 20_000;

/// A set of device indexes. An index of 128 or more is never a member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DeviceSet(u128);

impl DeviceSet {
    pub fn contains(self, device: usize) -> bool {
        self.intersect(Self::from_device(device)).len() > 0
    }

    pub fn len(self) -> u64 {
        self.0.count_ones().into()
    }

    pub fn intersect(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn unite(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn subtract(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The members, ascending.
    pub fn iter(self) -> impl Iterator<Item = usize> {
        let end = (u128::BITS - self.0.leading_zeros()) as usize;
        (0..end).filter(move |&device| self.contains(device))
    }

    fn from_device(device: usize) -> Self {
        Self(1u128.unbounded_shl(device as u32))
    }
}

impl FromIterator<usize> for DeviceSet {
    fn from_iter<T: IntoIterator<Item = usize>>(devices: T) -> Self {
        let singletons = devices.into_iter().map(Self::from_device);
        singletons.fold(Self::default(), Self::unite)
    }
}

/// The links between a node's devices. Two devices are linked if the `Links=` of both say so.
pub struct LinkGraph {
    neighbors: Vec<DeviceSet>,
}

/// A node of the search tree of [`LinkGraph::list_linked_sets`].
#[derive(Clone, Copy, Default)]
struct SearchState {
    members: DeviceSet,
    /// The devices that are linked to every member, and have not been tried.
    untried: DeviceSet,
    /// The devices that are linked to every member, and whose sets are already listed.
    tried: DeviceSet,
}

impl LinkGraph {
    pub fn new(link_matrix: Option<&[Vec<i32>]>) -> Self {
        let rows = link_matrix.unwrap_or_default();
        let list_neighbors = |device: usize| {
            (0..rows.len())
                .filter(|&peer| peer != device && rows[device][peer].min(rows[peer][device]) > 0)
                .collect()
        };
        Self {
            neighbors: (0..rows.len()).map(list_neighbors).collect(),
        }
    }

    pub fn get_neighbors(&self, device: usize) -> DeviceSet {
        self.neighbors.get(device).copied().unwrap_or_default()
    }

    /// The maximal cliques among `devices`, by the Bron-Kerbosch algorithm with Tomita's pivot.
    /// Slurm breaks ties between sets by this order.
    pub fn list_linked_sets(&self, devices: DeviceSet) -> Vec<DeviceSet> {
        let mut sets = Vec::new();
        let mut stack = vec![SearchState {
            untried: devices,
            ..SearchState::default()
        }];
        for _ in 0..MAX_SEARCH_STEPS {
            let Some(state) = stack.pop() else {
                break;
            };
            match self.find_pivot(state) {
                Some(pivot) => stack.extend(self.list_branches(state, pivot).into_iter().rev()),
                None if state.members.len() > 0 => sets.push(state.members),
                None => {}
            }
        }
        sets
    }

    /// The lowest device that is linked to the most untried ones.
    fn find_pivot(&self, state: SearchState) -> Option<usize> {
        let devices = state.untried.unite(state.tried).iter();
        devices.min_by_key(|&device| {
            Reverse(self.get_neighbors(device).intersect(state.untried).len())
        })
    }

    fn list_branches(&self, state: SearchState, pivot: usize) -> Vec<SearchState> {
        let mut earlier_devices = DeviceSet::default();
        let mut branches = Vec::new();
        for device in state.untried.subtract(self.get_neighbors(pivot)).iter() {
            let neighbors = self.get_neighbors(device);
            branches.push(SearchState {
                members: state.members.unite(DeviceSet::from_device(device)),
                untried: state.untried.subtract(earlier_devices).intersect(neighbors),
                tried: state.tried.unite(earlier_devices).intersect(neighbors),
            });
            earlier_devices = earlier_devices.unite(DeviceSet::from_device(device));
        }
        branches
    }
}

/// The first of the smallest `sets` that have at least `min_count` devices.
pub fn find_smallest_set(sets: &[DeviceSet], min_count: u64) -> Option<DeviceSet> {
    let large_sets = sets.iter().copied().filter(|set| set.len() >= min_count);
    large_sets.min_by_key(|set| set.len())
}
