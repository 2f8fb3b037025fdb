//! Tool results. Few have a flag for failure, so how a call ended is mostly told from its words.

use super::calls::Awaited;
use crate::{
    agents::context::Context,
    effect::content::SAVED_CONTENT,
    event::{Body, CallStatus, ToolResult},
    json::Json,
};

const OPENINGS: &[(&str, CallStatus)] = &[
    ("The user denied this", CallStatus::Refused),
    ("Skipping tool", CallStatus::Refused),
    ("Tool [", CallStatus::Refused),
    ("Access to ", CallStatus::Refused),
    ("Command execution blocked", CallStatus::Refused),
    ("Task was interrupted before", CallStatus::Running),
    ("Command is still running", CallStatus::Running),
    ("Command timed out", CallStatus::Running),
    ("The tool execution failed", CallStatus::Failed),
    ("Command failed", CallStatus::Failed),
    ("Unable to apply diff", CallStatus::Failed),
];

/// Words in the error of a call that never ran.
const DENIALS: &[&str] = &[
    "denied by user",
    "ser denied",
    "requires approval",
    "disabled by policy",
    "rejected before execution",
];

/// The tool's name and the rest of a text that opens as `[read_file for 'a.rs'] Result:` does.
pub(super) fn split_header(text: &str) -> Option<(&str, &str)> {
    let (head, body) = text.strip_prefix('[')?.split_once("] Result:")?;
    let name = head
        .split(' ')
        .next()
        .filter(|name| name.chars().all(|c| c.is_ascii_lowercase() || c == '_'))?;
    Some((name, body.trim_start_matches([' ', '\n'])))
}

/// What the user said on approving or denying a call, where Roo Code has that as JSON.
pub(super) fn feedback(content: &Json<'_>) -> Option<String> {
    content["feedback"].filled().filter(|_| content["status"].filled().is_some()).map(str::to_owned)
}

/// `content` is the result as it is stored, and `text` its words.
pub(super) fn read(
    call: Awaited,
    content: &Json<'_>,
    text: String,
    is_error: bool,
    cx: &mut Context<'_, '_>,
) {
    let items = content.items();
    // The newer store has an item for each command or file.
    if !items.is_empty() && items.iter().all(|item| !item["success"].is_null()) {
        let read = |items: &[Json<'_>]| {
            let is_ok = items.iter().any(|item| item["success"].is_true());
            let texts = items.iter().map(|item| {
                Some(item["result"].flattened())
                    .filter(|text| !text.is_empty())
                    .unwrap_or_else(|| item["error"].flattened())
            });
            (
                if is_ok { CallStatus::Ok } else { CallStatus::Failed },
                texts.collect::<Vec<_>>().join("\n"),
            )
        };
        let n_each = if call.parts.len() == items.len() { 1 } else { items.len() };
        for (id, items) in call.parts.into_iter().zip(items.chunks(n_each)) {
            let (status, text) = read(items);
            cx.result(id.into(), status, text.into());
        }
        return;
    }
    let text = if text.is_empty() { content.flattened() } else { text };
    let first_lines = text
        .split_once("\nOutput:")
        .map_or(text.lines().next().unwrap_or_default(), |(start, _)| start);
    let exit = first_lines.split_once("Exit code: ").filter(|_| text.starts_with("Command exec"));
    let is_denial = DENIALS.iter().any(|words| text.contains(words));
    let status = match (
        content["status"].str(),
        OPENINGS.iter().find(|(opening, _)| text.starts_with(opening)),
    ) {
        ("denied", _) => CallStatus::Refused,
        (_, Some(&(_, status)))
            if !call.name.starts_with("read")
                || status == CallStatus::Failed
                || text.starts_with("The user") =>
        {
            status
        }
        _ if is_error && is_denial => CallStatus::Refused,
        ("error", _) => CallStatus::Failed,
        _ if is_error
            || exit.is_some_and(|(_, code)| code.starts_with(|c| matches!(c, '1'..='9'))) =>
        {
            CallStatus::Failed
        }
        _ => CallStatus::Ok,
    };
    // Cline repeats the whole file after each edit, with advice to the model.
    let end = text
        .find("\n\nHere is the full, updated content")
        .or(text.find("<final_file_content"))
        .filter(|_| status == CallStatus::Ok && !call.name.starts_with("read"));
    let (said, repeated) = text.split_at(end.unwrap_or(text.len()));
    match (saved_content(repeated), &*call.parts) {
        (Some(saved), [only]) => cx.emit(Body::Result(ToolResult {
            call_id: only.clone().into(),
            status,
            text: said.to_owned().into(),
            details: Json::object([(SAVED_CONTENT, Json::Text(saved.to_owned().into()))]),
        })),
        _ => cx.results(call.parts, status, said.to_owned().into()),
    }
}

fn saved_content(text: &str) -> Option<&str> {
    let (_, element) = text.split_once("<final_file_content")?;
    Some(element.split_once(">\n")?.1.rsplit_once("\n</final_file_content>")?.0)
}
