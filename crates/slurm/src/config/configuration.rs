//! Interprets all configuration files together.

use gresmap_base::{ConfigFinding, SourceMap};

use super::auxiliary_files::check_auxiliary_files;
use super::conflicts::check_conflicts;
use super::gres_conf::GresConf;
use super::include::{ConfigSource, ResolvedFiles, resolve_includes};
use super::slurm_conf::SlurmConf;
use super::slurm_conf_parser::parse_slurm_conf;
use super::syntax_errors::validate_statement;
use super::topology_selection::record_topology_statements;
use crate::ReleaseSelection;
use crate::schema::ConfigKind;
use crate::syntax::{Entry, KeyValue};

#[derive(Clone, Debug, Default)]
pub struct Configuration {
    /// It also holds the settings of cgroup.conf and of the topology files.
    pub slurm_conf: SlurmConf,
    /// `None` if no gres.conf was given.
    pub gres_conf: Option<GresConf>,
    /// The paths of included files that were not given.
    pub missing_includes: Vec<String>,
    pub findings: Vec<ConfigFinding>,
    /// Resolves the spans of this configuration and of its findings.
    pub source_map: SourceMap,
}

impl Configuration {
    pub fn from_sources(sources: &[ConfigSource], release: impl Into<ReleaseSelection>) -> Self {
        let selection = release.into();
        let mut source_map = SourceMap::default();
        for source in sources {
            source.file.add_to_source_map(&mut source_map);
        }
        let mut findings = Vec::new();
        let files = resolve_includes(sources, &mut findings);
        let mut slurm_conf = parse_slurm_conf(&files, selection, &source_map, &mut findings);
        apply_cgroup_conf(&mut slurm_conf, &files, &mut findings);
        if !slurm_conf.uses_topology_yaml {
            collect_entries(&files, ConfigKind::Topology, &mut findings);
        }
        record_topology_statements(&mut slurm_conf, &files);
        check_auxiliary_files(&mut slurm_conf, selection, &mut findings);
        check_conflicts(&mut slurm_conf, selection.release, &mut findings);
        let gres_conf = GresConf::parse(&files, &slurm_conf, selection, &mut findings);
        Self {
            slurm_conf,
            gres_conf,
            missing_includes: files.missing_paths,
            findings,
            source_map,
        }
    }
}

fn collect_entries<'a>(
    files: &ResolvedFiles<'a>,
    kind: ConfigKind,
    findings: &mut Vec<ConfigFinding>,
) -> Vec<&'a Entry> {
    files
        .statements(kind)
        .filter_map(|statement| validate_statement(statement, kind, findings))
        .collect()
}

fn apply_cgroup_conf(
    slurm_conf: &mut SlurmConf,
    files: &ResolvedFiles,
    findings: &mut Vec<ConfigFinding>,
) {
    let Some(last_file) = files.roots_of_kind(ConfigKind::Cgroup).last() else {
        return;
    };
    let finding_count = findings.len();
    let entries = collect_entries(files, ConfigKind::Cgroup, findings);
    slurm_conf.has_fatal_error |= findings.len() > finding_count;
    slurm_conf.statements.cgroup = Some(entries.iter().copied().cloned().collect());
    let setting = entries
        .iter()
        .rev()
        .find_map(|entry| entry.get("ConstrainDevices"));
    let is_enabled = setting.is_some_and(KeyValue::is_true);
    slurm_conf
        .policy
        .constrains_devices
        .get_or_insert(is_enabled);
    slurm_conf.constrain_devices_span = Some(setting.map_or(last_file.end_span, |pair| pair.span));
}
