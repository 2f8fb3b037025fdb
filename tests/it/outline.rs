use crate::fixture::{Claude, Home, rows};

#[test]
fn an_outline_has_each_prompt_with_its_last_reply_and_pages_as_turns_are_numbered() {
    let home = Home::new();
    // The cut falls inside the secret.
    let long = format!("{}password: Zq7abcDEF12345xZq7abcDEF12345x", "word ".repeat(28));
    let session = Claude::new("s")
        .prompt("first\n  thing")
        .reply("looking")
        .read("/app/a.rs")
        .reply("done")
        .prompt("second")
        .prompt("third")
        .reply(&(long + "\nand more besides"));
    home.save(&session);
    let all = home.rows(&["outline", "s"], "turn tool_calls prompt reply");
    assert_eq!(all[..2], ["0 1 first thing done", "1 0 second null"]);
    assert!(all[2].ends_with("password: [masked] a…"), "{}", all[2]);

    let first = home.json(&["outline", "s", "-n", "1"]);
    assert_eq!(rows(&first, "reply"), ["done"]);
    let rest = ["outline", "s", "--cursor", first["next"].as_str().unwrap()];
    assert_eq!(home.rows(&rest, "turn ref"), home.rows(&["turns", "s"], "index ref")[1..]);
    let reply = &rows(&first, "reply_ref")[0];
    assert_eq!(home.rows(&["show", reply, "-C", "0"], "text"), ["done"]);
}
