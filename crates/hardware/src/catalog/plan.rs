//! A model of the catalogue with its settings, and their text form.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use strum::{Display, EnumString, VariantArray};

use super::entries::{CatalogEntry, ENTRIES, GpuFabric, PCIE_CARDS, PcieCard, find_entry};
use crate::cpus::{CpuInfo, CpuShape};
use crate::machine::Machine;

const GIGABYTES_PER_TERABYTE: f64 = 1024.0;
const MAX_MEMORY_GB: u32 = 1024 * 1024;
const MAX_SOCKETS: u32 = 32;
const MAX_THREADS_PER_CORE: u32 = 8;

/// It is written as `hgx-h100 sockets=2 cores=56`. Commas may replace the spaces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MachinePlan {
    pub entry: &'static CatalogEntry,
    pub(super) shape: CpuShape,
    pub(super) numa_nodes_per_socket: u32,
    pub(super) memory_gb: u32,
    pub(super) gpu_count: u32,
    /// Only a PCIe server has one.
    pub(super) card: Option<&'static PcieCard>,
    pub(super) nic_count: u32,
    /// For each GPU. Empty if they are attached as in `entry`.
    pub(super) gpu_numa_nodes: Vec<u32>,
}

/// The keys of a plan's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum PlanSetting {
    Card,
    Gpus,
    Sockets,
    /// For each socket.
    Cores,
    /// For each core.
    Threads,
    /// NUMA nodes for each socket.
    Numa,
    Memory,
    Nics,
    /// The NUMA node of each GPU, separated by colons.
    GpuNuma,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    #[error("There is no machine `{0}`. The machines are {names}.", names = ENTRIES.iter().map(|entry| entry.name).join(", "))]
    UnknownMachine(String),
    #[error("There is no card `{0}`. The cards are {names}.", names = PCIE_CARDS.iter().map(|card| card.name).join(", "))]
    UnknownCard(String),
    #[error("`{0}` is not a setting such as `cores=48`. The keys are {keys}.", keys = PlanSetting::VARIANTS.iter().join(", "))]
    UnknownSetting(String),
    #[error("`{machine}` has a fixed `{setting}`.")]
    FixedSetting {
        machine: &'static str,
        setting: PlanSetting,
    },
    #[error("`{setting}` must be a whole number from {min} to {max}.")]
    InvalidCount {
        setting: PlanSetting,
        min: u32,
        max: u32,
    },
    #[error("`memory` must be an amount such as 512G or 1.5T, from 1G to 1024T.")]
    InvalidMemory,
    #[error(
        "Sockets, cores and threads must multiply to at most {} CPUs.",
        CpuShape::MAX_CPUS
    )]
    TooManyCpus,
    #[error("A socket's {core_count} cores do not divide into {numa_count} NUMA nodes.")]
    IndivisibleCores { core_count: u32, numa_count: u32 },
    #[error("`gpu-numa` must list {gpu_count} NUMA nodes below {numa_count}, separated by colons.")]
    InvalidGpuNumaNodes { gpu_count: u32, numa_count: u32 },
}

impl MachinePlan {
    /// The plan with the values of `entry`.
    pub fn new(entry: &'static CatalogEntry) -> Self {
        Self {
            entry,
            shape: CpuShape {
                socket_count: entry.socket_count,
                cores_per_socket: entry.cores_per_socket,
                threads_per_core: entry.threads_per_core,
            },
            numa_nodes_per_socket: entry.numa_nodes_per_socket,
            memory_gb: entry.memory_gb,
            gpu_count: entry.gpu_count,
            card: (entry.fabric == GpuFabric::Pcie).then_some(&PCIE_CARDS[0]),
            nic_count: entry.nic_count,
            gpu_numa_nodes: Vec::new(),
        }
    }

    /// The plan of `entry` with each of `values`. An empty value keeps that of `entry`.
    pub fn from_values<'a>(
        entry: &'static CatalogEntry,
        values: impl IntoIterator<Item = (PlanSetting, &'a str)>,
    ) -> Result<Self, PlanError> {
        let mut plan = Self::new(entry);
        for (setting, value) in values {
            if !value.trim().is_empty() {
                plan.set_value(setting, value.trim())?;
            }
        }
        plan.check_consistency()?;
        Ok(plan)
    }

    /// Lists the settings that the plan's model allows.
    pub fn list_settings(&self) -> impl Iterator<Item = PlanSetting> {
        let settings = PlanSetting::VARIANTS.iter().copied();
        settings.filter(|&setting| self.allows_setting(setting))
    }

    pub fn format_value(&self, setting: PlanSetting) -> String {
        match setting {
            PlanSetting::Card => self.card.map_or("", |card| card.name).to_owned(),
            PlanSetting::Gpus => self.gpu_count.to_string(),
            PlanSetting::Sockets => self.shape.socket_count.to_string(),
            PlanSetting::Cores => self.shape.cores_per_socket.to_string(),
            PlanSetting::Threads => self.shape.threads_per_core.to_string(),
            PlanSetting::Numa => self.numa_nodes_per_socket.to_string(),
            PlanSetting::Memory => format!("{}G", self.memory_gb),
            PlanSetting::Nics => self.nic_count.to_string(),
            PlanSetting::GpuNuma => self.list_gpu_numa_nodes().iter().join(":"),
        }
    }

    pub(super) fn count_numa_nodes(&self) -> u32 {
        self.shape.socket_count * self.numa_nodes_per_socket
    }

    pub(super) fn list_gpu_numa_nodes(&self) -> Vec<u32> {
        if !self.gpu_numa_nodes.is_empty() {
            return self.gpu_numa_nodes.clone();
        }
        let numa_count = self.count_numa_nodes();
        match &self.entry.gpu_attachment {
            Some(attachment) => (attachment.part_indexes.iter())
                .map(|index| index * numa_count / attachment.part_count)
                .collect(),
            None => (0..self.gpu_count)
                .map(|index| index * numa_count / self.gpu_count)
                .collect(),
        }
    }

    fn allows_setting(&self, setting: PlanSetting) -> bool {
        match setting {
            PlanSetting::Card | PlanSetting::Gpus => self.card.is_some(),
            PlanSetting::Sockets | PlanSetting::Numa | PlanSetting::GpuNuma => {
                !self.entry.has_integrated_cpus
            }
            _ => true,
        }
    }

    fn set_value(&mut self, setting: PlanSetting, value: &str) -> Result<(), PlanError> {
        if !self.allows_setting(setting) {
            let machine = self.entry.name;
            return Err(PlanError::FixedSetting { machine, setting });
        }
        let parse_count = |min: u32, max: u32| {
            let count = value
                .parse()
                .ok()
                .filter(|count| (min..=max).contains(count));
            count.ok_or(PlanError::InvalidCount { setting, min, max })
        };
        let max_device_count = Machine::MAX_DEVICES as u32;
        match setting {
            PlanSetting::Card => {
                let card = PCIE_CARDS
                    .iter()
                    .find(|card| card.name.eq_ignore_ascii_case(value));
                self.card = Some(card.ok_or_else(|| PlanError::UnknownCard(value.to_owned()))?);
            }
            PlanSetting::Gpus => self.gpu_count = parse_count(1, max_device_count)?,
            PlanSetting::Sockets => self.shape.socket_count = parse_count(1, MAX_SOCKETS)?,
            PlanSetting::Cores => self.shape.cores_per_socket = parse_count(1, CpuShape::MAX_CPUS)?,
            PlanSetting::Threads => {
                self.shape.threads_per_core = parse_count(1, MAX_THREADS_PER_CORE)?
            }
            PlanSetting::Numa => {
                self.numa_nodes_per_socket =
                    parse_count(1, CpuInfo::MAX_NUMA_NODES as u32 / MAX_SOCKETS)?;
            }
            PlanSetting::Memory => {
                self.memory_gb = parse_gigabytes(value).ok_or(PlanError::InvalidMemory)?
            }
            PlanSetting::Nics => self.nic_count = parse_count(0, max_device_count)?,
            // `check_consistency` rejects the largest number.
            PlanSetting::GpuNuma => {
                self.gpu_numa_nodes = value
                    .split(':')
                    .map(|id| id.parse().unwrap_or(u32::MAX))
                    .collect();
            }
        }
        Ok(())
    }

    fn check_consistency(&self) -> Result<(), PlanError> {
        let CpuShape {
            socket_count,
            cores_per_socket,
            threads_per_core,
        } = self.shape;
        CpuShape::new(socket_count, cores_per_socket, threads_per_core)
            .ok_or(PlanError::TooManyCpus)?;
        if !cores_per_socket.is_multiple_of(self.numa_nodes_per_socket) {
            return Err(PlanError::IndivisibleCores {
                core_count: cores_per_socket,
                numa_count: self.numa_nodes_per_socket,
            });
        }
        let numa_count = self.count_numa_nodes();
        let numa_nodes = self.list_gpu_numa_nodes();
        if numa_nodes.len() != self.gpu_count as usize
            || numa_nodes.iter().any(|&id| id >= numa_count)
        {
            let gpu_count = self.gpu_count;
            return Err(PlanError::InvalidGpuNumaNodes {
                gpu_count,
                numa_count,
            });
        }
        Ok(())
    }
}

impl FromStr for MachinePlan {
    type Err = PlanError;

    fn from_str(text: &str) -> Result<Self, PlanError> {
        let mut words = text.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        let name = words.next().unwrap_or_default();
        let entry = find_entry(name).ok_or_else(|| PlanError::UnknownMachine(name.to_owned()))?;
        let mut values = Vec::new();
        for word in words {
            let pair = word
                .split_once('=')
                .and_then(|(key, value)| Some((key.parse().ok()?, value)));
            values.push(pair.ok_or_else(|| PlanError::UnknownSetting(word.to_owned()))?);
        }
        Self::from_values(entry, values)
    }
}

/// Writes the defaults too, so that a stored plan does not change with the catalogue. The GPUs'
/// NUMA nodes follow the other settings, unless they were given.
impl fmt::Display for MachinePlan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.entry.name)?;
        for setting in self.list_settings() {
            if setting != PlanSetting::GpuNuma || !self.gpu_numa_nodes.is_empty() {
                write!(formatter, " {setting}={}", self.format_value(setting))?;
            }
        }
        Ok(())
    }
}

/// Parses `512`, `512G`, `512GB`, `512GiB` or the same with `T`.
fn parse_gigabytes(text: &str) -> Option<u32> {
    let text = text.to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let factor = match unit {
        "" | "g" | "gb" | "gib" => 1.0,
        "t" | "tb" | "tib" => GIGABYTES_PER_TERABYTE,
        _ => return None,
    };
    let gigabytes = (number.trim().parse::<f64>().ok()? * factor).round() as u32;
    (1..=MAX_MEMORY_GB)
        .contains(&gigabytes)
        .then_some(gigabytes)
}
