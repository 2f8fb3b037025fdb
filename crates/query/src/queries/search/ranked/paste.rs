//! Reads a pasted error, so that its other occurrences are found although their details differ.

use std::iter;

use foldhash::HashSet;

use super::question::Question;
use crate::{
    error::{Error, Result},
    queries::failure::names_failure,
};

const MAX_BYTES: usize = 1 << 20;

/// How much of a long paste is ranked by.
const EXCERPT_BYTES: usize = 4 << 10;

/// A longer line counts as several.
const LINE_BYTES: usize = 256;

/// What a word counts for that is more lines than this from any that names a failure.
const SURROUNDING_EMPHASIS: f32 = 0.3;
const NEAR_LINES: usize = 2;

/// What a number, a hash or a step of a path counts for.
const DETAIL_EMPHASIS: f32 = 0.15;

pub(in crate::queries::search) fn read(text: &str) -> Result<Question> {
    if text.len() > MAX_BYTES {
        return Err(Error::invalid("the pasted text is longer than 1 MiB"));
    }
    let text = sidx_transcript::without_colours(text);
    let lines = excerpt(&text);
    let failures: Vec<_> = (0..lines.len()).filter(|&nth| names_failure(lines[nth])).collect();
    let is_near = |&nth: &usize| {
        failures.is_empty() || failures.iter().any(|at| at.abs_diff(nth) <= NEAR_LINES)
    };
    let near: HashSet<_> =
        (0..lines.len()).filter(is_near).flat_map(|nth| lines[nth].split_whitespace()).collect();
    let emphasis = |word: &str, term: &str| {
        if is_detail(word, term) {
            DETAIL_EMPHASIS
        } else if near.contains(word) {
            1.0
        } else {
            SURROUNDING_EMPHASIS
        }
    };
    let question = Question::pasted(&text, &lines.join("\n"), emphasis);
    question.ok_or_else(|| Error::invalid("the pasted text has no words"))
}

/// The lines that most likely say what went wrong: those that name a failure, and then those
/// nearest to either end.
fn excerpt(text: &str) -> Vec<&str> {
    let mut seen = HashSet::default();
    // Lines that differ only in their numbers say one thing.
    let is_new = |line: &&str| seen.insert(line.replace(|c: char| c.is_ascii_digit(), ""));
    let lines = text.split(['\n', '\r']).flat_map(pieces);
    let mut lines: Vec<_> = lines.filter(is_new).enumerate().collect();
    let n_lines = lines.len();
    lines.sort_by_cached_key(|&(nth, line)| (!names_failure(line), nth.min(n_lines - 1 - nth)));
    let mut room = EXCERPT_BYTES;
    lines.retain(|(_, line)| room.checked_sub(line.len() + 1).map(|left| room = left).is_some());
    lines.sort_unstable();
    lines.into_iter().map(|(_, line)| line).collect()
}

/// Cuts a long line, such as a log in JSON, after punctuation or spaces.
fn pieces(mut line: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let most = &line[..line.floor_char_boundary(LINE_BYTES)];
        let gap = most.rfind([' ', ',']).filter(|_| most.len() < line.len());
        let piece;
        (piece, line) = line.split_at(gap.map_or(most.len(), |gap| gap + 1));
        (!piece.is_empty()).then_some(piece)
    })
}

/// Whether a term of `word` may differ each time. A code such as `E0502` does not: it names the error.
fn is_detail(word: &str, term: &str) -> bool {
    let number = term.trim_start_matches(|c: char| !c.is_ascii_digit());
    let is_code = number.len() < term.len()
        && number.len() <= 5
        && number.bytes().all(|byte| byte.is_ascii_digit());
    word.contains(['/', '\\']) || !(number.is_empty() || is_code)
}
