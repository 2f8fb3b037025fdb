//! What has been done in a trial, going by its story alone. Actions, outcomes and kinds have the
//! names that sidx gives them.

use std::collections::BTreeMap;

use super::story::{Act, Ending, Fate, Opening, SEED_PATH, SEED_TEXT, SUMMARY, Step, Turn};

pub(super) struct Ledger {
    omissions: Omissions,
    pub(super) sessions: Vec<Session>,
    /// The one line of each file in the project.
    pub(super) files: BTreeMap<&'static str, &'static str>,
    /// What sidx quoted to an agent through MCP.
    pub(super) quoted: Vec<&'static str>,
}

/// What an agent leaves out of a transcript, and sidx therefore must not give.
#[derive(Clone, Copy, Default)]
pub(super) struct Omissions {
    /// The turns that a fork has from its origin.
    pub(super) inherited_turns: bool,
    /// The text of a sub-agent's task.
    pub(super) tasks: bool,
}

#[derive(Default)]
pub(super) struct Session {
    pub(super) id: String,
    /// With those that a fork inherits. The other lists hold only what counts for this session.
    pub(super) turns: Vec<Exchange>,
    pub(super) touches: Vec<Touch<'static>>,
    pub(super) sayings: Vec<Saying>,
    last_reply: Option<&'static str>,
    is_compacted: bool,
}

#[derive(Clone)]
pub(super) struct Exchange {
    pub(super) prompt: &'static str,
    pub(super) edits: Vec<Edit<'static>>,
}

/// A change that the main agent made with a file tool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Edit<'a> {
    pub(super) path: &'a str,
    pub(super) old: &'a str,
    pub(super) new: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Touch<'a> {
    pub(super) path: &'a str,
    pub(super) action: &'a str,
    pub(super) outcome: &'a str,
    pub(super) turn: usize,
    pub(super) actor: Actor,
}

/// A text that is in one event of its kind.
pub(super) struct Saying {
    pub(super) text: &'static str,
    pub(super) kind: &'static str,
    pub(super) actor: Actor,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Actor {
    Main,
    SubAgent,
}

impl Ledger {
    pub(super) fn new(omissions: Omissions) -> Self {
        let files = [(SEED_PATH, SEED_TEXT)].into();
        Self { omissions, sessions: Vec::new(), files, quoted: Vec::new() }
    }

    /// Notes a turn that was played in the session `id`.
    pub(super) fn enter(&mut self, turn: &Turn, id: String) {
        let mut session = match (turn.opening, self.sessions.last()) {
            (Opening::Resume, _) => self.sessions.pop().unwrap_or_default(),
            (Opening::Fork, Some(origin)) if !self.omissions.inherited_turns => {
                Session { turns: origin.turns.clone(), ..Session::default() }
            }
            _ => Session::default(),
        };
        session.id = id;
        session.say(turn.prompt, "prompt", Actor::Main);
        for step in &turn.steps {
            self.enter_step(step, &mut session, Actor::Main);
        }
        let edits = turn.steps.iter().filter_map(edit_of).collect();
        session.turns.push(Exchange { prompt: turn.prompt, edits });
        if turn.compacts {
            session.say(SUMMARY, "summary", Actor::Main);
            session.is_compacted = true;
        }
        if let Ending::Reply(text) = turn.ending {
            session.say(text, "reply", Actor::Main);
            session.last_reply = Some(text);
        }
        self.sessions.push(session);
    }

    fn enter_step(&mut self, step: &Step, session: &mut Session, actor: Actor) {
        let (path, action, text, kind) = match step.act {
            Act::Read { path } => (path, "read", self.files[path], "tool-result"),
            Act::Write { path, text } | Act::Shell { path, text, .. } => {
                (path, "create", text, "tool-call")
            }
            Act::Edit { path, new, .. } => (path, "edit", new, "tool-call"),
            Act::Delegate { task, ref steps, .. } => {
                if !self.omissions.tasks {
                    session.say(task, "prompt", Actor::SubAgent);
                }
                return steps.iter().for_each(|it| self.enter_step(it, session, Actor::SubAgent));
            }
            Act::AskSidx { finds, .. } => return self.quoted.push(finds),
        };
        let outcome = match (step.fate, &step.act) {
            (Fate::Done, _) => "ok",
            // A transcript does not tell how far a command got.
            (Fate::Failed, Act::Shell { .. }) | (Fate::Stopped, _) => "unknown",
            (Fate::Failed | Fate::Denied, _) => "failed",
        };
        session.touches.push(Touch { path, action, outcome, turn: session.turns.len(), actor });
        session.say(text, kind, actor);
        if matches!(step.fate, Fate::Done | Fate::Stopped) {
            self.files.insert(path, text);
        }
    }
}

impl Session {
    /// What an agent that goes on with the session must send to the model.
    pub(super) fn memories(&self) -> impl Iterator<Item = &'static str> {
        self.last_reply.into_iter().chain(self.is_compacted.then_some(SUMMARY))
    }

    fn say(&mut self, text: &'static str, kind: &'static str, actor: Actor) {
        self.sayings.push(Saying { text, kind, actor });
    }
}

fn edit_of(step: &Step) -> Option<Edit<'static>> {
    match (step.fate, &step.act) {
        (Fate::Done, &Act::Write { path, text }) => Some(Edit { path, old: "", new: text }),
        (Fate::Done, &Act::Edit { path, old, new }) => Some(Edit { path, old, new }),
        _ => None,
    }
}
