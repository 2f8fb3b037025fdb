//! Which calls each agent made, and how they ended, however its records say so.

use serde_json::{Value, json};

use crate::{fixture::Home, prompts::qwen};

#[test]
fn qwen_calls_a_deferred_tool_through_another_and_records_answers() {
    let used = |name: &str, args: Value, output: &str, display: Value| {
        let call = json!({"functionCall": {"id": name, "name": name, "args": args}});
        let response = json!({"functionResponse": {"id": name, "response": {"output": output}}});
        let result =
            json!({"message": {"parts": [response]}, "toolCallResult": {"resultDisplay": display}});
        [("assistant", json!({"message": {"parts": [call]}})), ("tool_result", result)]
    };
    let search = json!({"name": "mcp__sidx__search", "arguments": {"query": "echo"}});
    let answers = json!({"answers": [{"question": "Which?", "answer": "teal"}]});
    let records = [
        used("tool_call", search, "echo", Value::Null),
        used(
            "ask_user_question",
            json!({}),
            "User has provided the following answers: teal",
            answers,
        ),
        used(
            "notebook_edit",
            json!({"notebook_path": "n.ipynb", "new_source": "1"}),
            "done",
            Value::Null,
        ),
    ];
    let home = Home::new();
    home.write(".qwen/projects/p/chats/s.jsonl", qwen(records.concat()));
    assert_eq!(home.run(&["search", "echo"]).status, 1);
    assert_eq!(home.rows(&["search", "teal"], "kind snippet"), ["prompt teal"]);
    assert_eq!(home.rows(&["files", "s"], "path action"), ["n.ipynb edit"]);
}
