//! Adds up a transcript's tokens, counting a request once however often it is recorded.

use std::{array, collections::VecDeque};

use serde::{Deserialize, Serialize};
use sidx_store::{ModelTotal, Spend};
use sidx_transcript::Usage;

/// How many requests can have their records among each other's, as those of parallel sub-agents do.
const MAX_RECENT: usize = 32;

/// Further models count as the last of these.
const MAX_MODELS: usize = 256;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tokens {
    models: Vec<ModelTotal>,
    /// The most that was recorded of each recent request: its tokens, and then its cost.
    recent: VecDeque<(u64, [u64; 5])>,
}

impl Tokens {
    /// Takes a record of a request. Returns what it adds, if anything, without its place and time.
    pub(super) fn add(&mut self, usage: &Usage) -> Option<Spend> {
        let cost = usage.cost.map(|dollars| (dollars.min(1e6) * 1e9).round() as u64);
        let mut added: [u64; 5] =
            array::from_fn(|nth| usage.counts().get(nth).copied().unwrap_or(cost.unwrap_or(0)));
        match self.recent.iter_mut().rfind(|(request, _)| Some(*request) == usage.request) {
            Some((_, known)) => {
                for (known, added) in known.iter_mut().zip(&mut added) {
                    *added = added.saturating_sub(*known);
                    *known += *added;
                }
            }
            None => {
                self.recent.extend(usage.request.map(|request| (request, added)));
                self.recent.drain(..self.recent.len().saturating_sub(MAX_RECENT));
            }
        }
        let [tokens @ .., added_cost] = added;
        let is_its = |total: &ModelTotal| {
            total.model == usage.model
                && (added == [0; 5] || total.cost.is_some() == cost.is_some())
        };
        let model = self.models.iter().position(is_its).unwrap_or_else(|| {
            let total =
                ModelTotal { model: usage.model.clone(), tokens: [0; 4], cost: cost.map(|_| 0) };
            self.models.extend((self.models.len() < MAX_MODELS).then_some(total));
            self.models.len() - 1
        });
        let total = &mut self.models[model];
        total.tokens = array::from_fn(|nth| total.tokens[nth].saturating_add(tokens[nth]));
        total.cost = total.cost.map(|cost| cost.saturating_add(added_cost));
        (added != [0; 5]).then(|| Spend {
            request: usage.request.map_or(0, |request| request as u32 | 1),
            model: model as u32,
            ordinal: 0,
            turn: 0,
            time: 0,
            tokens,
            cost: added_cost,
        })
    }

    pub(crate) fn models(&self) -> &[ModelTotal] {
        &self.models
    }
}
