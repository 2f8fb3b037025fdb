//! What one program does when it is run with given words, whichever shell ran it.

use super::{
    git,
    programs::{
        self,
        arguments::Arguments,
        operands,
        row::{Program, Project, Role, Upkeep},
        transfer::{Target, Transfer},
        windows_shells,
    },
    state::{Language, Shell, Word},
};
use crate::{effect::Action, paths};

/// Records what a program touches. Given its input, returns its output, where they are known.
pub(super) fn program(
    shell: &mut Shell<'_>,
    words: &[Word],
    stdin: Option<String>,
) -> Option<String> {
    let (first, rest) = words.split_first()?;
    let name = &*programs::name_of(first.as_deref().unwrap_or_default());
    let found = programs::find(name, rest);
    if found.is_none_or(|(program, _)| program.role != Role::Launcher) {
        git::note(shell, name, rest);
    }
    let Some((program, rest)) = found else {
        shell.note_program(name);
        return None;
    };
    if let Role::WindowsShell(dialect) = program.role {
        let script = windows_shells::script(dialect, name, rest, stdin)?;
        shell.within(|shell| (shell.read)(shell, Language::Shell(dialect), &script, &[]));
        return None;
    }
    let arguments = Arguments::parse(program, rest);
    let run = Run { name, program, arguments: &arguments };
    let folders: Vec<_> = arguments.values(program.moving).collect();
    if folders.is_empty() {
        return run.record(shell, stdin);
    }
    shell.apart(|shell| {
        folders.into_iter().for_each(|folder| shell.change_directory(folder));
        run.record(shell, stdin)
    })
}

/// Like [`program`], where a program's name may be in any case.
pub(super) fn windows_program(
    shell: &mut Shell<'_>,
    mut words: Vec<Word>,
    stdin: Option<String>,
) -> Option<String> {
    words.first_mut()?.iter_mut().for_each(|name| name.make_ascii_lowercase());
    program(shell, &words, stdin)
}

struct Run<'r> {
    name: &'r str,
    program: &'r Program,
    arguments: &'r Arguments<'r>,
}

impl Run<'_> {
    fn record(&self, shell: &mut Shell<'_>, stdin: Option<String>) -> Option<String> {
        let Self { name, program, arguments } = *self;
        let is_silent = matches!(
            program.role,
            Role::Wrapper { .. }
                | Role::Interpreter(Language::Shell(_), _)
                | Role::ChangeDirectory
                | Role::MakeDirectory
        );
        if !is_silent {
            shell.note_program(name);
        }
        if arguments.has("--help --version") {
            return None;
        }
        for (options, action) in
            [(program.reading, Action::Read), (program.writing, Action::Create)]
        {
            arguments.values(options).for_each(|path| shell.record(path, action, None));
        }
        let lacks_required = !program.requires.is_empty() && !arguments.has(program.requires);
        if lacks_required || (arguments.has(program.inert) && !arguments.has(program.edits_with)) {
            return None;
        }
        let operands = &*arguments.operands;
        match program.role {
            Role::Files(usual) => {
                let passes_through = name == "tee"
                    || (name == "cat" && operands.is_empty() && !arguments.has_options());
                let stdout = stdin.filter(|_| passes_through);
                let action = operands::action(program, arguments, usual);
                for path in operands::files(program, arguments) {
                    shell.record(Some(path), action, stdout.as_deref());
                }
                return stdout;
            }
            Role::Options | Role::WindowsShell(_) => {}
            Role::Packages(project) => self.keep_up(shell, project),
            Role::Filter => {
                // A word of unknown value may be an option, so that the next is the input.
                let known = operands
                    .iter()
                    .map_while(|word| word.filter(|word| !operands::is_number(word)));
                for (path, action) in known.zip([Action::Read, Action::Create]) {
                    shell.record(Some(path), action, None);
                }
            }
            Role::Copy | Role::Move => self.transfer(shell),
            // `git show rev:path` goes from the top of the repository, which this is surely not.
            Role::Revisions if shell.is_below_start() => {}
            Role::Revisions => {
                let paths = operands.iter().flatten().filter_map(|word| word.rsplit_once(':'));
                paths.for_each(|(_, path)| shell.record(Some(path), Action::Read, None));
            }
            Role::ChangeDirectory => shell.change_directory(match operands {
                // `pushd +1` turns the stack of directories.
                [Some(folder)] if !folder.starts_with('+') => Some(folder),
                _ => None,
            }),
            Role::MakeDirectory => operands.iter().for_each(|&folder| shell.note_folder(folder)),
            Role::Wrapper { own_operands } => {
                let is_assignment =
                    |word: &&Word| word.as_deref().is_some_and(|word| word.contains('='));
                let command = arguments.rest.get(own_operands..).unwrap_or_default();
                let command = &command[command.iter().take_while(is_assignment).count()..];
                return shell.within(|shell| self::program(shell, command, stdin));
            }
            Role::Launcher => drop(shell.within(|shell| self.launch(shell))),
            Role::Interpreter(Language::Python, _) if arguments.has("-m") => {
                let module = Some(arguments.rest).filter(|_| arguments.has("-m="))?;
                return shell.within(|shell| self::program(shell, module, stdin));
            }
            Role::Interpreter(language, inline) => {
                return self.interpret(shell, language, inline, stdin);
            }
            Role::ApplyPatch => {
                shell.record_patch(operands.first().copied().flatten().or(stdin.as_deref())?)
            }
        }
        None
    }

    fn interpret(
        &self,
        shell: &mut Shell<'_>,
        language: Language,
        inline: &str,
        stdin: Option<String>,
    ) -> Option<String> {
        // After a word of unknown value, which may be several, no argument has a known position.
        let given: Vec<_> = self.arguments.operands.iter().map_while(|&word| word).collect();
        let (script, arguments) = match (self.arguments.value(inline), &*given) {
            // One letter is the next option, as in `node -pe`.
            (Some(Some(attached)), _)
                if !matches!(language, Language::Shell(_)) && attached.len() > 1 =>
            {
                (attached, &*given)
            }
            (Some(_), [script, arguments @ ..]) => (*script, arguments),
            (None, []) if self.arguments.operands.is_empty() => (stdin.as_deref()?, &*given),
            // Node keeps the dash among the arguments.
            (None, ["-", ..]) => {
                (stdin.as_deref()?, &given[usize::from(language != Language::JavaScript)..])
            }
            _ => return None,
        };
        shell.within(|shell| (shell.read)(shell, language, script, arguments));
        None
    }

    /// Runs a subcommand that came after options.
    fn launch(&self, shell: &mut Shell<'_>) -> Option<String> {
        let found = programs::find(self.name, self.arguments.rest);
        if found.is_none_or(|(row, _)| row.role == Role::Launcher) {
            if self.arguments.has("--git-dir") {
                shell.change_directory(None);
            }
            git::note(shell, self.name, self.arguments.rest);
            return None;
        }
        // From outside its work tree, git takes paths from the top of that tree.
        if let Some(tree) = self.arguments.value("--work-tree") {
            let is_inside = || paths::strip_folder(shell.cwd()?, &shell.resolve(tree)?);
            if is_inside().is_none() {
                shell.change_directory(tree);
            }
        }
        program(shell, &[&[Some(self.name.to_owned())], self.arguments.rest].concat(), None)
    }

    /// Records what a package manager changes. A lock file is always uncertain: it may be up to date
    /// already, or the project may keep none.
    fn keep_up(
        &self,
        shell: &mut Shell<'_>,
        Project { manifest, lock, shares_lock, change }: Project,
    ) {
        let edit = |shell: &mut Shell<'_>, file| shell.record(Some(file), Action::Edit, None);
        match change {
            Upkeep::Dependencies if self.arguments.operands.is_empty() => return,
            Upkeep::Dependencies => edit(shell, manifest),
            Upkeep::Tidy => shell.perhaps(|shell| edit(shell, manifest)),
            Upkeep::Lock => {}
        }
        let may_be_member = shares_lock && shell.is_below_start();
        if !may_be_member
            && !self.arguments.has("--frozen --no-lockfile --no-package-lock --no-update")
        {
            shell.perhaps(|shell| edit(shell, lock));
        }
    }

    fn transfer(&self, shell: &mut Shell<'_>) {
        let arguments = self.arguments;
        let (target, sources, kind) =
            match (arguments.value("-t --target-directory"), &*arguments.operands) {
                (Some(folder), sources) => (folder, sources, Target::Folder),
                (None, [sources @ .., to]) if arguments.has("-T --no-target-directory") => {
                    (*to, sources, Target::File)
                }
                (None, [sources @ .., to]) => (*to, sources, Target::Unstated),
                (None, []) => return,
            };
        let kind = if arguments.has("--parents") { Target::Tree } else { kind };
        let transfer = Transfer { sources, target, kind, is_move: self.program.role == Role::Move };
        // With these, a file that is there already may be left alone.
        if arguments.has("-i -n -u --interactive --no-clobber --update") {
            shell.perhaps(|shell| transfer.record(shell));
        } else {
            transfer.record(shell);
        }
    }
}
