use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_projector::Op;
use sidx_secrets::maskable;
use sidx_store::AccessRef;
use sidx_transcript::{Action, EventRef, Evidence, Operation, Outcome, SessionKey, Timestamp};

use super::query::Query;
use crate::{
    corpus::{
        filter::Children,
        ix::{Owner, SourceIx},
        page::{Page, Paging},
        view::{View, timestamp},
    },
    error::Result,
    local::unify_spellings,
};

request! {
    /// Lists the files that one session read and wrote, in order.
    #[derive(Default)]
    pub struct AccessesQuery {
        /// The session's key, its id, or a unique prefix of its id.
        #[setters(into)]
        pub session: String,
        /// Only reads, or only writes.
        pub operation: Option<Operation>,
        /// Also list calls that failed or were denied.
        pub failed: bool,
        /// Sub-agents' accesses are included if this is `fold`, and otherwise left out.
        pub children: Children,
        /// Which page of results to give. All results, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

made_from!(AccessesQuery.session);
paged!(AccessesQuery);

/// One read or write of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct FileAccess {
    /// The file's path, as the transcript recorded it.
    pub path: String,
    /// The path made absolute, where a working directory is known.
    pub resolved_path: String,
    /// Whether the file was read or written.
    pub operation: Operation,
    /// What exactly was done to the file.
    pub action: Action,
    /// For the new name in a rename, the old path.
    pub renamed_from: Option<String>,
    /// The name of the tool that was called.
    pub tool_name: String,
    /// When the tool was called.
    pub timestamp: Option<Timestamp>,
    /// Whether the access took effect.
    pub outcome: Outcome,
    /// Whether the transcript states the access, or it was inferred from a shell command.
    pub evidence: Evidence,
    /// The id of the session that made the call, or of the one that it is folded under.
    pub session_id: String,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: SessionKey,
    /// The id of the folded sub-agent that made the call, if one did.
    pub via: Option<String>,
    /// The key of the sub-agent that `via` names.
    pub via_key: Option<SessionKey>,
    /// The index of the call's turn, in the session that made the call.
    pub turn: usize,
    /// The ref of the tool call's event.
    pub r#ref: EventRef,
}

impl Query for AccessesQuery {
    type Answer = Page<FileAccess>;
    const MAX_SERVED: usize = 1_000;

    fn served() -> Self {
        Self::default().limit(100)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        Ok(move |view: &View<'_>| {
            let session = view.resolve(&self.session)?;
            let members = view.with_descendants(session).take(if self.children == Children::Fold {
                usize::MAX
            } else {
                1
            });
            let mut found = Vec::new();
            for source in members.flat_map(|member| view.sessions[member].sources()) {
                let (mut own, turn_offset) = (Vec::new(), view.turn_offset(source)?);
                view.accesses(source, |access| {
                    own.push((
                        access.ordinal(),
                        view.describe(access, Owner(session), source, turn_offset),
                    ))
                })?;
                own.sort_by_key(|&(ordinal, _)| ordinal);
                // Clocks can step back, and the order in a file is the true one.
                let mut latest = None;
                for (_, access) in own {
                    latest = latest.max(access.timestamp);
                    found.push((latest, access));
                }
            }
            found.sort_by_key(|&(time, _)| time);
            unify_spellings(found.iter_mut().flat_map(
                |(_, FileAccess { resolved_path, renamed_from, .. })| {
                    [resolved_path].into_iter().chain(renamed_from)
                },
            ));
            let wanted = found.into_iter().map(|(_, access)| access).filter(|access| {
                self.operation.is_none_or(|wanted| access.operation == wanted)
                    && (self.failed || access.outcome != Outcome::Failed)
            });
            let (results, next) = self.paging.cut_list('f', wanted)?;
            Ok(view.page(results, next))
        })
    }
}

impl View<'_> {
    pub(crate) fn describe(
        &self,
        access: AccessRef<'_>,
        owner: Owner,
        source: SourceIx,
        turn_offset: isize,
    ) -> FileAccess {
        let (op, via) = (Op(access.op()), self.via(owner, source));
        FileAccess {
            path: access.path().to_string(),
            resolved_path: access.resolved().to_string(),
            operation: op.action().operation(),
            action: op.action(),
            renamed_from: access.renamed_from().map(str::to_owned),
            tool_name: access.tool().to_string(),
            timestamp: timestamp(access.time()),
            outcome: op.outcome(),
            evidence: op.evidence(),
            session_id: self.id(owner).to_owned(),
            session_key: self.key(owner),
            via: via.as_ref().map(|key| key.id().to_owned()),
            via_key: via,
            turn: access.turn().saturating_add_signed(turn_offset),
            r#ref: self.event_ref(source, access.event()),
        }
    }
}
