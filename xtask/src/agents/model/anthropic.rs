//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::wire::{Answer, Body, Protocol, Request, Speech, items, user_messages};

pub(in crate::agents) struct Messages;

impl Protocol for Messages {
    fn read(&self, url: &str, body: &Value) -> Option<Request> {
        url.split('?').next()?.ends_with("/messages").then(|| Request {
            has_tools: !items(&body["tools"]).is_empty(),
            wants_stream: body["stream"] == true,
            user_messages: user_messages(&body["messages"]),
        })
    }

    fn write(&self, answer: &Answer, request: &Request) -> Body {
        let usage = json!({"input_tokens": answer.input_tokens, "output_tokens": 10});
        let message = |content: Value, stop_reason: Option<&str>| {
            json!({
                "id": format!("msg_{}", answer.serial), "type": "message", "role": "assistant",
                "model": "scripted", "content": content, "stop_reason": stop_reason, "usage": usage,
            })
        };
        let (whole, empty, delta, stop_reason) = match &answer.speech {
            Speech::Text(text) => (
                json!({"type": "text", "text": text}),
                json!({"type": "text", "text": ""}),
                json!({"type": "text_delta", "text": text}),
                "end_turn",
            ),
            Speech::Call(call) => {
                let id = format!("toolu_{}", answer.serial);
                let name = call.name;
                let block =
                    |input| json!({"type": "tool_use", "id": id, "name": name, "input": input});
                let delta =
                    json!({"type": "input_json_delta", "partial_json": call.input.to_string()});
                (block(&call.input), block(&json!({})), delta, "tool_use")
            }
        };
        if !request.wants_stream {
            return Body::Json(message(json!([whole]), Some(stop_reason)));
        }
        Body::named_events(&[
            json!({"type": "message_start", "message": message(json!([]), None)}),
            json!({"type": "content_block_start", "index": 0, "content_block": empty}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
            json!({"type": "message_stop"}),
        ])
    }
}
