//! `cargo xtask`: the workspace's development tasks. Each installs the tools that it needs.

mod benchmark;
mod call_graph;
mod checks;
mod command;
mod data_segments;
mod deferred_code;
mod download_size;
mod editors;
mod integration;
mod linked_module;
mod manual;
mod offline;
mod site;
mod tools;

use std::env;
use std::path::Path;

use anyhow::{Context, Result, bail};

use command::CommandExt;
use tools::Tools;

const USAGE: &str = "\
cargo xtask serve [TRUNK_OPTIONS]   build the page, open it, and rebuild on each change
cargo xtask test                    run every lint and test, those in a browser included
cargo xtask test browser [FILES]    build the site, and run only the tests in tests/browser
cargo xtask test integration        build the wheel, and run only the tests in tests/integration
cargo xtask site                    build the site into dist/
cargo xtask lab ARGUMENTS           run the Slurm lab, as tests/lab/README.md describes
cargo xtask bench                   time the command line and the page
cargo xtask bench --nodes COUNT     time only keystrokes, on the clusters of COUNT nodes
cargo xtask screenshot              regenerate docs/screenshot.png";

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let tools = Tools::new()?;
    match arguments.as_slice() {
        ["serve", trunk_options @ ..] => site::serve(&tools, trunk_options),
        ["site"] => site::build(&tools),
        ["test"] => checks::run_all(&tools),
        ["test", "browser", files @ ..] => checks::run_browser_tests(&tools, files),
        ["test", "integration"] => integration::run_tests(&tools),
        ["lab", lab_arguments @ ..] => tools.lab()?.args(lab_arguments).run(),
        ["bench"] => benchmark::run_all(&tools),
        ["bench", "--nodes", node_count] => benchmark::run_keystrokes(&tools, node_count),
        ["screenshot"] => {
            let mut screenshot = tools.npm_script("screenshot")?;
            site::build(&tools)?;
            screenshot.run()
        }
        ["post-build"] => {
            let staging_directory = env::var_os("TRUNK_STAGING_DIR")
                .context("TRUNK_STAGING_DIR is not set: post-build is a hook that Trunk runs")?;
            site::write_generated_files(&tools, Path::new(&staging_directory))
        }
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("unknown task `{}`. Usage:\n{USAGE}", arguments.join(" ")),
    }
}
