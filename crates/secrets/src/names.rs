//! The one list of names that secrets go by.

use crate::{
    shape::parts,
    text::{Words, ends_like},
};

/// What a name says that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holds {
    /// A password: chosen by a person, so it may be any word.
    Password,
    /// A token: issued by a machine. Parsers and language models have tokens too.
    Token,
    /// A key: perhaps a secret, but as well a map's key or a session's id.
    Key,
    /// A scheme and credentials, as in `Basic dXNlcg==`.
    Authorization,
    /// `name=value` pairs, of which some may be secrets.
    Cookies,
}

/// The words that make a name a secret's. Those of five letters or more may also end a longer word,
/// as in `PGPASSWORD`. One written with `_` counts only after another word.
const NOUNS: &[(&str, Holds)] = &[
    ("password", Holds::Password),
    ("passwd", Holds::Password),
    ("passphrase", Holds::Password),
    ("passcode", Holds::Password),
    ("pass", Holds::Password),
    ("pwd", Holds::Password),
    ("pw", Holds::Password),
    ("psk", Holds::Password),
    ("secret", Holds::Token),
    ("token", Holds::Token),
    ("credential", Holds::Token),
    ("credentials", Holds::Token),
    ("creds", Holds::Token),
    ("auth", Holds::Token),
    ("key", Holds::Key),
    ("keys", Holds::Key),
    ("secrets", Holds::Key),
    ("tokens", Holds::Key),
    ("passwords", Holds::Key),
    ("salt", Holds::Key),
    ("pepper", Holds::Key),
    ("_pat", Holds::Key),
    ("authorization", Holds::Authorization),
    ("cookie", Holds::Cookies),
];

/// Words that make the `key` after them a credential.
const SECRET_KEYS: Words = Words(
    "api access secret private priv signing sign encryption encrypt crypto master account client \
     app application license licence auth admin service subscription consumer shared preshared \
     hmac jwt aes deploy webhook role write integration functions",
);
/// Words that make the `secret` after them one that people make up, as they do passwords.
const CHOSEN_SECRETS: Words =
    Words("jwt client session app api cookie signing auth nextauth webhook");
/// Words that make the `key` or `token` after them no credential.
const OPEN_KEYS: Words = Words(
    "public pub publishable site cache primary foreign partition sort row idempotency object s3 \
     storage progress page next continuation cancellation gpg host dedupe",
);
/// Words that `pass` is written together with. Most others make `bypass` or `compass` of it.
const PASS_OWNERS: Words = Words(
    "db pg sql mysql root admin user smtp mail ftp ssh key store require redis proxy bind ldap vnc",
);
/// Words that make the `pass` after them a run over data or a verdict.
const OTHER_PASSES: Words = Words(
    "first second last next single multi render compute n num should must all did tests low high",
);
/// Words after a noun that leave its meaning as it is.
const QUALIFIERS: Words = Words(
    "prod production dev development staging stage test live local old new value base data b \
     confirm confirmation plain plaintext raw str string text hex primary secondary v",
);
/// Words after a noun that make the name one of something about the secret.
const ATTRIBUTES: Words = Words(
    "file filename path dir url uri endpoint name id ids type kind ref arn length len size count \
     limit ttl expiry expires expiration timeout field label hint prompt policy header prefix env \
     var stdin mode method provider domain user username host enabled required regex pattern \
     fingerprint digest sha version algorithm error message at index",
);

/// The longest name that is considered. Base64 is longer, and holds every short word now and then.
pub(crate) const MAX_NAME_BYTES: usize = 96;

/// Every name of a secret contains one of these.
pub(crate) fn nouns() -> impl Iterator<Item = &'static str> {
    NOUNS.iter().map(|&(noun, _)| noun)
}

/// Whether the key of a JSON object may name a secret. It takes the value to be sure.
///
/// ```
/// assert!(sidx_secrets::names_secret("clientSecret"));
/// assert!(!sidx_secrets::names_secret("password_file"));
/// ```
pub fn names_secret(name: &str) -> bool {
    holds(name.as_bytes()).is_some()
}

/// What the last noun in `name` says that it holds, as changed by the words after it.
pub(crate) fn holds(name: &[u8]) -> Option<Holds> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let mut held = None;
    let mut previous: &[u8] = b"";
    for (index, word) in parts(name).filter(|part| !part[0].is_ascii_digit()).enumerate() {
        // In `passValue`, `pass` is a verb.
        let follows_verb = index == 1
            && previous.eq_ignore_ascii_case(b"pass")
            && word[0].is_ascii_uppercase()
            && previous[1].is_ascii_lowercase();
        // Vault's secret id is a password. Other services' is a name, which does not look like a key.
        let is_secret_id =
            previous.eq_ignore_ascii_case(b"secret") && word.eq_ignore_ascii_case(b"id");
        held = noun(previous, word)
            .or(held.filter(|_| is_secret_id).map(|_| Holds::Key))
            .or_else(|| followed_by(held.filter(|_| !follows_verb)?, word));
        previous = word;
    }
    held
}

/// Whether `value` only repeats `name` or its end, as in `CLIENT_SECRET = "client-secret"`.
pub(crate) fn is_echo(name: &[u8], value: &[u8]) -> bool {
    fn backwards(text: &[u8]) -> impl Iterator<Item = u8> {
        text.iter().rev().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
    }
    let mut name = backwards(name);
    backwards(value).all(|letter| name.next() == Some(letter))
}

fn followed_by(held: Holds, word: &[u8]) -> Option<Holds> {
    match held {
        _ if QUALIFIERS.has(word) => Some(held),
        Holds::Authorization if word.eq_ignore_ascii_case(b"header") => Some(held),
        _ if ATTRIBUTES.has(word) => None,
        Holds::Password => Some(Holds::Token),
        _ => Some(Holds::Key),
    }
}

fn noun(previous: &[u8], word: &[u8]) -> Option<Holds> {
    NOUNS.iter().find_map(|&(noun, held)| {
        let noun = noun.trim_start_matches('_');
        if !ends_like(word, noun) {
            return None;
        }
        let glued = &word[..word.len() - noun.len()];
        let owner = if glued.is_empty() { previous } else { glued };
        match noun {
            "secret" if Words("existing pull tls").has(owner) => None,
            "secret" if CHOSEN_SECRETS.has(owner) => Some(Holds::Password),
            "key" if owner.eq_ignore_ascii_case(b"secret") => Some(Holds::Password),
            "key" | "keys" if SECRET_KEYS.has(owner) || SECRET_KEYS.has_suffix_of(glued) => {
                Some(Holds::Token)
            }
            "key" | "keys" | "token" if OPEN_KEYS.has(owner) => None,
            "pass" if OTHER_PASSES.has(owner) => None,
            "pass" | "pw" | "pwd" if PASS_OWNERS.has_suffix_of(glued) => Some(held),
            "auth" if glued.eq_ignore_ascii_case(b"master") => Some(Holds::Password),
            // make and cargo pass file descriptors by this name.
            "auth" if owner.eq_ignore_ascii_case(b"jobserver") => None,
            "pat" if owner.is_empty() => None,
            _ => (glued.is_empty() || noun.len() >= 5).then_some(held),
        }
    })
}
