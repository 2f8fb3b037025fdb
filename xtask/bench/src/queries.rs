//! Queries drawn at random from a corpus.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result};
use fastrand::Rng;
use sidx_query::{Index, Kind, ListQuery, Operation, SessionInfo, Syntax};

const N_SESSIONS: usize = 150;
const N_COMMON_WORDS: usize = 200;

/// Some sessions of a corpus, with their text and files.
pub(crate) struct Sample {
    pub(crate) sessions: Vec<(SessionInfo, Vec<(Kind, String)>)>,
    /// Files that were written, as their last two components.
    pub(crate) paths: Vec<String>,
    /// In how many of the sessions each word occurs.
    pub(crate) spread: BTreeMap<String, usize>,
    rare: Vec<String>,
    pub(crate) common: Vec<String>,
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words
        .filter(|word| {
            (2..20).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_alphabetic())
        })
        .map(str::to_lowercase)
}

pub(crate) type Draw = fn(&Sample, &mut Rng) -> Option<String>;

/// Each class of query, with how it is read and drawn.
pub(crate) const CLASSES: [(&str, Syntax, Draw); 12] = [
    ("rare word", Syntax::Words, |sample, rng| rng.choice(&sample.rare).cloned()),
    ("common word", Syntax::Words, |sample, rng| {
        rng.choice(&sample.common).filter(|word| word.len() > 2).cloned()
    }),
    ("1 character", Syntax::Words, |sample, rng| sample.letters(rng, 1)),
    ("2 characters", Syntax::Words, |sample, rng| sample.letters(rng, 2)),
    ("2 common words", Syntax::Words, |sample, rng| {
        let long = sample.common.iter().filter(|word| word.len() > 3).cloned();
        Some(rng.choose_multiple(long, 2).join(" "))
    }),
    ("3 words", Syntax::Words, |sample, rng| {
        let long: Vec<_> = words(sample.text(rng)?).filter(|word| word.len() > 3).collect();
        (long.len() > 5).then(|| rng.choose_multiple(long, 3).join(" "))
    }),
    ("phrase of common words", Syntax::Literal, |sample, rng| {
        let said: Vec<_> = sample.text(rng)?.split(' ').collect();
        let phrases: Vec<_> = said
            .windows(3)
            .filter(|three| {
                three.iter().all(|word| sample.common.iter().any(|common| common == word))
            })
            .collect();
        Some(rng.choice(phrases)?.join(" "))
    }),
    ("question of 15 words", Syntax::Words, |sample, rng| {
        let (_, texts) = rng.choice(&sample.sessions)?;
        let (_, text) =
            rng.choice(texts).filter(|(kind, _)| matches!(kind, Kind::Prompt | Kind::Reply))?;
        // Every other word, so that the question is about the text but is not in it.
        let picked: Vec<_> = words(text).step_by(2).take(15).collect();
        (picked.len() == 15).then(|| picked.join(" ") + "?")
    }),
    ("punctuation", Syntax::Literal, |sample, rng| {
        let runs =
            sample.text(rng)?.split(|c: char| !c.is_ascii_punctuation() || c == '_' || c == '-');
        rng.choice(runs.filter(|run| (2..4).contains(&run.len())).collect::<Vec<_>>())
            .map(str::to_owned)
    }),
    ("regex with a literal", Syntax::Regex, |sample, rng| {
        let word = words(sample.text(rng)?).find(|word| word.len() > 5)?;
        Some(rng.choice([r"@\s+\w+", r"@.*\d", r"\b@(s|ed)?\b", r"\w+ @"])?.replace('@', &word))
    }),
    ("regex without one", Syntax::Regex, |_, rng| {
        Some(
            rng.choice([r"[0-9a-f]{@}", r"\d{@}[-:]\d\d", r"\b[g-z]{@}\d{3}\b", r"\d+\.\d{@}"])?
                .replace('@', &rng.u8(4..12).to_string()),
        )
    }),
    ("no hit", Syntax::Words, |_, rng| Some((0..9).map(|_| rng.lowercase()).collect())),
];

impl Sample {
    pub(crate) fn draw(rng: &mut Rng, index: &Index) -> Result<Self> {
        let all = index.list(ListQuery::default().limit(0))?.results;
        let (mut sessions, mut paths, mut spread) = (Vec::new(), Vec::new(), BTreeMap::new());
        for session in rng.choose_multiple(all, N_SESSIONS) {
            let Ok(events) = index.show(&session.session_id) else { continue };
            let texts: Vec<_> =
                events.results.into_iter().map(|event| (event.kind, event.text)).collect();
            for word in texts.iter().flat_map(|(_, text)| words(text)).collect::<HashSet<_>>() {
                *spread.entry(word).or_insert(0) += 1;
            }
            let written = index
                .files(&session.session_id)?
                .results
                .into_iter()
                .filter(|access| access.operation == Operation::Write);
            paths.extend(written.filter_map(|access| {
                Some(
                    access.resolved_path[access.resolved_path.rmatch_indices('/').nth(1)?.0 + 1..]
                        .to_owned(),
                )
            }));
            sessions.push((session, texts));
        }
        paths.sort();
        paths.dedup();
        let rare = spread
            .iter()
            .filter(|&(word, &count)| count == 1 && word.len() > 4)
            .map(|(word, _)| word.clone())
            .collect();
        let mut common: Vec<_> = spread.keys().cloned().collect();
        common.sort_by_key(|word| std::cmp::Reverse(spread[word]));
        common.truncate(N_COMMON_WORDS);
        Ok(Self { sessions, paths, spread, rare, common })
    }

    pub(crate) fn query(&self, rng: &mut Rng, draw: Draw) -> Result<String> {
        (0..100_000).find_map(|_| draw(self, rng)).context("the corpus has no query of some class")
    }

    fn text(&self, rng: &mut Rng) -> Option<&str> {
        let (_, texts) = rng.choice(&self.sessions)?;
        Some(&rng.choice(texts)?.1)
    }

    fn letters(&self, rng: &mut Rng, len: usize) -> Option<String> {
        let word = rng.choice(&self.rare)?;
        let start = rng.usize(..=word.len() - len);
        Some(word[start..start + len].to_owned())
    }
}
