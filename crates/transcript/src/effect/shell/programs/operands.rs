//! Which of a command's operands are files, and what is done to them.

use super::{
    arguments::Arguments,
    row::{Operands, Program, listed},
};
use crate::{effect::Action, paths};

/// The files among the operands, of those whose names are known.
pub(crate) fn files<'w>(program: &Program, arguments: &Arguments<'w>) -> Vec<&'w str> {
    let Arguments { operands, before_dashes, .. } = arguments;
    let is_typed = |types, path| extension(path).is_some_and(|own| listed(types, own));
    let first = match (program.operands, program.script_unless, operands.first()) {
        (Operands::AfterDashes | Operands::NamedAfterDashes, ..) => {
            before_dashes.unwrap_or(usize::MAX)
        }
        (Operands::AfterRevision(unless), ..) => {
            before_dashes.unwrap_or(usize::from(!arguments.has(unless)))
        }
        (Operands::MaybeAfterScript(types), _, Some(Some(word)))
            if is_typed(types, word) && !word.starts_with('.') && !word.contains(' ') =>
        {
            0
        }
        (_, Some(options), _) if arguments.has(options) => 0,
        // A word of unknown value may be options, and the one after it the script.
        (_, Some(_), Some(None)) => operands.len() - 1,
        (_, Some(_), _) => 1,
        (Operands::Named, ..) => before_dashes.unwrap_or(0),
        _ => 0,
    };
    // awk takes `name=value` among its files.
    let is_setting =
        |word: &str| program.script_unless.is_some() && word.contains('=') && !word.contains('/');
    let is_file = |word: &&'w str| match program.operands {
        Operands::All | Operands::AfterDashes => !is_number(word) && !is_setting(word),
        Operands::Typed(types) => is_typed(types, word),
        _ => is_named_like_a_file(word),
    };
    operands.iter().skip(first).flatten().copied().filter(is_file).collect()
}

/// What is done to the files, by a program that does `usual` without options.
pub(crate) fn action(program: &Program, arguments: &Arguments<'_>, usual: Action) -> Action {
    let choices = [(program.reads_with, Action::Read), (program.edits_with, Action::Edit)];
    choices.iter().find(|(options, _)| arguments.has(options)).map_or(usual, |&(_, action)| action)
}

/// Whether a word is rather the value of an option that the table lacks, or a setting such as
/// less's `+G`.
pub(crate) fn is_number(word: &str) -> bool {
    word.starts_with('+') || word.bytes().all(|byte| byte.is_ascii_digit())
}

fn extension(path: &str) -> Option<&str> {
    let (_, extension) = paths::file_name(path).rsplit_once('.')?;
    Some(extension).filter(|it| it.starts_with(char::is_alphabetic) && !path.ends_with(['/', '\\']))
}

/// Whether a path has an extension, or a name that by custom is a file's.
pub(super) fn is_named_like_a_file(path: &str) -> bool {
    const FILES: &str =
        "CHANGELOG CODEOWNERS COPYING LICENSE NOTICE README VERSION justfile makefile";
    const FOLDERS: &str = "bin cache cargo claude codex config git github local ssh venv vscode";
    let name = paths::file_name(path);
    match extension(path) {
        Some("d") => false,
        Some(extension) => name.strip_prefix('.') != Some(extension) || !listed(FOLDERS, extension),
        None => {
            listed(FILES, name) || (name.starts_with(char::is_uppercase) && name.ends_with("file"))
        }
    }
}
