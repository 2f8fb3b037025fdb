//! Whatever befalls the transcripts and sidx, every archived event is found until its own session is
//! forgotten, and is then nowhere among sidx's files.

use std::{collections::BTreeSet, fs, path::PathBuf, process::Stdio, time::Duration};

use proptest::prelude::*;
use serde_json::json;
use sidx_query::{Search, Syntax};

use crate::fixture::{CLAUDE, Claude, Home, append, check_cases, files_in};

/// Two parents, whose sub-agents have the same id.
const SESSIONS: [(&str, Option<&str>); 4] =
    [("a", None), ("b", None), ("kid", Some("a")), ("kid", Some("b"))];

#[derive(Clone, Copy, Debug)]
enum Step {
    Say(usize),
    /// Adds a result whose text is in a side file, under one of two names.
    Spill(usize, bool),
    Rewrite(usize),
    /// Cuts the transcript to this many 256ths.
    Truncate(usize, u8),
    Delete(usize),
    Archive(Fault),
    Build,
    Restore(usize),
    Forget(usize, Fault),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    KilledAfter(Duration),
    /// No file can grow past this many blocks.
    DiskFull(u8),
}

fn step() -> impl Strategy<Value = Step> {
    let session = || 0..SESSIONS.len();
    let fault = || {
        prop_oneof![
            2 => Just(Fault::None),
            1 => (0..90_u64).prop_map(|millis| Fault::KilledAfter(Duration::from_millis(millis))),
            1 => (0..3_u8).prop_map(Fault::DiskFull),
        ]
    };
    prop_oneof![
        8 => session().prop_map(Step::Say),
        3 => (0..2_usize, any::<bool>()).prop_map(|(session, name)| Step::Spill(session, name)),
        4 => session().prop_map(Step::Rewrite),
        2 => (session(), any::<u8>()).prop_map(|(session, share)| Step::Truncate(session, share)),
        2 => session().prop_map(Step::Delete),
        8 => fault().prop_map(Step::Archive),
        1 => Just(Step::Build),
        2 => session().prop_map(Step::Restore),
        1 => (session(), fault()).prop_map(|(session, fault)| Step::Forget(session, fault)),
    ]
}

struct World {
    home: Home,
    n_words: i64,
    /// The words that were found when an `archive` succeeded.
    archived: BTreeSet<String>,
    forgotten: BTreeSet<usize>,
}

fn key(session: usize) -> String {
    let (id, parent) = SESSIONS[session];
    ["claude"].into_iter().chain(parent).chain([id]).collect::<Vec<_>>().join("/")
}

impl World {
    /// A transcript with no records yet, a word that is new, and the transcript's path.
    fn next(&mut self, session: usize) -> (Claude, String, PathBuf) {
        self.n_words += 1;
        let (id, parent) = SESSIONS[session];
        let mut transcript = parent
            .map_or_else(|| Claude::new(id), |parent| Claude::child(id, parent))
            .on_day(self.n_words);
        let path = self.home.path(CLAUDE).join(transcript.file_name());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Records get their uuids from this.
        transcript.id = format!("u{}", self.n_words);
        (transcript, format!("word{session}x{}z", self.n_words), path)
    }

    /// Whether the command succeeded.
    fn run(&self, args: &[&str], fault: Fault) -> bool {
        let mut command = match fault {
            Fault::DiskFull(blocks) if cfg!(unix) => self.home.cramped(blocks.into()),
            _ => self.home.command(&[]),
        };
        let mut child =
            command.args(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        if let Fault::KilledAfter(delay) = fault {
            std::thread::sleep(delay);
            child.kill().unwrap();
        }
        child.wait().unwrap().success()
    }

    fn found(&self) -> BTreeSet<String> {
        let mut search = Search::new(r"word\dx\d+z").syntax(Syntax::Regex).limit(0);
        search.hits = true;
        let hits = self.home.index().search(&search).unwrap().results.into_iter();
        hits.map(|hit| hit.snippet[hit.matches[0].clone()].to_owned()).collect()
    }

    fn apply(&mut self, step: Step) {
        match step {
            Step::Say(session) => {
                let (transcript, word, path) = self.next(session);
                append(&path, format!("\n{}", transcript.prompt(&word).text()));
            }
            Step::Spill(session, name) => {
                let (transcript, word, path) = self.next(session);
                let side = self.home.write(
                    &format!("{CLAUDE}/{}/tool-results/{name}.txt", SESSIONS[session].0),
                    word,
                );
                let notice = format!("<persisted-output>\nsaved to: {}", side.display());
                append(
                    &path,
                    format!("\n{}", transcript.tool_with("Bash", json!({}), &notice, false).text()),
                );
            }
            Step::Rewrite(session) => {
                let (transcript, word, path) = self.next(session);
                fs::write(path, transcript.prompt(&word).text()).unwrap();
            }
            Step::Truncate(session, share) => {
                let path = self.next(session).2;
                let bytes = fs::read(&path).unwrap_or_default();
                fs::write(path, &bytes[..bytes.len() * usize::from(share) / 256]).unwrap();
            }
            Step::Delete(session) => drop(fs::remove_file(self.next(session).2)),
            Step::Archive(fault) => {
                // A file that is left with no whole record is reported, and the rest is archived.
                if self.run(&["archive"], fault) || fault == Fault::None {
                    self.archived = self.found();
                }
            }
            Step::Build => drop(self.run(&["build"], Fault::None)),
            Step::Restore(session) => {
                if self.run(&["archive", "restore", &key(session)], Fault::None) {
                    let files = files_in(&self.home.path(CLAUDE));
                    let live: String =
                        files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
                    let own = self
                        .archived
                        .iter()
                        .filter(|word| word.starts_with(&format!("word{session}")));
                    own.for_each(|word| assert!(live.contains(word), "{word} was not restored"));
                }
            }
            Step::Forget(session, fault) => {
                if self.run(&["forget", &key(session)], fault)
                    || self.run(&["forget", &key(session)], Fault::None)
                {
                    self.forgotten.extend([session, session | 2]);
                }
            }
        }
    }

    fn check(&mut self) {
        let found = self.found();
        for session in &self.forgotten {
            let lead = format!("word{session}x");
            self.archived.retain(|word| !word.starts_with(&lead));
            assert!(
                !found.iter().any(|word| word.starts_with(&lead)) && !self.home.stores(&lead),
                "{lead} is left"
            );
        }
        assert_eq!(
            self.archived.difference(&found).collect::<Vec<_>>(),
            [""; 0],
            "these were lost"
        );
    }
}

#[test]
fn no_archived_event_is_lost_and_no_forgotten_one_is_left() {
    check_cases(6, prop::collection::vec(step(), 1..60), |steps| {
        let (archived, forgotten) = Default::default();
        let mut world = World { home: Home::new(), n_words: 0, archived, forgotten };
        for step in steps {
            world.apply(step);
            world.check();
        }
        fs::remove_dir_all(world.home.path(CLAUDE)).unwrap();
        world.check();
    });
}
