//! Reads a transcript through a memory map, and outlives its being truncated meanwhile.
//!
//! Touching a mapped page that another process has cut off raises SIGBUS. So the map is touched in
//! one place, by a copy during which a handler stands ready to put zeros in its stead. Everything
//! else sees only the copy, which no other process can change.

#![allow(unsafe_code)]

use std::{
    ffi::{c_int, c_void},
    fs::File,
    io::{self, Read},
    mem,
    os::unix::fs::FileExt,
    ptr,
    sync::{
        OnceLock,
        atomic::{AtomicPtr, AtomicUsize, Ordering::SeqCst},
    },
};

use memmap2::{MmapOptions, MmapRaw};

/// How much is mapped at once, a multiple of every page size. Mapped pages count as the process's
/// memory.
const STRETCH_BYTES: u64 = 4 << 20;

/// A file, memory-mapped a stretch at a time.
pub(crate) struct Mapped {
    file: File,
    offset: u64,
    /// The present stretch, and the offset at which it starts.
    stretch: Option<(MmapRaw, u64)>,
}

impl Mapped {
    pub(crate) fn new(file: File, offset: u64) -> Self {
        Self { file, offset, stretch: None }
    }

    /// Copies from the map. `None` if that shows nothing there, or nothing that can be trusted.
    fn copy(&mut self, buffer: &mut [u8]) -> Option<usize> {
        let start = self.offset - self.offset % STRETCH_BYTES;
        if self.stretch.as_ref().is_none_or(|&(_, mapped)| mapped != start) {
            self.stretch = None;
            let len = self.file.metadata().ok()?.len().checked_sub(start)?.min(STRETCH_BYTES);
            let mut options = MmapOptions::new();
            options.offset(start).len(len as usize).populate();
            self.stretch = Some((options.map_raw_read_only(&self.file).ok()?, start));
        }
        let (map, _) = self.stretch.as_ref()?;
        let from = (self.offset - start) as usize;
        let len = map.len().checked_sub(from)?.min(buffer.len());
        copy_trapping(map, from, &mut buffer[..len])?;
        // What was cut off reads as zeros: the rest of the file's last page, and all of a map that
        // the handler replaced.
        (*buffer[..len].last()? != 0).then_some(len)
    }
}

impl Read for Mapped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = match self.copy(buffer) {
            Some(len) => len,
            None => self.file.read_at(buffer, self.offset)?,
        };
        self.offset += len as u64;
        Ok(len)
    }
}

/// The map that a thread is copying from. Its length is 0 when there is none, or after a fault.
struct Trap {
    start: AtomicPtr<c_void>,
    len: AtomicUsize,
}

thread_local! {
    // With a constant initialiser and no destructor, a signal handler may use it.
    static TRAP: Trap =
        const { Trap { start: AtomicPtr::new(ptr::null_mut()), len: AtomicUsize::new(0) } };
}

/// The previous SIGBUS handler, or `None` if ours could not be installed.
static PREVIOUS: OnceLock<Option<libc::sigaction>> = OnceLock::new();

/// Fills `buffer` from `map`, starting at `from`. `None` if some of those bytes are gone.
fn copy_trapping(map: &MmapRaw, from: usize, buffer: &mut [u8]) -> Option<()> {
    assert!(from + buffer.len() <= map.len());
    PREVIOUS.get_or_init(install_handler).as_ref()?;
    TRAP.with(|trap| {
        trap.start.store(map.as_mut_ptr().cast(), SeqCst);
        trap.len.store(map.len(), SeqCst);
        // SAFETY: the range lies in the map, as asserted, and `buffer` is other memory. No
        // reference to the mapped bytes exists, so a change to them breaks no promise of Rust's,
        // and a fault leaves the range readable.
        unsafe {
            ptr::copy_nonoverlapping(map.as_ptr().add(from), buffer.as_mut_ptr(), buffer.len())
        };
        (trap.len.swap(0, SeqCst) != 0).then_some(())
    })
}

fn install_handler() -> Option<libc::sigaction> {
    // SAFETY: all zeros is a valid `sigaction`, both pointers are to live values, and the handler
    // has the signature that `SA_SIGINFO` calls for.
    unsafe {
        let [mut ours, mut previous]: [libc::sigaction; 2] = mem::zeroed();
        ours.sa_sigaction = on_bus_error as *const () as libc::sighandler_t;
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        (libc::sigaction(libc::SIGBUS, &ours, &mut previous) == 0).then_some(previous)
    }
}

extern "C" fn on_bus_error(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`.
    let address = unsafe { (*info).si_addr() }.addr();
    let (start, len) = TRAP.with(|trap| (trap.start.load(SeqCst), trap.len.swap(0, SeqCst)));
    if (start.addr()..start.addr() + len).contains(&address) {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        // SAFETY: this replaces just the map that this thread is copying from, which nothing else
        // uses. Its owner unmaps the replacement as it would have the original.
        if unsafe { libc::mmap(start, len, libc::PROT_READ, flags, -1, 0) } != libc::MAP_FAILED {
            return;
        }
    }
    // Any other fault happens again once this returns, and then meets the previous handler.
    if let Some(Some(previous)) = PREVIOUS.get() {
        // SAFETY: this puts back an action that the kernel gave.
        unsafe { libc::sigaction(libc::SIGBUS, previous, ptr::null_mut()) };
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_file_that_is_cut_while_it_is_mapped_ends_early() {
        for cut_to in [0, 1000, 300_000, STRETCH_BYTES + 1] {
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(&vec![b'x'; 2 * STRETCH_BYTES as usize]).unwrap();
            let mut mapped = Mapped::new(file.try_clone().unwrap(), 0);
            mapped.read_exact(&mut [0; 100]).unwrap();
            file.set_len(cut_to).unwrap();
            let mut rest = Vec::new();
            mapped.read_to_end(&mut rest).unwrap();
            assert!(rest == vec![b'x'; cut_to.saturating_sub(100) as usize], "{cut_to}");
        }
    }
}
