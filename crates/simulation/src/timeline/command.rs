//! Parses the timeline commands `scancel`, `busy`, `lose`, `restart` and `scontrol update`.

use gresmap_base::IdSet;
use gresmap_slurm::state::DrainError;
use gresmap_slurm::{Cluster, GpuIndex, NodeId, hostlist};

use super::busy::{BusyError, BusyResources};
use super::tres_update::TresUpdate;

/// The maximum number of commands in one timeline.
pub const MAX_COMMANDS: usize = 100_000;

/// The words of a command beyond this count are ignored.
const MAX_WORDS: usize = 8;

/// Why a timeline command cannot run. Each payload is the offending word, as written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommandError {
    #[error(
        "Write `scancel N`, `busy NODE gpus=0 cores=0-3 mem=4000`, `lose NODE IDX`, \
         `restart slurmd NODE` or `restart slurmctld`."
    )]
    InvalidSyntax,
    #[error("`{0}` is not `gpus=`, `cores=` or `mem=` with numbers.")]
    InvalidResource(String),
    #[error("There is no node `{0}`.")]
    UnknownNode(String),
    #[error("There is no job {0}. Jobs are numbered from 1.")]
    UnknownJob(String),
    #[error("That node has no GPU with IDX {0}.")]
    UnknownGpu(String),
    #[error("{0}")]
    Busy(BusyError),
    #[error(
        "Write `scontrol update TresName=gres/gpu NodeName=NODES Index=0 Action=Drain Reason=TEXT`. \
         `TresName=` may be `cpu` or `mem`, `Count=` may replace `Index=`, and `Action=` may be \
         `Resume` or `SetDrain`."
    )]
    InvalidTresUpdate,
    #[error("This release drains only whole nodes.")]
    TresUpdateUnsupported,
    #[error("{0}")]
    TresUpdateRefused(DrainError),
}

/// A timeline command whose node and GPU exist in the cluster.
pub(super) enum Command<'a> {
    /// `scancel N`. The id stays text because an error quotes it as written.
    CancelJob { job_id: &'a str },
    /// `busy NODE gpus=LIST cores=LIST mem=MB`
    Allocate(BusyResources),
    /// `lose NODE IDX`
    LoseGpu { node: NodeId, gpu: GpuIndex },
    /// `restart slurmd NODE`
    RestartSlurmd { node: NodeId },
    /// `restart slurmctld`
    RestartController,
    /// `scontrol update TresName=TRES NodeName=NODES ...`
    UpdateTres {
        nodes: Vec<NodeId>,
        update: TresUpdate<'a>,
    },
}

impl<'a> Command<'a> {
    pub(super) fn parse(text: &'a str, cluster: &Cluster) -> Result<Self, CommandError> {
        let words: Vec<&str> = split_words(text).take(MAX_WORDS).collect();
        match words[..] {
            ["scancel", job_id] => Ok(Self::CancelJob { job_id }),
            ["busy", node_name, ref resources @ ..] => {
                let node = resolve_node(node_name, cluster)?;
                Ok(Self::Allocate(parse_resources(node, resources)?))
            }
            ["lose", node_name, gpu_index] => {
                let node = resolve_node(node_name, cluster)?;
                let gpu = resolve_gpu(gpu_index, node, cluster)?;
                Ok(Self::LoseGpu { node, gpu })
            }
            ["restart", "slurmd", node_name] => {
                let node = resolve_node(node_name, cluster)?;
                Ok(Self::RestartSlurmd { node })
            }
            ["restart", "slurmctld"] => Ok(Self::RestartController),
            ["scontrol", ..] => Self::parse_tres_update(text, cluster),
            _ => Err(CommandError::InvalidSyntax),
        }
    }

    fn parse_tres_update(text: &'a str, cluster: &Cluster) -> Result<Self, CommandError> {
        let update = TresUpdate::parse(text).ok_or(CommandError::InvalidTresUpdate)?;
        if !cluster.release.features().drains_single_devices {
            return Err(CommandError::TresUpdateUnsupported);
        }
        let names = hostlist::expand(update.hostlist)
            .map_err(|_| CommandError::UnknownNode(update.hostlist.to_owned()))?;
        let nodes = names
            .iter()
            .map(|name| resolve_node(name, cluster))
            .collect::<Result<_, _>>()?;
        Ok(Self::UpdateTres { nodes, update })
    }
}

/// Iterates over the trimmed lines of `text`, without blank lines and comments.
pub fn split_commands(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .take(MAX_COMMANDS)
}

/// Whether `command` is a timeline command, as opposed to a job request.
pub fn is_timeline_command(command: &str) -> bool {
    matches!(
        split_words(command).next(),
        Some("scancel" | "busy" | "lose" | "restart" | "scontrol")
    )
}

/// Splits `command` at whitespace, without a leading shell prompt.
fn split_words(command: &str) -> impl Iterator<Item = &str> {
    command.split_whitespace().skip_while(|word| *word == "$")
}

fn resolve_node(name: &str, cluster: &Cluster) -> Result<NodeId, CommandError> {
    let node = cluster.slurm_conf.node_index(name);
    node.ok_or_else(|| CommandError::UnknownNode(name.to_owned()))
}

fn resolve_gpu(text: &str, node: NodeId, cluster: &Cluster) -> Result<GpuIndex, CommandError> {
    let gpu_count = cluster.node(node).class.registration.gpus().len();
    match text.parse::<u32>() {
        Ok(index) if (index as usize) < gpu_count => Ok(GpuIndex(index)),
        _ => Err(CommandError::UnknownGpu(text.to_owned())),
    }
}

/// Parses the `key=value` arguments of `busy`. The last value of a repeated key applies.
fn parse_resources(node: NodeId, arguments: &[&str]) -> Result<BusyResources, CommandError> {
    let mut resources = BusyResources {
        node,
        ..BusyResources::default()
    };
    for &argument in arguments {
        let error = || CommandError::InvalidResource(argument.to_owned());
        match argument.split_once('=') {
            Some(("cores", list)) => resources.cores = IdSet::parse(list).ok_or_else(error)?,
            Some(("gpus", list)) => resources.gpus = IdSet::parse(list).ok_or_else(error)?,
            Some(("mem", megabytes)) => {
                resources.memory_mb = megabytes.parse().map_err(|_| error())?;
            }
            _ => return Err(error()),
        }
    }
    Ok(resources)
}
