//! A term of a question, and the forms in which a text can have it.

use std::ops::Range;

use sidx_store::{TermPattern, text};

use crate::queries::search::stem::{other_spelling, stem};

/// A term with fewer bytes is inside too many others to mean anything there.
const MIN_INNER_BYTES: usize = 3;

/// Likewise for a stem, which is less of a word.
const MIN_ROOT_BYTES: usize = 4;

sidx_store::index_type! {
    /// One of a question's keywords.
    pub(super) struct KeywordIx;
}

/// How a term has a keyword, the least telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    /// `loaders` in `settingsloader`.
    Root,
    /// `pack` in `maxpackbytes`.
    Part,
    /// `trialers` as `trailers`.
    Misspelt,
    /// `merging` as `merged`, or `colours` as `color`.
    Inflected,
    /// `pack`, when asked for as `max pack`, in `maxpackbytes`.
    Joined,
    Whole,
}

impl Form {
    pub(super) fn weight(self) -> f32 {
        match self {
            Self::Root => 0.3,
            Self::Part => 0.4,
            Self::Misspelt => 0.8,
            Self::Inflected => 0.85,
            Self::Joined | Self::Whole => 1.0,
        }
    }

    /// Whether the term is the keyword, and no more.
    pub(super) fn is_own(self) -> bool {
        matches!(self, Self::Whole | Self::Inflected)
    }

    /// Whether the term may have the keyword's letters only by chance.
    pub(super) fn is_fragment(self) -> bool {
        self <= Self::Part
    }
}

pub(super) struct Keyword {
    /// The term as it was typed, folded.
    pub(super) text: String,
    /// What the keyword counts for beside the others, apart from its rarity.
    pub(super) emphasis: f32,
    reach: Reach,
    /// The keyword run together with each of its neighbours in the question.
    joins: Vec<String>,
}

/// Which terms besides itself a keyword is looked for in.
enum Reach {
    /// None.
    Itself,
    /// Those that have it between underscores.
    Short,
    Forms {
        /// Its own stem, and that of its other spelling if it has one.
        stems: Vec<String>,
        /// What every term with one of those starts with.
        prefix: String,
        /// What a longer term must have to count.
        root: String,
    },
}

impl Keyword {
    /// A keyword that is found only as it is.
    pub(super) fn rigid(text: &str, emphasis: f32) -> Self {
        Self { text: text.to_owned(), emphasis, reach: Reach::Itself, joins: Vec::new() }
    }

    /// A keyword that is found in any form.
    pub(super) fn supple(text: &str) -> Self {
        let reach = if text.starts_with(text::stands_alone) {
            Reach::Itself
        } else if text.len() < MIN_INNER_BYTES {
            Reach::Short
        } else {
            let spellings = [text.to_owned()].into_iter().chain(other_spelling(text));
            let stems: Vec<_> = spellings.map(|word| stem(&word).into_owned()).collect();
            let start_shared_with = |stem: &String| {
                let n_same = text.bytes().zip(stem.bytes()).take_while(|(a, b)| a == b).count();
                &text[..text.floor_char_boundary(n_same).max(text.ceil_char_boundary(2))]
            };
            let own = start_shared_with(&stems[0]);
            let shared = stems.iter().map(start_shared_with).min().unwrap_or(own);
            // These letters come and go with the ending: `make`, `making`; `copy`, `copies`.
            let prefix = shared.strip_suffix(['e', 'i', 'y']).filter(|rest| rest.len() > 1);
            let root = if own.len() < MIN_ROOT_BYTES { text } else { own };
            Reach::Forms {
                stems,
                prefix: prefix.unwrap_or(shared).to_owned(),
                root: root.to_owned(),
            }
        };
        Self { reach, ..Self::rigid(text, 1.0) }
    }

    /// The start of the keyword that stays when its ending changes.
    pub(super) fn root(&self) -> &str {
        if let Reach::Forms { root, .. } = &self.reach { root } else { &self.text }
    }

    /// Has the keyword also match in identifiers that run `first` and `second` together, one of
    /// which it is.
    pub(super) fn join(&mut self, first: &str, second: &str) {
        if !matches!(self.reach, Reach::Itself) && first.len() + second.len() > MIN_INNER_BYTES {
            self.joins.extend([format!("{first}{second}"), format!("{first}_{second}")]);
        }
    }

    /// What every term has that [`Keyword::form_in`] accepts, unless that is the keyword alone.
    pub(super) fn trace(&self) -> Option<&str> {
        match &self.reach {
            Reach::Itself => Some(&*self.text).filter(|text| text.starts_with(text::stands_alone)),
            Reach::Short => Some(&self.text),
            Reach::Forms { prefix, .. } => Some(prefix),
        }
    }

    /// Whether the keyword has other endings, may be inside longer terms, and may be misspelt.
    pub(super) fn is_word(&self) -> bool {
        matches!(self.reach, Reach::Forms { .. })
    }

    /// The pattern of the terms that have the keyword [whole](Form::Whole) or [inflected](Form::Inflected).
    pub(super) fn own_pattern(&self) -> TermPattern {
        match &self.reach {
            Reach::Forms { prefix, .. } => {
                TermPattern { text: prefix.clone(), at_start: true, at_end: false }
            }
            _ => TermPattern::whole(&self.text),
        }
    }

    /// The patterns of the terms that have it [joined](Form::Joined), and perhaps of those that have it
    /// as a fragment.
    pub(super) fn inner_patterns(&self, with_fragments: bool) -> Vec<TermPattern> {
        let pattern = |text: String, at_start, at_end| TermPattern { text, at_start, at_end };
        let (text, joins) =
            (&self.text, self.joins.iter().map(|join| pattern(join.clone(), false, false)));
        match &self.reach {
            Reach::Forms { root, .. } if with_fragments => {
                vec![pattern(root.clone(), false, false)]
            }
            Reach::Short if with_fragments => {
                let parts = [
                    pattern(format!("{text}_"), true, false),
                    pattern(format!("_{text}"), false, true),
                    pattern(format!("_{text}_"), false, false),
                ];
                joins.chain(parts).collect()
            }
            _ => joins.collect(),
        }
    }

    /// The best form in which a folded term has the keyword, misspellings aside.
    pub(super) fn form_in(&self, term: &str) -> Option<Form> {
        if term == self.text {
            return Some(Form::Whole);
        }
        let is_joined = || self.joins.iter().any(|join| term.contains(join));
        match &self.reach {
            Reach::Itself => None,
            Reach::Short if is_joined() => Some(Form::Joined),
            Reach::Short => term.split('_').any(|part| part == self.text).then_some(Form::Part),
            Reach::Forms { stems, prefix, root } => {
                let has_root = term.contains(root);
                if has_root && is_joined() {
                    Some(Form::Joined)
                } else if term.starts_with(prefix)
                    && term.len() < stems[0].len() + 16
                    && is_among(stems, &stem(term))
                {
                    Some(Form::Inflected)
                } else {
                    has_root
                        .then(|| if term.contains(&self.text) { Form::Part } else { Form::Root })
                }
            }
        }
    }

    /// Where the keyword is in a term that has it in this form.
    pub(super) fn place_in(&self, term: &str, form: Form) -> Range<usize> {
        let inner = [&self.text, self.root()]
            .into_iter()
            .find_map(|part| Some((term.find(part)?, part.len())));
        match inner {
            Some((start, len)) if form.is_fragment() || form == Form::Joined => start..start + len,
            _ => 0..term.len(),
        }
    }
}

fn is_among(stems: &[String], stem: &str) -> bool {
    stems.iter().any(|own| own == stem)
}
