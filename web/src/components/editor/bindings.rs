//! The interface between the component and the JavaScript module, in both directions.

use std::cell::RefCell;
use std::rc::Rc;

use gresmap::{get_key_documentation, list_completions};
use wasm_bindgen::prelude::wasm_bindgen;
use web_sys::Element;

use super::properties::{EditorProps, Language};
use crate::browser::highlight::highlight_keys;

#[wasm_bindgen]
extern "C" {
    /// The exports of web/modules/editor.js.
    pub type EditorModule;

    #[wasm_bindgen(method, js_name = createEditor)]
    pub fn create_editor(this: &EditorModule, host: &Element, client: EditorClient)
    -> EditorHandle;

    /// The `Editor` of web/modules/editor.js, which documents these methods.
    #[derive(Clone, PartialEq)]
    pub type EditorHandle;

    #[wasm_bindgen(method)]
    pub fn configure(
        this: &EditorHandle,
        label: &str,
        language: &str,
        placeholder: &str,
        line_key_prefix: &str,
        is_read_only: bool,
    );

    #[wasm_bindgen(method, js_name = showDocument)]
    pub fn show_document(this: &EditorHandle, document_id: &str, text: &str);

    #[wasm_bindgen(method, js_name = setDiagnostics)]
    pub fn set_diagnostics(this: &EditorHandle, json: &str);

    #[wasm_bindgen(method, js_name = revealRange)]
    pub fn reveal_range(this: &EditorHandle, line: usize, start: usize, end: usize);

    #[wasm_bindgen(method)]
    pub fn destroy(this: &EditorHandle);
}

/// The `EditorClient` of web/modules/editor/client.js, which documents these methods.
#[wasm_bindgen]
pub struct EditorClient {
    host: Element,
    /// Those of the last render.
    props: Rc<RefCell<EditorProps>>,
}

impl EditorClient {
    pub fn new(host: Element, props: Rc<RefCell<EditorProps>>) -> Self {
        Self { host, props }
    }

    /// A callback may cause a render, which replaces the properties, so they are not left borrowed.
    fn get_props(&self) -> EditorProps {
        self.props.borrow().clone()
    }
}

#[wasm_bindgen]
impl EditorClient {
    #[wasm_bindgen(js_name = reportText)]
    pub fn report_text(&self, text: String) {
        self.get_props().on_input.emit(text);
    }

    #[wasm_bindgen(js_name = offerPaste)]
    pub fn offer_paste(&self, text: String) -> bool {
        let Some(on_paste) = self.get_props().on_paste else {
            return false;
        };
        on_paste.emit(text);
        true
    }

    #[wasm_bindgen(js_name = applyFix)]
    pub fn apply_fix(&self, finding_index: usize) {
        self.get_props().on_fix.emit(finding_index);
    }

    #[wasm_bindgen(js_name = highlightKey)]
    pub fn highlight_key(&self, line_key: &str) {
        highlight_keys(&self.host, line_key, "");
    }

    #[wasm_bindgen(js_name = describeKey)]
    pub fn describe_key(&self, key: &str) -> Option<String> {
        get_key_documentation(key).map(str::to_owned)
    }

    #[wasm_bindgen(js_name = listCompletions)]
    pub fn list_completions(&self, text: &str) -> Vec<String> {
        let Language::Config(kind, release) = self.get_props().language else {
            return Vec::new();
        };
        let mut fields = Vec::new();
        for completion in list_completions(kind, text, release) {
            fields.extend([completion.text, completion.documentation.to_owned()]);
        }
        fields
    }
}
