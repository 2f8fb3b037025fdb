//! Starts `git` with no shell, and so that it cannot write, fetch or ask anything.

use std::{
    io::{self, Read, Write},
    process::{Child, Command, Stdio},
    thread,
};

use super::dir::GitDir;

/// More than this is a commit of generated or vendored files.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// Git sets these for a hook, in which they would lead to the hook's repository.
const REPOSITORY_VARIABLES: [&str; 8] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
];

/// Why Git gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum GitError {
    #[error("git is not installed")]
    Missing,
    #[error("the repository has no commits yet")]
    Unborn,
    /// The revision or the path that was asked for does not exist.
    #[error("the repository has no such commit")]
    Unknown,
    #[error("this partial clone lacks some of the history, and sidx does not fetch")]
    Partial,
    #[error("git printed more than 64 MiB")]
    TooLarge,
    #[error("git failed: {0}")]
    Failed(String),
}

impl From<io::Error> for GitError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl GitError {
    fn of_complaint(complaint: &str, git: &GitDir) -> Self {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| complaint.contains(phrase));
        if says(&["does not have any commits", "HEAD"]) && git.is_unborn() {
            Self::Unborn
        } else if says(&["bad revision", "no such path"])
            && !says(&["corrupt", "'HEAD'", "'HEAD^{commit}'"])
        {
            Self::Unknown
        } else if git.is_partial() {
            Self::Partial
        } else {
            let fatal = complaint.lines().find_map(|line| line.strip_prefix("fatal: "));
            Self::Failed(fatal.or(complaint.lines().next()).unwrap_or("it was killed").to_owned())
        }
    }
}

/// A `git` that is at work. Starting it early lets it run while the index is opened.
pub(crate) struct Running {
    child: Child,
    git: GitDir,
}

impl GitDir {
    pub(super) fn start(&self, arguments: &[&str]) -> Result<Running, GitError> {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.root).args([
            "-c",
            "core.fsmonitor=",
            "-c",
            "core.quotePath=false",
            "-c",
            "log.diffMerges=separate",
            "--literal-pathspecs",
        ]);
        git.args(arguments).envs([
            // Releases before 2.45 lack the switch for lazy fetches, and then no protocol is allowed.
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_ALLOW_PROTOCOL", ""),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("LC_ALL", "C"),
        ]);
        // A damaged `.git` is no repository to Git, which would go on to one further up.
        git.envs(self.root.parent().map(|above| ("GIT_CEILING_DIRECTORIES", above)));
        REPOSITORY_VARIABLES.iter().fold(&mut git, Command::env_remove);
        let child =
            git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        Ok(Running { child, git: self.clone() })
    }

    /// For each hash, whether the repository has such a commit.
    pub(crate) fn has_commits(&self, hashes: &[&str]) -> Result<Vec<bool>, GitError> {
        // Git asks a partial clone's remote only for a whole hash.
        let lines: String =
            hashes.iter().flat_map(|hash| [&hash[..hash.len().min(32)], "\n"]).collect();
        let output =
            self.start(&["cat-file", "--batch-check=%(objecttype)", "--buffer"])?.finish(&lines)?;
        Ok(output.lines().map(|line| line == "commit").collect())
    }
}

impl Running {
    /// Gives Git its input, and waits for its output.
    pub(super) fn finish(mut self, input: &str) -> Result<String, GitError> {
        let Child { stdin, stdout, stderr, .. } = &mut self.child;
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
            (stdin.take(), stdout.take(), stderr.take())
        else {
            unreachable!("all three are pipes")
        };
        let (mut output, mut complaint) = (Vec::new(), Vec::new());
        // Any of the pipes can fill up. Once one is closed, Git ends.
        thread::scope(|scope| {
            if !input.is_empty() {
                thread::Builder::new()
                    .spawn_scoped(scope, move || stdin.write_all(input.as_bytes()))?;
            }
            thread::Builder::new().spawn_scoped(scope, || stderr.read_to_end(&mut complaint))?;
            stdout.take(MAX_OUTPUT_BYTES + 1).read_to_end(&mut output)
        })?;
        if output.len() as u64 > MAX_OUTPUT_BYTES {
            return Err(GitError::TooLarge);
        }
        if !self.child.wait()?.success() {
            return Err(GitError::of_complaint(&String::from_utf8_lossy(&complaint), &self.git));
        }
        Ok(String::from_utf8_lossy(&output).into_owned())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = (self.child.kill(), self.child.wait());
    }
}
