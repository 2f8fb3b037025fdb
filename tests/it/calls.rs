//! Which calls each agent made, and how they ended, however its records say so.

use serde_json::{Value, json};

use crate::{
    fixture::{Claude, Home, codex, lines},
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
fn a_cancelled_qwen_call_ends_as_its_tool_did() {
    for (status, execution, outcome) in [
        ("cancelled", "cancelled", "unknown"),
        ("cancelled", "success", "ok"),
        ("cancelled", "not_started", "failed"),
        ("error", "not_started", "failed"),
        ("error", "error", "unknown"),
    ] {
        let call = json!({"id": "1", "name": "run_shell_command", "args": {"command": "rm a"}});
        let response = json!({"id": "1", "response": {"error": "no"}});
        let result = json!({
            "message": {"parts": [{"functionResponse": response}]},
            "toolCallResult": {"status": status, "executionStatus": execution},
        });
        let call = json!({"message": {"parts": [{"functionCall": call}]}});
        let home = Home::new();
        home.write(
            ".qwen/projects/p/chats/s.jsonl",
            qwen([("assistant", call), ("tool_result", result)]),
        );
        assert_eq!(home.rows(&["files", "s", "--failed"], "outcome"), [outcome], "{execution}");
    }
}

#[test]
fn a_gemini_call_that_was_cancelled_while_it_ran_may_have_written() {
    let call = |file: &str, response: Value| {
        let result = json!([{"functionResponse": {"response": response}}]);
        let args = json!({"command": format!("rm {file}")});
        json!({"id": file, "name": "run_shell_command", "args": args, "status": "cancelled", "result": result})
    };
    let calls = [
        call("a", json!({"error": "[Operation Cancelled] Reason: User denied execution."})),
        call("b", json!({"error": "[Operation Cancelled] User cancelled tool execution."})),
        call("c", json!({"output": "Command was cancelled by user before it could complete."})),
    ];
    let records = [
        json!({"sessionId": "s", "projectHash": "p"}),
        json!({"id": "m", "type": "gemini", "toolCalls": calls}),
    ];
    let home = Home::new();
    home.write(".gemini/tmp/p/chats/session-1.jsonl", lines(&records));
    let outcomes = home.rows(&["files", "s", "--failed"], "path outcome");
    assert_eq!(outcomes, ["a failed", "b unknown", "c unknown"]);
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
        ("[Tool call stopped while running: the turn was ended.]", "", "unknown"),
        ("[Tool call not completed: your task was stopped.]", "", "unknown"),
        ("[Tool call result not in this copy: it was copied.]", "", "unknown"),
        ("[Tool call went to the user's app and no result came.]", "", "unknown"),
        ("[Tool call not completed: an approval request expired.]", "", "failed"),
        ("[Tool call not run: a message arrived first.]", "interrupted", "failed"),
        ("[Tool call not made: the script has returned.]", "", "failed"),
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
fn only_its_record_may_tell_that_a_denied_claude_call_was_running() {
    let denial = "The user doesn't want to proceed with this tool use.";
    let session = Claude::new("s")
        .tool_with("Bash", json!({"command": "rm a; sleep 9"}), denial, true)
        .marked("toolDenialKind", "user-rejected")
        .marked("toolCallEnded", "stopped_during_run");
    let home = Home::new();
    home.save(&session);
    assert_eq!(home.rows(&["files", "s"], "path outcome"), ["a unknown"]);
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

type Record = (&'static str, Value);

fn function(id: &str, name: &str, arguments: Value, output: &str) -> [Record; 2] {
    let call = json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()});
    let output = json!({"type": "function_call_output", "call_id": id, "output": output});
    [("response_item", call), ("response_item", output)]
}

fn completed(item: Value) -> Record {
    ("event_msg", json!({"type": "item_completed", "item": item}))
}

fn home_with(records: &[Record]) -> Home {
    let home = Home::new();
    home.write(".codex/sessions/r.jsonl", codex(json!({"id": "s", "cwd": "/app"}), records));
    home
}

#[test]
fn codex_mcp_calls_are_read_once_and_sidxs_own_are_echoes() {
    let answer = |text: &str| json!({"content": [{"type": "text", "text": text}]});
    let legacy = |id: &str, server: &str, result| {
        let invocation = json!({"server": server, "tool": "get", "arguments": {}});
        (
            "event_msg",
            json!({"type": "mcp_tool_call_end", "call_id": id, "invocation": invocation, "result": result}),
        )
    };
    let paginated = |id: &str, server: &str, text| {
        completed(
            json!({"type": "McpToolCall", "id": id, "server": server, "tool": "get", "result": answer(text)}),
        )
    };
    let [mut own_call, own_output] =
        function("1", "search", json!({"query": "word"}), "word echoed");
    own_call.1["namespace"] = "mcp__sidx".into();
    let [mut call, output] = function("2", "get", json!({}), "word direct");
    call.1["namespace"] = "mcp__wiki".into();
    let home = home_with(&[
        own_call,
        own_output,
        call,
        paginated("2", "wiki", "word direct"),
        output,
        paginated("exec-1", "sidx", "word echoed"),
        paginated("exec-2", "wiki", "word paginated"),
        legacy("exec-3", "wiki", json!({"Ok": {"structuredContent": {"title": "word legacy"}}})),
        legacy("exec-4", "wiki", json!({"Err": "word failed"})),
    ]);
    let mut hits = home.rows(&["search", "--hits", "word"], "snippet tool_name");
    hits.sort();
    let expected = ["direct", "failed", "legacy", "paginated"];
    assert_eq!(hits, expected.map(|kind| format!("word {kind} mcp__wiki__get")));
    assert_eq!(home.rows(&["show", "s"], "outcome").last().unwrap(), "failed");
}

#[test]
fn a_long_codex_command_ends_with_the_poll_that_sees_it_exit() {
    let running = |number: u8| {
        format!("Wall time: 1 seconds\nProcess running with session ID {number}\nOutput:\n")
    };
    let exited = "Wall time: 1 seconds\nProcess exited with code 0\nOutput:\n";
    let records = [
        function("1", "exec_command", json!({"cmd": "make > ended.log"}), &running(7)),
        function("2", "exec_command", json!({"cmd": "make > running.log"}), &running(8)),
        function("3", "write_stdin", json!({"session_id": 8}), &running(8)),
        function(
            "4",
            "write_stdin",
            json!({"session_id": 8}),
            "write_stdin failed: stdin is closed",
        ),
        function("5", "write_stdin", json!({"session_id": 7}), exited),
    ];
    let image =
        completed(json!({"type": "ImageView", "id": "exec-1", "path": "file:///app/shot.png"}));
    let home = home_with(&[&records.concat()[..], &[image]].concat());
    let expected = ["/app/ended.log ok", "/app/running.log unknown", "/app/shot.png ok"];
    assert_eq!(home.rows(&["files", "s"], "resolved_path outcome"), expected);
}

#[test]
fn a_codex_script_that_only_asks_sidx_is_an_echo() {
    let script = |id: &str, source: &str, output: &str| {
        let call =
            json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": source});
        let output = json!({"type": "custom_tool_call_output", "call_id": id, "output": output});
        [("response_item", call), ("response_item", output)]
    };
    let records = [
        script("1", "text(await tools.mcp__sidx__search({query: 'word'}))", "word echoed"),
        script(
            "2",
            "await tools.mcp__sidx__list({}); await tools.mcp__wiki__get({})",
            "word mixed",
        ),
    ];
    let home = home_with(&records.concat());
    assert_eq!(home.rows(&["search", "--hits", "word"], "snippet"), ["word mixed"]);
}

#[test]
fn a_codex_command_that_outlasts_its_script_counts_once() {
    // The times are in seconds since 1970.
    let at = |second: u8, kind: &str, payload: Value| json!({"timestamp": format!("1970-01-01T00:00:{second:02}Z"), "type": kind, "payload": payload});
    let script = |second, file: &str| {
        let source = format!("await tools.exec_command({{cmd: 'rm {file}; sleep 9'}})");
        let call =
            json!({"type": "custom_tool_call", "call_id": file, "name": "exec", "input": source});
        at(second, "response_item", call)
    };
    let output = |second, file: &str, text: &str| {
        let output = json!({"type": "custom_tool_call_output", "call_id": file, "output": text});
        at(second, "response_item", output)
    };
    let end = |second, file: &str, began: u32| {
        let command = ["sh", "-c", &format!("rm {file}; sleep 9")];
        let item = json!({"type": "CommandExecution", "id": format!("exec-{file}"), "command": command, "cwd": "file:///app"});
        at(
            second,
            "event_msg",
            json!({"type": "item_completed", "item": item, "started_at_ms": began * 1000}),
        )
    };
    for (text, outcome) in [("aborted by user after 1s", "unknown"), ("Script completed", "ok")] {
        let records = [
            at(1, "session_meta", json!({"id": "s", "cwd": "/app"})),
            script(2, "a"),
            output(4, "a", text),
            script(5, "b"),
            end(7, "a", 3),
            output(8, "b", text),
            end(9, "b", 6),
        ];
        let home = Home::new();
        home.write(".codex/sessions/r.jsonl", lines(&records));
        assert_eq!(
            home.rows(&["files", "s"], "path outcome"),
            [format!("a {outcome}"), "b ok".into()]
        );
    }
}

#[test]
fn a_patch_that_codex_turns_down_in_a_script_is_a_failed_write() {
    let source = r#"
        const update = file => `*** Begin Patch\n*** Update File: ${file}\n@@\n-x\n+y\n*** End Patch`;
        await tools.apply_patch(update("a"));
        const patch = "*** Begin Patch\n*** Delete File: b\n*** End Patch";
        text(await tools.apply_patch(patch));"#;
    let changes = json!({"/app/a": {"type": "update", "unified_diff": "@@\n-x\n+y\n"}});
    let error = "Script failed\nOutput:\nScript error:\napply_patch verification failed: no b";
    let home = home_with(&[
        (
            "response_item",
            json!({"type": "custom_tool_call", "call_id": "1", "name": "exec", "input": source}),
        ),
        completed(json!({"type": "FileChange", "id": "exec-1", "changes": changes})),
        (
            "response_item",
            json!({"type": "custom_tool_call_output", "call_id": "1", "output": error}),
        ),
    ]);
    assert_eq!(
        home.rows(&["files", "s", "--failed"], "resolved_path action outcome"),
        ["/app/a edit ok", "/app/b delete failed"]
    );
}

#[test]
fn a_pi_script_that_only_asks_sidx_is_an_echo() {
    let mut records = vec![json!({"type": "session", "id": "s", "cwd": "/app"})];
    let removal =
        json!([{"name": "bash", "arguments": {"command": "rm sidx.log"}, "status": "ok"}]);
    for (output, code, nested) in [
        ("word by MCP", "text(await tools.mcp__sidx__search({q: 'word'}))", json!([])),
        ("word by shell", "text(await tools.bash({command: 'sidx search word'}))", json!([])),
        (
            "word mixed",
            "await tools.mcp__sidx__list({}); await tools.bash({command: 'rm sidx.log'})",
            removal,
        ),
    ] {
        let call = json!({"type": "toolCall", "id": output, "name": "codemode", "arguments": {"code": code}});
        let messages = [
            json!({"role": "assistant", "content": [call]}),
            json!({"role": "toolResult", "toolCallId": output, "content": output, "nestedCalls": {"calls": nested}}),
        ];
        records.extend(messages.map(|message| json!({"type": "message", "message": message})));
    }
    let home = Home::new();
    home.write(".pi/agent/sessions/p/s.jsonl", lines(&records));
    assert_eq!(home.rows(&["search", "--hits", "word"], "snippet"), ["word mixed"]);
    assert_eq!(home.rows(&["files", "s"], "path outcome"), ["sidx.log ok"]);
}
