//! The probe: a command for `srun` that prints each task's CPUs and GPUs, and the lines it prints.

use gresmap_base::{Finding, IdSet, Line};
use gresmap_hardware::OsCpu;
use gresmap_hardware::rules::UNREADABLE_OUTPUT;
use gresmap_slurm::hostlist;
use gresmap_slurm::registration::GpuVariable;
use gresmap_slurm::request::find_submit_command;
use itertools::Itertools;

use crate::origin::HostlistMapper;

/// A read-only program and its arguments, to follow the options of `srun`.
///
/// A device file that cannot be opened is one that the task's cgroup denies.
pub const PROBE_COMMAND: &str = "sh -c 'echo gresmap-probe job=$SLURM_JOB_ID step=$SLURM_STEP_ID \
    rank=$SLURM_PROCID tasks=$SLURM_STEP_NUM_TASKS node=$SLURMD_NODENAME \
    cpus=$(taskset -cp $$ | sed \"s/.* //\") cuda=$CUDA_VISIBLE_DEVICES rocr=$ROCR_VISIBLE_DEVICES \
    ze=$ZE_AFFINITY_MASK files=$(for f in /dev/nvidia[0-9]* /dev/dri/renderD*; do \
    test -e $f && ! (LC_ALL=C head -c0 $f 2>&1 | grep -q permitted) && printf %s, ${f##*/}; done) end'";

const MARKER: &str = "gresmap-probe job=";
/// The last word of a line that is complete.
const END_WORD: &str = "end";
const VARIABLE_KEYS: [(&str, GpuVariable); 3] = [
    ("cuda", GpuVariable::CudaVisibleDevices),
    ("rocr", GpuVariable::RocrVisibleDevices),
    ("ze", GpuVariable::ZeAffinityMask),
];
const FILE_PREFIXES: [&str; 2] = ["nvidia", "renderD"];
const UUID_TEXT: &str = "UUID";

/// What one task printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProbedTask {
    pub job_id: u64,
    pub step_id: u32,
    pub rank: usize,
    /// The tasks of its step.
    pub task_count: usize,
    pub node_name: String,
    /// Empty if the node lacks `taskset`.
    pub os_cpus: IdSet<OsCpu>,
    /// A variable that is unset has no items.
    pub variables: Vec<(GpuVariable, Vec<ListedDevice>)>,
    /// The names of the GPUs' device files that it can open, such as `nvidia0`.
    pub device_files: Vec<String>,
}

/// One item of a variable that lists GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListedDevice {
    Number(u32),
    /// Its value is not kept.
    Uuid,
}

/// Returns the `srun` command in `text` that runs the probe, without its prompt.
pub fn find_probe_command(text: &str) -> Option<&str> {
    if !text.contains(MARKER) {
        return None;
    }
    let mut lines = text.lines().filter(|line| line.contains(MARKER));
    lines.find_map(find_submit_command)
}

/// Whether `line` is one that the probe printed, and not the probe itself.
pub(crate) fn is_probe_line(line: &str) -> bool {
    line.split_once(MARKER)
        .is_some_and(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Parses the probe's lines among `lines`. The first that is damaged gets a finding.
pub(crate) fn parse_probe_output(lines: &[Line], findings: &mut Vec<Finding>) -> Vec<ProbedTask> {
    let mut tasks = Vec::new();
    let mut damaged_line = None;
    for (index, task) in parse_lines(lines) {
        match task {
            Some(task) => tasks.push(task),
            None => _ = damaged_line.get_or_insert(lines[index]),
        }
    }
    findings.extend(damaged_line.map(|line| {
        UNREADABLE_OUTPUT
            .create_finding("This line of the probe is incomplete, so its task is not compared.")
            .with_span(line.span())
    }));
    tasks
}

/// Returns the replacement of each of `lines`, which has only what is parsed.
pub fn redact_probe_output(lines: &[Line], map_hostlist: HostlistMapper) -> Vec<Option<String>> {
    let mut redacted = vec![None; lines.len()];
    for (index, task) in parse_lines(lines) {
        redacted[index] = Some(match task {
            Some(task) => task.format_line(&map_hostlist(&task.node_name)),
            None => format!("{MARKER}0"),
        });
    }
    redacted
}

/// Parses each line of the probe, with the lines onto which mail has wrapped it.
fn parse_lines<'a>(lines: &'a [Line]) -> impl Iterator<Item = (usize, Option<ProbedTask>)> + 'a {
    let mut next_index = 0;
    let groups = lines.chunk_by(|_, next_line| !is_probe_line(next_line.text));
    groups.filter_map(move |group| {
        let index = next_index;
        next_index += group.len();
        let start = group[0]
            .text
            .find(MARKER)
            .filter(|_| is_probe_line(group[0].text))?;
        let later_texts = group[1..].iter().map(|line| line.text);
        let texts = std::iter::once(&group[0].text[start..]).chain(later_texts);
        Some((
            index,
            ProbedTask::parse(texts.flat_map(str::split_whitespace)),
        ))
    })
}

impl ProbedTask {
    /// Returns the items of `variable`, which are none if it is unset.
    pub fn get_devices(&self, variable: GpuVariable) -> &[ListedDevice] {
        let entry = self.variables.iter().find(|entry| entry.0 == variable);
        entry.map_or_default(|(_, devices)| &devices[..])
    }

    fn parse<'a>(words: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut words = words.skip(1);
        let mut take_value = |key: &str| words.next()?.strip_prefix(key)?.strip_prefix('=');
        let mut task = Self {
            job_id: take_value("job")?.parse().ok()?,
            step_id: take_value("step")?.parse().ok()?,
            rank: take_value("rank")?.parse().ok()?,
            task_count: take_value("tasks")?.parse().ok()?,
            node_name: take_value("node")?.to_owned(),
            os_cpus: IdSet::parse(take_value("cpus")?)?,
            variables: Vec::new(),
            device_files: Vec::new(),
        };
        for (key, variable) in VARIABLE_KEYS {
            let items = take_value(key)?.split_terminator(',');
            let devices = items.map(|item| {
                item.parse()
                    .map_or(ListedDevice::Uuid, ListedDevice::Number)
            });
            task.variables.push((variable, devices.collect()));
        }
        let names = take_value("files")?.split_terminator(',');
        task.device_files = names.map(str::to_owned).collect();
        let is_valid = words.next() == Some(END_WORD)
            && hostlist::is_node_name(&task.node_name)
            && task.device_files.iter().all(|name| is_device_file(name));
        is_valid.then_some(task)
    }

    fn format_line(&self, node_name: &str) -> String {
        let variables = (VARIABLE_KEYS.iter().zip(&self.variables))
            .map(|((key, _), (_, devices))| format!("{key}={}", devices.iter().join(",")))
            .join(" ");
        format!(
            "{MARKER}{} step={} rank={} tasks={} node={node_name} cpus={} {variables} files={} {END_WORD}",
            self.job_id,
            self.step_id,
            self.rank,
            self.task_count,
            self.os_cpus,
            self.device_files.join(",")
        )
    }
}

impl std::fmt::Display for ListedDevice {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Uuid => formatter.write_str(UUID_TEXT),
        }
    }
}

fn is_device_file(name: &str) -> bool {
    let mut numbers = FILE_PREFIXES
        .iter()
        .filter_map(|prefix| name.strip_prefix(prefix));
    numbers.any(|number| number.parse::<u32>().is_ok())
}
