use std::{fs, path::PathBuf, process::Stdio};

use fastrand::Rng;
use serde_json::json;

use crate::{
    answers::answers,
    fixture::{CLAUDE, Claude, Home, SAMPLES, append, codex, files_in, lines, seeds},
    generate::grow,
};

pub(crate) fn contents(folder: PathBuf) -> Vec<(PathBuf, Vec<u8>)> {
    files_in(&folder).into_iter().map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

pub(crate) fn archived_text(home: &Home) -> String {
    let copies = contents(home.path("state/data/archive")).into_iter();
    copies
        .map(|(_, bytes)| String::from_utf8(zstd::decode_all(&*bytes).unwrap()).unwrap())
        .collect()
}

pub(crate) fn with_side_files(home: &Home) {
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

fn copies(home: &Home) -> Vec<PathBuf> {
    files_in(&home.path("state/data/archive"))
}

#[test]
fn a_worse_live_file_never_hides_the_copy() {
    type Change = fn(&[u8]) -> Vec<u8>;
    let changes: [(&str, Change); 4] = [
        ("emptied", |_| Vec::new()),
        ("cut", |bytes| bytes[..bytes.len() / 2].to_vec()),
        ("zeroed", |bytes| [&bytes[..9], &vec![0; bytes.len() - 9]].concat()),
        ("rewritten", |_| Claude::new("s").on_day(2).prompt(&"longer ".repeat(999)).text().into()),
    ];
    for file in ["s.jsonl", "s/tool-results/out.txt", "s/subagents/agent-kid.meta.json"] {
        for (name, change) in changes {
            let home = Home::new();
            with_side_files(&home);
            home.json(&["archive"]);
            let path = home.path(CLAUDE).join(file);
            fs::write(&path, change(&fs::read(&path).unwrap())).unwrap();
            for command in ["list", "archive", "clear"] {
                home.run(&[command]);
                for word in ["giraffe", "zebra", "Errand"] {
                    let hits = home.rows(&["search", word, "--hits"], "session_id");
                    assert_eq!(hits, ["s"], "{file} {name}, after {command}: {word}");
                }
            }
        }
    }
}

#[test]
fn an_agent_that_rewrites_its_file_each_turn_leaves_one_copy() {
    let (home, mut messages) = (Home::new(), Vec::new());
    for turn in 0..4 {
        messages.push(
            json!({"id": turn.to_string(), "type": "user", "content": format!("prompt {turn}")}),
        );
        let document = json!({"lastUpdated": turn, "messages": messages, "projectHash": "p", "sessionId": "g"});
        home.write(".gemini/tmp/p/chats/session-1.json", document.to_string());
        assert_eq!(
            home.json(&["search", "prompt", "--hits"])["results"].as_array().unwrap().len(),
            turn + 1
        );
        home.json(&["archive"]);
        assert_eq!(copies(&home).len(), 1);
    }
}

#[test]
fn a_title_outlives_its_line_and_an_excluded_one_is_not_kept() {
    let home = Home::new();
    home.write("state/config.toml", "excludes = ['/opt/client']");
    let thread = home.write(".codex/sessions/a.jsonl", codex(json!({"id": "a"}), &[]));
    home.write(".codex/sessions/b.jsonl", codex(json!({"id": "b", "cwd": "/opt/client"}), &[]));
    let titles =
        [json!({"id": "a", "thread_name": "lemur"}), json!({"id": "b", "thread_name": "tapir"})];
    home.write(".codex/session_index.jsonl", lines(&titles));
    home.json(&["archive"]);
    home.write(".codex/session_index.jsonl", lines(&titles[1..]));
    home.json(&["archive"]);
    assert_eq!(home.rows(&["list"], "title"), ["lemur"]);
    fs::remove_file(thread).unwrap();
    assert_eq!(
        (home.ids(&["search", "lemur"]).concat(), home.stores("tapir")),
        ("a".to_owned(), false)
    );
    home.json(&["archive", "restore", "a"]);
    let list = fs::read_to_string(home.path(".codex/session_index.jsonl")).unwrap();
    assert_eq!(list, lines(&[titles[1].clone(), titles[0].clone()]));
    assert_eq!(home.rows(&["archive", "list"], "only_copy"), ["false"]);
}

fn gemini(id: &str, said: &[&str]) -> String {
    let messages = said.iter().map(|text| json!({"id": text, "type": "user", "content": text}));
    lines(
        &[json!({"sessionId": id, "projectHash": "app"})]
            .into_iter()
            .chain(messages)
            .collect::<Vec<_>>(),
    )
}

#[test]
fn what_gemini_takes_back_is_still_found_once() {
    let again = |text: &str| json!({"id": format!("new {text}"), "type": "user", "content": text});
    for later in [
        vec![json!({"$rewindTo": "zebra"})],
        vec![json!({"$set": {"messages": []}})],
        vec![json!({"$set": {"messages": [again("hello"), again("zebra")]}})],
        vec![again("zebra"), json!({"$set": {"messages": [again("zebra")]}})],
    ] {
        let home = Home::new();
        home.write(
            ".gemini/tmp/app/chats/session-1.jsonl",
            gemini("g", &["hello", "zebra"]) + &lines(&later),
        );
        assert_eq!(home.rows(&["turns", "g"], "prompt"), ["hello", "zebra"], "{later:?}");
    }
}

#[test]
fn an_expired_session_keeps_its_folder_when_another_project_takes_the_name() {
    let home = Home::new();
    for (id, folder) in [("old", "/opt/client/app"), ("new", "/opt/mine/app")] {
        home.write(".gemini/tmp/app/.project_root", folder);
        let path =
            home.write(&format!(".gemini/tmp/app/chats/session-{id}.jsonl"), gemini(id, &[id]));
        home.json(&["archive"]);
        fs::remove_file(path).unwrap();
    }
    assert_eq!(home.rows(&["list"], "cwd"), ["/opt/mine/app", "/opt/client/app"]);
}

#[test]
fn a_rewrite_loses_no_image_torn_line_or_title() {
    let image = json!([{"type": "image", "source": {"type": "base64", "data": "zebra"}}]);
    for dropped in [
        json!({"type": "user", "message": {"content": image}}).to_string(),
        r#"{"type":"user","message":{"content":"zebra"#.to_owned(),
        json!({"type": "custom-title", "customTitle": "zebra"}).to_string(),
    ] {
        let (home, session) = (Home::new(), Claude::new("s").prompt("hello"));
        let path = home.save(&session);
        fs::write(&path, format!("{}{dropped}\n", session.text())).unwrap();
        home.json(&["archive"]);
        fs::write(path, session.raw(json!({"type": "ai-title", "aiTitle": "other"})).text())
            .unwrap();
        home.json(&["archive"]);
        assert!(home.stores("zebra"), "{dropped}");
    }
}

#[test]
fn a_damaged_copy_is_mended_or_reported() {
    let session = grow(&mut Rng::with_seed(3), Claude::new("s"), 200);
    let damages: [fn(&mut Vec<u8>); 4] =
        [Vec::clear, |bytes| bytes.truncate(900), |bytes| bytes[900] ^= 1, |bytes| bytes.fill(7)];
    for (damage, keeps_time) in
        damages.into_iter().flat_map(|damage| [(damage, true), (damage, false)])
    {
        let home = Home::new();
        let live = home.save(&session);
        home.json(&["archive"]);
        let spoil = || {
            let copy = &copies(&home)[0];
            let (mut bytes, time) =
                (fs::read(copy).unwrap(), copy.metadata().unwrap().modified().unwrap());
            damage(&mut bytes);
            fs::write(copy, bytes).unwrap();
            if keeps_time {
                fs::File::options().write(true).open(copy).unwrap().set_modified(time).unwrap();
            }
        };
        spoil();
        assert_eq!(home.run(&["archive"]).status, 0);
        assert!(archived_text(&home) == session.text());
        spoil();
        fs::remove_file(live).unwrap();
        let ran = home.run(&["archive"]);
        assert!(
            ran.status == 2 && ran.stderr.contains("s.jsonl.zst: the copy is damaged"),
            "{ran:?}"
        );
        home.json(&["forget", "s"]);
        assert_eq!((home.run(&["archive"]).status, copies(&home).len()), (0, 0));
    }
}

#[test]
fn what_cannot_be_archived_is_said_and_stops_nothing_else() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("a giraffe"));
    home.write(&format!("{CLAUDE}/cut.jsonl.zst"), "not zstd");
    for command in ["archive", "build"] {
        let ran = home.run(&[command]);
        assert!(ran.status == 2 && ran.stderr.contains("cut.jsonl.zst"), "{ran:?}");
    }
    assert!(archived_text(&home).contains("giraffe"));
}

#[test]
fn another_root_joins_only_when_it_is_archived() {
    let home = Home::new();
    home.json(&["archive"]);
    home.write("theirs/a.jsonl", Claude::new("a").prompt("zebra").text());
    for command in ["build", "compact", "list"] {
        home.json(&[command, "--root", "theirs"]);
        home.json(&[command, "--root", "."]);
    }
    assert!(copies(&home).is_empty() && home.ids(&["list"]).is_empty());
    home.json(&["archive", "--root", "theirs"]);
    home.write("theirs/b.jsonl", Claude::new("b").on_day(2).prompt("zebra").text());
    home.json(&["build", "--root", "theirs"]);
    assert_eq!(home.ids(&["list"]), ["b", "a"]);
}

#[test]
fn a_build_notices_a_copy_that_was_overwritten_in_place() {
    let (home, session) = (Home::new(), Claude::new("s").prompt("first"));
    home.save(&session);
    home.json(&["archive"]);
    home.build_settled();
    let longer = session.prompt("quagga").text();
    fs::write(&copies(&home)[0], zstd::encode_all(longer.as_bytes(), 1).unwrap()).unwrap();
    home.json(&["build"]);
    assert_eq!(home.ids(&["search", "quagga"]), ["s"]);
}
