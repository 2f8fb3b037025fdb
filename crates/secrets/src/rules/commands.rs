//! Short flags that take a password. `-p` is a port to most programs, so each has its row.

use bstr::ByteSlice;

use super::{arguments::Arguments, headers};
use crate::{
    names::Holds,
    stand_ins::is_sample_login,
    text::{Span, Words, clip, is_identifier_byte, is_name_byte, line_end, skip, unquote},
    verdict::{MAX_JUDGED_BYTES, Syntax, is_secret},
};

/// How a flag takes its secret.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    /// The password is in the flag's own word. After a space, `mysql -p` has a database's name.
    Attached,
    /// The password is in the flag's own word or the next.
    Password,
    /// Like `Password`, but only once: the rest is another program's command line.
    PasswordThenCommand,
    /// The flag takes `user:password`.
    User,
    Cookies,
    /// The secret is the last of the arguments that follow.
    Last,
    /// The secret is the first argument that is no flag.
    First,
    /// The flag takes `name=value`, of which the value is a secret.
    Literal,
}

/// The start of a program's name, its flags, and what they take.
const FLAGS: &[(&str, Words, Takes)] = &[
    ("curl", Words("-u -U --user --proxy-user"), Takes::User),
    ("curl", Words("-b"), Takes::Cookies),
    ("http ", Words("-a --auth"), Takes::User),
    ("mysql", Words("-p"), Takes::Attached),
    ("mariadb", Words("-p"), Takes::Attached),
    ("7z", Words("-p"), Takes::Attached),
    ("mongo", Words("-p"), Takes::Password),
    ("redis-cli", Words("-a"), Takes::Password),
    ("valkey-cli", Words("-a"), Takes::Password),
    ("sshpass", Words("-p"), Takes::PasswordThenCommand),
    // The `login` subcommand of docker, podman, helm, az, oc and others.
    ("login", Words("-p"), Takes::Password),
    ("sqlcmd", Words("-P"), Takes::Password),
    ("mosquitto_", Words("-P"), Takes::Password),
    ("ldap", Words("-w"), Takes::Password),
    ("zip", Words("-P"), Takes::Password),
    ("unzip", Words("-P"), Takes::Password),
    ("cqlsh", Words("-p"), Takes::Password),
    ("cypher-shell", Words("-p"), Takes::Password),
    ("ssh-keygen", Words("-N -P"), Takes::Password),
    ("openssl", Words("-k -passin -passout"), Takes::Password),
    ("htpasswd", Words("-b -nb -cb -Bb -Bbn -nbB"), Takes::Last),
    ("rabbitmqctl", Words("add_user change_password"), Takes::Last),
    ("smbclient", Words("-U"), Takes::User),
    ("vault", Words("login"), Takes::Password),
    ("ConvertTo-SecureString", Words(""), Takes::First),
    ("create secret", Words("--from-literal"), Takes::Literal),
    ("gh secret", Words("-b --body"), Takes::Password),
];

pub(crate) fn programs() -> impl Iterator<Item = &'static str> {
    FLAGS.chunk_by(|a, b| a.0 == b.0).map(|rows| rows[0].0)
}

pub(crate) fn find(text: &[u8], cue: Span, found: &mut Vec<Span>) {
    const MAX_ARGUMENTS: usize = 32;
    if text[..cue.start].last().is_some_and(|&byte| is_identifier_byte(byte)) {
        return;
    }
    let rows = || FLAGS.iter().filter(|(program, ..)| program.as_bytes() == &text[cue.clone()]);
    if rows().next().is_none() {
        return;
    }
    let program = cue.start..skip(clip(text, cue.end, 16), cue.end - 1, is_name_byte);
    if !text.get(program.end).is_some_and(|byte| b" \t\r\n\"'".contains(byte)) {
        return;
    }
    let mut arguments = Arguments::after(text, program).take(MAX_ARGUMENTS);
    if rows().any(|&(.., takes)| takes == Takes::First) {
        let first = arguments.find(|argument| !text[argument.clone()].starts_with(b"-"));
        return first.into_iter().for_each(|value| add(text, Takes::First, value, found));
    }
    while let Some(argument) = arguments.next() {
        let word = &text[argument.clone()];
        // The program's next mention reads on from there.
        if word == &text[cue.clone()] {
            return;
        }
        let flag = rows().find_map(|&(_, flags, takes)| {
            let is_given = |flag: &&[u8]| {
                word.strip_prefix(*flag)
                    .is_some_and(|rest| flag.len() == 2 || matches!(rest, [] | [b'=', ..]))
            };
            Some((flags.iter().find(is_given)?.len(), takes))
        });
        // curl's switches can be written as one word, of which the last letter takes a value.
        let is_bundle = text[cue.clone()] == *b"curl"
            && matches!(word, [b'-', switches @ .., b'u'] if switches.iter().all(u8::is_ascii_alphabetic));
        let flag = flag.or(is_bundle.then_some((word.len(), Takes::User)));
        let Some((len, takes)) = flag else { continue };
        let value = match word[len..] {
            _ if takes == Takes::Last => arguments.by_ref().last(),
            [] if takes == Takes::Attached => None,
            [] => arguments.next(),
            [b'=', ..] => Some(unquote(text, argument.start + len + 1..argument.end)),
            _ => Some(unquote(text, argument.start + len..argument.end)),
        };
        if let Some(value) = value {
            add(text, takes, value, found);
        }
        if takes == Takes::PasswordThenCommand {
            return;
        }
    }
}

/// The password in `echo password | docker login --password-stdin` and its like.
pub(crate) fn piped(text: &[u8], cue: Span, found: &mut Vec<Span>) {
    const READERS: [&str; 4] = ["--password-stdin", "--with-token", "sudo -S", "chpasswd"];
    let text = clip(text, cue.end, MAX_JUDGED_BYTES);
    let line = &text[..line_end(text, cue.end)];
    let Some(bar) = line[cue.end..].find_byte(b'|').map(|len| cue.end + len) else { return };
    let command = line[bar..].split(|byte| b";&".contains(byte)).next().unwrap_or_default();
    let Some(reader) = READERS.into_iter().find(|reader| command.contains_str(reader)) else {
        return;
    };
    if let Some(value) = Arguments::after(&line[..bar], cue.start..cue.end - 1).last() {
        add(text, if reader == "chpasswd" { Takes::User } else { Takes::Password }, value, found);
    }
}

fn add(text: &[u8], takes: Takes, value: Span, found: &mut Vec<Span>) {
    let is = |held, syntax, span: &Span| is_secret(held, syntax, &text[span.clone()]);
    match (takes, &text[value.clone()]) {
        (Takes::Cookies, _) => _ = headers::cookies(text, value.start, found),
        (Takes::User, pair) => {
            let Some(colon) = memchr::memchr(b':', pair).or(memchr::memchr(b'%', pair)) else {
                return;
            };
            let (user, password) =
                (value.start..value.start + colon, value.start + colon + 1..value.end);
            // Some services take the key as the user's name.
            if password.is_empty() && is(Holds::Token, Syntax::Loose, &user) {
                found.push(user);
            } else if is(Holds::Password, Syntax::Data, &password)
                && !is_sample_login(&text[user], &text[password.clone()])
            {
                found.push(password);
            }
        }
        (Takes::Literal, pair) => {
            let literal =
                pair.find_byte(b'=').map(|at| unquote(text, value.start + at + 1..value.end));
            found.extend(literal.filter(|literal| is(Holds::Password, Syntax::Data, literal)));
        }
        (_, [b'-', ..]) => {}
        // `docker run --name mysql -p3306:3306` publishes a port.
        (_, ports) if ports.contains(&b':') && !ports.iter().any(u8::is_ascii_alphabetic) => {}
        _ => found.extend(is(Holds::Password, Syntax::Data, &value).then_some(value)),
    }
}
