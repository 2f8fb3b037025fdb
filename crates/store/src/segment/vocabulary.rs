//! Numbers the distinct terms of a segment that is being built.

use std::ops::Range;

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_128;

/// What must follow the last term of a text, so that every short term can be loaded as 16 bytes.
pub(super) const PADDING: &str = "                ";

/// The terms' text, end to end, and where each ends.
#[derive(Default)]
pub(super) struct Spellings {
    pub(super) bytes: Vec<u8>,
    pub(super) ends: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Vocabulary {
    numbers: HashTable<(Key, u32)>,
    spellings: Spellings,
}

/// The term itself if it is short, and otherwise its hash. As bytes it needs no padding.
type Key = [u8; 16];

fn hash(key: Key) -> u64 {
    let key = u128::from_le_bytes(key) ^ 0x9E37_79B9_7F4A_7C15_243F_6A88_85A3_08D3;
    let product = u128::from(key as u64) * (key >> 64);
    product as u64 ^ (product >> 64) as u64
}

impl Vocabulary {
    /// The number of the term at `place` in `text`. Terms are numbered as they first occur.
    #[inline]
    pub(super) fn number(&mut self, text: &[u8], place: Range<usize>) -> u32 {
        let key = match text[place.start..].first_chunk() {
            Some(chunk) if place.len() <= 16 => {
                u128::from_le_bytes(*chunk) & (u128::MAX >> (128 - 8 * place.len()))
            }
            // No UTF-8 has this byte, so a hash never equals a short term.
            _ => xxh3_128(&text[place.clone()]) | 0xFF,
        };
        let key = key.to_le_bytes();
        match self.numbers.find(hash(key), |(known, _)| *known == key) {
            Some(&(_, number)) => number,
            None => self.insert(key, &text[place]),
        }
    }

    #[cold]
    fn insert(&mut self, key: Key, term: &[u8]) -> u32 {
        let number = self.len() as u32;
        self.spellings.bytes.extend_from_slice(term);
        self.spellings.ends.push(self.spellings.bytes.len() as u32);
        self.numbers.insert_unique(hash(key), (key, number), |&(key, _)| hash(key));
        number
    }

    pub(super) fn len(&self) -> usize {
        self.spellings.ends.len()
    }

    /// About the memory that the terms take, until their segment is finished.
    pub(super) fn weight(&self) -> u64 {
        (self.spellings.bytes.len() + 48 * self.len()) as u64
    }

    pub(super) fn into_spellings(self) -> Spellings {
        self.spellings
    }
}
