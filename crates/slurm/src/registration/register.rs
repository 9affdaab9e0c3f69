//! Runs the steps of one node's registration.

use gresmap_base::ConfigFinding;

use super::autodetect::resolve_autodetect_mode;
use super::chunks::check_consistent_chunks;
use super::configured::build_configured_records;
use super::cpu_topology::NodeCpuTopology;
use super::detect::detect_gpus;
use super::environment::GpuEnvironment;
use super::flags::check_flags;
use super::gres::Gres;
use super::infer::infer_gres_records;
use super::input::{FatalError, RegistrationInput};
use super::merge::merge_detected_gpus;
use super::record::GresRecord;
use super::result::Registration;
use super::shared_gres::{check_share_indexes, distribute_shared_gres};
use super::validation::validate_registration;
use crate::config::{GresLine, NodeState};

impl Registration {
    /// Returns the registration, and the errors and warnings of slurmd and slurmctld.
    pub(crate) fn from_input(input: &RegistrationInput) -> (Self, Vec<ConfigFinding>) {
        let topology = NodeCpuTopology::from_input(input);
        let mut registration = Self::unregistered(input, &topology);
        let mut findings = Vec::new();
        let mut is_slurmd_running = false;
        if let Some(lines) = &input.gres_lines {
            match registration.start_slurmd(input, lines, &topology, &mut findings) {
                Ok(()) => is_slurmd_running = true,
                Err(mut error) => {
                    error.message.insert_str(0, "slurmd exits. ");
                    findings.push(*error);
                }
            }
        }

        if is_slurmd_running {
            validate_registration(&mut registration, input, &topology, &mut findings);
        } else {
            // slurmctld knows only what slurm.conf says of a node that never registers.
            let build_gres = |name: &String| Gres::new(name, &[], input, input.definition.shape);
            registration.gres = input.configured_gres_names().map(build_gres).collect();
        }
        if registration.state == NodeState::Up
            && let Some(state) = input.down_nodes_state
        {
            registration.state = state;
        }
        (registration, findings)
    }

    fn unregistered(input: &RegistrationInput, topology: &NodeCpuTopology) -> Self {
        let definition = input.definition;
        let invalid_gres_text = match definition.entry.get("Gres") {
            Some(pair) if definition.has_invalid_gres => Some(pair.value.to_string()),
            _ => None,
        };
        Self {
            state: NodeState::SlurmdFailed,
            reason: None,
            reason_template: None,
            shape: definition.shape,
            displayed_shape: definition.shape,
            invalid_gres_text,
            gres_records: Vec::new(),
            gres: Vec::new(),
            environment: GpuEnvironment::default(),
            underreported_gres: None,
            restricted_cores: Vec::new(),
            is_autodetected: false,
            autodetect_mode: None,
            detected_shape: topology.detected_shape,
        }
    }

    /// Builds the table of GRES that slurmd reports.
    fn start_slurmd(
        &mut self,
        input: &RegistrationInput,
        lines: &[&GresLine],
        topology: &NodeCpuTopology,
        findings: &mut Vec<ConfigFinding>,
    ) -> Result<(), FatalError> {
        if input.gres_types.is_none() {
            return Ok(());
        }
        self.autodetect_mode = resolve_autodetect_mode(lines, input.release_features, findings)?;
        self.is_autodetected = self.autodetect_mode.is_some() || !input.has_gres_conf;
        check_flags(lines, input.release_features)?;

        let (configured_gpus, other_records): (Vec<GresRecord>, _) =
            build_configured_records(input, lines, findings)?
                .into_iter()
                .partition(|record| record.name == "gpu");
        let mut gpus = match self.autodetect_mode {
            Some(mode) => {
                let detected_gpus = detect_gpus(mode, &configured_gpus, input, topology);
                merge_detected_gpus(configured_gpus, detected_gpus, input, findings)
            }
            None if input.has_gres_conf => configured_gpus,
            None => infer_gres_records(configured_gpus, input, topology),
        };
        gpus.retain(|record| !record.files.is_empty());
        let records = distribute_shared_gres(input, gpus, other_records)?;
        check_consistent_chunks(&records, input)?;
        findings.extend(check_share_indexes(&records, input));
        self.gres_records = records;
        let vendor = input.machine.map_or_default(|machine| machine.vendor());
        self.environment = GpuEnvironment::new(&self.gres_records, vendor, input.release_features);
        Ok(())
    }
}
