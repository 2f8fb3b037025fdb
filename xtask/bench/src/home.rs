//! The scratch home that sidx and its peers run in.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::Result;
use sidx_query::Index;

const AGENT_FOLDERS: [&str; 8] = [
    ".claude/projects",
    ".codex/sessions",
    ".pi/agent/sessions",
    ".gemini/tmp",
    ".qwen/projects",
    ".cursor/projects",
    ".copilot/session-state",
    ".factory/sessions",
];

/// A program that is timed. Each list of arguments is empty if it has no such command.
pub(crate) struct Tool {
    pub(crate) name: &'static str,
    pub(crate) program: PathBuf,
    pub(crate) build: &'static [&'static str],
    pub(crate) search: &'static [&'static str],
    pub(crate) by_file: &'static [&'static str],
}

pub(crate) struct Home {
    folder: tempfile::TempDir,
    pub(crate) bytes: u64,
    pub(crate) n_files: usize,
    /// sidx, and then the peers that are installed.
    pub(crate) tools: Vec<Tool>,
}

pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// Every transcript and side file of a home folder, from that folder.
pub(crate) fn transcripts_in(home: &Path) -> Vec<PathBuf> {
    let files = AGENT_FOLDERS.iter().flat_map(|folder| files_in(&home.join(folder)));
    files.filter_map(|file| Some(file.strip_prefix(home).ok()?.to_owned())).collect()
}

pub(crate) fn create(path: &Path) -> Result<fs::File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs::File::create(path)?)
}

impl Home {
    pub(crate) fn copy_of(original: &Path, without: &[String]) -> Result<Self> {
        let (folder, files, mut bytes) = (tempfile::tempdir()?, transcripts_in(original), 0);
        for file in &files {
            let (mut from, mut to) =
                (fs::File::open(original.join(file))?, create(&folder.path().join(file))?);
            bytes += std::io::copy(&mut from, &mut to)?;
            to.set_modified(from.metadata()?.modified()?)?;
        }
        // Otherwise the first build to call `fsync` would wait for the copy.
        let _ = Command::new("sync").status();
        let installed = |name: &str| {
            env::split_paths(&env::var_os("PATH")?)
                .map(|folder| folder.join(name))
                .find(|path| path.is_file())
        };
        let peer = |name: &'static str, build, search, by_file| {
            Some(Tool {
                name,
                program: installed(name).filter(|_| without.iter().all(|other| other != name))?,
                build,
                search,
                by_file,
            })
        };
        let program = env::current_exe()?.with_file_name("sidx");
        let tools = [
            Some(Tool {
                name: "sidx",
                program,
                build: &["build"],
                search: &["search"],
                by_file: &["by-file"],
            }),
            peer("claudex", &["index"], &["search"], &[]),
            peer("fr", &["--rebuild", "--stats"], &["--json", "--limit", "20"], &[]),
            peer("sessionwiki", &["sync"], &["search"], &["trace"]),
            peer("rg", &[], &["--hidden", "--no-ignore", "-il", "-g", "*.jsonl"], &[]),
        ];
        Ok(Self {
            folder,
            bytes,
            n_files: files.len(),
            tools: tools.into_iter().flatten().collect(),
        })
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn command(&self, tool: &Tool, args: &[&str]) -> Command {
        let mut command = Command::new(&tool.program);
        command.args(args).env_clear().env("HOME", self.path()).current_dir(self.path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    pub(crate) fn sidx(&self, args: &[&str]) -> Command {
        self.command(&self.tools[0], args)
    }

    /// A handle on the index that the command line uses.
    pub(crate) fn index(&self) -> Result<Index> {
        let roots = AGENT_FOLDERS
            .iter()
            .map(|folder| self.path().join(folder))
            .filter(|root| root.exists());
        let builder = roots.fold(Index::builder(), |builder, root| builder.root(root));
        Ok(builder
            .state_dir(self.path().join("state"))
            .index_dir(self.path().join(".cache/sidx"))
            .open()?)
    }

    /// The files that the tools have made.
    pub(crate) fn state_files(&self) -> Vec<PathBuf> {
        let mut files = files_in(self.path());
        files.retain(|file| {
            AGENT_FOLDERS.iter().all(|folder| !file.starts_with(self.path().join(folder)))
        });
        files
    }
}
