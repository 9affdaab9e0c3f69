//! The paths in /sys/class/infiniband that give the device file of each RDMA NIC.

use gresmap_base::Line;
use itertools::Itertools;

use crate::machine::{Machine, VerbsDevice};

const PATH_PREFIX: &str = "/sys/class/infiniband/";
const PATH_INFIX: &str = "/device/infiniband_verbs/uverbs";

pub fn matches_line(line: &str) -> bool {
    line.starts_with(PATH_PREFIX) && parse_line(line).next().is_some()
}

pub fn parse_output(lines: &[Line], machine: &mut Machine) {
    let devices = lines.iter().flat_map(|line| parse_line(line.text));
    machine.verbs_devices = devices.take(Machine::MAX_DEVICES).collect();
}

pub fn redact_line(line: &str) -> Option<String> {
    let paths = parse_line(line)
        .map(|device| {
            format!(
                "{PATH_PREFIX}{}{PATH_INFIX}{}",
                device.nic_name, device.index
            )
        })
        .join(" ");
    (!paths.is_empty()).then_some(paths)
}

/// On a terminal, `ls` prints several paths on a line.
fn parse_line(line: &str) -> impl Iterator<Item = VerbsDevice> {
    line.split_whitespace().filter_map(|path| {
        let (nic_name, index) = path.strip_prefix(PATH_PREFIX)?.split_once(PATH_INFIX)?;
        Some(VerbsDevice {
            nic_name: nic_name.to_owned(),
            index: index.trim_end_matches('/').parse().ok()?,
        })
    })
}
