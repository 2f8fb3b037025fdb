//! How a program's command line is described.

use crate::{
    dialect::Dialect,
    effect::{Action, shell::state::Language},
};

/// One row of the table. Lists are separated by spaces. In those that ask whether an option is
/// given, `--emit=stdout` means only with that value.
#[derive(Clone, Copy)]
pub(crate) struct Program {
    /// The program's names. `git+mv` is a subcommand.
    pub(crate) names: &'static str,
    pub(crate) role: Role,
    pub(crate) style: Style,
    /// Options that take a value.
    pub(crate) valued: &'static str,
    /// More of those, which the program has in common with others.
    pub(crate) shared: &'static str,
    /// Options that take two values.
    pub(crate) twice_valued: &'static str,
    /// Short options whose value, if they have one, is the rest of their word.
    pub(crate) attached: &'static str,
    /// Options whose last value is a file that is read.
    pub(crate) reading: &'static str,
    /// Options whose value is a file that is written.
    pub(crate) writing: &'static str,
    /// Options whose value is the folder that paths are taken from.
    pub(crate) moving: &'static str,
    /// The first operand is a script or pattern, unless one of these options gives that.
    pub(crate) script_unless: Option<&'static str>,
    /// With any of these options, the operands are edited.
    pub(crate) edits_with: &'static str,
    /// With any of these options, the operands are only read, whatever else is given.
    pub(crate) reads_with: &'static str,
    /// With any of these options, no operand is a file that is touched, unless `edits_with` says so.
    pub(crate) inert: &'static str,
    /// Without one of these options, no operand is a file that is touched.
    pub(crate) requires: &'static str,
    pub(crate) operands: Operands,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Applies this action to each operand.
    Files(Action),
    /// Touches only the files that its options name.
    Options,
    /// Reads all operands but the last, and copies them to the last.
    Copy,
    /// Moves all operands but the last to the last.
    Move,
    /// Reads its first operand, and writes its second.
    Filter,
    /// Changes a project's own files in the working directory, whatever its operands.
    Packages(Project),
    /// Reads the path of each `revision:path`.
    Revisions,
    ChangeDirectory,
    MakeDirectory,
    /// Runs its operands as a command, after this many of its own.
    Wrapper {
        own_operands: usize,
    },
    /// Runs a subcommand, after options of its own.
    Launcher,
    /// Runs the script on its input, or with one of these options its first operand.
    Interpreter(Language, &'static str),
    /// Runs the rest of its command line in this dialect.
    WindowsShell(Dialect),
    ApplyPatch,
}

/// The files in which a package manager keeps a project's dependencies.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Project {
    pub(crate) manifest: &'static str,
    pub(crate) lock: &'static str,
    /// Whether the members of a workspace have one lock file, at its top.
    pub(crate) shares_lock: bool,
    pub(crate) change: Upkeep,
}

/// What a package manager's command does to those files.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Upkeep {
    /// Adds or removes the packages that it names, if it names any.
    Dependencies,
    /// Rewrites both files, if they are out of date.
    Tidy,
    /// Rewrites the lock file, if it is out of date.
    Lock,
}

/// How options are written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// `-abc` is three options, and options may follow operands.
    Mixed,
    /// Likewise, but the first operand ends the options.
    Leading,
    /// `-abc` is one option, as in Go's and LLVM's tools.
    Words,
    /// As `Mixed`, but BSD's version takes the suffix after `-i` as a word of its own.
    Sed,
}

/// Which operands are files.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operands {
    All,
    /// Those after any `--` that are named like files. The others may be folders, packages or
    /// revisions.
    Named,
    /// Those with one of these extensions.
    Typed(&'static str),
    /// Those after `--`. Any before it may be revisions.
    AfterDashes,
    /// Those after `--` that are named like files.
    NamedAfterDashes,
    /// Likewise; or without `--`, those named like files after the first operand, which is a
    /// revision unless one of these options is given.
    AfterRevision(&'static str),
    /// Those named like files, where the script may be left out before a file of these types.
    MaybeAfterScript(&'static str),
}

pub(super) const fn row(names: &'static str, role: Role, valued: &'static str) -> Program {
    let runs_another =
        matches!(role, Role::Wrapper { .. } | Role::Launcher | Role::Interpreter(..));
    Program {
        names,
        role,
        style: if runs_another { Style::Leading } else { Style::Mixed },
        valued,
        shared: "",
        twice_valued: "",
        attached: "",
        reading: "",
        writing: "",
        moving: "",
        script_unless: None,
        edits_with: "",
        reads_with: "",
        inert: "",
        requires: "",
        operands: Operands::All,
    }
}

pub(super) const fn files(names: &'static str, action: Action, valued: &'static str) -> Program {
    row(names, Role::Files(action), valued)
}

pub(super) const fn wrapper(names: &'static str, valued: &'static str) -> Program {
    row(names, Role::Wrapper { own_operands: 0 }, valued)
}

/// A formatter that edits its files only with one of the options `edits_with`, or always if there
/// are none, unless it has one of `reads_with`.
pub(super) const fn formatter(
    names: &'static str,
    operands: Operands,
    [edits_with, reads_with]: [&'static str; 2],
    valued: &'static str,
) -> Program {
    let usual = if edits_with.is_empty() { Action::Edit } else { Action::Read };
    Program { operands, edits_with, reads_with, ..files(names, usual, valued) }
}

pub(crate) fn listed(list: &str, item: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == item)
}
