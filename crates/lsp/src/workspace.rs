//! The workspace folders and open documents, and the clusters that they describe.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use gresmap::editor::{Cursor, Language};
use gresmap::files::{ClusterRoot, detect_config_kind, find_owning_clusters};
use gresmap::{Analysis, ConfigKind, Settings, Source};
use gresmap_files::resolve_path;
use itertools::Itertools;

use crate::cluster::Cluster;
use crate::document::{Document, Documents};
use crate::project::Project;
use crate::session_cache::SessionCache;

#[derive(Default)]
pub struct Workspace {
    pub folders: BTreeSet<PathBuf>,
    pub documents: Documents,
    pub settings: Settings,
    /// The result of the last [`Self::update_clusters`].
    pub clusters: Vec<Cluster>,
    /// The analysis of no input, for a document that belongs to no cluster.
    empty_analysis: Rc<Analysis>,
    projects_by_root: BTreeMap<PathBuf, Project>,
    cache: SessionCache,
}

impl Workspace {
    /// Discards the directories whose files have changed. Returns whether there was one.
    pub fn discard_changed_projects(&mut self) -> bool {
        let previous_count = self.projects_by_root.len();
        self.projects_by_root
            .retain(|_, project| !project.has_changed_on_disk());
        self.projects_by_root.len() < previous_count
    }

    /// Analyzes the current texts. Returns a message for each directory that cannot be read.
    pub fn update_clusters(&mut self) -> Vec<String> {
        let mut previous_projects = std::mem::take(&mut self.projects_by_root);
        let buffers = self.collect_buffers();
        let mut errors = Vec::new();
        let mut loaded_roots: Vec<PathBuf> = Vec::new();
        self.clusters.clear();
        for (resolved_root, root) in self.list_candidate_roots() {
            // A directory is loaded by itself only if none that contains it could be.
            if loaded_roots
                .iter()
                .any(|outer| resolved_root.starts_with(outer))
            {
                continue;
            }
            let project = previous_projects.remove(&root);
            let mut project = project.unwrap_or_else(|| Project::read(&root));
            match project.load_clusters(&buffers, &self.settings, &mut self.cache) {
                Ok(clusters) => {
                    self.clusters.extend(clusters);
                    loaded_roots.push(resolved_root);
                }
                Err(error) => errors.push(format!("{error:#}")),
            }
            self.projects_by_root.insert(root, project);
        }
        self.empty_analysis = self.cache.analyze(&[], &self.settings);
        self.add_standalone_clusters();
        self.cache.remove_unused();
        errors
    }

    /// Lists the clusters that have `document` as a source, each with its index.
    pub fn list_clusters_with(&self, document: &Document) -> Vec<(&Cluster, usize)> {
        let clusters = self.clusters.iter();
        clusters
            .filter_map(|cluster| Some((cluster, cluster.find_source_index(document)?)))
            .collect()
    }

    /// Returns the cursor at the byte `offset` of `document`, with the cluster that it refers to.
    /// Returns `None` if `document` is neither configuration nor a job script.
    pub fn create_cursor<'a>(
        &'a self,
        document: &'a Document,
        offset: usize,
    ) -> Option<(Cursor<'a>, Option<&'a Cluster>)> {
        let (cluster, source_index) = match self.list_clusters_with(document).first() {
            Some(&(cluster, index)) => (Some(cluster), Some(index)),
            None => (self.find_nearest_cluster(document), None),
        };
        let analysis = cluster.map_or(&self.empty_analysis, |cluster| &cluster.analysis);
        let name = document.get_source_name().unwrap_or_default();
        let text = document.text.as_str();
        let cursor = Cursor {
            text,
            offset,
            language: Language::detect(name, text, analysis, source_index)?,
            analysis,
            source_index,
        };
        Some((cursor, cluster))
    }

    /// Returns `None` if several clusters are equally near to `document`.
    fn find_nearest_cluster(&self, document: &Document) -> Option<&Cluster> {
        let (clusters, roots): (Vec<&Cluster>, Vec<ClusterRoot>) = (self.clusters.iter())
            .filter(|cluster| cluster.owner.is_none())
            .filter_map(|cluster| Some((cluster, cluster.main_file.clone()?)))
            .unzip();
        let indexes = match document.get_source_name() {
            Some(path) => find_owning_clusters(&roots, path),
            None => (0..roots.len()).collect(),
        };
        Some(clusters[indexes.into_iter().exactly_one().ok()?])
    }

    /// Lists the workspace folders, and the directory of each open file that has a slurm.conf beside
    /// it. Each path is keyed by its resolved path, so it precedes the directories below it.
    fn list_candidate_roots(&self) -> BTreeMap<PathBuf, PathBuf> {
        let directories = self.documents.iter().filter_map(|document| {
            let directory = document.path.as_deref()?.parent()?;
            let slurm_conf_path = directory.join(ConfigKind::Slurm.file_name());
            let is_root = document.path.as_ref() == Some(&slurm_conf_path);
            (is_root || slurm_conf_path.is_file()).then_some(directory)
        });
        directories
            .chain(self.folders.iter().map(PathBuf::as_path))
            .filter(|path| path.is_dir())
            .map(|path| (resolve_path(path), path.to_owned()))
            .collect()
    }

    fn collect_buffers(&self) -> HashMap<PathBuf, Arc<str>> {
        let get_entry = |document: &Document| {
            let text = Arc::clone(document.text.as_shared());
            Some((document.resolved_path.clone()?, text))
        };
        self.documents.iter().filter_map(get_entry).collect()
    }

    /// Analyzes by itself each untitled buffer of configuration, and each of Slurm's files that is
    /// outside every directory.
    fn add_standalone_clusters(&mut self) {
        let roots = self.projects_by_root.keys();
        let roots: Vec<PathBuf> = roots.map(|root| resolve_path(root)).collect();
        for document in self.documents.iter() {
            let name = document.get_source_name();
            let text = document.text.as_str();
            let is_candidate = match &document.resolved_path {
                Some(path) => {
                    name.and_then(detect_config_kind).is_some()
                        && !roots.iter().any(|root| path.starts_with(root))
                        && self.list_clusters_with(document).is_empty()
                }
                None => Language::detect("", text, &self.empty_analysis, None).is_none(),
            };
            if !is_candidate {
                continue;
            }
            let source = Source {
                name: name.map(str::to_owned),
                text: text.to_owned(),
            };
            let analysis = self.cache.analyze(&[Arc::new(source)], &self.settings);
            if name.is_some()
                || analysis
                    .input
                    .summarize_source(0)
                    .find_config_kind()
                    .is_some()
            {
                let owner = Some(document.uri.clone());
                self.clusters
                    .push(Cluster::new(analysis, vec![true], owner));
            }
        }
    }
}
