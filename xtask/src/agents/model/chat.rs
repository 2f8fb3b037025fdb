//! OpenAI's chat completions API.

use serde_json::{Value, json};

use super::wire::{Answer, Body, Protocol, Request, Speech, items, user_messages};

pub(in crate::agents) struct ChatCompletions;

impl Protocol for ChatCompletions {
    fn read(&self, url: &str, body: &Value) -> Option<Request> {
        url.ends_with("/chat/completions").then(|| Request {
            has_tools: !items(&body["tools"]).is_empty(),
            wants_stream: body["stream"] == true,
            user_messages: user_messages(&body["messages"]),
        })
    }

    fn write(&self, answer: &Answer, request: &Request) -> Body {
        let (message, finish_reason) = match &answer.speech {
            Speech::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
            Speech::Call(call) => {
                let call = json!({
                    "index": 0, "id": format!("call_{}", answer.serial), "type": "function",
                    "function": {"name": call.name, "arguments": call.input.to_string()},
                });
                (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
            }
        };
        let tokens = answer.input_tokens;
        let completion = |object: &str, field: &str| {
            json!({
                "id": format!("chatcmpl-{}", answer.serial), "object": object, "model": "scripted",
                "choices": [{"index": 0, field: message, "finish_reason": finish_reason}],
                "usage":
                    {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10},
            })
        };
        if request.wants_stream {
            let chunk = completion("chat.completion.chunk", "delta");
            Body::Events(format!("data: {chunk}\n\ndata: [DONE]\n\n"))
        } else {
            Body::Json(completion("chat.completion", "message"))
        }
    }
}
