//! Findings with the file locations, fingerprints and replacements that CI reports need.

use std::collections::HashMap;
use std::path::PathBuf;

use file_id::{FileId, get_file_id};
use gresmap::text::{self, replace_control_characters};
use gresmap::{ConfigKind, Edit, Finding, Fix, Severity, Span, fix, report};
use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::source_file::{Region, SourceFile, minimize_replacement};
use crate::fixing::check_editable;
use crate::input::LoadedInput;

/// How many bytes of the SHA-256 digest a fingerprint has.
const FINGERPRINT_BYTES: usize = 16;

pub struct FindingRecord {
    pub rule: &'static str,
    pub severity: Severity,
    /// With several clusters, it starts with the path of the cluster's slurm.conf.
    pub message: String,
    pub nodes: Option<String>,
    /// Each is a label and a text, as under a diagnostic.
    pub notes: Vec<String>,
    pub location: Location,
    pub related_locations: Vec<Location>,
    /// Unique in the report, and independent of line numbers.
    pub fingerprint: String,
    pub safe_fix: Option<FixRecord>,
}

pub struct Location {
    pub path: PathBuf,
    /// `None` for a finding that has no line.
    pub region: Option<Region>,
}

pub struct FixRecord {
    pub title: String,
    pub changes: Vec<FileChange>,
}

pub struct FileChange {
    pub path: PathBuf,
    /// Each deleted region of the original file, in order, and the text that replaces it.
    pub replacements: Vec<(Region, String)>,
}

/// One cluster, with an entry for each of its sources.
struct ClusterSources<'a> {
    input: &'a LoadedInput,
    files: Vec<SourceFile>,
    is_editable: Vec<bool>,
    /// The file that findings without a line are reported in.
    default_path: PathBuf,
}

pub fn build_records(inputs: &[LoadedInput]) -> Vec<FindingRecord> {
    let paths = inputs.iter().flat_map(|input| &input.paths);
    let reader_counts = paths.filter_map(|path| get_file_id(path).ok()).counts();
    let mut occurrence_counts: HashMap<String, usize> = HashMap::new();
    let mut records = Vec::new();
    for input in inputs {
        let cluster = ClusterSources::new(input, &reader_counts);
        let reports = report::build_findings(&input.analysis);
        for (finding, report) in input.analysis.findings.iter().zip(&reports) {
            let identity = cluster.format_identity(finding);
            let count = occurrence_counts.entry(identity.clone()).or_default();
            *count += 1;
            let digest = Sha256::digest(format!("{identity}\0{count}"));
            let bytes = digest.iter().take(FINGERPRINT_BYTES);
            let fingerprint = bytes.map(|byte| format!("{byte:02x}")).collect();
            records.push(cluster.build_record(finding, report, fingerprint));
        }
    }
    records
}

impl<'a> ClusterSources<'a> {
    /// `reader_counts` has the number of sources, in all clusters, that each file is read as.
    fn new(input: &'a LoadedInput, reader_counts: &HashMap<FileId, usize>) -> Self {
        let sources = input.analysis.input.sources.iter();
        let files: Vec<_> = sources.map(|source| SourceFile::new(source)).collect();
        // A fix that is safe for one reader of a shared file may be wrong for another.
        let has_one_reader = |index| {
            let file_id = check_editable(input, index, "--fix").map(get_file_id);
            matches!(file_id, Ok(Ok(file_id)) if reader_counts.get(&file_id) == Some(&1))
        };
        let is_editable = (0..files.len())
            .map(|index| files[index].is_verbatim && has_one_reader(index))
            .collect();
        let default_path = files
            .iter()
            .map(|file| file.path.clone())
            .find_or_first(|path| path.ends_with(ConfigKind::Slurm.file_name()))
            .unwrap_or_default();
        Self {
            input,
            files,
            is_editable,
            default_path,
        }
    }

    fn build_record(
        &self,
        finding: &Finding,
        report: &report::Finding,
        fingerprint: String,
    ) -> FindingRecord {
        let message = match &self.input.cluster_path {
            Some(path) => format!("{path}: {}", finding.message),
            None => finding.message.clone(),
        };
        let notes = text::build_finding_notes(report).into_iter().map(|note| {
            replace_control_characters(&format!("{}: {}", note.kind.label(), note.text))
        });
        let mut locations = finding.spans().filter_map(|span| self.locate_span(span));
        let location = locations.next().unwrap_or_else(|| Location {
            path: self.default_path.clone(),
            region: None,
        });
        let safe_fix = finding.fix.as_ref().filter(|fix| fix.is_safe());
        FindingRecord {
            rule: finding.rule,
            severity: finding.severity,
            message: replace_control_characters(&message),
            nodes: finding.nodes.as_deref().map(replace_control_characters),
            notes: notes.collect(),
            location,
            related_locations: locations.collect(),
            fingerprint,
            safe_fix: safe_fix.and_then(|fix| self.convert_fix(fix)),
        }
    }

    fn locate_span(&self, span: Span) -> Option<Location> {
        let file = self.files.get(span.source_index)?;
        Some(Location {
            path: file.path.clone(),
            region: Some(file.convert_span(span)),
        })
    }

    /// The rule, the path and the words of the line. The message is used only if there is no line,
    /// since it can have line numbers.
    fn format_identity(&self, finding: &Finding) -> String {
        let first_span = finding.spans().next();
        let line = first_span.and_then(|span| Some((span, self.files.get(span.source_index)?)));
        let (path, text) = match line {
            Some((span, file)) => {
                let text = file.get_line(span.line);
                // A hash of a secret would allow guesses of it to be tested.
                let secrets = self.list_secret_offsets(span.source_index, span.line);
                let public_text = text.get(..secrets.min().unwrap_or(text.len()));
                (&file.path, public_text.unwrap_or_default())
            }
            None => (&self.default_path, finding.message.as_str()),
        };
        let words = text.split_whitespace().join(" ");
        format!("{}\0{}\0{words}", finding.rule, path.display())
    }

    fn list_secret_offsets(&self, source_index: usize, line: usize) -> impl Iterator<Item = usize> {
        let input = &self.input.analysis.input;
        let secrets = input.get_line_secrets(source_index, line);
        secrets.iter().map(|secret| secret.range.start)
    }

    /// Returns `None` unless the edits of every source convert.
    fn convert_fix(&self, fix: &Fix) -> Option<FixRecord> {
        let changes: Vec<_> = fix::group_by_source(&fix.edits, self.files.len())
            .into_iter()
            .map(|(source_index, edits)| self.convert_edits(source_index, &edits))
            .collect::<Option<_>>()?;
        (!changes.is_empty()).then(|| FixRecord {
            title: replace_control_characters(&fix.title),
            changes,
        })
    }

    /// Returns `None` if the source is not editable, or if a changed line has a secret.
    fn convert_edits(&self, source_index: usize, edits: &[&Edit]) -> Option<FileChange> {
        let has_secret = |line| self.list_secret_offsets(source_index, line).count() > 0;
        if !self.is_editable[source_index] || edits.iter().any(|edit| has_secret(edit.span.line)) {
            return None;
        }
        let file = &self.files[source_index];
        let mut replacements = Vec::new();
        for replacement in fix::list_line_replacements(&file.lines, edits) {
            let (region, text) = minimize_replacement(&replacement);
            // Removing a line also removes the continuation backslash of the line before it.
            if has_secret(region.start_line()) {
                return None;
            }
            replacements.push((region, text.to_owned()));
        }
        Some(FileChange {
            path: file.path.clone(),
            replacements,
        })
    }
}
