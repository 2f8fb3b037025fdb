//! The Gemini API.

use serde_json::{Value, json};

use super::wire::{Answer, Body, Protocol, Request, Speech, items, user_messages};

pub(in crate::agents) struct GenerateContent;

impl Protocol for GenerateContent {
    fn read(&self, url: &str, body: &Value) -> Option<Request> {
        let wants_stream = url.contains(":streamGenerateContent");
        (wants_stream || url.contains(":generateContent")).then(|| Request {
            has_tools: !items(&body["tools"]).is_empty(),
            wants_stream,
            user_messages: user_messages(&body["contents"]),
        })
    }

    fn write(&self, answer: &Answer, request: &Request) -> Body {
        let part = match &answer.speech {
            Speech::Text(text) => json!({"text": text}),
            Speech::Call(call) => json!({"functionCall": {"name": call.name, "args": call.input}}),
        };
        let response = json!({
            "responseId": format!("response-{}", answer.serial),
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": answer.input_tokens, "candidatesTokenCount": 10,
                "totalTokenCount": answer.input_tokens + 10,
            },
        });
        if request.wants_stream {
            Body::Events(format!("data: {response}\n\n"))
        } else {
            Body::Json(response)
        }
    }
}
