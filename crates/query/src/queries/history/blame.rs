use std::{
    io::Read,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::{Agent, EventRef, Evidence, Outcome, SessionKey, Timestamp, file};

use super::{
    reason::{Reason, Reasons},
    rewind::Rewind,
    writes::{Loaded, Writes},
};
use crate::{
    corpus::{
        filter::Filter,
        page::{Page, Paging},
        touches::NamedFile,
        view::View,
    },
    error::{Error, Result},
    queries::query::Query,
};

const MAX_FILE_BYTES: u64 = 16 << 20;

request! {
    /// Tells which edit wrote each line that a file has now, and the prompt behind that edit.
    #[derive(Default)]
    pub struct BlameQuery {
        /// The path of the file, which may have at most 16 MiB.
        #[serde(rename = "path")]
        #[setters(into)]
        pub file: String,
        /// The folder that a relative path is taken from; by default, the working directory.
        #[setters(into)]
        pub folder: Option<PathBuf>,
        /// Only these lines, counted from 1.
        pub lines: Option<RangeInclusive<usize>>,
        /// Only edits by the sessions that pass this filter.
        #[serde(flatten)]
        pub filter: Filter,
        /// Which page of results to give. All results, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

made_from!(BlameQuery.file);
paged!(BlameQuery);

/// Consecutive lines that one edit wrote. If the edit is not known, only `start_line`, `end_line`
/// and `lines` are set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct BlameRun {
    /// The number of the run's first line, counted from 1.
    pub start_line: usize,
    /// The number of the run's last line.
    pub end_line: usize,
    /// The text of the lines. The service leaves it out where the edit is not known.
    pub lines: Vec<String>,
    /// The id of the session that made the edit, or of the one that it is folded under.
    pub session_id: Option<String>,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: Option<SessionKey>,
    /// The agent that wrote the session.
    pub agent: Option<Agent>,
    /// The id of the folded sub-agent that made the edit, if one did.
    pub via: Option<String>,
    /// The key of the sub-agent that `via` names.
    pub via_key: Option<SessionKey>,
    /// The name of the tool that was called.
    pub tool_name: Option<String>,
    /// The ref of the tool call's event.
    pub r#ref: Option<EventRef>,
    /// When the edit was made.
    pub timestamp: Option<Timestamp>,
    /// The prompt behind the edit, as in [`LogEntry::prompt`](crate::LogEntry::prompt).
    pub prompt: Option<String>,
    /// The agent's last sentence before the edit, as in [`LogEntry::note`](crate::LogEntry::note).
    pub note: Option<String>,
}

/// A line of the file as it is now.
struct LineNow<'a> {
    number: usize,
    text: &'a str,
    /// The index, among the edits, of the one that wrote the line.
    edit: Option<usize>,
}

impl Query for BlameQuery {
    type Answer = Page<BlameRun>;

    fn served() -> Self {
        Self::default().limit(50)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let target = NamedFile::new(&self.file, self.folder.as_deref())?;
        Ok(move |view: &View<'_>| {
            let (view, owners) = &view.select(&self.filter)?;
            let mut writes = Writes::find(view, &target, true, owners)?;
            // An untrusted caller may read what the transcripts hold, and not any file on the disk.
            let is_guarded = view.guard().is_some();
            if is_guarded && writes.list.is_empty() {
                return Ok(view.page(Vec::new(), None));
            }
            let (text, wanted) = self.read(Path::new(&target.file.absolute))?;
            let (newest_first, _) = Paging::default().cut('g', std::mem::take(&mut writes.list))?;
            let mut edits = writes.load(view, &newest_first)?;
            edits.retain(|edit| {
                edit.access.evidence == Evidence::Tool || edit.access.outcome == Outcome::Ok
            });
            let mut rewind = Rewind::new(&text);
            for (number, edit) in edits.iter().enumerate() {
                view.check_cancel()?;
                edit.changes.iter().rev().for_each(|change| rewind.undo(number, change));
            }
            let shown = view.shown(&text);
            let lines = (1..)
                .zip(shown.lines().zip(rewind.finish()))
                .map(|(number, (text, edit))| LineNow { number, text, edit });
            let lines: Vec<_> = lines.filter(|line| wanted.contains(&line.number)).collect();
            let (runs, next) =
                self.paging.cut_list('a', lines.chunk_by(|a, b| a.edit == b.edit))?;
            let mut reasons = Reasons::default();
            let describe = |lines: &[LineNow<'_>]| {
                let run = BlameRun {
                    start_line: lines[0].number,
                    end_line: lines[lines.len() - 1].number,
                    lines: lines.iter().map(|line| line.text.to_owned()).collect(),
                    ..BlameRun::default()
                };
                Ok(match lines[0].edit.map(|number| &edits[number]) {
                    Some(edit) => run.written_by(
                        edit,
                        view.agent(edit.write.owner),
                        edit.reason(view, &mut reasons)?,
                    ),
                    None if is_guarded => BlameRun { lines: Vec::new(), ..run },
                    None => run,
                })
            };
            Ok(view.page(runs.into_iter().map(describe).collect::<Result<_>>()?, next))
        })
    }
}

impl BlameQuery {
    /// The file's text, and the numbers of the lines that are wanted.
    fn read(&self, path: &Path) -> Result<(String, RangeInclusive<usize>)> {
        let mut bytes = Vec::new();
        file::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(Error::io(path))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(Error::invalid(format!("{} is larger than 16 MiB", path.display())));
        }
        let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').to_owned();
        let n_lines = text.lines().count();
        let wanted = self.lines.clone().unwrap_or(1..=usize::MAX);
        if self.lines.is_some() && (wanted.is_empty() || !(1..=n_lines).contains(wanted.start())) {
            return Err(Error::invalid(format!(
                "no such lines: {} has lines 1 to {n_lines}",
                path.display()
            )));
        }
        Ok((text, wanted))
    }
}

impl BlameRun {
    fn written_by(self, Loaded { access, .. }: &Loaded, agent: Agent, reason: Reason) -> Self {
        Self {
            session_id: Some(access.session_id.clone()),
            session_key: Some(access.session_key.clone()),
            agent: Some(agent),
            via: access.via.clone(),
            via_key: access.via_key.clone(),
            tool_name: Some(access.tool_name.clone()),
            r#ref: Some(access.r#ref),
            timestamp: access.timestamp,
            prompt: reason.prompt,
            note: reason.note,
            ..self
        }
    }
}
