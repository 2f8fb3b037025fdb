//! Pages of results, their coverage, and the cursors that join them.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sidx_secrets::{Maskable, Masker, maskable};
use sidx_store::codec;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};

/// One page of a query's results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Page<T> {
    /// The results, in order.
    pub results: Vec<T>,
    /// The cursor for the next page, or `None` if this is the last.
    pub next: Option<String>,
    /// For each result, the cursor that goes on after it, if a search asked for those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cursors: Vec<String>,
    /// For a search that found nothing, another spelling of its query that finds something.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
    /// How current and complete the data behind the results is.
    pub coverage: Coverage,
}

impl<T> Page<T> {
    /// The page with each result converted.
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        let Self { results, next, cursors, suggestion, coverage } = self;
        Page {
            results: results.into_iter().map(convert).collect(),
            next,
            cursors,
            suggestion,
            coverage,
        }
    }
}

impl<T: Maskable> Maskable for Page<T> {
    fn mask(&mut self, masker: &Masker) {
        // A cursor is opaque, and must come back as it went.
        let Self { results, next: _, cursors: _, suggestion, coverage } = self;
        suggestion.mask(masker);
        results.mask(masker);
        coverage.mask(masker);
    }
}

/// How current and complete the data behind an answer is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Coverage {
    /// Whether the answer is current, and nothing was unreadable or skipped.
    pub complete: bool,
    /// Whether the transcripts were checked for changes first.
    pub refreshed: bool,
    /// The number of transcripts that were answered for from the stored index.
    pub indexed: usize,
    /// The number of transcripts that were read into memory, wholly or in part, for this answer or
    /// an earlier one of the same handle.
    pub scanned: usize,
    /// The number of roots, folders and files that are missing or could not be read to their end.
    pub unreadable: usize,
    /// The number of lines that were skipped, because they are malformed or past a limit.
    pub lines_skipped: u64,
    /// Why the index was not used, if it should have been.
    pub degraded: Option<String>,
    /// Why the answer goes by the transcripts alone where it would have asked Git, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git: Option<String>,
}

/// Which page of a query's results is wanted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Paging {
    /// The most results to give. Where 0 is allowed, it is all of them.
    pub limit: usize,
    /// The `next` of the previous page, to go on from there.
    pub cursor: Option<String>,
}

impl Paging {
    pub(crate) fn first(limit: usize) -> Self {
        Self { limit, cursor: None }
    }

    pub(crate) fn max_len(&self) -> usize {
        if self.limit == 0 { usize::MAX } else { self.limit }
    }

    /// Decodes the sort key in the cursor, if there is one. `tag` tells one query's cursors from
    /// another's.
    pub(crate) fn after<K: DeserializeOwned>(&self, tag: char) -> Result<Option<K>> {
        let decode =
            |cursor: &str| codec::decode(&payload(cursor).filter(|_| cursor.starts_with(tag))?);
        self.cursor.as_deref().map(|cursor| decode(cursor).ok_or_else(invalid_cursor)).transpose()
    }

    /// The items that follow the cursor in the order of their keys, and the next cursor.
    ///
    /// A cursor is the last key given, so items that come or go meanwhile shift no others.
    pub(crate) fn cut<K, T>(
        &self,
        tag: char,
        mut items: Vec<(K, T)>,
    ) -> Result<(Vec<T>, Option<String>)>
    where
        K: Ord + Serialize + DeserializeOwned,
    {
        if let Some(after) = self.after::<K>(tag)? {
            items.retain(|(key, _)| *key > after);
        }
        let is_cut = items.len() > self.max_len();
        if is_cut {
            items.select_nth_unstable_by(self.max_len(), |a, b| a.0.cmp(&b.0));
            items.truncate(self.max_len());
        }
        items.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let next = items.last().filter(|_| is_cut).map(|(key, _)| cursor(tag, key));
        Ok((items.into_iter().map(|(_, item)| item).collect(), next))
    }

    /// Like [`Paging::cut`], for a list that is in order and grows only at its end.
    pub(crate) fn cut_list<T>(
        &self,
        tag: char,
        items: impl IntoIterator<Item = T>,
    ) -> Result<(Vec<T>, Option<String>)> {
        self.cut(tag, (0_u64..).zip(items).collect())
    }
}

/// Encodes a cursor: the query's tag, and then in base64 a sort key and its checksum.
pub(crate) fn cursor(tag: char, key: &impl Serialize) -> String {
    let mut bytes = codec::encode(key);
    bytes.extend(checksum(&bytes));
    format!("{tag}{}", BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

/// Refuses a cursor that no query gave, without knowing which query it is for.
pub(crate) fn check_cursor(cursor: &str) -> Result<()> {
    payload(cursor).map(drop).ok_or_else(invalid_cursor)
}

fn payload(cursor: &str) -> Option<Vec<u8>> {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor.get(1..)?).ok()?;
    let (key, sum) = bytes.split_last_chunk()?;
    (checksum(key) == *sum).then(|| key.to_vec())
}

fn checksum(bytes: &[u8]) -> [u8; 2] {
    (xxh3_64(bytes) as u16).to_le_bytes()
}

pub(crate) fn invalid_cursor() -> Error {
    Error::invalid("the cursor is not one that this query gave")
}
