//! What one program does when it is run with given words, whichever shell ran it.

use super::{
    arguments::Arguments,
    programs::{self, Role},
    state::{Shell, Word},
};
use crate::paths;

/// Records what a program touches. Given its input, returns its output, where they are known.
pub(super) fn program(
    shell: &mut Shell<'_>,
    words: &[Word],
    stdin: Option<String>,
) -> Option<String> {
    let (first, rest) = words.split_first()?;
    let name = paths::file_name(first.as_deref().unwrap_or_default());
    let Some((program, rest)) = programs::find(name, rest) else {
        shell.note_program(name);
        return None;
    };
    let arguments = Arguments::parse(program, rest);
    let operands = &arguments.operands;
    match program.role {
        Role::Wrapper { .. } | Role::Shell if arguments.has(program.inert) => {}
        // `git show rev:path` goes from the top of the repository, which this is surely not.
        Role::Revisions if shell.is_below_start() => {}
        Role::ChangeDirectory => shell.change_directory(operands.first().copied().flatten()),
        Role::Wrapper { own_operands } => {
            let is_assignment =
                |word: &&Word| word.as_deref().is_some_and(|word| word.contains('='));
            let command = arguments.rest.get(own_operands..).unwrap_or_default();
            let command = &command[command.iter().take_while(is_assignment).count()..];
            let moves = arguments.value("-C --chdir");
            return shell.within(moves, |shell| self::program(shell, command, stdin));
        }
        Role::Git => {
            let command = [&[Some("git".to_owned())], arguments.rest].concat();
            let is_known = command.len() > 1
                && programs::find("git", &command[1..]).is_some_and(|(p, _)| p.role != Role::Git);
            shell.note_program(name);
            shell.within(arguments.value("-C"), |shell| {
                is_known.then(|| self::program(shell, &command, None))?
            });
        }
        Role::Shell => {
            let inline = arguments.rest.first().filter(|_| arguments.has("-c")).cloned().flatten();
            let script = inline.or(stdin.filter(|_| arguments.rest.is_empty()))?;
            shell.within(None, |shell| {
                (shell.read)(shell, &script);
                Some(())
            });
        }
        Role::ApplyPatch => {
            let text = operands.first().copied().flatten().or(stdin.as_deref())?;
            shell.record_patch(text);
        }
        Role::Files(_) | Role::Filter | Role::Copy | Role::Move | Role::Revisions => {
            shell.note_program(name);
            let passes_through = name == "tee" || (name == "cat" && rest.is_empty());
            let stdout = stdin.filter(|_| passes_through);
            for touch in arguments.touches(program) {
                match touch.moved_to {
                    Some(to) => shell.record_move(&touch.path, &to),
                    None => shell.record(Some(&touch.path), touch.action, stdout.as_deref()),
                }
            }
            return stdout;
        }
    }
    None
}
