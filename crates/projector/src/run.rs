//! Runs a survey's jobs on rayon workers, each filling segments of its own.

use std::{
    path::Path,
    sync::{
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    time::Duration,
};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use sidx_store::{Builder, CatalogReader, Record, Segment, SpanEnd, StoreResult};
use sidx_transcript::{Header, SideCache};

use crate::{
    scope::{Scope, Screens, is_under},
    screen::{Naming, Screen},
    source,
    staffing::Staffing,
    stamp::Clock,
    survey::work::{Job, Survey},
    worker::{Crew, Halt, ProjectOptions, Worker},
};

/// Projects what `survey` found lacking in `reader`'s catalog, and returns the bytes read.
///
/// `sink` gets segments in the order in which they must be added, a batch at a time. `progress`
/// gets the bytes read so far. Both run on the calling thread.
pub fn project(
    survey: &Survey,
    reader: CatalogReader<'_>,
    options: ProjectOptions<'_>,
    sink: &mut dyn FnMut(Vec<Segment>) -> StoreResult<()>,
    progress: &mut dyn FnMut(u64),
) -> Result<u64, Halt> {
    let staffing = Staffing::of(survey);
    let (pool, is_screened) = (staffing.pool(), options.scope.screens() != Screens::Nothing);
    let headers = if is_screened {
        identify_all(survey, reader, options, pool.as_ref())?
    } else {
        HashMap::default()
    };
    let crew = Crew {
        reader,
        options,
        screen: is_screened.then(|| screen(survey, reader, options.scope, &headers)),
        headers: &headers,

        segment_weight: staffing.segment_weight,
        // Where no pool could be started, no other thread can be.
        relayed_bytes: pool.as_ref().map_or(u64::MAX, |_| staffing.relayed_bytes),
        began: Clock::now(),
        bytes_read: AtomicU64::new(0),
        jobs: &survey.jobs,
        next_job: AtomicUsize::new(0),
        has_failed: AtomicBool::new(false),
    };
    let last = match pool {
        None => {
            let builder = work(&crew, &mut |segment| Ok(sink(vec![segment])?))?;
            vec![close(builder, &survey.closing)]
        }
        Some(pool) => in_parallel(&pool, &crew, &survey.closing, sink, progress)?,
    };
    sink(last)?;
    Ok(crew.bytes_read.into_inner())
}

/// Reads what names the session of each file. A parent can bar its sub-agents, so this comes before
/// any text is indexed. Copies of live files are left for later, since most need not be read at
/// all.
fn identify_all<'s>(
    survey: &'s Survey,
    reader: CatalogReader<'_>,
    options: ProjectOptions<'_>,
    pool: Option<&rayon::ThreadPool>,
) -> Result<HashMap<&'s Path, Header>, Halt> {
    let jobs: Vec<_> = survey.jobs.iter().filter(|job| job.twin.is_none()).collect();
    let identify = |jobs: &[&'s Job]| {
        let sides = &mut SideCache::default();
        jobs.iter()
            .map(|job| Ok((&*job.path, source::identify(job, reader, options, sides)?)))
            .collect::<Result<Vec<_>, Halt>>()
    };
    let headers = match pool {
        None => vec![identify(&jobs)?],
        Some(pool) => {
            let per_task = jobs.len() / (8 * pool.current_num_threads()) + 1;
            pool.install(|| jobs.par_chunks(per_task).map(identify).collect::<Result<_, _>>())?
        }
    };
    Ok(headers.into_iter().flatten().collect())
}

/// The screen that the catalog will have once the survey's findings are in it.
fn screen<'a>(
    survey: &Survey,
    reader: CatalogReader<'a>,
    scope: &'a dyn Scope,
    headers: &'a HashMap<&Path, Header>,
) -> Screen<'a> {
    let closed: HashSet<_> = survey.closing.iter().map(|record| &*record.path).collect();
    let unchanged = reader.catalog.latest_records().filter(|record| {
        is_under(scope.roots(), *record)
            && !closed.contains(record.path())
            && !headers.contains_key(&*record.file())
    });
    let known = unchanged.filter_map(|record| Naming::of_record(record, scope));
    let new = headers.iter().map(|(path, header)| Naming::of_header(path, header, scope));
    Screen::new(scope, &known.chain(new).collect::<Vec<_>>())
}

/// Takes jobs until none are left, and returns the segment that is not yet full.
fn work(
    crew: &Crew<'_>,
    emit: &mut dyn FnMut(Segment) -> Result<(), Halt>,
) -> Result<Builder, Halt> {
    let builder = Builder::new(crew.options.compresses);
    let mut worker = Worker { crew, builder, sides: SideCache::default(), emit };
    while let Some(job) = crew.jobs.get(crew.next_job.fetch_add(1, Relaxed)) {
        worker.check_halt()?;
        if worker.builder.weight() >= crew.segment_weight {
            worker.finish_segment()?;
        }
        source::project(job, &mut worker)?;
    }
    Ok(worker.builder)
}

fn close(mut builder: Builder, closing: &[Record]) -> Segment {
    closing.iter().for_each(|record| builder.record(record.clone(), SpanEnd::default()));
    builder.finish()
}

/// Feeds full segments to `sink`, and returns each worker's last, the one with `closing` at the
/// end.
fn in_parallel(
    pool: &rayon::ThreadPool,
    crew: &Crew<'_>,
    closing: &[Record],
    sink: &mut dyn FnMut(Vec<Segment>) -> StoreResult<()>,
    progress: &mut dyn FnMut(u64),
) -> Result<Vec<Segment>, Halt> {
    enum Report {
        Full(Segment),
        Done(usize, Result<Segment, Halt>),
    }
    // With room for one segment, workers wait for a slow disk rather than fill the memory.
    let (sender, receiver) = mpsc::sync_channel(1);
    pool.in_place_scope(move |scope| {
        for nth in 0..pool.current_num_threads() {
            let sender = sender.clone();
            scope.spawn(move |_| {
                let mut emit =
                    |segment| sender.send(Report::Full(segment)).map_err(|_| Halt::Cancelled);
                let last = work(crew, &mut emit)
                    .map(|builder| close(builder, if nth == 0 { closing } else { &[] }));
                // The receiver is gone only if the caller is already returning an error.
                let _ = sender.send(Report::Done(nth, last));
            });
        }
        drop(sender);
        let mut last = Vec::new();
        let mut listen = || loop {
            match receiver.recv_timeout(Duration::from_millis(50)) {
                Ok(Report::Full(segment)) => sink(vec![segment])?,
                Ok(Report::Done(nth, segment)) => {
                    last.insert(if nth == 0 { last.len() } else { 0 }, segment?)
                }
                Err(mpsc::RecvTimeoutError::Timeout) => progress(crew.bytes_read.load(Relaxed)),
                Err(mpsc::RecvTimeoutError::Disconnected) => return Ok(()),
            }
        };
        let outcome: Result<(), Halt> = listen();
        crew.has_failed.store(outcome.is_err(), Relaxed);
        outcome.map(|()| last)
    })
}
