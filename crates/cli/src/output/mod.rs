//! Everything that is printed goes through here, so transcript text never drives a terminal.

mod contributors;
mod events;
mod json;
pub(crate) mod markdown;
mod out;
mod style;
mod table;
pub(crate) mod text;
mod units;

use std::io::{self, IsTerminal, Write};

#[cfg(feature = "picker")]
pub(crate) use self::out::Places;
pub(crate) use self::{
    contributors::{deeds, print_contributors, short_hash},
    events::in_reading_order,
    json::{JsonLines, json},
    out::Out,
    style::*,
    table::{Cell, Column, Table},
    units::{ago, bytes, cost, local_time, plural, rfc3339, tokens},
};

/// Says something to the user on standard error.
pub(crate) fn note(message: &str) {
    let message = sidx_query::mask(message);
    let lines: Vec<_> = message.lines().map(text::printable).collect();
    // With standard error gone there is nobody to tell.
    let _ = writeln!(io::stderr(), "sidx: {}", lines.join("\n"));
}

/// Says that what was printed verbatim is not quite the original.
pub(crate) fn note_masking() {
    note("secrets in this are masked; --reveal gives the original bytes");
}

/// Prints a file's text as it is. Only for a terminal are its control characters spelled out.
pub(crate) fn verbatim(content: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    if stdout.is_terminal() {
        content.lines().try_for_each(|line| writeln!(stdout, "{}", text::printable(line)))?;
    } else {
        stdout.write_all(content.as_bytes())?;
    }
    stdout.flush()
}
