//! The options of `gresmap check` that apply fixes to the files, or preview them.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Args;
use file_id::get_file_id;
use gresmap::fix::{self, AppliedFixes, FixScope};
use gresmap::{Severity, Source, diff};
use itertools::Itertools;

use crate::atomic_write::{FileUpdate, update_files};
use crate::input::{LoadedInput, STDIN_PATH};
use crate::output::print_to_stderr;

#[derive(Args)]
pub struct FixArguments {
    /// Apply the safe fixes of errors and warnings to the files, and report what is left
    #[arg(long)]
    fix: bool,
    /// With --fix or --diff, also use the fixes that can lose a GPU, a type, a setting or a running job, or that guess
    #[arg(long)]
    unsafe_fixes: bool,
    /// Print what --fix would change, and write nothing. Exits with 1 if there is a change
    #[arg(long)]
    diff: bool,
}

/// The sources of one cluster after its fixes.
struct FixedInput {
    sources: Vec<Arc<Source>>,
    applied: AppliedFixes,
}

impl FixArguments {
    /// With `--diff`, returns the diff. With `--fix`, writes the files of all `inputs` or of none,
    /// and updates each analysis.
    pub fn run(&self, inputs: &mut [LoadedInput]) -> Result<Option<String>> {
        if !self.fix && !self.diff {
            return Ok(None);
        }
        let scope = if self.unsafe_fixes {
            FixScope::IncludeUnsafe
        } else {
            FixScope::SafeOnly
        };
        let mut fixed_inputs = Vec::new();
        for input in inputs.iter() {
            let mut sources = input.analysis.input.sources.clone();
            let applied = fix::apply_fixes(&mut sources, &input.settings, scope);
            fixed_inputs.push(FixedInput { sources, applied });
        }
        let diff = format_diff(inputs, &fixed_inputs);
        if self.diff {
            print_applied_fixes(&fixed_inputs, "would fix");
            return Ok(Some(diff));
        }

        write_files(inputs, &fixed_inputs)?;
        print_to_stderr(&diff.replace("\r\n", "\n"));
        print_applied_fixes(&fixed_inputs, "fixed");
        for (input, fixed) in inputs.iter_mut().zip(&fixed_inputs) {
            input.analysis = input.session.update(&fixed.sources, &input.settings);
        }
        Ok(None)
    }
}

fn write_files(inputs: &[LoadedInput], fixed_inputs: &[FixedInput]) -> Result<()> {
    let mut updates = Vec::new();
    for (input, fixed) in inputs.iter().zip(fixed_inputs) {
        let original_sources = &input.analysis.input.sources;
        for (index, (original, updated)) in original_sources.iter().zip(&fixed.sources).enumerate()
        {
            if original != updated {
                check_editable(input, index, "--fix")?;
            }
            if let Some(path) = input.paths.get(index) {
                updates.push(FileUpdate {
                    path,
                    original: original.text.as_bytes(),
                    updated: updated.text.as_bytes(),
                });
            }
        }
    }
    update_files(&updates)
}

/// Returns the path of the source at `source_index`. Fails unless it is a file that the
/// command-line option `option` may edit.
pub fn check_editable<'a>(
    input: &'a LoadedInput,
    source_index: usize,
    option: &str,
) -> Result<&'a Path> {
    let path = input.paths.get(source_index).with_context(|| {
        format!(
            "{option} edits files in place, and cannot edit a bundle or a saved workspace. \
             --diff prints the change"
        )
    })?;
    ensure!(
        path != Path::new(STDIN_PATH) && path.is_file(),
        "{option} edits files in place, and cannot edit {}. --diff prints the change",
        input.analysis.input.sources[source_index].display_name()
    );
    ensure!(
        !input.substitute_paths.contains(path),
        "{} is not one of Slurm's files, so {option} edits it only if it is an argument",
        path.display()
    );
    Ok(path)
}

/// The unified diff of every file that the fixes change. Clusters may share a file.
fn format_diff(inputs: &[LoadedInput], fixed_inputs: &[FixedInput]) -> String {
    let mut text = String::new();
    let mut file_ids = HashSet::new();
    for (input, fixed) in inputs.iter().zip(fixed_inputs) {
        for (original, updated) in input.analysis.input.sources.iter().zip(&fixed.sources) {
            let name = original.display_name();
            if original != updated && get_file_id(name).ok().is_none_or(|id| file_ids.insert(id)) {
                text += &format_patch(&original.text, updated);
            }
        }
    }
    text
}

/// The unified diff from `original_text` to `updated`.
pub fn format_patch(original_text: &str, updated: &Source) -> String {
    let path = resolve_parent_components(Path::new(updated.display_name()));
    diff::create_patch(&path.to_string_lossy(), original_text, &updated.text)
}

/// `patch` refuses a path with `..`, so such a path is made relative to the working directory.
pub fn resolve_parent_components(path: &Path) -> PathBuf {
    if path
        .components()
        .any(|component| component == Component::ParentDir)
        && let Ok(target) = path.canonicalize()
        && let Ok(working_directory) = Path::new(".").canonicalize()
        && let Ok(relative_path) = target.strip_prefix(working_directory)
    {
        return relative_path.to_owned();
    }
    path.to_owned()
}

/// Prints each distinct fix after `label`, with its consequence if it is unsafe.
fn print_applied_fixes(fixed_inputs: &[FixedInput], label: &str) {
    let fixes = fixed_inputs.iter().flat_map(|fixed| &fixed.applied.fixes);
    for fix in fixes.unique_by(|fix| (&fix.title, &fix.consequence)) {
        print_to_stderr(&format!("{label}: {}\n", fix.title));
        if let Some(consequence) = &fix.consequence {
            print_to_stderr(&format!("  unsafe: {consequence}\n"));
        }
    }
    if fixed_inputs
        .iter()
        .any(|fixed| fixed.applied.has_reached_round_limit)
    {
        print_to_stderr(&format!(
            "Stopped at the limit of {} rounds of fixes. Another --fix applies more.\n",
            fix::MAX_ROUNDS
        ));
    }
}

/// The sentences that say which options fix how many errors and warnings, each after a space.
pub fn describe_available_fixes(input: &LoadedInput) -> String {
    let (safe_fixes, unsafe_fixes): (Vec<_>, Vec<_>) = input
        .analysis
        .findings
        .iter()
        .filter(|finding| finding.severity != Severity::Advice)
        .filter_map(|finding| finding.fix.as_ref())
        .partition(|fix| fix.is_safe());
    let fixes = safe_fixes.iter().chain(&unsafe_fixes);
    let can_edit = fixes
        .flat_map(|fix| &fix.edits)
        .map(|edit| edit.span.source_index)
        .unique()
        .all(|source_index| check_editable(input, source_index, "--fix").is_ok());
    let option = if can_edit { "--fix" } else { "--diff" };
    let mut text = String::new();
    if !safe_fixes.is_empty() {
        text += &format!(" {} can be fixed with `{option}`.", safe_fixes.len());
    }
    if !unsafe_fixes.is_empty() {
        text += &format!(
            " {} can be fixed only with `{option} --unsafe-fixes`.",
            unsafe_fixes.len()
        );
    }
    text
}
