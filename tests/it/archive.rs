use std::{fs, path::PathBuf, process::Stdio};

use fastrand::Rng;
use serde_json::json;

use crate::{
    fixture::{CLAUDE, Claude, Home, SAMPLES, append, codex, files_in, lines, seeds},
    model::{answers, grow},
};

fn contents(folder: PathBuf) -> Vec<(PathBuf, Vec<u8>)> {
    files_in(&folder).into_iter().map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

fn archived_text(home: &Home) -> String {
    let copies = contents(home.path("state/data/archive")).into_iter();
    copies
        .map(|(_, bytes)| String::from_utf8(zstd::decode_all(&*bytes).unwrap()).unwrap())
        .collect()
}

fn with_side_files(home: &Home) {
    let spill = home.write(&format!("{CLAUDE}/s/tool-results/out.txt"), "a spilled zebra");
    home.save(
        &Claude::new("s")
            .prompt("a giraffe")
            .bash("make", &format!("<persisted-output>\nsaved to: {}", spill.display())),
    );
    home.save(&Claude::child("kid", "s").prompt("an okapi"));
    home.write(&format!("{CLAUDE}/s/subagents/agent-kid.meta.json"), r#"{"description":"Errand"}"#);
}

#[test]
fn every_query_answers_as_before_once_the_originals_are_gone() {
    let home = Home::new();
    with_side_files(&home);
    for (file, bytes) in contents(SAMPLES.into()) {
        home.write(
            &format!(".claude/projects/{}", file.strip_prefix(SAMPLES).unwrap().display()),
            bytes,
        );
    }
    let path = home.save(&grow(&mut Rng::with_seed(1), Claude::new("busy"), 50));
    let ask = || {
        let mut answers = answers(&home.index());
        answers["list"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|session| drop(session["source_path"].take()));
        (
            answers,
            home.json(&["show", "s"])["results"].take(),
            home.rows(&["list", "--children", "list"], "title"),
        )
    };
    assert!(home.run(&["build"]).stderr.contains("sidx archive"));
    assert_eq!(home.json(&["archive"])["copied"], 15);
    assert_eq!(home.json(&["archive"])["copied"], 0);
    append(&path, Claude::new("busy").on_day(9).prompt("a late word").text());
    let before = ask();
    assert_eq!(home.json(&["build"])["archive"]["copied"], 1);
    assert_eq!(ask(), before);

    files_in(&home.path(".claude")).iter().for_each(|file| fs::remove_file(file).unwrap());
    assert_eq!(ask(), before);
    home.json(&["clear"]);
    assert_eq!(ask(), before);
}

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
    assert_eq!(home.json(&["archive", "restore", "s"])["restored"].as_array().unwrap().len(), 3);
    assert_eq!(contents(home.path(CLAUDE)), before);
}

#[test]
fn a_transcript_that_shrinks_does_not_take_its_archived_history_along() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("a long and precious history"));
    home.json(&["archive"]);
    home.save(&Claude::new("s").prompt("begun anew"));
    home.json(&["build"]);
    assert!(archived_text(&home).contains("precious") && archived_text(&home).contains("anew"));
}

#[test]
fn a_forgotten_session_is_gone_for_good_but_its_own_file_stays() {
    let home = Home::new();
    with_side_files(&home);
    home.save(&Claude::new("kept").prompt("a penguin"));
    home.write(".codex/sessions/t.jsonl", codex(json!({"id": "thread"}), &[]));
    home.write(
        ".codex/session_index.jsonl",
        lines(&[json!({"id": "thread", "thread_name": "a lemur"})]),
    );
    let before = contents(home.path(CLAUDE));
    home.json(&["archive"]);
    assert_eq!(home.json(&["forget", "s"])["session_ids"], json!(["s", "kid"]));
    home.json(&["forget", "thread"]);
    for command in [&["list"][..], &["archive"], &["build", "--full"], &["clear"]] {
        home.json(command);
        assert_eq!(
            [&["list", "--children", "list"][..], &["list", "--no-index"]]
                .map(|list| home.ids(list)),
            [["kept"]; 2]
        );
        let stored =
            archived_text(&home) + &String::from_utf8_lossy(&fs::read(home.index_file()).unwrap());
        assert_eq!(
            ["penguin", "giraffe", "zebra", "okapi", "Errand", "lemur"]
                .map(|word| stored.contains(word)),
            [true, false, false, false, false, false]
        );
    }
    assert_eq!(contents(home.path(CLAUDE)), before);
}

#[test]
fn a_kill_leaves_every_copy_whole() {
    let (rng, home) = (&mut Rng::with_seed(2), Home::new());
    let paths: Vec<_> =
        (0..12).map(|n| home.save(&grow(rng, Claude::new(&format!("s{n}")), 20))).collect();
    let start = std::time::Instant::now();
    home.json(&["archive"]);
    let (usual, mut n_lines) = (start.elapsed(), archived_text(&home).lines().count());
    for _ in seeds(8) {
        paths.iter().for_each(|path| append(path, "{}\n"));
        let mut writer = home.command(&["archive"]).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(usual.mul_f32(rng.f32()));
        writer.kill().and_then(|()| writer.wait()).unwrap();
        assert!(std::mem::replace(&mut n_lines, archived_text(&home).lines().count()) <= n_lines);
    }
    home.json(&["archive"]);
    assert_eq!(
        archived_text(&home).len(),
        contents(home.path(CLAUDE)).iter().map(|(_, bytes)| bytes.len()).sum::<usize>()
    );
    assert_eq!(files_in(&home.path("state/data")).len(), paths.len() + 1);
}
