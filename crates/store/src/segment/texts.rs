//! The text of entries, in compressed blocks.
//!
//! A block is its texts end to end, then where each ends and their number, as little-endian `u32`s.

use std::sync::Arc;

use super::{SLOT_BITS, TextSlot, reader::SegmentReader};
use crate::{
    error::{StoreError, StoreResult},
    limits::limits,
    part::{Part, PartWriter},
    recent::Recent,
};

#[derive(Default)]
pub(super) struct TextsBuilder {
    blocks: Vec<Part>,
    open: [OpenBlock; 2],
}

#[derive(Default)]
struct OpenBlock {
    number: usize,
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl TextsBuilder {
    pub(super) fn add(&mut self, text: &str, is_bulky: bool, parts: &mut PartWriter) -> TextSlot {
        let stream = usize::from(is_bulky);
        // A huge text goes alone, or each small neighbour would cost as much to read.
        if text.len() > 4 * limits().text_block_bytes[stream] {
            self.close(stream, parts);
        }
        let open = &mut self.open[stream];
        if open.ends.is_empty() {
            open.number = self.blocks.len();
            self.blocks.push(Part::default());
        }
        let place = TextSlot((open.number << SLOT_BITS | open.ends.len()) as u32);
        open.bytes.extend_from_slice(text.as_bytes());
        open.ends.push(open.bytes.len() as u32);
        if open.bytes.len() >= limits().text_block_bytes[stream]
            || open.ends.len() == 1 << SLOT_BITS
        {
            self.close(stream, parts);
        }
        place
    }

    fn close(&mut self, stream: usize, parts: &mut PartWriter) {
        let open = &mut self.open[stream];
        if !open.ends.is_empty() {
            open.ends.push(open.ends.len() as u32);
            open.bytes.extend(open.ends.drain(..).flat_map(u32::to_le_bytes));
            self.blocks[open.number] = parts.compress(&open.bytes);
            open.bytes.clear();
        }
    }

    pub(super) fn finish(mut self, parts: &mut PartWriter) -> Vec<Part> {
        (0..self.open.len()).for_each(|stream| self.close(stream, parts));
        self.blocks
    }
}

/// Some entries' text, decompressed.
pub struct TextBlock(Vec<u8>);

impl TextBlock {
    fn ends(&self) -> &[[u8; 4]] {
        let Some((count, words)) = self.0.as_rchunks::<4>().1.split_last() else { return &[] };
        &words[words.len().saturating_sub(u32::from_le_bytes(*count) as usize)..]
    }

    /// The number of texts.
    pub fn n_slots(&self) -> usize {
        self.ends().len()
    }

    /// The text in this slot of the block.
    pub fn get(&self, slot: usize) -> StoreResult<&str> {
        let end = |slot: usize| Some(u32::from_le_bytes(*self.ends().get(slot)?) as usize);
        let bytes = || self.0.get(slot.checked_sub(1).map_or(Some(0), end)?..end(slot)?);
        let text = bytes().and_then(|bytes| simdutf8::basic::from_utf8(bytes).ok());
        text.ok_or_else(|| StoreError::damaged("a text block is malformed"))
    }
}

/// Keeps the last few blocks, for reading entries that lie near one another.
#[derive(Default)]
pub struct TextCache {
    /// Each block under its segment's address and its number.
    blocks: Recent<(usize, usize), Arc<TextBlock>, 4>,
}

impl TextCache {
    /// The block that holds `place`.
    pub fn block(
        &mut self,
        segment: SegmentReader<'_>,
        place: TextSlot,
    ) -> StoreResult<Arc<TextBlock>> {
        let key = (std::ptr::from_ref(segment.head()).addr(), place.block());
        if let Some(block) = self.blocks.get(&key) {
            return Ok(block);
        }
        let block = Arc::new(segment.text_block(place.block())?);
        self.blocks.insert(key, block.clone());
        Ok(block)
    }

    /// Calls `take` with the text of an entry.
    pub fn with_text<T>(
        &mut self,
        segment: SegmentReader<'_>,
        entry: u32,
        take: impl FnOnce(&str) -> T,
    ) -> StoreResult<T> {
        let place = segment.row(entry)?.place;
        self.block(segment, place)?.get(place.slot()).map(take)
    }
}

impl SegmentReader<'_> {
    /// The number of text blocks.
    pub fn n_text_blocks(self) -> usize {
        self.head().texts.len()
    }

    /// Reads and decompresses one block.
    pub fn text_block(self, number: usize) -> StoreResult<TextBlock> {
        Ok(TextBlock(self.unaligned_bytes(self.head().texts[number].get())?))
    }
}
