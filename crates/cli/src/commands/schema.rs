//! `gresmap schema`: prints the JSON schema of the `--json` output, or the configuration keys.

use anyhow::Result;
use clap::Args;
use gresmap::key_schema::export_keys;
use schemars::generate::SchemaSettings;

use crate::json::JsonOutput;
use crate::output::CommandOutput;

#[derive(Args)]
pub struct Arguments {
    /// Print the keys of Slurm's configuration files, with their values, releases and conflicts
    #[arg(long)]
    keys: bool,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let text = if arguments.keys {
        serde_json::to_string_pretty(&export_keys())?
    } else {
        let schema = SchemaSettings::draft2020_12()
            .for_serialize()
            .into_generator()
            .into_root_schema_for::<JsonOutput>();
        serde_json::to_string_pretty(&schema)?
    };
    Ok(CommandOutput::verbatim(text + "\n"))
}
