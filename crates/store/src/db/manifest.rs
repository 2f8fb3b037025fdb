use redb::ReadableTable;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    codec,
    error::{StoreError, StoreResult},
    part::{Part, layout_fingerprint},
};

/// The application id, and the format's minor version. A file with another is rebuilt.
const MAGIC: &[u8; 8] = b"sidx\0\0\0\x09";

/// The list of segments. It is stored after [`MAGIC`] and a checksum.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Manifest {
    /// Each segment's id and head, oldest first.
    pub(super) segments: Vec<(u32, Part)>,
    pub(super) next_id: u32,
    /// The bytes of all segments ever removed from this file.
    pub(super) freed: u64,
}

fn checksum(body: &[u8]) -> [u8; 8] {
    (xxh3_64(body) ^ layout_fingerprint()).to_le_bytes()
}

impl Manifest {
    pub(super) fn encode(&self) -> Vec<u8> {
        let body = codec::encode(self);
        [MAGIC, &checksum(&body)[..], &body].concat()
    }

    pub(super) fn read(table: &impl ReadableTable<(), &'static [u8]>) -> StoreResult<Self> {
        let value = table.get(()).map_err(StoreError::from_redb)?;
        let decode = |bytes: &[u8]| {
            let (sum, body) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
            (*sum == checksum(body)).then(|| codec::decode(body))?
        };
        let manifest = value.and_then(|value| decode(value.value()));
        manifest.ok_or_else(|| {
            StoreError::damaged("its list of segments is corrupt, or in another format")
        })
    }
}
