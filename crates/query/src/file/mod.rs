//! Sessions by file, and files by session.

mod by_file;
mod files;
mod project;
mod touches;

pub use self::{
    by_file::{FileQuery, FileSession, FileSessions},
    files::{FileAccess, FilesQuery},
};
pub(crate) use self::{
    project::{Project, without_worktree},
    touches::{Closeness, Target, Touch, Touches, standing_in},
};
