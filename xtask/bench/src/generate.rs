//! Makes up transcripts with the proportions of real ones: a few prompts, many tool calls, a
//! vocabulary with a long tail, and most bytes in fields that repeat the others.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;
use serde_json::{Value, json};
use sidx_query::Timestamp;

use crate::home::create;

const VOCABULARY: f64 = 60_000.0;
pub(crate) const START_MILLIS: i64 = 1_767_225_600_000;

pub(crate) fn home(out: &Path, n_sessions: u64, bytes: u64, seed: u64) -> Result<()> {
    (0..n_sessions).into_par_iter().try_for_each(|nth| {
        let seed = seed << 32 | nth;
        let (id, is_codex) = (uuid(&mut Rng::with_seed(seed)), nth % 6 == 5);
        let path = match is_codex {
            true => format!(
                ".codex/sessions/2026/01/{:02}/rollout-2026-01-01T00-00-00-{id}.jsonl",
                nth % 28 + 1
            ),
            false => format!(".claude/projects/-home-dev-{}/{id}.jsonl", spell(1000 + seed % 40)),
        };
        // Sizes vary, in pairs that keep the total.
        let spread = if nth + 1 == n_sessions && nth % 2 == 0 {
            0.0
        } else {
            Rng::with_seed(seed / 2).f64() * 0.9
        };
        let share =
            (bytes / n_sessions) as f64 * if nth % 2 == 0 { 1.0 + spread } else { 1.0 - spread };
        let mut file = create(&out.join(path))?;
        session(&mut file, seed, share as usize, is_codex)?;
        Ok(file.set_modified(UNIX_EPOCH + Duration::from_millis(START_MILLIS as u64 + nth))?)
    })
}

fn uuid(rng: &mut Rng) -> String {
    format!(
        "{:08x}-{:04x}-4{:03x}-a{:03x}-{:012x}",
        rng.u32(..),
        rng.u16(..),
        rng.u16(..4096),
        rng.u16(..4096),
        rng.u64(..1 << 48)
    )
}

/// The word of this rank. Commoner ones are shorter.
pub(crate) fn spell(rank: u64) -> String {
    let rng = &mut Rng::with_seed(rank);
    let len = 2 + rank.ilog(4) as usize + rng.usize(..2);
    (0..len)
        .map(|at| {
            char::from(
                *rng.choice(if at % 2 == 0 { &b"bcdfghklmnprstvw"[..] } else { b"aeiou" })
                    .unwrap_or(&b'e'),
            )
        })
        .collect()
}

fn word(rng: &mut Rng) -> String {
    spell(VOCABULARY.powf(rng.f64().powf(1.6)) as u64)
}

pub(crate) fn prose(rng: &mut Rng, n_words: usize) -> String {
    (0..n_words).map(|_| word(rng) + if rng.u8(..12) == 0 { ". " } else { " " }).collect()
}

/// Lines of one project file, which are the same whenever it is read.
pub(crate) fn code(file: u64, lines: std::ops::Range<u64>) -> String {
    let line = |number: u64| {
        let rng = &mut Rng::with_seed(file << 20 | number);
        let form = rng
            .choice([
                "    let @ = @.@(&@)?;",
                "    }",
                "",
                "    // @ @ @ @",
                "fn @_@(@: &@) -> @ {",
                "    if @ != @ {",
            ])
            .unwrap_or_default();
        form.split_inclusive('@').map(|piece| piece.replace('@', &word(rng))).collect::<String>()
            + "\n"
    };
    lines.map(line).collect()
}

/// Appends about `bytes` of one session.
pub(crate) fn session(file: &mut File, seed: u64, bytes: usize, is_codex: bool) -> Result<()> {
    let rng = &mut Rng::with_seed(seed);
    let (id, cwd) = (uuid(rng), format!("/home/dev/{}", spell(1000 + seed % 40)));
    let (mut out, mut written, mut millis) =
        (BufWriter::new(file), 0, START_MILLIS + rng.i64(..20_000_000_000));
    let mut records = if is_codex {
        vec![json!({"type": "session_meta", "payload": {"id": id, "cwd": cwd}})]
    } else {
        Vec::new()
    };
    while written < bytes {
        let (call, file, line) = (
            format!("toolu_{:x}", rng.u128(..)),
            seed % 40 * 1000 + rng.u64(..20) * rng.u64(..10),
            rng.u64(..400),
        );
        let (path, n) = (
            format!("{cwd}/src/{}/{}.rs", spell(300 + file % 7), spell(file + 2000)),
            rng.usize(5..60),
        );
        let (shown, edited) =
            (code(file, line..line + n as u64 * 2), code(rng.u64(..1 << 40), 0..n as u64 / 4));
        let step = match (rng.u8(..12), written == 0) {
            (0, _) | (_, true) => Step::Prompt(prose(rng, n)),
            (1..4, _) => Step::Reply(prose(rng, n)),
            (4..7, _) => Step::Tool("Read", json!({"file_path": path}), shown),
            (7..9, _) => Step::Tool(
                "Edit",
                json!({"file_path": path, "old_string": code(file, line..line + 3), "new_string": edited}),
                code(file, 0..400),
            ),
            _ => Step::Tool(
                "Bash",
                json!({"command": format!("grep -n {} {path} | head", word(rng))}),
                format!("{:x} {}\n{edited}", rng.u64(..), prose(rng, n)),
            ),
        };
        records.extend(if is_codex { step.as_codex(&call) } else { step.as_claude(&call) });
        for mut record in records.drain(..) {
            millis += rng.i64(..20_000);
            record["timestamp"] = json!(Timestamp::from_millis(millis));
            if !is_codex {
                (record["uuid"], record["parentUuid"], record["sessionId"]) =
                    (uuid(rng).into(), uuid(rng).into(), json!(id));
                (record["cwd"], record["gitBranch"], record["isSidechain"]) =
                    (json!(cwd), json!("main"), json!(false));
            }
            let line = format!("{record}\n");
            written += line.len();
            out.write_all(line.as_bytes())?;
        }
    }
    Ok(out.flush()?)
}

enum Step {
    Prompt(String),
    Reply(String),
    /// A tool, its input, and its output or, for an edit, the file as it was.
    Tool(&'static str, Value, String),
}

impl Step {
    fn as_claude(&self, call: &str) -> Vec<Value> {
        let message = |role: &str, content: Value| json!({"type": role, "message": {"role": role, "content": content}});
        match self {
            Self::Prompt(text) => vec![message("user", json!(text))],
            Self::Reply(text) => {
                vec![message("assistant", json!([{"type": "text", "text": text}]))]
            }
            Self::Tool(name, input, text) => {
                let shown = if *name == "Edit" { "The file has been updated." } else { text };
                let mut result = message(
                    "user",
                    json!([{"type": "tool_result", "tool_use_id": call, "content": shown}]),
                );
                result["toolUseResult"] = json!({"originalFile": text});
                vec![
                    message(
                        "assistant",
                        json!([{"type": "tool_use", "id": call, "name": name, "input": input}]),
                    ),
                    result,
                ]
            }
        }
    }

    fn as_codex(&self, call: &str) -> Vec<Value> {
        let item = |payload: Value| json!({"type": "response_item", "payload": payload});
        let said = |role: &str, kind: &str, text: &str| {
            item(
                json!({"type": "message", "role": role, "content": [{"type": kind, "text": text}]}),
            )
        };
        match self {
            Self::Prompt(text) => vec![
                said("user", "input_text", text),
                json!({"type": "event_msg", "payload": {"type": "user_message", "message": text}}),
            ],
            Self::Reply(text) => vec![said("assistant", "output_text", text)],
            Self::Tool(_, input, text) => {
                let command = input["command"]
                    .as_str()
                    .map_or_else(|| format!("cat {}", input["file_path"]), str::to_owned);
                let arguments = json!({"cmd": command}).to_string();
                let output = format!("Process exited with code 0\nOutput:\n{text}");
                vec![
                    item(
                        json!({"type": "function_call", "name": "exec_command", "call_id": call, "arguments": arguments}),
                    ),
                    item(
                        json!({"type": "function_call_output", "call_id": call, "output": output}),
                    ),
                ]
            }
        }
    }
}
