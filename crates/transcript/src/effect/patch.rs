//! Codex's patches, as the model writes them and as Codex reports them.
//!
//! ```text
//! *** Begin Patch
//! *** Add File: new.txt
//! +whole content
//! *** Update File: a.txt
//! *** Move to: b.txt
//! @@ optional locator
//!  context
//! -old
//! +new
//! *** End of File
//! *** Delete File: gone.txt
//! *** End Patch
//! ```

use super::{Action, Change, Effect, Evidence, hunk::Hunk};
use crate::json::Json;

/// The effects of a patch, or `None` if it is malformed.
pub(crate) fn effects(text: &str, cwd: Option<&str>) -> Option<Vec<Effect>> {
    let lines: Vec<_> = text.lines().collect();
    let begin = lines.iter().position(|line| line.trim() == "*** Begin Patch")?;
    let end = lines.iter().rposition(|line| line.trim() == "*** End Patch")?;
    let mut rest = lines.get(begin + 1..end)?;
    let mut effects = Vec::new();
    while let [head, tail @ ..] = rest {
        let header = file_header(head.trim_start());
        // A header may be indented, except after an update, where that makes it a line of context.
        let is_update = matches!(header, Some((Action::Edit, _)));
        let is_header =
            |line: &&str| file_header(if is_update { line } else { line.trim_start() }).is_some();
        let mut body;
        (body, rest) = tail.split_at(tail.iter().position(is_header).unwrap_or(tail.len()));
        let Some((action, path)) = header else {
            let is_filler =
                |line: &&str| line.trim().is_empty() || line.starts_with("*** Environment ID:");
            if is_filler(head) && body.iter().all(is_filler) {
                continue;
            }
            return None;
        };
        let new_path = body.first().and_then(|line| line.strip_prefix("*** Move to: "));
        body = &body[usize::from(new_path.is_some())..];
        while let [start @ .., ""] = body {
            body = start;
        }
        let change = match action {
            Action::Create => {
                let added: Option<Vec<_>> =
                    body.iter().map(|line| line.strip_prefix('+')).collect();
                Change::whole(added?.join("\n"))
            }
            _ => Change::of(hunks(body)),
        };
        let effect = Effect::new(path, cwd, action, Evidence::Tool).with(change);
        push(&mut effects, effect, new_path.map(str::trim), cwd);
    }
    Some(effects)
}

fn file_header(line: &str) -> Option<(Action, &str)> {
    let (verb, path) = line.strip_prefix("*** ")?.split_once(" File: ")?;
    let action = match verb {
        "Add" => Action::Create,
        "Update" => Action::Edit,
        "Delete" => Action::Delete,
        _ => return None,
    };
    Some((action, path.trim())).filter(|(_, path)| !path.is_empty())
}

/// The effects in the `changes` of a `FileChange` or `patch_apply_end`.
pub(crate) fn reported_effects(changes: &Json<'_>, cwd: Option<&str>) -> Vec<Effect> {
    let mut effects = Vec::new();
    for (path, change) in changes.members() {
        let (action, content) = match change["type"].str() {
            "add" => {
                // Like a patch's own hunks, this has no final line end.
                let content = change["content"].str();
                (Action::Create, Change::whole(content.strip_suffix('\n').unwrap_or(content)))
            }
            "delete" => (Action::Delete, Change::default()),
            _ => (Action::Edit, Change::of(unified_hunks(change["unified_diff"].str()))),
        };
        let effect = Effect::new(path, cwd, action, Evidence::Tool).with(content);
        push(&mut effects, effect, change["move_path"].filled(), cwd);
    }
    effects
}

fn push(effects: &mut Vec<Effect>, mut effect: Effect, new_path: Option<&str>, cwd: Option<&str>) {
    let moved = new_path.map(|new_path| effect.rename(new_path, cwd));
    effects.push(effect);
    effects.extend(moved);
}

/// The hunks of one file's unified diff.
pub(crate) fn unified_hunks(diff: &str) -> Vec<Hunk> {
    hunks(&diff.lines().skip_while(|line| !line.starts_with("@@")).collect::<Vec<_>>())
}

fn hunks(lines: &[&str]) -> Vec<Hunk> {
    lines
        .split(|line| line.starts_with("@@"))
        .filter_map(|group| hunk(group.iter().copied()))
        .collect()
}

/// One hunk from its diff lines, with the context on both sides.
pub(crate) fn hunk<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Hunk> {
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for line in lines {
        let (mark, text) =
            line.split_at_checked(1).unwrap_or(if line.is_empty() { (" ", "") } else { ("?", "") });
        if matches!(mark, " " | "-") {
            old.push(text);
        }
        if matches!(mark, " " | "+") {
            new.push(text);
        }
    }
    (!old.is_empty() || !new.is_empty()).then(|| Hunk::new(old.join("\n"), new.join("\n")))
}

/// Reads Claude Code's hunks, each a list of diff lines.
pub(crate) fn structured_hunks(hunks: &Json<'_>) -> Vec<Hunk> {
    let hunks = hunks.items().iter();
    hunks.filter_map(|hunk| self::hunk(hunk["lines"].items().iter().map(Json::str))).collect()
}

/// The hunks of Cline's and Roo Code's diffs, which are blocks such as this:
///
/// ```text
/// <<<<<<< SEARCH
/// :start_line:12
/// -------
/// old
/// =======
/// new
/// >>>>>>> REPLACE
/// ```
pub(crate) fn search_replace_hunks(diff: &str) -> Vec<Hunk> {
    let is_marker = |line: &str, signs: &[char], word: &str| {
        let rest = line.trim_end().trim_start_matches(signs);
        line.trim_end().len() - rest.len() >= 3 && rest.trim_end_matches('>') == word
    };
    let text = |lines: Vec<&str>| {
        let is_escaped = |rest: &&str| {
            ["<<<<<<<", "=======", ">>>>>>>", "-------"].iter().any(|it| rest.starts_with(it))
        };
        let lines = lines
            .into_iter()
            .map(|line| line.strip_prefix('\\').filter(is_escaped).unwrap_or(line));
        lines.collect::<Vec<_>>().join("\n")
    };
    let (mut lines, mut hunks) = (diff.lines().peekable(), Vec::new());
    while let Some(opening) = lines.find(|line| is_marker(line, &['-', '<'], " SEARCH")) {
        while lines
            .next_if(|line| line.starts_with(":start_line:") || line.starts_with(":end_line:"))
            .is_some()
        {}
        lines.next_if(|line| opening.starts_with('<') && line.trim_end() == "-------");
        let old = lines.by_ref().take_while(|line| !is_marker(line, &['='], "")).collect();
        let new =
            lines.by_ref().take_while(|line| !is_marker(line, &['+', '>'], " REPLACE")).collect();
        hunks.push(Hunk::new(text(old), text(new)));
    }
    hunks
}
