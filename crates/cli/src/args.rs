//! The command line. Help, completions and the man page all come from this one definition.

use std::{ops::RangeInclusive, path::PathBuf};

use clap::{
    Args, ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
    error::ErrorKind,
};
use sidx_query::{Agent, Children, EventRef, Kind, Operation, Sort, Timestamp};

use crate::options;

/// Search the transcripts of coding agents, and find which sessions touched a file.
///
/// On a terminal, `sidx` alone opens a picker. There is nothing to set up: every command first
/// catches up with the transcripts, and the first one builds the index.
#[derive(Parser)]
#[command(
    name = "sidx",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  sidx search deadlock retry      sessions that have both words
  sidx by-file src/main.rs        sessions that touched a file
  sidx log src/main.rs -p         every edit of it, and why
  sidx resume 3f2a                go back into a session

Exit status: 0 with results, 1 with none, 2 on an error."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) globals: Globals,
}

impl Cli {
    /// Parses the process's arguments, or exits.
    pub(crate) fn from_process() -> Self {
        // clap copies every global option into every command, which takes a tenth of a query's
        // time. So a command that is named first is parsed alone.
        let commands = Command::augment_subcommands(clap::Command::new("sidx"));
        let named = std::env::args_os().nth(1).and_then(|name| commands.find_subcommand(name));
        let matches = named.and_then(|command| {
            let root = Globals::augment_args(clap::Command::new("sidx"));
            root.subcommand(command.clone()).try_get_matches().ok()
        });
        let matches = matches.unwrap_or_else(|| Self::described().get_matches());
        if let Some(refusal) = options::refusal(&matches) {
            clap::Error::raw(ErrorKind::ArgumentConflict, refusal + "\n").exit();
        }
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    /// The whole command line, as help and completions tell of it.
    pub(crate) fn described() -> clap::Command {
        options::hide_refused(Self::command())
    }
}

#[derive(Args)]
pub(crate) struct Globals {
    /// Only sessions of this agent
    #[arg(long, global = true, help_heading = "Filters", value_delimiter = ',', hide_possible_values = true,
        value_parser = named(Agent::ALL, Agent::name))]
    pub(crate) agent: Vec<Agent>,
    /// Only sessions that worked in this folder, or inside it
    #[arg(long, global = true, help_heading = "Filters", value_name = "DIR")]
    pub(crate) cwd: Option<String>,
    /// Only sessions in this repository, or any of its worktrees
    #[arg(long, global = true, help_heading = "Filters")]
    pub(crate) here: bool,
    /// Only sessions that were on this branch
    #[arg(long, global = true, help_heading = "Filters")]
    pub(crate) branch: Option<String>,
    /// Only sessions active since then: 3d, yesterday, 2026-03-11 or RFC 3339
    #[arg(long, global = true, help_heading = "Filters", value_name = "TIME", value_parser = sidx_query::parse_since)]
    pub(crate) since: Option<Timestamp>,
    /// Only sessions active up to then; a day is included whole
    #[arg(long, global = true, help_heading = "Filters", value_name = "TIME", value_parser = sidx_query::parse_until)]
    pub(crate) until: Option<Timestamp>,
    /// Leave out this session, such as the one that is asking
    #[arg(long, global = true, help_heading = "Filters", value_name = "ID")]
    pub(crate) exclude_session: Vec<String>,
    /// Sub-agents: fold them under their parent, list them apart, or skip them
    #[arg(long, global = true, help_heading = "Filters", value_name = "HOW", default_value = "fold", hide_possible_values = true,
        value_parser = named(&[Children::Fold, Children::List, Children::Skip], |how| ["fold", "list", "skip"][how as usize]))]
    pub(crate) children: Children,

    /// Print one JSON document
    #[arg(long, global = true, help_heading = "Output")]
    pub(crate) json: bool,
    /// At most this many results; 0 is all [default: 20 for search, 50 for list, else 0]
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
    /// Read transcripts rather than map them into memory
    #[arg(long, global = true, help_heading = "Sources")]
    pub(crate) no_mmap: bool,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Find where something was said
    #[command(after_help = "\
Examples:
  sidx search migration rollback       both words, anywhere in a session
  sidx search '\"is not defined\"'       one literal
  sidx search -e 'E0\\d{3}' --hits      every entry that matches a regex
  sidx search retry --in prompt --here
  sidx search -- '--force'             text that starts with a dash")]
    Search(SearchArgs),
    /// Find the sessions that touched a file
    #[command(
        after_help = "Examples:\n  sidx by-file src/main.rs --writes\n  sidx by-file migrations/ --since 7d"
    )]
    ByFile {
        /// A path, or any part of one
        text: String,
        #[command(flatten)]
        operation: OperationArgs,
        /// Only that very file, in any worktree of its repository
        #[arg(long)]
        exact: bool,
        /// Also its names before recorded renames
        #[arg(long)]
        follow: bool,
    },
    /// List the files that a session touched
    #[command(
        after_help = "Examples:\n  sidx files 3f2a --writes\n  sidx files 3f2a --json | jq -r '.results[].resolved_path'"
    )]
    Files {
        /// A session's id, or a unique prefix
        id: String,
        #[command(flatten)]
        operation: OperationArgs,
        /// Also calls that failed or were denied
        #[arg(long)]
        failed: bool,
    },
    /// List sessions, the most recently active first
    #[command(
        after_help = "Examples:\n  sidx list --here\n  sidx list --agent codex --since yesterday"
    )]
    List,
    /// Read a session, or the events around a ref
    #[command(after_help = "Examples:\n  sidx show 3f2a\n  sidx show 9c41e7:03b2a6d1f54e -C 3")]
    Show {
        /// A session's id or unique prefix, or a ref
        target: String,
        /// Events on each side of a ref [default: 3]
        #[arg(short = 'C', long, value_name = "N")]
        context: Option<usize>,
        /// Do not fold tool output and reasoning
        #[arg(long)]
        full: bool,
    },
    /// List every edit of a file, with the reason for it
    #[command(
        after_help = "Examples:\n  sidx log src/main.rs -p\n  sidx log src/main.rs -S retry_limit"
    )]
    Log {
        /// The file
        file: String,
        /// Show diffs
        #[arg(short, long)]
        patch: bool,
        /// Only edits that add or remove this text
        #[arg(short = 'S', value_name = "TEXT", allow_hyphen_values = true)]
        pickaxe: Option<String>,
        /// Also its names before recorded renames
        #[arg(long)]
        follow: bool,
    },
    /// Show which edit wrote each line of a file
    #[command(after_help = "Example:\n  sidx blame src/main.rs -L 40,60")]
    Blame {
        /// The file
        file: String,
        /// Only these lines
        #[arg(short = 'L', value_name = "A,B", value_parser = line_range)]
        lines: Option<RangeInclusive<usize>>,
    },
    /// List a session's turns
    #[command(after_help = "Example:\n  sidx turns 3f2a --json | jq -r '.results[].prompt'")]
    Turns {
        /// A session's id, or a unique prefix
        id: String,
    },
    /// List a session's edits
    #[command(after_help = "Example:\n  sidx edits 3f2a --before 9c41e7:03b2a6d1f54e --lookback 2")]
    Edits(EditsArgs),
    /// Find the sessions that share files with one
    #[command(after_help = "Example:\n  sidx related 3f2a -n 5")]
    Related {
        /// A session's id, or a unique prefix
        id: String,
    },
    /// Write a session out as Markdown or JSON
    #[command(after_help = "Example:\n  sidx export 3f2a > session.md")]
    Export {
        /// A session's id, or a unique prefix
        id: String,
        /// The format
        #[arg(long, default_value = "markdown")]
        format: ExportFormat,
    },
    /// Go back into a session, with its agent and in its folder
    #[command(after_help = "Examples:\n  sidx resume 3f2a\n  sidx resume 3f2a --print")]
    Resume {
        /// A session's id, or a unique prefix
        id: String,
        /// Print the command rather than run it
        #[arg(long)]
        print: bool,
    },
    /// Show activity, busy files, agents and tools at a glance
    #[command(after_help = "Example:\n  sidx stats --here --since 30d")]
    Stats,
    /// Keep compressed copies of transcripts, which agents delete in time
    #[command(
        after_help = "Examples:\n  sidx archive\n  sidx archive list --here\n  sidx archive restore 3f2a"
    )]
    Archive {
        #[command(subcommand)]
        action: Option<ArchiveAction>,
    },
    /// Remove a session from the archive and the index, for good
    Forget {
        /// A session's id, or a unique prefix
        id: String,
        /// Delete an only copy without asking
        #[arg(short, long)]
        yes: bool,
    },
    /// Bring the index up to date; queries do so on their own
    Build {
        /// Read every transcript again
        #[arg(long)]
        full: bool,
    },
    /// Show what is indexed, and what could not be read
    Status,
    /// Reclaim space, and drop the text of deleted transcripts
    Compact,
    /// Delete the index; the archive stays
    Clear,
    /// Answer JSON-RPC lines on standard input
    #[command(after_help = r#"Example:
  echo '{"jsonrpc":"2.0","id":1,"method":"search.query","params":{"q":"retry"}}' | sidx serve"#)]
    Serve,
    /// Offer the queries to an agent, as an MCP server on standard input
    #[cfg(feature = "mcp")]
    #[command(
        after_help = "Examples:\n  claude mcp add --scope user sidx -- sidx mcp\n  codex mcp add sidx -- sidx mcp"
    )]
    Mcp,
    /// Print a shell's completions
    #[command(
        after_help = "Example:\n  sidx completions fish > ~/.config/fish/completions/sidx.fish"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = "Example:\n  sidx man > ~/.local/share/man/man1/sidx.1")]
    Man,
}

#[derive(Args)]
pub(crate) struct SearchArgs {
    /// Words that must each occur in a session, as substrings in any case
    #[arg(required = true)]
    pub(crate) query: Vec<String>,
    /// Take the whole query as one literal
    #[arg(short = 'F', long)]
    pub(crate) fixed_strings: bool,
    /// Take the query as a regular expression
    #[arg(short = 'e', long, alias = "regexp", conflicts_with = "fixed_strings")]
    pub(crate) regex: bool,
    /// Respect case
    #[arg(short = 's', long)]
    pub(crate) case_sensitive: bool,
    /// Match only whole words
    #[arg(short, long)]
    pub(crate) word: bool,
    /// One word is enough; sessions with more come first
    #[arg(long)]
    pub(crate) any: bool,
    /// Only these kinds of text, separated by commas
    #[arg(long = "in", value_name = "KINDS", value_delimiter = ',', value_parser = named(&Kind::ALL, Kind::name))]
    pub(crate) kinds: Vec<Kind>,
    /// Only sessions that touched a path with this text
    #[arg(long, value_name = "TEXT")]
    pub(crate) file: Option<String>,
    /// Only calls and results of this tool
    #[arg(long, value_name = "NAME")]
    pub(crate) tool: Option<String>,
    /// The order
    #[arg(long, default_value = "relevance", value_parser = named(&[Sort::Relevance, Sort::Recent], |sort| ["relevance", "recent"][sort as usize]))]
    pub(crate) sort: Sort,
    /// One result for each entry that holds the whole query
    #[arg(long)]
    pub(crate) hits: bool,
    /// Also earlier runs of sidx and their output
    #[arg(long)]
    pub(crate) own_output: bool,
}

#[derive(Args)]
pub(crate) struct EditsArgs {
    /// A session's id, or a unique prefix
    pub(crate) id: String,
    /// Also edits that failed or were denied
    #[arg(long)]
    pub(crate) failed: bool,
    /// Show diffs
    #[arg(short, long)]
    pub(crate) patch: bool,
    /// Only edits before this event, newest first
    #[arg(long, value_name = "REF", conflicts_with = "after")]
    pub(crate) before: Option<EventRef>,
    /// How many turns before the event's own [default: all]
    #[arg(long, value_name = "N", requires = "before")]
    pub(crate) lookback: Option<usize>,
    /// Only edits of one file after this event, oldest first
    #[arg(long, value_name = "REF", requires = "file")]
    pub(crate) after: Option<EventRef>,
    /// That file, exactly as recorded
    #[arg(long, value_name = "PATH", requires = "after")]
    pub(crate) file: Option<String>,
    /// How many turns after the event's own [default: all]
    #[arg(long, value_name = "N", requires = "after")]
    pub(crate) lookahead: Option<usize>,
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

#[derive(Subcommand)]
pub(crate) enum ArchiveAction {
    /// List the archived sessions, and which of them exist nowhere else
    List,
    /// Put an archived session back so that it can be resumed, overwriting nothing
    Restore {
        /// A session's id, or a unique prefix
        #[arg(required_unless_present = "all")]
        id: Option<String>,
        /// Every session of which the archive has the only copy
        #[arg(long, conflicts_with = "id")]
        all: bool,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum ExportFormat {
    Markdown,
    Json,
}

/// Parses one of `all` by its name. The library's types know nothing of clap.
fn named<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let names = PossibleValuesParser::new(all.iter().map(|&value| name(value)));
    names.try_map(move |given| {
        all.iter().copied().find(|&value| name(value) == given).ok_or("no such value")
    })
}

fn line_range(text: &str) -> Result<RangeInclusive<usize>, String> {
    let number = |text: &str| {
        text.trim()
            .parse::<usize>()
            .map_err(|_| "expected lines such as 40,60 or 40,+20".to_owned())
    };
    let (start, end) = text.split_once(',').unwrap_or((text, text));
    let start = number(start)?;
    Ok(start..=match end.strip_prefix('+') {
        Some(count) => start.saturating_add(number(count)?).saturating_sub(1),
        None if end.is_empty() => usize::MAX,
        None => number(end)?,
    })
}
