//! Derives `Type=` names, which are always a substring of the name that AutoDetect reports.

use std::collections::BTreeSet;

use gresmap_slurm::registration::normalize_gpu_name;
use itertools::Itertools;

use super::target::GenerationTarget;

const BRAND_PREFIXES: [&str; 12] = [
    "nvidia", "tesla", "geforce", "quadro", "grid", "amd", "instinct", "intel(r)", "arc(tm)",
    "data", "center", "gpu",
];

/// Words after the model number that denote a different model.
const VARIANT_SUFFIXES: [&str; 3] = ["ti", "super", "ada"];

/// The short names that several GPU models of `targets` share. Those models get long names.
pub(super) fn find_ambiguous_names(targets: &[GenerationTarget]) -> Vec<String> {
    let product_names: BTreeSet<&str> = targets
        .iter()
        .flat_map(|target| &target.machine.gpus)
        .filter_map(|gpu| gpu.full_name())
        .dedup()
        .collect();
    product_names
        .into_iter()
        .filter_map(|name| Some((derive_short_name(name)?, derive_long_name(name))))
        .unique()
        .map(|(short_name, _)| short_name)
        .duplicates()
        .collect()
}

/// Replaces unsafe characters with `_`. In both files, `:`, `,` and `#` are syntax.
pub fn sanitize_name(name: &str) -> String {
    name.replace(
        |c: char| !c.is_ascii_alphanumeric() && !"-.+".contains(c),
        "_",
    )
}

/// The detected name without its brand: `a100-sxm4-80gb` for `NVIDIA A100-SXM4-80GB`.
pub fn derive_long_name(product_name: &str) -> String {
    let detected_name = normalize_gpu_name(product_name);
    let words: Vec<&str> = detected_name
        .split('_')
        .skip_while(|word| BRAND_PREFIXES.contains(word))
        .collect();
    if words.is_empty() {
        return sanitize_name(&detected_name);
    }
    sanitize_name(&words.join("_"))
}

/// The model alone: `a100` for `NVIDIA A100-SXM4-80GB`.
///
/// Returns `None` if nvidia-smi's table may have truncated `product_name` within the model.
pub fn derive_short_name(product_name: &str) -> Option<String> {
    let long_name = derive_long_name(product_name);
    let before_hyphen = long_name.split('-').next().unwrap_or_default();
    let words: Vec<&str> = before_hyphen.split('_').collect();
    let model_word_count = words
        .iter()
        .position(|word| word.contains(|c: char| c.is_ascii_digit()))
        .map_or(words.len(), |number_index| number_index + 1);
    let variant_word_count = words[model_word_count..]
        .iter()
        .take_while(|word| VARIANT_SUFFIXES.contains(word))
        .count();
    let mut short_name = words[..model_word_count + variant_word_count].join("_");
    if short_name.is_empty() {
        short_name.clone_from(&long_name);
    }
    let remainder = long_name[short_name.len()..].trim_matches(['.', '_']);
    if product_name.ends_with("...") && remainder.is_empty() {
        return None;
    }
    Some(short_name)
}

/// Whether `gres_type` names the model in `detected_name`. Slurm accepts any substring, but here
/// `a10` does not match `nvidia_a100`.
pub fn matches_detected_name(gres_type: &str, detected_name: &str) -> bool {
    if gres_type.is_empty() {
        return false;
    }
    let pattern = gres_type.to_ascii_lowercase();
    detected_name.match_indices(&pattern).any(|(offset, _)| {
        let suffix = &detected_name[offset + pattern.len()..];
        !suffix.starts_with(|c: char| c.is_ascii_digit())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_keep_the_model() {
        for (product, expected) in [
            ("NVIDIA A100-SXM4-80GB", "a100"),
            ("NVIDIA A100-PCI...", "a100"),
            ("NVIDIA H100 80GB HBM3", "h100"),
            ("Tesla T4", "t4"),
            ("NVIDIA GeForce RTX 2080 Ti", "rtx_2080_ti"),
            ("NVIDIA RTX 4000 Ada Generation", "rtx_4000_ada"),
            ("NVIDIA TITAN V", "titan_v"),
        ] {
            assert_eq!(derive_short_name(product).unwrap(), expected);
            assert!(matches_detected_name(
                expected,
                &normalize_gpu_name(product)
            ));
        }
        assert_eq!(derive_short_name("GeForce RTX 208..."), None);
        assert_eq!(derive_short_name("NVIDIA GeForce..."), None);
    }
}
