//! A value without quotes: where it ends, and whether it is data or code.

use super::{literals, name::Name};
use crate::{
    names::{self, Holds},
    shape::{has_mixed_case, is_expression, is_identifier, is_random, is_wordy},
    text::{ByteRange, Words, clip, ends_line, is_blank, skip, trim},
    verdict::{MAX_JUDGED_BYTES, Notation, is_password_like},
};

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    /// `=` with no space on either side, as shells and connection strings need it.
    Tight,
    /// Any other `=`, `:=` or `=>`.
    Spaced,
    Colon,
    /// The `:-` of a shell's `${NAME:-default}`.
    Default,
}

/// Programs that often follow `NAME=value` on a command line.
const PROGRAMS: Words = Words(
    "make npm npx pnpm yarn bun node python python3 uv pytest go cargo java mvn gradle ruby rails \
     bundle php docker psql pg_dump mysql bash sh sudo",
);

/// An assignment of an unquoted word.
struct Unquoted<'n> {
    name: &'n Name<'n>,
    operator: Operator,
    /// The name's indentation, if it opens its line.
    indent: Option<usize>,
    /// All up to the next white space or closing delimiter.
    word: ByteRange,
}

/// The secret that starts at `start`, if there is one.
pub(super) fn find(name: &Name<'_>, operator: Operator, start: usize) -> Option<ByteRange> {
    let indent = name.indent();
    let stops: &[u8] = match name.lead().last() {
        _ if operator == Operator::Default => b"}",
        Some(b'?' | b'&') => b"&#\"'`<>)",
        Some(b';') if indent.is_none() => b";\"'`<",
        _ if indent.is_some() => b"",
        _ => b"\"'`",
    };
    let word = literals::bare(clip(name.text, start, MAX_JUDGED_BYTES), start, stops);
    let is_cut = word.len() == MAX_JUDGED_BYTES;
    let secret = Unquoted { name, operator, indent, word }.secret()?;
    let runs_on = is_cut && secret.len() + 2 >= MAX_JUDGED_BYTES;
    Some(if runs_on { literals::bare(name.text, start, stops) } else { secret })
}

impl Unquoted<'_> {
    fn secret(&self) -> Option<ByteRange> {
        let Self { name, word, .. } = self;
        let text = name.text;
        // Test runners print `PASS: TestName`.
        if name.may_be_verb()
            && name.is_variable()
            && self.operator == Operator::Colon
            && is_wordy(&text[word.clone()])
        {
            return None;
        }
        if let Some(phrase) = self.phrase().or_else(|| self.rest_of_string()) {
            return name.judge(Notation::Data, phrase);
        }
        let member = if self.is_env_line() {
            word.clone()
        } else {
            literals::before_next_member(text, word.clone())
        };
        let is_listed = member.end < word.end || (self.indent.is_none() && is_in_list(name));
        let is_intact = self.is_whole_line()
            && !is_listed
            && (self.is_env_line() || !text[word.clone()].ends_with(b")"));
        let value = if is_intact { member } else { literals::before_punctuation(text, member) };
        name.judge(self.notation(is_listed, &text[value.clone()]), value)
    }

    fn notation(&self, is_listed: bool, value: &[u8]) -> Notation {
        let name = self.name;
        let is_data = match self.operator {
            Operator::Default => true,
            Operator::Tight if name.is_flag() => true,
            Operator::Tight if name.is_variable() => {
                !is_argument(name, &name.text[self.word.clone()])
            }
            Operator::Tight => {
                (is_listed || (self.is_whole_line() && self.indent <= Some(1)))
                    && !is_variable_of_secret(value)
            }
            Operator::Colon => {
                self.is_whole_line()
                    && name.is_variable()
                    && name.holds == Holds::Password
                    && !is_expression(value)
            }
            Operator::Spaced => false,
        };
        if is_data {
            Notation::Data
        } else if self.is_whole_line() && !self.is_statement(value) {
            Notation::Line
        } else {
            Notation::Loose
        }
    }

    fn is_env_line(&self) -> bool {
        self.indent.is_some() && self.name.is_variable() && self.operator == Operator::Tight
    }

    /// Whether the line has only this assignment, and perhaps a comment.
    fn is_whole_line(&self) -> bool {
        let (text, end) = (self.name.text, self.word.end);
        let is_last = ends_line(text, end) || text[skip(text, end, is_blank)..].starts_with(b"#");
        self.indent.is_some() && is_last && !matches!(text[..end], [.., b',' | b';'])
    }

    /// Whether a line of `name = value` is more likely a program's than a settings file's.
    fn is_statement(&self, value: &[u8]) -> bool {
        let path = || self.name.as_bytes().split(|&byte| byte == b'.');
        // A diff or a line number leaves one space.
        let is_indented = self.indent > Some(1);
        let has_receiver = path().count() > 1
            && path().next().is_some_and(|first| {
                first.len() == 1
                    || Words("self this").has(first)
                    || (is_indented && self.operator == Operator::Spaced)
            });
        // Variables of one word are short, or say what they hold or what was done to it.
        let may_be_variable = is_identifier(value)
            && (value.len() < 7
                || !value.iter().all(u8::is_ascii_lowercase)
                || value.ends_with(b"ed")
                || names::holds(value).is_some());
        self.operator != Operator::Colon && (has_receiver || (is_indented && may_be_variable))
    }

    /// The value in `"NAME=two words"`.
    fn rest_of_string(&self) -> Option<ByteRange> {
        let Self { name, word, .. } = self;
        if self.operator != Operator::Tight || !name.is_variable() || name.holds != Holds::Password
        {
            return None;
        }
        let is_argument = matches!(name.lead(), [.., b'e' | b'-', b' ', b'"' | b'\'']);
        let string = is_argument.then(|| literals::quoted(name.text, name.range.start - 1))??;
        let value = word.start..string.end.max(word.end);
        (!name.text[word.end..value.end].contains(&b'=')).then_some(value)
    }

    /// The rest of the line, if it is a password with spaces rather than a password and a command.
    fn phrase(&self) -> Option<ByteRange> {
        if self.indent.is_none() || self.name.holds != Holds::Password {
            return None;
        }
        let text = clip(self.name.text, self.word.start, MAX_JUDGED_BYTES);
        let rest =
            trim(text, self.word.end..skip(text, self.word.end, |byte| !b"#\n".contains(&byte)));
        let words = || text[rest.clone()].split(|&byte| byte == b' ');
        let is_plain = |word: &[u8]| {
            word.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'!')
                || (is_random(word, 10) && !word.contains(&b'='))
        };
        let is_command = words().next().is_some_and(|program| PROGRAMS.has(program));
        // Outside an environment file, a few plain words are a sentence or a statement.
        let is_value =
            self.is_env_line() || words().any(|word| is_random(word, 10) && has_mixed_case(word));
        (!rest.is_empty() && is_value && !is_command && words().all(is_plain))
            .then_some(self.word.start..rest.end)
    }
}

/// Whether `name` is in a query, a connection string or a program's settings.
fn is_in_list(name: &Name<'_>) -> bool {
    let lead = name.lead();
    let previous = lead.trim_ascii_end().rsplit(|&byte| byte == b' ').next().unwrap_or_default();
    let follows_member = previous.contains(&b'=')
        && !previous.ends_with(b",")
        && !previous.ends_with(b"=")
        && !previous.ends_with(b"(");
    matches!(lead, [.., b'?' | b'&'])
        || Words("--set --set-string --env -e -var --from-literal=").has(previous)
        || (follows_member && matches!(lead, [.., b';' | b' ']))
}

/// Whether `NAME=word` is a keyword argument of a call.
fn is_argument(name: &Name<'_>, word: &[u8]) -> bool {
    matches!(name.lead().trim_ascii_end(), [.., b'(' | b',']) || word.ends_with(b",")
}

/// Whether `value` is a variable such as `new_password`, or reads one.
fn is_variable_of_secret(value: &[u8]) -> bool {
    let is_compound = value.iter().any(|&byte| byte == b'_' || byte.is_ascii_uppercase());
    is_expression(value)
        || (is_identifier(value)
            && is_compound
            && names::holds(value).is_some()
            && !is_password_like(value))
}
