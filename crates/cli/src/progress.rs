//! The bar that shows a long read of transcripts.

use std::{
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};
use sidx_query::Progress;

use crate::output;

/// Work that is over sooner shows no bar.
const DELAY: Duration = Duration::from_millis(100);

/// A callback that draws on standard error, if that is a terminal.
pub(crate) fn reporter() -> impl Fn(Progress) + Send + Sync {
    let (start, bar) = (Instant::now(), Mutex::new(None));
    move |progress| {
        let mut bar = bar.lock().unwrap_or_else(PoisonError::into_inner);
        match progress {
            Progress::Waiting => {
                output::note("waiting for another sidx to finish writing the index")
            }
            Progress::Reading { done, total } if done > 0 && start.elapsed() > DELAY => {
                bar.get_or_insert_with(|| new_bar(total)).set_position(done);
            }
            Progress::Finished => bar.take().iter().for_each(ProgressBar::finish_and_clear),
            _ => {}
        }
    }
}

fn new_bar(total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(
        "Indexing {wide_bar} {decimal_bytes} of {decimal_total_bytes}",
    );
    ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
