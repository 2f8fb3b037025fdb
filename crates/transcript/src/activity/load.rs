//! Finding and reading a session's transcripts, without an index.

use std::{
    io,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{SessionActivity, lift::ActivityLift};
use crate::{
    agents::homes,
    event::{
        Body, Event,
        form::{Form, KnownTurns},
        header::Header,
        id::Position,
    },
    read::{discover, parser::Parser},
    side::SideCache,
};

/// No transcript of a session is left on disk.
#[derive(Debug, thiserror::Error)]
#[error(
    "no transcript of session {session_id} was found; agents clean up old ones (Claude Code and \
     Gemini CLI after 30 days)"
)]
#[non_exhaustive]
pub struct TranscriptExpired {
    /// The id of the session that was asked for.
    pub session_id: String,
}

/// Why a session could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SessionError {
    /// The session's transcript is gone.
    #[error(transparent)]
    Expired(#[from] TranscriptExpired),
    /// The session's transcript exists, but could not be read.
    #[error("cannot read {}", path.display())]
    Unreadable {
        /// The transcript's path.
        path: PathBuf,
        /// The error from reading it.
        source: io::Error,
    },
}

impl SessionActivity {
    /// Finds the session with this whole id under `root`, or else in every agent's default folder,
    /// and reads it into turns.
    pub fn from_session(session_id: &str, root: Option<&Path>) -> Result<Self, SessionError> {
        let files: Vec<_> = match root {
            Some(root) => discover::walk(root),
            None => homes().iter().flat_map(|(_, root)| discover::walk(root)).collect(),
        };
        // Nearly every agent has the id in the path, which spares opening the other files.
        let (likely, others): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|path| path.to_string_lossy().contains(session_id));
        let sides = &mut SideCache::default();
        let mut of_session = |paths: Vec<PathBuf>| -> Vec<_> {
            let start = |path: PathBuf| {
                let header = Header::peek(&path, sides).ok()?;
                (header.agent.is_some() && header.id == session_id).then_some((
                    header.form,
                    header.started_at,
                    path,
                ))
            };
            paths.into_iter().filter_map(start).collect()
        };
        let mut found = Some(of_session(likely))
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| of_session(others));
        found.sort();
        let fullest = found.first().map(|&(form, ..)| form);
        found.retain(|&(form, ..)| form != Form::Prompts || Some(form) == fullest);
        let (paths, mut lift): (Vec<_>, _) =
            (found.into_iter().map(|(.., path)| path).collect(), ActivityLift::new(session_id));
        read_session(session_id, &paths, Parser::default(), |event, _| {
            lift.extend([event]);
            ControlFlow::Continue(())
        })?;
        Ok(lift.into_activity())
    }
}

/// Where an event is in a session that may have several transcripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    /// The index of the transcript that the event is in.
    pub file: usize,
    /// The event's position in that transcript.
    pub position: Position,
}

/// Calls `each` with the events of a session's transcripts, given fullest and then oldest first, until
/// it breaks off. What a file repeats from an earlier one is left out, and so is what damage has made
/// unreadable.
///
/// `parser` reads the first file, from wherever it stands.
pub fn read_session(
    session_id: &str,
    paths: &[PathBuf],
    mut parser: Parser,
    mut each: impl FnMut(Event<'_>, Location) -> ControlFlow<()>,
) -> Result<(), SessionError> {
    let (mut first_files, mut is_expired) = (HashMap::default(), true);
    let form_of = |path| Header::peek(path, &mut SideCache::default()).unwrap_or_default().form;
    let forms: Vec<_> =
        paths.iter().filter(|_| paths.len() > 1).map(|path| form_of(path)).collect();
    let has_two_forms = forms.first() == Some(&Form::Full) && forms.contains(&Form::Abridged);
    let mut known_turns = KnownTurns::default();
    for (file, path) in paths.iter().enumerate() {
        let mut abridged =
            (has_two_forms && forms[file] == Form::Abridged).then(|| known_turns.clone());
        let mut unless_repeated = |event: Event<'_>, position| {
            let prompt = match &event.body {
                Body::User(user) if has_two_forms && event.opens_turn() => {
                    Some(xxh3_64(user.parts().typed.as_bytes()))
                }
                _ => None,
            };
            match &mut abridged {
                None => prompt.into_iter().for_each(|prompt| known_turns.add(prompt)),
                Some(known) => {
                    if known.repeats(prompt) {
                        return ControlFlow::Continue(());
                    }
                }
            }
            // A result's id does not depend on its text, which a side file may have changed.
            let wording = match &event.body {
                Body::Result(result) if paths.len() > 1 => xxh3_64(result.text.as_bytes()),
                _ => 0,
            };
            if paths.len() > 1 && *first_files.entry((event.id, wording)).or_insert(file) != file {
                return ControlFlow::Continue(());
            }
            each(event, Location { file, position })
        };
        match std::mem::take(&mut parser).read_on(path, &mut unless_repeated) {
            Ok(ControlFlow::Break(())) => return Ok(()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(source) if source.raw_os_error().is_some() => {
                return Err(SessionError::Unreadable { path: path.clone(), source });
            }
            _ => is_expired = false,
        }
    }
    if is_expired {
        Err(TranscriptExpired { session_id: session_id.to_owned() }.into())
    } else {
        Ok(())
    }
}
