//! Which terms a misspelt word may have been meant as.

use sidx_store::TermPattern;

use super::stem::stem;

/// A shorter word is one slip away from too many others.
const MIN_CHARS: usize = 4;

/// From this many characters on, a word may have two slips.
const LONG_CHARS: usize = 9;

/// No word is longer, and comparing two takes the product of their lengths.
const MAX_CHARS: usize = 40;

/// A folded word that may have a typo: a letter that is wrong, missing or extra, or two swapped.
pub(super) struct Spelling<'w> {
    word: &'w str,
    stem: String,
    n_chars: usize,
    /// The letters of the word, and those of its stem that stemming cannot have put there.
    letters: [Letters; 2],
}

/// Which letters a word has, some sharing a bit. A slip brings in or takes out at most one, so this
/// rules out most terms far sooner than stemming them and counting slips would.
#[derive(Clone, Copy)]
struct Letters(u64);

impl Letters {
    fn of(chars: impl Iterator<Item = char>) -> Self {
        Self(chars.fold(0, |bits, c| bits | 1 << (u32::from(c) % u64::BITS)))
    }

    fn n_missing_from(self, other: Self) -> usize {
        (self.0 & !other.0).count_ones() as usize
    }
}

impl<'w> Spelling<'w> {
    /// `None` for what is too short to be corrected, or is not all letters. A number or a hash that
    /// differs is another one.
    pub(super) fn of(word: &'w str) -> Option<Self> {
        let n_chars = word.chars().count();
        ((MIN_CHARS..=MAX_CHARS).contains(&n_chars) && is_spelt(word)).then(|| {
            let stem = stem(word).into_owned();
            let kept = stem.chars().filter(|c| !matches!(c, 'e' | 'i'));
            Self { word, n_chars, letters: [Letters::of(word.chars()), Letters::of(kept)], stem }
        })
    }

    /// One slip leaves either the word's start or its end as it should be. The end is the longer,
    /// since a start is found by the dictionary's order and a short end is in all of its blocks.
    pub(super) fn patterns(&self) -> [TermPattern; 2] {
        let offset = |nth| self.word.char_indices().nth(nth).map_or(0, |(at, _)| at);
        let cut = (self.n_chars / 3).max(2);
        let (start, end) = (&self.word[..offset(cut)], &self.word[offset(cut + 1)..]);
        [
            TermPattern { text: start.to_owned(), at_start: true, at_end: false },
            TermPattern { text: end.to_owned(), at_start: false, at_end: true },
        ]
    }

    /// How many slips turn `term` into the word, if that is few enough.
    pub(super) fn slips_from(&self, term: &str) -> Option<usize> {
        let most = if self.n_chars >= LONG_CHARS { 2 } else { 1 };
        let is_close = term.chars().count().abs_diff(self.n_chars) <= most
            && self.letters[0].n_missing_from(Letters::of(term.chars())) <= most
            && is_spelt(term);
        let slips = is_close.then(|| strsim::osa_distance(term, self.word))?;
        (1..=most).contains(&slips).then_some(slips)
    }

    /// Whether `term` may be the word that was meant, or another form of that.
    pub(super) fn may_mean(&self, term: &str) -> bool {
        let is_other_form = || {
            self.stem.chars().nth(MIN_CHARS).is_some()
                && (self.stem.len() - 1..self.stem.len() + 5).contains(&term.len())
                && self.letters[1].n_missing_from(Letters::of(term.chars())) <= 1
                && is_spelt(term)
                && strsim::osa_distance(&stem(term), &self.stem) == 1
        };
        self.slips_from(term).is_some() || is_other_form()
    }
}

fn is_spelt(term: &str) -> bool {
    term.chars().all(|c| c.is_alphabetic() || c == '_')
}
