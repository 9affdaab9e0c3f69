//! Reports a plugin whose own configuration file is not in the input.

use gresmap_base::Severity;

use super::configuration::Configuration;
use super::rules;
use crate::Release;
use crate::schema::KeyTable;

const PLUGIN_KEY: &str = "SlurmctldPlugstack";
const NONSTOP_NAMES: &[&str] = &["nonstop", "slurmctld/nonstop"];
const NONSTOP_FILE: &str = "nonstop.conf";

impl Configuration {
    /// `file_names` has the base name of every file of the input, including those that are not
    /// parsed. A missing file is an error only in a whole configuration directory.
    pub fn check_plugin_files(&mut self, file_names: &[&str], release: Release) {
        let config = &mut self.slurm_conf;
        let Some(pair) = config.setting(PLUGIN_KEY) else {
            return;
        };
        let spec = KeyTable::Setting.find_spec(PLUGIN_KEY);
        if !spec.is_some_and(|spec| spec.releases.contains(release))
            || !pair.contains_any_item(NONSTOP_NAMES)
            || file_names.contains(&NONSTOP_FILE)
        {
            return;
        }
        let message = "The `nonstop` plugin needs nonstop.conf, which was not given. \
                       slurmctld will not start without it.";
        let finding = rules::BAD_SETTING
            .create_finding(message)
            .with_severity(config.get_missing_file_severity())
            .with_span(pair.span)
            .with_slurm_message("Can't stat nonstop.conf");
        config.has_fatal_error |= finding.severity == Severity::Error;
        self.findings.push(finding);
    }
}
