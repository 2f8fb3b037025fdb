//! Several words are a question: none is required, and the best answer comes first.

use serde_json::json;
use sidx_query::{Search, Service, Syntax};

use crate::fixture::{Claude, Home, rows};

fn with_prompts(prompts: &[(&str, &str)]) -> Home {
    let home = Home::new();
    for (id, prompt) in prompts {
        home.save(&Claude::new(id).prompt(prompt));
    }
    home
}

fn apart(session: Claude) -> Claude {
    (0..3).fold(session, |session, _| session.prompt("something else").reply("Done."))
}

#[test]
fn a_word_matches_in_any_form() {
    let home = with_prompts(&[
        ("endings", "we copied the merged tries"),
        ("camel", "raise MaxPackBytes"),
        ("snake", "the db_retry_limit is low"),
        ("apart", "set the idle pool size"),
        ("spelt", "add the marketplace trailers"),
        ("american", "serialize the colors"),
        ("british", "analysing its behaviour"),
        ("russian", "починили миграцию таблицы"),
    ]);
    for (query, id) in [
        ("copy merging try", "endings"),
        ("max pack bytes", "camel"),
        ("bytes, pack?", "camel"),
        ("db limits", "snake"),
        ("idlePoolSize (idle)", "apart"),
        ("marketpalce trialers", "spelt"),
        ("serialising coloured", "american"),
        ("analyze behaviors", "british"),
        ("миграция таблиц", "russian"),
    ] {
        assert_eq!(home.rows(&["search", query], "session_id missing")[0], format!("{id} []"));
    }
}

#[test]
fn each_result_says_what_it_lacks() {
    let home = with_prompts(&[
        ("typed", "so, ssh: how did we add that support? Tell me"),
        ("loose", "adding SSH support"),
        ("partial", "the ssh daemon"),
        ("filler", "how did we? how?"),
    ]);
    let question = ["search", "how did we add ssh Support?"];
    let mut results = home.rows(&question, "session_id exact missing");
    results[..2].sort();
    assert_eq!(results, ["loose false []", "typed true []", r#"partial false ["add","Support"]"#]);
    assert_eq!(home.ids(&[&question[..], &["--all"]].concat()), ["typed"]);
    assert_eq!(home.ids(&["search", "\"ssh daemon\" support wombat okapi"]), ["partial"]);
    for nonsense in
        ["xqzt vvplk", "how did we xqzt?", "xqzv demon kkjh", "daemon wombat okapi quokka tapir"]
    {
        assert_eq!(home.run(&["search", nonsense]).status, 1, "{nonsense}");
    }
}

#[test]
fn words_that_are_together_and_were_said_come_first() {
    let home = Home::new();
    let log = "worker 7 idle\n".repeat(300);
    for session in [
        Claude::new("phrase").bash("make", &format!("{log}rotate keys{log}")),
        Claude::new("entry").prompt("keys: please rotate them"),
        Claude::new("turn").prompt("please rotate them").reply("The keys are new."),
        Claude::new("neighbours").prompt("please rotate them").prompt("now list keys"),
        apart(Claude::new("scattered").prompt("please rotate them")).prompt("now list keys"),
        Claude::new("dump").bash("make", &format!("keys{log}rotate{log}")),
    ] {
        home.save(&session);
    }
    let ranked = home.ids(&["search", "rotate keys"]);
    assert_eq!(ranked, ["phrase", "entry", "turn", "neighbours", "scattered", "dump"]);
}

#[test]
fn a_sentence_without_spaces_is_ranked_if_nothing_has_it_whole() {
    let home = with_prompts(&[
        ("migration", "请给订单表添加数据库迁移脚本"),
        ("backup", "数据库备份失败了"),
        ("shuffled", "移据迁库数"),
        ("receipt", "領収書を二重に送らないようにする"),
    ]);
    assert_eq!(home.ids(&["search", "我们是怎么做数据库迁移的?"]), ["migration", "backup"]);
    assert_eq!(home.ids(&["search", "なぜ領収書が二重になった"]), ["receipt"]);
    assert_eq!(home.ids(&["search", "数据库迁移"]), ["migration"]);
    let missing = home.rows(&["search", "数据库脚本"], "session_id missing");
    assert_eq!(missing, ["migration []", r#"backup ["脚本"]"#]);
}

#[test]
fn one_word_stays_exact_and_suggests_itself_without_punctuation() {
    let home = with_prompts(&[("s", "at midnight we raise MaxPackBytes")]);
    for (query, suggestion) in [("midnight?", "midnight"), ("max_pack_bytes", "max pack bytes")] {
        let page = home.json(&["search", query]);
        assert_eq!((&page["results"], &page["suggestion"]), (&json!([]), &json!(suggestion)));
    }
}

#[test]
fn a_fork_is_found_by_its_shared_and_its_own_words() {
    let home = Home::new();
    let origin = apart(Claude::new("origin").prompt("design the quokka scheduler"));
    home.save(&origin.fork("fork").on_day(3).prompt("now benchmark it"));
    home.save(&origin.on_day(2).prompt("now document it"));
    home.save(&Claude::new("other").on_day(4).prompt("now benchmark it"));
    assert_eq!(home.rows(&["search", "benchmarking quokka"], "session_id missing")[0], "fork []");
    assert_eq!(home.ids(&["search", "quokka schedulers"]), ["origin"]);
}

#[test]
fn a_pasted_error_finds_its_like() {
    let error = |user: &str, line: u32, hash: &str, what: &str| {
        format!(
            "thread 'main' panicked at /home/{user}/app/src/pool.rs:{line}:9:\n{what} after {line}ms (id {hash})"
        )
    };
    let (timeout, poison) =
        ("timed out waiting for a free connection", "called unwrap on a poisoned mutex");
    let noise: String = (0..4000).map(|n| format!("Compiling crate{n} v0.{n}.1\n")).collect();
    let home = Home::new();
    home.save(&Claude::new("earlier").bash("make", &error("ann", 41, "9fceb02", timeout)));
    home.save(&Claude::new("same-details").bash("make", &error("bob", 77, "0d1f3aa", poison)));
    home.save(&Claude::new("talk").prompt("is the connection free?"));
    let pasted = format!("{noise}{}\n{noise}", error("bob", 77, "0d1f3aa", timeout));
    let mut command = home.command(&["search", "--stdin", "--json"]);
    let input = std::fs::File::open(home.write("paste", &pasted)).unwrap();
    let page = crate::fixture::Ran::from(command.stdin(input).output().unwrap()).json();
    assert_eq!(rows(&page, "session_id kind exact")[0], "earlier tool-result false");
    assert!(!rows(&page, "session_id").contains(&"talk".to_owned()));

    let served =
        Service::new(&home.index()).call("search.query", json!({"q": pasted, "pasted": true}));
    assert_eq!(rows(&served.unwrap(), "ref snippet"), rows(&page, "ref snippet"));
    let search = |text: String| home.index().search(Search::new(text).syntax(Syntax::Pasted));
    assert!(search(error("ann", 41, "9fceb02", timeout)).unwrap().results[0].exact);
    let filler: String = (0..500).map(|n| format!("\"step\":{n},")).collect();
    for dressed in [
        timeout.replace(' ', "\x1B[0m \x1B[31m"),
        format!("{}error: {timeout}", "progress\r".repeat(400)),
        format!("{{{filler}\"error\":\"{timeout}\"}}"),
    ] {
        assert_eq!(search(dressed).unwrap().results[0].session_id, "earlier");
    }
    assert!(search("word ".repeat(1 << 18)).unwrap_err().to_string().contains("1 MiB"));
}

#[test]
fn a_service_ranks_a_right_guess_at_a_secret_as_it_does_a_wrong_one() {
    let home = Home::new();
    let session = Claude::new("s").prompt("deploy the staging stack");
    home.save(
        &(0..20).fold(session, |session, _| session.bash("env", "DB_PASSWORD=marmaladeskies7")),
    );
    home.save(&Claude::new("t").prompt("deploy with\nDB_PASSWORD=flibbertigibbet"));
    home.save(&Claude::new("u").prompt("flibbertigibbet is just a word"));
    let service = Service::new(&home.index());
    let ask = |guess: &str| {
        let page = service.call("search.query", json!({"q": format!("deploy {guess}")})).unwrap();
        rows(&page, "session_id score exact matches missing").join("\n").replace(guess, "GUESS")
    };
    for guess in ["marmaladeskies7", "marmalade", "marmaladesk"] {
        assert_eq!(ask(guess), ask("zucchini"), "{guess}");
    }
    let cursor = |guess: &str| {
        let query = json!({"q": format!("deploy {guess}"), "any": true, "limit": 1});
        service.call("search.query", query).unwrap()["next"].clone()
    };
    for guess in ["marmaladeskies7", "marmalade"] {
        assert_eq!(cursor(guess), cursor("zucchini"), "{guess}");
    }
    // Nor does it help to put the guesses where a search finds them.
    home.save(&Claude::new("v").prompt("deploy: marmaladesk or marmaladesx"));
    assert_eq!(ask("marmaladesk").split(" [").next(), ask("marmaladesx").split(" [").next());
    for guess in ["flibbertigibbet", "flibbertigibet"] {
        let results = ask(guess);
        let lacks = |line: &str| line.starts_with("t ") && line.ends_with(r#"["GUESS"]"#);
        assert!(results.lines().any(lacks), "{results}");
    }
}

#[test]
fn a_question_prefers_the_turn_that_answers_it() {
    let home = Home::new();
    let filler = "Here is a long account of other things that were done first. ".repeat(8);
    let answered = Claude::new("answered").prompt("look at the cache").reply("Eviction was slow.");
    home.save(&answered);
    let mentioned = Claude::new("mentioned").prompt(&format!("{filler} cache, eviction: quota"));
    home.save(&mentioned);
    home.save(&Claude::new("other").prompt("a quota"));
    let first = |query| home.ids(&["search", query])[0].clone();
    assert_eq!(first("why was cache eviction slow?"), "answered");
    let score = |query| home.json(&["search", query])["results"][0]["score"].clone();
    assert_eq!(score("why was cache eviction slow"), score("why was cache eviction slow?"));
}
