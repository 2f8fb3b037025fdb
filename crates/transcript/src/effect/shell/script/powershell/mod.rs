//! PowerShell scripts. The parser gives their statements and expressions. It splits a command's
//! arguments unlike PowerShell does, so those are read from the [text](words).

mod cmdlets;
mod library;
mod lower;
mod words;

use std::borrow::Cow;

use super::{
    evaluate,
    tree::{Grammar, Syntax},
};
use crate::effect::shell::{programs, state::Shell};

pub(crate) fn read(shell: &mut Shell<'_>, script: &str) {
    let lowercase = script.to_ascii_lowercase();
    let mut names = lowercase.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    let is_known = |name: &str| {
        shell.watches(name) || cmdlets::find(name).is_some() || programs::is_known(name)
    };
    if !script.contains('>') && !lowercase.contains("io.file]") && !names.any(is_known) {
        return shell.note_program("powershell");
    }
    let grammar = Grammar {
        language: tree_sitter_powershell::LANGUAGE.into(),
        shown,
        lower: lower::lower,
        is_valid,
    };
    // The grammar wants a last line to end.
    grammar.parse(shell, &format!("{script}\n"), |shell, code| {
        evaluate::run(shell, code, library::call, Vec::new())
    });
}

/// Hides the first sign of `$folder\file` and `@scope/name`, where the grammar expects an expression,
/// so that it sees the plain words that they are.
fn shown(script: &str) -> Cow<'_, [u8]> {
    let mut shown = Cow::Borrowed(script.as_bytes());
    for (at, _) in script.match_indices(['$', '@']) {
        let name = &script[at + 1..];
        let rest = name.trim_start_matches(|c: char| c.is_alphanumeric() || "_:-".contains(c));
        let is_division = rest.starts_with('/')
            && !rest[1..].starts_with(|c: char| c.is_alphabetic() || "._".contains(c));
        if rest.len() < name.len() && rest.starts_with(['\\', '/']) && !is_division {
            shown.to_mut()[at] = b'x';
        }
    }
    shown
}

/// The grammar accepts `<`, which PowerShell reserves. It then runs none of the script.
fn is_valid(root: Syntax<'_>) -> bool {
    let mut pending = vec![root];
    while let Some(syntax) = pending.pop() {
        if matches!(syntax.kind(), "generic_token" | "file_redirection_operator")
            && syntax.text().starts_with('<')
        {
            return false;
        }
        pending.extend(syntax.children().into_iter().filter(|child| child.text().contains('<')));
    }
    true
}
