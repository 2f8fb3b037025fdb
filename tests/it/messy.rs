//! A file as users really have it gives the clean file's result, or a message that names the cause.

use std::{fs, path::Path};

use serde_json::{Value, json};
use sidx_query::{Index, ListQuery, Search, Timestamp};

use crate::fixture::{CLAUDE, Claude, Home, SAMPLES, files_in, rows};

/// All that can be asked about the transcripts under a folder, but for where they are.
fn everything(root: &Path, state: &Path) -> Value {
    let index = Index::builder().root(root).state_dir(state).open().unwrap();
    let sessions = index.list(ListQuery::default()).unwrap();
    assert!(sessions.coverage.complete);
    let mut search = Search::new("e").limit(0);
    search.hits = true;
    let describe = |session: &sidx_query::SessionInfo| {
        let mut info = json!(session);
        info["source_path"].take();
        json!([
            info,
            index.files(&session.session_id).unwrap().results,
            index.show(&session.session_id).unwrap().results
        ])
    };
    json!([
        sessions.results.iter().map(describe).collect::<Vec<_>>(),
        index.search(&search).unwrap().results
    ])
}

fn each_record(text: &str, save: impl Fn(Value) -> String) -> String {
    text.lines().map(|line| save(serde_json::from_str(line).unwrap()) + "\n").collect()
}

#[test]
fn each_format_saved_in_each_ordinary_way_gives_the_same_answers() {
    let escaped = |text: &str| {
        text.encode_utf16()
            .map(|unit| {
                if unit < 128 && unit != 0x3C {
                    char::from(unit as u8).to_string()
                } else {
                    format!("\\u{unit:04x}")
                }
            })
            .collect()
    };
    let in_another_zone = |mut record: Value| {
        if let Some(time) =
            record["timestamp"].as_str().and_then(|time| time.parse::<Timestamp>().ok())
        {
            let shifted = Timestamp::from_millis(time.millis() + 19_800_000).unwrap();
            record["timestamp"] = shifted.to_string().replace('Z', "+05:30").into();
        }
        record.to_string()
    };
    type Variant<'a> = (&'a str, &'a dyn Fn(&str) -> String);
    let variants: [Variant<'_>; 11] = [
        ("CRLF", &|text| text.replace('\n', "\r\n")),
        ("CR", &|text| text.replace('\n', "\r")),
        ("BOM", &|text| format!("\u{FEFF}{text}")),
        ("blank lines", &|text| text.replace('\n', "\n\n  \n")),
        ("no final newline", &|text| text.trim_end().to_owned()),
        ("records on one line", &|text| text.replacen('\n', "", 2)),
        ("sorted keys", &|text| each_record(text, |record| record.to_string())),
        ("spaced", &|text| {
            each_record(text, |record| {
                serde_json::to_string_pretty(&record).unwrap().replace('\n', " ")
            })
        }),
        ("escapes", &escaped),
        ("time zone", &|text| each_record(text, in_another_zone)),
        ("földer 名前 [1]", &str::to_owned),
    ];
    let home = Home::new();
    let clean = everything(SAMPLES.as_ref(), &home.path("clean"));
    for (name, save) in variants {
        for file in files_in(SAMPLES.as_ref()) {
            let text = fs::read_to_string(&file).unwrap();
            let relative = file.strip_prefix(SAMPLES).unwrap().to_str().unwrap();
            home.write(
                &format!("{name}/{relative}"),
                if relative.ends_with(".jsonl") { save(&text) } else { text },
            );
        }
        assert_eq!(everything(&home.path(name), &home.path("state")), clean, "{name}");
    }
}

#[test]
fn broken_text_is_mended_and_its_record_kept() {
    let home = Home::new();
    let text = Claude::new("s")
        .prompt("cut LONE here")
        .prompt(r"kept \ud83d as typed")
        .prompt("raw BYTE here")
        .text();
    let text = text.replace("LONE", r"\ud83d");
    let (before, after) = text.split_once("BYTE").unwrap();
    home.write(
        &format!("{CLAUDE}/s.jsonl"),
        [before.as_bytes(), b"\xFF", after.as_bytes()].concat(),
    );
    let turns = home.json(&["turns", "s"]);
    assert_eq!(turns["coverage"]["complete"], true);
    let prompts: Vec<_> = (0..3).map(|turn| &turns["results"][turn]["prompt"]).collect();
    assert_eq!(prompts, ["cut \u{FFFD} here", r"kept \ud83d as typed", "raw \u{FFFD} here"]);
}

#[test]
fn a_bad_line_is_skipped_counted_and_shown_with_its_number() {
    let good = Claude::new("s").prompt("before").prompt("after").text();
    let (first, second) = good.split_once('\n').unwrap();
    let deep =
        format!(r#"{{"type":"user","message":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    let long = format!(r#"{{"type":"user","x":"{}"}}"#, "x".repeat(64 << 20));
    for (bad, cause) in [
        (r#"{"a":"\q"}"#, "escape"),
        ("\0\0\0", "not JSON"),
        (&first[..30], "cut short"),
        ("[1]", "object"),
        (&deep, "nested"),
        (&long, "64 MiB"),
    ] {
        let home = Home::new();
        home.write(&format!("{CLAUDE}/s.jsonl"), format!("{first}\n{bad}\n{second}"));
        let ran = home.run(&["search", "before after"]);
        assert!(ran.status == 0 && ran.stderr.contains("1 line skipped"), "{cause}: {ran:?}");
        let problem = &home.json(&["status"])["problems"][0];
        assert!(
            problem["line"] == 2 && problem["reason"].as_str().unwrap().contains(cause),
            "{problem}"
        );
    }
}

#[test]
fn a_record_appended_to_what_a_crash_left_is_kept() {
    let text = Claude::new("s").prompt("before").prompt("after").text();
    for debris in ["\0\0\0", &text[..40]] {
        let home = Home::new();
        home.write(&format!("{CLAUDE}/s.jsonl"), text.replacen('\n', &format!("\n{debris}"), 1));
        assert_eq!(home.ids(&["search", "before after"]), ["s"]);
    }
}

#[test]
fn what_is_no_transcript_is_passed_over() {
    let home = Home::new();
    home.write(
        "elsewhere/s.jsonl",
        Claude::new("s").prompt("hello").marked("cwd", 7).raw(json!({"type": "novel"})).text(),
    );
    home.write(&format!("{CLAUDE}/log.jsonl"), "{\"level\":\"info\"}\n");
    home.write(&format!("{CLAUDE}/empty.jsonl"), "");
    #[cfg(unix)]
    {
        use std::os::unix::fs::symlink;
        symlink(home.path(".claude"), home.path("elsewhere/loop")).unwrap();
        symlink(home.path("elsewhere"), home.path(".claude/projects/linked")).unwrap();
        assert!(
            home.program("mkfifo")
                .arg(home.path(CLAUDE).join("pipe.jsonl"))
                .status()
                .unwrap()
                .success()
        );
    }
    let listed = home.json(&[
        "list",
        "--root",
        ".claude",
        "--root",
        if cfg!(unix) { ".claude/projects" } else { "elsewhere" },
    ]);
    assert_eq!(
        (rows(&listed, "session_id"), &listed["coverage"]["complete"]),
        (vec!["s".to_owned()], &json!(true))
    );
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let home = Home::new();
    let text = Claude::new("s").prompt("hello").text();
    home.write(
        &format!("{CLAUDE}/wide.jsonl"),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let mut greedy = zstd::Encoder::new(Vec::new(), 1).unwrap();
    greedy.window_log(30).unwrap();
    std::io::Write::write_all(&mut greedy, text.as_bytes())
        .and_then(|()| std::io::Write::flush(&mut greedy))
        .unwrap();
    home.write(&format!("{CLAUDE}/greedy.jsonl.zst"), greedy.finish().unwrap());
    let status = home.json(&["status"]);
    let reasons = [0, 1].map(|nth| status["problems"][nth]["reason"].as_str().unwrap());
    assert!(reasons[0].contains("memory") && reasons[1].contains("UTF-8"), "{reasons:?}");
    assert_eq!(status["coverage"]["unreadable"], 2);
}

#[test]
fn a_huge_result_is_findable_to_its_last_byte() {
    let home = Home::new();
    home.save(&Claude::new("s").bash(
        "make",
        &format!("{}{}finale", "compiling unit\n".repeat(100_000), "0123abcd".repeat(50_000)),
    ));
    assert!(home.rows(&["search", "abcdfinale"], "snippet")[0].ends_with("abcdfinale"));
}

#[test]
fn two_files_with_one_id_both_count() {
    let home = Home::new();
    home.save(&Claude::new("twin").prompt("first half"));
    home.write(
        ".claude/projects/other/twin.jsonl",
        Claude::new("twin").on_day(2).prompt("second part").text(),
    );
    assert_eq!(home.rows(&["list"], "session_id turns"), ["twin 2"]);
    assert_eq!(home.ids(&["search", "first second"]), ["twin"]);
}

#[test]
fn transcript_text_never_drives_the_terminal() {
    let home = Home::new();
    let nasty = "evil\u{1b}[2J\u{9b}31m\r\n\u{202E}\ttext";
    home.save(
        &Claude::new("s")
            .with("cwd", nasty)
            .with("gitBranch", nasty)
            .prompt(nasty)
            .edit(nasty, "", nasty)
            .bash(nasty, nasty),
    );
    for command in [
        "list",
        "search evil",
        "by-file evil",
        "files s",
        "turns s",
        "edits s -p",
        "show s",
        "export s",
        "stats",
        "resume s --print",
    ] {
        for mode in ["--width=80", "--json", "--limit=0"] {
            let ran = home.run(&command.split(' ').chain([mode]).collect::<Vec<_>>());
            assert!(
                !(ran.stdout + &ran.stderr).contains(['\u{1b}', '\u{9b}', '\r', '\u{202E}']),
                "{command} {mode}"
            );
        }
    }
    assert_eq!(
        home.run(&["list"]).stdout.lines().map(|row| row.split('\t').count()).collect::<Vec<_>>(),
        [8]
    );
}
