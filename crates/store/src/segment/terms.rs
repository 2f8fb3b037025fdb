//! Term postings: which entries hold each term, and how often.
//!
//! A list is a run of LEB128 numbers, each the gap from the previous entry, shifted left over two
//! bits that give the frequency: 1, 2, 3 to 5, or more. Entries 3 (once) and 5 (twice) are `[3 << 2
//! | 0, 2 << 2 | 1]`. Short lists sit in the term's block; long ones are parts of their own.

use std::ops::{ControlFlow, Range};

use memchr::memmem::Finder;
use rkyv::{Archive, Serialize};

use super::{
    joints::{Joint, JointFilter},
    lexicon::{self, Block, Lexicon},
    reader::SegmentReader,
    vocabulary::{self, Spellings, Vocabulary},
};
use crate::{
    error::{StoreError, StoreResult},
    part::{Part, PartWriter},
    text::{self, Case},
};

/// Keeps a block's lists under 64 KiB: it has at most 1,536 terms.
const MAX_INLINE_BYTES: usize = 40;

/// How many terms of a text are looked up before any is counted.
const TERMS_PER_BATCH: usize = 512;

/// While building, a posting is a term's number above a count of this many bits.
const COUNT_BITS: u32 = 3;
const MAX_COUNT: u32 = (1 << COUNT_BITS) - 1;

#[derive(Archive, Serialize, Default)]
struct Lists {
    /// Where each term's list ends in `inline`.
    ends: Vec<u16>,
    inline: Vec<u8>,
    /// The part that holds the list, for each term with nothing inline, in order.
    long: Vec<Part>,
}

/// An entry that holds a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Posting {
    /// The segment's number for the entry.
    pub entry: u32,
    /// About how often the entry holds the term.
    pub frequency: u8,
}

/// The terms that contain some folded text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TermPattern {
    /// The folded text, which lies within one term.
    pub text: String,
    /// Whether the text must be at the start of the term.
    pub at_start: bool,
    /// Whether the text must be at the end of the term.
    pub at_end: bool,
}

#[derive(Default)]
pub(super) struct TermsBuilder {
    vocabulary: Vocabulary,
    /// For each term, one more than the index of its latest posting.
    latest: Vec<u32>,
    /// The postings in the order of their entries, and where each entry's postings end.
    postings: Vec<u32>,
    entry_ends: Vec<u32>,
    folded: String,
    /// The places in `folded` of the terms that are still to be counted, and their numbers.
    places: Vec<Range<usize>>,
    numbers: Vec<u32>,
}

impl TermsBuilder {
    /// Adds the next entry, notes its `joints`, and returns its number of terms.
    pub(super) fn add(&mut self, text: &str, joints: &mut JointFilter) -> u32 {
        let mut folded = std::mem::take(&mut self.folded);
        text::fold_into(text, Case::Ignore, &mut folded);
        folded.push_str(vocabulary::PADDING);
        let (bytes, is_ascii) = (folded.as_bytes(), folded.is_ascii());
        let (mut previous, mut pairs, mut n_terms) = (0..0, Vec::new(), 0);
        text::for_each_term(&folded, |term| {
            n_terms += 1;
            if !is_ascii {
                pairs.extend(text::pair(&folded, &previous, &term));
            }
            if previous.end + 1 == term.start {
                joints.extend(Joint::at(bytes, previous.end));
            } else {
                Joint::add_marks(&bytes[previous.end..term.start], joints);
            }
            previous = term.clone();
            self.places.push(term);
            if self.places.len() == TERMS_PER_BATCH {
                self.count_places(bytes);
            }
        });
        Joint::add_marks(&bytes[previous.end..], joints);
        self.places.extend(pairs.into_iter().chain(text::question_ends(&folded)));
        self.count_places(bytes);
        self.entry_ends.push(self.postings.len() as u32);
        self.folded = folded;
        n_terms
    }

    /// Looking a term up mostly misses the cache. In a loop that does nothing else, the processor
    /// waits for several at once.
    fn count_places(&mut self, folded: &[u8]) {
        let Self { vocabulary, latest, postings, entry_ends, places, numbers, .. } = self;
        numbers.extend(places.drain(..).map(|place| vocabulary.number(folded, place)));
        latest.resize(vocabulary.len(), 0);
        let (first, mut len) = (entry_ends.last().copied().unwrap_or(0), postings.len());
        postings.resize(len + numbers.len(), 0);
        for term in numbers.drain(..) {
            // Whether the entry has had this term is a coin toss, so nothing branches on it.
            let latest = &mut latest[term as usize];
            let is_new = *latest <= first;
            postings[len] = term << COUNT_BITS;
            len += usize::from(is_new);
            *latest = std::hint::select_unpredictable(is_new, len as u32, *latest);
            let posting = &mut postings[*latest as usize - 1];
            *posting += u32::from(*posting & MAX_COUNT != MAX_COUNT);
        }
        postings.truncate(len);
    }

    /// Adds the next entry, whose text is the same as that of `entry`.
    pub(super) fn repeat(&mut self, entry: u32) {
        self.postings.extend_from_within(nth_range(&self.entry_ends, entry as usize));
        self.entry_ends.push(self.postings.len() as u32);
    }

    /// What the distinct terms add to the segment's weight: about the memory that they take.
    pub(super) fn weight(&self) -> u64 {
        self.vocabulary.weight()
    }

    pub(super) fn finish(self, parts: &mut PartWriter) -> Lexicon {
        let Self { vocabulary, postings, entry_ends, .. } = self;
        let Spellings { bytes: spellings, ends: spelling_ends } = vocabulary.into_spellings();
        // A counting sort by term. Once it is done, `cursors` holds where each term's list ends.
        let mut cursors = vec![0_u32; spelling_ends.len()];
        postings.iter().for_each(|posting| cursors[(posting >> COUNT_BITS) as usize] += 1);
        cursors.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut by_term = vec![0_u32; postings.len()];
        for entry in 0..entry_ends.len() {
            for posting in &postings[nth_range(&entry_ends, entry)] {
                let cursor = &mut cursors[(posting >> COUNT_BITS) as usize];
                let class = [0, 0, 1, 2, 2, 2, 3, 3][(posting & MAX_COUNT) as usize];
                by_term[*cursor as usize] = (entry as u32) << 2 | class;
                *cursor += 1;
            }
        }
        drop(postings);

        let spell = |term: usize| &spellings[nth_range(&spelling_ends, term)];
        let start = |term| lexicon::start(spell(term), 0);
        let mut order: Vec<_> = (0..spelling_ends.len()).map(|term| (start(term), term)).collect();
        order.sort_unstable();
        let terms: Vec<_> = order
            .into_iter()
            .map(|(_, term)| (spell(term), &by_term[nth_range(&cursors, term)]))
            .collect();
        let mut list = Vec::new();
        lexicon::write(
            parts,
            &terms,
            |(spelling, _)| spelling,
            |terms, parts| {
                let mut lists = Lists::default();
                for (_, postings) in terms {
                    encode(postings, &mut list);
                    if list.len() <= MAX_INLINE_BYTES {
                        lists.inline.extend_from_slice(&list);
                    } else {
                        lists.long.push(parts.write_bytes(&list));
                    }
                    lists.ends.push(lists.inline.len() as u16);
                }
                lists
            },
        )
    }
}

fn nth_range(ends: &[u32], nth: usize) -> Range<usize> {
    nth.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[nth] as usize
}

fn encode(postings: &[u32], list: &mut Vec<u8>) {
    list.clear();
    let mut previous = 0;
    for &posting in postings {
        let mut number = posting - previous;
        previous = posting & !3;
        while number >= 0x80 {
            list.push(number as u8 | 0x80);
            number >>= 7;
        }
        list.push(number as u8);
    }
}

fn decode(list: &[u8], mut each: impl FnMut(Posting)) {
    let (mut entry, mut number, mut shift) = (0, 0_u32, 0);
    for &byte in list {
        number |= u32::from(byte & 0x7F).wrapping_shl(shift);
        shift += 7;
        if byte < 0x80 {
            entry += number >> 2;
            each(Posting { entry, frequency: [1, 2, 4, 8][number as usize & 3] });
            (number, shift) = (0, 0);
        }
    }
}

impl TermPattern {
    /// The pattern of the term that is exactly `text`.
    pub fn whole(text: &str) -> Self {
        Self { text: text.to_owned(), at_start: true, at_end: true }
    }

    /// What a block's keys hold wherever one of them matches.
    fn needle(&self) -> String {
        let edge = |is_anchored| if is_anchored { "\0" } else { "" };
        [edge(self.at_start), &self.text, edge(self.at_end)].concat()
    }
}

/// A term of one segment. Its postings are read only if they are asked for.
pub struct Term<'a> {
    /// The term, folded.
    pub text: &'a str,
    segment: SegmentReader<'a>,
    list: List<'a>,
}

enum List<'a> {
    Inline(&'a [u8]),
    Long(Part),
}

impl Term<'_> {
    /// How many bytes reading the postings takes, beyond those that finding the term took.
    pub fn cost(&self) -> usize {
        match self.list {
            List::Inline(_) => 0,
            List::Long(part) => part.len as usize,
        }
    }

    /// Calls `each` with the term's postings, in the order of their entries.
    pub fn postings(&self, each: impl FnMut(Posting)) -> StoreResult<()> {
        match self.list {
            List::Inline(list) => decode(list, each),
            List::Long(part) => decode(&self.segment.bytes(part)?, each),
        }
        Ok(())
    }
}

impl SegmentReader<'_> {
    /// Calls `each` once with every term that matches any of the patterns, until it breaks. No block
    /// of the dictionary is read twice.
    pub fn terms(
        self,
        patterns: &[TermPattern],
        mut each: impl FnMut(Term<'_>) -> StoreResult<ControlFlow<()>>,
    ) -> StoreResult<ControlFlow<()>> {
        let lexicon = &self.head().terms;
        let needles: Vec<_> = patterns.iter().map(TermPattern::needle).collect();
        let finders: Vec<_> = needles.iter().map(Finder::new).collect();
        let mut visits = Vec::new();
        for finder in &finders {
            visits.extend(
                lexicon.admitting(self, finder.needle())?.into_iter().map(|block| (block, finder)),
            );
        }
        visits.sort_by_key(|&(block, _)| block);
        for visits in visits.chunk_by(|a, b| a.0 == b.0) {
            let block = self.read::<Block<Lists>>(lexicon.block(visits[0].0))?;
            let found = visits.iter().flat_map(|(_, finder)| lexicon::matches(&block.keys, finder));
            let mut found: Vec<_> = found.collect();
            found.sort_unstable_by_key(|&(nth, _)| nth);
            found.dedup_by_key(|&mut (nth, _)| nth);

            let lists = &block.values;
            let inline = |nth: usize| {
                let end = |nth: usize| usize::from(lists.ends[nth].to_native());
                &lists.inline[nth.checked_sub(1).map_or(0, end)..end(nth)]
            };
            let (mut counted, mut n_long) = (0, 0);
            for (nth, text) in found {
                let list = if inline(nth).is_empty() {
                    n_long += (counted..nth).filter(|&before| inline(before).is_empty()).count();
                    counted = nth;
                    List::Long(lists.long[n_long].get())
                } else {
                    List::Inline(inline(nth))
                };
                let text = str::from_utf8(text).map_err(StoreError::damaged)?;
                if each(Term { text, segment: self, list })?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    pub(super) fn long_lists(self) -> StoreResult<Vec<Part>> {
        let mut parts = Vec::new();
        for part in self.head().terms.candidates(self, b"")? {
            parts
                .extend(self.read::<Block<Lists>>(part)?.values.long.iter().map(|part| part.get()));
        }
        Ok(parts)
    }
}
