//! What a handle keeps between queries.

use std::sync::Arc;

use sidx_projector::Root;
use sidx_store::{Catalog, CatalogReader, NodeIx, StoreSnapshot};

use crate::{
    corpus::{scope::CurrentScope, view::Grouping},
    error::Result,
};

/// A confined handle needs two groupings: of all the sessions, and of those that it sees.
const MAX_GROUPINGS: usize = 2;

/// The catalog as of a handle's last query, with what was worked out from it.
#[derive(Clone, Default)]
pub(super) struct Known {
    pub(super) catalog: Arc<Catalog>,
    /// The work, in bytes parsed, that went into the segments that are only in memory.
    pub(super) uncommitted: u64,
    /// Cached groupings of the catalog, the latest first.
    groupings: Vec<(GroupingKey, Grouping)>,
}

/// The inputs that a grouping depends on, besides the catalog.
#[derive(Clone, PartialEq)]
struct GroupingKey {
    roots: Vec<Root>,
    hidden: Vec<NodeIx>,
}

impl Known {
    pub(super) fn new(catalog: Catalog, uncommitted: u64) -> Self {
        Self { catalog: Arc::new(catalog), uncommitted, groupings: Vec::new() }
    }

    pub(super) fn has_grouping(&self) -> bool {
        !self.groupings.is_empty()
    }

    /// The sessions of the catalog without the `hidden` nodes.
    pub(super) fn grouping(
        &mut self,
        stored: Option<&StoreSnapshot>,
        scope: &CurrentScope,
        hidden: &[NodeIx],
    ) -> Result<Grouping> {
        let key = GroupingKey { roots: scope.roots.clone(), hidden: hidden.to_vec() };
        let grouping = match self.groupings.iter().position(|(known, _)| *known == key) {
            Some(at) => self.groupings.remove(at).1,
            None => Grouping::new(CatalogReader::new(&self.catalog, stored), scope, hidden)?,
        };
        self.groupings.insert(0, (key, grouping.clone()));
        self.groupings.truncate(MAX_GROUPINGS);
        Ok(grouping)
    }
}
