use std::borrow::Cow;

use frostem::{Algorithm, Stemmer};

/// What the forms of a folded word have in common. A query does not say its language, so the script
/// decides.
pub(super) fn stem(word: &str) -> Cow<'_, str> {
    let is_cyrillic = word.starts_with(|c| matches!(c, 'а'..='ё'));
    Stemmer::new(if is_cyrillic { Algorithm::Russian } else { Algorithm::English }).stem(word)
}

/// Where British and American spelling differ, and what may follow there: `colours`, `colors`.
const SPELLINGS: [([&str; 2], &[&str]); 6] = [
    (["our", "or"], &["", "s", "ed", "ing", "ite", "ites", "al", "able", "ful"]),
    (["is", "iz"], VERB_ENDINGS),
    (["ys", "yz"], VERB_ENDINGS),
    (["tre", "ter"], &["", "s"]),
    (["enc", "ens"], &["e", "es", "ed", "ing"]),
    (["logue", "log"], &["", "s"]),
];
const VERB_ENDINGS: &[&str] = &["e", "es", "ed", "er", "ers", "ing", "able", "ation", "ations"];

/// With fewer letters before the difference they are two words: `four`, `for`.
const MIN_SHARED_BYTES: usize = 3;

/// A folded word as the other side of the Atlantic would spell it. Many of these are no word at
/// all, and find only what has their stem.
pub(super) fn other_spelling(word: &str) -> Option<String> {
    let swaps = SPELLINGS.iter().flat_map(|&([a, b], ends)| [(a, b, ends), (b, a, ends)]);
    swaps.flat_map(|(from, to, ends)| ends.iter().map(move |end| (from, to, end))).find_map(
        |(from, to, end)| {
            let start = word.strip_suffix(end)?.strip_suffix(from)?;
            (start.len() >= MIN_SHARED_BYTES).then(|| format!("{start}{to}{end}"))
        },
    )
}
