//! An engine that loads the feed holds what a fresh feed gives, whatever happened in between.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::Read,
    process::Stdio,
};

use rayon::prelude::*;
use serde_json::{Value, json};
use sidx_query::{Error, Feed};

use crate::fixture::{Claude, Home, Ran, append, lines, seeds};

/// Keeps the highest version of each key, as ClickHouse's `ReplacingMergeTree` does.
#[derive(Default)]
struct Engine {
    rows: BTreeMap<String, Value>,
    cursor: String,
}

impl Engine {
    fn load(&mut self, feed: &[Value]) {
        for line in feed {
            if let Some(cursor) = line["cursor"].as_str() {
                cursor.clone_into(&mut self.cursor);
                continue;
            }
            let key = ["type", "machine", "session_key", "seq"].map(|name| line[name].to_string());
            let row = self.rows.entry(key.join(" ")).or_insert(line.clone());
            if row["version"].as_u64() <= line["version"].as_u64() {
                row.clone_from(line);
            }
        }
    }

    fn live(&self) -> Vec<Value> {
        let mut rows: Vec<_> =
            self.rows.values().filter(|row| row["deleted"] == false).cloned().collect();
        rows.iter_mut().for_each(|row| row["version"] = Value::Null);
        rows
    }

    /// Loads what is new, checks the outcome against a whole feed, and returns the new lines.
    fn follow(&mut self, home: &Home, options: &[&str]) -> Vec<Value> {
        let news = feed(home, &[&["--after", &*self.cursor], options].concat());
        self.load(&news);
        let mut fresh = Self::default();
        fresh.load(&feed(home, &[&["--no-index"], options].concat()));
        assert_eq!(self.live(), fresh.live());
        news
    }
}

fn export(home: &Home, options: &[&str]) -> Ran {
    home.run(&[&["export", "--all", "--format", "jsonl"], options].concat())
}

fn feed(home: &Home, options: &[&str]) -> Vec<Value> {
    let ran = export(home, options);
    assert_eq!(ran.status, 0, "{ran:?}");
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each row as its type, session and place, after a minus if it is deleted.
fn brief(feed: &[Value]) -> Vec<String> {
    let brief = |line: &Value| {
        let sign = if line["deleted"] == true { "-" } else { "" };
        let id = line["session_key"].as_str()?.rsplit('/').next()?;
        Some(format!("{sign}{} {id} {}", line["type"].as_str()?, line["seq"]))
    };
    feed.iter().filter_map(brief).collect()
}

#[test]
fn lines_have_the_fields_that_the_manual_lists_and_agree_with_queries() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("plan").reply("done").prompt("go\u{9b}").read("a.rs"));
    home.save(&Claude::child("kid", "s").prompt("help"));
    let all = feed(&home, &["--machine", "m"]);
    let manual = include_str!("../../docs/teams.md");
    for table in ["event", "access"] {
        let row = manual.lines().find(|line| line.starts_with(&format!("| `{table}` |"))).unwrap();
        let listed = format!(
            "type machine session_key seq version deleted {}",
            row.split('`').nth(3).unwrap()
        );
        let mut listed: Vec<_> = listed.split(' ').collect();
        let line = all.iter().find(|line| line["type"] == table).unwrap();
        let mut given: Vec<_> = line.as_object().unwrap().keys().collect();
        listed.sort_unstable();
        given.sort_unstable();
        assert_eq!(given, listed);
    }
    assert_eq!([&all[0]["session_key"], &all[0]["owner_key"]], ["claude/s/kid", "claude/s"]);
    let call = all.iter().find(|line| line["kind"] == "tool-call").unwrap();
    let access = &home.json(&["files", "s"])["results"][0];
    assert_eq!([&call["ref"], &call["turn"]], [&access["ref"], &access["turn"]]);

    let text = export(&home, &[]).stdout;
    assert!(!text.contains(&home.text_path("")) && text.contains(r"go\u009b"), "{text}");
    assert_eq!(export(&home, &["--no-index"]).stdout, text);
    assert_ne!(feed(&home, &[])[0]["machine"], feed(&Home::new(), &[])[0]["machine"]);
}

#[test]
fn an_append_gives_only_what_is_new_even_if_the_index_is_gone() {
    let (home, mut engine) = (Home::new(), Engine::default());
    let title = json!({"type": "custom-title", "customTitle": "Pears", "sessionId": "s"});
    let session = Claude::new("s").prompt("go").raw(title).read("a.rs");
    let session = session.call("open", "Write", json!({"file_path": "b.rs", "content": ""}));
    let path = home.save(&session);
    home.save(&Claude::new("idle").prompt("wait"));
    engine.follow(&home, &[]);
    assert!(engine.cursor.len() < 32);

    home.json(&["clear"]);
    assert_eq!(brief(&engine.follow(&home, &[])), [""; 0]);

    let n_before = session.records.len();
    append(&path, lines(&session.result("open", "denied", true).records[n_before..]));
    let news = engine.follow(&home, &[]);
    assert_eq!(brief(&news), ["session s 0", "event s 3", "event s 4", "access s 1"]);
    assert_eq!([&news[2]["text"], &news[3]["outcome"]], ["Pears", "failed"]);
}

#[test]
fn what_is_rewritten_forgotten_excluded_or_expired_is_deleted() {
    let (home, mut engine) = (Home::new(), Engine::default());
    home.save(&Claude::new("cut").prompt("one").reply("two"));
    home.save(&Claude::new("forgot").prompt("go"));
    home.save(&Claude::new("hid").with("cwd", "/client").prompt("go"));
    let expiring = home.save(&Claude::new("old").read("a.rs"));
    engine.follow(&home, &[]);

    home.save(&Claude::new("cut").prompt("uno"));
    home.json(&["forget", "forgot"]);
    home.write("state/config.toml", "excludes = ['/client']");
    fs::remove_file(expiring).unwrap();
    assert_eq!(
        brief(&engine.follow(&home, &[])).join(", "),
        "session cut 0, event cut 0, -event cut 1, -session forgot 0, -event forgot 0, \
         -session hid 0, -event hid 0, -session old 0, -event old 0, -access old 0"
    );
}

#[test]
fn a_fork_takes_over_the_history_of_an_original_that_goes() {
    let (home, mut engine) = (Home::new(), Engine::default());
    let original = Claude::new("a").prompt("graft the pear");
    let path = home.save(&original);
    home.save(&original.fork("b").on_day(2).prompt("now the plum"));
    let holders = |engine: &Engine| {
        let mut rows = engine.live();
        rows.retain(|row| row["text"] == "graft the pear");
        brief(&rows)
    };
    engine.follow(&home, &[]);
    assert_eq!(holders(&engine), ["event a 0"]);
    fs::remove_file(path).unwrap();
    engine.follow(&home, &[]);
    assert_eq!(holders(&engine), ["event b 0"]);
}

#[test]
fn secrets_are_masked_even_in_rows_that_were_sent_before_they_were_known() {
    let (home, mut engine) = (Home::new(), Engine::default());
    let (old, new) = ("q8Zr4Lm2Xv9Tb7Kw", "Hn3Jc6Yp1Ds5Gf0R");
    let login = Claude::new("login").prompt("DB_PASSWORD=hunter2");
    home.save(&login.tool("mcp__db", json!({"user": "ada", "password": "tr0ub4dor"})));
    home.save(&Claude::new("said").prompt("hello").reply(&format!("try {old} here")));
    let text = lines(&engine.follow(&home, &[]));
    assert!(
        !text.contains("hunter2") && !text.contains("tr0ub4dor") && text.contains(old),
        "{text}"
    );
    assert!(export(&home, &["--reveal"]).stdout.contains("hunter2"));

    home.save(&Claude::new("rotate").edit("/app/.env", old, new));
    let news = brief(&engine.follow(&home, &[]));
    assert_eq!(news, ["session rotate 0", "event rotate 0", "access rotate 0", "event said 1"]);
    assert!(!lines(&engine.live()).contains(old));
}

#[test]
fn filters_choose_the_sessions_and_a_window_may_slide() {
    let (home, mut engine) = (Home::new(), Engine::default());
    home.save(&Claude::new("a").prompt("go"));
    home.save(&Claude::new("b").on_day(5).prompt("go"));
    home.save(&Claude::child("kid", "b").on_day(5).prompt("help"));
    let mut since = |day| brief(&engine.follow(&home, &["--children=skip", "--since", day]));
    assert_eq!(since("2026-03"), ["session a 0", "event a 0", "session b 0", "event b 0"]);
    assert_eq!(since("2026-03-03"), ["-session a 0", "-event a 0"]);
}

#[test]
fn a_cursor_or_an_option_that_cannot_be_honoured_is_refused() {
    let (home, mut engine) = (Home::new(), Engine::default());
    home.save(&Claude::new("s").prompt("go"));
    engine.follow(&home, &[]);
    let refuses = |options: &[&str], why: &str| {
        let ran = export(&home, options);
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(why), "{ran:?}");
    };
    for other in ["--machine=other", "--agent=pi", "--reveal", "--since=3d", "--root=."] {
        refuses(&["--after", &engine.cursor, other], "another label");
    }
    refuses(&["--after", &engine.cursor[1..]], "not one that a feed gave");
    refuses(&["--machine="], "label");
    refuses(&["--no-refresh"], "does not apply");
    refuses(&["--limit=1"], "does not apply");
    refuses(&["--in=prompt"], "cannot be used");
    for line in ["export --all --format json", "export s --format jsonl", "export s --after x"] {
        assert_eq!(home.run(&line.split(' ').collect::<Vec<_>>()).status, 2, "{line}");
    }

    let named = feed(&home, &["--machine=m"]).pop().unwrap();
    fs::remove_dir_all(home.path("state/data")).unwrap();
    feed(&home, &["--machine=m"]);
    refuses(&["--machine=m", "--after", named["cursor"].as_str().unwrap()], "no record");
}

#[test]
fn a_closed_pipe_ends_the_feed_quietly_and_is_an_error_in_the_library() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt(&"word ".repeat(100_000)));
    let mut command = home.command(&["export", "--all"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert_eq!((ran.status, &*ran.stderr), (0, ""));

    let cut = home.index().feed(&Feed::default(), &mut [0; 100][..]);
    assert!(matches!(cut, Err(Error::Output(_))), "{cut:?}");
}

#[test]
fn feeds_that_start_at_once_agree() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("go"));
    let index = home.index();
    let cursor = |_| index.feed(&Feed::default(), std::io::sink()).unwrap().cursor;
    let cursors: BTreeSet<_> = (0..8).into_par_iter().map(cursor).collect();
    assert_eq!(cursors.len(), 1);
}

#[test]
fn feeds_that_are_cut_short_or_loaded_again_do_no_harm() {
    for seed in seeds(3) {
        let (home, mut random) = (Home::new(), fastrand::Rng::with_seed(seed));
        let index = home.index();
        let feed = |cursor: &str| {
            let (mut feed, mut out) = (Feed::default(), Vec::new());
            feed.after = Some(cursor.to_owned()).filter(|cursor| !cursor.is_empty());
            index.feed(&feed, &mut out).unwrap();
            let lines = serde_json::Deserializer::from_slice(&out).into_iter();
            lines.map(Result::unwrap).collect::<Vec<Value>>()
        };
        let mut sessions = ["a", "b"].map(Claude::new);
        let (mut engine, first) = (Engine::default(), feed(""));
        engine.load(&first);
        let mut earlier = vec![first];
        for step in 0..60 {
            let (nth, word) = (random.usize(..2), format!("word{step}"));
            let (id, session) = (["a", "b"][nth], sessions[nth].clone());
            sessions[nth] = match random.u8(..8) {
                0 => Claude::new(id),
                1 => Claude::new(id).prompt(&word),
                2 => sessions[1 - nth].fork(id),
                3 => session.call(&word, "Read", json!({"file_path": word})),
                4 => session.raw(json!({"type": "custom-title", "customTitle": word})),
                _ => session.prompt(&word).read(&word),
            };
            home.save(&sessions[nth]);
            let news = feed(&engine.cursor);
            // Long runs of failed loads leave the cursor behind changes that have been merged.
            if step % 30 < 25 && step > 10 {
                engine.load(&news[..random.usize(..news.len())]);
                continue;
            }
            engine.load(random.choice(&earlier).unwrap());
            engine.load(&news);
            let mut fresh = Engine::default();
            fresh.load(&feed(""));
            assert_eq!(engine.live(), fresh.live(), "seed {seed}, step {step}");
            earlier.push(news);
        }
    }
}

#[test]
fn what_is_only_out_of_reach_is_not_deleted() {
    let home = Home::new();
    home.write("disk/s.jsonl", Claude::new("s").prompt("go").text());
    let (root, away) = (home.text_path("disk"), home.path("away"));
    feed(&home, &["--root", &root]);
    fs::rename(&root, &away).unwrap();
    let cursor = &feed(&home, &["--root", &root]).pop().unwrap()["cursor"];
    fs::rename(&away, &root).unwrap();
    let again = feed(&home, &["--root", &root, "--after", cursor.as_str().unwrap()]);
    assert_eq!(brief(&again), ["session s 0", "event s 0"]);

    fs::rename(&root, &away).unwrap();
    let after = again.last().unwrap()["cursor"].as_str().unwrap();
    assert!(brief(&feed(&home, &["--root", &root, "--after", after])).is_empty());
}
