//! Commits, with the lines that they add and remove.

use super::{
    dir::GitDir,
    run::{GitError, Running},
};

/// Each of these overrides a setting that would change the output, or run a program.
const LOG: [&str; 10] = [
    "log",
    "-z",
    "--format=%x01%H %at %ct %P%x00%B",
    "--encoding=UTF-8",
    "--no-color",
    "--no-ext-diff",
    "--no-show-signature",
    "--no-textconv",
    "--root",
    "--submodule=short",
];

/// With `-z`, `--raw` gives the paths unquoted, in the order of the patches.
const PATCH: [&str; 4] = ["--raw", "--patch", "--unified=0", "--find-renames"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Commit {
    pub(crate) hash: String,
    /// In milliseconds. An amend or a rebase keeps the first, and renews the second.
    pub(crate) authored: i64,
    pub(crate) committed: i64,
    pub(crate) parents: Vec<String>,
    pub(crate) message: String,
    /// Empty unless the patch was asked for.
    pub(crate) files: Vec<FilePatch>,
}

/// What a commit does to one file.
#[derive(Clone, Debug, Default)]
pub(crate) struct FilePatch {
    /// From the top of the repository.
    pub(crate) path: String,
    pub(crate) renamed_from: Option<String>,
    is_copy: bool,

    pub(crate) added: Vec<String>,
    pub(crate) removed: Vec<String>,
}

/// A name that a file had, and until when in milliseconds.
pub(crate) type FormerName = (String, i64);

impl Commit {
    /// The subject, as Git prints it: the message's first paragraph on one line.
    pub(crate) fn subject(&self) -> String {
        let lines = self.message.trim_start().lines().map(str::trim);
        lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// Whether the message says that the commit brings in the work of several.
    pub(crate) fn is_squash(&self) -> bool {
        self.pull_request().is_some() || self.message.starts_with("Squashed commit of")
    }

    /// The number of the pull request that a hosting site made this commit to merge.
    pub(crate) fn pull_request(&self) -> Option<u64> {
        let subject = self.message.lines().next()?;
        let merged = || subject.strip_prefix("Merge pull request #")?.split(' ').next();
        let squashed = || Some(subject.strip_suffix(')')?.rsplit_once("(#")?.1);
        let of_gitlab = || {
            let line = self.message.lines().find(|line| line.starts_with("See merge request "))?;
            Some(line.rsplit_once('!')?.1)
        };
        merged().or_else(squashed).or_else(of_gitlab)?.parse().ok()
    }
}

/// A `git log` that is at work.
pub(crate) struct Log(Result<Running, GitError>);

impl GitDir {
    /// These commits alone. The patch of a merge is what it brings to its first parent.
    pub(crate) fn show(&self, revisions: &[&str], with_patch: bool) -> Log {
        // All that follows `:/` is a pattern, which names a commit anyway.
        let peel = |revision: &str| if revision.starts_with(":/") { "" } else { "^{commit}" };
        let commits: Vec<_> =
            revisions.iter().map(|revision| format!("{revision}{}", peel(revision))).collect();
        let commits: Vec<_> = commits.iter().map(String::as_str).collect();
        let patch: &[_] =
            if with_patch { &[&PATCH[..], &["-m", "--first-parent"]].concat() } else { &[] };
        self.log(&[patch, &["--no-walk=unsorted", "--end-of-options"], &commits, &["--"]].concat())
    }

    /// Those of these commits that change any of `paths` and are no merges, with the patches of only those.
    pub(crate) fn show_files(&self, hashes: &[&str], paths: &[String]) -> Log {
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        self.log(
            &[&PATCH[..], &["--no-walk", "--no-merges", "--no-follow"], hashes, &["--"], &paths]
                .concat(),
        )
    }

    /// The commits since a time that change any of `paths`, the newest first, with the patches of those.
    pub(crate) fn file_log(&self, paths: &[&str], since: i64) -> Log {
        self.log(&[&PATCH[..], &["--no-follow", &after(since), "--"], paths].concat())
    }

    /// The last commit before `commit` that changes any of `paths`.
    pub(crate) fn last_change(
        &self,
        commit: &Commit,
        paths: &[&str],
    ) -> Result<Option<Commit>, GitError> {
        let Some(parent) = commit.parents.first() else { return Ok(None) };
        Ok(self
            .log(&[&["--max-count=1", "--no-follow", parent, "--"], paths].concat())
            .finish()?
            .pop())
    }

    /// The commits since a time, on any branch, that have this subject.
    pub(crate) fn with_subject(&self, subject: &str, since: i64) -> Result<Vec<Commit>, GitError> {
        let options = [
            "--fixed-strings",
            &format!("--grep={subject}"),
            &after(since),
            "HEAD",
            "--branches",
            "--",
        ];
        let mut found = self.log(&options).finish()?;
        found.retain(|commit| commit.subject() == subject);
        Ok(found)
    }

    /// The names that a file has had since a time.
    pub(crate) fn former_names(&self, path: &str, since: i64) -> Result<Vec<FormerName>, GitError> {
        let commits = self
            .log(&["--raw", "--find-renames", "--follow", &after(since), "--", path])
            .finish()?;
        // Git also follows a new file to one that it resembles.
        let own =
            commits.into_iter().take_while(|commit| !commit.files.iter().any(|file| file.is_copy));
        let names = own.flat_map(|Commit { files, committed, .. }| {
            files.into_iter().filter_map(move |file| Some((file.renamed_from?, committed)))
        });
        Ok(names.collect())
    }

    /// The commit that merged a pull request since a time, on any branch.
    pub(crate) fn merge_of(&self, number: u64, since: i64) -> Result<Option<Commit>, GitError> {
        let pattern = format!(
            r"--grep=^Merge pull request #{number} |\(#{number}\)$|^See merge request .*!{number}$"
        );
        let found = self
            .log(&[
                "--extended-regexp",
                &pattern,
                &after(since),
                "HEAD",
                "--branches",
                "--remotes",
                "--",
            ])
            .finish()?;
        // A revert or a backport comes later, and may repeat the subject.
        Ok(found.into_iter().rfind(|commit| commit.pull_request() == Some(number)))
    }

    /// The newest commits that a merge brought in.
    pub(crate) fn merged_by(&self, merge: &str, max_commits: usize, with_patch: bool) -> Log {
        let (most, range) = (format!("--max-count={max_commits}"), format!("{merge}^..{merge}"));
        let patch: &[_] = if with_patch { &PATCH } else { &[] };
        self.log(&[patch, &["--no-merges", &most, &range, "--"]].concat())
    }

    fn log(&self, arguments: &[&str]) -> Log {
        Log(self.start(&[&LOG[..], arguments].concat()))
    }
}

fn after(millis: i64) -> String {
    format!("--max-age={}", millis.max(0) / 1000)
}

impl Log {
    pub(crate) fn finish(self) -> Result<Vec<Commit>, GitError> {
        let output = self.0?.finish("")?;
        let mut rest = &*output;
        Ok(std::iter::from_fn(|| read_commit(&mut rest)).collect())
    }
}

/// Takes the text up to the next `end`, and that too.
fn take<'t>(rest: &mut &'t str, end: char) -> &'t str {
    let taken;
    (taken, *rest) = rest.split_once(end).unwrap_or((rest, ""));
    taken
}

fn read_commit(rest: &mut &str) -> Option<Commit> {
    *rest = rest.strip_prefix('\x01')?;
    let mut fields = take(rest, '\0').split_ascii_whitespace();
    let hash = fields.next()?.to_owned();
    let mut time = || Some(fields.next()?.parse::<i64>().ok()?.saturating_mul(1000));
    let (authored, committed) = (time()?, time()?);
    let (parents, message) = (fields.map(str::to_owned).collect(), take(rest, '\0').to_owned());
    let mut files = Vec::new();
    loop {
        *rest = rest.trim_start_matches(['\n', '\0']);
        if !rest.starts_with(':') {
            break;
        }
        let status = take(rest, '\0').rsplit(' ').next().unwrap_or_default();
        let source = status.starts_with(['R', 'C']).then(|| take(rest, '\0').to_owned());
        files.push(FilePatch {
            path: take(rest, '\0').to_owned(),
            renamed_from: source.filter(|_| status.starts_with('R')),
            is_copy: status.starts_with('C'),

            ..FilePatch::default()
        });
    }
    read_patches(rest, &mut files);
    Some(Commit { hash, authored, committed, parents, message, files })
}

fn read_patches(rest: &mut &str, files: &mut [FilePatch]) {
    let (mut files, mut file) = (files.iter_mut(), None);
    let (mut heading, mut is_in_hunks) = ("", false);
    while !rest.is_empty() && !rest.starts_with('\x01') {
        let line = take(rest, '\n');
        match (line.as_bytes().first(), &mut file) {
            _ if line.starts_with("diff --git ") => {
                // A file that becomes a link has two patches.
                if std::mem::replace(&mut heading, line) != line {
                    file = files.next();
                }
                is_in_hunks = false;
            }
            (Some(b'@'), _) => is_in_hunks = true,
            (Some(b'+'), Some(file)) if is_in_hunks => file.added.push(line[1..].to_owned()),
            (Some(b'-'), Some(file)) if is_in_hunks => file.removed.push(line[1..].to_owned()),
            _ => {}
        }
    }
}
