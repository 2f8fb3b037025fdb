//! Tells which blocks of text cannot have a phrase, without decompressing them.
//!
//! Postings know no positions, so every entry with a phrase's words is a candidate for it. Each block
//! therefore has a Bloom filter of its joints: the places where one space parts two words, and runs
//! of punctuation, which no term has. The filters are stored by bit rather than by block, so one read
//! tests a joint against all blocks.

use rkyv::{Archive, Serialize};

use super::{bitmaps::Bitmaps, reader::SegmentReader};
use crate::{
    error::StoreResult,
    part::{Part, PartWriter},
};

/// The size of a filter, for a block of conversation and for one of tool text. Twice the first
/// makes the index 1% larger, and no search measurably faster.
const FILTER_BITS: [usize; 2] = [1 << 12, 1 << 14];

/// The hash of two or three marks of punctuation, or of a space between letters with the three bytes
/// on each side of it. Numbers would fill the filters, and their postings narrow well enough.
#[derive(Clone, Copy, Debug)]
pub struct Joint(u64);

impl Joint {
    /// Those that any text with this folded literal has.
    pub fn all_in(folded: &str) -> Vec<Self> {
        let spaces = memchr::memchr_iter(b' ', folded.as_bytes());
        let mut joints: Vec<_> = spaces.filter_map(|at| Self::at(folded.as_bytes(), at)).collect();
        Self::add_marks(folded.as_bytes(), &mut joints);
        joints
    }

    fn of(bytes: [u8; 8]) -> Self {
        Self(u64::from_le_bytes(bytes).wrapping_mul(0x9E37_79B9_7F4A_7C15))
    }

    /// Adds the joints of the punctuation in `text`.
    #[inline]
    pub(super) fn add_marks(text: &[u8], joints: &mut impl Extend<Self>) {
        // The last two bytes, each 0 unless it is a mark.
        let [mut a, mut b] = [0; 2];
        for &byte in text {
            let c = if byte.is_ascii_punctuation() && byte != b'_' { byte } else { 0 };
            if b != 0 && c != 0 {
                joints.extend([0, a].map(|a| Self::of([a, b, c, 0, 0, 0, 0, 0])));
            }
            [a, b] = [b, c];
        }
    }

    #[inline]
    pub(super) fn at(folded: &[u8], at: usize) -> Option<Self> {
        let &[a, b, c, space, d, e, f] = folded.get(at.checked_sub(3)?..)?.first_chunk()?;
        let is_joint = space == b' ' && c.is_ascii_alphabetic() && d.is_ascii_alphabetic();
        is_joint.then(|| Self::of([a, b, c, d, e, f, 0, 0]))
    }

    /// Its bits in a filter of `n_bits`, which is a power of two.
    fn bits(self, n_bits: usize) -> [usize; 2] {
        [50, 36].map(|shift| (self.0 >> shift) as usize & (n_bits - 1))
    }
}

pub(super) struct JointFilter(Box<[u64]>);

impl Extend<Joint> for JointFilter {
    #[inline]
    fn extend<I: IntoIterator<Item = Joint>>(&mut self, joints: I) {
        let n_bits = self.0.len() * 64;
        let bits = joints.into_iter().flat_map(|joint| joint.bits(n_bits));
        bits.for_each(|bit| self.0[bit / 64] |= 1 << (bit % 64));
    }
}

impl JointFilter {
    fn ones(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(nth, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| nth * 64 + rest.trailing_zeros() as usize)
        })
    }
}

/// The filters of the blocks of conversation, or of those of tool text.
#[derive(Archive, Serialize)]
pub(super) struct Joints {
    /// The numbers of the blocks, in order.
    blocks: Vec<u32>,
    filters: Bitmaps,
}

impl ArchivedJoints {
    pub(super) fn parts(&self) -> impl Iterator<Item = Part> {
        self.filters.parts()
    }
}

#[derive(Default)]
pub(super) struct JointsBuilder([Vec<(u32, JointFilter)>; 2]);

impl JointsBuilder {
    /// The filter of the block that a text was last added to.
    pub(super) fn filter(&mut self, block: usize, is_bulky: bool) -> &mut JointFilter {
        let (filters, n_bits) =
            (&mut self.0[usize::from(is_bulky)], FILTER_BITS[usize::from(is_bulky)]);
        if filters.last().is_none_or(|&(last, _)| last != block as u32) {
            filters.push((block as u32, JointFilter(vec![0; n_bits / 64].into())));
        }
        &mut filters.last_mut().expect("one was just added").1
    }

    pub(super) fn finish(self, parts: &mut PartWriter) -> [Joints; 2] {
        [0, 1].map(|stream| {
            let filters = &self.0[stream];
            let ones = filters.iter().map(|(_, filter)| filter.ones());
            Joints {
                blocks: filters.iter().map(|&(block, _)| block).collect(),
                filters: Bitmaps::write(parts, FILTER_BITS[stream], ones),
            }
        })
    }
}

impl SegmentReader<'_> {
    /// For each block of text, whether some text in it may have all these joints.
    pub fn blocks_with(self, joints: &[Joint]) -> StoreResult<Vec<bool>> {
        let mut admitted = vec![false; self.n_text_blocks()];
        for (stream, n_bits) in self.head().joints.iter().zip(FILTER_BITS) {
            let bits = joints.iter().flat_map(|joint| joint.bits(n_bits));
            for nth in stream.filters.with_all(self, stream.blocks.len(), bits)? {
                admitted[stream.blocks[nth].to_native() as usize] = true;
            }
        }
        Ok(admitted)
    }
}
