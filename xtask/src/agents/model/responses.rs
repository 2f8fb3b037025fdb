//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::wire::{Answer, Body, Call, Protocol, Request, Speech, items, user_messages};

pub(in crate::agents) struct Responses;

impl Protocol for Responses {
    fn read(&self, url: &str, body: &Value) -> Option<Request> {
        let input = items(&body["input"]);
        // Another agent's message stands where the user's would, but has no role.
        let relayed = input.iter().filter(|item| item["type"] == "agent_message");
        let relayed: String = relayed.map(Value::to_string).collect();
        url.ends_with("/responses").then(|| Request {
            has_tools: input.iter().chain([body]).any(|it| !items(&it["tools"]).is_empty()),
            wants_stream: body["stream"] == true,
            user_messages: user_messages(&body["input"]) + &relayed,
        })
    }

    fn write(&self, answer: &Answer, request: &Request) -> Body {
        let item = match &answer.speech {
            Speech::Text(text) => json!({
                "type": "message", "id": format!("msg_{}", answer.serial), "role": "assistant",
                "content": [{"type": "output_text", "text": text}],
            }),
            Speech::Call(call) => call_item(call, &format!("call_{}", answer.serial)),
        };
        let (id, tokens) = (format!("resp_{}", answer.serial), answer.input_tokens);
        let response = json!({
            "id": id, "status": "completed", "output": [item],
            "usage": {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10},
        });
        if !request.wants_stream {
            return Body::Json(response);
        }
        Body::named_events(&[
            json!({"type": "response.created", "response": {"id": id}}),
            json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
            json!({"type": "response.completed", "response": response}),
        ])
    }
}

fn call_item(call: &Call, id: &str) -> Value {
    let mut item = match &call.input {
        Value::String(text) => json!({"type": "custom_tool_call", "input": text}),
        arguments => json!({"type": "function_call", "arguments": arguments.to_string()}),
    };
    item["call_id"] = id.into();
    item["name"] = call.name.into();
    if let Some(namespace) = call.namespace {
        item["namespace"] = namespace.into();
    }
    item
}
