//! Recognises a GRES type that names the wrong GPU model.

use crate::generate::devices::InventoryDevice;
use crate::generate::type_names;

/// The first letters of NVIDIA's data center models, such as A100, H200 and V100.
const MODEL_LETTERS: [char; 8] = ['a', 'b', 'h', 'k', 'l', 'p', 't', 'v'];

/// Whether `gres_type` starts with a model number, such as `a10`, that is not the model of `device`.
pub(super) fn is_other_model_name(gres_type: &str, device: &InventoryDevice) -> bool {
    let first_word = gres_type
        .split(['_', '-'])
        .next()
        .unwrap_or(gres_type)
        .to_ascii_lowercase();
    let model = first_word.trim_end_matches('s');
    let Some(number) = model.strip_prefix(MODEL_LETTERS) else {
        return false;
    };
    let Some(detected_name) = &device.detected_name else {
        return false;
    };
    number.parse::<u16>().is_ok_and(|number| number > 3)
        && !type_names::matches_detected_name(model, detected_name)
}
