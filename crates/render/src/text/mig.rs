//! Formats the report of a MIG plan.

use gresmap_base::format_count;
use itertools::Itertools;

use super::layout::{format_cell, format_table};
use crate::report::{MigGpu, MigGroup, MigModel, MigPlan};

/// The GPUs, and then the commands and files of the plan, or else the profiles to choose from.
pub fn format_mig_plan(report: &MigPlan) -> String {
    let mut sections: Vec<String> = report.groups.iter().map(format_group).collect();
    let Some(plan) = &report.plan else {
        sections.extend(report.models.iter().map(format_model));
        return sections.join("\n");
    };
    for group in &report.groups {
        if let Some(commands) = &group.commands {
            sections.push(format!("Commands for {}:\n{commands}", get_title(group)));
        }
    }
    sections.push(format!("The plan, which mig-parted reads too:\n{plan}"));
    sections.push(report.gres_conf.clone());
    sections.push(report.slurm_conf.clone());
    sections.join("\n")
}

fn get_title(group: &MigGroup) -> &str {
    group.nodes.as_deref().unwrap_or("this node")
}

fn format_group(group: &MigGroup) -> String {
    let rows = group.gpus.iter().enumerate().map(|(index, gpu)| {
        vec![
            index.to_string(),
            format_cell(gpu.name.as_ref()),
            format_mode(gpu),
        ]
    });
    let state = if group.planned { "Planned" } else { "Present" };
    let table = format_table(&["nvidia-smi", "Model", "Use"], rows);
    format!("{state} GPUs of {}:\n{table}", get_title(group))
}

fn format_mode(gpu: &MigGpu) -> String {
    if gpu.shards > 0 {
        return format_count(gpu.shards, "shard");
    }
    if gpu.slices.is_empty() {
        return "whole".to_owned();
    }
    let mut slices = gpu.slices.iter().map(|slice| {
        let profile = slice.profile.as_deref().unwrap_or("slice");
        let slot = slice.start_slot.map_or_default(|slot| format!("@{slot}"));
        format!("{profile}{slot}")
    });
    format!("MIG {}", slices.join(" "))
}

fn format_model(model: &MigModel) -> String {
    let rows = model.profiles.iter().map(|profile| {
        vec![
            profile.name.clone(),
            profile.id.to_string(),
            profile.compute_slices.to_string(),
            profile.memory_slots.to_string(),
            profile.start_slots.iter().join(","),
        ]
    });
    let headings = [
        "Profile",
        "Id",
        "Compute slices",
        "Memory slots",
        "Start slots",
    ];
    format!(
        "Profiles of the {}:\n{}",
        model.name,
        format_table(&headings, rows)
    )
}
