//! Cursor's two databases, and the transcripts that repeat them.

use std::fs;

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::{
    editors::USER,
    fixture::{Home, MARCH, lines},
};

fn open(home: &Home, relative: &str, schema: &str) -> Connection {
    let path = home.path(relative);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let database = Connection::open(path).unwrap();
    database
        .execute_batch(&format!("PRAGMA journal_mode = WAL; PRAGMA synchronous = 0; {schema}"))
        .unwrap();
    database
}

fn user_folder() -> String {
    USER.replace("Code", "Cursor")
}

struct Editor(Connection);

impl Editor {
    fn start(home: &Home, place: &str) -> Self {
        let schema = "CREATE TABLE ItemTable (key TEXT UNIQUE, value BLOB); CREATE TABLE cursorDiskKV (key TEXT UNIQUE, value BLOB)";
        Self(open(home, &format!("{}/{place}/state.vscdb", user_folder()), schema))
    }

    fn put(&self, key: &str, value: impl ToString) {
        let sql =
            "INSERT INTO cursorDiskKV VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = ?2";
        self.0.execute(sql, params![key, value.to_string()]).unwrap();
    }

    fn chat(&self, id: &str, mut chat: Value, bubbles: &[Value]) {
        chat["createdAt"] = MARCH.into();
        chat["blobEncryptionKey"] = "a private wombat".into();
        chat["fullConversationHeadersOnly"] =
            (0..bubbles.len()).map(|nth| json!({"bubbleId": nth.to_string()})).collect();
        for (nth, bubble) in bubbles.iter().enumerate().rev() {
            self.put(&format!("bubbleId:{id}:{nth}"), bubble);
        }
        self.put(&format!("composerData:{id}"), chat);
    }
}

fn prompt(text: &str) -> Value {
    json!({"type": 1, "text": text, "bubbleId": text})
}

fn tool(name: &str, params: Value, result: Value, status: &str) -> Value {
    let tool = json!({"name": name, "toolCallId": params.to_string(), "params": params.to_string(), "result": result.to_string(), "status": status});
    json!({"type": 2, "toolFormerData": tool})
}

fn transcript(home: &Home, id: &str, prompts: &[&str]) {
    let line = |text| json!({"role": "user", "message": {"content": [{"type": "text", "text": format!("<user_query>{text}</user_query>")}]}});
    let path = format!(".cursor/projects/app/agent-transcripts/{id}/{id}.jsonl");
    home.write(&path, lines(&prompts.iter().map(line).collect::<Vec<_>>()));
}

#[test]
fn the_editors_chat_gives_its_transcript_a_folder_times_and_results() {
    let home = Home::new();
    let editor = Editor::start(&home, "globalStorage");
    editor.put("composer.content.1", "one\nkeep()\n");
    editor.put("composer.content.2", "one\nkeep(ttl)\n");
    let file = |name| json!({"relativeWorkspacePath": name});
    let bubbles = [
        prompt("The cache never expires"),
        tool(
            "edit_file_v2",
            file("cache.rs"),
            json!({"beforeContentId": "composer.content.1", "afterContentId": "composer.content.2"}),
            "completed",
        ),
        tool(
            "edit_file",
            file("old.rs"),
            json!({"diff": {"chunks": [{"diffString": "  one\n- a()\n+ b()"}]}}),
            "completed",
        ),
        tool("delete_file", file("kept.rs"), json!({"rejected": true}), "completed"),
        tool(
            "run_terminal_cmd",
            json!({"command": "rm maybe.rs"}),
            json!({"output": "an okapi", "exitCode": 1}),
            "completed",
        ),
    ];
    editor.chat(
        "c1",
        json!({"name": "Expiry", "workspaceIdentifier": {"uri": {"path": "/app"}}}),
        &bubbles,
    );
    editor.chat(
        "kid",
        json!({"subagentInfo": {"parentComposerId": "c1"}}),
        &[prompt("Find a quagga")],
    );
    editor.chat("draft", json!({}), &[]);
    transcript(&home, "c1", &["The cache never expires"]);

    assert_eq!(
        home.rows(&["list"], "session_id agent cwd title turns"),
        ["c1 cursor /app Expiry 1"]
    );
    assert_eq!(
        home.rows(&["files", "c1", "--failed"], "resolved_path outcome"),
        ["/app/cache.rs ok", "/app/old.rs ok", "/app/kept.rs failed", "/app/maybe.rs unknown"]
    );
    assert!(home.run(&["log", "cache.rs", "-p"]).stdout.contains("+keep(ttl)"));
    assert!(home.run(&["log", "old.rs", "-p"]).stdout.contains("+b()"));
    assert_eq!(home.rows(&["search", "quagga"], "session_id via"), ["c1 kid"]);
    assert_eq!(home.ids(&["search", "expires", "--hits", "--in", "prompt"]), ["c1"]);
    assert!(home.run(&["resume", "c1", "--print"]).stderr.contains("editor"));

    home.json(&["archive"]);
    assert_eq!(["okapi", "wombat"].map(|word| home.stores(word)), [true, false]);
    editor.put("bubbleId:c1:4", json!({"type": 2, "text": "a lemur, in place"}));
    assert_eq!(home.ids(&["search", "lemur"]), ["c1"]);
    home.write("state/config.toml", "excludes = ['**/agent-transcripts/**']");
    assert_eq!(home.ids(&["list"]), [""; 0]);
}

#[test]
fn an_older_chat_has_the_folder_of_the_workspace_that_lists_it() {
    let home = Home::new();
    let editor = Editor::start(&home, "globalStorage");
    editor.put("composerData:c1", json!({"conversation": [prompt("a zebra")]}));
    let list = json!({"allComposers": [{"composerId": "c1"}]}).to_string();
    let workspace = Editor::start(&home, "workspaceStorage/9f2c");
    workspace
        .0
        .execute("INSERT INTO ItemTable VALUES ('composer.composerData', ?1)", [list])
        .unwrap();
    home.write(
        &format!("{}/workspaceStorage/9f2c/workspace.json", user_folder()),
        r#"{"folder":"file:///c%3A/app"}"#,
    );
    assert_eq!(home.rows(&["search", "zebra"], "session_id cwd"), ["c1 c:/app"]);
    assert_eq!(home.json(&["list"])["coverage"]["complete"], true);
}

#[test]
fn the_agents_store_has_what_a_compaction_took_out() {
    let home = Home::new();
    let store = open(
        &home,
        ".cursor/chats/0a1b/c1/store.db",
        "CREATE TABLE blobs (id, data); CREATE TABLE meta (key, value)",
    );
    let put = |id: u8, data: &[u8]| {
        store
            .execute("INSERT INTO blobs VALUES (?1, ?2)", params![format!("{id:02x}"), data])
            .unwrap();
    };
    let input = json!({"path": "a.rs", "old_string": "a", "new_string": "b"});
    let messages = [
        json!({"role": "user", "content": "<user_info>\nWorkspace Path: /app\n</user_info>\nRules"}),
        json!({"role": "user", "content": "<user_query>a zebra</user_query>"}),
        json!({"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "t", "toolName": "StrReplace", "args": input}]}),
        json!({"role": "tool", "content": [{"type": "tool-result", "toolCallId": "t", "result": "an okapi"}]}),
    ];
    (1..).zip(messages).for_each(|(id, message)| put(id, message.to_string().as_bytes()));
    // Each field of a protocol buffer here is its number times 8 plus 2, a length, and an id.
    put(5, &[10, 1, 1, 10, 1, 2]);
    put(6, &[10, 1, 3, 10, 1, 4, 106, 1, 5]);
    let chat =
        json!({"agentId": "c1", "latestRootBlobId": "06", "name": "New Agent", "createdAt": MARCH});
    store.execute("INSERT INTO meta VALUES ('0', hex(?1))", [chat.to_string()]).unwrap();
    transcript(&home, "c1", &["a zebra"]);

    assert_eq!(home.rows(&["list"], "session_id cwd title turns"), ["c1 /app a zebra 1"]);
    assert_eq!(home.rows(&["files", "c1"], "resolved_path outcome"), ["/app/a.rs ok"]);
    assert_eq!(home.json(&["resume", "c1"])["argv"], json!(["cursor-agent", "--resume", "c1"]));
}
