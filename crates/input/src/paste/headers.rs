//! Parses the headers with which `clush -b`, Ansible, `head` and `tail` name the text below them.

use gresmap_base::Line;
use gresmap_slurm::hostlist;

use super::source::is_conf_path;

/// A `clush -b` header is a host list between two rows of dashes.
const CLUSH_HEADER_LINE_COUNT: usize = 3;
const CLUSH_ROW_WIDTH: usize = 15;
const ANSIBLE_STATUSES: [&str; 4] = ["CHANGED", "SUCCESS", "FAILED", "UNREACHABLE"];

#[derive(Clone, Copy)]
pub struct Header<'a> {
    pub subject: Subject<'a>,
    pub line_count: usize,
}

/// What a header says about the origin of the text below it.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Hostlist(&'a str),
    File(&'a str),
}

impl<'a> Header<'a> {
    /// Returns the header with which `lines` start.
    pub fn parse(lines: &[Line<'a>]) -> Option<Self> {
        if let [top, title, bottom, ..] = lines
            && let Some(hostlist) = parse_clush_header(top.text, title.text, bottom.text)
        {
            return Some(Self {
                subject: Subject::Hostlist(hostlist),
                line_count: CLUSH_HEADER_LINE_COUNT,
            });
        }
        let text = lines.first()?.text.trim_ascii();
        let subject = match text.strip_prefix("==> ") {
            Some(rest) => Subject::File(rest.strip_suffix(" <==")?),
            None => Subject::Hostlist(parse_ansible_header(text)?),
        };
        Some(Self {
            subject,
            line_count: 1,
        })
    }
}

/// Returns the `clush -b` header for `list`, or `None` if it would not be read as one.
pub(crate) fn format_hostlist_header(list: &str) -> Option<String> {
    let row = "-".repeat(CLUSH_ROW_WIDTH);
    (parse_clush_header(&row, list, &row)? == list).then(|| format!("{row}\n{list}\n{row}\n"))
}

/// Returns the short host name of a line such as `gpu01 | CHANGED | rc=0 >>`.
fn parse_ansible_header(text: &str) -> Option<&str> {
    if !text.ends_with(">>") && !text.ends_with("=> {") {
        return None;
    }
    let (host, result) = text.split_once(" | ")?;
    let has_status = ANSIBLE_STATUSES
        .iter()
        .any(|status| result.starts_with(status));
    let is_address = host.starts_with(|c: char| c.is_ascii_digit());
    let name = if is_address {
        host
    } else {
        host.split('.').next()?
    };
    (has_status && hostlist::is_hostlist(name)).then_some(name)
}

/// Returns the host list of the `clush -b` header that consists of these three lines.
fn parse_clush_header<'a>(top: &str, title: &'a str, bottom: &str) -> Option<&'a str> {
    if !is_dash_row(top) || !is_dash_row(bottom) {
        return None;
    }
    let list = strip_node_count(title.trim());
    // A file name between two rows of dashes is an ordinary title.
    let is_valid =
        hostlist::is_hostlist(list) && !is_conf_path(list) && hostlist::expand(list).is_ok();
    is_valid.then_some(list)
}

fn is_dash_row(line: &str) -> bool {
    let text = line.trim();
    text.len() > 4 && text.bytes().all(|byte| byte == b'-')
}

/// Removes the count from a title such as `gpu[01-04] (4)`.
fn strip_node_count(title: &str) -> &str {
    match title.split_once(" (") {
        Some((list, count)) if count.trim_end_matches(')').parse::<u32>().is_ok() => list,
        _ => title,
    }
}
