//! The calls that a script of Codex's or pi's makes to its tools. It has no other way to a file.

use crate::{
    dialect::Clues,
    effect::shell::{
        script::value::{Invocation, Value},
        state::{Language, Shell},
    },
};

pub(super) const SHELL_TOOLS: [&str; 3] =
    ["tools.bash", "tools.exec_command", "tools.shell_command"];
pub(super) const PATCH_TOOL: &str = "tools.apply_patch";

pub(super) fn call<'c>(shell: &mut Shell<'_>, call: &Invocation<'_, 'c>) -> Option<Value<'c>> {
    let tool = call.name.strip_prefix("tools.")?;
    let field = |key| call.arguments.first()?.get(key);
    let command = field("cmd").or(field("command")).and_then(Value::text);
    let Some(script) = command.filter(|_| SHELL_TOOLS.contains(&call.name)) else {
        shell.note_program(call.name);
        return None;
    };
    let clues = Clues {
        tool,
        shell: field("shell").and_then(Value::text),
        cwd: shell.cwd(),
        on_windows: None,
    };
    let language = Language::Shell(clues.dialect(script));
    shell.within(|shell| {
        // A command that fails gives the script a value, and no error.
        shell.is_followed = true;
        field("workdir").into_iter().for_each(|folder| shell.change_directory(folder.text()));
        (shell.read)(shell, language, script, &[]);
    });
    None
}

pub(super) fn collect_patch<'c>(
    shell: &mut Shell<'_>,
    call: &Invocation<'_, 'c>,
) -> Option<Value<'c>> {
    let patch = call.arguments.first().filter(|_| call.name == PATCH_TOOL)?.text()?;
    shell.spend(patch.len())?;
    shell.patches.push(patch.to_owned());
    None
}
