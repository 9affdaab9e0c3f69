//! `gresmap bind`: finds the options that bind each rank to a GPU and the cores near it.

use std::num::NonZeroU32;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use gresmap::binding::{BindingGoal, Launch, solve_binding, solve_binding_in_partition};
use gresmap::{Cluster, Partition, explain, report, text, timeline};
use itertools::Itertools;

use super::common::load_and_report;
use crate::arguments::CommonArguments;
use crate::json::JsonOutput;
use crate::output::CommandOutput;

const NODES_HELP: &str = "The number of nodes [default: 1]. A host list names the nodes of --machine instead, and both can be given";

#[derive(Args)]
#[command(mut_arg("nodes", |argument| argument.short('N').value_name("N").help(NODES_HELP)))]
pub struct Arguments {
    #[command(flatten)]
    common: CommonArguments,
    /// The number of ranks that share each GPU
    #[arg(long, value_name = "K", default_value = "1")]
    tasks_per_gpu: NonZeroU32,
    /// The GPUs on each node [default: all]
    #[arg(long, value_name = "COUNT")]
    gpus_per_node: Option<NonZeroU32>,
    /// The CPUs of each rank [default: an equal part of those near the GPUs]
    #[arg(long, short = 'c', value_name = "COUNT")]
    cpus_per_task: Option<NonZeroU32>,
    /// The partition [default: the default one, or else the first public one that has the GPUs]
    #[arg(long, short = 'p', value_name = "NAME")]
    partition: Option<String>,
    /// Use only GPUs of this type
    #[arg(long, value_name = "TYPE")]
    gpu_type: Option<String>,
    /// Use only nodes with the same hardware as this one
    #[arg(long = "like", value_name = "NODE")]
    model_node: Option<String>,
    /// Write a batch script instead of one srun command
    #[arg(long)]
    script: bool,
    /// Also name each rank's NIC in UCX_NET_DEVICES, through a wrapper script
    #[arg(long)]
    set_nic: bool,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let mut common = arguments.common.clone();
    let node_count = take_node_count(&mut common.input.nodes)?;
    let input = load_and_report(&common)?;
    let analysis = &input.analysis;
    let cluster = &analysis.cluster;
    timeline::check_schedulable(analysis)?;
    let goal = arguments.to_goal(node_count, cluster)?;
    let result = match &arguments.partition {
        Some(name) => solve_binding_in_partition(&goal, find_partition(name, cluster)?, analysis),
        None => solve_binding(&goal, analysis),
    };
    let solution =
        result.map_err(|error| anyhow!(explain::format_binding_error(&error, &goal, cluster)))?;
    let binding = report::build_binding(&solution, arguments.set_nic, cluster);
    let is_success = binding.shortfalls.is_empty();
    let output = if arguments.common.json {
        CommandOutput::json(&JsonOutput::Bind {
            binding,
            assumptions: &analysis.assumptions,
            release: cluster.release.as_str(),
        })?
    } else {
        let mut sections = vec![
            text::format_binding(&binding),
            text::format_release(analysis),
        ];
        sections.extend(text::format_assumptions(analysis));
        CommandOutput::sanitized(&sections.join("\n"))
    };
    Ok(output.with_success(is_success))
}

impl Arguments {
    fn to_goal(&self, node_count: NonZeroU32, cluster: &Cluster) -> Result<BindingGoal> {
        let find_node = |name: &str| {
            let node = cluster.slurm_conf.node_index(name);
            node.with_context(|| format!("--like: slurm.conf has no node `{name}`"))
        };
        let widen = |count: NonZeroU32| u64::from(count.get());
        Ok(BindingGoal {
            node_count: widen(node_count),
            tasks_per_gpu: widen(self.tasks_per_gpu),
            gpus_per_node: self.gpus_per_node.map(widen),
            gres_type: self.gpu_type.clone(),
            cpus_per_task: self.cpus_per_task.map(widen),
            memory_mb: None,
            model_node: self.model_node.as_deref().map(find_node).transpose()?,
            policy_options: Vec::new(),
            launch: if self.script {
                Launch::Script
            } else {
                Launch::Srun
            },
        })
    }
}

/// Removes the numbers from the `values` of `--nodes`, and returns the last.
fn take_node_count(values: &mut Vec<String>) -> Result<NonZeroU32> {
    let is_number = |value: &mut String| value.bytes().all(|byte| byte.is_ascii_digit());
    match values.extract_if(.., is_number).last() {
        Some(text) => text
            .parse()
            .with_context(|| format!("--nodes {text} is not a number of nodes")),
        None => Ok(NonZeroU32::MIN),
    }
}

fn find_partition<'a>(name: &str, cluster: &'a Cluster) -> Result<&'a Partition> {
    let partitions = &cluster.slurm_conf.partitions;
    let partition = partitions.iter().find(|partition| partition.has_name(name));
    partition.with_context(|| {
        let names = partitions
            .iter()
            .map(|partition| &partition.name)
            .join(", ");
        format!("--partition: there is no partition `{name}`. The partitions are {names}")
    })
}
