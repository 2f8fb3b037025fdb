//! Writes one rkyv archive into a segment, and reads it back.

use std::{cell::RefCell, marker::PhantomData, ops::Deref};

use rkyv::{
    Archive, Deserialize, Serialize,
    api::high::{HighSerializer, HighValidator},
    bytecheck::CheckBytes,
    rancor,
    ser::allocator::ArenaHandle,
    util::AlignedVec,
};
use xxhash_rust::xxh3::xxh3_64;
use zstd::{
    bulk::{Compressor, Decompressor},
    zstd_safe::WriteBuf,
};

use crate::error::{StoreError, StoreResult};

/// Level 2 is a sixth slower for 4% less; level -1, a tenth faster for a third more.
const ZSTD_LEVEL: i32 = 1;

/// Where some bytes are in a segment. The default is no bytes.
#[derive(
    Archive,
    Serialize,
    Deserialize,
    serde::Serialize,
    serde::Deserialize,
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
)]
pub(crate) struct Part {
    pub(crate) offset: u32,
    pub(crate) len: u32,
    /// The length once decompressed, or 0 if the bytes are not compressed.
    plain_len: u32,
    checksum: u32,
}

impl Part {
    /// Everything from the segment's start to the end of `last`, unchecked.
    pub(crate) fn up_to(last: Self) -> Self {
        Self { len: last.offset + last.len, ..Self::default() }
    }

    pub(crate) fn end(self) -> u64 {
        u64::from(self.offset) + u64::from(self.len)
    }

    pub(crate) fn check(self, bytes: &[u8]) -> StoreResult<()> {
        let is_intact = bytes.len() == self.len as usize && xxh3_64(bytes) as u32 == self.checksum;
        is_intact.then_some(()).ok_or_else(|| StoreError::damaged("a checksum does not match"))
    }

    /// Checks the part's bytes as stored, and decompresses them if need be.
    pub(crate) fn unpack(self, stored: AlignedVec) -> StoreResult<AlignedVec> {
        self.check(&stored)?;
        if self.plain_len == 0 {
            return Ok(stored);
        }
        let mut plain = AlignedVec::with_capacity(self.plain_len as usize);
        plain.resize(self.plain_len as usize, 0);
        decompress(&stored, &mut plain[..])?;
        Ok(plain)
    }

    /// Like [`Part::unpack`], for bytes that need no alignment. A plain vector need not be zeroed.
    pub(crate) fn unpack_unaligned(self, stored: &[u8]) -> StoreResult<Vec<u8>> {
        self.check(stored)?;
        if self.plain_len == 0 {
            return Ok(stored.to_vec());
        }
        let mut plain = Vec::with_capacity(self.plain_len as usize);
        decompress(stored, &mut plain)?;
        Ok(plain)
    }
}

fn decompress(stored: &[u8], plain: &mut (impl WriteBuf + ?Sized)) -> StoreResult<usize> {
    thread_local!(static ZSTD: RefCell<Decompressor<'static>> = RefCell::default());
    ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(stored, plain))
        .map_err(StoreError::damaged)
}

impl ArchivedPart {
    pub(crate) fn get(&self) -> Part {
        let Self { offset, len, plain_len, checksum } = *self;
        Part {
            offset: offset.into(),
            len: len.into(),
            plain_len: plain_len.into(),
            checksum: checksum.into(),
        }
    }
}

/// Anything that can be written as an rkyv archive.
pub(crate) trait Archivable:
    for<'a> Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, rancor::Panic>>
{
}

impl<T> Archivable for T where
    T: for<'a> Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, rancor::Panic>>
{
}

pub(crate) fn archive(value: &impl Archivable) -> AlignedVec {
    let Ok(bytes) = rkyv::to_bytes(value);
    bytes
}

/// A fingerprint of rkyv's layout, which changes if a host's build switches on one of its format
/// features.
pub(crate) fn layout_fingerprint() -> u64 {
    xxh3_64(&archive(&(1_u8, 2_u64, vec![3_u16], String::from("layout fingerprint"))))
}

/// A segment's bytes, as they are written.
pub(crate) struct PartWriter {
    pub(crate) bytes: Vec<u8>,
    /// The compressor, with the buffer that it writes to. `None` leaves everything uncompressed.
    zstd: Option<(Compressor<'static>, Vec<u8>)>,
}

impl PartWriter {
    pub(crate) fn new(compresses: bool) -> Self {
        let zstd = compresses
            .then(|| (Compressor::new(ZSTD_LEVEL).expect("the level is valid"), Vec::new()));
        Self { bytes: Vec::new(), zstd }
    }

    pub(crate) fn write(&mut self, value: &impl Archivable) -> Part {
        append(&mut self.bytes, &archive(value), 0)
    }

    pub(crate) fn write_bytes(&mut self, bytes: &[u8]) -> Part {
        append(&mut self.bytes, bytes, 0)
    }

    pub(crate) fn compress(&mut self, plain: &[u8]) -> Part {
        let Some((zstd, buffer)) = self.zstd.as_mut().filter(|_| plain.len() > 256) else {
            return self.write_bytes(plain);
        };
        buffer.clear();
        buffer.reserve(zstd::compress_bound(plain.len()));
        zstd.compress_to_buffer(plain, buffer).expect("the buffer holds the worst case");
        append(&mut self.bytes, buffer, plain.len())
    }
}

fn append(segment: &mut Vec<u8>, bytes: &[u8], plain_len: usize) -> Part {
    let narrow = |n: usize| u32::try_from(n).expect("a segment is full long before 4 GiB");
    let (offset, len) = (narrow(segment.len()), narrow(bytes.len()));
    segment.extend_from_slice(bytes);
    Part { offset, len, plain_len: narrow(plain_len), checksum: xxh3_64(bytes) as u32 }
}

/// An archived `T` with the buffer that holds it, validated once and then read in place.
pub(crate) struct Checked<T> {
    bytes: AlignedVec,
    _type: PhantomData<fn() -> T>,
}

impl<T: Archive<Archived: for<'a> CheckBytes<HighValidator<'a, rancor::Failure>>>> Checked<T> {
    pub(crate) fn new(bytes: AlignedVec) -> StoreResult<Self> {
        rkyv::access::<T::Archived, _>(&bytes)
            .map_err(|_| StoreError::damaged("a value is malformed"))?;
        Ok(Self { bytes, _type: PhantomData })
    }
}

impl<T: Archive> Deref for Checked<T> {
    type Target = T::Archived;

    #[allow(unsafe_code)]
    fn deref(&self) -> &T::Archived {
        // SAFETY: `new`, the only constructor, validated these bytes as this type. They are private
        // and never changed, and moving an `AlignedVec` leaves its buffer where it is.
        unsafe { rkyv::access_unchecked(&self.bytes) }
    }
}
