//! Cuts the text around the best match. Secrets are found on whole lines first, so that a cut
//! cannot leave half of one unrecognised.

use std::{borrow::Cow, ops::Range};

use sidx_secrets::MASK;

use super::word::{Haystack, Word, splits_term};
use crate::corpus::view::View;

/// In bytes: the most text before the match, the usual length, and the most for a long match.
const LEAD: usize = 60;
const LENGTH: usize = 200;
const MAX_LENGTH: usize = 600;

/// How many matches of each word are weighed.
const MAX_MATCHES: usize = 32;

const ELLIPSIS: &str = "…";

/// The snippet, and where the matches are in it.
pub(super) fn cut(text: &str, words: &[Word], view: &View<'_>) -> (String, Vec<Range<usize>>) {
    let haystack = Haystack::new(text, view.guard());
    let found = words.iter().enumerate().flat_map(|(nth, word)| {
        word.find(&haystack, MAX_MATCHES).into_iter().map(move |at| (at, nth))
    });
    let mut matches: Vec<_> = found.collect();
    matches.sort_by_key(|(place, _)| place.start);
    let merit = |&first: &usize| {
        let (place, _) = &matches[first];
        let near = matches[first..]
            .iter()
            .take_while(|(other, _)| other.start < place.start + LENGTH - LEAD);
        let n_words = near.fold(0_u64, |set, (_, word)| set | 1 << word).count_ones();
        (
            n_words,
            !splits_term(text, place.start) && !splits_term(text, place.end),
            std::cmp::Reverse(first),
        )
    };
    let anchor = (0..matches.len()).max_by_key(merit).map_or(0..0, |best| matches[best].0.clone());
    let window = window(text, anchor);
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
    for (place, _) in
        matches.iter().filter(|(place, _)| place.start < window.end && place.end > window.start)
    {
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
