use std::{
    cell::LazyCell,
    io::Read,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use foldhash::{HashMap, HashSet};
use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::{maskable, textless};
use sidx_transcript::{Agent, EventRef, SessionKey, Timestamp, file};

use super::{
    attribution::{Attribution, Origin, Rewound, is_bare},
    contribution::{Contribution, Trace},
    makers::Makers,
    reason::Reasons,
    rewind::key,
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
    git::{SHALLOW, blame::Blame, commit::Commit},
    queries::query::Query,
};

const MAX_FILE_BYTES: u64 = 16 << 20;

request! {
    /// Tells which session wrote each line that a file has now, and why.
    #[derive(Default)]
    pub struct BlameQuery {
        /// The path of the file, which may have at most 16 MiB. `FILE:120` is that line alone.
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

/// Consecutive lines that one edit wrote, or that are of one commit. If no session is known, only
/// `start_line`, `end_line`, `lines` and the commit are set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct BlameRun {
    /// The number of the run's first line, counted from 1.
    pub start_line: usize,
    /// The number of the run's last line.
    pub end_line: usize,
    /// The text of the lines. The service leaves it out unless an edit has all of it.
    pub lines: Vec<String>,
    /// The hash of the commit that last changed the lines, if they are committed.
    pub commit: Option<String>,
    /// That commit's subject.
    pub subject: Option<String>,
    /// How the session is known.
    pub evidence: Option<LineEvidence>,
    /// The id of the session that wrote the lines, or of the one that it is folded under.
    pub session_id: Option<String>,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: Option<SessionKey>,
    /// The agent that wrote the session.
    pub agent: Option<Agent>,
    /// The id of the folded sub-agent that made the edit, if one did.
    pub via: Option<String>,
    /// The key of the sub-agent that `via` names.
    pub via_key: Option<SessionKey>,
    /// The name of the tool that made the edit.
    pub tool_name: Option<String>,
    /// The ref of the edit's call; or else of the call that made the commit, or of an edit in that.
    pub r#ref: Option<EventRef>,
    /// When that call was made.
    pub timestamp: Option<Timestamp>,
    /// The prompt behind the edit, as in [`LogEntry::prompt`](crate::LogEntry::prompt).
    pub prompt: Option<String>,
    /// The agent's last sentence before the edit, as in [`LogEntry::note`](crate::LogEntry::note).
    pub note: Option<String>,
    /// Whichever says most of `prompt`, `subject` and `note`. It is the prompt, unless the work began
    /// with one such as "ok, go on".
    pub reason: Option<String>,
}

/// How a line is traced to a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum LineEvidence {
    /// One of the session's edits wrote it.
    Edit,
    /// No edit explains it, and the session made or wrote its commit.
    Commit,
}

textless!(LineEvidence);

impl Query for BlameQuery {
    type Answer = Page<BlameRun>;

    fn served() -> Self {
        Self::default().limit(50)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let target = NamedFile::new(&self.file, self.folder.as_deref())?;
        let blaming = target.in_git().map(|(git, path)| git.blame(path));
        let blamed = LazyCell::new(|| blaming.map(|blaming| blaming.finish()));
        Ok(move |view: &View<'_>| {
            let (view, owners) = &view.select(&self.filter)?;
            let (locator, no_blame) = (target.repository.locator(view), Blame::default());
            let writes = |touches| Writes::among(view, &target, touches, owners);
            // An untrusted caller may read what the transcripts hold, and not any file on the disk.
            let (own_writes, is_guarded) =
                (writes(target.touches(&locator, Some(&[]))?), view.guard().is_some());
            let is_committed = || matches!(&*blamed, Some(Ok(blame)) if !blame.commits.is_empty());
            let is_unknown = is_guarded && own_writes.list.is_empty();
            if is_unknown && !is_committed() {
                return Ok(view.page(Vec::new(), None));
            }
            let lines = self.lines.clone().or(target.line.map(|line| line..=line));
            let (text, wanted) = match read(Path::new(&target.file.absolute), lines) {
                Err(_) if is_unknown => return Ok(view.page(Vec::new(), None)),
                read => read?,
            };
            // Git is still at work, and few files turn out to have been renamed.
            let mut rewound = Rewound::new(view, &text, own_writes)?;
            let blame = blamed
                .as_ref()
                .and_then(|blame| view.unless_gap(blame.as_ref()))
                .unwrap_or(&no_blame);
            if blame.is_cut_off {
                view.note_git_gap(SHALLOW);
            }
            // A commit that only renames has no line, so the blame does not say when that was.
            let mut names = blame.former_names.clone();
            if !names.is_empty() {
                let logged = target.former_names(view);
                names.retain(|(name, _)| logged.iter().all(|(other, _)| other != name));
                names.extend(logged);
            }
            let former = target.under_names(&names);
            let renamed =
                (!former.is_empty()).then(|| target.repository.locator(view).knowing(&former));
            if let Some(locator) = &renamed {
                rewound =
                    Rewound::new(view, &text, writes(target.touches(locator, Some(&names))?))?;
            }
            let locator = renamed.as_ref().unwrap_or(&locator);
            let Attribution { origins, sessions } =
                Attribution::new(&text, &wanted, &rewound, blame, &Makers::new(locator, owners))?;
            let edits = rewound.edits;
            if is_unknown && edits.is_empty() && sessions.is_empty() {
                return Ok(view.page(Vec::new(), None));
            }

            let shown = view.shown(&text);
            let lines = (1..)
                .zip(shown.lines().zip(origins))
                .map(|(number, (text, origin))| LineNow { number, text, origin });
            let lines: Vec<_> = lines.filter(|line| wanted.contains(&line.number)).collect();
            let (runs, next) =
                self.paging.cut_list('a', lines.chunk_by(|a, b| a.origin == b.origin))?;
            let (mut reasons, mut recorded) = (Reasons::default(), HashMap::default());
            let describe = |lines: &[LineNow<'_>]| {
                let Origin { edit, commit } = lines[0].origin;
                // An edit may have only a part of a line, whose rest is then from the disk.
                let is_recorded = |nth: usize| {
                    let whole = recorded.entry(nth).or_insert_with(|| lines_of(view, &edits[nth]));
                    lines.iter().all(|line| is_bare(line.text) || whole.contains(&key(line.text)))
                };
                let has_text = !is_guarded || edit.is_some_and(is_recorded);
                let edit = edit.map(|nth| &edits[nth]);
                let session = edit
                    .map(|edit| edit.contribution(Trace::Lines))
                    .or_else(|| sessions.get(&commit?).cloned());
                let commit = commit
                    .map(|nth| &blame.commits[nth])
                    .filter(|_| !is_guarded || session.is_some());
                let run = BlameRun {
                    start_line: lines[0].number,
                    end_line: lines[lines.len() - 1].number,
                    lines: lines
                        .iter()
                        .filter(|_| has_text)
                        .map(|line| line.text.to_owned())
                        .collect(),
                    commit: commit.map(|commit| commit.hash.clone()),
                    subject: commit.map(Commit::subject),
                    ..BlameRun::default()
                };
                match session {
                    Some(session) => run.written_by(view, &session, edit, &mut reasons),
                    None => Ok(run),
                }
            };
            Ok(view.page(runs.into_iter().map(describe).collect::<Result<_>>()?, next))
        })
    }
}

/// A line of the file as it is now.
struct LineNow<'a> {
    number: usize,
    text: &'a str,
    origin: Origin,
}

/// The keys of the lines that an edit wrote, as they are shown.
fn lines_of(view: &View<'_>, edit: &Loaded) -> HashSet<String> {
    let mut keys = HashSet::default();
    for hunk in edit.changes.iter().flat_map(|change| &change.hunks) {
        keys.extend(view.shown(&hunk.new).lines().map(key));
    }
    keys
}

/// The file's text, and the numbers of the lines that are wanted.
fn read(
    path: &Path,
    lines: Option<RangeInclusive<usize>>,
) -> Result<(String, RangeInclusive<usize>)> {
    let mut bytes = Vec::new();
    file::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(Error::io(path))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::invalid(format!("{} is larger than 16 MiB", path.display())));
    }
    let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').to_owned();
    let n_lines = text.lines().count();
    let wanted = lines.clone().unwrap_or(1..=usize::MAX);
    if lines.is_some() && (wanted.is_empty() || !(1..=n_lines).contains(wanted.start())) {
        return Err(Error::invalid(format!(
            "no such lines: {} has lines 1 to {n_lines}",
            path.display()
        )));
    }
    Ok((text, wanted))
}

impl BlameRun {
    fn written_by<'a>(
        self,
        view: &View<'a>,
        session: &Contribution,
        edit: Option<&Loaded>,
        reasons: &mut Reasons<'a>,
    ) -> Result<Self> {
        let &Contribution { owner, source, ordinal, event, time, .. } = session;
        let (why, via) = (reasons.before(view, source, ordinal)?, view.via(owner, source));
        // "Review feedback" says no more than "ok, go on" does.
        let is_telling = |subject: &&String| subject.split(' ').nth(2).is_some();
        let prompt = why.prompt.as_ref().filter(|_| why.is_prompted && edit.is_some());
        let choices = [
            prompt,
            self.subject.as_ref().filter(is_telling),
            why.note.as_ref(),
            self.subject.as_ref(),
            why.prompt.as_ref(),
        ];
        let reason = choices.into_iter().flatten().next().cloned();
        Ok(Self {
            evidence: Some(if edit.is_some() { LineEvidence::Edit } else { LineEvidence::Commit }),
            session_id: Some(view.id(owner).to_owned()),
            session_key: Some(view.key(owner)),
            agent: Some(view.agent(owner)),
            via: via.as_ref().map(|key| key.id().to_owned()),
            via_key: via,
            tool_name: edit.map(|edit| edit.access.tool_name.clone()),
            r#ref: Some(event),
            timestamp: time,
            reason,
            prompt: why.prompt,
            note: why.note,
            ..self
        })
    }
}
