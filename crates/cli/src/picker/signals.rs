//! The signals that ask a program to end.

/// Runs `handler` on a thread of its own at the first such signal.
///
/// `ctrlc` would do this too, but on macOS it links the Foundation framework, which every command
/// would then load as it starts.
#[cfg(unix)]
pub(super) fn on_termination(handler: fn()) -> anyhow::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    std::thread::Builder::new().spawn(move || signals.forever().next().map(|_| handler()))?;
    Ok(())
}

/// Runs `handler` on a thread of its own when the console is interrupted or closed.
#[cfg(windows)]
pub(super) fn on_termination(handler: fn()) -> anyhow::Result<()> {
    Ok(ctrlc::set_handler(handler)?)
}
