//! VS Code's chats, and the tasks of the extensions that live in it.

use std::{fs, thread};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::fixture::{Home, MARCH, lines, seeds};

pub(crate) const USER: &str = if cfg!(windows) {
    "AppData/Roaming/Code/User"
} else if cfg!(target_os = "macos") {
    "Library/Application Support/Code/User"
} else {
    ".config/Code/User"
};

fn in_workspace(home: &Home, name: &str, text: impl AsRef<[u8]>) {
    let folder = format!("{USER}/workspaceStorage/9f2c");
    home.write(&format!("{folder}/workspace.json"), r#"{"folder":"file:///my%20app"}"#);
    home.write(&format!("{folder}/{name}"), text);
}

fn request(nth: i64, prompt: &str, reply: &str) -> Value {
    json!({
        "requestId": format!("request_{nth}"), "timestamp": MARCH + nth * 1000, "message": {"text": prompt},
        "response": [{"value": reply}], "result": {"metadata": {"responseId": format!("r{nth}"), "sessionId": "c1"}},
    })
}

fn chat(id: &str, requests: &[Value]) -> Value {
    json!({"version": 3, "sessionId": id, "creationDate": MARCH, "requests": requests})
}

fn events(prompts: &[&str]) -> String {
    let start = json!({"type": "session.start", "id": "e", "data": {"sessionId": "c1", "vscodeVersion": "1.120"}});
    let turns = prompts.iter().flat_map(|prompt| {
        [("user.message", prompt.to_string()), ("assistant.message", format!("Noted: {prompt}"))].map(|(kind, content)| {
            json!({"type": kind, "id": content, "timestamp": "2026-03-01T00:01:00Z", "data": {"content": content}})
        })
    });
    lines(&[start].into_iter().chain(turns).collect::<Vec<_>>())
}

#[test]
fn a_chats_calls_are_paired_with_how_they_ended() {
    let home = Home::new();
    let edit = |file: &str| json!({"filePath": format!("/my app/{file}"), "oldString": "a()", "newString": "b()"});
    let calls = [
        ("replace_string_in_file", edit("ok.rs"), "The following files were successfully edited"),
        ("replace_string_in_file", edit("bad.rs"), "String replacement failed: no match"),
        (
            "multi_replace_string_in_file",
            json!({"replacements": [edit("x.rs"), edit("y.rs")]}),
            "Done",
        ),
        ("run_in_terminal", json!({"command": "rm denied.rs"}), ""),
    ];
    let invocation = |tool| json!({"kind": "toolInvocationSerialized", "toolId": tool, "toolCallId": "unrelated"});
    let group = |file: &str| json!({"kind": "textEditGroup", "uri": {"path": format!("/my app/{file}")}, "edits": [[{"text": "b()"}]], "done": true});
    let mut denied = invocation("run_in_terminal");
    denied["isConfirmed"] = json!({"type": 0});
    let mut asked = request(0, "Rename a", "");
    asked["response"] = json!([
        {"value": "I will look at "}, {"kind": "inlineReference", "inlineReference": {"path": "/my app/ok.rs"}}, {"value": " first."},
        invocation("copilot_replaceString"), {"value": "\n```\n"}, group("ok.rs"), invocation("copilot_replaceString"),
        denied, group("by-edit-mode.rs"),
    ]);
    let metadata = &mut asked["result"]["metadata"];
    for (nth, (name, input, text)) in calls.into_iter().enumerate() {
        let id = format!("call_{nth}__vscode-1");
        metadata["toolCallResults"][&id] =
            json!({"content": [{"value": {"node": {"children": [{"text": text}]}}}]});
        let round =
            json!({"toolCalls": [{"id": id, "name": name, "arguments": input.to_string()}]});
        let mut rounds = metadata["toolCallRounds"].as_array().cloned().unwrap_or_default();
        rounds.push(round);
        metadata["toolCallRounds"] = rounds.into();
    }
    let mut button = request(1, "@agent Continue", "Going on.");
    button["confirmation"] = "Continue".into();
    in_workspace(&home, "chatSessions/c1.json", format!("{:#}", chat("c1", &[asked, button])));
    in_workspace(&home, "chatSessions/empty.json", chat("empty", &[]).to_string());
    in_workspace(
        &home,
        "an.extension/cache.jsonl",
        crate::fixture::Claude::new("junk").prompt("no").text(),
    );

    assert_eq!(home.rows(&["list"], "session_id agent cwd turns"), ["c1 vscode /my app 1"]);
    let mut files = home.rows(&["files", "c1", "--failed"], "resolved_path outcome");
    files.sort();
    let outcomes = [
        "bad.rs failed",
        "by-edit-mode.rs ok",
        "denied.rs failed",
        "ok.rs ok",
        "x.rs ok",
        "y.rs ok",
    ];
    assert_eq!(files, outcomes.map(|rest| format!("/my app/{rest}")));
    assert_eq!(home.ids(&["search", "-F", "look at ok.rs first"]), ["c1"]);
    assert!(home.run(&["log", "y.rs", "-p"]).stdout.contains("+b()"));
    assert!(home.run(&["resume", "c1", "--print"]).stderr.contains("only in its editor"));
}

#[test]
fn a_log_keeps_an_undone_request_and_a_fork_is_credited_once() {
    let home = Home::new();
    let first = request(0, "a zebra", "half");
    let log = [
        json!({"kind": 0, "v": chat("c1", &[])}),
        json!({"kind": 2, "k": ["requests"], "v": [first, request(1, "an okapi", "undone")]}),
        json!({"kind": 2, "k": ["requests", 0, "response"], "i": 0, "v": [{"value": "whole"}]}),
        json!({"kind": 2, "k": ["requests"], "i": 1, "v": [request(2, "a lemur", "kept")]}),
        json!({"kind": 1, "k": ["customTitle"], "v": "Animals"}),
        json!({"kind": 1, "k": ["inputState", "inputText"], "v": "an unsent quagga"}),
    ];
    in_workspace(&home, "chatSessions/c1.jsonl", lines(&log));
    let mut copy = request(0, "a zebra", "whole");
    (copy["requestId"], copy["timestamp"]) = ("new".into(), (MARCH + 9000).into());
    in_workspace(
        &home,
        "chatSessions/c2.json",
        chat("c2", &[copy, request(10, "a penguin", "own")]).to_string(),
    );

    assert_eq!(home.rows(&["turns", "c1"], "prompt"), ["a zebra", "an okapi", "a lemur"]);
    assert_eq!(home.rows(&["search", "zebra"], "session_id title"), ["c1 Animals"]);
    assert_eq!(
        ["half", "quagga", "whole"].map(|word| home.run(&["search", word]).status),
        [1, 1, 0]
    );
}

#[test]
fn the_second_record_adds_only_the_turns_that_the_chat_lacks() {
    let home = Home::new();
    let count = |word| home.ids(&["search", word, "--hits", "--in", "prompt"]).len();
    let second = "GitHub.copilot-chat/transcripts/c1.jsonl";
    in_workspace(&home, second, events(&["a zebra"]));
    assert_eq!(home.rows(&["list"], "agent cwd turns"), ["vscode /my app 1"]);
    in_workspace(
        &home,
        "chatSessions/c1.json",
        chat("c1", &[request(0, "a zebra", "Striped.")]).to_string(),
    );
    assert_eq!((count("zebra"), home.run(&["search", "Noted"]).status), (1, 1));
    in_workspace(&home, second, events(&["a zebra", "an okapi"]));
    assert_eq!([count("zebra"), count("okapi")], [1, 1]);
    assert_eq!(home.rows(&["search", "Noted", "--hits"], "turn"), ["1"]);
    assert_eq!(home.rows(&["turns", "c1"], "prompt"), ["a zebra", "an okapi"]);
}

#[test]
fn a_document_that_is_cut_short_is_reported() {
    let home = Home::new();
    let whole = chat("c1", &[request(0, "a zebra", "Striped.")]).to_string();
    in_workspace(&home, "chatSessions/c1.json", &whole[..whole.len() / 2]);
    assert_eq!(home.json(&["list"])["coverage"]["complete"], false);
    in_workspace(&home, "chatSessions/c1.json", whole);
    assert_eq!(home.json(&["list"])["coverage"]["complete"], true);
}

#[test]
fn a_grown_index_a_fresh_one_and_a_scan_agree_on_a_document_that_is_rewritten() {
    for seed in seeds(2) {
        let (home, mut rng, mut requests) = (Home::new(), Rng::with_seed(seed), Vec::new());
        for step in 0..10 {
            let prompt = format!("{} {step}", rng.choice(["zebra", "okapi"]).unwrap());
            match rng.u8(..4) {
                0 => requests.truncate(rng.usize(..=requests.len())),
                1 if !requests.is_empty() => requests[0] = request(0, &prompt, "changed"),
                _ => requests.push(request(step, &prompt, "zebra")),
            }
            let text = format!("{:#}", chat("c1", &requests));
            // The editor empties the file and writes it again, while sidx reads it.
            thread::scope(|scope| {
                let build = scope.spawn(|| home.json(&["build"]));
                while !build.is_finished() {
                    in_workspace(&home, "chatSessions/c1.json", &text[..rng.usize(..text.len())]);
                }
            });
            in_workspace(&home, "chatSessions/c1.json", text);
            let fresh = home.text_path(&format!("fresh/{step}"));
            let answer = |flags: &[&str]| {
                home.json(&[&["search", "zebra", "--hits"], flags].concat())["results"].take()
            };
            assert_eq!(answer(&[]), answer(&["--no-index"]), "seed {seed}, step {step}");
            assert_eq!(answer(&[]), answer(&["--index", &fresh]), "seed {seed}, step {step}");
        }
    }
}

fn message(role: &str, texts: &[&str]) -> Value {
    json!({"role": role, "content": texts.iter().map(|text| json!({"type": "text", "text": text})).collect::<Vec<_>>()})
}

fn tagged_task() -> Vec<Value> {
    let details =
        "<environment_details>\n# Current Working Directory (/app) Files\n</environment_details>";
    let diff = "------- SEARCH\nkeep()\n=======\nkeep(ttl)\n+++++++ REPLACE";
    vec![
        message(
            "user",
            &["<task>\nThe cache never expires\n</task>", "# task_progress RECOMMENDED", details],
        ),
        message(
            "assistant",
            &[
                "<thinking>an okapi</thinking>Looking.\n<read_file>\n<path>notes.md</path>\n</read_file>",
            ],
        ),
        message("user", &["[read_file for 'notes.md'] Result:", "<task>no prompt</task>", details]),
        message(
            "assistant",
            &[&format!(
                "<replace_in_file>\n<path>cache.rs</path>\n<diff>\n{diff}\n</diff>\n</replace_in_file>"
            )],
        ),
        message(
            "user",
            &[
                "[replace_in_file for 'cache.rs'] Result:\nThe content was successfully saved to cache.rs.\n\n\
                 <final_file_content path=\"cache.rs\">\nkeep( ttl )\n\n</final_file_content>",
            ],
        ),
        message(
            "assistant",
            &["<write_to_file>\n<path>no.rs</path>\n<content>\nx\n</content>\n</write_to_file>"],
        ),
        message("user", &["[write_to_file for 'no.rs'] Result:\nThe user denied this operation."]),
        message(
            "assistant",
            &["<attempt_completion>\n<result>\nIt expires now.\n</result>\n</attempt_completion>"],
        ),
        message(
            "user",
            &[
                "[attempt_completion] Result:",
                "The user has provided feedback on the results.\n<feedback>\nAdd a test\n</feedback>",
            ],
        ),
    ]
}

#[test]
fn each_extensions_task_has_its_turns_and_edits() {
    for (extension, agent) in [
        ("saoudrizwan.claude-dev", "cline"),
        ("rooveterinaryinc.roo-cline", "roo"),
        ("kilocode.kilo-code", "kilo"),
    ] {
        let (home, id) = (Home::new(), &*MARCH.to_string());
        let task = format!("{USER}/globalStorage/{extension}/tasks/{id}");
        let path = home.write(
            &format!("{task}/api_conversation_history.json"),
            json!(tagged_task()).to_string(),
        );
        assert_eq!(
            home.rows(&["list"], "agent cwd started_at"),
            [format!("{agent} /app 2026-03-01T00:00:00.000Z")]
        );
        assert_eq!(home.rows(&["turns", id], "prompt"), ["The cache never expires", "Add a test"]);
        assert_eq!(
            home.rows(&["files", id, "--failed"], "resolved_path outcome"),
            ["/app/notes.md ok", "/app/cache.rs ok", "/app/no.rs failed"]
        );
        assert!(home.run(&["log", "cache.rs", "-p"]).stdout.contains("+keep(ttl)"));
        assert_eq!(home.rows(&["cat", "/app/cache.rs"], "content"), ["keep( ttl )\n"]);
        assert_eq!(home.rows(&["search", "okapi"], "kind"), ["thinking"]);
        assert_eq!(home.ids(&["search", "-F", "It expires now", "--in", "reply"]), [id]);
        home.json(&["archive"]);
        fs::remove_file(&path).unwrap();
        home.json(&["archive", "restore", id]);
        assert!(path.exists());
    }
}

#[test]
fn roos_native_calls_and_children_are_read() {
    let home = Home::new();
    let diff = "<<<<<<< SEARCH\n:start_line:3\n-------\nold()\n=======\nnew()\n>>>>>>> REPLACE";
    let call = |id, path| json!({"type": "tool_use", "id": id, "name": "apply_diff", "input": {"path": path, "diff": diff}});
    let result = |id, content: Value| json!({"type": "tool_result", "tool_use_id": id, "content": content.to_string()});
    let messages = json!([
        message("user", &["<user_message>\nRename old\n</user_message>"]),
        {"role": "assistant", "content": [call("a", "a.rs"), call("b", "b.rs")]},
        {"role": "user", "content": [result("a", json!({"operation": "modified"})), result("b", json!({"status": "denied", "feedback": "not the lemur"}))]},
    ]);
    let tasks = format!("{USER}/globalStorage/rooveterinaryinc.roo-cline/tasks");
    for (id, parent, messages) in [
        ("top", None, json!([message("user", &["<task>Tidy up</task>"])])),
        ("kid", Some("top"), messages),
    ] {
        home.write(&format!("{tasks}/{id}/api_conversation_history.json"), messages.to_string());
        home.write(
            &format!("{tasks}/{id}/history_item.json"),
            json!({"workspace": "/app", "parentTaskId": parent}).to_string(),
        );
    }
    assert_eq!(
        home.rows(&["files", "top", "--failed"], "resolved_path outcome via"),
        ["/app/a.rs ok kid", "/app/b.rs failed kid"]
    );
    assert!(home.run(&["log", "a.rs", "-p"]).stdout.contains("-old()\n    +new()"));
    assert_eq!(home.rows(&["search", "lemur", "--in", "prompt"], "via"), ["kid"]);
}

#[test]
fn clines_store_has_batches_forks_and_the_tasks_that_it_took_over() {
    let home = Home::new();
    let save = |folder: &str, name: &str, agent: &str, messages: Value, metadata: Value| {
        let folder = format!(".cline/data/sessions/{folder}");
        let session = json!({"agent": agent, "sessionId": name, "messages": messages});
        home.write(&format!("{folder}/{name}.messages.json"), format!("{session:#}"));
        home.write(
            &format!("{folder}/{name}.json"),
            json!({"cwd": "/app", "metadata": metadata}).to_string(),
        );
    };
    let call =
        |id, name, input| json!({"type": "tool_use", "id": id, "name": name, "input": input});
    let messages = json!([
        {"role": "user", "ts": MARCH, "content": "<user_input mode=\"act\">Find a zebra</user_input>"},
        {"role": "assistant", "ts": MARCH, "content": [
            call("a", "run_commands", json!({"commands": ["rm a.rs", {"command": "rm", "args": ["b.rs"]}]})),
            call("b", "editor", json!({"path": "c.rs", "new_text": "fn c() {}"})),
        ]},
        {"role": "user", "ts": MARCH, "content": [
            {"type": "tool_result", "tool_use_id": "a", "content": [{"result": "", "success": true}, {"error": "no", "success": false}]},
            {"type": "tool_result", "tool_use_id": "b", "content": r#"{"result":"File created","success":true}"#},
        ]},
    ]);
    save("s1", "s1", "lead", messages.clone(), json!({"title": "Zebras"}));
    save("s0", "s0", "lead", messages, json!({"fork": {"forkedFromSessionId": "s1"}}));
    save("s1", "kid", "subagent", json!([message("user", &["Find a quagga"])]), Value::Null);
    assert_eq!(
        home.rows(&["files", "s1"], "resolved_path action outcome"),
        ["/app/a.rs delete ok", "/app/b.rs delete unknown", "/app/c.rs create ok"]
    );
    assert_eq!(home.ids(&["by-file", "c.rs"]), ["s1"]);
    assert_eq!(home.json(&["resume", "s1"])["argv"], json!(["cline", "--id", "s1"]));
    home.json(&["archive"]);
    home.json(&["forget", "kid"]);
    assert_eq!(["quagga", "Zebras"].map(|word| home.stores(word)), [false, true]);

    let id = &*MARCH.to_string();
    home.write(
        &format!(".cline/data/tasks/{id}/api_conversation_history.json"),
        json!(tagged_task()).to_string(),
    );
    let resumed = [tagged_task(), vec![message("user", &["And a lemur"])]].concat();
    save(id, id, "lead", resumed.into(), Value::Null);
    assert_eq!(
        home.rows(&["turns", id], "prompt"),
        ["The cache never expires", "Add a test", "And a lemur"]
    );
    assert_eq!(home.ids(&["log", "cache.rs"]), [id]);
}

fn cline_session(home: &Home, messages: Value) {
    let session = json!({"agent": "lead", "sessionId": "s1", "messages": messages});
    home.write(".cline/data/sessions/s1/s1.messages.json", session.to_string());
}

#[test]
fn clines_calls_count_only_as_far_as_they_ran() {
    let home = Home::new();
    let files = json!({"files": [{"path": "/a.rs"}, {"path": "/b.rs"}]});
    let read = json!([{"result": "1 | x", "success": true}, {"error": "ENOENT", "success": false}]);
    let rejected = r#"{"error":"Tool call run_commands was rejected before execution: no"}"#;
    let messages = json!([
        {"role": "assistant", "ts": MARCH, "content": [
            {"type": "tool_use", "id": "a", "name": "read_files", "input": files},
            {"type": "tool_use", "id": "b", "name": "run_commands", "input": {"commands": ["rm /c.rs"]}},
        ]},
        {"role": "user", "ts": MARCH, "content": [
            {"type": "tool_result", "tool_use_id": "a", "content": read},
            {"type": "tool_result", "tool_use_id": "b", "content": rejected, "is_error": true},
        ]},
    ]);
    cline_session(&home, messages);
    assert_eq!(
        home.rows(&["files", "s1", "--failed"], "resolved_path outcome"),
        ["/a.rs ok", "/b.rs failed", "/c.rs failed"]
    );
}

#[test]
fn clines_summary_is_read_from_beside_its_messages() {
    let home = Home::new();
    let error = json!({"role": "assistant", "content": "Oops", "metadata": {"displayOnly": true}});
    let [first, second] = ["a zebra", "a lemur"].map(|text| message("user", &[text]));
    let metadata = json!({"kind": "compaction_summary", "summary": "an okapi"});
    let summary = json!({"role": "user", "content": "an okapi", "metadata": metadata});
    cline_session(&home, json!([first, error, second]));
    home.json(&["build"]);
    let compaction = json!({"source_message_count": 2, "messages": [summary, second]});
    home.write(".cline/data/sessions/s1/s1.compaction.json", compaction.to_string());
    assert_eq!(home.rows(&["search", "--hits", "okapi"], "kind turn"), ["summary 1"]);
    assert_eq!(home.rows(&["turns", "s1"], "prompt"), ["a zebra", "a lemur"]);

    cline_session(&home, json!([summary, second]));
    assert_eq!(home.rows(&["search", "--hits", "okapi"], "kind"), ["summary"]);
}

#[test]
fn clines_task_may_begin_as_its_boilerplate_does() {
    let home = Home::new();
    let texts = ["<task>\nDetected a zebra leak\n</task>", "Detected a wombat"];
    cline_session(&home, json!([message("user", &texts)]));
    assert_eq!(["zebra", "wombat"].map(|word| home.run(&["search", word]).status), [0, 1]);
}
