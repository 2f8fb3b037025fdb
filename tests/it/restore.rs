//! A restored session is where its agent resumes it.

use std::fs;

use serde_json::json;

use crate::{
    archive::{contents, with_side_files},
    fixture::{CLAUDE, Claude, Home, codex, files_in, lines},
};

#[test]
fn restoring_puts_everything_back_and_overwrites_nothing() {
    let home = Home::new();
    with_side_files(&home);
    let mut before = contents(home.path(CLAUDE));
    home.json(&["archive"]);
    fs::remove_dir_all(home.path(CLAUDE)).unwrap();
    assert!(home.run(&["resume", "s"]).stderr.contains("sidx archive restore s"));
    before[2].1 = b"newer".to_vec();
    home.write(before[2].0.to_str().unwrap(), "newer");
    let restored = home.json(&["archive", "restore", "s"]);
    assert_eq!(restored["restored"].as_array().unwrap().len(), 3);
    before.insert(3, (restored["beside"][0].as_str().unwrap().into(), b"a spilled zebra".to_vec()));
    assert_eq!(contents(home.path(CLAUDE)), before);
}

#[test]
fn every_version_comes_back_and_a_cut_file_is_made_whole() {
    let home = Home::new();
    let [old, new] =
        [(1, "zebra"), (2, "quagga")].map(|(day, word)| Claude::new("s").on_day(day).prompt(word));
    for version in [&old, &new] {
        home.save(version);
        home.json(&["archive"]);
    }
    home.write(&format!("{CLAUDE}/s.jsonl"), &new.text()[..20]);
    assert_eq!(home.rows(&["archive", "list"], "session_id only_copy"), ["s true"]);
    let restored = home.json(&["archive", "restore", "s"]);
    let texts: Vec<_> = contents(home.path(CLAUDE))
        .into_iter()
        .map(|(_, bytes)| String::from_utf8(bytes).unwrap())
        .collect();
    assert_eq!(
        (texts, restored["beside"].as_array().unwrap().len()),
        (vec![new.text(), old.text()], 1)
    );
    assert_eq!(home.rows(&["archive", "list"], "session_id only_copy"), ["s false"]);
}

#[test]
fn a_restored_gemini_session_must_be_resumed_at_once() {
    let home = Home::new();
    let records = [
        json!({"sessionId": "g", "projectHash": "p"}),
        json!({"id": "m", "type": "user", "content": "hello"}),
    ];
    let files = [
        home.write(".gemini/tmp/p/chats/session-1.jsonl", lines(&records)),
        home.save(&Claude::new("s").prompt("hello")),
    ];
    home.json(&["archive"]);
    files.iter().for_each(|file| fs::remove_file(file).unwrap());
    let urges =
        |id| home.run(&["archive", "restore", id]).stderr.contains(&format!("resume {id} now"));
    // The second time, nothing is left to restore.
    assert_eq!(["s", "g", "g"].map(urges), [false, true, false]);
}

#[test]
fn a_codex_fork_comes_back_with_the_threads_that_it_builds_on() {
    let home = Home::new();
    for (id, base) in
        [("a", None), ("b", Some("a")), ("c", Some("b")), ("other", None), ("orphan", Some("lost"))]
    {
        home.write(
            &format!(".codex/sessions/{id}.jsonl"),
            codex(json!({"id": id, "history_base": {"thread_id": base}}), &[]),
        );
    }
    home.json(&["archive"]);
    fs::remove_dir_all(home.path(".codex")).unwrap();
    home.json(&["archive", "restore", "c"]);
    assert_eq!(
        files_in(&home.path(".codex")),
        ["a", "b", "c"].map(|id| home.path(&format!(".codex/sessions/{id}.jsonl")))
    );
    let ran = home.run(&["archive", "restore", "orphan"]);
    assert!(ran.status == 2 && ran.stderr.contains("builds on session lost"), "{ran:?}");
}

#[cfg(unix)]
#[test]
fn another_machines_sessions_go_into_this_ones_folders() {
    let home = Home::new();
    home.write("state/config.toml", "[[aliases]]\nfrom = '/home/dev/shop'\nto = '/srv/new shop'");
    home.json(&["archive", "--root", crate::fixture::SAMPLES]);
    let before = home.rows(&["list", "--children", "list"], "session_key title cwd");
    assert_eq!(
        home.json(&["archive", "restore", "--all", "--agent", "pi"])["results"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    home.json(&["archive", "restore", "--all"]);
    fs::remove_dir_all(home.path("state/data")).unwrap();
    assert_eq!(home.rows(&["list", "--children", "list"], "session_key title cwd"), before);
    let mut paths = home.rows(&["list", "--children", "list"], "source_path");
    paths.sort();
    assert_eq!(
        paths.iter().map(|path| &path[home.text_path("").len() + 1..]).collect::<Vec<_>>(),
        [
            ".claude/projects/-srv-new-shop/3f2a9c10-5b7e-4d21-9a40-6c1e8f07b2d3.jsonl",
            ".claude/projects/-srv-new-shop/3f2a9c10-5b7e-4d21-9a40-6c1e8f07b2d3/subagents/agent-a71c04e9.jsonl",
            ".codex/sessions/2026/03/11/rollout-2026-03-11T14-02-00-019cdd31-7a40-7c52-8e16-2b9f4a6d0c77.jsonl",
            ".copilot/session-state/61f0c8d4-2e75-4b19-93c7-a48d5b1e0f26/events.jsonl",
            ".cursor/projects/-/agent-transcripts/e47b3a96.jsonl",
            ".factory/sessions/-srv-new shop/d2a6e5b8-4f01-47c3-86e9-0b7c9d3a5e14.jsonl",
            ".gemini/tmp/shop/chats/session-2026-02-20T16-00-b90e77a1.jsonl",
            ".pi/agent/sessions/--srv-new shop--/2026-03-12T08-30-00_8d41b6e2.jsonl",
            ".qwen/projects/-srv-new-shop/chats/c5d8102f-97ab-4c6e-a1d4-70b3e6f2a918.jsonl",
        ]
    );
}

#[test]
fn an_id_cannot_lead_out_of_the_agents_folder() {
    let home = Home::new();
    home.write("theirs/a.jsonl", Claude::new("../../../escaped").prompt("hello").text());
    home.json(&["archive", "--root", "theirs"]);
    assert_eq!(home.run(&["archive", "restore", "--all"]).status, 2);
    assert!(!home.path("escaped.jsonl").exists());
}
