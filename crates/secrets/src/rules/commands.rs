//! Short flags that take a password. `-p` is a port to most programs, so each has its row.

use bstr::ByteSlice;

use super::{arguments::CommandLine, headers};
use crate::{
    names::Holds,
    stand_ins::is_sample_login,
    text::{ByteRange, Words, clip, is_identifier_byte, is_name_byte, line_end, skip, unquote},
    verdict::{MAX_JUDGED_BYTES, Notation, is_secret},
};

/// How a flag takes its secret.
#[derive(Clone, Copy, PartialEq)]
enum Operand {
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
const FLAGS: &[(&str, Words, Operand)] = &[
    ("curl", Words("-u -U --user --proxy-user"), Operand::User),
    ("curl", Words("-b"), Operand::Cookies),
    ("http ", Words("-a --auth"), Operand::User),
    ("mysql", Words("-p"), Operand::Attached),
    ("mariadb", Words("-p"), Operand::Attached),
    ("7z", Words("-p"), Operand::Attached),
    ("mongo", Words("-p"), Operand::Password),
    ("redis-cli", Words("-a"), Operand::Password),
    ("valkey-cli", Words("-a"), Operand::Password),
    ("sshpass", Words("-p"), Operand::PasswordThenCommand),
    // The `login` subcommand of docker, podman, helm, az, oc and others.
    ("login", Words("-p"), Operand::Password),
    ("sqlcmd", Words("-P"), Operand::Password),
    ("mosquitto_", Words("-P"), Operand::Password),
    ("ldap", Words("-w"), Operand::Password),
    ("zip", Words("-P"), Operand::Password),
    ("unzip", Words("-P"), Operand::Password),
    ("cqlsh", Words("-p"), Operand::Password),
    ("cypher-shell", Words("-p"), Operand::Password),
    ("ssh-keygen", Words("-N -P"), Operand::Password),
    ("openssl", Words("-k -passin -passout"), Operand::Password),
    ("htpasswd", Words("-b -nb -cb -Bb -Bbn -nbB"), Operand::Last),
    ("rabbitmqctl", Words("add_user change_password"), Operand::Last),
    ("smbclient", Words("-U"), Operand::User),
    ("vault", Words("login"), Operand::Password),
    ("ConvertTo-SecureString", Words(""), Operand::First),
    ("create secret", Words("--from-literal"), Operand::Literal),
    ("gh secret", Words("-b --body"), Operand::Password),
];

pub(crate) fn programs() -> impl Iterator<Item = &'static str> {
    FLAGS.chunk_by(|a, b| a.0 == b.0).map(|rows| rows[0].0)
}

pub(crate) fn find(text: &[u8], cue: ByteRange, found: &mut Vec<ByteRange>) {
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
    let mut arguments = CommandLine::after(text, program).take(MAX_ARGUMENTS);
    if rows().any(|&(.., operand)| operand == Operand::First) {
        let first = arguments.find(|argument| !text[argument.clone()].starts_with(b"-"));
        return first.into_iter().for_each(|value| add(text, Operand::First, value, found));
    }
    while let Some(argument) = arguments.next() {
        let word = &text[argument.clone()];
        // The program's next mention reads on from there.
        if word == &text[cue.clone()] {
            return;
        }
        let flag = rows().find_map(|&(_, flags, operand)| {
            let is_given = |flag: &&[u8]| {
                word.strip_prefix(*flag)
                    .is_some_and(|rest| flag.len() == 2 || matches!(rest, [] | [b'=', ..]))
            };
            Some((flags.iter().find(is_given)?.len(), operand))
        });
        // curl's switches can be written as one word, of which the last letter takes a value.
        let is_bundle = text[cue.clone()] == *b"curl"
            && matches!(word, [b'-', switches @ .., b'u'] if switches.iter().all(u8::is_ascii_alphabetic));
        let flag = flag.or(is_bundle.then_some((word.len(), Operand::User)));
        let Some((len, operand)) = flag else { continue };
        let value = match word[len..] {
            _ if operand == Operand::Last => arguments.by_ref().last(),
            [] if operand == Operand::Attached => None,
            [] => arguments.next(),
            [b'=', ..] => Some(unquote(text, argument.start + len + 1..argument.end)),
            _ => Some(unquote(text, argument.start + len..argument.end)),
        };
        if let Some(value) = value {
            add(text, operand, value, found);
        }
        if operand == Operand::PasswordThenCommand {
            return;
        }
    }
}

/// The password in `echo password | docker login --password-stdin` and its like.
pub(crate) fn piped(text: &[u8], cue: ByteRange, found: &mut Vec<ByteRange>) {
    const READERS: [&str; 4] = ["--password-stdin", "--with-token", "sudo -S", "chpasswd"];
    let text = clip(text, cue.end, MAX_JUDGED_BYTES);
    let line = &text[..line_end(text, cue.end)];
    let Some(bar) = line[cue.end..].find_byte(b'|').map(|len| cue.end + len) else { return };
    let command = line[bar..].split(|byte| b";&".contains(byte)).next().unwrap_or_default();
    let Some(reader) = READERS.into_iter().find(|reader| command.contains_str(reader)) else {
        return;
    };
    if let Some(value) = CommandLine::after(&line[..bar], cue.start..cue.end - 1).last() {
        add(
            text,
            if reader == "chpasswd" { Operand::User } else { Operand::Password },
            value,
            found,
        );
    }
}

fn add(text: &[u8], operand: Operand, value: ByteRange, found: &mut Vec<ByteRange>) {
    let is = |held, notation, range: &ByteRange| is_secret(held, notation, &text[range.clone()]);
    match (operand, &text[value.clone()]) {
        (Operand::Cookies, _) => _ = headers::cookies(text, value.start, found),
        (Operand::User, pair) => {
            let Some(colon) = memchr::memchr(b':', pair).or(memchr::memchr(b'%', pair)) else {
                return;
            };
            let (user, password) =
                (value.start..value.start + colon, value.start + colon + 1..value.end);
            // Some services take the key as the user's name.
            if password.is_empty() && is(Holds::Token, Notation::Loose, &user) {
                found.push(user);
            } else if is(Holds::Password, Notation::Data, &password)
                && !is_sample_login(&text[user], &text[password.clone()])
            {
                found.push(password);
            }
        }
        (Operand::Literal, pair) => {
            let literal =
                pair.find_byte(b'=').map(|at| unquote(text, value.start + at + 1..value.end));
            found.extend(literal.filter(|literal| is(Holds::Password, Notation::Data, literal)));
        }
        (_, [b'-', ..]) => {}
        // `docker run --name mysql -p3306:3306` publishes a port.
        (_, ports) if ports.contains(&b':') && !ports.iter().any(u8::is_ascii_alphabetic) => {}
        _ => found.extend(is(Holds::Password, Notation::Data, &value).then_some(value)),
    }
}
