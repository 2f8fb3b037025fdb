//! The one folding and the one tokeniser, shared by indexing, matching and highlighting.

use std::{borrow::Cow, ops::Range};

use bstr::ByteSlice;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};
use wide::u8x16;

/// Whether folding removes case. Either way it straightens curly quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    /// Unicode simple case folding.
    Ignore,
    /// Case is kept.
    Respect,
}

/// Each stretch of ASCII, with the stretch of other characters after it.
fn stretches(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (ascii, rest) =
            text.split_at(text.as_bytes().find_non_ascii_byte().unwrap_or(text.len()));
        let other;
        (other, text) =
            rest.split_at(rest.bytes().position(|b| b.is_ascii()).unwrap_or(rest.len()));
        (ascii.len() + other.len() > 0).then_some((ascii, other))
    })
}

/// `text` in Normalization Form C, as it is stored.
pub fn normalize(text: &str) -> Cow<'_, str> {
    if stretches(text).all(|(_, other)| is_nfc_quick(other.chars()) == IsNormalized::Yes) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.nfc().collect())
    }
}

/// One character, folded. The result is always one character, though its length may differ.
pub fn fold_char(c: char, case: Case) -> char {
    fn only(mut chars: impl ExactSizeIterator<Item = char>) -> Option<char> {
        (chars.len() == 1).then(|| chars.next())?
    }
    match c {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        // The dotless i has an upper case but no folding; the others, the reverse.
        _ if case == Case::Respect || c == 'ı' => c,
        '\u{1FD3}' => '\u{390}',
        '\u{1FE3}' => '\u{3B0}',
        'ﬅ' => 'ﬆ',
        // Dashes, arrows, box drawing, emoji and the like: common in tool output, and without case.
        '\u{2000}'..='\u{2125}'
        | '\u{2190}'..='\u{245F}'
        | '\u{2500}'..='\u{2BFF}'
        | '\u{2E00}'..='\u{A63F}'
        | '\u{1F000}'.. => c,
        _ => only(only(c.to_uppercase()).unwrap_or(c).to_lowercase()).unwrap_or(c),
    }
}

/// Replaces the contents of `folded` with the folding of `text`, which is in NFC.
pub fn fold_into(text: &str, case: Case, folded: &mut String) {
    folded.clear();
    folded.reserve(text.len());
    for (ascii, other) in stretches(text) {
        let start = folded.len();
        folded.push_str(ascii);
        if case == Case::Ignore {
            folded[start..].make_ascii_lowercase();
        }
        folded.extend(other.chars().map(|c| fold_char(c, case)));
    }
}

/// Turns offsets into the folding of a text, in ascending order, into offsets into the text.
#[derive(Clone)]
pub struct Unfolder<'t> {
    text: &'t str,
    case: Case,
    /// The last offset that was asked for, in the text and in its folding.
    at: (usize, usize),
}

impl<'t> Unfolder<'t> {
    /// Starts at the beginning of `text`.
    pub fn new(text: &'t str, case: Case) -> Self {
        Self { text, case, at: (0, 0) }
    }

    /// The offset in the text of what is at `folded` in its folding.
    pub fn unfold(&mut self, folded: usize) -> usize {
        let (plain, reached) = &mut self.at;
        while *reached < folded
            && let Some(c) = self.text[*plain..].chars().next()
        {
            let ahead =
                &self.text.as_bytes()[*plain..self.text.len().min(*plain + folded - *reached)];
            let (step, folded_step) = match ahead.find_non_ascii_byte().unwrap_or(ahead.len()) {
                0 => (c.len_utf8(), fold_char(c, self.case).len_utf8()),
                ascii => (ascii, ascii),
            };
            (*plain, *reached) = (*plain + step, *reached + folded_step);
        }
        *plain
    }
}

/// The folding of any text, such as a query.
pub fn fold(text: &str, case: Case) -> String {
    let mut folded = String::new();
    fold_into(&normalize(text), case, &mut folded);
    folded
}

/// Whether `c` is of a script that is written without spaces. Each such character is a term.
pub fn stands_alone(c: char) -> bool {
    matches!(c,
        '\u{E00}'..='\u{EFF}' // Thai, Lao
        | '\u{1000}'..='\u{109F}' // Myanmar
        | '\u{1780}'..='\u{17FF}' // Khmer
        | '\u{2E80}'..='\u{9FFF}' // Kana, Han
        | '\u{F900}'..='\u{FAFF}'
        | '\u{20000}'..='\u{3FFFF}'
    )
}

/// Whether `a` and `b`, side by side, are parts of one term.
pub fn joins(a: char, b: char) -> bool {
    [a, b].into_iter().all(|c| c == '_' || (c.is_alphanumeric() && !stands_alone(c)))
}

/// Calls `each` with the place of each term in `folded`: a run of letters, digits and `_`, or one
/// character of a script without spaces. An emoji counts as such a character.
#[inline]
pub fn for_each_term(folded: &str, mut each: impl FnMut(Range<usize>)) {
    let bytes = folded.as_bytes();
    let (chunks, rest) = bytes.as_chunks::<64>();
    // The padding ends the last run.
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);

    let (mut start, mut in_run, mut near_unicode) = (0, false, false);
    for (nth, chunk) in chunks.iter().chain([&last]).enumerate() {
        let (word, unicode) = classify(chunk);
        near_unicode = unicode != 0 || (near_unicode && in_run);
        let before = word << 1 | u64::from(in_run);
        let (mut starts, mut ends) = (word & !before, !word & before);
        let next = |bits: &mut u64| {
            let at = nth * 64 + bits.trailing_zeros() as usize;
            *bits &= bits.wrapping_sub(1);
            at
        };
        if !in_run {
            start = next(&mut starts);
        }
        while ends != 0 {
            let run = start..next(&mut ends);
            if near_unicode && !bytes[run.clone()].is_ascii() {
                split_run(folded, run).into_iter().for_each(&mut each);
            } else {
                each(run);
            }
            start = next(&mut starts);
        }
        in_run = word >> 63 == 1;
    }
}

/// The place of two terms together, if they are neighbouring characters of a script without spaces.
/// Such a pair is indexed as a term too, since one character says little of which word it is in.
#[inline]
pub fn pair(folded: &str, first: &Range<usize>, second: &Range<usize>) -> Option<Range<usize>> {
    let is_alone = |term: &Range<usize>| folded[term.clone()].starts_with(stands_alone);
    (first.end == second.start && is_alone(first) && is_alone(second))
        .then_some(first.start..second.end)
}

/// The places of each `?` with the two letters before it. These are indexed as terms too, so that
/// postings can tell which entries may have a question's last word as it was typed.
pub fn question_ends(folded: &str) -> impl Iterator<Item = Range<usize>> {
    let ends = memchr::memchr_iter(b'?', folded.as_bytes())
        .filter_map(|at| Some(at.checked_sub(2)?..at + 1));
    ends.filter(|end| {
        folded.as_bytes()[end.start..end.end - 1].iter().all(u8::is_ascii_alphanumeric)
    })
}

/// One bit for each byte that may be part of a term, and one for each that is not ASCII.
#[inline]
fn classify(chunk: &[u8; 64]) -> (u64, u64) {
    let (mut word, mut unicode) = (0, 0);
    for (nth, lane) in chunk.as_chunks::<16>().0.iter().enumerate() {
        let bytes = u8x16::from_array(*lane);
        let within = |low: u8, high: u8| {
            let offset = bytes - u8x16::splat(low);
            offset.min(u8x16::splat(high - low)).simd_eq(offset)
        };
        let is_word = within(b'a', b'z') | within(b'0', b'9') | bytes.simd_eq(u8x16::splat(b'_'));
        word |= u64::from((is_word | bytes).to_bitmask()) << (nth * 16);
        unicode |= u64::from(bytes.to_bitmask()) << (nth * 16);
    }
    (word, unicode)
}

#[cold]
fn split_run(folded: &str, run: Range<usize>) -> Vec<Range<usize>> {
    let mut terms: Vec<Range<usize>> = Vec::new();
    let mut previous = ' ';
    for (at, c) in folded[run.clone()].char_indices() {
        let place = run.start + at..run.start + at + c.len_utf8();
        match terms.last_mut() {
            Some(term) if joins(previous, c) => term.end = place.end,
            _ if c == '_'
                || c.is_alphanumeric()
                || matches!(c, '\u{2600}'..='\u{27BF}' | '\u{1F000}'..) =>
            {
                terms.push(place)
            }
            _ => {}
        }
        previous = c;
    }
    terms
}

#[cfg(test)]
mod tests {
    use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

    use super::*;

    /// A case-insensitive regex is narrowed by folded terms, so the two must agree.
    #[test]
    fn folding_merges_all_that_a_regex_does() {
        for c in '\0'..='\u{1F000}' {
            let mut class = ClassUnicode::new([ClassUnicodeRange::new(c, c)]);
            class.case_fold_simple();
            for twin in class.iter().flat_map(|range| range.start()..=range.end()) {
                assert_eq!(fold_char(twin, Case::Ignore), fold_char(c, Case::Ignore), "{c:?}");
            }
        }
    }

    #[test]
    fn the_vectorised_tokeniser_agrees_with_the_plain_one() {
        let alphabet: Vec<char> = "abz09_ `{/:.\né→中文🦀".chars().collect();
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let known = rng.usize(2..=alphabet.len());
            let text: String =
                (0..rng.usize(..200)).map(|_| alphabet[rng.usize(..known)]).collect();
            let mut terms = Vec::new();
            for_each_term(&text, |term| terms.push(term));
            assert_eq!(terms, split_run(&text, 0..text.len()), "{text:?}");
        }
    }
}
