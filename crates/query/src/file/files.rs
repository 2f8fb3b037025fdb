use macro_rules_attribute::macro_rules_derive;
use serde::Serialize;
use sidx_projector::Op;
use sidx_store::ArchivedAccess;

use crate::{
    Action, Children, EventRef, Evidence, Index, Operation, Outcome, Page, Paging, Result,
    SessionKey, Timestamp,
    outgoing::outgoing,
    page::builder_methods,
    view::{View, timestamp},
};

/// Asks which files a session touched. A session's id converts into one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FilesQuery {
    /// The session's id, or a unique prefix.
    pub session: String,
    /// Only accesses of this kind.
    pub operation: Option<Operation>,
    /// Also calls that failed or were denied.
    pub failed: bool,
    /// Unless they are folded, sub-agents' accesses are left out.
    pub children: Children,
    /// All, by default.
    pub paging: Paging,
}

impl<S: AsRef<str>> From<S> for FilesQuery {
    fn from(session: S) -> Self {
        Self { session: session.as_ref().to_owned(), ..Self::default() }
    }
}

builder_methods!(FilesQuery);

/// One read or write of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct FileAccess {
    /// The path as recorded.
    pub path: String,
    /// The path made absolute, where a working directory is known.
    pub resolved_path: String,
    /// Whether the file was read or written.
    pub operation: Operation,
    /// What exactly was done.
    pub action: Action,
    /// On the new name of a rename, the old one.
    pub renamed_from: Option<String>,
    /// The tool.
    pub tool_name: String,
    /// When it was called.
    pub timestamp: Option<Timestamp>,
    /// Whether it took effect.
    pub outcome: Outcome,
    /// How it is known.
    pub evidence: Evidence,
    /// The session that it shows under.
    pub session_id: String,
    /// Names the session in any later query, even if another has the same id.
    pub session_key: SessionKey,
    /// The folded child that made the call, if one did.
    pub via: Option<String>,
    /// The key of the child that `via` names.
    pub via_key: Option<SessionKey>,
    /// The turn of the call, in the session that made it.
    pub turn: usize,
    /// Names the call.
    pub r#ref: EventRef,
}

impl Index {
    /// Lists a session's accesses, in order. What it copied from another session is left out.
    pub fn files(&self, query: impl Into<FilesQuery>) -> Result<Page<FileAccess>> {
        let query = query.into();
        self.answer(|view| {
            let session = view.resolve(&query.session)?;
            let members = view
                .with_descendants(session)
                .take(if query.children == Children::Fold { usize::MAX } else { 1 });
            let mut found = Vec::new();
            for source in members.flat_map(|member| view.sessions[member].sources.clone()) {
                let (mut own, turn_offset) = (Vec::new(), view.turn_offset(source)?);
                view.accesses(source, |access| {
                    own.push((access.ordinal, view.describe(access, session, source, turn_offset)))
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
            let wanted = found.into_iter().map(|(_, access)| access).filter(|access| {
                query.operation.is_none_or(|wanted| access.operation == wanted)
                    && (query.failed || access.outcome != Outcome::Failed)
            });
            let (results, next) = query.paging.cut_list('f', wanted)?;
            Ok(view.page(results, next))
        })
    }
}

impl View<'_> {
    pub(crate) fn describe(
        &self,
        access: &ArchivedAccess,
        row: usize,
        source: usize,
        turn_offset: isize,
    ) -> FileAccess {
        let (op, via) = (Op(access.op), self.via(row, source));
        FileAccess {
            path: access.path.to_string(),
            resolved_path: access.resolved.to_string(),
            operation: op.action().operation(),
            action: op.action(),
            renamed_from: access.renamed_from.as_deref().map(str::to_owned),
            tool_name: access.tool.to_string(),
            timestamp: timestamp(access.time.as_ref().map(|time| time.to_native())),
            outcome: op.outcome(),
            evidence: op.evidence(),
            session_id: self.id(row).to_owned(),
            session_key: self.key(row),
            via: via.as_ref().map(|key| key.id().to_owned()),
            via_key: via,
            turn: (access.turn.to_native() as usize).saturating_add_signed(turn_offset),
            r#ref: self.event_ref(source, access.event.into()),
        }
    }
}
