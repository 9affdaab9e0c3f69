//! Explains each kind of log message with the findings about the files and the hardware.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gresmap_base::{Finding, Rule, Severity, format_count};
use gresmap_input::logs::patterns::{LogPattern, RELOAD_STEP};
use gresmap_input::logs::rules::{
    LOGGED_CORES_REFUSED, LOGGED_COUNT_CHANGED, LOGGED_NODE_DIFFERS, LOGGED_REQUEST_INVALID,
    LOGGED_REQUEST_UNFIT, LOGGED_STEP_SHORT, LOGGED_UNDERFLOW,
};
use gresmap_input::logs::summary::PatternMatches;
use gresmap_slurm::request::quote_shell_word;
use gresmap_slurm::scheduler::JobStatus;
use gresmap_slurm::{NodeId, Scheduler, hostlist};
use rustc_hash::FxHashSet;

use super::log_evidence::{
    Diagnosis, diagnose_one_core_sockets, diagnose_reported_values, format_reload_step,
};
use crate::model::{Analysis, NodeSource};

/// The nodes that the messages of one pattern name.
struct LoggedNodes {
    /// `None` if no message names a node.
    hostlist: Option<String>,
    /// Those that the cluster defines.
    defined: FxHashSet<NodeId>,
    /// Host lists, each with the message count of every node in it, the highest count first.
    message_counts: Vec<(String, usize)>,
}

/// `findings` has those about the files and the hardware.
pub(super) fn diagnose_log(analysis: &Analysis, findings: &[Finding]) -> Vec<Finding> {
    let mut all_matches = analysis.log_summary.pattern_matches.clone();
    merge_underflows(&mut all_matches);
    all_matches
        .iter()
        .filter(|matches| !matches.counts_by_hostlist.is_empty())
        .map(|matches| diagnose_matches(matches, analysis, findings))
        .collect()
}

/// On a node whose GRES count changed, underflows are a consequence, and are counted with it.
fn merge_underflows(all_matches: &mut [PatternMatches]) {
    let find_index = |rule: Rule| {
        all_matches
            .iter()
            .position(|matches| matches.pattern().rule == rule)
    };
    let (Some(changed_index), Some(underflow_index)) = (
        find_index(LOGGED_COUNT_CHANGED),
        find_index(LOGGED_UNDERFLOW),
    ) else {
        return;
    };
    for (hostlist, count) in std::mem::take(&mut all_matches[underflow_index].counts_by_hostlist) {
        match all_matches[changed_index]
            .counts_by_hostlist
            .get_mut(&hostlist)
        {
            Some(changed_count) => *changed_count += count,
            None => {
                all_matches[underflow_index]
                    .counts_by_hostlist
                    .insert(hostlist, count);
            }
        }
    }
}

fn diagnose_matches(
    matches: &PatternMatches,
    analysis: &Analysis,
    findings: &[Finding],
) -> Finding {
    let pattern = matches.pattern();
    let nodes = LoggedNodes::new(matches, analysis);
    let message_count: usize = matches.counts_by_hostlist.values().sum();
    let mut finding = pattern
        .rule
        .create_finding(format!(
            "{}: {}",
            format_count(message_count, "message"),
            pattern.explanation
        ))
        .with_span(matches.span)
        .with_slurm_message(&matches.sample_message);
    let target = nodes
        .hostlist
        .as_deref()
        .map_or_else(|| "NODE".to_owned(), quote_shell_word);
    finding.steps = pattern
        .steps
        .iter()
        .map(|&step| match step {
            RELOAD_STEP => format_reload_step(analysis.cluster.release),
            _ => step.replace("NODES", &target),
        })
        .collect();

    if let Some(cause) = find_cause(pattern, &nodes, findings, analysis) {
        finding.message += &format!(" The cause here: {}", cause.message);
        finding.related.extend(cause.spans());
        finding.steps.retain(|step| step.contains("RESUME"));
        let step = format!(
            "Fix that (`{}`). {}",
            cause.rule,
            format_reload_step(analysis.cluster.release)
        );
        finding.steps.insert(0, step);
    } else if pattern.rule == LOGGED_REQUEST_INVALID
        && let Some(diagnosis) = diagnose_request(matches, analysis)
    {
        finding.message += &diagnosis.conclusion;
        finding.steps = vec![diagnosis.next_step];
    } else if pattern.rule == LOGGED_NODE_DIFFERS
        && let Some(diagnosis) = diagnose_reported_values(analysis)
    {
        finding.message += &diagnosis.conclusion;
        finding.steps[0] = diagnosis.next_step;
    } else if pattern.rule == LOGGED_CORES_REFUSED
        && let Some(diagnosis) = diagnose_one_core_sockets(&nodes.defined, analysis)
    {
        finding.message += &diagnosis.conclusion;
        finding.steps.retain(|step| step.contains("RESUME"));
        finding.steps.insert(0, diagnosis.next_step);
    } else if !pattern.cause_rules.is_empty() {
        finding.message += describe_missing_cause(pattern, &nodes, analysis);
    }
    finding.nodes = nodes.hostlist;
    finding.seen = nodes.message_counts;
    finding
}

impl LoggedNodes {
    fn new(matches: &PatternMatches, analysis: &Analysis) -> Self {
        let mut names: Vec<&String> = matches
            .counts_by_hostlist
            .keys()
            .filter(|name| !name.is_empty())
            .collect();
        names.sort_by(|left, right| hostlist::compare_natural(left, right));
        let mut names_by_count: BTreeMap<Reverse<usize>, Vec<&String>> = BTreeMap::new();
        for &name in &names {
            names_by_count
                .entry(Reverse(matches.counts_by_hostlist[name]))
                .or_default()
                .push(name);
        }
        let all_names = hostlist::compress(&names);
        Self {
            defined: analysis
                .cluster
                .slurm_conf
                .resolve_hostlist(&all_names)
                .collect(),
            hostlist: (!names.is_empty()).then_some(all_names),
            message_counts: names_by_count
                .into_iter()
                .map(|(Reverse(count), names)| (hostlist::compress(names), count))
                .collect(),
        }
    }
}

/// The first error or warning that can cause the messages on `nodes`.
fn find_cause<'a>(
    pattern: &LogPattern,
    nodes: &LoggedNodes,
    findings: &'a [Finding],
    analysis: &Analysis,
) -> Option<&'a Finding> {
    let affects_nodes = |finding: &Finding| {
        let Some(hostlist) = &finding.nodes else {
            return true;
        };
        let mut affected = analysis.cluster.slurm_conf.resolve_hostlist(hostlist);
        nodes.defined.is_empty() || affected.any(|node| nodes.defined.contains(&node))
    };
    findings.iter().find(|finding| {
        finding.severity != Severity::Advice
            && pattern.cause_rules.contains(&finding.rule)
            && affects_nodes(finding)
    })
}

/// Returns a sentence with a leading space.
fn describe_missing_cause(
    pattern: &LogPattern,
    nodes: &LoggedNodes,
    analysis: &Analysis,
) -> &'static str {
    let has_files = analysis.node_source == NodeSource::SlurmConf
        && analysis.has_gres_conf
        && (nodes.hostlist.is_none() || !nodes.defined.is_empty());
    let has_hardware = |&node: &NodeId| analysis.cluster.node(node).class.machine_index.is_some();
    if !has_files {
        " Paste slurm.conf and gres.conf too, to see whether they cause it."
    } else if [
        LOGGED_STEP_SHORT,
        LOGGED_REQUEST_INVALID,
        LOGGED_REQUEST_UNFIT,
    ]
    .contains(&pattern.rule)
    {
        " These files show no fault that causes it, so check the request."
    } else if nodes.defined.iter().any(has_hardware) {
        " These files agree with each other and with the hardware, so the cause lies elsewhere: \
         slurmd is not using them, or the message is older than they are."
    } else {
        " These files agree with each other, so the cause lies in the hardware, \
         or slurmd is not using them, or the message is older than they are."
    }
}

/// The GRES in slurmctld's message about an invalid job specification.
fn parse_requested_gres(matches: &PatternMatches) -> Option<&str> {
    let message = &matches.sample_message[matches.phrase_offset..];
    let (_, rest) = message.split_once(" job specification ")?;
    let specification = rest.split(' ').next()?;
    Some(
        specification
            .trim_start_matches("gres:")
            .trim_start_matches("gres/"),
    )
}

/// Submits the logged request to the cluster.
fn diagnose_request(matches: &PatternMatches, analysis: &Analysis) -> Option<Diagnosis> {
    let gres = parse_requested_gres(matches)?;
    let request = format!("--gres={}", quote_shell_word(gres));
    let mut conclusion = String::new();
    if analysis.has_node_definitions() {
        if let JobStatus::Rejected(_) = Scheduler::idle(&analysis.cluster).predict(&request).status
        {
            return Some(Diagnosis {
                conclusion: format!(" These files refuse `{request}` too."),
                next_step: format!(
                    "Type `{request}` into the what-if, to see why and what would run."
                ),
            });
        }
        let release = analysis.cluster.release;
        conclusion =
            format!(" The configuration is sound: Slurm {release} accepts `{request}` on it.");
    }

    let [_, gres_type, _] = gres.split(':').collect::<Vec<_>>()[..] else {
        return None;
    };
    if !gres_type.starts_with(|character: char| character.is_ascii_digit()) {
        return None;
    }
    conclusion += &format!(
        " Before 19.05, a request's type that starts with a digit, as `{gres_type}` does, \
         was read as a count."
    );
    let next_step = "Upgrade to 19.05 or later, \
                     or rename the type in both files so that it starts with a letter.";
    Some(Diagnosis {
        conclusion,
        next_step: next_step.to_owned(),
    })
}
