//! The NICs of a target as a GRES.

use gresmap_base::{IdSet, format_count};
use gresmap_hardware::{Device, Format, LinkType};
use gresmap_slurm::CoreIndex;
use gresmap_slurm::config::GresItem;

use super::line::GeneratedLine;
use super::plan::GenerationPlan;
use super::target::GenerationTarget;

pub(super) const NIC_GRES: &str = "nic";

/// The paths that stay within one NUMA node, nearest first.
const LOCAL_LINKS: [LinkType; 4] = [LinkType::Pix, LinkType::Pxb, LinkType::Phb, LinkType::Node];

/// The item of `Gres=`. Returns `None` if the output shows no NIC, or gres.conf lists some already.
pub(super) fn build_nic_item(target: &GenerationTarget) -> Option<GresItem> {
    let count = target.machine.nics.len() as u64;
    (count > 0 && !has_nic_lines(target)).then(|| GresItem::new(NIC_GRES, None, count))
}

/// The lines for [`build_nic_item`], or a comment that says why there are none.
pub(super) fn build_nic_lines(plan: &GenerationPlan) -> Vec<GeneratedLine> {
    let machine = plan.target.machine;
    if has_nic_lines(plan.target) {
        return vec![GeneratedLine::comment("Your lines for the NICs are kept.")];
    }
    if machine.nics.is_empty() {
        return vec![GeneratedLine::check(
            "no NIC is listed, because the output shows none. `nvidia-smi topo -m` and \
             `lstopo-no-graphics --of xml` show them.",
        )];
    }
    let Some(files) = machine.list_nic_files() else {
        let comment = format!(
            "Slurm only counts the {}, because their device files are not known. For File= and \
             Cores=, paste `{}`.",
            format_count(machine.nics.len(), "NIC"),
            Format::Verbs.command()
        );
        let line = format!("Name={NIC_GRES} Count={}", machine.nics.len());
        return vec![
            GeneratedLine::comment(comment),
            GeneratedLine::Setting(line),
        ];
    };

    // slurmctld reports an error if only some lines of a GRES have cores.
    let cores: Option<Vec<_>> = (0..files.len())
        .map(|index| find_nic_cores(plan, index))
        .collect();
    let mut lines = vec![
        GeneratedLine::comment(format!("The NICs are {}.", machine.nics.join(", "))),
        GeneratedLine::check(
            "with ConstrainDevices=yes, a job can use RDMA only on the NICs that it requests.",
        ),
    ];
    for (index, file) in files.iter().enumerate() {
        let mut line = format!("Name={NIC_GRES} File={file}");
        if let Some(cores) = &cores {
            line += &format!(" Cores={}", cores[index]);
        }
        lines.push(GeneratedLine::Setting(line));
    }
    lines
}

fn has_nic_lines(target: &GenerationTarget) -> bool {
    let mut names = target.gres_lines.iter().filter_map(|line| line.name());
    names.any(|name| name.contains_item(NIC_GRES))
}

/// The cores of the nearest GPU on the NIC's NUMA node.
fn find_nic_cores<'a>(plan: &'a GenerationPlan, nic_index: usize) -> Option<&'a IdSet<CoreIndex>> {
    let machine = plan.target.machine;
    let device = LOCAL_LINKS.into_iter().find_map(|link| {
        plan.inventory.devices.iter().find(|device| {
            machine.link_type(Device::Gpu(device.smi_index), Device::Nic(nic_index)) == Some(link)
        })
    })?;
    device.cores.as_ref()
}
