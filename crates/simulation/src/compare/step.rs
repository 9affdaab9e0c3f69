//! The actions of which a rollout consists.

use gresmap_slurm::Release;
use strum::IntoStaticStr;

/// One action of the administrator. The name of a variant is its `action` in JSON.
#[derive(Clone, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum RolloutStep {
    DrainNodes {
        hostlist: String,
    },
    /// Stop new submissions to the partition.
    DrainPartition {
        name: String,
    },
    WaitForJobs(JobScope),
    StopSlurmd {
        hostlist: String,
    },
    StopController,
    /// Copy slurmctld's saved state to the new `StateSaveLocation`.
    CopyState {
        source: String,
        destination: String,
    },
    /// Delete the file in which slurmctld has saved its `ClusterName`.
    ResetClusterName {
        state_directory: String,
    },
    /// Give the saved state to the new `SlurmUser`.
    ChangeStateOwner {
        state_directory: String,
        user: String,
    },
    /// Make the saved state available on the new primary controller.
    MoveController {
        state_directory: String,
        host: String,
    },
    /// Delete the files on the controller, and on `hostlist` unless it is configless.
    RemoveFiles {
        files: Vec<String>,
        hostlist: Option<String>,
    },
    /// Install the files on the controller, and on `hostlist` unless the cluster is configless.
    InstallFiles {
        files: Vec<String>,
        hostlist: Option<String>,
    },
    /// Point the nodes of a configless cluster at the controller's new host or port.
    UpdateConfServer,
    /// Make the nodes of a cluster that was configless read their own files.
    RemoveConfServer,
    StartController,
    RestartController,
    /// Restart slurmctld after slurmd has read gres.conf, so that it reads the GPUs' topology.
    ReloadGpuTopology,
    Reconfigure,
    StartSlurmd {
        hostlist: String,
    },
    RestartSlurmd {
        hostlist: String,
    },
    /// A node that has registered keeps its state despite `State=FUTURE`.
    MarkFuture {
        hostlist: String,
    },
    /// Clear the drained or down state of these nodes.
    ResumeNodes {
        hostlist: String,
    },
    UpgradeDatabase(Release),
    UpgradeController {
        release: Release,
        state_directory: Option<String>,
    },
    UpgradeSlurmd {
        release: Release,
        hostlist: String,
    },
    UpgradeClients(Release),
}

/// The jobs that must end before a rollout continues.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobScope {
    /// Those that run on this host list.
    Nodes(String),
    /// Those that run or wait in this partition.
    Partition(String),
    /// Those that started under this release, whose slurmstepd the next one cannot reach.
    StartedUnder(Release),
}

impl RolloutStep {
    /// The nodes that the step acts on.
    pub fn hostlist(&self) -> Option<&str> {
        match self {
            Self::DrainNodes { hostlist }
            | Self::WaitForJobs(JobScope::Nodes(hostlist))
            | Self::StopSlurmd { hostlist }
            | Self::StartSlurmd { hostlist }
            | Self::RestartSlurmd { hostlist }
            | Self::MarkFuture { hostlist }
            | Self::ResumeNodes { hostlist }
            | Self::UpgradeSlurmd { hostlist, .. } => Some(hostlist),
            Self::InstallFiles { hostlist, .. } | Self::RemoveFiles { hostlist, .. } => {
                hostlist.as_deref()
            }
            _ => None,
        }
    }
}
