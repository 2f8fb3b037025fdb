//! Makes an answer shorter: drops what is empty or repeated, and clips what is long.

use serde_json::{Map, Value};

/// The most items in a list inside a result. Down to the lower number, lists are cut before texts are.
const MAX_ITEMS: usize = 640;
const FEW_ITEMS: usize = 20;

/// A text this short still says what it is about, and no id or ref is longer.
const SHORT_CHARS: usize = 120;

/// How much of what did not change leads up to a change.
const LEAD_CHARS: usize = 24;

/// The fields that tend to be the same in every result.
const COMMON: &[&str] =
    &["agent", "cwd", "file_path", "resolved_path", "session_id", "session_key", "title"];

/// The long fields that tend to be the same in neighbouring results.
const REPEATED: &[&str] = &["note", "prompt", "reason", "subject"];

#[derive(Clone, Copy)]
pub(super) struct Clip {
    /// How many characters of an event's text are skipped.
    skip: usize,
    max_chars: usize,
    max_items: usize,
}

impl Clip {
    pub(super) fn for_budget(n_bytes: usize, skip: usize) -> Self {
        Self { skip, max_chars: n_bytes / 5, max_items: MAX_ITEMS }
    }

    /// Whether clipping any harder would leave texts that say nothing.
    pub(super) fn is_tight(self) -> bool {
        self.max_chars <= 2 * SHORT_CHARS
    }

    /// Clips harder, and returns whether that was possible.
    pub(super) fn tighten(&mut self) -> bool {
        if self.max_items <= FEW_ITEMS {
            self.max_chars = (self.max_chars / 2).max(SHORT_CHARS);
        }
        let before = self.max_items;
        self.max_items /= 2;
        before > 0
    }

    /// Drops what says nothing, and shortens long texts and inner lists, saying so where it does.
    /// Returns whether it shortened any.
    pub(super) fn apply(self, answer: &mut Value) -> bool {
        self.apply_at("", answer)
    }

    /// For a hunk whose change would be clipped away, how much of its start to skip.
    fn hidden_change(self, hunk: &Map<String, Value>) -> Option<usize> {
        let [old, new] = ["old", "new"].map(|side| hunk.get(side).and_then(Value::as_str));
        let (old, new) = (old?.chars(), new?.chars());
        let n_same = old.clone().zip(new.clone()).take_while(|(a, b)| a == b).count();
        let is_long = old.count().max(new.count()) > self.max_chars;
        n_same.checked_sub(LEAD_CHARS).filter(|&n| n > 0 && is_long && self.skip == 0)
    }

    fn apply_at(self, key: &str, value: &mut Value) -> bool {
        let mut is_clipped = false;
        match value {
            Value::String(text) if key != "next" => {
                let skip = if matches!(key, "text" | "old" | "new" | "content" | "diff") {
                    self.skip
                } else {
                    0
                };
                let (end, len) = (skip.saturating_add(self.max_chars), text.chars().count());
                is_clipped = len > end;
                let rest = if is_clipped {
                    format!("… [clipped at {end} of {len} characters]")
                } else {
                    String::new()
                };
                *text = text.chars().take(end).skip(skip).chain(rest.chars()).collect();
            }
            Value::Array(items) => {
                let n_dropped =
                    if key == "results" { 0 } else { items.len().saturating_sub(self.max_items) };
                items.truncate(items.len() - n_dropped);
                items.iter_mut().for_each(|item| is_clipped |= self.apply_at("", item));
                items.extend((n_dropped > 0).then(|| format!("[{n_dropped} more]").into()));
                is_clipped |= n_dropped > 0;
            }
            Value::Object(days) if key == "activity" && days.len() > self.max_items => {
                let n_dropped = days.len() - self.max_items;
                *days = std::mem::take(days).into_iter().skip(n_dropped).collect();
                days.insert("earlier".to_owned(), format!("[{n_dropped} more]").into());
            }
            Value::Object(members) => {
                members.retain(|key, value| !says_nothing(key, value));
                // What was asked for gets more room than what is around it.
                let room = match members.contains_key("content") {
                    true => 4,
                    false => 1 + usize::from(members.contains_key("is_target")),
                };
                let mut clip = Self { max_chars: self.max_chars * room, ..self };
                if let Some(n_same) = clip.hidden_change(members) {
                    members.insert("unchanged_characters_skipped".to_owned(), n_same.into());
                    (clip.skip, is_clipped) = (n_same, true);
                }
                members.iter_mut().for_each(|(key, value)| is_clipped |= clip.apply_at(key, value));
            }
            _ => {}
        }
        is_clipped
    }
}

fn says_nothing(key: &str, value: &Value) -> bool {
    match key {
        "matches" | "score" => true,
        "is_target" | "inherited" => *value == false,
        "commits" | "missing" | "pull_requests" => value.as_array().is_some_and(Vec::is_empty),
        _ => value.is_null(),
    }
}

/// Says each repeated field once: under `common` if every result has it, in a result and not again
/// in its edits, and in the first of a run of results.
pub(super) fn factor_out(answer: &mut Value) {
    let Some(results) = answer.get_mut("results").and_then(Value::as_array_mut) else { return };
    let mut results: Vec<_> = results.iter_mut().filter_map(Value::as_object_mut).collect();
    results.iter_mut().for_each(|result| drop_from_edits(result));
    for at in (1..results.len()).rev() {
        for &key in REPEATED {
            if results[at].contains_key(key) && results[at].get(key) == results[at - 1].get(key) {
                results[at].insert(key.to_owned(), "[as above]".into());
            }
        }
    }
    let mut common = Map::new();
    for &key in COMMON {
        if results.len() > 1 && results.iter().all(|result| result.get(key) == results[0].get(key))
        {
            common.extend(results.iter_mut().filter_map(|result| result.remove_entry(key)));
        }
    }
    if !common.is_empty() {
        answer["common"] = common.into();
    }
}

fn drop_from_edits(result: &mut Map<String, Value>) {
    let Some(mut edits) = result.remove("edits") else { return };
    for edit in edits.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        edit.retain(|key, value| result.get(key) != Some(value));
    }
    result.insert("edits".to_owned(), edits);
}
