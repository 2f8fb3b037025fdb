//! The terms in which a file's history is replayed.

use super::rewrite::Rewrite;

/// One thing that a call shows of a file, or does to it.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// The file holds exactly this.
    Holds(String),
    /// The file has these lines and no others, but its exact bytes are not recorded.
    Lists(String),
    /// The file has this text from a line on, white space aside.
    Includes {
        /// The index of that line.
        line: usize,
        /// The text.
        text: String,
    },
    /// The file is written whole.
    Write(String),
    /// Text is added at the file's end.
    Append(String),
    /// Parts of the file are replaced.
    Rewrite(Rewrite),
    /// The file is deleted, or moved away.
    Remove,
    /// The file is changed in a way that is not recorded.
    Unrecorded,
}
