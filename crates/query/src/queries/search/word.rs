//! A query's words, and what decides whether text has one.

use std::{
    cell::OnceCell,
    ops::{Deref, Range},
};

use foldhash::HashSet;
use memchr::memmem::Finder;
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};
use sidx_secrets::Masker;
use sidx_store::{
    Joint,
    text::{self, Case, Unfolder},
};

use super::{
    need::Need,
    request::{Search, Syntax},
};
use crate::error::{Error, Result};

const MAX_QUERY_CHARS: usize = 4096;

/// Some of a query's words, by their numbers.
#[derive(Clone, Copy, Default)]
pub(super) struct WordSet(u64);

impl WordSet {
    pub(super) const CAPACITY: usize = u64::BITS as usize;

    pub(super) fn with(self, word: usize) -> Self {
        Self(self.0 | 1 << word)
    }

    pub(super) fn contains(self, word: usize) -> bool {
        self.0 >> word & 1 == 1
    }

    pub(super) fn len(self) -> usize {
        self.0.count_ones() as usize
    }
}

impl FromIterator<usize> for WordSet {
    fn from_iter<I: IntoIterator<Item = usize>>(words: I) -> Self {
        words.into_iter().fold(Self::default(), Self::with)
    }
}

/// A query's words: at most [`WordSet::CAPACITY`] of them.
#[derive(Default)]
pub(super) struct Words(pub(super) Vec<Word>);

impl Deref for Words {
    type Target = [Word];

    fn deref(&self) -> &[Word] {
        &self.0
    }
}

impl FromIterator<Word> for Words {
    fn from_iter<I: IntoIterator<Item = Word>>(words: I) -> Self {
        Self(words.into_iter().collect())
    }
}

pub(super) struct Word {
    /// The word as it was typed, without the quotes around it.
    pub(super) text: String,
    pub(super) is_quoted: bool,
    /// The terms that an entry must have to be a candidate.
    pub(super) need: Need,
    /// Whether an entry that has those terms surely has the word, so that its text need not be
    /// read.
    pub(super) is_proved_by_terms: bool,
    /// The joints that a text with the word must have.
    pub(super) joints: Vec<Joint>,
    matcher: Matcher,
}

enum Matcher {
    Literal {
        folded: Box<Finder<'static>>,
        case: Case,
        is_whole: bool,
    },
    Regex {
        regex: Regex,
        /// Whether blanking a secret can make a match where there was none.
        sees_blanks: bool,
    },
}

/// Text to be matched, with its folded form computed on first use.
pub(super) struct Haystack<'t> {
    text: &'t str,
    /// For a guarded query, the masker that finds the secrets which must not be matched.
    guard: Option<&'t Masker>,
    folded: OnceCell<String>,
}

impl<'t> Haystack<'t> {
    pub(super) fn new(text: &'t str, guard: Option<&'t Masker>) -> Self {
        Self { text, guard, folded: OnceCell::new() }
    }

    /// The folded text. It is cached, since all words of a query have one `case`.
    fn folded(&self, case: Case) -> &str {
        self.folded.get_or_init(|| {
            let mut folded = String::new();
            text::fold_into(self.text, case, &mut folded);
            folded
        })
    }
}

pub(super) fn parse(search: &Search) -> Result<Words> {
    if search.query.chars().nth(MAX_QUERY_CHARS).is_some() {
        return Err(Error::invalid(format!(
            "the query is longer than {MAX_QUERY_CHARS} characters"
        )));
    }
    let case = if search.case_sensitive { Case::Respect } else { Case::Ignore };
    let query = text::fold(&search.query, Case::Respect);
    let mut words: Vec<_> = match search.syntax {
        _ if query.is_empty() => Vec::new(),
        Syntax::Regex => vec![regex(search)?],
        Syntax::Literal => vec![Word::literal(&query, case, search.whole_words)],
        Syntax::Words | Syntax::Pasted => split(&query)
            .map(|Typed { text, is_quoted }| Word {
                is_quoted,
                ..Word::literal(text, case, search.whole_words)
            })
            .collect(),
    };
    let mut seen = HashSet::default();
    words.retain(|word| seen.insert(text::fold(&word.text, case)));
    if !(1..=WordSet::CAPACITY).contains(&words.len()) {
        let reason = if words.is_empty() { "is empty" } else { "has more than 64 words" };
        return Err(Error::invalid(format!("the query {reason}")));
    }
    Ok(Words(words))
}

/// One word of a query, or what a pair of quotes holds.
pub(super) struct Typed<'q> {
    pub(super) text: &'q str,
    pub(super) is_quoted: bool,
}

/// Splits at white space. A quote is syntax only if it opens a word and another closes one.
pub(super) fn split(query: &str) -> impl Iterator<Item = Typed<'_>> {
    let mut rest = query.trim_start();
    std::iter::from_fn(move || {
        let quoted = rest.strip_prefix('"').and_then(|inside| {
            let closes = |&(at, _): &(usize, &str)| {
                at > 0 && inside[at + 1..].chars().next().is_none_or(char::is_whitespace)
            };
            inside.match_indices('"').find(closes).map(|(at, _)| (&inside[..at], &inside[at + 1..]))
        });
        let (text, tail) =
            quoted.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
        rest = tail.trim_start();
        (!text.is_empty()).then_some(Typed { text, is_quoted: quoted.is_some() })
    })
}

fn regex(search: &Search) -> Result<Word> {
    let pattern = text::normalize(&search.query);
    let mut parser = regex_syntax::ParserBuilder::new()
        .case_insensitive(!search.case_sensitive)
        .multi_line(true)
        .build();
    let hir = parser.parse(&pattern).map_err(Error::invalid)?;
    let need = Need::of_regex(&hir);
    let sees_blanks = search.whole_words || sees_blanks(&hir);
    let pattern = if search.whole_words {
        format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}").into()
    } else {
        pattern
    };
    let regex = RegexBuilder::new(&pattern)
        .case_insensitive(!search.case_sensitive)
        .multi_line(true)
        .build();
    Ok(Word {
        text: search.query.clone(),
        is_quoted: false,
        need,
        is_proved_by_terms: false,
        joints: Vec::new(),
        matcher: Matcher::Regex { regex: regex.map_err(Error::invalid)?, sees_blanks },
    })
}

/// Whether a pattern can match a NUL, or looks at what is beside its match.
fn sees_blanks(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Look(_) => true,
        HirKind::Literal(literal) => literal.0.contains(&0),
        HirKind::Class(Class::Unicode(class)) => class.iter().any(|range| range.start() == '\0'),
        HirKind::Class(Class::Bytes(class)) => class.iter().any(|range| range.start() == 0),
        other => other.subs().iter().any(sees_blanks),
    }
}

impl Word {
    pub(super) fn literal(typed: &str, case: Case, is_whole: bool) -> Self {
        let literal = text::fold(typed, case);
        let caseless = text::fold(typed, Case::Ignore);
        let need = Need::of_literal(&caseless, is_whole);
        let is_one_term = matches!(&need, Need::Term(term) if term.text == literal);
        let folded = Box::new(Finder::new(&literal).into_owned());
        Self {
            text: typed.to_owned(),
            is_quoted: false,
            need,
            is_proved_by_terms: is_one_term && case == Case::Ignore,
            joints: Joint::all_in(&caseless),
            matcher: Matcher::Literal { folded, case, is_whole },
        }
    }

    pub(super) fn is_in(&self, haystack: &Haystack<'_>) -> bool {
        match &self.matcher {
            Matcher::Regex { regex, .. } if haystack.guard.is_none() => {
                regex.is_match(haystack.text)
            }
            // Finding secrets is slower than matching, so that waits for a match where it can.
            Matcher::Regex { regex, sees_blanks: false } if !regex.is_match(haystack.text) => false,
            _ => !self.find(haystack, 1).is_empty(),
        }
    }

    /// The first `max` matches, as byte ranges of the text.
    pub(super) fn find(&self, haystack: &Haystack<'_>, max: usize) -> Vec<Range<usize>> {
        match &self.matcher {
            // Rejecting matches that touch a secret would not do: which match a pattern prefers
            // would still depend on the secret.
            Matcher::Regex { regex, .. } => {
                let text =
                    haystack.guard.map_or(haystack.text.into(), |guard| guard.blank(haystack.text));
                let is_whole_chars =
                    |found: &Range<usize>| haystack.text.get(found.clone()).is_some();
                regex
                    .find_iter(&text)
                    .map(|found| found.range())
                    .filter(is_whole_chars)
                    .take(max)
                    .collect()
            }
            Matcher::Literal { folded: needle, case, is_whole } => {
                let folded = haystack.folded(*case);
                let mut unfolder = Unfolder::new(haystack.text, *case);
                let mut secrets = haystack.guard.map(|guard| guard.nearby(haystack.text));
                let (mut found, mut from) = (Vec::new(), 0);
                while found.len() < max
                    && let Some(gap) = needle.find(&folded.as_bytes()[from..])
                {
                    let (start, end) = (from + gap, from + gap + needle.needle().len());
                    if *is_whole && (splits_term(folded, start) || splits_term(folded, end)) {
                        from = start + 1;
                        continue;
                    }
                    from = end;
                    let place = unfolder.unfold(start)..unfolder.unfold(end);
                    if secrets.as_mut().is_none_or(|secrets| secrets.overlapping(&place).is_empty())
                    {
                        found.push(place);
                    }
                }
                found
            }
        }
    }
}

/// Whether `at` is in the middle of a term.
pub(super) fn splits_term(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    before.chars().next_back().zip(after.chars().next()).is_some_and(|(a, b)| text::joins(a, b))
}
