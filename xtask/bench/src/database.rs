//! What a large, live database of OpenCode's costs a build and a query.

use std::{fs, io::Write, thread, time::Duration};

use anyhow::{Result, ensure};
use fastrand::Rng;
use rusqlite::{Connection, params};
use serde_json::{Value, json};
use wait4::Wait4;

use crate::{
    generate::{START_MILLIS, code, prose, spell},
    home::Home,
    timing::{self, Times, header, rounded, row},
};

const SCHEMA: &str = "
    CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, time_updated, data);
    CREATE TABLE event_sequence (aggregate_id TEXT PRIMARY KEY, seq);
    CREATE TABLE event (aggregate_id, data);
    CREATE INDEX message_session ON message (session_id, time_created, id);
    CREATE INDEX part_message ON part (message_id, id);
    CREATE INDEX part_session ON part (session_id);";

/// Longer than sidx distrusts the times of a database that has just changed.
const SETTLING: Duration = Duration::from_millis(2100);
const N_RUNS: usize = 21;

struct OpenCode {
    database: Connection,
    now: i64,
}

impl OpenCode {
    /// Adds a message of one part, and returns about how many bytes that took.
    fn say(&mut self, session: &str, role: &str, part: &Value) -> Result<usize> {
        self.now += 1000;
        let (id, now, part) = (format!("msg_{}", self.now), self.now, part.to_string());
        let message = json!({"role": role, "time": {"created": now}}).to_string();
        let run = |sql, values: &[&dyn rusqlite::ToSql]| self.database.execute(sql, values);
        run("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", params![id, session, now, message])?;
        run("INSERT INTO part VALUES (?1, ?1, ?2, ?3, ?4)", params![id, session, now, part])?;
        run("INSERT INTO event VALUES (?1, ?2)", params![session, part])?;
        run("UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ?1", params![session])?;
        Ok(2 * part.len() + 1000)
    }

    fn add_session(&mut self, nth: usize, bytes: usize, files: &[String]) -> Result<()> {
        let (id, rng) = (format!("ses_{nth:08}"), &mut Rng::with_seed(nth as u64));
        let folder = format!("/home/dev/{}", spell(1000 + nth as u64 % 40));
        let session = params![id, folder, prose(rng, 5), self.now];
        self.database.execute("INSERT INTO session VALUES (?1, NULL, ?2, ?3, ?4, ?4)", session)?;
        self.database.execute("INSERT INTO event_sequence VALUES (?1, 0)", [&id])?;
        let mut written =
            self.say(&id, "user", &json!({"type": "text", "text": prose(rng, 30)}))?;
        while written < bytes {
            let file = rng.usize(..files.len());
            let (input, text) = (json!({"filePath": format!("src/{file}.rs")}), &files[file]);
            let state = json!({"status": "completed", "input": input, "output": text, "metadata": {"preview": text}});
            let call = json!({"type": "tool", "tool": "read", "callID": self.now.to_string(), "state": state});
            written += self.say(&id, "assistant", &call)?;
            written +=
                self.say(&id, "assistant", &json!({"type": "text", "text": prose(rng, 20)}))?;
        }
        Ok(())
    }
}

pub(crate) fn run(home: &Home, n_sessions: usize, bytes: usize) -> Result<()> {
    let search = |flags: &[&str]| {
        timing::once(|| timing::finish(&mut home.sidx(&[&["search", "quagga"], flags].concat())))
    };
    let repeated = |flags| (0..N_RUNS).map(|_| search(flags)).collect::<Result<Times>>();
    // A word that is nowhere would time the search for another spelling instead.
    let message = json!({"role": "user", "content": "a quagga"});
    let record = json!({"type": "user", "sessionId": "rare", "message": message});
    writeln!(
        crate::home::create(&home.path().join(".claude/projects/rare/rare.jsonl"))?,
        "{record}"
    )?;
    timing::finish(&mut home.sidx(&["build"]))?;
    let without = repeated(&[])?;

    let path = home.path().join(".local/share/opencode/opencode.db");
    crate::home::create(&path)?;
    let mut agent = OpenCode { database: Connection::open(&path)?, now: START_MILLIS };
    agent.database.execute_batch(&format!("PRAGMA journal_mode = OFF; {SCHEMA} BEGIN"))?;
    let files: Vec<_> = (0..4000).map(|file| code(file, 0..50 + file % 400)).collect();
    (0..n_sessions).try_for_each(|nth| agent.add_session(nth, bytes / n_sessions, &files))?;
    agent
        .database
        .execute_batch("COMMIT; PRAGMA journal_mode = WAL; SELECT count(*) FROM session")?;
    drop(files);
    thread::sleep(SETTLING);

    let mut peak = 0;
    let build = timing::once(|| {
        let ended = home.sidx(&["build"]).spawn()?.wait4()?;
        ensure!(ended.status.success(), "the build failed");
        peak = ended.rusage.maxrss;
        Ok(())
    })?;
    let (unchanged, unchecked) = (repeated(&[])?, repeated(&["--no-refresh"])?);
    // What a query reads of a busy database is not stored at once, so the next reads it again.
    let mut after_messages = |stride: usize| {
        let after_message = |nth| {
            let session = format!("ses_{:08}", nth * stride);
            agent.say(&session, "user", &json!({"type": "text", "text": "a quagga"}))?;
            search(&[])
        };
        (0..N_RUNS).map(after_message).collect::<Result<Times>>()
    };
    let (in_one, in_many) = (after_messages(0)?, after_messages(n_sessions / N_RUNS)?);

    let gigabytes = fs::metadata(&path)?.len() as f64 / 1e9;
    println!(
        "A database of {gigabytes:.1} GB and {n_sessions} sessions builds in {} ms and {} MB.",
        rounded(build),
        peak / 1_000_000
    );
    header(&["A rare word", "ms, median / worst", "times the first"]);
    let rows = [
        ("without the database", &without),
        ("with it, and no check for changes", &unchecked),
        ("with nothing new", &unchanged),
        ("after each new message of one session", &in_one),
        ("after each new message, every time in another session", &in_many),
    ];
    for (name, times) in rows {
        row(name, [times.to_string(), format!("{:.2}", times.median() / without.median())]);
    }
    Ok(())
}
