//! Naming sessions, when ids or file names are shared.

use serde_json::json;

use crate::fixture::{Claude, Home, codex};

#[test]
fn whatever_a_result_shows_names_its_own_session() {
    let home = Home::new();
    for parent in ["one", "two"] {
        home.save(&Claude::new(parent).prompt(&format!("start {parent}")));
        home.save(
            &Claude::child("kid", parent)
                .on_day(parent.len() as i64 + i64::from(parent == "two"))
                .prompt(&format!("errand of {parent}")),
        );
    }
    let said = ("event_msg", json!({"type": "user_message", "message": "start codex"}));
    home.write(".codex/sessions/r.jsonl", codex(json!({"id": "one"}), &[said]));

    let keys = home.rows(&["list", "--children", "list"], "session_key");
    let piped = home.run(&["list", "--children", "list"]).stdout;
    let piped: Vec<_> = piped.lines().map(|line| line.split('\t').next().unwrap()).collect();
    assert_eq!(piped, ["claude/two/kid", "claude/one/kid", "codex/one", "claude/one", "two"]);
    for (key, name) in keys.iter().zip(piped) {
        assert_eq!(
            [key, name].map(|name| home.rows(&["show", name], "session_key").concat()),
            [&**key; 2]
        );
    }
    for hit in home.rows(&["search", "r", "--in", "title", "--children", "list"], "session_key ref")
    {
        let (key, event) = hit.split_once(' ').unwrap();
        assert_eq!(home.rows(&["show", event], "session_key"), [key]);
    }
    assert_eq!(home.rows(&["search", "errand", "two", "--all"], "via_key"), ["claude/two/kid"]);
    assert_eq!(
        home.rows(&["list", "--exclude-session", "claude/one"], "session_key"),
        ["claude/two", "codex/one"]
    );
    assert!(home.run(&["show", "kid"]).stderr.contains("claude/one/kid, claude/two/kid"));
    assert_eq!(home.rows(&["show", "tw/k"], "text"), ["errand of two"]);
}

#[test]
fn a_claude_sessions_id_is_that_of_its_own_records() {
    let home = Home::new();
    let first = Claude::new("first").prompt("the beginning");
    home.write("runs/1/transcript.jsonl", first.text());
    let resumed = first.with("sessionId", "second").prompt("and so on");
    home.write("runs/2/transcript.jsonl", resumed.text());
    assert_eq!(home.rows(&["list", "--root", "runs"], "session_id turns"), ["second 1", "first 1"]);
}
