//! What an agent recorded of its requests to a model.

use macro_rules_attribute::macro_rules_derive;
use sidx_secrets::maskable;
use xxhash_rust::xxh3::xxh3_64;

use crate::json::Json;

/// The tokens of a request to a model, as far as it has got. No token is in two of the counts.
#[derive(Clone, Debug, Default, PartialEq)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Usage {
    /// A hash of the request's id. Of several records with the same, the highest of each count holds.
    pub request: Option<u64>,
    /// The model's name, as recorded. It is empty if the agent did not record one.
    pub model: String,
    /// The tokens that were sent, and neither read from a cache nor written to one.
    pub input: u64,
    /// The tokens that the model wrote, its reasoning included.
    pub output: u64,
    /// The tokens that were read from a cache.
    pub cache_read: u64,
    /// The tokens that were written to a cache.
    pub cache_write: u64,
    /// What the agent says that it cost, in US dollars.
    pub cost: Option<f64>,
}

impl Usage {
    /// A use of `model` whose tokens are not known.
    pub(crate) fn of(model: &str) -> Self {
        Self { model: model.to_owned(), ..Self::default() }
    }

    /// Reads the counts under these keys: input, output, cache read and cache write.
    pub(crate) fn read(model: &str, counts: &Json<'_>, keys: [&str; 4]) -> Self {
        let counts = counts.parsed();
        let [input, output, cache_read, cache_write] = keys.map(|key| counts[key].count());
        Self { input, output, cache_read, cache_write, ..Self::of(model) }
    }

    /// For an agent whose count of the input has the cached tokens in it.
    pub(crate) fn less_cached(self) -> Self {
        Self { input: self.input.saturating_sub(self.cache_read + self.cache_write), ..self }
    }

    /// For an agent that counts reasoning apart from the output.
    pub(crate) fn plus_reasoning(self, reasoning: &Json<'_>) -> Self {
        Self { output: self.output + reasoning.count(), ..self }
    }

    /// Agents record 0 for a model whose price they do not know.
    pub(crate) fn costing(self, dollars: &Json<'_>) -> Self {
        let dollars = if let Json::Number(number) = dollars { number.as_f64() } else { None };
        Self { cost: dollars.filter(|&dollars| dollars > 0.0), ..self }
    }

    pub(crate) fn for_request(self, id: Option<&str>) -> Self {
        Self { request: id.map(|id| xxh3_64(id.as_bytes())), ..self }
    }

    /// The input, output, cache read and cache write.
    pub fn counts(&self) -> [u64; 4] {
        [self.input, self.output, self.cache_read, self.cache_write]
    }
}
