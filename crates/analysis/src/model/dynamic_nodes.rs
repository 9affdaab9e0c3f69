//! Defines the nodes that are added to a running cluster, and predicts the refusal of their commands.

use gresmap_base::{Finding, Severity};
use gresmap_input::files::InferredFile;
use gresmap_slurm::config::{ConfigSource, SelectType, SlurmConf};
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::scontrol::{ClusterSnapshot, DynamicNodeCommand, DynamicNodeProgram};
use gresmap_slurm::{Configuration, ReleaseSelection, hostlist};
use rustc_hash::FxHashSet;

use crate::collect::COLLECT_COMMAND;
use crate::generate::format_placeholder_name;
use crate::inventory::HardwareProfile;

gresmap_base::rules! {
    /// Slurm refuses a `scontrol create` or a `slurmd -Z`, so its nodes are not added.
    ///
    /// Dynamic nodes need `select/cons_tres`, and a `MaxNodeCount` that leaves room for them. `scontrol create` needs
    /// `State=CLOUD` or `State=FUTURE`, and `slurmd --conf` must not have `NodeName=`.
    DYNAMIC_NODE_REFUSED = "dynamic-node-refused", Error;

    /// `slurmd -Z` takes the node's CPUs and memory from hardware that the input does not describe.
    ///
    /// The node has no part in the answers. Add its hardware output, or `scontrol show node`.
    DYNAMIC_NODE_UNKNOWN = "dynamic-node-unknown", Warning;
}

pub(super) struct DynamicNodeResolver<'a> {
    pub slurm_conf: &'a SlurmConf,
    pub profiles: &'a [HardwareProfile],
    pub selection: ReleaseSelection,
}

/// The reason why a command adds no node.
struct Refusal {
    cause: String,
    slurm_message: Option<String>,
}

impl DynamicNodeResolver<'_> {
    /// Returns the node lines of the dynamic nodes in `snapshot`, or `None` if it adds none.
    pub fn infer_node_lines(
        &self,
        snapshot: &ClusterSnapshot,
        findings: &mut Vec<Finding>,
    ) -> Option<InferredFile> {
        // What scontrol shows supersedes the command that created it. Without other nodes, all of
        // scontrol's are inferred later.
        let has_other_nodes =
            self.slurm_conf.node_count() > 0 || !snapshot.dynamic_node_commands.is_empty();
        if !has_other_nodes
            || (snapshot.dynamic_node_commands.is_empty()
                && !snapshot.nodes.iter().any(|node| node.is_dynamic()))
        {
            return None;
        }
        let shown_nodes = snapshot
            .nodes
            .iter()
            .filter(|node| node.is_dynamic() && self.slurm_conf.node_index(&node.name).is_none());
        let mut added_names: FxHashSet<String> =
            shown_nodes.map(|node| node.name.clone()).collect();
        let mut text = snapshot.format_node_lines(&|node| added_names.contains(&node.name));
        for command in &snapshot.dynamic_node_commands {
            let definitions = self.list_definitions(command);
            if definitions.is_empty() && added_names.is_empty() {
                findings.push(report_unknown_hardware(command));
            }
            for (list, attributes) in definitions {
                let mut names = hostlist::expand(&list).unwrap_or_default();
                if names.iter().any(|name| added_names.contains(name)) {
                    continue;
                }
                let line = format!("NodeName={list} {attributes}\n");
                if let Some(refusal) = self.find_refusal(command, &line, &names, added_names.len())
                {
                    findings.push(report_refusal(command, refusal));
                    continue;
                }
                text += &line;
                added_names.extend(names.drain(..));
            }
        }
        (!text.is_empty()).then(|| InferredFile::parse(ConfigKind::Slurm, None, &text))
    }

    /// The host list and the attributes of each node line that `command` amounts to. Without
    /// `CPUs=`, slurmd puts its hardware before the attributes.
    fn list_definitions(&self, command: &DynamicNodeCommand) -> Vec<(String, String)> {
        if command.program == DynamicNodeProgram::Scontrol || find_value(command, "CPUs").is_some()
        {
            let list = command
                .hostlist
                .clone()
                .unwrap_or_else(|| format_placeholder_name(0));
            return vec![(list, command.attributes.clone())];
        }
        let mut definitions = Vec::new();
        for (index, profile) in self.profiles.iter().enumerate() {
            let (Some(shape), Some(list)) = (
                profile.machine.cpu_info.shape,
                self.find_hostlist(command, index),
            ) else {
                continue;
            };
            let mut attributes = format!(
                "Sockets={} CoresPerSocket={} ThreadsPerCore={} {}",
                shape.socket_count,
                shape.cores_per_socket,
                shape.threads_per_core,
                command.attributes
            );
            match (find_value(command, "RealMemory"), profile.machine.memory_mb) {
                (Some(_), _) => {}
                (None, Some(memory_mb)) => attributes += &format!(" RealMemory={memory_mb}"),
                (None, None) => continue,
            }
            definitions.push((list, attributes));
        }
        definitions
    }

    /// The nodes with the hardware of the profile `index` on which `command` runs.
    fn find_hostlist(&self, command: &DynamicNodeCommand, index: usize) -> Option<String> {
        let names = &self.profiles[index].node_names;
        let is_only_machine = names.is_empty() && self.profiles.len() == 1;
        if let Some(name) = &command.hostlist {
            return (is_only_machine || names.contains(name)).then(|| name.clone());
        }
        if is_only_machine {
            return Some(format_placeholder_name(index));
        }
        let undefined_names: Vec<&String> = names
            .iter()
            .filter(|name| self.slurm_conf.node_index(name).is_none())
            .collect();
        (!undefined_names.is_empty()).then(|| hostlist::compress(undefined_names))
    }

    /// `added_count` is the number of dynamic nodes before `names`, which `line` defines.
    fn find_refusal(
        &self,
        command: &DynamicNodeCommand,
        line: &str,
        names: &[String],
        added_count: usize,
    ) -> Option<Refusal> {
        let refuse = |cause: &str, slurm_message: Option<&str>| {
            Some(Refusal {
                cause: cause.to_owned(),
                slurm_message: slurm_message.map(str::to_owned),
            })
        };
        let release = self.selection.release;
        if !release.features().has_dynamic_nodes {
            return refuse(&format!("Slurm {release} has no dynamic nodes."), None);
        }
        if command.program == DynamicNodeProgram::Slurmd
            && find_value(command, "NodeName").is_some()
        {
            return refuse(
                "`--conf` has `NodeName=`.",
                Some("option 'NodeName=' not allowed in --conf"),
            );
        }
        if let Some(cause) = self.find_line_error(line) {
            return refuse(&cause, Some("Failed to parse nodeline"));
        }
        let state = find_value(command, "State")
            .unwrap_or_default()
            .to_ascii_lowercase();
        if command.program == DynamicNodeProgram::Scontrol
            && !["cloud", "future", "external"].contains(&state.as_str())
        {
            return refuse(
                "It needs `State=CLOUD` or `State=FUTURE`.",
                Some("Invalid node state specified"),
            );
        }
        if let Some(name) = names
            .iter()
            .find(|name| self.slurm_conf.node_index(name).is_some())
        {
            return refuse(&format!("slurm.conf already defines {name}."), None);
        }
        if !self.slurm_conf.is_fully_read {
            return None;
        }
        if self.slurm_conf.policy.select_type != SelectType::ConsTres {
            return refuse("Dynamic nodes need `SelectType=select/cons_tres`.", None);
        }
        let node_count = self.slurm_conf.node_count() + added_count + names.len();
        let limit = self
            .slurm_conf
            .setting("MaxNodeCount")
            .and_then(|pair| pair.value.parse().ok());
        if node_count > limit.unwrap_or(0) {
            let cause = format!("slurm.conf needs a `MaxNodeCount` of at least {node_count}.");
            return refuse(&cause, Some("Unable to add node, node table is full"));
        }
        None
    }

    /// The cause of the first error that `line` would have in slurm.conf.
    fn find_line_error(&self, line: &str) -> Option<String> {
        let file = ConfigKind::Slurm.parse_generated(line);
        let sources = [ConfigSource::unnamed(ConfigKind::Slurm, &file)];
        let findings = Configuration::from_sources(&sources, self.selection).findings;
        let error = findings
            .into_iter()
            .find(|finding| finding.severity == Severity::Error)?;
        Some(format!(
            "Its node line is invalid. In slurm.conf it would give: {}",
            error.message
        ))
    }
}

fn find_value<'a>(command: &'a DynamicNodeCommand, key: &str) -> Option<&'a str> {
    let mut pairs = command
        .attributes
        .split_whitespace()
        .filter_map(|word| word.split_once('='));
    Some(pairs.find(|(name, _)| name.eq_ignore_ascii_case(key))?.1)
}

fn report_refusal(command: &DynamicNodeCommand, refusal: Refusal) -> Finding {
    let message = format!("Slurm refuses this command. {}", refusal.cause);
    let finding = DYNAMIC_NODE_REFUSED
        .create_finding(message)
        .with_span(command.span);
    match refusal.slurm_message {
        Some(text) => finding.with_slurm_message(text),
        None => finding,
    }
}

fn report_unknown_hardware(command: &DynamicNodeCommand) -> Finding {
    DYNAMIC_NODE_UNKNOWN
        .create_finding("This node was not checked: `--conf` has no `CPUs=`, and no output gives its CPUs and memory.")
        .with_span(command.span)
        .with_follow_up_command(COLLECT_COMMAND)
}
