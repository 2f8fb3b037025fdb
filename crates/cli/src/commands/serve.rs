use anyhow::Result;
use serde_json::Value;
use sidx_query::{Service, ServiceError};

use super::Run;
use crate::{
    app::{App, Found},
    options::{CHILDREN, FILTERS, Groups, SCAN, STALE},
    output,
    rpc::{failure, invalid_request, read_messages},
};

#[derive(clap::Args)]
pub(crate) struct Args;

impl Run for Args {
    const TAKES: Groups = &[FILTERS, CHILDREN, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let service = app.service()?;
        read_messages(|message| {
            let response = match message {
                Value::Array(batch) if !batch.is_empty() => {
                    let responses: Vec<_> = batch
                        .into_iter()
                        .filter_map(|request| respond(&service, request))
                        .collect();
                    (!responses.is_empty()).then(|| responses.into())
                }
                request => respond(&service, request),
            };
            response.iter().try_for_each(output::json)
        })?;
        Ok(Found::Something)
    }
}

/// The response to a request, or `None` for a notification, which no method has a use for.
fn respond(service: &Service, mut request: Value) -> Option<Value> {
    let id = request.get("id").cloned();
    let Some(method) = request["method"].as_str().map(str::to_owned) else {
        return Some(invalid_request(
            &id.unwrap_or_default(),
            "a request is an object with a method",
        ));
    };
    let id = id?;
    Some(match service.call(&method, request["params"].take()) {
        Ok(result) => Value::Object(
            [("jsonrpc", "2.0".into()), ("id", id), ("result", result)]
                .into_iter()
                .map(|(k, v)| (k.to_owned(), v))
                .collect(),
        ),
        Err(error) => {
            let code = match error {
                ServiceError::UnknownMethod { .. } => -32601,
                ServiceError::InvalidParams(_) => -32602,
                _ => -32000,
            };
            failure(&id, code, error.code().into(), &error.to_string())
        }
    })
}
