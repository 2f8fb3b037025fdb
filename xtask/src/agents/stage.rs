//! The scratch folders of one trial.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use tempfile::TempDir;

/// A home, a project and a place for temporary files.
///
/// It lies outside the checkout, because agents read instructions and settings from every folder
/// above the one that they work in.
pub(super) struct Stage {
    top: TempDir,
    pub(super) home: PathBuf,
    pub(super) project: PathBuf,
}

impl Stage {
    pub(super) fn new(name: &str) -> Result<Self> {
        // Agents record their folder with its links resolved.
        let outer = env::temp_dir().canonicalize()?;
        let top = TempDir::with_prefix_in(format!("{name}-"), outer)?;
        let [home, project, temporary] = ["home", "project", "tmp"].map(|it| top.path().join(it));
        [&home, &project, &temporary].into_iter().try_for_each(fs::create_dir)?;
        Ok(Self { top, home, project })
    }

    pub(super) fn log(&self, name: &str) -> PathBuf {
        self.top.path().join(name)
    }

    /// A command that leads its own process group, and inherits no variable but `PATH`.
    pub(super) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new("setsid");
        command.arg(program).current_dir(&self.project).env_clear();
        command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", &self.home).env("TMPDIR", self.top.path().join("tmp"));
        command
    }

    pub(super) fn write_in_home(&self, name: &str, text: impl ToString) -> Result<()> {
        let path = self.home.join(name);
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        Ok(fs::write(path, text.to_string())?)
    }

    pub(super) fn keep(self) -> PathBuf {
        self.top.keep()
    }
}
