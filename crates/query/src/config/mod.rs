//! The user's configuration, and the folders that sidx keeps its own files in.

mod file;
mod folders;
mod live;
mod rules;

pub use self::file::{Alias, Config};
pub(crate) use self::{
    folders::Folders,
    live::{ConfigSource, Settings},
    rules::Excludes,
};
