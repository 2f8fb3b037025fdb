//! Makes lines in parallel and writes them in order, a batch at a time, so that memory stays flat.

use std::{io::Write, mem, ops::Range};

use rayon::prelude::*;
use sidx_store::TextCache;

use super::{
    end::FeedEnd,
    lines::{Lines, Piece},
    rows::{ByTable, EventRow, Table},
};
use crate::{
    corpus::ix::SessionIx,
    error::{Error, Result},
};

/// About how many bytes of lines make a batch. One is written while the next is made.
const BATCH_BYTES: usize = 4 << 20;
/// A long session is cut into pieces of about this size, so that threads can share it.
const PIECE_BYTES: usize = 256 << 10;
/// Estimates, since a text's length is not known until it is read.
const LINE_BYTES: usize = 300;
const TERM_BYTES: usize = 8;

pub(super) struct Stream<'a, 'o> {
    lines: Lines<'a>,
    out: &'o mut dyn Write,
    batch: Vec<Piece<'a>>,
    batch_bytes: usize,
    /// The lines of the batch before, not yet written.
    made: Vec<Vec<u8>>,
}

impl<'a, 'o> Stream<'a, 'o> {
    pub(super) fn new(lines: Lines<'a>, out: &'o mut dyn Write) -> Self {
        Self { lines, out, batch: Vec::new(), batch_bytes: 0, made: Vec::new() }
    }

    /// Sets the rows of a session that have these places.
    pub(super) fn session(&mut self, session: SessionIx, due: ByTable<Range<usize>>) -> Result<()> {
        let [own, events, accesses] = due;
        if !own.is_empty() {
            self.add(Piece::Session(session), LINE_BYTES)?;
        }
        if !events.is_empty() {
            self.events(session, events.start, &self.lines.rows.events(session)?[events])?;
        }
        if !accesses.is_empty() {
            let n_bytes = accesses.len() * LINE_BYTES;
            self.add(Piece::Accesses { session, places: accesses }, n_bytes)?;
        }
        Ok(())
    }

    fn events(&mut self, session: SessionIx, first: usize, all: &[EventRow<'a>]) -> Result<()> {
        let (mut start, mut n_bytes) = (0, 0);
        for (end, event) in (1..).zip(all) {
            n_bytes += LINE_BYTES + event.traits.length() as usize * TERM_BYTES;
            if n_bytes >= PIECE_BYTES || end == all.len() {
                let events = all[start..end].to_vec();
                self.add(Piece::Events { session, first: first + start, events }, n_bytes)?;
                (start, n_bytes) = (end, 0);
            }
        }
        Ok(())
    }

    /// Deletes the rows of a session that have these places.
    pub(super) fn deletions(&mut self, key: &'a str, gone: ByTable<Range<usize>>) -> Result<()> {
        let tables = Table::ALL.into_iter().zip(gone);
        tables.filter(|(_, places)| !places.is_empty()).try_for_each(|(table, places)| {
            let n_bytes = places.len() * LINE_BYTES;
            self.add(Piece::Deletions { key, table, places }, n_bytes)
        })
    }

    /// Writes all that is left, and only then the cursor.
    pub(super) fn finish(mut self, end: &FeedEnd) -> Result<()> {
        self.advance()?;
        self.made.push(self.lines.last(end)?);
        write(self.out, &self.made)?;
        self.out.flush().map_err(Error::Output)
    }

    fn add(&mut self, piece: Piece<'a>, n_bytes: usize) -> Result<()> {
        self.batch.push(piece);
        self.batch_bytes += n_bytes;
        if self.batch_bytes >= BATCH_BYTES { self.advance() } else { Ok(()) }
    }

    /// Makes the batch's lines, while this thread writes those of the batch before.
    fn advance(&mut self) -> Result<()> {
        let (lines, batch, mut next) = (self.lines, mem::take(&mut self.batch), Ok(Vec::new()));
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                let make = |texts: &mut TextCache, piece| lines.of(piece, texts);
                next = batch.par_iter().map_init(TextCache::default, make).collect();
            });
            write(self.out, &self.made)
        })?;
        (self.made, self.batch_bytes) = (next?, 0);
        Ok(())
    }
}

fn write(out: &mut dyn Write, pieces: &[Vec<u8>]) -> Result<()> {
    pieces.iter().try_for_each(|lines| out.write_all(lines)).map_err(Error::Output)
}
