//! Codex's calls. The model's own are items. An event tells how one ended, and is all that there is
//! of a call that a script made.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::output::{Fate, Output};
use crate::{
    agents::{blocks::text_of, context::Context},
    event::{Body, CallStatus, ToolResult},
    json::Json,
    paths,
};

/// How many finished calls are remembered, in case an event about one follows its output.
const RECENT_CALLS: usize = 16;
const MAX_CALLS: usize = 256;

/// The model's running and recent calls, oldest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Calls(Vec<Call>);

#[derive(Debug, Serialize, Deserialize)]
struct Call {
    id: String,
    status: CallStatus,
    process: Option<Process>,
}

/// How a call relates to a command that outlasts its call, and so gets a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Process {
    Started(i64),
    Polls(i64),
}

impl Calls {
    /// Reads a `function_call`, whose arguments are JSON.
    pub(super) fn read_function<'a>(
        &mut self,
        id: Cow<'a, str>,
        mut item: Json<'a>,
        cx: &mut Context<'_, 'a>,
    ) {
        let name = item.take_text("name");
        let server = item["namespace"].str().strip_prefix("mcp__");
        let name = server.map(|server| mcp_name(server, &name)).unwrap_or(name);
        self.start(id, name, item.take("arguments").unwrapped(), cx);
    }

    pub(super) fn start<'a>(
        &mut self,
        id: Cow<'a, str>,
        name: Cow<'a, str>,
        input: Json<'a>,
        cx: &mut Context<'_, 'a>,
    ) {
        let old = self.0.len().saturating_sub(RECENT_CALLS);
        let finished = self.0[..old].iter().position(|call| call.status != CallStatus::Running);
        if let Some(at) = finished.or((self.0.len() >= MAX_CALLS).then_some(0)) {
            self.0.remove(at);
        }
        let process =
            input["session_id"].as_i64().filter(|_| name == "write_stdin").map(Process::Polls);
        self.0.push(Call { id: id.to_string(), status: CallStatus::Running, process });
        cx.call(id, name, input);
    }

    pub(super) fn read_output<'a>(
        &mut self,
        id: Cow<'a, str>,
        output: Json<'a>,
        cx: &mut Context<'_, 'a>,
    ) {
        let Output { status, process, text } = Output::read(output);
        let Some(call) = self.find(&id) else { return cx.result(id, status, text) };
        if call.status == CallStatus::Running {
            call.status = status;
        }
        cx.result(id, call.status, text);
        match (call.process, process) {
            (None, Some(Fate::RunsAs(number))) => call.process = Some(Process::Started(number)),
            (Some(Process::Polls(number)), Some(Fate::Exited)) => {
                let started =
                    self.0.iter_mut().rfind(|call| call.process == Some(Process::Started(number)));
                if let Some(started) = started.filter(|call| call.status == CallStatus::Running) {
                    started.status = status;
                    cx.result(started.id.clone().into(), status, "".into());
                }
            }
            _ => {}
        }
    }

    /// Reads an event of this type, if it reports the end of a call.
    pub(super) fn read_event<'a>(
        &mut self,
        kind: &str,
        mut event: Json<'a>,
        cx: &mut Context<'_, 'a>,
    ) {
        let (name, input, text) = match kind {
            "patch_apply_end" | "FileChange" => {
                let input = Json::object([("changes", event.take("changes"))]);
                ("apply_patch".into(), input, printed(&mut event))
            }
            "exec_command_end" | "CommandExecution" => {
                let workdir = Json::Text(paths::from_url(event["cwd"].str()).into());
                let input =
                    Json::object([("command", event.take("command")), ("workdir", workdir)]);
                ("exec_command".into(), input, printed(&mut event))
            }
            "view_image_tool_call" | "ImageView" => {
                let path = Json::Text(paths::from_url(event["path"].str()).into());
                ("view_image".into(), Json::object([("path", path)]), "".into())
            }
            "mcp_tool_call_end" | "McpToolCall" => return self.read_mcp_event(event, cx),
            _ => return,
        };
        let status = match (event["status"].str(), event["exit_code"].as_i64()) {
            ("declined", _) => CallStatus::Refused,
            ("failed", _) => CallStatus::Failed,
            (_, Some(code)) if code != 0 => CallStatus::Failed,
            _ if event["success"] == Json::Bool(false) => CallStatus::Failed,
            _ => CallStatus::Ok,
        };
        self.end(Ended { id: id_of(&mut event), name, input, status, text }, cx);
    }

    fn read_mcp_event<'a>(&mut self, mut event: Json<'a>, cx: &mut Context<'_, 'a>) {
        let (id, mut result) = (id_of(&mut event), event.take("result"));
        // The legacy event nests the call, and has its result as `Ok` or `Err`.
        let (mut call, mut answer, error) = match event.take("invocation") {
            Json::Null => {
                let error = event.take("error");
                (event, result, error)
            }
            invocation => (invocation, result.take("Ok"), result.take("Err")),
        };
        let failed =
            !error.is_null() || answer["isError"].is_true() || call["status"].str() == "failed";
        let mut texts = answer.take("content").into_items();
        texts.extend(
            [&answer["structuredContent"], &error].map(|it| Json::Text(it.flattened().into())),
        );
        let ended = Ended {
            id,
            name: mcp_name(call["server"].str(), call["tool"].str()),
            input: call.take("arguments"),
            status: if failed { CallStatus::Failed } else { CallStatus::Ok },
            text: text_of(Json::Array(texts), "\n"),
        };
        self.end(ended, cx);
    }

    /// A call that a script made, or that was replayed to a child, has no item, so its end stands
    /// for the call too.
    fn end<'a>(
        &mut self,
        Ended { id, name, input, status, text }: Ended<'a>,
        cx: &mut Context<'_, 'a>,
    ) {
        if let Some(call) = self.find(&id) {
            call.status = status;
            // The text comes with the call's own output.
            let details = if name.starts_with("mcp__") { Json::object([]) } else { input };
            cx.emit(Body::Result(ToolResult { call_id: id, status, text: "".into(), details }));
        } else {
            cx.call(id.clone(), name, input);
            cx.result(id, status, text);
        }
    }

    fn find(&mut self, id: &str) -> Option<&mut Call> {
        self.0.iter_mut().rfind(|call| call.id == id)
    }
}

/// A whole call, as the event at its end tells it.
struct Ended<'a> {
    id: Cow<'a, str>,
    name: Cow<'a, str>,
    input: Json<'a>,
    status: CallStatus,
    text: Cow<'a, str>,
}

fn id_of<'a>(event: &mut Json<'a>) -> Cow<'a, str> {
    event.take_text(if event["call_id"].is_null() { "id" } else { "call_id" })
}

fn printed<'a>(event: &mut Json<'a>) -> Cow<'a, str> {
    let texts = ["aggregated_output", "stdout", "stderr"].map(|key| event.take_text(key));
    texts.into_iter().find(|text| !text.is_empty()).unwrap_or_default()
}

/// The name that a script calls an MCP server's tool by.
fn mcp_name(server: &str, tool: &str) -> Cow<'static, str> {
    format!("mcp__{}__{}", server.trim_end_matches('_'), tool.trim_start_matches('_')).into()
}
