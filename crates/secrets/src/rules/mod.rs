//! Where each notation keeps its secrets.

mod arguments;
mod assignments;
mod blocks;
mod calls;
pub(crate) mod commands;
mod directives;
mod flags;
pub(crate) mod headers;
pub(crate) mod kubernetes;
mod literals;
mod markup;
mod members;
mod name;
pub(crate) mod named;
pub(crate) mod private_keys;
mod providers;
pub(crate) mod sql;
pub(crate) mod tokens;
mod unquoted;
pub(crate) mod urls;

use crate::text::ByteRange;

/// Adds the secrets that a cue leads to. They lie on the cue's line, or on later lines that start
/// within [`REACH`] of it.
pub(crate) type Rule = fn(text: &[u8], cue: ByteRange, found: &mut Vec<ByteRange>);

/// How many bytes a rule looks beyond its cue: enough for a long command or a block of YAML. Every
/// snippet pays for a scan of this many.
pub(crate) const REACH: usize = 2048;
