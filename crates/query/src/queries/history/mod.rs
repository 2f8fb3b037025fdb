//! Who changed a file or made a commit, and why.

mod attribution;
pub(crate) mod blame;
pub(crate) mod commit;
pub(crate) mod contribution;
mod landing;
mod last_edits;
pub(crate) mod log;
mod makers;
mod overlap;
pub(crate) mod pull_request;
mod reason;
pub(crate) mod recovery;
mod rewind;
mod writers;
mod writes;
