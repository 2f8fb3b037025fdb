//! `log`, `blame` and `related`.

use fastrand::Rng;
use serde_json::json;
use sidx_query::BlameQuery;

use crate::fixture::{Claude, Home, seeds};

#[test]
fn log_gives_each_edit_its_reason() {
    let home = Home::new();
    let first = Claude::new("first")
        .prompt("The cache never expires")
        .reply("Shall I add a TTL?")
        .prompt("yes, go ahead");
    let first = first.reply("I looked around. Now entries get a lifetime of a minute.").edit(
        "cache.rs",
        "keep()",
        "keep(ttl)",
    );
    home.save(&first.tool_with(
        "Edit",
        json!({"file_path": "cache.rs", "old_string": "a", "new_string": "ttl"}),
        "no",
        true,
    ));
    home.save(
        &Claude::child("kid", "first")
            .on_day(2)
            .prompt("Document the cache")
            .bash("cat >> cache.rs <<'E'\n// docs\nE", ""),
    );
    let entries = [
        "kid Document the cache null 1 0",
        "null The cache never expires Now entries get a lifetime of a minute. 1 1",
    ];
    assert_eq!(
        home.rows(&["log", "cache.rs"], "via prompt note lines_added lines_removed"),
        entries
    );
    assert_eq!(home.rows(&["log", "cache.rs", "-S", "ttl"], "tool_name"), ["Edit"]);
    assert_eq!(home.run(&["log", "cache.rs", "-S", "keep"]).status, 1);
    assert!(home.run(&["log", "cache.rs", "-p"]).stdout.contains("-keep()\n    +keep(ttl)"));
}

#[test]
fn related_counts_rare_files_most() {
    let home = Home::new();
    home.save(&Claude::new("me").read("rare.rs").read("Cargo.toml").read("README.md"));
    home.save(&Claude::new("close").read("rare.rs"));
    for n in 1..4 {
        home.save(&Claude::new(&format!("far{n}")).read("Cargo.toml").read("README.md"));
    }
    home.save(&Claude::new("stranger").read("other.rs"));
    assert_eq!(home.ids(&["related", "me"]), ["close", "far1", "far2", "far3"]);
}

/// A file's lines, each with the session that wrote it, or none if a person did.
type Lines = Vec<(String, Option<String>)>;

fn joined(lines: &[(String, Option<String>)]) -> String {
    lines.iter().map(|(line, _)| &**line).collect::<Vec<_>>().join("\n")
}

/// Some lines of code, a third of them the kind that any file has many of.
fn code(rng: &mut Rng, author: &Option<String>) -> Lines {
    let line = |rng: &mut Rng| match rng.u8(..9) {
        0..3 => rng
            .choice(["}", "", "    }", "    return Err(error);", "    Ok(())"])
            .unwrap()
            .to_owned(),
        _ => format!("    let value_{} = compute({});", rng.u16(..), rng.u8(..)),
    };
    let first = format!("fn step_{}() {{", rng.u32(..));
    [first]
        .into_iter()
        .chain((0..rng.usize(..7)).map(|_| line(rng)).collect::<Vec<_>>())
        .map(|line| (line, author.clone()))
        .collect()
}

/// Changes the file as an agent or a person might, and saves the agent's transcript.
fn change(rng: &mut Rng, home: &Home, file: &mut Lines, day: i64) {
    let (path, session) = (home.text_path("lib.rs"), Claude::new(&format!("s{day}")).on_day(day));
    let author = (rng.u8(..6) > 0).then(|| session.id.clone());
    let (before, at) = (file.clone(), rng.usize(..file.len()));
    let n_removed = rng.usize(..4).min(file.len() - at - 1);
    let mut added = if rng.u8(..8) == 0 { Lines::new() } else { code(rng, &author) };
    // Whether a line that is removed and added again is new has no right answer.
    added.retain(|(line, _)| {
        before[at..at + n_removed].iter().all(|(gone, _)| gone.trim() != line.trim())
    });
    file.splice(at..at + n_removed, added.clone());
    // As an agent must, this takes in context until the old text is unique.
    let old =
        |n: usize| joined(&before[at.saturating_sub(n)..before.len().min(at + n_removed + n)]);
    let n = (1..).find(|&n| joined(&before).matches(&old(n)).count() == 1).unwrap();
    let new = joined(&file[at.saturating_sub(n)..file.len().min(at + added.len() + n)]);
    if author.is_some() {
        home.save(&if rng.u8(..12) == 0 {
            session.write(&path, &joined(file))
        } else {
            session.edit(&path, &old(n), &new)
        });
    }
}

#[test]
fn blame_is_right_on_histories_whose_truth_is_known() {
    let (mut n_by_agents, mut n_found, mut n_attributed, mut n_right) = (0, 0, 0, 0);
    for seed in seeds(15) {
        let (rng, home) = (&mut Rng::with_seed(seed), Home::new());
        let author = rng.bool().then(|| "s1".to_owned());
        let mut file: Lines = (0..12).flat_map(|_| code(rng, &author)).collect();
        if author.is_some() {
            home.save(&Claude::new("s1").write(&home.text_path("lib.rs"), &joined(&file)));
        }
        for day in 2..40 {
            change(rng, &home, &mut file, day);
        }
        let path = home.write("lib.rs", joined(&file) + "\n");
        let runs = home.index().blame(BlameQuery::new(path.to_str().unwrap())).unwrap().results;
        let blamed: Vec<_> =
            runs.iter().flat_map(|run| run.lines.iter().map(|_| &run.session_id)).collect();
        assert_eq!(blamed.len(), file.len());
        // A whole write does write the lines that a person had put there, so either answer is right.
        let rewrote = |id: &String| {
            std::fs::read_to_string(home.path(&format!(".claude/projects/app/{id}.jsonl")))
                .unwrap()
                .contains("\"Write\"")
        };
        // A brace or a blank line goes with its neighbours, whoever wrote it.
        let is_telling = |line: &str| line.contains(char::is_alphanumeric);
        for ((_, truth), blamed) in
            file.iter().zip(blamed).filter(|((line, _), _)| is_telling(line))
        {
            n_by_agents += usize::from(truth.is_some());
            n_found += usize::from(truth.is_some() && blamed.is_some());
            n_attributed += usize::from(blamed.is_some());
            n_right +=
                usize::from(blamed.as_ref().is_some_and(|id| {
                    truth.as_ref().map_or_else(|| rewrote(id), |truth| truth == id)
                }));
        }
    }
    println!(
        "{n_right} of {n_attributed} attributed lines are right; {n_found} of {n_by_agents} agents' lines are attributed"
    );
    assert!(n_right * 100 >= n_attributed * 99 && n_found * 100 >= n_by_agents * 95);
}

#[test]
fn blame_sees_through_formatting_and_renames_and_does_not_guess() {
    let home = Home::new();
    let at_home = |id, day| Claude::new(id).with("cwd", home.text_path("")).on_day(day);
    home.save(
        &at_home("writer", 1).write("old.rs", "fn main() {\nlet limit = 3;\nserve(limit);\n}\n"),
    );
    home.save(&at_home("mover", 2).bash("git mv old.rs new.rs", "").edit("new.rs", "= 3", "= 30"));
    home.write(
        "new.rs",
        "// By hand.\r\nfn main() {\r\n    let limit = 30;\r\n    serve(limit);\r\n}\r\n",
    );
    assert_eq!(
        home.rows(&["blame", "new.rs"], "start_line end_line session_id"),
        ["1 1 null", "2 2 writer", "3 3 mover", "4 5 writer"]
    );
    assert_eq!(home.rows(&["blame", "new.rs", "-L", "3,4"], "start_line end_line"), ["3 3", "4 4"]);
    home.save(&at_home("guesser", 3).edit("new.rs", "foot", "hand"));
    assert_eq!(home.rows(&["blame", "new.rs", "-L", "1"], "session_id"), ["null"]);
    assert_eq!(home.run(&["blame", "missing.rs"]).status, 2);
}

#[test]
fn a_write_over_a_known_file_changes_only_what_differs() {
    let home = Home::new();
    let result = json!({"type": "update", "filePath": "/app/a.rs", "originalFile": "keep\nneedle\n", "content": "keep\n"});
    home.save(&Claude::new("s").write("a.rs", "keep\n").marked("toolUseResult", result));
    assert_eq!(home.rows(&["log", "a.rs", "-S", "needle"], "lines_added lines_removed"), ["0 1"]);
}
