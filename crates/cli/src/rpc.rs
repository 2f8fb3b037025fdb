//! JSON-RPC 2.0 on standard input and output, one message a line.

use std::io::{self, BufRead, Read};

use serde_json::{Value, json};

use crate::output;

const MAX_REQUEST_BYTES: u64 = 1 << 20;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

pub(crate) fn is_id(id: &Value) -> bool {
    id.is_string() || id.is_number() || id.is_null()
}

pub(crate) fn invalid_request(id: &Value, message: &str) -> Value {
    failure(if is_id(id) { id } else { &Value::Null }, INVALID_REQUEST, "invalid_request", message)
}

pub(crate) fn failure(id: &Value, code: i32, name: &str, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": format!("{name}: {message}"), "data": {"code": name}}})
}

/// Passes each line of standard input to `handle` as JSON. A line that is not JSON is answered with
/// an error here.
pub(crate) fn read_messages(mut handle: impl FnMut(Value) -> io::Result<()>) -> io::Result<()> {
    let (mut stdin, mut line) = (io::stdin().lock(), Vec::new());
    while stdin.by_ref().take(MAX_REQUEST_BYTES + 1).read_until(b'\n', &mut line)? > 0 {
        if line.len() as u64 > MAX_REQUEST_BYTES {
            if !line.ends_with(b"\n") {
                stdin.skip_until(b'\n')?;
            }
            output::json(&invalid_request(&leading_id(&line), "the request is larger than 1 MiB"))?;
        } else if !line.trim_ascii().is_empty() {
            match serde_json::from_slice(&line) {
                Ok(message) => handle(message)?,
                Err(error) => output::json(&failure(
                    &Value::Null,
                    PARSE_ERROR,
                    "parse_error",
                    &error.to_string(),
                ))?,
            }
        }
        line.clear();
    }
    Ok(())
}

/// Whether a line is a batch, and its messages.
pub(crate) fn messages_in(line: Value) -> (bool, Vec<Value>) {
    match line {
        Value::Array(batch) if !batch.is_empty() => (true, batch),
        message => (false, vec![message]),
    }
}

/// Prints the responses to one line, if there are any.
pub(crate) fn respond(is_batch: bool, responses: Vec<Value>) -> io::Result<()> {
    if is_batch && !responses.is_empty() {
        output::json(&responses)
    } else {
        responses.iter().try_for_each(output::json)
    }
}

/// The id of a request that is cut short, if it comes before the parameters. Without one, the
/// client could not tell which of its requests was refused.
fn leading_id(line: &[u8]) -> Value {
    let head = String::from_utf8_lossy(&line[..256]);
    let members = head.split_once("\"params\"").map_or("", |(members, _)| members);
    serde_json::from_str::<Value>(&format!("{members}\"\":0}}"))
        .map_or(Value::Null, |mut request| request["id"].take())
}
