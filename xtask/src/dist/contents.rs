//! What an archive holds.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

use super::build;
use crate::{cargo, target::Target};

const COPIED: [&str; 4] = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"];

/// The files that sidx prints, each under the name that its reader looks for.
const PRINTED: [(&str, &[&str]); 5] = [
    ("man/sidx.1", &["man"]),
    ("completions/sidx.bash", &["completions", "bash"]),
    ("completions/sidx.fish", &["completions", "fish"]),
    ("completions/_sidx", &["completions", "zsh"]),
    ("completions/_sidx.ps1", &["completions", "powershell"]),
];

/// A file in an archive.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) name: &'static str,
    /// Its Unix permissions.
    pub(super) mode: u32,
    pub(super) bytes: Vec<u8>,
}

pub(super) fn program(top: &Path, target: Target) -> Result<Entry> {
    let bytes = read(&build::binary(top, target))?;
    Ok(Entry { name: build::binary_name(target), mode: 0o755, bytes })
}

/// What is the same for every target. `host` is one that has been built and runs here.
pub(super) fn documents(top: &Path, host: Option<Target>) -> Result<Vec<Entry>> {
    let copied = COPIED.map(|name| (name, read(&top.join(name))));
    let printed = PRINTED.map(|(name, args)| (name, printed(sidx(top, host).args(args))));
    let entry = |(name, bytes): (_, Result<_>)| Ok(Entry { name, mode: 0o644, bytes: bytes? });
    copied.into_iter().chain(printed).map(entry).collect()
}

fn sidx(top: &Path, host: Option<Target>) -> Command {
    if let Some(host) = host {
        return Command::new(build::binary(top, host));
    }
    let mut command = cargo(top);
    command.args(["run", "--quiet", "--locked", "--"]);
    command
}

fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}

fn printed(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(output.stdout)
}
