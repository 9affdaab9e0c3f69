//! A model of Slurm: how it reads its configuration, what it makes of each node, and where it places jobs.
//!
//! Data flows one way: [`Configuration`] and hardware make a [`Cluster`], and a [`Scheduler`] runs
//! [`Request`]s on it. Releases differ only through their row of [`ReleaseFeatures`].
//!
//! ```
//! use gresmap_slurm::{Cluster, Release, Scheduler};
//!
//! let slurm_conf = "NodeName=gpu[1-2] Sockets=2 CoresPerSocket=8 Gres=gpu:4";
//! let cluster = Cluster::of_texts(slurm_conf, "Name=gpu File=/dev/nvidia[0-3]", None, Release::default());
//! let mut scheduler = Scheduler::idle(&cluster);
//!
//! let first = scheduler.submit("salloc --gres=gpu:3");
//! assert_eq!(first.grants()[0].gres_text, "gpu:3(IDX:0-2)");
//! let second = scheduler.submit("salloc --gres=gpu:2");
//! assert_eq!(cluster.node(second.grants()[0].node).name, "gpu2");
//! ```

pub mod accounting;
mod cluster;
pub mod config;
pub mod hostlist;
mod ids;
pub mod job;
mod limits;
mod policy;
pub mod registration;
mod release;
pub mod request;
pub mod sacct;
pub mod scheduler;
pub mod schema;
pub mod scontrol;
pub mod secrets;
mod select;
pub mod state;
pub mod step;
pub mod syntax;

pub use cluster::{Cluster, Node, NodeClass, NodeGroup, NodeHardware};
pub use config::Configuration;
pub use ids::{CoreIndex, GpuIndex, NodeClassId, NodeId};
pub use release::{
    AutodetectMode, CoreAffinityRule, Release, ReleaseBasis, ReleaseFeatures, ReleaseRange,
    ReleaseSelection, UnknownReleaseError,
};
pub use request::Request;
pub use scheduler::Scheduler;
