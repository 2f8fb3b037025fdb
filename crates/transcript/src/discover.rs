//! Where transcripts are kept, and which files in a folder may be one.

use std::{
    collections::HashSet,
    env, fs, io,
    path::{Path, PathBuf},
};

use crate::Agent;

/// The folders that agents write to on this machine, whether or not they exist. Each agent's own
/// environment variables are honoured.
pub fn default_roots() -> Vec<(Agent, PathBuf)> {
    let var = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let home = |folder: &str| Some(env::home_dir()?.join(folder));
    let moved = |name: &str, folder: &str| var(name).or_else(|| home(folder));
    let rehomed = |name: &str, folder: &str| Some(var(name).or_else(env::home_dir)?.join(folder));
    let roots = [
        (Agent::Claude, moved("CLAUDE_CONFIG_DIR", ".claude"), "projects"),
        (Agent::Codex, moved("CODEX_HOME", ".codex"), "sessions"),
        (Agent::Codex, moved("CODEX_HOME", ".codex"), "archived_sessions"),
        (Agent::Pi, moved("PI_CODING_AGENT_DIR", ".pi/agent"), "sessions"),
        (Agent::Pi, var("PI_CODING_AGENT_SESSION_DIR"), ""),
        (Agent::Step, moved("STEP_CODING_AGENT_DIR", ".stepcode/agent"), "sessions"),
        (Agent::Step, home(".step-harness/agent"), "sessions"),
        (Agent::Step, var("STEP_CODING_AGENT_SESSION_DIR"), ""),
        (Agent::Gemini, rehomed("GEMINI_CLI_HOME", ".gemini"), "tmp"),
        (Agent::Qwen, var("QWEN_RUNTIME_DIR").or_else(|| moved("QWEN_HOME", ".qwen")), "projects"),
        (Agent::Cursor, moved("CURSOR_DATA_DIR", ".cursor"), "projects"),
        (Agent::Copilot, moved("COPILOT_HOME", ".copilot"), "session-state"),
        (Agent::Droid, rehomed("FACTORY_HOME_OVERRIDE", ".factory"), "sessions"),
    ];
    let place = |(agent, base, folder): (_, Option<PathBuf>, _)| Some((agent, base?.join(folder)));
    roots.into_iter().filter_map(place).collect()
}

/// Whether a file of this name is worth opening. Its content decides what it is.
pub fn may_be_transcript(name: &[u8]) -> bool {
    let name = without_archive_ending(name);
    if name.last_chunk::<6>().is_some_and(|ending| ending.eq_ignore_ascii_case(b".jsonl")) {
        let is_other = matches!(name, b"history.jsonl" | b"session_index.jsonl" | b"journal.jsonl");
        return !is_other && !name.ends_with(b".ledger.jsonl");
    }
    is_document_name(name) || memchr::memmem::find(name, b".jsonl.superseded-").is_some()
}

/// Whether a folder of this name is worth listing.
pub fn may_hold_transcripts(name: &[u8]) -> bool {
    !matches!(name, b"tool-results" | b"tool-outputs" | b".git" | b"node_modules")
}

/// Whether the file is compressed with zstd, going by its name.
pub fn is_compressed(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b".zst")
}

/// The name that the file has once it is compressed.
pub fn compressed(path: &Path) -> PathBuf {
    if is_compressed(path) { path.to_owned() } else { path.with_added_extension("zst") }
}

/// Whether the file is one JSON document rather than a record a line, going by its name.
pub fn is_document(path: &Path) -> bool {
    let path = path.as_os_str().as_encoded_bytes();
    let name = path.rsplit(|&byte| std::path::is_separator(byte.into())).next().unwrap_or(path);
    is_document_name(without_archive_ending(name))
}

/// An archive may hold an earlier version of a transcript as `NAME.longest.zst`.
fn without_archive_ending(name: &[u8]) -> &[u8] {
    name.strip_suffix(b".longest.zst").or(name.strip_suffix(b".zst")).unwrap_or(name)
}

/// `name` is without any `.zst`.
fn is_document_name(name: &[u8]) -> bool {
    name.starts_with(b"session-") && name.ends_with(b".json")
}

/// A file's name without the endings that agents and archives add.
pub fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let end = [".orphaned-", ".json", ".zst"]
        .iter()
        .filter_map(|ending| name.to_ascii_lowercase().find(ending))
        .min();
    name[..end.unwrap_or(name.len())].to_owned()
}

/// What one folder holds.
#[derive(Debug, Default)]
pub struct Listing {
    /// Regular files that may be transcripts, and links to such files.
    pub files: Vec<PathBuf>,
    /// Folders that may hold more.
    pub folders: Vec<PathBuf>,
    /// Links to such folders, and broken links, which may come to lead to either.
    pub links: Vec<PathBuf>,
}

/// Lists a folder.
pub fn list(folder: &Path) -> io::Result<Listing> {
    let mut listing = Listing::default();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, path) = (entry.file_name(), entry.path());
        // An entry can vanish while the folder is read.
        let Ok(own) = entry.file_type() else { continue };
        let kind = if own.is_symlink() {
            fs::metadata(&path).map(|target| target.file_type()).ok()
        } else {
            Some(own)
        };
        let name = name.as_encoded_bytes();
        match kind {
            None => listing.links.push(path),
            Some(kind) if kind.is_file() && may_be_transcript(name) => listing.files.push(path),
            Some(kind) if kind.is_dir() && may_hold_transcripts(name) => {
                if own.is_symlink() { &mut listing.links } else { &mut listing.folders }.push(path)
            }
            Some(_) => {}
        }
    }
    Ok(listing)
}

/// The folders that a walk has entered, at a root or through a link, as they really are. Following
/// only the links that lead elsewhere keeps folders that link to each other from being walked by
/// every path.
#[derive(Debug, Default)]
pub struct Entered(HashSet<PathBuf>);

impl Entered {
    /// Notes that the walk goes on at `folder`, unless it comes there anyway. Returns whether it should go on.
    pub fn enter(&mut self, folder: &Path) -> bool {
        let Ok(real) = folder.canonicalize() else { return false };
        let is_walked = |step: &Path| {
            step.file_name().is_none_or(|name| may_hold_transcripts(name.as_encoded_bytes()))
        };
        let n_walked = real.ancestors().take_while(|&step| is_walked(step)).count();
        let is_new = !real.ancestors().take(n_walked + 1).any(|above| self.0.contains(above));
        is_new && self.0.insert(real)
    }
}

/// Every file at or under `root` that may be a transcript. Unreadable folders are passed over.
pub fn walk(root: &Path) -> Vec<PathBuf> {
    if root.is_file() {
        return vec![root.to_owned()];
    }
    let (mut files, mut folders, mut entered) =
        (Vec::new(), vec![root.to_owned()], Entered::default());
    entered.enter(root);
    while let Some(folder) = folders.pop() {
        let listing = list(&folder).unwrap_or_default();
        files.extend(listing.files);
        folders.extend(listing.folders);
        folders.extend(listing.links.into_iter().filter(|link| entered.enter(link)));
    }
    files.sort();
    files
}
