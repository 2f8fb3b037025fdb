//! What a call and its result tell of a file's exact bytes.
//!
//! A [`Change`](super::Change) is for showing and comparing an edit, and drops line ends and
//! positions. A [`Step`] keeps all that is needed to make the edit again.

mod chunk;
pub(crate) mod listing;
mod patch;
pub(crate) mod rewrite;
pub(crate) mod step;

use self::{chunk::Chunk, rewrite::Rewrite, step::Step};
use super::{
    Action, Effect, Evidence, Operation,
    call::{Call, CommandLine},
    hunk::Hunk,
    targets,
};
use crate::{dialect::Dialect, event::ToolCall, json::Json, paths};

/// The member of a result's details that has the file's lines as the editor saved them, after any
/// formatter and any change by the user.
pub(crate) const SAVED_CONTENT: &str = "savedContent";

/// What a call did to the file that it wrote as `path`, given its result's details.
pub(crate) fn steps(call: Option<&ToolCall<'_>>, details: &Json<'_>, path: &str) -> Vec<Step> {
    let steps = reported(details, path).or_else(|| asked(call?, details, path));
    let mut steps = steps.unwrap_or_else(|| vec![Step::Unrecorded]);
    steps.extend(details[SAVED_CONTENT].as_str().map(|saved| Step::Lists(saved.to_owned())));
    steps
}

/// The steps that a result tells by itself.
fn reported(details: &Json<'_>, path: &str) -> Option<Vec<Step>> {
    if let Some(content) = details["content"].as_str()
        && matches!(details["type"].str(), "create" | "update")
    {
        return Some(original(details).into_iter().chain([Step::Write(content.into())]).collect());
    }
    let mut diffed = details["bashEditDiff"]["files"].items().iter();
    if let Some(file) = diffed.find(|file| file["filePath"].str() == path) {
        let chunks: Vec<_> = file["hunks"].items().iter().map(Chunk::structured).collect();
        return (!chunks.is_empty()).then(|| vec![Step::Rewrite(Rewrite::patching(chunks))]);
    }
    changed(&details["changes"], path)
}

/// The file before an edit, as Claude Code keeps it. It may leave a large one blank.
fn original(details: &Json<'_>) -> Option<Step> {
    let text = details["originalFile"].filled().or(details["originalFileContents"].filled());
    text.map(|text| Step::Holds(text.into()))
}

/// The steps in the changes that Codex reports for a patch.
fn changed(changes: &Json<'_>, path: &str) -> Option<Vec<Step>> {
    let mut changes = changes.members().into_iter();
    let (_, change) =
        changes.find(|(name, change)| *name == path || change["move_path"].str() == path)?;
    let content = change["content"].as_str().map(str::to_owned);
    Some(match change["type"].str() {
        "add" => vec![Step::Write(content?)],
        "delete" => content.map(Step::Holds).into_iter().chain([Step::Remove]).collect(),
        _ if change["move_path"].filled().is_some_and(|new| new != path) => vec![Step::Remove],
        _ => {
            let chunks = chunk::unified(change["unified_diff"].as_str()?);
            vec![Step::Rewrite(Rewrite::patching(chunks))]
        }
    })
}

fn asked(call: &ToolCall<'_>, details: &Json<'_>, path: &str) -> Option<Vec<Step>> {
    let mut effects = call.examine("").effects;
    effects.retain(|effect| effect.action.operation() == Operation::Write);
    let resolved =
        effects.iter().find(|effect| paths::is_same(&effect.path, path))?.resolved.clone();
    if is_understated(call, &effects, &resolved) {
        return None;
    }
    effects.retain(|effect| paths::is_same(&effect.resolved, &resolved));
    let mut steps = Vec::new();
    for effect in effects {
        let told = match call.typed() {
            Call::Changes { changes } => changed(changes, path),
            _ if effect.action == Action::Delete => Some(vec![Step::Remove]),
            _ if effect.action == Action::Rename && effect.renamed_from.is_none() => {
                Some(vec![Step::Remove])
            }
            Call::Edit { hunks, replace_all, .. } if effect.evidence == Evidence::Tool => {
                edited(call, details, hunks, replace_all)
            }
            typed => match patch_in(&typed) {
                Some(text) if effect.evidence == Evidence::Tool => {
                    patch::step(text, path).map(|step| vec![step])
                }
                _ => written(effect, runs_windows_shell(call, &typed)),
            },
        };
        steps.extend(told.unwrap_or_else(|| vec![Step::Unrecorded]));
    }
    Some(steps)
}

/// Whether a command does more to the file than its `writes` say: it names the file as a target
/// more often, or moves something there that it has itself just changed.
fn is_understated(call: &ToolCall<'_>, writes: &[Effect], resolved: &str) -> bool {
    let Call::Shell { command, .. } = call.typed() else { return false };
    let script = match command {
        CommandLine::Script(script) => script,
        CommandLine::Words(words) => words.last().copied().unwrap_or_default(),
    };
    let is_namesake = |path: &str| paths::file_name(path) == paths::file_name(resolved);
    let named = targets::commands(script).flat_map(|words| targets::targets(&words));
    let arrives = |effect: &&Effect| match effect.action {
        Action::Rename => effect.renamed_from.is_some(),
        action => action != Action::Delete,
    };
    let n_known =
        writes.iter().filter(arrives).filter(|effect| is_namesake(&effect.resolved)).count();
    let is_changed = |path: &str| {
        writes.iter().filter(arrives).any(|effect| paths::is_same(&effect.resolved, path))
    };
    let own = writes.iter().filter(|effect| paths::is_same(&effect.resolved, resolved));
    named.filter(|target| is_namesake(target)).count() > n_known
        || own.filter_map(|effect| effect.renamed_from.as_deref()).any(is_changed)
}

fn patch_in<'c>(call: &Call<'c>) -> Option<&'c str> {
    match call {
        Call::Patch { text, .. } | Call::Shell { command: CommandLine::Script(text), .. } => {
            Some(text)
        }
        Call::Shell { command: CommandLine::Words(words), .. } => words.last().copied(),
        _ => None,
    }
}

fn runs_windows_shell(call: &ToolCall<'_>, typed: &Call<'_>) -> bool {
    let names_one =
        |word: &str| ["powershell", "pwsh"].iter().any(|name| word.to_lowercase().contains(name));
    match typed {
        Call::Shell { command: CommandLine::Script(script), .. } => {
            call.dialect(script, call.cwd.as_deref()) != Dialect::Posix
                || script.split(' ').next().is_some_and(names_one)
        }
        Call::Shell { command: CommandLine::Words(words), .. } => {
            words.first().is_some_and(|word| names_one(word))
        }
        _ => false,
    }
}

/// The steps of a writing tool, a redirection or a move. Windows's shells choose line ends of
/// their own.
fn written(
    Effect { action, evidence, mut change, .. }: Effect,
    is_by_windows: bool,
) -> Option<Vec<Step>> {
    match (action, change.hunks.pop()) {
        (Action::Rename, None) => Some(Vec::new()),
        (_, Some(hunk)) if is_by_windows => change.whole_file.then(|| vec![Step::Lists(hunk.new)]),
        (_, Some(hunk)) if change.whole_file => Some(vec![Step::Write(hunk.new)]),
        (_, Some(hunk)) if evidence == Evidence::Shell && hunk.old.is_empty() => {
            Some(vec![Step::Append(hunk.new)])
        }
        _ => None,
    }
}

fn edited(
    call: &ToolCall<'_>,
    details: &Json<'_>,
    mut hunks: Vec<Hunk>,
    replace_all: bool,
) -> Option<Vec<Step>> {
    let input = &call.input;
    // Claude Code reports the edit as it was made, which the user or the tool may have adjusted.
    if let Some((old, new)) = details["oldString"].as_str().zip(details["newString"].as_str()) {
        hunks = vec![Hunk::new(old, new)];
    }
    let creates = ["old_string", "oldString"].iter().any(|&key| input[key].as_str() == Some(""));
    let step = match &*hunks {
        [] => return None,
        [only] if creates => Step::Write(only.new.clone()),
        [only] if input["mode"].str() == "append" => Step::Append(only.new.clone()),
        _ if !input["diff"].is_null() => Step::Rewrite(Rewrite::replacing_lines(hunks)),
        _ => {
            let is_global = replace_all || input["expected_replacements"].as_i64() > Some(1);
            let is_claudes = matches!(&*call.name, "Edit" | "MultiEdit")
                && (input["old_string"].as_str().is_some()
                    || input["edits"].items().iter().any(|edit| !edit["old_string"].is_null()));
            Step::Rewrite(Rewrite::replacing(hunks, is_global, is_claudes))
        }
    };
    let shown = details["structuredPatch"].items().iter().map(outcome_of);
    Some(original(details).into_iter().chain([step]).chain(shown.flatten()).collect())
}

/// What one of Claude Code's hunks shows of the file afterwards. It has spaces for tabs, so it can
/// check an edit but not make it.
fn outcome_of(hunk: &Json<'_>) -> Option<Step> {
    let line = chunk::number(&hunk["newStart"])?.checked_sub(1)?;
    Some(Step::Includes { line, text: Chunk::structured(hunk).new.join("\n") })
}
