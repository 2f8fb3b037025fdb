use anyhow::Result;
use serde_json::Value;
use sidx_query::{Service, ServiceError};

use super::Run;
use crate::{
    app::{App, Found},
    options::{CHILDREN, FILTERS, Groups, SCAN, STALE},
    rpc::{self, failure, invalid_request},
};

#[derive(clap::Args)]
pub(crate) struct Args;

impl Run for Args {
    const TAKES: Groups = &[FILTERS, CHILDREN, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let service = Service::new(&app.served()?);
        rpc::read_messages(|line| {
            let (is_batch, requests) = rpc::messages_in(line);
            rpc::respond(
                is_batch,
                requests.into_iter().filter_map(|request| respond(&service, request)).collect(),
            )
        })?;
        Ok(Found::Something)
    }
}

/// The response to a request, or `None` for a notification, which no method has a use for.
fn respond(service: &Service, mut request: Value) -> Option<Value> {
    let id = request.get("id").cloned();
    let is_valid = request["jsonrpc"] == "2.0" && id.as_ref().is_none_or(rpc::is_id);
    let Some(method) = request["method"].as_str().filter(|_| is_valid).map(str::to_owned) else {
        let rule =
            "a request is a JSON-RPC 2.0 object with a method, whose id is a string or a number";
        return Some(invalid_request(&id.unwrap_or_default(), rule));
    };
    let id = id?;
    // No method has parameters by position, so the only list that fits is the empty one.
    let params = Some(request["params"].take())
        .filter(|params| params.as_array().is_none_or(|list| !list.is_empty()));
    Some(match service.call(&method, params.unwrap_or_default()) {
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
