//! Where a reader is in a session: in which turn, and with which calls awaiting their results.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{CallStatus, ToolResult};

/// Calls that may await a result at once. Past this, the oldest one's outcome stays unknown.
const MAX_WAITING: usize = 4096;

/// How many answered calls are remembered, and how many results that have no call yet.
const MAX_RECENT: usize = 16;

/// Numbers the turns of a session. Events before the first prompt form turn 0.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct TurnCounter(Option<u32>);

impl TurnCounter {
    /// Takes the next event, given whether it is a prompt, and returns the number of its turn.
    pub fn count(&mut self, is_prompt: bool) -> u32 {
        *self.0.insert(self.0.map_or(0, |turn| turn + u32::from(is_prompt)))
    }

    /// The number of turns so far.
    pub fn n_turns(self) -> u32 {
        self.0.map_or(0, |turn| turn + 1)
    }
}

/// Pairs results with their calls, keeping a `T` for each call. A result answers the latest call
/// that has its id.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pairing<T> {
    waiting: VecDeque<(String, T)>,
    /// Claude Code sometimes writes a result just before its call.
    early: VecDeque<(String, CallStatus)>,
    /// Codex may report how a call ended after its output.
    answered: VecDeque<(String, T)>,
}

impl ToolResult<'_> {
    /// Whether its call awaits no further result. Codex reports how a call ended, with details,
    /// before it gives the output.
    pub(crate) fn is_last(&self) -> bool {
        self.status != CallStatus::Running && !(self.text.is_empty() && self.details.is_object())
    }
}

impl<T> Default for Pairing<T> {
    fn default() -> Self {
        Self { waiting: VecDeque::new(), early: VecDeque::new(), answered: VecDeque::new() }
    }
}

impl<T> Pairing<T> {
    /// Registers a call. Returns a call that will not wait for a result, with its status if that is
    /// known. That is this call, if it has no id or its result came first; or else the oldest
    /// waiting call, if too many wait.
    pub fn call(&mut self, id: &str, value: T) -> Option<(T, Option<CallStatus>)> {
        let early = self
            .early
            .iter()
            .position(|(early, _)| early == id)
            .and_then(|at| self.early.remove(at));
        if id.is_empty() || early.is_some() {
            return Some((value, early.map(|(_, status)| status)));
        }
        self.waiting.push_back((id.to_owned(), value));
        let oldest = (self.waiting.len() > MAX_WAITING).then(|| self.waiting.pop_front())?;
        oldest.map(|(_, value)| (value, None))
    }

    /// Takes a result, and gives its call if that was waiting for one or was answered lately.
    pub fn result(&mut self, result: &ToolResult<'_>) -> Option<&mut T> {
        let has_id = |(id, _): &(String, T)| *id == result.call_id;
        let Some(at) = self.waiting.iter().rposition(has_id) else {
            if let Some(at) = self.answered.iter().rposition(has_id) {
                return Some(&mut self.answered[at].1);
            }
            // An empty result only repeats how a call ended.
            if !result.call_id.is_empty()
                && !result.text.is_empty()
                && result.status != CallStatus::Running
            {
                push_bounded(&mut self.early, (result.call_id.to_string(), result.status));
            }
            return None;
        };
        if !result.is_last() {
            return Some(&mut self.waiting[at].1);
        }
        push_bounded(&mut self.answered, self.waiting.remove(at)?);
        self.answered.back_mut().map(|(_, value)| value)
    }

    /// The same pairing, with something else kept for each call.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Pairing<U> {
        let [waiting, answered] = [self.waiting, self.answered]
            .map(|calls| calls.into_iter().map(|(id, value)| (id, convert(value))).collect());
        Pairing { waiting, early: self.early, answered }
    }

    /// The calls that await a result, oldest first, with their ids.
    pub fn waiting(&self) -> impl Iterator<Item = (&str, &T)> {
        self.waiting.iter().map(|(id, value)| (&**id, value))
    }
}

fn push_bounded<T>(recent: &mut VecDeque<T>, item: T) {
    if recent.len() == MAX_RECENT {
        recent.pop_front();
    }
    recent.push_back(item);
}
