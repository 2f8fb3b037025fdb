//! Secrets told by their place in an address: URLs, Go's data source names and `.pgpass`.

use std::array;

use bstr::ByteSlice;

use super::{Rule, literals};
use crate::{
    margin,
    shape::{has_letter, is_hex, is_random},
    stand_ins::{is_sample_login, is_stand_in},
    text::{
        ByteRange, Words, clip, ends_line, is_name_byte, is_quote, is_visible, lead, skip,
        skip_back,
    },
    verdict::MAX_JUDGED_BYTES,
};

pub(crate) const CUES: [(&str, Rule); 12] = [
    ("://", url),
    ("@tcp(", data_source),
    ("@unix(", data_source),
    (":543", pgpass),
    (":6432:", pgpass),
    (":*:", pgpass),
    ("sig=", parameter),
    ("signature=", parameter),
    ("?code=", parameter),
    ("&code=", parameter),
    ("sessionid=", parameter),
    ("jdbc:oracle:", oracle),
];

/// Addresses whose path is all that it takes to post to them.
const WEBHOOKS: Words = Words(
    "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/ \
     discord.com/api/webhooks/ discordapp.com/api/webhooks/ .webhook.office.com/webhookb2/ \
     outlook.office.com/webhook/ hooks.zapier.com/hooks/catch/ api.telegram.org/bot \
     open.feishu.cn/open-apis/bot/v2/hook/",
);

fn is_url_byte(byte: u8) -> bool {
    is_visible(byte) && !is_quote(byte) && byte != b'\\'
}

fn url(text: &[u8], cue: ByteRange, found: &mut Vec<ByteRange>) {
    let near = clip(text, cue.end, 2 * MAX_JUDGED_BYTES);
    let rest = &near[cue.end..skip(near, cue.end, is_url_byte)];
    let rest = &rest[..rest.find("://").unwrap_or(rest.len())];
    let secret = user_info(rest).or_else(|| webhook(rest));
    found.extend(secret.map(|secret| cue.end + secret.start..cue.end + secret.end));
}

/// The password in what follows `://`, or the token that stands in for a user.
fn user_info(url: &[u8]) -> Option<ByteRange> {
    let first_at = url.find_byte(b'@')?;
    // People paste passwords unescaped, so the host is what follows the last `@` before a path.
    let host_end = skip(url, first_at, |byte| !b"/?,".contains(&byte));
    let end = url[..host_end].rfind_byte(b'@')?;
    let user_end = skip(&url[..end], 0, |byte| !b":/?#[".contains(&byte));
    if user_end == end {
        return (is_random(&url[..end], 16) && !is_stand_in(&url[..end])).then_some(0..end);
    }
    let password = url[user_end..end].strip_prefix(b":")?;
    let is_port = matches!(
        password[skip(password, 0, |byte| byte.is_ascii_digit())..],
        [b'/' | b'?' | b'#' | b',', ..]
    ) && password[0].is_ascii_digit()
        && !(password.find_byteset(b"/=").is_none() && is_random(password, 10));
    if password == b"x-oauth-basic" || password.is_empty() {
        return is_random(&url[..user_end], 16).then_some(0..user_end);
    }
    if is_sample_login(&url[..user_end], password) {
        return None;
    }
    let is_variable_port = matches!(password, [b'$' | b'{' | b'%', ..])
        && password.contains(&b'/')
        && !is_random(password, 10);
    (!is_port && !is_variable_port && !is_stand_in(password)).then_some(user_end + 1..end)
}

fn webhook(url: &[u8]) -> Option<ByteRange> {
    let host_end = url.find_byte(b'/')?;
    let start = WEBHOOKS.iter().find_map(|hook| {
        let (host, path) = hook.split_at(hook.find_byte(b'/')?);
        (url[..host_end].ends_with(host) && url[host_end..].starts_with(path))
            .then_some(host_end + path.len())
    })?;
    let end = skip(url, start, |byte| is_name_byte(byte) || b"/@:".contains(&byte));
    url[start..end].split_str("/").any(|part| is_random(part, 6)).then_some(start..end)
}

/// The password in `user:password@tcp(host)/database`.
fn data_source(text: &[u8], cue: ByteRange, found: &mut Vec<ByteRange>) {
    let lead = lead(text, cue.start);
    let word = &lead[skip_back(lead, lead.len(), is_url_byte)..];
    let word = &word[margin::width(word)..];
    let word = word.rsplit_once_str("://").map_or(word, |(_, rest)| rest);
    if let Some((_, password)) = word.split_once_str(":")
        && !is_stand_in(password)
    {
        found.push(cue.start - password.len()..cue.start);
    }
}

/// The password in `jdbc:oracle:thin:user/password@host`.
fn oracle(text: &[u8], cue: ByteRange, found: &mut Vec<ByteRange>) {
    let near = clip(text, cue.end, MAX_JUDGED_BYTES);
    let slash = skip(near, cue.end, |byte| is_name_byte(byte) || byte == b':');
    if near.get(slash) == Some(&b'/') {
        let password = literals::bare(near, slash + 1, b"@");
        if near.get(password.end) == Some(&b'@') && !is_stand_in(&text[password.clone()]) {
            found.push(password);
        }
    }
}

/// The last field of `host:port:database:user:password`.
fn pgpass(text: &[u8], cue: ByteRange, found: &mut Vec<ByteRange>) {
    let entry = literals::bare(clip(text, cue.start, MAX_JUDGED_BYTES), cue.start + 1, b"\"'");
    let mut fields = text[entry.clone()].splitn_str(4, ":");
    let [Some(port), Some(database), Some(user), Some(password)] =
        array::from_fn(|_| fields.next())
    else {
        return;
    };
    let is_port = port == b"*" || port.iter().all(u8::is_ascii_digit);
    let is_name = |field: &[u8]| {
        field == b"*" || (has_letter(field) && field.iter().all(|&byte| is_name_byte(byte)))
    };
    // An IPv6 address has the same colons, and an ARN the same stars.
    let is_address = [database, user].iter().all(|field| field.len() <= 4 && is_hex(field))
        || lead(text, cue.start).contains_str("arn");
    let is_whole = ends_line(text, entry.end) || is_quote(text[entry.end]);
    if is_port
        && is_name(database)
        && is_name(user)
        && is_whole
        && !is_address
        && !is_stand_in(password)
    {
        found.push(entry.end - password.len()..entry.end);
    }
}

/// A parameter that grants access, though its name means other things outside a URL.
fn parameter(text: &[u8], cue: ByteRange, found: &mut Vec<ByteRange>) {
    let lead = lead(text, cue.start + 1);
    if matches!(lead[..skip_back(lead, lead.len(), is_name_byte)], [.., b'?' | b'&' | b';']) {
        let value = literals::bare(text, cue.end, b"&?;#\"'`<>)");
        if is_random(&text[value.clone()], 14) {
            found.push(value);
        }
    }
}
