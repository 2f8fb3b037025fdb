//! Rebuilds a file from the last whole copy of it and the edits since.
//!
//! The [`timeline`] orders the calls that touched a file and finds that copy, a [`draft`] replays
//! what they did, and [`sweeps`] looks for commands that may have changed the file without naming
//! it. Whatever stands between the result and certainty is a [`gap`].

pub(crate) mod cat;
mod diff;
mod draft;
pub(crate) mod gap;
pub(crate) mod plans;
mod sweeps;
mod timeline;
pub(super) mod unified;
pub(crate) mod wanted;
