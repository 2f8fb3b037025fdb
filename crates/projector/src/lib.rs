//! Finds which transcripts changed on disk, and turns them into segments.
//!
//! A [`Survey`] compares the disk with a catalog, and [`project`] turns the difference into
//! segments. Whether those go to the store or stay in memory is the caller's choice.
//!
//! Projection is a pure function of a transcript's bytes and side files. Whatever depends on other
//! transcripts, such as sessions, parents and the credit for copied history, is left to queries.
//!
//! This crate is a part of `sidx-query`, and has no stable interface of its own.

mod checkpoint;
mod codes;
mod content;
mod digest;
#[cfg(unix)]
mod mapped;
mod outlet;
mod run;
mod scope;
mod screen;
mod source;
mod staffing;
mod stamp;
mod survey;
mod twin;
mod worker;

pub use checkpoint::{Before, Bookmark};
pub use codes::{Class, Op, TITLE_EVENT, VERSION, agent_of, form_of};
pub use content::{Seal, begins_with};
pub use run::project;
pub use scope::{Absence, Root, Scope, Screens, is_under, path_bytes};
pub use screen::{Screening, key_of};
pub use stamp::{change_time, is_absence};
pub use survey::{
    Depth,
    work::{Survey, Unreachable},
};
pub use worker::{Halt, ProjectOptions};
