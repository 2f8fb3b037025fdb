//! From a line, through Git, to the session behind it.

use serde_json::json;
use sidx_query::Service;

use crate::{
    fixture::{Home, rows},
    repo::{HOUR, code, session, started, writes},
};

#[test]
fn blame_goes_through_commits_and_renames() {
    let home = Home::new();
    let repo = started(&home);
    let (first, second) = (format!("{}}}\n\n", code("a")), code("b"));
    let writer = writes(&repo, "writer", 1, "old.rs", &first);
    repo.commit("Add the first totals", writer.now() + HOUR);
    home.save(&writer);
    repo.write("old.rs", &(first.clone() + &second));
    let generator = session("generator", "/srv/app", 2)
        .prompt("think of some options")
        .prompt("ok, do c")
        .bash("make", "");
    home.save(&repo.commit_in(generator, "Generate the second totals"));
    let generated = repo.head();
    repo.git("mv old.rs new.rs");
    repo.write("new.rs", &format!("{first}{second}by hand\n"))
        .commit("Rename", writer.now() + 99 * HOUR);
    repo.write("new.rs", &format!("{first}{second}by hand\nnot yet committed\n"));
    home.save(&session("latest", "/srv/app", 9).edit(
        "new.rs",
        "by hand\n",
        "by hand\nnot yet committed\n",
    ));

    assert_eq!(
        repo.rows("blame new.rs", "start_line end_line session_id evidence reason"),
        [
            "1 6 writer edit please write old.rs for me",
            "7 10 generator commit Generate the second totals",
            "11 11 null null null",
            "12 12 latest edit null"
        ]
    );
    assert_eq!(
        repo.rows("blame new.rs:8", "start_line end_line commit"),
        [format!("8 8 {generated}")]
    );
    assert_eq!(repo.rows("blame new.rs:12", "commit"), ["null"]);
    assert!(repo.sidx("blame new.rs:8 --width 120").stdout.contains("by commit"));
    assert_eq!(repo.ids("log new.rs"), "latest");
    assert_eq!(repo.ids("log new.rs --follow"), "latest writer");

    // A server gives no line that the transcripts lack.
    let served = Service::new(&home.index())
        .call("files.blame", json!({"path": repo.path("new.rs")}))
        .unwrap();
    assert!(
        !["b_0", "by hand", "Rename"].iter().any(|text| served.to_string().contains(text)),
        "{served}"
    );
}

#[test]
fn a_server_gives_no_line_of_which_an_edit_has_only_a_part() {
    let home = Home::new();
    let repo = started(&home);
    repo.write("hosts.txt", "the wombat lives at production-cluster\n");
    let editor = session("editor", &repo.text_path(), 1);
    home.save(&editor.edit("hosts.txt", "staging-cluster", "production-cluster"));
    let served = Service::new(&home.index())
        .call("files.blame", json!({"path": repo.path("hosts.txt")}))
        .unwrap();
    assert_eq!(rows(&served, "session_id lines"), ["editor []"]);
}

#[test]
fn blame_has_an_edit_that_was_not_committed_with_its_files_rename() {
    let home = Home::new();
    let repo = started(&home);
    repo.write("old.rs", &code("a")).commit("Add", 2000);
    let editor = session("editor", &repo.text_path(), 1).edit("old.rs", "let a_1", "let renewed");
    repo.git("mv old.rs new.rs");
    repo.commit("Rename", editor.now() + HOUR);
    let edited = code("a").replace("let a_1", "let renewed");
    repo.write("new.rs", &edited).commit("Change", editor.now() + 99 * HOUR);
    home.save(&editor);
    assert_eq!(repo.rows("blame new.rs:2", "session_id evidence"), ["editor edit"]);
}
