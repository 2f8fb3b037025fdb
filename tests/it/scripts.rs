//! What inline Python and JavaScript, and Codex's own scripts, are taken to read and write.

use serde_json::{Value, json};

use crate::{
    fixture::{Claude, Home, codex},
    shell::{check, effects},
};

/// Checks scripts that `program` reads from a here-document.
fn check_scripts(program: &str, cases: &[(&str, &str)]) {
    for (script, expected) in cases {
        check(&[(&format!("{program} <<'E'\n{script}\nE"), expected)]);
    }
}

#[test]
fn a_script_is_found_wherever_its_interpreter_takes_one() {
    check(&[
        (r#"cd x && python3.12 -u -c "open('a', 'w')""#, "Create x/a"),
        (r#"echo "open('a', 'w')" | uv run python"#, "Create a"),
        (
            "F=a; python - $F <<E\nimport sys\nopen(sys.argv[1], 'w'); open('$F.c', 'w')\nE",
            "Create a, Create a.c",
        ),
        ("python run.py <<E\nopen('a', 'w')\nE", ""),
        (r#"python -c "import os; os.chdir('x'); os.remove('a')"; rm b"#, "Delete x/a, Delete b"),
        ("python -m black a.py; python -mpip install b c", "Edit a.py"),
        (
            r#"node -e "fs.rmSync(process.argv[1])" a; node --eval='fs.rmSync("b")'"#,
            "Delete a, Delete b",
        ),
        (r#"bun -e "await Bun.write('a', '')""#, "Create a"),
    ]);
}

#[test]
fn python_writes_the_paths_that_are_literal() {
    check_scripts(
        "python3 -",
        &[
            (
                "p = 'a'\ns = open(p).read()\nopen(p, 'w').write(s.replace('x', 'y'))",
                "Read a, Edit a",
            ),
            (
                "with open(file='a', mode='ab') as f, open(r'b' '.c', 'x') as g: f.write(1)",
                "Edit a, Create b.c",
            ),
            (
                "from pathlib import Path as P\nd = P('src')\n(d / f'{d}.rs').write_text('')",
                "Create src/src.rs",
            ),
            (
                "import pathlib, os\npathlib.Path('a').unlink()\nos.rename('b', os.path.join('c', 'd'))",
                "Delete a, Rename b, Rename c/d",
            ),
            ("from shutil import copy\ncopy('a.c', 'out/')", "Read a.c, Create out/a.c"),
            (
                "for n, s in {'a': 1, 'b': 2}.items():\n  open(n + '.c', 'w')",
                "Create a.c, Create b.c",
            ),
            (
                "def put(text, p):\n  open(p, 'w')\nif __name__ == '__main__':\n  put('', 'a')\n  put('', p='b')",
                "Create a, Create b",
            ),
            ("[open(p, 'w') for p in ('a', 'b')]", "Create a, Create b"),
        ],
    );
}

#[test]
fn python_writes_nothing_that_is_only_text_or_may_have_changed() {
    check_scripts(
        "python3",
        &[
            ("# open('a', 'w')\nprint(\"open('a', 'w')\")", ""),
            ("open('a', 'w')\nif:", ""),
            ("def unused():\n  open('a', 'w')", ""),
            ("p = 'a'\np = find()\nopen(p, 'w')", ""),
            ("p = 'a'\nfor p in find(): pass\nopen(p, 'w')", ""),
            ("p = 'a'\nwith find() as p: open(p, 'w')", ""),
            ("p = 'a'\nif x: p = 'b'\nopen(p, 'w')", ""),
            ("p = 'a'\nopen(f'{p!r}', 'w'); open(p.upper(), 'w'); open(p[1:], 'w')", ""),
            ("ps = ['a']\nps.pop()\nfor p in ps: open(p, 'w')", ""),
            ("z.open('a', 'w'); 'a'.replace('b', 'c'); ['a'].remove('a')", ""),
            ("try: x()\nexcept E: open('a', 'w')", ""),
            ("if x: open('a', 'w')", "Create a?"),
            ("if x: sys.exit(0)\nopen('a', 'w')", "Create a?"),
            ("assert x\nopen('a', 'w')", "Create a"),
        ],
    );
    check(&[("python3 <<E\nassert x\nopen('a', 'w')\nE\nmake", "Create a?")]);
}

#[test]
fn node_writes_the_paths_that_are_literal() {
    check_scripts(
        "node",
        &[
            (
                "const fs = require('fs'), p = 'a'; fs.writeFileSync(p, fs.readFileSync(p))",
                "Read a, Edit a",
            ),
            (
                "const {appendFileSync: add} = require('node:fs'); add(`${'a'}\\x2ec`, '')",
                "Edit a.c",
            ),
            (
                "import {writeFile} from 'fs/promises'; import * as p from 'path'; await writeFile(p.join('a', 'b'))",
                "Create a/b",
            ),
            ("['a', 'b'].forEach(p => require('fs').promises.unlink(p))", "Delete a, Delete b"),
            (
                "for (const [, p] of [['a', 'b']]) fs.rmSync(p); for (const p in ['a']) fs.rmSync(p)",
                "",
            ),
            (
                "let p = 'a'; p += x; fs.rmSync(p); other.writeFileSync('a'); '// fs.rmSync(\"a\")'",
                "",
            ),
            ("get(() => fs.writeFileSync('a', ''))", "Create a?"),
        ],
    );
}

/// The accesses of a Codex session that runs scripts. Each has the records that follow its call.
fn codex_accesses(cwd: &str, scripts: &[(&str, &[Value])]) -> Vec<String> {
    let mut records = Vec::new();
    for (id, (script, events)) in scripts.iter().enumerate() {
        let id = format!("call_{id}");
        let call =
            json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": script});
        let output =
            json!({"type": "custom_tool_call_output", "call_id": id, "output": "Script completed"});
        records.push(("response_item", call));
        records.extend(events.iter().map(|event| ("event_msg", event.clone())));
        records.push(("response_item", output));
    }
    let home = Home::new();
    home.write(".codex/sessions/rollout-s.jsonl", codex(json!({"id": "s", "cwd": cwd}), &records));
    home.rows(&["files", "s"], "action resolved_path outcome")
}

#[test]
fn the_commands_in_codexs_script_are_read() {
    let script = r#"
        const r = await tools.exec_command({cmd: "make && rm \"a\"", "workdir": "/other"});
        for (const [name, cmd] of [["x", "cat b"]]) text(await tools.exec_command({cmd}));
        await Promise.all(["c"].map(file => tools.exec_command({cmd: `touch ${file}`})));
        await tools.exec_command({cmd: "rm d", workdir: r.output});
        text('tools.exec_command({cmd: "rm e"})');"#;
    assert_eq!(
        codex_accesses("/app", &[(script, &[])]),
        ["delete /other/a unknown", "read /app/b ok", "create /app/c ok"]
    );
    let script = r#"await tools.shell_command({command: "Get-Content src\\a"})"#;
    assert_eq!(codex_accesses(r"C:\app", &[(script, &[])]), ["read C:/app/src/a ok"]);
}

#[test]
fn a_scripts_command_that_codex_records_itself_counts_once() {
    let end = |file: &str| {
        let command = ["sh", "-c", &format!("rm {file}")];
        let item = json!({"type": "CommandExecution", "id": file, "command": command, "cwd": "file:///app", "exit_code": 0});
        [json!({"type": "item_completed", "item": item})]
    };
    let [a, b] = ["a", "b"].map(|file| format!("await tools.exec_command({{cmd: 'rm {file}'}})"));
    assert_eq!(
        codex_accesses("/app", &[(&a, &end("a")), (&b, &end("b"))]),
        ["delete /app/a ok", "delete /app/b ok"]
    );
}

#[test]
fn no_script_overflows_the_stack_or_runs_without_end() {
    let indented = |depth| {
        (0..depth).map(|n| format!("{}if x:\n", " ".repeat(n))).collect::<String>()
            + &" ".repeat(depth)
            + "'a'"
    };
    let mut scripts =
        vec![indented(300), indented(600), "def f():\n f(); f(); f()\nf()".to_owned()];
    for (opening, closing) in [
        ("(", ")"),
        ("[", "]"),
        ("f(", ")"),
        ("a+", "a"),
        ("a.", "a"),
        ("a=[a];", ""),
        ("a=a+a;", ""),
        ("`${", "}`"),
        ("x=>", "1"),
        ("/'\"", ""),
    ] {
        for (depth, closing) in [60, 240, 20_000].into_iter().flat_map(|n| [(n, closing), (n, "")])
        {
            scripts.push(format!("a='x';{}{}", opening.repeat(depth), closing.repeat(depth)));
        }
    }
    for (script, program) in
        scripts.iter().flat_map(|script| [(script, "python"), (script, "node")])
    {
        assert_eq!(
            effects(&format!("rm a; {program} <<'E'\n{script}\n'unlink'\nE"), "/app").len(),
            1
        );
    }

    let home = Home::new();
    let recursive = format!("def f():\n{}f()\nopen('a', 'w')", " f()\n".repeat(20));
    check_scripts("python", &[(&recursive, "Create a")]);
    let endless = format!("a = 'x'\n{}open(a, 'w')", "a += a\n".repeat(100));
    home.save(&Claude::new("s").bash(&format!("python <<'E'\n{endless}\nE"), ""));
    assert_eq!(home.json(&["status"])["coverage"]["complete"], false);
}
