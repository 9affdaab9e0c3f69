//! The options for the site's notes and presets. The doc comments of the fields are help text.

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use gresmap::document::Document;
use gresmap::user_guide::Preset;

use crate::job_scripts::read_script_or_command;

#[derive(Args)]
pub struct SiteTextArguments {
    /// A paragraph of plain text for the cluster's users. Give it once for each
    #[arg(long = "note", value_name = "TEXT")]
    notes: Vec<String>,
    /// A job for the cluster's users: a title, and a command or the path of a script. Give it once for each
    #[arg(long = "preset", value_name = "TITLE=REQUEST", value_parser = parse_preset)]
    presets: Vec<Preset>,
}

impl SiteTextArguments {
    pub fn is_empty(&self) -> bool {
        self.notes.is_empty() && self.presets.is_empty()
    }

    /// Replaces the notes of `document` if any are given, and likewise its presets.
    pub fn apply_to(&self, document: &mut Document) {
        if !self.notes.is_empty() {
            document.site_text.notes = self.notes.join("\n\n");
        }
        if !self.presets.is_empty() {
            document.site_text.presets.clone_from(&self.presets);
        }
    }
}

fn parse_preset(text: &str) -> Result<Preset> {
    const FORMAT: &str = "expected a title, `=`, and a command or the path of a script";
    let (title, request) = text.split_once('=').context(FORMAT)?;
    let (title, request) = (title.trim(), request.trim());
    let has_title = !title.is_empty() && !title.starts_with('-') && !title.contains(" --");
    ensure!(has_title && !request.is_empty(), FORMAT);
    Ok(Preset {
        title: title.to_owned(),
        request: read_script_or_command(request).map_err(|error| anyhow!("{error:#}"))?,
    })
}
