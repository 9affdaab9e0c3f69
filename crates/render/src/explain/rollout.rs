//! Words the steps of a rollout, and builds their shell commands.

use gresmap_simulation::compare::{JobScope, RolloutStep};
use gresmap_slurm::request::quote_shell_word;

/// Describes `step` without its commands.
pub(crate) fn format_rollout_step(step: &RolloutStep) -> String {
    match step {
        RolloutStep::DrainNodes { hostlist } => format!(
            "Drain `{hostlist}`. Here and when you resume, leave out any node that is already \
             drained for another reason."
        ),
        RolloutStep::DrainPartition { name } => {
            format!("Close the partition `{name}` to new jobs.")
        }
        RolloutStep::WaitForJobs(scope) => format_wait(scope),
        RolloutStep::StopSlurmd { hostlist } => format!("Stop slurmd on `{hostlist}`."),
        RolloutStep::StopController => "Stop slurmctld. Running jobs continue.".into(),
        RolloutStep::CopyState {
            source,
            destination,
        } if is_shared_directory(source, destination) => format!(
            "Copy slurmctld's own files, which hold every job, from `{source}` to `{destination}`: \
             `clustername`, `hash.*`, `last_*`, `*_state*` and `*_usage*`. Keep their owner."
        ),
        RolloutStep::CopyState { .. } => {
            "Copy the saved state, which holds every job, to the new `StateSaveLocation`.".into()
        }
        RolloutStep::ResetClusterName { .. } => String::from(
            "Delete the saved cluster name, on which slurmctld would exit. If there is a slurmdbd, \
             add the new cluster and its associations with sacctmgr.",
        ),
        RolloutStep::ChangeStateOwner { user, .. } => {
            format!("Give the saved state, and slurmctld's log and PID files, to `{user}`.")
        }
        RolloutStep::MoveController {
            state_directory,
            host,
        } => format!("Make `{state_directory}` available on `{host}`, where slurmctld runs next."),
        RolloutStep::InstallFiles { files, hostlist } => {
            let files = files.join(" and ");
            match hostlist {
                Some(hostlist) => format!(
                    "Install {files} on the controller, on `{hostlist}` and on the login nodes."
                ),
                None => {
                    format!("Install {files} on the controller only: the cluster is configless.")
                }
            }
        }
        RolloutStep::RemoveFiles { files, hostlist } => {
            let files = files.join(" and ");
            match hostlist {
                Some(hostlist) => format!(
                    "Delete {files} on the controller, on `{hostlist}` and on the login nodes."
                ),
                None => {
                    format!("Delete {files} on the controller only: the cluster is configless.")
                }
            }
        }
        RolloutStep::UpdateConfServer => {
            "Update slurmd's `--conf-server`, or the DNS SRV record, for the new controller.".into()
        }
        RolloutStep::RemoveConfServer => {
            "Remove `--conf-server` from slurmd's options, and give each node all the files.".into()
        }
        RolloutStep::StartController => "Start slurmctld.".into(),
        RolloutStep::RestartController => "Restart slurmctld. Running jobs continue.".into(),
        RolloutStep::ReloadGpuTopology => {
            "Restart slurmctld, which otherwise keeps the GPUs' old types, cores and links.".into()
        }
        RolloutStep::Reconfigure => "Make the daemons read the new files.".into(),
        RolloutStep::StartSlurmd { hostlist } => format!("Start slurmd on `{hostlist}`."),
        RolloutStep::RestartSlurmd { hostlist } => format!("Restart slurmd on `{hostlist}`."),
        RolloutStep::MarkFuture { hostlist } => {
            format!("Set the state of `{hostlist}`: a registered node ignores `State=FUTURE`.")
        }
        RolloutStep::ResumeNodes { hostlist } => format!(
            "Once `{hostlist}` have registered, resume those that are still drained or down."
        ),
        RolloutStep::UpgradeDatabase(release) => format!(
            "Shut down slurmdbd, if there is one, and back up its database. Install Slurm \
             {release} on its host, and wait until slurmdbd has converted the database."
        ),
        RolloutStep::UpgradeController {
            release,
            state_directory,
        } => format!(
            "Stop slurmctld, back up `{}`, install Slurm {release} on the controllers, and start \
             slurmctld. Running jobs continue.",
            state_directory.as_deref().unwrap_or("StateSaveLocation")
        ),
        RolloutStep::UpgradeSlurmd { release, hostlist } => format!(
            "Install Slurm {release} on `{hostlist}`, and restart slurmd. Running jobs continue if \
             no slurmd is down for longer than `SlurmdTimeout`."
        ),
        RolloutStep::UpgradeClients(release) => format!(
            "Install Slurm {release} on the login nodes, and rebuild any SPANK or other plugins \
             of your own."
        ),
    }
}

/// Whether the old state directory `source` holds more than the state, so it cannot be copied whole.
fn is_shared_directory(source: &str, destination: &str) -> bool {
    source == "/var/spool/" || destination.starts_with(source)
}

fn format_wait(scope: &JobScope) -> String {
    match scope {
        JobScope::Nodes(hostlist) => format!("Wait until no job runs on `{hostlist}`."),
        JobScope::Partition(name) => format!(
            "Wait until the partition `{name}` has no job. Pending jobs can be moved to another."
        ),
        JobScope::StartedUnder(release) => {
            format!("Wait until every job that started under Slurm {release} has ended.")
        }
    }
}

/// The commands of `step`, to be run as root on the controller. A step that depends on the site's
/// packaging or file distribution has none.
pub(crate) fn list_rollout_commands(step: &RolloutStep) -> Vec<String> {
    let quote = quote_shell_word;
    let update_nodes = |hostlist: &str, state: &str| {
        format!("scontrol update NodeName={} State={state}", quote(hostlist))
    };
    let control_slurmd = |hostlist: &str, verb: &str| {
        format!("clush -w {} systemctl {verb} slurmd", quote(hostlist))
    };
    let command = match step {
        RolloutStep::DrainNodes { hostlist } => update_nodes(hostlist, "DRAIN Reason=maintenance"),
        RolloutStep::MarkFuture { hostlist } => update_nodes(hostlist, "FUTURE"),
        RolloutStep::ResumeNodes { hostlist } => update_nodes(hostlist, "RESUME"),
        RolloutStep::DrainPartition { name } => {
            format!("scontrol update PartitionName={} State=DRAIN", quote(name))
        }
        RolloutStep::WaitForJobs(JobScope::Nodes(hostlist)) => {
            format!("squeue --all --nodelist={}", quote(hostlist))
        }
        RolloutStep::WaitForJobs(JobScope::Partition(name)) => {
            format!("squeue --all --partition={}", quote(name))
        }
        RolloutStep::StopSlurmd { hostlist } => control_slurmd(hostlist, "stop"),
        RolloutStep::StartSlurmd { hostlist } => control_slurmd(hostlist, "start"),
        RolloutStep::RestartSlurmd { hostlist } => control_slurmd(hostlist, "restart"),
        RolloutStep::StopController => "systemctl stop slurmctld".into(),
        RolloutStep::StartController => "systemctl start slurmctld".into(),
        RolloutStep::RestartController | RolloutStep::ReloadGpuTopology => {
            "systemctl restart slurmctld".into()
        }
        RolloutStep::Reconfigure => "scontrol reconfigure".into(),
        RolloutStep::CopyState {
            source,
            destination,
        } if is_shared_directory(source, destination) => return Vec::new(),
        RolloutStep::CopyState {
            source,
            destination,
        } => format!("cp -aT -- {} {}", quote(source), quote(destination)),
        RolloutStep::ResetClusterName { state_directory } => {
            format!("rm -- {}", quote(&format!("{state_directory}clustername")))
        }
        RolloutStep::WaitForJobs(JobScope::StartedUnder(_))
        | RolloutStep::ChangeStateOwner { .. }
        | RolloutStep::MoveController { .. }
        | RolloutStep::InstallFiles { .. }
        | RolloutStep::RemoveFiles { .. }
        | RolloutStep::UpdateConfServer
        | RolloutStep::RemoveConfServer
        | RolloutStep::UpgradeDatabase(_)
        | RolloutStep::UpgradeController { .. }
        | RolloutStep::UpgradeSlurmd { .. }
        | RolloutStep::UpgradeClients(_) => return Vec::new(),
    };
    vec![command]
}
