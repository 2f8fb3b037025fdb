//! Python scripts that are given on the command line or on the input.

mod library;
mod lower;

use super::{evaluate, tree::Grammar, value::Value};
use crate::effect::shell::state::Shell;

/// A script with none of these writes nothing that the library knows, and is not worth parsing.
const SIGNS: &str =
    r#"write dump 'w' "w" 'wb' "wb" 'a' "a" 'x' "x" shutil remove unlink rename os.replace touch"#;

/// The grammar's scanner overruns a buffer at some 380 levels of indentation, and each takes a
/// column. Python itself stops at 100 levels.
const MAX_INDENT: usize = 320;

/// Reads a script whose `sys.argv` has `arguments` after its first item.
pub(crate) fn read(shell: &mut Shell<'_>, script: &str, arguments: &[&str]) {
    if !SIGNS.split(' ').any(|sign| script.contains(sign)) {
        return;
    }
    if widest_indent(script) > MAX_INDENT {
        shell.is_past_bounds = true;
        return;
    }
    let grammar = Grammar::new(tree_sitter_python::LANGUAGE, lower::lower);
    grammar.parse(shell, script, |shell, code| {
        evaluate::run(shell, code, library::call, vec![("sys.argv", Value::argv(arguments))]);
    });
}

/// The most columns that any run of blanks has. A backslash carries a run over a line's end.
fn widest_indent(script: &str) -> usize {
    let (mut widest, mut width, mut is_continued) = (0, 0, false);
    for byte in script.bytes() {
        width = match byte {
            b' ' => width + 1,
            b'\t' => width + 8,
            b'\\' => width,
            b'\r' | b'\n' if is_continued => width,
            _ => 0,
        };
        is_continued = byte == b'\\' || (is_continued && byte == b'\r');
        widest = widest.max(width);
    }
    widest
}
