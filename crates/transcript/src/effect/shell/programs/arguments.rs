//! Sorts a command's words into options and operands, by its program's row.

use std::{borrow::Cow, slice::Iter};

use super::row::{Program, Style, listed};
use crate::effect::shell::state::Word;

/// A command's options and operands. `None` is a word of unknown value.
#[derive(Default)]
pub(crate) struct Arguments<'w> {
    options: Vec<(Cow<'w, str>, Option<&'w str>)>,
    pub(crate) operands: Vec<Option<&'w str>>,
    /// The number of operands before `--`, if there is one.
    pub(crate) before_dashes: Option<usize>,
    /// If the first operand ends the options, the words from it on.
    pub(crate) rest: &'w [Word],
}

impl Program {
    fn n_values(&self, option: &str) -> usize {
        let lists = [self.valued, self.shared, self.reading, self.writing, self.moving];
        let takes_one = || lists.iter().any(|list| listed(list, option));
        if listed(self.twice_valued, option) { 2 } else { usize::from(takes_one()) }
    }
}

impl<'w> Arguments<'w> {
    pub(crate) fn parse(program: &Program, words: &'w [Word]) -> Self {
        let mut parsed = Self::default();
        let mut words = words.iter();
        while let (rest, Some(word)) = (words.as_slice(), words.next()) {
            let is_option = |word: &&str| {
                word.len() > 1 && word.starts_with('-') && parsed.before_dashes.is_none()
            };
            match word.as_deref().filter(is_option) {
                None if program.style == Style::Leading => {
                    parsed.rest = rest;
                    parsed.operands.extend(rest.iter().map(Option::as_deref));
                    break;
                }
                None => parsed.operands.push(word.as_deref()),
                Some("--") => parsed.before_dashes = Some(parsed.operands.len()),
                Some(option) if option.starts_with("--") || program.style == Style::Words => {
                    let mut next =
                        || words.nth(program.n_values(option).checked_sub(1)?)?.as_deref();
                    parsed.options.push(match option.split_once('=') {
                        Some((name, value)) => (name.into(), Some(value)),
                        None => (option.into(), next()),
                    });
                }
                Some(cluster) => parsed.read_cluster(program, cluster, &mut words),
            }
        }
        parsed
    }

    /// Reads short options that share one dash.
    fn read_cluster(&mut self, program: &Program, cluster: &'w str, words: &mut Iter<'w, Word>) {
        for (at, letter) in cluster.char_indices().skip(1) {
            let (name, attached) = (format!("-{letter}"), &cluster[at + letter.len_utf8()..]);
            let (takes_word, takes_rest) =
                (program.n_values(&name) > 0, listed(program.attached, &name));
            let takes_suffix =
                takes_rest && program.style == Style::Sed && begins_with_suffix(words.as_slice());
            let value = if attached.is_empty() && (takes_word || takes_suffix) {
                words.next().and_then(Option::as_deref)
            } else {
                Some(attached)
            };
            self.options.push((name.into(), value));
            if takes_word || takes_rest {
                return;
            }
        }
    }

    pub(crate) fn has_options(&self) -> bool {
        !self.options.is_empty()
    }

    pub(crate) fn has(&self, options: &str) -> bool {
        options.split_ascii_whitespace().any(|option| match option.split_once('=') {
            Some((name, wanted)) => self.values(name).any(|value| value == Some(wanted)),
            None => self.value(option).is_some(),
        })
    }

    /// The values of all of `options` that are given.
    pub(crate) fn values(&self, options: &str) -> impl Iterator<Item = Option<&'w str>> {
        self.options.iter().filter(|(name, _)| listed(options, name)).map(|&(_, value)| value)
    }

    /// The value of any of `options`, if one is given.
    pub(crate) fn value(&self, options: &str) -> Option<Option<&'w str>> {
        self.values(options).next()
    }
}

/// Whether the words after sed's `-i` begin with a backup's suffix: an empty word, or one that is no
/// script and has a script and a file after it.
fn begins_with_suffix(words: &[Word]) -> bool {
    let Some(Some(word)) = words.first() else { return false };
    let is_plain = word.len() > 2 && word.chars().all(char::is_alphabetic);
    let is_suffix = is_plain || (word.starts_with(['.', '_', '~']) && !word.contains('/'));
    word.is_empty() || (is_suffix && words.len() > 2)
}
