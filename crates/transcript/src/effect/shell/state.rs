//! Where a command line stands as it is read, and what it has done to files so far.

use foldhash::HashMap;

use crate::{
    dialect::Dialect,
    effect::{Action, Change, Effect, Evidence, Examined, Operation, hunk::Hunk, patch},
    git::GitUse,
    paths,
};

/// How far `bash -c` and the like are followed into one another.
const MAX_INDIRECTION: u8 = 8;

/// No system has a longer path, so a chain of `cd`s that goes beyond this did not all succeed.
const MAX_PATH_BYTES: usize = 4096;

/// Loops and variables let a short script stand for any amount of work. Reading one may handle this
/// many bytes, and each of its own a few times over.
const BUDGET_BYTES: usize = 16 << 20;
const BUDGET_PER_SCRIPT_BYTE: usize = 8;

/// What any step costs of that budget, besides its text.
const STEP_BYTES: usize = 128;

/// No parser is given more. No real command comes near it.
pub(super) const MAX_SCRIPT_BYTES: usize = 1 << 20;

/// How many of the latest folders and effects are looked through.
const REMEMBERED: usize = 32;

/// A word's value, or `None` if only running the shell would tell.
pub(super) type Word = Option<String>;

/// Reads a script that a program was given. Scripts run programs in turn, so it is passed in.
pub(super) type Reader = fn(&mut Shell<'_>, Language, script: &str, arguments: &[&str]);

/// What a script is written in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    Shell(Dialect),
    Python,
    JavaScript,
}

/// The working directory.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cwd {
    /// The directory that the transcript gives, if any, or where `cd` led from there.
    Known(Option<String>),
    Lost,
    /// The shell has ended, so nothing more runs.
    Exited,
}

pub(super) struct Shell<'w> {
    pub(super) read: Reader,
    start: Option<String>,
    pub(super) place: Cwd,
    effects: Vec<Effect>,
    /// The folders that were last made.
    folders: Vec<String>,
    indirection: u8,
    budget: usize,
    /// Whether something other than the current command decides if the call succeeds.
    pub(super) is_followed: bool,
    /// Whether the call can succeed without the current command running.
    pub(super) is_in_doubt: bool,
    /// Whether the current command reads a pipe.
    pub(super) is_piped: bool,
    /// The program that the caller asked about.
    watched: &'w str,
    runs_watched: bool,
    /// Whether a program other than the watched one adds output of its own.
    runs_other: bool,
    pub(super) is_past_bounds: bool,
    pub(super) git: Option<GitUse>,
    /// The patches that a script gave to Codex's tool.
    pub(super) patches: Vec<String>,
}

impl<'w> Shell<'w> {
    /// A shell for a command of `n_bytes`.
    pub(super) fn new(cwd: Option<&str>, n_bytes: usize, watched: &'w str, read: Reader) -> Self {
        let start = cwd.map(str::to_owned);
        Self {
            read,
            place: Cwd::Known(start.clone()),
            start,
            effects: Vec::new(),
            folders: Vec::new(),
            indirection: 0,
            budget: BUDGET_BYTES + n_bytes * BUDGET_PER_SCRIPT_BYTE,
            is_followed: false,
            is_in_doubt: false,
            is_piped: false,
            watched,
            runs_watched: false,
            runs_other: false,
            is_past_bounds: false,
            git: None,
            patches: Vec::new(),
        }
    }

    pub(super) fn finish(self) -> Examined {
        // `cat f; cat f` is one access, but each piece of known text is worth keeping.
        // A write can repeat only the path's latest, since their order decides what is left.
        let (mut effects, mut latest) = (Vec::<Effect>::new(), HashMap::<_, usize>::default());
        for effect in self.effects {
            let is_read = effect.action.operation() == Operation::Read;
            let path = paths::identity(&effect.resolved).into_owned();
            let key = (path, is_read.then_some(effect.action as u8));
            let at = latest.get(&key).copied().unwrap_or(effects.len());
            match effects.get_mut(at).filter(|earlier| {
                effect.change.hunks.is_empty()
                    && earlier.action == effect.action
                    && earlier.renamed_from == effect.renamed_from
            }) {
                Some(earlier) => earlier.is_uncertain &= effect.is_uncertain,
                None => {
                    latest.insert(key, effects.len());
                    effects.push(effect);
                }
            }
        }
        Examined {
            effects,
            runs_only_watched: self.runs_watched && !self.runs_other,
            is_past_bounds: self.is_past_bounds,
            git: self.git,
        }
    }

    /// Pays for a step that handles `n_bytes`. Gives `None` once the budget is spent.
    pub(super) fn spend(&mut self, n_bytes: usize) -> Option<()> {
        let left = self.budget.checked_sub(STEP_BYTES + n_bytes);
        self.budget = left.unwrap_or(0);
        self.is_past_bounds |= left.is_none();
        left.map(drop)
    }

    fn push(&mut self, effect: Effect) {
        let n_written: usize = effect.change.hunks.iter().map(|hunk| hunk.new.len()).sum();
        if self.spend(effect.resolved.len() + n_written).is_some() {
            self.effects.push(Effect { is_uncertain: self.is_in_doubt, ..effect });
        }
    }

    pub(super) fn watches(&self, name: &str) -> bool {
        !name.is_empty() && name == self.watched
    }

    /// Notes a program that prints something of its own, unless it only filters a pipe.
    pub(super) fn note_program(&mut self, name: &str) {
        self.runs_watched |= name == self.watched;
        self.runs_other |= !self.is_piped && name != self.watched;
    }

    /// Walks what runs in a process of its own, and so leaves this one as it was.
    pub(super) fn apart<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.place.clone(), self.is_followed, self.is_in_doubt, self.is_piped);
        let outcome = walk(self);
        (self.place, self.is_followed, self.is_in_doubt, self.is_piped) = before;
        outcome
    }

    /// Walks what another program runs.
    pub(super) fn within<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        if self.indirection == MAX_INDIRECTION {
            return T::default();
        }
        self.indirection += 1;
        let outcome = self.apart(walk);
        self.indirection -= 1;
        outcome
    }

    /// Walks what can fail without failing the call.
    pub(super) fn followed(&mut self, walk: impl FnOnce(&mut Self)) {
        let was_followed = std::mem::replace(&mut self.is_followed, true);
        walk(self);
        self.is_followed = was_followed;
    }

    /// Walks what may not run. Its effects are uncertain, and so is where it leaves the shell.
    pub(super) fn perhaps(&mut self, walk: impl FnOnce(&mut Self)) {
        let place = self.place.clone();
        let was_in_doubt = std::mem::replace(&mut self.is_in_doubt, true);
        walk(self);
        self.is_in_doubt = was_in_doubt;
        self.place =
            if self.place == place || self.place == Cwd::Exited { place } else { Cwd::Lost };
    }

    /// Walks what is as likely skipped as not, only to see whether it could change directory.
    pub(super) fn unrecorded(&mut self, walk: impl FnOnce(&mut Self)) {
        let n_effects = self.effects.len();
        self.perhaps(walk);
        self.effects.truncate(n_effects);
    }

    pub(super) fn cwd(&self) -> Option<&str> {
        match &self.place {
            Cwd::Known(cwd) => cwd.as_deref(),
            Cwd::Lost | Cwd::Exited => None,
        }
    }

    /// The home folder, if the working directory lies in one.
    pub(super) fn home(&self) -> Option<&str> {
        paths::home_of(self.cwd().or(self.start.as_deref())?)
    }

    pub(super) fn is_at_start(&self) -> bool {
        self.place == Cwd::Known(self.start.clone())
            || self.cwd().zip(self.start.as_deref()).is_some_and(|(a, b)| paths::is_same(a, b))
    }

    pub(super) fn is_below_start(&self) -> bool {
        let rest = || paths::strip_folder(self.cwd()?, self.start.as_deref()?);
        rest().is_some_and(|rest| !rest.is_empty())
    }

    pub(super) fn change_directory(&mut self, to: Option<&str>) {
        if self.place != Cwd::Exited {
            self.place = self.resolve(to).map_or(Cwd::Lost, |cwd| Cwd::Known(Some(cwd)));
        }
    }

    pub(super) fn note_folder(&mut self, path: Option<&str>) {
        if self.folders.len() == REMEMBERED {
            self.folders.remove(0);
        }
        self.folders.extend(self.resolve(path));
    }

    /// Whether `path` is surely a folder: the temporary one, or one that the command has made or
    /// stands in, or one above those.
    pub(super) fn knows_folder(&self, path: &str) -> bool {
        let Some(path) = self.resolve(Some(path)) else { return false };
        let known = self.folders.iter().chain(&self.start).map(String::as_str).chain(self.cwd());
        known.chain(["/tmp", "~"]).any(|known| paths::strip_folder(known, &path).is_some())
    }

    pub(super) fn resolve(&self, path: Option<&str>) -> Option<String> {
        self.effect(path, Action::Read).map(|effect| effect.resolved)
    }

    fn effect(&self, path: Option<&str>, action: Action) -> Option<Effect> {
        let path = path.filter(|path| names_a_file(path))?;
        let cwd = match &self.place {
            Cwd::Known(cwd) => cwd.as_deref(),
            // The start still tells which system's path this is.
            Cwd::Lost if paths::is_absolute(path) => self.start.as_deref(),
            Cwd::Lost | Cwd::Exited => return None,
        };
        let effect = Effect::new(path, cwd, action, Evidence::Shell);
        let is_possible =
            !paths::is_windows(&effect.resolved) || can_be_on_windows(&effect.resolved);
        (is_possible && effect.resolved.len() <= MAX_PATH_BYTES).then_some(effect)
    }

    /// Records an access. `text` is what gets written, if that is known.
    pub(super) fn record(&mut self, path: Option<&str>, action: Action, text: Option<&str>) {
        let Some(effect) = self.effect(path, action).filter(|_| self.budget > 0) else { return };
        let change = match (action, text) {
            (Action::Create, Some(text)) => Change::whole(text),
            (Action::Edit, Some(text)) => Change::of(vec![Hunk::new("", text)]),
            _ => Change::default(),
        };
        self.push(effect.with(change));
    }

    /// Records that a file is written whole. That is an edit if it was just read.
    pub(super) fn record_overwrite(&mut self, path: Option<&str>) {
        let Some(resolved) = self.resolve(path) else { return };
        let mut latest = self.effects.iter().rev().take(REMEMBERED);
        let was_read = latest.any(|effect| {
            effect.action == Action::Read && paths::is_same(&effect.resolved, &resolved)
        });
        self.record(path, if was_read { Action::Edit } else { Action::Create }, None);
    }

    /// Records the new name in a move.
    pub(super) fn record_arrival(&mut self, from: Option<&str>, to: Option<&str>) {
        if let Some(to) = self.effect(to, Action::Rename) {
            self.push(Effect { renamed_from: self.resolve(from), ..to });
        }
    }

    pub(super) fn record_patch(&mut self, text: &str) {
        let Cwd::Known(cwd) = &self.place else { return };
        patch::effects(text, cwd.as_deref())
            .into_iter()
            .flatten()
            .for_each(|effect| self.push(effect));
    }
}

/// Whether `path` is a file's, and not that of a stream, a device, a URL or a pattern.
fn names_a_file(path: &str) -> bool {
    !(matches!(path, "" | "-")
        || ["/dev/", "/proc/"].iter().any(|folder| path.starts_with(folder))
        || (path.starts_with('~') && paths::strip_folder(path, "~").is_none())
        || path.contains("://")
        || path.contains(['\n', '*']))
}

/// Whether a resolved Windows path is no device, and has only what a name there can have. That also
/// rules out PowerShell's other drives, such as `Env:`.
fn can_be_on_windows(path: &str) -> bool {
    let is_device = ["nul", "con", "prn", "aux"]
        .iter()
        .any(|device| paths::file_name(path).eq_ignore_ascii_case(device));
    !is_device && !path.chars().skip("C:".len()).any(|c| c.is_control() || ":?<>|\"".contains(c))
}
