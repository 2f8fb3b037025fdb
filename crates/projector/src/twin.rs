//! Avoids indexing a compressed copy while its twin, the live file, has all of the copy's content.

use std::path::Path;

use sidx_store::Summary;
use sidx_transcript::{Header, SideCache, SideFile, file};

use crate::content::{Seal, begins_with};

/// Whether the transcript at `twin`, which `summary` describes, has all the text of the one at
/// `copy`: its records, what its side files hold, and a title if it has one.
pub(crate) fn shadows(twin: &Path, summary: &Summary, copy: &Path, cache: &mut SideCache) -> bool {
    let has_side = |relative: &str| {
        let kept = file::compressed(&SideFile::locate(copy, relative));
        !kept.exists() || has_all_of(&SideFile::locate(twin, relative), &kept)
    };
    let (of_events, of_title): (Vec<_>, Vec<_>) =
        summary.sides.iter().partition(|side| side.restarts);
    let mut has_lost_title = || {
        !summary.title_is_stored
            && !of_title.is_empty()
            && Header::peek(copy, cache).is_ok_and(|header| header.title().is_some())
    };
    summary.format.is_some()
        && summary.error.is_none()
        && has_all_of(twin, copy)
        && of_events.iter().all(|side| has_side(&side.relative))
        && !has_lost_title()
}

fn has_all_of(live: &Path, copy: &Path) -> bool {
    // Only files that sidx compressed are sure to have a seal.
    Seal::of(copy).is_some_and(|seal| seal.fits(live).unwrap_or(false))
        || file::open(live).and_then(|live| begins_with(live, file::open(copy)?)).unwrap_or(false)
}
