//! Spares a `stat` of each shadowed copy, and a second one of its twin.
//!
//! Such a copy adds nothing to any answer. That can change only if its twin does, or if the copy
//! does. sidx replaces a copy by renaming, which shows in its folder.

use std::path::is_separator;

use foldhash::{HashMap, HashSet};
use sidx_store::{Catalog, NodeIx, RecordRef, RecordState, Stamp, SummaryRef};

use super::check::Finding;
use crate::codes::VERSION;

/// The records that a survey has found to hold.
#[derive(Default)]
pub(super) struct Witnesses<'a> {
    /// By the version in their stamps, which members of a container can share.
    sources: HashMap<u64, RecordRef<'a>>,
    folders: HashSet<&'a [u8]>,
}

impl<'a> Witnesses<'a> {
    /// `findings` are those of some of the `checked` nodes. Both are in order.
    pub(super) fn new(
        catalog: &'a Catalog,
        checked: &[NodeIx],
        findings: &[(NodeIx, Finding)],
    ) -> Self {
        let mut witnesses = Self::default();
        // On Windows a file keeps its stamp when it moves, and would vouch from its new place.
        if findings.iter().any(|(_, finding)| matches!(finding, Finding::Gone)) {
            return witnesses;
        }
        let holds =
            |node: &&NodeIx| findings.binary_search_by_key(*node, |&(node, _)| node).is_err();
        for record in checked.iter().filter(holds).map(|&node| catalog.latest(node)) {
            match record.summary() {
                Some(_) if record.is_source() => {
                    _ = witnesses.sources.insert(record.stamp().version, record)
                }
                None if record.state() == RecordState::Folder => {
                    _ = witnesses.folders.insert(record.path())
                }
                _ => {}
            }
        }
        witnesses
    }

    /// Whether the record of a shadowed copy is sure to hold.
    pub(super) fn vouch_for(&self, copy: RecordRef<'_>) -> bool {
        let sides = |summary: SummaryRef<'_>| -> Vec<Stamp> {
            summary.sides().map(|side| side.stamp()).collect()
        };
        let (folder, name) = split(copy.path());
        let has_same_twin = |summary: SummaryRef<'_>| {
            let then = summary.twin().filter(|stamp| stamp.settled);
            let twin = then.and_then(|stamp| self.sources.get(&stamp.version));
            summary.projector() == VERSION
                && twin.is_some_and(|twin| {
                    name.starts_with(split(twin.path()).1)
                        && twin.summary().map(sides) == Some(sides(summary))
                })
        };

        copy.stamp().settled
            && self.folders.contains(folder)
            && copy.summary().is_some_and(has_same_twin)
    }
}

/// A path's folder, and its name with the separator before it.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(path.iter().rposition(|&byte| is_separator(byte.into())).unwrap_or(0))
}
