//! Reports input that is missing or incomplete, with the command that prints it.

use gresmap_base::{Finding, Severity};
use gresmap_hardware::rules::SMI_FAILED;
use gresmap_hardware::{CoreNumbering, CoreNumberingError, Format, Gpu, Machine, Vendor};
use gresmap_slurm::config::NodeDefinition;

use crate::collect::{COLLECT_COMMAND, COLLECT_MULTI_NODE_COMMAND};
use crate::model::{Analysis, NodeSource, NodeSummary};

gresmap_base::rules! {
    /// A file or a command's output was not given, and more could be said with it.
    ///
    /// The finding names what is missing and the command that prints it. Until then, a missing gres.conf is taken to be
    /// correct, and missing hardware to be as configured. Nothing is generated from a guess.
    INPUT_MISSING = "input-missing", Advice;

    /// The input does not settle which OS CPUs make up each core and socket.
    ///
    /// `Cores=` is then left out of the generated file. It is a warning if the CPU lists contradict the counts, which
    /// happens with offline CPUs, or output from two machines. `lscpu -p` settles it.
    CORES_UNSETTLED = "cores-unsettled", Advice;

    /// nvidia-smi shows only part of a GPU's CPUs, or none.
    ///
    /// It cuts long lists, so `0,2,4,6,8,10` can stand for 64 CPUs. Inside a job or container it shows only the CPUs
    /// that it may use. gresmap completes the list from the NUMA node, or else takes the whole socket, and leaves
    /// `Cores=` out where it has nothing to go by.
    AFFINITY_PARTIAL = "affinity-partial", Advice;

    /// The minor numbers have gaps, so the output may not show every GPU.
    ///
    /// That is how a job or container sees a node. It can also be a node that has lost a GPU. A gres.conf from such
    /// output would leave GPUs out. Run the commands as root, outside any job.
    GPUS_HIDDEN = "gpus-hidden", Warning;

    /// Pasted hardware is none of slurm.conf's nodes.
    ///
    /// Its label names no node, or it has no label and fits no node line, or several that differ. Name its nodes on the
    /// page or with `--match`, or collect it with `clush -b`.
    HARDWARE_UNMATCHED = "hardware-unmatched", Advice;
}

fn report_missing(message: &str, command: &'static str) -> Finding {
    INPUT_MISSING
        .create_finding(message)
        .with_follow_up_command(command)
}

pub(super) fn check_cluster_input(analysis: &Analysis) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !analysis.has_node_definitions()
        && analysis
            .cluster
            .slurm_conf
            .setting("MaxNodeCount")
            .is_some()
    {
        let message = "slurm.conf has only dynamic nodes. Add their `scontrol create` or `slurmd -Z` commands, or scontrol's output.";
        findings.push(report_missing(message, "scontrol -d show node"));
    } else if !analysis.has_node_definitions() && !analysis.snapshot.nodes.is_empty() {
        let message = "This table of sinfo lacks the nodes' sockets, cores, threads, memory or GRES, or truncates them.";
        findings.push(report_missing(message, "scontrol -d show node"));
    } else if !analysis.has_node_definitions()
        && (!analysis.profiles.is_empty() || analysis.has_gres_conf)
    {
        let message = "Paste slurm.conf too, to see what Slurm makes of your own node lines, \
                       partitions and defaults.";
        findings.push(report_missing(
            message,
            "cat /etc/slurm/slurm.conf /etc/slurm/gres.conf",
        ));
    }
    if analysis.node_summaries.is_empty() && analysis.has_gres_conf {
        let message = "Paste a node's hardware for a map and a generated gres.conf.";
        findings.push(report_missing(message, COLLECT_COMMAND));
    }
    if analysis
        .snapshot
        .jobs
        .iter()
        .any(|job| job.nodes.is_empty())
    {
        let message = "Without `-d`, scontrol does not say which cores and GPUs a job holds.";
        findings.push(report_missing(message, "scontrol -d show job"));
    }
    findings
}

pub(super) fn check_node_input(analysis: &Analysis, summary: &NodeSummary) -> Vec<Finding> {
    let class = analysis.node_class(summary);
    let definitions = &analysis.cluster.slurm_conf.node_definitions;
    let definition = class.map(|class| &definitions[class.definition_index]);
    let has_gpus = definition.is_some_and(|definition| definition.gres_count("gpu") > 0);

    let mut findings = Vec::new();
    if let Some(machine) = analysis.machine(summary) {
        if machine.gpus.is_empty()
            && !machine.has_failed_tool()
            && (has_gpus || !analysis.has_node_definitions())
        {
            let message = "Nothing from nvidia-smi was given for this hardware.";
            findings.push(report_missing(
                message,
                "nvidia-smi topo -m; nvidia-smi -L; nvidia-smi -q",
            ));
        }
        let provided_definition = if analysis.has_node_definitions() {
            definition
        } else {
            None
        };
        findings.extend(check_machine(machine, summary, provided_definition));
        if let Some(finding) = findings
            .iter_mut()
            .find(|finding| finding.has_rule(SMI_FAILED))
            && analysis.is_cpu_only(summary)
        {
            finding.severity = Severity::Advice;
        }
        if analysis.has_node_definitions() && class.is_none() {
            let message = "This hardware is none of slurm.conf's nodes by name, and fits no single node line.";
            let finding = HARDWARE_UNMATCHED.create_finding(message);
            findings.push(finding.with_follow_up_command(COLLECT_MULTI_NODE_COMMAND));
        }
    } else if has_gpus {
        let message = "No hardware output was given, so it is assumed to be as configured. \
                       Paste it to check the files and to generate a gres.conf.";
        findings.push(report_missing(message, COLLECT_COMMAND));
    }
    if has_gpus
        && !analysis.has_unknown_file()
        && analysis.node_source == NodeSource::SlurmConf
        && class.is_some_and(|class| analysis.cluster.gres_line_indexes(class).is_none())
    {
        let message = "No gres.conf was given, so a correct one is assumed. \
                       If there really is none, nodes with GPUs will drain.";
        findings.push(report_missing(message, "cat /etc/slurm/gres.conf"));
    }
    findings
}

fn check_machine(
    machine: &Machine,
    summary: &NodeSummary,
    definition: Option<&NodeDefinition>,
) -> Vec<Finding> {
    let mut findings = check_gpu_facts(machine);
    let gpu_list_finding = machine.check_gpu_list();
    let is_gpu_list_complete = gpu_list_finding.is_none();
    findings.extend(gpu_list_finding);
    match summary.core_numbering.as_deref() {
        Some(core_numbering) => findings.extend(check_affinity(machine, core_numbering)),
        None => findings.extend(check_core_numbering(machine, definition)),
    }
    if is_gpu_list_complete {
        findings.extend(check_skipped_minors(machine, definition));
    }
    findings
}

/// `nvidia_command`, or its counterpart if `machine` has another vendor's GPUs.
fn select_command(machine: &Machine, nvidia_command: &'static str) -> &'static str {
    match machine.vendor() {
        Vendor::Amd => Format::Amd.command(),
        Vendor::Intel => Format::Intel.command(),
        Vendor::Nvidia => nvidia_command,
    }
}

fn check_gpu_facts(machine: &Machine) -> Vec<Finding> {
    let gpus = &machine.gpus;
    let mut findings = Vec::new();
    if machine.plan.is_none() && gpus.iter().any(|gpu| gpu.minor.is_none()) {
        let message =
            "The device files are not known, and their numbers need not be the GPUs' indexes.";
        findings.push(report_missing(message, machine.get_device_file_command()));
    }
    if machine.vendor() == Vendor::Nvidia && gpus.iter().any(|gpu| gpu.full_name().is_none()) {
        let message = "The GPUs' whole names are not known, and `Type=` comes from them.";
        findings.push(report_missing(message, "nvidia-smi -L"));
    }
    let real_gpus = gpus.iter().filter(|gpu| !gpu.needs_partitioning());
    let mut mig_devices = real_gpus.flat_map(|gpu| &gpu.mig_devices);
    if mig_devices.any(|device| device.profile.is_none() || device.gpu_instance.is_none()) {
        let message = "MIG slices need both their profiles and their instance ids.";
        findings.push(report_missing(message, "nvidia-smi -L; nvidia-smi -q"));
    }
    let has_affinities = gpus
        .iter()
        .all(|gpu| gpu.cpu_affinity.is_some() || gpu.numa_affinity.is_some());
    // Xe Links are not read.
    let needs_matrix = !has_affinities || machine.vendor() != Vendor::Intel;
    if !gpus.is_empty() && machine.topology_matrix.is_empty() && needs_matrix {
        let message = if has_affinities {
            "The GPUs' links are not known."
        } else {
            "The GPUs' cores and links are not known."
        };
        findings.push(report_missing(
            message,
            select_command(machine, "nvidia-smi topo -m"),
        ));
    }
    findings
}

fn check_core_numbering(machine: &Machine, definition: Option<&NodeDefinition>) -> Option<Finding> {
    let configured_shape = definition.and_then(NodeDefinition::explicit_shape);
    let (severity, message) = match CoreNumbering::from_machine(machine, configured_shape).err()? {
        CoreNumberingError::MissingShape => (
            Severity::Advice,
            "Nothing gives the sockets, cores and threads, which `Cores=` and the what-if need.",
        ),
        CoreNumberingError::Inconsistent => (
            Severity::Warning,
            "The CPU lists do not fit the counts of sockets, cores and threads, \
             so `Cores=` is not settled.",
        ),
        CoreNumberingError::Ambiguous => (
            Severity::Warning,
            "The CPU lists fit more than one numbering of the cores, so `Cores=` is not settled.",
        ),
    };
    let finding = CORES_UNSETTLED
        .create_finding(message)
        .with_severity(severity);
    Some(finding.with_follow_up_command("lscpu; lscpu -p"))
}

fn check_affinity(machine: &Machine, core_numbering: &CoreNumbering) -> Option<Finding> {
    if machine.topology_matrix.is_empty() {
        return None;
    }
    let message = machine
        .gpus
        .iter()
        .find_map(|gpu| describe_partial_affinity(gpu, core_numbering))?;
    let command = select_command(machine, "lscpu -p; nvidia-smi topo -m");
    Some(
        AFFINITY_PARTIAL
            .create_finding(message)
            .with_follow_up_command(command),
    )
}

fn describe_partial_affinity(gpu: &Gpu, core_numbering: &CoreNumbering) -> Option<&'static str> {
    let Some(affinity) = core_numbering.gpu_affinity(gpu) else {
        return Some(
            "Nothing says which CPUs a GPU is near. Run the command outside any job or container.",
        );
    };
    if affinity.is_widened_to_socket {
        return Some("A GPU's CPU list is cut short or partial, so its whole socket is taken.");
    }
    if gpu.vendor == Vendor::Nvidia && gpu.cpu_affinity.as_ref() != Some(&affinity.cpus) {
        return Some(
            "A GPU's CPU list is cut short, or was printed inside a job, \
             so its NUMA node's CPUs are taken.",
        );
    }
    None
}

/// Whether the minor numbers have gaps, and `Gres=` does not count exactly the visible devices.
pub(super) fn may_hide_gpus(machine: &Machine, definition: Option<&NodeDefinition>) -> bool {
    let device_count = machine.count_devices();
    let is_as_configured =
        definition.is_some_and(|definition| definition.gres_count("gpu") == device_count);
    !is_as_configured && !machine.find_skipped_minors().is_empty()
}

fn check_skipped_minors(machine: &Machine, definition: Option<&NodeDefinition>) -> Option<Finding> {
    if !may_hide_gpus(machine, definition) {
        return None;
    }
    let skipped_minors = machine.find_skipped_minors();
    let message = format!(
        "No GPU shown has minor number {skipped_minors}. \
         If this was run inside a job or container, the node has more GPUs."
    );
    Some(
        GPUS_HIDDEN
            .create_finding(message)
            .with_follow_up_command(COLLECT_COMMAND),
    )
}
