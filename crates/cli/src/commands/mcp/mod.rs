//! The service's methods as MCP tools.
//!
//! The protocol runs on a thread of its own, so that a ping or a cancellation gets through while
//! this one answers the calls in order.

mod answer;
mod clip;
mod tools;
mod transport;

use std::{sync::mpsc, thread};

use anyhow::{Result, anyhow};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
};
use sidx_query::{CancelToken, Method, Service, ServiceError};
use tokio::sync::oneshot;

use self::transport::Lines;
use super::Run;
use crate::{
    app::{App, Found},
    options::{CHILDREN, FILTERS, Groups, SCAN, STALE},
};

const INSTRUCTIONS: &str = "Recalls past sessions of coding agents on this machine. Start with search, which takes \
    a whole question, or by_file. Then pass a result's ref to show, or to session_outline for the whole session. \
    Pass your own session's id in excludeSessions. Fields under `common` hold for every result. Secrets are masked.";

#[derive(clap::Args)]
pub(crate) struct Args;

impl Run for Args {
    const TAKES: Groups = &[FILTERS, CHILDREN, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let index = app.served()?;
        let (sender, calls) = mpsc::channel();
        let protocol = thread::spawn(move || serve(Server { calls: sender }));
        for Call { method, params, token, answer } in calls {
            // Nobody waits for the answer to a call that was cancelled.
            let _ = answer.send(answer::call(
                &Service::new(&index.with_cancel(&token)),
                method,
                params,
            ));
        }
        protocol
            .join()
            .map_err(|_| anyhow!("internal error in the MCP server, please report it"))??;
        Ok(Found::Something)
    }
}

fn serve(server: Server) -> Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
        match server.serve(Lines::start()).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            running => drop(running?.waiting().await?),
        }
        Ok(())
    })
}

struct Call {
    method: &'static Method,
    params: JsonObject,
    token: CancelToken,
    answer: oneshot::Sender<Result<String, ServiceError>>,
}

struct Server {
    calls: mpsc::Sender<Call>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("sidx", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let method = Service::METHODS.iter().find(|method| method.tool == request.name);
        let method =
            method.ok_or_else(|| ErrorData::invalid_params("there is no such tool", None))?;
        let (token, (answer, answered)) = (CancelToken::default(), oneshot::channel());
        let params = request.arguments.unwrap_or_default();
        // If this fails, `answer` is dropped with it, and the wait below ends at once.
        let _ = self.calls.send(Call { method, params, token: token.clone(), answer });
        let result = match context.ct.run_until_cancelled(answered).await {
            Some(Ok(Ok(answer))) => CallToolResult::success(vec![ContentBlock::text(answer)]),
            Some(Ok(Err(error))) => CallToolResult::error(vec![ContentBlock::text(format!(
                "{}: {error}",
                error.code()
            ))]),
            Some(Err(_)) | None => {
                token.cancel();
                return Err(ErrorData::internal_error("the call was cancelled", None));
            }
        };
        Ok(result.into())
    }
}
