//! The benchmarks that docs/speed.md reports.

use anyhow::Result;

use crate::checks::{CLI_PATH, build_cli};
use crate::command::CommandExt;
use crate::site;
use crate::tools::Tools;

/// The command line's benchmark writes its inputs here, and tests/browser/bench.js reads them.
const INPUT_DIRECTORY: &str = "target/bench";

/// Times the command line and the page on every input.
pub fn run_all(tools: &Tools) -> Result<()> {
    let mut page_benchmark = tools.npm_script("bench")?;
    run_cli_benchmark(tools)?;
    site::build(tools)?;
    page_benchmark.run()
}

/// Times only keystrokes, on the clusters of `node_count` nodes. Existing inputs are reused.
pub fn run_keystrokes(tools: &Tools, node_count: &str) -> Result<()> {
    let mut page_benchmark = tools.npm_script("bench")?;
    if !tools.root.join(INPUT_DIRECTORY).is_dir() {
        run_cli_benchmark(tools)?;
    }
    site::build(tools)?;
    page_benchmark.args(["--nodes", node_count]).run()
}

fn run_cli_benchmark(tools: &Tools) -> Result<()> {
    tools.ensure_gnu_time()?;
    build_cli(tools)?;
    tools
        .lab()?
        .args(["bench", CLI_PATH, INPUT_DIRECTORY])
        .run()
}
