//! Reduces events to what an index keeps: searchable entries and file accesses.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    Action, Body, Change, Effect, Event, EventId, Evidence, Operation, Outcome, Pairing, Position,
    Status, Timestamp, ToolCall, ToolResult, TurnCounter, UserMessage,
    activity::native_user_classifier,
    call::Tool,
    prompt::{self, Substance},
    rotation::Suspects,
};

/// A fork's copy begins within this many entries of the original's start, or of a compaction.
const LANDMARK_ENTRIES: u8 = 8;
const MAX_LANDMARKS: usize = 1024;

/// What kind of text an [`Entry`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The session's title.
    Title,
    /// What the user typed, or the task that a sub-agent was given.
    Prompt,
    /// The agent's visible text.
    Reply,
    /// The agent's reasoning.
    Thinking,
    /// A summary of earlier history.
    Summary,
    /// A tool's arguments.
    ToolCall,
    /// A tool's output.
    ToolResult,
}

impl Kind {
    /// Every kind, in the order of the variants.
    pub const ALL: [Self; 7] = [
        Self::Title,
        Self::Prompt,
        Self::Reply,
        Self::Thinking,
        Self::Summary,
        Self::ToolCall,
        Self::ToolResult,
    ];

    /// The name used in flags and JSON.
    pub fn name(self) -> &'static str {
        ["title", "prompt", "reply", "thinking", "summary", "tool-call", "tool-result"]
            [self as usize]
    }
}

/// One piece of searchable text. Entries are numbered from 0 in the order that they are given.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// The text, which may be empty.
    pub text: &'a str,
    /// What kind of text it is.
    pub kind: Kind,
    /// The event that it is part of.
    pub event: EventId,
    /// When that happened.
    pub timestamp: Option<Timestamp>,
    /// The tool of a call or result; otherwise empty.
    pub tool: &'a str,
    /// The file marks the event as a copy.
    pub inherited: bool,
    /// The event opens a turn.
    pub opens_turn: bool,
    /// A prompt that says enough to explain the edits after it.
    pub substantial: bool,
    /// The first result of a call that failed or was denied.
    pub failed: bool,
    /// A query of sidx, or its result.
    pub echo: bool,
}

/// One file read or written by one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Access {
    /// What was done, without the text written.
    pub effect: Effect,
    /// Whether it took effect.
    pub outcome: Outcome,
    /// The tool's name.
    pub tool: String,
    /// The call's event.
    pub event: EventId,
    /// The number of the call's entry.
    pub entry: u32,
    /// The index of the call's turn.
    pub turn: u32,
    /// When the call was made.
    pub timestamp: Option<Timestamp>,
    /// The event that holds the text written: the call, or a result that reports it.
    pub position: Position,
}

/// Receives what a [`Digest`] finds.
pub trait Sink {
    /// Takes the next entry.
    fn entry(&mut self, entry: Entry<'_>);
    /// Takes an access whose outcome is final. They come in the order of their results.
    fn access(&mut self, access: Access);
}

/// Pairs calls with results, counts turns and finds a title, over one transcript's events.
///
/// Like the [`Parser`](crate::Parser) it serialises, so a result may arrive in a later run.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Digest {
    n_entries: u32,
    n_prompts: u32,
    turns: TurnCounter,
    title: Option<(Substance, String)>,
    calls: Pairing<OpenCall>,
    landmarks: Vec<u64>,
    since_landmark: u8,
    n_unparsed_commands: u32,
    secrets: BTreeSet<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct OpenCall {
    cwd: Option<String>,
    echo: bool,
    /// An access to copy for each effect, with an empty one.
    template: Access,
    /// `None` once the outcome is settled, and only the output is still to come.
    effects: Option<Vec<Effect>>,
    suspects: Suspects,
}

impl Digest {
    /// Takes the next event.
    pub fn add(&mut self, event: &Event<'_>, position: Position, sink: &mut impl Sink) {
        let opens_turn = matches!(&event.body, Body::User(user) if native_user_classifier(user));
        self.turns.count(opens_turn);
        self.n_prompts += u32::from(opens_turn);
        let entry = Entry {
            text: "",
            kind: Kind::Prompt,
            event: event.id,
            timestamp: event.timestamp,
            tool: "",
            inherited: event.inherited,
            opens_turn,
            substantial: false,
            failed: false,
            echo: false,
        };
        match &event.body {
            Body::User(user) if user.compact_summary => {
                self.emit(Entry { kind: Kind::Summary, text: &user.text, ..entry }, sink);
            }
            Body::User(user) => self.add_user(user, entry, sink),
            Body::Reply(text) => self.emit(Entry { kind: Kind::Reply, text, ..entry }, sink),
            Body::Thinking(text) => self.emit(Entry { kind: Kind::Thinking, text, ..entry }, sink),
            Body::Summary(text) => self.emit(Entry { kind: Kind::Summary, text, ..entry }, sink),
            Body::Call(call) => self.add_call(call, entry, position, sink),
            Body::Result(result) => self.add_result(result, entry, position, sink),
            Body::Mention { path, .. } => {
                let entry = Entry { kind: Kind::ToolCall, text: path, tool: "@mention", ..entry };
                for effect in event.effects() {
                    sink.access(Access {
                        effect,
                        outcome: Outcome::Ok,
                        ..self.template(&entry, position)
                    });
                }
                self.emit(entry, sink);
            }
            Body::Other => {}
        }
    }

    /// The accesses of calls that have no result yet. The sink gets them again once they have.
    pub fn unsettled(&self) -> impl Iterator<Item = Access> {
        self.calls.waiting().flat_map(|(_, call)| call.unsettled())
    }

    /// The id and the tool of each call that has no result yet.
    pub fn waiting_calls(&self) -> impl Iterator<Item = (&str, &str)> {
        self.calls.waiting().map(|(id, call)| (id, &*call.template.tool))
    }

    /// The number of entries so far.
    pub fn n_entries(&self) -> u32 {
        self.n_entries
    }

    /// The number of prompts that opened a turn.
    pub fn n_prompts(&self) -> u32 {
        self.n_prompts
    }

    /// The turns so far.
    pub fn turns(&self) -> TurnCounter {
        self.turns
    }

    /// The number of shell commands that were too large to parse.
    pub fn n_unparsed_commands(&self) -> u32 {
        self.n_unparsed_commands
    }

    /// Secrets that edits showed without their names.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.secrets.iter().map(String::as_str)
    }

    /// The title given by the first prompt that says something.
    pub fn title(&self) -> Option<&str> {
        self.title.as_ref().map(|(_, title)| &**title)
    }

    /// Hashes of the events at which a copy could begin. Transcripts that share one share history.
    pub fn landmarks(&self) -> &[u64] {
        &self.landmarks
    }

    fn emit(&mut self, entry: Entry<'_>, sink: &mut impl Sink) {
        if entry.kind == Kind::Summary {
            self.since_landmark = 0;
        }
        if self.since_landmark < LANDMARK_ENTRIES && self.landmarks.len() < MAX_LANDMARKS {
            self.since_landmark += 1;
            let hash = |time: Timestamp| {
                xxh3_64_with_seed(&time.millis().to_le_bytes(), entry.event.bits())
            };
            self.landmarks.extend(entry.timestamp.map(hash));
        }
        self.n_entries += 1;
        sink.entry(entry);
    }

    fn add_user(&mut self, user: &UserMessage<'_>, entry: Entry<'_>, sink: &mut impl Sink) {
        let parts = user.parts();
        let is_typed = !parts.typed.is_empty();
        if is_typed {
            let substance = Substance::of(&parts.typed);
            // Other agents' messages are no reason for an edit, but a child's first is its task.
            let is_task = self.title.is_none() && !entry.inherited;
            let is_users = is_task || !(user.sidechain || user.is_relayed());
            let rank = substance.min(Substance::Terse);
            if rank > Substance::Housekeeping
                && !entry.inherited
                && self.title.as_ref().is_none_or(|(best, _)| rank > *best)
            {
                self.title = Some((rank, prompt::title(&parts.typed)));
            }
            let substantial = is_users && substance == Substance::Full;
            self.emit(Entry { text: &parts.typed, substantial, ..entry }, sink);
        }
        let opens_turn = entry.opens_turn && !is_typed;
        if opens_turn || !parts.output.is_empty() {
            self.emit(
                Entry { kind: Kind::ToolResult, text: &parts.output, opens_turn, ..entry },
                sink,
            );
        }
    }

    /// An access by the entry that is emitted next.
    fn template(&self, entry: &Entry<'_>, position: Position) -> Access {
        Access {
            effect: Effect::new("", None, Action::Read, Evidence::Tool),
            outcome: Outcome::Unknown,
            tool: entry.tool.to_owned(),
            event: entry.event,
            entry: self.n_entries,
            turn: self.turns.n_turns().saturating_sub(1),
            timestamp: entry.timestamp,
            position,
        }
    }

    fn add_call(
        &mut self,
        call: &ToolCall<'_>,
        entry: Entry<'_>,
        position: Position,
        sink: &mut impl Sink,
    ) {
        let examined = call.examine();
        self.n_unparsed_commands += u32::from(examined.is_past_bounds);
        let (text, echo) = (&call.input.flattened(), examined.queries_sidx);
        let entry = Entry { kind: Kind::ToolCall, text, tool: &call.name, echo, ..entry };
        let suspects = Suspects::of_call(&examined.effects, &mut self.secrets);
        let effects = examined.effects.into_iter().map(|effect| effect.with(Change::default()));
        let open = OpenCall {
            cwd: call.cwd.clone(),
            echo,
            template: self.template(&entry, position),
            effects: Some(effects.collect()),
            suspects,
        };
        if let Some((ended, status)) = self.calls.call(&call.id, open) {
            for access in ended.unsettled() {
                let outcome =
                    status.map_or(Outcome::Unknown, |status| access.effect.outcome(status));
                sink.access(Access { outcome, ..access });
            }
        }
        self.emit(entry, sink);
    }

    fn add_result(
        &mut self,
        result: &ToolResult<'_>,
        entry: Entry<'_>,
        position: Position,
        sink: &mut impl Sink,
    ) {
        let (mut tool, mut echo, mut failed) = (String::new(), false, false);
        if let Some(call) = self.calls.result(result) {
            (tool, echo) = (call.template.tool.clone(), call.echo);
            if result.status != Status::Running {
                failed = call.effects.is_some() && result.status != Status::Ok;
                call.settle(result, position, sink);
                call.suspects.settle(result, &mut self.secrets);
            }
        }
        let entry = Entry { tool: &tool, echo, ..entry };
        let said = result.user_text(&tool);
        let output = if said.is_some() { "".into() } else { result.plain_text(&tool) };
        if failed || !output.trim().is_empty() {
            self.emit(Entry { kind: Kind::ToolResult, text: &output, failed, ..entry }, sink);
        }
        if let Some(text) = said.as_deref().filter(|text| !text.is_empty()) {
            self.emit(
                Entry { text, substantial: Substance::of(text) == Substance::Full, ..entry },
                sink,
            );
        }
    }
}

impl OpenCall {
    fn unsettled(&self) -> impl Iterator<Item = Access> {
        let effects = self.effects.iter().flatten();
        effects.map(|effect| Access { effect: effect.clone(), ..self.template.clone() })
    }

    fn settle(&mut self, result: &ToolResult<'_>, position: Position, sink: &mut impl Sink) {
        let Some(mut effects) = self.effects.take() else { return };
        let tool = Tool::named(&self.template.tool);
        let mut reported = Vec::new();
        if !matches!(tool, Tool::Read | Tool::Search)
            && !effects.iter().any(Effect::is_stated_write)
        {
            reported = result.reported_effects(self.cwd.as_deref());
        }
        // What the harness saw replaces what was inferred, which may know the action better.
        for seen in &mut reported {
            let is_same = |e: &mut Effect| {
                e.resolved == seen.resolved && e.action.operation() == Operation::Write
            };
            for inferred in effects.extract_if(.., is_same).collect::<Vec<_>>() {
                (seen.action, seen.renamed_from) = (inferred.action, inferred.renamed_from);
            }
        }
        let overwrote = tool == Tool::Write
            && (result.details.probe("type").str() == "update"
                || result.text.contains("has been updated"));
        for mut effect in effects {
            let mut template = self.template.clone();
            if overwrote && effect.action == Action::Create {
                effect.action = Action::Edit;
                if result.overwrite().is_some_and(|told| told.resolved == effect.resolved) {
                    template.position = position;
                }
            }
            sink.access(Access { outcome: effect.outcome(result.status), effect, ..template });
        }
        // Codex lists the changes of a failed patch too; Claude Code lists only what did change.
        let outcome =
            if result.details["changes"].is_null() { Outcome::Ok } else { result.status.into() };
        for effect in reported {
            let effect = effect.with(Change::default());
            sink.access(Access { effect, outcome, position, ..self.template.clone() });
        }
    }
}
