//! The values of words: quotes are removed, and variables with known values put in.

use std::{iter::Peekable, str::Chars};

use rable::ast::Node;

use super::syntax;
use crate::effect::shell::{
    state::{Shell, Word},
    variables::{Mark, Variables},
};

/// Where text stands, which decides what is special in it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setting {
    Argument,
    /// After the `=` of an assignment, where nothing is split or matched against files.
    Assignment,
    /// In a here-document, where quotes are plain text.
    Document,
}

pub(super) struct Words {
    pub(super) variables: Variables<Word>,
    start: Mark,
}

impl Words {
    pub(super) fn new() -> Self {
        let variables = Variables::default();
        Self { start: variables.mark(), variables }
    }

    pub(super) fn forget_all(&mut self) {
        self.variables.forget(self.start);
    }

    pub(super) fn argument(&self, shell: &mut Shell<'_>, word: &Node) -> Word {
        self.expand(shell, syntax::text(word), Setting::Argument)
    }

    /// Takes `NAME=value`. With any other form, such as `NAME+=value`, the value is unknown.
    pub(super) fn assign(&mut self, shell: &mut Shell<'_>, word: &Node) {
        let Some((target, value)) = syntax::text(word).split_once('=') else { return };
        let name = leading_name(target);
        let value = self.expand(shell, value, Setting::Assignment).filter(|_| name == target);
        self.variables.set(name, value);
    }

    /// Makes unknown the variable that `word` names.
    pub(super) fn forget(&mut self, word: &Node) {
        self.variables.set(leading_name(syntax::text(word).trim_start_matches(['"', '\''])), None);
    }

    pub(super) fn expand(&self, shell: &mut Shell<'_>, text: &str, setting: Setting) -> Word {
        shell.spend(text.len())?;
        let (mut value, mut quote) = (String::with_capacity(text.len()), None);
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            let is_bare = quote.is_none() && setting != Setting::Document;
            match c {
                _ if quote == Some(c) => quote = None,
                _ if quote == Some('\'') => value.push(c),
                '\'' | '"' if is_bare => quote = Some(c),
                '\\' => {
                    let escapes =
                        |&next: &char| is_bare || "$`\\\n".contains(next) || quote == Some(next);
                    value.extend(Some(chars.next_if(escapes).unwrap_or(c)).filter(|&c| c != '\n'));
                }
                '$' if chars.peek().is_some_and(|&next| is_bare || begins_expansion(next)) => {
                    let known = self.variable(shell, &mut chars)?;
                    shell.spend(known.len())?;
                    // Whether a bare value is split, or matched against files, depends on the shell.
                    let is_loose =
                        known.is_empty() || known.contains([' ', '\t', '\n', '*', '?', '[']);
                    if is_bare && is_loose && setting == Setting::Argument {
                        return None;
                    }
                    value += &known;
                }
                '`' => return None,
                '(' if is_bare => return None,
                '*' | '?' | '[' | '{' if is_bare && setting == Setting::Argument => return None,
                _ => value.push(c),
            }
        }
        Some(value)
    }

    /// Reads `NAME` or `{NAME}` from `chars`, and gives its value.
    fn variable(&self, shell: &Shell<'_>, chars: &mut Peekable<Chars<'_>>) -> Word {
        let is_braced = chars.next_if_eq(&'{').is_some();
        let name: String = std::iter::from_fn(|| chars.next_if(|&c| is_in_name(c))).collect();
        if name.is_empty() || (is_braced && chars.next() != Some('}')) {
            return None;
        }
        match (self.variables.get(&name), &*name) {
            (Some(value), _) => value.clone(),
            (None, "HOME") => shell.home().map(str::to_owned),
            (None, "PWD") => shell.cwd().map(str::to_owned),
            (None, _) => None,
        }
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn begins_expansion(c: char) -> bool {
    is_in_name(c) || "{([@*#?-$!".contains(c)
}

fn leading_name(text: &str) -> &str {
    text.split(|c| !is_in_name(c)).next().unwrap_or_default()
}
