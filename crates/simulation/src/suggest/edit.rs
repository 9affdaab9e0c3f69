//! Edits of the options of a request.

use gresmap_slurm::Request;
use gresmap_slurm::request::{OptionName, RequestOption};

/// A change to one option of a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RequestEdit {
    /// Adds an option that the request does not have.
    Add(RequestOption),
    /// Removes every occurrence of an option.
    Remove(RequestOption),
    /// Replaces every occurrence of either option name with `new`.
    Replace {
        old: RequestOption,
        new: RequestOption,
    },
    /// Adds an option to each `srun` line of a script.
    AddToSteps(RequestOption),
}

impl RequestEdit {
    /// Creates the edit that sets `option` in `request`, replacing its current value if it has one.
    pub(crate) fn set_option(request: &Request, option: RequestOption) -> Self {
        match find_option(request, option.name) {
            Some(old) => Self::Replace { old, new: option },
            None => Self::Add(option),
        }
    }

    /// Returns the edited copy of `request`, or `None` if Slurm would not parse it.
    pub(crate) fn apply_to(&self, request: &Request) -> Option<Request> {
        let mut options = request.given_options.clone();
        let mut step_options = Vec::new();
        match self {
            Self::Add(option) => options.push(option.clone()),
            Self::Remove(option) => options.retain(|given| given.name != option.name),
            Self::Replace { old, new } => {
                let is_replaced =
                    |given: &RequestOption| given.name == old.name || given.name == new.name;
                let index = options.iter().position(is_replaced)?;
                options.retain(|given| !is_replaced(given));
                options.insert(index, new.clone());
            }
            Self::AddToSteps(option) => step_options.push(option.clone()),
        }
        request.with_given_options(options, step_options).ok()
    }
}

/// Finds the last, and so the effective, occurrence of the option `name` in `request`.
pub(super) fn find_option(request: &Request, name: OptionName) -> Option<RequestOption> {
    let value = request.get_option(name)?;
    Some(RequestOption::new(name, value))
}

/// Finds those of `names` that `request` has, in the order of `names`.
pub(super) fn find_options(
    request: &Request,
    names: &[OptionName],
) -> impl Iterator<Item = RequestOption> {
    names.iter().filter_map(|&name| find_option(request, name))
}
