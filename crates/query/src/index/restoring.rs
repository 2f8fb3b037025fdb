//! Which files a session needs to resume, and where its agent looks for them.

use std::path::{Path, PathBuf};

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::{
    Placement, SessionKey, SideFile,
    container::{Container, Member},
    file, titles,
};

use super::{
    archiving::{archived_owners, needs_archive},
    handle::{Freshness, Index},
};
use crate::{
    archive::{
        put_back::{Divergence, Placed, put_back},
        titles::TitleRestorer,
    },
    corpus::{
        filter::Filter,
        ix::{SessionIx, SourceIx},
        problem::Problem,
        view::{View, timestamp},
    },
    error::Result,
};

/// What restoring a session did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Restored {
    /// The agent's own id for the session.
    pub session_id: String,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: SessionKey,
    /// The paths of the files that were restored.
    #[serde(serialize_with = "crate::local::all_lossy")]
    pub restored: Vec<PathBuf>,
    /// The paths of the files that were there already, and were left as they are.
    #[serde(serialize_with = "crate::local::all_lossy")]
    pub present: Vec<PathBuf>,
    /// The paths of other versions, which were written beside the file that the agent reads. To
    /// resume one, give it that file's name.
    #[serde(serialize_with = "crate::local::all_lossy")]
    pub beside: Vec<PathBuf>,
    /// The files that are missing or damaged, and may keep the session from resuming.
    pub problems: Vec<Problem>,
}

/// An archived file, and the path that it is restored to.
struct Move {
    from: PathBuf,
    to: PathBuf,
    divergence: Divergence,
    /// The id of the session that needs it.
    session_id: String,
}

struct Plan {
    key: SessionKey,
    /// Of one session's versions the newest comes first, and so gets the place that the agent
    /// reads.
    moves: Vec<Move>,
    problems: Vec<Problem>,
}

impl Index {
    /// Puts an archived session where its agent can resume it, with its sub-agents and the threads
    /// that it builds on. One from another machine goes into this machine's folder for the agent.
    ///
    /// A file that is there is replaced only if it is just the start of the archived one.
    pub fn restore(&self, session: impl AsRef<str>) -> Result<Restored> {
        let current = self.with_freshness(Freshness::Current);
        let plan = current.query(|view| Ok(Plan::new(view, view.resolve(session.as_ref())?)))?;
        self.report_of(|| Ok(plan.carry_out(&mut TitleRestorer::default())))
    }

    /// Restores each session that passes `filter`, and of which the archive has the only copy.
    pub fn restore_all(&self, filter: &Filter) -> Result<Vec<Restored>> {
        let plans = self.with_freshness(Freshness::Current).query(|view| {
            let (_, found) = archived_owners(view, filter)?;
            let lacking = found
                .iter()
                .filter(|(_, members)| members.iter().any(|&member| needs_archive(view, member)));
            Ok(lacking.map(|(&owner, _)| Plan::new(view, owner.0)).collect::<Vec<_>>())
        })?;
        self.report_of(|| {
            let restorer = &mut TitleRestorer::default();
            plans
                .into_iter()
                .map(|plan| self.check_cancel().map(|()| plan.carry_out(restorer)))
                .collect()
        })
    }
}

impl Plan {
    fn new(view: &View<'_>, session: SessionIx) -> Self {
        let mut plan = Self { key: view.key(session), moves: Vec::new(), problems: Vec::new() };
        let (mut sessions, mut next): (Vec<_>, _) = (view.with_descendants(session).collect(), 0);
        while let Some(&session) = sessions.get(next) {
            next += 1;
            for source in view.sessions[session].sources().rev() {
                plan.add(view, source);
                let Some(base) = view.source_summary(source).base() else { continue };
                let is_kin =
                    |&other: &SessionIx| view.sessions[other].agent == view.sessions[session].agent;
                match view.sessions.with_id(view.reader.catalog, base).find(is_kin) {
                    Some(base) if sessions.contains(&base) => {}
                    Some(base) => sessions.push(base),
                    None => plan.report(
                        &view.source_path(source),
                        format!("it builds on session {base}, which is gone"),
                    ),
                }
            }
        }
        plan
    }

    fn report(&mut self, path: &Path, reason: impl ToString) {
        self.problems.push(Problem {
            path: path.to_owned(),
            line: None,
            reason: reason.to_string(),
        });
    }

    fn add(&mut self, view: &View<'_>, source: SourceIx) {
        let (from, session) = (view.source_path(source), view.session_of(source));
        let original = view.scope.original_of(&from).unwrap_or_else(|| from.clone());
        let agent = view.sessions[session].agent;
        let is_at_home = view.scope.is_at_home(agent, &original);
        if Container::above(&original).is_some() && !(is_at_home && Member::at(&from).is_some()) {
            let reason = "its agent keeps sessions in a database, which sidx never writes to; \
                `sidx show` still reads it";
            return self.report(&from, reason);
        }
        let to = if is_at_home {
            Some(original.clone())
        } else {
            let cwd = view.cwd(view.sessions[session].top).unwrap_or_default();
            let placement = Placement {
                key: view.sessions.key(view.reader.catalog, session),
                original: &view.scope.uncompressed(&from).unwrap_or(original.clone()),
                cwd: &view.scope.localize(cwd),
                started_at: timestamp(view.sessions[session].period.map(|[start, _]| start)),
            };
            view.scope.place(&placement)
        };
        let Some(to) = to else {
            return self.report(&from, "there is no place for it in its agent's folder");
        };
        let side = |relative: &str, has_events| {
            let divergence = if has_events { Divergence::WriteBeside } else { Divergence::Leave };
            let from = SideFile::find(&from, relative)?;
            let place = SideFile::locate(&to, relative.strip_suffix(".zst").unwrap_or(relative));
            // Another machine's list of titles lies at another depth, and has other sessions too.
            (to == original || !titles::is_list(&from)).then_some(Move {
                from,
                to: place,
                divergence,
                session_id: view.id(session).to_owned(),
            })
        };
        let is_in_place = from == to && file::is_compressed(&from);
        let sides = view.source_summary(source).sides().filter(|_| !is_in_place);
        let sides = sides.filter_map(|known| side(known.relative(), known.restarts()));
        self.moves.extend(sides);
        self.moves.push(Move {
            from,
            to,
            divergence: Divergence::WriteBeside,
            session_id: view.id(session).to_owned(),
        });
    }

    fn carry_out(self, restorer: &mut TitleRestorer) -> Restored {
        let Self { key, moves, problems } = self;
        let (restored, present, beside) = Default::default();
        let mut outcome = Restored {
            session_id: key.id().to_owned(),
            session_key: key,
            restored,
            present,
            beside,
            problems,
        };
        moves.into_iter().for_each(|file| outcome.put(file, restorer));
        outcome.present.retain(|path| !outcome.restored.contains(path));
        outcome.present.sort();
        outcome.present.dedup();
        outcome
    }
}

impl Restored {
    fn put(
        &mut self,
        Move { from, to, divergence, session_id }: Move,
        restorer: &mut TitleRestorer,
    ) {
        let outcome = if from == to {
            Ok((Placed::Present, None))
        } else if titles::is_list(&from) && to.exists() {
            restorer
                .put_back(&from, &to, &session_id)
                .map(|is_added| (if is_added { Placed::Written } else { Placed::Present }, None))
        } else {
            put_back(&from, &to, divergence)
        };
        let (placed, fault) = match outcome {
            Ok(outcome) => outcome,
            Err(error) => {
                self.problems.push(Problem { path: to, line: None, reason: error.to_string() });
                return;
            }
        };
        let describe =
            |error| format!("the copy is damaged, and only its start was restored: {error}");
        self.problems.extend(fault.map(|error| Problem {
            path: from,
            line: None,
            reason: describe(error),
        }));
        let (list, path) = match &placed {
            Placed::Written => (&mut self.restored, &to),
            Placed::Present => (&mut self.present, &to),
            Placed::Beside(path) => (&mut self.beside, path),
        };
        list.push(path.clone());
    }
}
