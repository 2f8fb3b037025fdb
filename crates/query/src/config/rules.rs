//! A configuration's aliases and excludes, applied to paths.

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use foldhash::HashMap;
use globset::{GlobMatcher, GlobSet};
use sha2::{Digest, Sha256};
use sidx_transcript::{FolderHint, paths};

use super::{
    file::{Alias, Config},
    globs::{PathGlobs, glob, glob_set},
};
use crate::{
    error::Result,
    local::{expand_home, real_path, slashed},
};

/// A configuration's globs, compiled.
#[derive(Debug, Default)]
pub(crate) struct Rules {
    /// Matches whatever is at or under an exclude.
    excludes: PathGlobs,
    /// Matches the slug of whatever is at or under an exclude, and of some other folders.
    slugs: GlobSet,
    /// For each absolute exclude, the steps that lead to what it names, up to any `**`.
    routes: Vec<Vec<Component>>,
    aliases: Vec<(PathGlobs, String)>,
}

#[derive(Debug)]
enum Component {
    Name(String),
    Pattern(GlobMatcher),
}

impl Rules {
    pub(super) fn new(config: &Config) -> Result<Self, globset::Error> {
        let alias = |alias: &Alias| {
            Ok((PathGlobs::new(vec![pattern(&alias.from)])?, slashed(&expand_home(&alias.to))))
        };
        let aliases = config.aliases.iter().map(alias).collect::<Result<_, globset::Error>>()?;
        let mut rules = Self { aliases, ..Self::default() };
        let written = config.excludes.iter().map(|exclude| pattern(exclude));
        // A folder that is excluded under the name that transcripts have is excluded under both.
        let mut patterns: Vec<_> =
            written.flat_map(|pattern| [rules.localize(&pattern), pattern]).collect();
        patterns.dedup();
        let at_or_under =
            patterns.iter().flat_map(|pattern| [pattern.clone(), format!("{pattern}/**")]);
        rules.excludes = PathGlobs::new(at_or_under.collect())?;
        rules.slugs =
            glob_set(&patterns.iter().map(|pattern| slug_pattern(pattern)).collect::<Vec<_>>())?;
        rules.routes = patterns
            .iter()
            .filter(|pattern| paths::is_absolute(pattern))
            .map(|pattern| route(pattern))
            .collect();
        Ok(rules)
    }

    /// A recorded path as it is compared: with forward slashes, and through the first alias that
    /// fits.
    pub(crate) fn localize(&self, path: &str) -> String {
        let path = slashed(&expand_home(path));
        self.through_alias(&path).unwrap_or(path)
    }

    pub(crate) fn is_aliased(&self, path: &str) -> bool {
        !self.aliases.is_empty() && self.through_alias(&slashed(&expand_home(path))).is_some()
    }

    fn through_alias(&self, path: &str) -> Option<String> {
        self.aliases.iter().find_map(|(from, to)| {
            let mut ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
            let end = ends.find(|&end| from.is_match(&path[..end]))?;
            Some(format!("{}{}", to.trim_end_matches('/'), &path[end..]))
        })
    }
}

/// Turns an exclude into a glob. As in `.gitignore`, a bare name matches at any depth.
fn pattern(written: &str) -> String {
    let pattern = slashed(&expand_home(written));
    let anywhere =
        if paths::is_absolute(&pattern) || pattern.starts_with("**") { "" } else { "**/" };
    format!("{anywhere}{}", pattern.trim_end_matches("/**").trim_end_matches('/'))
}

/// A pattern for the slugs of the folders at or under what `pattern` matches.
fn slug_pattern(pattern: &str) -> String {
    let pattern = paths::identity(pattern);
    let mut parts = pattern.split("**/").map(dashed);
    let first = parts.next().unwrap_or_default();
    parts.fold(first, |before, part| format!("{}*{part}", before.trim_end_matches('-'))) + "*"
}

/// A path, slug or pattern with one dash at each end and between its words, which is how slugs
/// compare whichever agent made them. A pattern's wildcards stay, and its sets widen to `*`.
fn dashed(text: &str) -> String {
    let mut dashed = String::from("-");
    let mut depth = 0_usize;
    for c in text.chars().chain(['-']) {
        depth += usize::from(matches!(c, '[' | '{'));
        let next = match c {
            _ if depth > 0 => '*',
            '*' | '?' => '*',
            _ if c.is_ascii_alphanumeric() => c.to_ascii_lowercase(),
            _ => '-',
        };
        // A wildcard may stand for nothing, and then no dash lies between its neighbours.
        if !(dashed.ends_with('*') && matches!(next, '*' | '-')
            || dashed.ends_with('-') && next == '-')
        {
            dashed.push(next);
        }
        depth = depth.saturating_sub(usize::from(matches!(c, ']' | '}')));
    }
    dashed
}

fn route(pattern: &str) -> Vec<Component> {
    let step = |name: &str| match name {
        "**" => None,
        _ if name.contains(['*', '?', '[', '{']) => {
            Some(Component::Pattern(glob(name).ok()?.compile_matcher()))
        }
        _ => Some(Component::Name(name.to_owned())),
    };
    pattern.split('/').map_while(step).collect()
}

/// The excludes, with this machine's symbolic links as they are during one query.
pub(crate) struct Excludes {
    /// Folders that have another name through a link: what to replace, and with what.
    links: Vec<(String, String)>,
    /// Whether each folder seen so far is excluded. Cached, since following links takes system
    /// calls.
    folders: Mutex<HashMap<String, bool>>,
    /// The SHA-256 of each folder that an exclude names, as far as those are known.
    hashes: Vec<String>,
}

impl Excludes {
    /// Resolves the excludes, or gives `None` if there are none. `roots` are where transcripts are
    /// looked for.
    pub(crate) fn now<'r>(rules: &Rules, roots: impl Iterator<Item = &'r Path>) -> Option<Self> {
        if rules.excludes.is_empty() {
            return None;
        }
        let text = |path: &Path| slashed(&path.to_string_lossy());
        let named: Vec<_> = rules.routes.iter().flat_map(|route| places_along(route)).collect();
        let hashes = named
            .iter()
            .map(|place| format!("{:x}", Sha256::digest(place.to_string_lossy().as_bytes())))
            .collect();
        let to_named =
            named.iter().filter_map(|place| Some((text(&real_path(place)?), text(place))));
        let from_roots =
            roots.filter_map(|root| Some((text(root), text(&root.canonicalize().ok()?))));
        let links = to_named.chain(from_roots).filter(|(from, to)| from != to).collect();
        Some(Self { links, folders: Mutex::default(), hashes })
    }

    /// Whether a path is at or under an exclude, as it is or through one of the links.
    pub(crate) fn covers(&self, rules: &Rules, path: &str) -> bool {
        let path = slashed(path);
        let through = |(from, to): &(String, String)| {
            Some(format!("{to}/{}", paths::strip_folder(&path, from)?))
        };
        rules.excludes.is_match(&path)
            || self
                .links
                .iter()
                .filter_map(through)
                .any(|path| rules.excludes.is_match(path.trim_end_matches('/')))
    }

    /// Whether the folder that `hint` stands for may be excluded.
    pub(crate) fn covers_hinted(&self, rules: &Rules, hint: FolderHint<'_>) -> bool {
        match hint {
            FolderHint::Slug(slug) => rules.slugs.is_match(dashed(slug)),
            FolderHint::Sha256(hash) => self.hashes.iter().any(|known| known == hash),
        }
    }

    /// Whether a folder that a session recorded is excluded, under any name that it has here.
    pub(crate) fn covers_folder(&self, rules: &Rules, recorded: &str) -> bool {
        let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&verdict) = folders.get(recorded) {
            return verdict;
        }
        let verdict = [recorded, &rules.localize(recorded)].into_iter().any(|name| {
            self.covers(rules, name)
                || real_path(name.as_ref())
                    .is_some_and(|real| self.covers(rules, &real.to_string_lossy()))
        });
        folders.insert(recorded.to_owned(), verdict);
        verdict
    }
}

/// The paths on disk that match the components in `route`.
fn places_along(route: &[Component]) -> Vec<PathBuf> {
    let [Component::Name(top), steps @ ..] = route else { return Vec::new() };
    steps.iter().fold(vec![PathBuf::from(format!("{top}/"))], |places, step| match step {
        Component::Name(name) => places.iter().map(|place| place.join(name)).collect(),
        Component::Pattern(pattern) => {
            let entries = places.iter().flat_map(|place| place.read_dir()).flatten().flatten();
            entries
                .filter(|entry| pattern.is_match(entry.file_name()))
                .map(|entry| entry.path())
                .collect()
        }
    })
}
