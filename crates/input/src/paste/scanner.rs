//! Scans lines in order, and starts a new section wherever the type of text changes.

use gresmap_base::Line;
use gresmap_hardware::{Format, is_crash_message, is_gpu_csv_header};
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::scontrol::{
    DynamicNodeCommand, Entity, Listing, count_command_lines, slurmd_line,
};
use gresmap_slurm::syntax;

use super::concatenation::split_concatenated_files;
use super::headers::{Header, Subject};
use super::kind::SectionKind;
use super::mig_plan::count_mig_plan_lines;
use super::pending_lines::PendingLines;
use super::prompt::Prompt;
use super::prose::{is_pair_without_equals, is_prose, is_variable_assignment};
use super::section::Section;
use super::slurmdbd::find_slurmdbd_ranges;
use super::source::{is_conf_or_copy, is_conf_path};
use super::yaml::{YAML_SECTION, find_yaml_run, is_topology_yaml_path};
use crate::logs;
use crate::origin::Origin;
use crate::role::detect_config_kind;

/// The number of following lines that are searched for one that is not blank.
const MAX_LOOKAHEAD: usize = 3;

#[derive(Default)]
struct Scanner<'a> {
    /// The origin of all of the lines. Prompts and headers override parts of it.
    block_origin: Origin<&'a str>,
    /// The type of configuration that the file name in `block_origin` implies.
    named_config_kind: Option<ConfigKind>,
    sections: Vec<Section<'a>>,
    /// Lines may still be appended to the last section.
    is_section_open: bool,
    /// The lines since the last one that certainly belongs to a section.
    pending_lines: PendingLines<'a>,
    /// The 0-based line at which the next section starts, once that is known.
    next_start_index: Option<usize>,
    /// The most recent prompt.
    prompt: Prompt<'a>,
    /// What the headers that are in effect state.
    header_origin: Origin<&'a str>,
    /// The lines are not those of a configuration file, so an author may have added sentences.
    may_have_prose: bool,
    /// The text under the header starts with a prompt, so later prompts do not end it.
    header_includes_prompts: bool,
    /// The number of the last line of the last YAML text that was examined.
    yaml_end_number: usize,
}

/// Splits `lines` into sections. Only the start of each section's `line_range` is valid.
pub fn scan_sections<'a>(lines: &[Line<'a>], block_origin: Origin<&'a str>) -> Vec<Section<'a>> {
    let mut scanner = Scanner {
        block_origin,
        named_config_kind: block_origin.file.and_then(detect_config_kind),
        may_have_prose: !block_origin.file.is_some_and(is_conf_or_copy),
        ..Scanner::default()
    };
    let mut slurmdbd_ranges = find_slurmdbd_ranges(lines).into_iter().peekable();
    let mut index = 0;
    while let Some(&line) = lines.get(index) {
        if let Some(range) = slurmdbd_ranges.next_if(|range| range.start <= index)
            && range.start == index
            && scanner.scan_slurmdbd_conf(&lines[range.clone()])
        {
            index = range.end;
            continue;
        }
        let previous_text = index.checked_sub(1).map_or("", |above| lines[above].text);
        if scanner.is_certain_continuation(line.text, previous_text)
            || scanner.is_repeated_node_line(&lines[index..])
        {
            scanner.append_line(line);
        } else if let Some(header) = Header::parse(&lines[index..]) {
            index += header.line_count;
            scanner.scan_header(header.subject, line, &lines[index..]);
            continue;
        } else if let Some(line_count) = scanner.scan_dynamic_node_command(&lines[index..]) {
            index += line_count;
            continue;
        } else if let Some(prompt) = Prompt::parse(line.text) {
            scanner.scan_prompt(prompt, line);
        } else if let Some(line_count) = scanner
            .scan_mig_plan(&lines[index..])
            .or_else(|| scanner.scan_topology_yaml(&lines[index..]))
        {
            index += line_count;
            continue;
        } else {
            scanner.scan_content(line, find_nonblank_text(&lines[index + 1..]));
        }
        index += 1;
    }
    let sections = scanner.finish().into_iter();
    sections.flat_map(split_concatenated_files).collect()
}

impl<'a> Scanner<'a> {
    fn open_kind(&self) -> Option<SectionKind> {
        if !self.is_section_open {
            return None;
        }
        self.sections.last().map(|section| section.kind)
    }

    /// Whether `text` certainly belongs to the open section. This fast path handles most lines of
    /// a large input.
    fn is_certain_continuation(&self, text: &str, previous_text: &str) -> bool {
        match self.open_kind() {
            Some(YAML_SECTION) => false,
            Some(SectionKind::Config(_)) => {
                self.pending_lines.as_slice().is_empty()
                    && syntax::has_line_continuation(previous_text)
            }
            Some(SectionKind::Log) => logs::is_entry_start(text),
            Some(SectionKind::Hardware(format)) => format.is_unambiguous_row(text),
            Some(SectionKind::Listing(listing)) => listing.accepts_continuation(text),
            Some(SectionKind::Scontrol(entity)) => {
                entity.accepts_continuation(text, previous_text.trim().is_empty())
                    && Prompt::parse(text).is_none()
            }
            _ => false,
        }
    }

    /// Whether `lines` start with two node lines of the open slurm.conf or gres.conf. This fast
    /// path handles a file that has a line for each node.
    fn is_repeated_node_line(&self, lines: &[Line]) -> bool {
        let [line, next_line, ..] = lines else {
            return false;
        };
        line.text.starts_with("NodeName=")
            && next_line.text.starts_with("NodeName=")
            && self.is_in_named_config()
            && !self.may_have_prose
            && self.pending_lines.as_slice().is_empty()
            && Entity::detect_from_first_lines(line.text, next_line.text).is_none()
    }

    /// `top_line` is the header's first line, and `body` has the lines after the header.
    fn scan_header(&mut self, subject: Subject<'a>, top_line: Line, body: &[Line]) {
        self.close_section(top_line.number - 1);
        self.prompt = Prompt::default();
        match subject {
            Subject::Hostlist(hostlist) => {
                self.header_origin.hostlist = Some(hostlist);
                self.header_origin.file = None;
            }
            Subject::File(path) => self.header_origin.file = Some(path),
        }
        self.header_includes_prompts = body
            .first()
            .is_some_and(|line| Prompt::parse(line.text).is_some());
    }

    /// Returns false if `lines` are in one of Slurm's own files, where they are errors.
    fn scan_slurmdbd_conf(&mut self, lines: &[Line<'a>]) -> bool {
        let origin = self.current_origin();
        if origin.file.and_then(detect_config_kind).is_some() {
            return false;
        }
        self.close_section(lines[0].number - 1);
        self.push_section(SectionKind::Slurmdbd, lines.to_vec(), origin);
        true
    }

    /// Returns the line count of the topology.yaml with which `lines` start. In one of Slurm's other
    /// files, such lines are errors.
    fn scan_topology_yaml(&mut self, lines: &[Line<'a>]) -> Option<usize> {
        let first_line = lines[0];
        let path = self.current_origin().file.filter(|_| !self.is_section_open);
        if first_line.number <= self.yaml_end_number
            || path.or(self.block_origin.file).is_some_and(is_conf_path)
        {
            return None;
        }
        let run = find_yaml_run(lines, path.is_some_and(is_topology_yaml_path))?;
        let run_lines = &lines[..run.line_count];
        self.yaml_end_number = run_lines.last()?.number;
        if !run.is_topology {
            return None;
        }
        self.open_section(YAML_SECTION, first_line);
        for &line in run_lines {
            self.append_line(line);
        }
        Some(run.line_count)
    }

    /// Returns the line count of the MIG plan with which `lines` start. In one of Slurm's files,
    /// such lines are errors.
    fn scan_mig_plan(&mut self, lines: &[Line<'a>]) -> Option<usize> {
        if self.named_config_kind.is_some() {
            return None;
        }
        let line_count = count_mig_plan_lines(lines)?;
        let mut origin = self.current_origin();
        if self.is_section_open {
            origin.file = self.header_origin.file.or(self.block_origin.file);
        }
        self.close_section(lines[0].number - 1);
        self.push_section(SectionKind::MigPlan, lines[..line_count].to_vec(), origin);
        self.next_start_index = Some(lines[line_count - 1].number);
        self.prompt.file = None;
        Some(line_count)
    }

    /// Returns the line count of the command with which `lines` start, if it adds nodes.
    fn scan_dynamic_node_command(&mut self, lines: &[Line<'a>]) -> Option<usize> {
        DynamicNodeCommand::parse(lines)?;
        let first_line = lines[0];
        let is_in_config =
            !self.may_have_prose || self.open_kind().is_some_and(SectionKind::is_config);
        if self.named_config_kind.is_some()
            || (is_in_config && is_blank_or_comment(first_line.text))
        {
            return None;
        }
        self.close_section(first_line.number - 1);
        if let Some(prompt) = Prompt::parse(first_line.text) {
            self.prompt = prompt;
        }
        let line_count = count_command_lines(lines);
        let origin = self.current_origin();
        self.push_section(
            SectionKind::DynamicNodeCommand,
            lines[..line_count].to_vec(),
            origin,
        );
        self.next_start_index = Some(lines[line_count - 1].number);
        Some(line_count)
    }

    fn scan_prompt(&mut self, prompt: Prompt<'a>, line: Line<'a>) {
        if prompt.could_be_comment && self.block_origin.file.is_some_and(is_conf_path) {
            self.pending_lines.push(line);
            return;
        }
        self.close_section(line.number - 1);
        self.prompt = prompt;
        if !self.header_includes_prompts {
            self.header_origin = Origin::default();
        }
    }

    fn scan_content(&mut self, line: Line<'a>, next_text: &str) {
        let Some(kind) = self.classify_line(line.text, next_text) else {
            self.pending_lines.push(line);
            return;
        };
        let open_kind = self.open_kind();
        if open_kind == Some(SectionKind::Config(None))
            && matches!(kind, SectionKind::Config(Some(_)))
            && let Some(section) = self.sections.last_mut()
        {
            section.kind = kind;
        } else if open_kind != Some(kind)
            || (kind.is_config() && self.has_pending_prose())
            || matches!(kind, SectionKind::Listing(_))
            || matches!(kind, SectionKind::Hardware(format) if format.is_first_line(line.text))
        {
            self.open_section(kind, line);
        }
        self.append_line(line);
        if kind == SectionKind::ReadError {
            self.close_section(line.number);
        }
    }

    fn has_pending_prose(&self) -> bool {
        self.may_have_prose && self.pending_lines.has_prose()
    }

    /// Classifies `text` in the context of the open section and the last prompt.
    fn classify_line(&self, text: &str, next_text: &str) -> Option<SectionKind> {
        match SectionKind::from_line(text, next_text) {
            Some(SectionKind::Config(_)) if self.is_slurmd_c_output(text, next_text) => {
                Some(SectionKind::SlurmdLine)
            }
            Some(SectionKind::Config(_)) if self.may_have_prose && is_prose(text) => None,
            // The reason in a row of sinfo can be one of Slurm's messages.
            Some(SectionKind::Log)
                if self.open_kind() == Some(SectionKind::Listing(Listing::SinfoTable))
                    && !logs::is_entry_start(text.trim())
                    && !text.starts_with("REASON")
                    && !self.pending_lines.has_blank_line() =>
            {
                None
            }
            // Slurm would parse such a line of its own file.
            Some(SectionKind::ReadError) if !self.may_have_prose => None,
            // The rows of a report that is not about GPUs can name them too.
            Some(SectionKind::Hardware(Format::Csv))
                if self.open_kind() == Some(SectionKind::Other) && !is_gpu_csv_header(text) =>
            {
                Some(SectionKind::Other)
            }
            Some(SectionKind::Config(_)) if self.is_in_named_config() => self.open_kind(),
            Some(SectionKind::Hardware(format)) => Some(SectionKind::Hardware(
                self.resolve_format(format, text, next_text),
            )),
            Some(kind) => Some(kind),
            None if is_crash_message(text) && self.expects_gpu_output() => {
                Some(SectionKind::Hardware(Format::Failure))
            }
            None => self.classify_statement(text),
        }
    }

    /// Whether a GPU vendor's tool is the likely source of a line that names no program. Without a
    /// prompt, that is so directly after the CPU's description, as the collection commands print it.
    fn expects_gpu_output(&self) -> bool {
        let follows_cpu_output =
            matches!(self.open_kind(), Some(SectionKind::Hardware(format)) if !format.lists_gpus());
        self.prompt.runs_gpu_tool || (follows_cpu_output && !self.has_pending_prose())
    }

    /// The output of `slurmd -C` looks like a node line of slurm.conf.
    fn is_slurmd_c_output(&self, text: &str, next_text: &str) -> bool {
        text.trim_start().starts_with("NodeName=")
            && (slurmd_line::is_trailer_line(next_text)
                || (self.prompt.is_slurmd_c && !self.is_section_open))
    }

    /// Whether the open section is the configuration that the file's name implies.
    fn is_in_named_config(&self) -> bool {
        self.named_config_kind.is_some()
            && self.open_kind() != Some(YAML_SECTION)
            && self.open_kind() == Some(SectionKind::Config(self.named_config_kind))
    }

    /// Returns the format of `text`, which on its own looks like `detected_format`.
    fn resolve_format(&self, detected_format: Format, text: &str, next_text: &str) -> Format {
        if let Some(SectionKind::Hardware(open_format)) = self.open_kind()
            && open_format.accepts_continuation(detected_format, text)
        {
            return open_format;
        }
        // AMD's link tables have the same header as NVIDIA's matrix.
        if detected_format == Format::Topo
            && !text.contains(" X ")
            && Format::detect_from_line(next_text) == Some(Format::Amd)
        {
            return Format::Amd;
        }
        detected_format
    }

    /// Classifies a line that may be configuration, but has no key that identifies its file.
    fn classify_statement(&self, text: &str) -> Option<SectionKind> {
        match self.open_kind() {
            Some(SectionKind::Config(_)) | None if self.may_have_prose && is_prose(text) => None,
            _ if self.has_pending_prose() && is_variable_assignment(text) => None,
            Some(YAML_SECTION) | None if syntax::is_statement(text) => {
                Some(SectionKind::Config(None))
            }
            Some(kind @ SectionKind::Config(_)) if syntax::is_statement(text) => Some(kind),
            Some(kind @ SectionKind::Config(Some(_)))
                if is_pair_without_equals(text) && !self.has_pending_prose() =>
            {
                Some(kind)
            }
            _ if is_include(text) => Some(SectionKind::Config(None)),
            _ => None,
        }
    }

    /// Appends the pending lines, and then `line`, to the last section.
    fn append_line(&mut self, line: Line<'a>) {
        if let Some(section) = self.sections.last_mut() {
            self.pending_lines.move_into(&mut section.lines);
            section.lines.push(line);
        }
    }

    /// Starts a section for `first_line`, with the pending lines that introduce it.
    fn open_section(&mut self, kind: SectionKind, first_line: Line<'a>) {
        let is_leading_line = if kind.is_config() {
            is_blank_or_comment
        } else {
            is_preamble
        };
        let leading_start = self
            .pending_lines
            .as_slice()
            .iter()
            .rposition(|line| !is_leading_line(line.text))
            .map_or(0, |index| index + 1);
        let leading_lines = self.pending_lines.split_off(leading_start);

        let mut origin = self.current_origin();
        // The file that a prompt prints is only the first section after that prompt.
        let resumes_config = kind.is_config() && self.open_kind() == Some(kind);
        if self.is_section_open && !resumes_config {
            origin.file = self.header_origin.file.or(self.block_origin.file);
        }
        self.close_section(leading_lines.first().unwrap_or(&first_line).number - 1);
        self.push_section(kind, leading_lines, origin);
        self.is_section_open = true;
    }

    /// Ends the open section before the 0-based line `end_index`.
    ///
    /// Command output keeps all of the pending lines. Configuration keeps only leading blank lines
    /// and comments, and the rest become a section of unrecognised text.
    fn close_section(&mut self, end_index: usize) {
        let mut pending_lines = self.pending_lines.split_off(0);
        let is_output = self.open_kind().is_some_and(|kind| !kind.is_config());
        let trailing_count = pending_lines
            .iter()
            .take_while(|line| is_output || is_blank_or_comment(line.text))
            .count();
        let unrecognized_lines = pending_lines.split_off(trailing_count);
        if self.is_section_open
            && let Some(section) = self.sections.last_mut()
        {
            section.lines.append(&mut pending_lines);
        }
        if let Some(first_line) = unrecognized_lines.first() {
            self.next_start_index.get_or_insert(first_line.number - 1);
            let origin = self.current_origin();
            self.push_section(SectionKind::Other, unrecognized_lines, origin);
        }
        self.next_start_index.get_or_insert(end_index);
        self.is_section_open = false;
    }

    fn current_origin(&self) -> Origin<&'a str> {
        Origin {
            hostlist: self.header_origin.hostlist.or(self.block_origin.hostlist),
            host: self.prompt.host,
            file: self
                .prompt
                .file
                .or(self.header_origin.file)
                .or(self.block_origin.file),
        }
    }

    fn push_section(&mut self, kind: SectionKind, lines: Vec<Line<'a>>, origin: Origin<&'a str>) {
        let start_index = self.next_start_index.take().unwrap_or(0);
        self.sections.push(Section {
            kind,
            line_range: start_index..start_index,
            lines,
            origin,
            is_verbatim: false,
            is_quoted: false,
            is_template: false,
            is_abridged: false,
        });
    }

    /// Closes the last section, and classifies the configuration whose file no line identified.
    fn finish(mut self) -> Vec<Section<'a>> {
        self.close_section(0);
        for section in &mut self.sections {
            if section.kind != SectionKind::Config(None) {
                continue;
            }
            let is_config = self.named_config_kind.is_some()
                || section.lines.iter().any(|line| is_include(line.text));
            section.kind = if is_config {
                SectionKind::Config(self.named_config_kind)
            } else {
                SectionKind::Other
            };
        }
        self.sections
    }
}

/// Returns the first text that is not blank within [`MAX_LOOKAHEAD`] lines, or the empty string.
fn find_nonblank_text<'a>(lines: &[Line<'a>]) -> &'a str {
    lines
        .iter()
        .take(MAX_LOOKAHEAD)
        .map(|line| line.text)
        .find(|text| !text.trim_start().is_empty())
        .unwrap_or_default()
}

fn is_include(text: &str) -> bool {
    syntax::parse_include_path(text).is_some()
}

pub fn is_blank_or_comment(text: &str) -> bool {
    let text = text.trim_start();
    text.is_empty() || text.starts_with('#')
}

/// Whether `text` is a separator or a date, which some commands print before their output.
fn is_preamble(text: &str) -> bool {
    const MAX_DATE_LENGTH: usize = 29;
    !text.contains(char::is_alphanumeric)
        || (text.trim().len() <= MAX_DATE_LENGTH && text.split(' ').any(is_time_of_day))
}

fn is_time_of_day(word: &str) -> bool {
    word.len() == "hh:mm:ss".len() && word.matches(':').count() == 2
}
