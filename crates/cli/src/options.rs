//! Which of the shared options each command takes. Any other is hidden from its help and refused,
//! so that none is ever accepted and ignored.

use clap::{ArgMatches, Command, parser::ValueSource};

const FILTERS: &[&str] = &["agent", "cwd", "here", "branch", "since", "until", "exclude_session"];
const CHILDREN: &[&str] = &["children"];
const PAGING: &[&str] = &["limit", "cursor"];
const LIMIT: &[&str] = &["limit"];
const REVEAL: &[&str] = &["reveal"];
const STALE: &[&str] = &["no_refresh"];
const SCAN: &[&str] = &["no_index"];

/// The options that not every command takes.
const OPTIONAL: &[&[&str]] = &[FILTERS, CHILDREN, PAGING, REVEAL, STALE, SCAN];

/// `command` is the whole name, as in `archive list`, or empty for the picker.
fn taken_by(command: &str) -> &'static [&'static [&'static str]] {
    match command {
        "search" | "by-file" | "list" | "log" | "blame" | "related" | "archive list" => OPTIONAL,
        "stats" => &[FILTERS, CHILDREN, LIMIT, REVEAL, STALE, SCAN],
        "" => &[FILTERS, CHILDREN, REVEAL, STALE, SCAN],
        "serve" | "mcp" => &[FILTERS, CHILDREN, STALE, SCAN],
        "files" => &[CHILDREN, PAGING, REVEAL, STALE, SCAN],
        "show" | "turns" | "edits" => &[PAGING, REVEAL, STALE, SCAN],
        "export" | "resume" | "status" => &[REVEAL, STALE, SCAN],
        "archive restore" => &[FILTERS, REVEAL, SCAN],
        "archive" | "forget" => &[REVEAL, SCAN],
        "build" | "compact" => &[REVEAL],
        _ => &[],
    }
}

fn ids(groups: &'static [&'static [&'static str]]) -> impl Iterator<Item = &'static str> {
    groups.iter().copied().flatten().copied()
}

fn refused_by(command: &str) -> impl Iterator<Item = &'static str> {
    ids(OPTIONAL).filter(|&id| ids(taken_by(command)).all(|taken| taken != id))
}

/// Hides from each command's help the options that it refuses.
pub(crate) fn hide_refused(mut root: Command) -> Command {
    fn visit(command: Command, outer: &str) -> Command {
        let name = format!("{outer} {}", command.get_name()).trim_start().to_owned();
        let command = command.mut_args(|option| {
            let is_refused = refused_by(&name).any(|id| id == option.get_id());
            option.hide(is_refused)
        });
        command.mut_subcommands(|inner| visit(inner, &name))
    }
    // This gives each command its own copy of the shared options.
    root.build();
    root.mut_subcommands(|command| visit(command, ""))
}

/// Why the command cannot honour an option that was given, if it cannot.
pub(crate) fn refusal(matches: &ArgMatches) -> Option<String> {
    let levels: Vec<_> =
        std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand()).collect();
    let name = levels.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(" ");
    let is_given = |id: &&str| matches.value_source(id) == Some(ValueSource::CommandLine);
    // Every command gives all that it has unless told otherwise.
    let is_moot = |id: &&str| *id == "limit" && matches.get_one::<usize>(id) == Some(&0);
    let restores_one = name == "archive restore" && !levels[1].1.get_flag("all");
    let refused = refused_by(&name).chain(FILTERS.iter().copied().filter(|_| restores_one));
    let option = refused.filter(is_given).find(|id| !is_moot(id))?.replace('_', "-");
    let command = match &*name {
        "" => "the picker".to_owned(),
        _ if restores_one => "restoring one session".to_owned(),
        name => format!("`sidx {name}`"),
    };
    Some(format!("--{option} does not apply to {command}"))
}
