//! Which of the lines that a commit changes in a file an edit accounts for.

use foldhash::{HashMap, HashSet};
use sidx_transcript::{Change, Hunk};

use super::rewind::key;
use crate::git::commit::FilePatch;

/// A line weighs as many as it has letters and digits, up to this.
const MAX_WEIGHT: usize = 60;

/// An edit of which little is in a commit may still be the most of that commit, if it is this much.
const MIN_PARTIAL_WEIGHT: usize = 40;

/// Fewer lines than this are no sign that an edit was reworked into a commit.
const MIN_REMAINING_LINES: usize = 3;

/// A shorter part of a line could be in the commit by chance.
const MIN_FRAGMENT_BYTES: usize = 12;

/// The distinct lines that a commit adds to a file and removes from it, without their white space. One
/// that it does both with was only moved.
pub(super) struct ChangedLines {
    added: HashMap<String, LineIx>,
    removed: HashMap<String, LineIx>,
    moved: HashSet<String>,
    /// The letters and digits of all the added lines, in order.
    letters: String,
    /// Those of the added lines come first.
    weights: Vec<usize>,
}

sidx_store::index_type! {
    /// One of a file's changed lines.
    pub(super) struct LineIx;
}

fn weight(key: &str) -> usize {
    key.chars().filter(|c| c.is_alphanumeric()).take(MAX_WEIGHT).count()
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

fn keys<'l>(lines: impl IntoIterator<Item = &'l str>) -> HashSet<String> {
    lines.into_iter().map(key).filter(|key| weight(key) > 0).collect()
}

impl ChangedLines {
    pub(super) fn of(patch: &FilePatch) -> Self {
        let [added, removed] =
            [&patch.added, &patch.removed].map(|lines| keys(lines.iter().map(String::as_str)));
        let moved: HashSet<_> = added.intersection(&removed).cloned().collect();
        let mut weights = Vec::new();
        let [added, removed] = [added, removed].map(|keys| {
            let numbered = |key: String| {
                weights.push(weight(&key));
                (key, LineIx::new(weights.len() - 1))
            };
            keys.into_iter().filter(|key| !moved.contains(key)).map(numbered).collect()
        });
        Self { added, removed, moved, letters: letters(&patch.added.concat()), weights }
    }

    pub(super) fn is_added(&self, line: LineIx) -> bool {
        line.get() < self.added.len()
    }

    pub(super) fn total_weight(&self) -> usize {
        self.weights.iter().sum()
    }

    /// The lines that an edit accounts for. There are none unless the edit as a whole is in the commit,
    /// since any two changes have some lines in common.
    pub(super) fn written_by(&self, changes: &[Change]) -> HashSet<LineIx> {
        let (mut found, absent_weight) = self.compare(changes);
        let found_weight = self.weight_of(&found);
        let is_most_of_commit =
            found_weight >= MIN_PARTIAL_WEIGHT && 2 * found_weight >= self.total_weight();
        found.retain(|_| found_weight >= absent_weight || is_most_of_commit);
        found
    }

    /// Whether the commit has every line of an edit.
    pub(super) fn has_all_of(&self, changes: &[Change]) -> bool {
        self.compare(changes).1 == 0
    }

    /// Whether the commit looks like what became of an edit: a person has reworded most of it, a formatter
    /// has laid it out anew, or it wrote the whole file to change a little. This is no sign by itself, but
    /// is for the file's next commit.
    pub(super) fn has_remains_of(&self, changes: &[Change]) -> bool {
        let found = self.compare(changes).0;
        let found_weight = self.weight_of(&found);
        let has_lines =
            found.len() >= MIN_REMAINING_LINES && 2 * found_weight >= MIN_PARTIAL_WEIGHT;
        let has_all_added =
            !self.added.is_empty() && self.added.values().all(|line| found.contains(line));
        let new = changes.iter().flat_map(|change| &change.hunks).map(|hunk| letters(&hunk.new));
        has_lines
            || has_all_added
            || (self.letters.len() >= MIN_FRAGMENT_BYTES
                && new.collect::<String>().contains(&self.letters))
    }

    pub(super) fn weight_of(&self, lines: &HashSet<LineIx>) -> usize {
        lines.iter().map(|&line| self.weights[line]).sum()
    }

    /// The lines that an edit has too, and the weight of those of its own that the commit lacks.
    fn compare(&self, changes: &[Change]) -> (HashSet<LineIx>, usize) {
        let (mut found, mut absent_weight) = (HashSet::default(), 0);
        for hunk in changes.iter().flat_map(|change| &change.hunks) {
            let [old, new] = [&hunk.old, &hunk.new].map(|text| keys(text.lines()));
            let sides =
                [(new.difference(&old), &self.added), (old.difference(&new), &self.removed)];
            let mut absent = HashSet::default();
            for (own, theirs) in sides {
                for key in own.filter(|&key| !self.moved.contains(key)) {
                    match theirs.get(key) {
                        Some(&line) => found.insert(line),
                        None => absent.insert(key),
                    };
                }
            }
            for [old, new] in ends(hunk) {
                let lines = if absent.contains(&new) || absent.contains(&old) {
                    self.with_part(&old, &new)
                } else {
                    Vec::new()
                };
                absent.retain(|&key| lines.is_empty() || (*key != old && *key != new));
                found.extend(lines);
            }
            absent_weight += absent.into_iter().map(|key| weight(key)).sum::<usize>();
        }
        (found, absent_weight)
    }

    /// The lines in which the part `old` became `new`.
    fn with_part(&self, old: &str, new: &str) -> Vec<LineIx> {
        let before = self.removed.iter().filter(|(line, _)| !old.is_empty() && line.contains(old));
        let pairs = before.filter_map(|(line, &before)| {
            Some([before, *self.added.get(&line.replace(old, new))?])
        });
        let after = self
            .added
            .iter()
            .filter(|(line, _)| new.len() >= MIN_FRAGMENT_BYTES && line.contains(new));
        pairs.flatten().chain(after.map(|(_, &line)| line)).collect()
    }
}

/// The old and the new form of a hunk's first and last lines, which may be parts of longer ones.
fn ends(hunk: &Hunk) -> [[String; 2]; 2] {
    let texts = [&hunk.old, &hunk.new];
    [texts.map(|text| text.lines().next()), texts.map(|text| text.lines().next_back())]
        .map(|pair| pair.map(|line| key(line.unwrap_or_default())))
}
