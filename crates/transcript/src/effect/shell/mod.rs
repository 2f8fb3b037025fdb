//! Infers which files a shell command reads and writes, by parsing it. Nothing is ever run.
//!
//! When unsure of a name, it records nothing: words with substitutions or globs, programs that are
//! not in the [table](programs), and relative paths after a `cd` to a place that is not known. Nor
//! does it record a shell's branches, of which as many are skipped as taken.

mod cmd;
mod git;
mod posix;
mod programs;
mod run;
mod script;
mod state;
mod variables;

use self::state::{Language, Shell, Word};
pub(crate) use self::{
    posix::heredoc::delimiter as heredoc_delimiter,
    programs::row::listed,
    script::javascript::{applies_patches, runs_commands},
};
use super::Examined;
use crate::dialect::Dialect;

pub(crate) fn examine_script(
    script: &str,
    dialect: Dialect,
    cwd: Option<&str>,
    watched: &str,
) -> Examined {
    let mut shell = Shell::new(cwd, script.len(), watched, read);
    read(&mut shell, Language::Shell(dialect), script, &[]);
    if let Some(git) = shell.git.as_mut().filter(|_| script.contains("GIT_DIR")) {
        git.folder = None;
    }
    shell.finish()
}

/// Examines a program that is run with these words, by no shell.
pub(crate) fn examine_words(words: &[&str], cwd: Option<&str>, watched: &str) -> Examined {
    let mut shell = Shell::new(cwd, words.iter().map(|word| word.len()).sum(), watched, read);
    let words: Vec<Word> = words.iter().map(|&word| Some(word.to_owned())).collect();
    run::program(&mut shell, &words, None);
    shell.finish()
}

/// Examines JavaScript that calls an agent's tools, unless none of those runs a command.
pub(crate) fn examine_tool_script(
    script: &str,
    cwd: Option<&str>,
    watched: &str,
) -> Option<Examined> {
    runs_commands(script).then(|| {
        let mut shell = Shell::new(cwd, script.len(), watched, read);
        script::javascript::read_tool_calls(&mut shell, script);
        shell.finish()
    })
}

/// The patches that such JavaScript gives to Codex as literal text, in order.
pub(crate) fn patches_in_tool_script(script: &str) -> Vec<String> {
    let mut shell = Shell::new(None, script.len(), "", read);
    script::javascript::read_patch_calls(&mut shell, script);
    shell.patches
}

fn read(shell: &mut Shell<'_>, language: Language, text: &str, arguments: &[&str]) {
    match language {
        Language::Shell(Dialect::Posix) => posix::read(shell, text),
        Language::Shell(Dialect::PowerShell) => script::powershell::read(shell, text),
        Language::Shell(Dialect::Cmd) => cmd::read(shell, text),
        Language::Python => script::python::read(shell, text, arguments),
        Language::JavaScript => script::javascript::read(shell, text, arguments),
    }
}
