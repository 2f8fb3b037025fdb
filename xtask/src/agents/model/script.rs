//! Decides what the model says next.

use std::collections::VecDeque;

use super::wire::{Answer, Call, Request, Speech};

/// The model's part in one run of an agent.
#[derive(Default)]
pub(in crate::agents) struct Script {
    pub(in crate::agents) moves: VecDeque<Move>,
    /// A sub-agent's requests may come between its parent's, and are known by their task.
    pub(in crate::agents) delegated: Vec<(&'static str, VecDeque<Move>)>,
    pub(in crate::agents) summary: Option<Summary>,
}

pub(in crate::agents) enum Move {
    Call(Call),
    /// Also claims that this many tokens of the context are in use.
    CallAt(Call, u32),
    Say(&'static str),
    /// Leaves the request open.
    Stall,
}

pub(in crate::agents) struct Summary {
    /// Words that only a request for a summary has.
    pub(in crate::agents) cue: &'static str,
    pub(in crate::agents) text: String,
}

impl Script {
    pub(super) fn n_moves_left(&self) -> usize {
        self.moves.len() + self.delegated.iter().map(|(_, moves)| moves.len()).sum::<usize>()
    }

    /// `None` if the model stalls.
    pub(super) fn answer(
        &mut self,
        request: &Request,
        body: &str,
        serial: usize,
    ) -> Option<Answer> {
        let answer = |speech| Answer { serial, speech, input_tokens: 1000 };
        let say = |text: &str| answer(Speech::Text(text.to_owned()));
        if let Some(summary) = self.summary.as_ref().filter(|summary| body.contains(summary.cue)) {
            return Some(say(&summary.text));
        }
        match self.next_move(request) {
            Some(Move::Call(call)) => Some(answer(Speech::Call(call))),
            Some(Move::CallAt(call, input_tokens)) => {
                Some(Answer { input_tokens, ..answer(Speech::Call(call)) })
            }
            Some(Move::Say(text)) => Some(say(text)),
            Some(Move::Stall) => None,
            // The agent is asking for its own ends, such as for a title.
            None => Some(say("Noted.")),
        }
    }

    fn next_move(&mut self, request: &Request) -> Option<Move> {
        if !request.has_tools {
            return None;
        }
        let mut tasks = self.delegated.iter_mut();
        let own =
            tasks.find(|(task, moves)| !moves.is_empty() && request.user_messages.contains(task));
        own.map_or(&mut self.moves, |(_, moves)| moves).pop_front()
    }
}
