//! Projects one file, from its start or from its checkpoint.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
    sync::atomic::Ordering::Relaxed,
};

use sidx_store::{
    self as store, ArchivedRecord, Builder, Record, SEGMENT_WEIGHT, Side, SpanEnd, Stamp, State,
    Summary, codec,
};
use sidx_transcript::{Access, Entry, Header, Input, Sink, Timestamp, UnreadSide, discover};

use crate::{
    Class, Halt, Op, TITLE_EVENT, VERSION,
    checkpoint::Checkpoint,
    is_absence, path_bytes,
    project::Worker,
    stamp::{self, Clock},
    survey::Job,
};

/// A segment takes a file whole, so that its new rows replace the old in one commit, unless that
/// would overfill it by this much. The file then goes on in the next, from a checkpoint.
const OVERFILL: u64 = SEGMENT_WEIGHT / 2;

/// Below this, setting up a map costs more than copying.
#[cfg(unix)]
const MIN_MAPPED_BYTES: u64 = 256 << 10;

pub(crate) fn project(job: &Job, worker: &mut Worker<'_, '_>) -> Result<(), Halt> {
    let (path, clock) = (&*job.path, Clock::now());
    let mut source = Source::new(path, clock);
    let meta = match fs::metadata(path) {
        Ok(meta) if meta.is_file() => meta,
        Err(error) if !is_absence(&error) => {
            source.fail(&error);
            source.close_span(&mut worker.builder, Progress::AtEnd);
            return Ok(());
        }
        _ => {
            let gone = Record::new(&path_bytes(path), State::Gone, Stamp::default(), None);
            worker.builder.record(gone, SpanEnd::default());
            return Ok(());
        }
    };
    source.stamp = clock.stamp(&meta);
    if let Some(summary) = withheld(path, worker) {
        let record = Record::new(&path_bytes(path), State::Withheld, source.stamp, Some(summary));
        worker.builder.record(record, SpanEnd::default());
        return Ok(());
    }

    let reader = worker.shared.reader;
    let mut is_unchanged = false;
    if let Some(node) = job.resumes
        && let Some(span) = reader.spans(node).next_back()
        && let Some(checkpoint) = codec::decode(&span.checkpoint()?)
    {
        is_unchanged = source.resume(checkpoint, reader.catalog.latest(node));
    }

    if !is_unchanged {
        match source.open(worker.shared.options.maps) {
            Ok(reader) => source.read(reader, worker)?,
            Err(error) => source.fail(&error),
        }
    }
    let Checkpoint { parser, digest, .. } = &mut source.checkpoint;
    let mut sink = SpanSink(&mut worker.builder);
    parser.finish(path, &mut worker.sides, &mut |event, position| {
        digest.add(&event, position, &mut sink)
    });
    source.close_span(&mut worker.builder, Progress::AtEnd);
    Ok(())
}

/// If the policy withholds the file, the little that is kept of it: enough to ask again.
fn withheld(path: &Path, worker: &mut Worker<'_, '_>) -> Option<Summary> {
    let policy = worker.shared.options.policy;
    let blank = Summary { projector: VERSION, ..Summary::default() };
    if !policy.admits_file(path) {
        return Some(blank);
    }
    let Header { id, parent, cwd, .. } =
        policy.screens_sessions().then(|| Header::peek(path, &mut worker.sides))?.ok()?;
    let is_admitted = policy.admits_session(&id, parent.as_deref(), cwd.as_deref());
    (!is_admitted).then_some(Summary { id, parent, cwd, ..blank })
}

/// How far into its file a span ends.
#[derive(Clone, Copy)]
enum Progress {
    Partway,
    AtEnd,
}

struct Source<'a> {
    path: &'a Path,
    clock: Clock,
    stamp: Stamp,
    checkpoint: Checkpoint,
    /// How the current span relates to the one before, and the number of its first entry.
    state: State,
    first_ordinal: u32,

    error: Option<String>,
    is_resumable: bool,
}

impl<'a> Source<'a> {
    fn new(path: &'a Path, clock: Clock) -> Self {
        Self {
            path,
            clock,
            stamp: Stamp::default(),
            checkpoint: Checkpoint::default(),
            state: State::Started,
            first_ordinal: 0,
            error: None,
            is_resumable: true,
        }
    }

    /// Adopts `checkpoint` if it still holds. Returns whether there is nothing more to read.
    fn resume(&mut self, checkpoint: Checkpoint, record: &ArchivedRecord) -> bool {
        let is_unchanged = stamp::is_unchanged(record.stamp.get(), self.stamp);
        let has_only_grown = || {
            !discover::is_compressed(self.path)
                && checkpoint.prefix.is_in(self.path).unwrap_or(false)
        };
        let holds = checkpoint.parser.can_resume() && (is_unchanged || has_only_grown());
        if holds {
            (self.state, self.first_ordinal) = (State::Continued, checkpoint.digest.n_entries());
            self.checkpoint = checkpoint;
        }
        holds && is_unchanged
    }

    /// The rest of the file, from where the checkpoint stopped.
    fn open(&self, #[cfg_attr(not(unix), expect(unused))] maps: bool) -> io::Result<Box<dyn Read>> {
        if discover::is_compressed(self.path) {
            return sidx_transcript::open(self.path);
        }
        let mut file = File::open(self.path)?;
        let offset = self.checkpoint.parser.offset();
        // Windows would refuse the agent its own file while it is mapped.
        #[cfg(unix)]
        if maps && self.stamp.size.saturating_sub(offset) >= MIN_MAPPED_BYTES {
            return Ok(Box::new(crate::mapped::Mapped::new(file, offset)));
        }
        file.seek(SeekFrom::Start(offset))?;
        Ok(Box::new(file))
    }

    fn read(&mut self, reader: impl Read, worker: &mut Worker<'_, '_>) -> Result<(), Halt> {
        let input = &mut Input::new(reader, self.checkpoint.parser.offset());
        loop {
            let Checkpoint { parser, digest, prefix } = &mut self.checkpoint;
            let mut sink = SpanSink(&mut worker.builder);
            match parser.step(self.path, input, &mut |event, position| {
                digest.add(&event, position, &mut sink)
            }) {
                Ok([]) => return Ok(()),
                Ok(consumed) => {
                    prefix.extend(consumed);
                    worker.shared.bytes_read.fetch_add(consumed.len() as u64, Relaxed);
                }
                Err(error) => {
                    self.fail(&error);
                    return Ok(());
                }
            }
            worker.check_halt()?;
            if worker.builder.weight() >= SEGMENT_WEIGHT + OVERFILL {
                self.close_span(&mut worker.builder, Progress::Partway);
                worker.flush()?;
            }
        }
    }

    /// Notes that the transcript, or a file that its events depend on, was not read to its end.
    fn fail(&mut self, error: &io::Error) {
        self.is_resumable = false;
        self.report(error, error.to_string());
    }

    fn report(&mut self, error: &io::Error, reason: String) {
        // What the system refuses may work next time; what zstd finds malformed will not. zstd
        // tells a lack of memory only by its words.
        let may_pass = error.raw_os_error().is_some() || error.to_string().contains("memory");
        self.stamp.settled &= !may_pass;
        self.error.get_or_insert(reason);
    }

    /// Adds the record, after what is provisional: calls without results, and the title.
    fn close_span(&mut self, builder: &mut Builder, progress: Progress) {
        for UnreadSide { side, error } in self.checkpoint.parser.take_unread_sides() {
            self.is_resumable &= !side.shapes_events;
            self.report(&error, format!("{}: {error}", side.path(self.path).display()));
        }
        let Checkpoint { parser, digest, .. } = &self.checkpoint;
        let header = parser.header();
        digest.unsettled().for_each(|access| builder.access(stored_access(access, true)));
        let title = header.title().or(digest.title()).filter(|_| header.agent.is_some());
        if let Some(text) = title {
            let (class, time) = (
                Class::title(header.title().is_some()).0,
                header.started_at.map(Timestamp::millis),
            );
            builder.entry(store::Entry { text, class, event: TITLE_EVENT, time, tool: "" });
        }
        let (n_skipped, skipped) =
            if header.agent.is_some() { parser.skipped() } else { (0, &[][..]) };
        let is_gibberish = !parser.has_records() && parser.skipped().0 > 0;
        let side = |side: &sidx_transcript::SideFile| Side {
            relative: side.relative().to_owned(),
            stamp: self.clock.stamp_path(&side.path(self.path)),
            restarts: side.shapes_events,
        };
        let summary = Summary {
            projector: VERSION,
            format: header.agent.map(|agent| agent as u8),

            id: header.id.clone(),
            parent: header.parent.clone(),
            spawner: header.spawner.clone(),
            origins: header.origins.clone(),
            cwd: header.cwd.clone(),
            branches: header.branches.clone(),
            title: title.map(str::to_owned),
            title_is_stored: header.title().is_some(),
            period: header
                .started_at
                .zip(header.ended_at)
                .map(|(start, end)| [start.millis(), end.millis()]),
            opened: header.opened_at.map(Timestamp::millis),
            n_prompts: digest.n_prompts(),
            n_turns: digest.n_turns(),
            landmarks: digest.landmarks().to_vec(),
            sides: header.sides.iter().map(side).collect(),
            n_skipped,
            n_unparsed_commands: digest.n_unparsed_commands(),
            skipped: skipped.iter().map(|skipped| (skipped.line, skipped.reason.clone())).collect(),
            error: self.error.clone().or_else(|| {
                is_gibberish.then(|| "no line of it is a JSON record in UTF-8".to_owned())
            }),
        };
        let stamp = match progress {
            Progress::AtEnd => self.stamp,
            Progress::Partway => Stamp { size: parser.offset(), version: 0, settled: false },
        };
        let record = Record::new(&path_bytes(self.path), self.state, stamp, Some(summary));
        let checkpoint =
            &if self.is_resumable { codec::encode(&self.checkpoint) } else { Vec::new() };
        builder.record(
            record,
            SpanEnd {
                first_ordinal: self.first_ordinal,
                n_provisional: title.is_some().into(),
                checkpoint,
            },
        );
        (self.state, self.first_ordinal) = (State::Continued, digest.n_entries());
    }
}

struct SpanSink<'a>(&'a mut Builder);

impl Sink for SpanSink<'_> {
    fn entry(&mut self, entry: Entry<'_>) {
        let (class, time) = (Class::of(&entry).0, entry.timestamp.map(Timestamp::millis));
        self.0.entry(store::Entry {
            text: entry.text,
            class,
            event: entry.event.bits(),
            time,
            tool: entry.tool,
        });
    }

    fn access(&mut self, access: Access) {
        self.0.access(stored_access(access, false));
    }
}

fn stored_access(access: Access, provisional: bool) -> store::Access {
    let op = Op::of(&access);
    store::Access {
        path: access.effect.path,
        resolved: access.effect.resolved,
        renamed_from: access.effect.renamed_from,
        tool: access.tool,
        op: op.0,
        writes: op.writes(),
        provisional,
        ordinal: access.entry,
        turn: access.turn,
        event: access.event.bits(),
        time: access.timestamp.map(Timestamp::millis),
        offset: access.position.offset,
        nth: access.position.nth,
    }
}
