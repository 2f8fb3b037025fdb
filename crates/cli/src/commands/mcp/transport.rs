//! Standard input and output. Unlike the SDK's own transport, this bounds a line, outlives a bad
//! one, takes batches, and answers all that was asked before the input ended.

use std::{io, thread};

use rmcp::{
    RoleServer,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::{output, rpc};

pub(super) struct Lines {
    lines: mpsc::Receiver<Value>,
    /// The messages of the last line that have not been passed on, the next one last.
    unread: Vec<ClientJsonRpcMessage>,
    /// The lines that still await responses.
    open: Vec<Exchange>,
}

/// One line's requests, and the responses to them so far.
#[derive(Default)]
struct Exchange {
    is_batch: bool,
    awaited: Vec<Value>,
    responses: Vec<Value>,
}

impl Lines {
    pub(super) fn start() -> Self {
        let (sender, lines) = mpsc::channel(16);
        thread::spawn(move || {
            rpc::read_messages(|line| {
                sender.blocking_send(line).map_err(|_| io::ErrorKind::BrokenPipe.into())
            })
        });
        Self { lines, unread: Vec::new(), open: Vec::new() }
    }

    fn read(&mut self, line: Value) -> io::Result<()> {
        let (is_batch, messages) = rpc::messages_in(line);
        let mut exchange = Exchange { is_batch, ..Exchange::default() };
        let mut cancelled = Vec::new();
        for message in messages {
            let id = message.get("id").cloned().filter(|_| message.get("method").is_some());
            let is_notification = id.is_none() && message["method"].is_string();
            if message["method"] == "notifications/cancelled" {
                cancelled.push(message["params"]["requestId"].clone());
            }
            match serde_json::from_value(message) {
                // Of two requests with one id only one is answered, and the other would be awaited for ever.
                Ok(_)
                    if id
                        .as_ref()
                        .is_some_and(|id| self.awaits(id) || exchange.awaited.contains(id)) =>
                {
                    let reason = "a request with this id is still running";
                    exchange.responses.push(rpc::invalid_request(&id.unwrap_or_default(), reason));
                }
                Ok(message) => {
                    exchange
                        .awaited
                        .extend(id.filter(|_| matches!(message, ClientJsonRpcMessage::Request(_))));
                    self.unread.push(message);
                }
                Err(_) if is_notification => {}
                Err(_) => exchange
                    .responses
                    .push(rpc::invalid_request(&id.unwrap_or_default(), "this is no MCP message")),
            }
        }
        self.unread.reverse();
        self.open.push(exchange);
        self.open
            .iter_mut()
            .for_each(|exchange| exchange.awaited.retain(|id| !cancelled.contains(id)));
        self.flush()
    }

    fn awaits(&self, id: &Value) -> bool {
        self.open.iter().any(|exchange| exchange.awaited.contains(id))
    }

    fn write(&mut self, message: Value) -> io::Result<()> {
        if message["id"].is_null() || message.get("method").is_some() {
            return output::json(&message);
        }
        // A response that nothing awaits is to a request that was cancelled.
        for exchange in &mut self.open {
            if let Some(at) = exchange.awaited.iter().position(|id| *id == message["id"]) {
                exchange.awaited.remove(at);
                exchange.responses.push(message);
                break;
            }
        }
        self.flush()
    }

    /// Prints the responses of each line that has all of its own.
    fn flush(&mut self) -> io::Result<()> {
        let mut complete = self.open.extract_if(.., |exchange| exchange.awaited.is_empty());
        complete.try_for_each(|exchange| rpc::respond(exchange.is_batch, exchange.responses))
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(
            serde_json::to_value(message)
                .map_err(Into::into)
                .and_then(|message| self.write(message)),
        )
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.unread.is_empty() {
            match self.lines.recv().await {
                Some(line) => self.read(line).ok()?,
                None if self.open.is_empty() => return None,
                // The SDK gives this up to send each response, and then asks again.
                None => std::future::pending().await,
            }
        }
        self.unread.pop()
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
