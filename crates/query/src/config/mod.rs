//! The user's configuration, and the folders that sidx keeps its own files in.

pub(crate) mod file;
pub(crate) mod folders;
mod globs;
pub(crate) mod live;
pub(crate) mod rules;
