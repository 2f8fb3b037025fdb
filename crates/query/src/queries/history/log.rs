use std::path::PathBuf;

use macro_rules_attribute::macro_rules_derive;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use sidx_secrets::maskable;
use sidx_transcript::{
    Action, Agent, DiffLine, EventRef, Evidence, Hunk, Outcome, SessionKey, Timestamp,
};

use super::{
    landing,
    reason::Reasons,
    recovery::{
        gap::Gap,
        unified::{self, Patches},
    },
    writes::{self, Loaded, Write, Writes},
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

request! {
    /// Lists the edits of a file by any session, newest first, each with the prompt behind it.
    pub struct LogQuery {
        /// The path of the file, in any worktree or clone of its repository. If there is no such file and no
        /// session touched one, any path that ends in this stands for it.
        #[serde(rename = "path")]
        #[setters(into)]
        pub file: String,
        /// The folder that a relative path is taken from; by default, the working directory.
        #[setters(into)]
        pub folder: Option<PathBuf>,
        /// Also list edits under the names that the file had before it was renamed.
        pub follow: bool,
        /// Only edits that change how often this text occurs.
        #[serde(rename = "contains")]
        #[setters(into)]
        pub pickaxe: Option<String>,
        /// Include each edit's old and new text.
        pub patch: bool,
        /// Include each edit as a patch that `git apply` takes.
        pub unified: bool,
        /// Which sessions to look at; and of their edits, only those between `since` and `until`.
        #[serde(flatten)]
        pub filter: Filter,
        /// Which page of results to give. All results, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

made_from!(LogQuery.file);
paged!(LogQuery);

impl Default for LogQuery {
    fn default() -> Self {
        let (file, filter, paging) = Default::default();
        Self {
            file,
            folder: None,
            follow: false,
            pickaxe: None,
            patch: true,
            unified: false,
            filter,
            paging,
        }
    }
}

/// One edit of a file, with the reason for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct LogEntry {
    /// The id of the session that made the edit, or of the one that it is folded under.
    pub session_id: String,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: SessionKey,
    /// The agent that wrote the session.
    pub agent: Agent,
    /// The session's title.
    pub title: Option<String>,
    /// The id of the folded sub-agent that made the edit, if one did.
    pub via: Option<String>,
    /// The key of the sub-agent that `via` names.
    pub via_key: Option<SessionKey>,
    /// The file's path, as the transcript recorded it.
    pub file_path: String,
    /// The path made absolute, where a working directory is known.
    pub resolved_path: String,
    /// What was done to the file.
    pub action: Action,
    /// After a rename, the old path.
    pub renamed_from: Option<String>,
    /// Whether the transcript states the edit, or it was inferred from a shell command.
    pub evidence: Evidence,
    /// Whether the edit is known to have taken effect. Never [`Outcome::Failed`].
    pub outcome: Outcome,
    /// The name of the tool that was called.
    pub tool_name: String,
    /// The ref of the tool call's event.
    pub r#ref: EventRef,
    /// The index of the call's turn, in the session that made the call.
    pub turn: usize,
    /// When the call was made.
    pub timestamp: Option<Timestamp>,
    /// The last substantial prompt before the edit, or a sub-agent's task, cut to 1,000 characters.
    pub prompt: Option<String>,
    /// The agent's last sentence before the edit.
    pub note: Option<String>,
    /// The hash of the first commit of `HEAD` that has the edit, if any is known to.
    pub commit: Option<String>,
    /// The number of lines that the edit added, as far as the transcript tells.
    pub lines_added: usize,
    /// The number of lines that the edit removed, as far as the transcript tells.
    pub lines_removed: usize,
    /// The edit's old and new text, if the query's `patch` is set. Most shell commands leave no
    /// record of theirs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hunks: Option<Vec<Hunk>>,
    /// The edit as a patch of the whole file, if the query's `unified` is set and the file can be
    /// rebuilt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// A patch of whatever else had changed since the page's previous `diff`, so that all apply
    /// in a row. A query with a `pickaxe` has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<String>,
    /// Why the file may not have been as `diff` has it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Gap>,
    /// Whether masking changed `diff`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
}

impl Query for LogQuery {
    type Answer = Page<LogEntry>;

    fn served() -> Self {
        Self::default().patch(false).limit(20)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let target = NamedFile::new(&self.file, self.folder.as_deref())?;
        if self.pickaxe.as_deref() == Some("") {
            return Err(Error::invalid("the text to look for is empty"));
        }
        Ok(move |view: &View<'_>| {
            let (view, owners) = &view.select(&self.filter)?;
            let former_names = self.follow.then(|| target.former_names(view));
            let former = target.under_names(former_names.as_deref().unwrap_or_default());
            let locator = target.repository.locator(view).knowing(&former);
            let touches = target.touches(&locator, former_names.as_deref())?;
            let with_reads = self.unified.then(|| touches.clone());
            let mut writes = Writes::among(view, &target, touches, owners);
            let Filter { since, until, .. } = self.filter;
            writes.list.retain(|(_, Write { touch, .. })| {
                touch.time >= since.map(Timestamp::millis)
                    && until.is_none_or(|until| touch.time <= Some(until.millis()))
            });
            if self.unified {
                unified::keep_one_copy(&target, &locator, &mut writes)?;
            }
            let (edits, next) = if let Some(needle) = &self.pickaxe {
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
                self.paging.cut(
                    'g',
                    keys.into_iter()
                        .zip(writes::load(view, &writes.paths, &all)?)
                        .filter(|(_, edit)| changes(edit))
                        .collect(),
                )?
            } else {
                let (page, next) = self.paging.cut('g', std::mem::take(&mut writes.list))?;
                (writes::load(view, &writes.paths, &page)?, next)
            };
            let commits = match writes.is_known {
                true => landing::commits_of(&target, &former, &locator, owners, &edits)?,
                false => vec![None; edits.len()],
            };
            let written: Vec<_> = edits.iter().map(|edit| edit.write.touch).collect();
            let entries = edits
                .into_par_iter()
                .zip(commits)
                .map_init(Reasons::default, |reasons, (edit, commit)| {
                    edit.describe(view, reasons, commit, self.patch)
                });
            let mut entries: Vec<_> = entries.collect::<Result<_>>()?;
            if let Some(touches) = with_reads {
                let patches = unified::patches(&target, &locator, owners, touches, &written)?;
                for (entry, Patches { drift, edit, gaps, is_masked }) in
                    entries.iter_mut().zip(patches)
                {
                    (entry.diff, entry.drift) = (edit, drift.filter(|_| self.pickaxe.is_none()));
                    (entry.gaps, entry.masked) = (gaps, is_masked);
                }
            }
            Ok(view.page(entries, next))
        })
    }
}

impl Loaded {
    fn describe<'a>(
        self,
        view: &View<'a>,
        reasons: &mut Reasons<'a>,
        commit: Option<String>,
        patch: bool,
    ) -> Result<LogEntry> {
        let (reason, agent) = (self.reason(view, reasons)?, view.agent(self.write.owner));
        let hunks: Vec<_> = self.changes.into_iter().flat_map(|change| change.hunks).collect();
        let lines: Vec<_> = hunks.iter().flat_map(Hunk::diff).collect();
        let access = self.access;
        Ok(LogEntry {
            session_id: access.session_id,
            session_key: access.session_key,
            agent,
            title: view.title(self.write.owner),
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
            commit,
            lines_added: lines.iter().filter(|line| matches!(line, DiffLine::Added(_))).count(),
            lines_removed: lines.iter().filter(|line| matches!(line, DiffLine::Removed(_))).count(),
            hunks: patch.then(|| hunks.clone()),
            diff: None,
            drift: None,
            gaps: Vec::new(),
            masked: false,
        })
    }
}
