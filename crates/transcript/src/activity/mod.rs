//! A session as turns, tool uses and edits.

pub(crate) mod lift;
pub(crate) mod load;
pub(crate) mod passage;

use std::collections::{HashMap, HashSet};

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;

use crate::{
    effect::{hunk::Hunk, output::Output},
    event::{Body, Event, Outcome, ToolCall, ToolResult, id::EventRef},
    time::Timestamp,
};

/// All that happened in one session, turn by turn.
#[derive(Clone, Debug, PartialEq)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct SessionActivity {
    /// The agent's own id for the session.
    pub session_id: String,
    /// The turns, in order. What was said or done before the first prompt forms turn 0, whose
    /// prompt is empty, or is a sub-agent's task.
    pub turns: Vec<Turn>,
}

/// A prompt, and all that followed until the next.
#[derive(Clone, Debug, Default, PartialEq)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Turn {
    /// The turn's index in [`SessionActivity::turns`].
    pub index: usize,
    /// What was typed or pasted in the message that opened the turn. If a custom classifier picked
    /// one that has no such part, its whole text.
    pub prompt: String,
    /// The time of the turn's first event that has a time.
    pub started_at: Option<Timestamp>,
    /// The time of the turn's last event that has a time.
    pub ended_at: Option<Timestamp>,
    /// The turn's events, the prompt first.
    pub events: Vec<Event<'static>>,
    /// The tool calls made in the turn, each with its result, even if that came in another turn.
    pub tool_uses: Vec<ToolUse>,
}

/// A tool call with its result.
#[derive(Clone, Debug, PartialEq)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct ToolUse {
    /// The ref of the call's event.
    pub r#ref: EventRef,
    /// The tool call, as recorded.
    pub call: ToolCall<'static>,
    /// The call's result, once there is one. Of two results, this is the later.
    pub result: Option<ToolResult<'static>>,
    /// When the result came.
    pub result_ts: Option<Timestamp>,
    /// The edits that the call asked for, one for each file.
    pub edits: Vec<Edit>,
    /// The index of the turn that the call was made in.
    pub turn_index: usize,
    /// When the call was made.
    pub ts: Option<Timestamp>,
}

/// A change to one file, asked for by an editing tool or a patch. It may have failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Edit {
    /// The path as recorded; for a move, the old one.
    pub file_path: String,
    /// The replacements. A deletion has none.
    pub hunks: Vec<Hunk>,
    /// The tool's name.
    #[serde(rename = "tool_name")]
    pub tool: String,
    /// The ref of the call's event.
    pub r#ref: EventRef,
    /// The index of the turn that the call was made in.
    #[serde(rename = "turn")]
    pub turn_index: usize,
    /// When the call was made.
    #[serde(rename = "timestamp")]
    pub ts: Option<Timestamp>,
    /// Whether the edit took effect.
    pub outcome: Outcome,
    /// Whether the transcript marks the call as a copy of another session's.
    pub inherited: bool,
}

impl SessionActivity {
    /// Every edit, oldest first, failed ones included.
    pub fn edits(&self) -> impl DoubleEndedIterator<Item = &Edit> {
        self.turns.iter().flat_map(Turn::edits)
    }

    /// The turn that holds an event.
    pub fn turn_of(&self, event: EventRef) -> Option<&Turn> {
        self.locate(event).map(|(turn, _)| turn)
    }

    /// The edits of the `lookback_turns` turns before the anchor's, and of its own up to the
    /// anchor, newest first. An anchor that is not in the session gives none.
    pub fn edits_before(&self, anchor: EventRef, lookback_turns: usize) -> Vec<&Edit> {
        let Some((turn, at)) = self.locate(anchor) else { return Vec::new() };
        let earlier = &self.turns[turn.index.saturating_sub(lookback_turns)..turn.index];
        let own =
            turn.tool_uses[..turn.calls_before(at)].iter().flat_map(|tool_use| &tool_use.edits);
        earlier.iter().flat_map(Turn::edits).chain(own).rev().collect()
    }

    /// The edits of `file_path`, exactly as recorded, in the rest of the anchor's turn and the
    /// `lookahead_turns` after it, oldest first. An anchor that is not in the session gives none.
    pub fn edits_after(
        &self,
        anchor: EventRef,
        file_path: &str,
        lookahead_turns: usize,
    ) -> Vec<&Edit> {
        let Some((turn, at)) = self.locate(anchor) else { return Vec::new() };
        let own =
            turn.tool_uses[turn.calls_before(at + 1)..].iter().flat_map(|tool_use| &tool_use.edits);
        let later = self.turns[turn.index + 1..].iter().take(lookahead_turns).flat_map(Turn::edits);
        own.chain(later).filter(|edit| edit.file_path == file_path).collect()
    }

    fn locate(&self, event: EventRef) -> Option<(&Turn, usize)> {
        let id = event.may_be_in(&self.session_id).then_some(event.event())?;
        self.turns
            .iter()
            .find_map(|turn| Some((turn, turn.events.iter().position(|e| e.id == id)?)))
    }
}

impl Turn {
    /// The turn's edits, in order, failed ones included.
    pub fn edits(&self) -> impl DoubleEndedIterator<Item = &Edit> {
        self.tool_uses.iter().flat_map(|tool_use| &tool_use.edits)
    }

    fn calls_before(&self, event: usize) -> usize {
        self.events[..event].iter().filter(|event| matches!(event.body, Body::Call(_))).count()
    }
}

impl ToolUse {
    /// The time from the call to its result.
    pub fn duration_ms(&self) -> Option<i64> {
        Some(self.result_ts?.millis() - self.ts?.millis())
    }

    /// The call's result, typed by its tool.
    pub fn typed_result(&self) -> Option<Output> {
        Some(self.result.as_ref()?.typed(&self.call.name))
    }

    /// Whether the call succeeded.
    pub fn outcome(&self) -> Outcome {
        self.result.as_ref().map_or(Outcome::Unknown, |result| result.status.into())
    }
}

/// Each result with its time, by the id of its call. Of two for one call, the later.
pub fn result_index<'e, 'a: 'e>(
    events: impl IntoIterator<Item = &'e Event<'a>>,
) -> HashMap<&'e str, (&'e ToolResult<'a>, Option<Timestamp>)> {
    let indexed = |event: &'e Event<'a>| match &event.body {
        Body::Result(result) => Some((&*result.call_id, (result, event.timestamp))),
        _ => None,
    };
    events.into_iter().filter_map(indexed).collect()
}

/// How much of what `a` wrote `b` then replaced: the share of `a.new`'s non-empty lines that are in
/// `b.old`, with white space trimmed and collapsed. It is 0 if there are no such lines.
///
/// ```
/// use sidx_transcript::{Hunk, hunk_overlap};
///
/// let first = Hunk::new("", "let a = 1;\n\nlet b = 2;");
/// assert_eq!(hunk_overlap(&first, &Hunk::new("  let  a = 1;", "")), 0.5);
/// assert_eq!(hunk_overlap(&Hunk::new("gone", ""), &first), 0.0);
/// ```
pub fn hunk_overlap(a: &Hunk, b: &Hunk) -> f64 {
    fn lines(text: &str) -> impl Iterator<Item = Vec<&str>> {
        text.lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>())
            .filter(|words| !words.is_empty())
    }
    let replaced: HashSet<_> = lines(&b.old).collect();
    let kept = lines(&a.new).filter(|line| replaced.contains(line)).count();
    kept as f64 / lines(&a.new).count().max(1) as f64
}
