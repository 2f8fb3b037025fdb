//! One request of a chat: the prompt, and the items of the response as the user saw them.

use std::mem;

use super::tools::Calls;
use crate::{
    agents::{blocks::text_of, context::Context, editors::path_of},
    event::Body,
    event::usage::Usage,
    json::Json,
    paths,
    time::Timestamp,
};

pub(super) fn read(mut request: Json<'static>, cx: &mut Context<'_, '_>) {
    let mut result = request.take("result");
    let mut metadata = result.take("metadata");
    // A fork gives its copies new ids and times, but keeps their results.
    cx.enter_turn(metadata["responseId"].filled().unwrap_or(request["requestId"].str()));
    cx.header().note_origin(metadata["sessionId"].filled());
    cx.begin(None, Timestamp::from_json(&request["timestamp"]));
    if cx.header().cwd.is_none() {
        // That is the URIs of the workspace's folders.
        let first = metadata["cacheKey"].str().split(',').next().unwrap_or_default();
        cx.set_cwd(path_of(&Json::Text(first.into())).as_deref());
    }
    read_prompt(&mut request, cx);

    let items = request.take("response").into_items();
    let mut calls = Calls::new(&mut metadata, &items);
    let mut reply = String::new();
    for mut item in items {
        match item["kind"].str() {
            "" | "markdownContent" | "markdownVuln" => {
                reply += item
                    .as_str()
                    .or(item["value"].as_str())
                    .unwrap_or(item["content"]["value"].str());
            }
            "inlineReference" => reply += &name_of(&item),
            "thinking" => {
                end_reply(&mut reply, cx);
                cx.emit(Body::Thinking(text_of(item.take("value"), "")));
            }
            "toolInvocationSerialized" => {
                end_reply(&mut reply, cx);
                calls.read_invocation(item, cx);
            }
            "textEditGroup" => {
                end_reply(&mut reply, cx);
                calls.read_edits(item, cx);
            }
            _ => {}
        }
    }
    calls.read_rest(cx);
    end_reply(&mut reply, cx);
    cx.emit(Body::Summary(metadata.take("summary").take_text("text")));
    cx.notice(result.take("errorDetails").take_text("message"));
    // Of the input, only that of the turn's last request to the model is kept.
    let most = |counts: [&Json<'_>; 3]| counts.into_iter().map(Json::count).max().unwrap_or(0);
    let model = metadata["resolvedModel"].filled().unwrap_or(request["modelId"].str());
    cx.spend(Usage {
        input: most([
            &request["promptTokens"],
            &result["usage"]["promptTokens"],
            &metadata["promptTokens"],
        ]),
        output: most([
            &request["completionTokens"],
            &result["usage"]["completionTokens"],
            &metadata["outputTokens"],
        ]),
        ..Usage::of(model.strip_prefix("copilot/").unwrap_or(model))
    });
    cx.header().note_time(Timestamp::from_json(&request["modelState"]["completedAt"]));
}

fn read_prompt(request: &mut Json<'static>, cx: &mut Context<'_, '_>) {
    let text = text_of(request.take("message"), "");
    if request["isSystemInitiated"].is_true() {
        cx.notice(text);
    } else if !request["confirmation"].is_null() {
        // The text is that of a button, such as "Continue".
        cx.injected(text);
    } else {
        cx.user(text);
    }
    // The other variables are instructions, and whichever file was open.
    let variables = request["variableData"]["variables"].items().iter();
    for file in variables
        .filter(|it| it["kind"].str() == "file" && !it["id"].str().starts_with("vscode.implicit"))
    {
        let path = path_of(&file["value"]).or_else(|| path_of(&file["value"]["uri"]));
        cx.mention(path.unwrap_or_default().into());
    }
}

/// What a link to a file or a symbol reads as, in the middle of its sentence.
fn name_of(link: &Json<'_>) -> String {
    let target = &link["inlineReference"];
    let file =
        || Some(paths::file_name(&path_of(target).or_else(|| path_of(&target["uri"]))?).to_owned());
    link["name"]
        .filled()
        .or(target["name"].filled())
        .map(str::to_owned)
        .or_else(file)
        .unwrap_or_default()
}

fn end_reply(reply: &mut String, cx: &mut Context<'_, '_>) {
    // An edit is shown between fences, of which nothing else is left.
    let reply = mem::take(reply);
    if !reply.chars().all(|c| c == '`' || c.is_whitespace()) {
        cx.emit(Body::Reply(reply.trim().to_owned().into()));
    }
}
