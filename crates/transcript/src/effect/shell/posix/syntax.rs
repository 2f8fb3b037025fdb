//! The shell parser, and the shapes of what it finds.

use rable::ast::{ListOperator, Node, NodeKind};

use super::heredoc;
use crate::effect::shell::state::MAX_SCRIPT_BYTES;

/// Bounds on what is parsed. The parser recurses, and parses a nested substitution once for each
/// level around it; no real command comes near these.
const MAX_NESTING: usize = 64;
const MAX_SUBSTITUTION_NESTING: usize = 8;
const MAX_STACK_BYTES: usize = 256 << 20;

/// The stack that the parser and the walk may need for each bracket, keyword or operator, and for
/// each further command of a list.
const OPENING_BYTES: usize = 32 << 10;
const SEPARATOR_BYTES: usize = 4 << 10;

/// A script is too long or too deeply nested to parse, even without its here-documents.
pub(super) struct PastBounds;

/// Calls `walk` with the commands of a script; with none, if it is malformed. It also gets the
/// bodies of any here-documents that were set aside.
///
/// # Panics
///
/// If there is no memory for the stack that the script needs. Going on would lose its accesses.
pub(super) fn parse(
    script: &str,
    walk: impl FnOnce(&[Node], Vec<String>),
) -> Result<(), PastBounds> {
    let stripped;
    let (script, bodies, stack_bytes) = match stack_needed(script) {
        Some(stack_bytes) => (script, Vec::new(), stack_bytes),
        None => {
            stripped = heredoc::strip(script);
            let stack_bytes = stack_needed(&stripped.script).ok_or(PastBounds)?;
            (&*stripped.script, stripped.bodies, stack_bytes)
        }
    };

    stacker::maybe_grow(stack_bytes, stack_bytes, || {
        // A command that trips the parser is one more that is not understood.
        let parsed = std::panic::catch_unwind(|| rable::parse(script, false));
        walk(&parsed.ok().and_then(Result::ok).unwrap_or_default(), bodies);
    });
    Ok(())
}

/// The stack that a script may need, unless it is past the bounds.
fn stack_needed(script: &str) -> Option<usize> {
    if script.len() > MAX_SCRIPT_BYTES || is_too_deep(script) {
        return None;
    }
    let is_keyword = |word: &&[u8]| {
        matches!(
            *word,
            b"if"
                | b"elif"
                | b"while"
                | b"until"
                | b"for"
                | b"select"
                | b"case"
                | b"time"
                | b"coproc"
                | b"function"
        )
    };
    let n_keywords =
        script.as_bytes().split(|byte| !byte.is_ascii_lowercase()).filter(is_keyword).count();
    let n_operators =
        script.bytes().filter(|byte| matches!(byte, b'!' | b'(' | b'{' | b'&' | b'|')).count();
    let n_separators = memchr::memchr2_iter(b';', b'\n', script.as_bytes()).count();
    let bytes = (8 + n_keywords + n_operators) * OPENING_BYTES + n_separators * SEPARATOR_BYTES;
    (bytes <= MAX_STACK_BYTES).then_some(bytes)
}

fn is_too_deep(script: &str) -> bool {
    // For each open bracket, whether it began a substitution.
    let mut open: Vec<bool> = Vec::new();
    let mut previous = 0;
    for byte in script.bytes() {
        match byte {
            b'(' | b'{' | b'[' => {
                open.push(matches!(previous, b'$' | b'<' | b'>' | b'('));
                let substitutions = open.iter().filter(|&&is_substitution| is_substitution).count();
                if open.len() > MAX_NESTING || substitutions > MAX_SUBSTITUTION_NESTING {
                    return true;
                }
            }
            b')' | b'}' | b']' => drop(open.pop()),
            _ => {}
        }
        previous = byte;
    }
    false
}

/// Commands in the order they run, each with the operator that follows it. The parser nests a list
/// for each operator.
pub(super) fn flattened(nodes: &[Node]) -> Vec<(&Node, Option<ListOperator>)> {
    let mut pending: Vec<_> = nodes.iter().rev().map(|node| (node, None)).collect();
    let mut flat = Vec::new();
    while let Some((node, mut last)) = pending.pop() {
        match &node.kind {
            NodeKind::List { items } => pending.extend(
                items.iter().rev().map(|item| (&item.command, item.operator.or(last.take()))),
            ),
            _ => flat.push((node, last)),
        }
    }
    flat
}

/// The first word of a simple command.
pub(super) fn program(node: &Node) -> Option<&str> {
    let NodeKind::Command { words, .. } = &node.kind else { return None };
    Some(text(words.first()?))
}

/// A word as it is written.
pub(super) fn text(word: &Node) -> &str {
    match &word.kind {
        NodeKind::Word { value, .. } => value,
        _ => "",
    }
}

/// Whether a command is run to see if it succeeds, and may well not.
pub(super) fn is_test(node: &Node) -> bool {
    matches!(node.kind, NodeKind::ConditionalExpr { .. } | NodeKind::Negation { .. })
        || matches!(program(node), Some("test" | "[" | "false" | "grep" | "which" | "command"))
}

/// Whether a command can fail in the ordinary course of things. `cd` can, but every relative path
/// after it is resolved on the trust that it did not.
pub(super) fn may_fail(node: &Node) -> bool {
    const SURE: [&str; 10] =
        ["cd", "pushd", "mkdir", "echo", "printf", "pwd", "export", "set", "true", ":"];
    let only_assigns = matches!(&node.kind, NodeKind::Command { words, .. } if words.is_empty());
    !only_assigns && program(node).is_none_or(|name| !SURE.contains(&name))
}
