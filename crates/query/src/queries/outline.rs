use std::ops::ControlFlow;

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::{Body, Event, EventRef, Kind, Parser, Timestamp, TurnCounter};

use super::query::Query;
use crate::{
    corpus::{
        page::{Page, Paging},
        view::View,
    },
    error::Result,
};

/// Enough to tell what a turn was about, and how it ended.
const MAX_EXCERPT_CHARS: usize = 160;

request! {
    /// Outlines a session: for each turn, the start of the prompt and of the last reply, with refs
    /// that open them. It is the cheapest way to read a long session.
    #[derive(Default)]
    pub struct OutlineQuery {
        /// The session's key or id, or a start of the id that no other has.
        #[setters(into)]
        pub session: String,
        /// Which results to give. All, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

made_from!(OutlineQuery.session);
paged!(OutlineQuery);

/// One turn in an outline. Each text is cut to 160 characters, on one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct TurnOutline {
    /// The turn's number, as in [`TurnInfo`](crate::TurnInfo).
    pub turn: usize,
    /// Names the turn's prompt, or else its first reply or call.
    pub r#ref: EventRef,
    /// The time of that event.
    pub timestamp: Option<Timestamp>,
    /// The start of what the user asked. Events before the first prompt form a turn with none.
    pub prompt: Option<String>,
    /// The start of the agent's last reply in the turn.
    pub reply: Option<String>,
    /// Names that reply.
    pub reply_ref: Option<EventRef>,
    /// The number of tool calls in the turn.
    pub tool_calls: usize,
}

impl Query for OutlineQuery {
    type Answer = Page<TurnOutline>;

    fn served() -> Self {
        Self::default().limit(20)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let first = self.paging.after::<usize>('o')?.map_or(0, |last| last.saturating_add(1));
        Ok(move |view: &View<'_>| {
            let session = view.resolve(&self.session)?;
            let (mut counter, mut turns) = (TurnCounter::default(), Vec::<TurnOutline>::new());
            view.read(session, Parser::default(), |event, _| {
                let (turn, r#ref) = (
                    counter.count(event.opens_turn()) as usize,
                    EventRef::new(view.id(session), event.id),
                );
                match turns.last_mut() {
                    _ if turn < first => {}
                    Some(last) if last.turn == turn => last.add(view, &event, r#ref),
                    _ => turns.extend(TurnOutline::opened_by(view, &event, r#ref, turn)),
                }
                // A turn beyond the page shows that there is more.
                if turns.len() > self.paging.max_len() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;
            let (turns, next) =
                self.paging.cut('o', turns.into_iter().map(|turn| (turn.turn, turn)).collect())?;
            Ok(view.page(turns, next))
        })
    }
}

impl TurnOutline {
    /// `None` for an event before the first prompt that an outline has nothing to say about.
    fn opened_by(view: &View<'_>, event: &Event<'_>, r#ref: EventRef, turn: usize) -> Option<Self> {
        // A sub-agent's first turn has a task in place of a prompt.
        let typed = event.passages("").find(|passage| passage.kind == Kind::Prompt);
        let prompt = typed.and_then(|typed| excerpt(view, &typed.text));
        let mut outline = Self {
            turn,
            r#ref,
            timestamp: event.timestamp,
            prompt,
            reply: None,
            reply_ref: None,
            tool_calls: 0,
        };
        outline.add(view, event, r#ref);
        (outline.prompt.is_some() || outline.reply.is_some() || outline.tool_calls > 0)
            .then_some(outline)
    }

    fn add(&mut self, view: &View<'_>, event: &Event<'_>, r#ref: EventRef) {
        self.tool_calls += usize::from(matches!(event.body, Body::Call(_)));
        if let Body::Reply(text) = &event.body
            && let Some(reply) = excerpt(view, text)
        {
            (self.reply, self.reply_ref) = (Some(reply), Some(r#ref));
        }
    }
}

/// The start of `text` on one line, unless it is blank.
fn excerpt(view: &View<'_>, text: &str) -> Option<String> {
    Some(view.excerpt(text, MAX_EXCERPT_CHARS)).filter(|excerpt| !excerpt.is_empty())
}
