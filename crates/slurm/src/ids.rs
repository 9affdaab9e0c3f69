//! The numberings of nodes, node classes, cores and GPUs, each with a type of its own.

use std::ops::{Index, IndexMut};

gresmap_base::id_type! {
    /// A core as Slurm numbers it, socket after socket. This is what `Cores=` holds.
    CoreIndex
}

gresmap_base::id_type! {
    /// A GPU as Slurm numbers it: its index in slurmd's final table, shown as `IDX`.
    GpuIndex
}

/// Defines an id that indexes slices and vectors with one element per id.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(usize);

        impl $name {
            pub const fn new(index: usize) -> Self {
                Self(index)
            }

            pub const fn index(self) -> usize {
                self.0
            }
        }

        index_type!(@index $name, [T]);
        index_type!(@index $name, Vec<T>);
    };
    (@index $name:ident, $container:ty) => {
        impl<T> Index<$name> for $container {
            type Output = T;

            fn index(&self, id: $name) -> &T {
                &self[id.0]
            }
        }

        impl<T> IndexMut<$name> for $container {
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.0]
            }
        }
    };
}

index_type! {
    /// A node's index in the cluster's node order.
    NodeId
}

index_type! {
    /// An index into [`Cluster::classes`](crate::Cluster::classes).
    NodeClassId
}
