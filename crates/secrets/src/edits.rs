//! Edits that replace only a value, so that neither side shows its name.

use bstr::ByteSlice;

use crate::{
    masker::Masker,
    shape::{
        has_digit, has_letter, has_mixed_case, is_expression, is_hex, is_identifier, is_random,
        is_upper_case, is_uuid, parts, stretches,
    },
    stand_ins::is_stand_in,
    text::{Words, is_quote, is_visible, starts_like, unquote},
    verdict::MAX_JUDGED_BYTES,
};

/// Words in the name of a file that holds secrets.
const SECRET_FILES: Words = Words(
    "env envrc secret secrets credential credentials creds password passwords passwd htpasswd \
     npmrc pypirc netrc pgpass tfvars vault kubeconfig dockercfg token tokens",
);
/// A file with one of these extensions is about secrets rather than full of them.
const SOURCE_EXTENSIONS: Words =
    Words("rs go py js jsx mjs ts tsx java kt rb php c h cc cpp cs swift md html css vue");
/// The usual values of settings that are no secrets.
const COMMON_SETTINGS: Words = Words(
    "localhost development production staging test testing local dev prod debug info warn warning \
     error trace enabled disabled auto default always never http https json",
);

/// Whether `line` is one short word, perhaps in quotes, that could be a password. This is a cheap
/// gate before [`is_secret_replacement`] and [`is_secret_in`].
pub fn may_be_bare_value(line: &str) -> bool {
    let value = bare(line);
    (4..=MAX_JUDGED_BYTES).contains(&value.len())
        && value.iter().all(|&byte| is_visible(byte))
        && value.iter().any(u8::is_ascii_alphanumeric)
        && (is_random(value, 10) && !is_expression(value) || !is_syntax(value))
}

/// Whether, with no more evidence, replacing `old` by `new` in the file at `path` changes a secret:
/// the file is of a kind that holds secrets and the values are no plain settings, or both values
/// look like random keys.
///
/// ```
/// use sidx_secrets::is_secret_replacement;
///
/// assert!(is_secret_replacement("/srv/.env", "hunter2", "tr0ub4dor"));
/// assert!(!is_secret_replacement("/srv/.env", "3000", "8080"));
/// ```
pub fn is_secret_replacement(path: &str, old: &str, new: &str) -> bool {
    if !may_be_bare_value(new) || !(may_be_bare_value(old) || is_stand_in(bare(old))) {
        return false;
    }
    let (old, new) = (bare(old), bare(new));
    if holds_secrets(path) {
        // A placeholder that is filled in, or a key that is taken out, is a secret on one side.
        is_key_like(old)
            || is_key_like(new)
            || (!is_plain_setting(new) && (is_stand_in(old) || !is_plain_setting(old)))
    } else {
        is_key_like(old) && is_key_like(new)
    }
}

/// Whether some occurrence of `value` in `context`, the lines around an edit, overlaps a secret.
pub fn is_secret_in(value: &str, context: &str) -> bool {
    let value = bare(value);
    let masker = Masker::default();
    let mut nearby = masker.nearby(context);
    !value.is_empty()
        && context
            .as_bytes()
            .find_iter(value)
            .any(|at| !nearby.overlapping(&(at..at + value.len())).is_empty())
}

/// Whether the file at `path` may hold settings, where a value's name can be on another line.
pub fn may_hold_settings(path: &str) -> bool {
    const EXTENSIONS: Words = Words(
        "yaml yml json jsonc toml ini cfg conf config properties xml plist tf tfvars hcl nix",
    );
    let file = path.as_bytes().rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or_default();
    holds_secrets(path)
        || file.rsplit_once_str(".").is_some_and(|(_, extension)| EXTENSIONS.has(extension))
}

/// The secrets in `old` and `new` that only the lines around them give away, when one replaces the
/// other in the text `file`.
///
/// ```
/// let file = "- name: DB_PASSWORD\n  value: Zq7abcDEF123\n";
/// let found = sidx_secrets::secrets_of_edit(file, "value: Zq7abcDEF123", "value: Zq7xyzDEF987");
/// assert_eq!(found, ["Zq7abcDEF123", "Zq7xyzDEF987"]);
/// ```
pub fn secrets_of_edit(file: &str, old: &str, new: &str) -> Vec<String> {
    let Some(at) = file.find(old).filter(|_| !old.is_empty()) else { return Vec::new() };
    let masker = Masker::default();
    let edited = [&file[..at], new, &file[at + old.len()..]].concat();
    let mut found = Vec::new();
    for (text, part) in [(file, old), (&edited, new)] {
        let (mut nearby, alone) = (masker.nearby(text), masker.mask(part));
        let secrets =
            nearby.overlapping(&(at..at + part.len())).iter().map(|secret| &text[secret.clone()]);
        for secret in secrets.filter(|secret| alone.contains(secret)) {
            found.push(secret.to_owned());
            // A secret that looks like a word is not masked inside a line, so the line must be known.
            let masked = Masker::knowing([secret]).mask(&alone).into_owned();
            found.extend(
                masked
                    .lines()
                    .filter(|line| line.contains(secret))
                    .map(|line| line.trim().to_owned()),
            );
        }
    }
    found
}

fn bare(line: &str) -> &[u8] {
    let line = line.as_bytes().trim_ascii();
    &line[unquote(line, 0..line.len())]
}

fn is_syntax(value: &[u8]) -> bool {
    is_expression(value)
        || matches!(value, [.., b';' | b',' | b'{' | b':'] | [b'<' | b'/', ..])
        || value.iter().any(|&byte| is_quote(byte))
}

fn holds_secrets(path: &str) -> bool {
    let mut names = path.as_bytes().rsplit(|byte| b"/\\".contains(byte));
    let file = names.next().unwrap_or_default();
    let is_source =
        file.rsplit_once_str(".").is_some_and(|(_, extension)| SOURCE_EXTENSIONS.has(extension));
    let is_in_store =
        names.next().is_some_and(|folder| Words("secrets .secrets .aws .docker .kube").has(folder));
    !is_source && (is_in_store || parts(file).any(|part| SECRET_FILES.has(part)))
}

fn is_key_like(value: &[u8]) -> bool {
    let is_digest =
        Words("sha1- sha256 sha384- sha512- h1:").iter().any(|start| starts_like(value, start));
    is_random(value, 12)
        && (has_mixed_case(value)
            || stretches(value)
                .any(|stretch| stretch.len() >= 16 && has_digit(stretch) && !is_hex(stretch)))
        && !(is_hex(value) || is_uuid(value) || is_digest || is_stand_in(value))
}

/// Whether `value` is a number, a host, a version, a name or the like.
fn is_plain_setting(value: &[u8]) -> bool {
    let is_dotted = value.iter().any(|byte| b".:/".contains(byte))
        && value.iter().all(|byte| {
            byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".:/-_@".contains(byte)
        });
    let is_quantity = value[0].is_ascii_digit() && value.len() <= 8 && parts(value).count() <= 2;
    let is_region = parts(value).any(|part| Words("east west north south central").has(part));
    let is_variable = is_upper_case(value) && is_identifier(value) && !has_digit(value);
    // An edit of `NAME=value` shows its name, and the rules judge it.
    let is_assignment = value
        .split_once_str("=")
        .is_some_and(|(name, _)| is_identifier(name) && is_upper_case(name));
    !has_letter(value)
        || COMMON_SETTINGS.has(value)
        || is_stand_in(value)
        || is_dotted
        || is_quantity
        || is_region
        || is_variable
        || is_assignment
}
