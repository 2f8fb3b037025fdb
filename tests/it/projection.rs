//! What an index holds of a transcript does not change unless the projector's version does.

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::json;
use sidx_projector::{
    Absence, Class, Depth, Op, ProjectOptions, Root, Scope, Screening, Screens, Survey, VERSION,
    project,
};
use sidx_store::{Catalog, CatalogReader, Segment, Span, Stamp, TextCache};
use sidx_transcript::{Action, Agent, Evidence, KeyRef, Kind, Outcome};
use xxhash_rust::xxh3::xxh3_64;

use crate::fixture::{Claude, Home, SAMPLES, files_in, lines};

/// A version of the projector, and the hash of what it makes of the samples.
const RECORDED: (u16, &str) = (11, "d4b950bcd33dc935");

/// All that is under one root.
struct Everything(Root);

impl Scope for Everything {
    fn roots(&self) -> &[Root] {
        std::slice::from_ref(&self.0)
    }

    fn screens(&self) -> Screens {
        Screens::Nothing
    }

    fn excludes_file(&self, _: &Path) -> bool {
        false
    }

    fn excludes_placed(&self, _: &sidx_transcript::Placement<'_>) -> bool {
        false
    }

    fn excludes_folder(&self, _: &str) -> bool {
        false
    }

    fn past_visits(&self) -> Vec<(KeyRef<'_>, &str)> {
        Vec::new()
    }

    fn is_forgotten(&self, _: KeyRef<'_>, _: &Path) -> bool {
        false
    }

    fn agent_of(&self, format: Agent, _: &Path) -> Agent {
        format
    }

    fn excludes_hinted(&self, _: sidx_transcript::FolderHint<'_>) -> bool {
        false
    }

    fn twins_of(&self, _: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
}

fn catalog_of(path: PathBuf) -> Catalog {
    let scope = &Everything(Root { path, absence: Absence::Problem });
    let options = ProjectOptions { scope, maps: false, compresses: false, is_cancelled: &|| false };
    let (empty, mut segments) = (Catalog::default(), Vec::new());
    let survey = Survey::new(&empty, scope, &Screening::default(), &[], Depth::Everything);
    let mut sink = |batch: Vec<Segment>| {
        segments.extend(batch);
        Ok(())
    };
    project(&survey, CatalogReader::new(&empty, None), options, &mut sink, &mut |_| {}).unwrap();
    segments.into_iter().map(Arc::new).collect()
}

/// All that a span holds, but for where its file is and when that was written.
fn describe(span: Span<'_>) -> Option<String> {
    let mut summary = span.record.to_record().summary?;
    summary.sides.iter_mut().for_each(|side| side.stamp = Stamp::default());
    let mut out =
        format!("{summary:?}\n{:?}\n{:?}\n", span.checkpoint().unwrap(), span.spends().unwrap());
    let (traits, mut texts) = (span.segment.traits().unwrap(), TextCache::default());
    for entry in span.entries() {
        let row = span.segment.row(entry).unwrap();
        let block = texts.block(span.segment, row.place).unwrap();
        let text = block.get(row.place.slot()).unwrap();
        let fields = (traits(entry), row.event, row.time, row.tool, row.wording, text);
        writeln!(out, "{fields:?}").unwrap();
    }
    span.accesses(|access| {
        let paths = (access.path(), access.resolved(), access.renamed_from());
        let effect = (access.tool(), access.op(), access.writes(), access.provisional());
        let call = (access.ordinal(), access.turn(), access.event(), access.time());
        writeln!(out, "{:?}", (paths, effect, call, access.offset(), access.nth())).unwrap();
    })
    .unwrap();
    Some(out)
}

/// A session of OpenCode, as the lines that its rows become.
fn opencode() -> String {
    let message = |id, role| json!({"opencode": "message", "id": id, "type": null, "data": {"role": role, "time": {"created": 2}}});
    let part = |id, data| json!({"opencode": "part", "id": id, "data": data});
    let input = json!({"filePath": "/app/by-opencode.rs", "oldString": "a", "newString": "b"});
    let state = json!({"status": "completed", "input": input, "output": "Done", "time": {"start": 3, "end": 4}});
    lines(&[
        json!({"opencode": "session", "id": "ses_1", "directory": "/app", "title": "Rename", "created": 1}),
        message("msg_1", "user"),
        part("prt_1", json!({"type": "text", "text": "Rename a to b"})),
        message("msg_2", "assistant"),
        part("prt_2", json!({"type": "tool", "tool": "edit", "callID": "call_1", "state": state})),
    ])
}

/// A session with a command in each language that is parsed.
fn commands() -> Claude {
    Claude::new("commands")
        .bash(
            "cd src && for f in a b; do sed -i s/x/y/ $f.rs; done; make && rm c.rs; npm add d",
            "",
        )
        .bash("python3 -c \"open('e.txt', 'w')\" && node -e \"require('fs').rmSync('f.txt')\"", "")
        .tool(
            "PowerShell",
            json!({"command": "Get-Content g.txt | Set-Content h.txt; cmd /c del i.txt"}),
        )
        .bash(
            "git commit -m 'Tidy up' && git push",
            "[main 1a2b3c4] Tidy up\nTo example.com:team/app.git",
        )
        .bash("gh pr create --fill", "https://example.com/team/app/pull/7")
}

#[test]
fn the_samples_project_as_recorded_for_this_version() {
    // In a copy, anything that depends on paths or times shows at once.
    let home = Home::new();
    for file in files_in(SAMPLES.as_ref()) {
        let name = file.strip_prefix(SAMPLES).unwrap().display();
        home.write(&format!("samples/{name}"), fs::read(&file).unwrap());
    }
    home.write("samples/opencode.jsonl", opencode());
    home.write("samples/commands.jsonl", commands().text());
    let catalog = catalog_of(home.path("samples"));
    let reader = CatalogReader::new(&catalog, None);
    let spans = catalog.nodes().flat_map(|node| reader.spans(node));
    let mut descriptions: Vec<_> = spans.filter_map(describe).collect();
    descriptions.sort_unstable();
    assert!(
        ["/app/by-opencode.rs", "1a2b3c4"].iter().all(|fact| descriptions.concat().contains(fact))
    );
    let hash = format!("{:016x}", xxh3_64(descriptions.concat().as_bytes()));
    let found = (VERSION, &*hash);
    assert!(
        found == RECORDED || VERSION != RECORDED.0,
        "The samples project differently, so existing indexes would be out of date unnoticed. \
         Raise `VERSION` in crates/projector/src/codes.rs, and run this again. If only the samples \
         have changed, set `RECORDED` in {} to {found:?}.",
        file!()
    );
    assert!(found == RECORDED, "Set `RECORDED` in {} to {found:?}.", file!());
}

/// The index keeps a variant as its place in its enum. A new one goes last.
#[test]
fn stored_codes_keep_their_meanings() {
    use Action::{Create, Delete, Edit, Read, Rename, Search};
    use Kind::{Prompt, Reply, Summary, Thinking, Title, ToolCall, ToolResult};

    let agents: Vec<_> = Agent::ALL.iter().map(|agent| agent.name()).collect();
    assert_eq!(
        agents.join(" "),
        "claude codex pi step gemini qwen cursor copilot droid opencode kilo vscode antigravity cline roo kimi"
    );
    assert_eq!(Kind::ALL, [Title, Prompt, Reply, Thinking, Summary, ToolCall, ToolResult]);
    for &kind in Kind::ALL {
        assert_eq!(Class(kind as u8).kind(), kind);
    }
    for (code, action) in (0..).zip([Read, Search, Create, Edit, Delete, Rename]) {
        assert_eq!((action as u8, Op(code).action()), (code, action));
    }
    for (code, outcome) in (0..).zip([Outcome::Ok, Outcome::Failed, Outcome::Unknown]) {
        assert_eq!((outcome as u8, Op(code << 3).outcome()), (code, outcome));
    }
    for (code, evidence) in (0..).zip([Evidence::Tool, Evidence::Shell]) {
        assert_eq!((evidence as u8, Op(code << 5).evidence()), (code, evidence));
    }
}
