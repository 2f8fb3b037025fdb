use std::{cmp::Reverse, path::PathBuf};

use foldhash::HashMap;
use macro_rules_attribute::macro_rules_derive;
use rayon::prelude::*;
use serde::Serialize;

use sidx_transcript::{Change, Position};
use xxhash_rust::xxh3::xxh3_64;

use super::reason::{Reason, Reasons};
use crate::{
    Action, Agent, DiffLine, Error, EventRef, Evidence, FileAccess, Filter, Hunk, Index, Operation,
    Outcome, Page, Paging, Result, SessionKey, Timestamp, diff,
    file::{Closeness, Target, Touch, Touches},
    filter::{RowKey, Rows},
    outgoing::outgoing,
    page::builder_methods,
    view::View,
};

/// Asks for every edit of one file, newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogQuery {
    /// The file, in any worktree of its repository. If there is no such file and no session
    /// touched one, any path that ends in this stands for it.
    pub file: String,
    /// The folder that `file` is taken from; by default, the working directory.
    pub folder: Option<PathBuf>,
    /// Also the names that the file had before recorded renames.
    pub follow: bool,
    /// Only edits that change how often this text occurs.
    pub pickaxe: Option<String>,
    /// Which sessions; and of their edits, only those inside its window.
    pub filter: Filter,
    /// All, by default.
    pub paging: Paging,
}

impl LogQuery {
    /// Asks about this file.
    pub fn new(file: impl Into<String>) -> Self {
        Self { file: file.into(), ..Self::default() }
    }
}

builder_methods!(LogQuery, filter);

/// One edit of a file, with the reason for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct LogEntry {
    /// The session that it shows under.
    pub session_id: String,
    /// Names the session in any later query, even if another has the same id.
    pub session_key: SessionKey,
    /// Who wrote that.
    pub agent: Agent,
    /// Its title.
    pub title: Option<String>,
    /// The folded child that made the edit, if one did.
    pub via: Option<String>,
    /// The key of the child that `via` names.
    pub via_key: Option<SessionKey>,
    /// The path as recorded.
    pub file_path: String,
    /// The path made absolute, where a working directory is known.
    pub resolved_path: String,
    /// What was done.
    pub action: Action,
    /// After a rename, the old path.
    pub renamed_from: Option<String>,
    /// How it is known.
    pub evidence: Evidence,
    /// Never [`Outcome::Failed`].
    pub outcome: Outcome,
    /// The tool.
    pub tool_name: String,
    /// Names the call.
    pub r#ref: EventRef,
    /// The turn of the call, in the session that made it.
    pub turn: usize,
    /// When the call was made.
    pub timestamp: Option<Timestamp>,
    /// The last substantial thing that the user said before it, or a child's task; at most 1,000
    /// characters of that.
    pub prompt: Option<String>,
    /// The agent's last sentence before it.
    pub note: Option<String>,
    /// The lines that it added, as far as the transcript tells.
    pub lines_added: usize,
    /// The lines that it removed, likewise.
    pub lines_removed: usize,
    /// The replacements. Most shell commands leave no record of theirs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hunks: Option<Vec<Hunk>>,
}

/// An edit, with its record read again.
pub(super) struct Loaded {
    touch: Touch,
    row: usize,
    pub(super) access: FileAccess,
    /// One for each time that the call wrote the file.
    pub(super) changes: Vec<Change>,
}

/// Newest first. In one session the order of the file decides between equal times.
type Key<'a> = (RowKey<'a>, Reverse<u32>, std::borrow::Cow<'a, str>, u64);

impl Index {
    /// Lists the edits of a file that did not fail, by any session or agent. Only the records of
    /// those edits are read from the transcripts.
    pub fn log(&self, query: &LogQuery) -> Result<Page<LogEntry>> {
        let target = Target::new(&query.file, query.folder.as_deref())?;
        if query.pickaxe.as_deref() == Some("") {
            return Err(Error::invalid("the text to look for is empty"));
        }
        self.answer(|view| {
            let (view, rows) = &view.select(&query.filter)?;
            let mut writes = Writes::find(view, &target, query.follow, rows)?;
            let Filter { since, until, .. } = query.filter;
            writes.list.retain(|(_, (touch, _))| {
                touch.time >= since.map(Timestamp::millis)
                    && until.is_none_or(|until| touch.time <= Some(until.millis()))
            });
            let (edits, next) = if let Some(needle) = &query.pickaxe {
                let (keys, all): (Vec<_>, Vec<_>) =
                    std::mem::take(&mut writes.list).into_iter().unzip();
                // Hits on a secret would spell it out.
                let count = |text: &str| {
                    view.guard()
                        .map_or(text.into(), |guard| guard.blank(text))
                        .matches(&**needle)
                        .count()
                };
                let changes = |edit: &Loaded| {
                    edit.changes
                        .iter()
                        .flat_map(|c| &c.hunks)
                        .any(|hunk| count(&hunk.old) != count(&hunk.new))
                };
                query.paging.cut(
                    'g',
                    keys.into_iter()
                        .zip(writes.load(view, &all)?)
                        .filter(|(_, edit)| changes(edit))
                        .collect(),
                )?
            } else {
                let (page, next) = query.paging.cut('g', std::mem::take(&mut writes.list))?;
                (writes.load(view, &page)?, next)
            };
            let entries = edits
                .into_par_iter()
                .map_init(Reasons::default, |reasons, edit| edit.describe(view, reasons));
            Ok(view.page(entries.collect::<Result<_>>()?, next))
        })
    }
}

/// The writes to one file, each with its row.
pub(super) struct Writes<'a> {
    pub(super) list: Vec<(Key<'a>, (Touch, usize))>,
    paths: Vec<String>,
}

impl<'a> Writes<'a> {
    pub(super) fn find(
        view: &View<'a>,
        target: &Target,
        follows: bool,
        rows: &Rows,
    ) -> Result<Self> {
        let Touches { list, paths } = target.touches(view, follows)?;
        let is_known = list.iter().any(|touch| touch.closeness == Closeness::Same)
            || std::path::Path::new(&target.file.absolute).exists();
        let wanted = if is_known { Closeness::Same } else { Closeness::Namesake };
        let mut writes: Vec<_> = list
            .into_iter()
            .filter(|touch| touch.closeness == wanted && touch.op.writes())
            .collect();
        // A call is one edit, though it wrote the file twice or under both its names. The new
        // name was found first.
        writes.sort_by_key(|touch| (touch.source, touch.ordinal));
        writes.dedup_by(|next, kept| {
            (next.source, next.ordinal) == (kept.source, kept.ordinal)
                && (is_known
                    || next.op.action() == Action::Rename
                    || paths[next.path] == paths[kept.path])
        });
        let keyed = |touch: Touch| {
            let row = rows.of_source(view, touch.source)?;
            let author = view.id(view.session_of(touch.source)).into();
            let key = (
                view.key_at(touch.time.unwrap_or(i64::MIN), row),
                Reverse(touch.ordinal),
                author,
                // A cursor holds this, and a path may have a secret in it.
                xxh3_64(paths[touch.path].as_bytes()),
            );
            Some((key, (touch, row)))
        };
        Ok(Self { list: writes.into_iter().filter_map(keyed).collect(), paths })
    }

    /// Reads the records of these writes, visiting each transcript once.
    pub(super) fn load(&self, view: &View<'_>, writes: &[(Touch, usize)]) -> Result<Vec<Loaded>> {
        let mut by_source: Vec<_> = writes.iter().enumerate().collect();
        by_source.sort_by_key(|(_, (touch, _))| touch.source);
        let loaded = by_source.par_chunk_by(|a, b| a.1.0.source == b.1.0.source).map(|group| {
            view.index.check_cancel()?;
            let source = group[0].1.0.source;
            let wanted: HashMap<_, _> = group
                .iter()
                .map(|&(at, &(touch, row))| {
                    ((touch.ordinal, &*self.paths[touch.path]), (at, touch, row))
                })
                .collect();
            let (mut found, turn_offset) = (HashMap::default(), view.turn_offset(source)?);
            view.accesses(source, |access| {
                if let Some(&(at, touch, row)) =
                    wanted.get(&(access.ordinal.into(), &access.resolved)).filter(|_| access.writes)
                {
                    let position =
                        Position { offset: access.offset.into(), nth: access.nth.into() };
                    let access = view.describe(access, row, source, turn_offset);
                    found
                        .entry(at)
                        .or_insert((position, Loaded { touch, row, access, changes: Vec::new() }));
                }
            })?;
            let positions: Vec<_> = found.values().map(|&(position, _)| position).collect();
            let (path, agent) =
                (view.source_path(source), view.sessions[view.session_of(source)].agent);
            let events = match sidx_transcript::events_at(&path, agent, &positions) {
                Err(error) if sidx_projector::is_absence(&error) => Default::default(),
                other => other.map_err(Error::io(&path))?,
            };
            for (position, edit) in found.values_mut() {
                let effects = events.get(position).into_iter().flat_map(|event| event.effects());
                let own = effects.filter(|effect| {
                    [&edit.access.path, &edit.access.resolved_path]
                        .iter()
                        .any(|path| **path == effect.path)
                        && effect.action.operation() == Operation::Write
                });
                edit.changes = own.map(|effect| effect.change).collect();
            }
            Ok(found.into_iter().map(|(at, (_, edit))| (at, edit)).collect::<Vec<_>>())
        });
        let mut loaded: Vec<_> =
            loaded.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        loaded.sort_unstable_by_key(|&(at, _)| at);
        Ok(loaded.into_iter().map(|(_, edit)| edit).collect())
    }
}

impl Loaded {
    pub(super) fn reason<'a>(&self, view: &View<'a>, reasons: &mut Reasons<'a>) -> Result<Reason> {
        reasons.before(view, self.touch.source, self.touch.ordinal)
    }

    pub(super) fn agent(&self, view: &View<'_>) -> Agent {
        view.sessions[self.row].agent
    }

    fn describe<'a>(self, view: &View<'a>, reasons: &mut Reasons<'a>) -> Result<LogEntry> {
        let (reason, agent) = (self.reason(view, reasons)?, self.agent(view));
        let hunks: Vec<_> = self.changes.into_iter().flat_map(|change| change.hunks).collect();
        let lines: Vec<_> = hunks.iter().flat_map(diff).collect();
        let access = self.access;
        Ok(LogEntry {
            session_id: access.session_id,
            session_key: access.session_key,
            agent,
            title: view.title(self.row),
            via: access.via,
            via_key: access.via_key,
            file_path: access.path,
            resolved_path: access.resolved_path,
            action: access.action,
            renamed_from: access.renamed_from,
            evidence: access.evidence,
            outcome: access.outcome,
            tool_name: access.tool_name,
            r#ref: access.r#ref,
            turn: access.turn,
            timestamp: access.timestamp,
            prompt: reason.prompt,
            note: reason.note,
            lines_added: lines.iter().filter(|line| matches!(line, DiffLine::Added(_))).count(),
            lines_removed: lines.iter().filter(|line| matches!(line, DiffLine::Removed(_))).count(),
            hunks: Some(hunks.clone()),
        })
    }
}
