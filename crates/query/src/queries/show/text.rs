//! What an event says, for reading.

use sidx_transcript::{Body, Call, CommandLine, Edit, Event, Kind, ToolCall};

/// What an event is, and its text without the harness's boilerplate. `tool` is that of a result.
pub(super) fn text_of(event: &Event<'_>, tool: &str, edits: &[Edit]) -> (Kind, String) {
    match &event.body {
        Body::Mention { path, .. } => (Kind::ToolCall, format!("@{path}")),
        Body::Call(call) => (Kind::ToolCall, call_text(call, edits)),
        _ => {
            let first = event
                .passages(tool)
                .reduce(|first, next| if first.text.is_empty() { next } else { first });
            first.map_or((Kind::Summary, String::new()), |passage| {
                (passage.kind, passage.text.into_owned())
            })
        }
    }
}

fn call_text(call: &ToolCall<'_>, edits: &[Edit]) -> String {
    match call.typed() {
        _ if !edits.is_empty() => {
            edits.iter().map(|edit| &*edit.file_path).collect::<Vec<_>>().join(" ")
        }
        Call::Read { paths } => paths.join(" "),
        Call::Shell { command: CommandLine::Script(script), .. } => script.to_owned(),
        Call::Shell { command: CommandLine::Words(words), .. } => words.join(" "),
        Call::Search { path } if call.input["pattern"].as_str().is_some() => {
            call.input["pattern"].as_str().into_iter().chain(path).collect::<Vec<_>>().join(" in ")
        }
        _ => call.input.flattened(),
    }
}
