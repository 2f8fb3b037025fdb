//! Applies a row of the program table to one command's words.

use std::borrow::Cow;

use super::{
    programs::{Program, Role},
    state::Word,
};
use crate::{effect::Action, paths};

/// A command's words, sorted into options and operands. `None` is a word of unknown value.
#[derive(Default)]
pub(super) struct Arguments<'w> {
    options: Vec<(Cow<'w, str>, Option<&'w str>)>,
    pub(super) operands: Vec<Option<&'w str>>,
    /// The number of operands before `--`, if there is one.
    before_dashes: Option<usize>,
    /// For a program that runs another, the words from the first operand on.
    pub(super) rest: &'w [Word],
}

/// One file that a command touches.
pub(super) struct FileUse {
    pub(super) path: String,
    pub(super) action: Action,
    pub(super) moved_to: Option<String>,
}

impl FileUse {
    fn new(path: impl Into<String>, action: Action) -> Self {
        Self { path: path.into(), action, moved_to: None }
    }
}

fn listed(list: &str, option: &str) -> bool {
    list.split_ascii_whitespace().any(|item| item == option)
}

fn has_extension(path: &str) -> bool {
    let extension = paths::file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension);
    extension.starts_with(char::is_alphabetic) && !path.ends_with('/')
}

impl<'w> Arguments<'w> {
    pub(super) fn parse(program: &Program, words: &'w [Word]) -> Self {
        let runs_another = matches!(program.role, Role::Wrapper { .. } | Role::Git | Role::Shell);
        let n_values = |option: &str| {
            let takes_one = [program.valued, program.reading, program.writing]
                .iter()
                .any(|list| listed(list, option));
            if listed(program.twice_valued, option) { 2 } else { usize::from(takes_one) }
        };
        let mut parsed = Self::default();
        let mut words = words.iter();
        while let (rest, Some(word)) = (words.as_slice(), words.next()) {
            let option = word.as_deref().filter(|word| word.len() > 1 && word.starts_with('-'));
            let Some(option) = option.filter(|_| parsed.before_dashes.is_none()) else {
                if runs_another {
                    parsed.rest = rest;
                    break;
                }
                parsed.operands.push(word.as_deref());
                continue;
            };
            let mut last_of = |n: usize| words.nth(n.checked_sub(1)?)?.as_deref();
            if option == "--" {
                parsed.before_dashes = Some(parsed.operands.len());
            } else if option.starts_with("--") {
                let (name, value) = match option.split_once('=') {
                    Some((name, value)) => (name, Some(value)),
                    None => (option, last_of(n_values(option))),
                };
                parsed.options.push((name.into(), value));
            } else {
                for (at, letter) in option.char_indices().skip(1) {
                    let (name, attached) =
                        (format!("-{letter}"), &option[at + letter.len_utf8()..]);
                    let takes_value = n_values(&name) > 0;
                    let value = if takes_value && attached.is_empty() {
                        last_of(1)
                    } else {
                        Some(attached)
                    };
                    // What follows `-i` is the suffix of a backup, and no more options.
                    let ends = takes_value || (letter == 'i' && listed(program.switch.0, "-i"));
                    parsed.options.push((name.into(), value));
                    if ends {
                        break;
                    }
                }
                // BSD sed takes that suffix as a word of its own, most often an empty one.
                let next = words.as_slice().first().and_then(Option::as_deref);
                if option.ends_with('i')
                    && listed(program.switch.0, "-i")
                    && next.is_some_and(|next| {
                        next.is_empty()
                            || (next.starts_with('.') && !next.contains('/') && words.len() > 2)
                    })
                {
                    words.next();
                }
            }
        }
        parsed
    }

    pub(super) fn has(&self, options: &str) -> bool {
        self.value(options).is_some()
    }

    /// The value of any of `options`, if one is given.
    pub(super) fn value(&self, options: &str) -> Option<Option<&'w str>> {
        self.options.iter().find(|(name, _)| listed(options, name)).map(|&(_, value)| value)
    }

    pub(super) fn touches(&self, program: &Program) -> Vec<FileUse> {
        let mut touches = Vec::new();
        if self.has("--help --version") {
            return touches;
        }
        for (name, value) in &self.options {
            let roles = [(program.reading, Action::Read), (program.writing, Action::Create)];
            let action = roles.iter().find(|(list, _)| listed(list, name));
            touches
                .extend(value.zip(action).map(|(path, &(_, action))| FileUse::new(path, action)));
        }
        let lacks_required = !program.requires.is_empty() && !self.has(program.requires);
        if program.inert == "*" || self.has(program.inert) || lacks_required {
            return touches;
        }
        let first_file = match program.script_unless {
            _ if program.after_dashes => self.before_dashes.unwrap_or(usize::MAX),
            // A word of unknown value may be options, and the one after it the script.
            Some(_) if self.operands.first() == Some(&None) => self.operands.len() - 1,
            Some(options) => usize::from(!self.has(options)),
            None => 0,
        };
        let operands = self.operands.get(first_file..).unwrap_or_default();
        // These are the values of options that the table lacks, or settings such as less's `+G`.
        let is_number =
            |word: &str| word.starts_with('+') || word.bytes().all(|byte| byte.is_ascii_digit());
        let known = operands.iter().flatten().copied().filter(|word| !is_number(word));
        match program.role {
            Role::Files(usual) => {
                let in_place = self.value("-i") == Some(Some("inplace"));
                let action = if self.has(program.switch.0) { program.switch.1 } else { usual };
                // awk takes `name=value` among its files.
                let is_setting = |word: &str| {
                    program.script_unless.is_some() && word.contains('=') && !word.contains('/')
                };
                let files = known.filter(|path| {
                    !is_setting(path) && (!program.named_files_only || has_extension(path))
                });
                touches.extend(
                    files.map(|path| {
                        FileUse::new(path, if in_place { Action::Edit } else { action })
                    }),
                );
            }
            Role::Filter => {
                let roles = operands.iter().zip([Action::Read, Action::Create]);
                touches.extend(roles.filter_map(|(path, action)| {
                    Some(FileUse::new(path.filter(|path| !is_number(path))?, action))
                }));
            }
            Role::Revisions => {
                let paths = known.filter_map(|word| Some(word.rsplit_once(':')?.1));
                touches.extend(paths.map(|path| FileUse::new(path, Action::Read)));
            }
            role => touches.extend(transfers(operands, role == Role::Move)),
        }
        touches
    }
}

/// What `cp` or `mv` does with its operands.
fn transfers(operands: &[Option<&str>], is_move: bool) -> Vec<FileUse> {
    let Some((&target, sources)) = operands.split_last() else { return Vec::new() };
    let mut touches = Vec::new();
    for &source in sources {
        let destination = target.and_then(|target| {
            let is_folder = sources.len() > 1
                || target.ends_with(['/', '.', '~'])
                || (!has_extension(target)
                    && source.is_none_or(|source| keeps_its_name(source, target)));
            if is_folder {
                Some(format!("{}/{}", target.trim_end_matches('/'), paths::file_name(source?)))
            } else {
                Some(target.to_owned())
            }
        });
        match (source, destination) {
            (Some(source), Some(to)) if is_move => {
                touches
                    .push(FileUse { moved_to: Some(to), ..FileUse::new(source, Action::Rename) });
            }
            (source, destination) => {
                touches.extend(source.map(|path| {
                    FileUse::new(path, if is_move { Action::Rename } else { Action::Read })
                }));
                touches.extend(destination.map(|path| FileUse::new(path, Action::Create)));
            }
        }
    }
    touches
}

/// Whether `target`, which has no extension, is the folder that `source` goes into. It is not in
/// `mv Makefile.new Makefile`.
fn keeps_its_name(source: &str, target: &str) -> bool {
    let [source, target] = [source, target].map(paths::file_name);
    let is_like_makefile =
        source.starts_with(char::is_uppercase) && !target.starts_with(char::is_uppercase);
    (has_extension(source) || is_like_makefile) && !source.starts_with(&format!("{target}."))
}
