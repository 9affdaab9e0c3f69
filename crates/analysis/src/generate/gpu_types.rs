//! Selects the `Type=` of each device.

use gresmap_hardware::Vendor;

use super::devices::{DeviceInventory, InventoryDevice};
use super::existing::ExistingConfig;
use super::options::TypeNaming;
use super::type_names::{derive_long_name, matches_detected_name, sanitize_name};

/// A device and its `Type=`.
pub(super) struct TypedDevice {
    /// The index in [`DeviceInventory::devices`].
    pub inventory_index: usize,
    pub gres_type: Option<String>,
}

/// Returns the devices in Slurm's index order, which is grouped by type. Either every device has
/// a type, or none has.
pub(super) fn assign_gres_types(
    inventory: &DeviceInventory,
    vendor: Vendor,
    existing: &ExistingConfig,
    ambiguous_names: &[String],
    naming: TypeNaming,
) -> Vec<TypedDevice> {
    let configured_types = existing.list_gpu_types();
    let mut gres_types = Vec::new();
    for (index, device) in inventory.devices.iter().enumerate() {
        if naming == TypeNaming::Keep
            && let Some(name) = find_line_type(inventory, device, existing, &configured_types)
                .or_else(|| find_type_by_index(inventory, index, &configured_types))
                .or_else(|| inventory.find_configured_type(device, &configured_types, false))
        {
            gres_types.push(Some(name.to_owned()));
        } else {
            gres_types.push(derive_type(device, vendor, ambiguous_names, naming));
        }
    }
    if gres_types.contains(&None) {
        gres_types.fill(None);
    }

    let mut devices = Vec::new();
    for (inventory_index, gres_type) in gres_types.iter().cloned().enumerate() {
        devices.push(TypedDevice {
            inventory_index,
            gres_type,
        });
    }
    devices.sort_by_key(|device| gres_types.iter().position(|name| *name == device.gres_type));
    devices
}

/// The type on the existing line of `device`, unless `Gres=` has only other types, or the type
/// names another model of the machine.
fn find_line_type<'a>(
    inventory: &DeviceInventory,
    device: &InventoryDevice,
    existing: &ExistingConfig<'a>,
    configured_types: &[(&'a str, u64)],
) -> Option<&'a str> {
    let line_type = existing.find_gpu(device)?.gres_type?;
    let names_device = |device: &InventoryDevice| {
        let detected_name = device.detected_name.as_deref().unwrap_or_default();
        matches_detected_name(line_type, detected_name)
    };
    if !names_device(device) && inventory.devices.iter().any(names_device) {
        return None;
    }
    if configured_types.is_empty() {
        return Some(line_type);
    }
    configured_types
        .iter()
        .map(|&(name, _)| name)
        .find(|name| name.eq_ignore_ascii_case(line_type))
}

/// If several types divide identical devices exactly, the type of the device at `index`.
fn find_type_by_index<'a>(
    inventory: &DeviceInventory,
    index: usize,
    configured_types: &[(&'a str, u64)],
) -> Option<&'a str> {
    let total_count: u64 = configured_types.iter().map(|&(_, count)| count).sum();
    if configured_types.len() < 2
        || total_count != inventory.devices.len() as u64
        || !inventory.is_single_model()
    {
        return None;
    }
    configured_types
        .iter()
        .flat_map(|&(name, count)| std::iter::repeat_n(name, count as usize))
        .nth(index)
}

/// Derives a type from the device's product name.
fn derive_type(
    device: &InventoryDevice,
    vendor: Vendor,
    ambiguous_names: &[String],
    naming: TypeNaming,
) -> Option<String> {
    let detected_name = device.detected_name.as_deref();
    let is_ambiguous = device
        .short_name
        .as_ref()
        .is_some_and(|name| ambiguous_names.contains(name));
    match naming {
        TypeNaming::None => None,
        TypeNaming::Full => detected_name.map(sanitize_name),
        TypeNaming::Keep | TypeNaming::Short if is_ambiguous => detected_name.map(derive_long_name),
        // For some models RSMI detects a brand name that AMD's tools do not print, so a derived
        // type might never match. The same holds for Intel's detector.
        TypeNaming::Keep if vendor != Vendor::Nvidia => None,
        TypeNaming::Keep | TypeNaming::Short => device.short_name.clone(),
    }
}
