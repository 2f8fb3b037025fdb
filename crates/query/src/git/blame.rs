//! Which commit last changed each line of a file.

use foldhash::HashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{
    commit::{Commit, FormerName},
    dir::GitDir,
    run::{GitError, Running},
};

/// A `git blame` that is at work.
pub(crate) struct Blaming {
    running: Result<Running, GitError>,
    path: String,
    git: GitDir,
}

/// The lines of a file at `HEAD`, with their commits.
#[derive(Default)]
pub(crate) struct Blame {
    /// Each has only its subject for a message, and no patch.
    pub(crate) commits: Vec<Commit>,
    pub(crate) former_names: Vec<FormerName>,
    /// Whether some lines are older than a shallow clone's history.
    pub(crate) is_cut_off: bool,
    lines: Vec<(String, Option<usize>)>,
}

impl GitDir {
    /// Blames the file at `HEAD`. To blame it as it is now, Git would run the repository's filters.
    pub(crate) fn blame(&self, path: &str) -> Blaming {
        Blaming { running: self.start_blame(path), git: self.clone(), path: path.to_owned() }
    }

    fn start_blame(&self, path: &str) -> Result<Running, GitError> {
        let options = ["--porcelain", "--encoding=UTF-8", "--no-ignore-revs-file", "--no-textconv"];
        self.start(&[&["blame"], &options[..], &["HEAD", "--", path]].concat())
    }

    /// The name that a file has at `HEAD`, if a rename to `path` is staged.
    fn staged_source(&self, path: &str) -> Result<Option<String>, GitError> {
        let renames = [
            "diff-index",
            "--cached",
            "--find-renames",
            "--diff-filter=R",
            "--name-status",
            "-z",
            "HEAD",
            "--",
        ];
        let output = self.start(&renames)?.finish("")?;
        let fields: Vec<_> = output.split('\0').collect();
        Ok(fields
            .chunks_exact(3)
            .find(|rename| rename[2] == path)
            .map(|rename| rename[1].to_owned()))
    }
}

impl Blaming {
    pub(crate) fn finish(self) -> Result<Blame, GitError> {
        let (mut staged_source, shallow_ends) = (None, self.git.shallow_ends());
        let output = match self.running?.finish("") {
            Err(GitError::Unknown) => {
                staged_source = self.git.staged_source(&self.path)?;
                let Some(source) = &staged_source else { return Ok(Blame::default()) };
                self.git.start_blame(source)?.finish("")?
            }
            output => output?,
        };
        let (mut blame, mut known, mut names) =
            (Blame::default(), HashMap::default(), HashMap::default());
        let mut current = None;
        for line in output.split('\n') {
            let (key, value) = line.split_once(' ').unwrap_or((line, ""));
            let Some(nth) = current else {
                current = Some(*known.entry(key).or_insert(blame.commits.len()));
                if current == Some(blame.commits.len()) && !key.is_empty() {
                    blame.commits.push(Commit { hash: key.to_owned(), ..Commit::default() });
                }
                continue;
            };
            let commit = &mut blame.commits[nth];
            let millis = || value.parse::<i64>().unwrap_or_default().saturating_mul(1000);
            if let Some(text) = line.strip_prefix('\t') {
                let is_known = !shallow_ends.contains(&commit.hash);
                blame.is_cut_off |= !is_known;
                let text = text.trim_end_matches('\r').trim_start_matches('\u{FEFF}');
                blame.lines.push((text.to_owned(), is_known.then_some(nth)));
                current = None;
                continue;
            }
            match key {
                "author-time" => commit.authored = millis(),
                "committer-time" => commit.committed = millis(),
                "summary" => commit.message = value.to_owned(),
                "filename" | "previous" => {
                    let name = if key == "previous" {
                        value.split_once(' ').unwrap_or_default().1
                    } else {
                        value
                    };
                    let until: &mut i64 = names.entry(name).or_default();
                    *until = commit.committed.max(*until);
                }
                _ => {}
            }
        }
        names.extend(staged_source.as_deref().map(|source| (source, i64::MAX)));
        let former = names.into_iter().filter(|&(name, _)| name != self.path);
        blame.former_names = former.map(|(name, until)| (name.to_owned(), until)).collect();
        blame.former_names.sort_unstable();
        Ok(blame)
    }
}

impl Blame {
    /// For each line of the file as it is now, the index of its commit, if it is committed.
    pub(crate) fn commits_of(&self, now: &[&str]) -> Vec<Option<usize>> {
        let committed: Vec<_> = self.lines.iter().map(|(text, _)| &**text).collect();
        let mut commits = vec![None; now.len()];
        for op in capture_diff_slices(Algorithm::Patience, &committed, now) {
            let same = op.old_range().zip(op.new_range()).filter(|_| op.tag() == DiffTag::Equal);
            same.for_each(|(old, new)| commits[new] = self.lines[old].1);
        }
        commits
    }
}
