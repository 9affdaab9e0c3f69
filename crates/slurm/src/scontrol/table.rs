//! The table of devices that `slurmd -G` prints, and that slurmd logs at start-up.

use gresmap_hardware::{Gpu, MinorNumber, Vendor};

use super::record::Field;
use crate::syntax::quote_value;

/// The row of one GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GresTableRow {
    pub gres_type: Option<String>,
    pub file: String,
    pub cores: Option<String>,
    pub links: Option<String>,
    /// The row has Intel's environment flag and not AMD's, whose device files have the same names.
    pub is_intel: bool,
}

impl GresTableRow {
    /// Returns `None` unless `line` is the row of a GPU with a device file.
    pub fn parse(line: &str) -> Option<Self> {
        let fields = line.strip_prefix("Gres Name=gpu ")?;
        Some(Self {
            gres_type: find_value(fields, "Type"),
            file: find_value(fields, "File")?,
            cores: find_value(fields, "Cores"),
            links: find_value(fields, "Links"),
            is_intel: fields.contains("ENV_ONEAPI") && !fields.contains("ENV_RSMI"),
        })
    }

    /// Returns `None` unless the row's file is that of one whole GPU.
    pub fn to_gpu(&self) -> Option<Gpu> {
        let (vendor, number) = [Vendor::Nvidia, Vendor::Amd]
            .into_iter()
            .find_map(|vendor| {
                Some((vendor, self.file.strip_prefix(vendor.device_file_prefix())?))
            })?;
        Some(Gpu {
            vendor: if self.is_intel { Vendor::Intel } else { vendor },
            name: self.gres_type.clone(),
            minor: Some(MinorNumber(number.parse().ok()?)),
            ..Gpu::default()
        })
    }

    /// Formats the row as the `Key=value` pairs of a line of gres.conf.
    pub fn format_pairs(&self) -> String {
        let file_key = if self.file.contains(",/") {
            "MultipleFiles"
        } else {
            "File"
        };
        let mut pairs = Vec::new();
        if let Some(gres_type) = &self.gres_type {
            pairs.push(format!("Type={}", quote_value(gres_type)));
        }
        pairs.push(format!("{file_key}={}", quote_value(&self.file)));
        if let Some(cores) = &self.cores {
            pairs.push(format!("Cores={}", quote_value(cores)));
        }
        if let Some(links) = &self.links {
            pairs.push(format!("Links={}", quote_value(links)));
        }
        pairs.join(" ")
    }
}

/// Returns the first value of `key` in `fields` that is set.
fn find_value(fields: &str, key: &str) -> Option<String> {
    fields
        .split_whitespace()
        .filter_map(Field::parse)
        .find(|field| field.key == key && field.is_set())
        .map(|field| field.value.to_owned())
}
