//! Follows a file back through its renames: those that Git knows, and those that sessions recorded.

use std::io::{self, Read};

use foldhash::HashSet;
use sidx_projector::Op;
use sidx_transcript::{Action, file};

use super::{Closeness, Identity, NamedFile, Touch, Touches};
use crate::{
    corpus::{repository::Locator, view::View},
    error::Result,
    git::commit::FormerName,
};

/// How much of a file is compared with what was written under its former names.
const MAX_COMPARED_BYTES: u64 = 1 << 20;

/// How many folders above a file are checked for having been renamed.
const MAX_FOLDER_DEPTH: usize = 4;

impl NamedFile {
    /// The names that Git knows the file by from the time of the first session on.
    pub(crate) fn former_names(&self, view: &View<'_>) -> Vec<FormerName> {
        let Some((git, path)) = self.in_git() else { return Vec::new() };
        let since = view.first_time();
        let names =
            git.recall(view.memos(), ("names", path), since, || git.former_names(path, since));
        view.unless_gap(names).unwrap_or_default()
    }

    /// Each of the file's former names with the text that it has now, for [`Locator::knowing`].
    pub(crate) fn under_names(&self, former_names: &[FormerName]) -> Vec<(String, String)> {
        let text = || {
            file::open(self.file.absolute.as_ref())
                .and_then(|file| io::read_to_string(file.take(MAX_COMPARED_BYTES)))
        };
        former_names.iter().map(|(name, _)| (name.clone(), text().unwrap_or_default())).collect()
    }

    pub(super) fn follow(
        &self,
        locator: &Locator<'_>,
        former_names: &[FormerName],
        touches: &mut Touches,
    ) -> Result<()> {
        let (view, mut followed) = (locator.view, HashSet::default());
        // Each name that the file has had, until when, and the touches under that name.
        let mut names = vec![(self.file.clone(), i64::MAX, 0..touches.list.len())];
        for (name, until) in former_names {
            let (old, first) = (Identity::inside(&self.repository, name), touches.list.len());
            touches.gather_same(locator, &old, *until, Closeness::Same)?;
            names.push((old, *until, first..touches.list.len()));
        }
        while let Some((file, until, found)) = names.pop() {
            let own = touches.list[found]
                .iter()
                .map(|touch| (*touch, touches.paths[touch.path].clone(), ""));
            let mut moves: Vec<_> = own.collect();
            // Moving a folder moves all that is in it.
            for (end, _) in
                file.absolute.rmatch_indices('/').take(MAX_FOLDER_DEPTH).filter(|&(end, _)| end > 0)
            {
                let (folder, rest) = file.absolute.split_at(end);
                let folder = Identity {
                    absolute: folder.to_owned(),
                    relative: self.repository.relative(folder).map(str::to_owned),
                };
                let mut of_folder = Touches::default();
                of_folder.gather_same_if(locator, &folder, Closeness::Same, |posting| {
                    Op(posting.op).action() == Action::Rename && posting.time <= Some(until)
                })?;
                moves.extend(
                    of_folder
                        .list
                        .iter()
                        .map(|touch| (*touch, of_folder.paths[touch.path].clone(), rest)),
                );
            }
            moves.retain(|(touch, ..)| {
                touch.op.action() == Action::Rename && touch.closeness != Closeness::Partial
            });
            for (Touch { source, ordinal, time, closeness, .. }, new_name, rest) in moves {
                let mut old_name = None;
                view.accesses(source, |access| {
                    if access.ordinal() == ordinal && access.resolved() == new_name {
                        old_name = old_name
                            .take()
                            .or(access.renamed_from().map(|old| format!("{old}{rest}")));
                    }
                })?;
                let Some(old_name) =
                    old_name.filter(|_| followed.insert((source, ordinal, new_name)))
                else {
                    continue;
                };
                let relative = locator.locate(view.session_of(source), &old_name)?;
                let old = Identity { absolute: view.scope.localize(&old_name), relative };
                // What had that name after the move is another file.
                let (until, first) = (time.unwrap_or(i64::MAX), touches.list.len());
                touches.gather_same(locator, &old, until, closeness)?;
                names.push((old, until, first..touches.list.len()));
            }
        }
        // A file that was moved away and back is found twice.
        let (mut seen, paths) = (HashSet::default(), &touches.paths);
        touches.list.sort_by_key(|touch| touch.closeness);
        touches.list.retain(|touch| {
            seen.insert((touch.source, touch.ordinal, touch.op.0, &paths[touch.path]))
        });
        Ok(())
    }
}
