//! Values of the `data-is` and `data-about` attributes, which the page uses to highlight related
//! elements.

/// Formats the key of the GPU card `card_number` in the map of node summary `summary_index`.
pub fn format_gpu_key(summary_index: usize, card_number: u32) -> String {
    format!("g{summary_index}-{card_number}")
}

/// Formats the key of a line of the input. It ends with `line_number`.
pub fn format_line_key(source_index: usize, line_number: impl std::fmt::Display) -> String {
    format!("l{source_index}-{line_number}")
}

/// Formats the keys of the tasks `ranks`, separated by spaces.
pub(super) fn format_task_keys(ranks: &[u32]) -> String {
    /// A resource of more tasks has the keys of the first ones.
    const MAX_KEY_COUNT: usize = 16;
    let keys: Vec<String> = ranks
        .iter()
        .take(MAX_KEY_COUNT)
        .map(|rank| format!("t{rank}"))
        .collect();
    keys.join(" ")
}
