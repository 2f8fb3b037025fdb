//! A session's events as text for reading.

use foldhash::HashMap;
use macro_rules_attribute::macro_rules_derive;
use serde::Serialize;
use sidx_projector::TITLE_EVENT;
use sidx_transcript::{
    Body, Call, CommandLine, Event, ToolCall,
    activity::{Edit, SessionActivity, ToolUse},
};

use crate::{
    Error, EventRef, Index, Kind, Outcome, Page, Paging, Result, SessionKey, Timestamp,
    outgoing::outgoing, page::builder_methods, view::View,
};

/// How many events are shown on each side of a ref, unless the query says.
const DEFAULT_CONTEXT: usize = 3;

/// Asks for a session's events, or those around one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShowQuery {
    /// A session's id or unique prefix, or an [`EventRef`].
    pub target: String,
    /// For a ref, how many events on each side of it; 3 by default.
    pub context: Option<usize>,
    /// All, by default.
    pub paging: Paging,
}

impl<S: AsRef<str>> From<S> for ShowQuery {
    fn from(target: S) -> Self {
        Self { target: target.as_ref().to_owned(), ..Self::default() }
    }
}

builder_methods!(ShowQuery);

/// One event, without the harness's boilerplate.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct ShownEvent {
    /// The session that it is in.
    pub session_id: String,
    /// Names the session in any later query, even if another has the same id.
    pub session_key: SessionKey,
    /// Names it.
    pub r#ref: EventRef,
    /// It is the one that was asked for.
    pub is_target: bool,
    /// What it is.
    pub kind: Kind,
    /// Its turn.
    pub turn: usize,
    /// When it happened.
    pub timestamp: Option<Timestamp>,
    /// The tool of a call or result.
    pub tool_name: Option<String>,
    /// How that call ended.
    pub outcome: Option<Outcome>,
    /// Its text. For a call, the path, the command or else all its arguments.
    pub text: String,
    /// What a call asked to change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
}

/// An event that has something to show, before its text is masked.
struct Piece<'a> {
    event: &'a Event<'static>,
    turn: usize,
    tool_use: Option<&'a ToolUse>,
    kind: Kind,
    text: String,
}

impl Index {
    /// Gives a session's events in order, or those around one.
    pub fn show(&self, query: impl Into<ShowQuery>) -> Result<Page<ShownEvent>> {
        let query = query.into();
        let anchor = query.target.parse::<EventRef>().ok();
        self.answer(|view| {
            let (session, activity) = match anchor {
                Some(anchor) => view.activity_with(anchor)?,
                None => {
                    let session = view.resolve(&query.target)?;
                    (session, view.activity(session)?)
                }
            };
            let is_target =
                |event: &Event<'_>| anchor.is_some_and(|anchor| anchor.event() == event.id);
            let mut pieces = pieces(&activity, is_target);
            if anchor.is_some() {
                let at = pieces.iter().position(|piece| is_target(piece.event)).unwrap_or(0);
                let context = query.context.unwrap_or(DEFAULT_CONTEXT);
                pieces.truncate(at.saturating_add(context).saturating_add(1));
                pieces.drain(..at.saturating_sub(context));
            }
            let (pieces, next) = query.paging.cut_list('w', pieces)?;
            let describe = |Piece { event, turn, tool_use, kind, text }| ShownEvent {
                session_id: activity.session_id.clone(),
                session_key: view.key(session),
                r#ref: EventRef::new(&activity.session_id, event.id),
                is_target: is_target(event),
                kind,
                turn,
                timestamp: event.timestamp,
                tool_name: tool_use.map(|tool_use| tool_use.call.name.to_string()),
                outcome: tool_use.map(ToolUse::outcome),
                text,
                edits: tool_use
                    .iter()
                    .filter(|_| kind == Kind::ToolCall)
                    .flat_map(|t| &t.edits)
                    .cloned()
                    .collect(),
            };
            Ok(view.page(pieces.into_iter().map(describe).collect(), next))
        })
    }
}

impl View<'_> {
    fn activity_with(&self, anchor: EventRef) -> Result<(usize, SessionActivity)> {
        for session in
            (0..self.sessions.len()).filter(|&session| anchor.may_be_in(self.id(session)))
        {
            let activity = self.activity(session)?;
            // A title's ref names no event, and opens the session at its start.
            if [TITLE_EVENT, self.title_event(session).bits()].contains(&anchor.event().bits())
                || activity.turn_of(anchor).is_some()
            {
                return Ok((session, activity));
            }
        }
        Err(Error::UnknownRef(anchor))
    }
}

fn pieces(activity: &SessionActivity, is_target: impl Fn(&Event<'_>) -> bool) -> Vec<Piece<'_>> {
    let mut calls: HashMap<&str, &ToolUse> = HashMap::default();
    let mut pieces = Vec::new();
    for turn in &activity.turns {
        let mut tool_uses = turn.tool_uses.iter();
        for event in &turn.events {
            let mut tool_use = None;
            let (kind, text) = match &event.body {
                Body::User(user) if user.compact_summary => (Kind::Summary, user.text.to_string()),
                Body::User(user) => match user.parts() {
                    parts if parts.typed.is_empty() => (Kind::ToolResult, parts.output),
                    parts => (Kind::Prompt, parts.typed),
                },
                Body::Reply(text) => (Kind::Reply, text.to_string()),
                Body::Thinking(text) => (Kind::Thinking, text.to_string()),
                Body::Summary(text) => (Kind::Summary, text.to_string()),
                Body::Mention { path, .. } => (Kind::ToolCall, format!("@{path}")),
                Body::Call(call) => {
                    tool_use = tool_uses.next();
                    calls.extend(tool_use.map(|tool_use| (&*call.id, tool_use)));
                    (
                        Kind::ToolCall,
                        tool_use.map(|tool_use| call_text(call, tool_use)).unwrap_or_default(),
                    )
                }
                Body::Result(result) => {
                    tool_use = calls.get(&*result.call_id).copied();
                    let tool = tool_use.map_or("", |tool_use| &tool_use.call.name);
                    match result.user_text(tool) {
                        Some(said) => (Kind::Prompt, said),
                        None => (Kind::ToolResult, result.plain_text(tool).into_owned()),
                    }
                }
                _ => (Kind::Summary, String::new()),
            };
            if kind == Kind::ToolCall || !text.trim().is_empty() || is_target(event) {
                pieces.push(Piece { event, turn: turn.index, tool_use, kind, text });
            }
        }
    }
    pieces
}

fn call_text(call: &ToolCall<'_>, tool_use: &ToolUse) -> String {
    match call.typed() {
        _ if !tool_use.edits.is_empty() => {
            tool_use.edits.iter().map(|edit| &*edit.file_path).collect::<Vec<_>>().join(" ")
        }
        Call::Read { paths } => paths.join(" "),
        Call::Shell { command: CommandLine::Script(script), .. } => script.to_owned(),
        Call::Shell { command: CommandLine::Words(words), .. } => words.join(" "),
        Call::Search { path } if call.input["pattern"].as_str().is_some() => {
            call.input["pattern"].as_str().into_iter().chain(path).collect::<Vec<_>>().join(" in ")
        }
        _ => call.input.flattened(),
    }
}
