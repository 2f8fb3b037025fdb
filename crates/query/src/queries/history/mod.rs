//! A file's history across sessions: what each edit changed, and why.

pub(crate) mod blame;
pub(crate) mod log;
mod reason;
mod rewind;
mod writes;
