//! Finds the nearest request that starts now, with several edits if one is not enough.

use gresmap_analysis::Analysis;
use gresmap_slurm::request::{OptionName, RequestOption};
use gresmap_slurm::scheduler::JobOutcome;
use gresmap_slurm::{Request, Scheduler};
use itertools::Itertools;

use super::amount::Amount;
use super::candidates::{list_named_edits, list_type_removals};
use super::edit::{RequestEdit, find_option, find_options};
use super::search::Search;
use crate::bisection::find_largest;

/// The amounts that are reduced, those that are given back first in front.
const AMOUNT_OPTIONS: &[OptionName] = &[
    OptionName::Gpus,
    OptionName::Gres,
    OptionName::GpusPerNode,
    OptionName::GpusPerTask,
    OptionName::GpusPerSocket,
    OptionName::Nodes,
    OptionName::Ntasks,
    OptionName::NtasksPerNode,
    OptionName::NtasksPerGpu,
    OptionName::CpusPerTask,
    OptionName::CpusPerGpu,
    OptionName::Mem,
    OptionName::MemPerCpu,
    OptionName::MemPerGpu,
];
/// The options that are removed, those that are given back first in front.
const RESTRICTING_OPTIONS: &[OptionName] = &[
    OptionName::Constraint,
    OptionName::Nodelist,
    OptionName::Exclude,
    OptionName::GresFlags,
    OptionName::Contiguous,
    OptionName::Switches,
    OptionName::Mincpus,
    OptionName::Exclusive,
];

/// A request that the allocator starts now, in place of one that it does not.
#[derive(Clone, Debug)]
pub struct Correction {
    pub edits: Vec<RequestEdit>,
    pub request: Request,
    pub outcome: JobOutcome,
}

/// `outcome` is the prediction of `scheduler` for `request`, and has no allocation. A request
/// that the commands of its script do not match is returned only if there is no other.
pub fn find_correction(
    request: &Request,
    outcome: &JobOutcome,
    scheduler: &Scheduler,
    analysis: &Analysis,
) -> Option<Correction> {
    let mut search = Search::new(request.clone(), outcome, scheduler, analysis)?;
    let mut named_edits = list_named_edits(request, outcome, &analysis.cluster);
    // Only the right partition shows that the time is too long.
    if let Some(named_request) = apply_edits(request, &named_edits) {
        let named_outcome = search.predict_request(&named_request);
        named_edits.extend(list_named_edits(
            &named_request,
            &named_outcome,
            &analysis.cluster,
        ));
    }
    let correction = search_correction(&search, request, outcome, &named_edits);
    if correction.is_some() || !search.has_rejected_mismatch.get() {
        return correction;
    }
    search.allows_script_mismatch = true;
    search_correction(&search, request, outcome, &named_edits)
}

fn search_correction(
    search: &Search,
    request: &Request,
    outcome: &JobOutcome,
    named_edits: &[RequestEdit],
) -> Option<Correction> {
    // Removing an option would also cure a mistyped name, and would lose what was meant.
    let has_mistyped_name = (outcome.unknown_names.iter()).any(|name| name.nearest_name.is_some());
    let find_combination = || find_combination(search, request, named_edits);
    if has_mistyped_name && let Some(correction) = find_combination() {
        return Some(correction);
    }
    let Some(suggestion) = search.find_single_edit() else {
        return find_combination();
    };
    Some(Correction {
        edits: vec![suggestion.edit],
        request: suggestion.request,
        outcome: suggestion.outcome,
    })
}

/// Starts from the smallest request, and takes back as much of each edit as still runs.
fn find_combination(
    search: &Search,
    request: &Request,
    named_edits: &[RequestEdit],
) -> Option<Correction> {
    let named_request = apply_edits(request, named_edits)?;
    let try_edits = |edits: &[RequestEdit]| {
        let edited = apply_edits(&named_request, edits)?;
        let (outcome, _) = search.try_request(&edited)?;
        Some(Correction {
            edits: list_differences(request, &edited),
            request: edited,
            outcome,
        })
    };
    if let Some(correction) = try_edits(&[]) {
        return Some(correction);
    }
    let type_removals = list_type_removals(&named_request);
    let untyped_request = apply_edits(&named_request, &type_removals)?;
    // The type of GPU is given up only if no smaller request of that type runs.
    for (base_request, base_edits) in [
        (named_request.clone(), Vec::new()),
        (untyped_request, type_removals),
    ] {
        let try_edits = |edits: &[RequestEdit]| try_edits(&[&base_edits, edits].concat());
        let mut edits = list_minimizing_edits(&base_request);
        if try_edits(&edits).is_some() {
            restore_options(&mut edits, &|edits| try_edits(edits).is_some());
            return try_edits(&edits);
        }
    }
    None
}

fn list_minimizing_edits(request: &Request) -> Vec<RequestEdit> {
    let mut edits = Vec::new();
    for option in find_options(request, AMOUNT_OPTIONS) {
        match Amount::parse(&option.value) {
            // `--mem=0` requests all of a node's memory.
            Some(Amount { number: 0, .. }) => edits.push(RequestEdit::Remove(option)),
            Some(amount @ Amount { number: 2.., .. }) => {
                edits.push(replace_value(&option, amount.format_with_number(1)));
            }
            _ => {}
        }
    }
    edits.extend(find_options(request, RESTRICTING_OPTIONS).map(RequestEdit::Remove));
    edits
}

/// Drops each of `edits` without which the job still runs, and else raises its amount.
fn restore_options(edits: &mut Vec<RequestEdit>, runs: &dyn Fn(&[RequestEdit]) -> bool) {
    let mut index = 0;
    while index < edits.len() {
        let edit = edits.remove(index);
        if runs(edits) {
            continue;
        }
        edits.insert(index, edit.clone());
        if let RequestEdit::Replace { old, .. } = &edit
            && let Some(amount) = Amount::parse(&old.value)
        {
            let number = find_largest(amount.number - 1, |number| {
                let mut trial = edits.clone();
                trial[index] = replace_value(old, amount.format_with_number(number));
                runs(&trial)
            });
            edits[index] = replace_value(old, amount.format_with_number(number));
        }
        index += 1;
    }
}

/// One edit for each option of `original` that `edited` lacks or changes, and each that it adds.
fn list_differences(original: &Request, edited: &Request) -> Vec<RequestEdit> {
    let options = original.given_options.iter().chain(&edited.given_options);
    let compare_option = |name| match (find_option(original, name), find_option(edited, name)) {
        (Some(old), Some(new)) => (old != new).then_some(RequestEdit::Replace { old, new }),
        (Some(old), None) => Some(RequestEdit::Remove(old)),
        (None, new) => new.map(RequestEdit::Add),
    };
    options
        .map(|option| option.name)
        .unique()
        .filter_map(compare_option)
        .collect()
}

fn replace_value(option: &RequestOption, value: String) -> RequestEdit {
    RequestEdit::Replace {
        old: option.clone(),
        new: RequestOption::new(option.name, value),
    }
}

fn apply_edits(request: &Request, edits: &[RequestEdit]) -> Option<Request> {
    let mut edits = edits.iter();
    edits.try_fold(request.clone(), |request, edit| edit.apply_to(&request))
}
