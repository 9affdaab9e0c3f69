//! The storage format of saved files, share links, browser storage and the data of embeds.
//!
//! Every version that was ever written must still open without loss. To extend the format, add a
//! field with a default, or add a new version with a migration and a test.

use std::sync::Arc;

use gresmap_analysis::generate::{GeneratorOptions, NamedOption, SharedGres};
use gresmap_analysis::{Analysis, Settings};
use gresmap_input::Source;
use gresmap_input::secrets::{has_secret_values, mask_text};
use gresmap_render::map::{CoreLabels, Grouping, MapScene, NodeView, StepChoice};
use gresmap_render::user_guide::SiteText;
use gresmap_slurm::secrets::mask_command;
use serde::{Deserialize, Serialize};

/// The format version that this release writes.
pub const FORMAT_VERSION: u32 = 1;

// Keys and values of `Document::generator`. Shared GRES are stored under their keywords.
const STYLE_KEY: &str = "style";
const TYPES_KEY: &str = "types";
const SOCKETS_KEY: &str = "sockets";
const DEFAULTS_KEY: &str = "defaults";
const NICS_KEY: &str = "nics";
const ENABLED_VALUE: &str = "yes";

/// The user's input and settings. The field names are the keys of the stored JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Document {
    /// The format version. It is 0 for JSON that is not a gresmap document.
    pub gresmap: u32,
    /// The input files and pastes.
    pub sources: Vec<Arc<Source>>,
    /// Whether this is one of the page's examples, possibly edited. A paste replaces an example.
    pub is_example: bool,
    /// The baseline that `sources` is compared with.
    pub before: Vec<Arc<Source>>,
    /// The Slurm release. Empty selects the release that the input names.
    pub release: String,
    /// The target release of the upgrade comparison, or empty.
    pub upgrade_to: String,
    /// The value of [`Settings::node_assignments`].
    pub matches: Vec<String>,
    /// The what-if requests.
    pub requests: Vec<String>,
    /// The commands of the timeline, one per line.
    pub timeline: String,
    /// The generator options, as pairs of command-line name and value.
    pub generator: Vec<(String, String)>,
    /// What the map shows, if not the nodes that the requests are allocated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub map: Option<MapSelection>,
    /// How the map and the cluster overview are drawn.
    #[serde(skip_serializing_if = "MapSettings::is_default")]
    pub map_settings: MapSettings,
    /// The name of the page's workspace, or empty.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The page's tab of results, or empty for the one that suits the input.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tab: String,
    /// The notes and presets for the cluster's users.
    #[serde(skip_serializing_if = "SiteText::is_empty")]
    pub site_text: SiteText,
}

/// What the map shows. Nodes are identified by name, since an edit can change their ids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MapSelection {
    /// One node, which need not exist.
    Node(String),
    /// The view of exactly these nodes.
    NodeGroup(Vec<String>),
    /// The view of hardware that matches no node, by its index in the analysis's node summaries.
    UnassignedHardware(usize),
}

/// How the map and the cluster overview are drawn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MapSettings {
    pub step: StepChoice,
    pub core_labels: CoreLabels,
    pub shows_tables: bool,
    pub grouping: Grouping,
    /// The text that the overview searches node names for, or empty.
    pub search: String,
    /// The page of the overview.
    pub page_index: usize,
}

/// The one field that every format version has.
#[derive(Deserialize)]
struct VersionHeader {
    gresmap: u32,
}

/// Why JSON text cannot be opened as a [`Document`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DocumentError {
    /// `version` is greater than [`FORMAT_VERSION`].
    #[error("This was saved by a newer gresmap, in format {version}.")]
    UnsupportedVersion { version: u32 },
    /// The text is not valid JSON, or is not a gresmap document.
    #[error("This is not a workspace that gresmap saved, or it was cut short.")]
    Malformed,
}

impl MapSettings {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl MapSelection {
    pub fn from_view(view: &NodeView, analysis: &Analysis) -> Self {
        if view.node_indexes.is_empty() {
            return Self::UnassignedHardware(view.summary_index);
        }
        Self::NodeGroup(iter_node_names(view, analysis).map(str::to_owned).collect())
    }

    /// Returns the view of the selected nodes, or `None` if the first of them does not exist.
    /// `views` are those of `scene`.
    pub fn find_view(
        &self,
        views: &[NodeView],
        scene: &MapScene,
        analysis: &Analysis,
    ) -> Option<NodeView> {
        let find_node = |name| analysis.cluster.slurm_conf.node_index(name);
        match self {
            Self::Node(name) => Some(scene.build_node_view(find_node(name)?)),
            Self::NodeGroup(names) => {
                // An edit may have regrouped the nodes.
                let node = find_node(names.first()?)?;
                let view = views.iter().find(|view| view.node_indexes.contains(&node));
                Some(view.cloned().unwrap_or_else(|| scene.build_node_view(node)))
            }
            Self::UnassignedHardware(summary_index) => views
                .iter()
                .find(|view| view.node_indexes.is_empty() && view.summary_index == *summary_index)
                .cloned(),
        }
    }
}

fn iter_node_names<'a>(
    view: &'a NodeView,
    analysis: &'a Analysis,
) -> impl Iterator<Item = &'a str> {
    let node_ids = view.node_indexes.iter();
    node_ids.map(|&node_id| analysis.cluster.node(node_id).name)
}

impl Document {
    /// Creates a document of the current version with default settings.
    pub fn new(sources: Vec<Source>) -> Self {
        Self {
            gresmap: FORMAT_VERSION,
            sources: sources.into_iter().map(Arc::new).collect(),
            ..Self::default()
        }
    }

    /// Parses a stored document. Leading byte-order marks are ignored.
    pub fn from_json(json: &str) -> Result<Self, DocumentError> {
        let json = json.trim_start_matches('\u{feff}');
        // The other fields of a newer version may have other types.
        let header: VersionHeader =
            serde_json::from_str(json).map_err(|_| DocumentError::Malformed)?;
        match header.gresmap {
            FORMAT_VERSION => serde_json::from_str(json).map_err(|_| DocumentError::Malformed),
            0 => Err(DocumentError::Malformed),
            version => Err(DocumentError::UnsupportedVersion { version }),
        }
    }

    /// Serializes the document as one line of JSON.
    pub fn to_json(&self) -> String {
        // Serializing strings, numbers and lists cannot fail.
        serde_json::to_string(self).unwrap_or_default()
    }

    /// Returns a copy that has the mask in place of each secret. Other texts keep their bytes.
    pub fn mask_secrets(&self) -> Self {
        let requests = self.requests.iter();
        Self {
            sources: self.sources.iter().map(mask_source).collect(),
            before: self.before.iter().map(mask_source).collect(),
            requests: requests.map(|request| mask_command(request)).collect(),
            timeline: mask_command(&self.timeline),
            site_text: self.site_text.mask_secrets(),
            ..self.clone()
        }
    }

    /// The stored analysis settings. An unknown release counts as unset.
    pub fn settings(&self) -> Settings {
        Settings {
            release: self.release.parse().ok(),
            node_assignments: self.matches.clone(),
        }
    }

    /// The stored generator options. A missing or invalid value gives that option's default.
    pub fn generator_options(&self) -> GeneratorOptions {
        let shared_gres = SharedGres::ALL.iter().find_map(|&(gres, keyword, _)| {
            let count_per_gpu = self.get_generator_value(keyword).parse().ok()?;
            Some((gres, count_per_gpu))
        });
        GeneratorOptions {
            style: self.parse_generator_value(STYLE_KEY).unwrap_or_default(),
            type_naming: self.parse_generator_value(TYPES_KEY).unwrap_or_default(),
            shared_gres,
            socket_unit: self.parse_generator_value(SOCKETS_KEY),
            writes_gpu_defaults: self.get_generator_value(DEFAULTS_KEY) == ENABLED_VALUE,
            writes_nics: self.get_generator_value(NICS_KEY) == ENABLED_VALUE,
        }
    }

    /// Replaces the stored generator options with `options`.
    pub fn set_generator_options(&mut self, options: &GeneratorOptions) {
        self.generator.clear();
        self.push_generator_value(STYLE_KEY, options.style.keyword());
        self.push_generator_value(TYPES_KEY, options.type_naming.keyword());
        if let Some((gres, count_per_gpu)) = options.shared_gres {
            self.push_generator_value(gres.keyword(), &count_per_gpu.to_string());
        }
        if let Some(socket_unit) = options.socket_unit {
            self.push_generator_value(SOCKETS_KEY, socket_unit.keyword());
        }
        if options.writes_gpu_defaults {
            self.push_generator_value(DEFAULTS_KEY, ENABLED_VALUE);
        }
        if options.writes_nics {
            self.push_generator_value(NICS_KEY, ENABLED_VALUE);
        }
    }

    /// Returns the first value stored under `key`, or an empty string.
    fn get_generator_value(&self, key: &str) -> &str {
        self.generator
            .iter()
            .find(|(stored_key, _)| stored_key == key)
            .map_or("", |(_, value)| value)
    }

    fn parse_generator_value<T: NamedOption>(&self, key: &str) -> Option<T> {
        T::from_keyword(self.get_generator_value(key))
    }

    fn push_generator_value(&mut self, key: &str, value: &str) {
        self.generator.push((key.to_owned(), value.to_owned()));
    }
}

/// Parses the JSON of [`Document::site_text`].
pub fn parse_site_text(json: &str) -> Result<SiteText, DocumentError> {
    serde_json::from_str(json).map_err(|_| DocumentError::Malformed)
}

fn mask_source(source: &Arc<Source>) -> Arc<Source> {
    if !has_secret_values(&source.text) {
        return Arc::clone(source);
    }
    Arc::new(Source {
        name: source.name.clone(),
        text: mask_text(&source.text),
    })
}
