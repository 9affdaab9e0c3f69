//! Classifies a file by its name and its first bytes, and a directory by its name.

use gresmap_slurm::schema::ConfigKind;
use itertools::Itertools;

use crate::mig_plan::MIG_PLAN_FILE_NAME;
use crate::paste::MIG_CONFIGS_KEY;
use crate::paths::get_file_name;
use crate::set_aside::SetAsideReason;

/// The `.conf` files that live beside slurm.conf and have a grammar of their own.
const OTHER_PROGRAM_STEMS: &[&str] = &[
    "acct_gather",
    "burst_buffer",
    "cgroup_allowed_devices_file",
    "ext_sensors",
    "helpers",
    "job_container",
    "knl",
    "knl_cray",
    "knl_generic",
    "mpi",
    "nhc",
    "nonstop",
    "nss_slurm",
    "oci",
    "plugstack",
    "slurmrestd",
];
const KEY_EXTENSIONS: &[&str] = &["crt", "gpg", "jwks", "key", "keytab", "p12", "pem", "pub"];
const BINARY_EXTENSIONS: &[&str] = &[
    "bz2", "deb", "gif", "gz", "jpeg", "jpg", "pdf", "png", "rpm", "sif", "so", "tar", "tgz", "xz",
    "zip", "zst",
];
const BACKUP_WORDS: &[&str] = &[
    "backup", "backups", "bak", "bk", "bkp", "copy", "disabled", "dpkg", "old", "orig", "original",
    "prev", "previous", "rej", "rpmnew", "rpmorig", "rpmsave", "save", "saved", "swp", "tmp",
    "ucf",
];
const TEMPLATE_EXTENSIONS: &[&str] = &[
    "epp", "erb", "in", "j2", "jinja", "jinja2", "m4", "mustache", "template", "tftpl", "tmpl",
    "tpl",
];
const EXAMPLE_WORDS: &[&str] = &["dist", "example", "examples", "sample", "samples"];
/// Files about a repository, which are never a report of a fault.
const README_STEMS: &[&str] = &[
    "authors",
    "changelog",
    "contributing",
    "copying",
    "install",
    "license",
    "readme",
    "todo",
];
const DOCUMENTATION_EXTENSIONS: &[&str] =
    &["adoc", "htm", "html", "markdown", "md", "org", "rst", "tex"];
const CODE_EXTENSIONS: &[&str] = &[
    "bash", "c", "cpp", "css", "diff", "go", "h", "ini", "js", "json", "lock", "lua", "nix",
    "patch", "pl", "pp", "py", "rb", "rs", "sbatch", "service", "sh", "sls", "spec", "tf", "toml",
    "ts", "yaml", "yml",
];
const CODE_STEMS: &[&str] = &[
    "containerfile",
    "dockerfile",
    "jenkinsfile",
    "makefile",
    "vagrantfile",
];
const BACKUP_DIRECTORY_WORDS: &[&str] = &[
    "archive",
    "archived",
    "archives",
    "attic",
    "backup",
    "backups",
    "bak",
    "bkp",
    "copy",
    "old",
    "oldconf",
    "oldconfig",
    "oldconfigs",
    "oldslurm",
    "orig",
    "prev",
    "previous",
    "retired",
    "rpmsave",
    "save",
    "saved",
];
const MONTH_NAMES: &[&str] = &[
    "jan",
    "january",
    "feb",
    "february",
    "mar",
    "march",
    "apr",
    "april",
    "may",
    "jun",
    "june",
    "jul",
    "july",
    "aug",
    "august",
    "sep",
    "sept",
    "september",
    "oct",
    "october",
    "nov",
    "november",
    "dec",
    "december",
];
const EXAMPLE_DIRECTORY_NAMES: &[&str] = &[
    "example", "examples", "fixtures", "sample", "samples", "testdata",
];
/// The digit count of `20250131`.
const DATE_DIGIT_COUNT: usize = 8;
const YEAR_DIGIT_COUNT: usize = 4;
/// The number of leading bytes that are searched for a NUL.
const BINARY_PROBE_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileRole {
    /// It has the name under which Slurm reads it.
    Standard(ConfigKind),
    /// Another name with `.conf` in it: an included file, a draft, or one node's gres.conf.
    OtherConf,
    /// It is not live configuration, whatever its lines look like.
    Auxiliary(SetAsideReason),
    /// Only the content can tell.
    #[default]
    Unknown,
}

impl FileRole {
    pub fn from_path(path: &str) -> Self {
        if let Some(kind) = detect_config_kind(path) {
            return Self::Standard(kind);
        }
        let name = get_file_name(path).to_ascii_lowercase();
        match detect_auxiliary_name(&name) {
            _ if name == MIG_PLAN_FILE_NAME => Self::Unknown,
            Some(reason) => Self::Auxiliary(reason),
            None if has_conf_extension(&name) => Self::OtherConf,
            None => Self::Unknown,
        }
    }

    /// Refines [`Self::from_path`] with `text`, which may be only the start of the file. A standard
    /// name is final, because Slurm reads such a file whatever it holds.
    pub fn from_file(path: &str, text: &str) -> Self {
        let role = Self::from_path(path);
        if (path.ends_with(".yaml") || path.ends_with(".yml"))
            && text.contains(MIG_CONFIGS_KEY)
            && role == Self::Auxiliary(SetAsideReason::Code)
        {
            return Self::Unknown;
        }
        if !matches!(role, Self::OtherConf | Self::Unknown) {
            return role;
        }
        if text.bytes().take(BINARY_PROBE_BYTES).any(|byte| byte == 0) {
            Self::Auxiliary(SetAsideReason::Binary)
        } else if text.starts_with("-----BEGIN ") {
            Self::Auxiliary(SetAsideReason::Key)
        } else if text.starts_with("#!/") {
            Self::Auxiliary(SetAsideReason::Code)
        } else if role == Self::OtherConf && has_template_syntax(text) {
            Self::Auxiliary(SetAsideReason::Template)
        } else {
            role
        }
    }

    pub fn is_standard(self) -> bool {
        matches!(self, Self::Standard(_))
    }

    /// The reason, if only an `Include` can make such a file part of the input.
    pub fn get_unconditional_reason(self) -> Option<SetAsideReason> {
        use SetAsideReason::{Binary, Key, OtherProgram};
        match self {
            Self::Auxiliary(reason @ (OtherProgram | Key | Binary)) => Some(reason),
            _ => None,
        }
    }
}

/// Returns the configuration file whose standard name is the last component of `path`.
///
/// Slurm parses all of such a file as that type, so a line meant for another file is an error.
pub fn detect_config_kind(path: &str) -> Option<ConfigKind> {
    let file_name = get_file_name(path);
    ConfigKind::ALL
        .into_iter()
        .find(|config_kind| config_kind.file_name() == file_name)
}

/// Like [`detect_config_kind`], for derived names too, such as `gres.conf.new` or `gres-a.conf`.
pub fn detect_derived_config_kind(path: &str) -> Option<ConfigKind> {
    let name = get_file_name(path).to_ascii_lowercase();
    if name == ConfigKind::TopologyYaml.file_name() {
        return Some(ConfigKind::TopologyYaml);
    }
    if !has_conf_extension(&name) {
        return None;
    }
    split_words(&name)
        .rev()
        .find_map(|word| detect_config_kind(&format!("{word}.conf")))
}

/// Whether `word` of a path can decide the role of a file or a directory. It is in lower case.
pub fn is_role_word(word: &str) -> bool {
    let lists: [&[&str]; _] = [
        OTHER_PROGRAM_STEMS,
        KEY_EXTENSIONS,
        BINARY_EXTENSIONS,
        BACKUP_WORDS,
        TEMPLATE_EXTENSIONS,
        EXAMPLE_WORDS,
        README_STEMS,
        DOCUMENTATION_EXTENSIONS,
        CODE_EXTENSIONS,
        CODE_STEMS,
        BACKUP_DIRECTORY_WORDS,
        EXAMPLE_DIRECTORY_NAMES,
        MONTH_NAMES,
        &[
            "slurmdbd",
            "notes",
            "templates",
            "doc",
            "docs",
            "documentation",
        ],
    ];
    let stem = word.trim_end_matches(char::is_numeric);
    lists
        .into_iter()
        .flatten()
        .flat_map(|item| split_words(item))
        .any(|listed| listed == word || (listed == stem && BACKUP_WORDS.contains(&stem)))
}

/// `name` is in lower case.
fn detect_auxiliary_name(name: &str) -> Option<SetAsideReason> {
    let stem = name.split('.').next().unwrap_or_default();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_conf = has_conf_extension(name);
    let mentions_conf = split_words(name).any(|word| word == "conf");
    let has_marker =
        |list: &[&str]| list.contains(&extension) || (mentions_conf && has_listed_word(list, name));
    let reason = if is_conf && (name.contains("slurmdbd") || OTHER_PROGRAM_STEMS.contains(&stem)) {
        SetAsideReason::OtherProgram
    } else if KEY_EXTENSIONS.contains(&extension) {
        SetAsideReason::Key
    } else if BINARY_EXTENSIONS.contains(&extension) {
        SetAsideReason::Binary
    } else if TEMPLATE_EXTENSIONS.contains(&extension) {
        SetAsideReason::Template
    } else if name.ends_with(['~', '#']) || has_marker(BACKUP_WORDS) || is_numbered_copy(name) {
        SetAsideReason::Backup
    } else if has_marker(EXAMPLE_WORDS) {
        SetAsideReason::Example
    } else if DOCUMENTATION_EXTENSIONS.contains(&extension)
        || (!is_conf && (is_readme(name) || stem == "notes"))
    {
        SetAsideReason::Documentation
    } else if CODE_EXTENSIONS.contains(&extension) || CODE_STEMS.contains(&stem) {
        SetAsideReason::Code
    } else {
        return None;
    };
    Some(reason)
}

/// Whether `name` has `.conf` as a whole word, at its end or before a suffix.
pub(crate) fn has_conf_extension(name: &str) -> bool {
    name.split_once(".conf")
        .is_some_and(|(_, suffix)| !suffix.starts_with(char::is_alphabetic))
}

/// Whether `name` is like `slurm.conf.1`, `slurm.conf-2025-01-31` or `slurm-20250131.conf`.
fn is_numbered_copy(name: &str) -> bool {
    let Some((_, suffix)) = name.split_once(".conf") else {
        return false;
    };
    let is_number = suffix.contains(char::is_numeric) && !suffix.contains(char::is_alphabetic);
    is_number || has_date(name)
}

/// Whether `name` has a date such as `20250131`, `2025-01`, `31.01.2025` or `Jan2025`.
pub(crate) fn has_date(name: &str) -> bool {
    if !name.contains("20") {
        return false;
    }
    let name = name.to_ascii_lowercase();
    let is_year = |word: &str| {
        word.len() == YEAR_DIGIT_COUNT && word.starts_with("20") && word.parse::<u16>().is_ok()
    };
    let is_month = |word: &str| {
        MONTH_NAMES.contains(&word) || (word.len() == 2 && matches!(word.parse(), Ok(1..=31)))
    };
    let is_date = |(first, second): (&str, &str)| {
        (is_year(first) && is_month(second)) || (is_month(first) && is_year(second))
    };
    let joins_month_and_year = |word: &str| {
        let offsets = [
            YEAR_DIGIT_COUNT,
            word.len().saturating_sub(YEAR_DIGIT_COUNT),
        ];
        let mut halves = offsets
            .into_iter()
            .filter_map(|offset| word.split_at_checked(offset));
        halves.any(is_date)
    };
    has_full_date(&name)
        || split_words(&name).tuple_windows().any(is_date)
        || split_words(&name).any(joins_month_and_year)
}

/// Whether `name` has a word that starts with a year, followed by a month and a day.
fn has_full_date(name: &str) -> bool {
    name.match_indices("20").any(|(offset, _)| {
        let digits = name[offset..]
            .bytes()
            .take_while(|byte| byte.is_ascii_digit() || b"-_.".contains(byte))
            .filter(u8::is_ascii_digit);
        !name[..offset].ends_with(char::is_alphanumeric)
            && digits.take(DATE_DIGIT_COUNT).count() == DATE_DIGIT_COUNT
    })
}

pub(crate) fn is_readme(path: &str) -> bool {
    let name = get_file_name(path).to_ascii_lowercase();
    split_words(&name)
        .next()
        .is_some_and(|word| README_STEMS.contains(&word))
}

/// Why the configuration in a directory called `name` is not live. `None` if it may be.
pub(crate) fn classify_directory(name: &str) -> Option<SetAsideReason> {
    let name = name.to_ascii_lowercase();
    if has_listed_word(BACKUP_DIRECTORY_WORDS, &name) || has_date(&name) {
        Some(SetAsideReason::Backup)
    } else if EXAMPLE_DIRECTORY_NAMES.contains(&name.as_str()) {
        Some(SetAsideReason::Example)
    } else if ["template", "templates"].contains(&name.as_str()) {
        Some(SetAsideReason::Template)
    } else if ["doc", "docs", "documentation"].contains(&name.as_str()) {
        Some(SetAsideReason::Documentation)
    } else {
        None
    }
}

/// Whether `text` has a Jinja, Go or ERB tag outside its comments.
pub(crate) fn has_template_syntax(text: &str) -> bool {
    (text.contains('{') || text.contains("<%")) && text.lines().any(has_template_tag)
}

/// Like [`has_template_syntax`], for one `line`.
pub(crate) fn has_template_tag(line: &str) -> bool {
    const TAGS: [&str; 4] = ["{{", "{%", "{#", "<%"];
    if !line.contains('{') && !line.contains('<') {
        return false;
    }
    let code = line.split_inclusive('#').next().unwrap_or_default();
    TAGS.iter().any(|tag| code.contains(tag))
}

/// Splits `name` at each character that is neither a letter nor a digit.
pub fn split_words(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(|character: char| !character.is_alphanumeric())
}

/// A word may end in a number, as `bak2` does.
fn has_listed_word(list: &[&str], name: &str) -> bool {
    split_words(name).any(|word| list.contains(&word.trim_end_matches(char::is_numeric)))
}
