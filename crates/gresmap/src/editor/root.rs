//! The file that stands for a whole cluster.

use gresmap_input::Input;
use gresmap_input::role::detect_config_kind;
use gresmap_input::selection::ClusterRoot;
use gresmap_slurm::schema::ConfigKind;

use super::definition::find_cluster_name;

/// Returns the slurm.conf of `input`, or else its first source that is not set aside.
pub fn find_cluster_root(input: &Input) -> Option<ClusterRoot> {
    let get_name = |index: usize| input.sources[index].display_name();
    let source_index = (0..input.sources.len())
        .filter(|&index| input.get_set_aside_reason(index).is_none())
        .min_by_key(|&index| detect_config_kind(get_name(index)) != Some(ConfigKind::Slurm))?;
    Some(ClusterRoot {
        source_index,
        file: get_name(source_index).to_owned(),
        cluster_name: find_cluster_name(input).map(str::to_owned),
    })
}
