//! Where the entries of a file go as it is read: into a segment, or to the thread that builds one.
//!
//! Parsing and indexing take about the same time. A file that would hold up the end of a build is
//! therefore parsed on a second thread, which relays batches to the worker.

use std::{
    iter, mem,
    ops::Range,
    sync::{
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc::{self, SyncSender},
    },
    thread,
};

use sidx_store::{Record, SpanEnd, Spend, StoredAccess, StoredEntry, limits};

use crate::worker::{Halt, Worker};

/// Enough batches in flight to cover the time in which the worker finishes a segment.
const MAX_BATCHES: usize = 64;

/// Takes what a [`Builder`](sidx_store::Builder) does, and moves on to the next segment when told.
pub(crate) trait Outlet {
    fn entry(&mut self, entry: StoredEntry<'_>);
    fn access(&mut self, access: StoredAccess);
    fn spend(&mut self, spend: Spend);
    fn record(&mut self, record: Record, end: SpanEnd<'_>);

    /// Called between steps of reading. Returns whether the segment is too full to go on with.
    fn pause(&mut self) -> Result<bool, Halt>;

    /// Ends the segment. The last thing added must be a record.
    fn flush(&mut self) -> Result<(), Halt>;
}

impl Outlet for Worker<'_, '_> {
    fn entry(&mut self, entry: StoredEntry<'_>) {
        self.builder.entry(entry);
    }

    fn access(&mut self, access: StoredAccess) {
        self.builder.access(access);
    }

    fn spend(&mut self, spend: Spend) {
        self.builder.spend(spend);
    }

    fn record(&mut self, record: Record, end: SpanEnd<'_>) {
        self.builder.record(record, end);
    }

    /// A segment takes a file whole, so that its new rows replace the old in one commit, unless that
    /// would overfill it by half.
    fn pause(&mut self) -> Result<bool, Halt> {
        self.check_halt()?;
        Ok(self.builder.weight() >= self.crew.segment_weight * 3 / 2)
    }

    fn flush(&mut self) -> Result<(), Halt> {
        self.finish_segment()
    }
}

/// Runs `read` on a thread of its own, while this one adds what it finds to the worker's segments.
pub(crate) fn relayed(
    worker: &mut Worker<'_, '_>,
    read: impl FnOnce(&mut dyn Outlet) -> Result<(), Halt> + Send,
) -> Result<(), Halt> {
    let (sender, batches) = mpsc::sync_channel(MAX_BATCHES);
    let n_full = &AtomicUsize::new(0);
    thread::scope(|scope| {
        let reader = scope.spawn(move || {
            let mut relay = Relay { sender, batch: Batch::default(), n_full, n_flushed: 0 };
            read(&mut relay).and_then(|()| relay.send())
        });
        let mut n_flushed = 0;
        // Leaving early drops the receiver, which stops the reader.
        for batch in batches {
            n_flushed += batch.replay(worker)?;
            if worker.pause()? {
                n_full.store(n_flushed + 1, Relaxed);
            }
        }
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

struct Relay<'a> {
    sender: SyncSender<Batch>,
    batch: Batch,
    /// How many segments the worker has found full. It learns of a flush only some batches later.
    n_full: &'a AtomicUsize,
    n_flushed: usize,
}

#[derive(Default)]
struct Batch {
    /// The texts and tools' names of the entries, end to end.
    strings: String,
    items: Vec<Item>,
}

enum Item {
    Entry { rest: StoredEntry<'static>, text: Range<usize>, tool: Range<usize> },
    Access(StoredAccess),
    Spend(Spend),
    Record { record: Record, rest: SpanEnd<'static>, checkpoint: Vec<u8> },
    Flush,
}

impl Batch {
    fn keep(&mut self, text: &str) -> Range<usize> {
        self.strings.push_str(text);
        self.strings.len() - text.len()..self.strings.len()
    }

    /// Returns the number of segments that it ended.
    fn replay(self, outlet: &mut impl Outlet) -> Result<usize, Halt> {
        let mut n_flushed = 0;
        for item in self.items {
            match item {
                Item::Entry { rest, text, tool } => {
                    outlet.entry(StoredEntry {
                        text: &self.strings[text],
                        tool: &self.strings[tool],
                        ..rest
                    });
                }
                Item::Access(access) => outlet.access(access),
                Item::Spend(spend) => outlet.spend(spend),
                Item::Record { record, rest, checkpoint } => {
                    outlet.record(record, SpanEnd { checkpoint: &checkpoint, ..rest });
                }
                Item::Flush => {
                    outlet.flush()?;
                    n_flushed += 1;
                }
            }
        }
        Ok(n_flushed)
    }
}

impl Relay<'_> {
    fn send(&mut self) -> Result<(), Halt> {
        // The batch of a very long line takes up as much of the channel as its bytes would have.
        let n_fillers = self.batch.strings.len() / limits().window_bytes;
        let fillers = iter::repeat_with(Batch::default).take(n_fillers.min(MAX_BATCHES));
        let mut batches = iter::once(mem::take(&mut self.batch)).chain(fillers);
        batches.try_for_each(|batch| self.sender.send(batch)).map_err(|_| Halt::Cancelled)
    }
}

impl Outlet for Relay<'_> {
    fn entry(&mut self, entry: StoredEntry<'_>) {
        let (text, tool) = (self.batch.keep(entry.text), self.batch.keep(entry.tool));
        let StoredEntry { class, event, time, .. } = entry;
        let rest = StoredEntry { text: "", tool: "", class, event, time };
        self.batch.items.push(Item::Entry { rest, text, tool });
    }

    fn access(&mut self, access: StoredAccess) {
        self.batch.items.push(Item::Access(access));
    }

    fn spend(&mut self, spend: Spend) {
        self.batch.items.push(Item::Spend(spend));
    }

    fn record(&mut self, record: Record, end: SpanEnd<'_>) {
        let SpanEnd { first_ordinal, n_provisional, checkpoint } = end;
        let rest = SpanEnd { first_ordinal, n_provisional, checkpoint: &[] };
        self.batch.items.push(Item::Record { record, rest, checkpoint: checkpoint.to_vec() });
    }

    fn pause(&mut self) -> Result<bool, Halt> {
        // Every step sends, however little it found, so that the worker sees a cancellation.
        self.send()?;
        Ok(self.n_full.load(Relaxed) > self.n_flushed)
    }

    fn flush(&mut self) -> Result<(), Halt> {
        self.batch.items.push(Item::Flush);
        self.n_flushed += 1;
        Ok(())
    }
}
