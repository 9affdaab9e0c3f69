//! Assembles a bundle from the redacted fields of a document.

use gresmap_analysis::{Analysis, Session, Settings};
use gresmap_render::map::search_nodes;
use gresmap_render::user_guide::SiteText;
use gresmap_slurm::config::LabelSource;

use super::commands::{redact_command, redact_timeline};
use super::hosts::KnownHosts;
use super::names::NameMapper;
use super::options::{BundleOptions, BundleScope};
use super::personal_partitions::PersonalPartitions;
use super::placeholders::ValueNumbers;
use super::sources::redact_sources;
use super::user_view::summarize_accounting;
use super::values::ValueRedactor;
use crate::document::{Document, MapSelection, MapSettings};

/// Replaces a search that finds no node. No node name has this character.
const UNMATCHED_SEARCH: &str = "?";

struct BundleBuilder<'a> {
    document: &'a Document,
    scope: BundleScope,
    renames_hosts: bool,
    current: &'a Analysis,
    /// The analysis of [`Document::before`].
    baseline: &'a Analysis,
    names: NameMapper,
}

/// Returns the redacted copy of `document`, which has the same results within `options.scope`.
/// `session` is only read, for its caches.
pub fn build_bundle(document: &Document, session: &Session, options: BundleOptions) -> Document {
    let settings = document.settings();
    let current = session.clone().update(&document.sources, &settings);
    let baseline = match options.scope {
        BundleScope::Everything if !document.before.is_empty() => {
            let settings = Settings {
                release: Some(current.cluster.release),
                ..settings
            };
            session.clone().update(&document.before, &settings)
        }
        _ => Analysis::default(),
    };
    let mut builder = BundleBuilder {
        document,
        scope: options.scope,
        renames_hosts: options.renames_hosts,
        current: &current,
        baseline: &baseline,
        names: NameMapper::new(
            KnownHosts::new(&[&current, &baseline]),
            options.renames_hosts,
        ),
    };
    let label_source = current.cluster.slurm_conf.policy.labels.source;
    builder.names.principals.labels_are_accounts = label_source == LabelSource::Account;
    if options.scope == BundleScope::Users {
        let records = current.cluster.site_policy.database.iter_associations();
        let user_names = records.map(|record| record.user.clone()).collect();
        builder.names.principals.user_names = Some(user_names);
        let partitions = &current.cluster.slurm_conf.partitions;
        builder.names.personal_partitions =
            PersonalPartitions::new(partitions, &builder.names.principals);
    }
    if options.renames_hosts {
        // This pass collects the hosts that only later text names, for the labels before it.
        builder.build_document();
    }
    builder.build_document()
}

impl BundleBuilder<'_> {
    fn build_document(&self) -> Document {
        let Self {
            document, names, ..
        } = self;
        let numbers = &ValueNumbers::default();
        let values = ValueRedactor { names, numbers };
        let requests = document.requests.iter();
        let assignments = document.matches.iter();
        let mut bundle = Document {
            sources: redact_sources(self.current, self.scope, values),
            release: document.release.clone(),
            matches: assignments.map(|list| names.map_hostlist(list)).collect(),
            ..Document::new(Vec::new())
        };
        if self.scope == BundleScope::Users {
            bundle
                .sources
                .extend(summarize_accounting(self.current, values));
            bundle.site_text = self.redact_site_text();
            return bundle;
        }
        bundle.requests = requests.map(|text| redact_command(text, names)).collect();
        bundle.timeline = redact_timeline(&document.timeline, names);
        bundle.map = document.map.as_ref().map(|map| self.rename_selection(map));
        bundle.map_settings = self.rename_search(&document.map_settings);
        if self.scope == BundleScope::Everything {
            bundle.before = redact_sources(self.baseline, self.scope, values);
            bundle.upgrade_to.clone_from(&document.upgrade_to);
            bundle.generator.clone_from(&document.generator);
            bundle.tab.clone_from(&document.tab);
        }
        bundle
    }

    /// The text is written to be published. Only a reduced preset is certain to have no host name.
    fn redact_site_text(&self) -> SiteText {
        let mut site_text = self.document.site_text.mask_secrets();
        if self.renames_hosts {
            for preset in &mut site_text.presets {
                preset.request = redact_command(&preset.request, &self.names);
            }
        }
        site_text
    }

    /// A part of a name cannot be renamed, so a search becomes the list of the nodes that it finds.
    fn rename_search(&self, settings: &MapSettings) -> MapSettings {
        let mut settings = settings.clone();
        if self.scope != BundleScope::Everything {
            settings.search.clear();
        }
        if self.renames_hosts && !settings.search.trim().is_empty() {
            let cluster = &self.current.cluster;
            let nodes = search_nodes(&settings.search, cluster);
            settings.search = if nodes.is_empty() {
                UNMATCHED_SEARCH.to_owned()
            } else {
                self.names.map_hostlist(&cluster.format_hostlist(nodes))
            };
        }
        settings
    }

    fn rename_selection(&self, selection: &MapSelection) -> MapSelection {
        match selection {
            MapSelection::Node(name) => MapSelection::Node(self.names.map_host(name)),
            MapSelection::NodeGroup(names) => MapSelection::NodeGroup(
                names.iter().map(|name| self.names.map_host(name)).collect(),
            ),
            MapSelection::UnassignedHardware(_) => selection.clone(),
        }
    }
}
