//! JavaScript that is given to Node or Bun on the command line or on the input, or to Codex to call
//! its tools with.

mod lower;
mod node;
mod tools;

use super::{evaluate, tree::Grammar, value::Value};
use crate::effect::shell::state::Shell;

/// A script with none of these writes nothing that the library knows, and is not worth parsing.
const SIGNS: [&str; 10] = [
    "writeFile",
    "appendFile",
    "WriteStream",
    "Bun.write",
    "copyFile",
    "cpSync",
    "rename",
    "unlink",
    "rmSync",
    ".rm(",
];

fn grammar() -> Grammar {
    Grammar::new(tree_sitter_javascript::LANGUAGE, lower::lower)
}

/// Reads a script whose `process.argv` has `arguments` after its first item.
pub(crate) fn read(shell: &mut Shell<'_>, script: &str, arguments: &[&str]) {
    if SIGNS.iter().any(|sign| script.contains(sign)) {
        grammar().parse(shell, script, |shell, code| {
            evaluate::run(shell, code, node::call, vec![("process.argv", Value::argv(arguments))]);
        });
    }
}

/// Whether a script for Codex or pi may call a tool that runs a command.
pub(crate) fn runs_commands(script: &str) -> bool {
    tools::SHELL_TOOLS.iter().any(|tool| script.contains(tool))
}

pub(crate) fn read_tool_calls(shell: &mut Shell<'_>, script: &str) {
    grammar()
        .parse(shell, script, |shell, code| evaluate::run(shell, code, tools::call, Vec::new()));
}

/// Whether a script for Codex may apply a patch.
pub(crate) fn applies_patches(script: &str) -> bool {
    script.contains(tools::PATCH_TOOL)
}

pub(crate) fn read_patch_calls(shell: &mut Shell<'_>, script: &str) {
    grammar().parse(shell, script, |shell, code| {
        evaluate::run(shell, code, tools::collect_patch, Vec::new())
    });
}
