//! The named features in which releases differ.

use strum::{Display, IntoStaticStr};

use super::version::Release;
use crate::hostlist::HostlistFunction;

/// The cores that `Cores=` may list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoreAffinityRule {
    AnyCores,
    /// All cores of one or more sockets.
    WholeSockets,
    /// All cores of one socket, or of the node.
    OneSocketOrAll,
}

impl CoreAffinityRule {
    /// Whether `Cores=` may cover several sockets without covering all.
    pub fn allows_multiple_sockets(self) -> bool {
        self != Self::OneSocketOrAll
    }
}

/// How slurmd detects GPUs. It is displayed as its value in gres.conf.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum AutodetectMode {
    /// Every vendor's library.
    Full,
    Nvml,
    Rsmi,
    /// The AMD driver's files, without a library.
    Amd,
    OneApi,
    Nrt,
    /// The NVIDIA driver's files, without NVML. It reports no links and no MIG devices.
    Nvidia,
    Tpu,
}

impl AutodetectMode {
    /// Returns the value as gres.conf has it.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// The behaviour of one release. The comment of a flag describes the releases in which it is set.
#[derive(Clone, Copy, Debug)]
pub struct ReleaseFeatures {
    pub release: Release,
    /// The lab has recordings of the release. The rows of other releases are based on Slurm's
    /// release notes and source history.
    pub is_verified: bool,

    // Configuration files.
    /// The plugin `select/cons_res` exists.
    pub has_cons_res: bool,
    /// `shard` divides GPUs. Otherwise it is a GRES like any other.
    pub has_shard_plugin: bool,
    /// slurmd implements `numa_node_as_socket`.
    pub has_numa_node_as_socket: bool,
    /// slurmd implements `l3cache_as_socket`.
    pub has_l3cache_as_socket: bool,
    /// Without `SelectType`, jobs get whole nodes.
    pub selects_linear_by_default: bool,
    /// `ALL` is not a valid node name.
    pub reserves_the_name_all: bool,
    /// The values of `AutoDetect=`, in the order in which slurmd searches for them.
    pub autodetect_modes: &'static [AutodetectMode],
    /// A node name may have text after its last pair of brackets.
    pub allows_hostlist_suffix: bool,
    /// `scontrol create` and `slurmd -Z` add nodes to a running cluster.
    pub has_dynamic_nodes: bool,
    /// `Flags=` selects the vendors whose environment variables a job gets.
    pub has_gpu_env_flags: bool,
    /// `Flags=env_uuid` exists. It or a detected MIG slice lists all of a node's GPUs by UUID.
    pub has_uuid_flag: bool,
    /// Only CUDA's and ROCm's variables hold UUIDs, and only if every listed GPU has one.
    pub restricts_uuid_lists: bool,
    /// The detectors of AMD's GPUs report their UUIDs.
    pub detects_amd_uuids: bool,
    /// `AutoDetect=rsmi` reports the cores of each GPU's NUMA node.
    pub rsmi_reports_cores: bool,
    /// `AutoDetect=rsmi` replaces the spaces in a GPU's name with underscores.
    pub rsmi_normalizes_names: bool,
    /// `AutoDetect=oneapi` reports /dev/dri/renderDN, and not /dev/dri/cardN.
    pub oneapi_detects_render_nodes: bool,
    /// `AutoDetect` may apply to a node with `State=CLOUD`, whose gres.conf slurmctld reads.
    pub allows_autodetect_on_cloud_nodes: bool,
    /// slurmctld reports an error if AutoDetect applies to a cloud node.
    pub checks_cloud_autodetect: bool,
    /// slurmctld exits if AutoDetect applies to a cloud node, instead of logging an error.
    pub exits_on_cloud_autodetect: bool,
    /// Each switch or block of topology.conf must list members, and a block at least the base size.
    pub requires_topology_members: bool,
    /// slurmctld exits if topology.conf defines no switch or block for the plugin.
    pub rejects_empty_topology: bool,
    /// topology.yaml takes precedence over `TopologyPlugin` and topology.conf.
    pub reads_topology_yaml: bool,
    /// In topology.yaml, a key with an empty value counts as set.
    pub keeps_empty_yaml_values: bool,
    /// slurmctld exits on `block_sizes` that `BlockSizes` could not have.
    pub checks_yaml_block_sizes: bool,
    /// slurmctld exits if it cannot apply the `Topology=` of a node, instead of logging an error.
    pub exits_on_node_topology_error: bool,
    /// The `Topology=` of a node may name a block that does not exist, and the node is then in none.
    pub ignores_undefined_node_block: bool,
    /// The functions that the host list of a partition or a job may call.
    pub hostlist_functions: &'static [HostlistFunction],
    /// `node_reg_mem_percent` exists, and a cloud node needs only 90% of its `RealMemory`.
    pub has_memory_percent: bool,

    // Node registration.
    pub core_affinity_rule: CoreAffinityRule,
    /// The end of the drain reason for a detected affinity that violates `core_affinity_rule`.
    pub affinity_error_suffix: &'static str,
    /// slurmd registers the hardware's sockets if slurm.conf divides the same cores differently.
    pub prefers_hardware_sockets: bool,
    /// slurmctld schedules by the sockets that slurmd registers, and does not only display them.
    pub schedules_reported_topology: bool,
    /// Every `Flags=` must equal that of the previous line, and not only one that selects
    /// environment variables.
    pub requires_identical_flags: bool,
    /// For a node line with only `CPUs=`, slurmd treats each CPU as a socket.
    pub treats_bare_cpus_as_sockets: bool,
    /// Detected affinity is converted with the hardware's threads per core, not slurm.conf's.
    pub affinity_uses_hardware_threads: bool,
    /// A registration is invalid if it has a GRES type that slurm.conf does not configure.
    pub unconfigured_type_is_invalid: bool,
    /// slurmctld counts the types of all records, even if it rejected the cores of the first.
    pub checks_types_of_all_records: bool,
    /// With `config_overrides`, a node may report fewer of a GRES than `Gres=` counts, and then
    /// loses its affinity.
    pub overrides_skip_gres_count: bool,
    /// A registration is invalid if `Links=` has more columns than the node has devices. Otherwise
    /// slurmctld only logs it.
    pub rejects_long_links: bool,
    /// The first GPU with rejected cores, and every later one, is unavailable even to the test at
    /// submission.
    pub hides_rejected_gpus: bool,
    /// A rejected node is in the state `inval`, and not only drained.
    pub has_invalid_state: bool,
    /// Detected GPUs are numbered in the vendor library's order, not by their device files.
    pub orders_detected_by_links: bool,
    /// AutoDetect reports the MIG devices of a GPU, and not the GPU.
    pub detects_mig_devices: bool,
    /// AutoDetect looks up a MIG device's capability files by its GPU's index, and not by its minor
    /// number.
    pub finds_mig_files_by_index: bool,
    /// Detected GPUs are sorted by the number that ends their files, and a count in `Gres=` takes
    /// the highest. Otherwise they are sorted by name, and it takes the lowest.
    pub sorts_files_by_last_number: bool,
    /// A restart ends the jobs that hold a GRES type which slurm.conf no longer has.
    pub kills_jobs_of_removed_types: bool,
    /// Detected MIG devices have `Links=`.
    pub mig_slices_have_links: bool,
    /// With `mps` or `shard`, slurmctld tracks each GPU, even one without a type or cores.
    pub sharing_tracks_devices: bool,
    /// slurmd starts without its `mps` or `shard` if it has no GPU to divide, instead of exiting.
    pub omits_shares_without_gpus: bool,
    /// An `mps` or `shard` line with `Type=` and no `File=` gives its count to each GPU of that
    /// type.
    pub has_typed_shares: bool,

    // Changes and upgrades.
    /// `scontrol reconfigure` replaces the processes of slurmctld and slurmd, so they read every
    /// setting again but those of their sockets and their authentication.
    pub reconfigure_restarts_daemons: bool,
    /// A running step learns a new host or port of slurmctld when its slurmd restarts.
    pub steps_follow_controller: bool,
    /// Devices, CPUs and memory can be drained without their node.
    pub drains_single_devices: bool,
    /// The oldest modelled release whose saved state and daemons this release accepts.
    pub oldest_upgradable_release: Release,

    // Job requests.
    /// `--gres=gpu` and `--gpus-per-node` are mutually exclusive.
    pub rejects_gres_with_gpus_per_node: bool,
    /// `--gres-flags` accepts `enforce-links` and `ignore-links`.
    pub has_link_flags: bool,
    /// `gpu:2080ti` names a type, even without a count after it.
    pub types_may_begin_with_digits: bool,
    /// `--cpus-per-task` is sent as a per-task TRES, so a fixed node count and `--ntasks-per-node`
    /// determine the task count.
    pub cpus_per_task_is_a_tres: bool,
    /// `--gpu-bind` has the modes of `--tres-bind`, and `--gres-flags` is a list that can have the
    /// flags for shared GRES and `allow-task-sharing`.
    pub has_tres_binding: bool,
    /// An array index from `MaxArraySize` up has an error of its own.
    pub reports_large_array_index: bool,
    /// `--cpus-per-gpu` raises the job's minimum CPU count.
    pub gpu_cpus_raise_minimum: bool,
    /// The task count that GRES options imply, times `--cpus-per-task`, raises the job's minimum
    /// CPU count.
    pub task_cpus_raise_minimum: bool,
    /// `--hint` is ignored with `--sockets-per-node` or `--cores-per-socket`.
    pub topology_options_override_hint: bool,
    /// Without `--nodes`, `--ntasks` is the maximum node count.
    pub tasks_cap_nodes: bool,
    /// For a job without a task count, `MaxMemPerCPU` raises the CPUs per task to those of a node.
    pub memory_limit_sizes_implicit_task: bool,
    /// Without `--nodes`, `--ntasks-per-node` is the maximum node count.
    pub estimated_tasks_cap_nodes: bool,
    /// A task count of 1 limits the node count as any other does.
    pub single_task_caps_nodes: bool,
    /// The test at submission also selects the devices.
    pub submit_test_selects_devices: bool,
    /// A job's shares must fit on one GPU in the test at submission too.
    pub idle_node_limits_shares: bool,
    /// A job that is larger than its partition is rejected, not queued, if no selection fits it.
    pub tests_oversize_jobs: bool,
    /// A job with more CPUs than its partition has the reason `PartitionCpuLimit`.
    pub has_partition_cpu_reason: bool,
    /// Under `CR_CPU` with `MULTIPLE_SHARING_GRES_PJ`, `--threads-per-core` reduces the CPUs that
    /// count for a job's memory and steps, as if those included idle threads.
    pub sharing_flag_discounts_threads: bool,
    /// An invalid `--constraint` or `--prefer` is the first error that slurmctld reports.
    pub validates_features_first: bool,
    /// A job in several partitions has the `DefaultTime` and the association of the one with the
    /// highest `PriorityTier`, not of the one that it names first.
    pub highest_tier_gives_defaults: bool,
    /// Submission checks a job's partitions by `PriorityTier`, not in the order of `--partition`.
    pub checks_highest_tier_first: bool,
    /// Root passes a partition's `AllowGroups`.
    pub exempts_root_from_groups: bool,
    /// The scheduler knows that a queued job is root's, when it checks `RootOnly` and `DisableRootJobs`.
    pub scheduler_recognizes_root: bool,
    /// A job that `AllowAccounts` or `DenyAccounts` keeps pending has a reason that says so.
    pub names_account_denial: bool,
    /// A job is rejected if its GRES or its partition give it more nodes than it has tasks.
    pub checks_tasks_against_derived_nodes: bool,

    // Node and core selection.
    /// A single-node job gets the first node that fits it.
    pub one_node_first_fit: bool,
    /// A node must have the whole per-job total of a single-node job to be a candidate.
    pub one_node_needs_job_gres: bool,
    /// Only the lowest cores that a job without GRES can use are available to it.
    pub trims_cores_of_cpu_only_jobs: bool,
    /// A job with GRES also gets only the cores that it can use, on its devices' sockets first.
    pub trims_cores_of_gres_jobs: bool,
    /// Each node needs the CPUs of the job's tasks divided by its maximum node count.
    pub requires_average_tasks_per_node: bool,
    /// Without `--cpus-per-gpu`, the CPUs that each GPU needs are estimated from other options.
    pub estimates_cpus_per_gpu: bool,
    /// That estimate exists for any counts, and rounds the tasks per GPU up.
    pub rounds_up_cpus_per_gpu: bool,
    /// No node plan has more tasks than the job.
    pub job_tasks_cap_node_tasks: bool,
    /// No node plan has more tasks than the job's options allow on a node. Otherwise only its CPUs
    /// limit them.
    pub task_options_cap_node_tasks: bool,
    /// With `--ntasks-per-gpu`, a node runs between one GPU's tasks and those of all its GPUs.
    /// Otherwise it needs the job's tasks divided by its minimum node count.
    pub tasks_per_gpu_bound_node_tasks: bool,
    /// GPU binding limits the sockets that are available to a job.
    pub binding_restricts_sockets: bool,
    /// Without a task count, `enforce-binding` reserves the cores of one task, and not of all
    /// that fit.
    pub binding_reserves_one_task: bool,
    /// A job is not confined to one socket if `--cpus-per-gpu` gives it several CPUs.
    pub gpu_cpus_widen_binding: bool,
    /// A node's device limit bounds the sockets that it plans, and the GPUs that it plans CPUs for.
    pub device_limit_narrows_plan: bool,
    /// `enforce-binding` requires a core on each socket of the job's GPUs, and guarantees the
    /// planned cores.
    pub binding_guarantees_cores: bool,
    /// A job with CPUs per GPU may plan more CPUs than a whole number of its tasks use.
    pub gpu_cpus_exceed_task_cpus: bool,
    /// A socket is required only for its GPUs.
    pub skips_sockets_without_gpus: bool,
    /// Under `CR_Socket`, a plan keeps more cores than its tasks and GPUs demand.
    pub plans_whole_sockets: bool,
    /// The CPUs per GPU limit a node's tasks.
    pub plans_cores_around_gpus: bool,
    /// A node's planned cores are reserved for the job, and its GPUs are limited to those that its
    /// tasks can use.
    pub reserves_cores_for_gpus: bool,
    /// The job's minimum CPUs per node, and a plan's guaranteed cores, count even if its tasks need
    /// fewer CPUs.
    pub node_minimum_raises_plan: bool,
    /// A node's quota of a per-job total leaves a GPU for each other node, and is fixed when the
    /// node is selected.
    pub limits_job_gpus_per_node: bool,
    /// A node's quota of per-task GPUs is limited to those that its tasks can use.
    pub task_gpus_cap_node_gpus: bool,
    /// `CR_LLN` reduces the available resources of every node that it evaluates, and counts the
    /// selected node with that node's CPUs.
    pub least_loaded_trims_all_candidates: bool,
    /// `CR_LLN` compares the fraction of each node's CPUs that is free, and not their number.
    pub least_loaded_compares_fractions: bool,
    /// `CR_LLN` counts the selected node with its own CPUs, and not with those of the last node
    /// that it evaluated.
    pub least_loaded_keeps_own_cpus: bool,
    /// `CR_LLN` charges each node to the task budget of any job with GRES, and not only of one with a
    /// per-job total.
    pub least_loaded_budgets_tasks: bool,
    /// Cores that a plan removes stay unavailable for the rest of the pass. Otherwise only whole
    /// sockets do.
    pub persists_core_removal: bool,
    /// Each pass starts with all of a node's available CPUs, whatever an earlier pass limited them
    /// to.
    pub restores_cpus_between_passes: bool,
    /// Removing a core subtracts all of its CPUs, even if fewer of them were available.
    pub removes_cpus_by_whole_core: bool,
    /// GPUs for which the strict pass found too few cores are also unavailable to a per-socket
    /// request in the relaxed pass.
    pub excludes_cpu_starved_sockets: bool,
    /// GPUs beyond those that the strict pass had CPUs for are also unavailable to any request in
    /// the relaxed pass.
    pub excludes_cpu_starved_gpus: bool,
    /// topology/tree compares a switch's CPUs as well as its nodes, and updates its counts as
    /// nodes are selected.
    pub switches_count_cpus: bool,
    /// A job that fits under no switch is rejected with a message about the topology.
    pub reports_topology_error: bool,
    /// Once the strict pass has removed all cores of a socket without GPUs, a job may keep every
    /// restricted core.
    pub drops_restricted_core_limit: bool,
    /// Each shard or MPS share entitles a job to as many restricted cores as a GPU does.
    pub shares_use_restricted_cores: bool,
    /// A count-only GRES takes part in planning the cores.
    pub plans_cores_for_count_only_gres: bool,
    /// Each retry excludes one node, by CPUs times GPUs. Otherwise it excludes all nodes up to a
    /// rising threshold of CPUs plus GPUs.
    pub retries_node_by_node: bool,
    /// A retry keeps the threshold of the previous one, and excludes at most one node at that threshold.
    pub retries_same_threshold: bool,
    /// If `-w` names as many nodes as the job may have, topology/block examines no other.
    pub blocks_see_only_required_nodes: bool,
    /// A selection with more nodes than the job's maximum leaves the job pending.
    pub discards_excess_nodes: bool,
    /// Under a limit on nodes, every node that would add to it gains weight, and not only those whose
    /// `NodeName=` line has a node that would not.
    pub node_limit_weighs_all_lines: bool,
    /// The relaxed pass may select more nodes than the job has tasks.
    pub relaxed_pass_ignores_tasks: bool,
    /// A node's CPU count is raised to that planned for its GPUs, even if its tasks need fewer.
    pub allocates_reserved_cpus: bool,
    /// `--ntasks` takes precedence over `--ntasks-per-node` in the task distribution.
    pub ntasks_overrides_per_node: bool,
    /// The task distribution starts from the requested task count, and not from the job's CPUs.
    pub distributes_requested_tasks: bool,
    /// A job with GRES per task does not start if fewer tasks are distributed than `--ntasks` gives.
    pub task_gres_needs_every_task: bool,
    /// Tasks that fit on no node are distributed beyond the nodes' limits.
    pub oversubscribes_tasks: bool,

    // Sharing.
    /// `--exclusive=topo` exists.
    pub has_exclusive_topology: bool,
    /// slurmctld learns the `--cpus-per-task` of a step with `--overcommit`.
    pub overcommitted_steps_keep_task_cpus: bool,
    /// A job that has both typed and untyped GPUs is charged only for the untyped as `gres/gpu`.
    pub untyped_gpus_replace_total: bool,
    /// `Flags=explicit` exists in gres.conf.
    pub has_explicit_gres: bool,
    /// `Flags=explicit` of a gres.conf line applies to a detected device.
    pub merges_explicit_flag: bool,
    /// `--exclusive=allocation` exists.
    pub has_exclusive_allocation: bool,
    /// `ExclusiveTopo=YES` gives each job whole nodes, and cancels `ExclusiveUser`.
    pub exclusive_topology_takes_whole_nodes: bool,
    /// `--exclusive` and `--oversubscribe` are mutually exclusive. Otherwise the last one applies.
    pub rejects_exclusive_with_oversubscribe: bool,
    /// A job that shares no cores avoids a node with jobs of a partition that has `OverSubscribe`
    /// only if a job there consents to sharing.
    pub unshared_jobs_avoid_only_consenting_jobs: bool,
    /// That holds if any other partition has `OverSubscribe`, even one with no job on the node.
    pub sees_sharing_partitions_on_all_nodes: bool,
    /// `--overcommit` reserves one task per node even with `--cpus-per-task`, although that is sent
    /// as a per-task TRES.
    pub overcommits_beside_task_cpus: bool,
    /// A GPU with fewer free shares than one task needs is not available to a per-task request.
    pub skips_gpus_below_task_shares: bool,
    // Node choice.
    /// `--nodes` takes a list of counts, or a range with a stride.
    pub has_node_count_lists: bool,
    /// `--nodes=2-8:2` includes 8.
    pub node_stride_includes_end: bool,
    /// A feature count outside brackets must be the only feature of its constraint.
    pub counts_need_brackets: bool,
    /// topology/block uses as few aggregates of the next smaller size as it can. The rules of the
    /// release before that are not modelled.
    pub minimizes_block_groups: bool,
    /// A segment may be larger than a block, and a job of several segments may name all its nodes.
    pub segments_span_blocks: bool,
    /// A segment size above the job's node count is ignored.
    pub ignores_oversize_segment: bool,
    /// The client refuses a node count that `--segment` does not divide.
    pub checks_segments_in_client: bool,
    /// Each segment provides an equal part of a per-job GRES total. Otherwise the first must
    /// provide all of it.
    pub divides_gres_among_segments: bool,
    /// `--spread-job` divides the job's CPUs among its nodes before it selects them.
    pub spreads_cpus_evenly: bool,
    /// A step's ranks follow the order of its nodes' blocks or leaf switches.
    pub orders_ranks_by_topology: bool,

    // Access and accounting.
    /// `AllowAccounts` and `DenyAccounts` cover child accounts, and apply only if associations are
    /// enforced. Otherwise they always compare the job's account by name.
    pub account_lists_use_associations: bool,
    /// The memory that limits are checked against at submission follows `DefMemPerGPU`.
    pub estimates_default_memory_per_gpu: bool,

    // Device selection.
    /// Each allocated socket gets a proportion of the GPUs, and the least linked GPUs are selected
    /// first. Otherwise the most linked are.
    pub distributes_gpus_by_cores: bool,
    /// A per-node count takes the GPUs without affinity in one search. Otherwise the first has a
    /// search of its own.
    pub ranks_unbound_gpus_together: bool,
    /// With `distributes_gpus_by_cores`, the most linked GPUs are selected first after all, and no
    /// candidate is skipped.
    pub ranks_most_linked_first: bool,
    /// Per-task GPUs are taken from the first sockets that have room for the tasks, and a job whose
    /// tasks appear not to fit is pending.
    pub assigns_tasks_in_socket_order: bool,
    /// For per-task GPUs, a task is assumed to have its share of the node's CPUs, and not one.
    pub divides_node_cpus_by_tasks: bool,
    /// A per-socket count of untracked GPUs is multiplied by the allocated cores.
    pub counts_cores_as_sockets: bool,
    /// For per-task GPUs, a core is assumed to run as many tasks as one core of every socket does.
    pub counts_threads_of_all_sockets: bool,
    /// The search for a job's missing GPUs ends at a node whose GPUs are only counted, and the job
    /// starts without them.
    pub untracked_node_ends_search: bool,
    /// `enforce-binding` also applies to the search for a job's missing GPUs.
    pub binding_limits_job_gpus: bool,
    /// The proportions of `distributes_gpus_by_cores` are computed with 32-bit floats.
    pub distributes_in_single_precision: bool,
    /// A job starts even if fewer GPUs were selected than it requested per node.
    pub starts_with_missing_gpus: bool,

    // Steps.
    /// A step with `--cpus-per-task` uses only its tasks' CPUs.
    pub cpus_per_task_implies_exact: bool,
    /// The search for a step's nodes starts after the last node of the previous step.
    pub rotates_step_nodes: bool,
    /// A later component without `SLURM_TRES_PER_TASK` gets that of the first.
    pub exports_first_component_tres: bool,
    /// A heterogeneous job is rejected if its components violate a limit, even without `DenyOnLimit`.
    pub rejects_components_over_limits: bool,
    /// Of a heterogeneous job, only the first component counts as submitted, and the components do not
    /// add up for the accounts above their association. The partition's QOS is exempt.
    pub loses_component_usage: bool,
    /// At submission, one QOS's `GrpTRES` or `MaxTRESPerUser` hides both in the other QOS.
    pub pairs_group_and_user_limits: bool,
    /// A step on all of its job's nodes that needs more memory than they have is retried for ever.
    pub retries_steps_without_memory: bool,
    /// In a job with blocks or leaf switches, a block distribution follows their order and never
    /// packs tasks.
    pub topology_disables_task_packing: bool,
    /// That search follows the order of blocks or leaf switches, and moves on to the next of them.
    pub rotates_steps_by_topology: bool,
    /// `SLURM_TRES_PER_TASK` has the CPUs per task as `MaxMemPerCPU` changed them. Otherwise it then
    /// contradicts `SLURM_CPUS_PER_TASK`, and srun fails.
    pub exports_adjusted_task_cpus: bool,
    /// A step with `--gpus` takes the first nodes that have enough of them free, even if others are idle.
    pub step_gpus_select_nodes: bool,
    /// The search for those nodes takes its starting index in the job for an index in the cluster.
    pub gpu_steps_start_at_node_id: bool,
    /// slurmctld derives a step's task count from `--cpus-per-task`, and may find none. Otherwise
    /// srun does, and runs at least one task for each node.
    pub controller_derives_step_tasks: bool,
    /// A step with `--cpus-per-gpu` uses only those CPUs.
    pub steps_follow_cpus_per_gpu: bool,
    /// A step prefers the GPUs near its cores and the cores near its GPUs, and takes those a task
    /// at a time from each socket.
    pub steps_follow_gpu_affinity: bool,
    /// A step with a per-job total below its node count gets all of the job's devices.
    pub step_gpu_total_underflows: bool,
    /// An overlapping step of one node with `--gpus` cannot use a node after more GPUs than that.
    pub overlapping_gpu_total_underflows: bool,
    /// In an exclusive job, a step's per-node count without a type may not exceed the count of the
    /// job's first type.
    pub checks_steps_against_first_type: bool,
    /// A step's task that spans several cores shares none of them.
    pub steps_keep_cores_whole: bool,
    /// A step takes cores from each socket in turn even if its tasks share them. Otherwise it then
    /// fills one socket after another.
    pub rounds_step_cores_per_task_up: bool,
    /// The job's `--ntasks-per-core` also applies to a step.
    pub steps_inherit_tasks_per_core: bool,
    /// A step that overlaps, or that should have all of the job's cores, counts those near its GPUs
    /// twice, and so omits others.
    pub steps_recount_cores: bool,
    /// `--cpu-bind=boards` is valid.
    pub accepts_board_binding: bool,
    /// `--cpu-bind=rank` binds each task to one CPU. Otherwise it is ignored.
    pub binds_cpus_by_rank: bool,
    /// A step fails if slurmd cannot apply its CPU binding. Otherwise its tasks get the step's CPUs.
    pub fails_on_invalid_cpu_binding: bool,
    /// `--distribution=arbitrary` excludes `--nodes`, and gives each node the CPUs of its tasks.
    pub allocates_for_arbitrary_tasks: bool,
    /// A step with `--distribution=arbitrary` fails unless it has its own `--ntasks` or `--nodelist`.
    pub arbitrary_steps_need_own_count: bool,
    /// `--distribution=arbitrary` is rejected by the strategies that do not read its task counts.
    /// Otherwise it does not determine the CPUs of such a job.
    pub restricts_arbitrary_strategies: bool,
    /// topology/tree plays no part for a job with an arbitrary distribution.
    pub arbitrary_ignores_tree: bool,
    /// slurmctld rejects `--distribution=arbitrary` unless `--nodelist` has a name for each task.
    pub checks_arbitrary_task_count: bool,
    /// GPU binding also applies on a node with a single task.
    pub binds_single_task: bool,
    /// `--gpu-bind=none`, or a typed `--gpus-per-task`, leaves `CUDA_VISIBLE_DEVICES` unset.
    pub ineffective_gpu_bind_unsets_visible_devices: bool,
    /// With `--threads-per-core=1`, a step's CPUs are divided by the threads even under `CR_CPU`.
    pub steps_divide_cpus_by_threads: bool,
    /// Under `CR_CPU`, each core of a step holds only the threads that its job may use.
    pub charges_steps_by_job_threads: bool,
    /// `per_task` binds each task to the nearest GPUs, and not by its rank.
    pub binds_nearest_gpus: bool,
    /// `--accel-bind=g` binds each task to its nearest GPUs, and overrides `--gpu-bind`.
    pub accel_bind_selects_gpus: bool,
    /// On a node that lists GPUs by UUID, a binding counts the node's GPUs and not the step's.
    pub uuids_bind_by_node_index: bool,
    /// Under `--gres-flags=allow-task-sharing`, a binding numbers the step's GPUs from 0.
    pub task_sharing_renumbers_gpus: bool,
    /// Under `ConstrainDevices`, a task's list has an item for each bit of its mask that is the
    /// node-wide index of one of the step's GPUs. Otherwise it has one for each bit.
    pub counts_mask_by_node_index: bool,
    /// The binding that `--gpus-per-task` implies counts every GPU type, and not only the first.
    pub sums_gpu_types_per_task: bool,
    /// `single` binds each task to the nearest GPU with a free slot, and not by its rank.
    pub single_binds_nearest_gpu: bool,
    /// `--gpus-per-task` binds each task to that many GPUs.
    pub gpus_per_task_implies_binding: bool,
    /// That binding also applies if the option names a type.
    pub binds_typed_gpus_per_task: bool,
    /// A task's variables have the numbers of its device files, and not Slurm's indexes.
    pub lists_gpus_by_minor: bool,

    // Output of scontrol.
    /// The GRES of a job that requests no type is shown with the allocated types.
    pub lists_types_for_untyped_requests: bool,
    /// Shards are shown per GPU, as in `2/4,0/4`, and not by index.
    pub shows_shards_per_gpu: bool,
}
