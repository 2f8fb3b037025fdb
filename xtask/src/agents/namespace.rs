//! The Linux namespaces that agents run in: loopback is the only network, and no process outlives
//! the task.

use std::{path::Path, process::Command};

use anyhow::{Context, Result, ensure};

use super::process;

/// A command that runs `program` in new namespaces. It needs no privileges.
pub(super) fn command(program: &Path) -> Command {
    let mut command = Command::new("unshare");
    command
        .args(["--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"])
        .arg(program);
    command
}

/// Fails if the namespaces cannot be made, so that nothing is installed in vain.
pub(super) fn require() -> Result<()> {
    process::output(command("ip".as_ref()).args(["link", "set", "lo", "up"]))
        .context("agents run only in a network namespace, which takes Linux, unshare and ip")?;
    Ok(())
}

/// Refuses to go on in any namespace but a new one, which is known by having no link up.
pub(super) fn raise_loopback() -> Result<()> {
    let links = process::output(Command::new("ip").args(["-oneline", "link", "show", "up"]))?;
    ensure!(links.trim().is_empty(), "this is not a new network namespace, so no agent may run");
    process::output(Command::new("ip").args(["link", "set", "lo", "up"]))?;
    Ok(())
}
