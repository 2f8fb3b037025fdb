//! Picks one file's part out of the text of a patch.

use super::{
    chunk::{chunks, unified},
    rewrite::Rewrite,
    step::Step,
};

/// What the patch in `text` does to the file that it adds, updates or moves to as `path`.
pub(super) fn step(text: &str, path: &str) -> Option<Step> {
    if !text.contains("*** Begin Patch") {
        let chunks = Some(unified(text)).filter(|chunks| !chunks.is_empty())?;
        return Some(Step::Rewrite(Rewrite::patching(chunks)));
    }
    let lines: Vec<_> = text.lines().collect();
    let mut headers = lines.iter().enumerate().filter_map(|(at, line)| {
        let (verb, name) = line.strip_prefix("*** ")?.split_once(": ")?;
        (name.trim() == path && verb != "Delete File").then_some((at, verb))
    });
    let (at, verb) = headers.next().filter(|_| headers.next().is_none())?;
    let is_body = |line: &&&str| !line.starts_with("*** ") || line.starts_with("*** End of File");
    let mut body: Vec<_> = lines[at + 1..].iter().take_while(is_body).copied().collect();
    while body.pop_if(|line| line.is_empty()).is_some() {}
    if verb == "Add File" {
        let added = body.iter().map(|line| Some(format!("{}\n", line.strip_prefix('+')?)));
        return added.collect::<Option<_>>().map(Step::Write);
    }
    Some(Step::Rewrite(Rewrite::patching(chunks(&body))))
}
