//! Sessions that share one database, as OpenCode's do.

use std::{
    fs,
    path::PathBuf,
    thread,
    time::{Duration, SystemTime},
};

use fastrand::Rng;
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::{
    editors::USER,
    fixture::{Claude, Home, MARCH, Ran, files_in, rows, seeds},
};

const FOLDER: &str = ".local/share/opencode";

const VERSION_1: &str = "
    CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, time_updated, data);";

const VERSION_2: &str = "
    CREATE TABLE session_v2 (id TEXT PRIMARY KEY, parent_id, fork_session_id, directory, title,
        time_created, time_updated);
    CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id, type, seq, time_updated, data);";

/// A running OpenCode, whose commits stay in the write-ahead log until it is dropped.
struct OpenCode {
    database: Connection,
    now: i64,
}

fn database_in(home: &Home) -> PathBuf {
    home.path(FOLDER).join("opencode.db")
}

impl OpenCode {
    fn start(home: &Home) -> Self {
        fs::create_dir_all(home.path(FOLDER)).unwrap();
        let database = Connection::open(database_in(home)).unwrap();
        let agent = Self { database, now: MARCH };
        agent.run(
            "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; PRAGMA synchronous = 0",
        );
        agent.run(VERSION_1);
        agent
    }

    fn run(&self, sql: &str) {
        self.database.execute_batch(sql).unwrap();
    }

    fn tick(&mut self) -> i64 {
        self.now += 60_000;
        self.now
    }

    fn session(&mut self, id: &str, parent: Option<&str>, prompt: &str) {
        let row = params![id, parent, format!("About {id}"), self.tick()];
        self.database
            .execute("INSERT INTO session VALUES (?1, ?2, '/app', ?3, ?4, ?4)", row)
            .unwrap();
        self.say(id, "user", text(prompt));
    }

    /// Adds a message of one part, and returns the id of both.
    fn say(&mut self, session: &str, role: &str, part: Value) -> String {
        let now = self.tick();
        let (id, message) = (now.to_string(), json!({"role": role, "time": {"created": now}}));
        let inserts = [
            ("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", message),
            ("INSERT INTO part VALUES (?1, ?1, ?2, ?3, ?4)", part),
        ];
        for (sql, data) in inserts {
            self.database.execute(sql, params![id, session, now, format!("{data:#}")]).unwrap();
        }
        id
    }

    fn update(&mut self, id: &str, part: Value) {
        let row = params![id, self.tick(), part.to_string()];
        self.database
            .execute("UPDATE part SET time_updated = ?2, data = ?3 WHERE id = ?1", row)
            .unwrap();
    }

    fn delete(&self, id: &str) {
        self.run(&format!(
            "DELETE FROM session WHERE id = '{id}'; DELETE FROM message WHERE session_id = '{id}';
            DELETE FROM part WHERE session_id = '{id}'"
        ));
    }
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn tool(name: &str, input: Value, mut state: Value) -> Value {
    state["input"] = input;
    json!({"type": "tool", "tool": name, "callID": "call_1", "state": state})
}

fn edit(old: &str, new: &str, status: &str) -> Value {
    let input = json!({"filePath": "cache.rs", "oldString": old, "newString": new});
    tool("edit", input, json!({"status": status, "output": "edited", "error": "no match"}))
}

fn with_two_sessions(home: &Home) -> OpenCode {
    let mut agent = OpenCode::start(home);
    agent.session("one", None, "a zebra");
    agent.session("two", None, "a penguin");
    agent
}

#[test]
fn a_session_has_its_turns_edits_and_children() {
    let home = Home::new();
    let mut agent = OpenCode::start(&home);
    agent.session("main", None, "The cache never expires");
    agent.say("main", "assistant", json!({"type": "reasoning", "text": "an okapi"}));
    agent.say("main", "assistant", edit("keep()", "keep(ttl)", "completed"));
    agent.say("main", "assistant", edit("lost()", "found()", "error"));
    let failed = json!({"status": "completed", "output": "", "metadata": {"exit": 1}});
    agent.say("main", "assistant", tool("bash", json!({"command": "cat notes.md"}), failed));
    agent.session("../kid", Some("main"), "Find a quagga");

    assert_eq!(
        home.rows(&["list"], "session_id agent cwd title"),
        ["main opencode /app About main"]
    );
    assert_eq!(home.rows(&["search", "quagga"], "session_id via"), ["main ../kid"]);
    assert_eq!(home.ids(&["search", "okapi", "--in", "thinking"]), ["main"]);
    assert_eq!(home.ids(&["by-file", "cache.rs"]), ["main"]);
    assert_eq!(
        home.rows(&["files", "main", "--failed"], "resolved_path outcome"),
        ["/app/cache.rs ok", "/app/cache.rs failed", "/app/notes.md unknown"]
    );
    assert_eq!(
        home.rows(&["log", "cache.rs"], "prompt lines_added"),
        ["The cache never expires 1"]
    );
    assert!(home.run(&["log", "cache.rs", "-p"]).stdout.contains("+keep(ttl)"));
    assert!(home.run(&["show", "main"]).stdout.contains("never expires"));
    assert_eq!(home.json(&["resume", "main"])["argv"], json!(["opencode", "--session", "main"]));
}

#[test]
fn a_call_that_was_denied_or_stopped_is_told_from_one_that_ended() {
    let home = Home::new();
    let mut agent = with_two_sessions(&home);
    let ended = |exit| json!({"status": "completed", "output": "…", "metadata": {"exit": exit}});
    let denied = json!({"status": "error", "error": "The user has specified a rule which…"});
    for (command, state) in
        [("rm a.rs", ended(Some(0))), ("rm b.rs", ended(None)), ("rm c.rs", denied)]
    {
        agent.say("one", "assistant", tool("bash", json!({"command": command}), state));
    }
    let aborted = json!({"status": "error", "error": "aborted", "metadata": {"interrupted": true}});
    agent.say("one", "assistant", tool("write", json!({"filePath": "d.rs"}), aborted));
    assert_eq!(
        home.rows(&["files", "one", "--failed"], "resolved_path outcome"),
        ["/app/a.rs ok", "/app/b.rs unknown", "/app/c.rs failed", "/app/d.rs unknown"]
    );
}

#[test]
fn kilo_has_the_same_tables() {
    let home = Home::new();
    drop(with_two_sessions(&home));
    home.write(".local/share/kilo/kilo.db", fs::read(database_in(&home)).unwrap());
    assert_eq!(home.rows(&["search", "zebra", "--agent", "kilo"], "session_key"), ["kilo/one"]);
    assert_eq!(home.json(&["resume", "kilo/one"])["argv"], json!(["kilo", "--session", "one"]));
}

#[test]
fn a_task_that_kilo_imported_counts_once() {
    let home = Home::new();
    let mut agent = OpenCode::start(&home);
    agent.session("ses_migrated_1", None, "a zebra");
    agent.run(
        "ALTER TABLE session ADD slug DEFAULT 'task';
        UPDATE message SET id = 'msg_migrated_1'; UPDATE part SET message_id = 'msg_migrated_1'",
    );
    agent.say("ses_migrated_1", "user", text("a quagga"));
    drop(agent);
    home.write(".local/share/kilo/kilo.db", fs::read(database_in(&home)).unwrap());
    let task = home.write(
        &format!(
            "{USER}/globalStorage/kilocode.kilo-code/tasks/task/api_conversation_history.json"
        ),
        json!([{"role": "user", "ts": MARCH, "content": [text("<task>a zebra</task>")]}])
            .to_string(),
    );
    let found = |word| home.ids(&["search", word, "--agent", "kilo", "--in", "prompt"]);
    assert_eq!([found("zebra"), found("quagga")], [["task"], ["ses_migrated_1"]]);
    fs::remove_file(task).unwrap();
    assert_eq!(found("zebra"), ["ses_migrated_1"]);
}

#[test]
fn version_2_takes_the_place_of_the_rows_that_it_copied() {
    let home = Home::new();
    let agent = with_two_sessions(&home);
    home.json(&["build"]);
    agent.run(VERSION_2);
    let state = json!({"status": "completed", "input": {"path": "a.rs", "content": "x"}, "content": [text("a lemur")]});
    let messages = [
        ("user", json!({"text": "a zebra"})),
        (
            "assistant",
            json!({"content": [{"type": "tool", "id": "c", "name": "write", "state": state}]}),
        ),
    ];
    for (id, origin, created) in [("one", None, MARCH), ("fork", Some("one"), MARCH + 9000)] {
        let sql = "INSERT INTO session_v2 VALUES (?1, NULL, ?2, '/app', NULL, ?3, ?3)";
        agent.database.execute(sql, params![id, origin, created]).unwrap();
        for (seq, (kind, mut data)) in (0..).zip(messages.clone()) {
            data["time"] = json!({"created": MARCH + seq});
            let sql = "INSERT INTO session_message VALUES (?1 || ?3, ?1, ?2, ?3, 0, ?4)";
            agent.database.execute(sql, params![id, kind, seq, data.to_string()]).unwrap();
        }
    }
    for (word, id) in [("zebra", "one"), ("lemur", "one"), ("penguin", "two")] {
        assert_eq!(home.ids(&["search", word]), [id]);
    }
    assert_eq!(home.ids(&["by-file", "a.rs"]), ["one"]);
}

#[test]
fn a_grown_index_a_fresh_one_and_a_scan_agree_beside_a_writer() {
    let queries = [&["list"][..], &["search", "zebra"], &["log", "cache.rs"]];
    for seed in seeds(2) {
        let (home, mut rng) = (Home::new(), Rng::with_seed(seed));
        let mut agent = with_two_sessions(&home);
        let mut sessions = vec!["one".to_owned(), "two".to_owned()];
        let mut parts = vec![agent.say("one", "assistant", edit("a", "b", "running"))];
        for step in 0..16 {
            let session = rng.choice(&sessions).unwrap().clone();
            let part = match rng.choice(["zebra", "quagga", "running", "completed"]).unwrap() {
                word @ ("zebra" | "quagga") => text(word),
                status => edit("old", &format!("zebra {step}"), status),
            };
            match rng.u8(..8) {
                0 => {
                    sessions.push(format!("s{step}"));
                    agent.session(&format!("s{step}"), None, "another zebra");
                }
                1 => agent.delete(&session),
                2 => agent
                    .run(&format!("DELETE FROM part WHERE id = '{}'", rng.choice(&parts).unwrap())),
                3 => agent.run("PRAGMA wal_checkpoint(TRUNCATE)"),
                4 | 5 => agent.update(rng.choice(&parts).unwrap(), part),
                _ => parts.push(agent.say(&session, "assistant", part)),
            }
            let fresh = home.text_path(&format!("fresh/{step}"));
            home.json(&["build", "--index", &fresh]);
            for query in queries {
                let answer = |flags: &[&str]| home.json(&[query, flags].concat())["results"].take();
                let grown = answer(&[]);
                assert_eq!(grown, answer(&["--no-index"]), "seed {seed}, step {step}");
                assert_eq!(grown, answer(&["--index", &fresh]), "seed {seed}, step {step}");
            }
            if rng.bool() {
                home.json(&["build"]);
            }
        }
    }
}

#[test]
fn only_the_session_that_changed_is_read_again() {
    let home = Home::new();
    let mut agent = with_two_sessions(&home);
    agent.run("CREATE TABLE event_sequence (aggregate_id, seq); INSERT INTO event_sequence VALUES ('one', 1)");
    // Until a database has been still for a while, its times are not trusted.
    thread::sleep(Duration::from_millis(2100));
    assert_eq!(home.json(&["build"])["files_read"], 2);
    assert_eq!(home.json(&["build"])["files_read"], 0);
    agent.run("BEGIN");
    agent.say("one", "assistant", text("a quagga"));
    agent.run("UPDATE event_sequence SET seq = 2; COMMIT; BEGIN IMMEDIATE");
    agent.say("two", "assistant", text("a quagga that is not committed"));
    let built = home.json(&["build"]);
    assert_eq!(built["files_read"], 1);
    assert!(built["bytes_read"].as_u64() < Some(300), "only the new message is parsed: {built}");
    assert_eq!(home.ids(&["search", "quagga"]), ["one"]);
}

#[test]
fn a_query_stores_the_stamp_of_a_large_database_that_has_come_to_rest() {
    let home = Home::new();
    let mut agent = OpenCode::start(&home);
    (0..600).for_each(|nth| agent.session(&nth.to_string(), None, "a zebra"));
    drop(agent);
    home.json(&["build"]);
    let is_stored_after = |seconds| {
        let database = fs::File::options().write(true).open(database_in(&home)).unwrap();
        database.set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
        thread::sleep(Duration::from_millis(50));
        let before = fs::read(home.index_file()).unwrap();
        home.json(&["list"]);
        fs::read(home.index_file()).unwrap() != before
    };
    assert_eq!([10, 600].map(is_stored_after), [false, true]);
}

#[test]
fn a_closed_database_is_left_exactly_as_it_was() {
    let home = Home::new();
    drop(with_two_sessions(&home));
    let odd = home.path("100% #1").join("history.sqlite");
    fs::create_dir(odd.parent().unwrap()).unwrap();
    fs::rename(database_in(&home), &odd).unwrap();
    let before = fs::read(&odd).unwrap();
    let ran = home.command(&["list", "--json"]).env("OPENCODE_DB", &odd).output().unwrap();
    assert_eq!(rows(&Ran::from(ran).json(), "session_id"), ["two", "one"]);
    assert_eq!(files_in(odd.parent().unwrap()), [odd.as_path()]);
    assert_eq!(fs::read(&odd).unwrap(), before);
}

#[test]
fn the_archive_outlives_a_session_but_cannot_put_it_back() {
    let home = Home::new();
    let mut agent = with_two_sessions(&home);
    let call = agent.say("one", "assistant", edit("a", "b", "running"));
    let copied = || home.json(&["archive"])["copied"].take();
    let only_copies = || home.rows(&["archive", "list"], "session_id only_copy");
    assert_eq!([copied(), copied()], [2, 0]);
    agent.update(&call, edit("a", "b", "completed"));
    assert_eq!(copied(), 1);
    assert_eq!(only_copies(), ["one false", "two false"]);
    assert_eq!(home.json(&["archive", "restore", "one"])["problems"], json!([]));

    agent.delete("one");
    home.json(&["compact"]);
    assert_eq!(only_copies(), ["one true", "two false"]);
    let refused = home.run(&["archive", "restore", "one"]);
    assert!(refused.status == 2 && refused.stderr.contains("database"), "{refused:?}");

    drop(agent);
    fs::remove_dir_all(home.path(FOLDER)).unwrap();
    assert_eq!(only_copies(), ["one true", "two true"]);
    assert_eq!(home.ids(&["log", "cache.rs"]), ["one"]);
    home.run(&["archive", "restore", "--all"]);
    assert!(!home.path(FOLDER).exists());
}

#[test]
fn forgetting_or_excluding_one_session_leaves_the_others() {
    let home = Home::new();
    let mut agent = with_two_sessions(&home);
    agent.session("kid", Some("one"), "an okapi");
    agent.session("client", None, "a lemur");
    agent.run("UPDATE session SET directory = '/client' WHERE id = 'client'");
    home.write("state/config.toml", "excludes = ['/client']");
    home.json(&["archive"]);
    assert_eq!(home.json(&["forget", "one"])["session_ids"], json!(["one", "kid"]));
    agent.say("one", "assistant", text("another zebra"));
    home.json(&["archive"]);
    assert_eq!(home.ids(&["list", "--children", "list"]), ["two"]);
    let stored = ["penguin", "zebra", "okapi", "lemur"].map(|word| home.stores(word));
    assert_eq!(stored, [true, false, false, false]);
}

#[test]
fn an_unreadable_database_is_a_problem_and_loses_nothing() {
    let home = Home::new();
    home.save(&Claude::new("bystander").prompt("a zebra"));
    drop(with_two_sessions(&home));
    let (path, intact) = (database_in(&home), fs::read(database_in(&home)).unwrap());
    let open = |sql| {
        let database = Connection::open(&path).unwrap();
        database.execute_batch(sql).unwrap();
        Some(database)
    };
    let write = |bytes: &[u8]| fs::write(&path, bytes).map(|()| None).unwrap();
    let faults: [(&str, &dyn Fn() -> Option<Connection>); 6] = [
        ("not a database", &|| write(&[b'x'; 4096])),
        ("malformed", &|| write(&intact[..intact.len() / 2])),
        ("schema", &|| write(b"")),
        ("schema", &|| open("ALTER TABLE session RENAME TO thread")),
        ("schema", &|| open("ALTER TABLE session DROP COLUMN title")),
        ("locked", &|| open("PRAGMA locking_mode = EXCLUSIVE; DELETE FROM part")),
    ];
    assert_eq!(home.json(&["build"])["files_read"], 3);
    for (reason, cause) in faults {
        let holder = cause();
        let found = home.json(&["search", "zebra"]);
        assert_eq!(rows(&found, "session_id"), ["bystander"], "{reason}");
        assert_eq!(found["coverage"]["complete"], false, "{reason}");
        let status = home.run(&["status"]).stdout;
        assert!(status.contains("opencode.db") && status.contains(reason), "{reason}: {status}");
        home.json(&["compact"]);
        drop(holder);
        write(&intact);
        assert_eq!(home.json(&["build"])["files_read"], 0, "{reason}");
        assert_eq!(home.ids(&["search", "penguin"]), ["two"], "{reason}");
    }
}
