//! Parses a script with tree-sitter, within bounds.

use std::{borrow::Cow, ops::ControlFlow};

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser, Tree};

use super::code::Code;
use crate::effect::shell::state::{MAX_SCRIPT_BYTES, Shell};

const MAX_DEPTH: u32 = 512;

/// The stack that lowering may need for each level of the tree.
const LEVEL_BYTES: usize = 16 << 10;

/// What a hundred of the parser's operations cost of the shell's budget. It reports after as many.
/// Counting those, and not time, gives the same answer on every machine.
const REPORT_BYTES: usize = 4 << 10;

/// How a language is parsed.
pub(super) struct Grammar {
    pub(super) language: Language,
    /// What the parser is shown of a script. Every byte keeps its offset.
    pub(super) shown: fn(&str) -> Cow<'_, [u8]>,
    pub(super) lower: fn(Syntax<'_>) -> Code,
    /// Whether the language itself would accept a script that the parser did.
    pub(super) is_valid: fn(Syntax<'_>) -> bool,
}

impl Grammar {
    /// A grammar that agrees with its language.
    pub(super) fn new(language: impl Into<Language>, lower: fn(Syntax<'_>) -> Code) -> Self {
        Self {
            language: language.into(),
            shown: |source| source.as_bytes().into(),
            lower,
            is_valid: |_| true,
        }
    }

    /// Calls `walk` with a script's code, unless the script is malformed or past the bounds.
    pub(super) fn parse(
        &self,
        shell: &mut Shell<'_>,
        source: &str,
        walk: impl FnOnce(&mut Shell<'_>, &Code),
    ) {
        let tree = (source.len() <= MAX_SCRIPT_BYTES).then(|| self.tree(shell, source)).flatten();
        let Some((tree, depth)) = tree.and_then(|tree| depth_of(&tree).map(|depth| (tree, depth)))
        else {
            shell.is_past_bounds = true;
            return;
        };
        let root = Syntax { node: tree.root_node(), source };
        if !root.node.has_error() && (self.is_valid)(root) {
            let stack_bytes = (8 + depth as usize) * LEVEL_BYTES;
            stacker::maybe_grow(stack_bytes, stack_bytes, || walk(shell, &(self.lower)(root)));
        }
    }

    fn tree(&self, shell: &mut Shell<'_>, source: &str) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(&self.language).ok()?;
        let mut report = |_: &ParseState| {
            shell.spend(REPORT_BYTES).map_or(ControlFlow::Break(()), ControlFlow::Continue)
        };
        let shown = (self.shown)(source);
        let options = ParseOptions::new().progress_callback(&mut report);
        parser.parse_with_options(
            &mut |at, _| shown.get(at..).unwrap_or_default(),
            None,
            Some(options),
        )
    }
}

/// The depth of a tree, unless it is past the bound.
fn depth_of(tree: &Tree) -> Option<u32> {
    let (mut cursor, mut depth, mut deepest) = (tree.walk(), 0, 0);
    loop {
        if cursor.goto_first_child() {
            depth += 1;
            deepest = Some(deepest.max(depth)).filter(|&deepest| deepest <= MAX_DEPTH)?;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some(deepest);
            }
            depth -= 1;
        }
    }
}

/// A node with its text.
#[derive(Clone, Copy)]
pub(super) struct Syntax<'t> {
    pub(super) node: Node<'t>,
    pub(super) source: &'t str,
}

impl<'t> Syntax<'t> {
    pub(super) fn kind(self) -> &'t str {
        self.node.kind()
    }

    pub(super) fn text(self) -> &'t str {
        self.source.get(self.node.byte_range()).unwrap_or_default()
    }

    pub(super) fn field(self, name: &str) -> Option<Self> {
        self.node.child_by_field_name(name).map(|node| Self { node, ..self })
    }

    pub(super) fn field_text(self, name: &str) -> &'t str {
        self.field(name).map_or("", Self::text)
    }

    /// The children, without punctuation, keywords and comments.
    pub(super) fn children(self) -> Vec<Self> {
        let mut cursor = self.node.walk();
        let children = self.node.named_children(&mut cursor).filter(|node| !node.is_extra());
        children.map(|node| Self { node, ..self }).collect()
    }
}
