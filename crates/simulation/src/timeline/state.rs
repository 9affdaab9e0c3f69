//! The state of a timeline, and the commands that change it.

use std::borrow::Cow;
use std::mem;
use std::sync::OnceLock;

use gresmap_analysis::Analysis;
use gresmap_base::IdSet;
use gresmap_slurm::config::NodeState;
use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::registration::GresDevice;
use gresmap_slurm::scheduler::JobOutcome;
use gresmap_slurm::scontrol::{Tres, TresSelection, TresUnits};
use gresmap_slurm::state::{ClusterState, DrainAction};
use gresmap_slurm::{Cluster, GpuIndex, NodeId, Scheduler};

use super::busy::{BusyError, BusyResources};
use super::command::{Command, CommandError, is_timeline_command};
use super::event::{CommandEffect, Event};
use super::snapshot::{apply_drained_tres, compute_unattributed_usage, list_job_allocations};
use crate::stranded::StrandedSurvey;

/// The resource usage and hardware failures of a cluster after a sequence of commands.
#[derive(Clone, Debug)]
pub struct Timeline {
    /// The jobs that hold resources: those from `scontrol` output, then the submitted ones.
    pub jobs: Vec<RunningJob>,
    /// The usage in `scontrol show node` output that none of the pasted jobs accounts for.
    pub unattributed_allocations: Vec<NodeAllocation>,
    state: ClusterState,
    /// Computed on demand, and dropped when `state` changes.
    stranded_survey: OnceLock<StrandedSurvey>,
    last_job_id: u64,
    lost_gpus: Vec<LostGpu>,
    failed_nodes: Vec<FailedNode>,
}

/// A job that holds resources.
#[derive(Clone, Debug)]
pub struct RunningJob {
    /// The `JobId` from `scontrol` output, or the 1-based sequence number in the timeline.
    pub id: u64,
    pub is_from_snapshot: bool,
    pub allocations: Vec<NodeAllocation>,
}

/// A GPU that has dropped off its node's bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LostGpu {
    pub node: NodeId,
    pub gpu: GpuIndex,
}

/// A node that a restart of slurmd, or a limit on its drained resources, took out of service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FailedNode {
    pub node: NodeId,
    pub state: NodeState,
}

impl LostGpu {
    /// Whether one of `allocations` includes this GPU.
    pub(crate) fn is_allocated_in(self, allocations: &[NodeAllocation], cluster: &Cluster) -> bool {
        allocations.iter().any(|allocation| {
            allocation.node == self.node && allocation.gpu_indexes(cluster).contains(self.gpu)
        })
    }
}

impl Timeline {
    /// Starts from the usage in the pasted `scontrol` output, or from an idle cluster without it.
    pub fn from_analysis(analysis: &Analysis) -> Self {
        let cluster = &analysis.cluster;
        let mut scheduler = Scheduler::idle(cluster);
        let mut jobs = Vec::new();
        for job in &analysis.snapshot.jobs {
            let allocations = scheduler.allocate_external_job(&list_job_allocations(job, cluster));
            jobs.push(RunningJob {
                id: job.id,
                is_from_snapshot: true,
                allocations,
            });
        }
        let mut unattributed_allocations = Vec::new();
        for snapshot in &analysis.snapshot.nodes {
            let Some(node) = cluster.slurm_conf.node_index(&snapshot.name) else {
                continue;
            };
            if let Some(usage) = compute_unattributed_usage(snapshot, node, &scheduler, cluster) {
                unattributed_allocations.push(scheduler.allocate_external(&usage));
            }
            // A reservation in the input decides by itself which jobs may use the node.
            let mut reservations = cluster.site_policy.list_reservations().iter();
            let has_known_reservation = snapshot.is_only_reserved()
                && reservations
                    .any(|reservation| reservation.is_active && reservation.contains_node(node));
            if snapshot.is_unavailable() && !has_known_reservation {
                scheduler.drain_node(node);
            }
        }
        for drained in &analysis.snapshot.drained_tres {
            apply_drained_tres(drained, &mut scheduler, cluster);
        }
        Self {
            jobs,
            unattributed_allocations,
            ..Self::from_state(scheduler.into_state())
        }
    }

    /// Starts without the usage and the outages in the pasted `scontrol` output.
    pub fn from_idle_cluster(cluster: &Cluster) -> Self {
        Self::from_state(Scheduler::idle(cluster).into_state())
    }

    fn from_state(state: ClusterState) -> Self {
        Self {
            jobs: Vec::new(),
            unattributed_allocations: Vec::new(),
            state,
            stranded_survey: OnceLock::new(),
            last_job_id: 0,
            lost_gpus: Vec::new(),
            failed_nodes: Vec::new(),
        }
    }

    /// A scheduler on the current state. Using it does not change the timeline.
    pub fn scheduler<'a>(&'a self, cluster: &'a Cluster) -> Scheduler<'a> {
        Scheduler::from_state(cluster, Cow::Borrowed(&self.state))
    }

    /// The current resource usage of the cluster.
    pub fn state(&self) -> &ClusterState {
        &self.state
    }

    /// The stranded GPUs in the current state. `analysis` must be the timeline's own.
    pub fn survey_stranded_gpus(&self, analysis: &Analysis) -> &StrandedSurvey {
        (self.stranded_survey).get_or_init(|| StrandedSurvey::new(analysis, self))
    }

    /// Iterates over all that is allocated, each with its job if that is known.
    pub fn iter_allocations(&self) -> impl Iterator<Item = (Option<&RunningJob>, &NodeAllocation)> {
        let known = self.jobs.iter().flat_map(|job| {
            let allocations = job.allocations.iter();
            allocations.map(move |allocation| (Some(job), allocation))
        });
        let unattributed = self.unattributed_allocations.iter();
        known.chain(unattributed.map(|allocation| (None, allocation)))
    }

    /// The id of the last submitted job, or 0 before the first.
    pub fn last_job_id(&self) -> u64 {
        self.last_job_id
    }

    /// The GPUs that `lose` commands removed, oldest first.
    pub fn lost_gpus(&self) -> impl DoubleEndedIterator<Item = LostGpu> {
        self.lost_gpus.iter().copied()
    }

    /// The nodes that commands took out of service, oldest first.
    pub fn failed_nodes(&self) -> impl DoubleEndedIterator<Item = FailedNode> {
        self.failed_nodes.iter().copied()
    }

    /// Runs a job request, `scancel N`, `busy NODE ...`, `lose NODE IDX`, `restart slurmd NODE`,
    /// `restart slurmctld` or `scontrol update TresName=...`.
    pub fn run_command(&mut self, command: &str, cluster: &Cluster) -> Event {
        if !is_timeline_command(command) {
            let outcome = self.scheduler(cluster).predict(command);
            self.submit_job(&outcome, cluster);
            return Event::Submitted(Box::new(outcome));
        }
        match self.apply_command(command, cluster) {
            Ok(effect) => Event::Applied(effect),
            Err(error) => Event::InvalidCommand(error),
        }
    }

    /// Assigns the next job id, and allocates the job's resources if it runs.
    ///
    /// `outcome` must be a prediction of [`Self::scheduler`] for the current state.
    pub fn submit_job(&mut self, outcome: &JobOutcome, cluster: &Cluster) {
        let jobs = outcome.list_job_allocations();
        self.update_state(cluster, |scheduler| scheduler.commit_outcome(outcome));
        self.register_jobs(&jobs);
    }

    fn apply_command(
        &mut self,
        command: &str,
        cluster: &Cluster,
    ) -> Result<CommandEffect, CommandError> {
        let effect = match Command::parse(command, cluster)? {
            Command::CancelJob { job_id } => self.cancel_job(job_id, cluster)?,
            Command::Allocate(resources) => self
                .allocate_resources(&resources, cluster)
                .map_err(CommandError::Busy)?,
            Command::LoseGpu { node, gpu } => self.lose_gpu(node, gpu, cluster),
            Command::RestartSlurmd { node } => self.restart_slurmd(node, cluster)?,
            Command::RestartController => {
                self.update_state(cluster, |scheduler| scheduler.restart_controller());
                CommandEffect::ControllerRestarted
            }
            Command::UpdateTres { nodes, update } => {
                self.update_tres(&nodes, update.action, &update.selection, cluster)?
            }
        };
        Ok(effect)
    }

    /// Calls `update` with a scheduler that owns the state, so that the state is not copied.
    fn update_state<T>(
        &mut self,
        cluster: &Cluster,
        update: impl FnOnce(&mut Scheduler) -> T,
    ) -> T {
        let mut scheduler = Scheduler::from_state(cluster, Cow::Owned(mem::take(&mut self.state)));
        let result = update(&mut scheduler);
        self.stranded_survey.take();
        self.state = scheduler.into_state();
        result
    }

    /// Assigns the next job id to all of `jobs`, which are tasks of one array or components of one job.
    fn register_jobs(&mut self, jobs: &[&[NodeAllocation]]) {
        self.last_job_id += 1;
        for allocations in jobs {
            self.jobs.push(RunningJob {
                id: self.last_job_id,
                is_from_snapshot: false,
                allocations: allocations.to_vec(),
            });
        }
    }

    fn cancel_job(
        &mut self,
        id_text: &str,
        cluster: &Cluster,
    ) -> Result<CommandEffect, CommandError> {
        let Ok(job_id) = id_text.parse::<u64>() else {
            return Err(CommandError::UnknownJob(id_text.to_owned()));
        };
        // An id that the timeline has assigned shadows the same id in the `scontrol` output.
        let is_from_snapshot = !(1..=self.last_job_id).contains(&job_id);
        let is_cancelled =
            |job: &RunningJob| job.id == job_id && job.is_from_snapshot == is_from_snapshot;
        let Some(last_index) = self.jobs.iter().rposition(is_cancelled) else {
            if is_from_snapshot {
                return Err(CommandError::UnknownJob(id_text.to_owned()));
            }
            return Ok(CommandEffect::JobCancelled { job_id });
        };
        let earlier_jobs = self.jobs[..last_index].iter().rev();
        let first_index = last_index - earlier_jobs.take_while(|job| is_cancelled(job)).count();
        let jobs: Vec<RunningJob> = self.jobs.drain(first_index..=last_index).collect();
        self.update_state(cluster, |scheduler| {
            for job in &jobs {
                scheduler.release_allocations(&job.allocations);
            }
        });
        Ok(CommandEffect::JobCancelled { job_id })
    }

    fn allocate_resources(
        &mut self,
        resources: &BusyResources,
        cluster: &Cluster,
    ) -> Result<CommandEffect, BusyError> {
        let node = resources.node;
        resources.check_available(cluster.node(node), self.state.node_usage(node))?;
        let allocation = self.update_state(cluster, |scheduler| {
            let allocation = scheduler.allocate_external(&resources.to_external_allocation());
            if let Err(error) = resources.check_allocated(&allocation) {
                scheduler.release_allocations(&[allocation]);
                return Err(error);
            }
            Ok(allocation)
        })?;
        let effect = CommandEffect::ResourcesAllocated {
            gpu_count: allocation.gpu_indexes(cluster).len(),
            core_count: allocation.cores.len(),
        };
        self.register_jobs(&[&[allocation]]);
        Ok(effect)
    }

    fn lose_gpu(&mut self, node: NodeId, gpu: GpuIndex, cluster: &Cluster) -> CommandEffect {
        let devices = cluster.node(node).class.registration.gpus();
        let lost_device = &devices[gpu.0 as usize];
        let newly_lost: Vec<LostGpu> = (0..)
            .zip(devices)
            .filter(|(_, device)| is_same_physical_gpu(device, lost_device))
            .map(|(index, _)| LostGpu {
                node,
                gpu: GpuIndex(index),
            })
            .filter(|lost| !self.lost_gpus.contains(lost))
            .collect();
        let holding_job = self.jobs.iter().find(|job| {
            newly_lost
                .iter()
                .any(|lost| lost.is_allocated_in(&job.allocations, cluster))
        });
        self.lost_gpus.extend(newly_lost);
        CommandEffect::GpuLost {
            holding_job_id: holding_job.map(|job| job.id),
        }
    }

    fn restart_slurmd(
        &mut self,
        node: NodeId,
        cluster: &Cluster,
    ) -> Result<CommandEffect, CommandError> {
        let lost_gpus = self.lost_gpus().filter(|lost| lost.node == node);
        let lost_indexes: IdSet<u32> = lost_gpus.map(|lost| lost.gpu.0).collect();
        if lost_indexes.is_empty() {
            return Ok(CommandEffect::SlurmdRegistered);
        }
        let registration = &cluster.node(node).class.registration;
        if !registration.is_autodetected {
            self.fail_node(node, NodeState::SlurmdFailed, cluster);
            return Ok(CommandEffect::SlurmdExited);
        }
        if drains_absent_gres(cluster) {
            let selection = TresSelection {
                tres: Tres::Gres {
                    name: "gpu".to_owned(),
                    gres_type: None,
                },
                units: TresUnits::Indexes(lost_indexes),
            };
            return self.update_tres(&[node], DrainAction::Drain, &selection, cluster);
        }
        self.fail_node(node, NodeState::InvalidRegistration, cluster);
        let configured_gpu_count = registration.gpus().len();
        Ok(CommandEffect::NodeDrained {
            detected_gpu_count: configured_gpu_count - lost_indexes.len(),
            configured_gpu_count,
        })
    }

    /// Changes nothing if one of `nodes` refuses the action.
    fn update_tres(
        &mut self,
        nodes: &[NodeId],
        action: DrainAction,
        selection: &TresSelection,
        cluster: &Cluster,
    ) -> Result<CommandEffect, CommandError> {
        let mut updates = Vec::with_capacity(nodes.len());
        for &node in nodes {
            let drained = self.state.node_usage(node).drained();
            let updated = drained.apply_action(cluster.node(node), action, selection);
            updates.push(updated.map_err(CommandError::TresUpdateRefused)?);
        }
        let mut exceeded_limit = None;
        for (&node, drained) in nodes.iter().zip(&updates) {
            self.update_state(cluster, |scheduler| {
                scheduler.set_drained_resources(node, drained)
            });
            if let Some(limit) = drained.find_exceeded_limit(cluster.node(node)) {
                exceeded_limit.get_or_insert(limit);
                if self.state.is_up(node) {
                    self.fail_node(node, NodeState::Drained, cluster);
                }
            }
        }
        Ok(CommandEffect::TresUpdated {
            degraded_node_count: updates.iter().filter(|drained| !drained.is_empty()).count(),
            exceeded_limit,
        })
    }

    fn fail_node(&mut self, node: NodeId, state: NodeState, cluster: &Cluster) {
        self.update_state(cluster, |scheduler| scheduler.drain_node(node));
        self.failed_nodes.push(FailedNode { node, state });
    }
}

/// Whether slurmctld drains a GPU that is no longer detected, instead of its node.
fn drains_absent_gres(cluster: &Cluster) -> bool {
    let parameters = cluster.slurm_conf.setting("SlurmctldParameters");
    cluster.release.features().drains_single_devices
        && parameters.is_some_and(|pair| pair.contains_item("drain_absent_gres"))
}

/// The MIG slices of one GPU have the same first device file.
fn is_same_physical_gpu(first: &GresDevice, second: &GresDevice) -> bool {
    first.file.split(',').next() == second.file.split(',').next()
}
