//! Where a copy or a move puts its files. That depends on whether the target is a folder, which
//! only its name and the rest of the command can tell.

use super::operands::is_named_like_a_file;
use crate::{
    effect::{Action, shell::state::Shell},
    paths,
};

/// What the command's options say of its target.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    /// It is the new name.
    File,
    /// Each source goes into it.
    Folder,
    /// Each source goes into it, with the folders of its path.
    Tree,
    Unstated,
}

pub(crate) struct Transfer<'w> {
    pub(crate) sources: &'w [Option<&'w str>],
    pub(crate) target: Option<&'w str>,
    pub(crate) kind: Target,
    pub(crate) is_move: bool,
}

impl Transfer<'_> {
    /// Records that the file at `path` gets a new name in its own folder.
    pub(crate) fn rename_in_place(shell: &mut Shell<'_>, path: &str, name: &str) {
        let folder = path
            .trim_end_matches(['/', '\\'])
            .strip_suffix(paths::file_name(path))
            .unwrap_or_default();
        let target = format!("{folder}{}", paths::file_name(name));
        Transfer {
            sources: &[Some(path)],
            target: Some(&target),
            kind: Target::File,
            is_move: true,
        }
        .record(shell);
    }

    pub(crate) fn record(&self, shell: &mut Shell<'_>) {
        for &source in self.sources {
            let destination = self.destination(shell, source);
            let (to, is_sure) =
                destination.as_ref().map_or((None, true), |(to, is_sure)| (Some(&**to), *is_sure));
            let arrive = |shell: &mut Shell<'_>| {
                if self.is_move {
                    shell.record_arrival(source, to)
                } else {
                    shell.record(to, Action::Create, None)
                }
            };
            shell.record(source, if self.is_move { Action::Rename } else { Action::Read }, None);
            if is_sure { arrive(shell) } else { shell.perhaps(arrive) }
        }
    }

    /// The new name of `source`, and whether that is sure.
    fn destination(&self, shell: &Shell<'_>, source: Option<&str>) -> Option<(String, bool)> {
        let target = self.target?;
        let inside =
            |name| Some((format!("{}/{name}", target.trim_end_matches(['/', '\\'])), true));
        // A word of unknown value may be an option, and no second source.
        let is_folder = || {
            self.sources.iter().flatten().nth(1).is_some()
                || target.ends_with(['/', '\\', '.'])
                || shell.knows_folder(target)
        };
        match self.kind {
            Target::File => Some((target.to_owned(), true)),
            Target::Tree => inside(source?),
            Target::Folder => inside(paths::file_name(source?)),
            Target::Unstated if is_folder() => inside(paths::file_name(source?)),
            Target::Unstated if is_named_like_a_file(target) => Some((target.to_owned(), true)),
            // `mv tool.new tool` replaces a file.
            Target::Unstated => {
                let stem = paths::file_name(source?).rsplit_once('.').map(|(stem, _)| stem);
                Some((target.to_owned(), stem == Some(paths::file_name(target))))
            }
        }
    }
}
