//! A secret's name in a text, and what stands around it.

use crate::{
    margin,
    names::{self, Holds, MAX_NAME_BYTES},
    shape::is_upper_case,
    text::{ByteRange, Words, clip, is_name_byte, lead, skip, skip_back},
    verdict::{self, Notation},
};

/// What may stand before a setting on its line.
const OPENERS: Words = Words("- * # // ; $ export set setx declare -x readonly ENV ARG -e --env");

/// A secret's name in a text.
pub(super) struct Name<'t> {
    pub(super) text: &'t [u8],
    pub(super) range: ByteRange,
    pub(super) holds: Holds,
    lead: &'t [u8],
}

impl<'t> Name<'t> {
    pub(super) fn around(text: &'t [u8], cue: ByteRange) -> Option<Self> {
        let floor = cue.start.saturating_sub(MAX_NAME_BYTES);
        let mut start = floor + skip_back(&text[floor..], cue.start - floor, is_name_byte);
        let end = skip(clip(text, cue.end, MAX_NAME_BYTES), cue.end, is_name_byte);
        // The letter of an escape such as `\n` is no part of the name.
        if start < cue.start && matches!(text[..=start], [.., b'\\', b'n' | b'r' | b't']) {
            start += 1;
        }
        // Nor is a diff's `-`, or grep's `file-12-`.
        if text[start..cue.start].contains(&b'-') {
            let lead = lead(text, cue.start);
            let margin_end = cue.start - lead.len() + margin::width(lead);
            start = if text[start..].starts_with(b"--") { start } else { start.max(margin_end) };
        }
        let mut holds = names::holds(&text[start..end])?;
        let lead = lead(text, start);
        // People write `API key` as two words.
        if let [before @ .., b' '] = lead
            && holds == Holds::Key
        {
            let word_len =
                before.len() - skip_back(before, before.len(), |byte| byte.is_ascii_alphabetic());
            if names::holds(&text[start - 1 - word_len..end]) == Some(Holds::Token)
                && end - start == "key".len()
            {
                holds = Holds::Token;
            }
        }
        let name = Self { text, range: start..end, holds, lead };
        // `Aws::Iam::AccessKey` is a type.
        (!text[..start].ends_with(b"::") || name.is_variable()).then_some(name)
    }

    pub(super) fn as_bytes(&self) -> &'t [u8] {
        &self.text[self.range.clone()]
    }

    /// What comes before the name on its line.
    pub(super) fn lead(&self) -> &'t [u8] {
        self.lead
    }

    /// Whether the name is written as environment variables are.
    pub(super) fn is_variable(&self) -> bool {
        is_upper_case(self.as_bytes())
    }

    /// Whether the name is just `pass`, which is more often a verb or a test's result.
    pub(super) fn may_be_verb(&self) -> bool {
        self.as_bytes()
            .rsplit(|&byte| byte == b'.')
            .next()
            .is_some_and(|last| last.eq_ignore_ascii_case(b"pass"))
    }

    pub(super) fn is_flag(&self) -> bool {
        let name = self.as_bytes();
        name.starts_with(b"--") || (name.starts_with(b"-") && !self.lead().is_empty())
    }

    /// How far the name is indented, if it is the first thing on its line.
    pub(super) fn indent(&self) -> Option<usize> {
        let lead = self.lead();
        let content = margin::content(lead, 0..lead.len());
        let mut words = lead[content.range].split(u8::is_ascii_whitespace);
        words.all(|word| word.is_empty() || OPENERS.has(word)).then_some(content.indent)
    }

    /// `value`, if it is a secret by this name.
    pub(super) fn judge(&self, notation: Notation, value: ByteRange) -> Option<ByteRange> {
        self.judge_as(self.holds, notation, value)
    }

    /// Like `judge`, but for where the notation tells what is held better than the name does.
    pub(super) fn judge_as(
        &self,
        held: Holds,
        notation: Notation,
        value: ByteRange,
    ) -> Option<ByteRange> {
        let bytes = &self.text[value.clone()];
        let is_secret = verdict::is_secret(held, notation, bytes)
            && (notation == Notation::Data || !names::is_echo(self.as_bytes(), bytes));
        is_secret.then_some(value)
    }
}
