//! Replaces the secrets in a text.

use std::{borrow::Cow, iter};

use crate::{
    known::SeenSecrets,
    scan,
    text::{ByteRange, MASK},
};

/// A mask changes the line around it, as by taking a quote away, and that can bring another value
/// to light. Masking is repeated so that its result is stable, and bounded so that it stays linear.
const MAX_ROUNDS: usize = 8;

/// Replaces each secret in `text` with [`MASK`], as [`Masker::mask`] does with no known values.
pub fn mask(text: &str) -> Cow<'_, str> {
    Masker::default().mask(text)
}

/// Finds secrets by the rules, and by value those that it was told of.
#[derive(Clone, Debug, Default)]
pub struct Masker {
    known: SeenSecrets,
}

impl Masker {
    /// A masker that also takes `values` for secrets. One that looks random is masked wherever it
    /// occurs. One like `postgres` is masked only where it is a whole line, since elsewhere it is
    /// most likely just a word.
    ///
    /// ```
    /// let masker = sidx_secrets::Masker::knowing(["postgres"]);
    /// assert_eq!(masker.mask("postgres\nuse postgres"), "[masked]\nuse postgres");
    /// ```
    pub fn knowing<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        Self { known: SeenSecrets::new(values) }
    }

    /// Replaces each secret with [`MASK`]. The number of lines stays the same, and masking the
    /// result changes nothing.
    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut text = Cow::Borrowed(text);
        for _ in 0..MAX_ROUNDS {
            match self.replace(&text, |masked, _| masked.push_str(MASK)) {
                Some(masked) => text = Cow::Owned(masked),
                None => break,
            }
        }
        text
    }

    /// Replaces each byte of each secret with a NUL, so that offsets stay the same.
    pub fn blank<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.replace(text, |blanked, len| blanked.extend(iter::repeat_n('\0', len)))
            .map_or(Cow::Borrowed(text), Cow::Owned)
    }

    pub(crate) fn secrets(&self, text: &str, lines: ByteRange) -> Vec<ByteRange> {
        scan::secrets(text, lines, &self.known)
    }

    /// `text` with what `write` makes of each secret's length, unless it has no secret.
    fn replace(&self, text: &str, write: impl Fn(&mut String, usize)) -> Option<String> {
        let secrets = self.secrets(text, 0..text.len());
        if secrets.is_empty() {
            return None;
        }
        let mut replaced = String::with_capacity(text.len());
        let mut copied = 0;
        for secret in secrets {
            replaced.push_str(&text[copied..secret.start]);
            write(&mut replaced, secret.len());
            copied = secret.end;
        }
        replaced.push_str(&text[copied..]);
        Some(replaced)
    }
}
