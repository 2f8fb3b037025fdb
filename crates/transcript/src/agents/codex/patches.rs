//! Gives a call to each patch in an `exec` script that did not apply. Codex records the others, but
//! one that fails its check leaves only an error in the script's output.

use serde::{Deserialize, Serialize};

use crate::{
    agents::context::Context,
    effect::{call::SCRIPT_TOOL, patch, shell},
    event::{Body, CallStatus},
    json::Json,
    paths,
};

/// How the errors begin with which Codex turns a patch down before it starts on it.
pub(super) const REFUSALS: [&str; 2] = ["apply_patch verification failed", "patch rejected"];

/// The script with patches that awaits its output. It is parsed only if that has an error.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Patches(Option<Script>);

#[derive(Debug, Serialize, Deserialize)]
struct Script {
    id: String,
    source: String,
    cwd: Option<String>,
    /// The files of each patch that has been recorded since the script began.
    recorded: Vec<Vec<String>>,
}

impl Patches {
    /// Follows the events of one record, and adds to them.
    pub(super) fn follow(&mut self, cx: &mut Context<'_, '_>) {
        let mut refused = None;
        for event in cx.record_events() {
            match (&event.body, &mut self.0) {
                (Body::Call(call), _) if call.name == SCRIPT_TOOL => {
                    let source = call.input.str();
                    self.0 = shell::applies_patches(source).then(|| Script {
                        id: call.id.to_string(),
                        source: source.to_owned(),
                        cwd: call.cwd.clone(),
                        recorded: Vec::new(),
                    });
                }
                (Body::Call(call), Some(script)) if call.name == "apply_patch" => {
                    let files = call.input["changes"].members().into_iter();
                    let resolved = files.map(|(path, _)| paths::resolve(path, call.cwd.as_deref()));
                    script.recorded.push(resolved.collect());
                }
                (Body::Result(result), Some(script)) if result.call_id == script.id => {
                    let has_error = REFUSALS.iter().any(|error| result.text.contains(error));
                    refused = self.0.take().filter(|_| has_error);
                }
                _ => {}
            }
        }
        if let Some(script) = refused {
            script.emit_unrecorded(cx);
        }
    }
}

impl Script {
    fn emit_unrecorded(mut self, cx: &mut Context<'_, '_>) {
        for (nth, text) in shell::patches_in_tool_script(&self.source).into_iter().enumerate() {
            let effects = patch::effects(&text, self.cwd.as_deref()).unwrap_or_default();
            let Some(first) = effects.first() else { continue };
            let has_first = |files: &Vec<String>| {
                files.iter().any(|file| paths::is_same(file, &first.resolved))
            };
            if let Some(at) = self.recorded.iter().position(has_first) {
                self.recorded.remove(at);
            } else {
                let id = format!("{}/{nth}", self.id);
                cx.call(id.clone().into(), "apply_patch".into(), Json::Text(text.into()));
                cx.result(id.into(), CallStatus::Refused, "".into());
            }
        }
    }
}
