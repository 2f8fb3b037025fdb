//! Which calls each agent made, and how they ended, however its records say so.

use serde_json::{Value, json};

use crate::{
    fixture::{Claude, Home},
    prompts::qwen,
};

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

#[test]
fn a_claude_call_that_was_stopped_may_have_run_and_one_that_was_denied_has_not() {
    let rejected = "The user doesn't want to proceed with this tool use.";
    let corrected =
        format!("{rejected} Correction to the text above: this call was stopped while running.");
    for (text, kind, outcome) in [
        (rejected, "", "failed"),
        (rejected, "interrupted", "unknown"),
        (&corrected, "user-rejected", "unknown"),
        ("[Tool call interrupted: the session ended.]", "", "unknown"),
        ("[Tool call skipped: the turn paused.]", "interrupted", "failed"),
        ("The user doesn't want to take this action right now.", "", "failed"),
        ("Permission for this tool use was denied.", "", "failed"),
    ] {
        let tools = [("Bash", json!({"command": "rm a"})), ("Write", json!({"file_path": "b"}))];
        let session = tools.into_iter().fold(Claude::new("s"), |session, (name, input)| {
            session.tool_with(name, input, text, true).marked("toolDenialKind", kind)
        });
        let home = Home::new();
        home.save(&session);
        assert_eq!(
            home.rows(&["files", "s", "--failed"], "outcome"),
            [outcome; 2],
            "{text} {kind}"
        );
    }
}

#[test]
fn what_is_said_on_denying_a_claude_call_is_a_prompt() {
    let denial = "Permission for this tool use was denied. The user said:\nuse the cache";
    let home = Home::new();
    home.save(&Claude::new("s").tool("LSP", json!({"filePath": "a.rs"})).tool_with(
        "Bash",
        json!({}),
        denial,
        true,
    ));
    assert_eq!(home.rows(&["search", "cache"], "kind snippet"), ["prompt use the cache"]);
    assert_eq!(home.rows(&["files", "s"], "path action"), ["a.rs read"]);
}
