//! How often, and how quickly, a commit and its lines are traced to the sessions known to be behind it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use sidx_query::{
    BlameQuery, CatQuery, CommitQuery, Evidence, Filter, Index, ListQuery, Operation, Outcome,
};

use crate::{
    home::Home,
    timing::{self, Times, header, row},
};

/// How many files and commits of each clone are timed.
const N_TIMED: usize = 15;

/// A clone, and the sessions of some of its commits.
struct Known<'a> {
    name: &'a str,
    folder: &'a Path,
    sessions: BTreeMap<&'a str, Vec<&'a str>>,
}

/// Answers that are right, wrong and missing.
#[derive(Default)]
struct Tally([usize; 3]);

impl Tally {
    /// Counts an answer, and returns whether it is right.
    fn add(&mut self, answer: Option<&str>, truth: &[&str]) -> bool {
        let class = answer.map_or(2, |id| usize::from(!truth.contains(&id)));
        self.0[class] += 1;
        class == 0
    }

    fn print(&self, name: &str) {
        let total: usize = self.0.iter().sum();
        let share = |n: usize| format!("{:.1}%", 100.0 * n as f64 / total.max(1) as f64);
        row(name, self.0.map(share).into_iter().chain([total.to_string()]));
    }
}

pub(crate) fn run(home: &Home, truth: &Path, clones: &[String]) -> Result<()> {
    let truth = fs::read_to_string(truth)?;
    let known = |clone| Known::read(clone, &truth);
    let clones = clones.iter().map(String::as_str).map(known).collect::<Result<Vec<_>>>()?;
    let index = home.index()?;
    let [mut commits, mut lines, mut written, mut here, mut rebuilt, mut complete] =
        <[Tally; 6]>::default();
    for clone in &clones {
        clone.check_commits(&index, &mut commits, &mut written)?;
        clone.check_lines(&index, &mut lines)?;
        clone.check_contents(&index.revealing(), &mut rebuilt, &mut complete)?;
        let listed = index
            .list(ListQuery::default().filter(Filter::default().here(clone.folder)).limit(0))?;
        let is_listed = |id: &str| listed.results.iter().any(|session| session.session_id == id);
        for other in &clones {
            for id in other
                .all_sessions()
                .into_iter()
                .filter(|id| other.name == clone.name || is_listed(id))
            {
                here.add(is_listed(id).then_some(other.name), &[clone.name]);
            }
        }
    }
    header(&["", "right", "wrong", "no answer", "of"]);
    commits.print("`commit`, its first session");
    lines.print("`blame`, the lines of those commits");
    written.print("`files` has a commit's file as written");
    here.print("`--here` has a commit's session");
    rebuilt.print("`cat` at a commit, of the files that tools wrote");
    complete.print("`cat`, of those that it calls complete");
    header(&["ms, median / worst", "in the clone", "its first time", "outside it", "git's own"]);
    clones.iter().try_for_each(|clone| clone.time(home))
}

impl<'a> Known<'a> {
    fn read(clone: &'a str, truth: &'a str) -> Result<Self> {
        let (name, folder) =
            clone.split_once('=').context("a clone is given as REPOSITORY=FOLDER")?;
        let own = truth
            .lines()
            .filter_map(|line| line.strip_prefix(name)?.strip_prefix('\t')?.split_once('\t'));
        let sessions = own.map(|(commit, ids)| (commit, ids.split(',').collect())).collect();
        Ok(Self { name, folder: folder.as_ref(), sessions })
    }

    fn all_sessions(&self) -> BTreeSet<&'a str> {
        self.sessions.values().flatten().copied().collect()
    }

    fn git(&self, args: &[&str]) -> Result<String> {
        let output = Command::new("git").args(args).current_dir(self.folder).output()?;
        ensure!(output.status.success(), "git {args:?} failed");
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn files_of(&self, commit: &str) -> Result<Vec<String>> {
        let names =
            self.git(&["diff-tree", "-r", "-z", "--no-commit-id", "--name-only", commit])?;
        Ok(names.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The files of the known commits that the clone still has.
    fn files(&self) -> Result<BTreeSet<String>> {
        let all =
            self.sessions.keys().map(|commit| self.files_of(commit)).collect::<Result<Vec<_>>>()?;
        Ok(all.into_iter().flatten().filter(|file| self.folder.join(file).is_file()).collect())
    }

    fn check_commits(&self, index: &Index, commits: &mut Tally, written: &mut Tally) -> Result<()> {
        for (&commit, truth) in &self.sessions {
            let first = index
                .commit(CommitQuery::new(commit).folder(self.folder))?
                .results
                .into_iter()
                .next();
            if !commits.add(first.as_ref().map(|found| &*found.session_id), truth) {
                let answer = first.map_or("none".to_owned(), |it| {
                    format!("{} by {}", it.session_id, it.evidence)
                });
                println!("{commit} is of {}: {answer}", truth.join(" or "));
            }
            let mut writes = Vec::new();
            for id in truth {
                writes.extend(index.files(id)?.results);
            }
            writes.retain(|access| {
                access.operation == Operation::Write && access.outcome != Outcome::Failed
            });
            for file in self.files_of(commit)? {
                let is_written =
                    writes.iter().any(|access| Path::new(&access.resolved_path).ends_with(&file));
                if !written.add(is_written.then_some(truth[0]), truth) {
                    println!(
                        "{commit} has {file}, which {} is not seen to write",
                        truth.join(" or ")
                    );
                }
            }
        }
        Ok(())
    }

    /// Rebuilds each file that a commit's sessions wrote with a tool, as of the commit's time.
    fn check_contents(
        &self,
        index: &Index,
        rebuilt: &mut Tally,
        complete: &mut Tally,
    ) -> Result<()> {
        for (&commit, truth) in &self.sessions {
            let mut writes = Vec::new();
            for id in truth {
                writes.extend(index.files(id)?.results);
            }
            writes.retain(|access| {
                access.operation == Operation::Write
                    && access.outcome != Outcome::Failed
                    && access.evidence == Evidence::Tool
            });
            // A rebase gives a commit a later date, at which the worktree may be on any branch.
            let time = self.git(&["show", "-s", "--format=%aI", commit])?;
            for file in self.files_of(commit)? {
                let is_written =
                    writes.iter().any(|access| Path::new(&access.resolved_path).ends_with(&file));
                // The commit may delete the file, and a clone may lack a large one.
                let blob = is_written
                    .then(|| self.git(&["cat-file", "blob", &format!("{commit}:{file}")]).ok());
                let Some(blob) = blob.flatten() else { continue };
                let found = index
                    .cat(CatQuery::new(&file).folder(self.folder).at(time.trim()))?
                    .results
                    .pop();
                let content = found.as_ref().and_then(|found| found.content.as_deref());
                if found.as_ref().is_some_and(|found| found.complete) {
                    complete.add(content, &[&blob]);
                }
                if !rebuilt.add(content, &[&blob]) {
                    let gap = found.map(|found| found.gaps.first().map(|gap| gap.kind));
                    println!(
                        "{commit} has another {file} than `cat` gives, whose first gap is {gap:?}"
                    );
                }
            }
        }
        Ok(())
    }

    fn check_lines(&self, index: &Index, lines: &mut Tally) -> Result<()> {
        for file in self.files()? {
            let runs = index.blame(BlameQuery::new(&file).folder(self.folder))?.results;
            let by_line =
                runs.iter().flat_map(|run| (run.start_line..=run.end_line).map(move |_| run));
            for (line, run) in
                self.git(&["blame", "-l", "-s", "--root", "--", &file])?.lines().zip(by_line)
            {
                if let Some(truth) =
                    line.split(' ').next().and_then(|commit| self.sessions.get(commit))
                {
                    lines.add(run.session_id.as_deref(), truth);
                }
            }
        }
        Ok(())
    }

    fn time(&self, home: &Home) -> Result<()> {
        let files = self.files()?;
        let files: Vec<_> = files
            .iter()
            .map(String::as_str)
            .step_by(files.len().div_ceil(N_TIMED).max(1))
            .collect();
        let commits: Vec<_> = self
            .sessions
            .keys()
            .copied()
            .step_by(self.sessions.len().div_ceil(N_TIMED).max(1))
            .collect();
        for (command, arguments) in [
            ("by-file", &files),
            ("log", &files),
            ("cat", &files),
            ("blame", &files),
            ("commit", &commits),
        ] {
            let mut times = <[Times; 4]>::default();
            for &argument in arguments {
                let mut sidx = home.sidx(&[command, argument]);
                sidx.envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
                    .current_dir(self.folder);
                times[1].0.push(timing::once(|| timing::finish(&mut sidx))?);
                times[0].0.push(timing::process(&mut sidx)?);
                // Outside a clone there is no file to blame, and `log` reads the same edits.
                let outside = if command == "blame" { "log" } else { command };
                times[2].0.push(timing::process(&mut home.sidx(&[outside, argument]))?);
                if let Some(own) = [("blame", "blame"), ("commit", "show")]
                    .iter()
                    .find(|(name, _)| *name == command)
                {
                    let mut git = Command::new("git");
                    git.args([own.1, argument]).current_dir(self.folder).stdout(Stdio::null());
                    // A clone may lack some large files.
                    times[3].0.extend(timing::process(git.stderr(Stdio::null())));
                }
            }
            row(&format!("`{command}`, {}", self.name), times);
        }
        Ok(())
    }
}
