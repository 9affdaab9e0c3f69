//! Collects the configuration files among the sections of the input, for Slurm's parser.

use gresmap_slurm::config::{ConfigSource, ReleaseEvidence, collect_release_evidence};
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::scontrol::ClusterSnapshot;
use gresmap_slurm::syntax::ConfigFile;
use gresmap_slurm::{Configuration, ReleaseSelection};

use crate::parsed::SectionContent;
use crate::paste::SectionKind;
use crate::paths::get_file_name;
use crate::sources::Input;

pub struct ConfigFiles<'a> {
    /// The files that are in the input.
    pub provided: Vec<ConfigSource<'a>>,
    /// What Slurm's own output and commands add to them.
    derived: Vec<InferredFile>,
    /// The base name of each source, including those that are set aside.
    file_names: Vec<&'a str>,
}

/// A configuration file that was inferred in place of a missing one.
pub struct InferredFile {
    kind: ConfigKind,
    node_scope: Option<String>,
    file: ConfigFile,
}

impl InferredFile {
    /// `node_scope` is the host list of the nodes that have the file, or `None` for all nodes.
    pub fn parse(kind: ConfigKind, node_scope: Option<&str>, text: &str) -> Self {
        Self {
            kind,
            node_scope: node_scope.map(str::to_owned),
            file: kind.parse_generated(text),
        }
    }

    fn as_source(&self) -> ConfigSource<'_> {
        ConfigSource {
            node_scope: self.node_scope.as_deref(),
            ..ConfigSource::unnamed(self.kind, &self.file)
        }
    }
}

impl<'a> ConfigFiles<'a> {
    pub fn new(input: &'a Input, snapshot: &ClusterSnapshot) -> Self {
        let provided = collect_provided_files(input);
        // `scontrol show config` stands in for a missing slurm.conf or cgroup.conf.
        let mut derived = Vec::new();
        for (kind, lines) in [
            (ConfigKind::Slurm, &snapshot.setting_lines),
            (ConfigKind::Cgroup, &snapshot.cgroup_lines),
        ] {
            let is_provided = provided.iter().any(|source| source.kind == Some(kind));
            if !is_provided && !lines.is_empty() {
                derived.push(InferredFile::parse(kind, None, &lines.join("\n")));
            }
        }
        let paths = input.sources.iter().map(|source| source.display_name());
        Self {
            provided,
            derived,
            file_names: paths.map(get_file_name).collect(),
        }
    }

    /// What the provided files have that only some releases do.
    pub fn collect_release_evidence(&self) -> Vec<ReleaseEvidence> {
        collect_release_evidence(&self.provided)
    }

    /// Makes `file` part of every configuration that is parsed from now on.
    pub fn add_derived_file(&mut self, file: InferredFile) {
        self.derived.push(file);
    }

    /// Parses the provided files, followed by `inferred`.
    pub fn parse_configuration(
        &self,
        inferred: &[InferredFile],
        release: ReleaseSelection,
    ) -> Configuration {
        let mut sources = self.provided.clone();
        sources.extend(self.derived.iter().map(InferredFile::as_source));
        sources.extend(inferred.iter().map(InferredFile::as_source));
        let mut configuration = Configuration::from_sources(&sources, release);
        configuration.check_plugin_files(&self.file_names, release.release);
        configuration
    }
}

fn collect_provided_files(input: &Input) -> Vec<ConfigSource<'_>> {
    let mut sources = Vec::new();
    for section in input.sections().filter(|section| !section.is_template) {
        let (SectionKind::Config(kind), SectionContent::Config(file)) =
            (section.kind, &section.content)
        else {
            continue;
        };
        sources.push(ConfigSource {
            name: section.origin.file.as_deref(),
            kind,
            node_scope: input.get_node_scope(section),
            file,
        });
    }
    sources
}
