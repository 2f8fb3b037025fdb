//! The manual's `console` examples print just what it shows.

use std::path::Path;

use crate::fixture::{Home, Ran, files_in};

#[test]
fn the_manuals_examples_are_true() {
    let (home, top) = (Home::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let pages = files_in(&top.join("docs"))
        .into_iter()
        .filter(|page| page.extension().is_some_and(|ending| ending == "md"));
    let mut n_examples = 0;
    for page in pages.chain([top.join("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap().replace("\r\n", "\n");
        let blocks = text
            .split("```console\n")
            .skip(1)
            .map(|rest| format!("\n{}", rest.split("```").next().unwrap()));
        for example in blocks.collect::<String>().split("\n$ sidx ").skip(1) {
            let (line, expected) = example.split_once('\n').unwrap();
            let mut command = home.command(&["--width", "88"]);
            let ran = Ran::from(
                command.args(shlex::split(line).unwrap()).current_dir(top).output().unwrap(),
            );
            assert_eq!(
                ran.stdout.trim_end(),
                expected.trim_end(),
                "{}: sidx {line}",
                page.display()
            );
            n_examples += 1;
        }
    }
    assert!(n_examples >= 3);
}
