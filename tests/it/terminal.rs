//! What a person sees: tables, help, and the picker on a real pseudo-terminal.

use std::process::Stdio;

use crate::fixture::{Claude, Home, SAMPLES};

#[test]
fn tables_fit_narrow_and_wide_terminals() {
    let home = Home::new();
    let commands = [
        "list",
        "search retry",
        "search 領収",
        "by-file main.rs",
        "files 3f2a --failed",
        "turns 3f2a",
        "edits 3f2a --failed",
        "log src/main.rs -p",
        "related 3f2a",
        "stats",
    ];
    for width in [80, 200] {
        let show = |command: &str| {
            let ran = home.run(
                &command
                    .split(' ')
                    .chain(["--root", SAMPLES, "--width", &width.to_string()])
                    .collect::<Vec<_>>(),
            );
            assert!(
                ran.stdout.lines().all(|line| unicode_width::UnicodeWidthStr::width(line) <= width),
                "{ran:?}"
            );
            format!("$ sidx {command}\n{}", ran.stdout)
        };
        insta::assert_snapshot!(format!("tables_{width}"), commands.map(show).join("\n"));
    }
    insta::assert_snapshot!(
        "show",
        home.run(&["show", "3f2a", "--root", SAMPLES, "--width", "80"]).stdout
    );
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let home = Home::new();
    let is_coloured = |variables: &[(&str, &str)]| {
        let mut command = home.command(&["search", "retry", "--root", SAMPLES, "--width", "80"]);
        command.envs(variables.iter().copied()).output().unwrap().stdout.contains(&0x1B)
    };
    let forced = ("CLICOLOR_FORCE", "1");
    assert_eq!(
        [&[][..], &[forced], &[forced, ("NO_COLOR", "1")]].map(is_coloured),
        [false, true, false]
    );
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let home = Home::new();
    home.save(&Claude::new("s").reply(&"a line\n".repeat(50_000)));
    let mut child =
        home.command(&["show", "s"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn help_completions_and_the_man_page_know_the_commands() {
    let home = Home::new();
    assert!(home.run(&["serach", "retry"]).stderr.contains("'search'"));
    for args in [&[][..], &["completions", "zsh"], &["man"]] {
        let ran = home.run(args);
        assert!(ran.status == 0 && ran.stdout.contains("blame"), "{args:?}");
    }
}

#[test]
fn resume_quotes_its_command_and_never_passes_an_id_as_a_flag() {
    let home = Home::new();
    home.save(&Claude::new("s1").with("cwd", "/it's; $gone").prompt("hello"));
    home.save(&Claude::child("kid", "s1").prompt("errand"));
    home.save(&Claude::new("--yolo").prompt("hello"));
    home.save(&Claude::new("s2").with("cwd", home.text_path("")).prompt("hello"));
    let printed = home.run(&["resume", "kid", "--print"]).stdout;
    assert_eq!(
        shlex::split(&printed).unwrap(),
        ["cd", "/it's; $gone", "&&", "claude", "--resume", "s1"]
    );
    for (id, advice) in [("s1", "alias"), ("--yolo", "option"), ("s2", "install it")] {
        let ran = crate::fixture::Ran::from(
            home.command(&["resume", "--", id]).env("PATH", home.path("bin")).output().unwrap(),
        );
        assert!(ran.status == 2 && ran.stderr.contains(advice), "{ran:?}");
    }
}

#[cfg(all(unix, feature = "picker"))]
#[test]
fn the_picker_finds_a_session_and_hands_the_terminal_to_its_agent() {
    use std::{io::Read, os::unix::fs::PermissionsExt, sync::mpsc, time::Duration};

    let home = Home::new();
    home.write("my project/lib.rs", "");
    home.save(
        &Claude::new("wanted")
            .with("cwd", home.text_path("my project"))
            .prompt("the flaky websocket test")
            .edit("lib.rs", "", ""),
    );
    home.save(&Claude::new("newer").on_day(2).prompt("something else"));
    home.save(&Claude::new("nightly").with("entrypoint", "sdk-cli").prompt("something scripted"));
    home.write("my project/.git/HEAD", "");
    let agent = home.write(
        "bin/claude",
        "#!/bin/sh\necho \"agent got $* in ${PWD##*/}\"\n/bin/stty -a\nread line\n",
    );
    std::fs::set_permissions(agent, PermissionsExt::from_mode(0o755)).unwrap();

    let terminal =
        portable_pty::native_pty_system().openpty(portable_pty::PtySize::default()).unwrap();
    let mut command = portable_pty::CommandBuilder::new(crate::fixture::SIDX);
    command.env_clear();
    command.cwd(home.path("my project"));
    command.args(["flaky", "websockets"]);
    home.variables()
        .into_iter()
        .chain([("PATH", home.text_path("bin"))])
        .for_each(|(name, value)| command.env(name, value));
    let mut child = terminal.slave.spawn_command(command).unwrap();
    let (mut output, mut keys) =
        (terminal.master.try_clone_reader().unwrap(), terminal.master.take_writer().unwrap());
    let (sender, chunks) = mpsc::channel();
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while output
            .read(&mut buffer)
            .is_ok_and(|len| len > 0 && sender.send(buffer[..len].to_vec()).is_ok())
        {}
    });
    let mut screen = vt100::Parser::default();
    let mut type_and_await = |typed: &str, awaited: &str| {
        keys.write_all(typed.as_bytes()).unwrap();
        while !screen.screen().contents().contains(awaited) {
            screen.process(
                &chunks
                    .recv_timeout(Duration::from_secs(60))
                    .unwrap_or_else(|_| panic!("{}", screen.screen().contents())),
            );
        }
        screen.screen().clone()
    };
    assert!(type_and_await("", "w lib.rs").alternate_screen());
    type_and_await("\x15", "1 session here");
    type_and_await("somethnig", "2 sessions: for something");
    type_and_await("\x15\x12", "2 sessions");
    type_and_await("\x14", "3 sessions");
    type_and_await("\x15\tlib.r", "file> lib.r");
    let after = type_and_await("\r", " icanon");
    assert!(
        !after.alternate_screen()
            && after.contents().contains("agent got --resume wanted in my project"),
        "{}",
        after.contents()
    );
    type_and_await("\n", "");
    assert!(child.wait().unwrap().success());
}
