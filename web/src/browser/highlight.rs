//! Highlights the elements that are related to the one under the pointer or with the focus.
//!
//! An element has its own keys in `data-is`, and the keys that it refers to in `data-about`.
//! Highlighting sets an attribute in the DOM directly, and causes no render.

use wasm_bindgen::JsCast;
use web_sys::Element;

const HIGHLIGHT_ATTRIBUTE: &str = "data-lit";
/// The first character of every key from `gresmap::map::format_line_key`.
const LINE_KEY_PREFIX: char = 'l';

/// On an editor: the keys of the lines that it highlights. The editor observes this attribute.
const EDITOR_KEYS_ATTRIBUTE: &str = "data-lit-keys";

/// Moves the highlight to the elements that are related to `target`, which may be none.
pub fn highlight_related(target: &Element) {
    let subject = target.closest("[data-is], [data-about]").ok().flatten();
    let get_keys = |name| {
        let keys = subject.as_ref().and_then(|item| item.get_attribute(name));
        keys.unwrap_or_default()
    };
    highlight_keys(target, &get_keys("data-is"), &get_keys("data-about"));
}

/// Moves the highlight, in the app that contains `target`, as if `target` had these keys.
pub fn highlight_keys(target: &Element, identity_keys: &str, referenced_keys: &str) {
    let Ok(Some(root)) = target.closest(".gresmap") else {
        return;
    };
    for element in select_all(&root, "[data-lit]") {
        let _ = element.remove_attribute(HIGHLIGHT_ATTRIBUTE);
    }
    for element in select_all(
        &root,
        &build_related_selector(identity_keys, referenced_keys),
    ) {
        let _ = element.set_attribute(HIGHLIGHT_ATTRIBUTE, "");
    }
    for editor in select_all(&root, ".editor") {
        let _ = editor.set_attribute(EDITOR_KEYS_ATTRIBUTE, referenced_keys);
    }
}

fn build_related_selector(identity_keys: &str, referenced_keys: &str) -> String {
    // A finding and a GPU that refer to the same line are related. Two findings or two GPUs are
    // not. Of the two, only a GPU has `data-is`.
    let counterpart_filter = if identity_keys.is_empty() {
        "[data-is]"
    } else {
        ":not([data-is])"
    };

    let mut selectors = Vec::new();
    for key in identity_keys.split_whitespace() {
        selectors.push(format!("[data-is~={key}], [data-about~={key}]"));
    }
    for key in referenced_keys.split_whitespace() {
        selectors.push(format!("[data-is~={key}]"));
        if key.starts_with(LINE_KEY_PREFIX) {
            selectors.push(format!("[data-about~={key}]{counterpart_filter}"));
        }
    }
    selectors.join(", ")
}

/// An empty or invalid `selector` matches nothing.
fn select_all(root: &Element, selector: &str) -> Vec<Element> {
    let Ok(nodes) = root.query_selector_all(selector) else {
        return Vec::new();
    };
    (0..nodes.length())
        .filter_map(|index| nodes.get(index))
        .map(JsCast::unchecked_into)
        .collect()
}
