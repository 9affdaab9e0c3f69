//! Converts each of a node's lines of gres.conf to a record.

use std::sync::Arc;

use gresmap_base::{ConfigFinding, Fix};

use super::chunks::{report_chunk_error, report_ignored_links};
use super::environment::{FlagResolver, UuidSource};
use super::input::{FatalError, RegistrationInput};
use super::record::GresRecord;
use super::rules;
use crate::config::{ChunkSettings, CoreList, GresLine, GresLineError, LinkList, MAX_FILES};
use crate::syntax::KeyValue;

/// Returns a record for each of `lines` that slurmd does not ignore.
pub(super) fn parse_line_records(
    input: &RegistrationInput,
    lines: &[&GresLine],
    findings: &mut Vec<ConfigFinding>,
) -> Result<Vec<GresRecord>, FatalError> {
    let mut records = Vec::new();
    let mut flag_resolver = FlagResolver::default();
    for (line_index, line) in lines.iter().enumerate() {
        let Some(name) = line.name() else {
            findings.extend(check_unnamed_line(line));
            continue;
        };
        let devices = line
            .parse_counted_files(input.release_features.is_shared_gres(&name.value))
            .map_err(|error| Box::new(report_line_error(error, &name.value)))?;
        let chunks = ChunkSettings::from_line(line)
            .map_err(|error| report_chunk_error(error, &name.value))?;
        if !input
            .gres_types()
            .any(|listed| listed.eq_ignore_ascii_case(&name.value))
        {
            findings.extend(check_unlisted_name(name, input));
            continue;
        }
        let flags = line
            .entry
            .get("Flags")
            .map(|pair| pair.value.to_ascii_lowercase());
        let environment =
            flag_resolver.resolve_line(&name.value, flags.as_deref(), input.release_features);
        let uuid = line.entry.get("UUID");
        let mut links = line
            .links()
            .and_then(|pair| parse_links(pair, name, findings));
        if chunks.is_some() && links.take().is_some() {
            findings.extend(line.links().map(report_ignored_links));
        }
        records.push(GresRecord {
            name: name.value.to_string(),
            gres_type: line.entry.get("Type").map(|pair| pair.value.to_string()),
            count: devices.count,
            files: devices.files,
            file_text: line.files().map(|pair| pair.value.clone()),
            cores: line.cores().map(|pair| CoreList::parse(&pair.value)),
            links,
            chunks: chunks.map(Arc::new),
            flags: flags.unwrap_or_default(),
            environment,
            uuid: uuid.map(|pair| UuidSource::Configured(pair.value.clone())),
            lacks_cpu_mask: false,
            is_autodetected: false,
            line_index: Some(line_index),
        });
    }
    Ok(records)
}

fn check_unnamed_line(line: &GresLine) -> Option<ConfigFinding> {
    if line.entry.get("AutoDetect").is_some() {
        return None;
    }
    let finding = rules::LINE_IGNORED
        .create_finding("slurmd ignores this line, because it has no `Name=`.")
        .with_span(line.entry.first_pair().span);
    Some(finding)
}

fn check_unlisted_name(name: &KeyValue, input: &RegistrationInput) -> Option<ConfigFinding> {
    // If `Gres=` has the name, the error is in `GresTypes`, and is reported there.
    if input
        .definition
        .unlisted_gres
        .iter()
        .any(|item| name.contains_item(&item.name))
    {
        return None;
    }
    let value = &name.value;
    let finding = rules::LINE_IGNORED
        .create_finding(format!(
            "slurmd ignores this line, because `GresTypes` does not list `{value}`."
        ))
        .with_span(name.span)
        .with_slurm_message(format!("Ignoring gres.conf record, invalid name: {value}"));
    Some(finding)
}

/// An invalid list is reported, and treated as absent.
fn parse_links(
    pair: &KeyValue,
    name: &KeyValue,
    findings: &mut Vec<ConfigFinding>,
) -> Option<LinkList> {
    let links = LinkList::parse(&pair.value);
    if links.is_valid() {
        return Some(links);
    }
    let message = "slurmd drops these links. \
                   `Links=` is a row of whole numbers with one -1, for the GPU itself.";
    let slurm_message = format!(
        "gres.conf: Ignoring invalid Links={links} for Name={}",
        name.value
    );
    let finding = rules::LINKS_IGNORED
        .create_finding(message)
        .with_span(pair.span);
    findings.push(finding.with_slurm_message(slurm_message));
    None
}

fn report_line_error(error: GresLineError, name: &str) -> ConfigFinding {
    match error {
        GresLineError::InvalidFileList(pair) => rules::BAD_FILE_LIST
            .create_finding(format!(
                "This is not a list of at most {MAX_FILES} paths, such as `/dev/nvidia[0-3]`."
            ))
            .with_span(pair.span)
            .with_slurm_message(format!("can't parse File={}", pair.value)),
        GresLineError::FileAndMultipleFiles(pair) => rules::BAD_FILE_LIST
            .create_finding("A line has `File=` or `MultipleFiles=`, not both.")
            .with_span(pair.span)
            .with_slurm_message("File and MultipleFiles options are mutually exclusive"),
        GresLineError::TooFewMultipleFiles(pair) => rules::BAD_FILE_LIST
            .create_finding("`MultipleFiles=` needs at least two paths.")
            .with_span(pair.span)
            .with_slurm_message("MultipleFiles does not contain multiple files. Use File instead"),
        GresLineError::SingleDeviceRequired(pair) => rules::BAD_FILE_LIST
            .create_finding(format!(
                "A line with `{}=` must have exactly one device.",
                pair.key
            ))
            .with_span(pair.span)
            .with_slurm_message(format!("Invalid GRES record for {name}, {}", pair.key)),
        GresLineError::InvalidCount(pair) => rules::BAD_COUNT
            .create_finding("`Count=` must be a whole number.")
            .with_span(pair.span)
            .with_slurm_message(format!(
                "Invalid GRES record for {name}, invalid count {}",
                pair.value
            )),
        GresLineError::CountMismatch {
            pair,
            count,
            device_count,
        } => rules::BAD_COUNT
            .create_finding(format!(
                "`Count={count}` must equal the number of devices on the line, \
                 which is {device_count}."
            ))
            .with_span(pair.span)
            .with_slurm_message(format!(
                "Invalid GRES record for {name}, count does not match File value"
            ))
            .with_fix(Fix::new_unsafe(
                "Remove `Count=`",
                [pair.create_removal_edit()],
                format!("The line then counts {device_count} instead of {count}."),
            )),
    }
}
