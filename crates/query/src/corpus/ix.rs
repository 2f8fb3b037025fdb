//! Typed indices into the tables of one corpus. They mean nothing in another corpus.

sidx_store::index_type! {
    /// A session. Sessions are numbered in the order of their ids.
    pub(crate) struct SessionIx;
    /// One of the files that a session is read from.
    pub(crate) struct SourceIx;
    /// A path that some access names.
    pub(crate) struct PathIx;
}

/// The session that some work is shown under: the one that did it, or the top parent of a folded
/// sub-agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Owner(pub(crate) SessionIx);

impl From<Owner> for SessionIx {
    fn from(owner: Owner) -> Self {
        owner.0
    }
}
