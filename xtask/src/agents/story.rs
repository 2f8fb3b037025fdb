//! What happens in a scenario, in terms that fit every agent.
//!
//! Every text in a story is unlike the others, so that a search for it has one right answer.

/// The file that every project starts with.
pub(super) const SEED_PATH: &str = "recipe.txt";
pub(super) const SEED_TEXT: &str = "two pinches of saffron";

/// The file that a step is denied. pi's extension protects only names with `.env` in them.
pub(super) const DENIED_PATH: &str = "oven.env";

/// What the model answers when it is asked to sum up the conversation.
pub(super) const SUMMARY: &str = "So far the pantry has been stocked.";

pub(super) struct Story {
    pub(super) needs: Option<Feature>,
    pub(super) turns: Vec<Turn>,
}

impl Story {
    /// Gives each turn a new session, for an agent that cannot resume one.
    pub(super) fn separate_turns(&mut self) {
        self.turns.iter_mut().for_each(|turn| turn.opening = Opening::New);
    }
}

/// What an agent may lack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Feature {
    Fork,
    Mcp,
    Resume,
    SubAgent,
}

/// One run of the agent's program.
pub(super) struct Turn {
    pub(super) opening: Opening,
    pub(super) prompt: &'static str,
    pub(super) steps: Vec<Step>,
    /// Whether the model reports with its first call that its context is full.
    pub(super) compacts: bool,
    pub(super) ending: Ending,
}

impl Turn {
    pub(super) fn has_denial(&self) -> bool {
        self.steps.iter().any(|step| step.fate == Fate::Denied)
    }

    /// What the agent passes on to the model, if the turn goes as planned.
    pub(super) fn tidings(&self) -> impl Iterator<Item = &'static str> {
        let results = self.steps.iter().filter_map(|step| match step.act {
            Act::AskSidx { finds: text, .. } | Act::Delegate { report: text, .. } => Some(text),
            _ => None,
        });
        results.chain(self.compacts.then_some(SUMMARY))
    }
}

/// How a turn stands to the session of the turn before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Opening {
    New,
    Resume,
    Fork,
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    Reply(&'static str),
    /// The user presses Ctrl-C while the model is silent.
    CancelModel,
    /// The user presses Ctrl-C during the last step, once that has made this file.
    CancelCommand(&'static str),
}

pub(super) struct Step {
    pub(super) act: Act,
    pub(super) fate: Fate,
}

/// What the model has the agent do. Paths are in the project, and each text is one line.
pub(super) enum Act {
    Read {
        path: &'static str,
    },
    Write {
        path: &'static str,
        text: &'static str,
    },
    Edit {
        path: &'static str,
        old: &'static str,
        new: &'static str,
    },
    /// A command that has the effect of a `Write`, if it runs.
    Shell {
        command: &'static str,
        path: &'static str,
        text: &'static str,
    },
    Delegate {
        task: &'static str,
        steps: Vec<Step>,
        report: &'static str,
    },
    /// A search through `sidx mcp`, whose answer has the text `finds`.
    AskSidx {
        query: &'static str,
        finds: &'static str,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Done,
    Failed,
    Denied,
    /// It had its effect, but was stopped before it ended.
    Stopped,
}
