//! Reads the scripts of POSIX shells: which commands run, and with what words.

pub(super) mod heredoc;
mod syntax;
mod words;

use foldhash::HashSet;
use rable::ast::{ListOperator, Node, NodeKind};

use self::words::{Setting, Words};
use super::{
    run,
    state::{Cwd, Shell, Word},
};
use crate::effect::Action;

pub(super) fn read(shell: &mut Shell<'_>, script: &str) {
    let parsed = syntax::parse(script, |nodes, bodies| {
        let mut walk = Walk {
            bodies,
            words: Words::new(),
            functions: HashSet::default(),
            may_have_jumped: false,
            is_astray: false,
            hides_status: shell.is_followed,
        };
        walk.sequence(shell, nodes);
    });
    shell.is_past_bounds |= parsed.is_err();
}

struct Walk {
    /// The bodies of here-documents that were set aside from the script.
    bodies: Vec<String>,
    words: Words,
    functions: HashSet<String>,
    /// Whether a `break` or `continue` may have skipped what follows in the current loop.
    may_have_jumped: bool,
    /// Whether what follows may be skipped by an `exit` that passes for success, or run elsewhere
    /// for a `cd` that was skipped.
    is_astray: bool,
    /// Whether the call can succeed although the current shell or subshell fails.
    hides_status: bool,
}

impl Walk {
    fn sequence(&mut self, shell: &mut Shell<'_>, nodes: &[Node]) {
        let items = syntax::flattened(nodes);
        let (was_followed, was_in_doubt) = (shell.is_followed, shell.is_in_doubt);
        let (mut before, mut is_tested) = (None, false);
        // Where the current chain of `&&` had its first command that may have failed unseen.
        let mut failure = None;
        // Success shows that a command succeeded only if nothing but `&&` comes after it.
        let last_chain =
            items.iter().rev().skip(1).take_while(|item| item.1 == Some(ListOperator::And)).count();
        let ends_apart = items.last().is_some_and(|item| item.1 == Some(ListOperator::Background));
        for (at, &(node, operator)) in items.iter().enumerate() {
            let is_followed = was_followed || ends_apart || at + last_chain + 1 < items.len();
            let may_have_failed = failure.is_some();
            shell.is_followed = is_followed;
            shell.is_in_doubt =
                was_in_doubt || may_have_failed || self.is_astray || self.may_have_jumped;
            let may_be_skipped = may_have_failed && syntax::program(node) == Some("exit");
            match operator {
                _ if shell.place == Cwd::Exited => {}
                _ if is_tested || may_be_skipped || before == Some(ListOperator::Or) => {
                    self.branch(shell, node)
                }
                Some(ListOperator::Background) => drop(self.apart(shell, node, None)),
                _ => {
                    let place = may_have_failed.then(|| shell.place.clone());
                    self.node(shell, node, None);
                    self.is_astray |= place.is_some_and(|place| place != shell.place);
                }
            }
            let goes_on = operator == Some(ListOperator::And);
            is_tested = goes_on && (is_tested || (is_followed && syntax::is_test(node)));
            if !goes_on {
                failure.take().into_iter().for_each(|mark| self.words.variables.forget(mark));
            } else if is_followed && syntax::may_fail(node) {
                failure.get_or_insert(self.words.variables.mark());
            }
            before = operator;
        }
        (shell.is_followed, shell.is_in_doubt) = (was_followed, was_in_doubt);
    }

    /// Walks a command. Given its input, returns its output, where they are text in the script
    /// itself.
    fn node(
        &mut self,
        shell: &mut Shell<'_>,
        node: &Node,
        stdin: Option<String>,
    ) -> Option<String> {
        shell.spend(0)?;
        match &node.kind {
            NodeKind::Command { assignments, words, redirects } => {
                if words.is_empty() {
                    assignments.iter().for_each(|word| self.words.assign(shell, word));
                }
                let stdin = redirects.iter().find_map(|it| self.here_text(shell, it)).or(stdin);
                // The shell opens these before the command can change directory.
                let place = shell.place.clone();
                let stdout = self.command(shell, words, stdin);
                let after = std::mem::replace(&mut shell.place, place);
                self.redirect(shell, redirects, stdout.as_deref());
                shell.place = after;
                return stdout;
            }
            NodeKind::List { .. } => self.sequence(shell, std::slice::from_ref(node)),
            NodeKind::Pipeline { commands, .. } => shell.apart(|shell| {
                let (was_followed, mut flow) = (shell.is_followed, stdin);
                for (nth, command) in (1..).zip(commands) {
                    shell.is_followed = was_followed || nth < commands.len();
                    flow = self.apart(shell, command, flow);
                    shell.is_piped = true;
                }
            }),
            NodeKind::Subshell { body, redirects } => {
                self.redirect(shell, redirects, None);
                self.apart(shell, body, None);
            }
            NodeKind::BraceGroup { body, redirects } => {
                self.redirect(shell, redirects, None);
                self.node(shell, body, None);
            }
            NodeKind::For { var, words, body, redirects } => {
                self.redirect(shell, redirects, None);
                self.repeat(shell, var, words.as_deref(), body);
            }
            NodeKind::While { condition, body, redirects }
            | NodeKind::Until { condition, body, redirects } => {
                self.redirect(shell, redirects, None);
                self.condition(shell, condition);
                let had_jumped = self.may_have_jumped;
                self.branch(shell, body);
                self.may_have_jumped = had_jumped;
            }
            NodeKind::If { condition, then_body, else_body, redirects } => {
                self.redirect(shell, redirects, None);
                self.condition(shell, condition);
                [then_body].into_iter().chain(else_body).for_each(|body| self.branch(shell, body));
            }
            NodeKind::Case { patterns, .. } => {
                let bodies = patterns.iter().filter_map(|pattern| pattern.body.as_ref());
                bodies.for_each(|body| self.branch(shell, body));
            }
            NodeKind::Negation { pipeline } => self.condition(shell, pipeline),
            NodeKind::Time { pipeline, .. } => return self.node(shell, pipeline, stdin),
            NodeKind::Function { name, .. } => drop(self.functions.insert(name.clone())),
            NodeKind::ArithmeticCommand { .. }
            | NodeKind::ForArith { .. }
            | NodeKind::Select { .. } => self.words.forget_all(),
            _ => {}
        }
        None
    }

    fn command(
        &mut self,
        shell: &mut Shell<'_>,
        written: &[Node],
        stdin: Option<String>,
    ) -> Option<String> {
        let words: Vec<Word> = written
            .iter()
            .map(|word| match heredoc::printed(syntax::text(word), &self.bodies) {
                Some(text) => shell.spend(text.len()).map(|()| text.to_owned()),
                None => self.words.argument(shell, word),
            })
            .collect();
        let (name, rest) = words.split_first()?;
        match name.as_deref().unwrap_or_default() {
            name if self.functions.contains(name) || matches!(name, "source" | "." | "eval") => {
                shell.note_program(name);
                self.words.forget_all();
                if name == "eval" && rest.iter().flatten().any(|word| word.starts_with("cd")) {
                    shell.change_directory(None);
                }
            }
            "export" | "readonly" => written.iter().for_each(|word| self.words.assign(shell, word)),
            "declare" | "getopts" | "let" | "local" | "mapfile" | "read" | "readarray"
            | "typeset" | "unset" => written.iter().for_each(|word| self.words.forget(word)),
            "printf" if rest.first()?.as_deref() == Some("-v") => {
                self.words.forget(written.get(2)?)
            }
            "break" | "continue" => self.may_have_jumped = true,
            "exit" => {
                let fails = matches!(rest, [Some(code)] if code != "0");
                self.is_astray |= !fails || self.hides_status;
                shell.place = Cwd::Exited;
            }
            "command" | "builtin" if rest.first().and_then(Option::as_deref) == Some("cd") => {
                return run::program(shell, rest, None);
            }
            "echo" => {
                // A path keeps its `~`, but in a text that stands for a folder that is not known.
                written.iter().all(|word| !syntax::text(word).starts_with('~')).then_some(())?;
                let words: Vec<_> = rest.iter().map(Option::as_deref).collect::<Option<_>>()?;
                return (!words.first()?.starts_with('-')).then(|| words.join(" ") + "\n");
            }
            _ => return run::program(shell, &words, stdin),
        }
        None
    }

    /// Walks a `for` loop's body once for each value that is known, and once more for the others.
    fn repeat(&mut self, shell: &mut Shell<'_>, name: &str, over: Option<&[Node]>, body: &Node) {
        let values: Vec<_> =
            over.unwrap_or_default().iter().map(|word| self.words.argument(shell, word)).collect();
        let (mark, had_jumped) = (self.words.variables.mark(), self.may_have_jumped);
        for value in values.iter().flatten() {
            self.words.variables.set(name, Some(value.clone()));
            self.condition(shell, body);
        }
        if values.is_empty() || values.contains(&None) {
            self.words.variables.set(name, None);
            shell.perhaps(|shell| self.condition(shell, body));
        }
        self.words.variables.forget(mark);
        self.may_have_jumped = had_jumped;
    }

    /// Walks a command that runs in a shell of its own.
    fn apart(
        &mut self,
        shell: &mut Shell<'_>,
        node: &Node,
        stdin: Option<String>,
    ) -> Option<String> {
        let (is_astray, mark) = (self.is_astray, self.words.variables.mark());
        let hid_status = std::mem::replace(&mut self.hides_status, shell.is_followed);
        let stdout = shell.apart(|shell| self.node(shell, node, stdin));
        (self.is_astray, self.hides_status) = (is_astray, hid_status);
        self.words.variables.undo(mark);
        stdout
    }

    /// Walks a command whose failure does not fail the script.
    fn condition(&mut self, shell: &mut Shell<'_>, node: &Node) {
        shell.followed(|shell| drop(self.node(shell, node, None)));
    }

    /// Walks a command that runs only if a test comes out one way.
    fn branch(&mut self, shell: &mut Shell<'_>, node: &Node) {
        let mark = self.words.variables.mark();
        shell.unrecorded(|shell| drop(self.node(shell, node, None)));
        self.words.variables.forget(mark);
    }

    /// The text that a here-document gives a command.
    fn here_text(&self, shell: &mut Shell<'_>, redirect: &Node) -> Option<String> {
        match &redirect.kind {
            NodeKind::HereDoc { content, quoted, .. } => {
                let content = heredoc::restore(content, &self.bodies);
                // Codex takes a patch as it stands, without a shell.
                if *quoted || content.starts_with("*** Begin Patch") {
                    return shell.spend(content.len()).map(|()| content.to_owned());
                }
                self.words.expand(shell, content, Setting::Document)
            }
            NodeKind::Redirect { op, target, .. } if op == "<<<" => {
                Some(self.words.argument(shell, target)? + "\n")
            }
            _ => None,
        }
    }

    fn redirect(&self, shell: &mut Shell<'_>, redirects: &[Node], stdout: Option<&str>) {
        for redirect in redirects {
            let NodeKind::Redirect { op, target, fd, .. } = &redirect.kind else { continue };
            let (target, text) =
                (self.words.argument(shell, target), stdout.filter(|_| matches!(fd, -1 | 1)));
            match op.as_str() {
                ">&" if target
                    .as_deref()
                    .is_some_and(|target| target.trim_end_matches('-').parse::<u8>().is_ok()) => {}
                "<" => shell.record(target.as_deref(), Action::Read, None),
                ">" | ">|" | "&>" | ">&" => shell.record(target.as_deref(), Action::Create, text),
                ">>" | "&>>" => shell.record(target.as_deref(), Action::Edit, text),
                _ => {}
            }
        }
    }
}
