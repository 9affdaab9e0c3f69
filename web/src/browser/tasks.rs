//! Lets a long computation give way to input and rendering.

use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen_futures::JsFuture;
use web_sys::js_sys::{Function, Promise};

#[wasm_bindgen]
extern "C" {
    type MessageChannel;
    type MessagePort;

    #[wasm_bindgen(constructor)]
    fn new() -> MessageChannel;

    #[wasm_bindgen(method, getter)]
    fn port1(this: &MessageChannel) -> MessagePort;

    #[wasm_bindgen(method, getter)]
    fn port2(this: &MessageChannel) -> MessagePort;

    #[wasm_bindgen(method, setter)]
    fn set_onmessage(this: &MessagePort, callback: &Function);

    #[wasm_bindgen(method, js_name = postMessage)]
    fn post_message(this: &MessagePort, message: &JsValue);

    #[wasm_bindgen(method)]
    fn close(this: &MessagePort);
}

/// Resumes in a new task. A timer would wait 4 ms or more, and a second in a hidden tab.
pub async fn yield_to_event_loop() {
    let channel = MessageChannel::new();
    let message = Promise::new(&mut |resolve, _reject| channel.port1().set_onmessage(&resolve));
    channel.port2().post_message(&JsValue::NULL);
    // The promise is never rejected.
    let _ = JsFuture::from(message).await;
    channel.port1().close();
}
