//! Paths as transcripts record them: plain text, from any system, never checked against a disk.
//!
//! Windows has many spellings of one path: in any case, with either slash, after the verbatim prefix
//! `\\?\`, and as its POSIX shells mount a drive. `/c/x` is also a fine path on Unix, so it is taken
//! for `C:\x` only beside a path that is surely from Windows.

use std::borrow::Cow;

const SEPARATORS: [char; 2] = ['/', '\\'];

/// Where a Windows path starts.
#[derive(Clone, Copy, PartialEq)]
enum Volume {
    /// A drive, by its capital letter.
    Drive(char),
    /// The network. The path goes on with a server and its share.
    Network,
}

/// A Windows path's volume, and what follows that.
fn split_volume(path: &str) -> Option<(Volume, &str)> {
    let Some(rest) = path.strip_prefix(r"\\").or_else(|| path.strip_prefix("//")) else {
        return split_drive(path, ":");
    };
    let Some(rest) = rest.strip_prefix(['?', '.']).and_then(|rest| rest.strip_prefix(SEPARATORS))
    else {
        return Some((Volume::Network, rest));
    };
    split_drive(rest, ":").or_else(|| Some((Volume::Network, rest.strip_prefix("UNC")?)))
}

/// Like [`split_volume`], but also for a drive as Git Bash, Cygwin or WSL mounts it.
fn split_mounted(path: &str) -> Option<(Volume, &str)> {
    let mounts = ["/", "/cygdrive/", "/mnt/"];
    split_volume(path)
        .or_else(|| mounts.iter().find_map(|mount| split_drive(path.strip_prefix(mount)?, "")))
}

fn split_drive<'p>(path: &'p str, after_letter: &str) -> Option<(Volume, &'p str)> {
    let letter = path.chars().next().filter(char::is_ascii_alphabetic)?;
    let rest = path[1..].strip_prefix(after_letter)?;
    (rest.is_empty() || rest.starts_with(SEPARATORS))
        .then_some((Volume::Drive(letter.to_ascii_uppercase()), rest))
}

/// Whether `path` is absolute on the system that wrote it.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(SEPARATORS) || is_windows(path)
}

/// Whether `path` starts with a Windows drive or share.
pub fn is_windows(path: &str) -> bool {
    split_volume(path).is_some()
}

/// The one form of all the spellings of a Windows path, if `path` can be such a spelling.
///
/// ```
/// use sidx_transcript::paths::fold_windows;
///
/// assert_eq!(fold_windows(r"\\?\C:\Work\App").unwrap(), "c:/work/app");
/// assert_eq!(fold_windows("/c/work/App").unwrap(), "c:/work/app");
/// assert_eq!(fold_windows("/home/dev"), None);
/// ```
pub fn fold_windows(path: &str) -> Option<String> {
    let (volume, rest) = split_mounted(path)?;
    let root = match volume {
        Volume::Drive(letter) => format!("{letter}:"),
        Volume::Network => "/".to_owned(),
    };
    let steps = rest.split(SEPARATORS).filter(|step| !step.is_empty());
    Some(folded(&steps.fold(root, |path, step| path + "/" + step)).collect())
}

fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase)
}

/// A text that resolved paths have in common if they name the same file.
pub fn identity(path: &str) -> Cow<'_, str> {
    is_windows(path).then(|| fold_windows(path)).flatten().map_or(path.into(), Cow::Owned)
}

/// Whether two resolved paths name the same file.
pub fn is_same(a: &str, b: &str) -> bool {
    strip_folder(a, b) == Some("")
}

/// Whether two names or relative paths are the same where case does not count.
pub fn is_same_caseless(a: &str, b: &str) -> bool {
    folded(a).eq(folded(b))
}

/// Joins `path` to `cwd` and removes `.` and `..`. A Windows path gets backslashes, a capital drive
/// letter and no prefix.
///
/// `~` becomes the home folder that `cwd` lies in, if it lies in one.
///
/// ```
/// use sidx_transcript::paths::resolve;
///
/// assert_eq!(resolve("../b.rs", Some("/home/dev/app/src")), "/home/dev/app/b.rs");
/// assert_eq!(resolve("~/notes", Some("/home/dev/app")), "/home/dev/notes");
/// assert_eq!(resolve("src/b.rs", Some(r"C:\app")), r"C:\app\src\b.rs");
/// assert_eq!(resolve("/d/b.rs", Some(r"c:\app")), r"D:\b.rs");
/// ```
pub fn resolve(path: &str, cwd: Option<&str>) -> String {
    let from_home =
        path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(SEPARATORS));
    let joined = match (from_home, cwd) {
        (Some(rest), _) => format!("{}{rest}", cwd.and_then(home_of).unwrap_or("~")),
        (None, Some(cwd)) if !is_absolute(path) => format!("{}/{path}", cwd.trim_end_matches('/')),
        _ => path.to_owned(),
    };
    let on_volume = match cwd.and_then(split_volume) {
        Some((volume, _)) => {
            split_mounted(&joined).or_else(|| Some((volume, joined.strip_prefix('\\')?)))
        }
        // On Unix, two slashes at the start are as good as one.
        None if joined.starts_with("//") && !joined.starts_with("//?/") => None,
        None => split_volume(&joined),
    };
    let (root, rest, n_fixed) = match on_volume {
        Some((Volume::Drive(letter), rest)) => (format!(r"{letter}:\"), rest, 0),
        Some((Volume::Network, rest)) => (r"\\".to_owned(), rest, 2),
        None => (if joined.starts_with('/') { "/" } else { "" }.to_owned(), &*joined, 0),
    };
    let mut steps = Vec::new();
    for step in rest.split(|c| c == '/' || (on_volume.is_some() && c == '\\')) {
        match step {
            "" | "." => {}
            ".." if steps.len() > n_fixed && steps.last() != Some(&"..") => drop(steps.pop()),
            ".." if !root.is_empty() => {}
            step => steps.push(step),
        }
    }
    let resolved = root + &steps.join(if on_volume.is_some() { "\\" } else { "/" });
    if resolved.is_empty() { ".".to_owned() } else { resolved }
}

/// The home folder that `cwd` lies in, on any system.
pub fn home_of(cwd: &str) -> Option<&str> {
    let rest = split_volume(cwd).map_or(cwd, |(_, rest)| rest);
    let volume_len = cwd.len() - rest.len();
    let mut steps = rest.split(SEPARATORS);
    let len = match (steps.next()?, steps.next()?) {
        ("", "root") => "/root".len(),
        ("", users)
            if matches!(users, "home" | "Users")
                || (volume_len > 0 && is_same_caseless(users, "users")) =>
        {
            users.len() + steps.next()?.len() + 2
        }
        _ => return None,
    };
    Some(&cwd[..volume_len + len])
}

/// The last component of `path`.
pub fn file_name(path: &str) -> &str {
    path.trim_end_matches(SEPARATORS).rsplit(SEPARATORS).next().unwrap_or(path)
}

/// What follows `folder` in `path`, without the separator; empty if they are the same. If either is
/// from Windows, the other may have any spelling.
pub fn strip_folder<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if !is_windows(path) && !is_windows(folder) {
        let rest = path.strip_prefix(folder.trim_end_matches(SEPARATORS))?;
        return if rest.is_empty() { Some(rest) } else { rest.strip_prefix(SEPARATORS) };
    }
    let ((volume, rest), (wanted, steps)) = (split_mounted(path)?, split_mounted(folder)?);
    let start = (volume == wanted).then_some(rest.trim_start_matches(SEPARATORS))?;
    steps.split(SEPARATORS).filter(|step| !step.is_empty()).try_fold(start, |rest, step| {
        let (own, below) = rest.split_once(SEPARATORS).unwrap_or((rest, ""));
        is_same_caseless(own, step).then_some(below)
    })
}

/// The path of a `file://` URL. Anything else is a path already.
pub(crate) fn from_url(text: &str) -> String {
    let Some(path) = text.strip_prefix("file://") else { return text.to_owned() };
    let path =
        path.strip_prefix('/').filter(|rest| split_drive(rest, ":").is_some()).unwrap_or(path);
    percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned()
}
