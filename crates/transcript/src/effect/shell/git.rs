//! What a command line does with Git, beyond touching files.

use super::{
    programs::{self, arguments::Arguments, row::listed},
    state::{Shell, Word},
};
use crate::{
    git::{Committing, GitUse},
    paths,
};

/// The subcommands that print hashes or remotes, and only those of their own repository.
const SHOWING: &str =
    "checkout fetch log pull push reflog remote reset rev-list rev-parse show switch";

/// A loop can run any number of commits or clones.
const MAX_RUNS: usize = 64;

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
    let arguments = || programs::find(name, words).map(|(row, rest)| Arguments::parse(row, rest));
    let operands =
        || words.iter().skip(1).flatten().map(String::as_str).filter(|word| !word.starts_with('-'));
    match (name, word(0), word(1)) {
        _ if !matches!(name, "git" | "gh" | "glab") || has("--help --dry-run") => {}
        ("git", subcommand @ ("commit" | "merge"), _) => {
            let message = arguments().and_then(|arguments| arguments.value("-m --message")?);
            let subject =
                message.and_then(|text| text.lines().map(str::trim).find(|line| !line.is_empty()));
            let is_merge = subcommand == "merge";
            let is_certain = !is_merge && !shell.is_followed && !shell.is_in_doubt;
            commit(shell, Committing { subject: subject.map(str::to_owned), is_certain, is_merge });
        }
        // These announce a commit if they make one.
        ("git", "cherry-pick" | "revert", _) => commit(shell, Committing::default()),
        ("git", "clone", _) => {
            let operands = arguments().map(|arguments| arguments.operands).unwrap_or_default();
            let (url, folder) = match operands[..] {
                [Some(url)] => {
                    (url, shell.resolve(Some(paths::file_name(url).trim_end_matches(".git"))))
                }
                [Some(url), folder] => (url, shell.resolve(folder)),
                _ => return,
            };
            let clones = &mut here(shell).clones;
            clones.extend(
                folder.filter(|_| clones.len() < MAX_RUNS).map(|folder| (folder, url.to_owned())),
            );
        }
        ("git", "remote", "get-url") => tell_url(shell),
        ("git", "config", _)
            if operands().any(|key| key.starts_with("remote.") && key.ends_with(".url")) =>
        {
            tell_url(shell)
        }
        // A file's content or another repository's URL says nothing of this one.
        ("git", "fetch" | "pull" | "push" | "show", _)
            if operands().any(|word| word.contains(':')) => {}
        ("git", subcommand, _) if listed(SHOWING, subcommand) => {
            if subcommand == "pull" {
                commit(shell, Committing { is_merge: true, ..Committing::default() });
            }
            let git = here(shell);
            git.shows_repository = true;
            git.tells_head = subcommand == "rev-parse" && operands().eq(["HEAD"]);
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

fn tell_url(shell: &mut Shell<'_>) {
    let git = here(shell);
    (git.shows_repository, git.tells_url) = (true, true);
}

fn commit(shell: &mut Shell<'_>, committing: Committing) {
    let GitUse { commits, tells_head, .. } = here(shell);
    *tells_head = false;
    commits.extend((commits.len() < MAX_RUNS).then_some(committing));
}

/// The call's use of Git, once it is noted to be in the shell's present folder as well.
fn here<'s>(shell: &'s mut Shell<'_>) -> &'s mut GitUse {
    let folder = shell.cwd().map(str::to_owned);
    let git =
        shell.git.get_or_insert_with(|| GitUse { folder: folder.clone(), ..GitUse::default() });
    git.folder.take_if(|first| Some(&*first) != folder.as_ref());
    git
}
