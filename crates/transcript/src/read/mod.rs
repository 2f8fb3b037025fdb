//! Finding transcripts, and turning their bytes into events.

pub mod discover;
pub(crate) mod exchange;
pub(crate) mod input;
pub(crate) mod parser;
pub(crate) mod transcript;
