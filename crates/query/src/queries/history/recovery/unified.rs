//! Edits as patches that `git apply` takes, from the file as rebuilt before and after each.

use sidx_transcript::{Action, Evidence, Step, paths};

use super::{
    diff::diff,
    draft::Draft,
    gap::Gap,
    timeline::{Moment, Timeline},
};
use crate::{
    corpus::{
        owners::Owners,
        repository::Locator,
        touches::{Closeness, NamedFile, Touch, Touches},
    },
    error::Result,
    queries::history::writes::{Write, Writes},
};

/// The patches for one edit.
#[derive(Clone, Default)]
pub(crate) struct Patches {
    /// From the file as the previous edit left it to the file as this one found it.
    pub(crate) drift: Option<String>,
    pub(crate) edit: Option<String>,
    /// Why the file may not have been as `edit` has it.
    pub(crate) gaps: Vec<Gap>,
    pub(crate) is_masked: bool,
}

/// A file's text as it was and as it is shown. Both are `None` if the file did not exist.
#[derive(Clone, Default)]
struct Text {
    plain: Option<String>,
    shown: Option<String>,
}

/// Keeps the edits of one worktree or clone: the one that was named if it has any, or else that of
/// the newest. Edits under a former name stay.
pub(crate) fn keep_one_copy(
    target: &NamedFile,
    locator: &Locator<'_>,
    writes: &mut Writes<'_>,
) -> Result<()> {
    let mut copies = Vec::new();
    for (_, Write { touch, .. }) in &writes.list {
        let path = &*writes.paths[touch.path];
        let relative = locator.locate(locator.view.session_of(touch.source), path)?;
        let is_copy = touch.closeness == Closeness::SameEnding
            || relative.is_some() && relative == target.file.relative;
        copies.push(is_copy.then_some(path));
    }
    let named = copies.iter().flatten().find(|path| paths::is_same(path, &target.file.absolute));
    let Some(chosen) = named.or(copies.iter().flatten().next()) else { return Ok(()) };
    let mut kept = copies.iter().map(|copy| copy.is_none_or(|path| paths::is_same(path, chosen)));
    writes.list.retain(|_| kept.next() == Some(true));
    Ok(())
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
    let (mut all, mut previous) = (Vec::new(), None::<Text>);
    let patch =
        |old: &Option<String>, new: &Option<String>| diff(&name, old.as_deref(), new.as_deref());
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
        let (known, gaps) = (before.text.is_some(), after.gaps.clone());
        let [before, after] = [before, after].map(|draft| Text {
            plain: draft.present().map(str::to_owned),
            shown: shown(draft.present()),
        });
        let before = if known { before } else { previous.clone().unwrap_or_default() };
        // Undoing a patch that creates a file deletes it, and a redirection does not say what was there.
        let is_new = edit.op.action() == Action::Create && edit.op.evidence() == Evidence::Tool;

        all.push(if known || previous.is_some() || is_new {
            let edit = patch(&before.shown, &after.shown);
            let has_masks = [&before, &after].iter().any(|text| text.shown != text.plain);
            Patches {
                drift: previous
                    .map(|previous| patch(&previous.shown, &before.shown))
                    .filter(|it| !it.is_empty()),
                is_masked: has_masks && edit != patch(&before.plain, &after.plain),
                edit: Some(edit),
                gaps,
            }
        } else {
            Patches::default()
        });
        previous = Some(after);
    }
    all.reverse();
    Ok(all)
}
