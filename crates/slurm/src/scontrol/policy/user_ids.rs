//! The output of `id USER`, which has the user's groups.

use gresmap_base::Line;
use itertools::Itertools;

use super::attribute::{NameKind, NameRewriter};
use crate::accounting::AccountingRecord;

pub(super) fn is_start(text: &str) -> bool {
    text.starts_with("uid=") && text.contains(") gid=") && text.contains(" groups=")
}

/// Returns the names in parentheses: the user's, and then those of the groups.
fn split_names(text: &str) -> Vec<&str> {
    let parts = text.split('(').skip(1);
    parts
        .filter_map(|part| Some(part.split_once(')')?.0))
        .collect()
}

fn iter_name_lists<'a>(lines: &[Line<'a>]) -> impl Iterator<Item = Vec<&'a str>> {
    let texts = lines.iter().map(|line| line.text.trim());
    texts.filter(|text| is_start(text)).map(split_names)
}

pub(super) fn parse_output(lines: &[Line]) -> Vec<AccountingRecord> {
    let mut records = Vec::new();
    for names in iter_name_lists(lines) {
        if let [user, groups @ ..] = &names[..] {
            records.push(AccountingRecord {
                user: user.to_lowercase(),
                groups: Some(groups.iter().map(|&name| name.to_owned()).collect()),
                ..AccountingRecord::default()
            });
        }
    }
    records
}

pub(super) fn rewrite_output(lines: &[Line], rewrite_name: NameRewriter) -> Vec<String> {
    let mut rewritten = Vec::new();
    for names in iter_name_lists(lines) {
        if let [user, groups @ ..] = &names[..] {
            let user = rewrite_name(NameKind::User, user);
            let groups = groups.iter();
            let mut groups =
                groups.map(|name| format!("0({})", rewrite_name(NameKind::Group, name)));
            rewritten.push(format!("uid=0({user}) gid=0 groups={}", groups.join(",")));
        }
    }
    rewritten
}
