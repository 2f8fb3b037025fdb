//! Real Git repositories in a scratch home.

use std::{fs, path::PathBuf};

use serde_json::Value;

use crate::fixture::{Claude, Home, Ran, rows};

pub(crate) struct Repo<'h> {
    home: &'h Home,
    pub(crate) folder: String,
}

impl<'h> Repo<'h> {
    pub(crate) fn at(home: &'h Home, folder: &str) -> Self {
        fs::create_dir_all(home.path(folder)).unwrap();
        Self { home, folder: folder.to_owned() }
    }

    pub(crate) fn init(home: &'h Home, folder: &str) -> Self {
        let repo = Self::at(home, folder);
        repo.git("init -b main");
        repo
    }

    /// A clone whose remote is no longer on this machine.
    pub(crate) fn clone_to(&self, folder: &str, options: &str) -> Self {
        let clone = Self::at(self.home, folder);
        let url = format!("file://{}", self.path("").display());
        clone.git_with(&format!("clone {options}"), &[&url, "."], 0);
        clone.git("remote set-url origin git@example.com:team/shop.git");
        clone
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.home.path(&format!("{}/{relative}", self.folder))
    }

    pub(crate) fn text_path(&self) -> String {
        self.home.text_path(&self.folder)
    }

    pub(crate) fn write(&self, relative: &str, text: &str) -> &Self {
        self.home.write(&format!("{}/{relative}", self.folder), text);
        self
    }

    pub(crate) fn git(&self, line: &str) -> String {
        self.git_with(line, &[], 0)
    }

    /// Runs Git at a time in milliseconds, with the words of `line` and then `more`.
    pub(crate) fn git_with(&self, line: &str, more: &[&str], millis: i64) -> String {
        let mut git = self.home.program("git");
        git.args(["-c", "protocol.file.allow=always"]).args(line.split_whitespace()).args(more);
        git.current_dir(self.path("")).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "dev")
                .env(format!("GIT_{role}_EMAIL"), "dev@example.com");
            git.env(format!("GIT_{role}_DATE"), format!("@{} +0000", millis / 1000));
        }
        let ran = Ran::from(git.output().unwrap());
        assert_eq!(ran.status, 0, "git {line}: {ran:?}");
        ran.stdout
    }

    /// Commits everything, and returns what Git printed.
    pub(crate) fn commit(&self, subject: &str, millis: i64) -> String {
        self.git("add -A");
        self.git_with("commit -m", &[subject], millis)
    }

    /// Has a session commit everything with its next call.
    pub(crate) fn commit_in(&self, session: Claude, subject: &str) -> Claude {
        let output = self.commit(subject, session.now() + 118_000);
        session.bash(
            &format!("git add -A && git commit -m \"$(cat <<'EOF'\n{subject}\nEOF\n)\""),
            &output,
        )
    }

    pub(crate) fn head(&self) -> String {
        self.git("rev-parse HEAD").trim().to_owned()
    }

    pub(crate) fn sidx(&self, line: &str) -> Ran {
        let mut command = self.home.command(&line.split(' ').collect::<Vec<_>>());
        command.current_dir(self.path("")).output().unwrap().into()
    }

    pub(crate) fn json(&self, line: &str) -> Value {
        self.sidx(&format!("--json {line}")).json()
    }

    pub(crate) fn rows(&self, line: &str, fields: &str) -> Vec<String> {
        rows(&self.json(line), fields)
    }

    /// The ids of the results, sorted.
    pub(crate) fn ids(&self, line: &str) -> String {
        let mut ids = self.rows(line, "session_id");
        ids.sort();
        ids.join(" ")
    }
}

/// A session in `cwd`, on that day of March 2026.
pub(crate) fn session(id: &str, cwd: &str, day: i64) -> Claude {
    Claude::new(id).with("cwd", cwd).on_day(day)
}

/// Some lines that no other call of this gives.
pub(crate) fn code(name: &str) -> String {
    (0..4).map(|n| format!("let {name}_{n} = compute_the_total({name}, {n});\n")).collect()
}

pub(crate) const HOUR: i64 = 3_600_000;
/// The fields that say who is behind a commit, and how that is known.
pub(crate) const FOUND: &str = "session_id relation evidence";

/// A repository with one commit, from long before any session.
pub(crate) fn started(home: &Home) -> Repo<'_> {
    let repo = Repo::init(home, "shop");
    repo.write("README.md", "# Shop\n").commit("Start", 1000);
    repo
}

/// A session on another machine that writes a file, which is then in `repo` too.
pub(crate) fn writes(repo: &Repo<'_>, id: &str, day: i64, file: &str, text: &str) -> Claude {
    repo.write(file, text);
    let session = session(id, "/srv/app", day).prompt(&format!("please write {file} for me"));
    session.bash("git log", &repo.git("log -1")).reply("I will write it now.").write(file, text)
}
