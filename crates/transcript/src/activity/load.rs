//! Finding and reading a session's transcripts, without an index.

use std::{
    collections::HashSet,
    io,
    path::{Path, PathBuf},
};

use super::SessionActivity;
use crate::{Event, Header, SideCache, Transcript, discover};

/// No transcript of a session is left on disk.
#[derive(Debug, thiserror::Error)]
#[error(
    "no transcript of session {session_id} was found; agents clean up old ones (Claude Code and \
     Gemini CLI after 30 days), unless `sidx archive` has kept a copy"
)]
pub struct TranscriptExpired {
    /// The session that was asked for.
    pub session_id: String,
}

/// Why a session could not be read.
#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    /// Its transcript is gone.
    #[error(transparent)]
    Expired(#[from] TranscriptExpired),
    /// Its transcript is there, but unreadable.
    #[error("cannot read {}: {source}", path.display())]
    Unreadable {
        /// The transcript.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
}

impl SessionActivity {
    /// Finds the session with this whole id under `root`, or else in every agent's default folder,
    /// and lifts it.
    pub fn from_session(session_id: &str, root: Option<&Path>) -> Result<Self, SessionError> {
        let files: Vec<_> = match root {
            Some(root) => discover::walk(root),
            None => discover::default_roots()
                .iter()
                .flat_map(|(_, root)| discover::walk(root))
                .collect(),
        };
        // Nearly every agent has the id in the path, which spares opening the other files.
        let (likely, others): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|path| path.to_string_lossy().contains(session_id));
        let sides = &mut SideCache::default();
        let mut of_session = |paths: Vec<PathBuf>| -> Vec<_> {
            let start = |path: PathBuf| {
                let header = Header::peek(&path, sides).ok()?;
                (header.agent.is_some() && header.id == session_id)
                    .then_some((header.started_at, path))
            };
            paths.into_iter().filter_map(start).collect()
        };
        let mut found = Some(of_session(likely))
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| of_session(others));
        found.sort();
        let paths: Vec<_> = found.iter().map(|(_, path)| &**path).collect();
        Ok(Self::from_events(session_id, session_events(session_id, &paths)?))
    }
}

/// The events of a session's transcripts, given oldest first. What a file repeats from an earlier
/// one is left out.
pub fn session_events(
    session_id: &str,
    paths: &[&Path],
) -> Result<Vec<Event<'static>>, SessionError> {
    let mut events: Option<Vec<Event<'static>>> = None;
    for &path in paths {
        let transcript = match Transcript::open(path) {
            Ok(transcript) => transcript,
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(source) => return Err(SessionError::Unreadable { path: path.to_owned(), source }),
        };
        match &mut events {
            None => events = Some(transcript.events),
            Some(events) => {
                let known: HashSet<_> = events.iter().map(|event| event.id).collect();
                events.extend(
                    transcript.events.into_iter().filter(|event| !known.contains(&event.id)),
                );
            }
        }
    }
    Ok(events.ok_or_else(|| TranscriptExpired { session_id: session_id.to_owned() })?)
}
