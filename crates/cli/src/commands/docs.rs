//! `gresmap docs`: writes Markdown and SVG pages for the cluster's users.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use gresmap::manual::{build_manual, is_generated_file};
use gresmap::user_guide::{ManualFile, Preset, UserAnswer, Verdict};
use gresmap::{Analysis, Severity, format_count};
use itertools::{Itertools, izip};

use crate::arguments::InputArguments;
use crate::atomic_write::FileUpdate;
use crate::input::LoadedInput;
use crate::output::{CommandOutput, print_to_stderr};
use crate::output_file::create_and_update_files;
use crate::site_text::SiteTextArguments;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    site_text: SiteTextArguments,
    /// The directory of the pages. It is created if it does not exist
    #[arg(long, short, value_name = "DIRECTORY")]
    output: PathBuf,
    /// Also replace files that gresmap did not write, or that were edited since
    #[arg(long)]
    force: bool,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let input = LoadedInput::from_arguments(&arguments.input)?;
    let mut document = input.to_document();
    arguments.site_text.apply_to(&mut document);
    let files = build_manual(&document, &input.session, false)?;

    let directory = &arguments.output;
    check_existing_files(&files, arguments, &input)?;
    fs::create_dir_all(directory)
        .with_context(|| format!("cannot create {}", directory.display()))?;
    let paths = files
        .iter()
        .map(|file| directory.join(&file.name))
        .collect_vec();
    write_files(&paths, &files)?;
    let mut output = String::new();
    for path in &paths {
        output += &format!("Wrote {}\n", path.display());
    }
    for path in list_obsolete_files(directory, &files)? {
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        output += &format!("Removed {}\n", path.display());
    }
    print_warnings(&document.site_text.presets, &input.analysis);
    Ok(CommandOutput::sanitized(&output))
}

/// Fails if one of `files` would replace something that must stay.
fn check_existing_files(
    files: &[ManualFile],
    arguments: &Arguments,
    input: &LoadedInput,
) -> Result<()> {
    let mut foreign_paths = Vec::new();
    for file in files {
        let path = arguments.output.join(&file.name);
        if !path.is_symlink() && !path.exists() {
            continue;
        }
        let is_writable = fs::metadata(&path)
            .is_ok_and(|metadata| metadata.is_file() && !metadata.permissions().readonly());
        // An earlier page below an input directory is among the files that are set aside.
        let is_generated = is_own_file(&path);
        ensure!(
            is_writable && (is_generated || input.find_same_file(&path).is_none()),
            "{} is an input, is read-only or is not a regular file, so no file was written",
            path.display()
        );
        if !is_generated {
            foreign_paths.push(path);
        }
    }
    ensure!(
        arguments.force || foreign_paths.is_empty(),
        "no file was written, because gresmap did not write these, or they were edited since: {}. \
         Choose another directory, or replace them with --force",
        foreign_paths.iter().map(|path| path.display()).join(", ")
    );
    Ok(())
}

/// Writes each of `files` to the path at the same index: all of them or none.
fn write_files(paths: &[PathBuf], files: &[ManualFile]) -> Result<()> {
    let originals = paths.iter().map(|path| fs::read(path).ok()).collect_vec();
    let (updates, new_files) = izip!(paths, &originals, files)
        .map(|(path, original, file)| FileUpdate {
            path,
            original: original.as_deref().unwrap_or_default(),
            updated: file.text.as_bytes(),
        })
        .partition(|update| update.path.exists());
    create_and_update_files(new_files, updates)
}

fn is_own_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_regular_file = path.is_file() && !path.is_symlink();
    is_regular_file && fs::read_to_string(path).is_ok_and(|text| is_generated_file(&name, &text))
}

/// Lists the unedited maps of an earlier run that are not among `files`.
fn list_obsolete_files(directory: &Path, files: &[ManualFile]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "svg")
            && !files.iter().any(|file| path.ends_with(&file.name))
            && is_own_file(&path)
        {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

fn print_warnings(presets: &[Preset], analysis: &Analysis) {
    let findings = analysis.findings.iter();
    let errors = findings.filter(|finding| finding.severity == Severity::Error);
    if let error_count @ 1.. = errors.count() {
        print_to_stderr(&format!(
            "warning: `gresmap check` reports {}. Nodes that Slurm would drain get no map or example.\n",
            format_count(error_count, "error")
        ));
    }
    for preset in presets {
        let answer = UserAnswer::new(&preset.request, None, analysis);
        if answer.verdict != Verdict::Runs {
            print_to_stderr(&format!(
                "warning: the preset \"{}\" is left out. {}\n",
                preset.title, answer.headline
            ));
        }
    }
}
