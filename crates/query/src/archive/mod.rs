//! Copies of transcripts that outlive their agents' clean-up, and the sessions to forget.
//!
//! Unlike the index, these are the user's data: every release must read them as they are.
//!
//! ```text
//! <data>/archive/home/dev/.claude/projects/-app/7c1e.jsonl.zst    a transcript, at its whole path
//! <data>/archive/.versions/<hash>/home/dev/…/7c1e.jsonl.zst       an earlier version of it
//! <data>/archive/home/dev/…/7c1e.jsonl.longest.zst                one that 0.1 kept
//! <data>/forgotten                                                a session's key or id a line
//! <data>/excluded                                                 sessions seen in excluded folders
//! <data>/roots                                                    other roots that were archived
//! <data>/lock                                                     held while any of it but `excluded` is written
//! ```
//!
//! Side files lie beside their transcript as they do in the agent's folder, in a version too.
//! This module takes paths and keys, and knows nothing of the index.

pub(crate) mod compress;
pub(crate) mod contents;
pub(crate) mod denylist;
pub(crate) mod excluded;
pub(crate) mod keep;
pub(crate) mod layout;
pub(crate) mod lock;
pub(crate) mod purge;
pub(crate) mod put_back;
pub(crate) mod titles;
