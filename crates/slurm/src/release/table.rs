//! The features of each release, in chronological order. The first row is complete, and each
//! later row lists what changed since the row before it.

use super::features::AutodetectMode::{Amd, Full, Nrt, Nvidia, Nvml, OneApi, Rsmi, Tpu};
use super::features::{CoreAffinityRule, ReleaseFeatures};
use super::version::Release;
use crate::hostlist::HostlistFunction::*;

impl Release {
    pub fn features(self) -> &'static ReleaseFeatures {
        match self {
            Self::V20_11 => &V20_11,
            Self::V21_08 => &V21_08,
            Self::V22_05 => &V22_05,
            Self::V23_02 => &V23_02,
            Self::V23_11 => &V23_11,
            Self::V24_05 => &V24_05,
            Self::V24_11 => &V24_11,
            Self::V25_05 => &V25_05,
            Self::V25_11 => &V25_11,
            Self::V26_05 => &V26_05,
            Self::V26_11 => &V26_11,
        }
    }
}

const V20_11: ReleaseFeatures = ReleaseFeatures {
    release: Release::V20_11,
    is_verified: false,
    has_cons_res: true,
    selects_linear_by_default: true,
    reserves_the_name_all: false,
    autodetect_modes: &[Nvml, Rsmi],
    allows_hostlist_suffix: false,
    has_gpu_env_flags: false,
    oneapi_detects_render_nodes: false,
    allows_autodetect_on_cloud_nodes: false,
    checks_cloud_autodetect: false,
    exits_on_cloud_autodetect: false,
    requires_topology_members: true,
    rejects_empty_topology: false,
    reads_topology_yaml: false,
    keeps_empty_yaml_values: false,
    checks_yaml_block_sizes: false,
    exits_on_node_topology_error: true,
    ignores_undefined_node_block: true,
    hostlist_functions: &[],
    has_memory_percent: false,
    core_affinity_rule: CoreAffinityRule::AnyCores,
    affinity_error_suffix: "",
    prefers_hardware_sockets: true,
    schedules_reported_topology: false,
    requires_identical_flags: false,
    treats_bare_cpus_as_sockets: false,
    affinity_uses_hardware_threads: false,
    unconfigured_type_is_invalid: false,
    checks_types_of_all_records: true,
    hides_rejected_gpus: true,
    has_invalid_state: false,
    orders_detected_by_links: false,
    kills_jobs_of_removed_types: false,
    mig_slices_have_links: true,
    sharing_tracks_devices: false,
    reconfigure_restarts_daemons: false,
    steps_follow_controller: false,
    oldest_upgradable_release: Release::V20_11,
    rejects_gres_with_gpus_per_node: false,
    types_may_begin_with_digits: true,
    cpus_per_task_is_a_tres: false,
    gpu_cpus_raise_minimum: false,
    task_cpus_raise_minimum: false,
    topology_options_override_hint: false,
    tasks_cap_nodes: false,
    estimated_tasks_cap_nodes: true,
    submit_test_selects_devices: true,
    tests_oversize_jobs: false,
    one_node_first_fit: false,
    trims_cores_of_cpu_only_jobs: true,
    estimates_cpus_per_gpu: false,
    job_tasks_cap_node_tasks: false,
    binding_restricts_sockets: true,
    gpu_cpus_widen_binding: false,
    plans_cores_around_gpus: false,
    reserves_cores_for_gpus: false,
    limits_job_gpus_per_node: false,
    task_gpus_cap_node_gpus: false,
    least_loaded_trims_all_candidates: true,
    persists_core_removal: true,
    removes_cpus_by_whole_core: true,
    excludes_cpu_starved_sockets: true,
    excludes_cpu_starved_gpus: true,
    switches_count_cpus: false,
    reports_topology_error: false,
    drops_restricted_core_limit: true,
    plans_cores_for_count_only_gres: true,
    retries_node_by_node: false,
    relaxed_pass_ignores_tasks: false,
    allocates_reserved_cpus: true,
    ntasks_overrides_per_node: false,
    oversubscribes_tasks: true,
    distributes_gpus_by_cores: false,
    assigns_tasks_in_socket_order: true,
    counts_cores_as_sockets: true,
    untracked_node_ends_search: false,
    distributes_in_single_precision: true,
    starts_with_missing_gpus: true,
    srun_inherits_cpus: false,
    srun_derives_tasks_from_cpus: false,
    steps_follow_cpus_per_gpu: false,
    steps_keep_cores_whole: true,
    whole_steps_recount_cores: false,
    binds_single_task: false,
    ineffective_gpu_bind_unsets_visible_devices: true,
    steps_divide_cpus_by_threads: false,
    binds_nearest_gpus: false,
    lists_types_for_untyped_requests: false,
    shows_shards_per_gpu: false,
};

const V21_08: ReleaseFeatures = ReleaseFeatures {
    release: Release::V21_08,
    has_memory_percent: true,
    reserves_the_name_all: true,
    has_gpu_env_flags: true,
    schedules_reported_topology: true,
    has_invalid_state: true,
    orders_detected_by_links: true,
    types_may_begin_with_digits: false,
    trims_cores_of_cpu_only_jobs: false,
    lists_types_for_untyped_requests: true,
    ..V20_11
};

const V22_05: ReleaseFeatures = ReleaseFeatures {
    release: Release::V22_05,
    checks_cloud_autodetect: true,
    exits_on_cloud_autodetect: true,
    is_verified: true,
    autodetect_modes: &[Nvml, Rsmi, OneApi],
    ..V21_08
};

const V23_02: ReleaseFeatures = ReleaseFeatures {
    release: Release::V23_02,
    is_verified: false,
    oldest_upgradable_release: Release::V21_08,
    requires_identical_flags: true,
    mig_slices_have_links: false,
    oneapi_detects_render_nodes: true,
    trims_cores_of_cpu_only_jobs: true,
    ..V22_05
};

const V23_11: ReleaseFeatures = ReleaseFeatures {
    release: Release::V23_11,
    exits_on_cloud_autodetect: false,
    is_verified: true,
    oldest_upgradable_release: Release::V22_05,
    allows_hostlist_suffix: true,
    has_cons_res: false,
    selects_linear_by_default: false,
    autodetect_modes: &[Nvml, Rsmi, OneApi, Nrt],
    treats_bare_cpus_as_sockets: true,
    affinity_uses_hardware_threads: true,
    unconfigured_type_is_invalid: true,
    kills_jobs_of_removed_types: true,
    sharing_tracks_devices: true,
    reconfigure_restarts_daemons: true,
    steps_follow_controller: true,
    types_may_begin_with_digits: true,
    cpus_per_task_is_a_tres: true,
    estimated_tasks_cap_nodes: false,
    estimates_cpus_per_gpu: true,
    gpu_cpus_widen_binding: true,
    plans_cores_around_gpus: true,
    removes_cpus_by_whole_core: false,
    excludes_cpu_starved_gpus: false,
    switches_count_cpus: true,
    allocates_reserved_cpus: false,
    untracked_node_ends_search: true,
    srun_inherits_cpus: true,
    srun_derives_tasks_from_cpus: true,
    steps_follow_cpus_per_gpu: true,
    steps_keep_cores_whole: false,
    whole_steps_recount_cores: true,
    ineffective_gpu_bind_unsets_visible_devices: false,
    binds_nearest_gpus: true,
    shows_shards_per_gpu: true,
    ..V23_02
};

const V24_05: ReleaseFeatures = ReleaseFeatures {
    release: Release::V24_05,
    is_verified: false,
    affinity_error_suffix: "Consider setting SlurmdParameters=l3cache_as_socket (recommended) \
        or override this by manually specifying core affinity in gres.conf.",
    oldest_upgradable_release: Release::V23_02,
    gpu_cpus_raise_minimum: true,
    submit_test_selects_devices: false,
    tests_oversize_jobs: true,
    reserves_cores_for_gpus: true,
    limits_job_gpus_per_node: true,
    persists_core_removal: false,
    reports_topology_error: true,
    relaxed_pass_ignores_tasks: true,
    allocates_reserved_cpus: true,
    ntasks_overrides_per_node: true,
    oversubscribes_tasks: false,
    distributes_gpus_by_cores: true,
    counts_cores_as_sockets: false,
    ..V23_11
};

const V24_11: ReleaseFeatures = ReleaseFeatures {
    release: Release::V24_11,
    hostlist_functions: &[Feature, Switch, SwitchWith, Block, BlockWith],
    is_verified: true,
    autodetect_modes: &[Nvml, Rsmi, OneApi, Nrt, Nvidia],
    core_affinity_rule: CoreAffinityRule::WholeSockets,
    ..V24_05
};

const V25_05: ReleaseFeatures = ReleaseFeatures {
    release: Release::V25_05,
    reads_topology_yaml: true,
    requires_topology_members: false,
    oldest_upgradable_release: Release::V23_11,
    task_cpus_raise_minimum: true,
    tests_oversize_jobs: false,
    ntasks_overrides_per_node: false,
    ..V24_11
};

const V25_11: ReleaseFeatures = ReleaseFeatures {
    release: Release::V25_11,
    ignores_undefined_node_block: false,
    rejects_empty_topology: true,
    core_affinity_rule: CoreAffinityRule::OneSocketOrAll,
    affinity_error_suffix: "Consider setting Parameters=l3cache_as_socket as part of the Node \
        configuration.",
    prefers_hardware_sockets: false,
    checks_types_of_all_records: false,
    hides_rejected_gpus: false,
    oldest_upgradable_release: Release::V24_05,
    topology_options_override_hint: true,
    job_tasks_cap_node_tasks: true,
    binding_restricts_sockets: false,
    gpu_cpus_widen_binding: false,
    task_gpus_cap_node_gpus: true,
    least_loaded_trims_all_candidates: false,
    excludes_cpu_starved_sockets: false,
    reports_topology_error: false,
    drops_restricted_core_limit: false,
    retries_node_by_node: true,
    assigns_tasks_in_socket_order: false,
    distributes_in_single_precision: false,
    starts_with_missing_gpus: false,
    whole_steps_recount_cores: false,
    binds_single_task: true,
    ..V25_05
};

const V26_05: ReleaseFeatures = ReleaseFeatures {
    release: Release::V26_05,
    keeps_empty_yaml_values: true,
    checks_yaml_block_sizes: true,
    hostlist_functions: &[
        Feature, Switch, SwitchWith, Block, BlockWith, Ring, RingWith, Torus, TorusWith,
    ],
    autodetect_modes: &[Full, Nvml, Rsmi, OneApi, Nrt, Nvidia],
    affinity_error_suffix: "See Socket Affinity section of gres.html for more information.",
    requires_identical_flags: false,
    oldest_upgradable_release: Release::V24_11,
    rejects_gres_with_gpus_per_node: true,
    tasks_cap_nodes: true,
    one_node_first_fit: true,
    plans_cores_for_count_only_gres: false,
    steps_divide_cpus_by_threads: true,
    ..V25_11
};

const V26_11: ReleaseFeatures = ReleaseFeatures {
    release: Release::V26_11,
    exits_on_node_topology_error: false,
    is_verified: false,
    autodetect_modes: &[Full, Nvml, Rsmi, Amd, OneApi, Nrt, Nvidia, Tpu],
    allows_autodetect_on_cloud_nodes: true,
    checks_cloud_autodetect: false,
    oldest_upgradable_release: Release::V25_05,
    one_node_first_fit: false,
    ..V26_05
};
