//! Formats the results of a document, and compares them with those of its bundle.

use gresmap::bundle::{BundleOptions, BundleScope, build_bundle, format_preview};
use gresmap::document::Document;
use gresmap::timeline::{self, Event};
use gresmap::{
    Analysis, Finding, JobOutcome, Release, Session, Settings, Timeline, diff, link, report,
};
use gresmap_slurm::hostlist;
use itertools::Itertools;

/// The rules whose messages quote text that a bundle replaces.
const QUOTING_RULES: [&str; 5] = [
    "include-not-given",
    "include-cycle",
    "unused-allow",
    "several-clusters",
    "gres-conf-unassigned",
];

/// Which results are compared.
#[derive(Clone, Copy)]
struct ResultFormatter(BundleOptions);

/// Returns the bundle of `document`, as the recipient of a link decodes it.
pub fn share_document(document: &Document, scope: BundleScope, renames_hosts: bool) -> Document {
    let options = BundleOptions {
        scope,
        renames_hosts,
    };
    let bundle = build_bundle(document, &Session::default(), options);
    assert_eq!(link::decode(&link::encode(&bundle)).as_ref(), Ok(&bundle));
    bundle
}

/// Describes the first difference between the results of `document` and of one of its bundles.
pub fn find_difference(document: &Document) -> Option<String> {
    for (scope, renames_hosts) in [
        (BundleScope::Everything, false),
        (BundleScope::Everything, true),
        (BundleScope::Cluster, false),
    ] {
        let formatter = ResultFormatter(BundleOptions {
            scope,
            renames_hosts,
        });
        let bundle = share_document(document, scope, renames_hosts);
        let expected = formatter.format_document(document);
        let actual = formatter.format_document(&bundle);
        if expected != actual {
            let hunks = diff::between(&expected, &actual);
            let preview = format_preview(&bundle);
            return Some(format!("{:?}\n{hunks}\n{preview}", formatter.0));
        }
    }
    None
}

#[track_caller]
pub fn assert_same_results(document: &Document) {
    if let Some(difference) = find_difference(document) {
        panic!("{difference}");
    }
}

pub fn analyze_document(document: &Document) -> Analysis {
    Session::default().update(&document.sources, &document.settings())
}

impl ResultFormatter {
    fn format_document(self, document: &Document) -> String {
        let mut session = Session::default();
        let settings = document.settings();
        let analysis = session.update(&document.sources, &settings);
        let mut lines = self.format_cluster(&analysis);
        let mut timeline = Timeline::from_analysis(&analysis);
        if timeline::check_schedulable(&analysis).is_ok() {
            for command in timeline::split_commands(&document.timeline) {
                lines.push(match timeline.run_command(command, &analysis.cluster) {
                    Event::Submitted(outcome) => self.format_outcome(&outcome),
                    Event::Applied(effect) => format!("{effect:?}"),
                    Event::InvalidCommand(error) => format!("{:?}", std::mem::discriminant(&error)),
                });
            }
            for request in &document.requests {
                let outcome = timeline.scheduler(&analysis.cluster).predict(request);
                lines.push(self.format_outcome(&outcome));
            }
        }
        if self.0.scope == BundleScope::Cluster {
            return lines.join("\n");
        }

        let findings = analysis
            .findings
            .iter()
            .chain(&analysis.suppressed_findings);
        lines.extend(
            findings
                .map(|finding| self.format_finding(finding, &analysis))
                .sorted(),
        );
        let mut analyze_variant = |sources, release: Release| {
            let release = Some(release);
            session.update(
                sources,
                &Settings {
                    release,
                    ..settings.clone()
                },
            )
        };
        if let Ok(release) = document.upgrade_to.parse() {
            let upgraded = analyze_variant(&document.sources, release);
            lines.push(self.format_comparison(&analysis, &upgraded));
        }
        if !document.before.is_empty() {
            let baseline = analyze_variant(&document.before, analysis.cluster.release);
            lines.push(self.format_comparison(&baseline, &analysis));
        }
        lines.join("\n")
    }

    fn format_cluster(self, analysis: &Analysis) -> Vec<String> {
        let check = report::build_check(analysis);
        let mut lines = vec![format!("{} {}", check.release, check.controller)];
        for (name, mut node) in check.nodes {
            // A bundle redacts the reason that scontrol shows, so only the predicted one is equal.
            let node_id = analysis.cluster.slurm_conf.node_index(name).unwrap();
            node.reason = analysis.cluster.format_node_reason(node_id);
            if self.0.renames_hosts {
                node.reason = node.reason.map(|reason| reason.replace(name, ""));
                node.partitions.fill("");
            }
            lines.push(format!("{node:?}"));
        }
        lines.dedup();
        for profile in analysis.profiles.iter() {
            let mut machine = (*profile.machine).clone();
            // A bundle must not have UUIDs.
            for domain in machine.nvlink_domains.iter_mut().flatten() {
                domain.cluster_uuid = 1;
            }
            for gpu in &mut machine.gpus {
                gpu.uuid = None;
                for device in &mut gpu.mig_devices {
                    device.uuid = None;
                }
            }
            lines.push(format_nodes(&profile.matched_hostlist, analysis));
            lines.extend(
                format!("{machine:?}")
                    .split_inclusive("}, ")
                    .map(str::to_owned),
            );
        }
        lines.extend(
            analysis
                .assumptions
                .iter()
                .map(|text| self.format_text(text)),
        );
        lines
    }

    /// With renaming, the quoted names are omitted.
    fn format_text(self, text: &str) -> String {
        if self.0.renames_hosts {
            return remove_quotes(text);
        }
        text.to_owned()
    }

    fn format_finding(self, finding: &Finding, analysis: &Analysis) -> String {
        let nodes = finding
            .nodes
            .as_ref()
            .map(|list| format_nodes(list, analysis));
        let counts: Vec<_> = finding
            .seen
            .iter()
            .map(|(list, count)| (format_nodes(list, analysis), count))
            .collect();
        let mut text = format!(
            "{} {:?} {nodes:?} {counts:?} fix={:?}",
            finding.rule,
            finding.severity,
            finding.fix.as_ref().map(|fix| fix.consequence.is_some())
        );
        if !self.0.renames_hosts && !QUOTING_RULES.contains(&finding.rule) {
            text += &finding.message;
        }
        text
    }

    fn format_outcome(self, outcome: &JobOutcome) -> String {
        let steps = outcome.steps.iter().map(|step| match &step.tasks {
            Ok(tasks) => format!("{tasks:?}"),
            Err(error) => format!("{:?}", std::mem::discriminant(error)),
        });
        let error = match &outcome.status {
            gresmap::JobStatus::Rejected(error) => Some(std::mem::discriminant(error)),
            _ => None,
        };
        let mut caveat_keys = outcome
            .unmodelled_options
            .iter()
            .chain(&outcome.unmodelled_conditions)
            .filter_map(|text| text.split('=').next());
        let mut allocations = outcome.grants().to_vec();
        for allocation in &mut allocations {
            // A bundle renames users, accounts and QOS.
            allocation.owner = Default::default();
        }
        format!(
            "{} {error:?} {allocations:?} {} caveats: {}",
            outcome.status.name(),
            steps.format(" "),
            caveat_keys.join(", ")
        )
    }

    fn format_comparison(self, before: &Analysis, after: &Analysis) -> String {
        let comparison =
            report::build_comparison(before, after, &Timeline::from_analysis(before), &[]);
        let mut json = serde_json::to_value(&comparison).unwrap();
        // These quote paths and values.
        json["new_findings"] = comparison.new_findings.len().into();
        json["settings"] = comparison.settings.len().into();
        json["assumptions"] = comparison
            .assumptions
            .iter()
            .map(|text| remove_quotes(text))
            .collect();
        json["steps"] = comparison
            .steps
            .iter()
            .map(|text| remove_quotes(text))
            .collect();
        for action in json["rollout"].as_array_mut().unwrap() {
            remove_text(&mut action["commands"]);
            action["description"] = remove_quotes(action["description"].as_str().unwrap()).into();
        }
        if self.0.renames_hosts {
            remove_text(&mut json);
        }
        json["summary"] = remove_quotes(&comparison.summary).into();
        format!("{json:#}")
    }
}

fn remove_quotes(text: &str) -> String {
    text.split('`').step_by(2).join("`")
}

fn remove_text(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::String(text) => text.clear(),
        serde_json::Value::Array(items) => items.iter_mut().for_each(remove_text),
        serde_json::Value::Object(fields) => fields.values_mut().for_each(remove_text),
        _ => {}
    }
}

/// The index of each node in `list`, which renaming does not change.
fn format_nodes(list: &str, analysis: &Analysis) -> String {
    let names = hostlist::expand(list).unwrap_or_default();
    let slurm_conf = &analysis.cluster.slurm_conf;
    let indexes = names
        .iter()
        .map(|name| slurm_conf.node_index(name).map(|node| node.index()));
    format!("{:?}", indexes.sorted().collect::<Vec<_>>())
}
