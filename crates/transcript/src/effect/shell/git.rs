//! What a command line does with Git, beyond touching files.

use super::{
    programs::{self, arguments::Arguments, row::listed},
    state::{Shell, Word},
};
use crate::git::{Committing, GitUse};

/// The subcommands that print hashes or remotes, and only those of their own repository.
const SHOWING: &str =
    "checkout fetch log pull push reflog remote reset rev-list rev-parse show switch";

/// A loop can run any number of them.
const MAX_COMMITS: usize = 64;

/// Notes one run of a program, if that is Git or a hosting site's client. `words` follow the
/// program's own options.
pub(super) fn note(shell: &mut Shell<'_>, name: &str, words: &[Word]) {
    let word = |nth: usize| words.get(nth).and_then(Option::as_deref).unwrap_or_default();
    let has = |options: &str| {
        words
            .iter()
            .flatten()
            .any(|word| listed(options, word.split('=').next().unwrap_or_default()))
    };
    match (name, word(0), word(1)) {
        _ if !matches!(name, "git" | "gh" | "glab") || has("--help --dry-run") => {}
        ("git", "commit", _) => {
            let found = programs::find(name, words);
            let message =
                found.and_then(|(row, rest)| Arguments::parse(row, rest).value("-m --message")?);
            let subject =
                message.and_then(|text| text.lines().map(str::trim).find(|line| !line.is_empty()));
            let is_certain = !shell.is_followed && !shell.is_in_doubt;
            commit(shell, Committing { subject: subject.map(str::to_owned), is_certain });
        }
        // These announce a commit if they make one.
        ("git", "cherry-pick" | "revert", _) => commit(shell, Committing::default()),
        ("git", subcommand, _) if listed(SHOWING, subcommand) => {
            here(shell).shows_repository = true
        }
        ("gh", "pr", "create" | "new") | ("glab", "mr", "create" | "new") => {
            let git = here(shell);
            git.opens_pull_request = true;
            git.folder.take_if(|_| has("-R --repo"));
        }
        ("gh", "pr", _) | ("glab", "mr", _) => here(shell).visits_pull_request = true,
        _ => {}
    }
}

fn commit(shell: &mut Shell<'_>, committing: Committing) {
    let commits = &mut here(shell).commits;
    commits.extend((commits.len() < MAX_COMMITS).then_some(committing));
}

/// The call's use of Git, once it is noted to be in the shell's present folder as well.
fn here<'s>(shell: &'s mut Shell<'_>) -> &'s mut GitUse {
    let folder = shell.cwd().map(str::to_owned);
    let git =
        shell.git.get_or_insert_with(|| GitUse { folder: folder.clone(), ..GitUse::default() });
    git.folder.take_if(|first| Some(&*first) != folder.as_ref());
    git
}
