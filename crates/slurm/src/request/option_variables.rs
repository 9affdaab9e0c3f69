//! The environment variables that stand for options, and their precedence.

use super::cpu_bind;
use super::error::SubmitError;
use super::option_spec::{ALL, Argument, Dialect, ProgramSet, SALLOC, SALLOC_SBATCH, SBATCH, SRUN};
use super::option_table::OptionName::{self, *};
use super::options::RequestOption;
use super::program::Program;
use crate::Release::{V21_08, V22_05, V23_02, V23_11, V25_05};
use crate::{Release, ReleaseRange};

const ANY: ReleaseRange = ReleaseRange::ALL;

/// The variables of the options that affect placement. A later row overrides an earlier one. A name
/// that starts with `_` has the prefix `SALLOC`, `SBATCH`, or for srun `SLURM`.
#[rustfmt::skip]
static OPTION_VARIABLES: &[(&str, OptionName, ProgramSet, ReleaseRange)] = &[
    ("_ACCOUNT", Account, ALL, ANY),
    ("_ARRAY_INX", Array, SBATCH, ANY),
    ("_BATCH", Batch, SBATCH, ANY),
    ("_BURST_BUFFER", Bb, ALL, ANY),
    ("_CLUSTER_CONSTRAINT", ClusterConstraint, ALL, ANY),
    ("_CLUSTERS", Clusters, SALLOC_SBATCH, ANY),
    ("SLURM_CLUSTERS", Clusters, ALL, ANY),
    ("_CONSOLIDATE_SEGMENTS", ConsolidateSegments, ALL, ANY),
    ("_CONSTRAINT", Constraint, ALL, ANY),
    ("_CORE_SPEC", CoreSpec, ALL, ANY),
    ("_CPU_BIND", CpuBind, SRUN, ANY),
    ("_CPUS_PER_GPU", CpusPerGpu, ALL, ANY),
    ("_CPUS_PER_TASK", CpusPerTask, SRUN, ANY.until(V21_08)),
    ("SRUN_CPUS_PER_TASK", CpusPerTask, SRUN, ANY.since(V22_05).until(V23_02)),
    ("_CPUS_PER_TASK", CpusPerTask, SRUN, ANY.since(V23_11)),
    ("_DEPENDENCY", Dependency, SRUN, ANY),
    ("_DISTRIBUTION", Distribution, SBATCH, ANY),
    ("_DISTRIBUTION", Distribution, SRUN, ANY),
    ("_EXACT", Exact, SRUN, ANY),
    ("_EXCLUSIVE", Exclusive, ALL, ANY),
    ("_GPUS", Gpus, ALL, ANY),
    ("_GPU_BIND", GpuBind, ALL, ANY),
    ("_GPUS_PER_NODE", GpusPerNode, ALL, ANY),
    ("_GPUS_PER_SOCKET", GpusPerSocket, ALL, ANY),
    ("_GPUS_PER_TASK", GpusPerTask, ALL, ANY),
    ("_GRES", Gres, ALL, ANY),
    ("_GRES_FLAGS", GresFlags, ALL, ANY),
    ("_HINT", Hint, SALLOC, ANY),
    ("SLURM_HINT", Hint, ALL, ANY),
    ("_HINT", Hint, SBATCH, ANY),
    ("SLURM_HOSTFILE", Nodefile, ALL, ANY),
    ("_JOB_NUM_NODES", Nodes, SRUN, ANY),
    ("_MEM_PER_CPU", MemPerCpu, ALL, ANY),
    ("_MEM_PER_GPU", MemPerGpu, ALL, ANY),
    ("_MEM_PER_NODE", Mem, ALL, ANY),
    ("_NCORES_PER_SOCKET", CoresPerSocket, SRUN, ANY),
    ("_NPROCS", Ntasks, SRUN, ANY),
    ("_NSOCKETS_PER_NODE", SocketsPerNode, SRUN, ANY),
    ("_NTASKS", Ntasks, SRUN, ANY),
    ("_NTASKS_PER_CORE", NtasksPerCore, SRUN, ANY.since(V23_02)),
    ("_NTASKS_PER_GPU", NtasksPerGpu, SRUN, ANY),
    ("_NTASKS_PER_NODE", NtasksPerNode, SRUN, ANY),
    ("_NTASKS_PER_TRES", NtasksPerTres, SRUN, ANY),
    ("_OVERCOMMIT", Overcommit, ALL, ANY),
    ("_OVERLAP", Overlap, SRUN, ANY),
    ("_PARTITION", Partition, ALL, ANY),
    ("_QOS", Qos, ALL, ANY),
    ("_REQ_SWITCH", Switches, ALL, ANY),
    ("_RESERVATION", Reservation, ALL, ANY),
    ("_SEGMENT_SIZE", Segment, SALLOC_SBATCH, ANY.since(V25_05)),
    ("SRUN_SEGMENT_SIZE", Segment, SRUN, ANY.since(V25_05)),
    ("_SPREAD_JOB", SpreadJob, ALL, ANY),
    ("_SPREAD_SEGMENTS", SpreadSegments, ALL, ANY),
    ("_THREAD_SPEC", ThreadSpec, ALL, ANY),
    ("_THREADS_PER_CORE", ThreadsPerCore, ALL, ANY),
    ("_TIMELIMIT", Time, ALL, ANY),
    ("_TRES_BIND", TresBind, ALL, ANY),
    ("_TRES_PER_TASK", TresPerTask, ALL, ANY),
    ("_USE_MIN_NODES", UseMinNodes, ALL, ANY),
];

const MEMORY_OPTIONS: &[OptionName] = &[Mem, MemPerCpu, MemPerGpu];

/// An explicit option on one side of a pair removes the variables of the other side.
const EXCLUSIVE_OPTIONS: [(&[OptionName], &[OptionName]); 4] = [
    (&[OptionName::Exclusive], &[OptionName::Oversubscribe]),
    (MEMORY_OPTIONS, MEMORY_OPTIONS),
    (&[CpusPerTask], &[CpusPerGpu]),
    (
        &[Hint],
        &[
            CoresPerSocket,
            CpuBind,
            ExtraNodeInfo,
            NtasksPerCore,
            SocketsPerNode,
            ThreadsPerCore,
        ],
    ),
];

/// The options that are in effect.
pub(crate) struct MergedOptions {
    pub options: Vec<RequestOption>,
    /// Those of `options` that come from variables.
    pub inherited_names: Vec<OptionName>,
}

/// Returns the option that the variable `name` stands for in any program and release.
pub(super) fn find_variable_option(name: &str) -> Option<OptionName> {
    let mut rows = OPTION_VARIABLES.iter();
    let row = rows.find(|(pattern, _, accepted_by, _)| {
        let mut programs = accepted_by.programs.iter();
        programs.any(|&program| matches_variable(name, pattern, program))
    })?;
    Some(row.1)
}

/// Whether an `srun` in a job of `release` takes `--cpus-per-task` from the job's variable.
pub fn srun_inherits_task_cpus(release: Release) -> bool {
    OPTION_VARIABLES.iter().any(|(pattern, _, _, releases)| {
        matches_variable("SLURM_CPUS_PER_TASK", pattern, Program::Srun)
            && releases.contains(release)
    })
}

fn matches_variable(name: &str, pattern: &str, program: Program) -> bool {
    let prefix = match program {
        _ if !pattern.starts_with('_') => "",
        Program::Salloc => "SALLOC",
        Program::Sbatch => "SBATCH",
        Program::Srun => "SLURM",
    };
    name.strip_prefix(prefix) == Some(pattern)
}

/// Applies `directives`, then the variables of `environment`, then `command_line`.
pub(super) fn merge_options(
    directives: &[RequestOption],
    environment: &[(String, String)],
    command_line: &[RequestOption],
    dialect: Dialect,
) -> Result<MergedOptions, SubmitError> {
    let mut inherited = read_variables(environment, command_line, dialect)?;
    inherited.retain(|option| !has_option(command_line, option.name));
    let mut options = directives.to_vec();
    options.retain(|option| {
        !has_option(command_line, option.name) && !has_option(&inherited, option.name)
    });
    if has_option(&inherited, OptionName::Exclusive) {
        options.retain(|option| option.name != OptionName::Oversubscribe);
    }
    let has_explicit = |names: &[OptionName]| {
        let mut explicit_options = options.iter().chain(command_line);
        explicit_options
            .any(|option| names.contains(&option.name) && !is_inert_cpu_bind(option, dialect))
    };
    // Quirk: `--cpus-per-task` becomes part of an inherited `--tres-per-task`, and then conflicts
    // with an inherited `--cpus-per-gpu`.
    let keeps_cpus_per_gpu = dialect.release.features().cpus_per_task_is_a_tres
        && environment.iter().any(|(variable, _)| {
            matches_variable(
                variable,
                "_TRES_PER_TASK",
                dialect.program.unwrap_or_default(),
            )
        });
    inherited.retain(|option| {
        if keeps_cpus_per_gpu && option.name == CpusPerGpu {
            return true;
        }
        !EXCLUSIVE_OPTIONS.iter().any(|(left, right)| {
            (left.contains(&option.name) && has_explicit(right))
                || (right.contains(&option.name) && has_explicit(left))
        })
    });
    let inherited_names: Vec<OptionName> = inherited.iter().map(|option| option.name).collect();
    if MEMORY_OPTIONS
        .iter()
        .filter(|name| inherited_names.contains(name))
        .count()
        > 1
    {
        return Err(SubmitError::ConflictingMemoryVariables);
    }
    options.append(&mut inherited);
    options.extend_from_slice(command_line);
    Ok(MergedOptions {
        options,
        inherited_names,
    })
}

/// Whether `option` is a `--cpu-bind` that requests no binding, such as `verbose`.
fn is_inert_cpu_bind(option: &RequestOption, dialect: Dialect) -> bool {
    option.name == CpuBind
        && cpu_bind::CpuBind::parse(&option.value)
            .is_ok_and(|binding| !binding.is_effective(dialect.release.features()))
}

pub(super) fn has_option(options: &[RequestOption], name: OptionName) -> bool {
    options.iter().any(|option| option.name == name)
}

fn read_variables(
    environment: &[(String, String)],
    command_line: &[RequestOption],
    dialect: Dialect,
) -> Result<Vec<RequestOption>, SubmitError> {
    let mut options: Vec<RequestOption> = Vec::new();
    if environment.is_empty() {
        return Ok(options);
    }
    let program = dialect.program.unwrap_or_default();
    for &(pattern, name, accepted_by, releases) in OPTION_VARIABLES {
        if accepted_by.programs.contains(&program)
            && releases.contains(dialect.release)
            && let Some(syntax) = name.get_spec().find_syntax(dialect)
            && let Some((_, value)) = environment
                .iter()
                .rfind(|(variable, _)| matches_variable(variable, pattern, program))
        {
            options.retain(|option| option.name != name);
            match syntax.argument {
                Argument::None if is_enabled(value) => options.push(RequestOption::new(name, "")),
                Argument::None => {}
                _ if name == TresPerTask => {
                    // Two overridden variables do not conflict.
                    if has_option(command_line, CpusPerTask) {
                        options.retain(|option| option.name != CpusPerTask);
                    }
                    split_tres_per_task(value, &mut options)?;
                }
                _ => options.push(RequestOption::new(name, value)),
            }
        }
    }
    Ok(options)
}

/// Whether a variable with `value` sets an option that has no argument.
fn is_enabled(value: &str) -> bool {
    value.is_empty()
        || value.eq_ignore_ascii_case("yes")
        || value.parse::<i64>().is_ok_and(|number| number != 0)
}

/// Appends the CPUs and GPUs of `--tres-per-task` as options of their own, since `--cpus-per-task`
/// and `--gpus-per-task` each override only their part of the variable.
fn split_tres_per_task(value: &str, options: &mut Vec<RequestOption>) -> Result<(), SubmitError> {
    let mut gpu_items = Vec::new();
    let mut other_items = Vec::new();
    for item in value.split(',').filter(|item| !item.is_empty()) {
        let (name, amount) = item.split_once([':', '=']).unwrap_or((item, ""));
        match name {
            "gres/gpu" => gpu_items.push(amount.replace('=', ":")),
            "cpu" => match options.iter().find(|option| option.name == CpusPerTask) {
                Some(option) if option.value.parse::<u32>().is_ok() && option.value != amount => {
                    return Err(SubmitError::ConflictingCpuVariables {
                        cpus_per_task: option.value.clone(),
                        tres_cpus: amount.to_owned(),
                    });
                }
                Some(_) => {}
                None => options.push(RequestOption::new(CpusPerTask, amount)),
            },
            _ => other_items.push(item.to_owned()),
        }
    }
    for (name, items) in [(GpusPerTask, gpu_items), (TresPerTask, other_items)] {
        if !items.is_empty() {
            options.push(RequestOption::new(name, items.join(",")));
        }
    }
    Ok(())
}
