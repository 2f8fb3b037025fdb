//! Tells the sessions that someone worked in from those that a program ran.

use foldhash::HashMap;

use super::{ix::SessionIx, view::View};

/// From this many sessions of one turn with the same title on, a script is taken to have run them.
const MIN_REPEATS: usize = 3;

/// Knows which sessions are automated runs. Few agents record that, so repetition counts too.
pub(crate) struct Automation<'a> {
    view: &'a View<'a>,
    /// How many sessions of one turn have each title.
    repeats: HashMap<&'a str, usize>,
}

impl<'a> Automation<'a> {
    pub(crate) fn new(view: &'a View<'a>) -> Self {
        let mut repeats = HashMap::default();
        for title in view.sessions.all().filter_map(|session| only_prompt(view, session)) {
            *repeats.entry(title).or_default() += 1;
        }
        Self { view, repeats }
    }

    /// Whether a session is a script's run or a warm-up, or had nothing asked in it.
    pub(crate) fn is_automated(&self, session: SessionIx) -> bool {
        let summaries = || self.view.summaries(session);
        summaries().next_back().is_some_and(|latest| latest.is_unattended())
            || summaries().all(|summary| summary.title().is_none())
            || only_prompt(self.view, session)
                .is_some_and(|title| self.repeats[title] >= MIN_REPEATS)
    }
}

/// The title of a session of one turn, unless that is a slash command, which people do repeat.
fn only_prompt<'a>(view: &View<'a>, session: SessionIx) -> Option<&'a str> {
    let latest =
        view.summaries(session).next_back().filter(|_| !view.sessions[session].is_child)?;
    latest.title().filter(|title| latest.n_prompts() <= 1 && !title.starts_with('/'))
}
