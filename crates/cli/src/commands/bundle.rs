//! `gresmap bundle`: writes the sanitized data file of an embed.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use gresmap::bundle::{BundleOptions, BundleScope, build_bundle};
use gresmap::paste::SectionKind;

use crate::arguments::{InputArguments, RequestArguments};
use crate::input::LoadedInput;
use crate::output::CommandOutput;
use crate::output_file::write_output_file;
use crate::site_text::SiteTextArguments;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    requests: RequestArguments,
    #[command(flatten)]
    site_text: SiteTextArguments,
    /// The view of the embed. `map` and `whatif` omit log messages, comparisons and generator options. `user` also omits jobs and users, and keeps the names of accounts and QOS
    #[arg(long, value_enum, default_value = "all")]
    view: EmbedView,
    /// Give the nodes made-up names
    #[arg(long)]
    rename_hosts: bool,
    /// Write this file, and not standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// The values of the `view` attribute of `<gres-map>`.
#[derive(Clone, Copy, ValueEnum)]
enum EmbedView {
    Map,
    Whatif,
    User,
    All,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let input = LoadedInput::from_arguments(&arguments.input)?;
    let analysis = &input.analysis;
    let mut sections = analysis.input.sections();
    ensure!(
        sections.any(|section| section.kind != SectionKind::Other),
        "the input has no configuration, hardware output or messages that gresmap knows"
    );
    arguments.requests.check_map_limit()?;

    let scope = match arguments.view {
        EmbedView::Map | EmbedView::Whatif => BundleScope::Cluster,
        EmbedView::User => BundleScope::Users,
        EmbedView::All => BundleScope::Everything,
    };
    let options = BundleOptions {
        scope,
        renames_hosts: arguments.rename_hosts,
    };
    let mut document = input.to_document();
    let has_requests = arguments.requests.iter().next().is_some();
    if scope == BundleScope::Users {
        ensure!(
            !has_requests,
            "--view user takes --preset in place of --request"
        );
        arguments.site_text.apply_to(&mut document);
    } else {
        ensure!(
            arguments.site_text.is_empty(),
            "--note and --preset need --view user"
        );
    }
    if has_requests {
        document.requests = arguments.requests.iter().map(str::to_owned).collect();
    }
    let document = build_bundle(&document, &input.session, options);
    let json = document.to_json() + "\n";
    let Some(path) = &arguments.output else {
        return Ok(CommandOutput::verbatim(json));
    };
    write_output_file(path, &json, &[&input])?;
    Ok(CommandOutput::verbatim(String::new()))
}
