//! A Windows file has one identity under all of its spellings, on any host.

use crate::fixture::{Claude, Home, rows};

const SPELLINGS: [&str; 7] = [
    r"C:\Work\Élan",
    r"c:\Work\Élan",
    r"c:\work\élan",
    "C:/Work/Élan/",
    r"\\?\C:\Work\Élan",
    "/c/Work/Élan",
    "/mnt/c/Work/Élan",
];

/// A session in each spelling of one folder, and one in a neighbour. Each edits `src/Grid.py`.
fn sessions(config: &str) -> Home {
    let home = Home::new();
    home.write("state/config.toml", config);
    for (nth, cwd) in SPELLINGS.iter().enumerate() {
        home.save(&Claude::new(&format!("s{nth}")).with("cwd", *cwd).edit("src/Grid.py", "a", "b"));
    }
    home.save(&Claude::new("other").with("cwd", r"C:\Work\Élan2").edit("src/Grid.py", "a", "b"));
    home
}

#[test]
fn any_windows_spelling_finds_the_sessions_of_all() {
    let home = sessions("");
    // A repository where sidx runs is not that of a path from another system.
    home.write(".git/HEAD", "");
    for folder in &SPELLINGS[..5] {
        let file = format!(r"{}\src\grid.PY", folder.trim_end_matches('/'));
        assert_eq!(home.ids(&["list", "--cwd", folder]).len(), SPELLINGS.len(), "{folder}");
        assert_eq!(home.ids(&["by-file", "--exact", &file]).len(), SPELLINGS.len(), "{file}");
    }
    let stats = home.json(&["stats"]);
    assert_eq!(["files", "projects"].map(|list| stats[list].as_array().unwrap().len()), [2, 2]);
    // Two paths that may both be from Unix are compared as they stand.
    assert_eq!(home.ids(&["list", "--cwd", "/c/Work/Élan"]).len(), 6);
    assert_eq!(home.ids(&["list", "--cwd", "/c/work/élan"]).len(), 5);
    assert_eq!(home.ids(&["by-file", "--exact", "/c/Work/Élan/src/Grid.py"]).len(), 6);
}

#[test]
fn a_session_lists_a_file_under_one_name() {
    let home = Home::new();
    let session = Claude::new("s").with("cwd", r"c:\work\app").read("win.txt");
    home.save(
        &session
            .edit(r"\\?\C:\Work\App\Win.txt", "a", "b")
            .bash("cd /c/work/app && echo x >> WIN.txt", "")
            .read(r"\work\app\win.txt"),
    );
    assert_eq!(home.rows(&["files", "s"], "resolved_path"), ["C:/Work/App/Win.txt"; 4]);
    let found = &home.json(&["by-file", "win.txt"])["results"][0];
    assert_eq!(found["paths"], serde_json::json!([r"C:\Work\App\Win.txt"]));
}

#[test]
fn a_share_is_one_place_too() {
    let home = Home::new();
    home.save(&Claude::new("s").with("cwd", r"\\?\UNC\Host\Share\app").edit(r"..\..\a", "a", "b"));
    assert_eq!(home.rows(&["files", "s"], "resolved_path"), ["//Host/Share/a"]);
    assert_eq!(home.ids(&["list", "--cwd", r"\\host\share"]), ["s"]);
    assert_eq!(home.ids(&["by-file", "--exact", r"\\host\share\A"]), ["s"]);
}

#[test]
fn excludes_and_aliases_hold_under_every_spelling() {
    for folder in &SPELLINGS[..5] {
        assert_eq!(
            sessions(&format!("excludes = ['{folder}']")).ids(&["list"]),
            ["other"],
            "{folder}"
        );
        let home = sessions(&format!("[[aliases]]\nfrom = '{folder}'\nto = '~/moved'"));
        home.write("moved/src/Grid.py", "");
        let found = home.json_in("moved", &["by-file", "--exact", "src/Grid.py"]);
        assert_eq!(rows(&found, "session_id").len(), SPELLINGS.len(), "{folder}");
    }
    // A bare name ignores case only in a path that is surely from Windows.
    let mut left = sessions("excludes = ['ÉLAN']").ids(&["list"]);
    left.sort();
    assert_eq!(left, ["other", "s5", "s6"]);
}
