//! Some agents record a session twice, in files of different kinds that share no ids.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// How much of its session a kind of file holds, the fullest first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[non_exhaustive]
pub enum Form {
    /// All that the agent records.
    #[default]
    Full,
    /// The turns, but not all of each. Beside a full file, it adds only the turns that this lacks.
    Abridged,
    /// The prompts alone. It counts only if the session has no other file.
    Prompts,
}

/// The turns of a session's full files, by which an abridged one is told from what it repeats.
/// Turns are known by a hash of their prompts.
#[derive(Clone, Debug, Default)]
pub struct KnownTurns {
    prompts: HashMap<u64, u32>,
    is_in_new_turn: bool,
}

impl KnownTurns {
    /// Adds a turn of a full file.
    pub fn add(&mut self, prompt: u64) {
        *self.prompts.entry(prompt).or_default() += 1;
    }

    /// Takes the next event of an abridged file, with its prompt if it opens a turn, and says
    /// whether it is in a known turn.
    pub fn repeats(&mut self, prompt: Option<u64>) -> bool {
        if let Some(prompt) = prompt {
            let n_left = self.prompts.entry(prompt).or_default();
            self.is_in_new_turn = *n_left == 0;
            *n_left = n_left.saturating_sub(1);
        }
        !self.is_in_new_turn
    }
}
