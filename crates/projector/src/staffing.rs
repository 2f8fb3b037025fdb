//! How many threads a survey's jobs get, and how much memory each of them.

use rayon::{ThreadPool, ThreadPoolBuilder};
use sidx_store::limits;

use crate::survey::work::Survey;

/// The memory that all workers may use together, whatever the number of cores. Each needs about its
/// segment's weight, and besides that a few times the longest line that it meets.
const MEMORY_BUDGET: u64 = 160 << 20;

/// More workers mean smaller segments, and a query visits each. So they shrink by half at most.
const MAX_SHRINKAGE: u64 = 2;

pub(crate) struct Staffing {
    /// 0 if the calling thread does the work.
    n_workers: u64,
    pub(crate) segment_weight: u64,
    /// A file with this many bytes to read would still be going when all others are done.
    pub(crate) relayed_bytes: u64,
}

impl Staffing {
    pub(crate) fn of(survey: &Survey) -> Self {
        let usual = limits().segment_weight;
        let n_threads = match survey.cost() / limits().bytes_per_worker {
            0 => 0,
            wanted => {
                wanted.min(std::thread::available_parallelism().map_or(1, usize::from) as u64)
            }
        };
        let n_affordable = MEMORY_BUDGET * MAX_SHRINKAGE / usual;
        let n_workers = n_threads.min(n_affordable).min(survey.jobs.len().max(1) as u64);
        Self {
            n_workers,
            segment_weight: usual.min(MEMORY_BUDGET / n_workers.max(1)),
            relayed_bytes: match n_threads {
                0 | 1 => u64::MAX,
                _ => (survey.n_bytes() / n_threads).max(limits().bytes_per_worker),
            },
        }
    }

    /// A thread pool of the projector's own, so that a long build starves neither queries nor the
    /// host's rayon pool.
    pub(crate) fn pool(&self) -> Option<ThreadPool> {
        let n_workers = Some(self.n_workers as usize).filter(|&n_workers| n_workers > 0)?;
        ThreadPoolBuilder::new().num_threads(n_workers).build().ok()
    }
}
