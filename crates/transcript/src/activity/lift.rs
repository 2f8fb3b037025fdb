use foldhash::HashMap;

use super::{Edit, SessionActivity, ToolUse, Turn};
use crate::{
    effect::{
        Effect,
        call::{Call, CommandLine},
    },
    event::{
        Body, Event, Outcome, ToolCall, ToolResult, UserMessage, id::EventRef, pairing::Pairing,
    },
    json::Json,
    time::Timestamp,
};

/// Decides which user messages are prompts, and so open a turn.
pub trait UserClassifier {
    /// Whether `message` opens a turn.
    fn is_prompt(&self, message: &UserMessage<'_>) -> bool;
}

impl<F: Fn(&UserMessage<'_>) -> bool> UserClassifier for F {
    fn is_prompt(&self, message: &UserMessage<'_>) -> bool {
        self(message)
    }
}

/// The default [`UserClassifier`]: a prompt has something that was typed or pasted, and is not a
/// sub-agent's, a compaction's summary, sent mid-turn, an interruption or relayed from another agent.
pub fn native_user_classifier(message: &UserMessage<'_>) -> bool {
    let is_aside = message.sidechain || message.compact_summary || message.queued;
    !(is_aside
        || message.is_interruption()
        || message.is_relayed()
        || message.parts().typed.is_empty())
}

/// Builds a [`SessionActivity`] as its transcript grows, at the cost of the new events alone.
///
/// However the events are split between calls of [`ActivityLift::extend`], the result is the same.
#[derive(Debug)]
pub struct ActivityLift<C = fn(&UserMessage<'_>) -> bool> {
    activity: SessionActivity,
    classifier: C,
    /// Whether events keep their text, and calls their input and output.
    keeps_text: bool,
    calls: Pairing<UsePlace>,
    /// Results that were written before their call.
    early: HashMap<String, (ToolResult<'static>, Option<Timestamp>)>,
}

/// Where a tool use is in a session.
#[derive(Clone, Copy, Debug)]
struct UsePlace {
    turn: usize,
    nth: usize,
}

impl ActivityLift {
    /// Starts a session with no events, and [`native_user_classifier`].
    pub fn new(session_id: &str) -> Self {
        Self::with_classifier(session_id, native_user_classifier)
    }
}

impl<C: UserClassifier> ActivityLift<C> {
    /// Starts a session with no events, whose prompts `classifier` picks.
    pub fn with_classifier(session_id: &str, classifier: C) -> Self {
        let activity = SessionActivity { session_id: session_id.to_owned(), turns: Vec::new() };
        Self {
            activity,
            classifier,
            keeps_text: true,
            calls: Pairing::default(),
            early: HashMap::default(),
        }
    }

    /// Keeps only prompts, edits, and the names, times and outcomes of calls. The rest of each
    /// event is dropped, so memory no longer follows the size of the transcript.
    #[must_use]
    pub fn without_text(self) -> Self {
        Self { keeps_text: false, ..self }
    }

    /// Whether any call of the first `n_turns` turns still awaits its result.
    pub fn awaits_results(&self, n_turns: usize) -> bool {
        self.calls.waiting().next().is_some_and(|(_, oldest)| oldest.turn < n_turns)
    }

    /// Adds the events that follow those so far.
    pub fn extend<'a>(&mut self, events: impl IntoIterator<Item = Event<'a>>) -> &SessionActivity {
        events.into_iter().for_each(|event| self.add(event));
        &self.activity
    }

    /// The activity so far.
    pub fn activity(&self) -> &SessionActivity {
        &self.activity
    }

    /// Consumes the lift, and gives the activity so far.
    pub fn into_activity(self) -> SessionActivity {
        self.activity
    }

    fn add(&mut self, event: Event<'_>) {
        let turns = &mut self.activity.turns;
        let prompt = match &event.body {
            Body::User(message) if self.classifier.is_prompt(message) => {
                let typed = message.parts().typed;
                Some(if typed.is_empty() { message.text.to_string() } else { typed })
            }
            // A sub-agent has a task in place of a prompt.
            Body::User(message) if turns.is_empty() && message.sidechain => {
                Some(message.parts().typed)
            }
            _ => turns.is_empty().then(String::new),
        };
        if let Some(prompt) = prompt {
            turns.push(Turn { index: turns.len(), prompt, ..Turn::default() });
        }
        let index = turns.len() - 1;
        let edits = Edit::all_of(&self.activity.session_id, &event, index);
        let event = if self.keeps_text { event } else { without_text(event) }.into_owned();
        match &event.body {
            Body::Call(call) => {
                let r#ref = EventRef::new(&self.activity.session_id, event.id);
                let mut tool_use = ToolUse {
                    r#ref,
                    call: call.clone(),
                    result: None,
                    result_ts: None,
                    edits,
                    turn_index: index,
                    ts: event.timestamp,
                };
                let place = UsePlace { turn: index, nth: turns[index].tool_uses.len() };
                if let Some((_, Some(_))) = self.calls.call(&call.id, place)
                    && let Some((result, time)) = self.early.remove(&*call.id)
                {
                    tool_use.answer(result, time);
                }
                turns[index].tool_uses.push(tool_use);
            }
            Body::Result(result) if !result.call_id.is_empty() => match self.calls.result(result) {
                Some(&mut UsePlace { turn, nth }) => {
                    turns[turn].tool_uses[nth].answer(result.clone(), event.timestamp)
                }
                None => {
                    _ = self
                        .early
                        .insert(result.call_id.to_string(), (result.clone(), event.timestamp))
                }
            },
            _ => {}
        }
        let turn = &mut turns[index];
        turn.started_at = turn.started_at.or(event.timestamp);
        turn.ended_at = event.timestamp.or(turn.ended_at);
        turn.events.push(event);
    }
}

fn without_text(event: Event<'_>) -> Event<'_> {
    let body = match event.body {
        Body::Call(call) => Body::Call(ToolCall { input: Json::Null, cwd: None, ..call }),
        // Pairing goes by whether a result has text and details.
        Body::Result(result) => Body::Result(ToolResult {
            text: if result.text.is_empty() { "" } else { "…" }.into(),
            details: if result.details.is_object() { Json::Object(Vec::new()) } else { Json::Null },
            ..result
        }),
        _ => Body::Other,
    };
    Event { body, ..event }
}

impl Edit {
    /// The edits that an event asks for, if it is a tool call. Their outcome is not known yet.
    pub fn all_of(session_id: &str, event: &Event<'_>, turn_index: usize) -> Vec<Self> {
        let Body::Call(call) = &event.body else { return Vec::new() };
        let effects = match call.typed() {
            // Only a patch makes a shell command an edit, so no other needs parsing.
            Call::Shell { command: CommandLine::Script(script), .. }
                if !script.contains("*** Begin Patch") =>
            {
                Vec::new()
            }
            _ => event.effects(),
        };
        let edits = effects
            .into_iter()
            .filter(|effect| effect.is_stated_write() && effect.renamed_from.is_none());
        let edit = |effect: Effect| Self {
            file_path: effect.path,
            hunks: effect.change.hunks,
            tool: call.name.to_string(),
            r#ref: EventRef::new(session_id, event.id),
            turn_index,
            ts: event.timestamp,
            outcome: Outcome::Unknown,
            inherited: event.inherited,
        };
        edits.map(edit).collect()
    }
}

impl ToolUse {
    fn answer(&mut self, mut result: ToolResult<'static>, time: Option<Timestamp>) {
        // Codex may give the output first, and later only how the call ended.
        if let Some(earlier) = self.result.take().filter(|_| result.text.is_empty()) {
            result.text = earlier.text;
        }
        self.edits.iter_mut().for_each(|edit| edit.outcome = result.status.into());
        (self.result, self.result_ts) = (Some(result), time);
    }
}

impl SessionActivity {
    /// Groups `events` into turns, with [`native_user_classifier`] deciding what opens a turn. For
    /// another rule, use [`ActivityLift::with_classifier`].
    pub fn from_events<'a>(session_id: &str, events: impl IntoIterator<Item = Event<'a>>) -> Self {
        let mut lift = ActivityLift::new(session_id);
        lift.extend(events);
        lift.into_activity()
    }
}

impl Event<'_> {
    /// Whether the event is a prompt that opens a turn, by [`native_user_classifier`].
    pub fn opens_turn(&self) -> bool {
        matches!(&self.body, Body::User(user) if native_user_classifier(user))
    }
}
