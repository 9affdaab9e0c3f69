//! `gresmap machines`: lists the models that `--machine` takes.

use anyhow::Result;
use clap::Args;
use gresmap::catalog::PCIE_CARDS;
use gresmap::{report, text};
use itertools::Itertools;

use crate::json::JsonOutput;
use crate::output::CommandOutput;

#[derive(Args)]
pub struct Arguments {
    /// Print JSON, which also has the source of each model's facts
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let machines = report::list_catalog_machines();
    if arguments.json {
        return CommandOutput::json(&JsonOutput::Machines { machines });
    }
    let rows = machines.iter().map(|machine| {
        vec![
            machine.name.to_owned(),
            machine.title.to_owned(),
            machine.settings.join(","),
        ]
    });
    let table = text::format_table(&["Name", "Model", "Settings, with their defaults"], rows);
    let cards = PCIE_CARDS.iter().map(|card| card.name).join(", ");
    Ok(CommandOutput::verbatim(format!(
        "{table}\nThe cards are {cards}.\n"
    )))
}
