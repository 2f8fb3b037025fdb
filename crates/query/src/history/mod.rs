//! A file's history across sessions: what each edit changed, and why.

mod blame;
mod log;
mod reason;
mod rewind;

pub use self::{
    blame::{BlameQuery, BlameRun},
    log::{LogEntry, LogQuery},
};
