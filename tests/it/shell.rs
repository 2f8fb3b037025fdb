//! What shell commands are taken to read and write.

use serde_json::{Value, json};
use sidx_transcript::{Effect, Transcript, paths};

use crate::fixture::{Claude, Home};

pub(crate) fn effects(command: &str, cwd: &str) -> Vec<Effect> {
    effects_of("Bash", json!({"command": command}), cwd)
}

pub(crate) fn effects_of(tool: &str, input: Value, cwd: &str) -> Vec<Effect> {
    let text = Claude::new("s").with("cwd", cwd).tool(tool, input).text();
    Transcript::read("s.jsonl".as_ref(), text.as_bytes()).unwrap().events[0].effects()
}

/// Effects as `Action path`, from the folder `cwd`. A question mark follows an uncertain one.
pub(crate) fn describe(effects: Vec<Effect>, cwd: &str) -> String {
    let describe = |effect: Effect| {
        let path = paths::strip_folder(&effect.resolved, cwd).unwrap_or(&effect.resolved);
        format!("{:?} {path}{}", effect.action, if effect.is_uncertain { "?" } else { "" })
    };
    effects.into_iter().map(describe).collect::<Vec<_>>().join(", ")
}

/// Checks each command against its [description](describe), and reports all that differ.
pub(crate) fn check_tool(tool: &str, cwd: &str, cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|&(command, expected)| {
        let found = describe(effects_of(tool, json!({"command": command}), cwd), cwd);
        (found != expected).then(|| format!("\n{command}\n  gave {found:?}, not {expected:?}"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

pub(crate) fn check(cases: &[(&str, &str)]) {
    check_tool("Bash", "/app", cases);
}

#[test]
fn commands_are_read_as_the_shell_would_and_doubt_records_nothing() {
    check(&[
        ("cat a 'b c' 2>&1 >/dev/null", "Read a, Read b c"),
        ("sed -n 1,9p f | nl -ba", "Read f"),
        ("sed -i '' -e s/a/b/ f", "Edit f"),
        ("perl -0pi -e 's/a/b/' f", "Edit f"),
        ("rg -n -g '*.rs' -A 3 main.rs src", "Search src"),
        ("curl -s https://example.com/a.txt -o out", "Create out"),
        ("cat > f <<'EOF'\nrm -rf /\ncat g\nEOF", "Create f"),
        ("make | tee -a log", "Edit log"),
        ("cd sub && (cd .. && rm a); touch b", "Delete a, Create sub/b"),
        ("bash -lc 'cd x; head -n 5 y' && cat z", "Read x/y, Read z"),
        ("git -C sub mv a.rs lib/", "Rename sub/a.rs, Rename sub/lib/a.rs"),
        (
            "git show HEAD~1:src/a.rs; git restore --staged b.rs; git checkout -- c.rs",
            "Read src/a.rs, Edit c.rs",
        ),
        ("FOO=1 timeout 5 jq --arg k v .a in.json", "Read in.json"),
        ("gofmt -w . a.go && prettier --check b.ts", "Edit a.go, Read b.ts"),
        ("cat $F \"$(pwd)/x\" *.rs {a,b}; python run.py; echo cat f", ""),
        ("cd $DIR && cat a /etc/hosts", "Read /etc/hosts"),
        ("true || rm a; if test -f b; then rm b; fi", ""),
        ("cat 'unclosed", ""),
        ("command -v rm a; bash -n -c 'rm a'; test -f a && rm a; exit; rm a", ""),
        ("test -f a && rm a", "Delete a"),
        (
            "cd src && git show HEAD:src/a.rs; git grep x -- '*.go'; cat ~root/a >/proc/self/fd/1",
            "",
        ),
        ("sed $OPTIONS s/a/b/ f; sed -i .orig s/a/b/ g", "Read f, Edit g"),
        (
            "black --exclude gen.py .; yq e -i .a.b f.yaml; tail +5 g; uniq h i >&2",
            "Edit f.yaml, Read g, Read h, Create i",
        ),
    ]);
}

#[test]
fn a_command_that_success_does_not_vouch_for_is_uncertain() {
    check(&[
        ("make && rm a", "Delete a"),
        ("make; rm a", "Delete a"),
        ("make && rm a; echo done", "Delete a?"),
        ("make && rm a\ntouch b", "Delete a?, Create b"),
        ("make && cp a.c b.c || echo failed", "Read a.c?, Create b.c?"),
        ("(make && rm a) | tail", "Delete a?"),
        ("make && rm a &", "Delete a?"),
        ("if make && rm a; then :; fi", "Delete a?"),
        ("bash -c 'make && rm a'; true", "Delete a?"),
        ("cd x && mkdir -p y && rm a && rm b; true", "Delete x/a, Delete x/b?"),
        ("make && rm a; rm a", "Delete a"),
        ("make && cd x; rm a", "Delete x/a?"),
        ("make || exit 1; rm a", "Delete a"),
        ("(make || exit 1; rm a); rm b", "Delete a?, Delete b"),
        ("make && exit 0; rm a", "Delete a?"),
        ("for f in *.c; do echo x >> log; done", "Edit log?"),
    ]);
    let home = Home::new();
    home.save(&Claude::new("s").bash("make && rm a; rm b", ""));
    assert_eq!(home.rows(&["files", "s"], "path outcome"), ["a unknown", "b ok"]);
}

#[test]
fn variables_and_loops_with_literal_values_are_followed() {
    check(&[
        ("D=src; export F=\"$D/a b\"; rm \"$F\" ${D}/c", "Delete src/a b, Delete src/c"),
        ("F='a b'; rm $F; G=*.c; rm $G", ""),
        ("F=a; rm '$F' \\$F \"\\$F\"", "Delete $F"),
        ("F=a; F=$(mktemp); G=a; G+=b; H=a; read H; rm $F $G $H ${F:-x}", ""),
        ("F=a rm $F; F=b; (F=c); F=d | true; rm $F", "Delete b"),
        ("F=a; if x; then F=b; fi; rm $F", ""),
        ("F=a; make && F=b && rm $F; touch $F", "Delete b?"),
        ("f() { F=b; }; F=a; f; rm $F", ""),
        ("F=a; bash -c 'rm $F'", ""),
        ("cd x; rm $PWD/a", "Delete x/a"),
        (
            "for f in a b; do for e in c h; do rm $f.$e; done; done",
            "Delete a.c, Delete a.h, Delete b.c, Delete b.h",
        ),
        ("for f in a *.c; do rm $f; done; touch $f", "Delete a"),
        ("for f in a; do test -f $f || continue; rm $f; done; rm b", "Delete a?, Delete b"),
    ]);
    assert_eq!(effects("rm $HOME/a", "/home/dev/app")[0].resolved, "/home/dev/a");
    let written = effects("V=1; cat > f <<E\n\"$V\" \\$V \\n\nE", "/app");
    assert_eq!(written[0].change.hunks[0].new, "\"1\" $V \\n\n");
}

#[test]
fn loops_and_variables_cannot_make_a_short_script_endless() {
    let loops = "for a in 1 2 3 4 5 6 7 8 9; do ".repeat(30) + "rm a" + &"; done".repeat(30);
    let many: String = (0..10_000).map(|nth| format!("a{nth}=x; . b; ")).collect();
    assert_eq!(effects(&(many + "rm a"), "/app").len(), 1);
    let doubling = format!("a=xx; {} rm $a", "a=$a$a; ".repeat(100));
    for script in [loops, doubling] {
        let home = Home::new();
        home.save(&Claude::new("s").bash(&script, ""));
        assert_eq!(home.json(&["status"])["coverage"]["complete"], false);
    }
}

#[test]
fn no_nesting_overflows_the_stack() {
    for (opening, closing) in [
        ("( ", " )"),
        ("$(", ")"),
        ("{ ", "; }"),
        ("if ", "; then :; fi"),
        ("while ", "; do :; done"),
        ("! ", ""),
        ("time ", ""),
        ("$((", "))"),
        ("${a:-", "}"),
        ("\"$(", ")\""),
        ("<(", ")"),
        ("f() ", ""),
        ("[[ ! ", " ]]"),
        ("case a in a) ", ";; esac"),
        ("sudo ", ""),
        ("a; ", ""),
        ("a | ", ""),
        ("{ a\na\na\n", "\n}"),
        ("`", "`"),
    ] {
        for (depth, closing) in
            [5, 60, 900, 20_000].into_iter().flat_map(|n| [(n, closing), (n, "")])
        {
            let script = format!("{}cat f{}", opening.repeat(depth), closing.repeat(depth));
            let found = effects(&script, "/app");
            assert!(found.len() <= 1, "{opening} {depth}");
        }
    }
}

#[test]
fn a_large_here_document_is_written_and_a_command_past_the_bounds_is_reported() {
    let body = "print(((x\n".repeat(20_000);
    let found = effects(&format!("cat > a.py <<'E'\n{body}E\nrm b"), "/app");
    assert_eq!(found.iter().map(|effect| &*effect.path).collect::<Vec<_>>(), ["a.py", "b"]);
    assert!(found[0].change.hunks[0].new == body);

    let home = Home::new();
    home.save(&Claude::new("s").bash(&format!("{}rm a", "true && ".repeat(5000)), ""));
    let status = home.json(&["status"]);
    assert_eq!(status["coverage"]["complete"], false);
    assert!(status["problems"][0]["reason"].as_str().unwrap().contains("too large"), "{status}");
}

#[test]
fn a_chain_of_cds_gives_no_path_longer_than_a_system_allows() {
    let found = effects(&"cd deeper; cat f; ".repeat(5000), "/app");
    assert!((500..600).contains(&found.len()), "{}", found.len());
}

#[test]
fn the_parts_of_a_failed_line_may_have_run_and_those_of_a_denied_one_did_not() {
    let home = Home::new();
    let session = Claude::new("s").tool_with(
        "Bash",
        json!({"command": "touch a && false"}),
        "Exit code 1",
        true,
    );
    home.save(
        &session
            .tool_with("Bash", json!({"command": "rm b"}), "denied", true)
            .marked("toolDenialKind", "permission-rule"),
    );
    assert_eq!(
        home.rows(&["files", "s", "--failed"], "path outcome evidence"),
        ["a unknown shell", "b failed shell"]
    );
}
