//! The output of `scontrol show assoc_mgr`. It has the current usage, and lacks the flags of each
//! QOS and the QOS of each association.

use gresmap_base::Line;

use super::attribute::{Attribute, NameKind, NameRewriter};
use super::row::set_attribute;
use crate::accounting::AccountingRecord;
use crate::scontrol::record::strip_id;

const TITLE: &str = "Current Association Manager state";
const HEADINGS: [&str; 3] = ["User Records", "Association Records", "QOS Records"];
const INDENTATION: &str = "    ";

/// A word of the output that is read.
enum Token<'a> {
    Pair {
        key: &'a str,
        attribute: Attribute,
        value: &'a str,
        starts_record: bool,
    },
    /// The user or account of a QOS whose usage follows.
    Member(NameKind, &'a str),
}

pub(super) fn is_start(text: &str) -> bool {
    text == TITLE || is_record_start(text)
}

fn is_record_start(text: &str) -> bool {
    match text.split_once('=') {
        Some(("UserName", rest)) => rest.contains(" DefAccount="),
        Some(("ClusterName", rest)) => rest.contains(" Account=") && rest.contains(" UserName="),
        Some(("QOS", rest)) => rest
            .split(' ')
            .next()
            .is_some_and(|name| name.ends_with(')')),
        _ => false,
    }
}

pub(super) fn accepts_continuation(line: &str) -> bool {
    let text = line.trim();
    (line.starts_with(INDENTATION) && !text.is_empty())
        || HEADINGS.contains(&text)
        || is_record_start(text)
}

fn split_tokens<'a>(lines: &[Line<'a>]) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    let mut member_kind = None;
    for line in lines.iter().filter(|line| accepts_continuation(line.text)) {
        let text = line.text.trim();
        let mut starts_record = is_record_start(text);
        if starts_record || HEADINGS.contains(&text) {
            member_kind = None;
        }
        let text = text.split_once("Comment=").map_or(text, |(rest, _)| rest);
        // With `-o`, the usage of a member is `Limits=name={key=value ...}`.
        for word in text.split([' ', '{', '}']) {
            let word = word.trim_start_matches("Limits=").trim_start_matches(',');
            match word.split_once('=') {
                Some((key, value)) if let Some(attribute) = find_attribute(key, starts_record) => {
                    tokens.push(Token::Pair {
                        key,
                        attribute,
                        value,
                        starts_record,
                    });
                }
                None if word == "Account" => member_kind = Some(NameKind::Account),
                None if word == "User" && !HEADINGS.contains(&text) => {
                    member_kind = Some(NameKind::User);
                }
                None if ["", "Limits", "No", "Accounts", "Users"].contains(&word) => {}
                None | Some((_, "")) => {
                    let name = strip_id(word.trim_end_matches('='));
                    tokens.extend(member_kind.map(|kind| Token::Member(kind, name)));
                }
                Some(_) => {}
            }
            starts_record = false;
        }
    }
    tokens
}

fn find_attribute(key: &str, starts_record: bool) -> Option<Attribute> {
    if starts_record && key == "QOS" {
        return Some(Attribute::QosName);
    }
    Attribute::from_name(key)
}

pub(super) fn parse_output(lines: &[Line]) -> Vec<AccountingRecord> {
    let mut records: Vec<AccountingRecord> = Vec::new();
    let mut member = "";
    for token in split_tokens(lines) {
        match token {
            Token::Member(_, name) => member = name,
            Token::Pair {
                attribute,
                value,
                starts_record,
                ..
            } => {
                if starts_record {
                    records.push(AccountingRecord::default());
                    member = "";
                }
                if let Some(record) = records.last_mut() {
                    set_attribute(record, attribute, value, member);
                }
            }
        }
    }
    records
}

/// Returns the output with one line for each record.
pub(super) fn rewrite_output(lines: &[Line], rewrite_name: NameRewriter) -> Vec<String> {
    let mut text = TITLE.to_owned();
    for token in split_tokens(lines) {
        text += &match token {
            Token::Member(NameKind::User, name) => {
                format!(" User Limits {}", rewrite_name(NameKind::User, name))
            }
            Token::Member(kind, name) => format!(" Account Limits {}", rewrite_name(kind, name)),
            Token::Pair {
                key,
                attribute,
                value,
                starts_record,
            } => {
                let separator = if starts_record { '\n' } else { ' ' };
                let value = attribute.rewrite_value(value, rewrite_name);
                let id = if attribute == Attribute::QosName {
                    "(0)"
                } else {
                    ""
                };
                format!("{separator}{key}={value}{id}")
            }
        };
    }
    vec![text]
}
