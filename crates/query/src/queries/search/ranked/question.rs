//! Reads a query as a question: its keywords, and the filler between them.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use heck::ToSnakeCase;
use sidx_store::text::{self, Case};

use super::keyword::{Keyword, KeywordIx};
use crate::queries::search::word::{Typed, Word, Words, split};

/// English words that hold a sentence together, and say nothing of its subject. They are rare in
/// tool output, so their frequency alone would not tell.
const FILLERS: &str = "a about after again all also am an and any are aren as at be because been \
    before being both but by can could couldn d did didn do does doesn doing don for from had hadn \
    has hasn have haven having he her here him his how i if in into is isn it its just ll m me my \
    no nor not of on or our out over re s she should shouldn so some such t than that the their \
    them then there these they this those through to too up us ve very was wasn we were weren what \
    when where which while who whom why will with won would wouldn you your";

/// People often leave the mark off a question that starts with one of these.
const INTERROGATIVES: [&str; 8] = ["did", "how", "what", "when", "where", "which", "who", "why"];

/// A word of the question, or a part of an identifier in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Token {
    Keyword(KeywordIx),
    /// An index into [`Question::fillers`].
    Filler(usize),
}

/// One of the query's words.
pub(super) struct Asked {
    /// As it was typed.
    pub(super) text: String,
    /// The keywords that are its terms, and those that are their parts.
    terms: Vec<KeywordIx>,
    parts: Vec<KeywordIx>,
}

impl Asked {
    pub(super) fn literal(&self) -> Word {
        Word::literal(&self.text, Case::Ignore, false)
    }

    /// The word without the sentence's punctuation.
    pub(super) fn bare(&self) -> &str {
        trim_punctuation(&self.text)
    }

    /// What a session with these keywords has of the word in no form. Filler is never missing.
    pub(super) fn missing(
        &self,
        question: &Question,
        has: impl Fn(KeywordIx) -> bool,
    ) -> Vec<&str> {
        let lacks = |keywords: &[KeywordIx]| keywords.iter().any(|&keyword| !has(keyword));
        let bare = self.bare();
        if !lacks(&self.terms) || !(self.parts.is_empty() || lacks(&self.parts)) {
            return Vec::new();
        }
        if !bare.contains(text::stands_alone) {
            return vec![bare];
        }
        // Without spaces a word may be a sentence, and the pair across two of its words is in no other.
        let mut rest = bare.to_ascii_lowercase();
        let whole = rest.clone();
        for &keyword in self.terms.iter().filter(|&&keyword| has(keyword)) {
            for (at, found) in whole.match_indices(&question.keywords[keyword].text) {
                rest.replace_range(at..at + found.len(), &" ".repeat(found.len()));
            }
        }
        let mut at = 0;
        let pieces = rest.split(' ').map(|piece| {
            at += piece.len() + 1;
            trim_punctuation(bare.get(at - piece.len() - 1..at - 1).unwrap_or_default())
        });
        pieces.filter(|piece| !piece.is_empty()).collect()
    }

    /// The keyword that is all of the word, if one is.
    pub(super) fn keyword(&self, question: &Question) -> Option<KeywordIx> {
        let &[only] = &self.terms[..] else { return None };
        (question.keywords[only].text == text::fold(&self.text, Case::Ignore)).then_some(only)
    }
}

#[derive(Default)]
pub(in crate::queries::search) struct Question {
    /// The distinct words.
    pub(super) words: Vec<Asked>,
    pub(super) keywords: Vec<Keyword>,
    pub(super) fillers: Vec<String>,
    /// The tokens in the order that they were typed.
    pub(super) tokens: Vec<Token>,
    /// The quoted literals.
    pub(super) required: Words,
    /// The whole query as one literal.
    pub(super) phrase: Option<Words>,
    /// The keywords that a text with the phrase has as whole terms.
    pub(super) inside_phrase: Vec<KeywordIx>,
    pub(super) is_pasted: bool,
    /// Whether it is worded as a question.
    pub(super) is_interrogative: bool,
    known: HashMap<String, Token>,
}

impl Question {
    /// Reads words that someone typed. `None` if there is nothing in them to rank by.
    pub(in crate::queries::search) fn typed(query: &str) -> Option<Self> {
        let query = text::fold(query, Case::Respect);
        let literal = |text: &str| Word::literal(text, Case::Ignore, false);
        let terms = terms(&query);
        // In `what is this` the filler is all that there is to go by.
        let has_subject = terms.iter().any(|term| !is_filler(term));
        let is_interrogative = query.trim_end().ends_with(['?', '？'])
            || terms.first().is_some_and(|first| INTERROGATIVES.contains(&&**first));
        let mut question = Self { is_interrogative, ..Self::default() };
        let mut typed = Vec::new();
        for Typed { text, is_quoted } in split(&query) {
            question.required.0.extend(is_quoted.then(|| literal(text)));
            question.add_word(text, has_subject, |_, term| Keyword::supple(term));
            typed.push(text);
        }
        question.phrase = (typed.len() > 1).then(|| Words(vec![literal(&typed.join(" "))]));
        let inside = question.words.get(1..typed.len() - 1).unwrap_or_default();
        question.inside_phrase = inside.iter().flat_map(|word| word.terms.clone()).collect();
        question.join_neighbours();
        question.finish()
    }

    /// Reads text that a program or a person wrote earlier. Only `excerpt`, which is some of its
    /// lines, is ranked by.
    pub(super) fn pasted(
        text: &str,
        excerpt: &str,
        emphasis: impl Fn(&str, &str) -> f32,
    ) -> Option<Self> {
        let mut question = Self { is_pasted: true, ..Self::default() };
        let has_subject = terms(excerpt).iter().any(|term| !is_filler(term));
        for word in text::fold(excerpt, Case::Respect).split_whitespace() {
            question.add_word(word, has_subject, |word, term| {
                Keyword::rigid(term, emphasis(word, term))
            });
        }
        let unranked =
            |text: &str| Asked { text: text.to_owned(), terms: Vec::new(), parts: Vec::new() };
        question.words.extend(text::fold(text, Case::Respect).split_whitespace().map(unranked));
        question.finish()
    }

    fn finish(mut self) -> Option<Self> {
        let mut seen = HashSet::default();
        self.words.retain(|word| seen.insert(text::fold(&word.text, Case::Ignore)));
        (!self.keywords.is_empty()).then_some(self)
    }

    fn add_word(&mut self, word: &str, has_filler: bool, keyword: impl Fn(&str, &str) -> Keyword) {
        let mut token = |term: &String| {
            *self.known.entry(term.clone()).or_insert_with(|| {
                if has_filler && is_filler(term) {
                    self.fillers.push(term.clone());
                    Token::Filler(self.fillers.len() - 1)
                } else {
                    self.keywords.push(keyword(word, term));
                    Token::Keyword(KeywordIx::new(self.keywords.len() - 1))
                }
            })
        };
        let wholes: Vec<_> = terms(word).iter().map(&mut token).collect();
        let parts = if self.is_pasted {
            Vec::new()
        } else {
            terms(&word.to_snake_case().replace('_', " "))
        };
        let parts: Vec<_> = parts.iter().map(&mut token).collect();
        let keywords =
            |tokens: &[Token]| tokens.iter().filter_map(|token| token.keyword()).collect();
        self.words.push(Asked {
            text: word.to_owned(),
            terms: keywords(&wholes),
            parts: keywords(&parts),
        });
        self.tokens.extend(if parts.is_empty() { wholes } else { parts });
    }

    fn join_neighbours(&mut self) {
        // `set up` may be `setup`, but `the test` is not `thetest`.
        for pair in self.tokens.windows(2).filter(|pair| pair[0].keyword().is_some()) {
            let first = self.text_of(pair[0]).to_owned();
            let second = pair[1]
                .keyword()
                .map_or(self.text_of(pair[1]), |second| self.keywords[second].root())
                .to_owned();
            for keyword in pair.iter().filter_map(|token| token.keyword()) {
                self.keywords[keyword].join(&first, &second);
            }
        }
    }

    fn text_of(&self, token: Token) -> &str {
        match token {
            Token::Keyword(keyword) => &self.keywords[keyword].text,
            Token::Filler(filler) => &self.fillers[filler],
        }
    }

    /// The token that is exactly this folded term.
    pub(super) fn token(&self, term: &str) -> Option<Token> {
        self.known.get(term).copied()
    }

    pub(super) fn numbered(&self) -> impl Iterator<Item = (KeywordIx, &Keyword)> {
        KeywordIx::range(0..self.keywords.len()).zip(&self.keywords)
    }
}

impl Token {
    pub(super) fn keyword(self) -> Option<KeywordIx> {
        if let Self::Keyword(keyword) = self { Some(keyword) } else { None }
    }
}

fn trim_punctuation(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric() && c != '_')
}

fn is_filler(term: &str) -> bool {
    FILLERS.split(' ').any(|filler| filler == term)
}

/// The folded terms of a text. In a script without spaces, they are its pairs of characters.
fn terms(text: &str) -> Vec<String> {
    let folded = text::fold(text, Case::Ignore);
    let (mut places, mut previous) = (Vec::<Range<usize>>::new(), 0..0);
    text::for_each_term(&folded, |term| {
        let pair = text::pair(&folded, &previous, &term);
        places.pop_if(|last| pair.is_some() && *last == previous);
        places.push(pair.unwrap_or(term.clone()));
        previous = term;
    });
    places.into_iter().map(|place| folded[place].to_owned()).collect()
}
