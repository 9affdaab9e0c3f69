//! A client that drives a server on a temporary directory.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, thread};

use lsp_server::{Connection, Message, Notification, Request, ResponseError};
use serde_json::{Value, json};
use tempfile::TempDir;

const TIMEOUT: Duration = Duration::from_secs(60);

pub const SLURM_CONF: &str = "ClusterName=test\n\
    SlurmctldHost=head\n\
    GresTypes=gpu\n\
    SelectType=select/cons_tres\n\
    NodeName=gpu[01-02] Sockets=2 CoresPerSocket=8 RealMemory=64000 Gres=gpu:a100:4\n\
    PartitionName=main Nodes=gpu[01-02] Default=YES DefMemPerCPU=1000\n";
pub const GRES_CONF: &str = "Name=gpu Type=a100 File=/dev/nvidia[0-1] Cores=0-7\n\
    Name=gpu Type=a100 File=/dev/nvidia[2-3] Cores=8-15\n";
/// It raises [`CORES_RULE`] on its second line.
pub const FAULTY_GRES_CONF: &str = "Name=gpu Type=a100 File=/dev/nvidia[0-1] Cores=0-7\n\
    Name=gpu Type=a100 File=/dev/nvidia[2-3] Cores=8-11\n";
pub const CORES_RULE: &str = "cores-not-a-socket";
pub const CLUSTER_FILES: [(&str, &str); 2] = [("slurm.conf", SLURM_CONF), ("gres.conf", GRES_CONF)];

/// A file is named by its path below the workspace folder, whose own name needs percent-encoding.
pub struct Editor {
    connection: Connection,
    directory: TempDir,
    diagnostics_by_uri: HashMap<String, Vec<Value>>,
    pub shown_messages: Vec<String>,
}

impl Editor {
    pub fn start(files: &[(&str, &str)]) -> Self {
        Self::start_with_params(files, |root_uri| json!({ "rootUri": root_uri }))
    }

    /// `build_params` gets the URI of the folder, and returns the parameters of `initialize`.
    pub fn start_with_params(files: &[(&str, &str)], build_params: fn(String) -> Value) -> Self {
        let (connection, server_connection) = Connection::memory();
        thread::spawn(move || gresmap_lsp::serve(server_connection, None));
        let mut editor = Self {
            connection,
            directory: tempfile::Builder::new().prefix("lsp").tempdir().unwrap(),
            diagnostics_by_uri: HashMap::new(),
            shown_messages: Vec::new(),
        };
        fs::create_dir(editor.get_path("")).unwrap();
        for (name, text) in files {
            editor.write_file(name, text);
        }
        let mut params = build_params(editor.get_uri(""));
        params["capabilities"]["general"] = json!({});
        editor.request("initialize", params).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.directory.path().join("my sité").join(name)
    }

    pub fn get_uri(&self, name: &str) -> String {
        if name.starts_with("untitled:") {
            return name.to_owned();
        }
        let directory = self.directory.path().display();
        format!("file://{directory}/my%20sit%C3%A9/{name}")
    }

    pub fn write_file(&self, name: &str, text: &str) {
        let path = self.get_path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn notify(&self, method: &str, params: Value) {
        let notification = Notification::new(method.to_owned(), params);
        self.connection.sender.send(notification.into()).unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        let request = Request::new(1.into(), method.to_owned(), params);
        self.connection.sender.send(request.into()).unwrap();
        loop {
            if let Message::Response(response) = self.receive_message() {
                return response.response_result;
            }
        }
    }

    pub fn request_at(&mut self, method: &str, name: &str, position: [usize; 2]) -> Value {
        let params = json!({
            "textDocument": { "uri": self.get_uri(name) },
            "position": build_position(position),
        });
        let method = format!("textDocument/{method}");
        self.request(&method, params).unwrap()
    }

    pub fn receive_message(&mut self) -> Message {
        let message = self.connection.receiver.recv_timeout(TIMEOUT).unwrap();
        if let Message::Notification(Notification { params, .. }) = &message {
            if let Some(diagnostics) = params["diagnostics"].as_array() {
                let uri = params["uri"].as_str().unwrap().to_owned();
                self.diagnostics_by_uri.insert(uri, diagnostics.clone());
            }
            let text = params["message"].as_str();
            self.shown_messages.extend(text.map(str::to_owned));
        }
        message
    }

    pub fn open(&self, name: &str, text: &str) {
        let uri = self.get_uri(name);
        let document = json!({ "uri": uri, "languageId": "", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn close(&self, name: &str) {
        let params = json!({ "textDocument": { "uri": self.get_uri(name) } });
        self.notify("textDocument/didClose", params);
    }

    pub fn replace_range(&self, name: &str, start: [usize; 2], end: [usize; 2], text: &str) {
        let params = json!({
            "textDocument": { "uri": self.get_uri(name), "version": 2 },
            "contentChanges": [{ "range": build_range(start, end), "text": text }],
        });
        self.notify("textDocument/didChange", params);
    }

    /// The server publishes pending diagnostics before it answers any request.
    pub fn list_diagnostics(&mut self, name: &str) -> Vec<Value> {
        self.request("test/synchronize", Value::Null).unwrap_err();
        let diagnostics = self.diagnostics_by_uri.get(&self.get_uri(name));
        diagnostics.cloned().unwrap_or_default()
    }

    pub fn find_diagnostic(&mut self, name: &str, code: &str) -> Option<Value> {
        let mut diagnostics = self.list_diagnostics(name).into_iter();
        diagnostics.find(|diagnostic| diagnostic["code"] == code)
    }
}

fn build_position([line, character]: [usize; 2]) -> Value {
    json!({ "line": line, "character": character })
}

pub fn build_range(start: [usize; 2], end: [usize; 2]) -> Value {
    json!({ "start": build_position(start), "end": build_position(end) })
}
