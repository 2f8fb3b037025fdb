//! Copied history is credited once: to the original, or to the copy if that is gone.

use serde_json::{Value, json};

use crate::fixture::{Claude, Home, codex};

fn owners(home: &Home) -> Vec<Vec<String>> {
    let queries =
        [&["by-file", "old.rs"][..], &["search", "--hits", "ancestral"], &["log", "/app/old.rs"]];
    queries.map(|query| home.ids(&[query, &["--children", "list"]].concat())).into()
}

#[test]
fn a_claude_fork_is_credited_with_its_own_work_in_any_order_of_indexing() {
    let shared = Claude::new("original").prompt("ancestral request").write("old.rs", "");
    let fork = shared.fork("a-fork").on_day(3).prompt("diverge now").write("new.rs", "");
    let original = shared.on_day(2).prompt("carry on here");
    for order in [[&original, &fork], [&fork, &original]] {
        let home = Home::new();
        for session in order {
            home.save(session);
            home.json(&["build"]);
        }
        assert_eq!(owners(&home), [["original"]; 3]);
        assert_eq!(home.rows(&["files", "a-fork"], "path"), ["new.rs"]);
        assert_eq!(
            home.rows(&["list"], "session_id turns files_written"),
            ["a-fork 1 1", "original 2 1"]
        );
        std::fs::remove_file(home.save(&original)).unwrap();
        assert_eq!(owners(&home), [["a-fork"]; 3]);
    }
}

#[test]
fn a_fork_that_alone_touched_a_file_is_found_by_its_shared_history() {
    let (home, original) = (Home::new(), Claude::new("original").prompt("quokka"));
    home.save(&original);
    home.save(&original.fork("fork").on_day(2).write("new.rs", ""));
    assert_eq!(home.ids(&["search", "quokka", "--file", "new.rs"]), ["fork"]);
}

#[test]
fn a_codex_childs_replay_is_its_parents_work() {
    let event = |payload: Value| ("event_msg", payload);
    let turn = |time: &str| {
        event(
            json!({"type": "task_started", "turn_id": format!("0190000{time}-0000-7000-8000-000000000000")}),
        )
    };
    let said = |text: &str| event(json!({"type": "user_message", "message": text}));
    let patched = |path: &str| {
        event(
            json!({"type": "patch_apply_end", "call_id": path, "success": true, "changes": {path: {"type": "add"}}}),
        )
    };
    let [parent, first, second] =
        ["0", "2", "3"].map(|time| format!("0190000{time}-0000-7000-8000-00000000000{time}"));
    let history = [turn("1"), said("ancestral request"), patched("/app/old.rs")];

    let home = Home::new();
    let path = home.write(
        ".codex/sessions/parent.jsonl",
        codex(json!({"id": parent, "cwd": "/app"}), &history),
    );
    for id in [&first, &second] {
        let meta = json!({"id": id, "cwd": "/app", "source": {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}});
        let own = [turn(&id[7..8]), said("the task"), patched("/app/new.rs")];
        home.write(
            &format!(".codex/sessions/{id}.jsonl"),
            codex(meta, &[history.clone(), own].concat()),
        );
    }
    assert_eq!(owners(&home), [[&*parent]; 3]);
    assert_eq!(home.rows(&["edits", &first], "file_path"), ["/app/new.rs"]);
    assert_eq!(home.rows(&["by-file", "new.rs"], "session_id writes"), [format!("{parent} 2")]);
    std::fs::remove_file(path).unwrap();
    assert_eq!(owners(&home), [[&*first]; 3]);
}

#[test]
fn going_back_to_the_original_does_not_hand_its_work_to_a_fork_that_opened_later() {
    let home = Home::new();
    let shared = Claude::new("original").prompt("ancestral request").write("old.rs", "");
    let mut fork = shared.fork("fork").on_day(2).prompt("diverge now");
    fork.records.insert(0, json!({"type": "queue-operation", "timestamp": "2026-03-02T00:00:00Z"}));
    home.save(&fork);
    home.save(&shared.on_day(3).prompt("back again"));
    assert_eq!(owners(&home), [["original"]; 3]);
}

#[test]
fn a_fork_is_found_by_its_shared_history_with_its_own_or_without_the_original() {
    let home = Home::new();
    let original = Claude::new("original").prompt("ancestral quokka").write("old.rs", "");
    home.save(&original.fork("fork").on_day(5).prompt("wombat"));
    home.save(&original);
    assert_eq!(home.ids(&["search", "quokka", "ancestral"]), ["original"]);
    assert_eq!(
        home.rows(&["search", "quokka", "wombat", "--all"], "session_id snippet"),
        ["fork wombat"]
    );
    for filter in ["--since=2026-03-04", "--exclude-session=original"] {
        for query in [["search", "quokka"], ["by-file", "old.rs"]] {
            assert_eq!(home.ids(&[&query[..], &[filter]].concat()), ["fork"]);
        }
    }
}

#[test]
fn of_two_files_of_one_session_the_stale_one_hides_nothing() {
    let home = Home::new();
    let stale = Claude::new("s").prompt("begin").call("c", "Write", json!({"file_path": "a.rs"}));
    home.save(&stale);
    home.write(
        ".claude/projects/z/s.jsonl",
        stale.clone().result("c", "first wording", false).text(),
    );
    assert_eq!(home.rows(&["files", "s"], "path outcome"), ["a.rs ok"]);
    home.save(&stale.result("c", "second wording", false));
    assert_eq!(home.rows(&["search", "wording", "--hits"], "kind").len(), 2);
    assert_eq!(home.rows(&["search", "begin", "--hits"], "kind"), ["prompt"]);
}

#[test]
fn edits_and_files_agree_on_a_fork_that_marks_nothing() {
    let home = Home::new();
    let original = Claude::new("a").prompt("go").edit("/app/shared.rs", "x", "y");
    home.save(&original);
    home.save(&original.fork("b").on_day(2).edit("/app/own.rs", "x", "y"));
    assert_eq!(home.rows(&["files", "b"], "path"), ["/app/own.rs"]);
    assert_eq!(home.rows(&["edits", "b"], "file_path"), ["/app/own.rs"]);
}

#[test]
fn a_fork_is_related_by_its_copied_history_when_its_original_is_filtered_out() {
    let home = Home::new();
    let original = Claude::new("a").prompt("go").read("/app/shared.rs");
    home.save(&original);
    home.save(&original.fork("b").on_day(2).prompt("on"));
    home.save(&Claude::new("c").on_day(3).prompt("other").read("/app/shared.rs"));
    assert_eq!(home.ids(&["related", "c"]), ["a"]);
    assert_eq!(home.ids(&["related", "c", "--exclude-session", "a"]), ["b"]);
}

#[test]
fn a_session_that_codex_imported_is_a_copy_until_its_original_is_gone() {
    let home = Home::new();
    let original =
        home.save(&Claude::new("original").prompt("graft the pear").reply("a cleft graft"));
    let event = |payload| ("event_msg", payload);
    let records = [
        event(json!({"type": "task_started", "turn_id": "external-import-turn-1"})),
        event(json!({"type": "user_message", "message": "graft the pear"})),
        event(json!({"type": "agent_message", "message": "<EXTERNAL SESSION IMPORTED>"})),
        event(json!({"type": "task_started", "turn_id": "own"})),
        event(json!({"type": "user_message", "message": "now the plum"})),
    ];
    home.write(".codex/sessions/r.jsonl", codex(json!({"id": "import"}), &records));
    assert_eq!(home.ids(&["search", "--hits", "pear"]).len(), 2);

    // Codex lists an import only after it has written the thread.
    let imports = [(json!(original), "import"), (json!("/unrelated.jsonl"), "other")];
    let imports = imports.map(|(path, id)| json!({"source_path": path, "imported_thread_id": id}));
    home.write(
        ".codex/external_agent_session_imports.json",
        json!({"records": imports}).to_string(),
    );
    assert_eq!(home.ids(&["search", "pear"]), ["original"]);
    assert_eq!(home.ids(&["search", "plum"]), ["import"]);
    assert_eq!(home.run(&["search", "imported"]).status, 1);

    std::fs::remove_file(original).unwrap();
    assert_eq!(home.ids(&["search", "pear"]), ["import"]);
    assert_eq!(home.run(&["archive"]).status, 0);
    assert!(!home.stores("unrelated"));
}

#[test]
fn a_copy_has_its_originals_title_until_it_has_a_prompt_of_its_own() {
    let origin = json!({"sessionId": "gone", "messageUuid": "gone-0"});
    let copy = Claude::new("s").prompt("graft the pear").marked("forkedFrom", origin);
    for (session, title) in
        [(copy.clone(), "graft the pear"), (copy.prompt("now the plum"), "now the plum")]
    {
        let home = Home::new();
        home.save(&session);
        assert_eq!(home.rows(&["list"], "title"), [title]);
    }
}
