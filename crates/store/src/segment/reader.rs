use std::sync::OnceLock;

use rkyv::{Archive, api::high::HighValidator, bytecheck::CheckBytes, rancor, util::AlignedVec};

use super::{ArchivedHead, Backing, EARLIEST_TIME, ROWS_PER_PAGE, Row, Segment, TextSlot, Traits};
use crate::{
    error::{StoreError, StoreResult},
    part::{Checked, Part},
};

/// Where the bytes of stored segments are.
pub(crate) trait Pages: Sync {
    /// Appends one part of the segment with this id to `bytes`.
    fn read(&self, segment: u32, part: Part, bytes: &mut AlignedVec) -> StoreResult<()>;
}

/// A segment, with the snapshot that its bytes are in if it is stored.
#[derive(Clone, Copy)]
pub struct SegmentReader<'a> {
    pub(crate) segment: &'a Segment,
    pub(crate) snapshot: Option<&'a dyn Pages>,
}

impl Segment {
    /// Reads the head of a stored segment.
    pub(crate) fn load(snapshot: &dyn Pages, id: u32, head_part: Part) -> StoreResult<Self> {
        let backing = Backing::Stored(id);
        let head = Checked::new(head_part.unpack(backing.read(Some(snapshot), head_part)?)?)?;
        Ok(Self::new(head, head_part, backing))
    }
}

impl Backing {
    /// Copies a part's bytes, as stored, to where they are aligned.
    fn read(&self, snapshot: Option<&dyn Pages>, part: Part) -> StoreResult<AlignedVec> {
        let mut bytes = AlignedVec::with_capacity(part.len as usize);
        match self {
            Self::Memory(all) => {
                bytes.extend_from_slice(&all[part.offset as usize..part.end() as usize])
            }
            Self::Spilled(extent) => extent.read(part, &mut bytes)?,
            Self::Stored(id) => snapshot.ok_or(StoreError::Busy)?.read(*id, part, &mut bytes)?,
        }
        Ok(bytes)
    }
}

impl<'a> SegmentReader<'a> {
    pub(super) fn head(self) -> &'a ArchivedHead {
        &self.segment.head
    }

    /// A part's bytes, checked and decompressed.
    pub(crate) fn bytes(self, part: Part) -> StoreResult<AlignedVec> {
        part.unpack(self.segment.backing.read(self.snapshot, part)?)
    }

    /// Like [`SegmentReader::bytes`], for a part that is no archive.
    pub(crate) fn unaligned_bytes(self, part: Part) -> StoreResult<Vec<u8>> {
        part.unpack_unaligned(&self.segment.backing.read(self.snapshot, part)?)
    }

    pub(crate) fn read<T>(self, part: Part) -> StoreResult<Checked<T>>
    where
        T: Archive<Archived: for<'v> CheckBytes<HighValidator<'v, rancor::Failure>>>,
    {
        Checked::new(self.bytes(part)?)
    }

    fn read_once<T>(
        self,
        cell: &'a OnceLock<Checked<T>>,
        part: Part,
    ) -> StoreResult<&'a T::Archived>
    where
        T: Archive<Archived: for<'v> CheckBytes<HighValidator<'v, rancor::Failure>>>,
    {
        if let Some(value) = cell.get() {
            return Ok(value);
        }
        let value = self.read(part)?;
        Ok(cell.get_or_init(|| value))
    }

    /// The number of entries.
    pub fn n_entries(self) -> usize {
        self.head()
            .records
            .last()
            .map_or(0, |last| (last.extent.start + last.extent.n_entries) as usize)
    }

    /// A function from an entry's number to its traits.
    pub fn traits(self) -> StoreResult<impl Fn(u32) -> Traits + Copy + Sync + use<'a>> {
        let all = self.read_once(&self.segment.traits, self.head().traits.get())?.as_slice();
        Ok(move |entry: u32| {
            let [class, log_length] = all[entry as usize];
            Traits { class, log_length }
        })
    }

    /// The row of an entry.
    pub fn row(self, entry: u32) -> StoreResult<Row<'a>> {
        let page = entry as usize / ROWS_PER_PAGE;
        let rows = self.read_once(&self.segment.rows[page], self.head().rows[page].get())?;
        let row = &rows[entry as usize % ROWS_PER_PAGE];
        let widen = |[a, b, c, d, e, f]: [u8; 6]| u64::from_le_bytes([a, b, c, d, e, f, 0, 0]);
        Ok(Row {
            event: widen(row.event),
            time: Some(widen(row.time))
                .filter(|&time| time != 0)
                .map(|time| time as i64 + EARLIEST_TIME),
            tool: &self.head().tools[usize::from(u16::from_le_bytes(row.tool))],
            wording: u16::from_le_bytes(row.wording),
            place: TextSlot(u32::from_le_bytes(row.place)),
        })
    }

    /// Checks every part against its checksum.
    pub(crate) fn verify(self) -> StoreResult<()> {
        let head = self.head();
        let files = head.records.iter().filter(|record| record.summary.is_some());
        let spans = files.flat_map(|record| {
            [&record.extent.accesses, &record.extent.spends, &record.extent.checkpoint]
        });
        let listed = head.texts.iter().chain(head.rows.iter()).chain(spans).chain([&head.traits]);
        let mut parts = self.long_lists()?;
        parts.extend(
            listed.map(|part| part.get()).chain(head.terms.parts()).chain(head.paths.parts()),
        );
        parts.extend(head.joints.iter().flat_map(|joints| joints.parts()));
        parts.push(self.segment.head_part);
        parts.sort_unstable_by_key(|part| part.offset);
        parts
            .into_iter()
            .try_for_each(|part| part.check(&self.segment.backing.read(self.snapshot, part)?))
    }

    /// All the segment's bytes, as stored.
    pub(crate) fn whole(self) -> StoreResult<AlignedVec> {
        self.segment.backing.read(self.snapshot, Part::up_to(self.segment.head_part))
    }
}
