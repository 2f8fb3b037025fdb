//! What the configuration excludes is not shown, indexed or archived.

use std::fs;

use serde_json::json;
use sidx_query::{Config, Search};

use crate::fixture::{Claude, Home, append};

/// The sessions that are found, after checking that a scan agrees and that nothing of the others
/// is stored.
fn found(home: &Home) -> Vec<String> {
    let ids = home.ids(&["search", "zebra", "--children", "list"]);
    assert_eq!(home.ids(&["search", "zebra", "--children", "list", "--no-index"]), ids);
    assert_eq!(home.stores("zebra"), !ids.is_empty());
    ids
}

#[test]
fn an_exclude_covers_sub_agents_wherever_they_work() {
    let home = Home::new();
    home.write("state/config.toml", "excludes = ['/opt/client']");
    let parent = home.save(&Claude::new("s").with("cwd", "/opt/client/app").prompt("hello"));
    home.save(&Claude::child("kid", "s").with("cwd", "/tmp/worktree").prompt("zebra"));
    home.json(&["archive"]);
    assert_eq!(found(&home), [""; 0]);
    fs::remove_file(parent).unwrap();
    home.json(&["clear"]);
    home.json(&["archive"]);
    assert_eq!(found(&home), [""; 0]);
    home.write("state/config.toml", "excludes = ['/opt/other']");
    assert_eq!(home.ids(&["search", "zebra"]), ["kid"]);
}

#[test]
fn the_first_command_after_an_exclude_goes_by_a_parent_that_has_just_expired() {
    for first in [&["search", "zebra"][..], &["archive"]] {
        let home = Home::new();
        let parent = home.save(&Claude::new("s").with("cwd", "/opt/client").prompt("hello"));
        home.save(&Claude::child("kid", "s").with("cwd", "/tmp/worktree").prompt("zebra"));
        home.json(&["list"]);
        fs::remove_file(parent).unwrap();
        home.write("state/config.toml", "excludes = ['/opt/client']");
        assert!(!home.run(first).stdout.contains("zebra") && !home.stores("zebra"), "{first:?}");
    }
}

#[test]
fn a_copy_from_before_a_move_stays_hidden_once_the_transcript_expires() {
    let home = Home::new();
    home.write("state/config.toml", "excludes = ['/opt/client']");
    let path = home.save(&Claude::new("s").prompt("zebra"));
    home.json(&["archive"]);
    append(&path, Claude::new("s").on_day(2).with("cwd", "/opt/client").prompt("here").text());
    home.json(&["archive"]);
    fs::remove_file(path).unwrap();
    // What a kill leaves of a line costs nothing.
    append(&home.path("state/data/excluded"), "\n[\"claude/t\",\"/opt/cl");
    for freshness in [&[][..], &["--no-index"]] {
        assert_eq!(home.ids(&[&["search", "zebra"], freshness].concat()), [""; 0]);
    }
    home.write("state/config.toml", "");
    assert_eq!(home.ids(&["search", "zebra"]), ["s"]);
}

#[test]
fn a_session_that_moves_in_leaves_the_index() {
    let relocated = json!({"type": "relocated", "relocatedCwd": "/opt/client"});
    let moves = [
        Claude::new("s").raw(relocated),
        Claude::new("s").on_day(2).with("cwd", "/opt/client").prompt("now here"),
    ];
    for (later, is_indexed_first) in moves.iter().flat_map(|later| [(later, false), (later, true)])
    {
        let home = Home::new();
        home.write("state/config.toml", "excludes = ['/opt/client']");
        let path = home.save(&Claude::new("s").prompt("zebra"));
        home.save(&Claude::child("kid", "s").prompt("a zebra too"));
        if is_indexed_first {
            assert_eq!(found(&home).len(), 2);
        }
        append(&path, later.text());
        assert_eq!(found(&home), [""; 0]);
        home.write("state/config.toml", "");
        assert_eq!(home.ids(&["search", "zebra", "--children", "list"]).len(), 2);
    }
}

#[cfg(unix)]
#[test]
fn an_exclude_covers_every_name_of_a_folder() {
    let alias = "[[aliases]]\nfrom = '/workspaces/c'\nto = '~/real/c'";
    for (cwd, exclude) in [
        ("/workspaces/c/src", "~/real/c"),
        ("real/c", "/workspaces/c"),
        ("real/c", "~/work/c"),
        ("work/c/gone", "~/real/c"),
        ("real/c", "~/clients/a-*"),
        ("real/c/deep/secret", "~/work/**/secret"),
    ] {
        let home = Home::new();
        home.write("real/c/file", "");
        home.write("clients/file", "");
        std::os::unix::fs::symlink("real", home.path("work")).unwrap();
        std::os::unix::fs::symlink("../real/c", home.path("clients/a-co")).unwrap();
        home.save(&Claude::new("s").with("cwd", home.text_path(cwd)).prompt("zebra"));
        assert_eq!(found(&home), ["s"]);
        home.write("state/config.toml", format!("excludes = ['{exclude}']\n{alias}"));
        assert_eq!(found(&home), [""; 0], "{cwd} {exclude}");
    }
}

#[test]
fn excluding_a_backup_leaves_the_live_session() {
    let home = Home::new();
    let session = Claude::new("s").prompt("zebra");
    home.save(&session);
    home.write(".claude/projects/old/s.jsonl", session.prompt("quagga").text());
    home.write("state/config.toml", "excludes = ['old']");
    assert_eq!((found(&home).len(), home.stores("quagga")), (1, false));
}

#[test]
fn a_running_handle_follows_its_file_and_stops_if_that_breaks() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("zebra"));
    let count = |index: &sidx_query::Index| {
        index.search(Search::new("zebra")).map(|page| page.results.len())
    };
    let index = home.index();
    assert_eq!(count(&index).unwrap(), 1);
    home.write("state/config.toml", "excludes = ['/app']");
    assert_eq!(count(&index).unwrap(), 0);
    home.write("state/config.toml", "excludes = ['/app'");
    assert!(count(&index).is_err());
    assert_eq!(count(&home.builder().config(Config::default()).open().unwrap()).unwrap(), 1);
}

#[test]
fn a_session_with_no_folder_goes_by_its_projects_name() {
    // The SHA-256 of "/opt/client".
    const HASH: &str = "7808442dec077e28f7621ef25a4b5244367bb45ccbaa49bd7c2f75f5ecce4af0";
    let cursor =
        json!({"role": "user", "message": {"content": [{"type": "text", "text": "zebra"}]}});
    let gemini = json!({"sessionId": "g", "projectHash": HASH, "messages": [{"id": "m", "type": "user", "content": "zebra"}]});
    let orphan = Claude::child("kid", "s").with("cwd", "/tmp/worktree").prompt("zebra").text();
    let files = [
        (
            ".cursor/projects/opt-client-app/agent-transcripts/c/c.jsonl".to_owned(),
            cursor.to_string(),
        ),
        (format!(".gemini/tmp/{HASH}/chats/session-1.json"), gemini.to_string()),
        (".claude/projects/-opt-client/s/subagents/agent-kid.jsonl".to_owned(), orphan),
    ];
    for (exclude, n_found) in
        [("/opt/client", 0), ("client", 1), ("/opt/cl*", 1), ("/opt/clientele", 3), ("lient", 3)]
    {
        let home = Home::new();
        home.write("state/config.toml", format!("excludes = ['{exclude}']"));
        files.iter().for_each(|(path, text)| drop(home.write(path, text)));
        home.json(&["archive"]);
        assert_eq!(found(&home).len(), n_found, "{exclude}");
    }
}
