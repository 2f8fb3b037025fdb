//! `cargo xtask`: the workspace's chores.

mod agents;
mod cross;
mod dist;
mod install;
mod layers;
mod target;
mod tools;

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask <task>
  ci        all that CI checks
  layers    check that no crate has an import cycle
  install   check each way of installing, outside the checkout
  cross     run clippy for macOS and Windows
  dist      build a release's archives and wheels; see `cargo xtask dist --help`
  agents    check sidx against the real agents; see `cargo xtask agents --help`
  corpus    make a home folder of transcripts; see `cargo xtask corpus --help`
  bench     time sidx beside its peers; see `cargo xtask bench --help`
  database  time sidx beside a large database; see `cargo xtask database --help`
  commits   check commit and blame against known commits; see `cargo xtask commits --help`";

fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).collect();
    let top =
        Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("xtask lies in the workspace")?;
    match args.first().map(String::as_str) {
        Some("ci") => run(Command::new("bash").arg(".ci/run").current_dir(top)),
        Some("layers") => layers::check(top),
        Some("install") => install::check(top),
        Some("cross") => cross::check(top),
        Some("dist") => dist::make(top, &args),
        Some("agents") => agents::check(top, &args),
        // These time the library too, so they are a package of their own that is built optimised.
        Some("corpus" | "bench" | "commits" | "database") => {
            run(cargo(top).args([
                "build",
                "--quiet",
                "--release",
                "--package",
                "sidx-cli",
                "--package",
                "sidx-bench",
            ]))?;
            run(Command::new(target_folder(top).join("release/sidx-bench")).args(&args))
        }
        _ => bail!("{USAGE}"),
    }
}

fn cargo(folder: &Path) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(folder);
    command
}

/// Where cargo builds when it runs in `top`.
fn target_folder(top: &Path) -> PathBuf {
    top.join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

fn run(command: &mut Command) -> Result<()> {
    ensure!(
        command.status().with_context(|| format!("cannot start {command:?}"))?.success(),
        "{command:?} failed"
    );
    Ok(())
}
