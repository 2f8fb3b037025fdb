//! Secrets that an edit shows without their name, because it replaces only the value or its line.
//!
//! No rule can tell such a value where it is shown, so it is learned here, from the file that is
//! edited or from the lines that the result quotes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sidx_secrets::{
    is_secret_in, is_secret_replacement, mask, may_be_bare_value, may_hold_settings,
    secrets_of_edit,
};
use sidx_transcript::{Effect, ToolResult};

/// A longer hunk has the names of its values in it.
const MAX_HUNK_BYTES: usize = 4096;

/// The old and new text of those of a call's hunks that only its result can tell about.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Suspects {
    /// First lines that may be bare values.
    values: Vec<[String; 2]>,
    /// Whole hunks in files of settings.
    settings: Vec<[String; 2]>,
}

impl Suspects {
    /// Adds to `secrets` the values that the call alone gives away, and returns the doubtful ones.
    pub(crate) fn of_call(effects: &[Effect], secrets: &mut BTreeSet<String>) -> Self {
        let mut doubtful = Self::default();
        for effect in effects.iter().filter(|effect| !effect.change.whole_file) {
            for hunk in &effect.change.hunks {
                if hunk.old.len().max(hunk.new.len()) <= MAX_HUNK_BYTES
                    && may_hold_settings(&effect.resolved)
                {
                    doubtful.settings.push([hunk.old.clone(), hunk.new.clone()]);
                }
                // Only a hunk's first line can start after a name.
                let [old, new] = [&hunk.old, &hunk.new]
                    .map(|text| text.lines().next().unwrap_or_default().trim());
                let is_bare = |value| may_be_bare_value(value) && mask(value) == value;
                if old == new || !(is_bare(old) || is_bare(new)) {
                    continue;
                }
                let values = [old, new].map(str::to_owned);
                if is_secret_replacement(&effect.resolved, old, new) {
                    learn(values, secrets);
                } else {
                    doubtful.values.push(values);
                }
            }
        }
        doubtful
    }

    /// Adds to `secrets` the values that the call's result shows as secrets.
    pub(crate) fn settle(&mut self, result: &ToolResult<'_>, secrets: &mut BTreeSet<String>) {
        if self.values.is_empty() && self.settings.is_empty() {
            return;
        }
        let context = format!("{}\n{}", result.text, result.details.flattened());
        let is_shown = |value: &String| may_be_bare_value(value) && is_secret_in(value, &context);
        for [old, new] in &self.settings {
            secrets.extend(secrets_of_edit(&context, old, new));
        }
        self.values
            .extract_if(.., |values| values.iter().any(is_shown))
            .for_each(|values| learn(values, secrets));
    }
}

fn learn(values: [String; 2], secrets: &mut BTreeSet<String>) {
    secrets.extend(values.into_iter().filter(|value| !value.is_empty()));
}
