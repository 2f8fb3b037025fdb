//! Cuts the text around the best match. Secrets are found on whole lines first, so that a cut
//! cannot leave half of one unrecognised.

use std::{borrow::Cow, cmp::Reverse, ops::Range};

use sidx_secrets::{MASK, Masker};

use super::word::{Haystack, WordSet, Words, splits_term};
use crate::corpus::view::View;

/// In bytes: the most text before the match, the usual length, and the most for a long match.
const LEAD: usize = 60;
const LENGTH: usize = 200;
const MAX_LENGTH: usize = 600;

/// How many matches of each word are weighed.
const MAX_MATCHES: usize = 32;

const ELLIPSIS: &str = "…";

/// Where one of a query's words is in a text.
pub(super) struct Mark {
    pub(super) place: Range<usize>,
    /// Tells the word from the query's others.
    pub(super) word: usize,
}

/// Finds a query's words in a text.
pub(super) trait Marker: Sync {
    /// The marks, in order. With a `guard`, none is in a secret.
    fn marks(&self, text: &str, guard: Option<&Masker>) -> Vec<Mark>;
}

impl Marker for Words {
    fn marks(&self, text: &str, guard: Option<&Masker>) -> Vec<Mark> {
        let haystack = Haystack::new(text, guard);
        let places = self.iter().map(|word| word.find(&haystack, MAX_MATCHES));
        let mut marks: Vec<_> = (0..)
            .zip(places)
            .flat_map(|(word, places)| places.into_iter().map(move |place| Mark { place, word }))
            .collect();
        marks.sort_by_key(|mark| mark.place.start);
        marks
    }
}

pub(super) struct Snippet {
    pub(super) text: String,
    /// Where the matches are in `text`.
    pub(super) matches: Vec<Range<usize>>,
    /// How many of the query's words it shows.
    pub(super) n_words: usize,
    /// Whether it reads as a sentence, rather than as a log or as code.
    pub(super) is_prose: bool,
}

impl Snippet {
    pub(super) fn cut(text: &str, marker: &dyn Marker, view: &View<'_>) -> Self {
        let marks = marker.marks(text, view.guard());
        let merit = |first: usize| {
            let place = &marks[first].place;
            let near = marks[first..]
                .iter()
                .take_while(|other| other.place.start < place.start + LENGTH - LEAD);
            let words: WordSet = near.map(|mark| mark.word % WordSet::CAPACITY).collect();
            let is_whole = !splits_term(text, place.start) && !splits_term(text, place.end);
            (words.len(), is_prose(text, place), is_whole, Reverse(first))
        };
        let best = (0..marks.len()).map(merit).max();
        let (n_words, is_prose, anchor) =
            best.map_or((0, false, 0..0), |(n_words, is_prose, _, Reverse(first))| {
                (n_words, is_prose, marks[first].place.clone())
            });
        let (text, matches) = masked(text, window(text, anchor), &marks, view);
        Self { text, matches, n_words, is_prose }
    }
}

/// Whether the line around `place` is nearly all words and spaces. Logs and code are not: they have
/// times, paths and brackets, or are indented.
fn is_prose(text: &str, place: &Range<usize>) -> bool {
    let before = &text[text.ceil_char_boundary(place.start.saturating_sub(LEAD))..place.start];
    let after = &text[place.end..text.floor_char_boundary(place.end + LEAD)];
    let before = before.rsplit('\n').next().unwrap_or_default();
    let chars = || before.chars().chain(after.chars().take_while(|&c| c != '\n'));
    let n_odd = chars().filter(|&c| !c.is_alphabetic() && !" ,.'’?!`*-".contains(c)).count();
    n_odd * 12 <= chars().count() && !before.starts_with("    ")
}

/// The text in `window` with its secrets masked, and where the marks are in that.
fn masked(
    text: &str,
    window: Range<usize>,
    marks: &[Mark],
    view: &View<'_>,
) -> (String, Vec<Range<usize>>) {
    let hidden = view
        .masker()
        .map(|masker| masker.nearby(text).overlapping(&window).to_vec())
        .unwrap_or_default();

    // The window is copied with each secret replaced; `moved` says where each offset ends up.
    let mut snippet =
        String::from(if text[..window.start].trim().is_empty() { "" } else { ELLIPSIS });
    let mut moved = vec![(window.start, snippet.len())];
    let mut at = window.start;
    for secret in &hidden {
        snippet.extend([&text[at..secret.start.max(at)], MASK]);
        at = secret.end.min(window.end);
        moved.push((at, snippet.len()));
    }
    snippet.extend([
        &text[at..window.end],
        if text[window.end..].trim().is_empty() { "" } else { ELLIPSIS },
    ]);
    let locate = |offset: usize, is_end: bool| {
        let offset = offset.clamp(window.start, window.end);
        let n_before = hidden.partition_point(|secret| secret.end <= offset);
        match hidden.get(n_before).filter(|secret| secret.start < offset) {
            Some(_) => moved[n_before + 1].1 - if is_end { 0 } else { MASK.len() },
            None => moved[n_before].1 + offset - moved[n_before].0,
        }
    };
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let places = marks.iter().map(|mark| &mark.place);
    for place in places.filter(|place| place.start < window.end && place.end > window.start) {
        let range = locate(place.start, false)..locate(place.end, true);
        match ranges.last_mut() {
            Some(last) if range.start < last.end => last.end = last.end.max(range.end),
            _ => ranges.extend((!range.is_empty()).then_some(range)),
        }
    }
    // Out of its context, more of the snippet may look like a secret, and be masked on its way out.
    match view.shown(&snippet) {
        Cow::Borrowed(_) => (snippet, ranges),
        Cow::Owned(masked) => {
            let n_same = snippet.bytes().zip(masked.bytes()).take_while(|(a, b)| a == b).count();
            ranges.retain(|range| range.end <= n_same);
            (masked, ranges)
        }
    }
}

fn window(text: &str, anchor: Range<usize>) -> Range<usize> {
    let mut start = text.ceil_char_boundary(anchor.start.saturating_sub(LEAD));
    let lead = &text[start..anchor.start];
    // Start with the line if it is near, and otherwise with a word.
    let skipped = lead.rfind('\n').or(lead.find(' ').filter(|_| start > 0)).unwrap_or(0);
    start = anchor.start - lead[skipped..].trim_start().len();
    let end = text.floor_char_boundary(anchor.end.clamp(start + LENGTH, start + MAX_LENGTH));
    let tail = text.get(anchor.end..end).unwrap_or_default();
    let kept = if end < text.len() {
        tail.rfind(char::is_whitespace).map_or(tail, |gap| &tail[..gap])
    } else {
        tail
    };
    start..end - (tail.len() - kept.trim_end().len())
}
