//! What each known program does with its arguments. To teach sidx a program, add a row.

use super::state::Word;
use crate::effect::Action::{self as Action, Create, Delete, Edit, Read, Search};

/// One row of the table. Lists of names and options are separated by spaces.
#[derive(Clone, Copy)]
pub(super) struct Program {
    /// The program's names. `git+mv` is a subcommand.
    names: &'static str,
    pub(super) role: Role,
    /// Options that take a value.
    pub(super) valued: &'static str,
    /// Options that take two values.
    pub(super) twice_valued: &'static str,
    /// Options whose last value is a file that is read.
    pub(super) reading: &'static str,
    /// Options whose value is a file that is written.
    pub(super) writing: &'static str,
    /// The first operand is a script or pattern, unless one of these options gives that.
    pub(super) script_unless: Option<&'static str>,
    /// With any of these options, the operands get this action in place of the role's.
    pub(super) switch: (&'static str, Action),
    /// With any of these options, no operand is a file that is touched.
    pub(super) inert: &'static str,
    /// Without one of these options, no operand is a file that is touched.
    pub(super) requires: &'static str,
    /// An operand may be a folder, a package or a revision, so only those with an extension count.
    pub(super) named_files_only: bool,
    /// Only operands after `--` are files.
    pub(super) after_dashes: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Applies this action to each operand.
    Files(Action),
    /// Reads all operands but the last, and copies them to the last.
    Copy,
    /// Moves all operands but the last to the last.
    Move,
    /// Reads its first operand, and writes its second.
    Filter,
    /// Reads the path of each `revision:path`.
    Revisions,
    ChangeDirectory,
    /// Runs its operands as a command, after this many of its own.
    Wrapper {
        own_operands: usize,
    },
    /// Runs a subcommand, after options of its own.
    Git,
    /// Runs the script after `-c`, or on its input.
    Shell,
    ApplyPatch,
}

const fn row(names: &'static str, role: Role, valued: &'static str) -> Program {
    Program {
        names,
        role,
        valued,
        twice_valued: "",
        reading: "",
        writing: "",
        script_unless: None,
        switch: ("", Read),
        inert: "",
        requires: "",
        named_files_only: false,
        after_dashes: false,
    }
}

const fn files(names: &'static str, action: Action, valued: &'static str) -> Program {
    row(names, Role::Files(action), valued)
}

const fn wrapper(names: &'static str, own_operands: usize, valued: &'static str) -> Program {
    row(names, Role::Wrapper { own_operands }, valued)
}

/// A formatter that does `usual` to its files, or `switch.1` with one of the options `switch.0`.
const fn formatter(
    names: &'static str,
    usual: Action,
    switch: (&'static str, Action),
    valued: &'static str,
) -> Program {
    Program { switch, named_files_only: true, ..files(names, usual, valued) }
}

#[rustfmt::skip]
static PROGRAMS: &[Program] = &[
    row("cd pushd popd", Role::ChangeDirectory, ""),
    Program { inert: "-n", ..row("bash sh zsh dash", Role::Shell, "-o -O") },
    row("apply_patch applypatch", Role::ApplyPatch, ""),
    Program { inert: "-v -V", ..wrapper("command builtin exec nohup time npx bunx uvx uv+run pnpm+exec", 0, "") },
    wrapper("env sudo nice", 0, "-u -n -g -C --chdir"),
    wrapper("timeout gtimeout", 1, "-s -k"),

    // Readers.
    files("cat tac rev less more wc file zcat md5 md5sum sha1sum sha256sum cksum comm cmp", Read, ""),
    files("head tail", Read, "-n -c --lines --bytes"),
    files("nl", Read, "-b -w -s -v -n -i"),
    files("bat", Read, "-l -r --language --line-range --style"),
    files("cut paste column", Read, "-d -f -c -b -s --delimiter --fields"),
    files("od hexdump strings shasum fold", Read, "-A -t -N -j -n -s -a -w"),
    files("diff", Read, "-U -C -W -x -I --label --exclude"),
    row("xxd uniq", Role::Filter, "-l -s -g -f -w"),
    Program { reading: "-i", writing: "-o", ..files("base64", Read, "-w -b") },
    Program { writing: "-o --output", ..files("sort", Read, "-k -t -T -S --key") },
    Program { script_unless: Some("-e -f --regexp --file"), reading: "-f --file",
        ..files("grep egrep fgrep ggrep", Search, "-e -A -B -C -m -d --regexp --include --exclude --exclude-dir --max-count --context \
            --after-context --before-context") },
    Program { script_unless: Some("-e -f --regexp --file --files"), reading: "-f --file",
        ..files("rg", Search, "-e -A -B -C -m -g -t -T -r -j -M -d -E --regexp --glob --iglob --type --type-not --replace \
            --max-count --max-depth --max-columns --context --after-context --before-context --color --sort --sortr \
            --threads --type-add --max-filesize --engine --ignore-file --encoding") },
    Program { script_unless: Some("-f"), reading: "-f", ..files("awk gawk mawk", Read, "-F -v -i") },
    Program { script_unless: Some("-f --from-file"), reading: "-f --from-file --slurpfile --rawfile",
        twice_valued: "--arg --argjson --slurpfile --rawfile", inert: "--args --jsonargs", ..files("jq", Read, "--indent") },

    // Editors in place.
    Program { script_unless: Some("-e -f --expression --file"), reading: "-f --file", switch: ("-i --in-place", Edit),
        ..files("sed gsed", Read, "-e --expression") },
    Program { script_unless: Some("-e -E"), switch: ("-i", Edit), requires: "-p -n", ..files("perl ruby", Read, "-e -E -I -M") },
    Program { script_unless: Some(""), ..formatter("yq yq+e yq+eval", Read, ("-i --inplace", Edit), "-o -p") },

    // Writers.
    Program { switch: ("-a --append", Edit), ..files("tee", Create, "") },
    files("touch", Create, "-d -t -r"),
    files("truncate", Edit, "-s -r --size"),
    files("rm unlink", Delete, ""),
    Program { inert: "-t --target-directory -d", ..row("cp install", Role::Copy, "-m -o -g -t") },
    Program { inert: "-t --target-directory", ..row("mv", Role::Move, "-t") },
    Program { writing: "-o --output", inert: "*", ..files("curl", Read, "-H -d -X -w -u -A -m") },
    Program { writing: "-O", inert: "*", ..files("wget", Read, "") },

    // Formatters.
    formatter("gofmt goimports gofumpt shfmt", Read, ("-w", Edit), "-r -i"),
    formatter("prettier", Read, ("-w --write", Edit), "--config --parser --ignore-path"),
    formatter("clang-format autopep8 yapf", Read, ("-i --in-place", Edit), "--style"),
    formatter("eslint ruff+check", Read, ("--fix", Edit), "-c --config --ext --select --exclude --ignore-pattern --ignore-path"),
    formatter("biome+format biome+check", Read, ("--write", Edit), "--config-path"),
    formatter("rustfmt black isort ruff+format stylua", Edit, ("--check --diff --check-only --emit", Read),
        "-l --line-length --config --config-path --edition --emit --exclude --extend-exclude --skip"),

    // git. Its own row comes last, so that a subcommand is found first.
    Program { inert: "-n --dry-run", ..row("git+mv", Role::Move, "") },
    Program { inert: "-n --dry-run --cached", ..files("git+rm", Delete, "") },
    Program { inert: "-S --staged", named_files_only: true, ..files("git+restore", Edit, "-s --source") },
    Program { after_dashes: true, named_files_only: true, ..files("git+checkout", Edit, "-b -B") },
    row("git+show git+cat-file", Role::Revisions, ""),
    Program { after_dashes: true, named_files_only: true, ..files("git+diff", Read, "") },
    Program { after_dashes: true, ..files("git+grep", Search, "") },
    Program { named_files_only: true, ..files("git+blame git+apply", Read, "-L -p") },
    row("git", Role::Git, "-C -c --git-dir --work-tree"),
];

/// The row for a command, and the arguments after its name or subcommand.
pub(super) fn find<'w>(name: &str, rest: &'w [Word]) -> Option<(&'static Program, &'w [Word])> {
    use std::sync::LazyLock;
    static BY_NAME: LazyLock<foldhash::HashMap<(&str, &str), &Program>> = LazyLock::new(|| {
        let rows =
            PROGRAMS.iter().flat_map(|row| row.names.split(' ').map(move |name| (name, row)));
        rows.map(|(name, row)| (name.split_once('+').unwrap_or((name, "")), row)).collect()
    });
    let subcommand = rest.first().and_then(Option::as_deref).filter(|word| !word.is_empty());
    match subcommand.and_then(|subcommand| BY_NAME.get(&(name, subcommand))) {
        Some(program) => Some((program, &rest[1..])),
        None => Some((BY_NAME.get(&(name, ""))?, rest)),
    }
}
