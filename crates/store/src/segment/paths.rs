//! Path postings: which transcripts touched each path, how and when.

use foldhash::HashMap;
use memchr::memmem::Finder;
use rkyv::{Archive, Serialize};

use super::{
    lexicon::{self, Block, Lexicon},
    reader::SegmentReader,
};
use crate::{
    error::StoreResult,
    part::PartWriter,
    record::StoredAccess,
    text::{self, Case},
};

#[derive(Archive, Serialize)]
struct PathList {
    resolved: String,
    postings: Vec<PackedPosting>,
}

#[derive(Archive, Serialize)]
struct PackedPosting {
    /// Milliseconds, or `i64::MIN` for none. As bytes it needs no padding.
    time: [u8; 8],
    record: u32,
    ordinal: u32,
    op: u8,
    provisional: bool,
}

/// One access to a path.
#[derive(Clone, Copy, Debug)]
pub struct PathPosting {
    /// The segment's number for the record of the transcript.
    pub record: u32,
    /// The ordinal of the call's entry, as in [`StoredAccess::ordinal`].
    pub ordinal: u32,
    /// The action, outcome and evidence, as in [`StoredAccess::op`].
    pub op: u8,
    /// Whether a later record replaces the access, as in [`StoredAccess::provisional`].
    pub provisional: bool,
    /// The call's time, as in [`StoredAccess::time`].
    pub time: Option<i64>,
}

/// A path as it is compared: folded, and with one kind of separator.
pub fn fold_path(path: &str) -> String {
    text::fold(path, Case::Ignore).replace('\\', "/").replace(['\0', '\n'], "\u{FFFD}")
}

#[derive(Default)]
pub(super) struct PathsBuilder {
    /// The postings, keyed by the resolved path, and by the recorded one unless the resolved ends
    /// in it.
    lists: HashMap<(String, String), Vec<PackedPosting>>,
}

impl PathsBuilder {
    pub(super) fn add(&mut self, record: u32, access: &StoredAccess) {
        let recorded = if access.resolved.ends_with(&access.path) { "" } else { &access.path };
        let &StoredAccess { ordinal, op, provisional, .. } = access;
        let time = access.time.unwrap_or(i64::MIN).to_le_bytes();
        let list = self.lists.entry((access.resolved.clone(), recorded.to_owned())).or_default();
        list.push(PackedPosting { time, record, ordinal, op, provisional });
    }

    pub(super) fn finish(self, parts: &mut PartWriter) -> Lexicon {
        let keyed = |((resolved, recorded), postings): ((String, String), _)| {
            let key = format!("{}\n{}", fold_path(&resolved), fold_path(&recorded));
            (key, std::cell::Cell::new(Some(PathList { resolved, postings })))
        };
        let mut lists: Vec<_> = self.lists.into_iter().map(keyed).collect();
        lists.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        lexicon::write(
            parts,
            &lists,
            |(key, _)| key.as_bytes(),
            |lists, _| lists.iter().filter_map(|(_, list)| list.take()).collect::<Vec<_>>(),
        )
    }
}

/// Some paths. Case and the kind of separator do not matter.
#[derive(Clone, Copy)]
pub enum PathPattern<'a> {
    /// Those whose resolved or recorded form contains this text.
    Containing(&'a str),
    /// Those whose resolved form ends in it.
    Ending(&'a str),
}

impl SegmentReader<'_> {
    /// Calls `each` with the resolved form and the postings of each path that matches.
    pub fn paths(
        self,
        pattern: PathPattern<'_>,
        mut each: impl FnMut(&str, &mut dyn Iterator<Item = PathPosting>),
    ) -> StoreResult<()> {
        let needle = match pattern {
            PathPattern::Containing(text) => fold_path(text),
            PathPattern::Ending(text) => fold_path(text) + "\n",
        };
        let finder = Finder::new(&needle);
        for part in self.head().paths.candidates(self, needle.as_bytes())? {
            let block = self.read::<Block<Vec<PathList>>>(part)?;
            for (nth, _) in lexicon::matches(&block.keys, &finder) {
                let list = &block.values[nth];
                let mut postings = list.postings.iter().map(|posting| PathPosting {
                    record: posting.record.into(),
                    ordinal: posting.ordinal.into(),
                    op: posting.op,
                    provisional: posting.provisional,
                    time: Some(i64::from_le_bytes(posting.time)).filter(|&time| time != i64::MIN),
                });
                each(&list.resolved, &mut postings);
            }
        }
        Ok(())
    }
}
