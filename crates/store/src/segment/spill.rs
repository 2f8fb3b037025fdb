//! Keeps the memory of a scan bounded, by moving its segments to a file that has no name.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    sync::{Arc, Mutex, PoisonError},
};

use rkyv::util::AlignedVec;

use super::{Backing, Segment};
use crate::{limits::limits, part::Part};

/// Takes the bytes of segments that are not going to the store.
#[derive(Default)]
pub struct Spill {
    resident: u64,
    file: Option<Arc<Mutex<File>>>,
}

/// Where in a spill file a segment is.
pub(crate) struct SpilledAt {
    file: Arc<Mutex<File>>,
    offset: u64,
}

impl Spill {
    /// Moves the segment's bytes out of memory if there are too many, and the disk allows.
    pub fn admit(&mut self, segment: &mut Segment) {
        self.resident += segment.size();
        if let Backing::Memory(bytes) = &segment.backing
            && self.resident > limits().resident_bytes
            && let Ok(extent) = self.write(bytes)
        {
            segment.backing = Backing::Spilled(extent);
        }
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<SpilledAt> {
        let shared = match &self.file {
            Some(file) => file,
            None => self.file.insert(Arc::new(Mutex::new(tempfile::tempfile()?))),
        };
        let mut file = shared.lock().unwrap_or_else(PoisonError::into_inner);
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes)?;
        Ok(SpilledAt { file: shared.clone(), offset })
    }
}

impl SpilledAt {
    pub(super) fn read(&self, part: Part, bytes: &mut AlignedVec) -> io::Result<()> {
        bytes.resize(part.len as usize, 0);
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.offset + u64::from(part.offset)))?;
        file.read_exact(bytes)
    }
}
