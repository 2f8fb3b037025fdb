//! A model that follows a script, served on loopback.

mod anthropic;
mod chat;
mod gemini;
mod responses;
mod script;
mod wire;

use std::{
    fs::File,
    io::Write,
    path::Path,
    sync::{Arc, Mutex, MutexGuard},
    thread,
};

use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use self::wire::Body;
pub(super) use self::{
    anthropic::Messages,
    chat::ChatCompletions,
    gemini::GenerateContent,
    responses::Responses,
    script::{Move, Script, Summary},
    wire::{Call, Protocol},
};

pub(super) struct Model {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    script: Script,
    n_answers: usize,
    /// The body of each request since the script was set.
    heard: Vec<String>,
    /// Dropping a request would answer it.
    stalled: Vec<tiny_http::Request>,
}

impl Model {
    /// Starts the server, which writes each request to `log` as a line of JSON.
    pub(super) fn start(protocol: &'static dyn Protocol, log: &Path) -> Result<Self> {
        let server = Arc::new(Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?);
        let model = Self { server: server.clone(), state: Arc::default() };
        let (state, mut log) = (model.state.clone(), File::create(log)?);
        thread::spawn(move || {
            for request in server.incoming_requests() {
                // An agent may hang up at any time. A move that it misses fails the trial later.
                let _ = serve(request, protocol, &state, &mut log);
            }
        });
        Ok(model)
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    pub(super) fn follow(&self, script: Script) {
        let mut state = lock(&self.state);
        *state = State { script, n_answers: state.n_answers, ..State::default() };
    }

    pub(super) fn n_moves_left(&self) -> usize {
        lock(&self.state).script.n_moves_left()
    }

    /// Whether the agent has sent `text` since the script was set.
    pub(super) fn has_heard(&self, text: &str) -> bool {
        lock(&self.state).heard.iter().any(|body| body.contains(text))
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().expect("the server does not panic")
}

fn serve(
    mut http: tiny_http::Request,
    protocol: &dyn Protocol,
    state: &Mutex<State>,
    log: &mut File,
) -> Result<()> {
    let mut text = String::new();
    http.as_reader().read_to_string(&mut text)?;
    let body: Value = serde_json::from_str(&text).unwrap_or_default();
    log.write_all(format!("{}\n", json!({"url": http.url(), "body": body})).as_bytes())?;
    let Some(request) = protocol.read(http.url(), &body) else {
        return Ok(http.respond(Response::empty(404))?);
    };

    let state = &mut *lock(state);
    state.n_answers += 1;
    let answer = state.script.answer(&request, &text, state.n_answers);
    state.heard.push(text);
    let Some(answer) = answer else {
        state.stalled.push(http);
        return Ok(());
    };
    let (media_type, text) = match protocol.write(&answer, &request) {
        Body::Json(value) => ("application/json", value.to_string()),
        Body::Events(events) => ("text/event-stream", events),
    };
    let header = Header::from_bytes("Content-Type", media_type).expect("the header is ASCII");
    Ok(http.respond(Response::from_string(text).with_header(header))?)
}
