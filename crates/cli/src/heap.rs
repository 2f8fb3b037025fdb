//! Has glibc's allocator ask the kernel for memory seldom.
//!
//! By default it maps each large block on its own, and grows and trims its heaps in small steps. That
//! is a twentieth of a query's time.

const STEP_BYTES: libc::c_int = 2 << 20;

#[allow(unsafe_code)]
pub(crate) fn tune() {
    let settings = [
        (libc::M_TOP_PAD, STEP_BYTES),
        (libc::M_MMAP_THRESHOLD, 2 * STEP_BYTES),
        (libc::M_TRIM_THRESHOLD, 8 * STEP_BYTES),
    ];
    for (parameter, value) in settings {
        // SAFETY: `mallopt` takes no pointers, and ignores a value that it does not accept.
        unsafe { libc::mallopt(parameter, value) };
    }
}
