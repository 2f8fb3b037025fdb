//! Whether one record still holds.

use std::{ffi::OsString, io, path::PathBuf};

use foldhash::HashMap;
use sidx_store::{RecordRef, RecordState, Stamp};
use sidx_transcript::SideFile;

use super::disk::{Disk, FileKind, Stat};
use crate::{
    codes::VERSION,
    scope::Scope,
    stamp::{self, is_absence},
};

/// What has become of a known path.
pub(super) enum Finding {
    Gone,
    /// It is a link that is broken or not followed. That can change with no change to its folder.
    Link,
    Unreachable(io::Error),
    Changed {
        stat: Stat,
        can_resume: bool,
    },
}

pub(super) struct Checker<'a> {
    pub(super) scope: &'a dyn Scope,
    pub(super) rewritten: &'a [PathBuf],
    pub(super) disk: &'a Disk<'a>,
}

impl Checker<'_> {
    /// `None` if the record holds. `sides` spares looking twice at a side file that many share.
    pub(super) fn check(
        &self,
        record: RecordRef<'_>,
        is_barred: bool,
        sides: &mut HashMap<OsString, Stamp>,
    ) -> Option<Finding> {
        let path = record.file();
        if record.state() == RecordState::IdleLink || record.state() == RecordState::LostLink {
            return Some(Finding::Link);
        }
        let stat = match self.disk.stat(&path) {
            Ok(stat) if stat.kind != FileKind::Special => stat,
            Err(error) if !is_absence(&error) => return Some(Finding::Unreachable(error)),
            Err(_) if path.is_symlink() => return Some(Finding::Link),
            _ => return Some(Finding::Gone),
        };
        let mut holds = stamp::is_unchanged(record.stamp(), stat.stamp);
        let mut can_resume =
            record.is_source() && matches!(stat.kind, FileKind::File | FileKind::Member);
        if let Some(summary) = record.summary() {
            let twin = self
                .disk
                .twin_of(&path, self.scope)
                .filter(|_| record.state() != RecordState::Withheld);
            holds &= match (summary.twin(), &twin) {
                (Some(then), Some((_, now))) => stamp::is_unchanged(then, *now),
                (then, now) => then.is_none() && now.is_none(),
            };
            let owner_of_sides = twin
                .as_ref()
                .filter(|_| record.state() == RecordState::Shadowed)
                .map_or(&*path, |(twin, _)| twin);
            let mut is_valid = summary.projector() == VERSION
                && (is_barred || record.state() != RecordState::Withheld)
                && !self.rewritten.iter().any(|rewritten| *rewritten == *path);
            for side in summary.sides() {
                let side_path = SideFile::locate(owner_of_sides, side.relative());
                let now = *sides
                    .entry(side_path.into())
                    .or_insert_with_key(|path| self.disk.clock.stamp_path(path.as_ref()));
                if !stamp::is_unchanged(side.stamp(), now) {
                    holds = false;
                    is_valid &= !side.restarts();
                }
            }
            holds &= is_valid;
            can_resume &= is_valid;
        }
        (!holds).then_some(Finding::Changed { stat, can_resume })
    }
}
