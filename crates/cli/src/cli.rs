//! The list of commands. Its doc comments are the text of `--help`, the completions and the man
//! page.

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::arguments::CommonArguments;
use crate::commands::{
    allocate, bind, bundle, check, collect, completions, diff, docs, explain, generate, hardware,
    lsp, machines, man, map, mig, replay, schema, stranded, upgrade, why,
};
use crate::output::CommandOutput;

/// Maps GPU nodes, writes gres.conf, and predicts what Slurm does with a configuration or a job.
#[derive(Parser)]
#[command(
    name = "gresmap",
    version,
    after_help = "Exit status: 0 if all is well, 1 as each command says, 2 if gresmap could not answer."
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Say what Slurm makes of each node, and what is wrong. Exits with 1 if Slurm would refuse anything
    Check(check::Arguments),
    /// Write gres.conf, cgroup.conf, the topology and the lines of slurm.conf, or edit yours. Exits with 1 if the input leaves them incomplete
    Generate(generate::Arguments),
    /// Run jobs and events in order, and say what each job gets. Exits with 1 if a job fails --expect
    Allocate(allocate::Arguments),
    /// Say why a job is pending or was refused, and which request would start now
    Why(why::Arguments),
    /// Find the srun options that give each rank its own GPU and the cores near it. Exits with 1 if none do
    Bind(bind::Arguments),
    /// Print a read-only shell script that gathers everything that gresmap reads
    Collect(collect::Arguments),
    /// Count the idle GPUs that jobs cannot get for want of CPUs or memory
    Stranded(stranded::Arguments),
    /// Measure the GPU-hours that sacct's jobs used, left idle and stranded
    Replay(replay::Arguments),
    /// Plan MIG slices and shards, and print the commands and files. Exits with 1 if the input leaves those incomplete
    Mig(mig::Arguments),
    /// Show the hardware as it was read
    Hardware(CommonArguments),
    /// List the models of server that --machine takes
    Machines(machines::Arguments),
    /// Print the map as SVG
    Map(map::Arguments),
    /// Say what an edit does to a running cluster. Exits with 1 if it can cost a daemon, a node or a job, or cannot be checked
    Diff(diff::Arguments),
    /// Say what another release does with the same files. Exits with 1 if that can cost a daemon, a node or a job
    Upgrade(upgrade::Arguments),
    /// Write the data file of an embed, with only what its view needs
    Bundle(bundle::Arguments),
    /// Write Markdown and SVG pages for the cluster's users: partitions, maps, limits and tried job scripts
    Docs(docs::Arguments),
    /// Run the language server for Slurm's files and job scripts, on standard input and output
    Lsp(lsp::Arguments),
    /// Print a rule's page, or list the rules
    Explain(explain::Arguments),
    /// Print the JSON schema of every --json answer, or the keys of Slurm's files
    Schema(schema::Arguments),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

impl Cli {
    /// Runs the selected command.
    pub fn run(self) -> Result<CommandOutput> {
        match self.command {
            Command::Check(arguments) => check::run(&arguments),
            Command::Generate(arguments) => generate::run(&arguments),
            Command::Allocate(arguments) => allocate::run(&arguments),
            Command::Bind(arguments) => bind::run(&arguments),
            Command::Collect(arguments) => collect::run(&arguments),
            Command::Why(arguments) => why::run(&arguments),
            Command::Stranded(arguments) => stranded::run(&arguments),
            Command::Replay(arguments) => replay::run(&arguments),
            Command::Mig(arguments) => mig::run(&arguments),
            Command::Hardware(arguments) => hardware::run(&arguments),
            Command::Machines(arguments) => machines::run(&arguments),
            Command::Map(arguments) => map::run(&arguments),
            Command::Diff(arguments) => diff::run(&arguments),
            Command::Upgrade(arguments) => upgrade::run(&arguments),
            Command::Bundle(arguments) => bundle::run(&arguments),
            Command::Docs(arguments) => docs::run(&arguments),
            Command::Lsp(arguments) => lsp::run(&arguments),
            Command::Explain(arguments) => explain::run(&arguments),
            Command::Schema(arguments) => schema::run(&arguments),
            Command::Completions { shell } => completions::run(Self::command(), shell),
            Command::Man => man::run(Self::command()),
        }
    }
}
