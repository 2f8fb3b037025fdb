use std::{io::Read, ops::RangeInclusive, path::PathBuf};

use macro_rules_attribute::macro_rules_derive;
use serde::Serialize;

use super::{log::Writes, reason::Reasons, rewind::Rewind};
use crate::{
    Agent, Error, EventRef, Evidence, Filter, Index, Outcome, Page, Paging, Result, SessionKey,
    Timestamp, file::Target, outgoing::outgoing, page::builder_methods,
};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// Asks which edit wrote each line that a file has now.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlameQuery {
    /// The file, of at most 16 MiB.
    pub file: String,
    /// The folder that `file` is taken from; by default, the working directory.
    pub folder: Option<PathBuf>,
    /// Only these lines, counted from 1.
    pub lines: Option<RangeInclusive<usize>>,
    /// Only edits by these sessions.
    pub filter: Filter,
    /// All, by default.
    pub paging: Paging,
}

impl BlameQuery {
    /// Asks about this whole file.
    pub fn new(file: impl Into<String>) -> Self {
        Self { file: file.into(), ..Self::default() }
    }
}

builder_methods!(BlameQuery, filter);

/// Consecutive lines that one edit wrote. If that is not known, only the first three fields are set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct BlameRun {
    /// The first line, counted from 1.
    pub start_line: usize,
    /// The last line.
    pub end_line: usize,
    /// Their text.
    pub lines: Vec<String>,
    /// The session that the edit shows under.
    pub session_id: Option<String>,
    /// Names the session in any later query, even if another has the same id.
    pub session_key: Option<SessionKey>,
    /// Who wrote that.
    pub agent: Option<Agent>,
    /// The folded child that made the edit, if one did.
    pub via: Option<String>,
    /// The key of the child that `via` names.
    pub via_key: Option<SessionKey>,
    /// The tool.
    pub tool_name: Option<String>,
    /// Names the call.
    pub r#ref: Option<EventRef>,
    /// When it was made.
    pub timestamp: Option<Timestamp>,
    /// As [`LogEntry::prompt`](crate::LogEntry::prompt).
    pub prompt: Option<String>,
    /// As [`LogEntry::note`](crate::LogEntry::note).
    pub note: Option<String>,
}

impl Index {
    /// Attributes a file's present lines, committed or not, following its recorded renames.
    pub fn blame(&self, query: &BlameQuery) -> Result<Page<BlameRun>> {
        let target = Target::new(&query.file, query.folder.as_deref())?;
        let path = PathBuf::from(&target.file.absolute);
        let mut bytes = Vec::new();
        sidx_transcript::open(&path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(Error::io(&path))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(Error::invalid(format!("{} is larger than 16 MiB", path.display())));
        }
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{FEFF}');
        let n_lines = text.lines().count();
        let wanted = query.lines.clone().unwrap_or(1..=usize::MAX);
        if query.lines.is_some() && (wanted.is_empty() || !(1..=n_lines).contains(wanted.start())) {
            return Err(Error::invalid(format!(
                "no such lines: {} has lines 1 to {n_lines}",
                path.display()
            )));
        }
        self.answer(|view| {
            let (view, rows) = &view.select(&query.filter)?;
            let mut writes = Writes::find(view, &target, true, rows)?;
            let (newest_first, _) = Paging::default().cut('g', std::mem::take(&mut writes.list))?;
            let mut edits = writes.load(view, &newest_first)?;
            edits.retain(|edit| {
                edit.access.evidence == Evidence::Tool || edit.access.outcome == Outcome::Ok
            });
            let mut rewind = Rewind::new(text);
            for (number, edit) in edits.iter().enumerate() {
                view.index.check_cancel()?;
                edit.changes.iter().rev().for_each(|change| rewind.undo(number, change));
            }
            let shown = view.shown(text);
            let lines: Vec<_> = (1..)
                .zip(shown.lines().zip(rewind.finish()))
                .filter(|(number, _)| wanted.contains(number))
                .collect();
            let (runs, next) = query.paging.cut_list('a', lines.chunk_by(|a, b| a.1.1 == b.1.1))?;
            let mut reasons = Reasons::default();
            let describe = |run: &[(usize, (&str, Option<usize>))]| {
                let lines = run.iter().map(|(_, (line, _))| (*line).to_owned()).collect();
                let unknown = BlameRun {
                    start_line: run[0].0,
                    end_line: run[run.len() - 1].0,
                    lines,
                    ..BlameRun::default()
                };
                let Some(edit) = run[0].1.1.map(|number| &edits[number]) else {
                    return Ok(unknown);
                };
                let reason = edit.reason(view, &mut reasons)?;
                Ok(BlameRun {
                    session_id: Some(edit.access.session_id.clone()),
                    agent: Some(edit.agent(view)),
                    via: edit.access.via.clone(),
                    via_key: edit.access.via_key.clone(),
                    session_key: Some(edit.access.session_key.clone()),
                    tool_name: Some(edit.access.tool_name.clone()),
                    r#ref: Some(edit.access.r#ref),
                    timestamp: edit.access.timestamp,
                    prompt: reason.prompt,
                    note: reason.note,
                    ..unknown
                })
            };
            Ok(view.page(runs.into_iter().map(describe).collect::<Result<_>>()?, next))
        })
    }
}
