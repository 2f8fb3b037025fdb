//! `forget` removes that session, all of it, and nothing else.

use std::fs;

use serde_json::json;

use crate::{
    archive::{archived_text, contents, with_side_files},
    fixture::{CLAUDE, Claude, Home, codex, lines},
};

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
fn sessions_that_share_its_id_stay() {
    for (target, left) in
        [("one/kid", "zebra-one"), ("codex/one", "zebra-one okapi-one"), ("claude/one", "")]
    {
        let home = Home::new();
        for parent in ["one", "two"] {
            home.save(&Claude::new(parent).prompt(&format!("zebra-{parent}")));
            home.save(
                &Claude::child("kid", parent)
                    .on_day(parent.as_bytes()[0].into())
                    .prompt(&format!("okapi-{parent}")),
            );
        }
        home.write(".codex/sessions/r.jsonl", codex(json!({"id": "one"}), &[]));
        home.json(&["archive"]);
        fs::remove_dir_all(home.path(CLAUDE)).unwrap();
        home.json(&["forget", target]);
        for word in ["zebra-one", "okapi-one", "zebra-two", "okapi-two"] {
            let stays = left.contains(word) || word.ends_with("two");
            let is_found = home.run(&["search", word]).status == 0;
            assert_eq!(
                [archived_text(&home).contains(word), is_found],
                [stays; 2],
                "{target} {word}"
            );
        }
    }
}

#[test]
fn it_reaches_a_session_that_no_query_shows() {
    let hide: [fn(&Home); 4] = [
        |home| drop(home.write("state/config.toml", "excludes = ['/app']")),
        |home| drop(home.write(&format!("{CLAUDE}/s.jsonl"), "")),
        |home| drop(home.save(&Claude::new("s").on_day(2).prompt("rewritten"))),
        |home| fs::remove_dir_all(home.path(".claude")).unwrap(),
    ];
    for (nth, hide) in hide.into_iter().enumerate() {
        for flags in [&[][..], &["--no-index"], &["--root", "state/index"]] {
            let home = Home::new();
            with_side_files(&home);
            home.json(&["archive"]);
            hide(&home);
            home.json(&["build"]);
            home.json(&[&["forget", "s"], flags].concat());
            let left = ["giraffe", "zebra", "okapi", "Errand"].map(|word| home.stores(word));
            assert_eq!(left, [false; 4], "{nth} {flags:?}");
        }
    }
}

fn home_with_an_only_copy() -> Home {
    let home = Home::new();
    let path = home.save(&Claude::new("session").prompt("a giraffe"));
    home.save(&Claude::new("living").prompt("a zebra"));
    home.json(&["archive"]);
    fs::remove_file(path).unwrap();
    home
}

#[test]
fn an_only_copy_takes_the_whole_id_or_a_yes() {
    for args in [&["forget", "session"][..], &["forget", "ses", "--yes"]] {
        let home = home_with_an_only_copy();
        let ran = home.run(&["forget", "ses"]);
        assert!(
            ran.status == 2 && ran.stderr.contains("a giraffe") && home.stores("giraffe"),
            "{ran:?}"
        );
        home.json(args);
        home.json(&["forget", "liv"]);
        assert!(!home.stores("giraffe") && !home.stores("zebra"));
    }
}

#[cfg(unix)]
#[test]
fn a_terminal_is_asked() {
    use std::io::{Read, Write};
    let home = home_with_an_only_copy();
    for (answer, stays) in [("\n", true), ("y\n", false)] {
        let pair = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
        let mut command = portable_pty::CommandBuilder::new(crate::fixture::SIDX);
        command.env_clear();
        home.variables().into_iter().for_each(|(name, value)| command.env(name, value));
        command.args(["forget", "session"]);
        let mut child = pair.slave.spawn_command(command).unwrap();
        drop(pair.slave);
        let (mut keys, mut screen) = (pair.master.take_writer().unwrap(), String::new());
        keys.write_all(answer.as_bytes()).unwrap();
        pair.master.try_clone_reader().unwrap().read_to_string(&mut screen).unwrap();
        assert!(screen.contains("(a giraffe)") && screen.contains("[y/N]"), "{screen}");
        assert_eq!((child.wait().unwrap().success(), home.stores("giraffe")), (!stays, stays));
    }
}
