//! Splits a line as `cmd` does. Only double quotes quote, a caret escapes, and a redirection may
//! stand anywhere in a command.

use std::{iter::Peekable, str::Chars};

use crate::effect::{Action, shell::state::Word};

/// What stands before a command.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Joint {
    #[default]
    Then,
    And,
    Or,
    Pipe,
}

#[derive(Default)]
pub(super) struct Command {
    pub(super) joint: Joint,
    /// How many brackets are open before the joint.
    pub(super) depth: usize,
    /// The command without its redirections. The program splits this itself.
    pub(super) text: String,
    pub(super) redirections: Vec<(Action, Word)>,
}

pub(super) fn commands(line: &str) -> Vec<Command> {
    let (mut commands, mut command) = (Vec::new(), Command::default());
    let (mut chars, mut is_quoted, mut depth) = (line.chars().peekable(), false, 0);
    while let Some(c) = chars.next() {
        is_quoted ^= c == '"';
        match c {
            _ if is_quoted => command.text.push(c),
            '^' => command.text.extend(chars.next()),
            ' ' | '\t' | '@' if command.text.is_empty() => {}
            '(' if command.text.is_empty() => depth += 1,
            ')' if depth > 0 => depth -= 1,
            '&' | '|' => {
                let joint = match (c, chars.next_if_eq(&c).is_some()) {
                    ('&', false) => Joint::Then,
                    ('&', true) => Joint::And,
                    (_, true) => Joint::Or,
                    (_, false) => Joint::Pipe,
                };
                commands.push(std::mem::replace(
                    &mut command,
                    Command { joint, depth, ..Command::default() },
                ));
            }
            '<' | '>' => {
                // A digit by itself is the number of a stream.
                let before = command.text.strip_suffix(|c: char| c.is_ascii_digit());
                if before.is_some_and(|text| text.is_empty() || text.ends_with([' ', '"'])) {
                    command.text.pop();
                }
                let action = match (c, chars.next_if_eq(&'>')) {
                    ('<', _) => Action::Read,
                    (_, Some(_)) => Action::Edit,
                    (_, None) => Action::Create,
                };
                let is_stream = chars.next_if_eq(&'&').is_some();
                let target = target(&mut chars, depth > 0);
                command.redirections.push((action, target.filter(|_| !is_stream)));
            }
            _ => command.text.push(c),
        }
    }
    commands.push(command);
    commands
}

fn target(chars: &mut Peekable<Chars<'_>>, is_bracketed: bool) -> Word {
    while chars.next_if(|c| c.is_whitespace()).is_some() {}
    let (mut target, mut is_quoted) = (String::new(), false);
    let ends = |c: char| " \t&|<>,;=".contains(c) || (is_bracketed && c == ')');
    while let Some(c) = chars.next_if(|&c| is_quoted || !ends(c)) {
        if c == '"' { is_quoted = !is_quoted } else { target.push(c) }
    }
    known(target).filter(|target| !target.eq_ignore_ascii_case("nul"))
}

/// A command's words, as the C runtime splits them. `cmd`'s own commands know no `\"`.
pub(super) fn words(text: &str, escapes_quotes: bool) -> Vec<Word> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    for c in text.chars() {
        if c.is_whitespace() && !is_quoted {
            words.extend(word.take().map(known));
            continue;
        }
        let word = word.get_or_insert_default();
        if c == '"' {
            let n_backslashes =
                if escapes_quotes { word.len() - word.trim_end_matches('\\').len() } else { 0 };
            word.truncate(word.len() - n_backslashes.div_ceil(2));
            if n_backslashes % 2 == 0 {
                is_quoted = !is_quoted;
                continue;
            }
        }
        word.push(c);
    }
    words.extend(word.map(known));
    words
}

/// A word, unless it has a variable, or was quoted for another shell.
fn known(word: String) -> Word {
    Some(word).filter(|word| !word.starts_with('\'') && word.matches('%').count() < 2)
}
