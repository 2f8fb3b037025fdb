//! The command line. Help, completions and the man page all come from this one definition.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, error::ErrorKind};

use crate::{
    app::{App, Found},
    args::Globals,
    commands::{self, Run},
    completion, man,
    options::{self, Groups},
    progress,
};

/// Search the transcripts of coding agents, and find which sessions touched a file.
///
/// On a terminal, `sidx` alone or with some words opens a picker. There is nothing to set up: every command first
/// catches up with the transcripts, and the first one builds the index.
#[derive(Parser)]
#[command(
    name = "sidx",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  sidx search why did it hang?    the sessions that best answer that
  sidx by-file src/main.rs        sessions that touched a file
  sidx log src/main.rs -p         every edit of it, and why
  sidx resume 3f2a                go back into a session

Exit status: 0 with results, 1 with none, 2 on an error."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    /// What to open the picker with. Put `--` first if it starts with a command's name
    #[arg(value_name = "WORDS")]
    words: Vec<String>,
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
            let root = Globals::augment_args(clap::Command::new("sidx"))
                .arg(clap::Arg::new("words").num_args(1..));
            root.subcommand(command.clone()).try_get_matches().ok()
        });
        let matches = matches.unwrap_or_else(|| Self::described().get_matches());
        if matches.try_contains_id("words").is_ok_and(|is_given| is_given) && !can_pick() {
            // In a script the words are a command that was misspelt, and clap knows what to say.
            Globals::augment_args(commands).get_matches();
        }
        if let Some(refusal) = options::refusal(&matches, Command::takes) {
            clap::Error::raw(ErrorKind::ArgumentConflict, refusal + "\n").exit();
        }
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    /// The whole command line, as its help describes it.
    pub(crate) fn described() -> clap::Command {
        options::hide_refused(Self::command(), Command::takes)
    }
}

/// Declares the commands that use the index, each with its help, its name and its arguments.
macro_rules! commands {
    ($($(#[$help:meta])* $name:literal => $variant:ident($module:ident::$args:ident) $(if feature = $feature:literal)?,)*) => {
        #[derive(Subcommand)]
        #[command(defer = true)]
        pub(crate) enum Command {
            $($(#[cfg(feature = $feature)])? $(#[$help])* #[command(name = $name)] $variant(commands::$module::$args),)*
            /// Print a shell's completions
            #[command(after_help = "Example:\n  sidx completions fish > ~/.config/fish/completions/sidx.fish")]
            Completions {
                /// The shell
                shell: clap_complete::Shell,
            },
            /// Print the man page
            #[command(after_help = "Example:\n  sidx man > ~/.local/share/man/man1/sidx.1")]
            Man,
        }

        impl Command {
            /// The shared options of the command with this whole name, as in `archive list`.
            fn takes(name: &str) -> Groups {
                let (outer, inner) = name.split_once(' ').unwrap_or((name, ""));
                match outer {
                    $($(#[cfg(feature = $feature)])? $name => taken_by::<commands::$module::$args>(inner),)*
                    "" => options::PICKER,
                    _ => &[],
                }
            }

            fn run(self, globals: Globals) -> Result<Found> {
                match self {
                    $($(#[cfg(feature = $feature)])? Self::$variant(args) => with_index(args, globals),)*
                    Self::Completions { shell } => completions(shell),
                    Self::Man => man_page(),
                }
            }
        }
    };
}

commands! {
    /// Find where something was said
    #[command(after_help = "\
Examples:
  sidx search how did we add ssh       the best sessions first
  sidx search migration rollback --all only those with both words
  cargo test 2>&1 | sidx search --stdin  where this error occurred before
  sidx search '\"is not defined\"'       one literal
  sidx search -e 'E0\\d{3}' --hits      every entry that matches a regex
  sidx search retry --in prompt --here
  sidx search -- '--force'             text that starts with a dash")]
    "search" => Search(search::Args),
    /// Find the sessions that touched a file
    #[command(
        after_help = "Examples:\n  sidx by-file src/main.rs --writes\n  sidx by-file migrations/ --since 7d"
    )]
    "by-file" => ByFile(by_file::Args),
    /// List the files that a session touched
    #[command(
        after_help = "Examples:\n  sidx files 3f2a --writes\n  sidx files 3f2a --json | jq -r '.results[].resolved_path'"
    )]
    "files" => Files(files::Args),
    /// List sessions, the most recently active first
    #[command(
        after_help = "Examples:\n  sidx list --here\n  sidx list --agent codex --since yesterday"
    )]
    "list" => List(list::Args),
    /// Read a session, or the events around a ref
    #[command(after_help = "Examples:\n  sidx show 3f2a\n  sidx show 9c41e7:03b2a6d1f54e -C 3\n  sidx show 3f2a --turn 2..4 --in prompt,reply")]
    "show" => Show(show::Args),
    /// List every edit of a file, with the reason for it
    #[command(
        after_help = "Examples:\n  sidx log src/main.rs -p\n  sidx log src/main.rs -S retry_limit"
    )]
    "log" => Log(log::Args),
    /// Show which session wrote each line of a file
    #[command(after_help = "Examples:\n  sidx blame src/main.rs -L 40,60\n  sidx blame src/main.rs:120")]
    "blame" => Blame(blame::Args),
    /// Rebuild a file from the transcripts, even one that is gone
    #[command(after_help = "Examples:\n  sidx cat src/lost.rs > src/lost.rs\n  sidx cat src/main.rs --at yesterday")]
    "cat" => Cat(cat::Args),
    /// List the plans that agents wrote, or print one
    #[command(after_help = "Examples:\n  sidx plans --here\n  sidx plans 9c41e7:03b2a6d1f54e > plan.md")]
    "plans" => Plans(plans::Args),
    /// Find the session that made a commit, or wrote its lines
    #[command(after_help = "Examples:\n  sidx commit HEAD~2\n  sidx commit 9fceb02 --mentions")]
    "commit" => Commit(commit::Args),
    /// Find the sessions behind a pull request
    #[command(after_help = "Example:\n  sidx pr 128")]
    "pr" => Pr(pr::Args),
    /// List a session's turns
    #[command(after_help = "Example:\n  sidx turns 3f2a --json | jq -r '.results[].prompt'")]
    "turns" => Turns(turns::Args),
    /// Skim a session: each prompt, and the last reply to it
    #[command(after_help = "Example:\n  sidx outline 3f2a")]
    "outline" => Outline(outline::Args),
    /// List a session's edits
    #[command(after_help = "Example:\n  sidx edits 3f2a --before 9c41e7:03b2a6d1f54e --lookback 2")]
    "edits" => Edits(edits::Args),
    /// Find the sessions that share files with one
    #[command(after_help = "Example:\n  sidx related 3f2a -n 5")]
    "related" => Related(related::Args),
    /// Write a session out as Markdown or JSON, or feed them all to a database
    #[command(after_help = "Examples:\n  sidx export 3f2a > session.md\n  sidx export --all --format jsonl --machine laptop > feed.jsonl")]
    "export" => Export(export::Args),
    /// Go back into a session, with its agent and in its folder
    #[command(after_help = "Examples:\n  sidx resume 3f2a\n  sidx resume 3f2a --print")]
    "resume" => Resume(resume::Args),
    /// Show activity, busy files, agents and tools at a glance
    #[command(after_help = "Example:\n  sidx stats --here --since 30d")]
    "stats" => Stats(stats::Args),
    /// Sum up the last 7 days for a stand-up, as Markdown in a pipe
    #[command(after_help = "Example:\n  sidx digest --since yesterday --here | pbcopy")]
    "digest" => Digest(digest::Args),
    /// Keep compressed copies of transcripts, which agents delete in time
    #[command(
        after_help = "Examples:\n  sidx archive\n  sidx archive list --here\n  sidx archive restore 3f2a"
    )]
    "archive" => Archive(archive::Args),
    /// Remove a session from the archive and the index, for good
    "forget" => Forget(forget::Args),
    /// Bring the index up to date; queries do so on their own
    "build" => Build(maintain::Build),
    /// Show what is indexed, and what could not be read
    "status" => Status(status::Args),
    /// Reclaim space, and drop the text of deleted transcripts
    "compact" => Compact(maintain::Compact),
    /// Delete the index; the archive stays
    "clear" => Clear(maintain::Clear),
    /// Answer JSON-RPC lines on standard input
    #[command(after_help = r#"Example:
  echo '{"jsonrpc":"2.0","id":1,"method":"search.query","params":{"q":"retry"}}' | sidx serve"#)]
    "serve" => Serve(serve::Args),
    /// Offer the queries to an agent, as an MCP server on standard input
    #[command(
        after_help = "Examples:\n  claude mcp add --scope user sidx -- sidx mcp\n  codex mcp add sidx -- sidx mcp"
    )]
    "mcp" => Mcp(mcp::Args) if feature = "mcp",
}

pub(crate) fn run(Cli { command, words, globals }: Cli) -> Result<Found> {
    match command {
        Some(command) => command.run(globals),
        None => without_command(globals, &words),
    }
}

fn taken_by<R: Run>(inner: &str) -> Groups {
    R::INNER_TAKE.iter().find(|&&(name, _)| name == inner).map_or(R::TAKES, |&(_, groups)| groups)
}

fn with_index<R: Run>(args: R, globals: Globals) -> Result<Found> {
    // The process is about to end, and freeing what the index has read would only delay that.
    args.run(Box::leak(Box::new(App::new(globals, R::MAPS, progress::reporter())?)))
}

fn completions(shell: clap_complete::Shell) -> Result<Found> {
    let bare =
        Command::augment_subcommands(clap::Command::new("sidx").version(env!("CARGO_PKG_VERSION")));
    let shared = Globals::augment_args(clap::Command::new("sidx").disable_help_flag(true));
    let script = completion::script(shell, options::with_taken(bare, shared, Command::takes));
    io::stdout().write_all(script.as_bytes())?;
    Ok(Found::Something)
}

fn can_pick() -> bool {
    cfg!(feature = "picker") && io::stdin().is_terminal() && io::stdout().is_terminal()
}

#[cfg_attr(not(feature = "picker"), expect(unused_variables))]
fn without_command(globals: Globals, words: &[String]) -> Result<Found> {
    #[cfg(feature = "picker")]
    if can_pick() {
        return crate::picker::run(globals, words.join(" "));
    }
    Cli::command().print_help()?;
    Ok(Found::Something)
}

fn man_page() -> Result<Found> {
    let bare = clap::Command::new("sidx").disable_help_subcommand(true).disable_help_flag(true);
    io::stdout().write_all(&man::page(Cli::command(), Command::augment_subcommands(bare))?)?;
    Ok(Found::Something)
}
