//! Asks the sidx under test, through its command line.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::stage::Stage;

/// sidx in a trial's home. It is given no root, so it must find the agent's folders itself.
pub(super) struct Sidx<'a> {
    pub(super) program: &'a Path,
    pub(super) stage: &'a Stage,
}

#[derive(Deserialize)]
pub(super) struct Session {
    pub(super) session_id: String,
    pub(super) agent: String,
    pub(super) cwd: Option<PathBuf>,
    pub(super) source_path: PathBuf,
}

#[derive(Deserialize)]
pub(super) struct Access {
    pub(super) resolved_path: PathBuf,
    pub(super) action: String,
    pub(super) outcome: String,
    pub(super) turn: usize,
    pub(super) via: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Turn {
    pub(super) prompt: Option<String>,
    pub(super) edits: Vec<Edit>,
}

#[derive(Deserialize)]
pub(super) struct Edit {
    pub(super) file_path: PathBuf,
    pub(super) hunks: Vec<Hunk>,
}

#[derive(Deserialize)]
pub(super) struct Hunk {
    pub(super) old: String,
    pub(super) new: String,
}

#[derive(Deserialize)]
pub(super) struct Hit {
    pub(super) session_id: String,
    pub(super) kind: String,
    pub(super) tool_name: Option<String>,
    pub(super) via: Option<String>,
    pub(super) snippet: String,
}

#[derive(Deserialize)]
pub(super) struct Resumption {
    pub(super) argv: Vec<String>,
    pub(super) cwd: PathBuf,
}

impl Sidx<'_> {
    pub(super) fn run<T: DeserializeOwned>(&self, args: &[&str]) -> Result<T> {
        let output = self.stage.command(self.program).arg("--json").args(args).output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        // The status 1 means only that there are no results.
        ensure!(matches!(output.status.code(), Some(0 | 1)), "sidx {args:?}: {}", complaint.trim());
        serde_json::from_slice(&output.stdout).with_context(|| format!("sidx {args:?}"))
    }

    /// What sidx says in refusing a command.
    pub(super) fn refusal(&self, args: &[&str]) -> Result<String> {
        let output = self.stage.command(self.program).args(args).output()?;
        ensure!(output.status.code() == Some(2), "sidx {args:?} ended with {}", output.status);
        Ok(String::from_utf8(output.stderr)?)
    }

    /// The results of a query, which must have been able to read every line of every transcript.
    pub(super) fn results<T: DeserializeOwned>(&self, args: &[&str]) -> Result<Vec<T>> {
        #[derive(Deserialize)]
        struct Page<T> {
            results: Vec<T>,
            coverage: Value,
        }
        let Page { results, coverage } = self.run(args)?;
        ensure!(coverage["complete"] == true, "sidx {args:?} is incomplete: {coverage}");
        Ok(results)
    }

    pub(super) fn hits(&self, args: &[&str]) -> Result<Vec<Hit>> {
        self.results(&[&["search", "--hits", "--limit", "0"], args].concat())
    }
}
