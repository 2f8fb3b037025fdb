//! A call's output. It has no error flag: its first lines say how the call ended.

use std::borrow::Cow;

use super::patches;
use crate::{agents::blocks::text_of, event::CallStatus, json::Json};

pub(super) struct Output<'a> {
    pub(super) status: CallStatus,
    /// What became of the command, if the call ran or polled one.
    pub(super) process: Option<Fate>,
    /// The output without those first lines.
    pub(super) text: Cow<'a, str>,
}

#[derive(Clone, Copy)]
pub(super) enum Fate {
    RunsAs(i64),
    Exited,
}

impl<'a> Output<'a> {
    pub(super) fn read(output: Json<'a>) -> Self {
        let plain = |status, text| Self { status, process: None, text };
        let by_code = |code| if code == 0 { CallStatus::Ok } else { CallStatus::Failed };
        let text =
            if output.is_object() { output.flattened().into() } else { text_of(output, "\n") };
        if let Some(mut wrapper) = text.starts_with('{').then(|| Json::parse(&text)).flatten()
            && let Some(code) = wrapper["metadata"]["exit_code"].as_i64()
        {
            return plain(by_code(code), wrapper.take_text("output").into_owned().into());
        }
        let first_line = text.lines().next().unwrap_or_default();
        let mut refusals =
            patches::REFUSALS.into_iter().chain(["exec command rejected", "unsupported "]);
        if refusals.any(|refusal| first_line.starts_with(refusal))
            || first_line.ends_with("rejected by user")
        {
            return plain(CallStatus::Refused, text);
        }
        let failures = [
            "aborted",
            "Script failed",
            "exec_command failed",
            "failed ",
            "Failed ",
            "execution error",
            "unable to ",
        ];
        let failed = failures.iter().any(|failure| first_line.starts_with(failure));
        let mut status = if failed { CallStatus::Failed } else { CallStatus::Ok };
        let preambles = ["Chunk ID:", "Wall time", "Exit code:", "Process ", "Command:", "Script "];
        if !preambles.iter().any(|preamble| first_line.starts_with(preamble)) {
            return plain(status, text);
        }
        let mut process = None;
        let split = text.split_once("\nOutput:");
        for line in split.map_or(&*text, |(preamble, _)| preamble).lines() {
            let code =
                line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "));
            if let Some(code) = code.and_then(|code| code.trim().parse().ok()) {
                (status, process) = (by_code(code), Some(Fate::Exited));
            } else if line.starts_with("Process running") || line.starts_with("Script running") {
                status = CallStatus::Running;
                let number = line.strip_prefix("Process running with session ID ");
                process = number.and_then(|number| number.trim().parse().ok()).map(Fate::RunsAs);
            } else if line.starts_with("aborted") {
                status = CallStatus::Failed;
            }
        }
        let body = split.map(|(_, body)| body.trim_start_matches('\n').to_owned().into());
        Self { status, process, text: body.unwrap_or(text) }
    }
}
