//! The options of each component of a job or step, from its directives and its command line.

use super::error::SubmitError;
use super::option_spec::Dialect;
use super::option_table::OptionName;
use super::option_variables::{MergedOptions, has_option, merge_options};
use super::options::{RequestOption, parse_arguments};
use super::program::starts_with_dash;

/// Slurm's limit on the components of a heterogeneous job.
pub(super) const MAX_COMPONENTS: usize = 128;

/// The options that a component takes over from the one before it.
const PROPAGATED_OPTIONS: [OptionName; 12] = [
    OptionName::Account,
    OptionName::Exact,
    OptionName::Exclude,
    OptionName::Hint,
    OptionName::Mem,
    OptionName::Overlap,
    OptionName::Prefer,
    OptionName::Qos,
    OptionName::Reservation,
    OptionName::Time,
    OptionName::TimeMin,
    OptionName::Uid,
];

#[derive(Clone, Default)]
pub(super) struct Component {
    pub directives: Vec<RequestOption>,
    pub command_line: Vec<RequestOption>,
    /// The program or script, and its arguments.
    pub operands: Vec<String>,
}

/// Parses `arguments`, in which `:` separates components, and the words of each component's
/// `directives`. The result is not empty.
pub(super) fn parse_components(
    arguments: &[String],
    directives: &[Vec<String>],
    dialect: Dialect,
) -> Result<Vec<Component>, SubmitError> {
    let mut components = Vec::new();
    for words in arguments.split(|word| word == ":") {
        let parsed = parse_arguments(words, dialect)?;
        if let Some(word) = parsed.operands.first()
            && starts_with_dash(word)
            && !word.starts_with('-')
        {
            return Err(SubmitError::TypographicDash(word.clone()));
        }
        let operands = parsed.operands.iter().skip_while(|word| *word == "--");
        components.push(Component {
            directives: Vec::new(),
            command_line: parsed.options,
            operands: operands.cloned().collect(),
        });
    }
    // The last part of the command line also applies to the script's further components.
    let last_component = components.last().cloned().unwrap_or_default();
    components.resize(components.len().max(directives.len()), last_component);
    if components.len() > MAX_COMPONENTS {
        return Err(SubmitError::TooManyComponents {
            max_count: MAX_COMPONENTS,
        });
    }
    for (component, words) in components.iter_mut().zip(directives) {
        let parsed = parse_arguments(words, dialect)?;
        if let Some(word) = parsed.operands.first() {
            return Err(SubmitError::InvalidDirective(word.clone()));
        }
        component.directives = parsed.options;
    }
    Ok(components)
}

impl Component {
    /// Returns the options that are in effect in `environment`. `previous_options` are those of the
    /// preceding component.
    pub fn merge_options(
        &self,
        previous_options: &[RequestOption],
        environment: &[(String, String)],
        dialect: Dialect,
    ) -> Result<MergedOptions, SubmitError> {
        let mut directives = previous_options.to_vec();
        directives.retain(|option| {
            PROPAGATED_OPTIONS.contains(&option.name) && !has_option(&self.directives, option.name)
        });
        directives.extend_from_slice(&self.directives);
        merge_options(&directives, environment, &self.command_line, dialect)
    }

    /// Whether the program is a variable whose name suggests that it holds options.
    pub fn has_unknown_options(&self) -> bool {
        self.operands.first().is_some_and(|word| {
            let name = word.to_ascii_uppercase();
            name.starts_with('$')
                && !name.contains('/')
                && ["OPT", "ARG", "FLAG", "PARAM"]
                    .iter()
                    .any(|part| name.contains(part))
        })
    }
}
