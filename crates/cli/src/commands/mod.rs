//! One module for each command: its arguments, its query, and how the answer is printed.

pub(crate) mod archive;
pub(crate) mod blame;
pub(crate) mod by_file;
pub(crate) mod cat;
pub(crate) mod commit;
pub(crate) mod digest;
pub(crate) mod edits;
pub(crate) mod export;
pub(crate) mod files;
pub(crate) mod forget;
pub(crate) mod list;
pub(crate) mod log;
pub(crate) mod maintain;
#[cfg(feature = "mcp")]
pub(crate) mod mcp;
pub(crate) mod outline;
pub(crate) mod plans;
pub(crate) mod pr;
pub(crate) mod related;
pub(crate) mod resume;
pub(crate) mod search;
pub(crate) mod serve;
pub(crate) mod show;
pub(crate) mod stats;
pub(crate) mod status;
pub(crate) mod turns;

use anyhow::Result;

use crate::{
    app::{App, Found},
    options::Groups,
};

/// A command that uses the index, as its parsed arguments.
pub(crate) trait Run: clap::Args {
    /// The shared options that the command takes. Any other is hidden from its help, and refused.
    const TAKES: Groups;
    /// The shared options that each of the command's own subcommands takes.
    const INNER_TAKE: &[(&str, Groups)] = &[];
    /// Whether the command reads so much that transcripts are worth mapping into memory.
    const MAPS: bool = false;

    fn run(self, app: &App) -> Result<Found>;
}
