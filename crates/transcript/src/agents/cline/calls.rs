//! Tool calls, which older tasks have as tags in the reply's text:
//! `<read_file><path>a.rs</path></read_file>`. That is not XML, since nothing in it is escaped.

use crate::{
    agents::{context::Context, harness::Element},
    effect::call::Tool,
    event::Body,
    json::Json,
};

#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "access_mcp_resource", "act_mode_respond", "apply_diff", "apply_patch", "ask_followup_question",
    "attempt_completion", "browser_action", "codebase_search", "delete_file", "edit_file",
    "execute_command", "fast_edit_file", "insert_content", "list_code_definition_names", "list_files",
    "new_task", "plan_mode_respond", "read_file", "replace_in_file", "search_and_replace",
    "search_files", "switch_mode", "update_todo_list", "use_mcp_tool", "web_fetch", "write_to_file",
];

/// A call that awaits its result.
pub(super) struct Awaited {
    pub(super) id: String,
    pub(super) name: String,
    /// The ids of its events: one for each command or file, and none if it only ends the turn.
    pub(super) parts: Vec<String>,
}

impl Awaited {
    pub(super) fn is_question(&self) -> bool {
        Tool::named(&self.name) == Tool::Question
    }
}

pub(super) fn read<'a>(
    id: &str,
    name: &str,
    mut input: Json<'a>,
    cx: &mut Context<'_, 'a>,
) -> Awaited {
    let inputs = match name {
        // The agent's last word is the argument of one of these.
        "attempt_completion" | "plan_mode_respond" | "act_mode_respond" | "submit_and_exit" => {
            ["result", "response", "summary"]
                .into_iter()
                .for_each(|key| cx.emit(Body::Reply(input.take_text(key))));
            Vec::new()
        }
        "run_commands" => {
            let commands = if input["commands"].is_null() {
                input
            } else {
                input.take("commands").unwrapped()
            };
            commands.into_items().into_iter().map(command).collect()
        }
        // Each file has a result of its own, and one may fail while the others are read.
        "read_files" if input["files"].items().len() > 1 => {
            let files = input.take("files").into_items().into_iter();
            files.map(|file| Json::object([("files", Json::Array(vec![file]))])).collect()
        }
        _ if input["args"].filled().is_some() => files_in(input["args"].str()),
        _ => vec![input],
    };
    Awaited { id: id.to_owned(), name: name.to_owned(), parts: cx.calls(id, name, inputs) }
}

/// A command is text for a shell, or a program with its arguments.
fn command(mut command: Json<'_>) -> Json<'_> {
    match command.take("args") {
        Json::Array(arguments) if !arguments.is_empty() => {
            let words = [command.take("command")].into_iter().chain(arguments).collect();
            Json::object([("command", Json::Array(words))])
        }
        _ if command.is_object() => command,
        _ => Json::object([("command", command)]),
    }
}

/// An input for each `<file>` in a call of Roo Code's that takes several.
fn files_in(arguments: &str) -> Vec<Json<'static>> {
    let text = |text: Option<&str>| {
        text.map(|text| Json::Text(text.to_owned().into())).unwrap_or_default()
    };
    let input = |file: &str| {
        let path = Element::find(file, "path").map(|path| path.content);
        let diff = file.split_once("<diff>").map(|(_, diff)| {
            diff.replace("<content>", "\n")
                .replace("</content>", "\n")
                .replace("<![CDATA[", "\n")
                .replace("]]>", "\n")
        });
        Json::object([("path", text(path)), ("diff", text(diff.as_deref()))])
    };
    arguments.split("<file>").skip(1).map(input).collect()
}

/// A stretch of a reply.
pub(super) enum Piece {
    Said(Body<'static>),
    Call { name: &'static str, input: Json<'static> },
}

pub(super) fn pieces_of(mut text: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let reply = |text: &str| Piece::Said(Body::Reply(text.trim().to_owned().into()));
    let mut from = 0;
    while let Some(at) = text[from..].find('<').map(|gap| from + gap) {
        from = at + 1;
        let opens =
            |name: &&str| text[from..].strip_prefix(name).is_some_and(|rest| rest.starts_with('>'));
        let Some(name) = TOOLS.iter().copied().chain(["thinking"]).find(opens) else { continue };
        // A call that was cut short never ran, and nothing follows it.
        let Some(Element { content, rest, .. }) = Element::leading(&text[at..], name) else {
            break;
        };
        pieces.push(reply(&text[..at]));
        pieces.push(match name {
            "thinking" => Piece::Said(Body::Thinking(content.to_owned().into())),
            _ => Piece::Call { name, input: parameters(content) },
        });
        (text, from) = (rest, 0);
    }
    pieces.push(reply(text));
    pieces
}

/// Each parameter runs to its last closing tag, since a file's content may have one too.
fn parameters(mut text: &str) -> Json<'static> {
    let mut members = Vec::new();
    while let Some((name, rest)) =
        text.trim_start().strip_prefix('<').and_then(|tag| tag.split_once('>'))
    {
        let closing = format!("</{name}>");
        let is_long = matches!(name, "content" | "diff" | "args" | "result" | "response");
        let Some((value, rest)) =
            (if is_long { rest.rsplit_once(&closing) } else { rest.split_once(&closing) })
        else {
            break;
        };
        let value = if is_long { value.strip_prefix('\n').unwrap_or(value) } else { value.trim() };
        members.push((name.to_owned().into(), Json::Text(value.to_owned().into())));
        text = rest;
    }
    Json::Object(members)
}
