//! Reduces events to what an index keeps: searchable entries, file accesses and Git's facts.

mod git;
mod prompt;
mod rotation;
mod tokens;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sidx_store::Spend;
use sidx_transcript::{
    Body, CallStatus, Effect, Event, EventId, Examined, Kind, Outcome, Pairing, Passage, Pending,
    Position, Settled, Timestamp, ToolCall, ToolResult, TurnCounter, UserMessage, git::GitUse,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::{
    git::{GitFacts, Occasion},
    prompt::Substance,
    rotation::Suspects,
    tokens::Tokens,
};

/// A fork's copy begins within this many entries of the original's start, or of a compaction.
const LANDMARK_ENTRIES: u8 = 8;
const MAX_LANDMARKS: usize = 1024;

/// One piece of searchable text. Entries are numbered from 0 in the order that they are given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry<'a> {
    /// The text, which may be empty.
    pub(crate) text: &'a str,
    /// The kind of text.
    pub(crate) kind: Kind,
    /// The event that the entry is part of.
    pub(crate) event: EventId,
    /// When the event happened.
    pub(crate) timestamp: Option<Timestamp>,
    /// The tool of a call or result; otherwise empty.
    pub(crate) tool: &'a str,
    /// Whether the transcript marks the event as a copy.
    pub(crate) inherited: bool,
    /// Whether the event opens a turn.
    pub(crate) opens_turn: bool,
    /// Whether this is a prompt that says enough to explain the edits after it.
    pub(crate) substantial: bool,
    /// Whether this is the first result of a call that failed or was denied.
    pub(crate) failed: bool,
    /// Whether this is a query of sidx, or its result.
    pub(crate) echo: bool,
}

/// One file read or written by one call.
pub(crate) struct Access<'a> {
    /// What was done, without the text written.
    pub(crate) effect: Effect,
    /// Whether the access took effect.
    pub(crate) outcome: Outcome,
    pub(crate) caller: &'a Caller,
    /// The position of the event that holds the text written: the call, or a result that reports
    /// it.
    pub(crate) position: Position,
}

/// Receives what a [`Digest`] finds.
pub(crate) trait Sink {
    /// Takes the next entry.
    fn entry(&mut self, entry: Entry<'_>);
    /// Takes an access whose outcome is final. They come in the order of their results.
    fn access(&mut self, access: Access<'_>);
    /// Takes what a request to a model added.
    fn spend(&mut self, spend: Spend);
}

/// Pairs calls with results, counts turns and finds a title, over one transcript's events.
///
/// Like the parser it serialises, so a result may arrive in a later run.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Digest {
    n_entries: u32,
    n_prompts: u32,
    turns: TurnCounter,
    title: Option<(TitleRank, String)>,
    calls: Pairing<OpenCall>,
    landmarks: Vec<u64>,
    since_landmark: u8,
    n_unparsed_commands: u32,
    secrets: BTreeSet<String>,
    pub(crate) git: GitFacts,
    pub(crate) tokens: Tokens,
}

/// How good a title a prompt gives. A copied one serves only until the session has one of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct TitleRank {
    is_own: bool,
    substance: Substance,
}

/// The facts about a call that each of its accesses carries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Caller {
    /// The tool's name.
    pub(crate) tool: String,
    /// The call's event.
    pub(crate) event: EventId,
    /// The ordinal of the call's entry.
    pub(crate) ordinal: u32,
    /// The index of the call's turn.
    pub(crate) turn: u32,
    /// When the call was made.
    pub(crate) timestamp: Option<Timestamp>,
    /// Where the call's event is.
    position: Position,
}

#[derive(Debug, Serialize, Deserialize)]
struct OpenCall {
    caller: Caller,
    echo: bool,
    /// The call's effects. `None` once the outcome is settled, and only the output is still to
    /// come.
    effects: Option<Pending>,
    suspects: Suspects,
    git: Option<GitUse>,
}

impl Digest {
    /// Takes the next event.
    pub(crate) fn add(&mut self, event: &Event<'_>, position: Position, sink: &mut impl Sink) {
        let opens_turn = event.opens_turn();
        self.turns.count(opens_turn);
        self.n_prompts += u32::from(opens_turn);
        let mut entry = Entry {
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
        let answered;
        match &event.body {
            Body::User(user) if !user.compact_summary => {
                if user.notice {
                    let times = [event.timestamp, None];
                    self.git.notice(
                        &user.text,
                        Occasion { ordinal: self.n_entries, event: event.id, times },
                    );
                }
                return self.add_user(event, user, entry, sink);
            }
            Body::Call(call) => {
                entry.tool = &call.name;
                entry.echo = self.open(call, self.caller(&entry, position), sink);
            }
            Body::Result(result) => {
                answered = self.close(result, event.timestamp, position, sink);
                (entry.tool, entry.echo, entry.failed) =
                    (&answered.tool, answered.echo, answered.failed);
            }
            Body::Usage(usage) => {
                if let Some(spend) = self.tokens.add(usage) {
                    let seconds = event.timestamp.map_or(0, |time| time.millis() / 1000);
                    let (ordinal, turn) =
                        (self.n_entries.saturating_sub(1), self.turns.n_turns() - 1);
                    sink.spend(Spend {
                        ordinal,
                        turn,
                        time: seconds.try_into().unwrap_or(0),
                        ..spend
                    });
                }
            }
            Body::Mention { .. } => {
                entry.tool = "@mention";
                let caller = self.caller(&entry, position);
                event.effects().into_iter().for_each(|effect| {
                    sink.access(Access { effect, outcome: Outcome::Ok, caller: &caller, position })
                });
            }
            _ => {}
        }
        for Passage { kind, text } in event.passages(entry.tool) {
            let failed = entry.failed && kind == Kind::ToolResult;
            let substantial = kind == Kind::Prompt && Substance::of(&text) == Substance::Full;
            if kind == Kind::ToolCall || failed || !text.trim().is_empty() {
                self.emit(Entry { kind, text: &text, failed, substantial, ..entry }, sink);
            }
        }
    }

    /// The accesses of calls that have no result yet. The sink gets them again once the result
    /// comes.
    pub(crate) fn unsettled(&self) -> impl Iterator<Item = Access<'_>> {
        self.calls.waiting().flat_map(|(_, call)| call.as_asked(None))
    }

    /// How the results to come will be paired, with the tool of each call.
    pub(crate) fn into_pairing(self) -> Pairing<String> {
        self.calls.map(|call| call.caller.tool)
    }

    /// The number of entries so far.
    pub(crate) fn n_entries(&self) -> u32 {
        self.n_entries
    }

    /// The number of prompts that opened a turn.
    pub(crate) fn n_prompts(&self) -> u32 {
        self.n_prompts
    }

    /// The turns so far.
    pub(crate) fn turns(&self) -> TurnCounter {
        self.turns
    }

    /// The number of shell commands that were too large to parse.
    pub(crate) fn n_unparsed_commands(&self) -> u32 {
        self.n_unparsed_commands
    }

    /// Secrets that edits showed without their names.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        self.secrets.iter().map(String::as_str)
    }

    /// The title given by the first prompt that says something.
    pub(crate) fn title(&self) -> Option<&str> {
        self.title.as_ref().map(|(_, title)| &**title)
    }

    /// Hashes of the events at which a copy could begin. Transcripts that share one share history.
    pub(crate) fn landmarks(&self) -> &[u64] {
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

    fn add_user(
        &mut self,
        event: &Event<'_>,
        user: &UserMessage<'_>,
        mut entry: Entry<'_>,
        sink: &mut impl Sink,
    ) {
        for Passage { kind, text } in event.passages("") {
            if text.is_empty() {
                continue;
            }
            let substantial =
                kind == Kind::Prompt && self.weigh_prompt(&text, user, entry.inherited);
            self.emit(Entry { kind, text: &text, substantial, ..entry }, sink);
            entry.opens_turn = false;
        }
    }

    /// Takes the title from a prompt if that is the best so far, and returns whether it is
    /// substantial.
    fn weigh_prompt(&mut self, typed: &str, user: &UserMessage<'_>, is_inherited: bool) -> bool {
        let substance = Substance::of(typed);
        // Other agents' messages are no reason for an edit, but a child's first is its task.
        let is_task = !is_inherited && self.title.as_ref().is_none_or(|(best, _)| !best.is_own);
        let rank = TitleRank { is_own: !is_inherited, substance: substance.min(Substance::Terse) };
        if substance > Substance::Housekeeping
            && self.title.as_ref().is_none_or(|(best, _)| rank > *best)
        {
            self.title = Some((rank, prompt::title(typed)));
        }
        (is_task || !user.sidechain) && substance == Substance::Full
    }

    /// The call whose entry is emitted next.
    fn caller(&self, entry: &Entry<'_>, position: Position) -> Caller {
        Caller {
            tool: entry.tool.to_owned(),
            event: entry.event,
            ordinal: self.n_entries,
            turn: self.turns.n_turns().saturating_sub(1),
            timestamp: entry.timestamp,
            position,
        }
    }

    /// Takes a call, and returns whether it only queries sidx.
    fn open(&mut self, call: &ToolCall<'_>, caller: Caller, sink: &mut impl Sink) -> bool {
        let Examined { effects, runs_only_watched: echo, is_past_bounds, git } =
            call.examine("sidx");
        self.n_unparsed_commands += u32::from(is_past_bounds);
        let suspects = Suspects::of_call(&effects, &mut self.secrets);
        let open =
            OpenCall { caller, echo, effects: Some(Pending::new(call, effects)), suspects, git };
        if let Some((ended, status)) = self.calls.call(&call.id, open) {
            ended.as_asked(status).for_each(|access| sink.access(access));
        }
        echo
    }

    fn close(
        &mut self,
        result: &ToolResult<'_>,
        time: Option<Timestamp>,
        position: Position,
        sink: &mut impl Sink,
    ) -> Answered {
        let Some(call) = self.calls.result(result) else { return Answered::default() };
        let mut answered =
            Answered { tool: call.caller.tool.clone(), echo: call.echo, failed: false };
        let Caller { ordinal, event, timestamp, .. } = call.caller;
        let occasion = Occasion { ordinal, event, times: [timestamp, time] };
        call.git.iter_mut().for_each(|git| self.git.settle(git, result, occasion));
        if call.caller.tool == "Bash" || call.git.is_some() {
            self.git.confirm(result, occasion);
        }
        if result.status != CallStatus::Running {
            call.suspects.settle(result, &mut self.secrets);
            if let Some(effects) = call.effects.take() {
                answered.failed = result.status != CallStatus::Ok;
                effects
                    .settle(result)
                    .into_iter()
                    .for_each(|settled| sink.access(call.access(settled, position)));
            }
        }
        answered
    }
}

/// What a result's entries take from its call.
#[derive(Default)]
struct Answered {
    tool: String,
    echo: bool,
    failed: bool,
}

impl OpenCall {
    fn as_asked(&self, status: Option<CallStatus>) -> impl Iterator<Item = Access<'_>> {
        let effects = self.effects.iter().flat_map(move |effects| effects.as_asked(status));
        effects.map(|settled| self.access(settled, self.caller.position))
    }

    /// The access for one effect of this call. `result` is the position of the call's result.
    fn access(
        &self,
        Settled { effect, outcome, is_told_by_result }: Settled,
        result: Position,
    ) -> Access<'_> {
        let position = if is_told_by_result { result } else { self.caller.position };
        Access { effect, outcome, caller: &self.caller, position }
    }
}
