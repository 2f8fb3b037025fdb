//! The `sidx` command. It turns arguments into queries of `sidx-query`, and presents the answers.

mod app;
mod args;
mod cli;
mod commands;
mod completion;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;
mod man;
mod options;
mod output;
#[cfg(feature = "picker")]
mod picker;
mod progress;
mod rpc;

use std::{io, panic, process::ExitCode, sync::Mutex};

use crate::{app::Found, cli::Cli};

/// A query is over in milliseconds, so more threads than this cost more to start than they save.
const MAX_QUERY_THREADS: usize = 6;

/// What the last panic said. The library recovers from those that a damaged index causes, so one
/// is worth printing only if it gets this far.
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    heap::tune();
    let cli = Cli::from_process();
    panic::set_hook(Box::new(|info| {
        drop(LAST_PANIC.lock().map(|mut last| *last = info.to_string()))
    }));
    let n_threads =
        std::thread::available_parallelism().map_or(1, usize::from).min(MAX_QUERY_THREADS);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads);
    // Under the picker this thread only draws, so it cannot be one of the pool.
    let pool = if cli.command.is_some() { pool.use_current_thread() } else { pool };
    // This waits for the threads to start, which lets the kernel spread them over the cores before
    // there is work. If it fails, rayon starts a pool of its own when one is needed.
    let _ = pool.build_global();

    let outcome = panic::catch_unwind(|| cli::run(cli)).unwrap_or_else(|_| {
        let message = LAST_PANIC.lock().map(|last| last.clone()).unwrap_or_default();
        Err(anyhow::anyhow!("internal error, please report it: {message}"))
    });
    match outcome {
        Ok(Found::Something) => ExitCode::SUCCESS,
        Ok(Found::Nothing) => ExitCode::from(1),
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            output::note(&explain(&error));
            ExitCode::from(2)
        }
    }
}

/// An error with its causes, and what to do about it.
fn explain(error: &anyhow::Error) -> String {
    let mut text = error.to_string();
    // The library's messages stand alone, so most have their cause in them already.
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    if let Some(sidx_query::Error::UnknownSession(_)) = error.downcast_ref() {
        text.push_str("; `sidx list` shows the ids, and `sidx status` what cannot be read");
    }
    text
}
