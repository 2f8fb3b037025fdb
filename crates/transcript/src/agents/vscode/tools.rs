//! A request's tool calls. Their arguments and results are in its metadata, which a request that is
//! still running or was cut off lacks. The invocations among its items have their place and whether
//! they were allowed, often under other ids.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use crate::{
    agents::{context::Context, editors::path_of},
    effect::{call::Tool, patch},
    event::CallStatus,
    json::Json,
    paths,
};

/// The tools whose id in an invocation is not their name in camel case after `copilot_`.
const RENAMED: &[(&str, &str)] = &[
    ("file_search", "findFiles"),
    ("grep_search", "findTextInFiles"),
    ("edit_notebook_file", "editNotebook"),
    ("insert_edit_into_file", "insertEdit"),
    ("list_dir", "listDirectory"),
    ("multi_replace_string_in_file", "multiReplaceString"),
    ("replace_string_in_file", "replaceString"),
    ("semantic_search", "searchCodebase"),
    ("test_search", "findTestFiles"),
];

/// What a tool's name and its id have in common.
fn tool_key(tool: &str) -> String {
    let renamed = RENAMED.iter().find(|&&(name, _)| name == tool);
    let tool = renamed.map_or(tool.strip_prefix("copilot_").unwrap_or(tool), |&(_, id)| id);
    tool.replace('_', "").to_lowercase()
}

struct Call {
    id: String,
    name: String,
    input: Json<'static>,
    result: Option<String>,
}

pub(super) struct Calls {
    /// `None` once a call is read.
    calls: Vec<Option<Call>>,
    /// The indices of the calls that some invocation has the id of.
    by_id: HashMap<String, usize>,
    /// Those of the others, by tool.
    by_tool: HashMap<String, VecDeque<usize>>,
    /// The names of the files that the calls write.
    changed: HashSet<String>,
    n_edit_groups: usize,
}

impl Calls {
    pub(super) fn new(metadata: &mut Json<'static>, items: &[Json<'_>]) -> Self {
        let results = metadata.take("toolCallResults");
        let results: HashMap<_, _> = results.members().into_iter().collect();
        let invoked: HashSet<_> = items.iter().map(|item| item["toolCallId"].str()).collect();
        let (calls, by_id, by_tool, changed) = Default::default();
        let mut all = Self { calls, by_id, by_tool, changed, n_edit_groups: 0 };
        for mut round in metadata.take("toolCallRounds").into_items() {
            for mut call in round.take("toolCalls").into_items() {
                let result = results.get(call["id"].str()).map(|result| text_of_result(result));
                let id = call["id"].str().split("__vscode").next().unwrap_or_default().to_owned();
                let name = call["name"].str().to_owned();
                if invoked.contains(&*id) && !all.by_id.contains_key(&id) {
                    all.by_id.insert(id.clone(), all.calls.len());
                } else {
                    all.by_tool.entry(tool_key(&name)).or_default().push_back(all.calls.len());
                }
                let call = Call { id, name, input: call.take("arguments").unwrapped(), result };
                all.changed.extend(call.written_names());
                all.calls.push(Some(call));
            }
        }
        all
    }

    pub(super) fn read_invocation(
        &mut self,
        mut invocation: Json<'static>,
        cx: &mut Context<'_, '_>,
    ) {
        let tool = invocation["toolId"].str();
        // Such a tool only does the work of the one before it.
        if tool.ends_with("_internal") {
            return;
        }
        let is_childs =
            !invocation["subAgentInvocationId"].is_null() || invocation["fromSubAgent"].is_true();
        let terminal = &invocation["toolSpecificData"];
        let command = terminal["commandLine"]["original"].as_str();
        let at = self.by_id.remove(invocation["toolCallId"].str()).or_else(|| {
            let waiting = self.by_tool.get_mut(&tool_key(tool)).filter(|_| !is_childs)?;
            let is_same = |&at: &usize| {
                self.calls[at]
                    .as_ref()
                    .is_some_and(|call| call.input["command"].as_str() == command)
            };
            // A call that the editor refused has no invocation, and must not take another's.
            waiting.remove(
                command.and_then(|_| waiting.iter().take(16).position(is_same)).unwrap_or(0),
            )
        });
        let call = at.and_then(|at| self.calls[at].take());
        let mut call = call.unwrap_or_else(|| Call::shown_by(&mut invocation));
        let terminal = &invocation["toolSpecificData"];
        if terminal["kind"].str() == "terminal" {
            let line = &terminal["commandLine"];
            let spellings = [
                &line["userEdited"],
                &call.input["command"],
                &line["original"],
                &terminal["command"],
            ];
            let command =
                spellings.into_iter().find(|it| !it.is_null()).cloned().unwrap_or_default();
            let cwd =
                path_of(&terminal["cwd"]).map(|cwd| Json::Text(cwd.into())).unwrap_or_default();
            call.input = Json::object([
                ("command", command),
                ("cwd", cwd),
                ("explanation", call.input.take("explanation")),
            ]);
        }
        call.emit(&invocation, cx);
    }

    /// Reads the calls that had no invocation.
    pub(super) fn read_rest(self, cx: &mut Context<'_, '_>) {
        self.calls.into_iter().flatten().for_each(|call| call.emit(&Json::Null, cx));
    }

    /// Reads the edits that the editor made to a file, unless a call tells them better: they have
    /// only the new text.
    pub(super) fn read_edits(&mut self, mut group: Json<'static>, cx: &mut Context<'_, '_>) {
        let Some(path) = path_of(&group["uri"]) else { return };
        if self.changed.contains(paths::file_name(&path)) {
            return;
        }
        let batches = group.take("edits").into_items().into_iter().flat_map(Json::into_items);
        let edits =
            batches.map(|mut edit| Json::object([("newText", edit.take("text"))])).collect();
        self.n_edit_groups += 1;
        let id = format!("edits/{}", self.n_edit_groups);
        let input =
            Json::object([("filePath", Json::Text(path.into())), ("edits", Json::Array(edits))]);
        cx.call(id.clone().into(), "textEditGroup".into(), input);
        if !matches!(group["done"], Json::Bool(false)) {
            cx.result(id.into(), CallStatus::Ok, "".into());
        }
    }
}

impl Call {
    fn emit(mut self, invocation: &Json<'_>, cx: &mut Context<'_, '_>) {
        let inputs = match self.input.take("replacements") {
            Json::Array(replacements) => replacements,
            _ => vec![self.input],
        };
        let ids = cx.calls(&self.id, &self.name, inputs);
        if let Some(status) = status_of(invocation, self.result.as_deref()) {
            cx.results(ids, status, self.result.unwrap_or_default().into());
        }
    }

    fn written_names(&self) -> Vec<String> {
        let input = &self.input;
        let paths = match Tool::named(&self.name) {
            Tool::Patch => {
                let effects = patch::effects(input["input"].str(), None).unwrap_or_default();
                effects.into_iter().map(|effect| effect.path).collect()
            }
            Tool::Edit | Tool::Write => {
                let edits = input["replacements"].items().iter().chain([input]);
                edits.map(|edit| edit["filePath"].str().to_owned()).collect()
            }
            _ => Vec::new(),
        };
        paths.iter().map(|path| paths::file_name(path).to_owned()).collect()
    }

    /// As much of a call as its invocation shows.
    fn shown_by(invocation: &mut Json<'static>) -> Self {
        let uris = invocation["invocationMessage"]["uris"].members();
        let file = uris.first().and_then(|(_, uri)| path_of(uri));
        let (data, details) = (&invocation["toolSpecificData"], &invocation["resultDetails"]);
        let input = match file.filter(|_| invocation["toolId"].str() == "copilot_readFile") {
            Some(file) => Json::object([("filePath", Json::Text(file.into()))]),
            None if !data["prompt"].is_null() => Json::object([("prompt", data["prompt"].clone())]),
            None => {
                let message = &invocation["invocationMessage"];
                let inputs = [&data["rawInput"], &details["input"], &message["value"], message];
                inputs.into_iter().find(|it| !it.is_null()).cloned().unwrap_or_default()
            }
        };
        let embedded = details["output"].items().iter().filter(|it| it["isText"].is_true());
        let outputs = [&data["terminalCommandOutput"]["text"], &data["result"]]
            .into_iter()
            .chain(embedded.map(|it| &it["value"]));
        let result = outputs.filter_map(Json::as_str).collect::<Vec<_>>().join("\n");
        let has_ended = !result.is_empty() || !invocation["pastTenseMessage"].is_null();
        let (id, name) =
            (invocation["toolCallId"].str().to_owned(), invocation["toolId"].str().to_owned());
        Self { id, name, input, result: has_ended.then_some(result) }
    }
}

/// How a call ended, if anything tells. A result has no flag for failure, only its words.
fn status_of(invocation: &Json<'_>, result: Option<&str>) -> Option<CallStatus> {
    const DENIED: i64 = 0;
    const SKIPPED: i64 = 5;
    let (confirmation, text) =
        (&invocation["isConfirmed"], result.unwrap_or_default().trim_start());
    let opens = |openings: &[&str]| openings.iter().any(|opening| text.starts_with(opening));
    let exit =
        invocation["toolSpecificData"]["terminalCommandState"]["exitCode"].as_i64().or_else(|| {
            text.lines().last()?.strip_prefix("Command exited with code ")?.trim().parse().ok()
        });
    let has_failed = exit.is_some_and(|code| code != 0)
        || invocation["resultDetails"]["isError"].is_true()
        || !invocation["resultError"].is_null()
        || opens(&[
            "ERROR while calling tool",
            "ERROR: Your input",
            "Applying patch failed",
            "String replacement failed",
        ]);
    if matches!(confirmation, Json::Bool(false))
        || matches!(confirmation["type"].as_i64(), Some(DENIED | SKIPPED))
        || opens(&["The user chose to skip the tool call", "Tool execution denied"])
    {
        Some(CallStatus::Refused)
    } else if opens(&["The user cancelled the tool call"]) {
        Some(CallStatus::Running)
    } else if has_failed {
        Some(CallStatus::Failed)
    } else {
        (result.is_some() || exit.is_some()).then_some(CallStatus::Ok)
    }
}

/// A result is a list of texts, and of trees whose leaves are texts.
fn text_of_result(result: &Json<'_>) -> String {
    fn add(node: &Json<'_>, text: &mut String) {
        if node["lineBreakBefore"].is_true() && !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(node["text"].str());
        node["children"].items().iter().for_each(|child| add(child, text));
    }
    let mut text = String::new();
    for part in result["content"].items() {
        text.push_str(part["value"].str());
        add(&part["value"]["node"], &mut text);
    }
    text
}
