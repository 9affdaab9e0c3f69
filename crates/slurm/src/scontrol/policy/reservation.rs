//! The output of `scontrol show reservation`.

use gresmap_base::{IdSet, Line};
use itertools::Itertools;

use super::attribute::{NameKind, NameRewriter};
use crate::accounting::{Reservation, ReservedCores};
use crate::config::AccessList;
use crate::scontrol::record::{Field, Record, split_records};

const EMPTY_OUTPUT: &str = "No reservations in the system";
const FIRST_KEY: &str = "ReservationName=";
/// The flags that can change who gets the nodes.
const READ_FLAGS: [&str; 6] = [
    "ANY_NODES",
    "FLEX",
    "MAGNETIC",
    "MAINT",
    "OVERLAP",
    "TIME_FLOAT",
];

pub(super) fn is_start(text: &str) -> bool {
    text == EMPTY_OUTPUT || (text.starts_with(FIRST_KEY) && text.contains(" EndTime="))
}

pub(super) fn accepts_continuation(line: &str) -> bool {
    const LINE_KEYS: [&str; 7] = [
        "Nodes",
        "TRES",
        "AllowedPartitions",
        "Users",
        "MaxStartDelay",
        "Comment",
        "Licenses",
    ];
    let text = line.trim();
    match text.split_once('=') {
        Some(("NodeName", rest)) => rest.contains(" CoreIDs="),
        Some((key, _)) => LINE_KEYS.contains(&key) || is_start(text),
        None => false,
    }
}

/// A comment is last, and its words are not fields.
fn list_fields<'a>(record: &Record<'a>) -> Vec<Field<'a>> {
    let fields = record.fields.iter().copied();
    let fields = fields.take_while(|field| field.key != "Comment");
    fields.filter(|field| field.is_set()).collect()
}

pub(super) fn parse_output(lines: &[Line]) -> Vec<Reservation> {
    split_records(lines, FIRST_KEY)
        .map(|record| parse_reservation(&record))
        .collect()
}

fn parse_reservation(record: &Record) -> Reservation {
    let mut reservation = Reservation::default();
    let mut node_name = "";
    for Field { key, value } in list_fields(record) {
        match key {
            "ReservationName" => reservation.name = value.to_owned(),
            "State" => reservation.is_active = value == "ACTIVE",
            "Nodes" => reservation.hostlist = value.to_owned(),
            "NodeName" => node_name = value,
            "CoreIDs" => reservation.cores.push(ReservedCores {
                node_name: node_name.to_owned(),
                cores: IdSet::parse(value).unwrap_or_default(),
            }),
            "TRES" => reservation.has_gres = value.contains("gres/"),
            "PartitionName" => reservation.partition = Some(value.to_owned()),
            "Flags" => reservation.flags = iter_read_flags(value).map(str::to_owned).collect(),
            "Users" => reservation.users = AccessList::parse(value),
            "Groups" => reservation.groups = AccessList::parse(value),
            "Accounts" => reservation.accounts = AccessList::parse(value),
            "QOS" => reservation.qos_names = AccessList::parse(value),
            "AllowedPartitions" => reservation.allowed_partitions = AccessList::parse(value),
            _ => {}
        }
    }
    reservation
}

fn iter_read_flags(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|flag| READ_FLAGS.contains(flag))
}

/// Returns the output with one line for each reservation, and without times.
pub(super) fn rewrite_output(lines: &[Line], rewrite_name: NameRewriter) -> Vec<String> {
    let mut rewritten = Vec::new();
    for record in split_records(lines, FIRST_KEY) {
        let name = rewrite_name(NameKind::Reservation, record.fields[0].value);
        let mut text = format!("{FIRST_KEY}{name} EndTime=...");
        for Field { key, value } in list_fields(&record) {
            let value = match key {
                "State" if value == "ACTIVE" => value.to_owned(),
                "CoreIDs" => {
                    IdSet::<u32>::parse(value).map_or("none".into(), |ids| ids.to_string())
                }
                "TRES" if value.contains("gres/") => "gres/...".to_owned(),
                "Flags" => iter_read_flags(value).join(","),
                "Nodes" | "NodeName" => rewrite_name(NameKind::Hostlist, value),
                "PartitionName" | "AllowedPartitions" => rewrite_name(NameKind::Partition, value),
                "Users" => rewrite_name(NameKind::User, value),
                "Groups" => rewrite_name(NameKind::Group, value),
                "Accounts" => rewrite_name(NameKind::Account, value),
                "QOS" => rewrite_name(NameKind::Qos, value),
                _ => continue,
            };
            text += &format!(" {key}={value}");
        }
        rewritten.push(text);
    }
    if rewritten.is_empty() {
        rewritten.push(EMPTY_OUTPUT.to_owned());
    }
    rewritten
}
