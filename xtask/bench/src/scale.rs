//! Scales a home folder up with copies that neither compress nor deduplicate away: in each, every
//! UUID is new, and half of the longer words are respelled.

use std::{fs, io::Write, path::Path};

use anyhow::Result;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::home::{create, transcripts_in};

/// The values of these keys say what a record is.
const KEPT_VALUES: &[&str] = &[
    "type",
    "role",
    "name",
    "subtype",
    "status",
    "toolName",
    "kind",
    "model",
    "source",
    "history_mode",
];

/// These words give text inside strings its structure.
const KEPT_WORDS: &[&str] = &[
    "Begin",
    "Chunk",
    "Delete",
    "Output",
    "Patch",
    "Process",
    "Request",
    "Script",
    "Update",
    "Users",
    "apply",
    "caveat",
    "claude",
    "command",
    "context",
    "environment",
    "exited",
    "interrupted",
    "local",
    "message",
    "metadata",
    "output",
    "patch",
    "reminder",
    "running",
    "stdout",
    "system",
    "workdir",
    "worktrees",
];

pub(crate) fn home(from: &Path, out: &Path, times: u64, seed: u64) -> Result<()> {
    transcripts_in(from).par_iter().try_for_each(|file| {
        let (text, modified) =
            (fs::read(from.join(file))?, fs::metadata(from.join(file))?.modified()?);
        for copy in 0..times {
            let seed = seed << 32 | copy;
            let name = file.to_string_lossy();
            let mut path = name.as_bytes().to_vec();
            if copy > 0 {
                renew_uuids(&mut path, seed);
            }
            let mut path = out.join(&*String::from_utf8_lossy(&path));
            if copy > 0 && path == out.join(file) {
                path.set_file_name(format!(
                    "copy{copy}/{}",
                    file.file_name().unwrap_or_default().display()
                ));
            }
            let mut target = create(&path)?;
            target.write_all(&if copy == 0 { text.clone() } else { respelled(&text, seed) })?;
            target.set_modified(modified)?;
        }
        Ok(())
    })
}

fn renew_uuids(text: &mut [u8], seed: u64) {
    let is_uuid = |id: &[u8]| {
        id.iter().enumerate().all(|(at, byte)| {
            if [8, 13, 18, 23].contains(&at) { *byte == b'-' } else { byte.is_ascii_hexdigit() }
        })
    };
    for at in 0..text.len().saturating_sub(35) {
        let id = &mut text[at..at + 36];
        if id[8] == b'-' && is_uuid(id) {
            let fresh = format!("{:016x}", xxh3_64_with_seed(id, seed));
            // The start of a version 7 is its time, which orders it.
            if id[14] != b'7' {
                id[..8].copy_from_slice(&fresh.as_bytes()[..8]);
            }
            id[28..].copy_from_slice(&fresh.as_bytes()[8..]);
        }
    }
}

fn respelled(text: &[u8], seed: u64) -> Vec<u8> {
    let mut copy = text.to_vec();
    let (mut at, mut key) = (0, &b""[..]);
    while let Some(gap) = text[at..].iter().position(|&byte| byte == b'"') {
        let start = at + gap + 1;
        let mut end = start;
        while end < text.len() && text[end] != b'"' {
            end = text.len().min(end + if text[end] == b'\\' { 2 } else { 1 });
        }
        at = text.len().min(end + 1);
        if text.get(at) == Some(&b':') {
            key = &text[start..end];
        } else if !KEPT_VALUES.iter().any(|kept| kept.as_bytes() == key) {
            respell_words(&mut copy[start..end], seed);
        }
    }
    renew_uuids(&mut copy, seed);
    copy
}

fn respell_words(text: &mut [u8], seed: u64) {
    let mut at = 0;
    while at < text.len() {
        let len = text[at..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let word = &mut text[at..at + len];
        let is_changed = len >= 5
            && !word.iter().all(u8::is_ascii_hexdigit)
            && !KEPT_WORDS.iter().any(|kept| kept.as_bytes() == word);
        if is_changed
            && let hash = xxh3_64_with_seed(&word.to_ascii_lowercase(), seed)
            && hash % 2 == 0
        {
            for (letter, shift) in word.iter_mut().zip(hash.to_be_bytes().into_iter().cycle()) {
                let base = if letter.is_ascii_uppercase() { b'A' } else { b'a' };
                *letter = base + (*letter - base + shift % 26) % 26;
            }
        }
        at += match text[at..] {
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => len.max(1),
        };
    }
}
