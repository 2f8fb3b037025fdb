//! A scratch home, and builders for the transcripts that go in it.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use proptest::{
    strategy::Strategy,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Value, json};
use sidx_query::{Index, IndexBuilder, Timestamp};

pub(crate) const SIDX: &str = env!("CARGO_BIN_EXE_sidx");
pub(crate) const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples");
/// The start of March 2026, in milliseconds.
pub(crate) const MARCH: i64 = 1_772_323_200_000;
pub(crate) const CLAUDE: &str = ".claude/projects/app";

/// The seeds of a generated test that usually has this many rounds.
pub(crate) fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("SIDX_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

/// Checks this many seeded cases of `strategy`, and shrinks one that fails.
pub(crate) fn check_cases<S: Strategy>(usual: u64, strategy: S, check: impl Fn(S::Value)) {
    let config = Config {
        cases: seeds(usual).end as u32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        // The default is four for each case, and there are few cases.
        max_shrink_iters: 10_000,
        max_shrink_time: 60_000,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&strategy, |case| {
        check(case);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

pub(crate) struct Home {
    root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Home {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        // macOS's temporary folder lies behind a link.
        let root = if cfg!(unix) {
            folder.path().canonicalize().unwrap()
        } else {
            folder.path().to_owned()
        };
        fs::create_dir_all(root.join(CLAUDE)).unwrap();
        Self { root, _folder: folder }
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative).components().collect()
    }

    pub(crate) fn text_path(&self, relative: &str) -> String {
        self.path(relative).to_str().unwrap().to_owned()
    }

    pub(crate) fn index_file(&self) -> PathBuf {
        self.path("state/index/index-v2.redb")
    }

    pub(crate) fn write(&self, relative: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub(crate) fn save(&self, session: &Claude) -> PathBuf {
        self.write(&format!("{CLAUDE}/{}", session.file_name()), session.text())
    }

    /// Builds the index once the files are old enough for it to vouch for them. One that was
    /// written in the same tick of the clock is scanned again by the next query.
    pub(crate) fn build_settled(&self) {
        std::thread::sleep(std::time::Duration::from_millis(30));
        self.json(&["build"]);
    }

    /// Whether any file that sidx keeps holds `text`, once it is decompressed if it is a copy.
    pub(crate) fn stores(&self, text: &str) -> bool {
        files_in(&self.path("state")).iter().any(|file| {
            let bytes = fs::read(file).unwrap();
            let mut plain = Vec::new();
            let _ = zstd::stream::copy_decode(&*bytes, &mut plain);
            [bytes, plain].iter().any(|bytes| String::from_utf8_lossy(bytes).contains(text))
        })
    }

    pub(crate) fn variables(&self) -> Vec<(&'static str, String)> {
        let places = [
            ("HOME", ""),
            ("USERPROFILE", ""),
            ("SIDX_INDEX", "state/index"),
            ("SIDX_DATA", "state/data"),
            ("SIDX_CONFIG", "state/config.toml"),
        ];
        let system = ["SystemRoot", "PATH"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var(name).ok()?)));
        places
            .into_iter()
            .map(|(name, place)| (name, self.text_path(place)))
            .chain(system)
            .chain([("TZ", "UTC".to_owned())])
            .collect()
    }

    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables()).current_dir(&self.root);
        command
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(SIDX);
        command.args(args);
        command
    }

    /// sidx, with few file handles and unable to grow a file past `blocks`. It needs a POSIX shell.
    pub(crate) fn cramped(&self, blocks: u64) -> Command {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; ulimit -n 256; exec \"$0\" \"$@\"");
        let mut command = self.program("sh");
        command.args(["-c", &script, SIDX]);
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    pub(crate) fn json(&self, args: &[&str]) -> Value {
        self.json_in("", args)
    }

    pub(crate) fn json_in(&self, folder: &str, args: &[&str]) -> Value {
        Ran::from(
            self.command(&["--json"]).args(args).current_dir(self.path(folder)).output().unwrap(),
        )
        .json()
    }

    /// These fields of each result, joined by spaces.
    pub(crate) fn rows(&self, args: &[&str], fields: &str) -> Vec<String> {
        rows(&self.json(args), fields)
    }

    pub(crate) fn ids(&self, args: &[&str]) -> Vec<String> {
        self.rows(args, "session_id")
    }

    /// Each line that a server answers to `input`.
    pub(crate) fn converse(&self, args: &[&str], input: String) -> Vec<Value> {
        let mut child =
            self.command(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let writer = std::thread::spawn(move || stdin.write_all(input.as_bytes()).unwrap());
        let ran = Ran::from(child.wait_with_output().unwrap());
        writer.join().unwrap();
        assert_eq!(ran.status, 0);
        ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Reads the Claude Code folder, and shares its files with the binary.
    pub(crate) fn builder(&self) -> IndexBuilder {
        Index::builder().root(self.path(".claude/projects")).state_dir(self.path("state"))
    }

    pub(crate) fn index(&self) -> Index {
        self.builder().open().unwrap()
    }
}

pub(crate) fn rows(page: &Value, fields: &str) -> Vec<String> {
    let field = |result: &Value, name| {
        result[name]
            .as_str()
            .map_or_else(|| result[name].to_string(), |text| text.replace('\\', "/"))
    };
    let row =
        |result| fields.split(' ').map(|name| field(result, name)).collect::<Vec<_>>().join(" ");
    page["results"].as_array().unwrap().iter().map(row).collect()
}

pub(crate) fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::File::options()
        .append(true)
        .create(true)
        .open(path)
        .unwrap()
        .write_all(bytes.as_ref())
        .unwrap();
}

pub(crate) fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// Every file under a folder.
pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Ran {
    pub(crate) fn json(&self) -> Value {
        assert!(matches!(self.status, 0 | 1) && !self.stderr.contains("panicked"), "{self:?}");
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// A Claude Code transcript. Each record is a minute after the one before.
#[derive(Clone)]
pub(crate) struct Claude {
    pub(crate) id: String,
    pub(crate) records: Vec<Value>,
    /// What every record has.
    pub(crate) envelope: Value,
    millis: i64,
}

impl Claude {
    pub(crate) fn new(id: &str) -> Self {
        let envelope = json!({"sessionId": id, "cwd": "/app", "gitBranch": "main"});
        Self { id: id.to_owned(), records: Vec::new(), envelope, millis: 0 }.on_day(1)
    }

    pub(crate) fn child(id: &str, parent: &str) -> Self {
        Self::new(id).with("sessionId", parent).with("agentId", id).with("isSidechain", true)
    }

    /// A copy under a new id, as `--fork-session` makes.
    pub(crate) fn fork(&self, id: &str) -> Self {
        let mut fork = Self { id: id.to_owned(), ..self.clone() }.with("sessionId", id);
        fork.records.iter_mut().for_each(|record| record["sessionId"] = id.into());
        fork
    }

    /// Goes on from that day of March 2026.
    pub(crate) fn on_day(self, day: i64) -> Self {
        Self { millis: 1_772_323_200_000 + (day - 1) * 86_400_000, ..self }
    }

    /// The time of the last record, in milliseconds.
    pub(crate) fn now(&self) -> i64 {
        self.millis
    }

    pub(crate) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.envelope[key] = value.into();
        self
    }

    pub(crate) fn raw(mut self, record: Value) -> Self {
        self.records.push(record);
        self
    }

    pub(crate) fn message(mut self, role: &str, content: Value) -> Self {
        self.millis += 60_000;
        let mut record = self.envelope.clone();
        record["type"] = role.into();
        record["uuid"] = format!("{}-{}", self.id, self.records.len()).into();
        record["timestamp"] = json!(Timestamp::from_millis(self.millis));
        record["message"] = json!({"role": role, "content": content});
        self.raw(record)
    }

    /// Sets a field of the last record.
    pub(crate) fn marked(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.records.last_mut().unwrap()[key] = value.into();
        self
    }

    pub(crate) fn prompt(self, text: &str) -> Self {
        self.message("user", text.into())
    }

    pub(crate) fn reply(self, text: &str) -> Self {
        self.message("assistant", json!([{"type": "text", "text": text}]))
    }

    pub(crate) fn call(self, id: &str, name: &str, input: Value) -> Self {
        self.message(
            "assistant",
            json!([{"type": "tool_use", "id": id, "name": name, "input": input}]),
        )
    }

    pub(crate) fn result(self, id: &str, text: &str, is_error: bool) -> Self {
        self.message("user", json!([{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error}]))
    }

    pub(crate) fn tool_with(self, name: &str, input: Value, output: &str, is_error: bool) -> Self {
        let id = format!("{}-call-{}", self.id, self.records.len());
        self.call(&id, name, input).result(&id, output, is_error)
    }

    pub(crate) fn tool(self, name: &str, input: Value) -> Self {
        self.tool_with(name, input, "", false)
    }

    pub(crate) fn read(self, path: &str) -> Self {
        self.tool("Read", json!({"file_path": path}))
    }

    pub(crate) fn edit(self, path: &str, old: &str, new: &str) -> Self {
        self.tool("Edit", json!({"file_path": path, "old_string": old, "new_string": new}))
    }

    pub(crate) fn write(self, path: &str, content: &str) -> Self {
        self.tool("Write", json!({"file_path": path, "content": content}))
    }

    pub(crate) fn bash(self, command: &str, output: &str) -> Self {
        self.tool_with("Bash", json!({"command": command}), output, false)
    }

    pub(crate) fn file_name(&self) -> String {
        match self.envelope["sessionId"].as_str().filter(|_| self.envelope["isSidechain"] == true) {
            Some(parent) => format!("{parent}/subagents/agent-{}.jsonl", self.id),
            None => format!("{}.jsonl", self.id),
        }
    }

    pub(crate) fn text(&self) -> String {
        lines(&self.records)
    }
}

/// A Codex rollout, from its header and then each record's type and payload.
pub(crate) fn codex(meta: Value, records: &[(&str, Value)]) -> String {
    let all = [("session_meta", &meta)]
        .into_iter()
        .chain(records.iter().map(|(kind, payload)| (*kind, payload)));
    let line = |(n, (kind, payload))| json!({"timestamp": format!("2026-03-01T10:00:{n:02}Z"), "ordinal": n, "type": kind, "payload": payload});
    lines(&all.enumerate().map(line).collect::<Vec<_>>())
}
