use foldhash::HashMap;

use super::{Edit, SessionActivity, ToolUse, Turn};
use crate::{
    Body, Call, CommandLine, Event, EventRef, Outcome, Timestamp, ToolCall, ToolResult, UserMessage,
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

/// The default [`UserClassifier`]: a prompt has real text, and is not injected, a sub-agent's,
/// a compaction's summary, sent mid-turn, an interruption or relayed from another agent.
pub fn native_user_classifier(message: &UserMessage<'_>) -> bool {
    let is_aside = message.meta || message.sidechain || message.compact_summary || message.queued;
    !(is_aside
        || message.text.trim().is_empty()
        || message.is_interruption()
        || message.is_relayed())
}

/// Builds a [`SessionActivity`] as its transcript grows, at the cost of the new events alone.
///
/// However the events are split between calls of [`ActivityLift::extend`], the result is the same.
#[derive(Debug)]
pub struct ActivityLift<C = fn(&UserMessage<'_>) -> bool> {
    activity: SessionActivity,
    classifier: C,
    /// The latest call of each id: its turn, and its place among that turn's tool uses.
    calls: HashMap<String, (usize, usize)>,
    /// Results that were written before their call.
    early: HashMap<String, (ToolResult<'static>, Option<Timestamp>)>,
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
        Self { activity, classifier, calls: HashMap::default(), early: HashMap::default() }
    }

    /// Adds the events that follow those so far.
    pub fn extend<'a>(&mut self, events: impl IntoIterator<Item = Event<'a>>) -> &SessionActivity {
        events.into_iter().for_each(|event| self.add(event.into_owned()));
        &self.activity
    }

    /// The activity so far.
    pub fn activity(&self) -> &SessionActivity {
        &self.activity
    }

    /// The activity so far, by value.
    pub fn into_activity(self) -> SessionActivity {
        self.activity
    }

    fn add(&mut self, event: Event<'static>) {
        let turns = &mut self.activity.turns;
        let prompt = match &event.body {
            Body::User(message) if self.classifier.is_prompt(message) => {
                Some(message.text.to_string())
            }
            _ => turns.is_empty().then(String::new),
        };
        if let Some(prompt) = prompt {
            turns.push(Turn { index: turns.len(), prompt, ..Turn::default() });
        }
        let index = turns.len() - 1;
        match &event.body {
            Body::Call(call) => {
                let mut tool_use = ToolUse::new(&self.activity.session_id, &event, call, index);
                if let Some((result, time)) = self.early.remove(&*call.id) {
                    tool_use.answer(result, time);
                }
                self.calls.insert(call.id.to_string(), (index, turns[index].tool_uses.len()));
                turns[index].tool_uses.push(tool_use);
            }
            Body::Result(result) if !result.call_id.is_empty() => {
                match self.calls.get(&*result.call_id) {
                    Some(&(turn, at)) => {
                        turns[turn].tool_uses[at].answer(result.clone(), event.timestamp)
                    }
                    None => drop(
                        self.early
                            .insert(result.call_id.to_string(), (result.clone(), event.timestamp)),
                    ),
                }
            }
            _ => {}
        }
        let turn = &mut turns[index];
        turn.started_at = turn.started_at.or(event.timestamp);
        turn.ended_at = event.timestamp.or(turn.ended_at);
        turn.events.push(event);
    }
}

impl ToolUse {
    fn new(
        session_id: &str,
        event: &Event<'_>,
        call: &ToolCall<'static>,
        turn_index: usize,
    ) -> Self {
        let (r#ref, ts) = (EventRef::new(session_id, event.id), event.timestamp);
        // Only a patch makes a shell command an edit, so no other needs parsing.
        let is_plain_script = matches!(
            call.typed(),
            Call::Shell { command: CommandLine::Script(script), .. } if !script.contains("*** Begin Patch")
        );
        let effects = if is_plain_script { Vec::new() } else { event.effects() };
        let edits = effects
            .into_iter()
            .filter(|effect| effect.is_stated_write() && effect.renamed_from.is_none());
        let edits = edits.map(|effect| Edit {
            file_path: effect.path,
            hunks: effect.change.hunks,
            tool: call.name.to_string(),
            r#ref,
            turn_index,
            ts,
            outcome: Outcome::Unknown,
            inherited: event.inherited,
        });
        Self {
            r#ref,
            call: call.clone(),
            result: None,
            result_ts: None,
            edits: edits.collect(),
            turn_index,
            ts,
        }
    }

    fn answer(&mut self, mut result: ToolResult<'static>, time: Option<Timestamp>) {
        // Codex may give the output first, and later only how the call ended.
        if let Some(earlier) = self.result.take().filter(|_| result.text.is_empty()) {
            result.text = earlier.text;
        }
        self.edits.iter_mut().for_each(|edit| edit.outcome = result.status.into());
        (self.result, self.result_ts) = (Some(result), time);
    }
}
