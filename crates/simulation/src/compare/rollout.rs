//! Plans the least disruptive steps that deploy a change.

use gresmap_analysis::Analysis;
use gresmap_slurm::config::activation::{CriticalSetting, RestartScope, get_setting_restart_scope};
use gresmap_slurm::config::{NodeState, SlurmConf};
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::{Cluster, ReleaseFeatures};

use super::addresses::ADDRESS_KEYS;
use super::jobs::JobLoss;
use super::node_change::{NodeSetChange, format_hostlist, list_nodes_where};
use super::nodes::{get_target_state, list_live_states};
use super::settings::SettingChange;
use super::step::{JobScope, RolloutStep};
use super::upgrade::plan_upgrade;

/// Everything that a rollout depends on.
pub(super) struct RolloutPlanner<'a> {
    pub before: &'a Analysis,
    pub after: &'a Cluster,
    pub changed_files: &'a [ConfigKind],
    /// The names or paths of the files to install.
    pub installed_files: &'a [String],
    /// The names of the files that the new side lacks or leaves empty.
    pub removed_files: &'a [String],
    pub node_changes: &'a [NodeSetChange<'a>],
    pub setting_changes: &'a [SettingChange],
    pub critical_settings: &'a [CriticalSetting],
    pub job_losses: &'a [JobLoss],
}

impl<'a> RolloutPlanner<'a> {
    /// Lists the steps in order. There are none for a downgrade.
    pub fn plan_steps(&self) -> Vec<RolloutStep> {
        let is_upgrade = self.before.cluster.release < self.after.release;
        let is_edit = self.before.cluster.release == self.after.release;
        if !is_upgrade && (!is_edit || self.changed_files.is_empty()) {
            return Vec::new();
        }
        let mut steps = Vec::new();
        let drained_nodes = self.plan_drain(&mut steps);
        if is_upgrade {
            steps.extend(plan_upgrade(&self.before.cluster, self.after));
        } else {
            let removed = self.format_nodes_where(|change| change.state_after.is_none());
            steps.extend(removed.map(|hostlist| RolloutStep::StopSlurmd { hostlist }));
            self.plan_deployment(&mut steps);
        }
        let future = self.format_nodes_where(|change| change.edits.enters_future);
        steps.extend(future.map(|hostlist| RolloutStep::MarkFuture { hostlist }));
        let resumed = format_hostlist(self.list_nodes_to_resume(drained_nodes));
        steps.extend(resumed.map(|hostlist| RolloutStep::ResumeNodes { hostlist }));
        steps
    }

    fn old_conf(&self) -> &'a SlurmConf {
        &self.before.cluster.slurm_conf
    }

    fn features(&self) -> &'static ReleaseFeatures {
        self.after.release.features()
    }

    /// Whether the nodes get their files from slurmctld, before the change and after it.
    fn is_configless(&self) -> bool {
        let new_conf = &self.after.slurm_conf;
        let is_unknown = new_conf.is_excerpt && new_conf.setting("SlurmctldParameters").is_none();
        self.old_conf().is_configless() && (new_conf.is_configless() || is_unknown)
    }

    /// Whether slurmd may be unable to start while slurmctld is stopped.
    fn needs_running_controller(&self) -> bool {
        self.old_conf().is_configless() || self.old_conf().is_excerpt
    }

    fn format_nodes_where(&self, predicate: impl Fn(&NodeSetChange) -> bool) -> Option<String> {
        format_hostlist(list_nodes_where(self.node_changes, predicate))
    }

    /// Adds the steps that let the endangered jobs finish, and returns the nodes that they drain.
    fn plan_drain(&self, steps: &mut Vec<RolloutStep>) -> Vec<&'a str> {
        let mut drained_nodes = Vec::new();
        let mut busy_nodes = Vec::new();
        let mut losses = self.job_losses.iter();
        if losses.any(|loss| matches!(loss, JobLoss::All(_))) {
            let live_states = list_live_states(self.before);
            for (node, live_state) in self.before.cluster.nodes().zip(live_states) {
                if node.class.registration.state == NodeState::Up && live_state.is_none() {
                    drained_nodes.push(node.name);
                }
                busy_nodes.push(node.name);
            }
        } else {
            busy_nodes = list_nodes_where(self.node_changes, |change| {
                needs_idle_nodes(change) && change.state_before != Some(NodeState::Down)
            });
            drained_nodes = list_nodes_where(self.node_changes, |change| {
                needs_idle_nodes(change) && change.state_before == Some(NodeState::Up)
            });
        }
        let drained = format_hostlist(drained_nodes.clone());
        steps.extend(drained.map(|hostlist| RolloutStep::DrainNodes { hostlist }));
        // Pending jobs of a removed partition can run only while its nodes are in service.
        let mut partition_steps = Vec::new();
        for loss in self.job_losses {
            if let JobLoss::Partition(name) = loss {
                partition_steps.extend([
                    RolloutStep::DrainPartition { name: name.clone() },
                    RolloutStep::WaitForJobs(JobScope::Partition(name.clone())),
                ]);
            }
        }
        steps.splice(..0, partition_steps);
        let busy = format_hostlist(busy_nodes).map(JobScope::Nodes);
        steps.extend(busy.map(RolloutStep::WaitForJobs));
        drained_nodes
    }

    /// Adds the steps that install the files and make the daemons read them.
    fn plan_deployment(&self, steps: &mut Vec<RolloutStep>) {
        let scope = self.compute_restart_scope();
        let restarts_every_slurmd = scope == RestartScope::AllDaemons
            || self
                .setting_changes
                .iter()
                .any(SettingChange::moves_cgroups);
        let restarted = if restarts_every_slurmd {
            self.format_configured_nodes()
        } else {
            self.format_nodes_where(|change| self.needs_slurmd_restart(change))
        };
        let mut restart_slurmd = restarted.map(|hostlist| RolloutStep::RestartSlurmd { hostlist });
        let migrations = self.plan_state_migration();
        // While slurmctld is stopped, no node can register against the other version's resources.
        let restarts_while_stopped = scope != RestartScope::None
            && restart_slurmd.is_some()
            && !self.needs_running_controller();
        let stops_controller = restarts_while_stopped || !migrations.is_empty();

        if stops_controller {
            steps.push(RolloutStep::StopController);
            steps.extend(migrations);
        }
        self.plan_installation(steps);
        steps.extend(self.plan_conf_server_change());
        if restarts_while_stopped {
            steps.extend(restart_slurmd.take());
        }
        if stops_controller {
            steps.push(RolloutStep::StartController);
        } else if scope != RestartScope::None {
            steps.push(RolloutStep::RestartController);
        }
        // A slurmd that rereads its files without a restart can exit on the changed ones.
        if !self.features().reconfigure_restarts_daemons || scope == RestartScope::AllDaemons {
            steps.extend(restart_slurmd.take());
        }
        if scope != RestartScope::AllDaemons && self.needs_reconfiguration() {
            steps.push(RolloutStep::Reconfigure);
        }
        steps.extend(restart_slurmd);
        if !restarts_every_slurmd {
            let started = self.format_nodes_where(needs_slurmd_start);
            steps.extend(started.map(|hostlist| RolloutStep::StartSlurmd { hostlist }));
        }
        let has_stale_topology = |change: &NodeSetChange| {
            let is_reloaded = restarts_every_slurmd || self.needs_slurmd_restart(change);
            change.edits.gpu_topology
                && change.state_after == Some(NodeState::Up)
                && !(restarts_while_stopped && is_reloaded)
        };
        if !self.features().reconfigure_restarts_daemons
            && self.node_changes.iter().any(has_stale_topology)
        {
            steps.push(RolloutStep::ReloadGpuTopology);
        }
    }

    fn compute_restart_scope(&self) -> RestartScope {
        let features = self.features();
        let leaves_configless = self.old_conf().is_configless() && !self.is_configless();
        if self.old_conf().has_fatal_error || leaves_configless {
            return RestartScope::AllDaemons;
        }
        let mut scope = RestartScope::None;
        for setting in self.critical_settings {
            scope = scope.max(setting.get_restart_scope(features));
        }
        if features.reconfigure_restarts_daemons {
            return scope;
        }
        for setting in self.setting_changes {
            let change = &setting.change;
            if setting.is_global(ConfigKind::Slurm) {
                scope = scope.max(get_setting_restart_scope(&change.key, features));
            }
            // cons_res and cons_tres share their saved jobs, but not a running slurmctld.
            let policies = [&self.old_conf().policy, &self.after.slurm_conf.policy];
            if policies[0].select_type != policies[1].select_type
                || ADDRESS_KEYS.iter().any(|key| change.has_key(key))
                || setting.moves_cgroups()
            {
                return RestartScope::AllDaemons;
            }
        }
        for change in self.node_changes {
            if change.state_before.is_none() || change.state_after.is_none() || change.edits.port {
                return RestartScope::AllDaemons;
            }
            // A configless slurmd gets the files that slurmctld read when it started.
            let needs_new_files = self.is_configless() && self.needs_slurmd_restart(change);
            if change.edits.resources || needs_new_files {
                scope = scope.max(RestartScope::Controller);
            }
        }
        scope
    }

    fn needs_slurmd_restart(&self, change: &NodeSetChange) -> bool {
        let edits = change.edits;
        let is_read_at_startup = !self.features().reconfigure_restarts_daemons
            && (edits.resources || edits.gres_flags || edits.autodetect_mode);
        (is_read_at_startup || edits.port) && !needs_slurmd_start(change)
    }

    /// Whether some daemon that does not restart must read the files again.
    fn needs_reconfiguration(&self) -> bool {
        let restarts_or_is_unchanged =
            |change: &NodeSetChange| !change.edits.gres_lines || self.needs_slurmd_restart(change);
        self.changed_files != [ConfigKind::Gres]
            || self.node_changes.is_empty()
            || !self.node_changes.iter().all(restarts_or_is_unchanged)
    }

    /// The nodes on which slurmd runs after the change.
    fn format_configured_nodes(&self) -> Option<String> {
        let nodes = self.after.nodes();
        let running_nodes = nodes.filter(|node| !node.definition.is_future());
        format_hostlist(running_nodes.map(|node| node.name).collect())
    }

    fn plan_installation(&self, steps: &mut Vec<RolloutStep>) {
        let mut hostlist = None;
        if !self.is_configless() {
            if self.changed_files == [ConfigKind::Gres] {
                hostlist = self.format_nodes_where(|change| change.edits.gres_lines);
            }
            hostlist = hostlist.or_else(|| self.format_configured_nodes());
        }
        if !self.installed_files.is_empty() {
            steps.push(RolloutStep::InstallFiles {
                files: self.installed_files.to_vec(),
                hostlist: hostlist.clone(),
            });
        }
        if !self.removed_files.is_empty() {
            steps.push(RolloutStep::RemoveFiles {
                files: self.removed_files.to_vec(),
                hostlist,
            });
        }
    }

    fn plan_conf_server_change(&self) -> Option<RolloutStep> {
        if !self.old_conf().is_configless() {
            return None;
        }
        if !self.is_configless() {
            return Some(RolloutStep::RemoveConfServer);
        }
        let moves_controller = [
            CriticalSetting::SlurmctldHost,
            CriticalSetting::SlurmctldPort,
        ]
        .iter()
        .any(|setting| self.critical_settings.contains(setting));
        moves_controller.then_some(RolloutStep::UpdateConfServer)
    }

    /// The steps that prepare the saved state of a stopped slurmctld for the new settings.
    fn plan_state_migration(&self) -> Vec<RolloutStep> {
        let new_conf = &self.after.slurm_conf;
        let is_changed = |setting| self.critical_settings.contains(&setting);
        let state_directory = CriticalSetting::StateSaveLocation.resolve_value(new_conf);
        let mut steps = Vec::new();
        if is_changed(CriticalSetting::StateSaveLocation) {
            steps.push(RolloutStep::CopyState {
                source: CriticalSetting::StateSaveLocation.resolve_value(self.old_conf()),
                destination: state_directory.clone(),
            });
        }
        if is_changed(CriticalSetting::ClusterName) {
            let state_directory = state_directory.clone();
            steps.push(RolloutStep::ResetClusterName { state_directory });
        }
        if is_changed(CriticalSetting::SlurmUser) {
            steps.push(RolloutStep::ChangeStateOwner {
                state_directory: state_directory.clone(),
                user: CriticalSetting::SlurmUser.resolve_value(new_conf),
            });
        }
        if is_changed(CriticalSetting::SlurmctldHost) {
            steps.push(RolloutStep::MoveController {
                state_directory,
                host: CriticalSetting::SlurmctldHost.resolve_value(new_conf),
            });
        }
        steps
    }

    /// `drained_nodes` are those that the rollout itself drains.
    fn list_nodes_to_resume(&self, mut drained_nodes: Vec<&'a str>) -> Vec<&'a str> {
        drained_nodes.retain(|name| {
            let node = self.after.slurm_conf.node_index(name);
            node.is_some_and(|node| get_target_state(self.after, node) == NodeState::Up)
        });
        // Such a slurmd can register its old resources with the new slurmctld before it restarts.
        let can_drain_in_between = self.needs_running_controller()
            && self.before.cluster.release == self.after.release
            && self.compute_restart_scope() != RestartScope::None;
        drained_nodes.extend(list_nodes_where(self.node_changes, |change| {
            let stays_up = [change.state_before, change.state_after] == [Some(NodeState::Up); 2];
            change.needs_resume() || (can_drain_in_between && stays_up && change.edits.resources)
        }));
        drained_nodes
    }
}

/// A node that is set to `FUTURE` returns to service when a job on it ends.
fn needs_idle_nodes(change: &NodeSetChange) -> bool {
    change.job_failure.is_some() || change.edits.enters_future
}

/// Whether the nodes have no slurmd before the change, and need one after it.
fn needs_slurmd_start(change: &NodeSetChange) -> bool {
    let is_running_before = !change.edits.leaves_future
        && !matches!(change.state_before, None | Some(NodeState::SlurmdFailed));
    let is_needed = !matches!(
        change.state_after,
        None | Some(NodeState::Down | NodeState::SlurmdFailed)
    );
    !is_running_before && is_needed
}
