//! What a transcript tells of Git: which repository a folder held, and what was committed there.

use serde::{Deserialize, Serialize};

/// A repository is told by any one of its commits, so a few are enough.
const MAX_HASHES: usize = 12;
const MAX_REMOTES: usize = 4;
const MAX_CHECKOUTS: usize = 16;

/// Git's shortest usual abbreviation, and the longest that is kept of a hash that was only seen.
const SHORT_HASH_CHARS: usize = 7;
const KEPT_HASH_CHARS: usize = 12;

/// A longer line is no subject, URL or remote.
const MAX_LINE_BYTES: usize = 1000;

/// What Git showed in one folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Checkout {
    /// The folder, which may lie below the top of its repository.
    pub folder: String,
    /// The repository's remotes, as [`remote_name`] gives them.
    pub remotes: Vec<String>,
    /// The starts of the hashes of some of its commits.
    pub hashes: Vec<String>,
}

impl Checkout {
    /// The checkout at `folder` in a list, which is added if there is room.
    pub fn at<'l>(list: &'l mut Vec<Self>, folder: &str) -> Option<&'l mut Self> {
        let at = list.iter().position(|known| known.folder == folder).unwrap_or(list.len());
        if at == list.len() && at < MAX_CHECKOUTS {
            list.push(Self { folder: folder.to_owned(), ..Self::default() });
        }
        list.get_mut(at)
    }

    /// Takes what is known of the same folder from elsewhere.
    pub fn absorb(&mut self, other: &Self) {
        other.remotes.iter().for_each(|remote| push_new(&mut self.remotes, remote, MAX_REMOTES));
        other.hashes.iter().for_each(|hash| self.note_hash(hash));
    }

    /// Takes a remote, if `url` is one.
    pub fn note_remote(&mut self, url: &str) {
        if let Some(name) = remote_name(url) {
            push_new(&mut self.remotes, &name, MAX_REMOTES);
        }
    }

    pub(crate) fn note_hash(&mut self, hash: &str) {
        if is_hash(hash) {
            push_new(&mut self.hashes, &hash[..hash.len().min(KEPT_HASH_CHARS)], MAX_HASHES);
        }
    }

    /// Takes the remotes and the commits that Git's output names. With `tells_url`, a URL that is alone
    /// on its line is a remote.
    pub fn note_output(&mut self, output: &str, tells_url: bool) {
        let mut hashes = Vec::new();
        // What follows these is about another repository.
        let is_own = |line: &&str| {
            !line.starts_with("Fetching submodule") && !line.starts_with("Submodule ")
        };
        for line in lines(output).take_while(is_own) {
            let mut words = line.split_ascii_whitespace();
            match (words.next(), words.next(), words.next()) {
                (Some("To" | "From"), Some(url), None) | (_, Some(url), Some("(fetch)")) => {
                    self.note_remote(url)
                }
                (Some(url), None, _) if tells_url => self.note_remote(url),
                _ => hashes.extend(listed_commit(line).map(|(hash, _)| hash)),
            }
        }
        // The last that a log lists are the oldest, and the least likely to be rebased away.
        let oldest = hashes.iter().rev().take(2);
        oldest.chain(hashes.first()).for_each(|hash| self.note_hash(hash));
    }
}

fn push_new(list: &mut Vec<String>, item: &str, max_len: usize) {
    if list.len() < max_len && !list.iter().any(|known| known == item) {
        list.push(item.to_owned());
    }
}

/// What a tool call does with Git, or with a site that hosts it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GitUse {
    /// The folder that it all happens in, if that is one and is known.
    pub folder: Option<String>,
    /// Whether Git prints commits or remotes of the repository in that folder.
    pub shows_repository: bool,
    /// Whether it prints the URL of a remote by itself.
    pub tells_url: bool,
    /// Whether it prints the hash of `HEAD` by itself, after its last commit.
    pub tells_head: bool,
    /// Each repository that it clones: the folder, and the URL.
    pub clones: Vec<(String, String)>,
    /// The commands that make a commit.
    pub commits: Vec<Committing>,
    /// Whether the call opens a pull request.
    pub opens_pull_request: bool,
    /// Whether it views or changes a pull request that exists already.
    pub visits_pull_request: bool,
}

/// A command that makes a commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Committing {
    /// The first line of the message, if the command gives it.
    pub subject: Option<String>,
    /// Whether the commit was made if the call succeeded.
    pub is_certain: bool,
    /// Whether it is a merge or a pull, which makes a commit only if Git says so.
    pub is_merge: bool,
}

/// Whether `text` can be a commit's hash, or its usual abbreviation.
pub fn is_hash(text: &str) -> bool {
    (SHORT_HASH_CHARS..=64).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Whether two hashes, either of which may be abbreviated, are of one commit.
pub fn is_same_hash(a: &str, b: &str) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

/// What all the URLs of a repository have in common: its path on its host, in lower case. The host is
/// left out, since SSH lets people rename it, and with it any password. A folder has no such name.
///
/// ```
/// use sidx_transcript::git::remote_name;
///
/// assert_eq!(remote_name("git@example.com:Team/app.git").unwrap(), "team/app");
/// assert_eq!(remote_name("https://me:pw@example.com/team/app/").unwrap(), "team/app");
/// assert_eq!(remote_name("../app"), None);
/// ```
pub fn remote_name(url: &str) -> Option<String> {
    let (host, path) = match url.split_once("://") {
        Some((scheme, rest)) => rest.split_once('/').filter(|_| scheme != "file")?,
        None => url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/'))?,
    };
    let path = path.split(['?', '#']).next()?.trim_matches('/');
    let name = path.strip_suffix(".git").unwrap_or(path);
    (!host.is_empty() && !name.is_empty() && !name.contains('@')).then(|| name.to_lowercase())
}

/// A pull request or a merge request, as its URL names it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PullRequestUrl<'a> {
    /// The URL, up to the end of the number.
    pub url: &'a str,
    /// The [`remote_name`] of its repository.
    pub repository: String,
    /// Its number in that repository.
    pub number: u64,
}

impl<'a> PullRequestUrl<'a> {
    /// Reads a URL of GitHub, GitLab, Gitea or Bitbucket. Anything may follow the number.
    pub fn parse(text: &'a str) -> Option<Self> {
        let markers = ["/pull/", "/-/merge_requests/", "/pulls/", "/pull-requests/"];
        let (site, rest) = markers.iter().find_map(|marker| text.split_once(marker))?;
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = rest[..rest.len() - after.len()].parse().ok()?;
        let repository = remote_name(site).filter(|_| site.starts_with("http"))?;
        Some(Self { url: &text[..text.len() - after.len()], repository, number })
    }

    /// Those that a command's output has on lines of their own.
    pub fn printed(output: &'a str) -> impl Iterator<Item = Self> {
        lines(output)
            .map(str::trim)
            .filter_map(|line| Self::parse(line).filter(|it| it.url == line))
    }

    /// The first that a text has anywhere.
    pub fn first_in(text: &'a str) -> Option<Self> {
        let is_gap = |c: char| c.is_whitespace() || "\"'()<>".contains(c);
        // An API's own address for a pull request is not the one that people use.
        text.split(is_gap).filter(|word| !word.contains("/repos/")).find_map(Self::parse)
    }
}

/// The hash and the subject of each commit that Git says it has made: `[main 1a2b3c4] Fix it`.
pub fn announced_commits(output: &str) -> impl Iterator<Item = (&str, &str)> {
    lines(output).filter_map(|line| {
        let (place, subject) = line.strip_prefix('[')?.split_once("] ")?;
        let (_branch, hash) = place.rsplit_once(' ')?;
        is_hash(hash).then_some((hash, subject.trim()))
    })
}

/// The hash that a log in `output` gives to the commit with this subject.
pub fn listed_hash<'o>(output: &'o str, subject: &str) -> Option<&'o str> {
    let mut latest = None;
    lines(output).find_map(|line| match listed_commit(line) {
        Some((hash, rest)) if rest.trim_end().ends_with(subject) => Some(hash),
        Some((hash, _)) => latest.replace(hash).and(None),
        // The long form of a log indents each message.
        None => latest.filter(|_| line.strip_prefix("    ") == Some(subject)),
    })
}

/// The last hash that is alone on a line of `output`.
pub fn lone_hash(output: &str) -> Option<&str> {
    lines(output).map(str::trim).filter(|line| is_hash(line)).last()
}

/// The hash on a line of a log, and what follows it.
fn listed_commit(line: &str) -> Option<(&str, &str)> {
    let drawn =
        line.starts_with(['*', '|']).then(|| line.trim_start_matches(['*', '|', '/', '\\', ' ']));
    let line = drawn.unwrap_or(line);
    let line = ["commit ", "HEAD is now at "]
        .iter()
        .find_map(|lead| line.strip_prefix(lead))
        .unwrap_or(line);
    let (hash, rest) = line.split_once(' ').unwrap_or((line, ""));
    // A date or a count can be all digits; a hash seldom is.
    (is_hash(hash) && hash.contains(char::is_alphabetic)).then_some((hash, rest))
}

/// A script that runs commands often prints their output as a JSON string, with its breaks escaped.
fn lines(output: &str) -> impl Iterator<Item = &str> {
    let is_json = |line: &str| line.starts_with('{') && line.contains("\"output\":");
    let pieces = output.lines().flat_map(move |line| {
        let inner = line.split_once("\"output\":\"").filter(|_| is_json(line));
        let n_pieces = if inner.is_some() { usize::MAX } else { 1 };
        inner.map_or(line, |(_, text)| text).splitn(n_pieces, "\\n")
    });
    // Gemini CLI and Qwen Code label the first line.
    pieces
        .filter(|line| line.len() <= MAX_LINE_BYTES)
        .map(|line| line.strip_prefix("Output: ").unwrap_or(line))
}
