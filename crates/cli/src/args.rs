//! The options that several commands share.

use std::{num::ParseIntError, ops::RangeInclusive, path::PathBuf};

use clap::{
    Args, ColorChoice,
    builder::{PossibleValuesParser, TypedValueParser},
};
use sidx_query::{Agent, Children, Kind, Operation, ShowQuery, Timestamp};
use strum::VariantArray;

#[derive(Args)]
pub(crate) struct Globals {
    /// Only sessions of this agent
    #[arg(long, global = true, help_heading = "Filters", value_delimiter = ',', hide_possible_values = true,
        value_parser = named(Agent::ALL, Agent::name))]
    pub(crate) agent: Vec<Agent>,
    /// Only sessions that worked in this folder, or inside it
    #[arg(long, global = true, help_heading = "Filters", value_name = "DIR")]
    pub(crate) cwd: Option<String>,
    /// Only sessions in this repository, or any worktree or clone of it
    #[arg(long, global = true, help_heading = "Filters")]
    pub(crate) here: bool,
    /// Only sessions that were on this branch
    #[arg(long, global = true, help_heading = "Filters")]
    pub(crate) branch: Option<String>,
    /// Only sessions that used a model with this in its name
    #[arg(long, global = true, help_heading = "Filters", value_name = "NAME")]
    pub(crate) model: Option<String>,
    /// Only sessions active since then: 3d, monday, last week, 2026-03, 2026-03-11 or RFC 3339
    #[arg(long, global = true, help_heading = "Filters", value_name = "TIME", value_parser = sidx_query::parse_since)]
    pub(crate) since: Option<Timestamp>,
    /// Only sessions active up to then; a day, week or month is included whole
    #[arg(long, global = true, help_heading = "Filters", value_name = "TIME", value_parser = sidx_query::parse_until)]
    pub(crate) until: Option<Timestamp>,
    /// Leave out this session, such as the one that is asking
    #[arg(long, global = true, help_heading = "Filters", value_name = "ID")]
    pub(crate) exclude_session: Vec<String>,
    /// Leave out scripted runs and warm-ups
    #[arg(long, global = true, help_heading = "Filters")]
    pub(crate) skip_automated: bool,
    /// Sub-agents: fold them under their parent, list them apart, or skip them
    #[arg(long, global = true, help_heading = "Filters", value_name = "HOW", default_value = "fold", hide_possible_values = true,
        value_parser = named(Children::VARIANTS, <&str>::from))]
    pub(crate) children: Children,

    /// Print one JSON document
    #[arg(long, global = true, help_heading = "Output")]
    pub(crate) json: bool,
    /// At most this many results; 0 is all [default: 20 for search, 50 for list, 10 for stats, else 0]
    #[arg(long, short = 'n', global = true, help_heading = "Output", value_name = "N")]
    pub(crate) limit: Option<usize>,
    /// Go on from where a cut list ended
    #[arg(long, global = true, help_heading = "Output")]
    pub(crate) cursor: Option<String>,
    /// Show secrets as they are, not masked
    #[arg(long, global = true, help_heading = "Output")]
    pub(crate) reveal: bool,
    /// Print tables this wide, even into a pipe
    #[arg(long, global = true, help_heading = "Output", value_name = "N", value_parser = clap::value_parser!(u16).range(20..))]
    pub(crate) width: Option<u16>,
    /// When to use colour; NO_COLOR is honoured
    #[arg(
        long,
        global = true,
        help_heading = "Output",
        value_name = "WHEN",
        default_value = "auto"
    )]
    pub(crate) color: ColorChoice,

    /// Read this folder or file, in place of the agents' own folders
    #[arg(long, global = true, help_heading = "Sources", value_name = "DIR")]
    pub(crate) root: Vec<PathBuf>,
    /// Keep the index here [default: $SIDX_INDEX, or sidx in the cache folder]
    #[arg(long, global = true, help_heading = "Sources", value_name = "DIR")]
    pub(crate) index: Option<PathBuf>,
    /// Read this configuration [default: $SIDX_CONFIG, or sidx/config.toml in the config folder]
    #[arg(long, global = true, help_heading = "Sources", value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// Answer from the index as it is
    #[arg(long, global = true, help_heading = "Sources")]
    pub(crate) no_refresh: bool,
    /// Scan the transcripts; the results are the same
    #[arg(long, global = true, help_heading = "Sources", conflicts_with = "no_refresh")]
    pub(crate) no_index: bool,
    /// In `build`, read transcripts rather than map them into memory
    #[arg(long, global = true, help_heading = "Sources")]
    pub(crate) no_mmap: bool,
}

#[derive(Args)]
#[group(multiple = false)]
pub(crate) struct OperationArgs {
    /// Only reads and searches
    #[arg(long)]
    reads: bool,
    /// Only writes
    #[arg(long)]
    writes: bool,
}

impl OperationArgs {
    pub(crate) fn get(&self) -> Option<Operation> {
        self.reads.then_some(Operation::Read).or(self.writes.then_some(Operation::Write))
    }
}

// Which of a session's events to give. clap would take a doc comment for the command's own.
#[derive(Args)]
pub(crate) struct EventArgs {
    /// Only this turn, or those from A to B; either end may be left out
    #[arg(long, value_name = "N|A..B", value_parser = parse_turns)]
    turn: Option<RangeInclusive<usize>>,
    /// Only these kinds of event; prompt,reply is the conversation alone
    #[arg(long = "in", value_name = "KINDS", value_delimiter = ',', value_parser = named(Kind::ALL, Kind::name))]
    kinds: Vec<Kind>,
}

impl EventArgs {
    pub(crate) fn of(self, target: impl Into<ShowQuery>) -> ShowQuery {
        let mut query = target.into().kinds(self.kinds);
        query.turns = self.turn;
        query
    }
}

fn parse_turns(text: &str) -> Result<RangeInclusive<usize>, ParseIntError> {
    let Some((first, last)) = text.split_once("..") else {
        return text.parse().map(|only| only..=only);
    };
    let or = |end: &str, open| if end.is_empty() { Ok(open) } else { end.parse() };
    Ok(or(first, 0)?..=or(last, usize::MAX)?)
}

/// Parses one of `all` by its name. The library's types know nothing of clap.
pub(crate) fn named<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let names = PossibleValuesParser::new(all.iter().map(|&value| name(value)));
    names.try_map(move |given| {
        all.iter().copied().find(|&value| name(value) == given).ok_or("no such value")
    })
}
