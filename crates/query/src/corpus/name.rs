//! Resolves a typed key, id, prefix or ref to the one session that it names.

use sidx_transcript::{EventRef, KeyRef, SessionKey};

use crate::error::{Error, Result};

const MAX_CANDIDATES: usize = 20;

/// How a name fits a session, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    Key,
    Id,
    /// The name is the whole id, qualified by the agent or the parent, or by a prefix of either.
    QualifiedId,
    /// The name is only a prefix of the id, or a ref, which has only a hash of it.
    Prefix,
}

/// The index in `keys` of the session that `name` fits best, and how it fits.
pub(crate) fn resolve<'k>(
    name: &str,
    keys: impl Iterator<Item = KeyRef<'k>>,
) -> Result<(usize, Fit)> {
    let whole = name.parse::<SessionKey>().ok();
    let event = name.parse::<EventRef>().ok();
    let fit = |key: KeyRef<'_>| {
        if whole.as_ref().is_some_and(|whole| key == whole.into()) {
            return Some(Fit::Key);
        }
        if event.is_some_and(|event| event.may_be_in(key.id)) {
            return Some(Fit::Prefix);
        }
        fit_of_id(name, key.id, Fit::Id).or_else(|| {
            let (qualifier, id) = name.rsplit_once('/')?;
            fit_of_id(id, key.id, Fit::QualifiedId).filter(|_| qualifies(qualifier, key))
        })
    };
    let mut found: Vec<_> =
        keys.enumerate().filter_map(|(place, key)| Some((fit(key)?, key, place))).collect();
    found.sort_unstable();
    let best = found.first().ok_or_else(|| Error::UnknownSession(name.to_owned()))?.0;
    found.retain(|&(fit, ..)| fit == best);
    if let [(fit, _, place)] = found[..] {
        return Ok((place, fit));
    }
    let describe = |same_id: &[(Fit, KeyRef<'_>, usize)]| match same_id {
        [(_, only, _)] => vec![only.id.to_owned()],
        _ => same_id.iter().map(|&(_, key, _)| SessionKey::from(key).to_string()).collect(),
    };
    let candidates = found.chunk_by(|a, b| a.1.id == b.1.id).flat_map(describe);
    let candidates = candidates.take(MAX_CANDIDATES).collect();
    Err(Error::AmbiguousSession { prefix: name.to_owned(), candidates })
}

/// Whether `name` is the session's key, its id or a prefix of its id, perhaps after a qualifier.
pub(crate) fn may_name(name: &str, key: KeyRef<'_>) -> bool {
    if name.contains(['/', ':']) {
        resolve(name, std::iter::once(key)).is_ok()
    } else {
        fit_of_id(name, key.id, Fit::Id).is_some()
    }
}

fn fit_of_id(typed: &str, id: &str, if_whole: Fit) -> Option<Fit> {
    let rest = id.strip_prefix(typed).filter(|_| !typed.is_empty())?;
    Some(if rest.is_empty() { if_whole } else { Fit::Prefix })
}

fn qualifies(qualifier: &str, key: KeyRef<'_>) -> bool {
    let agent = key.agent.name();
    match key.parent {
        None => agent.starts_with(qualifier),
        Some(parent) => {
            let after_agent = qualifier.strip_prefix(agent).and_then(|rest| rest.strip_prefix('/'));
            parent.starts_with(after_agent.unwrap_or(qualifier))
        }
    }
}
