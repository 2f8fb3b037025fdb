//! What the picker shows, and how keys and answers change that.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use sidx_query::Progress;

use super::fetch::{Item, Listing, Message, Mode, Preview, Query, Request};
use crate::{app::App, output::Places};

const PAGE: isize = 10;

/// A paste with more words than this, or of several lines, is no question.
const MAX_TYPED_WORDS: usize = 30;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Choice {
    Quit,
    Resume(Item),
    Show(Item),
    Copy(Item),
}

pub(super) struct State {
    pub(super) query: Query,
    /// A byte offset into the query's text.
    pub(super) caret: usize,
    pub(super) listing: Listing,
    /// The query that the items answer.
    answered: Option<Query>,
    pub(super) selected: usize,
    pub(super) preview: Option<Preview>,
    /// The progress of indexing in percent, until the index has caught up. Results are partial till
    /// then.
    pub(super) indexing: Option<u64>,

    pub(super) notice: Option<String>,
    pub(super) places: Places,
    pub(super) has_color: bool,
    request: Option<Request>,
    /// What a key asked to do with the selected session, until the items are those of the query.
    intent: Option<fn(Item) -> Choice>,
    quits: bool,
}

impl State {
    pub(super) fn new(app: &App, text: String) -> Self {
        let is_in_repository = app.folder.ancestors().any(|folder| folder.join(".git").exists());
        let is_here = app.globals.here || (is_in_repository && app.globals.cwd.is_none());
        let out = app.out();
        Self::with(Query { text, is_here, ..Query::default() }, out.places, out.has_color)
    }

    pub(super) fn with(query: Query, places: Places, has_color: bool) -> Self {
        Self {
            request: Some(Request::Items(query.clone())),
            caret: query.text.len(),
            query,
            listing: Listing::default(),
            answered: None,
            selected: 0,
            preview: None,
            indexing: Some(0),

            notice: None,
            places,
            has_color,

            intent: None,
            quits: false,
        }
    }

    pub(super) fn is_answered(&self) -> bool {
        self.answered.as_ref() == Some(&self.query)
    }

    /// The preview, if it is of the selected item.
    pub(super) fn current_preview(&self) -> Option<&Preview> {
        self.preview
            .as_ref()
            .filter(|preview| self.listing.items.get(self.selected) == Some(&preview.of))
    }

    pub(super) fn is_waiting(&self) -> bool {
        !self.is_answered() || (!self.listing.items.is_empty() && self.current_preview().is_none())
    }

    pub(super) fn take_request(&mut self) -> Option<Request> {
        self.request.take()
    }

    pub(super) fn take_choice(&mut self) -> Option<Choice> {
        if self.quits {
            return Some(Choice::Quit);
        }
        // Enter, typed ahead, means the best match of all that was typed.
        let is_settled =
            self.is_answered() && (self.indexing.is_none() || !self.listing.items.is_empty());
        let intent = self.intent.take_if(|_| is_settled)?;
        Some(intent(self.listing.items.get(self.selected)?.clone()))
    }

    pub(super) fn receive(&mut self, message: Message) {
        match message {
            Message::Items { query, .. } if query != self.query => {}
            Message::Items { query, answer } => {
                let kept = self
                    .listing
                    .items
                    .get(self.selected)
                    .filter(|_| self.selected > 0 && self.is_answered())
                    .map(|item| item.key.clone());
                self.listing = answer.unwrap_or_else(|error| {
                    self.notice = Some(error);
                    Default::default()
                });
                self.selected = self
                    .listing
                    .items
                    .iter()
                    .position(|item| Some(&item.key) == kept.as_ref())
                    .unwrap_or(0);
                self.answered = Some(query);
                self.select(0);
            }
            Message::Preview(preview) => self.preview = Some(*preview),
            Message::Progress(Progress::Reading { done, total, .. }) if self.indexing.is_some() => {
                let percent = done * 100 / total.max(1);
                // More has been committed, so there may be more to show.
                if self.indexing.replace(percent).is_some_and(|before| before / 10 < percent / 10)
                    && self.is_answered()
                {
                    self.ask();
                }
            }
            Message::Progress(_) => {}
            Message::CaughtUp => {
                self.indexing = None;
                self.answered = self.answered.take().filter(|_| !self.listing.items.is_empty());
                self.ask();
            }
        }
    }

    pub(super) fn press(&mut self, key: KeyEvent) {
        (self.notice, self.intent) = (None, None);
        let (before, after) = self.query.text.split_at(self.caret);
        let previous = before.char_indices().next_back().map_or(0, |(at, _)| at);
        let next = self.caret + after.chars().next().map_or(0, char::len_utf8);
        let word_start = before.trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len();
        // Windows reports AltGr, which types characters, as Ctrl and Alt.
        let is_control = key.modifiers.contains(KeyModifiers::CONTROL)
            && !key.modifiers.contains(KeyModifiers::ALT);
        match (key.code, is_control) {
            (KeyCode::Esc, _) | (KeyCode::Char('c' | 'd' | 'g'), true) => self.quits = true,
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => self.intent = Some(Choice::Resume),
            (KeyCode::Char('o'), true) => self.intent = Some(Choice::Show),
            (KeyCode::Char('y'), true) => self.intent = Some(Choice::Copy),
            (KeyCode::Tab | KeyCode::BackTab, _) => {
                self.query.mode =
                    if self.query.mode == Mode::Text { Mode::File } else { Mode::Text };
                self.ask();
            }
            (KeyCode::Char('r'), true) => {
                self.query.is_here = !self.query.is_here;
                self.ask();
            }
            (KeyCode::Char('t'), true) => {
                self.query.shows_automated = !self.query.shows_automated;
                self.ask();
            }
            (KeyCode::Up, _) | (KeyCode::Char('p'), true) => self.select(-1),
            (KeyCode::Down, _) | (KeyCode::Char('n'), true) => self.select(1),
            (KeyCode::PageUp, _) => self.select(-PAGE),
            (KeyCode::PageDown, _) => self.select(PAGE),
            (KeyCode::Left, _) => self.caret = previous,
            (KeyCode::Right, _) => self.caret = next,
            (KeyCode::Home, _) | (KeyCode::Char('a'), true) => self.caret = 0,
            (KeyCode::End, _) | (KeyCode::Char('e'), true) => self.caret = self.query.text.len(),
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => {
                self.replace(previous..self.caret, "")
            }
            (KeyCode::Delete, _) => self.replace(self.caret..next, ""),
            (KeyCode::Char('w'), true) => self.replace(word_start..self.caret, ""),
            (KeyCode::Char('u'), true) => self.replace(0..self.caret, ""),
            (KeyCode::Char(c), false) => self.insert(&c.to_string()),
            _ => {}
        }
    }

    pub(super) fn insert(&mut self, text: &str) {
        self.query.is_pasted |= text.trim().contains(['\n', '\r'])
            || text.split_whitespace().nth(MAX_TYPED_WORDS).is_some();
        self.replace(self.caret..self.caret, &text.replace(char::is_control, " "));
    }

    fn replace(&mut self, range: std::ops::Range<usize>, text: &str) {
        self.caret = range.start + text.len();
        self.query.text.replace_range(range, text);
        self.query.is_pasted &= !self.query.text.is_empty();
        self.ask();
    }

    fn ask(&mut self) {
        self.request = Some(Request::Items(self.query.clone()));
    }

    fn select(&mut self, step: isize) {
        self.selected = self
            .selected
            .saturating_add_signed(step)
            .min(self.listing.items.len().saturating_sub(1));
        // A new request would cancel the query that is still running.
        if self.is_answered() && self.request.is_none() && self.current_preview().is_none() {
            self.request =
                self.listing.items.get(self.selected).cloned().map(Box::new).map(Request::Preview);
        }
    }
}
