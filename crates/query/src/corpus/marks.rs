//! How the same entry is recognised in two files.

use sidx_projector::{Class, TITLE_EVENT};
use sidx_store::{CatalogReader, NodeIx, Row};

use crate::error::Result;

/// The identity of an entry, which is the same in every file that has a copy of it.
pub(crate) struct Mark {
    pub(crate) event: u64,
    pub(crate) wording: u16,
    pub(crate) time: Option<i64>,
    pub(crate) class: Class,
}

impl Mark {
    /// The marks of a file's entries, by ordinal.
    pub(crate) fn load(reader: CatalogReader<'_>, node: NodeIx) -> Result<Vec<Self>> {
        let mut marks = Vec::new();
        for span in reader.spans(node) {
            let traits = span.segment.traits()?;
            for entry in span.entries() {
                let Row { event, wording, time, .. } = span.segment.row(entry)?;
                marks.push(Self { event, wording, time, class: Class(traits(entry).class) });
            }
        }
        Ok(marks)
    }

    /// A hash of the entry's text, if it is a prompt that opens a turn.
    pub(crate) fn opening(&self) -> Option<u64> {
        self.class.opens_turn().then_some(self.wording.into())
    }

    pub(crate) fn is_title(&self) -> bool {
        self.event == TITLE_EVENT
    }
}
