//! Tests the server through the protocol, over an in-memory connection.

mod code_actions;
mod diagnostics;
mod editor;
mod language_features;
mod robustness;
mod scripts;
