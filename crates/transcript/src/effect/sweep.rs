//! Whether a command may have changed a file that it does not name, as a formatter or a checkout
//! does.
//!
//! The [shell's inference](super::shell) records only what is sure. This asks the opposite, so it
//! goes by the words alone: it counts every branch, and needs no script to be well formed.

use std::borrow::Cow;

use super::{
    call::Tool,
    shell::listed,
    targets::{self, COPIERS},
};
use crate::paths;

const WEB: &str =
    "js jsx mjs cjs ts tsx mts cts vue svelte css scss json jsonc html md mdx yaml yml";

/// Programs that rewrite files: their names, the types of file, and the words of which one must
/// follow. An empty list asks for nothing.
const REWRITERS: &[(&str, &str, &str)] = &[
    ("gofmt goimports gofumpt golines", "go", "-w"),
    ("go", "go", "fmt fix generate"),
    ("golangci-lint", "go", "--fix fmt"),
    ("cargo", "rs", "fmt fix --fix"),
    ("rustfmt", "rs", ""),
    ("black isort", "py pyi", ""),
    ("ruff", "py pyi", "format --fix"),
    ("autopep8 yapf", "py pyi", "-i --in-place"),
    ("prettier biome eslint oxlint stylelint markdownlint", WEB, "-w --write --fix --apply"),
    ("deno dprint", WEB, "fmt"),
    ("clang-format", "c cc cpp cxx h hpp m mm proto", "-i"),
    ("rubocop standardrb", "rb rake", "-a -A --autocorrect --fix"),
    ("dotnet", "cs fs vb", "format"),
    ("dart", "dart", "format fix"),
    ("mix", "ex exs", "format"),
    ("terraform tofu", "tf tfvars", "fmt"),
    ("zig", "zig", "fmt"),
    ("swiftformat", "swift", ""),
    ("swiftlint", "swift", "--fix"),
    ("ktlint", "kt kts", "-F --format"),
    ("stylua", "lua", ""),
    ("shfmt", "sh bash", "-w"),
    ("pre-commit prek lefthook", "", "run"),
    ("patch", "", "-p0 -p1 -i"),
];

/// Programs that run a project's own tasks, and the parts of a task's name that tell of rewriting.
const RUNNERS: &str =
    "make just task mise npm pnpm yarn bun turbo nx rake tox nox poe gradle gradlew mvn";
const REWRITING_TASKS: &str = "fmt format fix prettier spotlessApply spotless generate codegen";

/// Programs whose scripts may write a file that they name in ways which cannot be followed.
const INTERPRETERS: &str = "python python3 node ruby";

/// Calls by which such a script comes to files that it does not name.
const WALKERS: [&str; 4] = ["glob(", ".walk(", "listdir(", "readdir"];

/// Programs whose words are text, and not a command.
const QUOTING: &str = "# echo printf grep rg which type man";

/// The types of file that a project's formatting task is taken to leave alone.
const UNFORMATTED: &str = "txt log csv jsonl lock sum";

/// A file, and where it is.
#[derive(Clone, Copy, Debug)]
pub struct Exposed<'a> {
    /// The file's resolved path.
    pub path: &'a str,
    /// The top of its worktree, if that is known.
    pub root: Option<&'a str>,
}

impl Exposed<'_> {
    /// Whether the tool of this name runs commands.
    pub fn is_run_by(tool: &str) -> bool {
        Tool::named(tool) == Tool::Shell || tool == super::call::SCRIPT_TOOL
    }

    /// Whether a command that runs in `folder` can reach the file without naming it.
    pub fn is_near(self, folder: &str) -> bool {
        paths::strip_folder(self.path, folder).is_some()
            || self.root.is_some_and(|root| paths::strip_folder(folder, root).is_some())
    }

    /// The name of the first command in `script` that may have changed the file, such as
    /// `git stash`. The script starts in `cwd`. With `is_recorded`, it is known to write the file, so
    /// naming the file is no cause for doubt.
    pub fn swept_by(self, script: &str, cwd: &str, is_recorded: bool) -> Option<String> {
        let mut folder = cwd.to_owned();
        for words in targets::commands(script) {
            let may_be_file = |target: &&str| self.may_be(target, &folder, script);
            if !is_recorded && targets::targets(&words).iter().any(may_be_file) {
                return Some(words[0].to_owned());
            }
            match *words {
                [first, ..] if listed(QUOTING, first) => {}
                ["cd" | "pushd", to, ..] if !to.contains(['$', '~']) && to != "-" => {
                    folder = paths::resolve(to, Some(&folder));
                }
                ["cd" | "popd", ..] => cwd.clone_into(&mut folder),
                [first, ..]
                    if listed(INTERPRETERS, first)
                        && script.contains("write")
                        && (script.contains(paths::file_name(self.path))
                            || self.is_near(&folder)
                                && WALKERS.iter().any(|walker| script.contains(walker))) =>
                {
                    return Some(first.to_owned());
                }
                ["awk" | "gawk" | "mawk", ..]
                    if quoted_targets(script).any(|it| may_be_file(&it)) =>
                {
                    return Some(words[0].to_owned());
                }
                // Any word may be the program, after such as `xargs`, `npx` or `find -exec`.
                _ => {
                    let xargs = words.iter().position(|&word| word == "xargs");
                    let verdict = |at: usize| {
                        let name = words[at].rsplit(['/', '"', '\'']).next()?;
                        let mut rest = Cow::Borrowed(&words[at + 1..]);
                        // Its paths come from a pipe, so what looks like one is part of a script.
                        if xargs.is_some_and(|first| first < at) {
                            rest.to_mut()
                                .retain(|word| !word.contains(['.', '/']) || word.starts_with('-'));
                        }
                        self.judge(name, &rest, &folder)
                    };
                    if let Some(Some(name)) = (0..words.len()).find_map(verdict) {
                        return Some(name);
                    }
                }
            }
        }
        None
    }

    /// `None` if the program is not known. Otherwise, the command's name if it sweeps the file.
    fn judge(self, name: &str, words: &[&str], folder: &str) -> Option<Option<String>> {
        let given = |options: &str| words.iter().copied().find(|word| listed(options, word));
        let extension = paths::file_name(self.path).rsplit_once('.').unwrap_or_default().1;
        let rewrites = || given("--check --diff --dry-run --help --version").is_none();
        let named = |word: &str| format!("{name} {word}").trim_end().to_owned();
        Some(match (name, words) {
            ("git", ["-C", to, rest @ ..]) => {
                let known = Some(to).filter(|to| !to.contains(['$', '~']));
                let folder = known.map_or(folder.into(), |to| paths::resolve(to, Some(folder)));
                self.judge(name, rest, &folder)?
            }
            ("git", ["-c", _, rest @ ..] | ["--no-pager", rest @ ..]) => {
                self.judge(name, rest, folder)?
            }
            ("git", [verb, rest @ ..]) => {
                (rewrites() && self.is_near(folder) && self.is_checked_out(verb, rest, folder))
                    .then(|| named(verb))
            }
            ("gh", ["pr", "checkout", ..]) => self.is_near(folder).then(|| named("pr checkout")),
            ("gh", _) => None,
            _ if COPIERS.contains(&name) && self.may_arrive(words, folder) => Some(name.to_owned()),
            ("tar", [mode, ..])
                if *mode == "--extract" || !mode.starts_with("--") && mode.contains('x') =>
            {
                self.is_unpacked_over(words, "-C", folder).then(|| name.to_owned())
            }
            ("unzip", _) => (given("-l -p").is_none()
                && self.is_unpacked_over(words, "-d", folder))
            .then(|| name.to_owned()),
            ("sed" | "gsed" | "perl", _) => {
                let is_in_place = |word: &&&str| {
                    let letters = word
                        .strip_prefix('-')
                        .unwrap_or_default()
                        .split(['.', '-', 'M', 'I'])
                        .next();
                    word.starts_with("--in-place")
                        || letters.is_some_and(|letters| letters.contains('i'))
                };
                words
                    .iter()
                    .find(is_in_place)
                    .filter(|_| self.is_among(words, folder))
                    .map(|word| named(word))
            }
            // The file's own removal or move is an access, but not that of its folder.
            ("rm" | "mv", _) => {
                let sources = &words[..words.len().saturating_sub(usize::from(name == "mv"))];
                let mut operands = sources.iter().filter(|word| !word.contains(['$', '{']));
                let is_own = |word: &str| paths::file_name(word) == paths::file_name(self.path);
                operands.any(|it| !is_own(it) && self.is_in(it, folder)).then(|| name.to_owned())
            }
            _ if listed(RUNNERS, name) => {
                let rewrites_by = |task: &&&str| {
                    let mut parts = task.split([':', '-', '_']);
                    parts.clone().any(|part| listed(REWRITING_TASKS, part))
                        && !parts.any(|part| part == "check")
                };
                // A runner may also just start a formatter.
                let task = words.iter().find(rewrites_by)?;
                (rewrites() && self.is_near(folder) && !listed(UNFORMATTED, extension))
                    .then(|| named(task))
            }
            _ => {
                let (_, types, needs) = REWRITERS.iter().find(|(names, ..)| listed(names, name))?;
                let word = given(needs).or(needs.is_empty().then_some(""));
                let is_typed = types.is_empty() || listed(types, extension);
                word.filter(|_| rewrites() && is_typed && self.is_among(words, folder)).map(named)
            }
        })
    }

    /// Whether the target of a write may be the file. The script's folder is not always known.
    fn may_be(self, target: &str, folder: &str, script: &str) -> bool {
        let (name, last) = (paths::file_name(self.path), paths::file_name(target));
        // A substitution is cut at its bracket, and leaves its `$`.
        if target.ends_with('$') {
            return script.contains(name);
        }
        let is_lost =
            target.contains('$') || ["cd $", "cd \"$"].iter().any(|cd| script.contains(cd));
        last == name && (is_lost || self.is_in(target, folder))
    }

    /// Whether a copier with these words may put a file of the same name into a folder above the file.
    fn may_arrive(self, words: &[&str], folder: &str) -> bool {
        let operands = targets::operands(words);
        let Some((target, sources)) = operands.split_last() else { return false };
        let is_step = |name: &str| self.path.split(['/', '\\']).any(|step| step == name);
        let may_bring = |source: &&str| {
            source.ends_with(['.', '/'])
                || source.contains('*')
                || is_step(paths::file_name(source))
        };
        paths::file_name(target) != paths::file_name(self.path)
            && !target.contains('$')
            && self.is_in(target, folder)
            && sources.iter().any(may_bring)
    }

    /// Whether an archive is unpacked above the file. `option` names another folder than the present one.
    fn is_unpacked_over(self, words: &[&str], option: &str, folder: &str) -> bool {
        let named = words.iter().skip_while(|&&word| word != option).nth(1);
        self.is_in(named.unwrap_or(&"."), folder)
    }

    /// Whether a subcommand of Git may put other content in the file.
    fn is_checked_out(self, verb: &str, words: &[&str], folder: &str) -> bool {
        let given = |options: &str| words.iter().any(|word| listed(options, word));
        let is_listed = || match words.iter().position(|&word| word == "--") {
            Some(dashes) => self.is_among(&words[dashes..], folder),
            None => verb != "restore" || self.is_among(words, folder),
        };
        let n_operands = words.iter().filter(|word| !word.contains('>') && !word.starts_with('-'));
        match verb {
            // A new branch at the present commit changes no file.
            "checkout" | "switch" if given("-b -B -c -C") => n_operands.count() > 1,
            "checkout" => is_listed(),
            "restore" => is_listed() && (!given("-S --staged") || given("-W --worktree")),
            "stash" => !given("list show drop clear create") && is_listed(),
            "reset" => given("--hard --merge --keep"),
            "apply" => !given("--cached --stat --numstat"),
            "clean" => !given("-n"),
            _ => listed("switch pull merge rebase cherry-pick revert am bisect", verb),
        }
    }

    /// Whether a program with these words works on the file. Without a path, it takes all near it.
    fn is_among(self, words: &[&str], folder: &str) -> bool {
        let is_path = |word: &&&str| {
            let is_script = word.starts_with("s/") || word.starts_with('/') && word.ends_with("/d");
            word.contains(['.', '/', '$', '{'])
                && !word.starts_with('-')
                && !word.contains('>')
                && !is_script
        };
        let mut operands = words.iter().filter(is_path).peekable();
        match operands.peek() {
            None => self.is_near(folder),
            Some(_) => operands.any(|operand| self.is_in(operand, folder)),
        }
    }

    /// Whether an operand may stand for the file, or for a folder that has it.
    fn is_in(self, operand: &str, folder: &str) -> bool {
        let operand = operand.trim_end_matches("...");
        let is_under = |place: &str| {
            paths::strip_folder(self.path, &paths::resolve(place, Some(folder))).is_some()
        };
        let Some(wild) = operand.find(['*', '$', '{']) else {
            return !operand.is_empty() && is_under(operand);
        };
        let fixed = operand[..wild].rfind('/').map_or(".", |end| &operand[..=end]);
        let ending = operand.rsplit_once('*').map_or("", |(_, ending)| ending);
        is_under(fixed) && (ending.contains(['{', '$']) || self.path.ends_with(ending))
    }
}

/// The strings that follow a `>`, which is how a program in awk names a file to print to.
fn quoted_targets(script: &str) -> impl Iterator<Item = &str> {
    let strings = script.split('>').skip(1).filter_map(|rest| rest.trim_start().strip_prefix('"'));
    strings.filter_map(|rest| Some(rest.split_once('"')?.0))
}
