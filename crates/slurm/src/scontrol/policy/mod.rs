//! The outputs that say who may run what: sacctmgr's, `scontrol show assoc_mgr` and `reservation`,
//! and `id`.

mod assoc_mgr;
mod attribute;
mod dump;
mod reservation;
mod row;
mod summary;
mod table;
mod user_ids;

pub(super) use row::parse_tres_amount;

use gresmap_base::Line;

pub use attribute::NameKind;
use attribute::NameRewriter;
pub use summary::format_database_summary;

use crate::accounting::PolicyOutput;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PolicyFormat {
    SacctmgrTable,
    SacctmgrDump,
    AssocMgr,
    Reservations,
    UserIds,
}

impl PolicyFormat {
    /// `next_line` is the next line that is not blank.
    pub(super) fn detect_from_first_lines(line: &str, next_line: &str) -> Option<Self> {
        let text = line.trim();
        if assoc_mgr::is_start(text) {
            Some(Self::AssocMgr)
        } else if reservation::is_start(text) {
            Some(Self::Reservations)
        } else if user_ids::is_start(text) {
            Some(Self::UserIds)
        } else if dump::is_start(text) {
            Some(Self::SacctmgrDump)
        } else {
            table::is_header(text, next_line).then_some(Self::SacctmgrTable)
        }
    }

    pub(super) fn accepts_continuation(self, line: &str) -> bool {
        let text = line.trim();
        match self {
            Self::SacctmgrTable => table::is_delimited_row(text),
            Self::SacctmgrDump => dump::split_statement(text).is_some(),
            Self::AssocMgr => assoc_mgr::accepts_continuation(line),
            Self::Reservations => reservation::accepts_continuation(line),
            Self::UserIds => user_ids::is_start(text),
        }
    }

    pub(super) fn command(self) -> &'static str {
        match self {
            Self::SacctmgrTable => "sacctmgr show",
            Self::SacctmgrDump => "sacctmgr dump",
            Self::AssocMgr => "scontrol show assoc_mgr",
            Self::Reservations => "scontrol show reservation",
            Self::UserIds => "id",
        }
    }

    pub(super) fn parse_output(self, lines: &[Line]) -> PolicyOutput {
        let mut output = PolicyOutput::default();
        match self {
            Self::SacctmgrTable => output.records = table::parse_table(lines),
            Self::SacctmgrDump => output.records = dump::parse_dump(lines),
            Self::AssocMgr => output.records = assoc_mgr::parse_output(lines),
            Self::Reservations => output.reservations = Some(reservation::parse_output(lines)),
            Self::UserIds => output.records = user_ids::parse_output(lines),
        }
        output
    }

    /// Returns output of this format with only the values that are read from `lines`, and with
    /// every name replaced by `rewrite_name`.
    pub(super) fn rewrite_output(self, lines: &[Line], rewrite_name: NameRewriter) -> String {
        let rewritten_lines = match self {
            Self::SacctmgrTable => table::rewrite_table(lines, rewrite_name),
            Self::SacctmgrDump => dump::rewrite_dump(lines, rewrite_name),
            Self::AssocMgr => assoc_mgr::rewrite_output(lines, rewrite_name),
            Self::Reservations => reservation::rewrite_output(lines, rewrite_name),
            Self::UserIds => user_ids::rewrite_output(lines, rewrite_name),
        };
        rewritten_lines.join("\n")
    }
}
