//! Reading a transcript whole, or a few of its records.

use std::{
    cell::Cell,
    collections::BTreeMap,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    ops::ControlFlow,
    path::Path,
};

use super::{discover, input::Input, parser::Parser};
use crate::{
    agent::Agent,
    agents::FormatState,
    event::{Event, header::Header, id::Position},
    file::{self, MAX_LINE_BYTES},
    side::SideCache,
};

/// One transcript file, in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Transcript {
    /// What the file says of its session.
    pub header: Header,
    /// What happened, in file order.
    pub events: Vec<Event<'static>>,
    /// The number of lines that could not be read.
    pub lines_skipped: u64,
}

impl Transcript {
    /// Reads the file at `path`, which may be compressed.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::read(path, file::open(path)?)
    }

    /// Reads a transcript from `reader`. `path` gives its name, and the place of its side files.
    pub fn read(path: &Path, reader: impl Read) -> io::Result<Self> {
        let mut events = Vec::new();
        let parser = parse(path, reader, &mut |event, _| events.push(event.into_owned()))?;
        Ok(Self { header: parser.header().clone(), events, lines_skipped: parser.skipped().0 })
    }
}

/// Calls `each` with the events of the transcript at `path`, keeping none of them. It is an error
/// if a side file is there and cannot be read.
pub fn for_each_event(
    path: &Path,
    mut each: impl FnMut(Event<'_>, Position),
) -> io::Result<Header> {
    let mut parser = parse(path, file::open(path)?, &mut each)?;
    parser
        .take_unread_sides()
        .pop()
        .map_or_else(|| Ok(parser.header().clone()), |unread| Err(unread.error))
}

impl Header {
    /// Reads as much of the file at `path` as can be read, keeping none of its events.
    pub fn scan(path: &Path) -> Self {
        let mut parser = Parser::default();
        // The header has what came before any fault.
        let _ = parser.read_on(path, &mut |_, _| ControlFlow::Continue(()));
        parser.header().clone()
    }

    /// Reads just enough of the file at `path` to know whose session it is.
    pub fn peek(path: &Path, sides: &mut SideCache) -> io::Result<Self> {
        let mut reader = BufReader::new(file::open(path)?);
        let line_end = if discover::is_document(path) { 0 } else { b'\n' };
        let (mut parser, mut line) = (Parser::default(), Vec::new());
        while !(parser.is_identified() || parser.has_given_up())
            && reader.by_ref().take(MAX_LINE_BYTES as u64).read_until(line_end, &mut line)? > 0
        {
            parser.read_line(path, &line, &mut |_, _| {});
            parser.pass_line(line.len());
            line.clear();
        }
        parser.finish(path, sides, &mut |_, _| {});
        Ok(parser.header().clone())
    }
}

impl Parser {
    /// Reads the file at `path` from where this stands, until `each` breaks off. After a fault, `each`
    /// has had all the events before it.
    pub fn read_on(
        &mut self,
        path: &Path,
        each: &mut dyn FnMut(Event<'_>, Position) -> ControlFlow<()>,
    ) -> io::Result<ControlFlow<()>> {
        let mut input = Input::open(path, self.offset())?;
        let flow = Cell::new(ControlFlow::Continue(()));
        let mut sink = |event: Event<'_>, position| {
            if flow.get().is_continue() {
                flow.set(each(event, position));
            }
        };
        let mut has_more = Ok(true);
        while matches!(has_more, Ok(true)) && flow.get().is_continue() {
            has_more = self.step(path, &mut input, &mut sink).map(|read| !read.is_empty());
        }
        if flow.get().is_continue() {
            self.finish(path, &mut SideCache::default(), &mut sink);
        }
        has_more.map(|_| flow.get())
    }
}

pub(super) fn parse(
    path: &Path,
    reader: impl Read,
    sink: &mut impl FnMut(Event<'_>, Position),
) -> io::Result<Parser> {
    let (mut parser, mut input) = (Parser::default(), Input::new(reader, 0));
    while !parser.step(path, &mut input, sink)?.is_empty() {}
    parser.finish(path, &mut SideCache::default(), sink);
    Ok(parser)
}

/// Reads again the events at `positions`, and no other record where the format allows.
///
/// The events lack what only earlier records tell: their true id, and perhaps a working directory.
pub fn events_at(
    path: &Path,
    agent: Agent,
    positions: &[Position],
) -> io::Result<BTreeMap<Position, Event<'static>>> {
    let mut positions = positions.to_vec();
    positions.sort_unstable();
    let mut found = BTreeMap::new();
    let mut sink = |event: Event<'_>, position| {
        if positions.binary_search(&position).is_ok() {
            found.insert(position, event.into_owned());
        }
    };
    if !file::is_plain(path) || !FormatState::new(agent).can_resume() {
        parse(path, file::open(path)?, &mut sink)?;
        return Ok(found);
    }
    let mut file = BufReader::new(File::open(path)?);
    let mut line = Vec::new();
    for same_line in positions.chunk_by(|a, b| a.offset == b.offset) {
        let offset = same_line[0].offset;
        file.seek(SeekFrom::Start(offset))?;
        line.clear();
        file.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line)?;
        Parser::at(FormatState::new(agent), offset).read_line(path, &line, &mut sink);
    }
    Ok(found)
}
