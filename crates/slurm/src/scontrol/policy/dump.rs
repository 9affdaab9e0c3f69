//! The file of `sacctmgr dump`. It omits what is unset or inherited.

use gresmap_base::Line;

use super::attribute::{Attribute, NameRewriter};
use super::row::set_attribute;
use crate::accounting::{AccountingRecord, LimitKind, ROOT_ACCOUNT};

const FIRST_COMMENT: &str = "# To edit this file start with a cluster line";

/// A line such as `User - 'alice':MaxJobs=2`.
pub(super) struct Statement<'a> {
    keyword: &'a str,
    /// What its name is the name of.
    subject: Attribute,
    /// The name, then the options.
    fields: Vec<&'a str>,
}

pub(super) fn is_start(text: &str) -> bool {
    text.starts_with(FIRST_COMMENT)
        || (text.contains(['\'', '=']) && split_statement(text).is_some())
}

pub(super) fn split_statement(text: &str) -> Option<Statement<'_>> {
    let (keyword, rest) = text.split_once(" - ")?;
    let subject = match keyword {
        "Cluster" => Attribute::Cluster,
        "Parent" => Attribute::ParentAccount,
        "Account" => Attribute::Account,
        "User" => Attribute::User,
        "QOS" => Attribute::QosName,
        _ => return None,
    };
    let fields = split_fields(rest);
    (!fields[0].contains(' ')).then_some(Statement {
        keyword,
        subject,
        fields,
    })
}

/// Splits `text` at each colon that is not quoted, in a time, or before the type of a GRES.
fn split_fields(text: &str) -> Vec<&str> {
    let mut fields = Vec::new();
    let mut field_start = 0;
    let mut word_start = 0;
    let mut is_quoted = false;
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'\'' | b'"' => is_quoted = !is_quoted,
            b',' | b'=' => word_start = index + 1,
            b':' if !is_quoted
                && !text[word_start..index].starts_with("gres/")
                && text[index + 1..].starts_with(char::is_alphabetic) =>
            {
                fields.push(&text[field_start..index]);
                field_start = index + 1;
            }
            _ => {}
        }
    }
    fields.push(&text[field_start..]);
    fields
}

fn strip_quotes(text: &str) -> &str {
    text.trim_matches(['\'', '"'])
}

impl<'a> Statement<'a> {
    fn get_name(&self) -> &'a str {
        strip_quotes(self.fields[0])
    }

    /// The key, attribute and value of each option that is read.
    fn iter_options(&self) -> impl Iterator<Item = (&'a str, Attribute, &'a str)> {
        self.fields[1..].iter().filter_map(|field| {
            let (key, value) = field.split_once('=')?;
            Some((key, Attribute::from_name(key)?, strip_quotes(value)))
        })
    }
}

fn iter_statements<'a>(lines: &[Line<'a>]) -> impl Iterator<Item = Statement<'a>> {
    lines
        .iter()
        .filter_map(|line| split_statement(line.text.trim()))
}

pub(super) fn parse_dump(lines: &[Line]) -> Vec<AccountingRecord> {
    let mut records = Vec::new();
    let mut cluster = String::new();
    let mut parent = ROOT_ACCOUNT.to_owned();
    for statement in iter_statements(lines) {
        let name = statement.get_name().to_lowercase();
        let mut record = create_unset_record();
        match statement.subject {
            Attribute::ParentAccount => {
                parent = name;
                continue;
            }
            Attribute::Cluster => {
                cluster = name;
                ROOT_ACCOUNT.clone_into(&mut record.account);
            }
            Attribute::Account => {
                record.account = name;
                record.parent_account = Some(parent.clone());
            }
            Attribute::User => {
                record.user = name;
                record.account.clone_from(&parent);
            }
            _ => record.qos_name = name,
        }
        if record.qos_name.is_empty() {
            record.cluster.clone_from(&cluster);
        }
        for (_, attribute, value) in statement.iter_options() {
            set_attribute(&mut record, attribute, value, "");
        }
        records.push(record);
    }
    records
}

fn create_unset_record() -> AccountingRecord {
    let mut record = AccountingRecord {
        qos_names: Some(Vec::new()),
        default_qos: Some(String::new()),
        flags: Some(Vec::new()),
        priority: Some(0),
        ..AccountingRecord::default()
    };
    for kind in LimitKind::ALL {
        record.limits.mark_known(kind);
    }
    record
}

pub(super) fn rewrite_dump(lines: &[Line], rewrite_name: NameRewriter) -> Vec<String> {
    let mut rewritten = Vec::new();
    for statement in iter_statements(lines) {
        let name = (statement.subject).rewrite_value(statement.get_name(), rewrite_name);
        let mut text = format!("{} - '{name}'", statement.keyword);
        for (key, attribute, value) in statement.iter_options() {
            let value = attribute.rewrite_value(value, rewrite_name);
            text += &format!(":{key}='{value}'");
        }
        rewritten.push(text);
    }
    rewritten
}
