//! The main loop: it applies notifications, answers requests, and publishes diagnostics.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use gresmap::Release;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notifications, Notification as _};
use lsp_types::request::{self as requests, Request as _};
use lsp_types::{InitializeParams, WorkspaceFolder};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::client::Client;
use crate::code_actions::{FIX_ALL_KIND, list_code_actions};
use crate::diagnostics::collect_diagnostics;
use crate::language_features::{find_definitions, find_hover, list_completions};
use crate::uri::convert_to_path;
use crate::workspace::Workspace;

/// The disk is polled, because several editors do not watch files for a server.
const MIN_POLL_INTERVAL: Duration = Duration::from_secs(1);
/// The interval is at least this multiple of the time that a poll takes.
const POLL_INTERVAL_FACTOR: u32 = 50;
const PANIC_MESSAGE: &str = "internal error: the server's standard error has the details";

struct Server<'a> {
    client: Client<'a>,
    workspace: Workspace,
    default_release: Option<Release>,
    supports_versioned_edits: bool,
    needs_update: bool,
    next_poll_time: Instant,
}

/// Serves one editor until it exits. `default_release` applies unless the editor sets a release.
pub fn serve(connection: Connection, default_release: Option<Release>) -> Result<()> {
    let (id, params) = connection.initialize_start()?;
    connection.initialize_finish(id, build_initialize_result())?;
    let client = Client::new(&connection);
    let params = serde_json::from_value(params).unwrap_or_else(|error| {
        client.show_error(&format!("invalid parameters of `initialize`: {error}"));
        InitializeParams::default()
    });
    let mut server = Server::new(client, params, default_release);
    loop {
        // Edits that arrive during an analysis are all applied before the next.
        if connection.receiver.is_empty() {
            server.poll_disk();
            server.update();
        }
        match connection.receiver.recv_deadline(server.next_poll_time) {
            Ok(Message::Request(request)) if connection.handle_shutdown(&request)? => return Ok(()),
            Ok(Message::Request(request)) => server.handle_request(request),
            Ok(Message::Notification(notification)) => {
                if notification.method == notifications::Exit::METHOD {
                    bail!("the editor sent `exit` without `shutdown`");
                }
                // A notification has no response, so one with invalid parameters is dropped.
                let _ = server.handle_notification(notification);
            }
            Err(error) if error.is_disconnected() => return Ok(()),
            Ok(Message::Response(_)) | Err(_) => {}
        }
    }
}

fn build_initialize_result() -> Value {
    json!({
        "serverInfo": { "name": "gresmap", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": lsp_types::PositionEncodingKind::UTF16,
            "textDocumentSync": {
                "openClose": true,
                "change": lsp_types::TextDocumentSyncKind::INCREMENTAL,
                "save": true,
            },
            "hoverProvider": true,
            "definitionProvider": true,
            "completionProvider": { "triggerCharacters": ["=", ",", "-"] },
            "codeActionProvider": {
                "codeActionKinds": [lsp_types::CodeActionKind::QUICKFIX, FIX_ALL_KIND],
            },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        },
    })
}

impl<'a> Server<'a> {
    fn new(client: Client<'a>, params: InitializeParams, default_release: Option<Release>) -> Self {
        let mut workspace = Workspace::default();
        workspace.settings.release = default_release;
        #[expect(deprecated, reason = "some editors send only `rootUri`")]
        match params.workspace_folders {
            Some(folders) => workspace.folders.extend(list_folder_paths(&folders)),
            None => (workspace.folders).extend(params.root_uri.as_ref().and_then(convert_to_path)),
        }
        let capabilities = params.capabilities.workspace;
        let edit_capabilities = capabilities.and_then(|item| item.workspace_edit);
        let mut server = Self {
            client,
            workspace,
            default_release,
            supports_versioned_edits: edit_capabilities
                .is_some_and(|item| item.document_changes == Some(true)),
            needs_update: true,
            next_poll_time: Instant::now(),
        };
        server.apply_settings(&params.initialization_options.unwrap_or_default());
        server
    }

    /// Reads `release`, or `gresmap.release`. An empty or null value selects the default.
    fn apply_settings(&mut self, settings: &Value) {
        let release = match settings.get("gresmap").unwrap_or(settings).get("release") {
            None => return,
            Some(Value::String(text)) => text.clone(),
            Some(Value::Null) => String::new(),
            Some(other) => other.to_string(),
        };
        self.workspace.settings.release = match release.parse() {
            Ok(release) => Some(release),
            Err(_) if release.is_empty() => self.default_release,
            Err(error) => {
                let message = format!("invalid setting `release`: {error}");
                return self.client.show_error(&message);
            }
        };
    }

    fn poll_disk(&mut self) {
        let start = Instant::now();
        if start >= self.next_poll_time {
            self.needs_update |= self.workspace.discard_changed_projects();
            let interval = MIN_POLL_INTERVAL.max(start.elapsed() * POLL_INTERVAL_FACTOR);
            self.next_poll_time = Instant::now() + interval;
        }
    }

    /// Analyzes the workspace and publishes its diagnostics, if anything has changed.
    fn update(&mut self) {
        if !std::mem::take(&mut self.needs_update) {
            return;
        }
        let result = catch_unwind(AssertUnwindSafe(|| {
            let errors = self.workspace.update_clusters();
            (collect_diagnostics(&self.workspace), errors)
        }));
        let (diagnostics, errors) =
            result.unwrap_or_else(|_| (Default::default(), vec![PANIC_MESSAGE.to_owned()]));
        self.client.show_new_errors(errors);
        self.client
            .publish_diagnostics(diagnostics, &self.workspace.documents);
    }

    fn handle_notification(&mut self, notification: Notification) -> serde_json::Result<()> {
        use notifications::{
            DidChangeConfiguration, DidChangeTextDocument, DidChangeWatchedFiles,
            DidChangeWorkspaceFolders, DidCloseTextDocument, DidOpenTextDocument,
            DidSaveTextDocument,
        };

        let documents = &mut self.workspace.documents;
        let params = notification.params;
        match notification.method.as_str() {
            DidOpenTextDocument::METHOD => {
                documents.open(parse_params::<DidOpenTextDocument>(params)?.text_document);
            }
            DidChangeTextDocument::METHOD => {
                let params = parse_params::<DidChangeTextDocument>(params)?;
                let document = params.text_document;
                documents.apply_changes(&document.uri, document.version, &params.content_changes);
            }
            DidCloseTextDocument::METHOD => {
                documents.close(
                    &parse_params::<DidCloseTextDocument>(params)?
                        .text_document
                        .uri,
                );
                self.next_poll_time = Instant::now();
            }
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD => {
                self.next_poll_time = Instant::now();
            }
            DidChangeConfiguration::METHOD => self.apply_settings(&params["settings"]),
            DidChangeWorkspaceFolders::METHOD => {
                let event = parse_params::<DidChangeWorkspaceFolders>(params)?.event;
                let folders = &mut self.workspace.folders;
                for path in list_folder_paths(&event.removed) {
                    folders.remove(&path);
                }
                folders.extend(list_folder_paths(&event.added));
            }
            _ => return Ok(()),
        }
        self.needs_update = true;
        Ok(())
    }

    fn handle_request(&mut self, request: Request) {
        self.update();
        let id = request.id.clone();
        let response = catch_unwind(AssertUnwindSafe(|| self.answer_request(request)));
        self.client.send(response.unwrap_or_else(|_| {
            let code = ErrorCode::InternalError as i32;
            Response::new_err(id, code, PANIC_MESSAGE.to_owned())
        }));
    }

    fn answer_request(&self, request: Request) -> Response {
        let workspace = &self.workspace;
        match request.method.as_str() {
            requests::HoverRequest::METHOD => {
                build_response(request, |params| find_hover(workspace, params))
            }
            requests::Completion::METHOD => {
                build_response(request, |params| list_completions(workspace, params))
            }
            requests::GotoDefinition::METHOD => {
                build_response(request, |params| find_definitions(workspace, params))
            }
            requests::CodeActionRequest::METHOD => build_response(request, |params| {
                list_code_actions(workspace, params, self.supports_versioned_edits)
            }),
            method => {
                let message = format!("unsupported method `{method}`");
                Response::new_err(request.id, ErrorCode::MethodNotFound as i32, message)
            }
        }
    }
}

fn build_response<P: DeserializeOwned, R: serde::Serialize>(
    request: Request,
    handler: impl FnOnce(&P) -> R,
) -> Response {
    match serde_json::from_value(request.params) {
        Ok(params) => Response::new_ok(request.id, handler(&params)),
        Err(error) => {
            let message = format!("invalid parameters of `{}`: {error}", request.method);
            Response::new_err(request.id, ErrorCode::InvalidParams as i32, message)
        }
    }
}

fn parse_params<N: notifications::Notification>(params: Value) -> serde_json::Result<N::Params> {
    serde_json::from_value(params)
}

fn list_folder_paths(folders: &[WorkspaceFolder]) -> impl Iterator<Item = PathBuf> {
    folders.iter().filter_map(|item| convert_to_path(&item.uri))
}
