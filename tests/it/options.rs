//! An option works or is refused.

use crate::fixture::{Claude, Home};

#[test]
fn every_command_honours_a_filter_or_refuses_it() {
    let home = Home::new();
    let at = |id| Claude::new(id).with("cwd", home.text_path(""));
    home.save(
        &at("s").prompt("hello").write("a.rs", "fn written() {}").bash(
            "git commit -m x; gh pr create",
            "[main 1a2b3c4] x\nhttps://example.com/a/b/pull/7",
        ),
    );
    home.save(&at("t").on_day(2).read("a.rs"));
    home.write("a.rs", "fn written() {}");
    home.json(&["archive"]);
    let honouring = [
        "search hello",
        "by-file a.rs",
        "list",
        "log a.rs",
        "blame a.rs",
        "commit 1a2b3c4",
        "pr 7",
        "related t",
        "stats",
        "archive list",
    ];
    let refusing = [
        "files s",
        "show s",
        "turns s",
        "edits s",
        "export s",
        "resume s",
        "archive",
        "archive restore s",
        "forget s",
        "build",
        "status",
        "compact",
        "clear",
    ];
    let run = |line: String| home.run(&line.split(' ').collect::<Vec<_>>());
    for filter in [
        "--agent=pi",
        "--cwd=/else",
        "--branch=x",
        "--since=2027-01-01",
        "--until=2020-01-01",
        "--exclude-session=s",
    ] {
        for command in honouring {
            let [all, some] = [command.to_owned(), format!("{filter} {command}")].map(run);
            assert!(some.status != 2 && all.stdout != some.stdout, "{command} {filter}: {some:?}");
        }
        for command in refusing {
            let ran = run(format!("{command} {filter}"));
            assert!(
                ran.status == 2 && ran.stderr.contains("does not apply"),
                "{command} {filter}: {ran:?}"
            );
        }
    }
    for line in [
        "serve --reveal",
        "export s -n 1",
        "stats --cursor x",
        "forget s --no-refresh",
        "show s -C 1",
    ] {
        assert_eq!(run(line.to_owned()).status, 2, "{line}");
    }
    // These take the filters with `--all`.
    let is_plain = |command: &&&str| !["archive restore s", "export s"].contains(command);
    let helps = honouring.iter().chain(&refusing).filter(is_plain);
    for command in helps {
        let help = run(format!("{command} --help")).stdout;
        assert_eq!(help.contains("--exclude-session"), honouring.contains(command), "{help}");
    }
}

#[test]
fn completions_offer_only_what_a_command_takes_and_the_man_page_has_inner_commands() {
    let home = Home::new();
    let script = home.run(&["completions", "bash"]).stdout;
    let offers = |own: &str, shared: &str| {
        script
            .lines()
            .find(|line| line.contains("opts=") && line.contains(own))
            .unwrap()
            .contains(shared)
    };
    assert!(offers("--own-output", "--since") && offers("--lookback", "--json"));
    assert!(!offers("--lookback", "--since"));
    assert!(home.run(&["man"]).stdout.contains("SIDX ARCHIVE RESTORE"));
}

#[test]
fn no_two_commands_have_the_same_description() {
    let help = Home::new().run(&["--help"]).stdout;
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let listed = listed.take_while(|line| !line.is_empty());
    let mut descriptions: Vec<_> =
        listed.map(|line| line.trim().split_once(' ').unwrap().1.trim()).collect();
    descriptions.sort_unstable();
    assert!(descriptions.len() > 10 && descriptions.is_sorted_by(|a, b| a < b), "{help}");
}

#[test]
fn automated_runs_can_be_left_out() {
    let home = Home::new();
    home.save(&Claude::new("typed").prompt("mend the build"));
    home.save(&Claude::new("printed").with("entrypoint", "sdk-cli").prompt("write the notes"));
    let resumed = Claude::new("resumed").with("entrypoint", "sdk-cli").prompt("draft a plan");
    home.save(&resumed.with("entrypoint", "cli").prompt("now carry it out"));
    home.save(&Claude::child("warm", "gone").prompt("Warmup"));
    home.save(&Claude::new("idle").prompt("/clear"));
    for n in 0..3 {
        home.save(&Claude::new(&format!("nightly{n}")).prompt("review the branch"));
    }
    let mut kept = home.ids(&["list", "--skip-automated"]);
    kept.sort();
    assert_eq!(
        (kept, home.ids(&["list"]).len()),
        (vec!["resumed".to_owned(), "typed".to_owned()], 8)
    );
}
