//! Builds a cluster from the text of its files.

use gresmap_base::{FileId, Finding, Line};
use gresmap_slurm::config::ConfigSource;
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::syntax::ConfigFile;
use gresmap_slurm::{Cluster, Configuration, NodeHardware};

/// Like [`build_cluster_with_findings`], without the findings.
pub fn build_cluster(release: &str, files: &[(&str, &str)]) -> Cluster {
    build_cluster_with_findings(release, files).0
}

/// Returns the cluster, and the findings of parsing and registration.
///
/// `files` has the name and text of slurm.conf, then of gres.conf, then of any included files.
pub fn build_cluster_with_findings(
    release: &str,
    files: &[(&str, &str)],
) -> (Cluster, Vec<Finding>) {
    let mut parsed_files = Vec::new();
    for (index, (_, text)) in files.iter().enumerate() {
        let id = FileId::Input {
            source_index: index as u32,
            section_index: 0,
        };
        parsed_files.push(ConfigFile::parse(&Line::split(text, index), id));
    }
    let mut sources = Vec::new();
    for (index, file) in parsed_files.iter().enumerate() {
        sources.push(ConfigSource {
            name: Some(files[index].0),
            kind: [ConfigKind::Slurm, ConfigKind::Gres].get(index).copied(),
            node_scope: None,
            file,
        });
    }

    let release = release.parse().unwrap();
    let configuration = Configuration::from_sources(&sources, release);
    let source_map = configuration.source_map.clone();
    let mut findings = configuration.findings.clone();
    let cluster = Cluster::register_nodes(configuration, NodeHardware::default(), release);
    for class in &cluster.classes {
        findings.extend_from_slice(&class.findings);
    }
    let resolved = findings
        .into_iter()
        .map(|finding| source_map.resolve_finding(finding));
    (cluster, resolved.collect())
}
