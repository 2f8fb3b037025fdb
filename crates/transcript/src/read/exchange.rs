//! Reads a few tool calls again, each with its result.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use memchr::memmem;

use super::{parser::Parser, transcript::parse};
use crate::{
    agent::Agent,
    agents::FormatState,
    effect::content::{self, listing, step::Step},
    event::{Body, Event, ToolCall, ToolResult, id::Position},
    file::{self, MAX_LINE_BYTES},
    json::Json,
};

/// How many records after a call are searched for its result.
const MAX_LINES_TO_RESULT: usize = 256;

/// A call and its result, as far as they were found.
#[derive(Debug, Default)]
pub struct Exchange {
    call: Option<ToolCall<'static>>,
    result: Option<ToolResult<'static>>,
}

impl Exchange {
    /// The exchange at each of `positions`. Where a position is a result's, that comes alone.
    pub fn all_at(path: &Path, agent: Agent, positions: &[Position]) -> io::Result<Vec<Self>> {
        let mut found: Vec<_> = positions.iter().map(|_| Self::default()).collect();
        if !file::is_plain(path) || !FormatState::new(agent).can_resume() {
            parse(path, file::open(path)?, &mut |event, position| {
                for (exchange, &wanted) in found.iter_mut().zip(positions) {
                    exchange.offer(&event, position == wanted);
                }
            })?;
            return Ok(found);
        }
        let (mut file, mut line) = (BufReader::new(File::open(path)?), Vec::new());
        for (exchange, &wanted) in found.iter_mut().zip(positions) {
            file.seek(SeekFrom::Start(wanted.offset))?;
            let mut parser = Parser::at(FormatState::new(agent), wanted.offset);
            for nth in 0..=MAX_LINES_TO_RESULT {
                line.clear();
                file.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line)?;
                let names = |id: &str| memmem::find(&line, id.as_bytes()).is_some();
                if nth == 0 || exchange.awaited().is_some_and(names) {
                    parser.read_line(path, &line, &mut |event, position| {
                        exchange.offer(&event, nth == 0 && position == wanted);
                    });
                }
                if line.is_empty() || exchange.awaited().is_none() {
                    break;
                }
            }
        }
        Ok(found)
    }

    /// What the call showed of the file that it read as `path`.
    pub fn reading(&self, agent: Agent, path: &str) -> Option<Step> {
        listing::read(agent, self.call.as_ref()?, self.result.as_ref()?, path)
    }

    /// What the call did to the file that it wrote as `path`, if it succeeded. A move's new name is
    /// taken to start with what the old one held.
    pub fn writing(&self, path: &str) -> Vec<Step> {
        let details = self.result.as_ref().map_or(&Json::Null, |result| &result.details);
        content::steps(self.call.as_ref(), details, path)
    }

    /// The id of the call, while its last result may be still to come.
    fn awaited(&self) -> Option<&str> {
        let id = &*self.call.as_ref()?.id;
        (!id.is_empty() && !self.result.as_ref().is_some_and(ToolResult::is_last)).then_some(id)
    }

    fn offer(&mut self, event: &Event<'_>, is_wanted: bool) {
        let answers =
            matches!(&event.body, Body::Result(it) if self.awaited() == Some(&*it.call_id));
        match (is_wanted || answers).then(|| event.clone().into_owned().body) {
            Some(Body::Call(call)) => self.call = Some(call),
            Some(Body::Result(result)) => self.result = Some(result),
            _ => {}
        }
    }
}
