//! `gresmap mig`: plans MIG slices and shards, and prints the commands and files for the plan.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use gresmap::generate::GeneratorOptions;
use gresmap::mig::{self, GpuAssignment, GpuGroup, NodeSelection};
use gresmap::{report, text};
use itertools::Itertools;

use super::common::build_missing_hardware_error;
use crate::arguments::CommonArguments;
use crate::diagnostics::print_errors_and_warnings;
use crate::input::LoadedInput;
use crate::json::JsonOutput;
use crate::output::CommandOutput;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    common: CommonArguments,
    /// Divide GPUs, by nvidia-smi's indexes: 0-3=3g.40gb,1g.10gb:4 or 4=2g.20gb@2 or 5,6=shard:4 or all=whole. It may be repeated
    #[arg(long = "gpu", value_name = "INDEXES=USE")]
    assignments: Vec<GpuAssignment>,
    /// Use the configuration of this name in mig-parted's file
    #[arg(long = "config", value_name = "NAME")]
    config_name: Option<String>,
    /// The nodes that --gpu and --config are for [default: all]
    #[arg(long = "on", value_name = "HOSTLIST")]
    hostlist: Option<String>,
    /// Print only the plan, which mig-parted and every other command read
    #[arg(long, conflicts_with = "json")]
    yaml: bool,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let mut input = LoadedInput::from_arguments(&arguments.common.input)?;
    arguments.edit_plan(&mut input)?;
    let groups = list_groups(&input)?;
    let analysis = &input.analysis;
    let plan = report::build_mig_plan(&groups, analysis, &GeneratorOptions::default());
    let is_success = plan.complete || plan.plan.is_none();
    if arguments.yaml {
        let text = plan
            .plan
            .context("there is no plan: give --gpu or --config")?;
        return Ok(CommandOutput::sanitized(&text));
    }
    let output = if arguments.common.json {
        CommandOutput::json(&JsonOutput::Mig {
            plan,
            findings: report::build_findings(analysis),
            assumptions: &analysis.assumptions,
            release: analysis.cluster.release.as_str(),
        })?
    } else {
        print_errors_and_warnings(analysis);
        let mut sections = vec![text::format_mig_plan(&plan)];
        sections.extend(text::format_assumptions(analysis));
        CommandOutput::sanitized(&sections.join("\n"))
    };
    Ok(output.with_success(is_success))
}

/// Fails if a plan is not applied in full, or if no GPU is known.
fn list_groups(input: &LoadedInput) -> Result<Vec<GpuGroup>> {
    if let Some(finding) = mig::find_plan_fault(&input.analysis) {
        let location = finding.span.map_or_default(|span| {
            let source = &input.analysis.input.sources[span.source_index];
            format!("{}:{}: ", source.display_name(), span.line)
        });
        bail!("{location}{}", finding.message);
    }
    let groups = mig::list_gpu_groups(&input.analysis);
    if groups.is_empty() {
        return Err(build_missing_hardware_error());
    }
    Ok(groups)
}

impl Arguments {
    fn edit_plan(&self, input: &mut LoadedInput) -> Result<()> {
        ensure!(
            self.hostlist.is_none() || self.config_name.is_some() || !self.assignments.is_empty(),
            "--on needs --gpu or --config"
        );
        let node_names = self.hostlist.as_deref().map(mig::expand_hostlist);
        let node_names = node_names.transpose().context("--on")?;
        if let Some(name) = &self.config_name {
            let nodes = (self.hostlist.clone()).map_or(NodeSelection::All, NodeSelection::Hostlist);
            let parsed = &input.analysis.input;
            let sources = mig::select_config(parsed, name, nodes).with_context(|| {
                let names = mig::list_unselected_configs(parsed).iter().join(", ");
                format!("--config: no MIG plan has `{name}`. These can be selected: {names}")
            })?;
            input.analysis = input.session.update(&sources, &input.settings);
        }
        if self.assignments.is_empty() {
            return Ok(());
        }

        let mut groups = Vec::new();
        let mut unused_names = node_names.map(HashSet::<String>::from_iter);
        for mut group in list_groups(input)? {
            if let Some(names) = &mut unused_names {
                let mut other_nodes = group.clone();
                other_nodes.node_names.retain(|name| !names.contains(name));
                group.node_names.retain(|name| names.remove(name));
                groups.push(other_nodes);
            }
            if !group.node_names.is_empty() {
                self.assign_modes(&mut group, input)?;
                groups.push(group);
            }
        }
        let unknown_name = unused_names.iter().flatten().min();
        if let Some(name) = unknown_name {
            bail!("--on: no hardware output lists the GPUs of `{name}`");
        }
        groups.retain(|group| !group.node_names.is_empty());
        let sources = mig::write_plan(&groups, &input.analysis.input);
        input.analysis = input.session.update(&sources, &input.settings);
        Ok(())
    }

    fn assign_modes(&self, group: &mut GpuGroup, input: &LoadedInput) -> Result<()> {
        for assignment in &self.assignments {
            let result = assignment.apply_to(group, input.analysis.cluster.release);
            result.with_context(|| match group.format_hostlist() {
                Some(nodes) => format!("--gpu, on {nodes}"),
                None => "--gpu".to_owned(),
            })?;
        }
        Ok(())
    }
}

/// Loads the input, and edits its files in memory so that they describe the devices of its MIG plan.
pub fn load_with_planned_devices(arguments: &CommonArguments) -> Result<LoadedInput> {
    let mut input = LoadedInput::from_arguments(&arguments.input)?;
    let groups = list_groups(&input)?;
    ensure!(
        groups.iter().any(|group| group.is_planned),
        "--planned: the input has no MIG plan"
    );
    // Each fix is for at least one group, and splits the lines that it shares with the others.
    for _ in 0..=groups.len() {
        let Some(finding) = mig::find_unconfigured_plan(&input.analysis) else {
            break;
        };
        let fix = finding.fix.as_ref().with_context(|| {
            let mut sentences = vec![finding.message.as_str()];
            sentences.extend(finding.steps.iter().map(String::as_str));
            format!(
                "--planned: the files cannot be changed for the plan. {} Write the lines that \
                 `gresmap generate` prints into them, and repeat.",
                sentences.join(" ")
            )
        })?;
        let sources = mig::edit_sources(&input.analysis.input, &fix.edits);
        input.analysis = input.session.update(&sources, &input.settings);
    }
    if !arguments.json {
        print_errors_and_warnings(&input.analysis);
    }
    Ok(input)
}
