//! What PowerShell and `cmd` are taken to read and write, and which shell a command is given to.

use serde_json::json;
use sidx_transcript::Transcript;

use crate::{
    fixture::lines,
    shell::{check_tool, describe, effects_of},
};

const CWD: &str = r"C:\app";

fn check_powershell(cases: &[(&str, &str)]) {
    check_tool("PowerShell", CWD, cases);
}

fn check_cmd(cases: &[(&str, &str)]) {
    for (line, expected) in cases {
        let found = effects_of("shell", json!({"command": ["cmd.exe", "/d", "/c", line]}), CWD);
        assert_eq!(describe(found, CWD), *expected, "{line}");
    }
}

#[test]
fn cmdlets_bind_their_parameters_as_powershell_does() {
    check_powershell(&[
        (r"Get-Content -Raw -LiteralPath 'src\[id].py'; gc src\[id].py", r"Read src\[id].py"),
        (r"cat -Tot 5 .\a, b | Select-Object -First 2", "Read a, Read b"),
        (
            "(Get-Content a)[1..5]; $lines = type b; sls -Context 1,2 x c",
            "Read a, Read b, Search c",
        ),
        ("(gc a -Raw) -replace 'x','y' | Set-Content -Encoding utf8 a", "Read a, Edit a"),
        (
            "Set-Content -Value x a; ac b x; 1 | Out-File -FilePath:c -Append",
            "Create a, Edit b, Edit c",
        ),
        (
            "ni a; New-Item -ItemType Directory d; ni d -Name b; cp a d",
            r"Create a, Create d\b, Read a, Create d\a",
        ),
        (r"Rename-Item d\a b; mv -Dest e.c f.c", r"Rename d\a, Rename d\b, Rename f.c, Rename e.c"),
        ("rm -r -fo a; rm b -WhatIf:$false", "Delete a, Delete b"),
        ("rm -rf a; rm -f a; rm a b; rm a -WhatIf; rm a -Include *.c; rm Env:A; 1 | sort Name", ""),
        (r"[IO.File]::WriteAllText('a', $x); cd d; [System.IO.File]::Delete('b')", "Create a"),
    ]);
    let written = effects_of("PowerShell", json!({"command": "@'\n$x\n'@ | Set-Content a"}), CWD);
    assert_eq!(written[0].change.hunks[0].new, "$x\n");
}

#[test]
fn powershells_words_and_statements_are_its_own() {
    check_powershell(&[
        (
            r"rg -n 'a|b' src\a.py 2>$null >>log; py x.py > out 2>&1",
            r"Edit log, Search src\a.py, Create out",
        ),
        (
            "rm a` b; rm 'it''s'; rm x\"y z\"; echo a>b '>c' # > d",
            "Delete a b, Delete it's, Delete xy z",
        ),
        (
            r#"$D = 'd'; rm $d\a; rm "$d.c"; rm (Join-Path $d b); rm $d.c; rm "$($d.x)""#,
            r"Delete d\a, Delete d.c, Delete d\b",
        ),
        (
            "foreach ($f in @('a', 'b')) { rm $f }; 'c','d' | % { rm $_ }",
            "Delete a, Delete b, Delete c, Delete d",
        ),
        ("$f = 'a'; if ($x) { $f = 'b'; rm c }; rm $f; function g { rm d }", ""),
        ("cd d && make && rm a; rm b", r"Delete d\a?, Delete d\b"),
        ("make || rm a; try { rm b } catch { rm c }", "Delete b"),
        ("@'\nopen('a', 'w')\n'@ | Python.exe -", "Create a"),
        (r"& 'C:\Program Files\Git\cmd\git.exe' checkout -- a.c", "Edit a.c"),
        ("npm install @types/node", "Edit package.json, Edit package-lock.json?"),
        ("rm a; python - <<'E'\nrm b\nE", ""),
        ("rm a; sort < b", ""),
        ("rm a; if (", ""),
    ]);
}

#[test]
fn cmd_has_its_own_quotes_operators_and_commands() {
    check_cmd(&[
        (r"py a.py > C:\app\out.txt 2>nul", "Create out.txt"),
        (r#"cd /d C:\app\my dir && type "a b" | findstr x"#, r"Read my dir\a b"),
        (r#"echo a ^> b "c > d" 2>&1 & echo e>>f"#, "Edit f"),
        (
            r"del /q a b & copy /y a.c d\ & ren d\a.c b.c",
            r"Delete a, Delete b, Read a.c, Create d\a.c, Rename d\a.c, Rename d\b.c",
        ),
        ("make && del a & del b", "Delete a?, Delete b"),
        ("make || (del a & del b) & del c", "Delete c"),
        ("(echo a & echo b) > c", "Create c"),
        ("del %TEMP%\\a & if exist b del b & del c", ""),
        (r"cd D:\other & del a", "Delete a"),
        (r#"python -c "open(\"a\", 'w')""#, "Create a"),
        (r#"PowerShell -NoProfile -Command "Remove-Item a""#, "Delete a"),
    ]);
}

#[test]
fn a_command_is_read_by_the_shell_that_ran_it() {
    let (command, posix, windows) = (r"cat a\b", "Read ab", r"Read a\b");
    for (tool, input, cwd, expected) in [
        ("Bash", json!({"command": command}), CWD, posix),
        ("powershell", json!({"command": command}), CWD, windows),
        ("shell_command", json!({"command": command}), CWD, windows),
        ("shell_command", json!({"command": command}), "/app", posix),
        ("exec_command", json!({"cmd": command, "shell": r"C:\Git\bin\bash.exe"}), CWD, posix),
        (
            "shell",
            json!({"command": [r"C:\bin\pwsh.EXE", "-nop", "-Command", command]}),
            CWD,
            windows,
        ),
        ("Bash", json!({"command": format!("cmd //c '{command}'")}), CWD, windows),
        ("Bash", json!({"command": r"make 2>nul >C:\app\out"}), CWD, ""),
        ("run_shell_command", json!({"command": command}), CWD, windows),
        ("run_shell_command", json!({"command": "del /q a 2>nul"}), CWD, "Delete a"),
        ("run_shell_command", json!({"command": "rm -rf a 2>/dev/null"}), CWD, "Delete a"),
        (
            "shell_command",
            json!({"command": "apply_patch <<E\n*** Begin Patch\n*** Delete File: a\n*** End Patch\nE"}),
            CWD,
            "Delete a",
        ),
    ] {
        assert_eq!(describe(effects_of(tool, input.clone(), cwd), cwd), expected, "{tool} {input}");
    }
}

#[test]
fn qwen_code_runs_cmd_unless_the_command_is_plainly_for_git_bash() {
    for (command, expected) in
        [(r"type a\b & del c", r"Read a\b, Delete c"), ("echo 'a > b'; rm c", "Delete c")]
    {
        let call =
            json!({"functionCall": {"name": "run_shell_command", "args": {"command": command}}});
        let record = json!({"uuid": "u", "sessionId": "s", "type": "assistant", "cwd": CWD, "message": {"parts": [call]}});
        let text = lines(&[record]);
        let transcript = Transcript::read("s.jsonl".as_ref(), text.as_bytes()).unwrap();
        assert_eq!(describe(transcript.events[0].effects(), CWD), expected);
    }
}

#[test]
fn no_nesting_overflows_the_stack() {
    for (opening, closing) in [
        ("(", ")"),
        ("{", "}"),
        ("& {", "}"),
        ("\"$(", ")\""),
        ("if (1) {", "}"),
        ("a | ", ""),
        ("a && ", ""),
        ("'a'+", ""),
        ("é`", "'"),
        ("$", ","),
    ] {
        for (depth, closing) in [5, 25, 3000].into_iter().flat_map(|n| [(n, closing), (n, "")]) {
            let script = format!("cat {}cat f{}", opening.repeat(depth), closing.repeat(depth));
            for shell in ["pwsh", "cmd"] {
                effects_of("exec_command", json!({"cmd": script, "shell": shell}), CWD);
            }
        }
    }
}
