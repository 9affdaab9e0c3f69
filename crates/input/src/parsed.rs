//! Parses the sections of one source into owned data.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use gresmap_base::{FileId, Finding, Line, Span};
use gresmap_hardware::{Format, Machine};
use gresmap_slurm::config::rules::PAST_LIMIT;
use gresmap_slurm::hostlist;
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::scontrol::{ClusterSnapshot, DynamicNodeCommand, slurmd_line};
use gresmap_slurm::syntax::ConfigFile;
use rustc_hash::FxHashMap;

use crate::logs::{self, LogSummary};
use crate::masking::SecretTable;
use crate::mig_plan::{MigPlan, parse_mig_plan};
use crate::paste::EncodingFault;
use crate::paste::{self, MAX_LINES, Origin, ReadError, Section, SectionKind, Source};
use crate::paste_errors;
use crate::paths::split_host;
use crate::probe::{self, ProbedTask};
use crate::role::{self, FileRole};
use crate::suppression::Suppression;

/// The maximum number of sections in one source: twenty commands on each of 10,000 nodes.
const MAX_SECTIONS: usize = 200_000;

/// Everything that was parsed from one file or paste.
#[derive(Debug, Default)]
pub(crate) struct ParsedSource {
    /// In source order. Their line ranges cover the source.
    pub sections: Vec<Arc<ParsedSection>>,
    pub findings: Vec<Finding>,
    pub suppressions: Vec<Suppression>,
    pub secrets: SecretTable,
    pub role: FileRole,
    /// It has only blank lines and comments.
    pub is_empty: bool,
    /// It has command output or a log.
    pub has_output: bool,
    /// It is named as a configuration file, and has the tags of a template.
    pub is_template: bool,
    /// `None` unless it is a `.conf` file whose bytes Slurm reads differently from gresmap.
    pub encoding_fault: Option<EncodingFault>,
    /// The hardware output that parsed without a finding, by [`hash_hardware_output`].
    machines_by_hash: FxHashMap<u64, Arc<Machine>>,
}

/// The output of one command, or one configuration file.
#[derive(Debug)]
pub struct ParsedSection {
    pub kind: SectionKind,
    pub source_index: usize,
    /// Its index among the sections of its source.
    section_index: usize,
    /// The 0-based lines that it occupies in the source, including the prompt above it.
    pub line_range: Range<usize>,
    pub origin: Origin<String>,
    pub content: SectionContent,
    /// It is part of a template, whose statements are not checked.
    pub is_template: bool,
}

#[derive(Debug)]
pub enum SectionContent {
    Hardware(Arc<Machine>),
    Config(ConfigFile),
    Snapshot(Box<ClusterSnapshot>),
    Log(Box<LogSummary>),
    Probe(Vec<ProbedTask>),
    MigPlan(MigPlan),
    ReadError(ReadError),
    Unrecognized,
}

struct SourceParser<'a> {
    source_index: usize,
    previous: Option<&'a ParsedSource>,
    parsed: ParsedSource,
}

impl ParsedSection {
    pub(crate) fn key(&self) -> (usize, usize) {
        (self.source_index, self.section_index)
    }

    /// The hardware that the section describes, if it is hardware output.
    pub fn machine(&self) -> Option<&Machine> {
        match &self.content {
            SectionContent::Hardware(machine) => Some(machine),
            _ => None,
        }
    }

    /// Whether both sections are the same output of the same nodes, wherever their lines are.
    pub fn is_same_hardware_output(&self, other: &Self) -> bool {
        let (SectionContent::Hardware(machine), SectionContent::Hardware(other_machine)) =
            (&self.content, &other.content)
        else {
            return false;
        };
        let is_same_machine = Arc::ptr_eq(machine, other_machine) || machine == other_machine;
        is_same_machine && self.kind == other.kind && self.origin == other.origin
    }
}

impl ParsedSource {
    /// Parses `source`. Hardware output that `previous` already contains is not parsed again.
    pub fn parse(source: &Source, source_index: usize, previous: Option<&Self>) -> Self {
        let text = source.normalize_text();
        let secrets = SecretTable::new(&text);
        let masked_text = secrets.get_masked_text().unwrap_or(&text);
        let parsed = Self::parse_masked(source, masked_text, source_index, previous);
        Self { secrets, ..parsed }
    }

    /// Parses `text`, which is that of `source` with its secrets masked.
    fn parse_masked(
        source: &Source,
        text: &str,
        source_index: usize,
        previous: Option<&Self>,
    ) -> Self {
        if has_too_many_lines(text) {
            return Self::past_limit(&format!("{MAX_LINES} lines"), source_index);
        }
        let lines = Line::split(text, source_index);
        let sections = paste::split_sections(lines, source.name.as_deref());
        if sections.len() > MAX_SECTIONS {
            return Self::past_limit(&format!("{MAX_SECTIONS} pieces of output"), source_index);
        }

        Self::from_sections(&sections, source, source_index, previous)
    }

    /// Parses `source`, which `self` was parsed from, as one configuration file.
    pub fn parse_as_config(&self, source: &Source, source_index: usize) -> Self {
        let mut kinds = self.sections.iter().map(|section| section.kind);
        let kind = kinds.find(|kind| kind.is_config());
        let text = source.normalize_text();
        let secrets = SecretTable::new(&text);
        let section = paste::create_file_section(
            kind.unwrap_or(SectionKind::Config(None)),
            source.display_name(),
            &Line::split(secrets.get_masked_text().unwrap_or(&text), source_index),
        );
        let parsed = Self::from_sections(&[section], source, source_index, None);
        Self { secrets, ..parsed }
    }

    fn from_sections(
        sections: &[Section],
        source: &Source,
        source_index: usize,
        previous: Option<&Self>,
    ) -> Self {
        let text = source.text.trim_start_matches('\u{feff}');
        let path = source.name.as_deref();
        let role = path.map_or(FileRole::Unknown, |path| FileRole::from_file(path, text));
        let start = Span::source_start(source_index);
        let mut parser = SourceParser {
            source_index,
            previous,
            parsed: Self {
                findings: paste_errors::check_sections(sections, source, start),
                role,
                is_empty: text.lines().all(paste::is_blank_or_comment),
                has_output: sections.iter().any(|section| section.kind.is_output()),
                is_template: role != FileRole::Unknown && role::has_template_syntax(text),
                encoding_fault: EncodingFault::detect(source, sections),
                ..Self::default()
            },
        };
        for section in sections {
            parser.parse_section(section);
        }
        parser.parsed
    }

    fn past_limit(limit: &str, source_index: usize) -> Self {
        let message =
            format!("gresmap reads at most {limit} of a file, so none of this one was read.");
        let finding = PAST_LIMIT
            .create_finding(message)
            .with_span(Span::source_start(source_index));
        Self {
            findings: vec![finding],
            ..Self::default()
        }
    }
}

impl SourceParser<'_> {
    fn parse_section(&mut self, section: &Section) {
        let lines = &section.lines;
        let content = match section.kind {
            SectionKind::SlurmdLine => return self.parse_slurmd_line(section),
            SectionKind::Log => return self.parse_log(section),
            SectionKind::Hardware(format) => {
                SectionContent::Hardware(self.parse_hardware(format, lines))
            }
            SectionKind::Config(kind) => SectionContent::Config(self.parse_config(kind, section)),
            SectionKind::Scontrol(entity) => {
                SectionContent::Snapshot(Box::new(entity.parse_output(lines)))
            }
            SectionKind::Listing(listing) => SectionContent::Snapshot(Box::new(
                listing.parse_output(lines, &mut self.parsed.findings),
            )),
            SectionKind::DynamicNodeCommand => {
                SectionContent::Snapshot(Box::new(ClusterSnapshot {
                    dynamic_node_commands: Vec::from_iter(DynamicNodeCommand::parse_on_host(
                        lines,
                        section.origin.hostlist.or(section.origin.host),
                    )),
                    ..ClusterSnapshot::default()
                }))
            }
            SectionKind::Probe => {
                SectionContent::Probe(probe::parse_probe_output(lines, &mut self.parsed.findings))
            }
            SectionKind::MigPlan => {
                SectionContent::MigPlan(parse_mig_plan(lines, &mut self.parsed.findings))
            }
            SectionKind::ReadError => ReadError::parse(lines, section.origin.file)
                .map_or(SectionContent::Unrecognized, SectionContent::ReadError),
            SectionKind::Slurmdbd | SectionKind::Other => SectionContent::Unrecognized,
        };
        self.add_section(section, section.kind, section.origin.host, content);
    }

    fn parse_hardware(&mut self, format: Format, lines: &[Line]) -> Arc<Machine> {
        let hash = hash_hardware_output(format, lines);
        let cached = self
            .previous
            .and_then(|previous| previous.machines_by_hash.get(&hash));
        let mut findings = Vec::new();
        let machine = match cached {
            Some(machine) => Arc::clone(machine),
            None => Arc::new(format.read(lines, &mut findings)),
        };
        // A finding has a line number, so output with findings cannot be reused after an edit.
        if findings.is_empty() {
            self.parsed
                .machines_by_hash
                .insert(hash, Arc::clone(&machine));
        }
        self.parsed.findings.append(&mut findings);
        machine
    }

    fn parse_config(&mut self, kind: Option<ConfigKind>, section: &Section) -> ConfigFile {
        let lines = &section.lines;
        self.parsed
            .suppressions
            .extend(Suppression::parse_all(lines));
        let id = FileId::Input {
            source_index: self.source_index as u32,
            section_index: self.parsed.sections.len() as u32,
        };
        let mut file = kind.unwrap_or(ConfigKind::Slurm).parse_file(lines, id);
        file.is_abridged = section.is_abridged;
        file
    }

    /// Parses the output of `slurmd -C`, which names its node.
    fn parse_slurmd_line(&mut self, section: &Section) {
        let node_name =
            slurmd_line::find_node_name(&section.lines).filter(|name| hostlist::is_node_name(name));
        self.add_slurmd_line(section, &section.lines, section.origin.host.or(node_name));
    }

    /// Adds the log, and a hardware section for each line in which slurmd logs its hardware.
    fn parse_log(&mut self, section: &Section) {
        let log = logs::parse_log(&section.lines, section.origin);
        let content = SectionContent::Log(Box::new(log.summary));
        self.add_section(section, SectionKind::Log, section.origin.host, content);
        for hardware_line in log.hardware_lines {
            let host = hardware_line.host.or(section.origin.host);
            self.add_slurmd_line(section, &[hardware_line.line], host);
        }
    }

    fn add_slurmd_line(&mut self, section: &Section, lines: &[Line], host: Option<&str>) {
        let machine = slurmd_line::parse_output(lines, &mut self.parsed.findings);
        let content = SectionContent::Hardware(Arc::new(machine));
        self.add_section(section, SectionKind::SlurmdLine, host, content);
    }

    fn add_section(
        &mut self,
        section: &Section,
        kind: SectionKind,
        host: Option<&str>,
        content: SectionContent,
    ) {
        let path = section.origin.file.filter(|_| kind.is_config());
        let host = host.or_else(|| split_host(path?).0);
        self.parsed.sections.push(Arc::new(ParsedSection {
            kind,
            source_index: self.source_index,
            section_index: self.parsed.sections.len(),
            line_range: section.line_range.clone(),
            origin: Origin {
                hostlist: section.origin.hostlist.map(str::to_owned),
                host: host.map(str::to_owned),
                file: section.origin.file.map(str::to_owned),
            },
            content,
            is_template: section.is_template,
        }));
    }
}

fn has_too_many_lines(text: &str) -> bool {
    text.len() > MAX_LINES && text.bytes().filter(|&byte| byte == b'\n').count() > MAX_LINES
}

/// Hashes everything that a hardware parser reads, and no location.
fn hash_hardware_output(format: Format, lines: &[Line]) -> u64 {
    let mut hasher = DefaultHasher::new();
    std::mem::discriminant(&format).hash(&mut hasher);
    for line in lines {
        line.text.hash(&mut hasher);
    }
    hasher.finish()
}
