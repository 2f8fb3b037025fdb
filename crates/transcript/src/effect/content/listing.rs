//! Tells a read of a whole file from one of a part, and takes the agent's framing off it.
//!
//! A part that passed for the whole would be a wrong file, so any doubt counts against a read.

use super::step::Step;
use crate::{
    agent::Agent,
    effect::call::{Call, CommandLine},
    event::{CallStatus, ToolCall, ToolResult},
    json::Json,
};

/// The parts of an option's name that make it choose some of a file's lines.
const RANGE_WORDS: &[&str] = &["offset", "limit", "line", "range", "start", "end", "page", "mode"];

/// What agents say around a text that is not all of the file, in lower case.
const PARTIAL: &[&str] = &[
    "truncated",
    "omitted",
    "showing lines",
    "more lines",
    "lines total):",
    "does not show",
    "total output lines",
    "persisted-output",
    "unchanged since",
    "image file",
    "binary",
    "file is empty",
];

/// What they say around one that reaches the file's end.
const WHOLE: &[&str] = &["end of file", "entire, complete file", "lines total.)"];

/// What they put in the middle of a text that they cut, or that they add to.
const INTERRUPTIONS: &[&str] = &[
    "truncated]",
    "truncated…",
    "truncated)",
    "truncated to ",
    "[... omitted ",
    "--- Newly Discovered Project Context ---",
];

/// What marks a line that a shell's start-up printed before the command's own output.
const NOISE: &[&str] = &[
    "[warn]",
    "warn ",
    "warn:",
    "warning:",
    "error:",
    "bash:",
    "zsh:",
    "/sh: ",
    "/.zsh",
    "/.bash",
    "profile:",
    "not found",
    "no such file",
    "not permitted",
    "permission denied",
    "now using node",
];

/// Without a word of it, reading tools stop at this many lines, and at this many bytes of a line.
const USUAL_LIMIT: usize = 2000;

pub(crate) fn read(
    agent: Agent,
    call: &ToolCall<'_>,
    result: &ToolResult<'_>,
    path: &str,
) -> Option<Step> {
    if result.status != CallStatus::Ok {
        return None;
    }
    match call.typed() {
        Call::Read { .. } if result.details["file"].is_object() => stated(&result.details["file"]),
        _ if INTERRUPTIONS.iter().any(|mark| result.text.contains(mark)) => None,
        Call::Read { paths } if paths.len() == 1 => {
            shown(agent, &result.text, asks_for_part(&call.input))
        }
        Call::Shell { command, .. } => {
            let script = match command {
                CommandLine::Script(script) => script.to_owned(),
                CommandLine::Words(words) => match *words {
                    [_, "-c" | "-lc", script] => script.to_owned(),
                    _ => words.join(" "),
                },
            };
            // Beside a side file, `stdout` is cut without a mark.
            let is_whole = result.details["persistedOutputPath"].is_null();
            let stdout = result.details["stdout"].as_str().filter(|_| is_whole);
            let output = stdout.unwrap_or(&result.text);
            printed(agent, &script, output, path)
        }
        _ => None,
    }
}

/// A read as Claude Code records it, with its place in the file.
fn stated(file: &Json<'_>) -> Option<Step> {
    let (text, first) = (file["content"].as_str()?.to_owned(), file["startLine"].as_i64()?);
    let members = file.members();
    if members.iter().any(|(key, value)| key.starts_with("truncated") && value.is_true()) {
        return None;
    }
    if first <= 1 && file["numLines"].as_i64()? == file["totalLines"].as_i64()? {
        return Some(Step::Holds(text));
    }
    Some(Step::Includes { line: usize::try_from(first - 1).ok()?, text })
}

fn asks_for_part(input: &Json<'_>) -> bool {
    let is_range = |key: &str| RANGE_WORDS.iter().any(|word| key.to_lowercase().contains(word));
    match input {
        Json::Array(items) => items.iter().any(asks_for_part),
        _ => (input.members().into_iter())
            .any(|(key, value)| (is_range(key) && !value.is_null()) || asks_for_part(value)),
    }
}

fn says(frame: &str, phrases: &[&str]) -> bool {
    let frame = frame.to_lowercase();
    phrases.iter().any(|phrase| frame.contains(phrase))
}

/// Whether a text is blank, or begins or ends with a remark that it is not the whole.
fn is_doubtful(text: &str) -> bool {
    let lines = || text.lines().filter(|line| !line.trim().is_empty());
    let mut edges = lines().take(2).chain(lines().rev().take(2));
    text.trim().is_empty()
        || text.contains("<system-reminder>")
        || edges.any(|line| says(line, PARTIAL))
}

/// What a reading tool showed the model.
fn shown(agent: Agent, text: &str, is_ranged: bool) -> Option<Step> {
    let plain = || (!is_ranged && !is_doubtful(text)).then_some(text);
    let exact = || plain().map(|text| Step::Holds(text.to_owned()));
    match agent {
        Agent::Droid | Agent::Gemini | Agent::Pi | Agent::Qwen | Agent::Step => exact(),
        Agent::Copilot if !text.starts_with("1. ") => exact(),
        Agent::VsCode => {
            let (_, fenced) = text.strip_prefix("```")?.split_once('\n')?;
            let body = fenced.trim_end_matches('`').strip_suffix('\n')?;
            (!is_ranged && !is_doubtful(body)).then(|| Step::Lists(body.to_owned()))
        }
        Agent::Cursor => {
            numbered(text, is_ranged).or_else(|| plain().map(|text| Step::Lists(text.to_owned())))
        }
        _ => numbered(text, is_ranged),
    }
}

/// A listing whose lines are numbered from 1, between any remarks.
fn numbered(text: &str, is_ranged: bool) -> Option<Step> {
    let (mut lines, mut frame, mut has_ended) = (Vec::new(), String::new(), false);
    for line in text.split('\n') {
        match without_number(line) {
            Some((number, rest)) if number == lines.len() + 1 && !has_ended => lines.push(rest),
            Some(_) => return None,
            None => {
                has_ended = !lines.is_empty();
                frame.extend([line, "\n"]);
            }
        }
    }
    let is_within_limits =
        lines.len() != USUAL_LIMIT && lines.iter().all(|line| line.len() < USUAL_LIMIT);
    let is_whole = says(&frame, WHOLE) || !(is_ranged || says(&frame, PARTIAL));
    // Only an empty last line shows that the one before it was ended.
    let step = if lines.last()?.is_empty() { Step::Holds } else { Step::Lists };
    (is_whole && is_within_limits).then(|| step(lines.join("\n")))
}

fn without_number(line: &str) -> Option<(usize, &str)> {
    let line = line.trim_start_matches(' ');
    let (digits, rest) = line.split_at(line.find(|c: char| !c.is_ascii_digit())?);
    let text = ["→", "\t", " | ", "| ", ": ", ". "].iter().find_map(|separator| {
        rest.strip_prefix(separator).or((rest == separator.trim_end()).then_some(""))
    });
    Some((digits.parse().ok()?, text?))
}

/// What `cat FILE` or `sed -n A,Bp FILE` printed, if that is all that a command does.
fn printed(agent: Agent, script: &str, output: &str, path: &str) -> Option<Step> {
    let (program, operand) = script.trim().split_once(path)?;
    if !operand.trim_matches(['\'', '"']).is_empty() || is_doubtful(output) {
        return None;
    }
    let noise = output
        .split_inclusive('\n')
        .take_while(|line| line.starts_with("sh: ") || says(line, NOISE));
    let (noise, output) = output.split_at(noise.map(str::len).sum());
    let words: Vec<_> = program.split([' ', '\'', '"']).filter(|word| !word.is_empty()).collect();
    match *words {
        ["cat"] => {}
        ["sed", "-n", range] => {
            let (first, last) = range.strip_suffix('p')?.split_once(',')?;
            let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
            // Blank lines at either end of the output may have been trimmed away.
            if first != 1 || noise.lines().count() + output.lines().count() + 2 >= last {
                let line = first.checked_sub(1).filter(|_| noise.is_empty())?;
                return Some(Step::Includes { line, text: output.into() });
            }
        }
        _ => return None,
    }
    let is_untrimmed = agent == Agent::Codex && output.ends_with('\n') && !output.contains('\r');
    // What was taken for noise may have been the file's own first lines.
    let step = if is_untrimmed && noise.is_empty() { Step::Holds } else { Step::Lists };
    (!output.is_empty()).then(|| step(output.into()))
}
