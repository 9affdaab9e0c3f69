//! The keys and values that can be typed at a position in a configuration file.

use super::keywords::KeywordSet;
use super::kind::ConfigKind;
use super::spec::KeySpec;
use super::table::KeyTable;
use super::value_type::ValueType;
use super::word::Word;
use crate::Release;
use crate::syntax::{has_line_continuation, parse_keys, strip_comment_and_continuation};

#[derive(Clone, Debug, PartialEq)]
pub struct Completion {
    /// It replaces the word before the cursor. A key ends with its `=`.
    pub text: String,
    /// Empty for a value.
    pub documentation: &'static str,
}

/// The position of the cursor in its statement.
struct Cursor<'a> {
    /// The keys of the complete pairs before the cursor.
    previous_keys: Vec<&'a str>,
    /// The key whose value the cursor is in.
    current_key: Option<&'a str>,
}

/// Lists what `release` accepts at the end of `text`, which is a file of `kind` up to the cursor.
/// The list is not filtered by the word that is being typed.
pub fn list_completions(kind: ConfigKind, text: &str, release: Release) -> Vec<Completion> {
    let Some(cursor) = locate_cursor(text) else {
        return Vec::new();
    };
    let tables = list_tables(kind, cursor.previous_keys.first().copied());
    let starts_gres_line = kind == ConfigKind::Gres && cursor.previous_keys.is_empty();
    let node_name_spec = KeyTable::Record
        .find_spec("NodeName")
        .filter(|_| starts_gres_line);
    let mut specs = tables
        .iter()
        .flat_map(|table| table.list_specs())
        .chain(node_name_spec)
        .filter(|spec| spec.releases.contains(release));
    if let Some(key) = cursor.current_key {
        let spec = specs.find(|spec| spec.has_name(key));
        return spec.map_or_else(Vec::new, |spec| list_values(spec, release));
    }
    specs
        .filter(|spec| !cursor.previous_keys.iter().any(|key| spec.has_name(key)))
        .map(|spec| Completion {
            text: format!("{}=", spec.name),
            documentation: spec.documentation,
        })
        .collect()
}

/// Returns `None` if the end of `text` is in a comment.
fn locate_cursor(text: &str) -> Option<Cursor<'_>> {
    let mut lines = text.rsplit('\n');
    let line = lines.next()?;
    if line.contains('#') {
        return None;
    }
    let word = line.rsplit(char::is_whitespace).next()?;
    let mut previous_keys = parse_keys(&line[..line.len() - word.len()]);
    for previous_line in lines.take_while(|line| has_line_continuation(line.trim_end())) {
        let (code, _) = strip_comment_and_continuation(previous_line.trim_end());
        previous_keys.splice(0..0, parse_keys(code));
    }
    Some(Cursor {
        previous_keys,
        current_key: word.split_once('=').map(|(key, _)| key),
    })
}

/// `record_key` is the first key of the statement, unless the cursor is in that pair.
fn list_tables(kind: ConfigKind, record_key: Option<&str>) -> &'static [KeyTable] {
    let record_key = record_key.map(str::to_ascii_lowercase);
    match (kind, record_key.as_deref()) {
        (ConfigKind::Slurm, None) => &[KeyTable::Record, KeyTable::Setting],
        (ConfigKind::Slurm, Some("nodename")) => &[KeyTable::Node],
        (ConfigKind::Slurm, Some("partitionname")) => &[KeyTable::Partition],
        (ConfigKind::Slurm, Some("nodeset")) => &[KeyTable::NodeSet],
        (ConfigKind::Slurm, Some("downnodes")) => &[KeyTable::DownNodes],
        (ConfigKind::Slurm, Some(_)) => &[KeyTable::Setting],
        (ConfigKind::Gres, _) => &[KeyTable::Gres],
        (ConfigKind::Cgroup, _) => &[KeyTable::Cgroup],
        (ConfigKind::Topology, None) => &[KeyTable::Topology],
        (ConfigKind::Topology, Some("switchname")) => &[KeyTable::Switch],
        (ConfigKind::Topology, Some(_)) => &[KeyTable::NodeGroup],
        (ConfigKind::TopologyYaml, _) => &[],
    }
}

fn list_values(spec: &KeySpec, release: Release) -> Vec<Completion> {
    let list_words = |words: &'static [Word]| {
        let available_words = words
            .iter()
            .filter(move |word| word.releases.contains(release));
        available_words.map(|word| word.text)
    };
    let values: Vec<String> = match spec.get_value_type(release) {
        ValueType::Boolean => vec!["yes".to_owned(), "no".to_owned()],
        ValueType::Keywords(KeywordSet { words, .. }) => {
            list_words(words).map(str::to_owned).collect()
        }
        ValueType::Plugins(plugins) => list_words(plugins.words)
            .map(|name| format!("{}/{name}", plugins.plugin_type))
            .collect(),
        // Its type is text, since `config` validates it and offers fixes.
        _ if spec.has_name("SelectType") => list_select_plugins(release),
        _ => Vec::new(),
    };
    let create_completion = |text| Completion {
        text,
        documentation: "",
    };
    values.into_iter().map(create_completion).collect()
}

fn list_select_plugins(release: Release) -> Vec<String> {
    let mut plugins = vec!["select/cons_tres".to_owned(), "select/linear".to_owned()];
    if release.features().has_cons_res {
        plugins.push("select/cons_res".to_owned());
    }
    plugins
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offers(kind: ConfigKind, text: &str, release: Release, expected: &str) -> bool {
        let completions = list_completions(kind, text, release);
        completions.iter().any(|item| item.text == expected)
    }

    #[test]
    fn keys_follow_the_record_across_continued_lines() {
        let offers_key = |text, key| offers(ConfigKind::Slurm, text, Release::default(), key);
        assert!(offers_key("GresTypes=gpu\nSel", "SelectType="));
        assert!(offers_key("NodeName=n1 CPUs=4 \\\r\n  Re", "RealMemory="));
        assert!(!offers_key("NodeName=n1 CPUs=4 \\\n  ", "CPUs="));
        assert!(!offers_key("NodeName=n1 ", "SelectType="));
        assert!(!offers_key("# Sel", "SelectType="));
    }

    #[test]
    fn values_follow_the_release() {
        let offers_value = |release| {
            offers(
                ConfigKind::Slurm,
                "SelectTypeParameters=CR_Core,oth",
                release,
                "other_cons_res",
            )
        };
        assert!(offers_value("22.05".parse().unwrap()));
        assert!(!offers_value(Release::default()));
    }

    #[test]
    fn select_plugins_follow_the_release() {
        let offers_plugin =
            |release, plugin| offers(ConfigKind::Slurm, "SelectType=", release, plugin);
        assert!(offers_plugin(Release::default(), "select/cons_tres"));
        assert!(!offers_plugin(Release::default(), "select/cons_res"));
        assert!(offers_plugin(Release::V23_02, "select/cons_res"));
    }

    #[test]
    fn gres_conf_has_its_own_keys() {
        assert!(offers(
            ConfigKind::Gres,
            "Name=gpu ",
            Release::default(),
            "File="
        ));
        assert!(offers(
            ConfigKind::Gres,
            "",
            Release::default(),
            "NodeName="
        ));
    }
}
