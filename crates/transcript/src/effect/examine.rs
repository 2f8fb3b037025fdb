//! Derives the effects on files of a tool call or its result.

use super::{
    Action, Change, Effect, Evidence, Examined,
    call::{Call, CommandLine, PI_SCRIPT_TOOL, SCRIPT_TOOL},
    hunk::Hunk,
    patch::{self, structured_hunks},
    shell,
};
use crate::{
    dialect::{Clues, Dialect},
    event::{Body, Event, ToolCall, ToolResult},
    git::GitUse,
    json::Json,
    paths,
};

impl Event<'_> {
    /// What the event does to files. For a result, these are the changes that it reports.
    pub fn effects(&self) -> Vec<Effect> {
        match &self.body {
            Body::Call(call) => call.examine("").effects,
            Body::Result(result) => result
                .overwrite()
                .map_or_else(|| result.reported_effects(None), |effect| vec![effect]),
            Body::Mention { path, cwd } => {
                vec![Effect::new(path, cwd.as_deref(), Action::Read, Evidence::Tool)]
            }
            _ => Vec::new(),
        }
    }
}

impl ToolCall<'_> {
    /// Works out the call's effects from its input. `watched` names a program or an MCP server for
    /// [`Examined::runs_only_watched`], or is empty.
    pub fn examine(&self, watched: &str) -> Examined {
        if let Some(examined) = self.examine_script(watched) {
            return examined;
        }
        let cwd = self.cwd.as_deref();
        let stated = |path, action| Effect::new(path, cwd, action, Evidence::Tool);
        let mut effects = match self.typed() {
            Call::Read { paths } => {
                paths.into_iter().map(|path| stated(path, Action::Read)).collect()
            }
            Call::Search { path: Some(path) } => vec![stated(path, Action::Search)],
            Call::Write { path, .. } => {
                vec![
                    stated(path, Action::Create)
                        .with(self.content().map(Change::whole).unwrap_or_default()),
                ]
            }
            Call::Edit { path, hunks, replace_all } => {
                vec![stated(path, Action::Edit).with(Change { replace_all, ..Change::of(hunks) })]
            }
            Call::Delete { path } => vec![stated(path, Action::Delete)],
            Call::Patch { text, path } => patch::effects(text, cwd).unwrap_or_else(|| {
                let change = Change::of(patch::unified_hunks(text));
                path.map(|path| stated(path, Action::Edit).with(change)).into_iter().collect()
            }),
            Call::Changes { changes } => patch::reported_effects(changes, cwd),
            Call::Shell { command, workdir } => {
                let workdir = workdir.map(|workdir| paths::resolve(workdir, cwd));
                let mut examined =
                    self.examine_command(&command, workdir.as_deref().or(cwd), watched);
                examined.effects.retain(|_| !self.is_counted_elsewhere);
                return examined;
            }
            _ => Vec::new(),
        };
        let then = self.input["then_run"]
            .filled()
            .map(|script| self.examine_command(&CommandLine::Script(script), cwd, watched))
            .unwrap_or_default();
        effects.extend(then.effects);
        let mut name_parts = self.name.split(['_', '-', '.']);
        Examined {
            effects,
            runs_only_watched: name_parts.any(|part| part == watched)
                || self.script().is_some_and(|script| calls_only(watched, script)),
            is_past_bounds: then.is_past_bounds,
            git: then.git.or_else(|| {
                // The tools of GitHub's and GitLab's MCP servers.
                let opens = ["create_pull_request", "create_merge_request"]
                    .iter()
                    .any(|tool| self.name.ends_with(tool));
                opens.then(|| GitUse { opens_pull_request: true, ..GitUse::default() })
            }),
        }
    }

    /// The JavaScript that calls other tools, if the input is that.
    fn script(&self) -> Option<&str> {
        match &*self.name {
            SCRIPT_TOOL => self.input.as_str(),
            PI_SCRIPT_TOOL => self.input["code"].as_str(),
            _ => None,
        }
    }

    /// Examines the commands in a script, if this is one that runs any.
    fn examine_script(&self, watched: &str) -> Option<Examined> {
        let script = self.script()?;
        // pi lists a script's calls in its result.
        let is_itemised = self.is_counted_elsewhere || self.name == PI_SCRIPT_TOOL;
        if is_itemised && (watched.is_empty() || !script.contains(watched)) {
            return None;
        }
        let mut examined = shell::examine_tool_script(script, self.cwd.as_deref(), watched)?;
        // Codex records every patch that it applies.
        examined.effects.retain(|effect| !is_itemised && effect.evidence == Evidence::Shell);
        examined.git.take_if(|_| is_itemised);
        Some(examined)
    }

    fn examine_command(
        &self,
        command: &CommandLine<'_>,
        cwd: Option<&str>,
        watched: &str,
    ) -> Examined {
        match command {
            CommandLine::Words(words) => shell::examine_words(words, cwd, watched),
            CommandLine::Script(script) => {
                shell::examine_script(script, self.dialect(script, cwd), cwd, watched)
            }
        }
    }

    /// The language of a script that the call runs in `cwd`.
    pub(super) fn dialect(&self, script: &str, cwd: Option<&str>) -> Dialect {
        let shell = self.input["shell"].filled();
        Clues { tool: &self.name, shell, cwd, on_windows: self.windows_shell }.dialect(script)
    }
}

/// Whether a script calls tools of this MCP server, and no others.
fn calls_only(server: &str, script: &str) -> bool {
    let (mut tools, prefix) =
        (script.split("tools.").skip(1).peekable(), format!("mcp__{server}__"));
    tools.peek().is_some() && tools.all(|tool| tool.starts_with(&prefix))
}

impl ToolResult<'_> {
    /// What writing a whole file changed in it, if the result says what was there before.
    pub(crate) fn overwrite(&self) -> Option<Effect> {
        let details = self.details.parsed();
        let path = details["filePath"].filled().filter(|_| details["type"].str() == "update")?;
        let hunks = match details["originalFile"].as_str().zip(details["content"].as_str()) {
            Some((old, new)) => vec![Hunk::new(old, new)],
            None => structured_hunks(&details["structuredPatch"]),
        };
        (!hunks.is_empty())
            .then(|| Effect::new(path, None, Action::Edit, Evidence::Tool).with(Change::of(hunks)))
    }

    /// The changes that the harness saw a call make.
    pub(crate) fn reported_effects(&self, cwd: Option<&str>) -> Vec<Effect> {
        let stated = |path: &Json<'_>, action| {
            Some(Effect::new(path.filled()?, cwd, action, Evidence::Tool))
        };
        let mut effects = patch::reported_effects(&self.details["changes"], cwd);
        effects.extend(self.details["fileEdits"].items().iter().filter_map(|edit| {
            let action = match edit["kind"].str() {
                "create" => Action::Create,
                "delete" => Action::Delete,
                _ => Action::Edit,
            };
            stated(&edit["path"], action)
        }));
        let diff = self.details.probe("bashEditDiff");
        let diffed = diff["files"].items();
        effects.extend(diffed.iter().filter_map(|file| {
            Some(
                stated(&file["filePath"], Action::Edit)?
                    .with(Change::of(structured_hunks(&file["hunks"]))),
            )
        }));
        let undiffed = diff["changedFiles"]
            .items()
            .iter()
            .filter(|&path| diffed.iter().all(|file| file["filePath"] != *path));
        effects.extend(undiffed.filter_map(|path| stated(path, Action::Edit)));
        effects
    }
}
