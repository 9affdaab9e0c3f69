//! Parses each option's value into a [`Request`], and rejects what Slurm's clients reject.

use super::binding::Distribution;
use super::error::SubmitError;
use super::gres::strip_gres_prefix;
use super::gres_binding::GresBinding;
use super::model::{LinkMode, NodeRange, Request};
use super::node_choice::parse_node_count_list;
use super::option_table::OptionName;
use super::options::RequestOption;
use super::program::Program;
use super::sharing::SharingMode;
use super::unmodelled::UnmodelledScope;
use crate::config::{MemorySpec, parse_gres_count, parse_time_limit_minutes};

/// Slurm stores most per-node counts in 16 bits, and reserves the top two values.
const MAX_PER_NODE_COUNT: u32 = 65_533;
const MAX_TASK_COUNT: u32 = i32::MAX as u32;

impl Request {
    /// Parses `value` into the field of the option `name`. An option that does not affect
    /// placement is ignored.
    pub(super) fn set_option(&mut self, name: OptionName, value: &str) -> Result<(), SubmitError> {
        if let Some(count) = self.get_per_node_count_mut(name) {
            *count = Some(parse_count(name, value, MAX_PER_NODE_COUNT)?);
            return Ok(());
        }
        // With a slash, the value is the path of a file that lists the nodes.
        if matches!(name, OptionName::Nodelist | OptionName::Exclude) && value.contains('/') {
            self.record_unmodelled_option(name, value);
            return Ok(());
        }
        if let Some(text) = self.get_text_mut(name) {
            *text = Some(value.to_owned());
            return Ok(());
        }
        match name {
            OptionName::Nodes => self.set_node_range(value)?,
            OptionName::Ntasks => self.task_count = Some(parse_count(name, value, MAX_TASK_COUNT)?),
            OptionName::Mem | OptionName::MemPerCpu | OptionName::MemPerGpu => {
                self.set_memory(name, value)?;
            }
            OptionName::Gres => self.set_gres(value),
            OptionName::TresPerTask => self.set_tres_per_task(value)?,
            OptionName::GresFlags => self.set_gres_flags(value)?,
            OptionName::Distribution => self.set_distribution(value)?,
            OptionName::CpuBind | OptionName::CpuBindAlias => self.set_cpu_bind(value)?,
            OptionName::ExtraNodeInfo => self.set_extra_node_info(value)?,
            OptionName::CoreSpec | OptionName::ThreadSpec => {
                self.set_specialization(name, value)?;
            }
            OptionName::AccelBind => self.set_accel_bind(value)?,
            OptionName::GpuBind => self.set_gpu_bind(value)?,
            OptionName::TresBind => self.set_tres_bind(value)?,
            OptionName::Time => self.set_time_limit(value)?,
            OptionName::Hint => self.set_hint(value)?,
            OptionName::Autocomplete
            | OptionName::Help
            | OptionName::Usage
            | OptionName::Version => return Err(SubmitError::InformationalOption(name)),
            OptionName::Tmp => {
                self.node_choice.tmp_disk_mb = parse_megabytes(value)
                    .ok_or_else(|| create_specification_error(name, value))?;
            }
            OptionName::Overlap => self.overlaps = true,
            OptionName::Relative => {
                self.first_node_index = value.parse().map_err(|_| SubmitError::InvalidNumber {
                    option: name,
                    value: value.to_owned(),
                })?;
            }
            OptionName::Exact => self.is_exact = true,
            OptionName::Whole => self.is_whole = true,
            OptionName::UseMinNodes => self.uses_min_nodes = true,
            OptionName::Exclusive => self.sharing.set_exclusive(value)?,
            OptionName::Oversubscribe => self.sharing.mode = SharingMode::Oversubscribe,
            OptionName::Overcommit => self.sharing.is_overcommitted = true,
            OptionName::McsLabel => self.sharing.label = Some(value.to_owned()),
            _ if name.is_unmodelled() => self.record_unmodelled_option(name, value),
            _ => self.node_choice.set_option(name, value)?,
        }
        Ok(())
    }

    /// Returns the field of an option whose value is a count up to [`MAX_PER_NODE_COUNT`].
    fn get_per_node_count_mut(&mut self, name: OptionName) -> Option<&mut Option<u32>> {
        let field = match name {
            OptionName::CpusPerTask => &mut self.cpus_per_task,
            OptionName::CpusPerGpu => &mut self.cpus_per_gpu,
            OptionName::Mincpus => &mut self.min_cpus_per_node,
            OptionName::NtasksPerNode | OptionName::TasksPerNode => &mut self.tasks_per_node,
            OptionName::NtasksPerSocket => &mut self.tasks_per_socket,
            OptionName::NtasksPerCore => &mut self.tasks_per_core,
            OptionName::NtasksPerGpu | OptionName::NtasksPerTres => &mut self.tasks_per_gpu,
            OptionName::SocketsPerNode => &mut self.sockets_per_node,
            OptionName::CoresPerSocket => &mut self.cores_per_socket,
            OptionName::ThreadsPerCore => &mut self.threads_per_core,
            _ => return None,
        };
        Some(field)
    }

    /// Returns the field of an option whose value is validated later, against the cluster.
    fn get_text_mut(&mut self, name: OptionName) -> Option<&mut Option<String>> {
        let field = match name {
            OptionName::Gpus => &mut self.gpus,
            OptionName::GpusPerNode => &mut self.gpus_per_node,
            OptionName::GpusPerSocket => &mut self.gpus_per_socket,
            OptionName::GpusPerTask => &mut self.gpus_per_task,
            OptionName::Partition => &mut self.partition,
            OptionName::Nodelist => &mut self.nodelist,
            OptionName::Exclude => &mut self.exclude,
            OptionName::Constraint => &mut self.constraint,
            _ => return self.access.get_field_mut(name),
        };
        Some(field)
    }

    fn record_unmodelled_option(&mut self, name: OptionName, value: &str) {
        let option = RequestOption::new(name, value).to_string();
        self.record_unmodelled(option, UnmodelledScope::from_option(name));
    }

    /// Parses `min[-max]`, a list (`1,2,4`) or a range with a stride (`1-8:2`).
    fn set_node_range(&mut self, value: &str) -> Result<(), SubmitError> {
        let features = self.release.features();
        let is_list = value.contains([',', ':']) && features.has_node_count_lists;
        let counts =
            is_list.then(|| parse_node_count_list(value, features.node_stride_includes_end));
        self.node_choice.node_counts = counts.flatten().unwrap_or_default();
        let range = match self.node_choice.node_counts[..] {
            [] => parse_node_range(value)
                .ok_or_else(|| SubmitError::InvalidNodeRange(value.to_owned()))?,
            [min, .., max] | [min @ max] => NodeRange { min, max },
        };
        if range.max < range.min {
            return Err(SubmitError::ReversedNodeRange {
                min: range.min,
                max: range.max,
            });
        }
        self.node_range = Some(range);
        Ok(())
    }

    fn set_memory(&mut self, name: OptionName, value: &str) -> Result<(), SubmitError> {
        let megabytes = parse_megabytes(value)
            .ok_or_else(|| create_specification_error(name, value))?
            .min(u32::MAX.into());
        let has_other_option = match self.memory {
            Some(MemorySpec::PerCpu(_)) => name != OptionName::MemPerCpu,
            Some(_) => name != OptionName::Mem,
            None => self.memory_per_gpu.is_some() && name != OptionName::MemPerGpu,
        };
        if has_other_option {
            return Err(SubmitError::ConflictingMemoryOptions);
        }
        match name {
            _ if megabytes == 0 => self.memory = Some(MemorySpec::WholeNode),
            OptionName::Mem => self.memory = Some(MemorySpec::PerNode(megabytes)),
            OptionName::MemPerCpu => self.memory = Some(MemorySpec::PerCpu(megabytes)),
            _ => self.memory_per_gpu = Some(megabytes),
        }
        Ok(())
    }

    fn set_gres(&mut self, value: &str) {
        self.disables_gres = value.eq_ignore_ascii_case("none");
        self.gres = (!self.disables_gres).then(|| value.to_owned());
    }

    fn set_tres_per_task(&mut self, value: &str) -> Result<(), SubmitError> {
        let mut gres_items = Vec::new();
        for item in value.split(',') {
            if let Some(cpu_count) = item.strip_prefix("cpu=").or(item.strip_prefix("cpu:")) {
                self.set_option(OptionName::CpusPerTask, cpu_count)?;
            } else if let Some(gres_item) = strip_gres_prefix(item) {
                gres_items.push(gres_item);
            } else {
                let tres_name = item.split(['=', ':']).next().unwrap_or(item);
                return Err(SubmitError::InvalidTresPerTask(tres_name.to_owned()));
            }
        }
        self.tres_per_task = (!gres_items.is_empty()).then(|| gres_items.join(","));
        Ok(())
    }

    fn set_gres_flags(&mut self, value: &str) -> Result<(), SubmitError> {
        self.enforces_binding = None;
        self.sharing.is_one_task_per_gpu = None;
        self.link_mode = LinkMode::Prefer;
        let lowercase_value = value.to_ascii_lowercase();
        if !self.release.features().has_tres_binding
            && !matches!(&*lowercase_value, "enforce-binding" | "disable-binding")
        {
            return Err(create_specification_error(OptionName::GresFlags, value));
        }
        let has_link_flags = self.release.features().has_link_flags;
        for (flag, given_flag) in lowercase_value.split(',').zip(value.split(',')) {
            match flag {
                "enforce-binding" | "disable-binding" => {
                    let is_enforced = flag == "enforce-binding";
                    if self.enforces_binding == Some(!is_enforced) {
                        return Err(SubmitError::ConflictingBindingFlags);
                    }
                    self.enforces_binding = Some(is_enforced);
                }
                "enforce-links" if has_link_flags => self.set_link_mode(LinkMode::Enforce)?,
                "ignore-links" if has_link_flags => self.set_link_mode(LinkMode::Ignore)?,
                "allow-task-sharing" if self.program == Program::Srun => {
                    self.allows_task_sharing = true;
                }
                "allow-task-sharing" => return Err(SubmitError::TaskSharingWithoutSrun),
                "one-task-per-sharing" => self.sharing.set_one_task_per_gpu(true)?,
                "multiple-tasks-per-sharing" => self.sharing.set_one_task_per_gpu(false)?,
                "" => {}
                _ => return Err(SubmitError::InvalidGresFlag(given_flag.to_owned())),
            }
        }
        Ok(())
    }

    fn set_link_mode(&mut self, mode: LinkMode) -> Result<(), SubmitError> {
        if ![LinkMode::Prefer, mode].contains(&self.link_mode) {
            return Err(SubmitError::ConflictingLinkFlags);
        }
        self.link_mode = mode;
        Ok(())
    }

    fn set_distribution(&mut self, value: &str) -> Result<(), SubmitError> {
        self.distribution = Distribution::parse(value)
            .ok_or_else(|| create_specification_error(OptionName::Distribution, value))?;
        Ok(())
    }

    fn set_accel_bind(&mut self, value: &str) -> Result<(), SubmitError> {
        if !value.contains(['g', 'n', 'v']) {
            return Err(create_specification_error(OptionName::AccelBind, value));
        }
        self.binds_accelerators |= value.contains('g');
        Ok(())
    }

    fn set_gpu_bind(&mut self, value: &str) -> Result<(), SubmitError> {
        let bindings = GresBinding::parse_list(&format!("gres/gpu:{value}"));
        if !self.release.features().has_tres_binding && (bindings.is_none() || has_tres_mode(value))
        {
            let binding = format!("gpu:{value}");
            return Err(create_binding_error(OptionName::GpuBind, &binding));
        }
        self.gpu_bind =
            Some(bindings.ok_or_else(|| create_binding_error(OptionName::GpuBind, value))?);
        Ok(())
    }

    /// The controller validates this option, and not the client.
    fn set_tres_bind(&mut self, value: &str) -> Result<(), SubmitError> {
        let bindings = GresBinding::parse_list(value)
            .ok_or_else(|| SubmitError::InvalidTres(value.to_owned()))?;
        self.gpu_bind = Some(bindings);
        Ok(())
    }

    fn set_time_limit(&mut self, value: &str) -> Result<(), SubmitError> {
        let minutes = parse_time_limit_minutes(value)
            .ok_or_else(|| create_specification_error(OptionName::Time, value))?;
        self.time_limit_minutes = Some(if minutes == 0 { u64::MAX } else { minutes });
        Ok(())
    }

    fn set_hint(&mut self, value: &str) -> Result<(), SubmitError> {
        for item in value.split(',') {
            let hint = item
                .parse()
                .map_err(|_| SubmitError::InvalidHint(item.to_owned()))?;
            self.hint = Some(hint);
        }
        if value.contains(',') {
            self.record_unmodelled_option(OptionName::Hint, value);
        }
        Ok(())
    }
}

/// Parses the `value` of `option` as a number in `1..=max_count`.
fn parse_count(option: OptionName, value: &str, max_count: u32) -> Result<u32, SubmitError> {
    match value.parse() {
        Ok(count) if (1..=max_count).contains(&count) => Ok(count),
        _ => Err(SubmitError::InvalidNumber {
            option,
            value: value.to_owned(),
        }),
    }
}

fn parse_node_range(value: &str) -> Option<NodeRange> {
    let (min, max) = value.split_once('-').unwrap_or((value, value));
    Some(NodeRange {
        min: parse_node_count(min)?,
        max: parse_node_count(max)?,
    })
}

fn parse_node_count(text: &str) -> Option<u32> {
    u32::try_from(parse_gres_count(text)?)
        .ok()
        .filter(|&count| count > 0)
}

/// Parses a memory size with an optional unit, which defaults to megabytes.
fn parse_megabytes(value: &str) -> Option<u64> {
    let digit_count = value.bytes().take_while(u8::is_ascii_digit).count();
    let (digits, unit) = value.split_at(digit_count);
    let amount: u64 = digits.parse().ok()?;
    match unit.to_ascii_lowercase().as_str() {
        "k" | "kb" => Some(amount.div_ceil(1024)),
        "" | "m" | "mb" => Some(amount),
        "g" | "gb" => amount.checked_mul(1 << 10),
        "t" | "tb" => amount.checked_mul(1 << 20),
        _ => None,
    }
}

/// Whether the `value` of `--gpu-bind` has `map:` or `mask:`, which came with `--tres-bind`.
fn has_tres_mode(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    value.contains("map:") || value.contains("mask:")
}

fn create_specification_error(option: OptionName, value: &str) -> SubmitError {
    SubmitError::InvalidSpecification {
        option,
        value: value.to_owned(),
    }
}

fn create_binding_error(option: OptionName, value: &str) -> SubmitError {
    SubmitError::InvalidBinding {
        option,
        value: value.to_owned(),
    }
}
