//! Edits as patches that `git apply` takes, from the file as rebuilt before and after each.

use sidx_transcript::{Step, paths};

use super::{
    diff::diff,
    draft::Draft,
    timeline::{Moment, Timeline},
};
use crate::{
    corpus::{
        owners::Owners,
        repository::Locator,
        touches::{Closeness, NamedFile, Touch, Touches},
    },
    error::Result,
};

/// The patches for one edit.
#[derive(Clone, Default)]
pub(crate) struct Patches {
    /// From the file as the previous edit left it to the file as this one found it.
    pub(crate) drift: Option<String>,
    pub(crate) edit: Option<String>,
}

/// The patches for each of `edits`, which are some of `touches` and newest first.
pub(crate) fn patches(
    target: &NamedFile,
    locator: &Locator<'_>,
    owners: &Owners,
    mut touches: Touches,
    edits: &[Touch],
) -> Result<Vec<Patches>> {
    let (view, Some(newest)) = (locator.view, edits.first()) else { return Ok(Vec::new()) };
    touches.list.retain(|touch| touch.closeness != Closeness::Partial);
    let mut timeline = Timeline::new(locator, owners, touches);
    let recorded = timeline.path_of(newest);
    let name = (target.file.relative.as_deref().filter(|_| newest.closeness == Closeness::Same))
        .or_else(|| paths::strip_folder(recorded, view.cwd(view.session_of(newest.source))?))
        .unwrap_or(paths::file_name(recorded))
        .replace('\\', "/");
    // Whole texts are masked, since a patch could show part of a secret without what gives it away.
    let shown = |text: Option<&str>| text.map(|text| view.shown(text).into_owned());
    let (mut all, mut previous) = (Vec::new(), None::<Option<String>>);
    timeline.read_until(edits, |_| false)?;
    for edit in edits.iter().rev() {
        view.check_cancel()?;
        let (path, moment) = (timeline.path_of(edit).to_owned(), Moment::of(view, edit));
        let revision = timeline.read_until(&[*edit], |_| true)?.pop();
        let after = timeline.rebuild(&path, &|other| other <= moment)?;
        let is_missed = revision.as_ref().is_none_or(|it| after.misses(it.r#ref));
        let (Some(revision), Some(_), false) = (revision, &after.text, is_missed) else {
            all.push(Patches::default());
            continue;
        };
        let before = match (revision.steps.first(), &revision.renamed_from) {
            (Some(Step::Holds(text)), _) => Draft { text: Some(text.clone()), ..Draft::default() },
            (_, old) => timeline.rebuild(old.as_ref().unwrap_or(&path), &|other| other < moment)?,
        };
        let before = match before.text {
            Some(_) => shown(before.present()),
            None => previous.clone().flatten(),
        };
        let after = shown(after.present());
        let patch = |old: &Option<String>, new: &Option<String>| {
            diff(&name, old.as_deref(), new.as_deref())
        };
        let drift = previous.map(|previous| patch(&previous, &before));
        all.push(Patches {
            drift: drift.filter(|it| !it.is_empty()),
            edit: Some(patch(&before, &after)),
        });
        previous = Some(after);
    }
    all.reverse();
    Ok(all)
}
