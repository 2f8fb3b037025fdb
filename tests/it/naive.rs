//! Sessions whose every entry is noted as it is written, and a scan of those notes that shares no
//! code with sidx.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, iter,
    path::PathBuf,
};

use fastrand::Rng;
use regex::RegexBuilder;
use serde_json::json;
use sidx_query::{FileQuery, Hit, Index, Kind, Operation, Page, Search, Service, Sort, Syntax};

use crate::{
    fixture::{CLAUDE, Claude, Home, append, lines},
    generate::text,
};

const PATHS: &[&str] = &[
    "src/main.rs",
    "src/Main.go",
    "docs/索引.md",
    "a b/[id].tsx",
    "main.rs",
    "src/domain.rs",
    "x",
];

/// Transcripts in a home of their own, and what is known to be in them.
pub(crate) struct World {
    pub(crate) home: Home,
    sessions: BTreeMap<String, Session>,
    /// All that any session has said or done, in the order of writing.
    entries: Vec<Entry>,
}

#[derive(Clone)]
struct Session {
    transcript: Claude,
    /// Indexes into [`World::entries`]. A fork starts with those of its origin.
    entries: Vec<usize>,
}

struct Entry {
    kind: Kind,
    tool: Option<&'static str>,
    text: String,
    /// The path that a successful call touched, and how.
    touch: Option<(String, Operation)>,
}

/// An entry as one session has it.
struct Held<'a> {
    session: &'a str,
    entry: &'a Entry,
    is_copy: bool,
}

impl World {
    pub(crate) fn new() -> Self {
        Self { home: Home::new(), sessions: BTreeMap::new(), entries: Vec::new() }
    }

    /// Appends messages and tool uses to a session, which is started if it is new.
    ///
    /// Credit follows time, so sessions that share history must be given days in rising order.
    pub(crate) fn extend(&mut self, id: &str, day: i64, n_steps: usize, rng: &mut Rng) {
        let Session { mut transcript, mut entries } = self
            .sessions
            .remove(id)
            .unwrap_or_else(|| Session { transcript: Claude::new(id), entries: Vec::new() });
        let (n_records, n_entries) = (transcript.records.len(), self.entries.len());
        transcript =
            (0..n_steps).fold(transcript.on_day(day), |transcript, _| self.step(transcript, rng));
        entries.extend(n_entries..self.entries.len());
        append(&self.path(id), lines(&transcript.records[n_records..]));
        self.sessions.insert(id.to_owned(), Session { transcript, entries });
    }

    fn step(&mut self, transcript: Claude, rng: &mut Rng) -> Claude {
        // A service would not find what looks like a secret.
        let said =
            iter::repeat_with(|| text(rng)).find(|text| sidx_query::mask(text) == *text).unwrap();
        let mut note = |kind, tool, text: &str, touch| {
            self.entries.push(Entry { kind, tool, text: text.to_owned(), touch })
        };
        match rng.u8(..4) {
            0 => {
                note(Kind::Prompt, None, &said, None);
                transcript.prompt(&said)
            }
            1 => {
                note(Kind::Reply, None, &said, None);
                transcript.reply(&said)
            }
            _ => {
                let tools = [("Grep", Operation::Read), ("Delete", Operation::Write)];
                let (tool, operation) = rng.choice(tools).unwrap();
                let (path, fails) = (rng.choice(PATHS).unwrap(), rng.u8(..4) == 0);
                let touch = (!fails).then(|| (format!("/app/{path}"), operation));
                note(Kind::ToolCall, Some(tool), path, touch);
                note(Kind::ToolResult, Some(tool), &said, None);
                transcript.tool_with(tool, json!({"path": path}), &said, fails)
            }
        }
    }

    /// Copies a session under a new id. Until one of the two is extended, nothing tells them apart.
    pub(crate) fn fork(&mut self, origin: &str, id: &str) {
        let mut fork = self.sessions[origin].clone();
        fork.transcript = fork.transcript.fork(id);
        self.home.save(&fork.transcript);
        self.sessions.insert(id.to_owned(), fork);
    }

    pub(crate) fn delete(&mut self, id: &str) {
        self.sessions.remove(id);
        fs::remove_file(self.path(id)).unwrap();
    }

    pub(crate) fn ids(&self) -> Vec<String> {
        self.sessions.keys().cloned().collect()
    }

    fn path(&self, id: &str) -> PathBuf {
        self.home.path(CLAUDE).join(format!("{id}.jsonl"))
    }

    /// The entries of the sessions that count. Of those that share an entry, the one that went on
    /// first after they parted, or not at all, has the original.
    fn held(&self, counts: impl Fn(&str) -> bool) -> Vec<Held<'_>> {
        let mut sessions: Vec<_> = self.sessions.iter().filter(|(id, _)| counts(id)).collect();
        sessions.sort_by_key(|(_, session)| &session.entries);
        let mut seen = BTreeSet::new();
        let all =
            sessions.into_iter().flat_map(|(id, session)| iter::repeat(id).zip(&session.entries));
        all.map(|(session, &at)| Held {
            session,
            entry: &self.entries[at],
            is_copy: !seen.insert(at),
        })
        .collect()
    }

    fn sessions_touching(&self, text: &str, operation: Option<Operation>) -> BTreeSet<&str> {
        let fits = |(path, how): &(String, _)| {
            path.to_lowercase().contains(&text.to_lowercase())
                && operation.is_none_or(|wanted| wanted == *how)
        };
        let originals = self.held(|_| true).into_iter().filter(|held| !held.is_copy);
        originals
            .filter(|held| held.entry.touch.as_ref().is_some_and(fits))
            .map(|held| held.session)
            .collect()
    }

    /// The session of each result, sorted.
    fn scan(&self, search: &Search) -> Vec<&str> {
        let regex = (search.syntax == Syntax::Regex).then(|| {
            let pattern = if search.whole_words {
                format!(r"\b{{start-half}}(?:{})\b{{end-half}}", search.query)
            } else {
                search.query.clone()
            };
            RegexBuilder::new(&pattern)
                .case_insensitive(!search.case_sensitive)
                .multi_line(true)
                .build()
                .unwrap()
        });
        let fold =
            |text: &str| if search.case_sensitive { text.to_owned() } else { text.to_lowercase() };
        let query = fold(&search.query);
        let words: Vec<_> = if search.syntax == Syntax::Words {
            query.split_whitespace().collect()
        } else {
            vec![&*query]
        };
        let has = |entry: &Entry, word: &str| match &regex {
            Some(regex) => regex.is_match(&entry.text),
            None => {
                let text = fold(&entry.text);
                let is_gap = |at: usize| {
                    let in_word = |c: Option<char>| {
                        c.is_some_and(|c| c == '_' || (c.is_alphanumeric() && c < '\u{2E80}'))
                    };
                    !(search.whole_words
                        && in_word(text[..at].chars().next_back())
                        && in_word(text[at..].chars().next()))
                };
                text.char_indices().any(|(at, _)| {
                    text[at..].starts_with(word) && is_gap(at) && is_gap(at + word.len())
                })
            }
        };
        let touching = search.file.as_ref().map(|file| self.sessions_touching(file, None));
        let mut searched =
            self.held(|id| touching.as_ref().is_none_or(|touching| touching.contains(id)));
        searched.retain(|Held { entry, .. }| {
            (search.kinds.is_empty() || search.kinds.contains(&entry.kind))
                && search.tool.as_ref().is_none_or(|tool| entry.tool == Some(tool))
        });
        // Copied history may supply some of the words, but not all.
        let matches = |unit: &&[Held<'_>]| {
            let is_in_unit = |word: &&str| unit.iter().any(|held| has(held.entry, word));
            let has_any = |held: &Held<'_>| words.iter().any(|word| has(held.entry, word));
            unit.iter().any(|held| !held.is_copy && has_any(held))
                && (search.any || words.iter().all(is_in_unit))
        };
        let units = searched.chunk_by(|a, b| !search.hits && a.session == b.session);
        let mut found: Vec<_> = units.filter(matches).map(|unit| unit[0].session).collect();
        found.sort_unstable();
        found
    }

    /// Checks that this many random searches find what the scan does, and that pages agree.
    pub(crate) fn check_search(&self, index: &Index, n_queries: usize, rng: &mut Rng) {
        let searches = iter::repeat_with(|| search(rng, self));
        for search in searches.filter(|search| !search.query.trim().is_empty()).take(n_queries) {
            let all = index.search(&search).unwrap().results;
            let mut found: Vec<_> = all.iter().map(|hit| &*hit.session_id).collect();
            found.sort_unstable();
            assert_eq!(found, self.scan(&search), "{search:?}");

            check_pages(index, &search, &all);
            if search.syntax == Syntax::Words && search.all && search.query.trim().contains(' ') {
                self.check_ranked(index, &search.clone().all(false), &found);
            }
        }
    }

    /// Checks a search that may be ranked against `exact`, the sessions that have all its words.
    fn check_ranked(&self, index: &Index, search: &Search, exact: &[&str]) {
        let results = index.search(search).unwrap().results;
        check_pages(index, search, &results);
        let is_flagged = |id: &&str| results.iter().any(|hit| hit.session_id == *id && hit.exact);
        assert!(exact.iter().all(is_flagged), "{search:?}");
        let phrase = search.query.split_whitespace().collect::<Vec<_>>().join(" ");
        let with_phrase = self.scan(&search.clone().query(phrase).syntax(Syntax::Literal));
        for (nth, hit) in results.iter().enumerate() {
            // Only a fork can have every word, and yet none in its own entries.
            let is_fork = || {
                self.held(|_| true)
                    .iter()
                    .any(|held| held.is_copy && held.session == hit.session_id)
            };
            assert!(!hit.exact || exact.contains(&&*hit.session_id) || is_fork(), "{search:?}");
            assert!(!hit.exact || hit.missing.is_empty(), "{search:?}");
            if search.sort == Sort::Relevance
                && !(search.hits || search.whole_words || search.case_sensitive)
                && search.query.split_whitespace().collect::<BTreeSet<_>>().len() > 1
                && search.query.contains(char::is_alphanumeric)
            {
                assert_eq!(
                    with_phrase.contains(&&*hit.session_id),
                    nth < with_phrase.len(),
                    "{search:?}"
                );
            }
        }
        // A service reads the text to be sure of what the postings say, and must come to the same.
        let served =
            Service::new(index).call("search.query", json!(search.clone().limit(100))).unwrap();
        assert_eq!(
            serde_json::from_value::<Page<Hit>>(served).unwrap().results,
            results[..results.len().min(100)],
            "{search:?}"
        );
    }

    /// Checks that this many random `by-file` queries find what the scan does.
    pub(crate) fn check_by_file(&self, index: &Index, n_queries: usize, rng: &mut Rng) {
        for _ in 0..n_queries {
            let path = format!("/app/{}", rng.choice(PATHS).unwrap()).to_uppercase();
            let mut query = FileQuery::new(piece(rng, &path));
            (query.operation, query.folder) = (
                *rng.choice(&[None, Some(Operation::Read), Some(Operation::Write)]).unwrap(),
                Some(self.home.path("")),
            );
            // A space is no path, and a dot is the folder that the user stands in.
            if !matches!(&*query.text, " " | ".") {
                let found = index.by_file(&query).unwrap().page.results;
                let found: BTreeSet<_> = found.iter().map(|session| &*session.session_id).collect();
                assert_eq!(
                    found,
                    self.sessions_touching(&query.text, query.operation),
                    "{query:?}"
                );
            }
        }
    }
}

/// Stopping early must not change the order.
fn check_pages(index: &Index, search: &Search, all: &[Hit]) {
    let first = index.search(search.clone().limit(3)).unwrap();
    let second = first
        .next
        .map(|cursor| index.search(search.clone().limit(3).cursor(cursor)).unwrap().results);
    assert_eq!(
        [first.results, second.unwrap_or_default()].concat(),
        all[..all.len().min(6)],
        "{search:?}"
    );
}

/// A stretch of `text` that begins and ends anywhere.
fn piece(rng: &mut Rng, text: &str) -> String {
    let chars: Vec<_> = text.chars().collect();
    let len = *rng.choice(&[1, 1, 2, 2, 3, 5, 9, 20]).unwrap();
    chars.iter().skip(rng.usize(..chars.len())).take(len).collect()
}

fn pattern(rng: &mut Rng, piece: &impl Fn(&mut Rng) -> String, depth: u8) -> String {
    let part = |rng: &mut Rng| match rng.u8(..if depth == 0 { 6 } else { 9 }) {
        0..4 => regex::escape(&piece(rng)),
        4..6 => rng
            .choice([
                r"\s+",
                r"\w*",
                ".",
                r"\b",
                "^",
                "$",
                "[a-f0-9]{3}",
                r"\W",
                "[,.]",
                r"\d+",
                "[Aa]",
            ])
            .unwrap()
            .to_owned(),
        6 => format!("({}|{})", pattern(rng, piece, depth - 1), pattern(rng, piece, depth - 1)),
        _ => format!(
            "(?:{}){}",
            pattern(rng, piece, depth - 1),
            rng.choice(["?", "+", "*", "{2}"]).unwrap()
        ),
    };
    (0..rng.usize(1..4)).map(|_| part(rng)).collect()
}

fn search(rng: &mut Rng, world: &World) -> Search {
    let some_piece = |rng: &mut Rng| {
        let entry = rng.choice(&world.entries).unwrap();
        piece(rng, &entry.text)
    };
    let mut search = match rng.u8(..3) {
        0 => Search::new(some_piece(rng)).syntax(Syntax::Literal),
        1 => Search::new(pattern(rng, &some_piece, 2)).syntax(Syntax::Regex),
        _ => Search::new(
            (0..rng.usize(1..4)).map(|_| some_piece(rng) + " ").collect::<String>()
                + rng.choice(["", "", "e"]).unwrap(),
        ),
    };
    let mut sometimes = || rng.u8(..5) == 0;
    (search.case_sensitive, search.whole_words, search.any, search.hits) =
        (sometimes(), sometimes(), sometimes(), sometimes());
    search.sort = if sometimes() { Sort::Recent } else { Sort::Relevance };
    search.kinds = if sometimes() { vec![Kind::Prompt, Kind::ToolResult] } else { Vec::new() };
    search.tool = sometimes().then(|| "Grep".to_owned());
    search.file = sometimes().then(|| "ain.".to_owned());
    search.all = !search.any;
    search.limit(0)
}
