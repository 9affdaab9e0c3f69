//! Who submits a request, and under which account, QOS and reservation.

use super::option_table::OptionName;
use super::program::Program;
use super::shell::quote_shell_word;

/// The superuser's name.
pub const ROOT_USER: &str = "root";

/// The parts of a request that decide what its job may use, as given.
#[derive(Clone, Debug, Default)]
pub(crate) struct AccessOptions {
    /// The user of a `sudo` prefix.
    pub sudo_user: Option<String>,
    /// `--uid`.
    pub uid: Option<String>,
    pub account: Option<String>,
    pub qos: Option<String>,
    pub reservation: Option<String>,
    /// The jobs that the request adds to the submitted ones, if that is not 1: the tasks of an array,
    /// or none for a component that has been counted.
    pub submitted_job_count: Option<u64>,
}

impl AccessOptions {
    /// Returns the field of the option `name`.
    pub(super) fn get_field_mut(&mut self, name: OptionName) -> Option<&mut Option<String>> {
        match name {
            OptionName::Uid => Some(&mut self.uid),
            OptionName::Account => Some(&mut self.account),
            OptionName::Qos => Some(&mut self.qos),
            OptionName::Reservation => Some(&mut self.reservation),
            _ => None,
        }
    }

    /// The user whom the job belongs to, if the request names one.
    pub fn job_user(&self) -> Option<&str> {
        let user = self.uid.as_deref().or(self.sudo_user.as_deref())?;
        Some(if user == "0" { ROOT_USER } else { user })
    }
}

/// Splits a leading `sudo [-u NAME]` from `words`. Returns the user, and the command that it runs.
pub(super) fn split_sudo_prefix(words: &[String]) -> (Option<String>, &[String]) {
    // The words before `sudo` are a shell prompt.
    let sudo_index = words
        .iter()
        .take_while(|word| !word.starts_with('-') && Program::from_path(word).is_none())
        .position(|word| word.rsplit('/').next() == Some("sudo"));
    let Some(sudo_index) = sudo_index else {
        return (None, words);
    };
    let mut user = ROOT_USER;
    let mut remaining_words = words[sudo_index + 1..].iter();
    while let Some(word) = remaining_words.as_slice().first()
        && word.starts_with('-')
    {
        remaining_words.next();
        let Some((letter, attached_value)) = find_valued_option(word) else {
            continue;
        };
        let value = match attached_value {
            "" => remaining_words.next().map_or("", String::as_str),
            value => value,
        };
        if letter == 'u' {
            user = value.trim_start_matches('#');
        }
    }
    (Some(user.to_owned()), remaining_words.as_slice())
}

pub(super) fn format_sudo_prefix(user: &str) -> String {
    format!("sudo -u {}", quote_shell_word(user))
}

/// Returns the letter of sudo's user or group option in `word`, and the text attached to it.
fn find_valued_option(word: &str) -> Option<(char, &str)> {
    let Some(long_option) = word.strip_prefix("--") else {
        let index = word.find(['u', 'g'])?;
        return Some((char::from(word.as_bytes()[index]), &word[index + 1..]));
    };
    match long_option.split_once('=').unwrap_or((long_option, "")) {
        ("user", value) => Some(('u', value)),
        ("group", value) => Some(('g', value)),
        _ => None,
    }
}
