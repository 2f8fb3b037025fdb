//! Makes sure which of a page's sessions have every word as it was typed.

use foldhash::{HashMap, HashSet};
use sidx_store::text::Case;

use super::{keyword::KeywordIx, question::Question};
use crate::{
    corpus::ix::Owner,
    error::Result,
    queries::search::{
        exact,
        searched::Searched,
        word::{Word, WordSet},
    },
};

/// For each of the question's words, whether the leads leave it open that a session has it as typed.
pub(super) fn unproved_words(question: &Question, keywords: &[Option<bool>]) -> Vec<bool> {
    let is_typed = |keyword: KeywordIx| keywords[keyword.get()] == Some(true);
    question.words.iter().map(|word| !word.keyword(question).is_some_and(is_typed)).collect()
}

/// Those of the sessions that have all their [unproved words](unproved_words).
pub(super) fn exact_sessions(
    searched: &Searched<'_>,
    question: &Question,
    sessions: HashMap<Owner, Vec<bool>>,
) -> Result<HashSet<Owner>> {
    let mut proof = Proof { searched, question, sessions };
    let (plain, punctuated): (Vec<_>, Vec<_>) = (0..question.words.len())
        .partition(|&nth| question.words[nth].text.chars().all(char::is_alphanumeric));
    // A word with punctuation, such as a question's last, is the likeliest to be lacking.
    proof.require(&punctuated)?;
    // `the` is inside thousands of terms, and looking up only itself nearly always settles it.
    proof.strike_whole_terms(&plain)?;
    proof.require(&plain)?;
    Ok(proof.sessions.into_keys().collect())
}

struct Proof<'p, 'a> {
    searched: &'a Searched<'a>,
    question: &'p Question,
    /// The sessions that may still be exact, each with its unproved words.
    sessions: HashMap<Owner, Vec<bool>>,
}

impl Proof<'_, '_> {
    /// Those of these words that some session has yet to prove.
    fn open(&self, words: &[usize]) -> Vec<usize> {
        let is_open = |&nth: &usize| self.sessions.values().any(|unproved| unproved[nth]);
        words.iter().copied().filter(is_open).collect()
    }

    fn strike_whole_terms(&mut self, words: &[usize]) -> Result<()> {
        for batch in self.open(words).chunks(WordSet::CAPACITY) {
            let whole =
                |&nth: &usize| Word::literal(&self.question.words[nth].text, Case::Ignore, true);
            let spans = self.searched.spans(|owner| self.sessions.contains_key(&owner));
            for (owner, had) in
                exact::words_by_owner(self.searched, &spans, &batch.iter().map(whole).collect())?
            {
                let Some(unproved) = self.sessions.get_mut(&owner) else { continue };
                batch.iter().enumerate().for_each(|(at, &nth)| unproved[nth] &= !had.contains(at));
            }
        }
        Ok(())
    }

    /// Drops the sessions that lack any of these words. Few are tried at first, the longest first,
    /// since each that fails spares the rest.
    fn require(&mut self, words: &[usize]) -> Result<()> {
        let (mut rest, mut len) = (words.to_vec(), 1);
        rest.sort_by_key(|&nth| self.question.words[nth].text.len());
        loop {
            rest = self.open(&rest);
            let batch = rest.split_off(rest.len().saturating_sub(len));
            if batch.is_empty() {
                return Ok(());
            }
            let is_in_doubt = |unproved: &Vec<bool>| batch.iter().any(|&nth| unproved[nth]);
            let spans =
                self.searched.spans(|owner| self.sessions.get(&owner).is_some_and(is_in_doubt));
            let words = batch.iter().map(|&nth| self.question.words[nth].literal()).collect();
            let having = exact::owners_with(self.searched, &spans, &words)?;
            self.sessions
                .retain(|owner, unproved| !is_in_doubt(unproved) || having.contains(owner));
            len = (len * 4).min(WordSet::CAPACITY);
        }
    }
}
