//! The script that binds each task, where Slurm's options cannot.

use gresmap_base::IdSet;
use gresmap_simulation::binding::Binding;
use gresmap_slurm::request::quote_shell_word;
use gresmap_slurm::step::OsCpuMap;
use gresmap_slurm::{Cluster, GpuIndex};

/// Returns `None` if there is nothing for a wrapper to set. With `sets_nic`, it names each task's
/// NIC to UCX, unless some task has none.
pub(crate) fn format_wrapper_script(
    binding: &Binding,
    sets_nic: bool,
    cluster: &Cluster,
) -> Option<String> {
    let gpu_variable = (binding.layout.gpu_variable).filter(|_| binding.wrapper.binds_gpus);
    let cpu_map = OsCpuMap::new(cluster.node(binding.node).class);
    let cpu_map = cpu_map.filter(|_| binding.wrapper.binds_cpus);
    let nics = list_named_nics(binding).filter(|_| sets_nic);
    if gpu_variable.is_none() && cpu_map.is_none() && nics.is_none() {
        return None;
    }

    let job_gpus: IdSet<GpuIndex> = binding.ranks.iter().filter_map(|rank| rank.gpu).collect();
    let mut script = String::from(
        "#!/bin/sh\n# Binds a task by its rank on the node, and runs the program.\n\
         case $SLURM_LOCALID in\n",
    );
    for (local_rank, rank) in binding.ranks.iter().enumerate() {
        script += &format!("  {local_rank})");
        if let (Some(_), Some(gpu)) = (gpu_variable, rank.gpu) {
            script += &format!(" gpu_field={}", job_gpus.rank(gpu) + 1);
        }
        if let (Some(map), Some(cpu_ids)) = (cpu_map, &rank.cpu_ids) {
            script += &format!(" cpus={}", map.list_os_cpus(cpu_ids));
        }
        if let Some(nics) = &nics {
            script += &format!(" nic={}", quote_shell_word(nics[local_rank]));
        }
        script += " ;;\n";
    }
    script +=
        "  *) echo \"$0: no binding for SLURM_LOCALID=$SLURM_LOCALID\" >&2; exit 1 ;;\nesac\n";
    if let Some(variable) = gpu_variable {
        // Slurm's list can have numbers or UUIDs.
        let name = variable.name();
        script +=
            &format!("{name}=$(echo \"${name}\" | cut -d, -f\"$gpu_field\")\nexport {name}\n");
    }
    if nics.is_some() {
        script += "export UCX_NET_DEVICES=\"$nic:1\"\n";
    }
    script += match cpu_map {
        Some(_) => "exec taskset -c \"$cpus\" \"$@\"\n",
        None => "exec \"$@\"\n",
    };
    Some(script)
}

/// Returns the NIC of each task, if every one has a device name that holds on any node of the job.
pub(crate) fn list_named_nics<'a>(binding: &Binding<'a>) -> Option<Vec<&'a str>> {
    if !binding.takes_all_gpus {
        return None;
    }
    let nics = binding.ranks.iter().map(|rank| {
        let name = binding.layout.get_gpu(rank.gpu?).nic?;
        // Without its legend, the matrix has only labels such as `NIC0`.
        (!name.starts_with("NIC")).then_some(name)
    });
    nics.collect()
}
