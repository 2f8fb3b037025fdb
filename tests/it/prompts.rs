//! A prompt is what the person typed or pasted, whatever else an agent puts in the user's role.

use serde_json::{Value, json};

use crate::fixture::{Claude, Home, codex, lines};

/// Checks the turns and the title of session `s`, and where each marker word can be found: `chaff`
/// nowhere, and `report` only in output.
#[track_caller]
fn check(home: &Home, prompts: &[&str], n_reports: usize) {
    assert_eq!(home.rows(&["turns", "s"], "prompt"), prompts);
    assert_eq!(home.rows(&["turns", "s"], "index")[0], "0");
    let title = prompts[0].lines().next().unwrap();
    assert_eq!(home.rows(&["list"], "turns title"), [format!("{} {title}", prompts.len())]);
    assert_eq!(home.rows(&["search", "--hits", "chaff"], "snippet"), [""; 0]);
    assert_eq!(home.rows(&["search", "--hits", "report"], "kind"), vec!["tool-result"; n_reports]);
}

#[test]
fn claude_code() {
    let origin = |kind: &str| json!({"kind": kind});
    let queued = json!({"type": "queued_command", "prompt": "report", "origin": origin("peer")});
    let session = Claude::new("s")
        .raw(json!({"type": "file-history-snapshot"}))
.result("earlier", "The user doesn't want to proceed with this tool use.", true)
        .prompt("<local-command-caveat>chaff</local-command-caveat>")
        .marked("isMeta", true)
        .raw(json!({"type": "attachment", "attachment": {"type": "hook_success"}}))
        .prompt("Why <pasted_content id=\"0a1f\">\nE0502\nat 7\n</pasted_content id=\"0a1f\"> here?")
        .prompt("<task-notification>report</task-notification>\nRead the output file")
        .prompt("a report with no tag")
        .marked("origin", origin("task-notification"))
        .prompt("chaff")
        .marked("origin", origin("auto-continuation"))
        .raw(json!({"type": "attachment", "attachment": queued}))
        .prompt("<teammate-message teammate_id=\"chaff\">report</teammate-message>")
        .prompt("Operation stopped by hook: report")
        .prompt("<ide_opened_file>chaff</ide_opened_file>")
        .edit("a.rs", "a", "b")
        .prompt("<command-message>chaff</command-message><command-name>/model</command-name><command-args>big</command-args>")
        .prompt("<local-command-stdout>report</local-command-stdout>")
        .prompt("<bash-input>ls</bash-input>")
        .prompt("<bash-stdout>report</bash-stdout><bash-exit-code>0</bash-exit-code>")
        .prompt("Implement the following plan:\n\nSplit it\n\nIf you need specific details from before exiting plan mode, chaff")
        .prompt("<div>mine</div> <user-prompt-submit-hook>chaff</user-prompt-submit-hook>")
        .marked("origin", origin("human"));
    let home = Home::new();
    home.save(&session);
    check(&home, &["Why E0502\nat 7 here?", "/model big", "!ls", "Split it", "<div>mine</div>"], 7);
    assert_eq!(home.rows(&["log", "a.rs"], "turn prompt"), ["0 Why E0502\nat 7 here?"]);
}

#[test]
fn claude_codes_editor_attaches_terminals_and_tabs() {
    let session = Claude::new("s")
        .prompt("<terminal name=\"zsh\">chaff</terminal> Why did it stop?")
        .prompt("<browser_instruction>chaff</browser_instruction> Read it <browser tabGroupId=\"1\" tabId=\"2\">chaff</browser>")
        .prompt("<terminal>mine</terminal>");
    let home = Home::new();
    home.save(&session);
    check(&home, &["Why did it stop?", "Read it", "<terminal>mine</terminal>"], 0);
}

#[test]
fn another_agents_message_that_starts_a_session_is_its_task() {
    let from_lead =
        |text| format!("<teammate-message teammate_id=\"lead\">{text}</teammate-message>");
    let session = Claude::new("s")
        .prompt(&from_lead("Port the lexer"))
        .prompt(&from_lead("How far are you?"));
    let home = Home::new();
    home.save(&session.edit("a.rs", "a", "b"));
    assert_eq!(home.rows(&["log", "a.rs"], "title prompt"), ["Port the lexer Port the lexer"]);
    assert_eq!(home.rows(&["turns", "s"], "prompt"), ["Port the lexer"]);
}

fn codex_item(text: &str) -> (&'static str, Value) {
    let content = json!([{"type": "input_text", "text": text}]);
    ("response_item", json!({"type": "message", "role": "user", "content": content}))
}

fn codex_event(text: &str) -> (&'static str, Value) {
    ("event_msg", json!({"type": "user_message", "message": text}))
}

#[test]
fn codex_and_its_apps() {
    let goal = |objective: &str, turn: Option<&str>| {
        let goal = json!({"objective": objective});
        ("event_msg", json!({"type": "thread_goal_updated", "turnId": turn, "goal": goal}))
    };
    let from_editor = "# Context from my IDE setup:\n\n## Open tabs:\n- chaff.rs\n\n## My request for Codex:\nWiden it";
    let answer = "Message Type: FINAL_ANSWER\nSender: chaff\nPayload:\nreport";
    let records = [
        codex_item("# AGENTS.md instructions for chaff"),
        codex_item(from_editor),
        codex_event(from_editor),
        codex_event(
            "<in-app-browser-context source=\"ui\">chaff</in-app-browser-context>\n\n## My request:\nCentre it",
        ),
        codex_event(
            "# Diff comments:\n\n## User Comment 1\nFile: chaff\nComment:\nToo long\n\n## My request:\nFix that",
        ),
        codex_event("Notes\n## My request:\nmine"),
        codex_event("<heartbeat>report</heartbeat>"),
        ("response_item", json!({"type": "agent_message", "content": [{"text": answer}]})),
        codex_item(
            "<user_shell_command>\n<command>\nls\n</command>\n<result>\nExit code: 0\nOutput:\nreport\n</result>\n</user_shell_command>",
        ),
        goal("Make it pass", None),
        codex_item(
            "<codex_internal_context source=\"goal\">chaff<objective>Make it pass</objective></codex_internal_context>",
        ),
        goal("Make it pass", Some("t1")),
        goal("chaff of its own", Some("t1")),
        goal("chaff of its own", None),
    ];
    let home = Home::new();
    home.write(".codex/sessions/r.jsonl", codex(json!({"id": "s"}), &records));
    let own = "Notes\n## My request:\nmine";
    check(&home, &["Widen it", "Centre it", "Too long\n\nFix that", own, "!ls", "Make it pass"], 3);
}

#[test]
fn codex_wraps_what_is_spoken_answered_or_delegated() {
    let spoken = "<realtime_delegation>\n<input>Is a &lt; b?</input>\n<transcript_delta>chaff</transcript_delta>\n</realtime_delegation>";
    let answer = r#"<send_user_message_question_reply>[{"question": "chaff", "answer": "teal"}]</send_user_message_question_reply>"#;
    let records = [
        codex_item(spoken),
        codex_event(spoken),
        codex_event(answer),
        codex_event(
            "<realtime_delegation><source>transcript_tail_flush</source><input>chaff</input></realtime_delegation>",
        ),
        codex_event(
            "<codex_delegation><source_thread_id>chaff</source_thread_id><input>report</input></codex_delegation>",
        ),
        codex_event("<agent_message_board_notification>report</agent_message_board_notification>"),
        codex_event("<user_verification_notice>chaff</user_verification_notice>"),
    ];
    let home = Home::new();
    home.write(".codex/sessions/r.jsonl", codex(json!({"id": "s"}), &records));
    check(&home, &["Is a < b?"], 2);
    assert_eq!(home.rows(&["search", "teal"], "kind snippet"), ["prompt teal"]);
}

#[test]
fn a_codex_goal_that_the_person_edits_is_one_prompt() {
    let edit = |objective: &str, turn: Option<&str>| {
        let update = json!({"type": "thread_goal_updated", "turnId": turn, "goal": {"objective": objective}});
        let reminder = format!(
            "<codex_internal_context source=\"goal\">The active thread goal objective was edited by the user. chaff\n<untrusted_objective>\n{objective}\n</untrusted_objective></codex_internal_context>"
        );
        [("event_msg", update), codex_item(&reminder)]
    };
    let records =
        [&[codex_event("Begin")][..], &edit("Be fast", None), &edit("Be small", Some("t1"))];
    let home = Home::new();
    home.write(".codex/sessions/r.jsonl", codex(json!({"id": "s"}), &records.concat()));
    check(&home, &["Begin", "Be fast", "Be small"], 0);
}

#[test]
fn a_codex_thread_may_have_only_the_reminder_of_its_goal() {
    let reminder = codex_item(
        "<goal_context>chaff\n<objective>\nKeep p99 &lt; 5 ms\n</objective></goal_context>",
    );
    let home = Home::new();
    home.write(".codex/sessions/r.jsonl", codex(json!({"id": "s"}), &[reminder.clone(), reminder]));
    check(&home, &["Keep p99 < 5 ms"], 0);
}

#[test]
fn a_codex_review_of_an_approval_is_a_sub_agent_with_no_prompt() {
    let meta = json!({"id": "s", "source": {"subagent": {"other": "guardian"}}});
    let verdict = ("event_msg", json!({"type": "agent_message", "message": "allow"}));
    let home = Home::new();
    home.write(
        ".codex/sessions/r.jsonl",
        codex(meta, &[codex_item("chaff"), codex_event("chaff"), verdict]),
    );
    assert_eq!(home.run(&["search", "chaff"]).status, 1);
    assert_eq!(home.run(&["search", "allow"]).status, 0);
    assert_eq!(home.run(&["list", "--children", "skip"]).status, 1);
}

#[test]
fn pi() {
    let user =
        |text: &str| json!({"type": "message", "message": {"role": "user", "content": text}});
    let extension = |text: &str, display| json!({"type": "custom_message", "content": text, "display": display});
    let records = [
        json!({"type": "session", "id": "s", "cwd": "/app"}),
        extension("chaff", false),
        user("<skill name=\"ship\" location=\"/chaff\">\nchaff\n</skill>\n\nversion two"),
        extension("report", true),
        user(
            "<file name=\"/app/a.md\">\nchaff\n</file>\n<file name=\"/app/b.png\"></file>\nCompare",
        ),
        user("<file>mine</file>"),
        json!({"type": "session_info", "name": "Named"}),
        json!({"type": "session_info", "name": ""}),
    ];
    let home = Home::new();
    home.write(".pi/agent/sessions/p/s.jsonl", lines(&records));
    check(&home, &["/skill:ship version two", "Compare", "<file>mine</file>"], 1);
    assert_eq!(home.rows(&["files", "s"], "path turn"), ["/app/a.md 1", "/app/b.png 1"]);
}

#[test]
fn gemini_cli() {
    let hint = |banner: &str, words: &str| {
        format!("{banner}:\n<user_input>\n{words}\n</user_input>\nInternal instruction: chaff")
    };
    let messages = [
        json!({"content": "<session_context>chaff</session_context>"}),
        json!({"content": "Here is the user's editor context as a JSON object. chaff"}),
        json!({"content": [{"text": "Trim @a.md"}, {"text": "\n--- Content from referenced files ---"}, {"text": "chaff"}]}),
        json!({"content": "chaff", "displayContent": "/tidy docs"}),
        json!({"content": "Please continue.", "displayContent": "/tidy docs"}),
        json!({"content": "System: Potential loop detected. chaff", "displayContent": "/tidy docs"}),
        json!({"content": [{"functionResponse": {}}, {"text": "report"}]}),
        json!({"content": "[System: You successfully executed a tool but returned chaff]"}),
        json!({"content": [{"text": hint("User steering update", "Use teal")}, {"functionResponse": {}}]}),
        json!({"content": [{"text": hint("User steering update", "Now stop")}]}),
        json!({"content": [{"text": hint("User hints", "- teal") + "\n\nCount them"}]}),
        json!({"content": "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\nreport\n```"}),
        json!({"content": [{"text": "Please continue."}, {"text": "<hook_context>chaff</hook_context>"}]}),
    ];
    let mut records = vec![json!({"sessionId": "s", "projectHash": "p"})];
    for (n, mut message) in messages.into_iter().enumerate() {
        (message["id"], message["type"]) = (n.to_string().into(), "user".into());
        records.push(message);
    }
    let home = Home::new();
    home.write(".gemini/tmp/p/chats/session-1.jsonl", lines(&records));
    check(
        &home,
        &["Trim @a.md", "/tidy docs", "Now stop", "Count them", "!ls", "Please continue."],
        2,
    );
    assert_eq!(home.rows(&["search", "--hits", "teal"], "kind"), ["prompt"; 2]);
}

#[test]
fn droid() {
    let user = |text: &str, visibility: &str| {
        let content = json!([{"type": "text", "text": text}]);
        json!({"type": "message", "message": {"role": "user", "content": content, "visibility": visibility}})
    };
    let records = [
        json!({"type": "session_start", "id": "s", "cwd": "/app"}),
        user("chaff", "llm_only"),
        user("<system-reminder>chaff</system-reminder>\nSort the list", "both"),
        user("<system-notification>chaff</system-notification>", "both"),
    ];
    let home = Home::new();
    home.write(".factory/sessions/p/s.jsonl", lines(&records));
    check(&home, &["Sort the list"], 0);
}

/// A Qwen Code transcript, from each record's type and its other fields.
pub(crate) fn qwen(records: impl IntoIterator<Item = (&'static str, Value)>) -> String {
    let complete = |(kind, mut record): (&str, Value)| {
        (record["type"], record["sessionId"], record["cwd"]) =
            (kind.into(), "s".into(), "/app".into());
        record
    };
    lines(&records.into_iter().map(complete).collect::<Vec<_>>())
}

#[test]
fn qwen_code() {
    let user = |subtype: Option<&str>, text: &str, shown: Option<&str>| {
        let message = json!({"parts": [{"text": text}]});
        (
            "user",
            json!({"subtype": subtype, "message": message, "systemPayload": {"displayText": shown}}),
        )
    };
    let system =
        |subtype: &str, payload| ("system", json!({"subtype": subtype, "systemPayload": payload}));
    let command = |raw: &str, is_sent| {
        system(
            "slash_command",
            json!({"phase": "invocation", "rawCommand": raw, "sentToModel": is_sent}),
        )
    };
    let summary = json!({"parts": [{"text": "So far\n\nResume the prior task using the summary above. chaff"}]});
    let records = [
        system("at_command", json!({"filesRead": ["a.md"], "status": "success"})),
        user(None, "Trim @a.md\n--- Content from referenced files ---\nchaff", None),
        user(Some("goal_runtime"), "chaff", None),
        user(Some("cron"), "report", None),
        (
            "user",
            json!({"externalInputKind": "message", "message": {"parts": [{"text": "report"}]}}),
        ),
        user(Some("notification"), "report", Some("chaff")),
        user(Some("mid_turn_user_message"), "chaff", Some("not the title")),
        user(None, "chaff", Some("As typed")),
        user(
            None,
            "Hooked\n<qwen:user-prompt-submit-context>\nchaff\n</qwen:user-prompt-submit-context>",
            None,
        ),
        user(None, "/model", None),
        command("/model", false),
        command("/stats", false),
        command("/review 7", true),
        system("slash_command", json!({"phase": "result", "rawCommand": "/review 7"})),
        user(None, "chaff", None),
        system(
            "chat_compression",
            json!({"compressedHistory": [summary, {"parts": [{"text": "chaff"}]}]}),
        ),
    ];
    let home = Home::new();
    home.write(".qwen/projects/p/chats/s.jsonl", qwen(records));
    check(&home, &["Trim @a.md", "As typed", "Hooked", "/model", "/stats", "/review 7"], 3);
    assert_eq!(home.rows(&["files", "s"], "resolved_path turn"), ["/app/a.md 0"]);
    assert_eq!(home.rows(&["search", "--in", "summary", "far"], "snippet"), ["So far"]);
    assert_eq!(home.rows(&["search", "title"], "kind"), ["prompt"]);
}

#[test]
fn copilot_cli() {
    let event = |kind: &str, data| json!({"type": kind, "data": data});
    let user = |data| event("user.message", data);
    let sent = "<current_datetime>chaff</current_datetime>\n\nThin it\n\n<reminder>\n<sql_tables>chaff</sql_tables>\n</reminder>";
    let records = [
        event("session.start", json!({"sessionId": "s"})),
        user(json!({"source": "skill-pdf", "content": "chaff"})),
        user(json!({"content": "", "transformedContent": sent})),
        event("assistant.reasoning", json!({"content": "musing"})),
        event("assistant.message", json!({"reasoningText": "musing"})),
        user(json!({"source": "system", "content": "chaff"})),
        user(
            json!({"content": "", "transformedContent": "chaff", "isAutopilotContinuation": true}),
        ),
        user(json!({"source": "agent-7", "content": "report"})),
        user(json!({"delivery": "steering", "content": "and quickly"})),
        user(
            json!({"content": "Read this", "attachments": [{"type": "file", "path": "/a.md"}, {"type": "directory", "path": "/b"}]}),
        ),
    ];
    let home = Home::new();
    home.write(".copilot/session-state/s/events.jsonl", lines(&records));
    check(&home, &["Thin it", "Read this"], 1);
    assert_eq!(home.rows(&["files", "s"], "path turn"), ["/a.md 1"]);
    assert_eq!(home.rows(&["search", "--hits", "musing"], "kind"), ["thinking"]);
    assert_eq!(home.rows(&["search", "--hits", "quickly"], "kind"), ["prompt"]);
}

#[test]
fn cursor_whose_prompts_hold_its_only_times() {
    let message = |role: &str, text: &str| json!({"role": role, "message": {"content": [{"type": "text", "text": text}]}});
    let user = |time: &str, query: &str| {
        message(
            "user",
            &format!(
                "<timestamp>{time}</timestamp>\n<rules>chaff</rules>\n<user_query>\n{query}\n</user_query>"
            ),
        )
    };
    let records = [
        user("Sunday, Mar 1, 2026, 12:05 AM (UTC-3:30)", "Count them"),
        message("assistant", "Twelve.\n\n[REDACTED]"),
        message("user", "<attached_files>chaff</attached_files>"),
        user("Monday, March 2, 2026, 1:11 PM (UTC)", "Again"),
        user("some day", "Once more"),
    ];
    let home = Home::new();
    home.write(".cursor/projects/app/agent-transcripts/s/s.jsonl", lines(&records));
    check(&home, &["Count them", "Again", "Once more"], 0);
    let [first, second] = ["2026-03-01T03:35:00.000Z", "2026-03-02T13:11:00.000Z"];
    assert_eq!(home.rows(&["turns", "s"], "started_at"), [first, second, second]);
    assert_eq!(home.rows(&["search", "twelve"], "snippet timestamp"), [format!("Twelve. {first}")]);
}
