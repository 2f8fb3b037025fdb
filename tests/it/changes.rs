//! Changes that the model test is too small to meet, and what they cost.

use std::fs;

use fastrand::Rng;
use sidx_query::Search;

use crate::{
    fixture::{CLAUDE, Claude, Home, append, files_in},
    generate::grow,
};

fn holds(file: &std::path::Path, text: &str) -> bool {
    fs::read(file).unwrap().windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn an_append_is_seen_at_once_and_only_it_is_read() {
    let home = Home::new();
    let session = Claude::new("s").bash("make", &"compiling\n".repeat(150_000));
    let path = home.save(&session);
    home.json(&["build"]);
    let added = session.prompt("afterthought").records.last().unwrap().to_string();
    append(&path, &added);
    assert_eq!(
        home.json(&["search", "afterthought", "--no-refresh"])["coverage"]["complete"],
        false
    );
    assert_eq!(home.ids(&["search", "afterthought", "--no-refresh"]), [""; 0]);
    assert_eq!(home.ids(&["search", "afterthought"]), ["s"]);
    assert_eq!(home.json(&["build"])["bytes_read"], added.len());
}

#[test]
fn a_query_notices_a_change_deep_in_a_large_file_that_also_grew() {
    let home = Home::new();
    let padding = "x".repeat(3 << 20);
    let session = |word| {
        Claude::new("s")
            .prompt("start")
            .marked("pad", &*padding)
            .prompt(word)
            .marked("tail", &*padding)
    };
    home.save(&session("alpha"));
    home.json(&["build"]);
    home.save(&session("omega").reply("grown"));
    assert_eq!(["alpha", "omega"].map(|word| home.run(&["search", word]).status), [1, 0]);
}

#[test]
fn a_missing_root_is_reported_and_its_work_kept() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("hello"));
    home.write("other/t.jsonl", Claude::new("t").prompt("hello").text());
    home.build_settled();
    fs::rename(home.path(".claude"), home.path("away")).unwrap();
    let coverage = &home.json(&["build"])["coverage"];
    assert!(coverage["complete"] == false && coverage["unreadable"] == 1, "{coverage}");
    fs::rename(home.path("away"), home.path(".claude")).unwrap();
    home.json(&["build", "--full", "--root", "other"]);
    assert_eq!(home.ids(&["list", "--no-refresh"]), ["s"]);
    assert_eq!(home.json(&["build"])["bytes_read"], 0);
}

#[test]
fn compacting_leaves_nothing_of_a_deleted_transcript() {
    let home = Home::new();
    home.save(&Claude::new("kept").prompt("hello"));
    let path = home.save(&Claude::new("gone").prompt("xylophone"));
    home.json(&["build"]);
    assert!(holds(&home.index_file(), "xylophone"));
    fs::remove_file(path).unwrap();
    home.json(&["compact"]);
    assert!(!files_in(&home.path("state")).iter().any(|file| holds(file, "xylophone")));
    assert_eq!(home.ids(&["list", "--no-refresh"]), ["kept"]);
}

#[test]
fn many_small_updates_leave_few_segments_and_little_waste() {
    let (rng, home) = (&mut Rng::with_seed(1), Home::new());
    let (index, text) = (home.index(), grow(rng, Claude::new("s"), 4000).text());
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    for batch in lines.chunks(30) {
        append(&home.path(CLAUDE).join("s.jsonl"), batch.concat());
        index.build(|_| {}).unwrap();
    }
    let (grown, hits) =
        (index.status().unwrap(), index.search(Search::new("auth")).unwrap().results);
    let fresh = index.rebuild(|_| {}).unwrap();
    assert!(
        grown.segments <= 12 && grown.index_bytes <= 2 * fresh.index_bytes,
        "{grown:?} {fresh:?}"
    );
    assert_eq!(index.search(Search::new("auth")).unwrap().results, hits);
}

#[cfg(unix)]
#[test]
fn all_that_it_stores_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::new();
    home.save(&Claude::new("s").prompt("hello"));
    fs::create_dir_all(home.path("state/index")).unwrap();
    home.json(&["archive"]);
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let files = files_in(&home.path("state"));
    assert_eq!(
        files.iter().map(|file| (mode(file), mode(file.parent().unwrap()))).collect::<Vec<_>>(),
        [(0o600, 0o700); 4]
    );
}

#[test]
fn a_side_file_that_cannot_be_read_is_reported() {
    let home = Home::new();
    let notice = "<persisted-output>\nsaved to: /x/s/tool-results/out.txt";
    let packed = |text: &str| zstd::encode_all(text.as_bytes(), 0).unwrap();
    home.write(
        &format!("{CLAUDE}/s.jsonl.zst"),
        packed(&Claude::new("s").bash("make", notice).text()),
    );
    let side = format!("{CLAUDE}/s/tool-results/out.txt.zst");
    home.write(&side, "damaged");
    let status = home.json(&["status"]);
    assert!(status["problems"][0]["reason"].as_str().unwrap().contains("out.txt"), "{status}");
    home.json(&["build"]);
    home.write(&side, packed("zebra"));
    assert_eq!(home.json(&["search", "zebra"])["coverage"]["complete"], true);
    assert_eq!(home.ids(&["search", "zebra"]), ["s"]);
}

#[cfg(unix)]
#[test]
fn folders_that_link_to_each_other_are_walked_once() {
    use std::os::unix::fs::symlink;
    let home = Home::new();
    for from in 0..12 {
        home.write(
            &format!("packages/{from}/deps/s{from}.jsonl"),
            Claude::new(&format!("s{from}")).prompt("hello").text(),
        );
        (0..12).for_each(|to| {
            symlink(format!("../../{to}"), home.path(&format!("packages/{from}/deps/{to}")))
                .unwrap()
        });
    }
    let links = ["first", "second"].map(|name| home.path(CLAUDE).join(name));
    links.iter().for_each(|link| symlink(home.path("packages/0"), link).unwrap());
    assert_eq!(home.json(&["build"])["files_read"], 12);
    fs::remove_file(&links[0]).unwrap();
    assert_eq!(home.ids(&["list"]).len(), 12);
    assert_eq!(home.json(&["build", "--root", "packages"])["files_read"], 12);
}
