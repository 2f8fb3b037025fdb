use foldhash::HashMap;
use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::{Edit, EventRef, Outcome, Timestamp, ToolUse, Turn};

use super::query::Query;
use crate::{
    corpus::{
        deeds::{CommitInfo, PullRequestInfo},
        page::{Page, Paging},
        tokens::{ByModel, ModelUsage},
        view::View,
    },
    error::Result,
};

request! {
    /// Lists a session's turns: each prompt, with the tool calls and edits that followed it.
    #[derive(Default)]
    pub struct TurnsQuery {
        /// The session's key, its id, or a unique prefix of its id.
        #[setters(into)]
        pub session: String,
        /// Which page of results to give. All results, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

made_from!(TurnsQuery.session);
paged!(TurnsQuery);

/// A summary of a [`Turn`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct TurnInfo {
    /// The turn's index in its session. What was said or done before the first prompt forms turn 0,
    /// whose prompt is empty, or is a sub-agent's task.
    pub index: usize,
    /// What was typed or pasted in the message that opened the turn.
    pub prompt: String,
    /// The ref of the turn's first event.
    pub r#ref: Option<EventRef>,
    /// The time of the turn's first event.
    pub started_at: Option<Timestamp>,
    /// The time of the turn's last event.
    pub ended_at: Option<Timestamp>,
    /// The tool calls made in the turn.
    pub tool_uses: Vec<ToolUseInfo>,
    /// The turn's edits that did not fail.
    pub edits: Vec<Edit>,
    /// The commits that were made in the turn.
    pub commits: Vec<CommitInfo>,
    /// The pull requests that were opened in the turn.
    pub pull_requests: Vec<PullRequestInfo>,
    /// The tokens of the turn, by model. Those that a fork copied count for its origin.
    pub usage: Vec<ModelUsage>,
}

/// A summary of a [`ToolUse`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct ToolUseInfo {
    /// The ref of the tool call's event.
    pub r#ref: EventRef,
    /// The name of the tool that was called.
    pub tool_name: String,
    /// When the tool was called.
    pub timestamp: Option<Timestamp>,
    /// When the call's result came.
    pub result_timestamp: Option<Timestamp>,
    /// The time from the call to its result, in milliseconds.
    pub duration_ms: Option<i64>,
    /// Whether the call succeeded.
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
            let session = view.resolve(&self.session)?;
            let deeds = view.sessions[session].sources().flat_map(|source| view.all_deeds(source));
            let mut by_event = HashMap::<_, Vec<_>>::default();
            deeds.for_each(|done| by_event.entry(done.deed.event()).or_default().push(done));
            let offsets = view.sessions[session]
                .sources()
                .map(|source| Ok((source, view.turn_offset(source)?)));
            let offsets: HashMap<_, _> = offsets.collect::<Result<_>>()?;
            let mut usage = HashMap::<_, ByModel<'_>>::default();
            view.spending([session].into_iter(), |spent| {
                let turn = spent.turn.saturating_add_signed(offsets[&spent.source]);
                usage.entry(turn).or_default().add(spent.model, spent.tokens);
            })?;
            let activity = view.outline(session, first.saturating_add(self.paging.max_len()))?;
            let (turns, next) = self.paging.cut_list('t', &activity.turns)?;
            let brief = |tool_use: &ToolUse| ToolUseInfo {
                r#ref: tool_use.r#ref,
                tool_name: tool_use.call.name.to_string(),
                timestamp: tool_use.ts,
                result_timestamp: tool_use.result_ts,
                duration_ms: tool_use.duration_ms(),
                outcome: tool_use.outcome(),
            };
            let describe = |turn: &Turn| {
                let deeds =
                    turn.events.iter().filter_map(|event| by_event.remove(&event.id.bits()));
                let (commits, pull_requests) = view.describe_deeds(deeds.flatten());
                TurnInfo {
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
                    commits,
                    pull_requests,
                    usage: usage.remove(&turn.index).unwrap_or_default().finish(),
                }
            };
            Ok(view.page(turns.into_iter().map(describe).collect(), next))
        })
    }
}
