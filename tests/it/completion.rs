//! Session ids in a shell's completions.

use std::path::Path;

use crate::fixture::{Claude, Home, Ran, SIDX};

#[test]
fn bash_completes_a_session_where_one_is_asked_for() {
    let home = Home::new();
    for id in ["3f2a", "3f9b", "7c $(x)"] {
        home.save(&Claude::new(id).prompt("go"));
    }
    home.json(&["build"]);
    let script = r#"
        PATH=$0:$PATH; eval "$(sidx completions bash)"
        COMP_WORDS=(sidx "$@") COMP_CWORD=$#
        _sidx_with_sessions sidx "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"
        echo "${COMPREPLY[*]}""#;
    for (line, expected) in [
        ("show 3f", "3f2a 3f9b"),
        ("--json archive restore 3f2", "3f2a"),
        ("export --format json 3f9", "3f9b"),
        ("list --exclude-session 3f9", "3f9b"),
        ("resume 7", r"7c\ \$\(x\)"),
        ("export --format m", "markdown"),
        ("resume --pr", "--print"),
        ("show 3f2a 3f", ""),
        ("search 3f", ""),
    ] {
        let mut bash = home.program("bash");
        bash.args(["-c", script]).arg(Path::new(SIDX).parent().unwrap()).args(line.split(' '));
        assert_eq!(Ran::from(bash.output().unwrap()).stdout.trim_end(), expected, "{line}");
    }
}

#[test]
fn zsh_asks_for_sessions_where_one_is_asked_for() {
    let script = Home::new().run(&["completions", "zsh"]).stdout;
    assert!(script.contains("_sidx_sessions() {"));
    for line in script.lines().filter(|line| line.contains(" -- ")) {
        assert_eq!(line.contains("_sidx_sessions"), line.contains("unique prefix"), "{line}");
    }
}
