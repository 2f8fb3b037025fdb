use serde_json::json;
use sidx_query::{Service, mask};

use crate::fixture::{Claude, Home};

/// Made-up secrets are put together here, so that no scanner takes this file for a leak.
const RANDOM: &str = "q7Zp2LmX9vRt4KdW8sYb3NcF6hJg1AeU5oTi0BxV";

#[test]
fn secrets_are_masked() {
    let key_body = format!("{RANDOM}{RANDOM}");
    for (before, secret, after) in [
        ("use ", format!("sk-ant-api03-{RANDOM}"), " here"),
        ("(", format!("sk-{RANDOM}"), ")."),
        (r"one\n", format!("ghp_{RANDOM}"), ""),
        ("id ", format!("AKIA{}", &RANDOM.to_uppercase()[..16]), ","),
        ("", format!("xoxb-1234-5678-{RANDOM}"), "."),
        ("?key=", format!("AIza{RANDOM}"), "&x=1"),
        ("jwt ", format!("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}"), ""),
        ("Authorization: Bearer ", RANDOM.to_owned(), "'"),
        ("postgres://app:", "p@ss:w0rd".to_owned(), "@db/shop"),
        ("export DB_PASSWORD=", "correct-horse".to_owned(), " && make"),
        ("AWS_SECRET_ACCESS_KEY=\"", format!("{RANDOM}/+"), "\""),
        ("mysql --password=", "hunter2".to_owned(), " shop"),
        ("{\"api_key\": \"", RANDOM.to_owned(), "\"}"),
        ("  password: ", "hunter22".to_owned(), ""),
        ("  POSTGRES_PASSWORD: ", "letters".to_owned(), "\n"),
        ("DB_PASSWORD=", "$ab(c;d1!".to_owned(), ""),
        ("API_KEY_PROD=", RANDOM.to_owned(), ""),
        ("\u{1b}[32m", format!("ghp_{RANDOM}"), "\u{1b}[0m"),
        ("Authorization=\"Basic ", format!("{RANDOM}=="), "\""),
        ("$ tail key\n", key_body.clone(), "\n-----END PRIVATE KEY-----"),
        ("-----BEGIN RSA PRIVATE KEY-----\n", key_body.clone(), "\n-----END RSA PRIVATE KEY-----"),
        (
            r"-----BEGIN PRIVATE KEY-----\n",
            format!(r"{key_body}\nAb=="),
            r"\n-----END PRIVATE KEY-----",
        ),
    ] {
        assert_eq!(mask(&format!("{before}{secret}{after}")), format!("{before}[masked]{after}"));
    }
}

#[test]
fn hashes_ids_and_ordinary_code_are_not() {
    for text in [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "id=3f2a9c10-5b7e-4d21-9a40-6c1e8f07b2d3",
        "let token = lexer.next_token();",
        "password: String,",
        "login(password=password, token=token)",
        "api_key = os.environ[\"API_KEY\"]",
        "API_KEY=$API_KEY GITHUB_TOKEN=${{ secrets.TOKEN }}",
        "MAX_TOKENS=4096 PRIMARY_KEY=id",
        "if token == \"identifier\" {",
        "task-sk-learn-backgroundprocessingjobs",
        "print(\"password: \" + user.name + \" ok\")",
        "password: \"Must be at least 8 characters\"",
        "NEXT_TOKEN=lexer.peek API_KEY=key-your-key-here",
        "Client(API_KEY=api_key_from_env, retries=3)",
        "http://localhost:3000?email=a@b.com",
        "https://example.com:8080/a@b ssh://git@example.com",
        "const MARKER = \"-----BEGIN PRIVATE KEY-----\";",
    ] {
        assert_eq!(mask(text), text);
    }
}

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
