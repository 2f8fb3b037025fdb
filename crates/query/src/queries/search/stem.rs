use std::borrow::Cow;

use frostem::{Algorithm, Stemmer};

/// What the forms of a folded word have in common. A query does not say its language, so the script
/// decides.
pub(super) fn stem(word: &str) -> Cow<'_, str> {
    let is_cyrillic = word.starts_with(|c| matches!(c, 'а'..='ё'));
    Stemmer::new(if is_cyrillic { Algorithm::Russian } else { Algorithm::English }).stem(word)
}
