//! Parses mig-parted's YAML, and refuses what mig-parted refuses.

use std::collections::BTreeMap;

use gresmap_base::{FileId, Finding, Line, SourceMap, Span, TokenSpan};
use gresmap_hardware::mig::{ProfileName, ProfileRequest};
use gresmap_slurm::syntax::{ConfigFile, YamlErrorKind, YamlField, YamlNode, YamlValue};
use itertools::Itertools;

use super::directive::Directive;
use super::model::{BAD_MIG_PLAN, MigConfig, MigEntry, MigPlan, ParsedMigConfig, RequestedMode};

const MAX_PLAN_LINES: usize = 20_000;
const ROOT_KEYS: [&str; 2] = ["version", "mig-configs"];
const ENTRY_KEYS: [&str; 4] = ["device-filter", "devices", "mig-enabled", "mig-devices"];

type ParseResult<T> = Result<T, Box<Finding>>;

struct PlanParser<'a> {
    /// Not empty.
    lines: &'a [Line<'a>],
    source_map: SourceMap,
    /// Those that no key has taken yet, by line number.
    directives: BTreeMap<usize, (Directive, Span)>,
}

/// Returns an empty plan, and adds a finding, if the file as a whole is invalid.
pub fn parse_mig_plan(lines: &[Line], findings: &mut Vec<Finding>) -> MigPlan {
    if lines.is_empty() {
        return MigPlan::default();
    }
    let mut parser = PlanParser {
        lines,
        source_map: SourceMap::default(),
        directives: BTreeMap::new(),
    };
    parser.parse_file().unwrap_or_else(|finding| {
        findings.push(*finding);
        MigPlan {
            configs: Vec::new(),
            is_invalid: true,
        }
    })
}

fn report_error(message: impl Into<String>, span: Span) -> Box<Finding> {
    Box::new(BAD_MIG_PLAN.create_finding(message).with_span(span))
}

impl PlanParser<'_> {
    fn parse_file(&mut self) -> ParseResult<MigPlan> {
        if self.lines.len() > MAX_PLAN_LINES {
            let message = format!("gresmap reads at most {MAX_PLAN_LINES} lines of a MIG plan.");
            return Err(report_error(message, self.lines[0].span()));
        }
        for line in self.lines {
            if let Some(directive) = Directive::parse(line)? {
                self.directives.insert(line.number, directive);
            }
        }
        let id = FileId::Input {
            source_index: self.lines[0].source_index as u32,
            section_index: 0,
        };
        let file = ConfigFile::parse_yaml(self.lines, id);
        file.add_to_source_map(&mut self.source_map);
        let root = match file.yaml().map(|document| &document.root) {
            Some(Ok(root)) => root,
            Some(Err(error)) if matches!(error.kind, YamlErrorKind::Alias) => {
                return self.fail("gresmap reads no YAML alias. Repeat the value.", error.span);
            }
            Some(Err(error)) => return self.fail(error.kind.to_string(), error.span),
            None => return Ok(MigPlan::default()),
        };
        self.parse_root(root)
    }

    fn parse_root(&mut self, root: &YamlNode) -> ParseResult<MigPlan> {
        self.check_keys(root, &ROOT_KEYS)?;
        if let Some(version) = root.get("version")
            && version.as_text().is_none_or(|text| &**text != "v1")
        {
            return self.fail("mig-parted knows only `version: v1`.", version.span);
        }
        let fields = root.get("mig-configs").map_or_default(YamlNode::fields);
        if fields.is_empty() {
            return self.fail("`mig-configs` needs a named configuration.", root.span);
        }
        if let Some(field) = fields.iter().duplicates_by(|field| &field.key).next() {
            return self.fail("Another configuration has this name.", field.key_span);
        }
        let configs: Vec<_> = fields
            .iter()
            .map(|field| self.parse_config(field))
            .collect();
        // An invalid configuration leaves its comments unread.
        let is_valid = configs.iter().all(|config| config.error.is_none());
        for (directive, span) in self.directives.values() {
            if is_valid || matches!(directive, Directive::Nodes(_)) {
                return Err(report_error(directive.describe_position(), *span));
            }
        }
        Ok(MigPlan {
            configs,
            is_invalid: false,
        })
    }

    fn parse_config(&mut self, field: &YamlField) -> ParsedMigConfig {
        let name_span = self.resolve_span(field.key_span);
        let line_index = self
            .lines
            .partition_point(|line| line.number < name_span.line);
        let mut selection_span = self.lines[line_index].span().collapse_to_end();
        let mut nodes = None;
        if let Some((Directive::Nodes(selection), span)) = self.directives.get(&name_span.line) {
            nodes = Some(selection.clone());
            selection_span = *span;
            self.directives.remove(&name_span.line);
        }
        let entry_nodes = field.node.items();
        let entries = match &field.node.value {
            YamlValue::Sequence(items) if !items.is_empty() => {
                items.iter().map(|node| self.parse_entry(node)).collect()
            }
            _ => self.fail("A configuration is a list of entries.", field.key_span),
        };
        ParsedMigConfig {
            error: entries
                .as_ref()
                .err()
                .map(|finding| Finding::clone(finding)),
            config: MigConfig {
                name: field.key.to_string(),
                nodes,
                entries: entries.unwrap_or_default(),
            },
            name_span,
            selection_span,
            entry_spans: (entry_nodes.iter())
                .map(|node| self.resolve_span(node.span))
                .collect(),
        }
    }

    fn parse_entry(&mut self, node: &YamlNode) -> ParseResult<MigEntry> {
        self.check_keys(node, &ENTRY_KEYS)?;
        let (Some(devices), Some(enabled)) = (node.get("devices"), node.get("mig-enabled")) else {
            return self.fail("An entry needs `devices` and `mig-enabled`.", node.span);
        };
        let filters = node.get_items("device-filter").iter();
        let filters = filters.filter(|filter| filter.as_text().is_none_or(|text| !text.is_empty()));
        Ok(MigEntry {
            pci_ids: filters
                .map(|filter| self.parse_pci_id(filter))
                .try_collect()?,
            gpu_indexes: self.parse_gpu_indexes(devices)?,
            mode: self.parse_mode(enabled, node.get("mig-devices"))?,
        })
    }

    fn parse_pci_id(&self, node: &YamlNode) -> ParseResult<u32> {
        let text = node
            .as_text()
            .map_or_default(|text| text.to_ascii_lowercase());
        match text
            .strip_prefix("0x")
            .map(|digits| u32::from_str_radix(digits, 16))
        {
            Some(Ok(id)) => Ok(id),
            _ => self.fail(
                "gresmap reads a `device-filter` such as `0x20B210DE`, without a subsystem id.",
                node.span,
            ),
        }
    }

    fn parse_gpu_indexes(&self, node: &YamlNode) -> ParseResult<Option<Vec<u32>>> {
        let indexes = match &node.value {
            YamlValue::Scalar(text) if &**text == "all" => return Ok(None),
            YamlValue::Sequence(items) => items.iter().map(parse_number).collect(),
            _ => None,
        };
        if indexes.is_none() {
            return self.fail("`devices` is `all`, or a list such as `[0, 1]`.", node.span);
        }
        Ok(indexes)
    }

    fn parse_mode(
        &mut self,
        enabled: &YamlNode,
        profiles: Option<&YamlNode>,
    ) -> ParseResult<RequestedMode> {
        let fields = profiles.map_or_default(YamlNode::fields);
        let value = enabled
            .as_text()
            .map_or_default(|text| text.to_ascii_lowercase());
        match value.as_str() {
            "true" | "yes" | "on" => {
                let requests = fields.iter().map(|field| self.parse_request(field));
                let requests: Vec<ProfileRequest> = requests.try_collect()?;
                if let Some(name) = requests.iter().map(|item| item.name).duplicates().next() {
                    return self.fail(format!("The entry lists `{name}` twice."), enabled.span);
                }
                Ok(RequestedMode::Mig(requests))
            }
            "false" | "no" | "off" if fields.is_empty() => {
                let line = self.resolve_span(enabled.span).line;
                let Some(&(Directive::Shards(count), _)) = self.directives.get(&line) else {
                    return Ok(RequestedMode::Whole);
                };
                self.directives.remove(&line);
                Ok(RequestedMode::Shards(count))
            }
            "false" | "no" | "off" => {
                self.fail("`mig-devices` needs `mig-enabled: true`.", enabled.span)
            }
            _ => self.fail("`mig-enabled` is `true` or `false`.", enabled.span),
        }
    }

    fn parse_request(&mut self, field: &YamlField) -> ParseResult<ProfileRequest> {
        let Some(name) = ProfileName::parse(&field.key) else {
            let message =
                "gresmap reads a profile such as `3g.40gb`, `1g.10gb+me` or `1c.3g.40gb`.";
            return self.fail(message, field.key_span);
        };
        let Some(count) = parse_number(&field.node) else {
            return self.fail(format!("`{name}` needs a count."), field.node.span);
        };
        let mut request = ProfileRequest::new(name, count);
        let line = self.resolve_span(field.key_span).line;
        if let Some((Directive::Slots(slots), span)) = self.directives.get(&line) {
            if slots.len() > count as usize {
                let message = format!("The comment has more slots than `{name}` has instances.");
                return Err(report_error(message, *span));
            }
            request.start_slots.clone_from(slots);
            self.directives.remove(&line);
        }
        Ok(request)
    }

    fn check_keys(&self, node: &YamlNode, known_keys: &[&str]) -> ParseResult<()> {
        let mut fields = node.fields().iter();
        match fields.find(|field| !known_keys.contains(&&*field.key)) {
            Some(field) => self.fail(
                format!("mig-parted knows only `{}` here.", known_keys.join("`, `")),
                field.key_span,
            ),
            None => Ok(()),
        }
    }

    fn resolve_span(&self, span: TokenSpan) -> Span {
        let resolved = self.source_map.resolve(span);
        resolved.unwrap_or(self.lines[0].span())
    }

    fn fail<T>(&self, message: impl Into<String>, span: TokenSpan) -> ParseResult<T> {
        Err(report_error(message, self.resolve_span(span)))
    }
}

fn parse_number(node: &YamlNode) -> Option<u32> {
    node.as_text()?.parse().ok()
}
