//! What a query sees: the sessions in a catalog, and who has the credit for each event.
//!
//! Nothing here reads the state of an [`Index`](crate::Index) or changes the index.
//! Only memos of Git's answers and visits to excluded folders are written. A query is a
//! function of a [`View`](view::View).

pub(crate) mod automated;
pub(crate) mod calendar;
pub(crate) mod conversation;
pub(crate) mod credit;
pub(crate) mod deeds;
pub(crate) mod events;
pub(crate) mod filter;
pub(crate) mod ix;
pub(crate) mod marks;
pub(crate) mod name;
pub(crate) mod owners;
pub(crate) mod page;
pub(crate) mod problem;
pub(crate) mod repository;
pub(crate) mod scope;
pub(crate) mod sessions;
pub(crate) mod times;
pub(crate) mod tokens;
pub(crate) mod touches;
pub(crate) mod view;
