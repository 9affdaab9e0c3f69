//! Redacts the sources of one analysis, section by section.

use std::cell::RefCell;
use std::sync::Arc;

use gresmap_analysis::Analysis;
use gresmap_base::Line;
use gresmap_input::logs::redaction::{redact_hardware_line, redact_log};
use gresmap_input::logs::{MAX_REFUSALS, parse_refusals};
use gresmap_input::mig_plan::redact_mig_plan;
use gresmap_input::paste::{ReadError, Section, SectionKind, SourceRewriter, rewrite_source};
use gresmap_input::paths::list_name_candidates;
use gresmap_input::probe::redact_probe_output;
use gresmap_input::set_aside::SetAsideReason;
use gresmap_input::{Input, ParsedSection, Source};
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::scontrol::{DynamicNodeCommand, Entity, Listing, rewrite_without_jobs};
use itertools::Itertools;

use super::commands::redact_command;
use super::config::ConfigRedactor;
use super::folding::{FoldedOutputs, MAX_UNFOLDED_OUTPUTS};
use super::options::BundleScope;
use super::paths::PathMapper;
use super::placeholders::REDACTED;
use super::scontrol::ScontrolRedactor;
use super::user_view::describes_idle_cluster;
use super::values::ValueRedactor;

const FOLDED_SOURCE_NAME: &str = "hardware.txt";

struct SourceRedactor<'a> {
    input: &'a Input,
    scope: BundleScope,
    config: ConfigRedactor<'a>,
    /// `None` if the input is small enough to keep its layout.
    folded_outputs: Option<RefCell<FoldedOutputs>>,
}

/// Returns the redacted sources of `analysis`, without those of which nothing remains.
pub(super) fn redact_sources(
    analysis: &Analysis,
    scope: BundleScope,
    values: ValueRedactor,
) -> Vec<Arc<Source>> {
    let input = &analysis.input;
    let paths = PathMapper::new(&input.sources, values.names, values.numbers);
    let cluster_name = analysis.cluster.slurm_conf.setting("ClusterName");
    let output_count = input
        .sections()
        .filter_map(|section| section.machine())
        .count();
    let redactor = SourceRedactor {
        input,
        scope,
        config: ConfigRedactor {
            values,
            paths: &paths,
            cluster_name: cluster_name.map_or_default(|pair| pair.value.to_ascii_lowercase()),
        },
        folded_outputs: (output_count > MAX_UNFOLDED_OUTPUTS).then(RefCell::default),
    };
    let sections_by_source = input
        .all_sections()
        .into_group_map_by(|section| section.source_index);
    let mut sources = Vec::new();
    for (index, source) in input.sources.iter().enumerate() {
        let Some(sections) = sections_by_source.get(&index) else {
            continue;
        };
        // An included file is configuration, whatever its lines look like.
        let file_kind = match sections[..] {
            [section] if input.is_included(index) && is_whole_file(section, source) => {
                Some(section.kind)
            }
            _ => None,
        };
        if input.get_set_aside_reason(index).is_none_or(causes_finding)
            && let Some(text) = rewrite_source(source, index, file_kind, &redactor)
        {
            let name = source.name.as_deref().map(|path| paths.map_path(path));
            sources.push(Arc::new(Source { name, text }));
        }
    }
    let folded_text = redactor
        .folded_outputs
        .map_or_default(|outputs| outputs.into_inner().format_outputs());
    if !folded_text.is_empty() {
        sources.push(Arc::new(Source::file(FOLDED_SOURCE_NAME, folded_text)));
    }
    sources
}

/// Whether `section` is configuration that no prompt, header or prefix introduces.
fn is_whole_file(section: &ParsedSection, source: &Source) -> bool {
    let origin = &section.origin;
    matches!(section.kind, SectionKind::Config(_))
        && origin.file == source.name
        && origin.host.is_none()
        && origin.hostlist.is_none()
        && !source.text.starts_with(['>', '$'])
}

/// Whether a file that is set aside for `reason` conflicts with one that is read.
fn causes_finding(reason: SetAsideReason) -> bool {
    use SetAsideReason::{Duplicate, OtherCluster, Unassigned};
    matches!(reason, Duplicate | OtherCluster | Unassigned)
}

impl SourceRewriter for SourceRedactor<'_> {
    fn rewrite_section(&self, section: &Section) -> Vec<Option<String>> {
        let lines = &section.lines;
        let map_hostlist = |list: &str| self.map_hostlist(list);
        match section.kind {
            kind if self.scope == BundleScope::Users && !describes_idle_cluster(kind) => {
                vec![None; lines.len()]
            }
            SectionKind::Config(_) if section.is_template => self.redact_template(lines),
            SectionKind::ReadError => self.redact_read_error(section),
            SectionKind::Config(Some(ConfigKind::TopologyYaml)) => {
                self.config.redact_yaml_lines(lines)
            }
            SectionKind::Config(_) if section.is_abridged => self.redact_abridged_config(lines),
            SectionKind::Config(_) => self.config.redact_lines(lines),
            SectionKind::Hardware(format) => {
                let numbers = self.config.values.numbers;
                let number_cluster =
                    |uuid: u128| numbers.assign_number("ClusterUUID", &uuid.to_string());
                self.fold_output(section, format.redact(lines, &number_cluster))
            }
            SectionKind::SlurmdLine => lines
                .iter()
                .map(|line| redact_hardware_line(line.text, &map_hostlist))
                .collect(),
            SectionKind::Scontrol(entity) => {
                self.create_scontrol_redactor(entity).redact_lines(lines)
            }
            SectionKind::Listing(Listing::Sacct) if self.scope != BundleScope::Everything => {
                vec![None; lines.len()]
            }
            SectionKind::Listing(listing) => {
                let map_value = |entity, key: &str, value: &str| {
                    self.create_scontrol_redactor(entity)
                        .redact_value(key, value)
                };
                if self.scope == BundleScope::Users && listing == Listing::ScontrolJson {
                    let mut redacted = vec![None; lines.len()];
                    redacted[0] = Some(rewrite_without_jobs(lines, &map_value));
                    return redacted;
                }
                let map_name = |kind, name: &str| self.config.values.map_name(kind, name);
                listing.rewrite_output(lines, &map_value, &map_name)
            }
            SectionKind::DynamicNodeCommand => self.redact_dynamic_node_command(section),
            SectionKind::Log if self.scope == BundleScope::Everything => {
                let mut redacted = redact_log(lines, true, &map_hostlist);
                self.add_refusals(lines, &mut redacted);
                redacted
            }
            SectionKind::Log => redact_log(lines, false, &map_hostlist),
            SectionKind::Probe if self.scope == BundleScope::Everything => {
                redact_probe_output(lines, &map_hostlist)
            }
            SectionKind::Probe | SectionKind::Slurmdbd => vec![None; lines.len()],
            SectionKind::MigPlan => {
                let mut redacted = vec![None; lines.len()];
                redacted[0] = Some(redact_mig_plan(lines, &map_hostlist));
                redacted
            }
            SectionKind::Other => redact_unrecognized_text(lines),
        }
    }

    fn map_hostlist(&self, hostlist: &str) -> String {
        self.config.values.names.map_hostlist(hostlist)
    }

    fn map_prompt_host(&self, host: &str) -> String {
        let names = self.config.values.names;
        if names.is_known_host(host) {
            return names.map_host(host);
        }
        names.replace_other_host(host)
    }

    fn map_path(&self, path: &str) -> String {
        self.config.paths.map_path(path)
    }

    fn map_secret(&self, secret: &str) -> String {
        let numbers = self.config.values.numbers;
        numbers.assign_placeholder(REDACTED, "secret", secret)
    }
}

impl SourceRedactor<'_> {
    fn create_scontrol_redactor(&self, entity: Entity) -> ScontrolRedactor<'_> {
        ScontrolRedactor {
            entity,
            scope: self.scope,
            values: self.config.values,
        }
    }

    /// Writes each failed submission in `lines` to `redacted`, below the command that it answers.
    fn add_refusals(&self, lines: &[Line], redacted: &mut [Option<String>]) {
        let names = self.config.values.names;
        for (refusal_index, refusal) in parse_refusals(lines).iter().enumerate() {
            let mut text = refusal.format_messages(&|name| names.map_labels(name));
            if refusal_index < MAX_REFUSALS
                && let Some(command) = self.input.find_command_above(refusal.span)
            {
                text = format!("$ {}\n{text}", redact_command(&command, names));
            }
            let index = lines.partition_point(|line| line.number < refusal.span.line);
            redacted[index] = Some(text);
        }
    }

    fn redact_dynamic_node_command(&self, section: &Section) -> Vec<Option<String>> {
        let mut redacted = vec![None; section.lines.len()];
        let host = section.origin.hostlist.or(section.origin.host);
        if let Some(mut command) = DynamicNodeCommand::parse_on_host(&section.lines, host) {
            let attributes = self
                .config
                .redact_lines(&Line::split(&command.attributes, 0));
            command.attributes = attributes.iter().flatten().join(" ");
            command.hostlist = command.hostlist.map(|list| self.map_hostlist(&list));
            redacted[0] = Some(command.format_command());
        }
        redacted
    }

    /// The ellipsis, which makes the file an excerpt, is put back after the last line.
    fn redact_abridged_config(&self, lines: &[Line]) -> Vec<Option<String>> {
        let mut redacted = self.config.redact_lines(lines);
        if let Some(last_line) = redacted
            .iter_mut()
            .flatten()
            .rfind(|line| line.contains('='))
        {
            *last_line += " ...";
        }
        redacted
    }

    /// A tag is added, because those in `lines` may be removed as comments.
    fn redact_template(&self, lines: &[Line]) -> Vec<Option<String>> {
        let mut redacted = self.config.redact_lines(lines);
        if let Some(first_line) = redacted.iter_mut().flatten().next() {
            first_line.insert_str(0, "{{ }}\n");
        }
        redacted
    }

    fn redact_read_error(&self, section: &Section) -> Vec<Option<String>> {
        let error = ReadError::parse(&section.lines, section.origin.file);
        let redact_line = |line: &Line| {
            let error = error
                .as_ref()
                .filter(|error| error.span.line == line.number)?;
            Some(error.format_message(&self.map_path(&error.path)))
        };
        section.lines.iter().map(redact_line).collect()
    }

    /// Moves `redacted`, the lines of `section`, to the folded outputs if it belongs there.
    fn fold_output(&self, section: &Section, redacted: Vec<Option<String>>) -> Vec<Option<String>> {
        let (Some(outputs), Some(label)) = (&self.folded_outputs, self.find_label(section)) else {
            return redacted;
        };
        let text = redacted.iter().flatten().join("\n");
        outputs
            .borrow_mut()
            .add_output(self.map_hostlist(label), text);
        vec![None; redacted.len()]
    }

    /// The host list in the header, the prefix or the path of `section`.
    fn find_label<'a>(&self, section: &Section<'a>) -> Option<&'a str> {
        let origin = section.origin;
        if origin.hostlist.is_some() || origin.host.is_some() {
            return origin.hostlist;
        }
        list_name_candidates(origin.file?).find(|name| self.config.values.names.is_known_host(name))
    }
}

/// One placeholder remains, at the line that `text-not-read` reports.
fn redact_unrecognized_text(lines: &[Line]) -> Vec<Option<String>> {
    let mut redacted = vec![None; lines.len()];
    let reported_index = lines
        .iter()
        .position(|line| line.text.contains(char::is_alphanumeric));
    if let Some(index) = reported_index {
        redacted[index] = Some(format!("[{REDACTED}]"));
    }
    redacted
}
