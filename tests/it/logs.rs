//! Antigravity, Kimi Code and Claude Desktop, whose logs are known by the folders around them.

use serde_json::{Value, json};

use crate::{
    editors::USER,
    fixture::{Claude, Home, MARCH, lines},
};

fn step(index: u32, source: &str, kind: &str, mut step: Value) -> Value {
    (step["step_index"], step["source"], step["type"]) = (index.into(), source.into(), kind.into());
    step["created_at"] = "2026-03-01T00:00:00Z".into();
    step
}

#[test]
fn antigravitys_results_answer_calls_by_their_numbers() {
    let home = Home::new();
    let steps = |encode: fn(&str) -> Value| {
        let write = |file| json!({"name": "replace_file_content", "args": {"TargetFile": encode(file), "TargetContent": encode("a()"), "ReplacementContent": encode("b()")}});
        let prompt = "<USER_REQUEST>\nRename a\n</USER_REQUEST>\n<ADDITIONAL_METADATA>a wombat</ADDITIONAL_METADATA>";
        lines(&[
            step(0, "USER_EXPLICIT", "USER_INPUT", json!({"content": prompt})),
            step(
                3,
                "MODEL",
                "CODE_ACTION",
                json!({"status": "DONE", "content": "Created At: now\nan okapi"}),
            ),
            step(
                1,
                "MODEL",
                "PLANNER_RESPONSE",
                json!({"tool_calls": [write("/app/bad.rs"), write("/app/ok.rs")]}),
            ),
            step(2, "SYSTEM", "ERROR_MESSAGE", json!({"status": "DONE", "error": "no match"})),
        ])
    };
    let (top, outcomes) = (".gemini/antigravity-cli", ["/app/bad.rs failed", "/app/ok.rs ok"]);
    let logs = format!("{top}/brain/c1/.system_generated/logs");
    home.write(
        &format!("{top}/history.jsonl"),
        lines(&[json!({"display": "Rename a", "timestamp": MARCH - 500, "workspace": "/app"})]),
    );
    home.write(&format!("{top}/annotations/c1.pbtxt"), r#"title:"The lemur\'s name" pinned:true"#);
    home.write(&format!("{top}/brain/c1/scratch/x.jsonl"), Claude::new("junk").prompt("no").text());
    let abridged = steps(|text| json!(text).to_string().into());
    for (name, text) in [
        ("overview.txt", abridged.clone()),
        ("transcript.jsonl", abridged),
        ("transcript_full.jsonl", steps(|text| text.into())),
    ] {
        home.write(&format!("{logs}/{name}"), text);
        assert_eq!(
            home.rows(&["list"], "session_id agent cwd title turns"),
            ["c1 antigravity /app The lemur's name 1"]
        );
        assert_eq!(home.rows(&["files", "c1", "--failed"], "resolved_path outcome"), outcomes);
        assert!(home.run(&["log", "ok.rs", "-p"]).stdout.contains("+b()"));
    }
    assert_eq!(["okapi", "wombat"].map(|word| home.run(&["search", word]).status), [0, 1]);
    assert_eq!(home.json(&["resume", "c1"])["argv"], json!(["agy", "--conversation", "c1"]));
    home.json(&["archive"]);
    home.json(&["forget", "c1"]);
    assert_eq!(["okapi", "lemur"].map(|word| home.stores(word)), [false, false]);
}

#[test]
fn kimis_prompt_counts_once_and_so_does_a_forks_history() {
    let home = Home::new();
    let input = |text, origin: Value| {
        let content = json!([{"type": "text", "text": text}]);
        [
            json!({"type": "turn.prompt", "input": content, "origin": origin, "time": MARCH}),
            json!({"type": "context.append_message", "message": {"role": "user", "content": content, "origin": origin}, "time": MARCH}),
        ]
    };
    let event = |event| json!({"type": "context.append_loop_event", "event": event, "time": MARCH});
    let calls = [
        event(
            json!({"type": "tool.call", "toolCallId": "Write_0", "name": "Write", "args": {"path": "a.rs", "content": "x"}}),
        ),
        event(
            json!({"type": "tool.result", "toolCallId": "Write_0", "result": {"output": "Wrote 1 byte"}}),
        ),
    ];
    let header = [json!({"type": "metadata", "protocol_version": "1.5", "created_at": MARCH})];
    let main = [
        &header[..],
        &input("a zebra", json!({"kind": "user"})),
        &input("a wombat", json!({"kind": "injection"})),
        &calls,
    ]
    .concat();
    for (id, origin) in [("s1", None), ("s0", Some("s1"))] {
        let state = json!({"cwd": "/app", "title": "Zebras", "forkedFrom": origin});
        home.write(&format!(".kimi-code/sessions/wd/{id}/state.json"), state.to_string());
        home.write(&format!(".kimi-code/sessions/wd/{id}/agents/main/wire.jsonl"), lines(&main));
    }
    let task = input("a quagga", json!({"kind": "system_trigger", "name": "subagent"}));
    home.write(".kimi-code/sessions/wd/s1/agents/agent-0/wire.jsonl", lines(&task));

    assert_eq!(home.rows(&["turns", "s1"], "prompt"), ["a zebra"]);
    assert_eq!(home.rows(&["by-file", "/app/a.rs"], "session_id agent title"), ["s1 kimi Zebras"]);
    assert_eq!(home.rows(&["search", "quagga"], "session_id via"), ["s1 agent-0"]);
    assert_eq!(home.json(&["resume", "s1"])["argv"], json!(["kimi", "--session", "s1"]));
}

#[test]
fn kimis_commands_may_be_denied_or_go_on_in_the_background() {
    let home = Home::new();
    let event = |event| json!({"type": "context.append_loop_event", "event": event, "time": MARCH});
    let mut records =
        vec![json!({"type": "metadata", "protocol_version": "1.5", "created_at": MARCH})];
    for (path, output, is_error) in [
        ("/a.rs", "Done", false),
        ("/b.rs", "Tool \"Bash\" was denied by permission rule.", true),
        ("/c.rs", "task_id: bash-1\npid: 7\nstatus: running\nnext_step: Wait.", false),
    ] {
        let (args, result) = (
            json!({"command": format!("rm {path}")}),
            json!({"output": output, "isError": is_error}),
        );
        records.push(event(
            json!({"type": "tool.call", "toolCallId": path, "name": "Bash", "args": args}),
        ));
        records.push(event(json!({"type": "tool.result", "toolCallId": path, "result": result})));
    }
    home.write(".kimi-code/sessions/wd/s1/agents/main/wire.jsonl", lines(&records));
    assert_eq!(
        home.rows(&["files", "s1", "--failed"], "resolved_path outcome"),
        ["/a.rs ok", "/b.rs failed", "/c.rs unknown"]
    );
}

#[test]
fn of_claude_desktops_folder_only_the_transcripts_are_read() {
    let home = Home::new();
    let session =
        format!("{}/local-agent-mode-sessions/a/b/local_1", USER.replace("Code/User", "Claude"));
    home.write(
        &format!("{session}/.claude/projects/vm/s.jsonl"),
        Claude::new("s").prompt("a zebra").text(),
    );
    for other in ["audit.jsonl", "uploads/x.jsonl"] {
        home.write(&format!("{session}/{other}"), Claude::new("other").prompt("a zebra").text());
    }
    let record =
        json!({"title": "Zebras", "userSelectedFolders": ["/reports"], "systemPrompt": "a wombat"});
    home.write(&format!("{session}.json"), record.to_string());
    assert_eq!(home.rows(&["list"], "session_id agent cwd title"), ["s claude /reports Zebras"]);
    assert!(home.run(&["resume", "s", "--print"]).stderr.contains("Claude Desktop"));
    home.json(&["archive"]);
    assert_eq!(["zebra", "wombat"].map(|word| home.stores(word)), [true, false]);
    home.build_settled();
    home.write(&format!("{session}.json"), "{}");
    assert_eq!(home.rows(&["list"], "cwd"), ["/app"]);
}

fn kimi_input(kind: &str, text: &str) -> Value {
    json!({"type": kind, "input": [{"type": "text", "text": text}], "time": MARCH})
}

fn kimi_message(role: &str, text: &str, mut message: Value) -> Value {
    (message["role"], message["content"]) = (role.into(), json!([{"type": "text", "text": text}]));
    json!({"type": "context.append_message", "message": message, "time": MARCH})
}

fn kimi_turn(prompt: &str) -> Vec<Value> {
    vec![kimi_input("turn.prompt", prompt), kimi_message("user", prompt, json!({}))]
}

fn kimi_imported_call(name: &str, arguments: &Value, output: &str) -> Vec<Value> {
    let call = json!({"id": name, "function": {"name": name, "arguments": arguments.to_string()}});
    vec![
        kimi_message("assistant", "", json!({"toolCalls": [call]})),
        kimi_message("tool", output, json!({"toolCallId": name})),
    ]
}

#[test]
fn a_session_that_kimi_imported_has_its_calls_and_their_outcomes() {
    let home = Home::new();
    let edit = json!({"path": "/b.rs", "edit": {"old": "x", "new": "y"}});
    let refusal = "<system>ERROR: The tool call is rejected by the user.</system>";
    let records = [
        kimi_turn("continue"),
        kimi_imported_call("WriteFile", &json!({"path": "/a.rs", "content": "x"}), "ok"),
        kimi_turn("continue"),
        kimi_imported_call("StrReplaceFile", &edit, "ok"),
        kimi_imported_call("Shell", &json!({"command": "rm /c.rs"}), refusal),
    ];
    home.write(".kimi-code/sessions/wd/s1/agents/main/wire.jsonl", lines(&records.concat()));
    assert_eq!(
        home.rows(&["files", "s1", "--failed"], "resolved_path outcome"),
        ["/a.rs ok", "/b.rs ok", "/c.rs failed"]
    );
    assert!(home.run(&["log", "/b.rs", "-p"]).stdout.contains("+y"));
    let refs = home.rows(&["turns", "s1"], "ref");
    assert_ne!(refs[0], refs[1]);
}

#[test]
fn kimis_steers_and_side_questions_repeat_nothing() {
    let home = Home::new();
    let write = kimi_imported_call("Write", &json!({"path": "/a.rs", "content": "x"}), "ok");
    let steers = ["a lemur", "a quagga"];
    let main = [
        kimi_turn("a zebra"),
        steers.map(|text| kimi_input("turn.steer", text)).into(),
        steers.map(|text| kimi_message("user", text, json!({}))).into(),
        write.clone(),
    ];
    let aside = [vec![kimi_message("user", "a zebra", json!({}))], write, kimi_turn("why?")];
    let state = json!({"agents": {"agent-0": {"forkedFrom": "main"}}});
    home.write(".kimi-code/sessions/wd/s1/state.json", state.to_string());
    home.write(".kimi-code/sessions/wd/s1/agents/main/wire.jsonl", lines(&main.concat()));
    home.write(".kimi-code/sessions/wd/s1/agents/agent-0/wire.jsonl", lines(&aside.concat()));
    assert_eq!(home.rows(&["search", "quagga", "--hits"], "turn"), ["0"]);
    assert_eq!(home.rows(&["by-file", "/a.rs"], "writes via"), ["1 null"]);
    assert_eq!(home.rows(&["search", "why"], "via"), ["agent-0"]);
}
