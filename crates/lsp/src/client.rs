//! Sends messages to the editor, and omits those that it already has.

use std::collections::BTreeMap;

use gresmap::secrets::mask_text;
use lsp_server::{Connection, Message};
use lsp_types::notification::{Notification, PublishDiagnostics, ShowMessage};
use lsp_types::{MessageType, PublishDiagnosticsParams, ShowMessageParams, Uri};

use crate::diagnostics::DiagnosticsByUri;
use crate::document::Documents;

pub struct Client<'a> {
    connection: &'a Connection,
    published_by_uri: BTreeMap<Uri, PublishDiagnosticsParams>,
    shown_errors: Vec<String>,
}

impl<'a> Client<'a> {
    pub fn new(connection: &'a Connection) -> Self {
        Self {
            connection,
            published_by_uri: BTreeMap::new(),
            shown_errors: Vec::new(),
        }
    }

    pub fn send(&self, message: impl Into<Message>) {
        // The main loop notices a closed connection.
        let _ = self.connection.sender.send(message.into());
    }

    /// Clears the diagnostics of the files that `diagnostics_by_uri` no longer has.
    pub fn publish_diagnostics(
        &mut self,
        diagnostics_by_uri: DiagnosticsByUri,
        documents: &Documents,
    ) {
        let mut previous_by_uri = std::mem::take(&mut self.published_by_uri);
        // These go first, since a stale URI can be another spelling of a current one.
        for uri in previous_by_uri.keys() {
            if !diagnostics_by_uri.contains_key(uri) {
                let params = PublishDiagnosticsParams::new(uri.clone(), Vec::new(), None);
                self.notify::<PublishDiagnostics>(params);
            }
        }
        for (uri, diagnostics) in diagnostics_by_uri {
            let version = documents.get(&uri).map(|document| document.version);
            let params = PublishDiagnosticsParams::new(uri.clone(), diagnostics, version);
            if previous_by_uri.remove(&uri).as_ref() != Some(&params) {
                self.notify::<PublishDiagnostics>(params.clone());
            }
            self.published_by_uri.insert(uri, params);
        }
    }

    /// Shows those of `errors` that the previous call did not have.
    pub fn show_new_errors(&mut self, errors: Vec<String>) {
        for error in &errors {
            if !self.shown_errors.contains(error) {
                self.show_error(error);
            }
        }
        self.shown_errors = errors;
    }

    pub fn show_error(&self, error: &str) {
        self.notify::<ShowMessage>(ShowMessageParams {
            typ: MessageType::ERROR,
            message: mask_text(&format!("gresmap: {error}")).to_string(),
        });
    }

    fn notify<N: Notification>(&self, params: N::Params) {
        self.send(lsp_server::Notification::new(N::METHOD.to_owned(), params));
    }
}
