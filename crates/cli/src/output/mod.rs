//! Everything that is printed goes through here, so transcript text never drives a terminal.

mod contributors;
mod events;
pub(crate) mod markdown;
mod out;
mod style;
mod table;
pub(crate) mod text;
mod units;

use std::io::{self, Write};

use serde::Serialize;

#[cfg(feature = "picker")]
pub(crate) use self::out::Places;
pub(crate) use self::{
    contributors::{deeds, print_contributors, short_hash},
    events::in_reading_order,
    out::Out,
    style::*,
    table::{Cell, Column, Table},
    units::{ago, bytes, cost, local_time, plural, tokens},
};

/// Says something to the user on standard error.
pub(crate) fn note(message: &str) {
    let message = sidx_query::mask(message);
    let lines: Vec<_> = message.lines().map(text::printable).collect();
    // With standard error gone there is nobody to tell.
    let _ = writeln!(io::stderr(), "sidx: {}", lines.join("\n"));
}

/// Prints one line of JSON, escaping the control characters that JSON lets stand.
pub(crate) fn json(value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_string(value)?;
    if !line.is_ascii() || line.contains('\x7F') {
        line = text::replace_unsafe(&line, |c| format!("\\u{:04x}", u32::from(c))).into_owned();
    }
    line.push('\n');
    let mut stdout = io::stdout().lock();
    stdout.write_all(line.as_bytes()).and_then(|()| stdout.flush())
}
