//! Reads a Git repository: its layout from its files, and its history from the user's own `git`.
//!
//! Nothing here knows of sessions, writes to the repository or fetches.

pub(crate) mod blame;
pub(crate) mod commit;
pub(crate) mod dir;
mod memo;
pub(crate) mod run;

/// What an answer says if it needed commits from before a shallow clone's first.
pub(crate) const SHALLOW: &str = "this shallow clone lacks the older history";
