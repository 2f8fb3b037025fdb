//! The shell parser, and the plain value of what it finds.

use std::thread;

use rable::ast::{Node, NodeKind};

/// A word's value, or `None` if only running the shell would tell.
pub(super) type Word = Option<String>;

/// Bounds on what is parsed. The parser recurses, and parses a nested substitution once for each
/// level around it; no real command comes near these.
const MAX_SCRIPT_BYTES: usize = 1 << 20;
const MAX_NESTING: usize = 64;
const MAX_SUBSTITUTION_NESTING: usize = 8;

/// Keywords and operators nest too. A script with many is parsed on a stack of its own.
const MAX_SHALLOW_OPENINGS: usize = 24;
const MAX_OPENINGS: usize = 8000;
const DEEP_STACK_BYTES: usize = 256 << 20;

/// Calls `walk` with the commands of a script, unless it is malformed or past the bounds.
pub(super) fn parse(script: &str, walk: impl FnOnce(&[Node]) + Send) {
    if script.len() > MAX_SCRIPT_BYTES || is_too_deep(script) {
        return;
    }
    let run = || {
        // A command that trips the parser is one more that is not understood.
        let parsed = std::panic::catch_unwind(|| rable::parse(script, false));
        walk(&parsed.ok().and_then(Result::ok).unwrap_or_default());
    };
    let is_keyword = |word: &&str| {
        matches!(
            *word,
            "if" | "elif"
                | "while"
                | "until"
                | "for"
                | "select"
                | "case"
                | "time"
                | "coproc"
                | "function"
        )
    };
    let n_keywords = script.split(|c: char| !c.is_ascii_lowercase()).filter(is_keyword).count();
    match n_keywords + script.bytes().filter(|byte| b"!(&|".contains(byte)).count() {
        ..=MAX_SHALLOW_OPENINGS => run(),
        n if n <= MAX_OPENINGS => thread::scope(|scope| {
            drop(thread::Builder::new().stack_size(DEEP_STACK_BYTES).spawn_scoped(scope, run))
        }),
        _ => {}
    }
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

pub(super) fn literal(node: &Node) -> Word {
    let NodeKind::Word { value, .. } = &node.kind else { return None };
    let (mut quote, mut is_plain) = (None, true);
    let mut bytes = value.bytes();
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            (Some(open), _) if byte == open => quote = None,
            (Some(b'\''), _) => {}
            (_, b'\\') => {
                is_plain = false;
                bytes.next();
            }
            (None, b'\'' | b'"') => (quote, is_plain) = (Some(byte), false),
            (_, b'$' | b'`') | (None, b'*' | b'?' | b'[' | b'{' | b'(') => return None,
            _ => {}
        }
    }
    if is_plain { Some(value.clone()) } else { shlex::split(value)?.pop() }
}

/// The text that a here-document gives a command, unless the shell would expand something in it.
pub(super) fn here_text(redirect: &Node) -> Option<String> {
    match &redirect.kind {
        NodeKind::HereDoc { content, quoted, .. } => {
            // Codex takes a patch as it stands, without a shell.
            let is_patch = content.starts_with("*** Begin Patch");
            (*quoted || is_patch || !content.contains(['$', '`', '\\'])).then(|| content.clone())
        }
        NodeKind::Redirect { op, target, .. } if op == "<<<" => Some(literal(target)? + "\n"),
        _ => None,
    }
}

/// The first word of a simple command.
pub(super) fn program(node: &Node) -> Option<&str> {
    let NodeKind::Command { words, .. } = &node.kind else { return None };
    let NodeKind::Word { value, .. } = &words.first()?.kind else { return None };
    Some(value)
}

/// Whether a command is run to see if it succeeds, and may well not.
pub(super) fn is_test(node: &Node) -> bool {
    matches!(node.kind, NodeKind::ConditionalExpr { .. } | NodeKind::Negation { .. })
        || matches!(program(node), Some("test" | "[" | "false" | "grep" | "which" | "command"))
}
