//! Makes an edit again, as the tool that first made it did.

use super::chunk::{Chunk, Place};
use crate::effect::hunk::Hunk;

/// An edit of parts of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Rewrite(Method);

#[derive(Clone, Debug, PartialEq)]
enum Method {
    /// With `drops_lines`, text that is replaced by nothing takes the line end after it along.
    Replace {
        hunks: Vec<Hunk>,
        is_global: bool,
        drops_lines: bool,
    },
    Patch(Vec<Chunk>),
}

/// A file's text after a [`Rewrite`].
#[derive(Debug)]
pub struct Rewritten {
    /// The new text.
    pub text: String,
    /// Whether the edit applied at other lines than it names, so that the text was not the one
    /// which it was made to.
    pub is_shifted: bool,
    /// Whether the new lines were given the file's CRLF, which not every patching tool does.
    pub assumes_line_ends: bool,
}

impl Rewrite {
    pub(super) fn replacing(hunks: Vec<Hunk>, is_global: bool, drops_lines: bool) -> Self {
        Self(Method::Replace { hunks, is_global, drops_lines })
    }

    /// For hunks that stand for whole lines, without the last one's end.
    pub(super) fn replacing_lines(hunks: Vec<Hunk>) -> Self {
        Self::replacing(hunks, false, true)
    }

    pub(super) fn patching(chunks: Vec<Chunk>) -> Self {
        Self(Method::Patch(chunks))
    }

    /// Edits `text`, unless what is to be replaced is not there, or is there too often.
    pub fn apply(&self, text: &str) -> Option<Rewritten> {
        match &self.0 {
            Method::Replace { hunks, is_global, drops_lines } => {
                let text = hunks.iter().try_fold(text.to_owned(), |text, hunk| {
                    replace(&text, hunk, *is_global, *drops_lines)
                })?;
                Some(Rewritten { text, is_shifted: false, assumes_line_ends: false })
            }
            Method::Patch(chunks) => patch(text, chunks),
        }
    }
}

fn is_crlf(text: &str) -> bool {
    text.contains("\r\n") && text.matches("\r\n").count() == text.matches('\n').count()
}

fn replace(text: &str, hunk: &Hunk, is_global: bool, drops_lines: bool) -> Option<String> {
    // Models write LF, and the editing tools keep a file's own line ends.
    let line_end = if is_crlf(text) { "\r\n" } else { "\n" };
    let [mut old, new] = [&hunk.old, &hunk.new].map(|side| match line_end {
        "\n" => side.clone(),
        _ => side.replace("\r\n", "\n").replace('\n', line_end),
    });
    if old.is_empty() {
        return text.is_empty().then_some(new);
    }
    let n_found = text.matches(&old).count();
    if drops_lines && new.is_empty() && !old.ends_with('\n') {
        old = Some(old.clone() + line_end).filter(|line| text.contains(line)).unwrap_or(old);
    }
    (n_found == 1 || (n_found > 1 && is_global)).then(|| text.replace(&old, &new))
}

fn patch(text: &str, chunks: &[Chunk]) -> Option<Rewritten> {
    let lines: Vec<_> = text.split_terminator('\n').collect();
    let mut done = Rewritten { text: String::new(), is_shifted: false, assumes_line_ends: false };
    let (mut n_copied, mut from, is_crlf) = (0, 0, is_crlf(text));
    let copy = |to: &mut String, lines: &[&str]| to.extend(lines.iter().flat_map(|it| [it, "\n"]));
    for Chunk { place, old, new, .. } in chunks {
        if let Place::After(locator) = place {
            from = seek(&lines, std::slice::from_ref(locator), from)? + 1;
        }
        let start = match *place {
            Place::Line(line) if line >= from && seek(&lines, old, line) == Some(line) => line,
            Place::Line(_) => {
                done.is_shifted = true;
                let first = seek(&lines, old, from)?;
                seek(&lines, old, first + 1).is_none().then_some(first)?
            }
            // A locator can stand alone, to narrow the search for the next chunk.
            _ if old.is_empty() && new.is_empty() => continue,
            _ if old.is_empty() => lines.len(),
            Place::End => seek(&lines, old, lines.len().checked_sub(old.len())?)?,
            Place::Next | Place::After(_) => seek(&lines, old, from)?,
        };
        copy(&mut done.text, lines.get(n_copied..start)?);
        for line in new {
            let lacks_return = is_crlf && !line.ends_with('\r');
            done.assumes_line_ends |= lacks_return;
            done.text.extend([line.as_str(), if lacks_return { "\r\n" } else { "\n" }]);
        }
        (n_copied, from) = (start + old.len(), start + old.len());
    }
    copy(&mut done.text, &lines[n_copied..]);
    // Codex ends every file that it patches. A diff with line numbers shows it if that happened.
    let is_numbered = chunks.iter().all(|chunk| matches!(chunk.place, Place::Line(_)));
    let keeps_open_end = is_numbered && n_copied < lines.len() && !text.ends_with('\n');
    if keeps_open_end || chunks.last().is_some_and(|chunk| chunk.is_unterminated) {
        done.text.pop();
        if is_crlf && !keeps_open_end && done.text.ends_with('\r') {
            done.text.pop();
        }
    }
    Some(done)
}

/// The first line from `from` on at which `wanted` stands. As in Codex, white space at the ends of
/// lines is overlooked if there is no exact match.
fn seek(lines: &[&str], wanted: &[String], from: usize) -> Option<usize> {
    let last = lines.len().checked_sub(wanted.len())?;
    let trims: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];
    trims.into_iter().find_map(|trim| {
        (from..=last).find(|&at| wanted.iter().zip(&lines[at..]).all(|(a, b)| trim(a) == trim(b)))
    })
}
