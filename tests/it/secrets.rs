use serde_json::json;
use sidx_query::Service;

use crate::fixture::{Claude, Home};

/// Made-up secrets are put together here, so that no scanner takes this file for a leak.
const RANDOM: &str = "q7Zp2LmX9vRt4KdW8sYb3NcF6hJg1AeU5oTi0BxV";

fn leaky_home() -> Home {
    let (home, key) = (Home::new(), format!("ghp_{RANDOM}"));
    // The long leads put the key where a title and a snippet are cut.
    let session = Claude::new("s")
        .with("cwd", home.text_path(""))
        .prompt(&format!("{} deploy {key} now", "word ".repeat(21)));
    let session =
        session.reply(&format!("Saving {key} as asked.")).write("env", &format!("token={key}\n"));
    home.save(
        &session
            .bash("cat env", &format!("needle {} {key} tail", "pad ".repeat(44)))
            .tool("Login", json!({"password": &RANDOM[..12]})),
    );
    home.write("env", format!("token={key}\n"));
    home
}

#[test]
fn no_command_shows_a_secret_unless_told_to() {
    let home = leaky_home();
    let commands = [
        "list",
        "search needle",
        "search deploy",
        "search --hits q7Zp",
        "turns s",
        "edits s -p",
        "show s --full",
        "log env -p",
        "blame env",
        "export s",
        "by-file env",
    ];
    for command in commands.map(|command| command.split(' ').collect::<Vec<_>>()) {
        for mode in ["--json", "--width=200", "--limit=0"] {
            let ran = home.run(&[&command[..], &[mode]].concat());
            assert!(ran.status == 0 && !ran.stdout.contains(&RANDOM[..4]), "{command:?}: {ran:?}");
        }
    }
    assert!(home.run(&["show", "s", "--reveal"]).stdout.contains(RANDOM));
    assert!(!format!("{:?}", home.index().activity("s").unwrap()).contains(&RANDOM[..4]));
    assert!(format!("{:?}", home.index().revealing().activity("s").unwrap()).contains(RANDOM));
}

#[test]
fn the_service_cannot_match_a_secret() {
    let home = leaky_home();
    let service = Service::new(&home.index().revealing());
    let count =
        |method, params| service.call(method, params).unwrap()["results"].as_array().unwrap().len();
    for guess in ["ghp_q", "q7Zp2", "\"deploy ghp\""] {
        assert_eq!(count("search.query", json!({"q": guess})), 0, "{guess}");
    }
    assert_eq!(count("search.query", json!({"q": "deploy.ghp_[a-z]", "regex": true})), 0);
    assert_eq!(count("files.log", json!({"path": home.text_path("env"), "contains": "ghp_q"})), 0);
    let page = service.call("search.query", json!({"q": "deploy"})).unwrap();
    assert!(
        page["results"][0]["snippet"].as_str().unwrap().ends_with("deploy [masked] now"),
        "{page}"
    );
}

#[test]
fn no_field_is_exempt() {
    let (home, key) = (Home::new(), format!("ghp_{RANDOM}"));
    let input = json!({"env": [{"name": "DB_PASSWORD", "value": &RANDOM[..14]}], "args": ["--token", &RANDOM[..20]], "SECRET_KEY_BASE": &RANDOM[..16]});
    let session = Claude::new("s").with("cwd", format!("/srv/{key}")).with("gitBranch", &*key);
    home.save(&session.prompt("go").tool(&key, input).write("a.rs", "go"));
    for command in [
        "list",
        "stats",
        "search go",
        "search --hits -e .",
        "by-file a.rs",
        "files s",
        "turns s",
        "export s",
        "log a.rs",
    ] {
        let ran = home.run(&command.split(' ').chain(["--json"]).collect::<Vec<_>>());
        assert!(ran.status == 0 && !ran.stdout.contains(&RANDOM[..4]), "{command}: {ran:?}");
    }
    assert!(!format!("{:?}", home.index().activity("s").unwrap()).contains(&RANDOM[..4]));
}

#[test]
fn a_changed_secret_is_a_change_and_is_masked_even_without_its_name() {
    let (old, new) = ("hunter2", &RANDOM[..9]);
    let line = |value: &str| format!("db_password: {value}");
    let quoted = json!({"originalFile": line(old), "structuredPatch": [{"lines": [format!("+{}", line(new))]}]});
    let start = || Claude::new("s").prompt("rotate it");
    for (session, path, shown) in [
        (start().edit("/app/a.yml", &line(old), &line(new)), "/app/a.yml", "db_password: [masked]"),
        (
            start().edit("/app/a.yml", old, new).marked("toolUseResult", quoted),
            "/app/a.yml",
            "[masked]",
        ),
        (start().edit("/app/.env", old, new), "/app/.env", "[masked]"),
        (
            start().edit("/app/a.yml", &format!("value: {old}"), "value: letmein9").marked(
                "toolUseResult",
                json!({"originalFile": format!("- name: DB_PASSWORD\n  value: {old}\n")}),
            ),
            "/app/a.yml",
            "[masked]",
        ),
    ] {
        let home = Home::new();
        home.save(&session);
        for command in
            [&["log", path, "-p"][..], &["edits", "s", "-p"], &["export", "s"], &["show", "s"]]
        {
            let text = home.run(command).stdout;
            assert!(
                ["-", "+"].iter().all(|mark| text.contains(&format!("{mark}{shown}\n"))),
                "{text}"
            );
        }
        let found = home.run(&["search", "/app/", "--in", "tool-call"]).stdout;
        assert!(found.contains(path) && !found.contains(old) && !found.contains(new), "{found}");
        let guessed =
            Service::new(&home.index()).call("search.query", json!({"q": &new[..5]})).unwrap();
        assert_eq!(guessed["results"], json!([]));
    }
}

#[test]
fn a_title_does_not_cut_a_secret_from_what_marks_it() {
    let (home, secret) = (Home::new(), "Zq8xT3vLm9Kp2w");
    home.save(&Claude::new("tagged").prompt(&format!("<password>\n{secret}\n</password>\nlog in")));
    for n_words in 16..24 {
        let prompt = format!("{}password = \"{secret} more\"", "word ".repeat(n_words));
        home.save(&Claude::new(&format!("cut{n_words}")).prompt(&prompt));
    }
    let listed = home.json(&["list"]);
    assert_eq!(listed["results"].as_array().unwrap().len(), 9);
    assert!(!listed.to_string().contains(&secret[..6]), "{listed}");
    // One that masking finds in the title alone can still be revealed.
    home.save(&Claude::new("long").prompt(&format!("use password=a1B2c3 {}", "w ".repeat(80))));
    assert!(home.run(&["list", "--reveal"]).stdout.contains("password=a1B2c3"));
}
