//! On generated transcripts, `search` and `by-file` give exactly what a naive scan does.

use std::collections::BTreeSet;

use fastrand::Rng;
use regex::RegexBuilder;
use serde_json::json;
use sidx_query::{FileQuery, Kind, Operation, Search, Sort, Syntax};

use crate::fixture::{Claude, Home, seeds};

const WORDS: &[&str] = &[
    "a",
    "I",
    "db",
    "is",
    "not",
    "Defined",
    "race",
    "Condition",
    "auth",
    "authenticate",
    "get_user",
    "HTTP",
    "über",
    "ÜBER",
    "数据库",
    "索引",
    "データ",
    "привет",
    "Привет",
    "=>",
    "->",
    "::",
    "{}",
    "1137",
    "x=1",
    "🦀",
    "don't",
];
const SEPARATORS: &[&str] = &[" ", " ", " ", "\n", "", ", ", "_", ".", "\t"];
const PATHS: &[&str] = &[
    "src/main.rs",
    "src/Main.go",
    "docs/索引.md",
    "a b/[id].tsx",
    "main.rs",
    "src/domain.rs",
    "x",
];

pub(crate) fn text(rng: &mut Rng) -> String {
    let word = |rng: &mut Rng| {
        if rng.u8(..6) == 0 {
            format!("{:x}", rng.u128(..))
        } else {
            rng.choice(WORDS).unwrap().to_string()
        }
    };
    let n_words = if rng.u8(..10) == 0 { 300 } else { 8 };
    let text: String =
        (0..rng.usize(1..n_words)).map(|_| word(rng) + rng.choice(SEPARATORS).unwrap()).collect();
    text.trim().to_owned()
}

struct Entry {
    session: String,
    kind: Kind,
    tool: Option<&'static str>,
    text: String,
}

#[derive(Default)]
struct World {
    entries: Vec<Entry>,
    /// Each session, with a path that it touched and how.
    touches: Vec<(String, String, Operation)>,
}

impl World {
    fn generate(rng: &mut Rng, home: &Home) -> Self {
        let mut world = Self::default();
        for n in 0..14 {
            let mut session = Claude::new(&format!("s{n}")).on_day(rng.i64(1..4));
            for _ in 0..rng.usize(1..25) {
                let (said, path, id) = (text(rng), rng.choice(PATHS).unwrap(), session.id.clone());
                let mut note = |kind, tool, text: &str| {
                    world.entries.push(Entry {
                        session: id.clone(),
                        kind,
                        tool,
                        text: text.to_owned(),
                    })
                };
                session = match rng.u8(..4) {
                    0 => {
                        note(Kind::Prompt, None, &said);
                        session.prompt(&said)
                    }
                    1 => {
                        note(Kind::Reply, None, &said);
                        session.reply(&said)
                    }
                    _ => {
                        let ((tool, operation), fails) = (
                            *rng.choice(&[("Grep", Operation::Read), ("Delete", Operation::Write)])
                                .unwrap(),
                            rng.u8(..4) == 0,
                        );
                        note(Kind::ToolCall, Some(tool), path);
                        note(Kind::ToolResult, Some(tool), &said);
                        world
                            .touches
                            .extend((!fails).then(|| (id, format!("/app/{path}"), operation)));
                        session.tool_with(tool, json!({"path": path}), &said, fails)
                    }
                };
            }
            home.save(&session);
            // Several segments, and some sessions only in memory.
            if n % 5 == 0 {
                home.index().build(|_| {}).unwrap();
            }
        }
        world
    }

    fn sessions_touching(&self, text: &str, operation: Option<Operation>) -> BTreeSet<&str> {
        let fits = |(_, path, how): &&(_, String, _)| {
            path.to_lowercase().contains(&text.to_lowercase())
                && operation.is_none_or(|o| o == *how)
        };
        self.touches.iter().filter(fits).map(|(session, ..)| &**session).collect()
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
        let searched = self.entries.iter().filter(|entry| {
            (search.kinds.is_empty() || search.kinds.contains(&entry.kind))
                && search.tool.as_ref().is_none_or(|tool| entry.tool == Some(tool))
                && touching.as_ref().is_none_or(|touching| touching.contains(&*entry.session))
        });
        let searched: Vec<_> = searched.collect();
        let units = searched.chunk_by(|a, b| !search.hits && a.session == b.session);
        let n_words = |unit: &[&Entry]| {
            words.iter().filter(|word| unit.iter().any(|entry| has(entry, word))).count()
        };
        let mut found: Vec<_> = units
            .filter(|unit| n_words(unit) >= if search.any { 1 } else { words.len() })
            .map(|unit| &*unit[0].session)
            .collect();
        found.sort_unstable();
        found
    }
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
    search.limit(0)
}

#[test]
fn search_equals_a_naive_scan() {
    for seed in seeds(4) {
        let (rng, home) = (&mut Rng::with_seed(seed), Home::new());
        let (world, index) = (World::generate(rng, &home), home.index());
        for search in
            (0..150).map(|_| search(rng, &world)).filter(|search| !search.query.trim().is_empty())
        {
            let all = index.search(&search).unwrap().results;
            let mut found: Vec<_> = all.iter().map(|hit| &*hit.session_id).collect();
            found.sort_unstable();
            assert_eq!(found, world.scan(&search), "seed {seed}: {search:?}");

            // Stopping early must not change the order.
            let first = index.search(search.clone().limit(3)).unwrap();
            let second = first.next.map(|cursor| {
                index.search(search.clone().limit(3).cursor(cursor)).unwrap().results
            });
            assert_eq!(
                [first.results, second.unwrap_or_default()].concat(),
                all[..all.len().min(6)],
                "seed {seed}: {search:?}"
            );
        }
    }
}

#[test]
fn by_file_equals_a_naive_scan() {
    for seed in seeds(3) {
        let (rng, home) = (&mut Rng::with_seed(seed), Home::new());
        let (world, index) = (World::generate(rng, &home), home.index());
        for _ in 0..100 {
            let path = format!("/app/{}", rng.choice(PATHS).unwrap()).to_uppercase();
            let mut query = FileQuery::new(piece(rng, &path));
            (query.operation, query.folder) = (
                *rng.choice(&[None, Some(Operation::Read), Some(Operation::Write)]).unwrap(),
                Some(home.path("")),
            );
            // A space is no path, and a dot is the folder that the user stands in.
            if !matches!(&*query.text, " " | ".") {
                let found = index.by_file(&query).unwrap().page.results;
                let found: BTreeSet<_> = found.iter().map(|session| &*session.session_id).collect();
                assert_eq!(
                    found,
                    world.sessions_touching(&query.text, query.operation),
                    "seed {seed}: {query:?}"
                );
            }
        }
    }
}
