//! What a call really did to files, once its result is known.

use serde::{Deserialize, Serialize};

use super::{Action, Change, Effect, Operation, call::Tool};
use crate::{
    event::{CallStatus, Outcome, ToolCall, ToolResult},
    paths,
};

/// The key in a script's result that says that its commands were recorded as calls of their own.
pub(crate) const ITEMISED: &str = "commandsItemised";

/// The effects of a call that awaits its result, without the text written.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pending {
    tool: Tool,
    cwd: Option<String>,
    effects: Vec<Effect>,
}

/// An effect, and whether it took place.
#[derive(Debug)]
pub struct Settled {
    /// The effect, without the text written.
    pub effect: Effect,
    /// Whether the effect took place.
    pub outcome: Outcome,
    /// Whether the text written is in the result's record, rather than in the call's.
    pub is_told_by_result: bool,
}

impl Pending {
    /// Holds `effects`, which examining `call` gave, until the call's result comes.
    pub fn new(call: &ToolCall<'_>, effects: Vec<Effect>) -> Self {
        let effects = effects.into_iter().map(|effect| effect.with(Change::default())).collect();
        Self { tool: Tool::of(call), cwd: call.cwd.clone(), effects }
    }

    /// The effects as the call alone tells them, given how it ended if that is known.
    pub fn as_asked(&self, status: Option<CallStatus>) -> impl Iterator<Item = Settled> {
        self.effects.iter().map(move |effect| Settled {
            outcome: status.map_or(Outcome::Unknown, |status| effect.outcome(status)),
            effect: effect.clone(),
            is_told_by_result: false,
        })
    }

    /// The effects as the call and its result tell them together.
    pub fn settle(self, result: &ToolResult<'_>) -> Vec<Settled> {
        let Self { tool, cwd, mut effects } = self;
        if result.details[ITEMISED].is_true() {
            return Vec::new();
        }
        let may_report = !matches!(tool, Tool::Read | Tool::Search)
            && !effects.iter().any(Effect::is_stated_write);
        let mut reported =
            if may_report { result.reported_effects(cwd.as_deref()) } else { Vec::new() };
        // What the harness saw replaces what was inferred, which may know the action better.
        for seen in &mut reported {
            let is_same = |effect: &mut Effect| {
                paths::is_same(&effect.resolved, &seen.resolved)
                    && effect.action.operation() == Operation::Write
            };
            for inferred in effects.extract_if(.., is_same).collect::<Vec<_>>() {
                (seen.action, seen.renamed_from) = (inferred.action, inferred.renamed_from);
            }
        }
        let overwrote = tool == Tool::Write
            && (result.details.probe("type").str() == "update"
                || result.text.contains("has been updated"));
        // Copilot lists what a call did commit, even if it then failed.
        let is_committed = |effect: &Effect| {
            let mut listed = result.details["fileEdits"].items().iter();
            listed.any(|edit| {
                paths::is_same(
                    &paths::resolve(edit["path"].str(), cwd.as_deref()),
                    &effect.resolved,
                )
            })
        };
        let asked = effects.into_iter().map(|mut effect| {
            let mut is_told_by_result = false;
            if overwrote && effect.action == Action::Create {
                effect.action = Action::Edit;
                is_told_by_result = result
                    .overwrite()
                    .is_some_and(|told| paths::is_same(&told.resolved, &effect.resolved));
            }
            let status = if is_committed(&effect) { CallStatus::Ok } else { result.status };
            Settled { outcome: effect.outcome(status), effect, is_told_by_result }
        });
        // Codex lists the changes of a failed patch too; Claude Code lists only what did change.
        let outcome =
            if result.details["changes"].is_null() { Outcome::Ok } else { result.status.into() };
        let reported = reported.into_iter().map(|effect| Settled {
            effect: effect.with(Change::default()),
            outcome,
            is_told_by_result: true,
        });
        asked.chain(reported).collect()
    }
}
