//! Reads a command line of Windows's `cmd`.

mod line;

use self::line::{Command, Joint};
use super::{
    programs::transfer::{Target, Transfer},
    run,
    state::{Cwd, MAX_SCRIPT_BYTES, Shell, Word},
};
use crate::{effect::Action, paths};

pub(super) fn read(shell: &mut Shell<'_>, script: &str) {
    if script.len() > MAX_SCRIPT_BYTES {
        shell.is_past_bounds = true;
        return;
    }
    // `cmd /c` runs only the first line.
    let commands = line::commands(script.trim_start().lines().next().unwrap_or_default());
    let last_chain =
        commands.iter().rposition(|command| !matches!(command.joint, Joint::And | Joint::Pipe));
    let (was_followed, was_in_doubt) = (shell.is_followed, shell.is_in_doubt);
    // How deep in brackets the current `||`, and the current `&&` after an unseen failure, began.
    let (mut fallback, mut doubt, mut may_have_failed) = (None, None, false);
    for (at, command) in commands.iter().enumerate() {
        let Command { joint, depth, .. } = *command;
        for begun in [&mut fallback, &mut doubt] {
            *begun = begun.filter(|&begun| joint != Joint::Then || depth > begun);
        }
        fallback = fallback.or((joint == Joint::Or).then_some(depth));
        doubt = doubt.or((joint == Joint::And && may_have_failed).then_some(depth));
        shell.is_followed = was_followed || Some(at) < last_chain;
        shell.is_in_doubt = was_in_doubt || doubt.is_some();
        shell.is_piped = joint == Joint::Pipe;
        let name = line::words(&command.text, false)
            .into_iter()
            .next()
            .flatten()
            .unwrap_or_default()
            .to_lowercase();
        // These take the rest of the line, with its operators.
        if matches!(&*name, "if" | "for" | "rem") || name.starts_with(':') {
            break;
        }
        if fallback.is_some() {
            shell.unrecorded(|shell| record(shell, &name, command));
        } else {
            record(shell, &name, command);
        }
        may_have_failed =
            shell.is_followed && !matches!(&*name, "cd" | "chdir" | "pushd" | "echo" | "set");
    }
    (shell.is_followed, shell.is_in_doubt) = (was_followed, was_in_doubt);
}

fn record(shell: &mut Shell<'_>, name: &str, command: &Command) {
    for (action, target) in &command.redirections {
        shell.record(target.as_deref(), *action, None);
    }
    let words = line::words(&command.text, false);
    let (switches, operands): (Vec<_>, Vec<_>) = words
        .iter()
        .skip(1)
        .map(Option::as_deref)
        .partition(|word| word.is_some_and(|word| word.starts_with('/')));
    let has = |switch| switches.iter().flatten().any(|own| own.to_lowercase().starts_with(switch));
    let mut each = |paths: &[Option<&str>], action| {
        shell.note_program(name);
        paths.iter().for_each(|&path| shell.record(path, action, None))
    };
    match (name, &*operands) {
        _ if has("/?") => {}
        ("type", paths) => each(paths, Action::Read),
        ("findstr", paths) if has("/c:") || has("/g:") => each(paths, Action::Search),
        ("findstr" | "find", [_, paths @ ..]) => each(paths, Action::Search),
        // With `/s`, the name is looked for in every folder below.
        ("del" | "erase", paths) if !has("/s") => each(paths, Action::Delete),
        ("rd" | "rmdir", paths) => each(paths, Action::Delete),
        ("copy" | "move", &[source, target]) => {
            let sources = &[source
                .filter(|source| !source.contains('+') && !source.eq_ignore_ascii_case("nul"))];
            Transfer { sources, target, kind: Target::Unstated, is_move: name == "move" }
                .record(shell)
        }
        ("ren" | "rename", &[Some(from), Some(to)]) => Transfer::rename_in_place(shell, from, to),
        ("md" | "mkdir", folders) => folders.iter().for_each(|&folder| shell.note_folder(folder)),
        ("cd" | "chdir", []) if switches.is_empty() => {}
        ("cd" | "chdir" | "pushd", steps) => {
            // A folder's name needs no quotes here.
            let folder =
                steps.iter().copied().collect::<Option<Vec<_>>>().map(|steps| steps.join(" "));
            let drive = |path: &str| paths::resolve("\\", Some(path));
            let stays = || Some(drive(&shell.resolve(folder.as_deref())?) != drive(shell.cwd()?));
            if name == "pushd" || has("/d") || stays() != Some(true) {
                shell.change_directory(folder.as_deref());
            }
        }
        ("cd..", _) => shell.change_directory(Some("..")),
        ("exit", _) => shell.place = Cwd::Exited,
        _ if name == "popd" || name.starts_with("cd\\") || name.ends_with(':') => {
            shell.change_directory(None)
        }
        ("" | "echo" | "echo." | "set", _) => {}
        // Windows's own programs of these names take other arguments than the table's.
        ("more" | "sort" | "time" | "timeout", _) => shell.note_program(name),
        _ => {
            let words: Vec<Word> = line::words(&command.text, true);
            run::windows_program(
                shell,
                words.into_iter().skip(usize::from(name == "call")).collect(),
                None,
            );
        }
    }
}
