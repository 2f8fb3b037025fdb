//! Infers which files a shell command reads and writes, by parsing it. Nothing is ever run.
//!
//! When unsure of a name, it records nothing: words with substitutions or globs, programs that are
//! not in the [table](programs), and relative paths after a `cd` to a place that is not known. Nor
//! does it record a shell's branches, of which as many are skipped as taken.

mod posix;
mod programs;
mod run;
mod script;
mod state;
mod variables;

use self::state::{Language, Shell, Word};
use super::{Examined, call::CommandLine};

pub(crate) fn examine(command: &CommandLine<'_>, cwd: Option<&str>, watched: &str) -> Examined {
    let n_bytes = match command {
        CommandLine::Script(script) => script.len(),
        CommandLine::Words(words) => words.iter().map(|word| word.len()).sum(),
    };
    let mut shell = Shell::new(cwd, n_bytes, watched, read);
    match command {
        CommandLine::Script(script) => posix::read(&mut shell, script),
        CommandLine::Words(words) => {
            let words: Vec<Word> = words.iter().map(|&word| Some(word.to_owned())).collect();
            run::program(&mut shell, &words, None);
        }
    }
    shell.finish()
}

fn read(shell: &mut Shell<'_>, language: Language, text: &str, arguments: &[&str]) {
    match language {
        Language::Posix => posix::read(shell, text),
        Language::Python => script::python::read(shell, text, arguments),
        Language::JavaScript => script::javascript::read(shell, text, arguments),
    }
}
