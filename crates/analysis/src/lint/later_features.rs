//! Settings that the selected release accepts, although only a later one implements them.

use gresmap_base::ConfigFinding;
use gresmap_slurm::Release;
use gresmap_slurm::config::SlurmConf;
use gresmap_slurm::registration::SocketUnit;

gresmap_base::rules! {
    /// A setting has no effect, or another meaning, on this release.
    ///
    /// Before 22.05, Slurm has no shard plugin. `shard` is then a plain count that belongs to no GPU, so a job that
    /// requests it gets no GPU, and other jobs can take every GPU. slurmd ignores `numa_node_as_socket` before 22.05,
    /// and `l3cache_as_socket` before 21.08.
    RULE = "needs-later-release", Warning;
}

pub(super) fn check_later_features(slurm_conf: &SlurmConf) -> Vec<ConfigFinding> {
    let release = slurm_conf.release;
    let mut findings = Vec::new();
    if !release.features().has_shard_plugin
        && let Some(pair) = slurm_conf.setting("GresTypes")
        && pair.contains_item("shard")
        && let Some(first) = Release::find_oldest(|features| features.has_shard_plugin)
    {
        let message = format!(
            "Slurm {release} treats `shard` as a plain count, so a job that requests it gets no \
             GPU. Shards need {first}."
        );
        findings.push(RULE.create_finding(message).with_span(pair.span));
    }
    for unit in SocketUnit::ALL {
        if !unit.is_supported(release.features())
            && let Some(parameter) = unit.slurmd_parameter()
            && let Some(pair) = slurm_conf.setting("SlurmdParameters")
            && pair.contains_item(parameter)
            && let Some(first) = Release::find_oldest(|features| unit.is_supported(features))
        {
            let message = format!("slurmd {release} ignores `{parameter}`, which needs {first}.");
            findings.push(RULE.create_finding(message).with_span(pair.span));
        }
    }
    findings
}
