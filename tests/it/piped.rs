//! A pipe gets the columns that the manual lists.

use serde_json::Value;

use crate::fixture::{Claude, Home};

#[test]
fn piped_fields_are_those_of_the_json_in_the_manuals_order() {
    let home = Home::new();
    let at = |id| Claude::new(id).with("cwd", home.text_path(""));
    let session = at("s").prompt("write the function").write("a.rs", "fn written() {}");
    home.save(&session.bash("git commit -m x", "[main 1a2b3c4] x").reply("done"));
    home.save(&at("t").read("a.rs"));
    home.write("a.rs", "fn written() {}");
    home.json(&["archive"]);
    let manual =
        include_str!("../../docs/commands.md").split("## Columns in a pipe").nth(1).unwrap();
    for line in [
        "search function",
        "by-file a.rs",
        "files s",
        "list",
        "log a.rs",
        "blame a.rs",
        "commit 1a2b3c4",
        "turns s",
        "outline s",
        "edits s",
        "related t",
        "archive list",
    ] {
        let args: Vec<_> = line.split(' ').collect();
        let row = manual.lines().find(|row| row.starts_with(&format!("| `{}", args[0]))).unwrap();
        let names: Vec<_> = row.rsplit('`').nth(1).unwrap().split(' ').collect();
        let (piped, json) = (home.run(&args).stdout, home.json(&args));
        let fields: Vec<_> = piped.lines().next().unwrap().split('\t').collect();
        assert_eq!(fields.len(), names.len(), "{line}");
        for (name, field) in names.into_iter().zip(fields) {
            match &json["results"][0][name] {
                Value::String(text) => assert_eq!(field, text, "{line}: {name}"),
                Value::Number(number) => assert_eq!(field, number.to_string(), "{line}: {name}"),
                _ => {}
            }
        }
    }
}
