//! The `gresmap` program. It reads files and prints text, JSON or SVG.

mod arguments;
mod atomic_write;
mod ci_report;
mod cli;
mod commands;
mod diagnostics;
mod fixing;
mod generated_files;
mod input;
mod job_scripts;
mod json;
mod output;
mod output_file;
mod site_text;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use gresmap::secrets::mask_text;

use crate::cli::Cli;
use crate::output::print_to_stderr;

/// The exit status if gresmap could not produce a result. clap uses it for usage errors too.
const ERROR_EXIT_STATUS: u8 = 2;

/// Placing a job makes many small allocations, for which glibc's and musl's allocators are slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // The message of a panic can quote input.
    std::panic::set_hook(Box::new(|info| {
        print_to_stderr(&mask_text(&format!("gresmap: {info}\n")));
    }));
    run().unwrap_or_else(|error| {
        print_to_stderr(&mask_text(&format!("gresmap: {error:#}\n")));
        ExitCode::from(ERROR_EXIT_STATUS)
    })
}

fn run() -> Result<ExitCode> {
    let output = Cli::parse().run()?;
    output.print()?;
    Ok(output.exit_code())
}
