//! Values that are known to be secrets, whatever stands around them.

use std::{collections::BTreeSet, fmt};

use aho_corasick::AhoCorasick;

use crate::{
    shape::is_random,
    text::{ByteRange, trim, unquote},
};

/// A shorter value could turn up by chance inside a hash or an id.
const MIN_RANDOM_BYTES: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct SeenSecrets {
    /// The values that are secrets wherever they occur.
    anywhere: Option<AhoCorasick>,
    /// The values that are secrets as a whole line.
    whole_lines: BTreeSet<Box<[u8]>>,
}

impl SeenSecrets {
    pub(crate) fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let mut random = BTreeSet::new();
        let mut whole_lines = BTreeSet::new();
        for line in values.into_iter().flat_map(str::lines) {
            let line = line.as_bytes().trim_ascii();
            let value = &line[unquote(line, 0..line.len())];
            if is_random(value, MIN_RANDOM_BYTES) {
                random.insert(value);
            } else if !value.is_empty() {
                whole_lines.extend([line.into(), value.into()]);
            }
        }
        let anywhere = (!random.is_empty())
            .then(|| AhoCorasick::new(random).expect("the values take less than 2 GB"));
        Self { anywhere, whole_lines }
    }

    pub(crate) fn find(&self, text: &[u8], lines: ByteRange, found: &mut Vec<ByteRange>) {
        if let Some(anywhere) = &self.anywhere {
            let matches = anywhere.find_overlapping_iter(&text[lines.clone()]);
            found.extend(matches.map(|at| lines.start + at.start()..lines.start + at.end()));
        }
        if !self.whole_lines.is_empty() {
            let mut start = lines.start;
            for line in text[lines].split(|&byte| byte == b'\n') {
                if self.whole_lines.contains(line.trim_ascii()) {
                    found.push(trim(text, start..start + line.len()));
                }
                start += line.len() + 1;
            }
        }
    }
}

/// Shows no value, since a log is no place for them either.
impl fmt::Debug for SeenSecrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SeenSecrets").finish_non_exhaustive()
    }
}
