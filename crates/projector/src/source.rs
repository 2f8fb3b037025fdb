//! Projects one file, from its start or from its checkpoint.

use std::{
    fs,
    io::{self, Read},
    path::Path,
    sync::atomic::Ordering::Relaxed,
};

use sidx_store::{
    CatalogReader, Record, RecordState, Side, Skipped, SpanEnd, Spend, Stamp, StoredAccess,
    StoredEntry, Summary, codec, limits,
};
use sidx_transcript::{
    Header, Input, SideCache, Timestamp, UnreadSide, container::Member, discover, file,
};

use crate::{
    checkpoint::Checkpoint,
    codes::{Class, Op, TITLE_EVENT, VERSION},
    digest::{Access, Entry, Sink},
    outlet::{self, Outlet},
    scope::{self, Screens, path_bytes},
    screen::{self, Naming},
    stamp::{self, Clock, is_absence},
    survey::work::Job,
    twin,
    worker::{Crew, Halt, ProjectOptions, Worker},
};

/// Projects a file, and then its copies.
pub(crate) fn project(job: &Job, worker: &mut Worker<'_, '_>) -> Result<(), Halt> {
    let record = project_file(job, None, worker)?;
    job.copies.iter().try_for_each(|copy| project_file(copy, Some(&record), worker).map(drop))
}

/// Adds the file's record, and returns it. `twin` is the record of the live file that this is a
/// copy of, if that record was just made.
fn project_file(
    job: &Job,
    twin: Option<&Record>,
    worker: &mut Worker<'_, '_>,
) -> Result<Record, Halt> {
    let mut source = Reading { clock: worker.crew.began, ..Reading::new(job) };
    let record = match source.stamp_now(job) {
        Ok(Some(stamp)) => {
            source.stamp = stamp;
            match unindexed(job, twin, &source, worker)? {
                Some(record) => record,
                None => return source.project(job, worker),
            }
        }
        Err(error) if !is_absence(&error) => {
            source.fail(&error);
            return Ok(source.close_span(worker, SpanEnds::AtEnd));
        }
        _ => scope::record(&path_bytes(&job.path), RecordState::Gone, Stamp::default(), None),
    };
    worker.builder.record(record.clone(), SpanEnd::default());
    Ok(record)
}

/// The record of a file that is not to be indexed, since it is shadowed or barred.
fn unindexed(
    job: &Job,
    twin: Option<&Record>,
    source: &Reading<'_>,
    worker: &mut Worker<'_, '_>,
) -> Result<Option<Record>, Halt> {
    let Crew { reader, options, screen, headers, .. } = worker.crew;
    let record =
        |state, summary| scope::record(&path_bytes(&job.path), state, source.stamp, Some(summary));
    if let Some((path, _)) = &job.twin {
        let stored =
            || Some(reader.catalog.latest(reader.catalog.find(&path_bytes(path))?).to_record());
        if let Some(Record {
            state: RecordState::Started | RecordState::Continued,
            stamp,
            summary: Some(summary),
            ..
        }) = twin.cloned().or_else(stored)
            && twin::shadows(path, &summary, &job.path, &mut worker.sides)
        {
            let stamps = Summary {
                projector: VERSION,
                twin: Some(stamp),
                sides: summary.sides,
                ..Summary::default()
            };
            return Ok(Some(record(RecordState::Shadowed, stamps)));
        }
    }
    let Some(screen) = screen else { return Ok(None) };
    let header = match headers.get(&*job.path) {
        Some(header) => header,
        None => &identify(job, *reader, *options, &mut worker.sides)?,
    };
    let is_barred = screen.bars(&Naming::of_header(&job.path, header, options.scope));
    Ok(is_barred.then(|| record(RecordState::Withheld, screen::naming_of(header))))
}

/// Reads as much of a file as the scope needs to judge it, keeping none of its text. If reading
/// fails, the header has only what was read until then.
pub(crate) fn identify(
    job: &Job,
    reader: CatalogReader<'_>,
    options: ProjectOptions<'_>,
    sides: &mut SideCache,
) -> Result<Header, Halt> {
    let (mut source, scope) = (Reading::new(job), options.scope);
    source.stamp = source.stamp_now(job).ok().flatten().unwrap_or_default();
    let is_unchanged = source.resume(job, reader)?;
    if source.state == RecordState::Started {
        let header = Header::peek(&job.path, sides).unwrap_or_default();
        if scope.screens() == Screens::Keys
            || Naming::of_header(&job.path, &header, scope).bars_session(scope)
        {
            return Ok(header);
        }
    }
    if !is_unchanged && let Ok(input) = &mut source.open(false) {
        while source
            .checkpoint
            .parser
            .step(&job.path, input, &mut |_, _| {})
            .is_ok_and(|read| !read.is_empty())
        {
            if (options.is_cancelled)() {
                return Err(Halt::Cancelled);
            }
        }
    }
    source.checkpoint.parser.finish(&job.path, sides, &mut |_, _| {});
    Ok(source.checkpoint.parser.header().clone())
}

/// How far into its file a span ends.
#[derive(Clone, Copy)]
enum SpanEnds {
    Partway,
    AtEnd,
}

struct Reading<'a> {
    path: &'a Path,
    is_member: bool,
    /// A member's lines, if they were fetched to check its checkpoint. Its records change in place,
    /// so reading must go on in these very lines.
    fetched: Option<Vec<u8>>,
    clock: Clock,
    stamp: Stamp,
    /// The stamp of the live file that this is a copy of.
    twin: Option<Stamp>,
    checkpoint: Checkpoint,
    /// How the current span relates to the one before, and the number of its first entry.
    state: RecordState,
    first_ordinal: u32,

    error: Option<String>,
    is_resumable: bool,
}

impl<'a> Reading<'a> {
    fn new(job: &'a Job) -> Self {
        Self {
            path: &job.path,
            is_member: job.member.is_some(),
            fetched: None,
            clock: Clock::now(),
            twin: None,
            stamp: Stamp::default(),
            checkpoint: Checkpoint::default(),
            state: RecordState::Started,
            first_ordinal: 0,
            error: None,
            is_resumable: true,
        }
    }

    /// The stamp that the source has before it is read, or `None` if it is no regular file.
    fn stamp_now(&self, job: &Job) -> io::Result<Option<Stamp>> {
        if self.is_member {
            return Ok(job.member);
        }
        let meta = fs::metadata(self.path)?;
        Ok(meta.is_file().then(|| self.clock.stamp(&meta)))
    }

    fn project(mut self, job: &Job, worker: &mut Worker<'_, '_>) -> Result<Record, Halt> {
        self.twin = job.twin.as_ref().map(|&(_, stamp)| stamp);
        if !self.resume(job, worker.crew.reader)? {
            let crew = worker.crew;
            if job.bytes >= crew.relayed_bytes {
                outlet::relayed(worker, |outlet| self.read(crew, outlet))?;
            } else {
                self.read(crew, worker)?;
            }
        }
        let Checkpoint { parser, digest, .. } = &mut self.checkpoint;
        let mut sides = std::mem::take(&mut worker.sides);
        parser.finish(self.path, &mut sides, &mut |event, position| {
            digest.add(&event, position, &mut SpanSink(worker))
        });
        worker.sides = sides;
        Ok(self.close_span(worker, SpanEnds::AtEnd))
    }

    /// Adopts the file's checkpoint if it still holds. Returns whether there is nothing more to
    /// read.
    fn resume(&mut self, job: &Job, reader: CatalogReader<'_>) -> Result<bool, Halt> {
        let Some(node) = job.resumes else { return Ok(false) };
        let (record, span) = (reader.catalog.latest(node), reader.spans(node).next_back());
        let saved = span.map(|span| span.checkpoint()).transpose()?;
        let Some(checkpoint) = saved.and_then(|saved| codec::decode::<Checkpoint>(&saved)) else {
            return Ok(false);
        };
        let is_unchanged = stamp::is_unchanged(record.stamp(), self.stamp);
        let mut has_only_grown = || {
            if self.is_member {
                self.fetched = Member::at(self.path).and_then(|member| member.read().ok());
                let lines = self.fetched.as_deref();
                return lines.is_some_and(|lines| checkpoint.prefix.begins(lines).unwrap_or(false));
            }
            !file::is_compressed(self.path)
                && !discover::is_document(self.path)
                && checkpoint.prefix.is_in(self.path).unwrap_or(false)
        };
        let holds = checkpoint.parser.can_resume() && (is_unchanged || has_only_grown());
        if holds {
            (self.state, self.first_ordinal) =
                (RecordState::Continued, checkpoint.digest.n_entries());
            self.checkpoint = checkpoint;
        }
        Ok(holds && is_unchanged)
    }

    /// The rest of the file, from where the checkpoint stopped.
    fn open(
        &mut self,
        #[cfg_attr(not(unix), expect(unused))] maps: bool,
    ) -> io::Result<Input<Box<dyn Read>>> {
        if let Some(lines) = self.fetched.take() {
            return Ok(Input::new(Box::new(io::Cursor::new(lines)), 0));
        }
        let offset = self.checkpoint.parser.offset();
        // Windows would refuse the agent its own file while it is mapped.
        #[cfg(unix)]
        if maps
            && file::is_plain(self.path)
            && self.stamp.size.saturating_sub(offset) >= limits().min_mapped_bytes
        {
            let mapped = crate::mapped::Mapped::new(fs::File::open(self.path)?, offset);
            return Ok(Input::new(Box::new(mapped), offset));
        }
        Input::open(self.path, offset)
    }

    fn read(&mut self, crew: &Crew<'_>, outlet: &mut dyn Outlet) -> Result<(), Halt> {
        let mut input = match self.open(crew.options.maps) {
            Ok(input) => input.with_window(limits().window_bytes),
            Err(error) => {
                self.fail(&error);
                return Ok(());
            }
        };
        let mut span_start = self.checkpoint.parser.offset();
        loop {
            let Checkpoint { parser, digest, prefix } = &mut self.checkpoint;
            let mut sink = SpanSink(outlet);
            match parser.step(self.path, &mut input, &mut |event, position| {
                digest.add(&event, position, &mut sink)
            }) {
                Ok([]) => return Ok(()),
                Ok(consumed) => {
                    prefix.extend(consumed);
                    crew.bytes_read.fetch_add(consumed.len() as u64, Relaxed);
                }
                Err(error) => {
                    self.fail(&error);
                    return Ok(());
                }
            }
            // After a full segment, the file goes on in the next, from a checkpoint.
            let is_full = outlet.pause()?;
            let offset = self.checkpoint.parser.offset();
            if is_full
                || (offset - span_start >= limits().span_bytes
                    && self.checkpoint.parser.can_resume())
            {
                self.close_span(outlet, SpanEnds::Partway);
                span_start = offset;
            }
            if is_full {
                outlet.flush()?;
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
        // tells a lack of memory only by its words. A container may have been locked.
        let may_pass = self.is_member
            || error.raw_os_error().is_some()
            || error.to_string().contains("memory");
        self.stamp.settled &= !may_pass;
        self.error.get_or_insert(reason);
    }

    /// Adds the record, after what is provisional: calls without results, and the title.
    fn close_span(&mut self, outlet: &mut dyn Outlet, ends: SpanEnds) -> Record {
        for UnreadSide { side, error } in self.checkpoint.parser.take_unread_sides() {
            self.is_resumable &= !side.shapes_events;
            self.report(&error, format!("{}: {error}", side.path(self.path).display()));
        }
        let Checkpoint { parser, digest, .. } = &self.checkpoint;
        let header = parser.header();
        digest.unsettled().for_each(|access| outlet.access(stored_access(access, true)));
        let title = header.title().or(digest.title()).filter(|_| header.agent.is_some());
        if let Some(text) = title {
            let (class, time) = (
                Class::title(header.title().is_some()).0,
                header.started_at.map(Timestamp::millis),
            );
            outlet.entry(StoredEntry { text, class, event: TITLE_EVENT, time, tool: "" });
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
            twin: self.twin,
            origins: header.origins.clone(),
            base: header.base.clone(),
            branches: header.branches.clone(),
            checkouts: digest.git.checkouts(&header.checkouts),
            deeds: digest.git.deeds().to_vec(),
            title: title.map(str::to_owned),
            title_is_stored: header.title().is_some(),
            is_unattended: header.is_unattended,
            period: header
                .started_at
                .zip(header.ended_at)
                .map(|(start, end)| [start.millis(), end.millis()]),
            opened: header.opened_at.map(Timestamp::millis),
            n_prompts: digest.n_prompts(),
            n_turns: digest.turns().n_turns(),
            secrets: digest.secrets().map(str::to_owned).collect(),
            models: digest.tokens.models().to_vec(),
            landmarks: digest.landmarks().to_vec(),
            sides: header.sides.iter().map(side).collect(),
            n_skipped,
            n_unparsed_commands: digest.n_unparsed_commands(),
            skipped: skipped
                .iter()
                .map(|skipped| Skipped { line: skipped.line, reason: skipped.reason.clone() })
                .collect(),
            error: self.error.clone().or_else(|| {
                is_gibberish.then(|| "no line of it is a JSON record in UTF-8".to_owned())
            }),
            ..screen::naming_of(header)
        };
        let stamp = match ends {
            SpanEnds::AtEnd if self.is_member => Stamp { size: parser.offset(), ..self.stamp },
            SpanEnds::AtEnd => self.stamp,
            SpanEnds::Partway => Stamp { size: parser.offset(), version: 0, settled: false },
        };
        let record = scope::record(&path_bytes(self.path), self.state, stamp, Some(summary));
        let checkpoint =
            &if self.is_resumable { codec::encode(&self.checkpoint) } else { Vec::new() };
        outlet.record(
            record.clone(),
            SpanEnd {
                first_ordinal: self.first_ordinal,
                n_provisional: title.is_some().into(),
                checkpoint,
            },
        );
        (self.state, self.first_ordinal) = (RecordState::Continued, digest.n_entries());
        record
    }
}

struct SpanSink<'a>(&'a mut dyn Outlet);

impl Sink for SpanSink<'_> {
    fn entry(&mut self, entry: Entry<'_>) {
        let (class, time) = (Class::of(&entry).0, entry.timestamp.map(Timestamp::millis));
        self.0.entry(StoredEntry {
            text: entry.text,
            class,
            event: entry.event.bits(),
            time,
            tool: entry.tool,
        });
    }

    fn access(&mut self, access: Access<'_>) {
        self.0.access(stored_access(access, false));
    }

    fn spend(&mut self, spend: Spend) {
        self.0.spend(spend);
    }
}

fn stored_access(access: Access<'_>, provisional: bool) -> StoredAccess {
    let op = Op::of(&access);
    StoredAccess {
        path: access.effect.path,
        resolved: access.effect.resolved,
        renamed_from: access.effect.renamed_from,
        tool: access.caller.tool.clone(),
        op: op.0,
        writes: op.writes(),
        provisional,
        ordinal: access.caller.ordinal,
        turn: access.caller.turn,
        event: access.caller.event.bits(),
        time: access.caller.timestamp.map(Timestamp::millis),
        offset: access.position.offset,
        nth: access.position.nth,
    }
}
