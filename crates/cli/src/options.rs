//! Which of the shared options each command takes. Any other is hidden from its help and refused,
//! so that no filter is ever accepted and ignored.

use clap::{Arg, ArgMatches, Command, Id, builder::Resettable, parser::ValueSource};

pub(crate) const FILTERS: &[&str] = &[
    "agent",
    "cwd",
    "here",
    "branch",
    "model",
    "since",
    "until",
    "exclude_session",
    "skip_automated",
];
pub(crate) const CHILDREN: &[&str] = &["children"];
pub(crate) const PAGING: &[&str] = &["limit", "cursor"];
pub(crate) const LIMIT: &[&str] = &["limit"];
pub(crate) const REVEAL: &[&str] = &["reveal"];
pub(crate) const STALE: &[&str] = &["no_refresh"];
pub(crate) const SCAN: &[&str] = &["no_index"];

/// The options that not every command takes.
pub(crate) const ALL: Groups = &[FILTERS, CHILDREN, PAGING, REVEAL, STALE, SCAN];
pub(crate) const PICKER: Groups = &[FILTERS, CHILDREN, REVEAL, STALE, SCAN];

/// Groups of options, each as their ids.
pub(crate) type Groups = &'static [&'static [&'static str]];

/// Gives the options of the command with a whole name, as in `archive list`, or of the picker for
/// none.
type Takes = fn(&str) -> Groups;

fn ids(groups: Groups) -> impl Iterator<Item = &'static str> {
    groups.iter().copied().flatten().copied()
}

fn refused_by(command: &str, takes: Takes) -> impl Iterator<Item = &'static str> {
    let taken = takes(command);
    ids(ALL).filter(move |&id| ids(taken).all(|taken| taken != id))
}

/// Hides from each command's help the options that it refuses.
pub(crate) fn hide_refused(mut root: Command, takes: Takes) -> Command {
    fn visit(command: Command, outer: &str, takes: Takes) -> Command {
        let name = format!("{outer} {}", command.get_name()).trim_start().to_owned();
        let command = command.mut_args(|option| {
            let is_refused = refused_by(&name, takes).any(|id| id == option.get_id());
            option.hide(is_refused)
        });
        command.mut_subcommands(|inner| visit(inner, &name, takes))
    }
    // This gives each command its own copy of the shared options.
    root.build();
    root.mut_subcommands(|command| visit(command, "", takes))
}

/// `bare` with each command given only those of the `shared` options that it takes. Completion
/// scripts offer even hidden options, so these must be absent.
pub(crate) fn with_taken(mut bare: Command, mut shared: Command, takes: Takes) -> Command {
    fn visit(command: Command, name: &str, shared: &Command, takes: Takes) -> Command {
        let is_taken = |option: &&Arg| refused_by(name, takes).all(|id| id != option.get_id());
        let options = shared.get_arguments().filter(is_taken);
        let options = options
            .map(|option| option.clone().global(false).conflicts_with(Resettable::<Id>::Reset));
        command.args(options).mut_subcommands(|inner| {
            let name = format!("{name} {}", inner.get_name());
            visit(inner, name.trim_start(), shared, takes)
        })
    }
    bare.build();
    shared.build();
    visit(bare, "", &shared, takes)
}

/// Why the command cannot honour an option that was given, if it cannot.
pub(crate) fn refusal(matches: &ArgMatches, takes: Takes) -> Option<String> {
    let levels: Vec<_> =
        std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand()).collect();
    let name = levels.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(" ");
    let is_given = |id: &&str| matches.value_source(id) == Some(ValueSource::CommandLine);
    // Every command gives all that it has unless told otherwise.
    let is_moot = |id: &&str| *id == "limit" && matches.get_one::<usize>(id) == Some(&0);
    let (narrowed, also_refused) = match (&*name, levels.last()) {
        ("archive restore", Some((_, own))) if !own.get_flag("all") => {
            (Some("restoring one session"), &[FILTERS] as Groups)
        }
        ("export", Some((_, own))) if !own.get_flag("all") => {
            (Some("exporting one session"), &[FILTERS, CHILDREN] as Groups)
        }
        // What a stale index lacks would count as deleted.
        ("export", _) => (Some("`sidx export --all`"), &[STALE] as Groups),
        ("", _) => (Some("the picker"), Groups::default()),
        _ => (None, Groups::default()),
    };
    let refused = refused_by(&name, takes).chain(ids(also_refused));
    let option = refused.filter(is_given).find(|id| !is_moot(id))?.replace('_', "-");
    let command = narrowed.map_or_else(|| format!("`sidx {name}`"), str::to_owned);
    Some(format!("--{option} does not apply to {command}"))
}
