//! Infers which files a shell command reads and writes, by parsing it. Nothing is ever run.
//!
//! When unsure, it records nothing: words with variables, substitutions or globs, commands that
//! run only on a condition, programs that are not in the [table](programs), and relative paths
//! after a `cd` to a place that is not known.

mod arguments;
mod heredoc;
mod programs;
mod syntax;

use rable::ast::{ListOperator, Node, NodeKind};

use self::{arguments::Arguments, programs::Role, syntax::Word};
use super::{Action, Change, Effect, Evidence, Examined, call::CommandLine, hunk::Hunk, patch};
use crate::paths;

/// How far `bash -c` and the like are followed into one another.
const MAX_INDIRECTION: u8 = 8;

/// No system has a longer path, so a chain of `cd`s that goes beyond this did not all succeed.
const MAX_FOLDER_BYTES: usize = 4096;

pub(crate) fn examine(command: &CommandLine<'_>, cwd: Option<&str>, watched: &str) -> Examined {
    let start = cwd.map(str::to_owned);
    let mut shell = Shell { place: Cwd::Known(start.clone()), start, watched, ..Shell::default() };
    match command {
        CommandLine::Script(script) => shell.script(script),
        CommandLine::Words(words) => {
            let words: Vec<Word> = words.iter().map(|&word| Some(word.to_owned())).collect();
            shell.run(&words, None);
        }
    }
    // `cat f; cat f` is one access, but each piece of known text is worth keeping.
    let mut seen = foldhash::HashSet::default();
    shell.effects.retain(|e| {
        seen.insert((e.resolved.clone(), e.action as u8)) || !e.change.hunks.is_empty()
    });
    Examined {
        effects: shell.effects,
        runs_only_watched: shell.runs_watched && !shell.runs_other,
        is_past_bounds: shell.is_past_bounds,
    }
}

/// The working directory.
#[derive(Clone, Debug, Default, PartialEq)]
enum Cwd {
    /// The directory that the transcript gives, if any, or where `cd` led from there.
    Known(Option<String>),
    #[default]
    Lost,
    /// The shell has ended, so nothing more runs.
    Exited,
}

#[derive(Default)]
struct Shell<'w> {
    start: Option<String>,
    place: Cwd,
    effects: Vec<Effect>,
    indirection: u8,
    /// Whether some later command decides the exit status.
    is_followed: bool,
    /// Whether the current command reads a pipe.
    is_piped: bool,
    /// The program that the caller asked about.
    watched: &'w str,
    runs_watched: bool,
    /// Whether a program other than the watched one adds output of its own.
    runs_other: bool,
    is_past_bounds: bool,
    /// The bodies of here-documents that were set aside from the current script.
    bodies: Vec<String>,
}

impl Shell<'_> {
    fn script(&mut self, script: &str) {
        let parsed = syntax::parse(script, |nodes, bodies| {
            let outer = std::mem::replace(&mut self.bodies, bodies);
            self.sequence(nodes.iter().map(|node| (node, None)).collect());
            self.bodies = outer;
        });
        self.is_past_bounds |= parsed.is_err();
    }

    /// Walks commands, each with the operator that follows it.
    fn sequence(&mut self, items: Vec<(&Node, Option<ListOperator>)>) {
        let was_followed = self.is_followed;
        let (mut before, mut is_in_doubt) = (None, false);
        // Success shows that a test held only if nothing but `&&` comes after it.
        let last_chain =
            items.iter().rev().skip(1).take_while(|item| item.1 == Some(ListOperator::And)).count();
        for (at, &(node, operator)) in items.iter().enumerate() {
            self.is_followed = was_followed || at + last_chain + 1 < items.len();
            match operator {
                _ if is_in_doubt || before == Some(ListOperator::Or) => self.maybe(node),
                Some(ListOperator::Background) => drop(self.apart(node, None)),
                _ if self.place == Cwd::Exited => {}
                _ if syntax::program(node) == Some("exit") => self.place = Cwd::Exited,
                _ => drop(self.node(node, None)),
            }
            is_in_doubt = operator == Some(ListOperator::And)
                && (is_in_doubt || (self.is_followed && syntax::is_test(node)));
            before = operator;
        }
        self.is_followed = was_followed;
    }

    /// Walks a command that surely runs. Given its input, returns its output, where they are text
    /// in the script itself.
    fn node(&mut self, node: &Node, stdin: Option<String>) -> Option<String> {
        match &node.kind {
            NodeKind::Command { words, redirects, .. } => {
                let words: Vec<Word> = words.iter().map(syntax::literal).collect();
                let stdin =
                    redirects.iter().find_map(|it| syntax::here_text(it, &self.bodies)).or(stdin);
                // The shell opens these before the command can change directory.
                let place = self.place.clone();
                let stdout = self.run(&words, stdin);
                let after = std::mem::replace(&mut self.place, place);
                self.redirect(redirects, stdout.as_deref());
                self.place = after;
                return stdout;
            }
            NodeKind::List { items } => {
                self.sequence(items.iter().map(|item| (&item.command, item.operator)).collect())
            }
            NodeKind::Pipeline { commands, .. } => {
                let (was_piped, mut flow) = (self.is_piped, stdin);
                for command in commands {
                    flow = self.apart(command, flow);
                    self.is_piped = true;
                }
                self.is_piped = was_piped;
            }
            NodeKind::Subshell { body, redirects } => {
                self.redirect(redirects, None);
                self.apart(body, None);
            }
            NodeKind::BraceGroup { body, redirects } | NodeKind::For { body, redirects, .. } => {
                self.redirect(redirects, None);
                self.node(body, None);
            }
            NodeKind::While { condition, body, redirects }
            | NodeKind::Until { condition, body, redirects } => {
                self.redirect(redirects, None);
                self.node(condition, None);
                self.maybe(body);
            }
            NodeKind::If { condition, then_body, else_body, redirects } => {
                self.redirect(redirects, None);
                self.node(condition, None);
                [Some(then_body), else_body.as_ref()]
                    .into_iter()
                    .flatten()
                    .for_each(|body| self.maybe(body));
            }
            NodeKind::Case { patterns, .. } => {
                patterns
                    .iter()
                    .filter_map(|pattern| pattern.body.as_ref())
                    .for_each(|body| self.maybe(body));
            }
            NodeKind::Negation { pipeline } | NodeKind::Time { pipeline, .. } => {
                return self.node(pipeline, stdin);
            }
            _ => {}
        }
        None
    }

    /// Walks a command that runs in a shell of its own.
    fn apart(&mut self, node: &Node, stdin: Option<String>) -> Option<String> {
        let place = self.place.clone();
        let stdout = self.node(node, stdin);
        self.place = place;
        stdout
    }

    /// Walks a command that may not run, only to see whether it could change directory.
    fn maybe(&mut self, node: &Node) {
        let (place, n_effects) = (self.place.clone(), self.effects.len());
        self.node(node, None);
        self.effects.truncate(n_effects);
        self.place =
            if self.place == place || self.place == Cwd::Exited { place } else { Cwd::Lost };
    }

    fn redirect(&mut self, redirects: &[Node], stdout: Option<&str>) {
        for redirect in redirects {
            let NodeKind::Redirect { op, target, fd, .. } = &redirect.kind else { continue };
            let (target, text) = (syntax::literal(target), stdout.filter(|_| matches!(fd, -1 | 1)));
            match op.as_str() {
                ">&" if target
                    .as_deref()
                    .is_some_and(|target| target.trim_end_matches('-').parse::<u8>().is_ok()) => {}
                "<" => self.record(target.as_deref(), Action::Read, None),
                ">" | ">|" | "&>" | ">&" => self.record(target.as_deref(), Action::Create, text),
                ">>" | "&>>" => self.record(target.as_deref(), Action::Edit, text),
                _ => {}
            }
        }
    }

    fn run(&mut self, words: &[Word], stdin: Option<String>) -> Option<String> {
        let (first, rest) = words.split_first()?;
        let name = paths::file_name(first.as_deref().unwrap_or_default());
        let Some((program, rest)) = programs::find(name, rest) else {
            self.runs_watched |= name == self.watched;
            self.runs_other |= !self.is_piped && name != self.watched && name != "echo";
            if name == "eval" && rest.iter().flatten().any(|word| word.starts_with("cd")) {
                self.place = Cwd::Lost;
            }
            let echoed: Option<Vec<_>> =
                rest.iter().map(|word| word.as_deref().filter(|_| name == "echo")).collect();
            return echoed
                .filter(|words| words.first().is_some_and(|word| !word.starts_with('-')))
                .map(|words| words.join(" ") + "\n");
        };
        let arguments = Arguments::parse(program, rest);
        let operands = &arguments.operands;
        match program.role {
            Role::Wrapper { .. } | Role::Shell if arguments.has(program.inert) => {}
            Role::Wrapper { .. }
                if matches!(name, "command" | "builtin")
                    && rest.first().and_then(Option::as_deref) == Some("cd") =>
            {
                return self.run(rest, None);
            }
            // `git show rev:path` goes from the top of the repository, which this is surely not.
            Role::Revisions if self.is_below_start() => {}
            Role::ChangeDirectory => self.change_directory(operands.first().copied().flatten()),
            Role::Wrapper { own_operands } => {
                let is_assignment =
                    |word: &&Word| word.as_deref().is_some_and(|word| word.contains('='));
                let command = arguments.rest.get(own_operands..).unwrap_or_default();
                let command = &command[command.iter().take_while(is_assignment).count()..];
                let moves = arguments.value("-C --chdir");
                return self.within(moves, |shell| shell.run(command, stdin));
            }
            Role::Git => {
                let command = [&[Some("git".to_owned())], arguments.rest].concat();
                let is_known = command.len() > 1
                    && programs::find("git", &command[1..])
                        .is_some_and(|(p, _)| p.role != Role::Git);
                self.runs_other = true;
                self.within(arguments.value("-C"), |shell| {
                    is_known.then(|| shell.run(&command, None))?
                });
            }
            Role::Shell => {
                let inline =
                    arguments.rest.first().filter(|_| arguments.has("-c")).cloned().flatten();
                let script = inline.or(stdin.filter(|_| arguments.rest.is_empty()))?;
                self.within(None, |shell| {
                    shell.script(&script);
                    None
                });
            }
            Role::ApplyPatch => {
                let text = operands.first().copied().flatten().or(stdin.as_deref())?;
                if let Cwd::Known(cwd) = &self.place {
                    self.effects.extend(patch::effects(text, cwd.as_deref())?);
                }
            }
            Role::Files(_) | Role::Filter | Role::Copy | Role::Move | Role::Revisions => {
                self.runs_other |= !self.is_piped;
                let passes_through = name == "tee" || (name == "cat" && rest.is_empty());
                let stdout = stdin.filter(|_| passes_through);
                for touch in arguments.touches(program) {
                    match touch.moved_to {
                        Some(to) => self.record_move(&touch.path, &to),
                        None => self.record(Some(&touch.path), touch.action, stdout.as_deref()),
                    }
                }
                return stdout;
            }
        }
        None
    }

    /// Runs another program's command, perhaps in another directory, and comes back.
    fn within(
        &mut self,
        directory: Option<Option<&str>>,
        run: impl FnOnce(&mut Self) -> Option<String>,
    ) -> Option<String> {
        if self.indirection == MAX_INDIRECTION {
            return None;
        }
        let place = self.place.clone();
        if let Some(directory) = directory {
            self.change_directory(directory);
        }
        self.indirection += 1;
        let stdout = run(self);
        self.indirection -= 1;
        self.place = place;
        stdout
    }

    fn is_below_start(&self) -> bool {
        let (Cwd::Known(Some(cwd)), Some(start)) = (&self.place, &self.start) else {
            return false;
        };
        paths::strip_folder(cwd, start).is_some_and(|rest| !rest.is_empty())
    }

    fn change_directory(&mut self, to: Option<&str>) {
        let resolved = self.effect(to, Action::Read).map(|effect| effect.resolved);
        self.place = resolved
            .filter(|cwd| cwd.len() <= MAX_FOLDER_BYTES)
            .map_or(Cwd::Lost, |cwd| Cwd::Known(Some(cwd)));
    }

    fn effect(&self, path: Option<&str>, action: Action) -> Option<Effect> {
        let is_special = |path: &str| {
            matches!(path, "" | "-")
                || ["/dev/", "/proc/"].iter().any(|folder| path.starts_with(folder))
                || (path.starts_with('~') && paths::strip_folder(path, "~").is_none())
                || path.contains("://")
                || path.contains(['\n', '*'])
        };
        let path = path.filter(|path| !is_special(path))?;
        let cwd = match &self.place {
            Cwd::Known(cwd) => cwd.as_deref(),
            Cwd::Lost if paths::is_absolute(path) => None,
            Cwd::Lost | Cwd::Exited => return None,
        };
        Some(Effect::new(path, cwd, action, Evidence::Shell))
    }

    /// Records an access. `text` is what gets written, if that is known.
    fn record(&mut self, path: Option<&str>, action: Action, text: Option<&str>) {
        let change = match (action, text) {
            (Action::Create, Some(text)) => Change::whole(text),
            (Action::Edit, Some(text)) => Change::of(vec![Hunk::new("", text)]),
            _ => Change::default(),
        };
        self.effects.extend(self.effect(path, action).map(|effect| effect.with(change)));
    }

    fn record_move(&mut self, from: &str, to: &str) {
        let [from, to] = [from, to].map(|path| self.effect(Some(path), Action::Rename));
        let renamed_from = from.as_ref().map(|from| from.resolved.clone());
        self.effects.extend(from.into_iter().chain(to.map(|to| Effect { renamed_from, ..to })));
    }
}
