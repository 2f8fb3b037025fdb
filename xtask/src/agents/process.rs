//! Running other programs.

use std::{
    fs::File,
    path::Path,
    process::{Child, Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};

/// An agent needs seconds for a turn. One that takes this long is waiting for something.
const PATIENCE: Duration = Duration::from_secs(90);

/// What `command` prints, if it succeeds.
pub(super) fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start {program}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed: {}", complaint.trim());
    Ok(String::from_utf8(output.stdout)?)
}

/// A program with all that it starts, as a shell would run it. Dropping it kills them.
pub(super) struct Job(Child);

impl Job {
    /// Starts `command`, which must lead a process group, and appends what it prints to `log`.
    pub(super) fn start(command: &mut Command, log: &Path) -> Result<Self> {
        let log = File::options().create(true).append(true).open(log)?;
        Ok(Self(command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?))
    }

    pub(super) fn wait(&mut self) -> Result<ExitStatus> {
        poll(|| Ok(self.0.try_wait()?))
    }

    /// Does what Ctrl-C does, as soon as `is_due` holds.
    pub(super) fn interrupt_when(&mut self, is_due: impl Fn() -> bool) -> Result<()> {
        poll(|| match self.0.try_wait()? {
            Some(status) => bail!("the agent ended before it was cancelled, with {status}"),
            None => Ok(is_due().then_some(())),
        })?;
        // Agents write their transcripts behind their work. No person is quick enough to beat that.
        thread::sleep(Duration::from_secs(1));
        self.signal("INT")
    }

    fn signal(&self, name: &str) -> Result<()> {
        output(Command::new("sh").args(["-c", &format!("kill -{name} -{}", self.0.id())]))?;
        Ok(())
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        // This fails in the usual case, where none of the group is left.
        let _ = self.signal("KILL");
        let _ = self.0.wait();
    }
}

fn poll<T>(mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let began = Instant::now();
    loop {
        if let Some(value) = attempt()? {
            return Ok(value);
        }
        ensure!(began.elapsed() < PATIENCE, "the agent got no further in {PATIENCE:?}");
        thread::sleep(Duration::from_millis(50));
    }
}
