//! A query's words, and what decides whether text has one.

use std::{cell::OnceCell, ops::Range};

use memchr::memmem::Finder;
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};
use sidx_secrets::Masker;
use sidx_store::text::{self, Case, Unfolder};

use super::{
    need::Need,
    request::{Search, Syntax},
};
use crate::error::{Error, Result};

const MAX_QUERY_CHARS: usize = 4096;

/// The most words in a query, since a set of words is a `u64`.
const MAX_WORDS: usize = 64;

pub(super) struct Word {
    /// The terms that an entry must have to be a candidate.
    pub(super) need: Need,
    /// Whether an entry that has those terms surely has the word, so that its text need not be
    /// read.
    pub(super) is_proved_by_terms: bool,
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

pub(super) fn parse(search: &Search) -> Result<Vec<Word>> {
    if search.query.chars().nth(MAX_QUERY_CHARS).is_some() {
        return Err(Error::invalid(format!(
            "the query is longer than {MAX_QUERY_CHARS} characters"
        )));
    }
    let case = if search.case_sensitive { Case::Respect } else { Case::Ignore };

    let folded = text::fold(&search.query, case);
    let literals = match search.syntax {
        _ if folded.is_empty() => Vec::new(),
        Syntax::Regex => return Ok(vec![regex(search)?]),
        Syntax::Literal => vec![&*folded],
        Syntax::Words => split(&folded),
    };
    if !(1..=MAX_WORDS).contains(&literals.len()) {
        let reason = if literals.is_empty() { "is empty" } else { "has more than 64 words" };
        return Err(Error::invalid(format!("the query {reason}")));
    }
    let word = |literal: &str| {
        let need = Need::of_literal(&text::fold(literal, Case::Ignore), search.whole_words);
        let is_one_term = matches!(&need, Need::Term(term) if term.text == literal);
        let folded = Box::new(Finder::new(literal).into_owned());
        let matcher = Matcher::Literal { folded, case, is_whole: search.whole_words };
        Word { need, is_proved_by_terms: is_one_term && case == Case::Ignore, matcher }
    };
    Ok(literals.into_iter().map(word).collect())
}

/// Splits at white space. A quote is syntax only if it opens a word and another closes one.
fn split(query: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = query.trim_start();
    while !rest.is_empty() {
        let quoted = rest.strip_prefix('"').and_then(|inside| {
            let closes = |&(at, _): &(usize, &str)| {
                at > 0 && inside[at + 1..].chars().next().is_none_or(char::is_whitespace)
            };
            inside.match_indices('"').find(closes).map(|(at, _)| (&inside[..at], &inside[at + 1..]))
        });
        let (word, tail) =
            quoted.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
        if !words.contains(&word) {
            words.push(word);
        }
        rest = tail.trim_start();
    }
    words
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
        need,
        is_proved_by_terms: false,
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
