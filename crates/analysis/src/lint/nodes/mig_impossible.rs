use std::collections::BTreeMap;

use gresmap_base::{TokenSpan, format_count};
use gresmap_hardware::mig::{
    MigSupport, ModelHint, ProfileName, ProfileRequest, check_one_gpu, check_profile,
    count_required_gpus,
};
use itertools::Itertools;

use crate::lint::configured_gpu::ConfiguredGpu;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// A GPU type names a MIG profile that cannot exist.
    ///
    /// The name is compared with the profiles of the node's GPUs, of the model in the type, or else of every model.
    /// AutoDetect never finds such a slice, so the node drains. On an explicit line, the type misleads users about
    /// what they get. `gresmap mig` lists the profiles of your GPUs.
    MIG_PROFILE_IMPOSSIBLE = "mig-profile-impossible", Warning;

    /// The configured MIG slices cannot exist together.
    ///
    /// The slices that gres.conf lists for one GPU need more compute slices or memory slots than it has, or the same
    /// slots, or are listed beside the whole GPU. With hardware output, the slices in `Gres=` must also fit on the
    /// node's GPUs.
    MIG_LAYOUT_IMPOSSIBLE = "mig-layout-impossible", Warning;
}

pub(super) fn check_profiles(context: &NodeContext) -> Option<Violation> {
    let node_line_types = (context.list_configured_types().into_iter())
        .map(|(gres_type, _)| (gres_type, Some(context.gres_span())));
    let line_types = context.gpus.iter().filter_map(|gpu| {
        Some((
            gpu.gres_type.as_deref()?,
            context.find_key_span(gpu, &["Type"]),
        ))
    });
    for (gres_type, span) in node_line_types.chain(line_types) {
        if let Some((name, label)) = ProfileName::find_in(gres_type)
            && !has_real_slice(name, context)
            && let Err(error) = check_profile(name, &infer_model(label, context))
        {
            let finding = MIG_PROFILE_IMPOSSIBLE.create_finding(error.to_string());
            return Some(Violation::without_plan(finding.with_span(span)));
        }
    }
    None
}

fn has_real_slice(name: ProfileName, context: &NodeContext) -> bool {
    let gpus = context.machine.iter().flat_map(|machine| &machine.gpus);
    gpus.flat_map(|gpu| &gpu.mig_devices)
        .any(|slice| slice.parse_profile() == Some(name))
}

/// `label` is the part of a type before its profile.
fn infer_model(label: &str, context: &NodeContext) -> ModelHint {
    // Such a release derives the size in the name from the usable memory, which no table has.
    if context.cluster.release.features().mig_slices_have_links {
        return ModelHint::Unlisted;
    }
    let mut tables = Vec::new();
    for gpu in context.machine.iter().flat_map(|machine| &machine.gpus) {
        match gpu.find_mig_support() {
            MigSupport::Listed { table, .. } if !tables.contains(&table) => tables.push(table),
            MigSupport::Unknown if gpu.full_name().is_some() => return ModelHint::Unlisted,
            MigSupport::Unknown => return ModelHint::from_label(label),
            MigSupport::Listed { .. } | MigSupport::Unsupported => {}
        }
    }
    if tables.is_empty() {
        return ModelHint::from_label(label);
    }
    ModelHint::Tables(tables)
}

fn report_layout(message: String, span: Option<TokenSpan>) -> Violation {
    Violation::without_plan(
        MIG_LAYOUT_IMPOSSIBLE
            .create_finding(message)
            .with_span(span),
    )
}

/// Checks the slices that explicit lines put on each GPU.
pub(super) fn check_listed_slices(context: &NodeContext) -> Option<Violation> {
    let mut slices_by_file: BTreeMap<&str, Vec<&ConfiguredGpu>> = BTreeMap::new();
    for gpu in &context.gpus {
        let (capabilities, other_files): (Vec<&str>, Vec<&str>) =
            (gpu.files.split(',')).partition(|file| file.starts_with("/dev/nvidia-caps/"));
        if let ([_, ..], &[gpu_file]) = (&*capabilities, &*other_files) {
            slices_by_file.entry(gpu_file).or_default().push(gpu);
        }
    }
    for gpu in &context.gpus {
        if slices_by_file.contains_key(gpu.files.as_str()) {
            let message = format!("{} is listed both whole and as MIG slices.", gpu.files);
            return Some(report_layout(
                message,
                context.find_key_span(gpu, &["File"]),
            ));
        }
    }
    for (gpu_file, slices) in slices_by_file {
        let types = slices.iter().filter_map(|gpu| gpu.gres_type.as_deref());
        let (requests, labels): (Vec<_>, Vec<_>) = (types.filter_map(ProfileName::find_in))
            .map(|(name, label)| (ProfileRequest::new(name, 1), label))
            .unzip();
        let hint = infer_model(labels.first().unwrap_or(&""), context);
        if let Err(error) = check_one_gpu(&requests, &hint) {
            let names = requests
                .iter()
                .map(|request| request.name)
                .sorted()
                .dedup_with_count();
            let message = format!(
                "{gpu_file} cannot have {}. {error}",
                names
                    .map(|(count, name)| format!("{count} x `{name}`"))
                    .join(" and ")
            );
            let span = context.find_key_span(slices.last()?, &["Type"]);
            return Some(report_layout(message, span));
        }
    }
    None
}

/// Checks the counts of `Gres=` against the number of GPUs, if those are of one model.
pub(super) fn check_slice_counts(context: &NodeContext) -> Option<Violation> {
    let machine = context.inventory.as_ref().and(context.machine)?;
    let configured_types = context.list_configured_types();
    if configured_types
        .iter()
        .all(|(gres_type, _)| ProfileName::find_in(gres_type).is_none())
    {
        return None;
    }
    let tables = machine.gpus.iter().map(|gpu| gpu.find_mig_table());
    let table = tables.dedup().exactly_one().ok()??;
    let mut requests = Vec::new();
    let mut whole_count = 0;
    for (gres_type, count) in configured_types {
        match ProfileName::find_in(gres_type) {
            Some((name, _)) if table.find_profile(name).is_some() => {
                requests.push(ProfileRequest::new(name, count as u32));
            }
            Some(_) => return None,
            None => whole_count += count,
        }
    }
    // Any type can be that of a slice, if the node has as many devices as it should.
    if context.configured_gpu_count() == machine.count_devices() {
        whole_count = 0;
    }
    let required_count = whole_count + count_required_gpus(table, &requests);
    if required_count <= machine.gpus.len() as u64 {
        return None;
    }
    let message = format!(
        "`{}` needs at least {} of the model {}, and the node has {}.",
        context.definition.gres_by_name("gpu").join(","),
        format_count(required_count, "GPU"),
        table.title,
        machine.gpus.len()
    );
    Some(report_layout(message, Some(context.gres_span())))
}
