//! Mounts the components in a real browser.
#![cfg(target_arch = "wasm32")]

use gloo::timers::future::TimeoutFuture;
use gresmap_page::{App, Host};
use wasm_bindgen::JsCast;
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};
use web_sys::{Element, Event, HtmlTextAreaElement};

wasm_bindgen_test_configure!(run_in_browser);

const SLURM_CONF: &str = "NodeName=n1 CPUs=8 Gres=gpu:4";
const POLL_INTERVAL_MS: u32 = 10;
const TIMEOUT_MS: u32 = 5000;

/// Mounts an embed whose only data file is `data`, and returns its root element.
fn mount_embed(data: &str, view: &str) -> Element {
    let root = gloo::utils::document().create_element("div").unwrap();
    gloo::utils::body().append_child(&root).unwrap();
    let files = [(String::new(), data.to_owned())];
    let host = Host::parse_embed(String::new(), files.into_iter(), &[view.to_owned()]).unwrap();
    yew::Renderer::<App>::with_root_and_props(root.clone(), host).render();
    root
}

async fn wait_for_element(root: &Element, selector: &str) -> Element {
    for _ in 0..TIMEOUT_MS / POLL_INTERVAL_MS {
        if let Some(element) = root.query_selector(selector).unwrap() {
            return element;
        }
        TimeoutFuture::new(POLL_INTERVAL_MS).await;
    }
    panic!("no element matches {selector} after {TIMEOUT_MS} ms")
}

async fn wait_for_text_area(root: &Element, label: &str) -> HtmlTextAreaElement {
    let selector = format!("[aria-label='{label}']");
    wait_for_element(root, &selector).await.unchecked_into()
}

async fn fill_text_area(root: &Element, label: &str, text: &str) {
    let text_area = wait_for_text_area(root, label).await;
    text_area.set_value(text);
    let event = Event::new("input").unwrap();
    text_area.dispatch_event(&event).unwrap();
}

#[wasm_bindgen_test]
async fn the_map_is_svg_and_updates_in_place() {
    let root = mount_embed(SLURM_CONF, "whatif");
    let free_gpu = wait_for_element(&root, "[data-gpu='3'][data-held='']").await;
    let namespace = free_gpu.namespace_uri().unwrap();
    assert_eq!(namespace, "http://www.w3.org/2000/svg");

    fill_text_area(&root, "Request B", "--gpus=4").await;
    let allocated_gpu = wait_for_element(&root, "[data-gpu='3'][data-held='B']").await;
    assert_eq!(allocated_gpu, free_gpu);
}

#[wasm_bindgen_test]
async fn a_file_can_be_edited_if_the_editor_cannot_be_loaded() {
    let root = mount_embed(SLURM_CONF, "all");
    fill_text_area(&root, "Edit slurm.conf", "NodeName=n2 Colour=red").await;
    let error_count = wait_for_element(&root, ".file-list .count.error").await;
    assert_eq!(error_count.text_content().unwrap(), "1");
}

#[wasm_bindgen_test]
async fn a_version_1_link_opens_in_an_embed() {
    let fragment = include_str!("../../crates/gresmap/tests/inputs/version-1.link");
    let expected = gresmap::link::decode(fragment.trim()).unwrap();
    let root = mount_embed(fragment, "whatif");
    let request = wait_for_text_area(&root, "Request A").await;
    assert_eq!(request.value(), expected.requests[0]);
}
