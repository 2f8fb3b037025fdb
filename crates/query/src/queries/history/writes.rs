//! Finds the writes to one file in the index, and reads their records from the transcripts.

use std::{borrow::Cow, cmp::Reverse, path::Path};

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sidx_transcript::{Action, Change, Operation, Position};
use xxhash_rust::xxh3::xxh3_64;

use super::reason::{Reason, Reasons};
use crate::{
    corpus::{
        ix::Owner,
        owners::{OwnerKey, Owners},
        touches::{Closeness, NamedFile, Touch, Touches},
        view::View,
    },
    error::Result,
    queries::files::FileAccess,
};

/// One call that wrote the file.
#[derive(Clone, Copy)]
pub(super) struct Write {
    pub(super) touch: Touch,
    pub(super) owner: Owner,
}

/// Orders writes, newest first. In one session, the order of the file decides between equal times.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct WriteKey<'a> {
    owner: OwnerKey<'a>,
    ordinal: Reverse<u32>,
    /// The id of the session that made the call.
    author: Cow<'a, str>,
    /// A hash of the path, since a cursor holds the key and the path itself may contain a secret.
    path_hash: u64,
}

/// A write, with its record read again.
pub(super) struct Loaded {
    pub(super) write: Write,
    pub(super) access: FileAccess,
    /// One for each time that the call wrote the file.
    pub(super) changes: Vec<Change>,
}

impl Loaded {
    pub(super) fn reason<'a>(&self, view: &View<'a>, reasons: &mut Reasons<'a>) -> Result<Reason> {
        reasons.before(view, self.write.touch.source, self.write.touch.ordinal)
    }
}

/// The writes to one file.
pub(super) struct Writes<'a> {
    pub(super) list: Vec<(WriteKey<'a>, Write)>,
    pub(super) paths: Vec<String>,
    /// Whether they are of that very file, and not of others that end like it.
    pub(super) is_known: bool,
}

impl<'a> Writes<'a> {
    /// The writes among the touches of `target`.
    pub(super) fn among(
        view: &View<'a>,
        target: &NamedFile,
        Touches { list, paths }: Touches,
        owners: &Owners,
    ) -> Self {
        let is_known = list.iter().any(|touch| touch.closeness == Closeness::Same)
            || Path::new(&target.file.absolute).exists();
        let wanted = if is_known { Closeness::Same } else { Closeness::SameEnding };
        let mut writes: Vec<_> = list
            .into_iter()
            .filter(|touch| touch.closeness == wanted && touch.op.writes())
            .collect();
        // A call is one edit, though it wrote the file twice or under both its names. The new
        // name was found first.
        writes.sort_by_key(|touch| (touch.source, touch.ordinal));
        writes.dedup_by(|next, kept| {
            (next.source, next.ordinal) == (kept.source, kept.ordinal)
                && (is_known
                    || next.op.action() == Action::Rename
                    || paths[next.path] == paths[kept.path])
        });
        let keyed = |touch: Touch| {
            let owner = owners.of_source(view, touch.source)?;
            let key = WriteKey {
                owner: view.key_at(touch.time.unwrap_or(i64::MIN), owner),
                ordinal: Reverse(touch.ordinal),
                author: view.id(view.session_of(touch.source)).into(),
                path_hash: xxh3_64(paths[touch.path].as_bytes()),
            };
            Some((key, Write { touch, owner }))
        };
        Self { list: writes.into_iter().filter_map(keyed).collect(), paths, is_known }
    }
}

/// Reads the records of these writes, visiting each transcript once. The order is kept.
/// `paths` are those that their touches refer to.
pub(super) fn load(view: &View<'_>, paths: &[String], writes: &[Write]) -> Result<Vec<Loaded>> {
    let mut numbered: Vec<_> = writes.iter().copied().enumerate().collect();
    numbered.sort_by_key(|(_, write)| write.touch.source);
    let by_source = numbered.par_chunk_by(|(_, a), (_, b)| a.touch.source == b.touch.source);
    let loaded: Vec<_> =
        by_source.map(|group| load_from_one_source(view, paths, group)).collect::<Result<_>>()?;
    let mut loaded: Vec<_> = loaded.into_iter().flatten().collect();
    loaded.sort_unstable_by_key(|&(number, _)| number);
    Ok(loaded.into_iter().map(|(_, edit)| edit).collect())
}

fn load_from_one_source(
    view: &View<'_>,
    paths: &[String],
    numbered: &[(usize, Write)],
) -> Result<Vec<(usize, Loaded)>> {
    view.check_cancel()?;
    let (_, Write { touch: Touch { source, .. }, .. }) = numbered[0];
    let wanted: HashMap<_, _> = numbered
        .iter()
        .map(|&(number, write)| {
            ((write.touch.ordinal, &*paths[write.touch.path.get()]), (number, write))
        })
        .collect();
    let (mut found, turn_offset) = (HashMap::default(), view.turn_offset(source)?);
    view.accesses(source, |access| {
        if access.writes()
            && let Some(&(number, write)) = wanted.get(&(access.ordinal(), access.resolved()))
        {
            let position = Position { offset: access.offset(), nth: access.nth() };
            let access = view.describe(access, write.owner, source, turn_offset);
            found
                .entry(number)
                .or_insert((position, Loaded { write, access, changes: Vec::new() }));
        }
    })?;
    let positions: Vec<_> = found.values().map(|&(position, _)| position).collect();
    let events = view.events_at(source, &positions)?;
    for (position, Loaded { access, changes, .. }) in found.values_mut() {
        let effects = events.get(position).into_iter().flat_map(|event| event.effects());
        let own = effects.filter(|effect| {
            (access.path == effect.path || access.resolved_path == effect.path)
                && effect.action.operation() == Operation::Write
        });
        *changes = own.map(|effect| effect.change).collect();
    }
    Ok(found.into_iter().map(|(number, (_, edit))| (number, edit)).collect())
}
