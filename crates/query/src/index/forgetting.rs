//! Forgetting a session. It is looked for wherever sidx may have anything of it, so that it is
//! found although no query would show it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_projector::Scope;
use sidx_projector::key_of;
use sidx_secrets::maskable;
use sidx_store::RecordRef;
use sidx_transcript::{Agent, Body, KeyRef, SessionKey, container::Member, file, for_each_event};

use super::{
    handle::{Freshness, Index},
    update::Scrub,
};
use crate::{
    archive::{
        contents::Contents,
        denylist::DenyList,
        layout::Archive,
        lock::DataLock,
        purge::{ArchivedCopy, purge},
    },
    corpus::{
        name::{self, Fit},
        view::View,
    },
    error::Result,
};

/// A preview of what [`Index::forget`] would remove.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Doomed {
    /// The key of the session that would be forgotten.
    pub session_key: SessionKey,
    /// The session's title, or else its first prompt.
    pub title: Option<String>,
    /// The number of the session's sub-agents, which would be forgotten with it.
    pub children: usize,
    /// Whether some or all of the session exists nowhere but in the archive.
    pub only_copy: bool,
    /// Whether the session was named by its key or its whole id, rather than by a prefix.
    pub named_in_full: bool,
}

/// What forgetting a session did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Forgotten {
    /// The ids of the session, and then of its sub-agents.
    pub session_ids: Vec<String>,
    /// The keys of the session, and then of its sub-agents.
    pub session_keys: Vec<SessionKey>,
    /// The number of files deleted from the archive.
    pub copies_deleted: usize,
    /// The paths of the agent's own files, which are not deleted.
    #[serde(serialize_with = "crate::local::all_lossy")]
    pub transcripts_left: Vec<PathBuf>,
}

/// All that the index and the archive have of one session.
#[derive(Default)]
struct Traces {
    spawner: Option<String>,
    title: Option<String>,
    live: Vec<PathBuf>,
    copies: Vec<PathBuf>,
}

/// A session and then its descendants, and how the name that was given fits it.
struct Family {
    members: Vec<(SessionKey, Traces)>,
    fit: Fit,
}

impl Index {
    /// Says what [`Index::forget`] would remove, so that a host can ask first.
    pub fn preview_forget(&self, session: impl AsRef<str>) -> Result<Doomed> {
        self.report_of(|| {
            let Family { members, fit } = self.family(session.as_ref())?;
            let (key, traces) = &members[0];
            let title = traces.title.clone().or_else(|| {
                traces.live.iter().chain(&traces.copies).find_map(|path| title_in(path))
            });
            Ok(Doomed {
                session_key: key.clone(),
                title,
                children: members.len() - 1,
                only_copy: members.iter().any(|(_, traces)| traces.has_only_copy()),
                named_in_full: fit != Fit::Prefix,
            })
        })
    }

    /// Removes a session and its sub-agents from the archive and the index, for good. The agent's
    /// own files are never touched, but are no longer read. If this is interrupted, the session is
    /// either whole or hidden, and forgetting it again finishes the work.
    pub fn forget(&self, session: impl AsRef<str>) -> Result<Forgotten> {
        self.report_of(|| {
            let data = self.data_folder()?;
            let lock = DataLock::acquire(data)?;
            let Family { members, .. } = self.family(session.as_ref())?;
            let keys: Vec<_> = members.iter().map(|(key, _)| key.clone()).collect();
            let copies: Vec<_> = members
                .iter()
                .flat_map(|(key, traces)| {
                    traces.copies.iter().map(|copy| (key.clone(), copy.clone()))
                })
                .collect();
            DenyList::extend(&lock, &keys)?;
            let copies_deleted = purge(&lock, &Archive::new(data), &keys, &copies)?;
            let indexed = self.with_any_index();
            if indexed.store().is_some_and(|store| store.exists()) {
                indexed.locked(&mut |_| {}, &|lock, scope, _| {
                    indexed.scrub(lock, scope, Scrub::Always).map(|()| Default::default())
                })?;
            }
            let live = members.iter().flat_map(|(_, traces)| &traces.live);
            Ok(Forgotten {
                session_ids: keys.iter().map(|key| key.id().to_owned()).collect(),
                session_keys: keys,
                copies_deleted,
                transcripts_left: live.cloned().collect(),
            })
        })
    }

    /// A handle that uses the index if there is one, even if this one scans.
    fn with_any_index(&self) -> Self {
        let scans = self.scans && !self.shared.store.as_ref().is_some_and(|store| store.exists());
        Self { scans, ..self.with_freshness(Freshness::Current) }
    }

    fn family(&self, name: &str) -> Result<Family> {
        let data = self.data_folder()?;
        let copies = Archive::new(data).transcripts()?;
        let mut known = self.with_any_index().query(|view| {
            let known = traces(view, &copies, name);
            // A confined handle must not learn of, or remove, the sessions outside.
            let is_visible = |key: &SessionKey| {
                self.confines.is_empty()
                    || view.resolve(key.as_str()).is_ok_and(|found| view.key(found) == *key)
            };
            Ok(known.into_iter().filter(|(key, _)| is_visible(key)).collect::<BTreeMap<_, _>>())
        })?;
        for key in DenyList::load(data)?.keys().filter(|_| self.confines.is_empty()) {
            known.entry(key.clone()).or_default();
        }
        let (place, fit) = name::resolve(name, known.keys().map(KeyRef::from))?;
        let first = known.keys().nth(place).cloned();
        let (mut members, mut next): (Vec<_>, _) =
            (first.and_then(|key| known.remove_entry(&key)).into_iter().collect(), 0);
        while let Some((elder, _)) = members.get(next) {
            let works_for = |key: &SessionKey, traces: &mut Traces| {
                let is_spawned =
                    key.parent() == elder.parent() && traces.spawner.as_deref() == Some(elder.id());
                key.agent() == elder.agent() && (key.parent() == Some(elder.id()) || is_spawned)
            };
            let children: Vec<_> = known.extract_if(.., works_for).collect();
            members.extend(children);
            next += 1;
        }
        Ok(Family { members, fit })
    }
}

/// The sessions that the index has any record of, even an outdated one, and those in the archive.
/// An empty file counts only if `name` is all of its name.
fn traces(view: &View<'_>, copies: &[ArchivedCopy], name: &str) -> BTreeMap<SessionKey, Traces> {
    let catalog = view.reader.catalog;
    let mut known: BTreeMap<SessionKey, Traces> = BTreeMap::new();
    let mut by_path = BTreeMap::new();
    for (span, record) in catalog.records() {
        let Some((summary, key)) = record.summary().zip(key_of(record, view.scope)) else {
            continue;
        };
        let (path, key) = (record.file().into_owned(), SessionKey::from(key));
        let traces = known.entry(key.clone()).or_default();
        traces.spawner = summary.spawner().map(str::to_owned).or(traces.spawner.take());
        traces.title = summary.title().map(str::to_owned).or(traces.title.take());
        let is_latest =
            catalog.find(record.path()).is_some_and(|node| catalog.node(node).latest == span);
        let exists = || path.exists() || Member::at(&path).is_some();
        traces.live.extend(
            (is_latest && view.scope.original_of(&path).is_none() && exists())
                .then(|| path.clone()),
        );
        by_path.insert(path, key);
    }
    for ArchivedCopy { path, header } in copies {
        let named = header.agent.map(|format| {
            SessionKey::new(view.scope.agent_of(format, path), header.parent.as_deref(), &header.id)
        });
        // A copy that is too damaged to identify is matched by its path, or else by its file name.
        let placed =
            || by_path.get(path).or_else(|| by_path.get(&view.scope.original_of(path)?)).cloned();

        let traces = known
            .entry(named.or_else(placed).unwrap_or_else(|| key_by_name(view, path)))
            .or_default();
        traces.spawner = traces.spawner.take().or(header.spawner.clone());
        traces.copies.push(path.clone());
    }
    // A merge may have dropped the record of what an emptied file held, and left the text in free
    // pages.
    let records = catalog.latest_records();
    for path in
        records.filter(|record| record.is_source() && record.stamp().size == 0).map(RecordRef::file)
    {
        let key = key_by_name(view, &path);
        if [key.id(), key.as_str()].contains(&name)
            && known.keys().all(|known| known.id() != key.id())
        {
            known.insert(key, Traces::default());
        }
    }
    known
}

/// The likeliest key of a transcript whose content tells nothing.
fn key_by_name(view: &View<'_>, path: &Path) -> SessionKey {
    const UUID_BYTES: usize = 36;
    let original = view.scope.original_of(path).unwrap_or_else(|| path.to_owned());
    let stem = file::stem(path);
    let tail = stem.get(stem.len().saturating_sub(UUID_BYTES)..);
    let id = tail.filter(|tail| tail.matches('-').count() == 4).unwrap_or(&stem);
    SessionKey::new(view.scope.agent_at(&original).unwrap_or(Agent::Claude), None, id)
}

impl Traces {
    fn has_only_copy(&self) -> bool {
        let live: Vec<_> = self
            .live
            .iter()
            .filter(|_| !self.copies.is_empty())
            .flat_map(|path| Contents::of(path))
            .collect();
        let is_spare = |copy: &PathBuf| {
            Contents::of(copy).is_ok_and(|copy| live.iter().any(|live| live.includes(&copy)))
        };
        !self.copies.iter().all(is_spare)
    }
}

/// Reads a title from a transcript, since the index keeps none of an excluded session.
fn title_in(transcript: &Path) -> Option<String> {
    let mut prompt = None;
    let header = for_each_event(transcript, |event, _| {
        if let (None, Body::User(message)) = (&prompt, &event.body) {
            prompt = message.parts().typed.lines().next().map(str::to_owned);
        }
    });
    header.ok().and_then(|header| header.title().map(str::to_owned)).or(prompt)
}
