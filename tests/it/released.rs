//! What a released version stored opens whole. Each folder in `tests/released` was written by that
//! version, and is never changed.

use std::{fs, path::Path};

use crate::fixture::{CLAUDE, Claude, Home, files_in};

fn home_of(version: &str) -> Home {
    let (home, stored) =
        (Home::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(version));
    for file in files_in(&stored) {
        home.write(
            &format!("state/{}", file.strip_prefix(&stored).unwrap().display()),
            fs::read(&file).unwrap(),
        );
    }
    fs::create_dir(home.path("laptop")).unwrap();
    home
}

#[test]
fn the_archive_and_configuration_of_0_1_open_whole() {
    let home = home_of("0.1");
    for command in ["list", "archive", "build"] {
        home.json(&[command]);
        assert_eq!(
            home.rows(&["list", "--children", "list"], "session_id title"),
            [
                "shrunk a long and precious history",
                "thread Named thread",
                "kid Errand",
                "plain a giraffe"
            ]
        );
        let found = ["zebra", "precious", "anew", "penguin", "tapir"]
            .map(|word| home.ids(&["search", word]).concat());
        assert_eq!(found, ["plain", "shrunk", "shrunk", "thread", ""]);
        assert!(home.stores("tapir"));
    }
    assert_eq!(home.ids(&["list", "--cwd", &home.text_path("src/shop")]).len(), 3);
    home.json(&["forget", "shrunk"]);
    assert!(!home.stores("precious") && !home.stores("anew"));
}

#[test]
fn a_bare_id_hides_what_it_hid_and_deletes_nothing_more() {
    let home = home_of("0.1");
    let list = fs::read(home.path("state/data/forgotten")).unwrap();
    fs::remove_file(home.path("state/data/forgotten")).unwrap();
    let own = home
        .write(&format!("{CLAUDE}/renamed.jsonl"), Claude::new("secret").prompt("a lemur").text());
    home.save(&Claude::child("renamed", "other").prompt("a lemur too"));
    home.json(&["archive"]);
    fs::remove_file(own).unwrap();
    home.write("state/data/forgotten", list);
    home.json(&["forget", "plain"]);
    home.json(&["archive"]);
    assert_eq!(home.ids(&["search", "lemur"]), [""; 0]);
    fs::remove_file(home.path("state/data/forgotten")).unwrap();
    fs::remove_dir_all(home.path(CLAUDE)).unwrap();
    assert_eq!(home.ids(&["search", "lemur"]).len(), 2);
}
