//! Paths as transcripts record them: plain text, from any system, never checked against a disk.

/// Whether `path` is absolute on the system that wrote it.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || has_drive(path)
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// Joins `path` to `cwd` and removes `.` and `..`. A Windows path keeps its backslashes.
///
/// `~` becomes the home folder that `cwd` lies in, if it lies in one.
///
/// ```
/// use sidx_transcript::paths::resolve;
///
/// assert_eq!(resolve("../b.rs", Some("/home/dev/app/src")), "/home/dev/app/b.rs");
/// assert_eq!(resolve("~/notes", Some("/home/dev/app")), "/home/dev/notes");
/// assert_eq!(resolve("src/b.rs", Some(r"C:\app")), r"C:\app\src\b.rs");
/// ```
pub fn resolve(path: &str, cwd: Option<&str>) -> String {
    let from_home = path.strip_prefix('~').filter(|rest| rest.is_empty() || is_absolute(rest));
    let joined = match (from_home, cwd) {
        (Some(rest), _) => format!("{}{rest}", cwd.and_then(home_of).unwrap_or("~")),
        (None, Some(cwd)) if !is_absolute(path) => format!("{}/{path}", cwd.trim_end_matches('/')),
        _ => path.to_owned(),
    };
    let is_share = joined.starts_with(r"\\");
    let is_windows = is_share || has_drive(&joined);
    let root = if is_share {
        r"\\"
    } else if joined.starts_with('/') {
        "/"
    } else {
        ""
    };
    let mut steps = Vec::new();
    for step in joined.split(|c| c == '/' || (is_windows && c == '\\')) {
        let fixed = usize::from(is_windows);
        match step {
            "" | "." => {}
            ".." if steps.len() > fixed && steps.last() != Some(&"..") => drop(steps.pop()),
            ".." if is_windows || !root.is_empty() => {}
            step => steps.push(step),
        }
    }
    let resolved = root.to_owned() + &steps.join(if is_windows { "\\" } else { "/" });
    if resolved.is_empty() { ".".to_owned() } else { resolved }
}

/// The home folder that `cwd` lies in, on any system.
pub fn home_of(cwd: &str) -> Option<&str> {
    let drive = if has_drive(cwd) { 2 } else { 0 };
    let mut steps = cwd[drive..].split(['/', '\\']);
    let len = match (steps.next()?, steps.next()?) {
        ("", "root") => "/root".len(),
        ("", users @ ("home" | "Users")) => users.len() + steps.next()?.len() + 2,
        _ => return None,
    };
    Some(&cwd[..drive + len])
}

/// The last component of `path`.
pub fn file_name(path: &str) -> &str {
    path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(path)
}

/// What follows `folder` in `path`, without the separator; empty if they are the same.
pub fn strip_folder<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches(['/', '\\']))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(['/', '\\']) }
}

/// The path of a `file://` URL. Anything else is a path already.
pub(crate) fn from_url(text: &str) -> String {
    let Some(path) = text.strip_prefix("file://") else { return text.to_owned() };
    let path = path.strip_prefix('/').filter(|rest| has_drive(rest)).unwrap_or(path);
    percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned()
}
