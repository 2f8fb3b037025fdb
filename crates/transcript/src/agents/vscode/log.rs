//! Builds a chat's document from its log. Each line has a `kind`, and a path of keys and indices in `k`.
//!
//! | `kind` | Effect |
//! |---|---|
//! | 0 | `v` is the whole document |
//! | 1 | Puts `v` at `k` |
//! | 2 | Cuts the list at `k` to length `i`, and appends the items of `v`; either may be absent |
//! | 3 | Removes `k` |

use std::mem;

use foldhash::HashSet;

use crate::json::Json;

#[derive(Debug, Default)]
pub(super) struct Log {
    chat: Json<'static>,
    /// The requests that an undo or a retry took out. They took place all the same.
    removed: Vec<Json<'static>>,
}

impl Log {
    /// Takes a line of the log, or a whole document.
    pub(super) fn apply(&mut self, mut line: Json<'static>) {
        let (value, path) = (line.take("v"), line.take("k").into_items());
        let is_of_requests = matches!(&path[..], [key] if key.str() == "requests");
        let removed = match (line["kind"].as_i64(), descend(&mut self.chat, &path)) {
            (None, _) if !line["requests"].is_null() => {
                mem::replace(&mut self.chat, line).take("requests")
            }
            (Some(0), _) => mem::replace(&mut self.chat, value).take("requests"),
            (Some(1 | 3), Some(place)) if !path.is_empty() => {
                Some(mem::replace(place, value)).filter(|_| is_of_requests).unwrap_or_default()
            }
            (Some(2), Some(place)) if !path.is_empty() => {
                let mut items = mem::take(place).into_items();
                let len = line["i"].as_i64().and_then(|len| usize::try_from(len).ok());
                let cut = items.split_off(len.unwrap_or(usize::MAX).min(items.len()));
                items.extend(value.into_items());
                *place = Json::Array(items);
                if is_of_requests { Json::Array(cut) } else { Json::Null }
            }
            _ => Json::Null,
        };
        self.removed.extend(removed.into_items());
    }

    /// The document, and the last state of every request that it ever had, in order.
    pub(super) fn finish(mut self) -> (Json<'static>, Vec<Json<'static>>) {
        let (mut requests, mut seen) =
            (self.chat.take("requests").into_items(), HashSet::default());
        seen.extend(requests.iter().map(|request| request["requestId"].str().to_owned()));
        let removed = self
            .removed
            .into_iter()
            .rev()
            .filter(|request| seen.insert(request["requestId"].str().to_owned()));
        let mut removed: Vec<_> = removed.collect();
        if !removed.is_empty() {
            removed.reverse();
            requests.splice(..0, removed);
            requests.sort_by_key(|request| request["timestamp"].as_i64());
        }
        (self.chat, requests)
    }
}

/// The value at `path`, which is made if its last key is new.
fn descend<'j>(value: &'j mut Json<'static>, path: &[Json<'_>]) -> Option<&'j mut Json<'static>> {
    path.iter().try_fold(value, |value, step| match value {
        Json::Array(items) => items.get_mut(usize::try_from(step.as_i64()?).ok()?),
        Json::Object(members) => {
            let key = step.as_str()?;
            let at = members.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
                members.push((key.to_owned().into(), Json::Null));
                members.len() - 1
            });
            Some(&mut members[at].1)
        }
        _ => None,
    })
}
