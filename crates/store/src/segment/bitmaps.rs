//! For each of a fixed number of features, a bitmap of the blocks that have it.

use rkyv::{Archive, Serialize};

use super::reader::SegmentReader;
use crate::{
    error::StoreResult,
    part::{Part, PartWriter},
};

/// A lookup reads a whole page, and each page adds to its segment's head.
const PAGE_BYTES: usize = 3 << 10;

/// With fewer blocks than this, reading them all is as quick as reading bitmaps.
pub(super) const MIN_BLOCKS: usize = 4;

/// With no pages, every block may have every feature.
#[derive(Archive, Serialize, Default)]
pub(super) struct Bitmaps {
    pages: Vec<Part>,
}

/// The bytes of one bitmap, and the number of bitmaps in a page.
fn layout(n_blocks: usize) -> (usize, usize) {
    let width = n_blocks.div_ceil(8).max(1);
    (width, PAGE_BYTES.div_ceil(width))
}

impl Bitmaps {
    /// `blocks` gives the features of each block.
    pub(super) fn write(
        parts: &mut PartWriter,
        n_features: usize,
        blocks: impl ExactSizeIterator<Item: Iterator<Item = usize>>,
    ) -> Self {
        if blocks.len() < MIN_BLOCKS {
            return Self::default();
        }
        let (width, per_page) = layout(blocks.len());
        let mut bitmaps = vec![0_u8; width * n_features];
        for (nth, features) in blocks.enumerate() {
            features.for_each(|feature| bitmaps[feature * width + nth / 8] |= 1 << (nth % 8));
        }
        Self {
            pages: bitmaps.chunks(width * per_page).map(|page| parts.write_bytes(page)).collect(),
        }
    }
}

impl ArchivedBitmaps {
    /// The blocks that may have all these features, in order.
    pub(super) fn with_all(
        &self,
        segment: SegmentReader<'_>,
        n_blocks: usize,
        features: impl Iterator<Item = usize>,
    ) -> StoreResult<Vec<usize>> {
        let (width, per_page) = layout(n_blocks);
        let mut admitted = vec![u8::MAX; width];
        for feature in features {
            let Some(page) = self.pages.get(feature / per_page) else { break };
            let page = segment.bytes(page.get())?;
            let bitmap = &page[feature % per_page * width..][..width];
            admitted.iter_mut().zip(bitmap).for_each(|(admitted, bits)| *admitted &= bits);
            if admitted.iter().map(|bits| bits.count_ones()).sum::<u32>() <= 1 {
                break;
            }
        }
        Ok((0..n_blocks).filter(|nth| admitted[nth / 8] >> (nth % 8) & 1 == 1).collect())
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = Part> {
        self.pages.iter().map(|part| part.get())
    }
}
