//! Rebuilds the options of a job from its record.

use itertools::Itertools;

use crate::config::{format_memory, format_time_limit, parse_gres_count, parse_time_limit_minutes};
use crate::request::{OptionName, RequestOption, SharingMode};
use crate::scontrol::policy::parse_tres_amount;
use crate::scontrol::record::Record;
use crate::scontrol::sharing::SharingSnapshot;

/// The keys whose value is that of an option.
const VERBATIM_KEYS: [(&str, OptionName); 9] = [
    ("Partition", OptionName::Partition),
    ("Account", OptionName::Account),
    ("QOS", OptionName::Qos),
    ("Reservation", OptionName::Reservation),
    ("Features", OptionName::Constraint),
    ("Prefer", OptionName::Prefer),
    ("ReqNodeList", OptionName::Nodelist),
    ("ExcNodeList", OptionName::Exclude),
    ("SegmentSize", OptionName::Segment),
];
/// The keys whose value is a list of TRES, each with the option for its GPUs.
const GPU_KEYS: [(&str, OptionName); 5] = [
    ("TresPerJob", OptionName::Gpus),
    ("TresPerSocket", OptionName::GpusPerSocket),
    ("TresPerTask", OptionName::GpusPerTask),
    ("CpusPerTres", OptionName::CpusPerGpu),
    ("MemPerTres", OptionName::MemPerGpu),
];
/// Each flag of `--gres-flags`, with its pair in scontrol's text and its name in JSON.
const GRES_FLAGS: [(&str, (&str, &str), &str); 5] = [
    (
        "enforce-binding",
        ("GresEnforceBind", "Yes"),
        "GRES_BINDING_ENFORCED",
    ),
    (
        "disable-binding",
        ("GresEnforceBind", "No"),
        "GRES_BINDING_DISABLED",
    ),
    (
        "enforce-links",
        ("GresEnforceLinks", "Yes"),
        "GRES_ENFORCE_LINKS",
    ),
    (
        "ignore-links",
        ("GresIgnoreLinks", "Yes"),
        "GRES_IGNORE_LINKS",
    ),
    (
        "one-task-per-sharing",
        ("GresOneTaskPerSharing", "Yes"),
        "GRES_ONE_TASK_PER_SHARING",
    ),
];
/// JSON has 16-bit counts from this value on for "not set" and "no limit".
const UNSET_JSON_COUNT: u64 = 0xfffe;

/// The options that a record shows, without those that follow from the others.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShownOptions {
    pub options: Vec<RequestOption>,
    /// The record is a row of squeue, so `options` are only a lower bound of the request.
    pub is_partial: bool,
    /// `options` has `--ntasks=1`, which Slurm also shows for a job that gave no task count.
    pub has_ambiguous_task_count: bool,
    /// The record is JSON without a sharing mode, which newer releases omit even for `--exclusive`.
    pub may_omit_sharing: bool,
}

struct OptionsBuilder<'a> {
    record: &'a Record<'a>,
    shown: ShownOptions,
}

impl ShownOptions {
    /// Returns `None` if `record` has no amount of CPUs or GRES.
    pub(super) fn from_record(record: &Record, is_partial: bool) -> Option<Self> {
        let amount_keys = ["NumCPUs", "ReqTRES", "TRES", "TresPerNode", "TresPerJob"];
        amount_keys.iter().find_map(|key| record.get(key))?;
        let mut builder = OptionsBuilder {
            record,
            shown: Self {
                is_partial,
                may_omit_sharing: record.has_key("Flags") && !record.has_key("Shared"),
                ..Self::default()
            },
        };
        for (key, name) in VERBATIM_KEYS {
            builder.add_optional(name, record.get(key));
        }
        let minutes = record.get("TimeLimit").and_then(parse_time_limit_minutes);
        builder.add_optional(OptionName::Time, minutes.map(format_time_limit));
        builder.add_gres();
        builder.add_counts();
        builder.add_memory();
        builder.add_cpu_topology();
        builder.add_flags();
        Some(builder.shown)
    }
}

impl OptionsBuilder<'_> {
    fn add_option(&mut self, name: OptionName, value: impl ToString) {
        let option = RequestOption::new(name, value.to_string());
        self.shown.options.push(option);
    }

    fn add_optional(&mut self, name: OptionName, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.add_option(name, value);
        }
    }

    fn has_option(&self, name: OptionName) -> bool {
        self.shown.options.iter().any(|option| option.name == name)
    }

    /// The positive count at the start of the value of `key`, which may be a range.
    fn get_count(&self, key: &str) -> Option<u64> {
        let text = self.record.get(key)?.split('-').next()?;
        parse_gres_count(text).filter(|count| (1..u32::MAX.into()).contains(count))
    }

    /// The positive count at `index` of a value such as `0:0:*:1`, or else that of `json_key`.
    fn get_listed_count(&self, key: &str, index: usize, json_key: &str) -> Option<u64> {
        let count = match self.record.get(key) {
            Some(list) => list.split(':').nth(index)?.parse().ok()?,
            None => self.get_count(json_key)?,
        };
        (1..UNSET_JSON_COUNT).contains(&count).then_some(count)
    }

    fn list_items(&self, key: &str) -> Vec<String> {
        list_tres_items(self.record.get(key).unwrap_or_default())
    }

    fn get_total_tres(&self) -> &str {
        let list = self.record.get("ReqTRES").or(self.record.get("TRES"));
        list.unwrap_or_default()
    }

    fn find_total(&self, tres: &str) -> Option<u64> {
        let mut items = self.get_total_tres().split(',');
        let text = items.find_map(|item| item.strip_prefix(tres)?.strip_prefix('='))?;
        parse_tres_amount(text, tres)
    }

    fn add_gres(&mut self) {
        let option_count = self.shown.options.len();
        let per_node = self.list_items("TresPerNode");
        if !per_node.is_empty() {
            self.add_option(OptionName::Gres, per_node.join(","));
        }
        for (key, name) in GPU_KEYS {
            let items = self.list_items(key);
            let mut amounts = items.iter().filter_map(|item| item.strip_prefix("gpu:"));
            let value = amounts.join(",");
            if !value.is_empty() {
                self.add_option(name, value);
            }
        }
        let mut per_task = self.list_items("TresPerTask");
        per_task.retain(|item| !item.starts_with("gpu:") && !item.starts_with("cpu:"));
        if !per_task.is_empty() {
            let mut items = per_task.iter().map(|item| format!("gres/{item}"));
            self.add_option(OptionName::TresPerTask, items.join(","));
        }
        if self.shown.options.len() == option_count {
            self.add_optional(OptionName::Gpus, self.find_total_gpus());
        }
    }

    /// The value of `--gpus` for a record that has only totals.
    fn find_total_gpus(&self) -> Option<String> {
        let items = list_tres_items(self.get_total_tres());
        let amounts = items.iter().filter_map(|item| item.strip_prefix("gpu:"));
        let (typed, untyped): (Vec<_>, Vec<_>) = amounts.partition(|item| item.contains(':'));
        let amounts = if typed.is_empty() { untyped } else { typed };
        (!amounts.is_empty()).then(|| amounts.join(","))
    }

    fn add_counts(&mut self) {
        let node_count = self.get_count("NumNodes").unwrap_or(1);
        let tasks_per_node = self.get_listed_count("NtasksPerN:B:S:C", 0, "NtasksPerNode");
        let tasks_per_gpu = self.get_listed_count("NtasksPerTRES", 0, "NtasksPerTRES");
        let implied_task_count = node_count.saturating_mul(tasks_per_node.unwrap_or(1));
        let task_count = self.get_count("NumTasks").unwrap_or(implied_task_count);
        self.add_node_range(node_count, task_count, tasks_per_node.is_some());

        let has_nodes = self.has_option(OptionName::Nodes);
        let has_job_total = self.has_option(OptionName::Gpus);
        let is_implied = task_count <= implied_task_count || tasks_per_gpu.is_some();
        if !is_implied || self.has_option(OptionName::GpusPerTask) && tasks_per_node.is_none() {
            self.add_option(OptionName::Ntasks, task_count);
        } else if has_job_total && !has_nodes && self.get_count("NumTasks") == Some(1) {
            self.add_option(OptionName::Ntasks, 1);
            self.shown.has_ambiguous_task_count = true;
        }
        self.add_optional(OptionName::NtasksPerNode, tasks_per_node);
        self.add_optional(OptionName::NtasksPerGpu, tasks_per_gpu);
        if !self.has_option(OptionName::CpusPerGpu) {
            self.add_cpus(node_count, task_count, tasks_per_node.unwrap_or(1));
        }
    }

    /// For a job without `--nodes`, Slurm shows an estimate as the minimum. The maximum is then
    /// absent, or in newer releases the task count.
    fn add_node_range(&mut self, min_count: u64, task_count: u64, has_tasks_per_node: bool) {
        let range = self.record.get("NumNodes").unwrap_or_default();
        let max_count = match range.split_once('-') {
            Some((_, text)) => parse_gres_count(text),
            None => self.get_count("MaxNodes"),
        };
        let has_node_amounts = has_tasks_per_node || self.has_option(OptionName::Gres);
        match max_count {
            Some(count) if count == min_count => self.add_option(OptionName::Nodes, count),
            Some(count) if count == task_count => {}
            Some(count) => self.add_option(OptionName::Nodes, format!("{min_count}-{count}")),
            None if min_count > 1 && self.has_option(OptionName::Gpus) => {}
            None if min_count > 1 && (has_node_amounts || task_count <= min_count) => {
                self.add_option(OptionName::Nodes, min_count);
            }
            None => {}
        }
    }

    fn add_cpus(&mut self, node_count: u64, task_count: u64, tasks_per_node: u64) {
        let per_task = self.list_items("TresPerTask");
        let given_count = per_task
            .iter()
            .find_map(|item| item.strip_prefix("cpu:")?.parse().ok());
        let cpus_per_task = given_count.or(self.get_count("CPUs/Task").filter(|&count| count > 1));
        self.add_optional(OptionName::CpusPerTask, cpus_per_task);

        let cpus_per_task = cpus_per_task.unwrap_or(1);
        let total_count = self.get_count("NumCPUs").or(self.find_total("cpu"));
        let mut min_node_count = self.get_count("MinCPUsNode").unwrap_or(1);
        let is_one_node = node_count == 1 && self.has_option(OptionName::Gres);
        match total_count.filter(|&count| count > task_count.saturating_mul(cpus_per_task)) {
            // squeue does not show how the CPUs are divided. As tasks, they may be on any node,
            // unless GRES are counted per node.
            Some(count)
                if self.shown.is_partial
                    && !is_one_node
                    && !self.has_option(OptionName::Ntasks) =>
            {
                self.add_option(OptionName::Ntasks, count / cpus_per_task.max(1));
            }
            Some(count) if node_count == 1 && task_count == 1 => {
                min_node_count = min_node_count.max(count);
            }
            _ => {}
        }
        if min_node_count > cpus_per_task.saturating_mul(tasks_per_node) {
            self.add_option(OptionName::Mincpus, min_node_count);
        }
    }

    fn add_memory(&mut self) {
        if self.has_option(OptionName::MemPerGpu) {
            return;
        }
        let get_megabytes = |key| parse_tres_amount(self.record.get(key)?, "mem");
        let node_count = self.get_count("NumNodes").unwrap_or(1);
        let share_of_total = self.find_total("mem").map(|total| total / node_count);
        let per_node = get_megabytes("MinMemoryNode").or(share_of_total);
        let (name, megabytes) = match (get_megabytes("MinMemoryCPU"), per_node) {
            (Some(megabytes @ 1..), _) => (OptionName::MemPerCpu, megabytes),
            (_, Some(megabytes)) if megabytes > 0 || !self.shown.is_partial => {
                (OptionName::Mem, megabytes)
            }
            // A default could be more than the job requested.
            _ if self.shown.is_partial => (OptionName::Mem, 1),
            _ => return,
        };
        self.add_option(name, format_memory(megabytes));
    }

    fn add_cpu_topology(&mut self) {
        for (name, key, index, json_key) in [
            (OptionName::SocketsPerNode, "Socks/Node", 0, "Socks/Node"),
            (OptionName::CoresPerSocket, "ReqB:S:C:T", 2, "Cores"),
            (OptionName::ThreadsPerCore, "ReqB:S:C:T", 3, "Threads"),
            (
                OptionName::NtasksPerSocket,
                "NtasksPerN:B:S:C",
                2,
                "NtasksPerSocket",
            ),
            (
                OptionName::NtasksPerCore,
                "NtasksPerN:B:S:C",
                3,
                "NtasksPerCore",
            ),
            (OptionName::CoreSpec, "CoreSpec", 0, "CoreSpec"),
            (OptionName::ThreadSpec, "ThreadSpec", 0, "ThreadSpec"),
        ] {
            self.add_optional(name, self.get_listed_count(key, index, json_key));
        }
        let disk_size = self.record.get("MinTmpDiskNode");
        if let Some(megabytes @ 1..) = disk_size.and_then(|text| parse_tres_amount(text, "mem")) {
            self.add_option(OptionName::Tmp, format_memory(megabytes));
        }
    }

    fn add_flags(&mut self) {
        let record = self.record;
        match SharingSnapshot::from_record(record).mode {
            SharingMode::Default => {}
            SharingMode::Oversubscribe => self.add_option(OptionName::Oversubscribe, ""),
            SharingMode::ExclusiveNode => self.add_option(OptionName::Exclusive, ""),
            SharingMode::ExclusiveUser => self.add_option(OptionName::Exclusive, "user"),
            SharingMode::ExclusiveLabel => self.add_option(OptionName::Exclusive, "mcs"),
            SharingMode::ExclusiveTopology => self.add_option(OptionName::Exclusive, "topo"),
        }
        let has_flag = |(key, value), json_name| {
            let mut json_flags = record.get("Flags").unwrap_or_default().split(',');
            record.get(key) == Some(value) || json_flags.contains(&json_name)
        };
        let gres_flags = GRES_FLAGS
            .iter()
            .filter(|&&(_, pair, json_name)| has_flag(pair, json_name))
            .map(|(flag, ..)| flag)
            .join(",");
        if !gres_flags.is_empty() {
            self.add_option(OptionName::GresFlags, gres_flags);
        }
        if has_flag(("SpreadJob", "Yes"), "SPREAD_JOB") {
            self.add_option(OptionName::SpreadJob, "");
        }
        if record.get("Contiguous") == Some("1") {
            self.add_option(OptionName::Contiguous, "");
        }
        self.add_optional(OptionName::Switches, record.get("Switches"));
    }
}

/// Returns each item of `list` as `name[:type]:count`. Depending on the release, Slurm prints
/// `gpu:2`, `gres:gpu:2`, `gres/gpu:2` or `gres/gpu=2`, and omits a count of 1.
pub fn list_tres_items(list: &str) -> Vec<String> {
    let mut items = Vec::new();
    for item in list.split(',').filter(|item| !item.is_empty()) {
        let item = item.trim_start_matches("gres:").trim_start_matches("gres/");
        let mut item = item.replace('=', ":");
        let count = item.rsplit_once(':').map(|(_, count)| count);
        if count.and_then(parse_gres_count).is_none() {
            item += ":1";
        }
        items.push(item);
    }
    items
}
