//! The terms that any text with a word must have. This may admit too much, never too little.
//!
//! In `is not defined`, the first piece ends a term, the last starts one, and the middle is whole.

use regex_syntax::hir::{Class, Hir, HirKind};
use sidx_store::{
    TermPattern,
    text::{self, Case},
};

/// Past this many, more terms cost more to look up than they narrow.
const MAX_TERMS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Need {
    Term(TermPattern),
    /// An entry must meet every part. With no parts, any entry will do.
    All(Vec<Need>),
    Any(Vec<Need>),
}

impl Need {
    const NOTHING: Self = Self::All(Vec::new());

    /// The terms that a literal needs. `folded` is the literal, case-folded.
    pub(super) fn of_literal(folded: &str, is_whole: bool) -> Self {
        let mut terms = Vec::new();
        text::for_each_term(folded, |term| {
            let is_whole = is_whole || folded[term.clone()].starts_with(text::stands_alone);
            let (at_start, at_end) =
                (is_whole || term.start > 0, is_whole || term.end < folded.len());
            terms.push(Self::Term(TermPattern { text: folded[term].to_owned(), at_start, at_end }));
        });
        terms.extend(
            text::question_ends(folded).map(|end| Self::Term(TermPattern::whole(&folded[end]))),
        );
        Self::all(terms)
    }

    pub(super) fn of_regex(hir: &Hir) -> Self {
        let mut walk = HirWalk::default();
        walk.visit(hir);
        walk.cut();
        Self::all(walk.needs)
    }

    fn all(needs: Vec<Self>) -> Self {
        let mut parts = Vec::new();
        for part in needs
            .into_iter()
            .flat_map(|need| if let Self::All(parts) = need { parts } else { vec![need] })
        {
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        parts.sort_by_key(|part| {
            std::cmp::Reverse(if let Self::Term(term) = part { term.text.len() } else { 0 })
        });
        parts.truncate(MAX_TERMS);
        if parts.len() == 1 { parts.remove(0) } else { Self::All(parts) }
    }

    /// The needs that must all be met.
    pub(super) fn parts(&self) -> &[Self] {
        if let Self::All(parts) = self { parts } else { std::slice::from_ref(self) }
    }
}

/// Goes through a regex from left to right, gathering the text that every match must have.
#[derive(Default)]
struct HirWalk {
    needs: Vec<Need>,
    /// The text since the last place where matches can differ. A space stands for any separator.
    run: String,
}

impl HirWalk {
    fn cut(&mut self) {
        self.needs.push(Need::of_literal(&std::mem::take(&mut self.run), false));
    }

    fn visit(&mut self, hir: &Hir) {
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => {
                self.run.extend(
                    String::from_utf8_lossy(&literal.0)
                        .chars()
                        .map(|c| text::fold_char(c, Case::Ignore)),
                );
            }
            HirKind::Class(class) => match stand_in(class) {
                Some(c) => self.run.push(c),
                None => self.cut(),
            },
            HirKind::Capture(capture) => self.visit(&capture.sub),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.visit(part)),
            HirKind::Repetition(repetition) if repetition.min == 0 => self.cut(),
            HirKind::Repetition(repetition) => {
                self.visit(&repetition.sub);
                let ends_in_separator = self.run.ends_with(' ');
                self.cut();
                // The last repeat ends as the first does, and leads into what follows.
                if ends_in_separator && repetition.sub.properties().minimum_len() > Some(0) {
                    self.run.push(' ');
                }
            }
            HirKind::Alternation(branches) => {
                self.cut();
                let needs: Vec<_> =
                    branches.iter().take(MAX_TERMS + 1).map(Need::of_regex).collect();
                if needs.len() <= MAX_TERMS && !needs.contains(&Need::NOTHING) {
                    self.needs.push(Need::Any(needs));
                }
            }
        }
    }
}

/// The one character that all of a class folds to, or a space if none of it is in any term.
fn stand_in(class: &Class) -> Option<char> {
    let Class::Unicode(class) = class else { return None };
    let chars = class.iter().flat_map(|range| range.start()..=range.end()).take(65);
    let folded: Vec<_> = chars.map(|c| text::fold_char(c, Case::Ignore)).collect();
    match folded[..] {
        [first, ..] if folded.iter().all(|&c| c == first) => Some(first),
        [_, ..]
            if folded.len() < 65 && folded.iter().all(|&c| !c.is_alphanumeric() && c != '_') =>
        {
            Some(' ')
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(need: &Need) -> String {
        let join = |parts: &[Need], with| parts.iter().map(show).collect::<Vec<_>>().join(with);
        let edge = |is_anchored| if is_anchored { "" } else { "*" };
        match need {
            Need::Term(term) => {
                format!("{}{}{}", edge(term.at_start), term.text, edge(term.at_end))
            }
            Need::All(parts) => join(parts, " "),
            Need::Any(parts) => format!("({})", join(parts, " | ")),
        }
    }

    #[test]
    fn a_regex_needs_the_text_that_every_match_has() {
        for (pattern, expected) in [
            (r"(?i)is not Defined", "defined* not *is"),
            (r"func\s+New\w+\(", "*func new*"),
            (r"time(d|s)? ?out", "*time* *out*"),
            (r"(panic|fatal error): \d+", "(*panic* | *fatal error*)"),
            (r"abc|\d+", ""),
            (r"[0-9a-f]{40}", ""),
        ] {
            assert_eq!(
                show(&Need::of_regex(&regex_syntax::parse(pattern).unwrap())),
                expected,
                "{pattern}"
            );
        }
    }
}
