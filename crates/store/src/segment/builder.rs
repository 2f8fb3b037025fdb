use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_128;

use super::{
    Backing, EARLIEST_TIME, Head, PackedRow, ROWS_PER_PAGE, Segment, TextSlot,
    joints::JointsBuilder, paths::PathsBuilder, terms::TermsBuilder, texts::TextsBuilder,
};
use crate::{
    part::{self, Checked, PartWriter},
    record::{Extent, Record, Spend, StoredAccess},
    text,
};

/// What an entry, an access and a record each add to a segment's weight, besides their text.
const ENTRY_WEIGHT: u64 = 64;
const ACCESS_WEIGHT: u64 = 256;
const RECORD_WEIGHT: u64 = 512;

/// One piece of searchable text.
#[derive(Clone, Copy, Debug)]
pub struct StoredEntry<'a> {
    /// The entry's text.
    pub text: &'a str,
    /// Flags in the projector's encoding, but for [`StoredEntry::BULKY`].
    pub class: u8,
    /// The 48-bit id of the entry's event.
    pub event: u64,
    /// The event's time, in milliseconds since the Unix epoch.
    pub time: Option<i64>,
    /// The tool's name for a call or a result; otherwise empty.
    pub tool: &'a str,
}

impl StoredEntry<'_> {
    /// The bit of `class` for text that is rarely shown, and is packed for size over speed.
    pub const BULKY: u8 = 0x80;
}

/// What closes a span: the entries and accesses added since the previous record.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpanEnd<'a> {
    /// The file's own number for the span's first entry.
    pub first_ordinal: u32,
    /// The last this many entries hold only until the file has a later record.
    pub n_provisional: u32,
    /// The checkpoint from which the file can be read on after the span.
    pub checkpoint: &'a [u8],
}

/// Makes a [`Segment`]: for each file, its entries and accesses, and then its record.
pub struct Builder {
    parts: PartWriter,
    records: Vec<Record>,
    traits: Vec<[u8; 2]>,
    rows: Vec<PackedRow>,
    tools: HashMap<String, u16>,
    texts: TextsBuilder,
    joints: JointsBuilder,
    terms: TermsBuilder,
    paths: PathsBuilder,
    /// The first entry with each text, by the text's hash. Files get read again and again.
    known: HashMap<u128, (u32, TextSlot)>,
    accesses: Vec<StoredAccess>,
    spends: Vec<Spend>,
    weight: u64,
    /// The number of entries and the weight at the previous record.
    span_start: (u32, u64),
}

impl Builder {
    /// Starts a segment. One that is small and stays in memory is not worth compressing.
    pub fn new(compresses: bool) -> Self {
        Self {
            parts: PartWriter::new(compresses),
            records: Vec::new(),
            traits: Vec::new(),
            rows: Vec::new(),
            tools: [(String::new(), 0)].into_iter().collect(),
            texts: TextsBuilder::default(),
            joints: JointsBuilder::default(),
            terms: TermsBuilder::default(),
            paths: PathsBuilder::default(),
            known: HashMap::default(),
            accesses: Vec::new(),
            spends: Vec::new(),
            weight: 0,
            span_start: (0, 0),
        }
    }

    /// How full the segment is; see [`Limits::segment_weight`](crate::Limits::segment_weight).
    pub fn weight(&self) -> u64 {
        self.weight + self.terms.weight()
    }

    /// Adds an entry to the current span.
    pub fn entry(&mut self, entry: StoredEntry<'_>) {
        // A merge feeds stored text back in, so only that form hashes the same every time.
        let text = text::normalize(entry.text);
        let hash = xxh3_128(text.as_bytes());
        let (place, log_length) = if let Some(&(twin, place)) = self.known.get(&hash) {
            self.terms.repeat(twin);
            (place, self.traits[twin as usize][1])
        } else {
            let is_bulky = entry.class & StoredEntry::BULKY != 0;
            let place = self.texts.add(&text, is_bulky, &mut self.parts);
            let joints = self.joints.filter(place.block(), is_bulky);
            self.known.insert(hash, (self.rows.len() as u32, place));
            (place, ((self.terms.add(&text, joints) as f32 + 1.0).log2() * 8.0) as u8)
        };
        let tool = match (self.tools.get(entry.tool), u16::try_from(self.tools.len())) {
            (Some(&tool), _) => tool,
            (None, Ok(tool)) => *self.tools.entry(entry.tool.to_owned()).or_insert(tool),
            (None, Err(_)) => 0,
        };
        let six_bytes = |number: u64| std::array::from_fn(|nth| number.to_le_bytes()[nth]);
        let time = entry.time.map_or(0, |time| (time - EARLIEST_TIME).clamp(1, (1 << 48) - 1));
        self.traits.push([entry.class, log_length]);
        self.rows.push(PackedRow {
            event: six_bytes(entry.event),
            time: six_bytes(time as u64),
            place: place.0.to_le_bytes(),
            tool: tool.to_le_bytes(),
            wording: (hash as u16).to_le_bytes(),
        });
        self.weight += entry.text.len() as u64 + ENTRY_WEIGHT;
    }

    /// Adds an access to the current span.
    pub fn access(&mut self, access: StoredAccess) {
        self.paths.add(self.records.len() as u32, &access);
        self.weight += access.path.len() as u64 + ACCESS_WEIGHT;
        self.accesses.push(access);
    }

    /// Adds tokens to the current span.
    pub fn spend(&mut self, spend: Spend) {
        self.spends.push(spend);
    }

    /// Adds a record, which owns the current span.
    pub fn record(&mut self, mut record: Record, end: SpanEnd<'_>) {
        self.weight += RECORD_WEIGHT + end.checkpoint.len() as u64;
        let now = (self.rows.len() as u32, self.weight());
        let (start, weight_before) = std::mem::replace(&mut self.span_start, now);
        let accesses = std::mem::take(&mut self.accesses);
        let written: HashSet<_> =
            accesses.iter().filter(|a| a.writes).map(|a| &a.resolved).collect();
        record.extent = Extent {
            start,
            n_entries: now.0 - start,
            n_provisional: end.n_provisional,
            first_ordinal: end.first_ordinal,
            n_written: written.len() as u32,
            weight: (now.1 - weight_before) as u32,
            ..Extent::default()
        };
        if record.summary.is_some() {
            record.extent.accesses = self.parts.compress(&part::archive(&accesses));
            record.extent.spends =
                self.parts.compress(&part::archive(&std::mem::take(&mut self.spends)));
            record.extent.checkpoint = self.parts.compress(end.checkpoint);
        }
        self.records.push(record);
    }

    /// The finished segment, in memory.
    pub fn finish(self) -> Segment {
        let Self { mut parts, records, traits, rows, tools, texts, joints, terms, paths, .. } =
            self;
        let mut tools: Vec<_> = tools.into_iter().collect();
        tools.sort_unstable_by_key(|&(_, number)| number);
        let head = part::archive(&Head {
            records,
            tools: tools.into_iter().map(|(name, _)| name).collect(),
            texts: texts.finish(&mut parts),
            joints: joints.finish(&mut parts),
            rows: rows.chunks(ROWS_PER_PAGE).map(|page| parts.write(&page.to_vec())).collect(),
            terms: terms.finish(&mut parts),
            paths: paths.finish(&mut parts),
            traits: parts.write(&traits),
        });
        let head_part = parts.write_bytes(&head);
        let head = Checked::new(head).expect("an archive that was just written is valid");
        Segment::new(head, head_part, Backing::Memory(parts.bytes))
    }
}
