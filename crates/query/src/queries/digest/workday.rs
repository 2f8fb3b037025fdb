//! Cuts a session into its days, from the index alone.

use std::{cmp::Reverse, collections::BTreeMap, ops::RangeInclusive};

use jiff::civil::Date;
use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_store::{Span, TextCache};
use sidx_transcript::{Agent, EventRef, Kind, SessionKey, paths};

use super::gist;
use crate::{
    corpus::{
        calendar::Calendar,
        deeds::{CommitInfo, Done, PullRequestInfo},
        ix::{Owner, SessionIx, SourceIx},
        tokens::Tokens,
        view::{View, class_of},
    },
    error::Result,
};

const MAX_REQUESTS: usize = 2;

/// A request is a detail of the day's largest if that took over this many times its work.
const MIN_SHARE: usize = 2;

/// One day of a session and its sub-agents.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct SessionDay {
    /// The agent's own id for the session.
    pub session_id: String,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: SessionKey,
    /// The agent that wrote the session.
    pub agent: Agent,
    /// The session's title.
    pub title: Option<String>,
    /// How many runs of the same automated prompt this stands for, on this day and those before it.
    /// It is the last of them. For any other session, 1.
    pub runs: usize,
    /// The requests that took the most work, in order.
    pub requests: Vec<Exchange>,
    /// The commits that were made.
    pub commits: Vec<CommitInfo>,
    /// The pull requests that were opened.
    pub pull_requests: Vec<PullRequestInfo>,
}

/// A request, and what came of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Exchange {
    /// The start of the prompt.
    pub prompt: String,
    /// The start of the reply that ended the work on it, if that says anything.
    pub answer: Option<String>,
    /// The ref of the prompt.
    pub r#ref: EventRef,
}

/// What a session and its sub-agents did on one day.
pub(super) struct Workday<'a> {
    pub(super) owner: Owner,
    pub(super) date: Date,
    pub(super) start: i64,
    /// How many runs it stands for. 0 if a later one stands for it.
    pub(super) runs: usize,
    stretches: Vec<Stretch<'a>>,
    pub(super) deeds: Vec<Done<'a>>,
    /// A path from the session's folder for each write.
    pub(super) written: Vec<String>,
    pub(super) spent: Vec<(&'a str, Tokens)>,
}

/// An entry, by its span and its segment's number for it.
type Entry<'a> = (Span<'a>, u32);

/// A request, with the turns after it that only say "yes" or "go on".
#[derive(Clone, Copy)]
struct Stretch<'a> {
    source: SourceIx,
    prompt: Entry<'a>,
    n_calls: usize,
    /// The last reply of the turn with the most calls, and the number of those.
    answer: Option<(Entry<'a>, usize)>,
}

struct Days<'v, 'a> {
    owner: Owner,
    window: &'v RangeInclusive<i64>,
    calendar: Calendar,
    days: BTreeMap<Date, Workday<'a>>,
}

impl<'a> Days<'_, 'a> {
    fn at(&mut self, time: Option<i64>) -> Option<&mut Workday<'a>> {
        let start = time.filter(|time| self.window.contains(time))?;
        let (owner, date) = (self.owner, self.calendar.day_of(start)?);
        Some(self.days.entry(date).or_insert_with(|| {
            let (stretches, deeds, written, spent) = Default::default();
            Workday { owner, date, start, runs: 1, stretches, deeds, written, spent }
        }))
    }

    fn add_conversation(&mut self, view: &View<'a>, source: SourceIx) -> Result<()> {
        let (mut asked, mut n_calls_in_turn) = (None::<Entry<'a>>, 0);
        for (span, entry) in view.entries(source) {
            let class = class_of(&span, entry)?;
            if class.opens_turn() {
                n_calls_in_turn = 0;
            }
            // A sub-agent's task opens no turn.
            let is_request = class.is_substantial() && (class.opens_turn() || asked.is_none());
            asked = is_request.then_some((span, entry)).or(asked);
            let Some(prompt) = asked
                .filter(|_| is_request || matches!(class.kind(), Kind::Reply | Kind::ToolCall))
            else {
                continue;
            };
            let Some(day) = self.at(span.segment.row(entry)?.time) else { continue };
            let is_known = |last: &&mut Stretch<'_>| {
                (last.prompt.0.id, last.prompt.1) == (prompt.0.id, prompt.1)
            };
            let stretch = match day.stretches.last_mut().filter(is_known) {
                Some(stretch) => stretch,
                None => {
                    day.stretches.push(Stretch { source, prompt, n_calls: 0, answer: None });
                    day.stretches.last_mut().expect("one was just added")
                }
            };
            match class.kind() {
                Kind::ToolCall => {
                    (stretch.n_calls, n_calls_in_turn) = (stretch.n_calls + 1, n_calls_in_turn + 1)
                }
                Kind::Reply if stretch.answer.is_none_or(|(_, most)| n_calls_in_turn >= most) => {
                    stretch.answer = Some(((span, entry), n_calls_in_turn));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl<'a> Workday<'a> {
    /// The days on which anything happened within `window`.
    pub(super) fn all_of(
        view: &View<'a>,
        owner: Owner,
        children: &[SessionIx],
        window: &RangeInclusive<i64>,
    ) -> Result<Vec<Self>> {
        view.check_cancel()?;
        let mut days = Days { owner, window, calendar: Calendar::local(), days: BTreeMap::new() };
        view.sessions[owner.0]
            .sources()
            .try_for_each(|source| days.add_conversation(view, source))?;
        let family = || [owner.0].into_iter().chain(children.iter().copied());
        let folder = view.cwd(owner).unwrap_or_default();
        for source in family().flat_map(|member| view.sessions[member].sources()) {
            for done in view.deeds(source) {
                days.at(done.deed.period().map(|[start, _]| start))
                    .into_iter()
                    .for_each(|day| day.deeds.push(done));
            }
            // Files elsewhere are plans, notes and scratch.
            view.accesses(source, |access| {
                if let Some(file) = paths::strip_folder(access.resolved(), folder)
                    .filter(|_| access.writes() && !folder.is_empty())
                    && let Some(day) = days.at(access.time())
                {
                    day.written.push(file.replace('\\', "/"));
                }
            })?;
        }
        view.spending(family(), |spent| {
            days.at(spent.time)
                .into_iter()
                .for_each(|day| day.spent.push((spent.model, spent.tokens)));
        })?;
        Ok(days.days.into_values().collect())
    }

    /// Whether there is anything to tell. A greeting or a warm-up has nothing.
    pub(super) fn has_anything(&self) -> bool {
        !self.stretches.is_empty() || !self.deeds.is_empty()
    }

    pub(super) fn describe(&self, view: &View<'a>) -> Result<SessionDay> {
        let mut main: Vec<_> = self.stretches.iter().enumerate().collect();
        main.sort_by_key(|(_, stretch)| Reverse(stretch.n_calls));
        let most = main.first().map_or(0, |(_, stretch)| stretch.n_calls);
        let n_main = main
            .iter()
            .skip(1)
            .take_while(|(_, it)| it.n_calls > 0 && it.n_calls * MIN_SHARE >= most)
            .count();
        main.truncate(MAX_REQUESTS.min(1 + n_main));
        main.sort_by_key(|&(nth, _)| nth);

        let texts = &mut TextCache::default();
        let exchange =
            |(_, &Stretch { source, prompt: (span, entry), answer, .. }): (usize, &Stretch<'_>)| {
                let answer = answer.filter(|_| self.runs == 1).map(|((span, entry), _)| {
                    texts.with_text(span.segment, entry, |text| gist::of_reply(&view.shown(text)))
                });
                Ok(Exchange {
                    prompt: texts.with_text(span.segment, entry, |text| {
                        gist::of_prompt(&view.shown(text))
                    })?,
                    answer: answer.transpose()?.flatten(),
                    r#ref: view.event_ref(source, span.segment.row(entry)?.event),
                })
            };
        let (commits, pull_requests) = view.describe_deeds(self.deeds.iter().copied());
        Ok(SessionDay {
            session_id: view.id(self.owner).to_owned(),
            session_key: view.key(self.owner),
            agent: view.agent(self.owner),
            title: view.title(self.owner),
            runs: self.runs,
            requests: main.into_iter().map(exchange).collect::<Result<_>>()?,
            commits,
            pull_requests,
        })
    }
}
