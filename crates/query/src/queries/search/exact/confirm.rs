//! Reads text to see which words an entry really has.

use std::sync::{
    OnceLock,
    atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed},
};

use sidx_store::{TextBlock, TextSlot, limits};

use crate::{
    corpus::view::View,
    error::Result,
    queries::search::word::{Haystack, Word, WordSet},
};

/// The text blocks of one query. None is decompressed twice to confirm an entry.
pub(super) struct Texts<'a> {
    view: &'a View<'a>,
    pub(super) words: &'a [Word],
    /// The state of each block, by segment and then by block.
    blocks: Vec<OnceLock<Vec<OnceLock<BlockState>>>>,
    /// By segment, word and block, whether the block has the word's joints.
    admitted: Vec<Vec<OnceLock<Vec<bool>>>>,
    n_kept: AtomicUsize,
}

enum BlockState {
    /// The block, and for each text and word, [`UNTRIED`] or whether it matches.
    Kept(TextBlock, Vec<AtomicU8>),
    /// For each text, the set of words in it.
    Judged(Vec<WordSet>),
}

const UNTRIED: u8 = 2;

impl<'a> Texts<'a> {
    pub(super) fn new(view: &'a View<'a>, words: &'a [Word]) -> Self {
        Self {
            view,
            words,
            blocks: view.reader.segments().map(|_| OnceLock::new()).collect(),
            admitted: view
                .reader
                .segments()
                .map(|_| words.iter().map(|_| OnceLock::new()).collect())
                .collect(),
            n_kept: AtomicUsize::new(0),
        }
    }

    fn read(&self, segment: usize, place: TextSlot) -> Result<TextBlock> {
        self.view.check_cancel()?;
        Ok(self.view.reader.segment(segment).text_block(place.block())?)
    }

    /// Whether the text at `place` has word number `word`.
    pub(super) fn has(&self, segment: usize, place: TextSlot, word: usize) -> Result<bool> {
        if !self.may_have(segment, place, word)? {
            return Ok(false);
        }
        let n_blocks = self.view.reader.segment(segment).n_text_blocks();
        let blocks =
            self.blocks[segment].get_or_init(|| (0..n_blocks).map(|_| OnceLock::new()).collect());
        let cell = &blocks[place.block()];
        let known = match cell.get() {
            Some(known) => known,
            None => {
                let known = self.learn(self.read(segment, place)?)?;
                cell.get_or_init(|| known)
            }
        };
        match known {
            BlockState::Judged(sets) => Ok(sets[place.slot()].contains(word)),
            BlockState::Kept(block, verdicts) => {
                let verdict = &verdicts[place.slot() * self.words.len() + word];
                if verdict.load(Relaxed) == UNTRIED {
                    verdict.store(
                        self.words[word]
                            .is_in(&Haystack::new(block.get(place.slot())?, self.view.guard()))
                            .into(),
                        Relaxed,
                    );
                }
                Ok(verdict.load(Relaxed) == 1)
            }
        }
    }

    fn may_have(&self, segment: usize, place: TextSlot, word: usize) -> Result<bool> {
        let (joints, cell) = (&self.words[word].joints, &self.admitted[segment][word]);
        if joints.is_empty() {
            return Ok(true);
        }
        if let Some(admitted) = cell.get() {
            return Ok(admitted[place.block()]);
        }
        let admitted = self.view.reader.segment(segment).blocks_with(joints)?;
        Ok(cell.get_or_init(|| admitted)[place.block()])
    }

    /// Keeps the block, or else matches every word against all its texts now, which is cheap beside
    /// decompressing it.
    fn learn(&self, block: TextBlock) -> Result<BlockState> {
        if self.n_kept.fetch_add(1, Relaxed) < limits().kept_blocks {
            let verdicts =
                (0..block.n_slots() * self.words.len()).map(|_| AtomicU8::new(UNTRIED)).collect();
            return Ok(BlockState::Kept(block, verdicts));
        }
        let judge = |slot| {
            let haystack = Haystack::new(block.get(slot)?, self.view.guard());
            Ok((0..self.words.len()).filter(|&nth| self.words[nth].is_in(&haystack)).collect())
        };
        Ok(BlockState::Judged((0..block.n_slots()).map(judge).collect::<Result<_>>()?))
    }
}
