use std::{fmt, ops::Add};

use serde::{Deserialize, Serialize};
use sidx_secrets::textless;

/// An amount of US dollars, exact to a billionth, so that a sum does not depend on its order. In
/// JSON and TOML it is a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "f64", try_from = "f64")]
pub struct Dollars(pub(crate) u64);

textless!(Dollars);

impl Dollars {
    /// What `count` tokens cost, if a million cost this.
    pub(crate) fn for_tokens(self, count: u64) -> Self {
        Self((u128::from(self.0) * u128::from(count) / 1_000_000).try_into().unwrap_or(u64::MAX))
    }
}

impl Add for Dollars {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl From<Dollars> for f64 {
    fn from(amount: Dollars) -> Self {
        amount.0 as f64 / 1e9
    }
}

impl TryFrom<f64> for Dollars {
    type Error = InvalidAmount;

    fn try_from(dollars: f64) -> Result<Self, InvalidAmount> {
        let is_amount = dollars.is_finite() && dollars >= 0.0;
        is_amount.then(|| Self((dollars * 1e9).round() as u64)).ok_or(InvalidAmount)
    }
}

/// Shows the amount to the cent, as in `$1.50`.
impl fmt::Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${:.2}", f64::from(*self))
    }
}

/// The number given is no amount of [`Dollars`].
#[derive(Debug, thiserror::Error)]
#[error("expected an amount of dollars that is not negative")]
#[non_exhaustive]
pub struct InvalidAmount;
