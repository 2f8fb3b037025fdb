use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::{Edit, EventRef, Outcome, Timestamp, ToolUse, Turn};

use super::query::Query;
use crate::{
    corpus::{
        page::{Page, Paging},
        view::View,
    },
    error::Result,
};

request! {
    /// Lists a session's turns: each prompt, with the tool calls and edits that followed it.
    #[derive(Default)]
    pub struct TurnsQuery {
        /// The session's key or id, or a start of the id that no other has.
        #[setters(into)]
        pub session: String,
        /// Which results to give. All, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

made_from!(TurnsQuery.session);
paged!(TurnsQuery);

/// A [`Turn`], in brief.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct TurnInfo {
    /// Its number. Events before the first prompt form turn 0, whose prompt is empty.
    pub index: usize,
    /// The whole text of the message that opened it.
    pub prompt: String,
    /// Names its first event.
    pub r#ref: Option<EventRef>,
    /// The time of its first event.
    pub started_at: Option<Timestamp>,
    /// The time of its last event.
    pub ended_at: Option<Timestamp>,
    /// The calls made in it.
    pub tool_uses: Vec<ToolUseInfo>,
    /// Its edits that did not fail.
    pub edits: Vec<Edit>,
}

/// A [`ToolUse`], in brief.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct ToolUseInfo {
    /// Names the call.
    pub r#ref: EventRef,
    /// The tool.
    pub tool_name: String,
    /// When it was called.
    pub timestamp: Option<Timestamp>,
    /// When its result came.
    pub result_timestamp: Option<Timestamp>,
    /// The time between the two.
    pub duration_ms: Option<i64>,
    /// Whether it succeeded.
    pub outcome: Outcome,
}

impl Query for TurnsQuery {
    type Answer = Page<TurnInfo>;

    fn served() -> Self {
        Self::default().limit(20)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        Ok(move |view: &View<'_>| {
            let first = self.paging.after::<u64>('t')?.map_or(0, |last| last as usize + 1);
            let activity = view.outline(
                view.resolve(&self.session)?,
                first.saturating_add(self.paging.max_len()),
            )?;
            let (turns, next) = self.paging.cut_list('t', &activity.turns)?;
            let brief = |tool_use: &ToolUse| ToolUseInfo {
                r#ref: tool_use.r#ref,
                tool_name: tool_use.call.name.to_string(),
                timestamp: tool_use.ts,
                result_timestamp: tool_use.result_ts,
                duration_ms: tool_use.duration_ms(),
                outcome: tool_use.outcome(),
            };
            let describe = |turn: &Turn| TurnInfo {
                index: turn.index,
                prompt: turn.prompt.clone(),
                r#ref: turn
                    .events
                    .first()
                    .map(|event| EventRef::new(&activity.session_id, event.id)),
                started_at: turn.started_at,
                ended_at: turn.ended_at,
                tool_uses: turn.tool_uses.iter().map(brief).collect(),
                edits: turn
                    .edits()
                    .filter(|edit| edit.outcome != Outcome::Failed)
                    .cloned()
                    .collect(),
            };
            Ok(view.page(turns.into_iter().map(describe).collect(), next))
        })
    }
}
