//! Builds the shell script that runs all of the commands that collect input.

use gresmap_hardware::Vendor;
use gresmap_slurm::hostlist;
use gresmap_slurm::request::quote_shell_word;
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::secrets::{MASK, PUBLIC_SUFFIXES, list_secret_suffixes};
use itertools::Itertools;

use crate::collect::{
    COLLECT_AMD_COMMAND, COLLECT_COMMAND, COLLECT_INTEL_COMMAND, COLLECT_POLICY_COMMAND,
    COLLECT_SCONTROL_COMMAND, COLLECT_SQUEUE_COMMAND,
};

/// Each `@NAME@` in it stands for the quoted value of a variable.
const TEMPLATE: &str = include_str!("collect_script.sh");

const SLURM_COMMANDS: &[&str] = &[
    COLLECT_SCONTROL_COMMAND,
    COLLECT_SQUEUE_COMMAND,
    COLLECT_POLICY_COMMAND,
];
const HARDWARE_COMMANDS: [(Vendor, &str); 3] = [
    (Vendor::Nvidia, COLLECT_COMMAND),
    (Vendor::Amd, COLLECT_AMD_COMMAND),
    (Vendor::Intel, COLLECT_INTEL_COMMAND),
];

/// The argument of [`build_collect_script`] is no list of nodes.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a list of nodes, such as gpu[01-04]")]
pub struct InvalidNodeList(String);

/// Returns a read-only POSIX shell script whose output is a complete input.
///
/// Without arguments, it takes the hardware of the nodes in `hostlist`, or else of its own host.
pub fn build_collect_script(hostlist: Option<&str>) -> Result<String, InvalidNodeList> {
    let node_names = match hostlist {
        Some(list) => hostlist::expand(list)
            .ok()
            .filter(|names| names.iter().all(|name| hostlist::is_node_name(name)))
            .ok_or_else(|| InvalidNodeList(list.to_owned()))?,
        None => Vec::new(),
    };
    let other_kinds = ConfigKind::ALL
        .into_iter()
        .filter(|&kind| kind != ConfigKind::Slurm);
    let slurm_commands = SLURM_COMMANDS.iter().flat_map(|list| split_commands(list));
    let gpu_tools = HARDWARE_COMMANDS.map(|(vendor, _)| vendor.smi_tool_name());
    let values = [
        (
            "@FILE_NAMES@",
            other_kinds.map(ConfigKind::file_name).join(" "),
        ),
        ("@SECRET_KEYS@", list_secret_suffixes().join("|")),
        ("@PUBLIC_KEYS@", PUBLIC_SUFFIXES.join("|")),
        ("@MASK@", MASK.to_owned()),
        ("@SLURM_COMMANDS@", slurm_commands.unique().join("\n")),
        ("@GPU_TOOLS@", gpu_tools.join(" ")),
        ("@HARDWARE_COMMANDS@", list_hardware_lines().join("\n")),
        ("@NODES@", node_names.join(" ")),
    ];
    let mut script = TEMPLATE.to_owned();
    for (placeholder, value) in values {
        script = script.replace(placeholder, &quote_shell_word(&value));
    }
    Ok(script)
}

/// The script sets the locale once.
fn split_commands(list: &str) -> impl Iterator<Item = &str> {
    list.split("; ")
        .map(|command| command.trim_start_matches("LC_ALL=C "))
}

/// Lists each command after the tool that it needs: its own program if the commands of every vendor
/// have it, or else the vendor's tool.
fn list_hardware_lines() -> Vec<String> {
    let mut lines = Vec::new();
    for (vendor, list) in HARDWARE_COMMANDS {
        for command in split_commands(list) {
            let mut lists = HARDWARE_COMMANDS.iter();
            let is_common = lists.all(|(_, list)| split_commands(list).contains(&command));
            let tool = match command.split(' ').next() {
                Some(program) if is_common => program,
                _ => vendor.smi_tool_name(),
            };
            lines.push(format!("{tool} {command}"));
        }
    }
    lines.into_iter().unique().collect()
}
