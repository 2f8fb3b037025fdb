//! The words of a command, whether written for a shell, as a JSON array, or one to a line.

use super::{REACH, literals};
use crate::{
    margin,
    text::{ByteRange, clip, is_blank, is_quote, lead, line_end, skip},
};

/// The arguments that follow a word, without their quotes.
pub(super) struct CommandLine<'t> {
    text: &'t [u8],
    at: usize,
    /// Whether the last word was the first on its line, so that a list may go on below it.
    opened_line: bool,
}

impl<'t> CommandLine<'t> {
    pub(super) fn after(text: &'t [u8], word: ByteRange) -> Self {
        let lead = lead(text, word.start);
        let before = &lead[margin::content(lead, 0..lead.len()).range];
        let opened_line = before.iter().all(|&byte| is_quote(byte) || b"-[ ".contains(&byte))
            || (before.starts_with(b"/") && !before.contains(&b' '));
        // Counting from the word's start keeps the last argument within reach of every cue inside it.
        let text = clip(text, word.start, REACH.max(word.len()));
        let at = word.end + usize::from(text.get(word.end).is_some_and(|&byte| is_quote(byte)));
        Self { text, at, opened_line }
    }

    /// Moves to the start of the next word, unless the command ends first.
    fn advance(&mut self) -> Option<()> {
        let text = self.text;
        self.at = skip(text, self.at, |byte| is_blank(byte) || b",\r".contains(&byte));
        let is_continued = matches!(text[self.at..], [b'\\', b'\n' | b'\r', ..]);
        if is_continued || (self.opened_line && text.get(self.at) == Some(&b'\n')) {
            let start = line_end(text, self.at) + 1;
            text.get(start)?;
            let line = start..line_end(text, start);
            let content = margin::content(text, line.clone()).range;
            // What looks like a diff's mark or a line number may be all that there is.
            let is_argument =
                content.is_empty() || (text[start] == b'-' && content.start == start + 1);
            self.at = if is_argument { start } else { content.start };
            self.at += if text[self.at..].starts_with(b"- ") { 2 } else { 0 };
            self.opened_line = !is_continued;
        } else {
            self.opened_line = false;
        }
        Some(())
    }
}

impl Iterator for CommandLine<'_> {
    type Item = ByteRange;

    fn next(&mut self) -> Option<ByteRange> {
        self.advance()?;
        let text = self.text;
        if b"\n|&;)]<>#".contains(text.get(self.at)?) {
            return None;
        }
        if let Some(word) = literals::quoted(text, self.at) {
            self.at =
                word.end + usize::from(text.get(word.end).is_some_and(|&byte| is_quote(byte)));
            return Some(word);
        }
        let mut word = literals::bare(text, self.at, b"\"'`;");
        // The quotes in `-p'a b'` belong to the word.
        if word.len() == 2
            && text[word.start] == b'-'
            && let Some(rest) = literals::quoted(text, word.end)
        {
            word.end =
                rest.end + usize::from(text.get(rest.end).is_some_and(|&byte| is_quote(byte)));
        }
        self.at = word.end;
        (!word.is_empty()).then_some(word)
    }
}
