//! Finds the sessions whose edits are in a commit, whoever made it.

use std::{cmp::Reverse, collections::BTreeMap};

use foldhash::HashSet;

use super::{
    contribution::{Contribution, Relation, Trace},
    makers::{ROUNDING_MS, SKEW_MS},
    overlap::{ChangedLines, LineIx},
    writes::{self, Loaded, Write},
};
use crate::{
    corpus::{
        ix::Owner,
        owners::Owners,
        repository::Locator,
        touches::{Closeness, Identity, Touches},
    },
    error::Result,
    git::commit::Commit,
};

/// Older edits are read only for a file that the recent ones leave unexplained.
pub(super) const RECENT_MS: i64 = 24 * 3_600_000;

/// For how long a change is taken to be in the next commit of its file, if its lines are not recorded
/// or have been reworked.
const COMMAND_MS: i64 = 3 * 3_600_000;

/// How many of a commit's files are looked at, and how many edits of each.
pub(super) const MAX_FILES: usize = 300;
const MAX_EDITS: usize = 200;

/// A session wrote a commit if its lines weigh this much, which is two or three of them; or if they
/// are this share of it. The lines of older edits are more likely to be there by chance, so those
/// must weigh more, and be half that share unless the commit is a squash.
const ENOUGH_WEIGHT: usize = 80;
const ENOUGH_OLDER_WEIGHT: usize = 400;
const ENOUGH_PERCENT: usize = 30;

/// It also did if it wrote most of what changed in one file, and that weighs this much.
const MIN_FILE_WEIGHT: usize = 8;

/// One of the commit's files.
struct File {
    lines: ChangedLines,
    explained: HashSet<LineIx>,
    /// The edits that are not recent, the latest first.
    older: Vec<Write>,
}

/// What one session accounts for.
struct Share {
    /// Its weightiest edit, and that weight.
    best: (usize, Contribution),
    weight: usize,
    recent_weight: usize,
    /// For each file that it accounts for some of, the weight of its lines there.
    files: BTreeMap<usize, usize>,
    latest: Option<i64>,
}

/// The sessions whose edits are in `commit`, those with the most first.
pub(super) fn of(
    locator: &Locator<'_>,
    owners: &Owners,
    commit: &Commit,
) -> Result<Vec<Contribution>> {
    let view = locator.view;
    let (mut touches, mut file_of_path) = (Touches::default(), Vec::new());
    let (mut files, mut recent) = (Vec::new(), Vec::new());
    for (nth, patch) in commit.files.iter().take(MAX_FILES).enumerate() {
        for path in patch.renamed_from.iter().chain([&patch.path]) {
            let file = Identity::inside(locator.repository, path);
            touches.gather_same(locator, &file, commit.committed + SKEW_MS, Closeness::Same)?;
        }
        file_of_path.resize(touches.paths.len(), nth);
        let written = touches.list.drain(..).filter(|touch| touch.op.writes());
        let mut edits: Vec<_> = written
            .filter_map(|touch| Some(Write { touch, owner: owners.of_source(view, touch.source)? }))
            .collect();
        // The last edit before the commit has a line; then the first that an amend may have added.
        edits.sort_by_key(|Write { touch, .. }| {
            let age = touch.time.map_or(RECENT_MS, |time| commit.authored + 1000 - time);
            (
                !(0..=RECENT_MS).contains(&age),
                age > 0,
                age.abs(),
                Reverse((touch.source, touch.ordinal)),
            )
        });
        edits.truncate(MAX_EDITS);
        let is_older = |edit: &mut Write| {
            edit.touch.time.is_some_and(|time| commit.authored - time > RECENT_MS)
        };
        let older = edits.extract_if(.., is_older).collect();
        recent.extend(edits);
        files.push(File { lines: ChangedLines::of(patch), explained: HashSet::default(), older });
    }

    let mut shares = BTreeMap::<Owner, Share>::new();
    for is_recent in [true, false] {
        let unexplained = files.iter().filter(|file| !is_recent && !file.is_explained());
        let older: Vec<_> = unexplained.flat_map(|file| file.older.iter().copied()).collect();
        for edit in writes::load(view, &touches.paths, if is_recent { &recent } else { &older })? {
            let nth = file_of_path[edit.write.touch.path];
            let Some(weight) = files[nth].take_lines(&edit, commit, is_recent) else { continue };
            let new = || {
                (weight, edit.contribution(if weight > 0 { Trace::Lines } else { Trace::Files }))
            };
            let share = shares.entry(edit.write.owner).or_insert_with(|| Share {
                best: new(),
                weight: 0,
                recent_weight: 0,
                files: BTreeMap::new(),
                latest: None,
            });
            if weight > share.best.0 {
                share.best = new();
            }
            share.weight += weight;
            share.recent_weight += if is_recent { weight } else { 0 };
            *share.files.entry(nth).or_default() += weight;
            share.latest = share.latest.max(edit.write.touch.time);
        }
    }

    let total: usize = files.iter().map(|file| file.lines.total_weight()).sum();
    let is_enough = |share: &Share| match share.weight {
        0 => {
            let own = share.files.keys().filter(|&&nth| !files[nth].is_explained());
            let paths: Vec<_> = own.map(|&nth| &*commit.files[nth].path).collect();
            2 * paths.len() >= files.len()
                && !is_committed_since(locator, commit, &paths, share.latest)
        }
        weight => {
            let has_file = |(&nth, &own): (&usize, &usize)| {
                own >= MIN_FILE_WEIGHT && 2 * own > files[nth].lines.total_weight()
            };
            share.recent_weight >= ENOUGH_WEIGHT
                || 100 * weight >= ENOUGH_PERCENT * total
                || (weight >= ENOUGH_OLDER_WEIGHT
                    && (commit.is_squash() || 200 * weight >= ENOUGH_PERCENT * total))
                || share.files.iter().any(has_file)
        }
    };
    let mut shares: Vec<_> = shares.into_values().filter(is_enough).collect();
    shares.sort_by_key(|share| Reverse((share.weight, share.files.len(), share.best.1.time)));
    Ok(shares.into_iter().map(|share| share.best.1.to(commit)).collect())
}

/// Whether an earlier commit has taken the changes that some files had got by `time`.
fn is_committed_since(
    locator: &Locator<'_>,
    commit: &Commit,
    paths: &[&str],
    time: Option<i64>,
) -> bool {
    let last = locator
        .repository
        .git
        .as_ref()
        .and_then(|git| locator.view.unless_gap(git.last_change(commit, paths))?);
    last.is_some_and(|last| {
        time < Some(last.authored + ROUNDING_MS) && last.authored <= commit.authored
    })
}

impl File {
    fn is_explained(&self) -> bool {
        let weight = self.lines.weight_of(&self.explained);
        weight > 0 && 2 * weight >= self.lines.total_weight()
    }

    /// Gives an edit those of its lines that no other has, and returns their weight. That is 0 for a
    /// recent change that only the file speaks for, and `None` if the edit accounts for nothing.
    fn take_lines(&mut self, edit: &Loaded, commit: &Commit, is_recent: bool) -> Option<usize> {
        let mut own = self.lines.written_by(&edit.changes);
        // What an old edit removed on one branch, anyone may have removed on another.
        own.retain(|&line| is_recent || self.lines.is_added(line));
        // Clocks may be off, but an edit that is later may also only write the commit's lines again.
        let is_late = edit.write.touch.time > Some(commit.committed + ROUNDING_MS);
        own.retain(|_| !is_late || self.lines.has_all_of(&edit.changes));
        let is_in_commit = !own.is_empty();
        own.retain(|&line| self.explained.insert(line));
        if is_in_commit {
            return Some(self.lines.weight_of(&own)).filter(|&weight| weight > 0);
        }
        let is_just_before =
            (0..COMMAND_MS).contains(&(commit.authored + ROUNDING_MS - edit.write.touch.time?));
        (is_just_before && (!edit.has_text() || self.lines.has_remains_of(&edit.changes)))
            .then_some(0)
    }
}

impl Loaded {
    pub(super) fn has_text(&self) -> bool {
        self.changes.iter().any(|change| !change.hunks.is_empty())
    }

    pub(super) fn contribution(&self, trace: Trace) -> Contribution {
        let Write { touch, owner } = self.write;
        Contribution {
            owner,
            source: touch.source,
            ordinal: touch.ordinal,
            event: self.access.r#ref,
            time: self.access.timestamp,
            relation: Relation::Wrote,
            trace,
            name: None,
            subject: None,
        }
    }
}
