//! Arguments that several commands share. The doc comments of their fields are help text.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Args;
use gresmap::catalog::{MachinePlan, format_default_nodes, format_planned_source};
use gresmap::map::REQUEST_LABELS;
use gresmap::secrets::mask_command;
use gresmap::{Release, Settings, Source};

use crate::job_scripts::read_named_script;

#[derive(Args, Clone)]
pub struct InputArguments {
    /// Configuration files, command output, logs, directories, bundles or share links, in any order. `-`, or none, is standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The Slurm release [default: the one that the input names, or else 26.11]
    #[arg(long = "slurm", value_name = "RELEASE")]
    release: Option<Release>,
    /// The nodes that a machine without a name is. Give it once for each, in the order of their output
    #[arg(long = "match", value_name = "NODES")]
    node_assignments: Vec<String>,
    /// Plan nodes of a model that `gresmap machines` lists, such as hgx-h100 or hgx-h100,cores=48,memory=1T
    #[arg(long = "machine", value_name = "NAME")]
    plans: Vec<MachinePlan>,
    /// The names of the planned nodes. Give it once for each --machine [default: gpu01, or one rack]
    #[arg(long, value_name = "HOSTLIST")]
    pub nodes: Vec<String>,
}

impl InputArguments {
    pub fn has_plans(&self) -> bool {
        !self.plans.is_empty()
    }

    /// Returns one source for each `--machine`.
    pub fn list_planned_sources(&self) -> Result<Vec<Arc<Source>>> {
        let nodes = match (&*self.plans, &*self.nodes) {
            ([plan], []) => vec![format_default_nodes(plan)],
            _ => self.nodes.clone(),
        };
        ensure!(
            nodes.len() == self.plans.len(),
            "give one --nodes for each --machine"
        );
        let mut sources = Vec::new();
        for (plan, list) in std::iter::zip(&self.plans, nodes) {
            let text =
                format_planned_source(plan, &list).with_context(|| format!("--nodes {list}"))?;
            sources.push(Arc::new(Source::pasted(text)));
        }
        Ok(sources)
    }

    pub fn to_settings(&self) -> Settings {
        Settings {
            release: self.release,
            node_assignments: self.node_assignments.clone(),
        }
    }
}

#[derive(Args, Clone)]
pub struct CommonArguments {
    #[command(flatten)]
    pub input: InputArguments,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct RequestArguments {
    /// A request. Give it twice to compare two
    #[arg(long = "request", value_name = "COMMAND", allow_hyphen_values = true, value_parser = parse_command)]
    requests: Vec<String>,
}

impl RequestArguments {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.requests.iter().map(String::as_str)
    }

    /// Fails if there are more requests than a map can show.
    pub fn check_map_limit(&self) -> Result<()> {
        let max_count = REQUEST_LABELS.len();
        ensure!(
            self.requests.len() <= max_count,
            "give at most {max_count} requests"
        );
        Ok(())
    }
}

/// Reads the script that a request names, and masks their secrets, since many outputs quote them.
pub fn parse_command(command: &str) -> Result<String> {
    let request = read_named_script(command).map_err(|error| anyhow::anyhow!("{error:#}"))?;
    Ok(mask_command(&request))
}
