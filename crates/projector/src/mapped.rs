use std::{fs::File, io};

use memmap2::{Mmap, MmapOptions};
use sidx_transcript::Input;

/// How much is mapped at once. Mapped pages count as the process's memory.
const MAP_BYTES: usize = 4 << 20;

/// A transcript at rest, memory-mapped a stretch at a time.
pub(crate) struct Mapped {
    file: File,
    /// The present stretch, and its offset.
    map: Option<(Mmap, u64)>,
    /// The file's length when that stretch was mapped.
    size: u64,
}

impl Mapped {
    pub(crate) fn new(file: File) -> Self {
        Self { file, map: None, size: u64::MAX }
    }

    #[allow(unsafe_code)]
    fn remap(&mut self, offset: u64, len: usize) -> io::Result<()> {
        self.map = None;
        self.size = self.file.metadata()?.len();
        let len = self.size.saturating_sub(offset).min(len.max(MAP_BYTES) as u64) as usize;
        if len > 0 {
            // SAFETY: this is sound while no process changes or truncates the mapped bytes. No
            // system can promise that, so the risk is made small instead: agents append, which is
            // harmless; only files unwritten for an hour are mapped; the length was checked just
            // now; and a stretch stays mapped for milliseconds. A host that cannot accept even
            // that turns mapping off.
            let map =
                unsafe { MmapOptions::new().offset(offset).len(len).populate().map(&self.file)? };
            self.map = Some((map, offset));
        }
        Ok(())
    }
}

impl Input for Mapped {
    fn window(&mut self, offset: u64, len: usize) -> io::Result<&[u8]> {
        let mapped_end = self.map.as_ref().map_or(0, |(map, start)| start + map.len() as u64);
        if (offset + len as u64).min(self.size) > mapped_end {
            self.remap(offset, len)?;
        }
        let rest = self.map.as_ref().and_then(|(map, start)| map.get((offset - start) as usize..));
        Ok(rest.map_or(&[], |rest| &rest[..len.min(rest.len())]))
    }
}
