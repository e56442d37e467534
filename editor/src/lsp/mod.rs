//! The language server: hints, hovers and diagnostics for open files, over standard input and output.
//!
//! One thread does everything. It takes in all waiting messages before it analyses, so text that
//! has been replaced is never compiled, and results that a newer edit overtook are not published.

mod diagnostic;
mod document;
mod findings;
mod loops;
mod rule_files;

use document::Document;
use loopfacts_engine::{Error, Pipeline};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

/// Typing must pause this long before unsaved text is analysed.
const DEBOUNCE: Duration = Duration::from_millis(250);

struct Server<'a> {
    pipeline: &'a Pipeline,
    connection: &'a Connection,
    /// By URI.
    documents: BTreeMap<String, Document<'a>>,
    /// By path, the text of each file that has been open, unless it is as on disk.
    unsaved: BTreeMap<std::path::PathBuf, Option<String>>,
    /// Requests that wait for their document to be analysed.
    requests: VecDeque<Request>,
    /// A file was opened or saved, so there is no typing to wait for.
    is_urgent: bool,
    refreshes_hints: bool,
    refreshes_sent: i32,
}

/// Serves until the editor says `exit` or goes away. Returns whether it asked for `shutdown` first.
pub fn serve(pipeline: &Pipeline) -> Result<bool, Error> {
    let (connection, threads) = Connection::stdio();
    let capabilities = json!({
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "hoverProvider": true,
        "inlayHintProvider": true,
    });
    // This fails only on `exit`, at the end of the input, or on a response to nothing.
    let Ok((id, client)) = connection.initialize_start() else {
        return Err(Error::System("the editor did not send `initialize`".into()));
    };
    let mut server = Server {
        pipeline,
        connection: &connection,
        documents: BTreeMap::new(),
        unsaved: BTreeMap::new(),
        requests: VecDeque::new(),
        is_urgent: false,
        refreshes_hints: client["capabilities"]["workspace"]["inlayHint"]["refreshSupport"] == true,
        refreshes_sent: 0,
    };
    server.send(Response::new_ok(id, json!({"capabilities": capabilities})));
    let is_shut_down = server.run();
    drop(server);
    drop(connection);
    threads
        .join()
        .map_err(|error| Error::System(format!("lost the editor: {error}")))?;
    Ok(is_shut_down)
}

impl Server<'_> {
    /// Returns whether it was shut down. The channel closes after `exit`.
    fn run(&mut self) -> bool {
        loop {
            let receiver = &self.connection.receiver;
            let patience = match self
                .documents
                .values()
                .any(|document| document.is_stale || document.is_unpublished)
            {
                _ if !self.requests.is_empty() || self.is_urgent => Duration::ZERO,
                true => DEBOUNCE,
                false => Duration::MAX,
            };
            match receiver.recv_timeout(patience) {
                Ok(Message::Request(request)) if request.method == "shutdown" => {
                    self.shut_down(request);
                    return true;
                }
                Ok(Message::Request(request)) => self.requests.push_back(request),
                Ok(Message::Notification(notification)) => self.take_note(notification),
                Ok(Message::Response(_)) => {}
                Err(error) if error.is_timeout() => self.catch_up(),
                Err(_) => return false,
            }
        }
    }

    /// Answers what was asked before `shutdown`, and refuses what comes after it.
    fn shut_down(&mut self, shutdown: Request) {
        if !self.requests.is_empty() {
            self.catch_up();
        }
        self.send(Response::new_ok(shutdown.id, ()));
        for message in &self.connection.receiver {
            if let Message::Request(request) = message {
                self.send(Response::new_err(
                    request.id,
                    ErrorCode::InvalidRequest as i32,
                    "the server has shut down".into(),
                ));
            }
        }
    }

    /// A closed channel ends `run` at its next turn.
    fn send(&self, message: impl Into<Message>) {
        self.connection.sender.send(message.into()).ok();
    }

    fn publish(&self, uri: &str, diagnostics: Vec<Value>) {
        self.send(Notification::new(
            "textDocument/publishDiagnostics".into(),
            json!({"uri": uri, "diagnostics": diagnostics}),
        ));
    }

    fn take_note(&mut self, Notification { method, params }: Notification) {
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
        match &*method {
            "textDocument/didOpen" => {
                let text = params["textDocument"]["text"].as_str().unwrap_or_default();
                self.documents.extend(
                    Document::open(self.pipeline, uri, text)
                        .map(|document| (uri.to_owned(), document)),
                );
                self.is_urgent = true;
            }
            "textDocument/didChange" => {
                let text = params["contentChanges"]
                    .as_array()
                    .and_then(|changes| changes.last()?["text"].as_str());
                self.documents
                    .get_mut(uri)
                    .into_iter()
                    .zip(text)
                    .for_each(|(document, text)| document.edit(text));
            }
            // Any open file may include the one that was saved.
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                self.documents
                    .values_mut()
                    .for_each(|document| document.is_stale = true);
                self.is_urgent = true;
            }
            "textDocument/didClose" if self.documents.remove(uri).is_some() => {
                self.publish(uri, Vec::new())
            }
            "$/cancelRequest" => {
                if let Some(at) = self
                    .requests
                    .iter()
                    .position(|request| json!(request.id) == params["id"])
                    && let Some(request) = self.requests.remove(at)
                {
                    self.send(Response::new_err(
                        request.id,
                        ErrorCode::RequestCanceled as i32,
                        "cancelled".into(),
                    ));
                }
            }
            _ => {}
        }
    }

    fn catch_up(&mut self) {
        self.is_urgent = false;
        let closed = self.unsaved.keys().map(|path| (path.clone(), None));
        let now = BTreeMap::from_iter(closed.chain(self.documents.values().map(Document::unsaved)));
        let changed = Vec::from_iter(
            now.keys()
                .filter(|path| self.unsaved.get(*path).unwrap_or(&None) != &now[*path]),
        );
        for document in self.documents.values_mut() {
            if document.is_stale || changed.iter().any(|path| document.reads(path)) {
                document.analyse(&now);
            }
        }
        self.unsaved = now;
        while let Some(request) = self.requests.pop_front() {
            self.send(self.answer(request));
        }
        if !self.connection.receiver.is_empty() {
            return;
        }
        let fresh = self.documents.iter_mut().filter_map(|(uri, document)| {
            std::mem::take(&mut document.is_unpublished)
                .then(|| (uri.clone(), document.diagnostics()))
        });
        let fresh: Vec<_> = fresh.collect();
        if self.refreshes_hints && !fresh.is_empty() {
            self.refreshes_sent += 1;
            self.send(Request::new(
                self.refreshes_sent.into(),
                "workspace/inlayHint/refresh".into(),
                (),
            ));
        }
        fresh
            .into_iter()
            .for_each(|(uri, diagnostics)| self.publish(&uri, diagnostics));
    }

    fn answer(&self, Request { id, method, params }: Request) -> Response {
        let document = params["textDocument"]["uri"]
            .as_str()
            .and_then(|uri| self.documents.get(uri));
        let line = |position: &Value| position["line"].as_u64().map(|line| line as usize);
        match &*method {
            "textDocument/hover" => Response::new_ok(
                id,
                document
                    .zip(line(&params["position"]))
                    .and_then(|(document, line)| document.hover(line)),
            ),
            "textDocument/inlayHint" => {
                let lines = line(&params["range"]["start"]).unwrap_or(0)
                    ..=line(&params["range"]["end"]).unwrap_or(usize::MAX);
                Response::new_ok(
                    id,
                    document.map_or(Vec::new(), |document| document.hints(lines)),
                )
            }
            _ => Response::new_err(
                id,
                ErrorCode::MethodNotFound as i32,
                format!("{method} is not supported"),
            ),
        }
    }
}
