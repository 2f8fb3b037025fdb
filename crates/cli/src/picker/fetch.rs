//! Runs the picker's queries off its thread. Each new one cancels the one before.

use std::{
    ops::Range,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, Sender},
    },
    thread,
};

use sidx_query::{
    Action, CancelToken, Error, EventRef, FileQuery, Filter, Freshness, Hit, Index, Kind,
    LastReply, ListQuery, Operation, Page, Progress, Search, SessionKey, ShowQuery, Syntax,
    Timestamp,
};

use crate::{app::App, output};

const MAX_ITEMS: usize = 50;
const CONTEXT_EVENTS: usize = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Mode {
    #[default]
    Text,
    File,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Query {
    pub(super) text: String,
    pub(super) mode: Mode,
    /// Whether the text is an error or a paragraph that was pasted.
    pub(super) is_pasted: bool,
    /// Whether only the sessions in this repository are listed.
    pub(super) is_here: bool,
    pub(super) shows_automated: bool,
}

/// One session in the list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Item {
    pub(super) key: SessionKey,
    pub(super) title: Option<String>,
    pub(super) cwd: Option<String>,
    pub(super) time: Option<Timestamp>,
    pub(super) reason: Reason,
}

/// Why a session is in the list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    Recent,
    Match {
        event: EventRef,
        turn: usize,
        kind: Kind,
        snippet: String,
        matches: Vec<Range<usize>>,
        missing: Vec<String>,
        answer: Option<LastReply>,
    },
    Paths(Vec<String>),
}

#[derive(Clone, Debug)]
pub(super) struct Preview {
    pub(super) of: Item,
    /// Each event's label and text; no text for the match itself, whose snippet the item has.
    pub(super) events: Vec<(String, Option<String>)>,
    /// Each path with whether it was written, the written ones first.
    pub(super) files: Vec<(String, bool)>,
    /// The session's pull requests and commits.
    pub(super) deeds: String,
}

#[derive(Debug)]
pub(super) enum Request {
    Items(Query),
    Preview(Box<Item>),
}

/// The answer to a [`Query`].
#[derive(Debug, Default)]
pub(super) struct Listing {
    pub(super) items: Vec<Item>,
    /// Whether there are more matches than items.
    pub(super) is_cut: bool,
    /// Whether some transcript or line could not be read.
    pub(super) has_gaps: bool,
    /// What the items are for instead, if the query itself found nothing.
    pub(super) instead: Option<String>,
}

pub(super) enum Message {
    Items { query: Query, answer: Result<Listing, String> },
    Preview(Box<Preview>),
    Progress(Progress),
    CaughtUp,
}

pub(super) struct Fetcher {
    index: Index,
    is_caught_up: Arc<AtomicBool>,
    requests: Sender<(Index, Request)>,
    running: CancelToken,
}

impl Fetcher {
    pub(super) fn start(app: &App, messages: Sender<Message>) -> Self {
        let is_caught_up = Arc::new(AtomicBool::new(false));
        let (index, flag, done) = (app.index.clone(), is_caught_up.clone(), messages.clone());
        thread::spawn(move || {
            // Any query catches up. If this one fails, the next shows why.
            let _ = index.list(ListQuery::default().limit(1));
            flag.store(true, Relaxed);
            done.send(Message::CaughtUp).ok()
        });
        let (requests, queue) = mpsc::channel::<(Index, Request)>();
        let (filter, folder) = (app.filter.clone(), app.folder.clone());
        thread::spawn(move || {
            let mut answers = queue.iter().filter_map(|(index, request)| match request {
                Request::Items(query) => match listing(&index, &query, &filter, &folder) {
                    Err(Error::Cancelled) => None,
                    answer => Some(Message::Items {
                        query,
                        answer: answer.map_err(|error| error.to_string()),
                    }),
                },
                Request::Preview(item) => preview(&index.with_freshness(Freshness::Stored), *item)
                    .map(Box::new)
                    .map(Message::Preview),
            });
            answers.all(|answer| messages.send(answer).is_ok())
        });
        Self { index: app.index.clone(), is_caught_up, requests, running: CancelToken::default() }
    }

    /// A handle that does not wait for the first build.
    pub(super) fn index(&self) -> Index {
        if self.is_caught_up.load(Relaxed) {
            self.index.clone()
        } else {
            self.index.with_freshness(Freshness::Stored)
        }
    }

    pub(super) fn send(&mut self, request: Request) {
        std::mem::take(&mut self.running).cancel();
        // The thread ends only once nobody is listening.
        let _ = self.requests.send((self.index().with_cancel(&self.running), request));
    }
}

/// Answers a query. If it finds nothing, it is widened step by step, and then respelt.
fn listing(
    index: &Index,
    query: &Query,
    filter: &Filter,
    folder: &Path,
) -> sidx_query::Result<Listing> {
    let mut query = query.clone();
    let mut instead = None;
    loop {
        let Page { results: items, next, suggestion, coverage, .. } =
            items(index, &query, filter, folder)?;
        if items.is_empty() && std::mem::take(&mut query.is_here) {
            instead = Some("none here, so from all projects".to_owned());
        } else if items.is_empty() && !std::mem::replace(&mut query.shows_automated, true) {
            instead = Some("only automated runs".to_owned());
        } else if let Some(suggestion) = suggestion {
            instead = Some(format!("for {suggestion}"));
            query.text = suggestion;
        } else {
            let has_gaps = coverage.unreadable > 0 || coverage.lines_skipped > 0;
            return Ok(Listing {
                is_cut: next.is_some(),
                has_gaps,
                instead: instead.filter(|_| !items.is_empty()),
                items,
            });
        }
    }
}

fn items(
    index: &Index,
    query: &Query,
    filter: &Filter,
    folder: &Path,
) -> sidx_query::Result<Page<Item>> {
    let mut filter = filter.clone().skip_automated(!query.shows_automated);
    filter.here = query.is_here.then(|| folder.to_owned());
    Ok(match (query.text.trim(), query.mode) {
        ("", _) => {
            index.list(ListQuery::default().filter(filter).limit(MAX_ITEMS))?.map(|found| Item {
                key: found.session_key,
                title: found.title,
                cwd: found.cwd,
                time: found.ended_at,
                reason: Reason::Recent,
            })
        }
        (text, Mode::Text) => {
            let syntax = if query.is_pasted { Syntax::Pasted } else { Syntax::Words };
            index.search(Search::new(text).syntax(syntax).filter(filter).limit(MAX_ITEMS))?.map(
                |hit| {
                    let Hit { turn, kind, snippet, matches, missing, answer, .. } = hit;

                    let reason = Reason::Match {
                        event: hit.r#ref,
                        turn,
                        kind,
                        snippet,
                        matches,
                        missing,
                        answer,
                    };
                    Item {
                        key: hit.session_key,
                        title: hit.title,
                        cwd: hit.cwd,
                        time: hit.timestamp,
                        reason,
                    }
                },
            )
        }
        (text, Mode::File) => {
            let query = FileQuery::new(text).folder(folder).filter(filter).limit(MAX_ITEMS);
            index.by_file(&query)?.page.map(|found| {
                let (time, reason) = (found.last_timestamp, Reason::Paths(found.paths));
                Item { key: found.session_key, title: found.title, cwd: found.cwd, time, reason }
            })
        }
    })
}

/// Loads an item's preview, or `None` if that was cancelled. What cannot be read is left out.
fn preview(index: &Index, of: Item) -> Option<Preview> {
    let accesses = index.files(&of.key).map(|page| page.results).unwrap_or_default();
    let around_access = |paths: &[String]| {
        let own = accesses.iter().filter(|access| paths.contains(&access.resolved_path));
        let access = own.max_by_key(|access| access.operation == Operation::Write)?;
        Some(ShowQuery::around(access.r#ref).context(CONTEXT_EVENTS))
    };
    let start = ShowQuery::from(&of.key).kinds([Kind::Prompt, Kind::Reply]);
    let query = match &of.reason {
        Reason::Match { turn, .. } => start.kinds([Kind::Prompt]).turns(*turn..=*turn).limit(1),
        Reason::Paths(paths) => around_access(paths).unwrap_or(start.limit(1)),
        Reason::Recent => start.limit(2 * CONTEXT_EVENTS + 1),
    };
    let mut shown = match index.show(query) {
        Err(Error::Cancelled) => return None,
        shown => shown.map(|page| page.results).unwrap_or_default(),
    };
    // A match is shown between the prompt of its turn and the answer.
    let mut rest = Vec::new();
    if let Reason::Match { event, kind, answer, .. } = &of.reason {
        shown.retain(|prompt| prompt.r#ref != *event);
        rest.push((kind.name().to_owned(), None));
        let answer = answer.iter().filter(|answer| answer.r#ref != *event);
        rest.extend(answer.map(|answer| ("answer".to_owned(), Some(answer.text.clone()))));
    }
    let events = shown.into_iter().map(|event| {
        let tool = event.tool_name.filter(|_| event.kind == Kind::ToolCall);
        (tool.unwrap_or_else(|| event.kind.name().to_owned()), Some(event.text))
    });
    let touched = accesses.into_iter().filter(|access| access.action != Action::Search);
    let mut files: Vec<_> = touched
        .map(|access| (access.resolved_path, access.operation == Operation::Write))
        .collect();
    files.sort_by(|a, b| (&a.0, !a.1).cmp(&(&b.0, !b.1)));
    files.dedup_by(|a, b| a.0 == b.0);
    files.sort_by_key(|&(_, is_written)| !is_written);
    let deeds = index
        .session(&of.key)
        .map(|session| output::deeds(&session.commits, &session.pull_requests))
        .unwrap_or_default();
    Some(Preview { events: events.chain(rest).collect(), files, deeds, of })
}
