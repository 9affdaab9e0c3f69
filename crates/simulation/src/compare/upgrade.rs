//! Plans an upgrade from one Slurm release to a later one.

use gresmap_slurm::Cluster;
use gresmap_slurm::config::activation::CriticalSetting;

use super::step::{JobScope, RolloutStep};

/// Lists the steps that upgrade the daemons, through every release that the distance requires.
pub(super) fn plan_upgrade(before: &Cluster, after: &Cluster) -> Vec<RolloutStep> {
    let slurm_conf = &before.slurm_conf;
    let is_directory_known =
        !slurm_conf.is_excerpt || slurm_conf.setting("StateSaveLocation").is_some();
    let state_directory =
        is_directory_known.then(|| CriticalSetting::StateSaveLocation.resolve_value(slurm_conf));
    let hostlist = before.format_hostlist(slurm_conf.node_ids());

    let mut steps = Vec::new();
    // The oldest release under which a job that still runs can have started.
    let mut oldest_job_release = before.release;
    let mut current_release = before.release;
    for release in before.release.list_upgrade_stages(after.release) {
        if oldest_job_release < release.features().oldest_upgradable_release {
            let scope = JobScope::StartedUnder(oldest_job_release);
            steps.push(RolloutStep::WaitForJobs(scope));
            oldest_job_release = current_release;
        }
        if slurm_conf.uses_slurmdbd() || slurm_conf.is_excerpt {
            steps.push(RolloutStep::UpgradeDatabase(release));
        }
        steps.extend([
            RolloutStep::UpgradeController {
                release,
                state_directory: state_directory.clone(),
            },
            RolloutStep::UpgradeSlurmd {
                release,
                hostlist: hostlist.clone(),
            },
            RolloutStep::UpgradeClients(release),
        ]);
        current_release = release;
    }
    steps
}
