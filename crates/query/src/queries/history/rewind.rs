//! Attributes a file's lines by undoing its edits, newest first.
//!
//! Undoing an edit shows which lines it brought in, and restores the text that the edit before it
//! will have left. Where an edit's text is no longer there whole, as after a change by hand, its
//! lines are looked for one by one, and only those that could be nothing else are attributed.
//! Lines are compared without their white space, so a formatter does not hide an edit.

use foldhash::HashMap;
use sidx_transcript::{Change, Hunk};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

/// With fewer letters and digits than this, a line could have come from anywhere.
const MIN_TELLING_CHARS: usize = 5;
const MIN_FRAGMENT_BYTES: usize = 8;

/// A line of the file as it was at some time.
#[derive(Clone)]
struct Line {
    key: String,
    /// The line of today's file that this one survives as, if any.
    present: Option<usize>,
    /// A doubtful attribution: a line of today's file, and the edit that would have turned this
    /// line into it. It holds only if an earlier edit confirms that this line existed.
    supposed: Option<(usize, usize)>,
}

impl Line {
    fn new(key: String, present: Option<usize>) -> Self {
        Self { key, present, supposed: None }
    }
}

pub(super) struct Rewind {
    lines: Vec<Line>,
    /// For each line of today's file, the edit that wrote it as far as is known, and whether the
    /// line is distinctive enough to attribute by itself.
    authors: Vec<(Option<usize>, bool)>,
}

/// A line without its white space.
pub(super) fn key(line: &str) -> String {
    line.split_whitespace().collect()
}

fn keys(text: &str) -> Vec<String> {
    text.split('\n').map(key).collect()
}

fn is_telling(key: &str) -> bool {
    key.chars().filter(|c| c.is_alphanumeric()).nth(MIN_TELLING_CHARS - 1).is_some()
}

/// For each new line, the old line that it is the same as.
fn align(old: &[&str], new: &[&str]) -> Vec<Option<usize>> {
    let mut same = vec![None; new.len()];
    for op in capture_diff_slices(Algorithm::Patience, old, new)
        .iter()
        .filter(|op| op.tag() == DiffTag::Equal)
    {
        DiffOp::new_range(op).zip(op.old_range()).for_each(|(new, old)| same[new] = Some(old));
    }
    same
}

fn strs(keys: &[String]) -> Vec<&str> {
    keys.iter().map(String::as_str).collect()
}

impl Rewind {
    pub(super) fn new(text: &str) -> Self {
        let lines: Vec<_> =
            keys(text).into_iter().enumerate().map(|(at, key)| Line::new(key, Some(at))).collect();
        Self { authors: lines.iter().map(|line| (None, is_telling(&line.key))).collect(), lines }
    }

    pub(super) fn undo(&mut self, edit: usize, change: &Change) {
        for hunk in change.hunks.iter().rev() {
            if change.whole_file {
                self.undo_write(edit, &keys(&hunk.new));
            } else {
                self.undo_hunk(edit, hunk, change.replace_all);
            }
        }
    }

    /// For each present line, the edit that wrote it. A line like `}` follows its neighbours.
    pub(super) fn finish(mut self) -> Vec<Option<usize>> {
        let mut start = 0;
        while start < self.authors.len() {
            let end = start
                + self.authors[start..]
                    .iter()
                    .take_while(|&&author| author == (None, false))
                    .count();
            let before = start.checked_sub(1).and_then(|at| self.authors[at].0);
            if self.authors.get(end).is_some_and(|after| after.0 == before) {
                self.authors[start..end].iter_mut().for_each(|author| author.0 = before);
            }
            start = end + 1;
        }
        self.authors.into_iter().map(|(author, _)| author).collect()
    }

    fn credit(&mut self, line: usize, edit: usize) {
        if let Some(present) = self.lines[line].present {
            self.authors[present].0 = Some(edit);
        }
        if let Some((present, later)) = self.lines[line].supposed {
            self.authors[present].0 = Some(later);
        }
    }

    /// Undoes a write of the whole file. What was there before is not recorded, so the written
    /// lines stay candidates: an earlier edit that had already written one takes it over.
    fn undo_write(&mut self, edit: usize, written: &[String]) {
        let mut lines: Vec<_> = written.iter().map(|key| Line::new(key.clone(), None)).collect();
        for (theirs, ours) in self.recognise(written, |_| true) {
            self.credit(ours, edit);
            lines[theirs].present = self.lines[ours].present;
        }
        // Lines that the write did not have may yet be those of an edit to another worktree's copy.
        let kept: foldhash::HashSet<_> = lines.iter().filter_map(|line| line.present).collect();
        let is_open = |line: &Line| {
            line.present.is_some_and(|at| !kept.contains(&at) && self.authors[at].0.is_none())
        };
        let n_open = self.lines.iter().filter(|line| is_open(line)).count();
        if n_open <= kept.len() {
            self.lines = lines;
        }
    }

    fn undo_hunk(&mut self, edit: usize, hunk: &Hunk, replace_all: bool) {
        let (old, new) = (keys(&hunk.old), keys(&hunk.new));
        let places = if new.iter().any(|key| key.contains(char::is_alphanumeric)) {
            self.places(&new)
        } else {
            Vec::new()
        };
        if places.len() == 1 || (replace_all && !places.is_empty()) {
            return places
                .into_iter()
                .rev()
                .for_each(|start| self.replace(edit, start, &old, &new));
        }
        let same = align(&strs(&old), &strs(&new));
        for (_, ours) in self.recognise(&new, |theirs| same[theirs].is_none()) {
            self.credit(ours, edit);
            self.lines[ours].present = None;
        }
    }

    /// The lines at which `new` occurs, without overlaps. Its first and last line may be parts of
    /// longer ones.
    fn places(&self, new: &[String]) -> Vec<usize> {
        let fits = |window: &[Line], is_exact: bool| match (new, window) {
            _ if is_exact => new.iter().zip(window).all(|(key, line)| *key == line.key),
            ([only], [line]) => line.key.contains(only),
            ([first, middle @ .., last], [head, body @ .., tail]) => {
                middle.iter().zip(body).all(|(key, line)| *key == line.key)
                    && head.key.ends_with(first)
                    && tail.key.starts_with(last)
            }
            _ => false,
        };
        let find = |is_exact| {
            let mut found: Vec<_> = self
                .lines
                .windows(new.len())
                .enumerate()
                .filter(|(_, w)| fits(w, is_exact))
                .map(|(at, _)| at)
                .collect();
            found.dedup_by(|next, last| *next < *last + new.len());
            found
        };
        Some(find(true)).filter(|exact| !exact.is_empty()).unwrap_or_else(|| find(false))
    }

    /// Puts `old` back where `new` is at line `start`.
    fn replace(&mut self, edit: usize, start: usize, old: &[String], new: &[String]) {
        let range = start..start + new.len();
        let (first, last) = (&self.lines[start].key, &self.lines[range.end - 1].key);
        let (prefix, suffix) = match new {
            [only] => first.split_once(only).unwrap_or_default(),
            _ => (&first[..first.len() - new[0].len()], &last[new[new.len() - 1].len()..]),
        };
        // A short part of a line could be there by chance, until an earlier edit bears it out.
        let is_doubtful =
            matches!(new, [only] if only.len() < MIN_FRAGMENT_BYTES && only.len() < first.len());
        let mut before = old.to_vec();
        before[0].insert_str(0, prefix);
        before[old.len() - 1].push_str(suffix);
        let after: Vec<_> = self.lines[range.clone()].iter().map(|line| &*line.key).collect();
        let same = align(&strs(&before), &after);
        let mut restored: Vec<_> = before.into_iter().map(|key| Line::new(key, None)).collect();
        for (line, same) in range.clone().zip(same) {
            match same {
                Some(at) => restored[at] = self.lines[line].clone(),
                None if is_doubtful => {
                    let Line { present, supposed, .. } = self.lines[line];
                    restored[0].supposed = present.map(|present| (present, edit)).or(supposed);
                }
                None => self.credit(line, edit),
            }
        }
        self.lines.splice(range, restored);
    }

    /// Pairs some of `theirs` with our lines: distinctive ones that are unique on both sides or
    /// that line up in a run, and any equal lines that adjoin those.
    fn recognise(
        &self,
        theirs: &[String],
        is_wanted: impl Fn(usize) -> bool,
    ) -> Vec<(usize, usize)> {
        // For each key, how often it is on each side and where it last was on ours.
        let mut seen: HashMap<&str, (usize, usize, usize)> = HashMap::default();
        theirs.iter().for_each(|key| seen.entry(key).or_default().0 += 1);
        for (at, line) in self.lines.iter().enumerate() {
            if let Some(counts) = seen.get_mut(&*line.key) {
                (counts.1, counts.2) = (counts.1 + 1, at);
            }
        }
        let anchor = |key: &String| {
            Some(seen[&**key])
                .filter(|&(a, b, _)| (a, b) == (1, 1) && is_telling(key))
                .map(|(.., at)| at)
        };
        let mut ours: Vec<_> = theirs.iter().map(anchor).collect();
        let mut is_taken = vec![false; self.lines.len()];
        ours.iter().flatten().for_each(|&at| is_taken[at] = true);
        let forwards = (1..theirs.len()).map(|at| (at - 1, at, 1));
        for (from, to, step) in
            forwards.clone().chain(forwards.rev().map(|(before, at, _)| (at, before, -1)))
        {
            let next = ours[from]
                .and_then(|at| at.checked_add_signed(step))
                .filter(|_| ours[to].is_none());
            if let Some(next) = next.filter(|&at| {
                self.lines.get(at).is_some_and(|line| line.key == theirs[to]) && !is_taken[at]
            }) {
                (ours[to], is_taken[next]) = (Some(next), true);
            }
        }
        ours.into_iter()
            .enumerate()
            .filter_map(|(theirs, ours)| Some((theirs, ours?)).filter(|_| is_wanted(theirs)))
            .collect()
    }
}
