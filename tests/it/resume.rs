//! `resume` gives a command that the session's agent accepts.

use serde_json::json;

use crate::fixture::{Home, codex, lines};

#[test]
fn a_session_that_its_agent_has_archived_must_be_unarchived_first() {
    let home = Home::new();
    home.write(".codex/archived_sessions/r.jsonl", codex(json!({"id": "t"}), &[]));
    let record = json!({"sessionId": "q", "systemPayload": {}});
    home.write(".qwen/projects/p/chats/archive/q.jsonl", lines(&[record]));
    for (id, advice) in [("t", "`codex unarchive t`"), ("q", "unarchive it")] {
        let ran = home.run(&["resume", id, "--print"]);
        assert!(ran.status == 2 && ran.stderr.contains(advice), "{ran:?}");
    }
}

#[test]
fn pi_is_given_the_path_of_a_session_outside_its_folders() {
    let home = Home::new();
    let session = |id: &str| lines(&[json!({"type": "session", "id": id, "cwd": "/app"})]);
    home.write(".pi/agent/sessions/p/1.jsonl", session("inside"));
    let outside = home.write("old runs/2.jsonl", session("outside"));
    assert_eq!(home.json(&["resume", "inside"])["argv"], json!(["pi", "--session", "inside"]));
    let printed = home.run(&["resume", "outside", "--print", "--root", "old runs"]).stdout;
    assert_eq!(shlex::split(&printed).unwrap().last().unwrap(), outside.to_str().unwrap());
}

#[cfg(unix)]
#[test]
fn cursor_runs_in_the_one_folder_that_its_project_is_named_after() {
    let home = Home::new();
    home.write("my-app/web/file", "");
    let folder = home.text_path("my-app/web");
    let slug = folder[1..].replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let prompt = json!({"role": "user", "message": {"content": "hello"}});
    home.write(&format!(".cursor/projects/{slug}/agent-transcripts/c/c.jsonl"), lines(&[prompt]));
    assert_eq!(home.json(&["resume", "c"])["cwd"], json!(folder));
    home.write("my/app-web/file", "");
    assert_eq!(home.json(&["resume", "c"])["cwd"], json!(null));
}
