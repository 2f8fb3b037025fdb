//! Reads a pasted error, so that its other occurrences are found although their details differ.

use foldhash::HashSet;

use super::question::Question;
use crate::{
    error::{Error, Result},
    queries::failure::names_failure,
};

const MAX_BYTES: usize = 1 << 20;

/// How much of a long paste is ranked by.
const EXCERPT_BYTES: usize = 4 << 10;

/// What a number, a hash or a step of a path counts for.
const DETAIL_EMPHASIS: f32 = 0.15;

pub(in crate::queries::search) fn read(text: &str) -> Result<Question> {
    if text.len() > MAX_BYTES {
        return Err(Error::invalid("the pasted text is longer than 1 MiB"));
    }
    let question = Question::pasted(text, &excerpt(text), emphasis);
    question.ok_or_else(|| Error::invalid("the pasted text has no words"))
}

/// The lines that most likely say what went wrong: those that name a failure, and then those
/// nearest to either end.
fn excerpt(text: &str) -> String {
    let mut seen = HashSet::default();
    // Lines that differ only in their numbers say one thing.
    let is_new = |line: &&str| seen.insert(line.replace(|c: char| c.is_ascii_digit(), ""));
    let lines = text.lines().map(|line| &line[..line.floor_char_boundary(EXCERPT_BYTES / 2)]);
    let mut lines: Vec<_> = lines.filter(is_new).enumerate().collect();
    let n_lines = lines.len();
    lines.sort_by_cached_key(|&(nth, line)| (!names_failure(line), nth.min(n_lines - 1 - nth)));
    let mut room = EXCERPT_BYTES;
    lines.retain(|(_, line)| room.checked_sub(line.len() + 1).map(|left| room = left).is_some());
    lines.sort_unstable();
    lines.into_iter().flat_map(|(_, line)| [line, "\n"]).collect()
}

/// What a term of `word` counts for. A code such as `E0502` is no detail: it names the error.
fn emphasis(word: &str, term: &str) -> f32 {
    let number = term.trim_start_matches(|c: char| !c.is_ascii_digit());
    let is_code = number.len() < term.len()
        && number.len() <= 5
        && number.bytes().all(|byte| byte.is_ascii_digit());
    let is_detail = word.contains(['/', '\\']) || !(number.is_empty() || is_code);
    if is_detail { DETAIL_EMPHASIS } else { 1.0 }
}
