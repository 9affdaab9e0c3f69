//! Tells the names of NVIDIA's GPUs from other text in the same position.

use super::failure::is_failed_value;
use super::fields::{reject_placeholder, starts_with_any};

const BRAND_PREFIXES: &[&str] = &["NVIDIA ", "Tesla ", "GeForce ", "Quadro ", "GRID "];
/// The starts of names that old drivers, or drivers for unreleased GPUs, print without a brand.
const UNBRANDED_PREFIXES: &[&str] = &["TITAN ", "RTX ", "GTX ", "NVS ", "Graphics D", "Orin"];
/// NVIDIA's other products, and the vendor's name in lspci's output.
const OTHER_PRODUCT_WORDS: [&str; 4] = ["ConnectX", "BlueField", "Corporation", "DGX"];
/// The letters before the number of a model such as `A100` or `GH200`.
const MODEL_LETTERS: [&str; 11] = ["A", "B", "GB", "GH", "H", "K", "L", "M", "P", "T", "V"];

pub fn has_nvidia_brand(name: &str) -> bool {
    starts_with_any(name, BRAND_PREFIXES)
        && !OTHER_PRODUCT_WORDS.iter().any(|word| name.contains(word))
}

/// Whether nvidia-smi can print `text` as a GPU's name, which includes its errors.
pub fn is_nvidia_name(text: &str) -> bool {
    let letter_count = text.find(|c: char| c.is_ascii_digit()).unwrap_or(0);
    has_nvidia_brand(text)
        || starts_with_any(text, UNBRANDED_PREFIXES)
        || MODEL_LETTERS.contains(&&text[..letter_count])
        || is_failed_value(text)
        || (!text.is_empty() && reject_placeholder(text).is_none())
}
