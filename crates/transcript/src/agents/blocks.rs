//! Message content, in the two shapes that the formats borrow from model APIs.

use std::borrow::Cow;

use super::context::Context;
use crate::{
    event::{Body, CallStatus, ToolResult},
    json::Json,
};

/// The text of a string, or of a list of blocks. Images and other opaque blocks add nothing.
pub(super) fn text_of<'a>(content: Json<'a>, separator: &str) -> Cow<'a, str> {
    let texts = content.into_items().into_iter().map(|block| match block {
        Json::Text(text) => text,
        mut block => block.take_text("text"),
    });
    let joined = texts.filter(|text| !text.is_empty()).reduce(|mut all, text| {
        all.to_mut().extend([separator, &text]);
        all
    });
    joined.unwrap_or_default()
}

/// Emits an assistant's `text`, `thinking` and tool-call blocks.
pub(super) fn read_assistant<'a>(content: Json<'a>, cx: &mut Context<'_, 'a>) {
    for mut block in content.into_items() {
        match &*block.take_text("type") {
            "thinking" => cx.emit(Body::Thinking(block.take_text("thinking"))),
            "tool_use" => {
                cx.call(block.take_text("id"), block.take_text("name"), block.take("input"))
            }
            "toolCall" => {
                cx.call(block.take_text("id"), block.take_text("name"), block.take("arguments"));
            }
            _ => cx.emit(Body::Reply(text_of(block, ""))),
        }
    }
}

/// Splits a user message into its `tool_result` blocks and the others.
pub(super) fn split_results(content: Json<'_>) -> (Vec<ToolResult<'_>>, Vec<Json<'_>>) {
    let (mut results, mut others) = (Vec::new(), Vec::new());
    for mut block in content.into_items() {
        if block["type"].str() == "tool_result" {
            results.push(ToolResult {
                call_id: block.take_text("tool_use_id"),
                status: if block["is_error"].is_true() {
                    CallStatus::Failed
                } else {
                    CallStatus::Ok
                },
                text: text_of(block.take("content"), "\n"),
                details: Json::Null,
            });
        } else {
            others.push(block);
        }
    }
    (results, others)
}

/// A Gemini-style prompt without the content of the files that it names with `@`.
pub(super) fn before_referenced_files(text: &str) -> Cow<'_, str> {
    text.split_once("\n--- Content from referenced files ---")
        .map_or(text, |(prompt, _)| prompt)
        .into()
}

/// The status and text of a Gemini-style `functionResponse`, given its call's recorded `status`.
pub(super) fn function_response<'a>(
    mut response: Json<'a>,
    status: &str,
) -> (CallStatus, Cow<'a, str>) {
    let error = response.take("error");
    let text = match response.take("output") {
        Json::Text(output) => output,
        Json::Null if error.is_null() => response.flattened().into(),
        Json::Null => error.flattened().into(),
        output => output.flattened().into(),
    };
    // A shell command that fails is still a successful call to these agents.
    let failed = text.lines().rev().take(4).any(|line| {
        line.strip_prefix("Exit Code: ").is_some_and(|code| code.parse().is_ok_and(|c: i32| c != 0))
    });
    let status = match status {
        "cancelled" => CallStatus::Refused,
        "error" => CallStatus::Failed,
        _ if failed || !error.is_null() => CallStatus::Failed,
        "success" | "" => CallStatus::Ok,
        _ => CallStatus::Running,
    };
    (status, text)
}
