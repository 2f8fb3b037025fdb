//! A sorted set of keys, found by any substring through trigram postings.
//!
//! Keys are kept in blocks, each key between two NULs: `\0author\0authority\0`. A prefix, suffix
//! or whole key is then just a substring that includes a NUL. Each trigram's postings are a bitmap
//! of the blocks that hold it; trigrams are hashed, so a bitmap may admit too much but never too
//! little. Searching the admitted blocks decides. The blocks of a prefix are found by their order.

use memchr::memmem::Finder;
use rkyv::{Archive, Serialize};

use super::{
    bitmaps::{self, Bitmaps},
    reader::SegmentReader,
};
use crate::{
    error::StoreResult,
    part::{Archivable, Part, PartWriter},
};

const GRAM_BITS: u32 = 12;

/// A block is closed at this many bytes of keys. Each block adds 512 bytes of bitmaps.
const BLOCK_KEY_BYTES: usize = 3072;

#[derive(Archive, Serialize, Default)]
pub(crate) struct Lexicon {
    blocks: Vec<Part>,
    /// The [`start`] of each block's first key.
    starts: Vec<u64>,
    /// The blocks with each hash of a trigram.
    grams: Bitmaps,
}

#[derive(Archive, Serialize)]
pub(super) struct Block<V> {
    pub(super) keys: Vec<u8>,
    /// Whatever the keys lead to, in their order.
    pub(super) values: V,
}

fn grams(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let hash = |g: &[u8]| {
        u32::from_le_bytes([g[0], g[1], g[2], 0]).wrapping_mul(0x9E37_79B1) >> (32 - GRAM_BITS)
    };
    bytes.windows(3).map(move |gram| hash(gram) as usize)
}

/// The first eight bytes of a key as a number, with `padding` after a shorter one.
pub(super) fn start(key: &[u8], padding: u8) -> u64 {
    let mut bytes = [padding; 8];
    bytes.iter_mut().zip(key).for_each(|(byte, &own)| *byte = own);
    u64::from_be_bytes(bytes)
}

/// Writes `items`, which are sorted by the [`start`] of their `key`. `values` makes a block's values from its items.
pub(super) fn write<T, V>(
    parts: &mut PartWriter,
    items: &[T],
    key: impl Fn(&T) -> &[u8],
    mut values: impl FnMut(&[T], &mut PartWriter) -> V,
) -> Lexicon
where
    Block<V>: Archivable,
{
    let (mut blocks, mut starts) = (Vec::new(), Vec::new());
    let mut rest = items;
    while !rest.is_empty() {
        let (mut keys, mut len) = (vec![0], 0);
        starts.push(start(key(&rest[0]), 0));
        while len < rest.len() && keys.len() < BLOCK_KEY_BYTES {
            keys.extend_from_slice(key(&rest[len]));
            keys.push(0);
            len += 1;
        }
        blocks.push(Block { keys, values: values(&rest[..len], parts) });
        rest = &rest[len..];
    }
    // The blocks go side by side, after whatever `values` wrote, so that few pages hold them all.
    Lexicon {
        blocks: blocks.iter().map(|block| parts.write(block)).collect(),
        starts,
        grams: Bitmaps::write(parts, 1 << GRAM_BITS, blocks.iter().map(|block| grams(&block.keys))),
    }
}

impl ArchivedLexicon {
    /// The blocks that may have a key containing `needle`.
    pub(super) fn candidates(
        &self,
        segment: SegmentReader<'_>,
        needle: &[u8],
    ) -> StoreResult<Vec<Part>> {
        Ok(self.admitting(segment, needle)?.into_iter().map(|nth| self.block(nth)).collect())
    }

    /// The numbers of the blocks that may have a key containing `needle`, in order.
    pub(super) fn admitting(
        &self,
        segment: SegmentReader<'_>,
        needle: &[u8],
    ) -> StoreResult<Vec<usize>> {
        let among = match needle {
            [0, prefix @ ..] => {
                let n_before = |padding, or_equal| {
                    let wanted = start(prefix, padding);
                    self.starts
                        .partition_point(|&first| first < wanted || (or_equal && first == wanted))
                };
                n_before(0, false).saturating_sub(1)..n_before(u8::MAX, true)
            }
            _ => 0..self.blocks.len(),
        };
        if among.len() < bitmaps::MIN_BLOCKS {
            return Ok(among.collect());
        }
        // A few trigrams, spread over the needle, narrow as well as all of them.
        let grams = grams(needle).step_by(needle.len() / 8 + 1);
        let mut admitted = self.grams.with_all(segment, self.blocks.len(), grams)?;
        admitted.retain(|nth| among.contains(nth));
        Ok(admitted)
    }

    pub(super) fn block(&self, nth: usize) -> Part {
        self.blocks[nth].get()
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = Part> {
        self.blocks.iter().map(|part| part.get()).chain(self.grams.parts())
    }
}

/// Each key of a block that contains the needle, with its index.
pub(super) fn matches<'k>(
    keys: &'k [u8],
    needle: &'k Finder<'_>,
) -> impl Iterator<Item = (usize, &'k [u8])> {
    // `from` is always at the NUL before key number `nth`.
    let (mut from, mut nth) = (0, 0);
    std::iter::from_fn(move || {
        let found = from + needle.find(&keys[from..])?;
        let start = memchr::memrchr(0, &keys[..=found])? + 1;
        let end = start + memchr::memchr(0, &keys[start..])?;
        let index = nth + memchr::memchr_iter(0, &keys[from..start - 1]).count();
        (from, nth) = (end, index + 1);
        Some((index, &keys[start..end]))
    })
}
