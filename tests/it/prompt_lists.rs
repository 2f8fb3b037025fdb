//! The prompts that Claude Code and Codex list in `history.jsonl`, which outlive their transcripts.

use std::fs;

use serde_json::{Value, json};

use crate::fixture::{Claude, Home, MARCH, append, lines};

fn line(id: &str, folder: &str, text: &str) -> Value {
    json!({"display": text, "timestamp": MARCH, "project": folder, "sessionId": id})
}

#[test]
fn prompts_stand_in_for_a_transcript_only_while_there_is_none() {
    let home = Home::new();
    let mut pasted = line("gone", "/app", "See [Pasted text #1 +2 lines] here");
    pasted["pastedContents"] = json!({"1": {"content": "an okapi"}});
    let list = [
        line("live", "/app", "a zebra"),
        pasted,
        line("live", "/app", "/model x"),
        line("idle", "/app", "/exit"),
    ];
    let path = home.write(".claude/history.jsonl", lines(&list));
    home.write(
        ".codex/history.jsonl",
        lines(&[json!({"session_id": "cx", "ts": 5, "text": "a lemur"})]),
    );
    let transcript = home.save(&Claude::new("live").prompt("a zebra"));
    let listed = || {
        let mut rows = home.rows(&["list"], "session_id turns prompts_only");
        rows.sort();
        rows
    };
    assert_eq!(listed(), ["cx 1 true", "gone 1 true", "live 1 false"]);
    assert_eq!(
        home.rows(&["search", "okapi"], "snippet cwd prompts_only"),
        ["See an okapi here /app true"]
    );
    assert!(home.run(&["list"]).stdout.contains("(prompts only) a lemur"));
    assert!(home.run(&["resume", "gone", "--print"]).stderr.contains("only its prompts"));

    home.json(&["archive"]);
    fs::remove_file(transcript).unwrap();
    append(&path, lines(&[line("gone", "/app", "a quagga")]));
    assert_eq!(listed(), ["cx 1 true", "gone 2 true", "live 1 false"]);
    assert!(home.run(&["resume", "live", "--print"]).stderr.contains("archive restore"));
    home.json(&["forget", "live"]);
    assert_eq!(listed(), ["cx 1 true", "gone 2 true"]);
    assert!(!home.stores("zebra"));
}

#[test]
fn an_exclude_covers_the_prompts_of_whatever_it_covered() {
    let home = Home::new();
    let list = [
        line("open", "/app", "a zebra"),
        line("a", "/client", "an okapi"),
        line("b", "/secret", "a quagga"),
    ];
    home.write(".claude/history.jsonl", lines(&list));
    home.write(
        ".codex/history.jsonl",
        lines(&[json!({"session_id": "anywhere", "ts": 5, "text": "a lemur"})]),
    );
    home.write("state/config.toml", "excludes = ['/client', '**/projects/-secret/**']");
    home.json(&["archive"]);
    assert_eq!(home.ids(&["list"]), ["open"]);
    assert_eq!(["okapi", "quagga", "lemur"].map(|word| home.stores(word)), [false; 3]);

    home.save(&Claude::new("open").prompt("a zebra"));
    home.write("state/config.toml", "excludes = ['**/history.jsonl/**']");
    assert_eq!(home.ids(&["list"]), ["open"]);
}
