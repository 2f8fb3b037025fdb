//! The models that sessions used, and the tokens that they took.

use std::{cmp::Reverse, collections::BTreeMap, ops::AddAssign};

use foldhash::HashMap;
use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;

use super::{
    ix::{SessionIx, SourceIx},
    view::View,
};
use crate::{config::file::Price, dollars::Dollars, error::Result};

/// What requests to models took. No token is in two of the counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Tokens {
    /// The tokens that were sent, and neither read from a cache nor written to one.
    pub input_tokens: u64,
    /// The tokens that models wrote, their reasoning included.
    pub output_tokens: u64,
    /// The tokens that were read from a cache.
    pub cache_read_tokens: u64,
    /// The tokens that were written to a cache.
    pub cache_write_tokens: u64,
    /// The cost of the requests whose agent recorded one, or whose model has a configured price.
    pub cost: Option<Dollars>,
    /// How many of the tokens have no known cost, and so are not in `cost`.
    pub unpriced_tokens: u64,
}

/// The tokens of one model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct ModelUsage {
    /// The model's name as the agent recorded it, or `unknown`.
    pub model: String,
    /// What it took.
    #[serde(flatten)]
    pub tokens: Tokens,
}

impl Tokens {
    fn new(counts: [u64; 4], recorded: Option<u64>, price: Option<Price>) -> Self {
        let [input_tokens, output_tokens, cache_read_tokens, cache_write_tokens] = counts;
        let priced = price.map(|Price { input, output, cache_read, cache_write }| {
            let prices = [input, output, cache_read.unwrap_or(input), cache_write.unwrap_or(input)];
            prices
                .iter()
                .zip(counts)
                .fold(Dollars::default(), |sum, (price, count)| sum + price.for_tokens(count))
        });
        let cost = recorded.map(Dollars).or(priced.filter(|_| counts != [0; 4]));
        let tokens = Self {
            input_tokens,
            output_tokens,
            cache_read_tokens,
            cache_write_tokens,
            cost,
            unpriced_tokens: 0,
        };
        Self { unpriced_tokens: if cost.is_none() { tokens.total() } else { 0 }, ..tokens }
    }

    /// The number of tokens of all four kinds.
    pub fn total(&self) -> u64 {
        let counts = [self.output_tokens, self.cache_read_tokens, self.cache_write_tokens];
        counts.into_iter().fold(self.input_tokens, u64::saturating_add)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(other.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(other.cache_write_tokens);
        self.unpriced_tokens = self.unpriced_tokens.saturating_add(other.unpriced_tokens);
        self.cost = self.cost.into_iter().chain(other.cost).reduce(|a, b| a + b);
    }
}

impl<'u> FromIterator<&'u ModelUsage> for Tokens {
    fn from_iter<I: IntoIterator<Item = &'u ModelUsage>>(models: I) -> Self {
        let mut sum = Self::default();
        models.into_iter().for_each(|model| sum += model.tokens);
        sum
    }
}

/// What one request took, and when.
pub(crate) struct Spent<'a> {
    pub(crate) source: SourceIx,
    /// The source's own number for its turn.
    pub(crate) turn: usize,
    /// In milliseconds.
    pub(crate) time: Option<i64>,
    pub(crate) model: &'a str,
    pub(crate) tokens: Tokens,
}

/// Tokens, added up by model.
#[derive(Default)]
pub(crate) struct ByModel<'a>(BTreeMap<&'a str, Tokens>);

impl<'a> ByModel<'a> {
    pub(crate) fn add(&mut self, model: &'a str, tokens: Tokens) {
        *self.0.entry(if model.is_empty() { "unknown" } else { model }).or_default() += tokens;
    }

    /// The model with the most tokens comes first.
    pub(crate) fn finish(self) -> Vec<ModelUsage> {
        let used = self.0.into_iter().filter(|(_, tokens)| tokens.total() > 0);
        let mut models: Vec<_> =
            used.map(|(model, tokens)| ModelUsage { model: model.to_owned(), tokens }).collect();
        models.sort_by_key(|model| Reverse(model.tokens.total()));
        models
    }
}

impl<'a> View<'a> {
    /// The models that a session used, in the order of their first use. One may come twice.
    pub(crate) fn models(&self, session: SessionIx) -> impl Iterator<Item = &'a str> {
        let totals = self.summaries(session).flat_map(|summary| summary.models());
        totals.map(|total| total.model()).filter(|model| !model.is_empty())
    }

    /// Calls `each` with the requests that are credited to a session and some of its sub-agents.
    ///
    /// A sub-agent's file may replay its parent's requests, so a request counts for the first file
    /// in `family` that has it.
    pub(crate) fn spending(
        &self,
        family: impl Iterator<Item = SessionIx>,
        mut each: impl FnMut(Spent<'a>),
    ) -> Result<()> {
        let mut owners = HashMap::default();
        for source in family.flat_map(|session| self.sessions[session].sources()) {
            let totals = self.source_summary(source).models();
            let models: Vec<_> =
                totals.map(|total| (total, self.scope.settings.price_of(total.model()))).collect();
            for span in self.spans(source).filter(|_| !models.is_empty()) {
                for spend in span.spends()? {
                    let is_own = spend.request == 0
                        || *owners.entry(spend.request).or_insert(source) == source;
                    if let Some(&(total, price)) = models.get(spend.model as usize)
                        && is_own
                        && !self.credit.is_copy(source, spend.ordinal)
                    {
                        each(Spent {
                            source,
                            turn: spend.turn as usize,
                            time: (spend.time != 0).then(|| i64::from(spend.time) * 1000),
                            model: total.model(),
                            tokens: Tokens::new(
                                spend.tokens,
                                total.cost().map(|_| spend.cost),
                                price,
                            ),
                        });
                    }
                }
            }
        }
        Ok(())
    }

    /// The tokens of a session and these sub-agents.
    pub(crate) fn usage(
        &self,
        session: SessionIx,
        children: &[SessionIx],
    ) -> Result<Vec<ModelUsage>> {
        let (mut models, own) = (ByModel::default(), &self.sessions[session]);
        if children.is_empty()
            && own.sources().len() == 1
            && self.credit.copies(own.first_source()).is_empty()
        {
            for total in self.source_summary(own.first_source()).models() {
                let price = self.scope.settings.price_of(total.model());
                models.add(total.model(), Tokens::new(total.tokens(), total.cost(), price));
            }
        } else {
            self.spending([session].iter().chain(children).copied(), |spent| {
                models.add(spent.model, spent.tokens)
            })?;
        }
        Ok(models.finish())
    }
}
