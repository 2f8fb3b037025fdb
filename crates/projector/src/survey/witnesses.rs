//! Spares a `stat` of each shadowed copy, and a second one of its twin.
//!
//! Such a copy adds nothing to any answer. That can change only if its twin does, or if the copy is
//! replaced or removed, which shows in its folder.

use std::path::is_separator;

use foldhash::{HashMap, HashSet};
use sidx_store::{Catalog, NodeIx, RecordRef, RecordState, Stamp, SummaryRef};

use super::check::Finding;
use crate::codes::VERSION;

/// The records that a survey has found to hold.
#[derive(Default)]
pub(super) struct Witnesses<'a> {
    /// By the version in their stamps.
    sources: HashMap<u64, SummaryRef<'a>>,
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
                Some(summary) if record.is_source() => {
                    _ = witnesses.sources.insert(record.stamp().version, summary)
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
        let has_same_twin = |summary: SummaryRef<'_>| {
            let then = summary.twin().filter(|stamp| stamp.settled);
            let twin = then.and_then(|stamp| self.sources.get(&stamp.version));
            summary.projector() == VERSION
                && twin.is_some_and(|&twin| sides(twin) == sides(summary))
        };
        let folder = copy.path().iter().rposition(|&byte| is_separator(byte.into()));
        copy.stamp().settled
            && folder.is_some_and(|end| self.folders.contains(&copy.path()[..end]))
            && copy.summary().is_some_and(has_same_twin)
    }
}
