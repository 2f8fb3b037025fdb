//! One message in Cursor's editor: a prompt, some text, a thought, or a call with its result.

use similar::TextDiff;

use crate::{
    agents::{blocks::text_of, context::Context},
    effect::{call::Tool, hunk::Hunk, patch},
    event::usage::Usage,
    event::{Body, CallStatus},
    json::Json,
    time::Timestamp,
};

const USER: i64 = 1;

/// `time` and `model` are the last that were stated. Messages from before October 2025 have neither.
pub(super) fn read<'a>(
    mut record: Json<'a>,
    time: &mut Option<Timestamp>,
    model: &mut String,
    cx: &mut Context<'_, 'a>,
) {
    let mut bubble = record.take("data").unwrapped();
    let stated = Timestamp::from_json(&bubble["createdAt"]);
    *time = stated.or(Timestamp::from_json(&bubble["timingInfo"]["clientRpcSendTime"])).or(*time);
    // A duplicated chat may give its copies new ids, but keeps their times.
    let id = stated.map_or(bubble["bubbleId"].str().to_owned(), |time| time.to_string());
    cx.begin(None, *time);
    let text = bubble.take_text("text");
    if let Some(name) = named_model(&bubble["modelInfo"]["modelName"]) {
        name.clone_into(model);
    }
    if bubble["type"].as_i64() == Some(USER) {
        cx.enter_turn(&id);
        cx.sidechain = cx.carried.header.parent.is_some();
        return if bubble["isSimulatedMsg"].is_true() { cx.injected(text) } else { cx.user(text) };
    }
    cx.emit(Body::Thinking(text_of(bubble.take("thinking"), "")));
    cx.emit(Body::Reply(text));
    let tool = bubble.take("toolFormerData");
    if tool["name"].filled().is_some() {
        read_tool(tool, &record, &id, cx);
    }
    cx.spend(Usage::read(model, &bubble["tokenCount"], ["inputTokens", "outputTokens", "", ""]));
}

pub(super) fn named_model<'j>(name: &'j Json<'_>) -> Option<&'j str> {
    name.filled().filter(|&name| name != "default")
}

fn read_tool<'a>(mut tool: Json<'a>, files: &Json<'_>, bubble_id: &str, cx: &mut Context<'_, 'a>) {
    let name = tool.take_text("name");
    let id = tool["toolCallId"].filled().unwrap_or(bubble_id).to_owned();
    let [sent, params, result, error] =
        ["rawArgs", "params", "result", "error"].map(|key| tool.take(key).unwrapped());
    // What the model sent can be missing. The parameters are Cursor's own reading of it.
    let mut input = if sent.members().is_empty() { params.clone() } else { sent };
    if let Json::Object(members) = &mut input {
        let added = ["relativeWorkspacePath", "cwd"]
            .into_iter()
            .filter(|&key| params[key].filled().is_some());
        let added: Vec<_> = added
            .filter(|&key| members.iter().all(|(name, value)| name != key && *value != params[key]))
            .collect();
        members.extend(added.into_iter().map(|key| (key.into(), params[key].clone())));
        let has_text = members.iter().any(|(key, _)| matches!(&**key, "old_string" | "edits"));
        if Tool::named(&name) == Tool::Edit && !has_text {
            members.extend(change_of(&result, files));
        }
    }
    cx.call(id.clone().into(), name, input);

    let exit = result["exitCodeV2"].as_i64().or(result["exitCode"].as_i64()).unwrap_or(0);
    let status = match tool["status"].str() {
        _ if tool["userDecision"].str() == "rejected" || result["rejected"].is_true() => {
            CallStatus::Refused
        }
        "error" => CallStatus::Failed,
        "completed" if exit != 0 || result["applyFailed"].is_true() => CallStatus::Failed,
        "completed" => CallStatus::Ok,
        "cancelled" => CallStatus::Running,
        _ => return,
    };
    let texts = [
        &error["modelVisibleErrorMessage"],
        &result["output"],
        &result["contents"],
        &result["resultForModel"],
    ];
    let text = texts.into_iter().find_map(Json::as_str).map(str::to_owned);
    let is_only_ids = !result["afterContentId"].is_null();
    let text = text.unwrap_or_else(|| {
        if is_only_ids { String::new() } else { result.flattened() + &error.flattened() }
    });
    cx.result(id.into(), status, text.into());
}

/// What an edit changed, as the input that would ask for it. The model's own is only a sketch, or
/// is not kept.
fn change_of(
    result: &Json<'_>,
    files: &Json<'_>,
) -> Option<(std::borrow::Cow<'static, str>, Json<'static>)> {
    let text = |text: String| Json::Text(text.into());
    let hunks: Vec<_> = match (files["before"].as_str(), files["after"].as_str()) {
        (Some(before), Some(after)) if !before.is_empty() => {
            let diff = TextDiff::from_lines(before, after).unified_diff().to_string();
            patch::unified_hunks(&diff)
        }
        (_, Some(after)) => return Some(("contents".into(), text(after.to_owned()))),
        _ => result["diff"]["chunks"]
            .items()
            .iter()
            .filter_map(|chunk| hunk_of(chunk["diffString"].str()))
            .collect(),
    };
    let edit = |Hunk { old, new, .. }| {
        Json::object([("old_string", text(old)), ("new_string", text(new))])
    };
    (!hunks.is_empty())
        .then(|| ("edits".into(), Json::Array(hunks.into_iter().map(edit).collect())))
}

/// Cursor puts a space between each line's mark and its text.
fn hunk_of(diff: &str) -> Option<Hunk> {
    let unspaced = |line: &str| match line.split_at_checked(1) {
        Some((mark, text)) => format!("{mark}{}", text.strip_prefix(' ').unwrap_or(text)),
        None => line.to_owned(),
    };
    let lines: Vec<_> = diff.lines().map(unspaced).collect();
    patch::hunk(lines.iter().map(String::as_str))
}
