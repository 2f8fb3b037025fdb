//! Completion scripts: clap's, and for bash, zsh and fish the ids of sessions too.
//!
//! The scripts ask `sidx list --no-refresh` for the ids, so a key press never waits for a build.

use clap::{Arg, Command};
use clap_complete::Shell;

/// The names of the arguments that take a session.
const SESSION_ARGUMENTS: [&str; 3] = ["id", "target", "exclude_session"];

pub(crate) fn script(shell: Shell, mut root: Command) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut root, "sidx", &mut script);
    let script = String::from_utf8_lossy(&script).into_owned();
    let template = match shell {
        Shell::Bash => include_str!("sessions.bash"),
        Shell::Fish => include_str!("sessions.fish"),
        Shell::Zsh => return for_zsh(&script),
        _ => return script,
    };
    let commands = all_commands(&root);
    let takers = commands.iter().filter(|command| command.get_positionals().any(takes_session));
    let takers: Vec<_> = takers.map(|command| command.get_name()).collect();
    let mut valued: Vec<_> =
        commands.iter().flat_map(|command| command.get_opts()).flat_map(spellings).collect();
    valued.sort_unstable();
    valued.dedup();
    script
        + &template.replace("@COMMANDS@", &takers.join(" ")).replace("@OPTIONS@", &valued.join(" "))
}

/// zsh's script has a line for each argument, which ends with the function that completes it.
fn for_zsh(script: &str) -> String {
    let is_session = |line: &str| {
        let line = line.trim_start_matches(['\'', ':', '*', '-']);
        let name = line.split([' ', '=']).next().unwrap_or_default().replace('-', "_");
        SESSION_ARGUMENTS.contains(&&*name)
    };
    let lines = script.split_inclusive('\n').map(|line| match line {
        // The script ends by calling this function, so the helper must be defined before it.
        "_sidx() {\n" => format!("{}\n{line}", include_str!("sessions.zsh")),
        _ if is_session(line) => line.replace(":_default'", ":_sidx_sessions'"),
        _ => line.to_owned(),
    });
    lines.collect()
}

fn all_commands(command: &Command) -> Vec<&Command> {
    [command].into_iter().chain(command.get_subcommands().flat_map(all_commands)).collect()
}

fn takes_session(argument: &Arg) -> bool {
    SESSION_ARGUMENTS.contains(&argument.get_id().as_str())
}

fn spellings(option: &Arg) -> impl Iterator<Item = String> {
    let long = option.get_long().map(|name| format!("--{name}"));
    long.into_iter().chain(option.get_short().map(|letter| format!("-{letter}")))
}
