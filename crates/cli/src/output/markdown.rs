//! Agents write their replies in Markdown. This lets them render, and keeps them from doing more.

use std::ops::Range;

use anstyle::Style;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{
    style::{ACCENT, DIM, PLAIN},
    text,
};

/// With and without tables, which split a line before code spans are looked for.
const DIALECTS: [Options; 2] = [Options::empty(), Options::ENABLE_TABLES];

/// `reply` as a block quote with no live HTML, link or image. Nothing in a quote can reach past its
/// end or pass for a heading of the page. `None` if escaping does not make it safe.
pub(crate) fn quoted(reply: &str) -> Option<String> {
    let quote: String =
        reply.lines().map(|line| format!("> {}\n", text::printable(line))).collect();
    let is_code = DIALECTS.map(|dialect| code_in(&quote, dialect));
    let (mut safe, mut is_escaped) = (String::new(), false);
    for (at, c) in quote.char_indices() {
        if matches!(c, '<' | '[') && !is_escaped && !is_code.iter().all(|is_code| is_code[at]) {
            safe.push('\\');
        }
        is_escaped = c == '\\' && !is_escaped;
        safe.push(c);
    }
    let is_live = |event| {
        matches!(
            event,
            Event::Html(_)
                | Event::InlineHtml(_)
                | Event::Start(Tag::Link { .. } | Tag::Image { .. })
        )
    };
    DIALECTS.iter().all(|&dialect| !Parser::new_ext(&safe, dialect).any(is_live)).then_some(safe)
}

/// For each byte, whether it is in a code span or a code block.
fn code_in(markdown: &str, dialect: Options) -> Vec<bool> {
    let mut is_code = vec![false; markdown.len()];
    for (event, place) in Parser::new_ext(markdown, dialect).into_offset_iter() {
        if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) {
            is_code[place].fill(true);
        }
    }
    is_code
}

/// A reply as a terminal shows it: line for line, with styles in place of the marks for emphasis.
pub(crate) struct Styled {
    pub(crate) text: String,
    /// The style of each byte.
    styles: Vec<Style>,
}

impl Styled {
    pub(crate) fn new(reply: &str) -> Self {
        let mut styles = vec![Some(PLAIN); reply.len()];
        for (event, place) in Parser::new_ext(reply, Options::ENABLE_TABLES).into_offset_iter() {
            let (change, n_marks): (fn(Style) -> Style, _) = match event {
                Event::Start(Tag::Strong) => (Style::bold, 2),
                Event::Start(Tag::Emphasis) => (Style::italic, 1),
                Event::Start(Tag::Heading { .. } | Tag::TableHead) => (Style::bold, 0),
                Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => (|_| ACCENT, 0),
                Event::Rule => (|_| DIM, 0),
                _ => continue,
            };
            // `__init__` and `_private_` are more often names than emphasis.
            if n_marks > 0 && reply[place.clone()].starts_with('_') {
                continue;
            }
            styles[place.clone()].iter_mut().flatten().for_each(|style| *style = change(*style));
            styles[place.start..][..n_marks].fill(None);
            styles[place.end - n_marks..place.end].fill(None);
        }
        let text =
            reply.char_indices().filter(|&(at, _)| styles[at].is_some()).map(|(_, c)| c).collect();
        Self { text, styles: styles.into_iter().flatten().collect() }
    }

    /// Some of the text, in runs of one style.
    pub(crate) fn runs(&self, place: Range<usize>) -> impl Iterator<Item = (Style, &str)> {
        self.styles[place.clone()].chunk_by(Style::eq).scan(place.start, |start, run| {
            *start += run.len();
            Some((run[0], &self.text[*start - run.len()..*start]))
        })
    }
}

/// One line in which only code spans mean anything to Markdown.
pub(crate) fn escaped(line: &str) -> String {
    let pieces: Vec<_> = line.split('`').collect();
    let are_paired = pieces.len() % 2 == 1 && !line.contains("``");
    let mut escaped = String::new();
    for (nth, piece) in pieces.into_iter().enumerate() {
        escaped += match nth {
            0 => "",
            _ if are_paired => "`",
            _ => "\\`",
        };
        for (at, c) in piece.char_indices() {
            let is_in_word = || {
                piece[..at].ends_with(char::is_alphanumeric)
                    && piece[at + 1..].starts_with(char::is_alphanumeric)
            };
            let opens_block = nth == 0
                && piece[..at].chars().all(|c| c.is_ascii_digit())
                && "#>-+.)".contains(c)
                && (at == 0 || piece[at + 1..].starts_with(' '));
            let is_live = opens_block || "\\*[]<~&".contains(c) || (c == '_' && !is_in_word());
            escaped.extend((is_live && !(are_paired && nth % 2 == 1)).then_some('\\'));
            escaped.push(c);
        }
    }
    escaped
}
