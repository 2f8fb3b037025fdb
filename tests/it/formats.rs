//! What each agent's files say, as `list`, `files` and `search` give it.

use serde_json::{Value, json};

use crate::fixture::{CLAUDE, Claude, Home, Ran, SAMPLES, codex, lines, rows};

const ACCESS: &str = "resolved_path action outcome evidence";

#[test]
fn every_sample_is_recognised_by_its_content() {
    let home = Home::new();
    let sessions = home.json(&["list", "--root", SAMPLES]);
    assert_eq!(sessions["coverage"]["complete"], true);
    let mut seen = Vec::new();
    for (id, session) in
        rows(&sessions, "session_id").iter().zip(rows(&sessions, "agent turns cwd title"))
    {
        seen.push(session);
        seen.extend(
            home.rows(&["files", id, "--failed", "--root", SAMPLES], ACCESS)
                .iter()
                .map(|row| format!("  {row}")),
        );
    }
    insta::assert_snapshot!(seen.join("\n"));
}

#[test]
fn default_folders_follow_the_agents_variables() {
    let home = Home::new();
    let session = |id: &str| {
        lines(&[
            json!({"type": "session", "id": id, "cwd": "/app", "timestamp": "2026-03-01T10:00:00Z"}),
        ])
    };
    home.write(
        "work/projects/p/moved.jsonl",
        Claude::new("moved").on_day(2).prompt("hello").text(),
    );
    home.save(&Claude::new("unmoved").prompt("hello"));
    home.write(".pi/agent/sessions/p/1.jsonl", session("by-pi"));
    home.write("steps/2.jsonl", session("by-step"));
    let variables = [
        ("CLAUDE_CONFIG_DIR", home.path("work")),
        ("STEP_CODING_AGENT_SESSION_DIR", home.path("steps")),
    ];
    let listed =
        Ran::from(home.command(&["list", "--json"]).envs(variables).output().unwrap()).json();
    assert_eq!(rows(&listed, "session_id agent"), ["moved claude", "by-pi pi", "by-step step"]);
}

#[test]
fn default_folders_follow_the_agents_settings_and_sandboxes() {
    let home = Home::new();
    let pi = |id: &str| lines(&[json!({"type": "session", "id": id, "cwd": "/app"})]);
    home.write("by-variable/1.jsonl", pi("pi-1"));
    home.write("by-setting/2.jsonl", pi("pi-2"));
    home.write(".pi/agent/settings.json", json!({"sessionDir": "~/by-setting"}).to_string());
    home.write(
        "out/projects/p/chats/q.jsonl",
        lines(&[json!({"sessionId": "qwen", "systemPayload": {}})]),
    );
    let settings = json!({"advanced": {"runtimeOutputDir": home.path("out")}});
    home.write(".qwen/settings.json", settings.to_string());
    let gemini = json!({"sessionId": "gemini", "projectHash": "p"});
    home.write(".cache/.gemini/tmp/p/chats/session-1.jsonl", lines(&[gemini]));
    let mut list = home.command(&["list", "--json"]);
    let listed = list.env("PI_CODING_AGENT_SESSION_DIR", "~/by-variable").output().unwrap();
    let mut ids = rows(&Ran::from(listed).json(), "session_id");
    ids.sort();
    assert_eq!(ids, ["gemini", "pi-1", "pi-2", "qwen"]);
}

#[test]
fn with_no_transcripts_it_says_where_it_looked() {
    let ran = Home::new().run(&["search", "anything"]);
    assert_eq!((ran.status, &*ran.stdout), (1, ""));
    assert!(ran.stderr.contains(".codex") && ran.stderr.contains("--root"), "{ran:?}");
}

#[test]
fn every_claude_file_tool_counts_and_an_odd_input_costs_only_itself() {
    let home = Home::new();
    let denial = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nleave the lockfile be";
    let session = Claude::new("s")
        .tool("Glob", json!({"pattern": "*.rs", "path": "src"}))
        .tool("Grep", json!({"pattern": "x"}))
        .tool("Read", json!({"file_path": 7}))
        .tool("Edit", Value::Null)
        .tool("MultiEdit", json!({"file_path": "../m.rs", "edits": [{"old_string": "a", "new_string": "b"}]}))
        .tool("NotebookEdit", json!({"notebook_path": "n.ipynb", "new_source": "1"}))
        .write("over.rs", "x")
        .marked("toolUseResult", json!({"type": "update"}))
        .write("staged.rs", "x")
        .marked("toolUseResult", json!({"staged": true}))
        .tool_with("Edit", json!({"file_path": "Cargo.lock"}), denial, true)
        .raw(json!({"type": "attachment", "cwd": "/app", "attachment": {"type": "file", "filename": "at.txt"}}))
        .bash("sed -i s/a/b/ seen.rs", "")
        .marked("toolUseResult", json!({"bashEditDiff": {"changedFiles": ["/app/seen.rs", "/app/also.rs"]}}))
        .call("late", "Write", json!({"file_path": "pending.rs"}));
    home.save(&session);
    let expected = [
        "/app/src search ok tool",
        "/m.rs edit ok tool",
        "/app/n.ipynb edit ok tool",
        "/app/over.rs edit ok tool",
        "/app/staged.rs create failed tool",
        "/app/Cargo.lock edit failed tool",
        "/app/at.txt read ok tool",
        "/app/seen.rs edit ok tool",
        "/app/also.rs edit ok tool",
        "/app/pending.rs create unknown tool",
    ];
    assert_eq!(home.rows(&["files", "s", "--failed"], ACCESS), expected);
    assert_eq!(home.ids(&["files", "s"]).len(), 8);
    assert_eq!(home.run(&["by-file", "Cargo.lock"]).status, 1);
    assert_eq!(
        home.rows(&["search", "lockfile"], "kind snippet"),
        ["prompt leave the lockfile be"]
    );
}

#[test]
fn a_title_is_the_stored_one_or_the_first_prompt_that_says_something() {
    let command = |name: &str, args: &str| {
        format!("<command-name>{name}</command-name>\n<command-args>{args}</command-args>")
    };
    let summary =
        |leaf: &str| json!({"type": "summary", "summary": "From a summary", "leafUuid": leaf});
    let start = || Claude::new("s");
    for (session, title) in [
        (start().prompt(&command("/clear", "")).prompt(&command("/review", "181")), "/review 181"),
        (
            start().prompt("Implement the following plan:\n\n# Split the parser\n\nFirst"),
            "Split the parser",
        ),
        (
            start().prompt("<ide_opened_file>a.rs</ide_opened_file> Why is it slow?"),
            "Why is it slow?",
        ),
        (start().prompt("hi").prompt("Profile the parser"), "Profile the parser"),
        (start().raw(summary("elsewhere")).prompt("Profile the parser"), "Profile the parser"),
        (start().raw(summary("s-1")).prompt("Profile the parser"), "From a summary"),
        (
            start()
                .prompt("x y")
                .raw(json!({"type": "custom-title", "customTitle": "Mine"}))
                .raw(json!({"type": "ai-title", "aiTitle": "Its"})),
            "Mine",
        ),
    ] {
        let home = Home::new();
        home.save(&session);
        assert_eq!(home.rows(&["list"], "title"), [title]);
    }
}

#[test]
fn boilerplate_is_not_searched() {
    let home = Home::new();
    let session = Claude::new("s")
        .prompt("injected skill text")
        .marked("isMeta", true)
        .prompt("<system-reminder>nagging</system-reminder>real words")
        .tool_with(
            "Read",
            json!({}),
            "   417→let x = 1;\n<system-reminder>malware notice</system-reminder>",
            false,
        )
        .message(
            "assistant",
            json!([{"type": "thinking", "thinking": "pondering", "signature": "sigsigsig"}]),
        )
        .message("user", json!([{"type": "image", "source": {"data": "pixelpixel"}}]))
        .raw(json!({"type": "progress", "data": {"output": "streamed"}}));
    home.save(&session.clone().raw(session.records[1].clone()));
    for absent in ["injected", "nagging", "417", "malware", "sigsig", "pixel", "streamed"] {
        assert_eq!(home.run(&["search", absent]).status, 1, "{absent}");
    }
    for (present, kind) in [("real", "prompt"), ("let x", "tool-result"), ("ponder", "thinking")] {
        assert_eq!(home.rows(&["search", "--hits", present], "kind"), [kind]);
    }
}

#[test]
fn spilled_output_is_read_only_from_the_sessions_own_folder() {
    let home = Home::new();
    let own = home.write(&format!("{CLAUDE}/s/tool-results/own.txt"), "deep in the spill");
    let outside = home.write("private.txt", "classified");
    let mut session = Claude::new("s");
    for path in [
        own.display().to_string(),
        outside.display().to_string(),
        format!("{CLAUDE}/s/tool-results/../../../../../private.txt"),
    ] {
        session =
            session.bash("make", &format!("<persisted-output>\nFull output saved to: {path}\n"));
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, own.with_file_name("link.txt")).unwrap();
        session = session.bash(
            "make",
            &format!(
                "<persisted-output>\nsaved to: {}\n",
                own.with_file_name("link.txt").display()
            ),
        );
    }
    home.save(&session);
    assert_eq!(home.ids(&["search", "deep"]), ["s"]);
    assert_eq!(home.run(&["search", "classified"]).status, 1);
    std::fs::write(own, "it was changed").unwrap();
    assert_eq!(
        (home.run(&["search", "deep"]).status, home.run(&["search", "changed"]).status),
        (1, 0)
    );
}

#[test]
fn qwens_saved_output_is_read_only_from_its_own_project() {
    // The SHA-256 of `/app`, and of `word whole`.
    const PROJECT: &str = "f53b52ad6d21cceb72dfa78fb67614fe14f110c58e68412b01508d6a485501c3";
    const DIGEST: &str = "98e6bea8e5c16954b91cfca545cc31adb1af847053e25ee72c8afb7473abef32";
    let stub = format!("<persisted-output>\nFull output saved to: PATH\nsha256: {DIGEST}");
    let cut = "Tool output was too large.\nThe full output has been saved to: PATH\n";
    let home = Home::new();
    let records = [
        (&*stub, format!("{PROJECT}/tool-results/1.txt"), "word whole"),
        (&*stub, format!("{PROJECT}/tool-results/2.txt"), "word overwritten"),
        (cut, format!("{PROJECT}/shell.output"), "word uncut"),
        (cut, format!("{DIGEST}/shell.output"), "word of another project"),
    ]
    .map(|(notice, file, output)| {
        let path = home.write(&format!(".qwen/tmp/{file}"), output);
        let notice = notice.replace("PATH", path.to_str().unwrap());
        let response = json!({"functionResponse": {"id": file, "response": {"output": notice}}});
        ("tool_result", json!({"message": {"parts": [response]}}))
    });
    home.write(".qwen/projects/p/chats/s.jsonl", crate::prompts::qwen(records));
    let found = || {
        let mut snippets = home.rows(&["search", "--hits", "word"], "snippet");
        snippets.sort();
        snippets
    };
    assert_eq!(found(), ["word uncut", "word whole"]);
    home.json(&["archive"]);
    std::fs::remove_dir_all(home.path(".qwen")).unwrap();
    assert_eq!(found(), ["word uncut", "word whole"]);
}

#[test]
fn a_codex_patch_counts_once_in_any_wrapper() {
    let patch = |body: &str| format!("*** Begin Patch\n{body}\n*** End Patch");
    let add = |name: &str| patch(&format!("*** Add File: {name}\n+x"));
    let item = |payload| ("response_item", payload);
    let custom = |id: &str, name: &str, input: String| {
        item(json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input}))
    };
    let function = |id: &str, name: &str, input: Value| {
        item(
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()}),
        )
    };
    let output = |id: &str, text: &str| {
        item(json!({"type": "function_call_output", "call_id": id, "output": text}))
    };
    let change = |id: &str, path: &str| {
        let item = json!({"type": "FileChange", "id": id, "status": "completed", "changes": {path: {"type": "add", "content": "x\n"}}});
        ("event_msg", json!({"type": "item_completed", "item": item}))
    };
    let ran = json!({"type": "CommandExecution", "id": "exec-2", "command": ["bash", "-lc", "cat n.txt"], "cwd": "file:///my%20app", "exit_code": 0});
    let records = [
        custom(
            "1",
            "apply_patch",
            patch(
                "*** Update File: a.rs\n*** Move to: b.rs\n@@\n-x\n+y\n*** End of File\n*** Delete File: c.rs",
            ),
        ),
        output("1", "Exit code: 0\nOutput:\nSuccess."),
        function(
            "2",
            "exec_command",
            json!({"cmd": format!("cd sub && apply_patch <<'EOF'\n{}\nEOF", add("here.rs"))}),
        ),
        change("2", "/app/sub/here.rs"),
        function("3", "shell", json!({"command": ["apply_patch", add("argv.rs")]})),
        output("3", r#"{"output":"","metadata":{"exit_code":0}}"#),
        function("4", "apply_patch", json!({"input": add("bad.rs")})),
        output("4", "apply_patch verification failed: no"),
        custom("5", "exec", format!("await tools.apply_patch({:?})", add("script.rs"))),
        change("exec-1", "/app/script.rs"),
        ("event_msg", json!({"type": "item_completed", "item": ran})),
    ];
    let home = Home::new();
    home.write(".codex/sessions/r.jsonl", codex(json!({"id": "t", "cwd": "/app"}), &records));
    let expected = [
        "/app/a.rs rename ok tool",
        "/app/b.rs rename ok tool",
        "/app/c.rs delete ok tool",
        "/app/sub/here.rs create ok tool",
        "/app/argv.rs create ok tool",
        "/app/bad.rs create failed tool",
        "/app/script.rs create ok tool",
        "/my app/n.txt read ok shell",
    ];
    assert_eq!(home.rows(&["files", "t", "--failed"], ACCESS), expected);
    assert_eq!(home.rows(&["edits", "t"], "file_path hunks")[0], r#"a.rs [{"new":"y","old":"x"}]"#);
}

#[test]
fn a_codex_thread_is_one_session_in_any_form_and_follows_its_title_file() {
    let home = Home::new();
    let text = codex(
        json!({"id": "t", "cwd": "/app"}),
        &[("event_msg", json!({"type": "user_message", "message": "tidy the docs"}))],
    );
    let check = |title: &str| {
        assert_eq!(home.rows(&["list"], "session_id turns title"), [format!("t 1 {title}")]);
        assert_eq!(home.ids(&["search", "--hits", "tidy"]), ["t"]);
    };
    let plain = home.write(".codex/sessions/2026/03/01/rollout-t.jsonl", &text);
    let packed = home.write(
        ".codex/sessions/2026/03/01/rollout-t.jsonl.zst",
        zstd::encode_all(text.as_bytes(), 1).unwrap(),
    );
    check("tidy the docs");
    std::fs::remove_file(plain).unwrap();
    check("tidy the docs");
    home.write(".codex/archived_sessions/rollout-t.jsonl", &text);
    check("tidy the docs");
    std::fs::remove_file(packed).unwrap();
    home.write(
        ".codex/session_index.jsonl",
        lines(&[
            json!({"id": "t", "thread_name": "Old"}),
            json!({"id": "t", "thread_name": "Named"}),
        ]),
    );
    check("Named");
}

#[test]
fn an_older_gemini_document_keeps_what_its_log_lacks() {
    let home = Home::new();
    let message = |text: &str| json!({"id": "m", "type": "user", "timestamp": "2026-03-01T10:00:00Z", "content": text});
    let document =
        json!({"sessionId": "g", "projectHash": "p", "messages": [message("from the document")]});
    home.write(
        ".gemini/tmp/p/chats/session-1.json",
        serde_json::to_string_pretty(&document).unwrap(),
    );
    assert_eq!(home.rows(&["list"], "session_id title"), ["g from the document"]);
    home.write(
        ".gemini/tmp/p/chats/session-1.jsonl",
        lines(&[json!({"sessionId": "g", "projectHash": "p"}), message("from the log")]),
    );
    assert_eq!(
        home.rows(&["search", "--hits", "from"], "snippet"),
        ["from the log", "from the document"]
    );
    let compressed = json!({"$set": {"messages": [{"id": "n", "type": "user", "content": "<state_snapshot>from the summary"}]}});
    crate::fixture::append(&home.path(".gemini/tmp/p/chats/session-1.jsonl"), lines(&[compressed]));
    assert_eq!(home.rows(&["search", "--hits", "from"], "kind"), ["prompt", "prompt", "summary"]);
}

#[test]
fn a_gemini_patch_takes_nothing_away_and_repeats_nothing() {
    let user =
        |id: &str, text: &str| json!({"id": id, "type": "user", "content": [{"text": text}]});
    let reply = |id: &str| json!({"id": id, "type": "gemini", "content": "done", "model": "m"});
    let removal = |ids: &[&str]| json!({"$patch": {"removeIds": ids}});
    let masked = json!([{"text": "masked"}]);
    let records = [
        json!({"sessionId": "s", "projectHash": "p"}),
        user("1", "go on"),
        reply("2"),
        user("3", "go on"),
        reply("4"),
        removal(&["1", "2"]),
        user("5", "sort them"),
        user("6", "<state_snapshot>first</state_snapshot>"),
        user("7", "sort them"),
        removal(&["3", "4", "5"]),
        user("8", "<state_snapshot>second</state_snapshot>"),
        user("9", "sort them"),
        removal(&["6", "7"]),
        user("10", "go on"),
        json!({"$patch": {"id": "10", "content": masked}}),
        json!({"$patch": {"updates": [{"id": "9", "content": masked}], "orderIds": ["10", "9"]}}),
        removal(&["8"]),
    ];
    let home = Home::new();
    home.write(".gemini/tmp/p/chats/session-1.jsonl", lines(&records));
    assert_eq!(home.rows(&["turns", "s"], "prompt"), ["go on", "go on", "sort them", "go on"]);
    assert_eq!(home.rows(&["search", "--hits", "state_snapshot"], "kind"), ["summary"; 2]);
}

#[test]
fn children_fold_under_their_parent_unless_it_is_gone() {
    let home = Home::new();
    let parent = home.save(&Claude::new("parent").prompt("delegate it"));
    home.save(&Claude::child("kid", "parent").prompt("do the chore").write("chore.rs", ""));
    assert_eq!(home.rows(&["list"], "session_id files_written"), ["parent 1"]);
    for query in [
        &["by-file", "chore.rs"][..],
        &["search", "chore"],
        &["files", "parent"],
        &["log", "chore.rs"],
    ] {
        assert_eq!(home.rows(query, "session_id via"), ["parent kid"]);
        assert_eq!(home.run(&[query, &["--children", "skip"]].concat()).status, 1);
    }
    assert_eq!(
        home.rows(&["list", "--children", "list"], "session_id parent_id"),
        ["kid parent", "parent null"]
    );
    std::fs::remove_file(parent).unwrap();
    assert_eq!(home.rows(&["by-file", "chore.rs"], "session_id via"), ["kid null"]);
}

#[test]
fn filters_and_names_pick_sessions() {
    let home = Home::new();
    home.save(
        &Claude::new("abc1").prompt("early").with("gitBranch", "fix").on_day(9).prompt("late"),
    );
    home.save(&Claude::new("abc2").with("cwd", "/application").on_day(5).prompt("middle"));
    for (filter, expected) in [
        (&["--since", "2026-03-04", "--until", "2026-03-05"][..], &["abc2"][..]),
        (&["--since", "2026-03-06T00:00:00+01:00"], &["abc1"]),
        (&["--since", "3d"], &[]),
        (&["--branch", "fix"], &["abc1"]),
        (&["--cwd", "/app"], &["abc1"]),
        (&["--agent", "codex"], &[]),
        (&["--exclude-session", "abc1"], &["abc2"]),
    ] {
        assert_eq!(home.ids(&[&["list"], filter].concat()), expected, "{filter:?}");
    }
    let ambiguous = home.run(&["files", "abc"]);
    assert!(ambiguous.status == 2 && ambiguous.stderr.contains("abc1, abc2"), "{ambiguous:?}");
    assert_eq!(home.run(&["list", "--since", "soon"]).status, 2);
}

#[test]
fn claude_records_beside_the_conversation_are_searched_once() {
    let system = |subtype: &str, content: &str| json!({"type": "system", "subtype": subtype, "content": content});
    let link = json!({"type": "pr-link", "prUrl": "https://example.com/pull/7"});
    let session = Claude::new("s")
        .raw(system(
            "local_command",
            "<command-name>/goal</command-name><command-args>no flakes</command-args>",
        ))
        .raw(system("local_command", "<local-command-stdout>Goal set</local-command-stdout>"))
        .reply("On it")
        .raw(link.clone())
        .raw(system("away_summary", "Half done. (disable recaps in /config)"))
        .raw(json!({"type": "agent-name", "agentName": "deflaker"}))
        .raw(link);
    let home = Home::new();
    home.save(&session);
    assert_eq!(home.rows(&["list"], "title turns"), ["deflaker 1"]);
    let expected = [
        "prompt /goal no flakes",
        "tool-result Goal set",
        "reply On it",
        "tool-result https://example.com/pull/7",
        "summary Half done.",
    ];
    assert_eq!(home.rows(&["show", "s"], "kind text"), expected);
}
