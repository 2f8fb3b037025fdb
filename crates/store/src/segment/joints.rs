//! Tells which blocks of tool text cannot have a phrase, without decompressing them.
//!
//! Postings know no positions, so every entry with a phrase's words is a candidate for it. Each such
//! block therefore has a Bloom filter of its joints: the places where one space parts two words.

use super::reader::SegmentReader;
use crate::error::StoreResult;

/// A full block has a few thousand distinct joints, of which about one in ten then passes by chance.
const FILTER_BITS: usize = 1 << 14;

/// The hash of a space between letters or digits, with the three bytes on each side of it.
#[derive(Clone, Copy, Debug)]
pub struct Joint(u64);

impl Joint {
    /// Those that any text with this folded literal has.
    pub fn all_in(folded: &str) -> Vec<Self> {
        memchr::memchr_iter(b' ', folded.as_bytes())
            .filter_map(|at| Self::at(folded.as_bytes(), at))
            .collect()
    }

    #[inline]
    pub(super) fn at(folded: &[u8], at: usize) -> Option<Self> {
        let &[a, b, c, space, d, e, f] = folded.get(at.checked_sub(3)?..)?.first_chunk()?;
        let is_joint = space == b' ' && c.is_ascii_alphanumeric() && d.is_ascii_alphanumeric();
        is_joint.then(|| {
            Self(u64::from_le_bytes([a, b, c, d, e, f, 0, 0]).wrapping_mul(0x9E37_79B9_7F4A_7C15))
        })
    }

    fn bits(self) -> [usize; 2] {
        [50, 36].map(|shift| (self.0 >> shift) as usize % FILTER_BITS)
    }
}

pub(super) struct JointFilter(pub(super) Box<[u8; FILTER_BITS / 8]>);

impl Default for JointFilter {
    fn default() -> Self {
        Self(Box::new([0; _]))
    }
}

impl Extend<Joint> for JointFilter {
    #[inline]
    fn extend<I: IntoIterator<Item = Joint>>(&mut self, joints: I) {
        joints.into_iter().flat_map(Joint::bits).for_each(|bit| self.0[bit / 8] |= 1 << (bit % 8));
    }
}

impl SegmentReader<'_> {
    /// Whether some text in a block may have all these joints.
    pub fn may_have_joints(self, block: usize, joints: &[Joint]) -> StoreResult<bool> {
        let filters = &self.head().joints;
        let Ok(nth) = filters.binary_search_by_key(&block, |filter| filter.0.to_native() as usize)
        else {
            return Ok(true);
        };
        let filter = self.bytes(filters[nth].1.get())?;
        Ok(joints
            .iter()
            .flat_map(|joint| joint.bits())
            .all(|bit| filter.get(bit / 8).is_none_or(|byte| byte >> (bit % 8) & 1 == 1)))
    }
}
